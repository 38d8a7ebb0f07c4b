"""Where a flow's schedules and tags come from: calls such as `.serve()`, and `prefect.yaml`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import yaml

from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.objects import Keywords
from dagdocs.evaluator.values import Cause, OneOf, Unknown, Value
from dagdocs.extract.records import one_of
from dagdocs.frameworks.prefect import schedules
from dagdocs.frameworks.prefect.discovery import entry_files
from dagdocs.model import Place, Schedule

METHODS = ("serve", "deploy", "to_deployment", "aserve", "adeploy", "ato_deployment")  # of a flow
# The classes and functions that make a schedule, and their positional parameters.
SCHEDULES = {
    "Cron": "cron timezone day_or active",
    "Interval": "interval anchor_date timezone active",
    "RRule": "rrule timezone active",
    "Schedule": "interval cron rrule timezone anchor_date day_or active",
}
SCHEDULES |= {f"{name}Schedule": SCHEDULES[name] for name in ("Cron", "Interval", "RRule")}
SCHEDULES |= dict.fromkeys(["DeploymentScheduleCreate", "MinimalDeploymentSchedule", "DeploymentSchedule"], "schedule")


class Deployment(NamedTuple):
    site: CallSite
    options: Keywords

    def schedule(self) -> Schedule:
        paused = self.options.get("paused") is True or self.options.get("is_schedule_active") is False
        return schedules.NONE if paused else _schedule(self.options)


def make_schedule(parameters: str, vm: Machine, /, *args: Value, **kwargs: Value) -> Keywords:
    """A schedule is kept as the mapping that `prefect.yaml` would have."""
    return dict(zip(parameters.split(), args, strict=False)) | kwargs


def _schedule(value: Value) -> Schedule:
    if type(value := sure(value)) is OneOf:
        return one_of(map(_schedule, value.options), value.cause.reason)
    if isinstance(value, list | tuple):
        return schedules.together(map(_schedule, value))
    if not isinstance(value, dict):
        return schedules.NONE if value is None else schedules.unknown(value)
    if value.get("active") is False:
        return schedules.NONE
    zone, anchor = value.get("timezone"), _moment(value.get("anchor_date"))
    found = [schedules.cron(_untemplated(each), zone, value.get("day_or")) for each in _each(value.get("cron"))]
    found += [schedules.interval(_duration(each), anchor, zone) for each in _each(value.get("interval"))]
    found += [
        Schedule("timetable", text="RRule", timezone=schedules.zone_name(zone)) for _ in _each(value.get("rrule"))
    ]
    return schedules.together([*found, _schedule(value.get("schedule")), _schedule(value.get("schedules"))])


def _each(value: Value) -> list[Value]:
    return [] if value is None else list(map(sure, value)) if isinstance(value, list | tuple) else [value]


def _untemplated(value: Value) -> Value:
    if isinstance(value, str) and "{{" in value:
        return Unknown(Cause("it is a template that is filled in on deployment", Place("", 1), kind="runtime"))
    return value


def _moment(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return None


def _duration(value: Value) -> Value:
    if isinstance(value := _untemplated(value), str):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(value, timedelta, strict=False)
    return value


@lru_cache(32)
def entries(content: bytes) -> list[tuple[int, Keywords]]:
    """The deployments of a project file, with their lines. Each takes the project's steps, unless it has its own."""
    loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(content)
    root = loader.get_single_node()
    project = root and loader.construct_document(root)
    if not (isinstance(project, dict) and isinstance(listed := project.get("deployments"), list)):
        return []
    nodes = [value for key, value in root.value if key.value == "deployments"][-1].value
    steps = {name: project.get(name) for name in ("build", "push", "pull")}
    pairs = zip(nodes, listed, strict=True)
    return [(node.start_mark.line + 1, steps | entry) for node, entry in pairs if isinstance(entry, dict)]


def from_project_file(file: str, content: bytes, flow_file: str) -> Iterator[tuple[str, int, Keywords]]:
    """The function's name, the line and the options of each deployment whose entry point is in `flow_file`."""
    for line, entry in entries(content):
        if name := entry_function(file, entry.get("entrypoint"), flow_file):
            yield name, line, entry


def entry_function(file: str, entrypoint: Value, flow_file: str) -> str | None:
    """The name in `path.py:name` or `package.module.name`, if that is in `flow_file`."""
    if not isinstance(entrypoint, str):
        return None
    path, name = split_entrypoint(entrypoint)
    return name if flow_file in entry_files(file, path) else None


def split_entrypoint(entrypoint: str) -> tuple[str, str]:
    """The file's path, and the name in it."""
    path, _, name = entrypoint.rpartition(":" if ":" in entrypoint else ".")
    return path if path.endswith(".py") else path.replace(".", "/") + ".py", name
