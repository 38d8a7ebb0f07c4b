"""Evaluates what a task runs, after its file's import, with the task's arguments known and the run's values unknown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.extract.bodies.calling import frozen, in_common
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.bodies.notes import Notes
from dagdocs.extract.from_evaluator import function_of
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body
from dagdocs.model import Gap

STEPS_OF_A_BODY = 20_000
STEPS_OF_A_FUNCTION = 20_000  # after these, the further tasks that run it are followed together
STEPS_OF_LONG_RUNS = 150_000  # of one definition, so that it leaves steps for the file's other tasks
LONG_RUN = 2000
STEPS_OF_A_FILE = 500_000  # for all its bodies
RESERVE_OF_A_FILE = 100_000  # on top of those, for the bodies that still name new data

Start = Callable[[Value, BodyMachine], object]
_SPENT = Body(
    gaps=(Gap("limit", "its code was not followed, because the earlier tasks of its file took too many steps"),)
)
_TOGETHER = Gap("limit", "so many tasks run its function that the arguments in which they differ are taken as unknown")


class Bodies:
    """The bodies of one file's tasks."""

    def __init__(self, vm: Machine, idioms: Idioms) -> None:
        self.vm = vm
        self.idioms = idioms
        self.steps = STEPS_OF_A_FILE
        self.reserve = RESERVE_OF_A_FILE
        self._done: dict[object, Body] = {}
        self._spent: Counter[object] = Counter()  # by function
        self._long: Counter[object] = Counter()  # by definition, which closures and methods share
        self._searched: set[str] = set()
        self._common: dict[object, Value] = {}  # what the arguments of a function's tasks share, in each graph

    def follow(self, callee: Value, arguments: Value, start: Start, graph: object = None) -> Body:
        """`start` calls the task's code with `arguments`, and does the same for each task with this `callee`."""
        function, exact = frozen(callee), frozen(arguments)
        if (function, exact) in self._done or self._spent[function] < STEPS_OF_A_FUNCTION:
            return self._once(callee, (function, exact), partial(start, arguments))
        kin = function, id(graph)
        common = self._common[kin] = in_common(self.vm, self._common.get(kin, arguments), arguments)
        body = self._once(callee, (function, key := frozen(common)), partial(start, common))
        return body if key == exact or body is _SPENT else body._replace(gaps=(*body.gaps, _TOGETHER))

    def _once(self, callee: Value, key: tuple[object, object], start: Callable[[BodyMachine], object]) -> Body:
        if key not in self._done:
            definition, before = getattr(function_of(callee), "node", None) or key[0], self.steps
            may_run = before > 0 and self._long[definition] < STEPS_OF_LONG_RUNS
            self._done[key] = self._follow(start) if may_run else _SPENT
            taken = before - self.steps
            self._spent[key[0]] += taken
            self._long[definition] += taken if taken > LONG_RUN else 0
        return self._done[key]

    def _follow(self, start: Callable[[BodyMachine], object]) -> Body:
        """A value with a default is first unknown, so that every branch is taken. Names then come from the defaults."""
        notes = self._run(start, follows_defaults=False)
        if notes.met_default and (notes.calls or notes.links or notes.has_unknown_use or notes.result is not None):
            notes.prefer(self._run(start, follows_defaults=True))
        return notes.body()

    def _run(self, start: Callable[[BodyMachine], object], follows_defaults: bool) -> Notes:
        machine = BodyMachine(self.vm, Notes(self.idioms), follows_defaults)
        self.steps -= machine.run(start, STEPS_OF_A_BODY, self.reserve) + self._steps_to_search(machine.notes)
        self.reserve = machine.reserve
        return machine.notes

    def _steps_to_search(self, notes: Notes) -> int:
        """About what it will take to find the data in the calls. SQL that tasks share is parsed once."""
        fresh = notes.texts - self._searched
        self._searched |= fresh
        return 20 * notes.kept_calls + sum(len(text) // 4 for text in fresh)
