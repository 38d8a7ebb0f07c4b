"""Turns the call of a task or flow into a node."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import BREAK, Frame, Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, call
from dagdocs.evaluator.values import REST, Cause, Maybe, Value, same
from dagdocs.frameworks.prefect import reports
from dagdocs.frameworks.prefect.functions import by_parameter
from dagdocs.frameworks.prefect.tags import current_tags
from dagdocs.frameworks.prefect.v3.machine import reaches_tasks
from dagdocs.frameworks.prefect.v3.run import Call, Run, at_run_time, sources_of, state
from dagdocs.frameworks.prefect.values import label
from dagdocs.model import Link

if TYPE_CHECKING:
    from dagdocs.frameworks.prefect.v3.definitions import Definition


class Unmapped(Instance):
    guest_name = "unmapped"

    @exposed("__init__")
    def configure(self, value: Value) -> None:
        self.attrs["value"] = value


def add(definition: Definition, args: Args, kwargs: Keywords, mapped: bool = False, link: Link | None = None) -> Value:
    """The call's result, future or state: each stands for the others."""
    vm, name = definition.vm, label(definition.attrs["name"])
    if (run := state(vm).run) is None:
        return vm.unknown(f"it is the result of running `{name}`", kind="runtime")
    args = [_drawn(vm, value) for value in args]
    kwargs = {key: _drawn(vm, value) for key, value in kwargs.items() if key != "return_state"}
    node = Call(definition, vm.site, vm.guard, run.parent, current_tags(vm), mapped, position=len(run.calls), link=link)
    _feed(node, None, kwargs.pop("wait_for", None))
    named, unnamed = by_parameter(definition.attrs["fn"], args, kwargs)
    node.arguments = named | {"{argument}": unnamed} if unnamed else named
    for key, value in named.items():
        _feed(node, "{argument}" if key == REST else key, value)
    for value in filter(sources_of, unnamed):
        cause = value.cause if type(value) is Maybe else Cause(f"the parameters of `{name}` are not known", vm.place)
        run.doubts.add(
            vm.site, Cause(cause.reason, cause.place, "Pass the argument by name."), "An edge's label is not known"
        )
        _feed(node, "{argument}", value)
    if (kept := _keep(vm, run, node)) is node and not definition.is_flow:
        _open(vm, run, node, args, kwargs)
    result = at_run_time(vm, f"it depends on the result of `{name}`", "result", kept)
    run.traced[id(result)] = result
    return result


def _drawn(vm: Machine, value: Value) -> Value:
    return items_of(vm, value) if isinstance(value, Iterator) else value


def _feed(node: Call, key: str | None, value: Value) -> None:
    sources = sources_of(value)
    for source in sorted(sources, key=lambda source: source.position):
        node.inputs[source, key] = node.mapped and key is not None and not isinstance(value, Unmapped)
    if key and not sources:
        node.constants[key] = value.attrs["value"] if isinstance(value, Unmapped) else value


def _keep(vm: Machine, run: Run, node: Call) -> Call:
    """The node itself or, for a further turn of a loop that polls or retries, the node of the first turn."""
    if run.stopped:
        run.doubts.add(*run.stopped, "The tasks after this may never run")
    key = (node.definition.origin, label(node.definition.attrs["name"]), *_stack(vm.frame))
    if (first := run.by_place.get(key)) and _is_further_turn(vm, run, first, node):
        first.repeated = True
        first.inputs |= {given: over for given, over in node.inputs.items() if given[0].position < first.position}
        return first
    reports.check_size(len(run.calls))
    run.by_place[key] = node
    run.calls.append(node)
    return node


def _stack(frame: Frame | None) -> Iterator[tuple[str, int]]:
    while frame:
        yield frame.file, frame.line
        frame = frame.caller


def _is_further_turn(vm: Machine, run: Run, first: Call, node: Call) -> bool:
    if vm.guard is first.guard:
        return False
    if run.loops and vm.guard is not run.loops[-1]:
        return True
    alike = first.inputs == node.inputs and all(same(v, first.constants.get(k)) for k, v in node.constants.items())
    return alike and any(arm.reach >= BREAK for arm in vm.arms)


def _open(vm: Machine, run: Run, node: Call, args: Args, kwargs: Keywords) -> None:
    """The tasks that a task calls belong to the same run."""
    function, around = node.definition.attrs["fn"], node.parent
    while around and around.definition.origin is not node.definition.origin:
        around = around.parent
    if around or not reaches_tasks(function):
        return

    def given(value: Value) -> Value:
        if isinstance(value, Unmapped):
            return value.attrs["value"]
        return at_run_time(vm, "it is mapped over", "item", *sources_of(value)) if node.mapped else value

    run.parent, stopped = node, run.stopped
    try:
        with suppress(Raised):
            call(vm, function, [given(value) for value in args], {key: given(value) for key, value in kwargs.items()})
    finally:
        run.parent, run.stopped = node.parent, stopped
