"""Where a new task or group goes, the id that it gets, and the defaults that apply there."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import entries_of, make_dict, sure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Unknown, Value, options
from dagdocs.frameworks.airflow.authoring.facts import AirflowException
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.group import Group

NUMBERED = re.compile(r"(.*)__(\d+)")


def checked_id(vm: Machine, value: Value, pattern: re.Pattern[str], noun: str) -> str:
    """An id as text, with holes for what is unknown."""
    value = unwrap(value)
    if isinstance(value, Unknown):
        return value.shown[:250]
    if not isinstance(value, str):
        vm.complain(TypeError, f"a {noun} needs an id that is a string")
        return "{id}"
    if not pattern.fullmatch(value):
        dots = "dots, " if "." in pattern.pattern else ""
        vm.complain(
            AirflowException,
            f"a {noun}'s id may hold only letters, digits, {dots}dashes and underscores, and has a limited length",
        )
    return value[:250] or "{id}"


def stem(name: str) -> str:
    """An id without its `__1` suffix."""
    match = NUMBERED.fullmatch(name)
    return match[1] if match else name


class Placement(Struct, frozen=True):
    dag: Dag | None
    group: Group | None
    defaults: dict[Value, Value]

    @property
    def unknown_defaults(self) -> Unknown | None:
        """Set if the defaults may hold anything."""
        for key in self.defaults:
            if isinstance(key, Unknown):
                return key
        return None


def place(vm: Machine, kwargs: dict[str, Value], group_keyword: str = "task_group") -> Placement:
    """Takes `dag`, the group and `default_args` out of `kwargs`."""
    state = state_of(vm)
    group = _container(vm, kwargs.pop(group_keyword, None), "TaskGroup")
    dag = _container(vm, kwargs.pop("dag", None), "DAG") or state.dag
    group = group or (dag and dag.current_group())
    layers = [
        dag and dag.attrs.get("default_args"),
        group and group.attrs.get("default_args"),
        kwargs.pop("default_args", None),
    ]
    defaults = merged(vm, layers)
    if dag is None:  # what is only found now gives no defaults
        dag = _container(vm, defaults.pop("dag", None), "DAG")
        opened = state.open_groups[-1] if state.open_groups and state.version.major < 3 else None
        group = group or (dag.current_group() if dag else opened)
    return Placement(dag, group, defaults)


def merged(vm: Machine, layers: list[Value]) -> dict[Value, Value]:
    entries: list[tuple[Value, Value]] = []
    for layer in layers:
        if layer is not None:
            entries += entries_of(vm, sure(layer))
    return make_dict(vm, entries)


def _container(vm: Machine, value: Value, kind: str) -> Value:
    """The DAG or group that an argument names. If that is not known, no graph of the file is certain."""
    if value is None:
        return None
    fitting = [option for option in options(value) if isinstance(option, AirflowObject) and option.guest_name == kind]
    if isinstance(value, Unknown) and (len(fitting) != 1 or len(options(value)) > 1):
        vm.add_doubt(value.cause)
    elif not fitting:
        vm.complain(TypeError, f"a {kind} is expected here")
    return fitting[0] if fitting else None
