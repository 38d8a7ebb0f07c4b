"""The helpers that make dependencies: `Label`, `chain`, `chain_linear` and `cross_downstream`."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import first_maybe, items_of
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Maybe, Unknown, Value
from dagdocs.frameworks.airflow.authoring.facts import AirflowException
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import Linkable, for_linkable
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.task import Task

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.dag import Dag


class Label(Linkable):
    """It remembers what stood on each side of it."""

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.text: Value = None
        self.sides: dict[bool, list[Linkable]] = {True: [], False: []}  # by whether they are upstream

    @exposed("__init__")
    def construct(self, label: Value = None) -> None:
        self.text = self.attrs["label"] = label

    @property
    def home(self) -> Dag | None:
        return next((node.home for side in self.sides.values() for node in side), None)

    def ends(self, leaves: bool) -> list[Task]:
        return []  # `related` has made the edges

    def related(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        self.relate(other, upstream, label)

    def relate_all(self, others: Value, upstream: bool, label: Value = None) -> None:
        if isinstance(others, list | tuple):  # all of them decide whether the label crosses a group's border
            self.sides[upstream] += [other for other in others if isinstance(other, Linkable)]
        super().relate_all(others, upstream, label)

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        if not any(other is node for node in self.sides[upstream]):
            self.sides[upstream].append(other)
        groups = {id(_group_of(node)) for side in self.sides.values() for node in side}
        if all(self.sides.values()) and len(groups) > 1:
            self.sides = {key: [_widened(node) for node in side] for key, side in self.sides.items()}
        for node in self.sides[not upstream]:
            node.relate(other, upstream, self)


def _group_of(node: Linkable) -> Group | None:
    node = node.tasks[0] if isinstance(node, Output) else node
    return node.parent if isinstance(node, Group) else getattr(node, "group", None)


def _widened(node: Linkable) -> Linkable:
    """Across groups, a task or group is replaced by the group that holds it."""
    group = None if isinstance(node, Output) else _group_of(node)
    return group if group and group.id else node


def _members(value: Value) -> list[Value]:
    if type(value) is Maybe and isinstance(value.value, list | tuple):
        return [Maybe(item, value.cause, value.condition, value.repeated) for item in value.value]
    value = unwrap(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def _cross(vm: Machine, sources: list[Value], targets: list[Value]) -> None:
    dag = next((node.home for node in sources + targets if isinstance(node, Linkable)), None)
    for source in sources:
        for_linkable(vm, source, dag, lambda found: found.link("set_downstream", targets))


def chain(vm: Machine, *steps: Value) -> None:
    for before, after in pairwise(map(unwrap, steps)):
        if not (isinstance(before, list | tuple) and isinstance(after, list | tuple)):
            _cross(vm, _members(before), _members(after))
        elif (uncertain := first_maybe(vm, [*before, *after])) is not None:
            vm.add_doubt(uncertain.cause)
            _cross(vm, list(before), list(after))
        elif len(before) != len(after):
            vm.complain(
                AirflowException, f"chain() is given lists of {len(before)} and {len(after)} tasks side by side"
            )
        else:
            for source, target in zip(before, after, strict=True):
                _cross(vm, [source], _members(target))


def chain_linear(vm: Machine, *steps: Value) -> None:
    if any(isinstance(step, Label) for step in steps):
        vm.complain(ValueError, "chain_linear() takes no labels")
    if len(steps) < 2 and not any(isinstance(step, Unknown) for step in steps):
        vm.complain(ValueError, "chain_linear() needs at least two arguments")
    for before, after in pairwise(steps):
        _cross(vm, _members(before), _members(after))


def cross_downstream(vm: Machine, from_tasks: Value, to_tasks: Value) -> None:
    _cross(vm, items_of(vm, from_tasks), _members(to_tasks))
