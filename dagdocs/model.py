"""What every reader fills and every later step reads. Files are POSIX paths relative to the root."""

from __future__ import annotations

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct, field

Status = Literal["complete", "partial", "failed"]
Level = Literal["error", "warning", "info"]
TaskKind = Literal["task", "sensor", "branch", "setup", "teardown", "parameter", "subdag", "placeholder"]
ScheduleKind = Literal[
    "none", "cron", "interval", "once", "continuous", "assets", "timetable", "conditional", "unknown"
]
# What a framework's state amounts to. A roll-up of several takes the first of these that it holds.
Outcome = Literal["failed", "blocked", "retrying", "running", "waiting", "success", "skipped", "none"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """An immutable value. In JSON, a field that has its default is left out."""


class Unknown(Record, frozen=True):
    """A value that could not be determined."""

    unknown: str


class Place(Record, frozen=True):
    """A line of a file."""

    file: str
    line: int


class Argument(Record, frozen=True):
    """A named value given to a DAG or task. Past redaction, `value` is null unless it may be published."""

    name: str
    value: str | Unknown | None = None
    template: str | None = None  # the file that the argument names; `value` is then that file's text


class Asset(Record, frozen=True):
    """An asset or dataset. A reference by name has no `uri`, a reference by URI no `name`."""

    name: str | None = None
    uri: str | None = None
    alias: bool = False
    watched: bool = False  # something outside the DAGs updates it
    uncertain: bool = False  # the name or URI has holes, so it cannot be matched for sure


class AssetCondition(Record, frozen=True):
    """Met when all, or any, of its assets and nested conditions are."""

    needs: Literal["all", "any"]
    assets: tuple[Asset, ...] = ()
    conditions: tuple[AssetCondition, ...] = ()


class Schedule(Record, frozen=True):
    """When a DAG starts. One of kind `assets` may have crons or an interval as well, and then runs on either."""

    kind: ScheduleKind
    crons: tuple[str, ...] = ()  # as written, presets included
    seconds: float | None = None  # the interval
    timezone: str | None = None  # an IANA name or a UTC offset such as +02:00; null is the deployment's default
    data_interval: bool = False  # a run's logical date is the start of the interval that just ended
    assets: AssetCondition | None = None
    text: str | None = None  # a timetable's name, why the schedule is unknown, or what a conditional one depends on
    alternatives: tuple[Schedule, ...] = ()  # what a conditional schedule may be
    anchors: tuple[str, ...] = ()  # crons that fire when the interval does, if a start date fixes that


class Link(Record, frozen=True):
    """A task's reference to another DAG."""

    kind: Literal["waits", "triggers", "clears", "calls"]
    dag: str | Unknown
    tasks: tuple[str, ...] | Unknown = ()
    group: str | Unknown | None = None
    offset: float | Unknown = 0  # for `waits`: seconds by which the awaited run's logical date is earlier


class Task(Record, frozen=True):
    """A node of a graph. Ids and names may have holes, as in `load_{table}`."""

    id: str
    name: str
    operator: str
    group: str | None
    mapped: bool
    trigger_rule: str | Unknown | None
    retries: int | Unknown | None
    owner: str | Unknown | None
    kind: TaskKind = "task"
    condition: str | None = None  # set when the task may not exist, or may repeat: "if env == …", "for each table"
    place: Place | None = None
    doc: str | None = None  # Markdown, untrusted
    function: str | None = None  # the name of the Python function that it runs
    pool: str | Unknown | None = None
    timeout: float | Unknown | None = None  # seconds: a sensor's own timeout, else the execution timeout
    alerts: bool | Unknown = False  # a failure sends an email, or calls a callback or notifier
    connections: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()  # read at run time, by its templates or code
    inlets: tuple[Asset, ...] = ()
    outlets: tuple[Asset, ...] = ()
    links: tuple[Link, ...] = ()
    branch_targets: tuple[str, ...] = ()  # the ids that a branch is seen to return
    branch_exclusive: bool = False  # every return is seen, and none names more than one id
    pulls: tuple[str, ...] = ()  # the task ids whose XComs its templates or code are seen to pull
    arguments: tuple[Argument, ...] = ()
    emails: tuple[str, ...] | Unknown = ()  # private; each as written, so one may hold several addresses
    digests: dict[str, str] | None = None  # private; by argument name, and CODE for the function that it runs


class Edge(Record, frozen=True):
    """A dependency between two tasks, by id."""

    source: str = field(name="from")
    target: str = field(name="to")
    label: str | None
    state_only: bool = False  # in a framework whose edges carry data, this one only orders
    mapped: bool = False
    uncertain: bool = False


class Group(Record, frozen=True):
    """A task group."""

    id: str
    name: str
    parent: str | None = None
    doc: str | None = None
    mapped: bool = False


class Dag(Record, frozen=True):
    """An Airflow DAG or a Prefect flow."""

    id: str
    file: str
    framework: str
    status: Status
    cron: str | Unknown | None
    tags: tuple[str, ...]
    tasks: tuple[Task, ...]
    edges: tuple[Edge, ...]
    key: str = ""  # unique in the catalog: the id, with a suffix where ids repeat
    line: int = 1
    title: str | None = None  # a display name
    description: str | None = None
    doc: str | None = None  # Markdown, untrusted
    owners: tuple[str, ...] = ()
    schedule: Schedule = Schedule("none")
    start_date: str | Unknown | None = None  # ISO 8601
    end_date: str | Unknown | None = None
    catchup: bool | Unknown | None = None
    alerts: bool | Unknown = False  # the DAG itself has a failure callback or notifier
    groups: tuple[Group, ...] = ()
    parameters: tuple[Argument, ...] = ()
    arguments: tuple[Argument, ...] = ()
    variables: tuple[str, ...] = ()  # read while the file is parsed
    assumptions: tuple[str, ...] = ()  # sentences
    inferred: bool = False  # the framework has no graph until it runs; this one comes from the flow's source
    stand_in: bool = False  # stands for a file from which no DAG could be read; its id is the file's path
    digests: dict[str, str] | None = None  # private; by argument name, `params.NAME`, and CODE for a flow's body


class Finding(Record, frozen=True):
    """A lint result. `file` and `line` are in the scanned file; `cause` is set when the cause lies in another."""

    rule: str
    level: Level
    file: str
    line: int
    dag: str | None
    message: str
    task: str | None = None
    cause: Place | None = None
    remedy: str | None = None  # a sentence
    setting: str | None = None  # what to declare, as `variables.NAME`, `env.NAME`, `mounts.PATH` or `stubs.MODULE`


class Catalog(Record, frozen=True):
    """Everything that was read."""

    dags: tuple[Dag, ...]
    findings: tuple[Finding, ...]
    files: tuple[str, ...] = ()  # every scanned file, also those that define no DAG


def has_holes(name: str) -> bool:
    """Whether part of a name is unknown, as in `load_{table}`, or is a template."""
    return "{" in name


CODE = "<code>"
PRIVATE_FIELDS = ("emails", "digests")  # for lint and diff only: in no site and no manifest


class Count(Record, frozen=True):
    """How many instances of a task are in one state."""

    state: str  # in the framework's words: "upstream failed", "Completed"
    outcome: Outcome
    count: int = 1


class TaskState(Record, frozen=True):
    """All the instances of one task in one run."""

    counts: tuple[Count, ...]  # ordered as OUTCOMES
    start: datetime | None = None
    end: datetime | None = None

    @property
    def outcome(self) -> Outcome:
        return self.counts[0].outcome

    @property
    def words(self) -> str:
        """`success`, or for several instances `1 failed, 2 success`."""
        if len(self.counts) == 1 and self.counts[0].count == 1:
            return self.counts[0].state
        return ", ".join(f"{each.count} {each.state}" for each in self.counts)

    @property
    def seconds(self) -> float | None:
        return (self.end - self.start).total_seconds() if self.start and self.end else None

    @property
    def duration(self) -> str:
        """Empty if it is not known, or if the task never ran."""
        return duration(self.seconds) if self.seconds and self.seconds > 0 else ""

    @property
    def summary(self) -> str:
        return f"{self.words} · {self.duration}" if self.duration else self.words


class Run(Record, frozen=True):
    title: str
    tasks: dict[str, TaskState]  # by task id; a task whose state is not known for sure is absent
    critical_path: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # sentences on what is missing from this run, and why


def roll_up(states: list[TaskState]) -> TaskState:
    """Several instances, or tasks, as one: their counts, from the first start to the last end."""
    totals: dict[tuple[int, str], int] = {}
    for each in (each for state in states for each in state.counts):
        key = OUTCOMES.index(each.outcome), each.state
        totals[key] = totals.get(key, 0) + each.count
    timed = [state for state in states if state.start or state.end]
    starts, ends = [state.start for state in timed if state.start], [state.end for state in timed if state.end]
    return TaskState(
        tuple(Count(state, OUTCOMES[order], count) for (order, state), count in sorted(totals.items())),
        min(starts) if timed and len(starts) == len(timed) else None,
        max(ends) if timed and len(ends) == len(timed) else None,
    )


def duration(seconds: float) -> str:
    """A length of time, to about two figures: `40 ms`, `2.5 s`, `3 min 20 s`."""
    if seconds < 0.9995:
        return f"{max(seconds * 1000, 1):.0f} ms" if seconds else "0 s"
    if seconds < 59.5:
        return f"{seconds:.2g} s"
    large, small, unit = ("min", "s", 1) if seconds < 3599.5 else ("h", "min", 60)
    whole, rest = divmod(round(seconds / unit), 60)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"
