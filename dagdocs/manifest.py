"""The catalog as a JSON file that every later release can open."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from dagdocs.errors import UserError
from dagdocs.model import Catalog, Dag, Finding, Publishing, Record, declarations, records_within, rewrite

VERSION = 1
_LEFT_OUT = (Publishing.PRIVATE, Publishing.UNDECLARED)


class Manifest(Record, frozen=True):
    """The DAGs of a repository, and what was found in them. Files are relative to the root."""

    version: Literal[1]
    dags: tuple[Dag, ...]
    findings: tuple[Finding, ...]
    files: tuple[str, ...] = ()


class _Header(Record, frozen=True):
    version: int


def dumps(catalog: Catalog, indent: int = 0) -> str:
    """The manifest, without the fields that are private."""
    public = rewrite(catalog, dict.fromkeys(_LEFT_OUT))
    encoded = msgspec.json.encode(Manifest(1, public.dags, public.findings, public.files))
    return (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode() + "\n"


def loads(content: str | bytes, name: str = "The file") -> Catalog:
    """The catalog in a manifest, which messages call `name`."""
    import json

    try:
        document = json.loads(content)  # unlike msgspec, it takes the UTF-16 that PowerShell's `>` writes
        version = msgspec.convert(document, _Header).version
        if version > VERSION:
            raise UserError(f"{name} is a manifest of version {version}, from a newer dagdocs. Upgrade to open it.")
        manifest = msgspec.convert(document, Manifest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UserError(f"{name} is not a dagdocs manifest: {error}. Make one with `dagdocs scan --json`.") from None
    return Catalog(manifest.dags, manifest.findings, manifest.files)


def load(file: Path) -> Catalog:
    try:
        return loads(file.read_bytes(), str(file))
    except OSError as error:
        raise UserError(f"The manifest {file} cannot be read: {error.strerror}.") from None


def schema() -> dict[str, Any]:
    """The manifest's JSON Schema."""
    generated = msgspec.json.decode(msgspec.json.encode(msgspec.json.schema(Manifest)))  # defaults become lists
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}
    for record_type in records_within(Manifest) - {Manifest}:
        properties = document["$defs"][record_type.__name__]["properties"]
        for field in msgspec.structs.fields(record_type):
            if declarations(record_type)[field.name] in _LEFT_OUT:
                del properties[field.encode_name]
    return document
