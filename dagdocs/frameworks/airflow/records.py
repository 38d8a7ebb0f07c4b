"""A DAG as Airflow holds it, in plain values. The static reader and the live probe both fill these.

An argument's value is None, a bool, number, str, datetime, timedelta, `Unknown`, `Text`, `Either`, `Code`, `Opaque`,
`Asset`, `AssetCondition` or `Timetable`, or a list or a dict of such values. A DAG given as an argument is its id,
a task's output is `Opaque("output of ID")`, and a `Param` is its default.
"""

from typing import Any

from msgspec import Struct

from dagdocs.frameworks.values import Code
from dagdocs.model import Edge, Group, Place, Status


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
