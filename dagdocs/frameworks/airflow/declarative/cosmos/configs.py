"""Cosmos's settings objects, which only hold their arguments, and its enumerations."""

from __future__ import annotations

from typing import Any

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, REST, Undecided, Unknown, Value
from dagdocs.extract.dbt import hole
from dagdocs.frameworks.airflow.declarative.building import known

PACKAGE = "astronomer-cosmos"
_ENUMERATIONS = {
    "DbtResourceType": "exposure model seed snapshot source test",
    "ExecutionMode": """airflow_async aws_ecs aws_eks azure_container_instance docker gcp_cloud_run_job gcp_gke
        kubernetes local virtualenv watcher watcher_gcp_gke watcher_kubernetes""",
    "InvocationMode": "dbt_runner subprocess",
    "LoadMode": "automatic custom dbt_ls dbt_ls_cache dbt_ls_file dbt_manifest",
    "SeedRenderingBehavior": "always none render_only when_seed_changes",
    "SourceRenderingBehavior": "all none with_tests_or_freshness",
    "TestBehavior": "after_all after_each build none",
    "TestIndirectSelection": "buildable cautious eager empty",
}
# With the parameters that are given without their names.
_SETTINGS = {
    "ExecutionConfig": "execution_mode",
    "ProfileConfig": "profile_name target_name profiles_yml_filepath profile_mapping",
    "ProjectConfig": "dbt_project_path",
    "RenderConfig": "emit_datasets",
}


class Settings(Instance):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        positional = next(
            (_SETTINGS[cls.name] for cls in self.cls.mro if cls.name in _SETTINGS), "conn_id profile_args"
        )
        self.attrs.update(zip(positional.split(), args, strict=False), **kwargs)
        if isinstance(path := self.attrs.get("dbt_project_path"), str):
            self.attrs["dbt_project_path"] = call(self.vm, self.vm.external("pathlib.Path"), [path])


def setting(holder: Value, name: str, default: Value = None) -> Value:
    """A known value, with a member of an enumeration as its text. The holder may be None."""
    if known(holder) is None:
        return default
    if name not in holder.attrs and REST in holder.attrs:
        raise Undecided(sure(holder.attrs[REST]))
    value = known(holder.attrs.get(name, default))
    if isinstance(value, Instance) and value.name in _ENUMERATIONS:
        return get_attribute(value.vm, value, "value")
    return value


def data_of(holder: Value, name: str) -> Any:
    """A setting that is handed on to dbt, with holes for what is unknown."""
    try:
        return as_data(setting(holder, name))
    except Undecided as signal:
        return as_data(signal.unknown)


def as_data(value: Value) -> Any:
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    declarable = value.cause.setting if isinstance(value, Unknown) else None
    return hole(declarable or "given.value")


def member(vm: Machine, name: str) -> Value:
    if name in _ENUMERATIONS:
        members = {value.upper(): value for value in _ENUMERATIONS[name].split()}
        return vm.once((PACKAGE, name), lambda: call(vm, vm.external("enum.Enum"), [name, members]))
    return model_class(vm, Settings, name) if name in _SETTINGS or name.endswith("ProfileMapping") else MISSING
