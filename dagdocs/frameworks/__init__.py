"""Models of the frameworks' authoring APIs, and their registry. Importing this module imports no model."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Protocol, cast

from msgspec import Struct

from dagdocs.model import Catalog, Dag, Schedule, Status
from dagdocs.phrases import plural
from dagdocs.settings import Settings
from dagdocs.sources import Sources


class Job(Struct, frozen=True):
    """One file to read."""

    file: str
    folder: str  # the DAG folder in which it was found
    framework: str
    version: str | None = None  # of the framework, when it is declared or pinned
    options: tuple[tuple[str, str], ...] = ()  # those of the deployment that change what a file makes
    related: tuple[str, ...] = ()  # other files that configure what this one defines
    pins: tuple[tuple[str, str], ...] = ()  # the framework's plug-in packages, and the releases that are allowed
    needed: frozenset[str] = frozenset()  # the installed packages that an earlier reading found to shape a graph
    scanned: tuple[str, ...] = ()  # all the project's DAG folders, where a reading depends on them


def stand_in(file: str, framework: str, status: Status) -> Dag:
    """Gives a page to a file that shows no DAG because it could not be read."""
    unknown = Schedule("unknown", text="the file could not be read")
    return Dag(
        id=file,
        file=file,
        framework=framework,
        status=status,
        cron=None,
        tags=(),
        tasks=(),
        edges=(),
        schedule=unknown,
        stand_in=True,
    )


class Finder(Protocol):
    """A framework's `discovery` module."""

    def find(self, folder: str, files: Sequence[str], sources: Sources, settings: Settings) -> list[Job]:
        """Those of a folder's files that the framework would load."""


class Reader(Protocol):
    """A framework's `reading` module."""

    def read(self, job: Job, sources: Sources, settings: Settings) -> Catalog:
        """The file's DAGs and findings, not yet redacted: arguments hold their raw values."""


class Framework(Struct, frozen=True):
    name: str  # `Dag.framework`
    package: str  # holds its `reading` module; the first part holds `discovery`
    title: str
    noun: str  # what it calls a DAG
    public_arguments: frozenset[str] = frozenset()  # those whose values are published by default
    unique_ids: bool = False  # two DAGs with one id are an error
    skipped_rules: frozenset[str] = frozenset()  # the lint rules that make no sense for it
    operator_noun: str = "operator"  # what it calls the kind of a task
    rule_noun: str = "trigger rule"
    default_owner: str | None = None  # what a task has when nobody is named

    def reader(self) -> Reader:
        return cast(Reader, import_module(f"{__name__}.{self.package}.reading"))


_AIRFLOW_PUBLIC = """
    dagrun_timeout deferrable depends_on_past email_on_failure email_on_retry execution_delta execution_timeout
    is_paused_upon_creation max_active_runs max_active_tasks max_active_tis_per_dag mode poke_interval pool_slots
    priority_weight queue retry_delay retry_exponential_backoff sla soft_fail timeout wait_for_completion
    wait_for_downstream
"""
_PREFECT1_PUBLIC = "cache_for checkpoint flow_name project_name retry_delay skip_on_upstream_skip tags task_run_name"
_PREFECT3_PUBLIC = """
    cache_expiration deployments flow_run_name log_prints persist_result retries retry_delay_seconds tags task_run_name
    timeout_seconds version
"""
_NOT_FOR_PREFECT = "catchup-backlog required-alert-email required-owner"

FRAMEWORKS = {
    framework.name: framework
    for framework in [
        Framework(
            "airflow",
            "airflow",
            "Airflow",
            "DAG",
            frozenset(_AIRFLOW_PUBLIC.split()),
            unique_ids=True,
            default_owner="airflow",
        ),
        Framework(
            "prefect1",
            "prefect.v1",
            "Prefect 1",
            "flow",
            frozenset(_PREFECT1_PUBLIC.split()),
            skipped_rules=frozenset(_NOT_FOR_PREFECT.split()),
            operator_noun="type",
            rule_noun="trigger",
        ),
        Framework(
            "prefect3",
            "prefect.v3",
            "Prefect",
            "flow",
            frozenset(_PREFECT3_PUBLIC.split()),
            skipped_rules=frozenset([*_NOT_FOR_PREFECT.split(), "isolated-task"]),  # plain calls run in their order
            operator_noun="type",
        ),
    ]
}


def finders() -> list[Finder]:
    """One for each family: the generations of a framework are told apart in one pass over the files."""
    families = dict.fromkeys(framework.package.partition(".")[0] for framework in FRAMEWORKS.values())
    return [cast(Finder, import_module(f"{__name__}.{family}.discovery")) for family in families]


def noun(dag: Dag) -> str:
    return FRAMEWORKS[dag.framework].noun


def failure_handlers(dag: Dag) -> list[str]:
    """The ids of the tasks that run only after another has failed, as one that sends an alert does."""
    waiting = [task.id for task in dag.tasks if task.trigger_rule in ("one_failed", "any_failed", "all_failed")]
    followers = {edge.target for edge in dag.edges} if waiting else set()
    return [id for id in waiting if id in followers]


class Nouns(Struct, frozen=True):
    """What a catalog's members are called: `DAG` and `DAGs`, or `DAG or flow` and `DAGs and flows`."""

    one: str
    many: str
    operator: str  # what the kind of a task is called

    def count(self, number: int) -> str:
        return plural(number, self.one, self.many)


def nouns(dags: Iterable[Dag]) -> Nouns:
    names = {dag.framework for dag in dags}
    frameworks = [each for each in FRAMEWORKS.values() if each.name in names] or [*FRAMEWORKS.values()][:1]
    used = dict.fromkeys(each.noun for each in frameworks)
    return Nouns(" or ".join(used), " and ".join(f"{each}s" for each in used), frameworks[0].operator_noun)
