"""From a DAG's record to the model. Both readers end here, so they derive every fact in the same way."""

from typing import Any

from dagdocs.extract.arguments import Presenter, Shown
from dagdocs.extract.conversions import as_date, as_doc, as_flag, as_label, as_list
from dagdocs.extract.records import DagRecord, Either, cron_of
from dagdocs.extract.templates import Loader
from dagdocs.frameworks.airflow.to_model.schedule import schedule_of
from dagdocs.frameworks.airflow.to_model.task import DEFAULT_OWNER, describe_task
from dagdocs.model import Dag, Task, Unknown
from dagdocs.sources import Sources

# These have a field of their own.
_NOT_LISTED = {"catchup", "dag_display_name", "dag_id", "end_date", "params", "schedule", "start_date"}


def describe(record: DagRecord, sources: Sources, folder: str) -> Dag:
    """The DAG, not yet redacted. `folder` is the DAG folder in which its file was found."""
    given = record.arguments
    defaults = _as_dict(given.get("default_args"))
    loader = Loader(sources, folder, record.file, given.get("template_searchpath"))
    presenter = Presenter(loader)
    tasks = tuple(describe_task(task, presenter) for task in record.tasks)
    schedule = schedule_of(record)
    listed = _show({name: given[name] for name in sorted(given) if _is_listed(name, given[name])}, presenter)
    parameters = _show(_as_dict(given.get("params")) | _as_dict(defaults.get("params")), presenter)
    digests = {name: shown.digest for name, shown in listed.items() if shown.digest}
    digests["catchup"] = "given" if "catchup" in given else "default"  # a deployment can change the default
    title = as_label(given.get("dag_display_name"))
    return Dag(
        id=record.id,
        file=record.file,
        framework="airflow",
        status=record.status,
        cron=cron_of(schedule),
        tags=tuple(sorted(_tags(given.get("tags")))),
        tasks=tasks,
        edges=tuple(record.edges),
        line=record.line,
        title=None if title == record.id else title,
        description=as_doc(given.get("description")),
        doc=_doc(given.get("doc_md"), loader),
        owners=_owners(tasks, defaults),
        schedule=schedule,
        start_date=as_date(given.get("start_date") or defaults.get("start_date")),
        end_date=as_date(given.get("end_date") or defaults.get("end_date")),
        catchup=as_flag(given.get("catchup", record.major < 3)),
        alerts=as_flag(given.get("on_failure_callback")),
        groups=tuple(record.groups),
        parameters=tuple(argument for shown in parameters.values() for argument in shown.arguments),
        arguments=tuple(argument for shown in listed.values() for argument in shown.arguments),
        variables=record.variables,
        assumptions=record.assumptions,
        digests=digests,
    )


def _is_listed(name: str, value: Any) -> bool:
    """Where a field has no way to say that it is unknown, the argument says so."""
    if name in ("description", "doc_md", "tags"):
        return any(isinstance(item, Unknown | Either) for item in as_list(value))
    return value is not None and name not in _NOT_LISTED


def _as_dict(value: Any) -> dict[str, Any]:
    return {name: item for key, item in value.items() if (name := as_label(key))} if isinstance(value, dict) else {}


def _show(values: dict[str, Any], presenter: Presenter) -> dict[str, Shown]:
    return {name: presenter.show(name, value) for name, value in values.items()}


def _tags(value: Any) -> set[str]:
    if isinstance(value, Either):
        return {tag for option in value.options for tag in _tags(option)}
    if isinstance(value, list):
        return {tag for item in value for tag in _tags(item)}
    return set(filter(None, [as_label(value)]))


def _doc(value: Any, loader: Loader) -> str | None:
    text = as_label(value)
    if text and text.endswith(".md") and (found := loader.load_path(text)):
        return found[1].strip() or None
    return as_doc(value)


def _owners(tasks: tuple[Task, ...], defaults: dict[str, Any]) -> tuple[str, ...]:
    """Airflow's UI splits an owner at its commas too. Its placeholder is left out beside a real owner."""
    written = {task.owner for task in tasks} or as_list(defaults.get("owner"))
    owners = {part.strip() for owner in written if isinstance(owner, str) for part in owner.split(",")} - {""}
    return tuple(sorted(owners - {DEFAULT_OWNER} or owners))
