"""The kinds of change between two catalogs."""

from typing import Literal, NamedTuple

from dagdocs.frameworks import Nouns, nouns
from dagdocs.model import Change, Dag, DataKind, Edge, Finding, Record, Task

Aspect = Literal["setting", "argument", "parameter", "code", "template"]
RiskKind = Literal[
    "fails-to-load",
    "broken-link",
    "sensor-schedule",
    "asset-without-producer",
    "data-without-writer",
    "history",
    "catchup",
    "lost-catchup",
    "logical-date",
    "lost-alerts",
]


class Difference(Record, frozen=True):
    """One value that differs. A side is null when it is not set, or may not be published."""

    aspect: Aspect
    name: str
    change: Change
    before: str | None = None
    after: str | None = None
    keys: tuple[str, ...] = ()  # where it differs, if it is a mapping or an object: `limits.memory`


class TaskChange(Record, frozen=True):
    """A task that was added, removed, changed or, when the two ids differ, probably renamed."""

    change: Change
    task: Task  # as it is now, or as it was if it is gone
    renamed_from: str | None = None
    differences: tuple[Difference, ...] = ()


class EdgeChange(Record, frozen=True):
    """A dependency that differs. Its ends have the ids that they have now."""

    change: Change
    edge: Edge
    differences: tuple[Difference, ...] = ()


class Risk(Record, frozen=True):
    """A change that can stop or flood a pipeline, or let it fail unnoticed."""

    kind: RiskKind
    dag: str  # the key of the DAG whose change causes it
    message: str


class DagChange(Record, frozen=True):
    """A DAG that differs. A likely rename is a removed DAG and an added one, as it is to the scheduler."""

    change: Change
    dag: Dag  # as it is now, or as it was if it is gone or cannot be read; its key is unique among both
    renamed_from: str | None = None
    renamed_to: str | None = None
    differences: tuple[Difference, ...] = ()
    tasks: tuple[TaskChange, ...] = ()
    edges: tuple[EdgeChange, ...] = ()
    unseen: tuple[str, ...] = ()  # tasks and edges that are missing, without proof that they are gone
    unread: bool = False  # the new reading does not show the DAG, and cannot prove that it is gone
    caveat: str | None = None  # a sentence on what a partial or failed reading leaves open
    successor: str | None = None  # the key of the DAG that `renamed_to` names
    risks: tuple[Risk, ...] = ()  # those that it causes


class Edit(Record, frozen=True):
    """An edited file, with the DAGs that use what was edited in it."""

    file: str
    change: Change
    dags: dict[str, str]  # their ids, by key
    names: tuple[str, ...] = ()  # of the definitions or Variables that differ
    has_other: bool = False  # something without a name differs too
    line: int | None = None  # of the first of them
    relation: Literal["defined", "run", "used"] = "used"  # the DAGs are defined in it, or each has a task that runs it
    is_named: bool = False  # else `file` is a description, since the path may not be published
    is_possible: bool = False  # the DAGs only may run or use it, since their dbt selections are unknown


class Accounts(NamedTuple):
    changes: list[DagChange]
    edits: tuple[Edit, ...] = ()
    unexplained: tuple[Edit, ...] = ()


class DataShift(Record, frozen=True):
    """A DAG starts or stops writing, or reading, a table or object."""

    dag: str
    key: str
    change: Change
    writes: bool
    tasks: tuple[str, ...]
    certain: bool  # else a gap or a doubt may hide the same use on the other side


class DataChange(Record, frozen=True):
    """A table or object whose users differ."""

    kind: DataKind
    name: str
    shifts: tuple[DataShift, ...]
    readers: dict[str, str]  # if its writers differ: the ids of the DAGs that read it now, by key
    lost_last_writer: bool


class Affected(Record, frozen=True):
    """A DAG downstream of a change."""

    dag: Dag
    through: tuple[str, ...]  # the ids of the changed or affected DAGs that it depends on directly
    reads: tuple[str, ...] = ()  # the tables and objects of theirs that it reads


class Diff(Record, frozen=True):
    """Everything that differs between two catalogs. DAGs with a risk come first."""

    dags: tuple[DagChange, ...] = ()
    risks: tuple[Risk, ...] = ()
    new_findings: tuple[Finding, ...] = ()
    fixed_findings: tuple[Finding, ...] = ()
    downstream: tuple[Affected, ...] = ()
    data: tuple[DataChange, ...] = ()
    edits: tuple[Edit, ...] = ()  # the causes of the changes
    unexplained: tuple[Edit, ...] = ()  # those whose effect on these DAGs could be neither shown nor ruled out
    base: str = ""  # what the base is, in words
    notes: tuple[str, ...] = ()  # sentences on what could not be compared

    @property
    def is_empty(self) -> bool:
        """Whether all was compared, and nothing differs."""
        return self == Diff(base=self.base)

    @property
    def kinds(self) -> dict[str, Change]:
        """How each DAG changed, by key."""
        return {change.dag.key: change.change for change in self.dags}

    @property
    def nouns(self) -> Nouns:
        """What to call the DAGs that changed."""
        return nouns(change.dag for change in self.dags)

    @property
    def former(self) -> list[Dag]:
        """The DAGs that only the base has: removed, or no longer readable."""
        return [change.dag for change in self.dags if change.change == "removed" or change.unread]

    @property
    def new_errors(self) -> list[Finding]:
        return [finding for finding in self.new_findings if finding.level == "error"]
