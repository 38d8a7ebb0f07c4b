"""`with` blocks on setup and teardown tasks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.facts import AirflowException
from dagdocs.frameworks.airflow.authoring.linking import for_linkable
from dagdocs.frameworks.airflow.authoring.state import AirflowObject

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.task import Task


class Block(AirflowObject):
    """When it ends, its setups lead to the first tasks made in it, and the last ones to its teardowns."""

    guest_name = "SetupTeardownContext"
    setups: list[Task]
    teardowns: list[Task]
    members: list[Task]

    def open(self, tasks: list[Task]) -> Block:
        if not all(task.is_setup or task.is_teardown for task in tasks):
            self.vm.complain(AirflowException, "only setup and teardown tasks can open a `with` block")
        first = tasks[0]
        self.setups = tasks if first.is_setup else _nearest(first, upstream=True)
        self.teardowns = _nearest(first, upstream=False) if first.is_setup else tasks
        self.members = []
        self.state.open_blocks.append(self)
        return self

    @exposed()
    def add_task(self, task: Value) -> None:
        for_linkable(self.vm, task, None, lambda found: self.members.extend(found.ends(leaves=True)))

    def close(self) -> None:
        blocks = self.state.open_blocks
        blocks.pop()
        work = [task for task in self.members if not (task.is_setup or task.is_teardown)]
        first = [task for task in work if not task.neighbours(upstream=True)] or work[:1]
        last = [task for task in work if not task.neighbours(upstream=False)] or work[-1:]
        _link(self.setups, first)
        _link(last, self.teardowns)
        if blocks:
            _link(blocks[-1].setups, self.setups)
            _link(self.teardowns, blocks[-1].teardowns)

    @exposed("__enter__")
    def enter(self) -> Block:
        """For the list that `context_wrapper` makes."""
        return self.open([task for item in self.payload for task in item.ends(leaves=True)])

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        self.close()


def _link(sources: list[Task], targets: list[Task]) -> None:
    for source in sources:
        source.set_downstream(targets)


def _nearest(start: Task, upstream: bool) -> list[Task]:
    """The closest setups before a teardown, or teardowns after a setup."""
    ring, seen = start.neighbours(upstream), {start.id}
    while ring:
        if found := [task for task in ring if (task.is_setup if upstream else task.is_teardown)]:
            return found
        seen.update(task.id for task in ring)
        around = (other for task in ring for other in task.neighbours(True) + task.neighbours(False))
        ring = list({other.id: other for other in around if other.id not in seen}.values())
    return []
