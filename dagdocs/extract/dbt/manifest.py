"""Reads a dbt project from the `manifest.json` that dbt wrote of it."""

from __future__ import annotations

import codecs
import posixpath
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt.nodes import BUILT, Node, Project, Relation, Unreadable, has_limits
from dagdocs.model import Place
from dagdocs.sources import Sources, digest, text_of


class _Needs(Struct):
    nodes: list[str] = []


class _Test(Struct):
    name: str | None = None


class _Entry(Struct):
    resource_type: str
    unique_id: str = ""
    name: str = ""
    package_name: str | None = None
    original_file_path: str | None = None
    patch_path: str | None = None
    depends_on: _Needs = field(default_factory=_Needs)
    tags: list[str] | None = None
    config: dict[str, Any] | None = None
    fqn: list[str] | None = None
    freshness: dict[str, Any] | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    version: str | float | int | None = None
    latest_version: str | float | int | None = None
    test_metadata: _Test | None = None
    raw_code: str | None = None


class _Metadata(Struct):
    project_name: str | None = None


class _Manifest(Struct):
    nodes: dict[str, _Entry]
    sources: dict[str, _Entry] = {}
    exposures: dict[str, _Entry] = {}
    selectors: dict[str, dict[str, Any]] = {}
    metadata: _Metadata | None = None


def parse(sources: Sources, file: str, folder: str | None) -> Project:
    """A node's place is its own file, if that is found in the project's `folder`."""
    place = Place(file, 1)
    try:
        manifest = msgspec.json.decode((sources.read(file) or b"").removeprefix(codecs.BOM_UTF8), type=_Manifest)
    except msgspec.DecodeError:
        raise Unreadable(Cause(f"`{file}` is not a dbt manifest", place, "Write it again with `dbt parse`.")) from None
    name = manifest.metadata.project_name if manifest.metadata else None
    entries = manifest.nodes | manifest.sources | manifest.exposures
    if folder is None:  # dbt writes the manifest into `target`, within the project
        folder = posixpath.dirname(posixpath.dirname(file))
    return Project(name, _nodes(sources, entries, place, folder, name), manifest.selectors)


def parse_listing(sources: Sources, file: str, folder: str | None) -> Project:
    """From the output of `dbt ls --output json`, whose other lines are log messages."""
    entries = {}
    for line in text_of(sources.read(file) or b"").splitlines():
        with suppress(msgspec.DecodeError):
            entry = msgspec.json.decode(line, type=_Entry)
            entries[entry.unique_id] = entry
    return Project(None, _nodes(sources, entries, Place(file, 1), folder or "", None))


def _nodes(
    sources: Sources, entries: dict[str, _Entry], place: Place, folder: str, root: str | None
) -> dict[str, Node]:
    nodes = {key: _node(key, entry, place) for key, entry in entries.items() if entry.original_file_path}
    for node in nodes.values():
        package = f"dbt_packages/{node.package}" if root and node.package not in ("", root) else ""
        own = "/".join(filter(None, (folder, package, node.path)))
        if sources.kind(own) == "file":
            node.place = Place(own, 1)
    return nodes


def _node(key: str, entry: _Entry, place: Place) -> Node:
    name, config = entry.name or key.rpartition(".")[2], entry.config or {}
    database, schema = (entry.database, entry.schema) if entry.schema else ("{database}", "{schema}")
    relation = Relation(database, schema, entry.identifier or entry.alias or name)
    is_stored = entry.resource_type in (*BUILT, "source") and config.get("materialized") != "ephemeral"
    return Node(
        key,
        entry.resource_type,
        name,
        entry.package_name or "",
        tuple(entry.fqn or ()),
        (entry.original_file_path or "").replace("\\", "/"),
        place,
        tuple(entry.depends_on.nodes),
        tuple(entry.tags or ()),
        config,
        relation if is_stored else None,
        entry.patch_path and entry.patch_path.rpartition("://")[2].replace("\\", "/"),
        None if entry.version is None else str(entry.version),
        None if entry.latest_version is None else str(entry.latest_version),
        entry.test_metadata.name if entry.test_metadata else None,
        has_limits(entry.freshness),
        is_empty=entry.resource_type != "seed" and entry.raw_code is not None and not entry.raw_code.strip(),
        sql="" if (entry.original_file_path or "").endswith(".py") else entry.raw_code or "",
        checksum=digest(msgspec.json.encode((entry.raw_code, config, relation), order="sorted")),
    )
