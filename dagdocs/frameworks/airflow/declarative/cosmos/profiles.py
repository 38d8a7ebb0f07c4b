"""Cosmos's `ProfileConfig`: the target that dbt is started with, and the assets that are named after its tables."""

from __future__ import annotations

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from dagdocs.evaluator.host_classes import new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Text, Undecided, Value
from dagdocs.extract import dbt
from dagdocs.frameworks.airflow.authoring.assets import DERIVED, Asset
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.declarative.cosmos.configs import Settings, data_of, setting
from dagdocs.libraries.system import disk
from dagdocs.model import has_holes

# OpenLineage's name for each kind of warehouse. It respells Snowflake's account, which therefore stays a hole.
_NAMESPACES = {
    "athena": "awsathena://athena.{region}.amazonaws.com",
    "bigquery": "bigquery",
    "clickhouse": "clickhouse://{host}:{port}",
    "databricks": "databricks://{host}",
    "duckdb": "duckdb://{path}",
    "postgres": "postgres://{host}:{port}",
    "redshift": "redshift://{host}:{port}",
    "snowflake": "snowflake://{account}",
    "spark": "spark://{host}:{port}",
    "sqlserver": "mssql://{server}:{port}",
    "trino": "trino://{host}:{port}",
}
_ADAPTERS = (*_NAMESPACES, "exasol", "mysql", "oracle", "starrocks", "teradata", "vertica")


def invocation(vm: Machine, profile: Value) -> dbt.Invocation:
    name, target = data_of(profile, "profile_name"), data_of(profile, "target_name")
    with suppress(Undecided):
        if (file := setting(profile, "profiles_yml_filepath")) is not None:
            return dbt.Invocation(vm.files.locate(vm, disk.path_text(vm, file)), name, target)
        if isinstance(mapping := setting(profile, "profile_mapping"), Settings):
            return dbt.Invocation(None, name, target, _output(mapping))
    return dbt.Invocation(None, name, target, {})


def _output(mapping: Settings) -> dict[str, Any]:
    """The rest comes from an Airflow connection."""
    classes = " ".join(cls.name for cls in mapping.cls.mro).lower().replace("googlecloud", "bigquery")
    given = data_of(mapping, "profile_args")
    adapter = next((adapter for adapter in _ADAPTERS if adapter in classes), None)
    return {"type": adapter} | (given if isinstance(given, dict) else {})


def asset_of(vm: Machine, relation: dbt.Relation, target: dict[str, Any]) -> Asset:
    """What Cosmos updates once the table is built."""
    namespace = _NAMESPACES.get(target.get("type", ""), "{warehouse}")
    for key in target.keys() & {"host", "port"}:
        namespace = namespace.replace(f"{{{key}}}", str(target[key]))
    state = state_of(vm)
    parts = [quote(part, safe="{}") for part in (relation.database, relation.schema, relation.name) if part]
    uri: Value = f"{namespace}/{('/' if state.version.major >= 3 else '.').join(parts)}"
    if has_holes(uri):
        uri = Text(uri, vm.unknown("the dbt profile does not say where the table is", kind="runtime"))
    asset = new(vm, Asset)
    asset.construct(uri)
    asset.attrs[DERIVED] = True
    return asset
