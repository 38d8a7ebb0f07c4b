"""Follows the functions that a framework calls around a task or a run. Tasks share them, so each is followed once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from dagdocs.evaluator.containers import any_items
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Object
from dagdocs.evaluator.values import Unknown, Value, listed_options
from dagdocs.extract.bodies import Bodies
from dagdocs.extract.bodies.calling import call_task, frozen
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.from_evaluator import function_of
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body, Callback, Render
from dagdocs.libraries.functions import Partial

STEPS_OF_A_FILE = 100_000  # a budget of their own, so that they take none from the tasks

Parameters = tuple[str, ...]  # the names of what the framework passes, by position; none if that is not known
# Calls a callback as its framework does.
Start = Callable[[Value, Parameters, Render, BodyMachine], object]


class Callbacks:
    """Those of one file."""

    def __init__(self, vm: Machine, idioms: Idioms, start: Start) -> None:
        self._bodies = Bodies(vm, idioms)
        self._bodies.steps = STEPS_OF_A_FILE
        self._start = start
        self._known: dict[object, Callback] = {}

    def among(self, given: Value, parameters: Parameters, is_work: bool = False) -> Iterator[Callback]:
        """`given` is one callback or a list of them."""
        for callee in listed_options(given):
            if isinstance(callee, Object | Unknown):
                yield self._callback(callee, parameters, is_work)

    def _callback(self, callee: Object | Unknown, parameters: Parameters, is_work: bool) -> Callback:
        # A factory often makes a like partial for each task.
        parts = [callee.func, callee.attrs["args"], callee.attrs["keywords"]] if isinstance(callee, Partial) else callee
        key = frozen(parts), parameters, is_work
        if key not in self._known:
            name = callee.label if isinstance(callee, Unknown) else (function_of(callee) or callee).name
            self._known[key] = Callback(name, is_work, partial(self._follow, callee, parameters))
        return self._known[key]

    def _follow(self, callee: Value, parameters: Parameters, render: Render) -> Body:
        return self._bodies.follow(callee, parameters, lambda _, vm: self._start(callee, parameters, render, vm))


def call_back(vm: BodyMachine, callee: Value, parameters: Parameters) -> None:
    """Call it with values that only a run knows."""
    args: Args = [vm.context if name == "context" else vm.at_run_time(name) for name in parameters]
    if isinstance(callee, Unknown) and (callee.cause.kind == "unseen" or not callee.dotted):
        vm.notes.gap("unseen", f"the source of `{callee.label}` cannot be seen", callee.cause.place)
    else:
        call_task(vm, callee, args or [any_items(vm, vm.at_run_time("item"))], {})
