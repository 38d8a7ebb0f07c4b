"""Cosmos: `DbtDag` and `DbtTaskGroup`, with the settings that they take."""

from __future__ import annotations

from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.declarative.building import without
from dagdocs.frameworks.airflow.declarative.cosmos import configs
from dagdocs.frameworks.airflow.declarative.cosmos.rendering import render

_OWN = frozenset(
    "execution_config on_warning_callback operator_args profile_config project_config render_config".split()
)


class DbtDag(Dag):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        super().construct(*args, **without(kwargs, _OWN))
        render(self, None, kwargs)


class DbtTaskGroup(Group):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        super().construct(*args, **({} if args else {"group_id": "dbt_task_group"}) | without(kwargs, _OWN))
        if self.dag:
            render(self.dag, self, kwargs)


def member(vm: Machine, name: str) -> Value:
    if name == "DbtDag":
        return model_class(vm, DbtDag, name, [model_class(vm, Dag)])
    if name == "DbtTaskGroup":
        return model_class(vm, DbtTaskGroup, name, [model_class(vm, Group)])
    return configs.member(vm, name)
