"""Functions that do not fit what Airflow calls them with."""

import ast
from collections.abc import Iterator

from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, Method
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.callbacks import ON_EVENTS
from dagdocs.frameworks.airflow.faults.suspect import Suspect, keys_of
from dagdocs.libraries.functions import Partial
from dagdocs.model import Finding, Place
from dagdocs.phrases import Spelling

RULE = "callable-mismatch"

_DECIDE_BY_RESULT = {"BranchPythonOperator", "PythonSensor", "ShortCircuitOperator"}
_CALLBACK_NAMES = frozenset(ON_EVENTS)


def check(suspect: Suspect) -> Iterator[Finding]:
    seen: set[tuple[str, int]] = set()  # the tasks of a DAG mostly share their callbacks
    holders: list[Dag | Task] = [suspect.dag, *suspect.dag.tasks.values()]
    for holder in holders:
        task = holder if isinstance(holder, Task) else None
        for name in sorted(_CALLBACK_NAMES.intersection(holder.attrs)):
            given = holder.attrs[name]
            for callback in given if isinstance(given, list | tuple) else [given]:
                if (name, id(callback)) not in seen:
                    seen.add((name, id(callback)))
                    yield from _callback(suspect, task, name, callback)
        if task and type(function := task.attrs.get("python_callable")) is Function:
            yield from (found for found in _arguments(suspect, task, function) if suspect.calls_plainly(task))


def _callback(suspect: Suspect, task: Task | None, name: str, callback: Value) -> Iterator[Finding]:
    if isinstance(callback, Task) or (type(callback) is str and callback):
        message = f"`{name}` is {'a text' if type(callback) is str else 'a task'}, which Airflow cannot call."
        yield suspect.warning(RULE, task, message, "Give it a function, or a notifier.")
    elif found := misfit(suspect.vm, callback, ON_EVENTS[name], {}):
        function, reason = found
        message = f"The callback `{function.name}` fails when Airflow calls it: {reason}."
        remedy = f"Let it take `({', '.join(ON_EVENTS[name])})`, and give its other parameters defaults."
        yield suspect.warning(RULE, task, message, remedy, _place(function))


def misfit(vm: Machine, callee: Value, args: Args, kwargs: Keywords) -> tuple[Function, str] | None:
    """The function that refuses the call, and why."""
    if isinstance(callee, Partial):
        return misfit(vm, callee.func, [*callee.attrs["args"], *args], callee.attrs["keywords"] | kwargs)
    if isinstance(callee, Method):
        return misfit(vm, callee.function, [callee.receiver, *args], kwargs)
    try:
        if type(callee) is Function:
            callee.bind_arguments(vm, args, kwargs)
    except Raised as error:
        return callee, error.message
    return None


def _arguments(suspect: Suspect, task: Task, function: Function) -> Iterator[Finding]:
    """What binding them does not show. The pass over the task's code does the binding."""
    if "__wrapped__" in function.attrs:
        return
    if _DECIDE_BY_RESULT.intersection(task.traits.classes) and returns_nothing(function):
        message = f"Task `{task.id}` goes by what `{function.name}` returns, and that is always `None`."
        yield suspect.warning(RULE, task, message, "Return the result.", _place(function))
    args, keys = task.attrs.get("op_args"), keys_of(task.attrs.get("op_kwargs")) or set()
    by_position = function.positional[: len(args)] if isinstance(args, list | tuple) else []
    for name in by_position:
        if context.has(name, suspect.release) and not suspect.lack(name, always_runs=True):
            message = f"Task `{task.id}` passes `{name}` by position, but the context has that name, so it fails."
            yield suspect.warning(RULE, task, message, f"Rename the parameter `{name}` of `{function.name}`.")
    dropped = [] if function.node.args.kwarg else sorted(keys.difference(function.parameters))
    for name in dropped:
        if meant := Spelling(function.defaults.keys() - keys - set(by_position)).mistyped(name):
            message = f"Task `{task.id}` passes `{name}`, which `{function.name}` does not take, so Airflow drops it."
            yield suspect.warning(RULE, task, message, f"Did you mean `{meant}`?")


def remedy_for_arguments(task: Task) -> str:
    """For a task whose function refuses what it is given."""
    function, keys = task.attrs.get("python_callable"), keys_of(task.attrs.get("op_kwargs")) or set()
    if type(function) is Function:
        lacking = Spelling(set(function.parameters) - keys)
        for name in sorted(keys.difference(function.parameters)):
            if meant := lacking.mistyped(name):
                return f"It is given `{name}`. Did you mean `{meant}`?"
    return "Make its arguments and its function agree."


def returns_nothing(function: Function) -> bool:
    """One that ends by raising is taken to be unfinished, or to do so on purpose."""
    if isinstance(function.node, ast.Lambda) or isinstance(function.node.body[-1], ast.Raise):
        return False
    return not any(isinstance(node, ast.Return) and node.value for node in ast.walk(function.node))


def _place(function: Function) -> Place:
    return Place(function.scope.module.file, function.node.lineno)
