"""A real DAG as JSON, in the shape of a `DagRecord`."""

import inspect
import types
from typing import Any

from .encoding import classes_of, plain, refer, timezone_name
from .watch import Watch, given_to, is_own

# Taken from the object and not from the call, since later statements and cluster policies may change them.
_OF_A_DAG = ("catchup", "dag_display_name", "description", "doc_md", "params", "tags", "template_searchpath")
_OF_A_TASK = {"doc", "doc_md", "doc_rst", "email", "execution_timeout", "inlets", "on_failure_callback", "outlets"}
_OF_A_TASK |= {"owner", "pool", "python_callable", "retries", "subdag", "trigger_rule"}
_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_BOOKKEEPING = {"dag", "default_args", "params", "task_group", "is_setup", "is_teardown", "on_failure_fail_dagrun"}
_BOOKKEEPING |= {"kwargs_to_upstream", "start_date", "end_date", "multiple_outputs"}
_A_WEEK = 604800  # for which a sensor waits, unless it is told otherwise
_METHODS = ("execute", "poke", "choose_branch")


def export_dag(dag: Any, watch: Watch) -> dict[str, Any]:
    position = {task_id: index for index, task_id in enumerate(dag.task_dict)}
    return {
        "id": dag.dag_id,
        "stack": watch.stacks.get(id(dag), []),
        "timezone": timezone_name(dag.timezone),
        "data_intervals": "Trigger" not in type(getattr(dag, "timetable", None)).__name__,
        "arguments": plain(_dag_arguments(dag, watch.given.get(id(dag), {}))),
        "params": plain(_params(dag.params)),
        "tasks": [_task(task, watch) for task in dag.task_dict.values()],
        "edges": [
            [source, target, dag.edge_info.get(source, {}).get(target, {}).get("label")]
            for source, task in dag.task_dict.items()
            for target in sorted(task.downstream_task_ids & position.keys(), key=position.__getitem__)
        ],
        "groups": _groups(dag.task_group),
    }


def _params(params: Any) -> dict[str, Any]:
    """What each `Param` accepts. Before Airflow 2.2 there are only plain values."""
    found = {name: params.get_param(name) for name in params} if hasattr(params, "get_param") else {}
    return {
        name: {"value": each, "description": each.description, "schema": each.schema} for name, each in found.items()
    }


def _dag_arguments(dag: Any, given: dict[str, Any]) -> dict[str, Any]:
    arguments = _without_defaults(given, type(dag).__init__)
    for name in _SCHEDULES:
        arguments.pop(name, None)
    arguments.update({name: getattr(dag, name, None) for name in _OF_A_DAG})
    arguments.update(schedule=_schedule(dag, given), tags=sorted(dag.tags or (), key=str))
    arguments.update(params=dag.params or None, default_args=dag.default_args or None)
    if "catchup" not in given and dag.catchup == hasattr(dag, "schedule_interval"):  # Airflow 2's default, or 3's
        del arguments["catchup"]
    return arguments


def _without_defaults(given: dict[str, Any], function: Any) -> dict[str, Any]:
    """`@dag` and `.partial()` pass on every parameter, whether or not the user wrote it."""
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    return {
        name: value
        for name, value in given.items()
        if not (name.startswith("_") or _is_empty(value) or (name in defaults and _is_same(value, defaults[name])))
    }


def _is_empty(value: Any) -> bool:
    return type(value) in (list, dict) and not value


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and type(value) in (str, int) and value == default)


def _schedule(dag: Any, given: dict[str, Any]) -> Any:
    """As it was written, where that is known: a timetable has lost the preset."""
    written = [given[name] for name in _SCHEDULES if name in given and "ArgNotSet" not in classes_of(given[name])]
    if written:
        return next((value for value in written if value is not None), None)
    return dag.schedule if hasattr(dag, "schedule") else dag.schedule_interval


