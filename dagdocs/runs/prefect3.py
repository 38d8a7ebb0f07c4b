"""The task runs and run graphs of Prefect 2 and 3."""

import re
from typing import Any

from msgspec import Struct, convert

from dagdocs.model import Count, Outcome
from dagdocs.runs.records import NO_STATE, UNRECOGNISED, Export, Input, Instance, state

_PAGE = 200  # the most that the API returns at once
_OUTCOMES: dict[str, Outcome] = {
    "COMPLETED": "success",
    "FAILED": "failed",
    "CRASHED": "failed",
    "CANCELLED": "blocked",
    "RUNNING": "running",
    "CANCELLING": "running",
    "PENDING": "waiting",
    "SCHEDULED": "waiting",
    "PAUSED": "waiting",
}
# The built-in names that say more than their type. A name of the user's own is free text, so its type is shown.
_NAMED: dict[str, Outcome | None] = {
    "NotReady": "blocked",
    "Retrying": "retrying",
    "AwaitingRetry": "retrying",
    "Skipped": "skipped",
    **dict.fromkeys(["Cached", "RolledBack", "TimedOut", "Late", "Suspended", "AwaitingConcurrencySlot"]),
}


class _Reference(Struct):
    id: str | None = None  # parameters and constants have none


class _Details(Struct):
    flow_run_id: str | None = None
    child_flow_run_id: str | None = None


class _State(Struct):
    type: str | None = None
    name: str | None = None
    state_details: _Details | None = None


class _TaskRun(Struct):
    id: str
    name: str
    flow_run_id: str | None = None
    flow_run_run_count: int = 0
    task_key: str | None = None
    state: _State | None = None
    state_type: str | None = None
    state_name: str | None = None
    task_inputs: dict[str, list[_Reference]] = {}
    upstream_dependencies: list[_Reference] = []
    start_time: str | None = None
    end_time: str | None = None

    @property
    def details(self) -> _Details:
        return (self.state and self.state.state_details) or _Details()


class _Page(Struct):
    results: list[_TaskRun]
    count: int = 0


class _Node(Struct):
    id: str
    label: str
    kind: str
    state_type: str | None
    start_time: str | None = None
    end_time: str | None = None
    parents: list[_Reference] = []
    encapsulating: list[_Reference] | None = None

    @property
    def start(self) -> str | None:
        """For a run that has not started, the graph gives the time at which it was expected to."""
        return None if self.state_type in ("PENDING", "SCHEDULED") else self.start_time


class _Graph(Struct):
    nodes: list[tuple[str, _Node]]


def read_task_runs(document: Any) -> list[Export]:
    rows = convert(document, list[_TaskRun])
    return _runs(rows, 0 if len(rows) == _PAGE else None)


def read_page(document: Any) -> list[Export]:
    page = convert(document, _Page)
    return _runs(page.results, page.count if page.count > len(page.results) else None)


def read_graph(document: Any) -> list[Export]:
    instances = [
        Instance(
            node.id,
            state(_count(node.state_type, None), node.start, node.end_time),
            name=node.label.rpartition(" / ")[0] if node.kind == "flow-run" else node.label,
            inputs=tuple(Input(parent.id, None) for parent in node.parents if parent.id),
            nested=bool(node.encapsulating),
        )
        for _, node in convert(document, _Graph).nodes
    ]
    return [Export("Prefect", tuple(instances))] if instances else []


def _runs(rows: list[_TaskRun], total: int | None) -> list[Export]:
    runs: dict[str | None, list[_TaskRun]] = {}
    for row in rows:
        runs.setdefault(row.flow_run_id or row.details.flow_run_id, []).append(row)
    return [Export("Prefect", tuple(map(_instance, _latest(some))), run=run, total=total) for run, some in runs.items()]


def _latest(rows: list[_TaskRun]) -> list[_TaskRun]:
    """A flow that is retried runs its tasks anew: keep each task's last attempt, and what never started."""
    last: dict[str | None, int] = {}
    for row in rows:
        last[row.task_key] = max(last.get(row.task_key, 0), row.flow_run_run_count)
    return [row for row in rows if row.flow_run_run_count in (0, last[row.task_key])]


def _instance(row: _TaskRun) -> Instance:
    known = row.state or _State()
    inputs = [
        Input(source.id, parameter)
        for parameter, sources in [*row.task_inputs.items(), (None, row.upstream_dependencies)]
        for source in sources
        if source.id and parameter != "__parents__"
    ]
    return Instance(
        row.id,
        state(_count(row.state_type or known.type, row.state_name or known.name), row.start_time, row.end_time),
        name=row.name,
        function=re.sub("-[0-9a-f]{8,}$", "", row.task_key).rpartition(".")[2] if row.task_key else None,
        inputs=tuple(inputs),
        alias=row.details.child_flow_run_id,
        nested=bool(row.task_inputs.get("__parents__")),
    )


def _count(type: str | None, name: str | None) -> Count:
    if type not in _OUTCOMES:
        return UNRECOGNISED if type else NO_STATE
    if name in _NAMED:
        return Count(name, _NAMED[name] or _OUTCOMES[type])
    return Count(type.capitalize(), _OUTCOMES[type])
