"""Finds the calls of unseen code in a DAG's block whose results may be tasks."""

from collections.abc import Iterable, Iterator

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Cause, Maybe, OneOf, Unknown, Value
from dagdocs.frameworks.airflow.authoring.dag import Dag


def unexplained_calls(dag: Dag) -> Iterator[tuple[CallSite, Cause, str]]:
    """A result that some task is given as an argument is taken to be data. So is one whose name says so.

    In a DAG that shows no task, any call may have made them all.
    """
    used = _causes_in_arguments(dag) if dag.unseen_calls else set()
    for site, cause, name, gives_data in dag.unseen_calls:
        if not dag.tasks or not (gives_data or cause in used):
            yield site, cause, f"`{name}` may add tasks"


def assumed_of_unseen(dag: Dag) -> Iterator[str]:
    """What is taken for granted about the unseen calls and classes in a DAG that leave no doubt."""
    doubted = {cause for _, cause, _ in unexplained_calls(dag)}
    for name in dict.fromkeys(call.name for call in dag.unseen_calls if call.cause not in doubted):
        yield f"`{name}`, whose source cannot be seen, is taken to make no task."
    for cls in dict.fromkeys(task.cls for task in dag.tasks.values()):
        if cls.library and cls.unseen is not None and cls.unseen.cause.kind == "unseen":
            yield f"`{cls.name}`, whose source cannot be seen, is taken to make one task."


def _causes_in_arguments(dag: Dag) -> set[Cause]:
    pending, seen, causes = [*dag.tasks.values()], set(), set()
    for value in pending:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Unknown):
            causes.add(value.cause)
        pending += _parts(value)
    return causes


def _parts(value: Value) -> Iterable[Value]:
    match value:
        case OneOf():
            return value.options
        case Maybe():
            return [value.value]
        case Unknown(call=call) if call:
            return [*call.args, *call.kwargs.values()]
        case Instance():
            return [*value.attrs.values(), value.payload]
        case dict():
            return value.values()
        case list() | tuple() | set():
            return value
    return ()
