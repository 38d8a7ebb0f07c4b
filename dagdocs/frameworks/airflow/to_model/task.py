"""Fills a task's record from the arguments of its operator, with its references to other DAGs."""

from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from dagdocs.extract.data.rendering import is_template
from dagdocs.extract.fields import (
    as_assets,
    as_callees,
    as_count,
    as_doc,
    as_flag,
    as_list,
    as_seconds,
    as_string,
    unknown,
)
from dagdocs.extract.records import TaskRecord
from dagdocs.extract.values import Code, Undetermined
from dagdocs.frameworks.airflow.to_model import operators
from dagdocs.model import Asset, Link, LinkKind, Unknown

DEFAULT_OWNER = "airflow"

_DOCS = {"doc_md": "", "doc": "", "doc_rst": "", "doc_json": "json", "doc_yaml": "yaml"}  # -> the language of its fence
# These have a field of their own, or are the graph itself.
_NOT_LISTED = {*_DOCS, "dag", "default_args", "inlets", "outlets", "owner", "pool", "retries", "subdag", "task_group"}
_NOT_LISTED |= {"task_display_name", "task_id", "trigger_rule"}
_SHOWN_BY_THE_DAG = ("start_date", "end_date")

# By the ending of a class name, so that a subclass from a library that cannot be seen counts too.
_OPERATORS: dict[str, tuple[LinkKind, str]] = {
    "ExternalTaskSensor": ("waits", "external_dag_id"),
    "ExternalTaskSensorAsync": ("waits", "external_dag_id"),
    "ExternalTaskMarker": ("clears", "external_dag_id"),
    "TriggerDagRunOperator": ("triggers", "trigger_dag_id"),
    "SubDagOperator": ("calls", "subdag"),
}
_OF_OTHER_DEPLOYMENTS = ("CloudComposer", "Mwaa")


def fill_task(record: TaskRecord) -> TaskRecord:
    """The record comes with all arguments, defaults applied, and with the methods of the repository's own class.

    A TaskFlow task has `python_callable`, `op_args` and `op_kwargs`.
    """
    given = record.arguments
    kind = operators.kind_of(record.classes)
    function = given.get("python_callable")
    function = function if isinstance(function, Code) else None
    targets, exclusive = _branch(record, given, function) if kind == "branch" else ((), False)
    timeout = given.get("timeout") if kind == "sensor" else None
    display_name = given.get("task_display_name")
    return replace(
        record,
        name=display_name if isinstance(display_name, str) and display_name else record.name,
        classes=operators.telling(record.classes),
        arguments=_listed(record, given, function),
        code=(function, *record.code) if function else record.code,
        trigger_rule=_trigger_rule(record, given),
        retries=as_count(given.get("retries")),
        owner=as_string(given.get("owner"), DEFAULT_OWNER),
        kind=kind if record.kind == "task" else record.kind,
        doc=_doc(given) or (function.doc if function else None) or None,
        function=function.name if function else None,
        pool=None if given.get("pool") == "default_pool" else as_string(given.get("pool")),
        timeout=as_seconds(given.get("execution_timeout") if timeout is None else timeout),
        alerts=_alerts(given),
        notifiers=_notifiers(given),
        inlets=_inlets(record, given),
        outlets=as_assets(given["outlets"]) if "outlets" in given else (),
        links=links_of(record.classes, given),
        branch_targets=targets,
        branch_exclusive=exclusive,
        emails=_emails(given.get("email")),
    )


def _listed(record: TaskRecord, given: dict[str, Any], function: Code | None) -> dict[str, Any]:
    listed = {}
    for name in sorted(given.keys() - _NOT_LISTED):
        value = given[name]
        if value is None or (name == "python_callable" and function):
            continue
        if name in _SHOWN_BY_THE_DAG and name in record.inherited:
            continue
        if name not in ("op_args", "op_kwargs") or value:
            listed[name] = value
    return listed


def _trigger_rule(record: TaskRecord, given: dict[str, Any]) -> str | Unknown | None:
    if record.kind == "teardown" and ("trigger_rule" not in given or "trigger_rule" in record.inherited):
        return "all_done_setup_success"
    return as_string(given.get("trigger_rule"), "all_success")


