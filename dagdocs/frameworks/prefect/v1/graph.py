"""A flow's tasks and edges, each with the unknown conditions under which it was added."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from dagdocs.evaluator.branches import Guard
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Value
from dagdocs.extract.verdicts import Doubts

if TYPE_CHECKING:
    from dagdocs.frameworks.prefect.v1.tasks import Task


class Wire(NamedTuple):
    """An edge. Equal ones collapse."""

    source: Task
    target: Task
    key: str | None = None
    mapped: bool = False
    flattened: bool = False


class Presence(NamedTuple):
    site: CallSite
    guards: tuple[Guard | None, ...]

    def also(self, guard: Guard | None) -> Presence:
        return self if None in self.guards else Presence(self.site, (*self.guards, guard))


class Graph:
    def __init__(self) -> None:
        self.tasks: dict[Task, Presence] = {}
        self.slugs: dict[Task, str] = {}
        self.taken: set[str] = set()
        self.counters: Counter[str] = Counter()
        self.wires: dict[Wire, Presence] = {}
        self.inputs: dict[Task, list[Wire]] = {}
        self.outputs: dict[Task, list[Wire]] = {}
        self.constants: dict[Task, dict[str, Value]] = {}
        self.doubts = Doubts()

    def add(self, task: Task, slug: str, presence: Presence) -> None:
        self.tasks[task], self.slugs[task] = presence, slug
        self.inputs[task], self.outputs[task], self.constants[task] = [], [], {}
        self.taken.add(slug)

    def new_slug(self, prefix: str) -> str:
        while True:
            self.counters[prefix] += 1
            if (slug := f"{prefix}-{self.counters[prefix]}") not in self.taken:
                return slug

    def connect(self, wire: Wire, presence: Presence) -> None:
        if wire in self.wires:
            self.wires[wire] = self.wires[wire].also(presence.guards[0])
            return
        self.wires[wire] = presence
        self.outputs[wire.source].append(wire)
        self.inputs[wire.target].append(wire)

    def remove(self, task: Task) -> list[Wire]:
        """Take a task out, and return the edges that went with it."""
        wires = self.inputs[task] + self.outputs[task]
        for wire in wires:
            del self.wires[wire]
            self.outputs[wire.source].remove(wire)
            self.inputs[wire.target].remove(wire)
        del self.tasks[task]
        self.taken.discard(self.slugs.pop(task))
        return wires

    def upstream(self, task: Task) -> set[Task]:
        return {wire.source for wire in self.inputs[task]}

    def downstream(self, task: Task) -> set[Task]:
        return {wire.target for wire in self.outputs[task]}

    def copy(self, twin: Callable[[Value], Value] = lambda value: value) -> Graph:
        """`twin` gives the copy's own task for each task."""
        other = Graph()
        other.counters, other.doubts = self.counters.copy(), Doubts(self.doubts)
        twins = {task: twin(task) for task in self.tasks}
        for task, presence in self.tasks.items():
            other.add(twins[task], self.slugs[task], presence)
            other.constants[twins[task]] = dict(self.constants[task])
        for wire, presence in self.wires.items():
            other.connect(wire._replace(source=twins[wire.source], target=twins[wire.target]), presence)
        return other
