"""The changes that can stop or flood a pipeline, or let it fail unnoticed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from dagdocs import schedules
from dagdocs.diff.changes import DagChange, DataChange, Risk
from dagdocs.diff.fields import LAG, LOGICAL_DATE, YES
from dagdocs.diff.impact import Sides
from dagdocs.lineage import Lineage
from dagdocs.model import Dag, Link, Schedule, Task, Unknown
from dagdocs.phrases import listing

_VERBS = {"waits": "waits for", "triggers": "triggers", "clears": "clears", "calls": "calls"}
_CLOCKED = ("cron", "interval")
_Part = tuple[str, str]  # "task" or "group", and its id


class _Use(NamedTuple):
    """A task's link to another DAG."""

    dag: Dag
    task: Task
    link: Link

    def __str__(self) -> str:
        return f"`{self.task.id}` in `{self.dag.id}` {_VERBS[self.link.kind]}"


class _Timing(NamedTuple):
    waiting: Schedule
    awaited: Schedule
    offset: float | Unknown


def risks(sides: Sides, data: tuple[DataChange, ...]) -> tuple[Risk, ...]:
    """The gravest kinds first."""
    stops = (_load_failures, _broken_links, _broken_timing, _orphaned_assets)
    upsets = (_lost_history, _catchup, _logical_date, _lost_catchup, _lost_alerts)
    found = [*(check(sides) for check in stops), _lost_writers(data), *(check(sides) for check in upsets)]
    return tuple(dict.fromkeys(chain.from_iterable(found)))


def _load_failures(sides: Sides) -> Iterator[Risk]:
    for change in sides.changes:
        if any(each.name == "status" and each.after == "failed" for each in change.differences):
            yield Risk("fails-to-load", change.dag.key, f"`{change.dag.id}` no longer loads, so it will not run.")


def _broken_links(sides: Sides) -> Iterator[Risk]:
    users: dict[tuple[str, object], list[_Use]] = defaultdict(list)
    for use in _uses(sides.head):
        users[use.dag.framework, use.link.dag].append(use)
    for change in sides.changes:
        target = change.dag
        uses = users[target.framework, target.id]
        if change.change == "removed" and not sides.head.named(target.framework, target.id):
            yield from (
                Risk("broken-link", target.key, f"{use} `{target.id}`, {_fate(change.renamed_to)}") for use in uses
            )
        elif uses and change.change == "changed":
            lost = _lost_parts(change, sides.before(target) or target)
            for use in uses:
                tasks = use.link.tasks if isinstance(use.link.tasks, tuple) else ()
                parts: list[_Part] = [("task", id) for id in tasks]
                if isinstance(use.link.group, str):
                    parts.append(("group", use.link.group))
                for kind, id in parts:
                    if (kind, id) in lost:
                        message = f"{use} {kind} `{id}` of `{target.id}`, {_fate(lost[kind, id])}"
                        yield Risk("broken-link", target.key, message)


def _lost_parts(change: DagChange, before: Dag) -> dict[_Part, str | None]:
    """The tasks and groups that are gone, each with its likely new id."""
    lost: dict[_Part, str | None] = {("task", t.task.id): None for t in change.tasks if t.change == "removed"}
    lost |= {("task", t.renamed_from): t.task.id for t in change.tasks if t.renamed_from}
    if change.dag.status == "complete":
        groups = {group.id for group in before.groups} - {group.id for group in change.dag.groups}
        lost |= {("group", id): None for id in groups}
    return lost


def _fate(new_id: str | None) -> str:
    return f"which seems renamed to `{new_id}`." if new_id else "which is removed."


def _broken_timing(sides: Sides) -> Iterator[Risk]:
    """Sensors that a change of schedule upsets. New sensors are left to the lint rules."""
    former = {(use.dag.id, use.task.id, use.link.dag): use for use in _uses(sides.base)}
    for use in _uses(sides.head):
        old = former.get((use.dag.id, use.task.id, use.link.dag))
        if old is None or use.link.kind != "waits":
            continue
        for target in sides.head.targets(use.dag, use.link):
            before = _Timing(old.dag.schedule, (sides.before(target) or target).schedule, old.link.offset)
            after = _Timing(use.dag.schedule, target.schedule, use.link.offset)
            if before != after and (trouble := _timing_trouble(before, after)):
                cause = target if before.awaited != after.awaited and sides.change(target) else use.dag
                yield Risk("sensor-schedule", cause.key, f"{use} `{target.id}`, {trouble}.")


def _timing_trouble(before: _Timing, after: _Timing) -> str | None:
    verdict = schedules.mismatch(*after)
    if verdict and schedules.mismatch(*before) not in (verdict, "always"):
        return f"but with these schedules the sensor will {'never' if verdict == 'always' else 'not always'} find a run"
    if after.waiting.kind in _CLOCKED and before.awaited.kind in _CLOCKED and after.awaited.kind in ("none", "once"):
        return "which no longer runs on a schedule"
    old, new = ([schedules.describe(schedule) for schedule in timing[:2]] for timing in (before, after))
    if isinstance(after.offset, Unknown) and old != new:
        return "at a date that it computes: check that the sensor still fits the new schedule"
    return None


