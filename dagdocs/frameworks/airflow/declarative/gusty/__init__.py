"""gusty: a folder is a DAG, each folder in it a group, and each file a task."""

import posixpath

from dagdocs.evaluator.containers import set_item
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import MISSING, REST, Undecided, Unknown, Value
from dagdocs.frameworks.airflow.declarative.building import known, noting_missing_dags, step
from dagdocs.frameworks.airflow.declarative.gusty.folders import Builder
from dagdocs.frameworks.airflow.declarative.gusty.wiring import Wiring
from dagdocs.libraries.system import disk

_POSITIONAL = ("task_group_defaults", "wait_for_defaults", "latest_only", "parse_hooks", "dag_constructors")


def create_dag(vm: Machine, dag_dir: Value, *args: Value, **options: Value) -> Value:
    on_unknown: list[Unknown] = []
    with step(vm, vm.place, on_unknown.append):
        if REST in options:
            raise Undecided(options[REST])
        builder = Builder(vm, dict(zip(_POSITIONAL, args, strict=False)) | options)
        top = builder.build(vm.files.normalised(disk.path_text(vm, dag_dir)))
        Wiring(builder, top).connect()
        return builder.dag
    for unknown in on_unknown:
        noting_missing_dags(vm)(unknown)
    return vm.unknown("gusty's folder was not read")


def create_dags(
    vm: Machine, dags_dir: Value, caller_env: Value, *args: Value, current_dag_id: Value = None, **options: Value
) -> None:
    with step(vm, vm.place, noting_missing_dags(vm)):
        folder = disk.path_text(vm, dags_dir)
        for name in disk.names(vm, folder):
            path = posixpath.join(folder, name)
            if not name.endswith("__") and disk.can_enter(vm, path) and known(current_dag_id) in (None, name):
                set_item(vm, caller_env, name, create_dag(vm, path, **options))


def member(vm: Machine, name: str) -> Value:
    functions: dict[str, Value] = {"create_dag": create_dag, "create_dags": create_dags}
    return Native(functions[name], effects=True) if name in functions else MISSING
