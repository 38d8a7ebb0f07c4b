"""dbt's `manifest.json`: where it is, and the little of it that shapes a graph."""

from __future__ import annotations

import codecs
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Undecided, Unknown
from dagdocs.frameworks.airflow.declarative.building import at, start_of
from dagdocs.libraries.system import disk

COMMIT = "Commit dbt's `manifest.json`, which `dbt parse` writes, and give it to `ProjectConfig` as `manifest_path`."


class _Needs(msgspec.Struct):
    nodes: list[str] = []


class Node(msgspec.Struct):
    resource_type: str
    unique_id: str = ""
    package_name: str | None = None
    original_file_path: str | None = None
    depends_on: _Needs = msgspec.field(default_factory=_Needs)
    tags: list[str] | None = None
    config: dict[str, Any] = {}
    fqn: list[str] | None = None
    freshness: dict[str, Any] | None = None
    in_package: bool = False

    @property
    def resource_name(self) -> str:
        return self.unique_id.split(".", 2)[-1]

    @property
    def name(self) -> str:
        return self.resource_name.replace(".", "_")

    @property
    def parents(self) -> list[str]:
        return self.depends_on.nodes

    @property
    def own_path(self) -> PurePosixPath:
        return PurePosixPath((self.original_file_path or "").replace("\\", "/"))

    @property
    def path(self) -> PurePosixPath:
        """Within the project."""
        return (
            PurePosixPath("dbt_packages", self.package_name or "", self.own_path) if self.in_package else self.own_path
        )

    @property
    def meta(self) -> dict[str, Any]:
        return self.config.get("meta") or {}

    @property
    def operator_arguments(self) -> dict[str, Any]:
        return dict(self.meta.get("cosmos", {}).get("operator_kwargs", {}))

    @property
    def has_freshness(self) -> bool:
        limits = (limit for limit in (self.freshness or {}).values() if isinstance(limit, dict))
        return any(value is not None for limit in limits for value in limit.values())


Nodes = dict[str, Node]


class _Metadata(msgspec.Struct):
    project_name: str | None = None


class _Manifest(msgspec.Struct):
    nodes: Nodes
    sources: Nodes = {}
    exposures: Nodes = {}
    metadata: _Metadata | None = None


def children_of(nodes: Nodes) -> dict[str, list[str]]:
    children = defaultdict(list)
    for key, node in nodes.items():
        for parent in node.parents:
            children[parent].append(key)
    return children


def read(vm: Machine, path: str) -> Nodes:
    return vm.once((read, path), lambda: _decode(vm, path))


def _decode(vm: Machine, path: str) -> Nodes:
    if "://" in path.removeprefix("file://"):
        raise Undecided(vm.unknown("the dbt manifest is in an object store", COMMIT, kind="outside"))
    path = path.removeprefix("file://")
    if not disk.is_file(vm, path):
        raise Undecided(
            vm.unknown(
                f"the dbt manifest `{vm.files.locate(vm, path)}` is not in the repository", COMMIT, kind="absent"
            )
        )
    try:
        manifest = msgspec.json.decode(disk.read(vm, path).removeprefix(codecs.BOM_UTF8), type=_Manifest)
    except msgspec.DecodeError:
        with at(vm, start_of(vm, path)):
            broken: Unknown = vm.unknown(
                f"`{vm.place.file}` is not a dbt manifest", "Write it again with `dbt parse`.", kind="mistake"
            )
        raise Undecided(broken) from None
    project = manifest.metadata and manifest.metadata.project_name
    return {
        key: replace(node, unique_id=key, in_package=bool(project and node.package_name not in (None, project)))
        for key, node in (manifest.nodes | manifest.sources | manifest.exposures).items()
        if node.original_file_path
    }