def _doc(given: dict[str, Any]) -> str | None:
    if _DOCS.keys().isdisjoint(given):
        return None
    for name, language in _DOCS.items():
        if text := as_doc(given.get(name)):
            return f"```{language}\n{text}\n```" if language else text
    return None


def _inlets(record: TaskRecord, given: dict[str, Any]) -> tuple[Asset, ...]:
    if "AssetEventSensor" in record.classes:  # it adds the asset that it waits for
        return as_assets([*as_list(given.get("inlets")), given.get("asset")])
    return as_assets(given["inlets"]) if "inlets" in given else ()


def _alerts(given: dict[str, Any]) -> bool | Unknown:
    callback = as_flag(given["on_failure_callback"]) if "on_failure_callback" in given else False
    if callback is True or "email" not in given:
        return callback
    email = [as_flag(given["email"]), as_flag(given.get("email_on_failure", True))]
    if False in email:
        return callback
    return next((flag for flag in email if flag is not True), True)


def _notifiers(given: dict[str, Any]) -> tuple[str, ...]:
    callbacks = as_callees(given["on_failure_callback"]) if "on_failure_callback" in given else ()
    mails = "email" in given and as_flag(given["email"]) is as_flag(given.get("email_on_failure", True)) is True
    return ("email", *callbacks) if mails else callbacks


def _emails(value: Any) -> tuple[str, ...] | Unknown:
    if not value:
        return ()
    addresses = as_list(value)
    return next((unknown(each) for each in addresses if not isinstance(each, str)), None) or tuple(addresses)


def _branch(record: TaskRecord, given: dict[str, Any], function: Code | None) -> tuple[tuple[str, ...], bool]:
    """The ids that a branch may choose, and whether it surely chooses no more than one."""
    if chooser := next((method for method in record.code if method.name == "choose_branch"), function):
        return chooser.returns, chooser.returns_one
    arms = [as_list(given.get(f"follow_task_ids_if_{arm}")) for arm in ("true", "false")]
    targets = [target for arm in arms for target in arm]
    seen = tuple(target for target in targets if isinstance(target, str) and "{{" not in target)
    return seen, 0 < len(seen) == len(targets) and all(len(arm) <= 1 for arm in arms)


def links_of(classes: tuple[str, ...], arguments: dict[str, Any]) -> tuple[Link, ...]:
    if not (linking := _linking(classes)):
        return ()
    kind, argument = linking
    targets = as_list(arguments.get(argument)) or [Undetermined(f"its `{argument}` cannot be seen")]
    tasks = [_id(task) for name in ("external_task_id", "external_task_ids") for task in as_list(arguments.get(name))]
    doubt = next((task for task in tasks if isinstance(task, Unknown)), None)
    if len(targets) > 1 and isinstance(arguments.get("external_task_id"), list):
        doubt = Unknown("both the DAG and the task are mapped")
    group = arguments.get("external_task_group_id")
    return tuple(
        Link(
            kind,
            target,
            doubt or tuple(task for task in tasks if isinstance(task, str)),
            None if group is None else _id(group),
            _offset(arguments) if kind == "waits" else 0,
            awaited=kind == "triggers" and arguments.get("wait_for_completion") is True,
        )
        for target in dict.fromkeys(map(_id, targets))
    )


@lru_cache(maxsize=4096)
def _linking(classes: tuple[str, ...]) -> tuple[LinkKind, str] | None:
    if any(name.startswith(_OF_OTHER_DEPLOYMENTS) for name in classes):
        return None
    return next((link for name in classes for ending, link in _OPERATORS.items() if name.endswith(ending)), None)


def _id(value: Any) -> str | Unknown:
    if not isinstance(value, str):
        return unknown(value)
    return Unknown("it is a template") if is_template(value) else value


def _offset(arguments: dict[str, Any]) -> float | Unknown:
    if arguments.get("execution_date_fn") is not None:
        return Unknown("`execution_date_fn` chooses the run")
    return as_seconds(arguments.get("execution_delta")) or 0
