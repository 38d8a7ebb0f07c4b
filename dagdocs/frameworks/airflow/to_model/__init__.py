"""Fills a record's fields from Airflow's arguments. Both readers end here, so they derive every fact in one way."""

from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from dagdocs.extract.data import Surroundings
from dagdocs.extract.fields import as_callees, as_date, as_doc, as_flag, as_label, as_list
from dagdocs.extract.records import DagRecord, Found, TaskRecord
from dagdocs.extract.templates import Loader
from dagdocs.extract.to_model import build_dag
from dagdocs.extract.values import Alternatives, Undetermined
from dagdocs.frameworks.airflow.deployment import package_version
from dagdocs.frameworks.airflow.idioms import IDIOMS
from dagdocs.frameworks.airflow.to_model.params import default_of, parameter
from dagdocs.frameworks.airflow.to_model.schedule import schedule_of
from dagdocs.frameworks.airflow.to_model.task import DEFAULT_OWNER, fill_task
from dagdocs.model import Dag
from dagdocs.settings import Settings
from dagdocs.sources import Sources

FOUND = "found data"  # among a task's arguments: a `Found` as plain data, from the model of a library that made it
# These have a field of their own.
_NOT_LISTED = {"catchup", "dag_display_name", "dag_id", "end_date", "params", "schedule", "start_date"}
_DIALECTS = {"google": "bigquery", "microsoft-mssql": "tsql"}  # of SQL, by provider
_DIALECTS |= {name: name for name in ("databricks", "mysql", "oracle", "postgres", "snowflake", "trino")}


def describe(record: DagRecord, major: int, sources: Sources, folder: str, settings: Settings) -> Dag:
    """The DAG, not yet redacted. `folder` is the DAG folder in which its file was found.

    The record's arguments are those of `DAG()`, with any kind of schedule under `schedule`. `major` is Airflow's.
    """
    given = record.arguments
    defaults = _as_dict(given.get("default_args"))
    searchpath = [path for path in map(as_label, as_list(given.get("template_searchpath"))) if path]
    loader = Loader(sources, folder, record.file, searchpath, deployed_as="dags")
    tasks = [fill_task(task) for task in record.tasks]
    params = _as_dict(given.get("params")) | _as_dict(defaults.get("params"))
    parameters = {name: default_of(param) for name, param in params.items()}
    macros = _as_dict(given.get("user_defined_macros"))
    if settings.show_values:  # else their holes are what is published
        macros |= {"var": {"value": settings.variables, "json": settings.variables}}
    shared = macros | {"params": parameters}
    for task in tasks:
        if FOUND in task.arguments:
            task.found = msgspec.convert(task.arguments[FOUND], Found)
            task.arguments = {name: value for name, value in task.arguments.items() if name != FOUND}
        own = task.arguments.get("params")
        task.template_values = shared | {"params": parameters | _as_dict(own)} if own else shared
    title = as_label(given.get("dag_display_name"))
    filled = replace(
        record,
        tasks=tasks,
        arguments={name: given[name] for name in sorted(given) if _is_listed(name, given[name])},
        parameters=parameters,
        signature=tuple(parameter(name, param) for name, param in params.items()),
        tags=tuple(sorted(_tags(given.get("tags")))),
        title=None if title == record.id else title,
        description=as_doc(given.get("description")),
        doc=_doc(given.get("doc_md"), loader),
        owners=_owners(tasks, defaults),
        schedule=schedule_of(record, major),
        start_date=as_date(given.get("start_date") or defaults.get("start_date")),
        end_date=as_date(given.get("end_date") or defaults.get("end_date")),
        catchup=as_flag(given.get("catchup", major < 3)),
        catchup_given="catchup" in given,
        alerts=as_flag(given.get("on_failure_callback")),
        notifiers=as_callees(given.get("on_failure_callback")),
    )
    surroundings = Surroundings(loader, settings, record.symbols, partial(_pinned_dialects, folder, sources))
    return build_dag(filled, IDIOMS, surroundings)


def _pinned_dialects(folder: str, sources: Sources) -> list[str]:
    return [
        dialect
        for provider, dialect in _DIALECTS.items()
        if package_version(f"apache-airflow-providers-{provider}", folder, sources)
    ]


def _is_listed(name: str, value: Any) -> bool:
    """Where a field has no way to say that it is unknown, the argument says so."""
    if name in ("description", "doc_md", "tags"):
        return any(isinstance(item, Undetermined | Alternatives) for item in as_list(value))
    return value is not None and name not in _NOT_LISTED


def _as_dict(value: Any) -> dict[str, Any]:
    return {name: item for key, item in value.items() if (name := as_label(key))} if isinstance(value, dict) else {}


def _tags(value: Any) -> set[str]:
    if isinstance(value, Alternatives):
        return {tag for option in value.options for tag in _tags(option)}
    if isinstance(value, list):
        return {tag for item in value for tag in _tags(item)}
    return set(filter(None, [as_label(value)]))


def _doc(value: Any, loader: Loader) -> str | None:
    text = as_label(value)
    if text and text.endswith(".md") and (found := loader.load_path(text)):
        return found.text.strip() or None
    return as_doc(value)


def _owners(tasks: list[TaskRecord], defaults: dict[str, Any]) -> tuple[str, ...]:
    """Airflow's UI splits an owner at its commas too. Its placeholder is left out beside a real owner."""
    written = {task.owner for task in tasks} or as_list(defaults.get("owner"))
    owners = {part.strip() for owner in written if isinstance(owner, str) for part in owner.split(",")} - {""}
    return tuple(sorted(owners - {DEFAULT_OWNER} or owners))
