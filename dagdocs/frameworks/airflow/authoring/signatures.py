"""What an operator's class says about its arguments: which it takes, and which are templates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.values import REST, Maybe, Value
from dagdocs.frameworks.airflow.authoring import facts

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.task import Task


def signature_of(cls: Class) -> facts.Signature | None:
    """That of the library's class from which `cls` derives, if all its bases can be seen."""
    found = None
    for base in cls.mro:
        if base.library and base.unseen is not None and base.unseen.dotted:
            return None
        found = found or (facts.SIGNATURES.get(base.name) if base.library else None)
    return found


def check_arguments(task: Task, kwargs: dict[str, Value], defaults: dict[Value, Value]) -> None:
    vm, version = task.vm, task.state.version
    signature = signature_of(task.cls)
    if signature is None or REST in kwargs or not all(type(name) is str for name in defaults):
        return
    for name in sorted({"task_id", *signature.required} - kwargs.keys() - defaults.keys()):
        vm.complain(TypeError, f"{task.name} is missing the argument '{name}'")
    if type(kwargs.get("python_callable", task)) in ATOMS and _derives_from(task, "PythonOperator"):
        vm.complain(TypeError, "`python_callable` must be a function, not its name or its result")
    is_lax = task.state.switches.get("allow_illegal_arguments") and version.major < 3
    if is_lax or version.may_be_1 or version.is_newer_than_known:
        return
    for name, value in kwargs.items():
        if name in facts.OPERATOR_REMOVED_IN_3 and version.surely_from(3):
            vm.complain(TypeError, f"Airflow 3's {task.name} takes no argument '{name}'")
        if name in facts.OPERATOR_PARAMETERS or name in signature.optional or type(value) is Maybe:
            continue
        if name not in facts.SENSOR_PARAMETERS or not _derives_from(task, "BaseSensorOperator"):
            vm.complain(TypeError, f"{task.name} got an unexpected keyword argument '{name}'")


def _derives_from(task: Task, name: str) -> bool:
    return any(base.name == name for base in task.cls.mro)


def declared_fields(task: Task) -> tuple[list[str], bool]:
    """The template fields that can be seen, and whether there may be others."""
    fields = task.attrs.get("template_fields", task.cls.lookup("template_fields"))
    fields = [fields] if isinstance(fields, str) else fields
    if not isinstance(fields, list | tuple | set | frozenset):
        return [], True
    names = [name for name in fields if isinstance(name, str)]
    return names, len(names) < len(fields)


def templated_fields(task: Task) -> Iterable[str]:
    """Of an operator whose source is not there, every argument of its own is taken to be a template."""
    names, open_ended = declared_fields(task)
    return [*names, *(name for name in task.given if name not in facts.OPERATOR_PARAMETERS)] if open_ended else names
