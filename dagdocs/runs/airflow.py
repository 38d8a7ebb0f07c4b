"""Airflow's task instances, from its command line or its REST API."""

from datetime import datetime
from typing import Any

from msgspec import Struct, convert

from dagdocs.model import Count, Outcome
from dagdocs.runs.records import NO_STATE, UNRECOGNISED, Export, Instance, moment, state

_OUTCOMES: dict[str, Outcome] = {
    "success": "success",
    "failed": "failed",
    "upstream_failed": "blocked",
    "skipped": "skipped",
    "running": "running",
    "up_for_retry": "retrying",
    "restarting": "retrying",
    "shutdown": "retrying",
    "scheduled": "waiting",
    "queued": "waiting",
    "deferred": "waiting",
    "sensing": "waiting",
    "up_for_reschedule": "waiting",
    "awaiting_input": "waiting",
    "removed": "none",
}


class _Row(Struct):
    dag_id: str
    task_id: str
    state: str | None
    id: str | None = None
    dag_run_id: str | None = None
    logical_date: object = None  # text, unless YAML took it for a time
    execution_date: object = None
    start_date: object = None
    end_date: object = None
    map_index: int | str | None = None
    in_loop: bool = False


class _Reply(Struct):
    task_instances: list[_Row]
    total_entries: int | None = None
    next_cursor: str | None = None


def read_reply(document: Any) -> list[Export]:
    reply = convert(document, _Reply)
    if reply.total_entries is not None and reply.total_entries > len(reply.task_instances):
        return _runs(reply.task_instances, reply.total_entries)
    return _runs(reply.task_instances, 0 if reply.next_cursor else None)


def read_rows(document: Any) -> list[Export]:
    return _runs(convert(document, list[_Row]), None)


def _runs(rows: list[_Row], total: int | None) -> list[Export]:
    runs: dict[tuple[str, str | None, datetime | None], list[Instance]] = {}
    for number, row in enumerate(rows):
        run = row.dag_id, row.dag_run_id, moment(row.logical_date or row.execution_date)
        runs.setdefault(run, []).append(_instance(row, number))
    return [
        Export("Airflow", tuple(instances), dag, run, run or (f"{date:%Y-%m-%d %H:%M} UTC" if date else None), total)
        for (dag, run, date), instances in runs.items()
    ]


def _instance(row: _Row, number: int) -> Instance:
    name = (row.state or "none").strip().lower()
    if name in _OUTCOMES:
        count = Count(name.replace("_", " "), _OUTCOMES[name])
    else:
        count = NO_STATE if name == "none" else UNRECOGNISED
    return Instance(
        row.id or (f"{row.task_id} {row.map_index}" if row.dag_run_id else str(number)),
        state(count, row.start_date, row.end_date),
        task=row.task_id,
        repeated=row.in_loop or row.map_index not in (None, "", -1, "-1"),
    )
