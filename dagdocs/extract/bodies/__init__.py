"""Evaluates what a task runs, after its file's import, with the task's arguments known and the run's values unknown."""

from __future__ import annotations

from collections.abc import Callable

from dagdocs.evaluator.machine import Machine
from dagdocs.extract.bodies.machine import BodyMachine, Hook
from dagdocs.extract.bodies.notes import Notes
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body
from dagdocs.model import Gap

STEPS_OF_A_BODY = 20_000
STEPS_OF_A_FILE = 300_000  # for all its bodies

Start = Callable[[BodyMachine], object]
_SPENT = Body(gaps=(Gap("limit", f"the tasks of its file run for more than {STEPS_OF_A_FILE:,} steps together"),))


class Bodies:
    """The bodies of one file's tasks."""

    def __init__(self, vm: Machine, idioms: Idioms, hook: Hook | None = None) -> None:
        self.vm = vm
        self.idioms = idioms
        self.hook = hook
        self.steps = STEPS_OF_A_FILE
        self._done: dict[object, Body] = {}

    def follow(self, key: object, start: Start) -> Body:
        """`start` calls the task's code. Tasks with the same `key` do the same."""
        if key not in self._done:
            self._done[key] = self._follow(start) if self.steps > 0 else _SPENT
        return self._done[key]

    def _follow(self, start: Start) -> Body:
        """A value with a default is first unknown, so that every branch is taken. Names then come from the defaults."""
        notes = self._run(start, follows_defaults=False)
        if notes.met_default and (notes.calls or notes.gaps):
            notes.prefer(self._run(start, follows_defaults=True))
        return notes.body()

    def _run(self, start: Start, follows_defaults: bool) -> Notes:
        machine = BodyMachine(self.vm, Notes(self.idioms), self.hook, follows_defaults)
        self.steps -= machine.run(start, STEPS_OF_A_BODY)
        return machine.notes
