"""What a reader hands to `extract`: DAGs and tasks whose arguments are plain, structured values.

An argument's value is None, a bool, number, str, datetime, timedelta, `Unknown`, `Text`, `Either`, `Code`, `Opaque`,
`Asset`, `AssetCondition` or `Timetable`, or a list or a dict of such values. A DAG given as an argument is its id,
a task's output is `Opaque("output of ID")`, and a `Param` is its default.
"""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from msgspec import Struct, structs

from dagdocs.model import Asset, AssetCondition, Edge, Group, Place, Schedule, Status, Unknown


class Text(Struct, frozen=True):
    """A string that is only partly known, with holes such as `{table}`."""

    text: str
    reason: str


class Either(Struct, frozen=True):
    """One of several values, chosen by something unknown."""

    options: tuple[Any, ...]
    reason: str


class Opaque(Struct, frozen=True):
    """An object that is shown and compared only as text, such as `Secret(key='a')`."""

    text: str


class Code(Struct, frozen=True):
    """A Python function, and what its source shows."""

    name: str
    doc: str | None = None
    digest: str = ""
    returns: tuple[str, ...] = ()  # the strings that it is seen to return, alone or in lists
    returns_one: bool = False  # every return is seen, and none is a list of several
    pulls: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    connections: tuple[str, ...] = ()


def as_text(value: Any, leaves: list[str | Code]) -> str:
    """Much as Python would write it, with keys sorted. Its strings and functions are added to `leaves`."""
    match value:
        case str():
            leaves.append(value)
            return repr(value)
        case None | int() | float():
            return repr(value)
        case timedelta():
            return str(timedelta(value.days, value.seconds, value.microseconds))
        case list():
            return f"[{', '.join([as_text(item, leaves) for item in value])}]"
        case dict():
            items = sorted(((as_text(key, []), item) for key, item in value.items()), key=lambda pair: pair[0])
            return f"{{{', '.join([f'{key}: {as_text(item, leaves)}' for key, item in items])}}}"
        case Code():
            leaves.append(value)
            return value.name
        case Text():
            return as_text(value.text, leaves)
        case Opaque():
            return value.text
        case Unknown():
            return f"<{value.unknown}>"
        case Either():
            return " or ".join([as_text(option, leaves) for option in value.options])
        case date():
            return value.isoformat()
        case Asset():
            return f"Asset({value.uri or value.name!r})"
        case AssetCondition():
            return f"{value.needs}({as_text([*value.assets, *value.conditions], leaves)})"
        case Struct():
            return f"{type(value).__name__}({as_text(structs.asdict(value), leaves)})"
    return repr(value)


def cron_of(schedule: Schedule) -> str | Unknown | None:
    """The one cron string or preset that says all there is to say."""
    if schedule.kind in ("unknown", "conditional"):
        return Unknown(schedule.text or "")
    if schedule.kind in ("once", "continuous"):
        return f"@{schedule.kind}"
    return schedule.crons[0] if schedule.kind == "cron" and len(schedule.crons) == 1 else None


def one_of(options: Iterable[Schedule], reason: str) -> Schedule:
    """The schedule that something unknown chooses among the options."""
    distinct = tuple(dict.fromkeys(each for option in options for each in option.alternatives or [option]))
    return distinct[0] if len(distinct) == 1 else Schedule("conditional", text=reason, alternatives=distinct)


class Timetable(Struct, frozen=True):
    """A timetable by class name. Known arguments: cron (a list), timezone (a name), delta, assets, timetable."""

    name: str
    arguments: dict[str, Any] = {}


class TaskRecord(Struct):
    id: str
    name: str
    operator: str
    classes: tuple[str, ...]  # the names of its class and of the bases that can be seen
    arguments: dict[str, Any]  # with defaults applied; a TaskFlow task has `python_callable`, `op_args`, `op_kwargs`
    group: str | None = None
    mapped: bool = False
    is_setup: bool = False
    is_teardown: bool = False
    condition: str | None = None
    place: Place | None = None
    inherited: frozenset[str] = frozenset()  # the arguments that come from `default_args`, and that it may not take
    methods: tuple[Code, ...] = ()  # of the repository's own operator classes: `execute`, `poke`, `choose_branch`


class DagRecord(Struct):
    id: str
    file: str
    line: int
    status: Status
    major: int  # Airflow's major version
    arguments: dict[str, Any]  # as `DAG()` takes them, with any kind of schedule under `schedule`
    tasks: list[TaskRecord]
    edges: list[Edge]
    groups: list[Group]
    timezone: str | None = None
    variables: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
