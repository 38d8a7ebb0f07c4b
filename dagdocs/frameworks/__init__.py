"""Models of the frameworks' authoring APIs, and their registry. Importing this module imports no model."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from msgspec import Struct

from dagdocs.model import Catalog
from dagdocs.settings import Settings
from dagdocs.sources import Sources


class Job(Struct, frozen=True):
    """One file to read."""

    file: str
    folder: str  # the DAG folder in which it was found
    framework: str
    version: str | None = None  # of the framework, when it is declared or pinned


class Finder(Protocol):
    """A framework's `discovery` module."""

    def find(self, folder: str, files: Sequence[str], sources: Sources, settings: Settings) -> list[Job]:
        """Those of a folder's files that the framework would load."""


class Reader(Protocol):
    """A framework's `reading` module."""

    def read(self, job: Job, sources: Sources, settings: Settings) -> Catalog:
        """The file's DAGs and findings, not yet redacted: arguments hold their raw values."""


class Framework(Struct, frozen=True):
    name: str  # `Dag.framework`, and the name of its package here
    title: str
    noun: str  # what it calls a DAG
    public_arguments: frozenset[str] = frozenset()  # those whose values are published by default
    unique_ids: bool = False  # two DAGs with one id are an error
    skipped_rules: frozenset[str] = frozenset()  # the lint rules that make no sense for it

    def finder(self) -> Finder:
        return cast(Finder, import_module(f"{__name__}.{self.name}.discovery"))

    def reader(self) -> Reader:
        return cast(Reader, import_module(f"{__name__}.{self.name}.reading"))


_AIRFLOW_PUBLIC = """
    dagrun_timeout deferrable depends_on_past execution_delta execution_timeout is_paused_upon_creation
    max_active_runs max_active_tasks max_active_tis_per_dag mode poke_interval pool_slots priority_weight queue
    retry_delay retry_exponential_backoff sla soft_fail timeout wait_for_completion wait_for_downstream
"""

FRAMEWORKS = {
    framework.name: framework
    for framework in [
        Framework("airflow", "Airflow", "DAG", frozenset(_AIRFLOW_PUBLIC.split()), unique_ids=True),
    ]
}