def _orphaned_assets(sides: Sides) -> Iterator[Risk]:
    for label, use in sides.head.assets.items():
        before = sides.base.assets.get(label)
        if use.producers or not use.consumers or before is None:
            continue
        changes = [sides.fate(sides.base.dags[key]) for key in before.producers]
        sure = [change for change in changes if change and _shows_all_outlets(change)]
        if sure and len(sure) == len(changes):
            consumers = listing([sides.head.dags[key].id for key in use.consumers])
            message = f"Nothing here writes `{label}` any more, on which the schedule of {consumers} depends."
            yield Risk("asset-without-producer", sure[0].dag.key, message)


def _shows_all_outlets(change: DagChange) -> bool:
    uncertain = any(asset.uncertain for task in change.dag.tasks for asset in task.outlets)
    return change.change == "removed" or (change.dag.status == "complete" and not uncertain)


def _lost_writers(data: tuple[DataChange, ...]) -> Iterator[Risk]:
    for each in data:
        if each.lost_last_writer and each.readers:
            readers = listing([*each.readers.values()])
            cause = next(shift for shift in each.shifts if shift.writes)
            message = f"`{each.name}` loses its last known writer, `{cause.dag}`, and is still read by {readers}."
            yield Risk("data-without-writer", cause.key, message)


def _lost_history(sides: Sides) -> Iterator[Risk]:
    for change in sides.changes:
        if change.renamed_from:
            rename = f"`{change.renamed_from}` seems renamed to `{change.dag.id}`"
            rerun = ", and catchup will run every interval again" if _catches_up(change.dag) else ""
            yield Risk("history", change.dag.key, f"{rename}: its run history stays with the old id{rerun}.")


def _catchup(sides: Sides) -> Iterator[Risk]:
    for change in sides.changes:
        dag, before = change.dag, sides.before(change.dag)
        if change.change != "changed" or before is None or not _catches_up(dag):
            continue
        turned_on = any(each.name == "catchup" and each.after == YES for each in change.differences)
        if turned_on or not _catches_up(before):
            cause = "has catchup turned on" if turned_on else "gets a schedule while catchup is on"
            since = dag.start_date[:10] if isinstance(dag.start_date, str) else "its start date"
            yield Risk("catchup", dag.key, f"`{dag.id}` {cause}: it may run every missed interval since {since}.")


def _logical_date(sides: Sides) -> Iterator[Risk]:
    for change in sides.changes:
        shifts = [each for each in change.differences if each.aspect == "setting" and each.name in (LOGICAL_DATE, LAG)]
        if shifts:
            shift = f"{shifts[0].name}: {shifts[0].before} → {shifts[0].after}"
            effect = "its tasks get another `ds`, so a period may be skipped or processed twice"
            yield Risk(
                "logical-date", change.dag.key, f"The logical date of `{change.dag.id}` moves ({shift}): {effect}."
            )


def _lost_catchup(sides: Sides) -> Iterator[Risk]:
    for change in sides.changes:
        dag, before = change.dag, sides.former(change)
        if before and _catches_up(before) and dag.catchup is False and _has_intervals(dag):
            message = f"`{dag.id}` no longer catches up: intervals that it misses, as in a pause, will not be run."
            yield Risk("lost-catchup", dag.key, message)


def _lost_alerts(sides: Sides) -> Iterator[Risk]:
    """An alert that moves between a DAG and its tasks is not lost."""
    for change in sides.changes:
        dag, before = change.dag, sides.former(change)
        if before is None or dag.status != "complete":
            continue
        was = {task.id: task.alerts for task in before.tasks}
        tasks = [(each.task, was.get(each.renamed_from or each.task.id)) for each in change.tasks]
        silent = [task.id for task, alerted in tasks if alerted is True and task.alerts is False]
        removed = [each.task for each in change.tasks if each.change == "removed"]
        tasks_gain = any(task.alerts is not False and not alerted for task, alerted in tasks)
        dag_gains = before.alerts is False and dag.alerts is not False
        is_mute = dag.alerts is False and all(task.alerts is False for task in dag.tasks)
        if is_mute and dag.tasks and (before.alerts is True or silent or any(t.alerts is True for t in removed)):
            yield Risk("lost-alerts", dag.key, f"Nothing in `{dag.id}` reports a failure any more.")
        elif silent and not dag_gains:
            yield Risk("lost-alerts", dag.key, f"In `{dag.id}`, the failure alert of {listing(silent)} is gone.")
        elif before.alerts is True and dag.alerts is False and not tasks_gain:
            yield Risk("lost-alerts", dag.key, f"`{dag.id}` loses its own failure callback.")


def _catches_up(dag: Dag) -> bool:
    return dag.catchup is True and _has_intervals(dag)


def _has_intervals(dag: Dag) -> bool:
    return dag.schedule.kind not in ("none", "once", "continuous", "assets")


def _uses(lineage: Lineage) -> Iterator[_Use]:
    return (_Use(dag, task, link) for dag in lineage.dags.values() for task in dag.tasks for link in task.links)
