"""Fills in what a manifest of dagdocs 0.1 lacks, so that a later release's further facts are no changes."""

from typing import TypeVar

from msgspec.structs import replace

from dagdocs.diff.dags import compare_versions, pair_dags
from dagdocs.model import Argument, Catalog, Dag, Task

T = TypeVar("T")


def completed(manifest: Catalog, head: Catalog) -> Catalog:
    if not any(map(_is_old, manifest.dags)):
        return manifest
    pairs = [(before, _dag(before, after), after) for before, after in pair_dags(manifest, head).pairs]
    filled = {id(before): dag for before, dag, _ in pairs}
    same = {after.file for _, dag, after in pairs if not compare_versions(dag, after)}
    # It has fewer rules, and sees less. An error still counts, since another file's change may cause it.
    kept = (each for each in manifest.findings if each.file not in same or each.level == "error")
    taken = (each for each in head.findings if each.file in same and each.level != "error")
    return replace(manifest, dags=tuple(filled.get(id(dag), dag) for dag in manifest.dags), findings=(*kept, *taken))


def _is_old(dag: Dag) -> bool:
    return any(task.gaps is None for task in dag.tasks) or (dag.inferred and not dag.body)


def _dag(before: Dag, after: Dag) -> Dag:
    now = {task.id: task for task in after.tasks}
    schedule = replace(
        before.schedule,
        timezone=before.schedule.timezone or after.schedule.timezone,
        data_interval=before.schedule.data_interval or after.schedule.data_interval,
    )
    return replace(
        before,
        schedule=schedule,
        body=after.body,
        variables=_widened(before.variables, after.variables),
        tasks=tuple(_task(task, now[task.id]) if task.id in now else task for task in before.tasks),
    )


def _task(before: Task, after: Task) -> Task:
    """It saw one level into a task's function, and guessed which arguments an operator takes."""
    return replace(
        before,
        connections=_widened(before.connections, after.connections),
        variables=_widened(before.variables, after.variables),
        links=_widened(before.links, tuple(replace(link, file=None) for link in after.links)),
        arguments=_published(before.arguments, after.arguments),
    )


def _widened(before: tuple[T, ...], after: tuple[T, ...]) -> tuple[T, ...]:
    return after if set(before) <= set(after) else before


def _published(before: tuple[Argument, ...], after: tuple[Argument, ...]) -> tuple[Argument, ...]:
    """Only the arguments with values are compared. Some that it listed without a value are published now."""
    known = {each.name: each for each in before if each.value is not None}
    hidden = {each.name for each in before if each.value is None}
    incomparable = {each.name: each for each in after if each.value is None or each.name in hidden}
    return tuple((incomparable | known).values())
