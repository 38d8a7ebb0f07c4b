"""What Airflow demands of mapping, and of the functions that `@task` decorates."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.generators import Generator
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import REST, Maybe, Text, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.demands import (
    ALWAYS,
    Given,
    Releases,
    is_known,
    known_items,
    refuse_in,
    since,
)
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task

# The releases in which a name belongs to the context. All the other names of `facts.CONTEXT_KEYS` always do.
_IN_CONTEXT = {
    name: releases
    for names, releases in {
        """
        conf execution_date next_ds next_ds_nodash next_execution_date prev_ds prev_ds_nodash prev_execution_date
        prev_execution_date_success tomorrow_ds tomorrow_ds_nodash triggering_dataset_events yesterday_ds
        yesterday_ds_nodash
        """: since(before=(3,)),
        "expanded_ti_count map_index_template prev_end_date_success reason": since(2, 9),
        "inlet_events outlet_events": since(2, 10),
        "task_reschedule_count triggering_asset_events": since(3),
        "start_date": since(3, before=(3, 2)),
        "asset_state_store partition_date partition_key task_state_store": since(3, 3),
    }.items()
    for name in names.split()
}
_CONTEXT_KEYS = (facts.CONTEXT_KEYS | _IN_CONTEXT.keys()) - {"loop"}  # that one only inside a loop


def may_be_in_context(vm: Machine, name: str) -> bool:
    if name == "start_date":  # a usual name for a parameter, which only Airflow 3.0 and 3.1 fill
        version = state_of(vm).version
        return not (version.surely_before(3) or version.surely_from(3, 2))
    return name in facts.CONTEXT_KEYS


def _while_in_context(name: str, releases: Releases) -> Releases:
    own = _IN_CONTEXT.get(name, ALWAYS)
    return Releases(max(own.first, releases.first), min(own.before, releases.before))


def check_function(vm: Machine, function: Function) -> None:
    """When a task is made by calling it."""
    if "self" in function.parameters:
        refuse_in(vm, since(2), TypeError, "@task does not support methods", "Make it a plain function.")
    for name, default in function.defaults.items():
        if name in _CONTEXT_KEYS and default is not None and is_known(unwrap(default)):
            message = f"`{name}` is filled from the task's context, so its default can only be `None`"
            remedy = "Rename the parameter, or give it the default `None`."
            refuse_in(vm, _while_in_context(name, since(2, 9)), ValueError, message, remedy)
    required = [name for name in function.positional if name not in function.defaults]
    for name, later in pairwise(required):
        if name in _CONTEXT_KEYS and later not in _CONTEXT_KEYS:
            message = f"`{name}` is filled from the task's context, so `{later}` cannot follow it without a default"
            remedy = f"Move `{name}` to the end of the parameters, or rename it."
            refuse_in(vm, _while_in_context(name, since(2, 8, before=(3, 2))), ValueError, message, remedy)


def _sure(arguments: Given) -> dict[str, Value]:
    return {name: value for name, value in arguments.items() if name != REST and type(value) is not Maybe}


def check_context_names(vm: Machine, method: str, arguments: Given) -> None:
    for name in _sure(arguments):
        if name in _CONTEXT_KEYS:
            message = f"{method}() cannot set `{name}`, which is filled from the task's context"
            refuse_in(vm, _while_in_context(name, ALWAYS), ValueError, message, "Rename the parameter.")


def check_expansion(vm: Machine, mapped: Given, fixed: Collection[str], *, checks_types: bool = True) -> None:
    """`fixed` are the arguments that the operator has already."""
    if not mapped:
        refuse_in(vm, ALWAYS, TypeError, "expand() needs an argument", "Pass what the task is mapped over.")
    for name, value in _sure(mapped).items():
        if name in fixed:
            message = f"`{name}` cannot be expanded, since it is set already or cannot differ between the tasks"
            refuse_in(vm, ALWAYS, TypeError, message, "Give it only to `partial`, or use another name.")
        elif checks_types and _is_unmappable(unwrap(value)):
            message = f"expand() needs a list, a dict or a task's output for `{name}`"
            remedy = "Make it a list, or give it to `partial`. Call a task's function, or take an operator's `.output`."
            refuse_in(vm, ALWAYS, ValueError, message, remedy)
        _check_whole_outputs(vm, value)


def _check_whole_outputs(vm: Machine, value: Value) -> None:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Output) and type(item.key) is str and item.key != "return_value" for item in items):
        message = "a task can be mapped over another task's whole result, but not over one key of it"
        refuse_in(vm, since(2, 4), ValueError, message, "Pass the key through a task that returns it.")


def _is_unmappable(value: Value) -> bool:
    if isinstance(value, str | Text | Generator | Task):
        return True
    return is_known(value) and not isinstance(value, Sequence | Mapping)


def check_keyword_expansion(vm: Machine, value: Value) -> None:
    """Of `expand_kwargs`."""
    _check_whole_outputs(vm, value)
    is_list = isinstance(value, Sequence) and not isinstance(value, str)
    if is_known(value) and not (is_list and all(isinstance(item, Mapping) for item in known_items(value))):
        message = "expand_kwargs() needs a list of dicts or a task's output"
        refuse_in(vm, ALWAYS, TypeError, message, "Give one dict for each task, or use `expand`.")


def check_rule_always(vm: Machine, options: Given, mapped: Given) -> None:
    rule = unwrap(options.get("trigger_rule"))
    if isinstance(rule, str) and rule == "always" and any(isinstance(value, Output) for value in mapped.values()):
        message = "a task with the trigger rule `always` cannot be expanded over another task's output"
        refuse_in(vm, since(2, 10, 5), ValueError, message, "Use the trigger rule `all_done`.")
