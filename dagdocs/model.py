"""What every reader fills and every later step reads. Files are POSIX paths relative to the root.

Each field declares how it is published, as in `pool: Name[str | None]`. Redaction and the manifest follow that.
Records inside a field follow their own declarations.
"""

from __future__ import annotations

from datetime import datetime
from enum import IntEnum, auto
from typing import Annotated, Literal, TypeVar, get_args

from msgspec import Struct, field

Status = Literal["complete", "partial", "failed"]
Level = Literal["error", "warning", "info"]
LEVELS: tuple[Level, ...] = get_args(Level)  # the gravest first
Change = Literal["added", "removed", "changed"]
LinkKind = Literal["waits", "triggers", "clears", "calls"]
TaskKind = Literal["task", "sensor", "branch", "setup", "teardown", "parameter", "subdag", "placeholder"]
DataKind = Literal["table", "object"]
# What names the data: an operator's argument, SQL, a command, a dbt selection, a call in code, or `data_rules`.
Via = Literal["argument", "sql", "command", "dbt", "code", "setting"]
WorkKind = Literal["function", "sql", "script", "dbt", "image"]
GapKind = Literal[
    "unseen",  # an operator, library or program whose source is not read, and whose data is not listed
    "container",  # the work happens inside an image
    "unknown",  # a name, a command or the SQL is only known at run time
    "unparsed",  # SQL or a template that could not be parsed
    "absent",  # a file or dbt project that the repository lacks
    "unmatched",  # a dbt selection matches nothing
    "limit",  # a budget ran out
    "hidden",  # `show_data` is off
]
ObservationKind = Literal[
    "signature",  # the task's function does not fit its arguments; the text is Python's message
    "import",  # an import inside its code fails; the text is the message
    "name",  # it reads this name, which the evaluation found undefined
    "context-key",  # it reads this key of the run's context
    "optional-context-key",  # likewise, but with a default for when it is missing
    "context-item",  # on every path, it reads this key of a value in the context, as `params.day`
    "database",  # it reaches Airflow's own database through this function
    "push",  # it pushes an XCom
    "pull-without-task",  # it pulls one, and names no task
    "variable-keyword",  # it gives this keyword to `Variable.get` of `airflow.models`
    "sdk-variable-keyword",  # likewise of `airflow.sdk`
]
ScheduleKind = Literal[
    "none", "cron", "interval", "once", "continuous", "assets", "timetable", "conditional", "unknown"
]
# What a framework's state amounts to. A roll-up of several takes the first of these that it holds.
Outcome = Literal["failed", "blocked", "retrying", "running", "waiting", "success", "skipped", "none"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# The lint rules whose findings come from the readers. Later steps act on these ids.
CYCLE = "cycle"
DAG_NEVER_CALLED = "dag-never-called"
DBT_NOT_FOUND = "dbt-not-found"
DUPLICATE_TASK_ID = "duplicate-task-id"
HARDCODED_SECRET = "hardcoded-secret"
IMPORT_ERROR = "import-error"
INVALID_SCHEDULE = "invalid-schedule"
INVALID_TRIGGER_RULE = "invalid-trigger-rule"
MOVING_START_DATE = "moving-start-date"
PARSE_TIME_IO = "parse-time-io"
UNREAD_FILE = "unread-file"
UNRESOLVED = "unresolved"
_LOAD_FAILURES = frozenset({CYCLE, DUPLICATE_TASK_ID, IMPORT_ERROR, INVALID_SCHEDULE, INVALID_TRIGGER_RULE})

# The folder in which the files of installed packages are named. No path of the machine is published.
INSTALLED = "<installed>"

# What a finding is about: a file and the id of one of its DAGs, or None for the whole file.
Subject = tuple[str, str | None]


T = TypeVar("T")


class Publishing(IntEnum):
    PLAIN = auto()
    NAME = auto()
    PROSE = auto()
    MARKDOWN = auto()
    VALUE = auto()
    ARGUMENTS = auto()
    PRIVATE = auto()
    UNDECLARED = auto()  # emptied by redaction, and absent from the manifest


# Published as it is: dagdocs' own words, numbers, flags, paths of files, and further records.
Plain = Annotated[T, Publishing.PLAIN]
# A name from the repository. Only what is certainly a secret is masked, since names must still match each other.
Name = Annotated[T, Publishing.NAME]
# Free text, such as a message. All that looks like a secret is masked, and so is a hidden value that it repeats.
Prose = Annotated[T, Publishing.PROSE]
# An author's docs. They lose their comments, and all that looks like a secret is masked.
Markdown = Annotated[T, Publishing.MARKDOWN]
# Hidden, unless `show_values` is on: then all that looks like a secret is masked. The field needs a default.
Value = Annotated[T, Publishing.VALUE]
# Arguments, whose values are hidden unless the framework lists their names as public.
Arguments = Annotated[T, Publishing.ARGUMENTS]
# For lint and the diff only: in no site and no manifest. The field needs a default.
Private = Annotated[T, Publishing.PRIVATE]


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """An immutable value. In JSON, a field that has its default is left out."""


class Unknown(Record, frozen=True):
    """A value that could not be determined."""

    unknown: Prose[str]


class Place(Record, frozen=True):
    """A line of a file."""

    file: Plain[str]
    line: Plain[int]


class Argument(Record, frozen=True):
    """A named value given to a DAG or task. Past redaction, `value` is null unless it may be published."""

    name: Name[str]
    value: Value[str | Unknown | None] = None
    template: Plain[str | None] = None  # the file that the argument names; `value` is then that file's text
    parts: Private[str] = ""  # `key~digest` for each key of a mapping or an object, so that a diff can name them


class Parameter(Record, frozen=True):
    """What a run may be given. Its default is the argument of that name in the DAG's `parameters`."""

    name: Name[str]
    type: Name[str | None] = None  # as the framework names it, or else that of its default
    choices: Name[tuple[str, ...]] = ()
    description: Markdown[str | None] = None
    required: Plain[bool] = False


class Asset(Record, frozen=True):
    """An asset or dataset. A reference by name has no `uri`, a reference by URI no `name`."""

    name: Name[str | None] = None
    uri: Name[str | None] = None
    alias: Plain[bool] = False
    watched: Plain[bool] = False  # something outside the DAGs updates it
    uncertain: Plain[bool] = False  # the name or URI has holes, so it cannot be matched for sure
    derived: Private[str | None] = None  # for a URI that dagdocs made from a table's name: its digest


class AssetCondition(Record, frozen=True):
    """Met when all, or any, of its assets and nested conditions are."""

    needs: Plain[Literal["all", "any"]]
    assets: Plain[tuple[Asset, ...]] = ()
    conditions: Plain[tuple[AssetCondition, ...]] = ()


class Schedule(Record, frozen=True):
    """When a DAG starts. One of kind `assets` may have crons or an interval as well, and then runs on either."""

    kind: Plain[ScheduleKind]
    crons: Name[tuple[str, ...]] = ()  # as written, presets included
    seconds: Plain[float | None] = None  # the interval
    timezone: Name[str | None] = None  # an IANA name or a UTC offset such as +02:00; null is the deployment's default
    data_interval: Plain[bool] = False  # a run's logical date is the start of the interval that just ended
    assets: Plain[AssetCondition | None] = None
    # A timetable's name, why the schedule is unknown, or what a conditional one depends on
    text: Prose[str | None] = None
    alternatives: Plain[tuple[Schedule, ...]] = ()  # what a conditional schedule may be
    anchors: Name[tuple[str, ...]] = ()  # crons that fire when the interval does, if a start date fixes that
    both_days: Plain[bool] = False  # a day must match both day fields of a cron, and not just one
    lag: Plain[float | None] = 0  # seconds by which a run's logical date precedes its start; null if that is unknown


class Link(Record, frozen=True):
    """A task's reference to another DAG."""

    kind: Plain[LinkKind]
    dag: Name[str | Unknown]
    tasks: Name[tuple[str, ...] | Unknown] = ()
    group: Name[str | Unknown | None] = None
    offset: Plain[float | Unknown] = 0  # for `waits`: seconds by which the awaited run's logical date is earlier
    awaited: Plain[bool] = False  # for `triggers`: the task ends only when the run that it started has
    file: Plain[str | None] = None  # for `calls`: the one that defines the flow, if the caller's does not


class Data(Record, frozen=True):
    """A table or object that a task reads or writes. Unknown parts of its name are holes: `gs://{var.bucket}/{ds}`."""

    kind: Plain[DataKind]
    name: Name[str]  # a table's is dotted and unquoted; an object's is a URI, or a prefix or pattern of URIs
    via: Plain[Via]
    connection: Name[str | None] = None  # the id of the connection behind it, where the repository names one
    place: Plain[Place | None] = None  # the line that says so
    uncertain: Plain[bool] = False  # it is one of several names, and something unknown chooses


class Work(Record, frozen=True):
    """Something that a task runs."""

    kind: Plain[WorkKind]
    name: Name[str]  # a function's name, a file's path, a dbt command with its selection, or an image
    place: Plain[Place | None] = None  # where it is defined


class Gap(Record, frozen=True):
    """Why a task may read or write more than is listed."""

    kind: Plain[GapKind]
    reason: Prose[str]  # a clause
    place: Plain[Place | None] = None


class Observation(Record, frozen=True):
    """Something that a task's code does as it runs, for lint rules to judge."""

    kind: Plain[ObservationKind]
    text: Name[str]
    place: Plain[Place]
    in_try: Plain[bool] = False  # a handler may be ready for it to fail


class Task(Record, frozen=True, kw_only=True):
    """A node of a graph. Ids and names may have holes, as in `load_{table}`."""

    id: Name[str]
    name: Name[str]
    operator: Name[str]
    group: Name[str | None]
    mapped: Plain[bool]
    trigger_rule: Name[str | Unknown | None]
    retries: Plain[int | Unknown | None]
    owner: Name[str | Unknown | None]
    operator_path: Name[str | None] = None  # the import path of its class, where that is known
    operator_bases: Name[tuple[str, ...]] = ()  # the names of its class's bases that can be seen, nearest first
    kind: Plain[TaskKind] = "task"
    # Set when the task may not exist, or may repeat: "if env == …", "for each table"
    condition: Prose[str | None] = None
    place: Plain[Place | None] = None
    doc: Markdown[str | None] = None  # Markdown, untrusted
    function: Name[str | None] = None  # the name of the Python function that it runs
    pool: Name[str | Unknown | None] = None
    timeout: Plain[float | Unknown | None] = None  # seconds: a sensor's own timeout, else the execution timeout
    alerts: Plain[bool | Unknown] = False  # a failure sends an email, or calls a callback or notifier
    notifiers: Name[tuple[str, ...]] = ()  # `email`, and the names of the callbacks that a failure calls
    connections: Name[tuple[str, ...]] = ()
    variables: Name[tuple[str, ...]] = ()  # read at run time, by its templates or code
    inlets: Plain[tuple[Asset, ...]] = ()
    outlets: Plain[tuple[Asset, ...]] = ()
    runs: Plain[tuple[Work, ...]] = ()
    reads: Plain[tuple[Data, ...]] = ()
    writes: Plain[tuple[Data, ...]] = ()
    # Empty if all of its work was followed. Null if its data was not looked for, as in a manifest of dagdocs 0.1.
    gaps: Plain[tuple[Gap, ...] | None] = None
    files: Plain[tuple[str, ...]] = ()  # those of the repository that its Python code ran, imported or opened
    links: Plain[tuple[Link, ...]] = ()
    branch_targets: Name[tuple[str, ...]] = ()  # the ids that a branch is seen to return
    branch_exclusive: Plain[bool] = False  # every return is seen, and none names more than one id
    pulls: Name[tuple[str, ...]] = ()  # the task ids whose XComs its templates or code are seen to pull
    arguments: Arguments[tuple[Argument, ...]] = ()
    emails: Private[tuple[str, ...] | Unknown] = ()  # each as written, so one may hold several addresses
    observations: Private[tuple[Observation, ...]] = ()
    digests: Private[dict[str, str] | None] = None  # by argument name, and CODE for the function that it runs


class Edge(Record, frozen=True):
    """A dependency between two tasks, by id."""

    source: Name[str] = field(name="from")
    target: Name[str] = field(name="to")
    label: Name[str | None]
    state_only: Plain[bool] = False  # in a framework whose edges carry data, this one only orders
    mapped: Plain[bool] = False
    uncertain: Plain[bool] = False


class Group(Record, frozen=True):
    """A task group."""

    id: Name[str]
    name: Name[str]
    parent: Name[str | None] = None
    doc: Markdown[str | None] = None
    mapped: Plain[bool] = False


class Dag(Record, frozen=True, kw_only=True):
    """An Airflow DAG or a Prefect flow."""

    id: Name[str]
    file: Plain[str]
    framework: Plain[str]
    status: Plain[Status]
    cron: Name[str | Unknown | None]
    tags: Name[tuple[str, ...]]
    tasks: Plain[tuple[Task, ...]]
    edges: Plain[tuple[Edge, ...]]
    key: Name[str] = ""  # unique in the catalog: the id, with a suffix where ids repeat
    line: Plain[int] = 1
    title: Prose[str | None] = None  # a display name
    description: Markdown[str | None] = None
    doc: Markdown[str | None] = None  # Markdown, untrusted
    owners: Name[tuple[str, ...]] = ()
    schedule: Plain[Schedule] = Schedule("none")
    start_date: Name[str | Unknown | None] = None  # ISO 8601
    end_date: Name[str | Unknown | None] = None
    catchup: Plain[bool | Unknown | None] = None
    catchup_given: Private[bool | None] = None  # it is written out, so no deployment's default can change it
    alerts: Plain[bool | Unknown] = False  # the DAG itself has a failure callback or notifier
    notifiers: Name[tuple[str, ...]] = ()  # their names
    groups: Plain[tuple[Group, ...]] = ()
    parameters: Plain[tuple[Argument, ...]] = ()
    signature: Plain[tuple[Parameter, ...]] = ()
    deployments: Name[tuple[str, ...]] = ()  # the names under which a flow is deployed
    function: Name[str | None] = None  # the name that a flow has in its file, if that is the name of its function
    version: Plain[str | None] = None  # of its framework, where that is declared, pinned or told by its imports
    env: Prose[tuple[str, ...]] = ()  # environment variables read at import or by tasks; a name may hold a hidden value
    arguments: Arguments[tuple[Argument, ...]] = ()
    connections: Name[tuple[str, ...]] = ()  # opened while the file is parsed
    variables: Name[tuple[str, ...]] = ()  # read while the file is parsed
    assumptions: Prose[tuple[str, ...]] = ()  # sentences
    # For a flow whose function runs: what that does outside its tasks. It has the id FLOW_BODY, and is no node.
    body: Plain[Task | None] = None
    gaps: Plain[tuple[Gap, ...]] = ()  # why its callbacks may do more than its tasks list
    unchecked: Name[tuple[str, ...]] = ()  # the providers and releases whose imports and arguments were not checked
    inferred: Plain[bool] = False  # the framework has no graph until it runs; this one comes from the flow's source
    uncertain: Private[bool] = False  # it may not exist, or may have another id
    stand_in: Plain[bool] = False  # stands for a file from which no DAG could be read; its id is the file's path
    has_unknown_tags: Private[bool] = False  # it may have more than `tags`, so `exclude_tags` may match it
    digests: Private[dict[str, str] | None] = None  # by argument name, `params.NAME`, DEPLOYED, and CODE for its body

    @property
    def steps(self) -> tuple[Task, ...]:
        """All that does work: its tasks, and its body if that may use anything."""
        body = self.body
        if body and (body.reads or body.writes or body.gaps or body.connections or body.variables):
            return (*self.tasks, body)
        return self.tasks

    @property
    def subjects(self) -> tuple[Subject, Subject]:
        """A finding belongs to the DAG if it is about one of these: the DAG itself, or its whole file."""
        return (self.file, self.id), (self.file, None)


class Finding(Record, frozen=True):
    """A lint result. `file` and `line` are in the scanned file; `cause` is set when the cause lies in another."""

    rule: Plain[str]
    level: Plain[Level]
    file: Plain[str]
    line: Plain[int]
    dag: Name[str | None]
    message: Prose[str]
    task: Name[str | None] = None
    cause: Plain[Place | None] = None
    remedy: Prose[str | None] = None  # a sentence
    # What to declare, as `variables.NAME`, `env.NAME`, `mounts.PATH` or `stubs.MODULE`
    setting: Prose[str | None] = None
    # What the cause is, if not a line: a missing module or DAG. A rule's findings on one topic are merged.
    topic: Prose[str | None] = None
    # Set by `causes.merged`: the other findings of this cause, and the ids of the DAGs that any of them touches
    also: Plain[tuple[Finding, ...]] = ()
    dags: Name[tuple[str, ...]] = ()

    @property
    def origin(self) -> Place:
        """The line to mend."""
        return self.cause or Place(self.file, self.line)

    @property
    def is_shared(self) -> bool:
        """Whether it comes from code in another file, and the DAG's own file loads all the same."""
        return self.origin.file != self.file and not self.is_load_failure

    @property
    def is_advice(self) -> bool:
        """Whether it only suggests something: nothing is wrong or unknown."""
        return self.level == "info" and not self.is_doubt and not self.is_load_failure

    @property
    def subject(self) -> Subject:
        return self.file, self.dag

    @property
    def rank(self) -> int:
        """For sorting, the gravest first."""
        return LEVELS.index(self.level)

    @property
    def is_doubt(self) -> bool:
        """Whether it says why a DAG is partial, or why one may be missing."""
        return self.rule == UNRESOLVED

    @property
    def may_hide_dags(self) -> bool:
        """Whether its file may define DAGs that the catalog lacks."""
        return self.is_doubt and self.dag is None

    @property
    def is_load_failure(self) -> bool:
        """Whether it says why the framework would refuse its file, at whatever level the settings put it."""
        return self.rule in _LOAD_FAILURES


class SecretSpan(Record, frozen=True):
    """Where a secret is written, in characters. The cache may hold this, and never the secret."""

    file: Plain[str]
    start: Plain[int]
    end: Plain[int]
    certain: Plain[bool]


class Catalog(Record, frozen=True):
    """Everything that was read."""

    dags: Plain[tuple[Dag, ...]]
    findings: Plain[tuple[Finding, ...]]
    files: Plain[tuple[str, ...]] = ()  # every scanned file, also those that define no DAG
    secrets: Private[tuple[SecretSpan, ...]] = ()  # those met in the files that were read

    def findings_of(self, dag: Dag) -> list[Finding]:
        """The DAG's own findings, and those of its whole file."""
        return [finding for finding in self.findings if finding.subject in dag.subjects]


def is_installed(file: str) -> bool:
    return file.partition("/")[0] == INSTALLED


def has_holes(name: str) -> bool:
    """Whether part of a name is unknown, as in `load_{table}`, or is a template."""
    return "{" in name


FLOW_BODY = "(the flow itself)"
CODE = "<code>"
DEPLOYED = "<deployed>"  # in a flow's digests, before each option of its deployments
DBT = "<dbt>"  # in a task's digests, before the file of each dbt node that it runs


class Count(Record, frozen=True):
    """How many instances of a task are in one state."""

    state: Name[str]  # in the framework's words: "upstream failed", "Completed"
    outcome: Plain[Outcome]
    count: Plain[int] = 1


class TaskState(Record, frozen=True):
    """All the instances of one task in one run."""

    counts: Plain[tuple[Count, ...]]  # ordered as OUTCOMES
    start: Plain[datetime | None] = None
    end: Plain[datetime | None] = None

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
        return rough_duration(self.seconds) if self.seconds and self.seconds > 0 else ""

    @property
    def summary(self) -> str:
        return f"{self.words} · {self.duration}" if self.duration else self.words


class Run(Record, frozen=True):
    title: Prose[str]
    tasks: Name[dict[str, TaskState]]  # by task id; a task whose state is not known for sure is absent
    critical_path: Name[tuple[str, ...]] = ()
    notes: Prose[tuple[str, ...]] = ()  # sentences on what is missing from this run, and why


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


def rough_duration(seconds: float) -> str:
    """A length of time, to about two figures: `40 ms`, `2.5 s`, `3 min 20 s`."""
    if seconds < 0.9995:
        return f"{max(seconds * 1000, 1):.0f} ms" if seconds else "0 s"
    if seconds < 59.5:
        return f"{seconds:.2g} s"
    large, small, unit = ("min", "s", 1) if seconds < 3599.5 else ("h", "min", 60)
    whole, rest = divmod(round(seconds / unit), 60)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"
