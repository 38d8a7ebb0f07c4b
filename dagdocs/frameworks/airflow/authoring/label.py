"""`Label`, which remembers what stood on each side of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import Linkable
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.task import Task

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.dag import Dag


class Label(Linkable):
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
        if all(self.sides.values()) and len({id(_group_of(n)) for side in self.sides.values() for n in side}) > 1:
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
