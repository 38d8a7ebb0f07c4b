"""Plugs the model into the evaluator, and judges what unknown code may do to a graph."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.models import model_class
from dagdocs.evaluator.objects import call, called_here
from dagdocs.evaluator.values import MISSING, Namespace, Unknown, Value, options
from dagdocs.frameworks.airflow.api import facts, names
from dagdocs.frameworks.airflow.api.dag import Dag
from dagdocs.frameworks.airflow.api.group import Group
from dagdocs.frameworks.airflow.api.linking import Linkable, for_linkable
from dagdocs.frameworks.airflow.api.operators import looks_like_operator, operator_class, unseen_operator
from dagdocs.frameworks.airflow.api.outputs import Output
from dagdocs.frameworks.airflow.api.state import State, Version

_HARMLESS = re.compile(
    r"debug|info|warn|warning|error|exception|critical|log|format|append|extend|add|update|get|p?print"
)
_MAKES_TASKS = re.compile(r"(?i)task|operator|sensor|group|(^|_)(add|attach|build|create|generate|make)")
_MAKES_DAGS = re.compile(r"(?i)(^|_|(?<=[a-z]))dags?($|_|(?-i:[A-Z]))")
_MAY_MAKE_DAGS = re.compile(r"(?i)pipeline|workflow|factory|generat|build|create|make|register")
_DAG_KEYWORDS = {"dag_id", "schedule", "schedule_interval"}


class Airflow(Library):
    def __init__(self, version: str | None) -> None:
        self.state = State(Version(version))

    def start(self, vm: Machine) -> None:
        vm.once(State, lambda: self.state)

    def resolve(self, vm: Machine, dotted: str) -> Value:
        if dotted.startswith("airflow."):
            self.check_import(vm, dotted)
            if (member := names.member(vm, dotted)) is not MISSING:
                return member
        return (
            operator_class(vm, dotted) if "." in dotted and looks_like_operator(dotted.rpartition(".")[2]) else MISSING
        )

    def check_import(self, vm: Machine, module: str) -> None:
        version = self.state.version
        if facts.NEW_IN_3.fullmatch(module):
            if version.surely_before(3):
                vm.complain(
                    ModuleNotFoundError, f"`airflow.sdk` needs Airflow 3, and the target is Airflow {version.major}"
                )
            version.hint = 3
        elif version.surely_from(3) and facts.REMOVED_IN_3.fullmatch(module):
            vm.complain(ModuleNotFoundError, f"Airflow 3 has no `{module}`")

    def base_class(self, vm: Machine, base: Unknown, name: str, members: Namespace) -> Value:
        dotted = base.dotted or ""
        if cls := _unseen_container(vm, base):
            return cls
        in_operators = dotted.startswith("airflow.") and re.search(r"\.(operators|sensors|transfers)\.", dotted)
        seems_one = (
            in_operators
            or looks_like_operator(name)
            or ({"execute", "poke"} & members.keys() and "template_fields" in members)
        )
        return unseen_operator(vm, base) if seems_one and not dotted.endswith(("Mixin", "MixIn", "Link")) else MISSING

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        name = (callee.dotted or callee.label).rpartition(".")[2]
        dag = next((found for found in options(kwargs.get("dag")) if isinstance(found, Dag)), self.state.dag)
        if cls := _unseen_container(vm, callee):
            return call(vm, cls, args, kwargs)
        if (
            "task_id" in kwargs
            and (dag or name == "partial")
            and not name.endswith(("Hook", "Trigger", "Instance", "Key", "pull", "format"))
        ):
            return self._as_operator(vm, callee, name, dag, kwargs)
        if not _HARMLESS.fullmatch(name):
            self._judge(vm, callee, name, [*args, *kwargs.values()], bool(_DAG_KEYWORDS & kwargs.keys()))
        return MISSING

    def _as_operator(self, vm: Machine, callee: Unknown, name: str, dag: Dag | None, kwargs: dict[str, Value]) -> Value:
        if name == "partial":
            owner = Unknown(
                callee.cause,
                callee.label.removesuffix(".partial"),
                callee.dotted and callee.dotted.removesuffix(".partial"),
            )
            return call(vm, unseen_operator(vm, owner).attribute(vm, "partial"), (), kwargs)
        if dag and not (name[:1].isupper() and callee.dotted):
            dag.doubt(called_here(vm, callee), f"`{name}` is taken to make one task")
        return call(vm, unseen_operator(vm, callee), (), kwargs)

    def _judge(self, vm: Machine, callee: Unknown, name: str, arguments: list[Value], describes_dag: bool) -> None:
        state, cause = self.state, called_here(vm, callee)
        is_airflow = (callee.dotted or "").startswith("airflow.")
        is_private = not callee.dotted or (cause.setting or "").startswith("stubs.")
        is_class = name[:1].isupper()
        touched = {id(dag): dag for dag in _dags_reached(arguments, through_outputs=not is_class and not is_airflow)}
        for dag in touched.values():
            dag.doubt(cause, f"`{name}` is given part of the DAG, and may add to it")
        if touched or is_airflow or not is_private:
            return
        if state.dag and callee.dotted and _MAKES_TASKS.search(name):
            state.dag.doubt(cause, f"`{name}` may add tasks")
        elif not state.dag and (describes_dag or _MAKES_DAGS.search(name) or Namespace in map(type, arguments)):
            state.hidden.append((vm.site, cause))
        elif not state.dag and _MAY_MAKE_DAGS.search(callee.dotted or name):
            state.suspects.append((vm.site, cause))

    def combine(self, vm: Machine, operator: str, left: Value, right: Value, unknown: Unknown) -> Value:
        dag = next(_dags_reached([left, right], through_outputs=True), self.state.dag)
        if dag is None or not operator.endswith("shift") or int in (type(left), type(right)):
            return MISSING
        link = Linkable.set_downstream if operator == "rshift" else Linkable.set_upstream
        for node in left if isinstance(left, list | tuple) else [left]:
            for_linkable(vm, node, dag, lambda found: link(found, right))
        return right

    def discarded(self, vm: Machine, result: Unknown) -> None:
        name = (result.dotted or result.label).removesuffix("()").rpartition(".")[2]
        is_private = not result.dotted or (result.cause.setting or "").startswith("stubs.")
        if self.state.dag and is_private and not _HARMLESS.fullmatch(name) and (result.dotted or "." in result.label):
            self.state.dag.doubt(result.cause, f"`{name}` may add tasks")

    def wrapped_call(self, vm: Machine, decorator: Unknown) -> None:
        if (decorator.dotted or "").startswith("airflow.utils"):
            return
        if self.state.dag:
            self.state.dag.doubt(decorator.cause, "A decorator may turn a function into tasks")
        else:
            self.state.suspects.append((vm.site, decorator.cause))


def _unseen_container(vm: Machine, unknown: Unknown) -> Class | None:
    """A library's subclass of `DAG` or `TaskGroup`, which may add tasks of its own."""
    name = (unknown.dotted or "").rpartition(".")[2]
    host: type[Instance] | None = (
        Group if name.endswith("TaskGroup") else Dag if name.endswith(("DAG", "Dag")) else None
    )
    if host is None or not name[:1].isupper() or name.startswith("Serialized"):
        return None

    def make() -> Class:
        cls = Class(name, [model_class(vm, host)])
        cls.unseen = unknown
        return cls

    return vm.once(("container", name), make)


def _dags_reached(values: Sequence[Value], through_outputs: bool, depth: int = 0) -> Iterator[Dag]:
    for value in (option for item in values for option in options(item)):
        if isinstance(value, Dag):
            yield value
        elif isinstance(value, Linkable) and value.home and (through_outputs or not isinstance(value, Output)):
            yield value.home
        elif isinstance(value, list | tuple | dict) and depth < 2 and type(value) is not Namespace:
            yield from _dags_reached(
                list(value.values() if isinstance(value, dict) else value), through_outputs, depth + 1
            )
