"""What a framework hands to `extract`: DAGs and tasks whose arguments are still structured `values`.

A field that has the name of one of the model's goes there as it is.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from dagdocs.extract.values import Call, Code, Opaque, Uses
from dagdocs.model import (
    Asset,
    Data,
    Edge,
    Gap,
    Group,
    Link,
    Observation,
    Parameter,
    Place,
    Schedule,
    Status,
    TaskKind,
    Unknown,
    Work,
)

NO_DEFAULT = Opaque("no default")  # the value of a parameter that every run must be given


class Found(NamedTuple):
    """What a task runs, and its data."""

    runs: tuple[Work, ...] = ()
    reads: tuple[Data, ...] = ()
    writes: tuple[Data, ...] = ()
    gaps: tuple[Gap, ...] = ()
    dbt_files: tuple[tuple[str, str], ...] = ()  # of the nodes that it runs, each with what else decides their work


class Body(NamedTuple):
    """What a task's Python code was seen to do."""

    calls: tuple[tuple[Call, Place], ...] = ()  # those into unseen libraries that may name data
    uses: Uses = Uses()
    links: tuple[Link, ...] = ()
    gaps: tuple[Gap, ...] = ()
    observations: tuple[Observation, ...] = ()
    files: tuple[str, ...] = ()
    env: frozenset[str] = frozenset()  # the environment variables that it reads
    assumptions: tuple[str, ...] = ()
    result: Any = None  # the texts that it returns, as the evaluator's values, for the tasks that are given them


# The texts, with holes, that a task's template may give. It can also name the further values.
Render = Callable[[str, Mapping[str, Any]], list[str]]


class Callback(NamedTuple):
    """Code that a framework calls around a task or a run."""

    name: str
    is_work: bool  # it is a part of the task, and no reaction to it
    follow: Callable[[Render], Body]


class TaskRecord(Struct, kw_only=True):
    id: str
    name: str
    operator: str
    operator_path: str | None = None
    classes: tuple[str, ...] = ()  # the names of its class and of the bases that can be seen
    arguments: dict[str, Any] = {}  # in the order in which they are listed
    file_endings: dict[str, tuple[str, ...]] = {}  # by argument: the further kinds of file that it may name
    inherited: frozenset[str] = frozenset()  # the arguments that come from its DAG's defaults
    code: tuple[Code, ...] = ()  # what it runs: a function, or methods of its own class
    follow: Callable[[Render], Body] | None = None  # evaluates that code
    callbacks: tuple[Callback, ...] = ()
    uses: Uses = Uses()  # beyond what its arguments and code show
    template_values: dict[str, Any] = {}  # what its templates can name, as far as that is known before a run
    found: Found | None = None  # where its framework knows better than its arguments tell
    function: str | None = None
    kind: TaskKind = "task"
    group: str | None = None
    mapped: bool = False
    condition: str | None = None
    place: Place | None = None
    doc: str | None = None
    trigger_rule: str | Unknown | None = None
    retries: int | Unknown | None = None
    owner: str | Unknown | None = None
    pool: str | Unknown | None = None
    timeout: float | Unknown | None = None
    alerts: bool | Unknown = False
    notifiers: tuple[str, ...] = ()
    emails: tuple[str, ...] | Unknown = ()
    inlets: tuple[Asset, ...] = ()
    outlets: tuple[Asset, ...] = ()
    links: tuple[Link, ...] = ()
    branch_targets: tuple[str, ...] = ()
    branch_exclusive: bool = False


class DagRecord(Struct, kw_only=True):
    id: str
    file: str
    line: int = 1
    status: Status = "complete"  # a static reader leaves this to `verdicts`
    tasks: Sequence[TaskRecord] = ()
    edges: Sequence[Edge] = ()
    groups: Sequence[Group] = ()
    arguments: dict[str, Any] = {}  # in the order in which they are listed
    parameters: dict[str, Any] = {}  # with their defaults
    signature: tuple[Parameter, ...] = ()
    deployments: tuple[str, ...] = ()
    deployed_with: dict[str, Any] = {}  # by option, what those are given
    function: str | None = None
    version: str | None = None
    env: tuple[str, ...] = ()
    notifiers: tuple[str, ...] = ()
    body: Code | None = None  # the function that runs the tasks, where there is one
    follow: Callable[[Render], Body] | None = None  # evaluates what that does besides
    callbacks: tuple[Callback, ...] = ()
    timezone: str | None = None  # for a schedule that names none
    title: str | None = None
    description: str | None = None
    doc: str | None = None
    tags: tuple[str, ...] = ()
    has_unknown_tags: bool = False
    owners: tuple[str, ...] = ()
    schedule: Schedule = Schedule("none")
    start_date: str | Unknown | None = None
    end_date: str | Unknown | None = None
    catchup: bool | Unknown | None = None
    catchup_given: bool | None = None
    alerts: bool | Unknown = False
    connections: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    # By the label of a hole, `var.NAME` or `env.NAME` where it stands for that. Running more code may add to them.
    symbols: Callable[[], Mapping[str, str]] = dict
    assumptions: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    inferred: bool = False


def one_of(options: Iterable[Schedule], reason: str) -> Schedule:
    """The schedule that something unknown chooses among the options."""
    distinct = tuple(dict.fromkeys(each for option in options for each in option.alternatives or [option]))
    return distinct[0] if len(distinct) == 1 else Schedule("conditional", text=reason, alternatives=distinct)
