"""The calls that a flow's body makes, and the values that tell which results each of them takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dagdocs.evaluator.branches import Guard
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.machine import CallSite, Machine, Raised
from dagdocs.evaluator.objects import Keywords
from dagdocs.evaluator.values import Cause, Maybe, OneOf, Unknown, Value
from dagdocs.extract.verdicts import Doubts
from dagdocs.frameworks.prefect.values import parts
from dagdocs.model import Link

if TYPE_CHECKING:
    from dagdocs.frameworks.prefect.v3.definitions import Definition, Flow


@dataclass(eq=False)
class Call:
    """A node of the graph."""

    definition: Definition
    site: CallSite
    guard: Guard | None
    parent: Call | None  # the task in whose body it is made
    tags: tuple[Value, ...]
    mapped: bool = False
    repeated: bool = False  # it stands for several turns of a loop
    position: int = 0
    arguments: Keywords = field(default_factory=dict)  # by parameter, with those that come from other calls
    constants: Keywords = field(default_factory=dict)
    inputs: dict[tuple[Call, str | None], bool] = field(default_factory=dict)  # by source and label: is it mapped over
    link: Link | None = None


class RunTime(Cause, frozen=True):
    """A value that exists only as the flow runs. Whatever is derived from it keeps its cause, and so its sources."""

    sources: frozenset[Call] = frozenset()


@dataclass
class Run:
    """The state of evaluating one flow's body."""

    calls: list[Call] = field(default_factory=list)
    doubts: Doubts = field(default_factory=Doubts)
    by_place: dict[object, Call] = field(default_factory=dict)
    parent: Call | None = None
    loops: list[Guard | None] = field(default_factory=list)  # the guard at the start of each open `while`
    trying: int = 0
    raised: set[Raised] = field(default_factory=set)  # on purpose, by a `raise` statement
    stopped: tuple[CallSite, Cause] | None = None  # a `raise` that nothing guards, which was stepped over
    traced: dict[int, Unknown] = field(default_factory=dict)  # the unknowns whose sources are all known


class State:
    def __init__(self) -> None:
        self.flows: list[Flow] = []  # those that the scanned file makes
        self.deployed: list[tuple[CallSite, str | Cause]] = []  # for others' flows: the file, or why it is not known
        self.run: Run | None = None
        self.has_raised = False  # the body of some flow has reached a `raise`


def state(vm: Machine) -> State:
    return vm.once(State, State)


def at_run_time(vm: Machine, reason: str, label: str = "value", *sources: Call) -> Unknown:
    return Unknown(RunTime(reason, vm.place, sources=frozenset(sources)), label)


def sources_of(value: Value) -> set[Call]:
    """The calls whose results a value holds or is computed from. Those that only choose it do not count."""
    causes = (
        part.cause for part in _deep_parts(value) if isinstance(part, Unknown) and type(part) not in (OneOf, Maybe)
    )
    return {call for cause in causes if isinstance(cause, RunTime) for call in cause.sources}


def _deep_parts(value: Value) -> Iterator[Value]:
    pending, seen = [value], set()
    for each in pending:
        for part in parts(each):
            yield part
            if isinstance(part, Instance) and id(part) not in seen:
                seen.add(id(part))
                pending.append(part.attrs)
