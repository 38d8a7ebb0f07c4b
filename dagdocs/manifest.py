"""The catalog as a JSON file that every later release can open."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, Literal

import msgspec

from dagdocs import causes
from dagdocs.errors import UserError
from dagdocs.model import Catalog, Dag, Finding, Publishing, Record, has_holes
from dagdocs.publishing import Rewriter, declarations, records_within

VERSION = 1
_LEFT_OUT = (Publishing.PRIVATE, Publishing.UNDECLARED)
_BATCH = 16  # DAGs whose public copies are encoded while they are still in the processor's cache
_public = Rewriter(dict.fromkeys(_LEFT_OUT))


class Manifest(Record, frozen=True):
    """The DAGs of a repository, and what was found in them. Files are relative to the root."""

    version: Literal[1]
    dags: tuple[Dag, ...]
    findings: tuple[Finding, ...]
    files: tuple[str, ...] = ()


class _Header(Record, frozen=True):
    version: int


def dumps(catalog: Catalog, indent: int = 0) -> str:
    return encode(catalog, indent).decode()


def encode(catalog: Catalog, indent: int = 0) -> bytes:
    """The manifest, without the fields that are private."""
    batches = (_public(catalog.dags[start : start + _BATCH]) for start in range(0, len(catalog.dags), _BATCH))
    dags: Any = [msgspec.Raw(msgspec.json.encode(dag)) for batch in batches for dag in batch]
    encoded = msgspec.json.encode(Manifest(1, dags, _public(_merged(catalog)), catalog.files))
    return (msgspec.json.format(encoded, indent=indent) if indent else encoded) + b"\n"


def _merged(catalog: Catalog) -> tuple[Finding, ...]:
    """One finding for each cause. Programs look a file's verdict up by `file`, so that is not merged across files."""
    partial = {(dag.file, dag.id) for dag in catalog.dags if _is_known_to_be_partial(dag)}

    def key(finding: Finding) -> Hashable:
        is_verdict = finding.is_load_failure or (finding.is_doubt and finding.subject not in partial)
        return causes.key(finding), finding.file if is_verdict else None

    return causes.merged(catalog.findings, catalog.dags, key)


def _is_known_to_be_partial(dag: Dag) -> bool:
    """Whether a program that looks for the DAG by its id finds it, and sees the doubt in its status."""
    return dag.status == "partial" and not dag.stand_in and not has_holes(dag.id)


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
    return Catalog(manifest.dags, tuple(causes.separate(manifest.findings)), manifest.files)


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