def _task(task: Any, watch: Watch) -> dict[str, Any]:
    mapped = "MappedOperator" in classes_of(task)
    operator = task.operator_class if mapped else type(task)
    group = _group_of(task)
    return {
        "id": task.task_id,
        "name": task.task_id[len(group.child_id("")) :] if group and group.group_id else task.task_id,
        "operator": getattr(task, "operator_name", None) or task.task_type,
        "operator_path": f"{operator.__module__}.{operator.__name__}",
        "class": refer(operator),
        "classes": [each.__name__ for each in operator.__mro__[:-1]],
        "arguments": plain(_task_arguments(task, watch, mapped)),
        "file_endings": {str(name): list(map(str, task.template_ext)) for name in task.template_fields},
        "group": group.group_id if group else None,
        "mapped": mapped,
        "is_setup": bool(getattr(task, "is_setup", False)),
        "is_teardown": bool(getattr(task, "is_teardown", False)),
        "stack": watch.stacks.get(id(task), []),
        "methods": plain(
            [method for method in (getattr(operator, name, None) for name in _METHODS) if _is_own(method)]
        ),
    }


def _group_of(task: Any) -> Any:
    if hasattr(task, "task_group"):
        return task.task_group
    return next((group for group, _ in _walk(task.dag.task_group) if task.task_id in group.children), None)


def _is_own(method: Any) -> bool:
    method = method and inspect.unwrap(method)
    return isinstance(method, types.FunctionType) and is_own(method.__code__.co_filename)


def _task_arguments(task: Any, watch: Watch, mapped: bool) -> dict[str, Any]:
    given = watch.templates.get(id(task)) or given_to(task)
    if mapped:
        base = next(each for each in task.operator_class.__mro__ if each.__name__ == "BaseOperator")
        given = _with_expansion(task, _without_defaults(given, base.__init__))
    arguments = {name: value for name, value in given.items() if name not in _BOOKKEEPING and name[0] != "_"}
    for name in _OF_A_TASK:
        value = getattr(task, name, None)
        is_wrapped = type(value) is list and len(value) == 1 and value[0] is given.get(name)  # as Airflow 3 does
        if value is not None and not _is_empty(value) and not is_wrapped:
            arguments[name] = value
    if "BaseSensorOperator" in classes_of(task) and getattr(task, "timeout", _A_WEEK) != _A_WEEK:
        arguments.setdefault("timeout", task.timeout)  # the deployment's own default
    own_params = {name: task.params.get_param(name) for name in _own_params(task)}
    return dict(arguments, params=own_params or None)


def _own_params(task: Any) -> list[str]:
    return [name for name in task.params if name not in task.dag.params] if hasattr(task.params, "get_param") else []


def _with_expansion(task: Any, given: dict[str, Any]) -> dict[str, Any]:
    if hasattr(task, "op_kwargs_expand_input"):
        expanded = task.op_kwargs_expand_input.value
        if isinstance(expanded, dict):
            return dict(given, op_kwargs=dict(given.get("op_kwargs") or {}, **expanded))
    else:
        expanded = task.expand_input.value if hasattr(task, "expand_input") else task.mapped_kwargs
    return dict(given, **(expanded if isinstance(expanded, dict) else {"expand_kwargs": expanded}))


def _walk(root: Any) -> list[tuple[Any, Any]]:
    """Every group with its parent, outer ones first."""
    found = [(root, None)]
    for group, _ in found:
        found += [(child, group) for child in group.children.values() if "TaskGroup" in classes_of(child)]
    return found


def _groups(root: Any) -> list[dict[str, Any]]:
    return [
        {
            "id": group.group_id,
            "name": getattr(group, "group_display_name", None) or group._group_id.rpartition(".")[2],
            "parent": parent.group_id,
            "doc": inspect.cleandoc(str(getattr(group, "doc_md", None) or group.tooltip or "")) or None,
            "mapped": "MappedTaskGroup" in classes_of(group),
        }
        for group, parent in _walk(root)[1:]
    ]
