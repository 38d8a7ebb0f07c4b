"""The deployment's options that stand in for what a DAG file leaves unsaid."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from dagdocs.extract.records import DagRecord, TaskRecord
from dagdocs.extract.values import Timetable


def is_on(text: str) -> bool:
    return text.lower() in ("true", "t", "1")


class _Default(NamedTuple):
    option: str
    argument: str
    parse: Callable[[str], Any]
    built_in: Any  # a generated airflow.cfg repeats it, which is no choice
    operator: str = "BaseOperator"


_OF_TASKS = (
    _Default("default_owner", "owner", str, "airflow"),
    _Default("default_task_retries", "retries", int, 0),
    _Default("default_task_execution_timeout", "execution_timeout", lambda text: timedelta(0, int(text)), None),
    _Default("default_email_on_failure", "email_on_failure", is_on, True),
    _Default("default_timeout", "timeout", lambda text: int(float(text)), 604800, "BaseSensorOperator"),
)


def with_defaults(record: DagRecord, options: Mapping[str, str], major: int) -> DagRecord:
    chosen = {}
    for default in _OF_TASKS:
        with suppress(KeyError, ValueError, OverflowError):  # Airflow itself does not start with a malformed number
            if (value := default.parse(options[default.option])) != default.built_in:
                chosen[default] = value
    return replace(
        _with_zone(record, options.get("default_timezone", "utc")),
        tasks=[_filled(task, chosen) for task in record.tasks] if chosen else record.tasks,
        arguments=record.arguments | _timetable(record, options.get("create_cron_data_intervals"), major),
    )


def _filled(task: TaskRecord, chosen: Mapping[_Default, Any]) -> TaskRecord:
    added = {
        default.argument: value
        for default, value in chosen.items()
        if default.operator in task.classes and default.argument not in task.arguments
    }
    return replace(task, arguments=task.arguments | added)


def _with_zone(record: DagRecord, zone: str) -> DagRecord:
    """The default zone applies unless a start date that is not known may have a zone of its own."""
    if record.timezone or zone.lower() in ("utc", "system"):
        return record
    defaults = record.arguments.get("default_args", {})
    if isinstance(defaults, dict):
        starts = (record.arguments.get("start_date"), defaults.get("start_date"))
        if all(isinstance(start, datetime | str | None) for start in starts):
            return replace(record, timezone=zone)
    assumption = "Times are taken to be in UTC. The start date is not known, so `default_timezone` may apply instead."
    return replace(record, assumptions=(*record.assumptions, assumption))


def _timetable(record: DagRecord, data_intervals: str | None, major: int) -> dict[str, Timetable]:
    """The option chooses the timetable behind a cron string and, since Airflow 3, behind a `timedelta` too."""
    schedule = record.arguments.get("schedule")
    if data_intervals is None or is_on(data_intervals) == (major < 3):
        return {}
    kind = "DataInterval" if is_on(data_intervals) else "Trigger"
    if isinstance(schedule, str) and schedule not in ("@once", "@continuous"):
        return {"schedule": Timetable(f"Cron{kind}Timetable", {"cron": schedule})}
    if isinstance(schedule, timedelta) and major >= 3:
        return {"schedule": Timetable(f"Delta{kind}Timetable", {"delta": schedule})}
    return {}
