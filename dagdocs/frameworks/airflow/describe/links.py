"""A task's references to other DAGs."""

from functools import lru_cache
from typing import Any, Literal

from dagdocs.frameworks.airflow.describe.values import as_list, as_seconds, unknown
from dagdocs.model import Link, Unknown

LinkKind = Literal["waits", "triggers", "clears", "calls"]

# By the ending of a class name, so that a subclass from a library that cannot be seen counts too.
_OPERATORS: dict[str, tuple[LinkKind, str]] = {
    "ExternalTaskSensor": ("waits", "external_dag_id"),
    "ExternalTaskSensorAsync": ("waits", "external_dag_id"),
    "ExternalTaskMarker": ("clears", "external_dag_id"),
    "TriggerDagRunOperator": ("triggers", "trigger_dag_id"),
    "SubDagOperator": ("calls", "subdag"),
}
_OF_OTHER_DEPLOYMENTS = ("CloudComposer", "Mwaa")


def links_of(classes: tuple[str, ...], arguments: dict[str, Any]) -> tuple[Link, ...]:
    if not (linking := _linking(classes)):
        return ()
    kind, argument = linking
    targets = as_list(arguments.get(argument)) or [Unknown(f"its `{argument}` cannot be seen")]  # several if mapped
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
    return Unknown("it is a template") if "{{" in value or "{%" in value else value


def _offset(arguments: dict[str, Any]) -> float | Unknown:
    if arguments.get("execution_date_fn") is not None:
        return Unknown("`execution_date_fn` chooses the run")
    return as_seconds(arguments.get("execution_delta")) or 0
