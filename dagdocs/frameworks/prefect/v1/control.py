"""The functions that build a piece of graph: `task`, `switch`, `ifelse`, `merge` and `apply_map`."""

from typing import NamedTuple

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.containers import entries_of, sure
from dagdocs.evaluator.host_classes import new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, call
from dagdocs.evaluator.values import Maybe, Value
from dagdocs.frameworks.prefect.functions import LibraryFunction
from dagdocs.frameworks.prefect.tags import open_blocks
from dagdocs.frameworks.prefect.v1.context import active_flow, context
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.operands import Annotation, as_task
from dagdocs.frameworks.prefect.v1.task_library import Constant
from dagdocs.frameworks.prefect.v1.tasks import FunctionTask, Task, builtin, make, task_class
from dagdocs.libraries.functions import Wrapper


def task(vm: Machine, fn: Value = None, **options: Value) -> Value:
    if fn is None:
        return Native(lambda vm, fn: task(vm, fn, **options), "task", effects=True)
    return make(vm, task_class(vm, FunctionTask), fn, **options)


class _WithDefaults(Wrapper):
    """A `run` method under `defaults_from_attrs`."""

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        defaults = {name: get_attribute(vm, args[0], name) for name in self.attrs["names"] if len(args) == 1}
        return call(vm, self.func, args, defaults | kwargs)


def defaults_from_attrs(vm: Machine, *names: Value) -> Native:
    return Native(lambda vm, run: _WithDefaults(run, names=names), "defaults_from_attrs")


def switch(vm: Machine, condition: Value, cases: Value, mapped: Value = False) -> None:
    flow = active_flow(vm)
    open_blocks(vm).append(("switch",))
    try:
        for value, branch in entries_of(vm, cases):
            if type(branch) is Maybe:
                flow.add_doubt(branch.cause, "A branch of a switch may not exist")
            branch = as_task(vm, sure(branch))
            match = builtin(vm, "control_flow.CompareValue", value).bind(condition, mapped=mapped)
            flow.set_dependencies(branch, [match], mapped=mapped)
    finally:
        open_blocks(vm).pop()


def ifelse(vm: Machine, condition: Value, true_task: Value, false_task: Value, mapped: Value = False) -> None:
    if cases := {value: branch for value, branch in ((True, true_task), (False, false_task)) if branch is not None}:
        switch(vm, task(vm, LibraryFunction("as_bool", ["x"])).bind(condition, mapped=mapped), cases, mapped)


def merge(vm: Machine, *tasks: Value, flow: Value = None, mapped: Value = False, **options: Value) -> Task:
    merged = builtin(vm, "control_flow.Merge", **{"trigger": LibraryFunction("not_all_skipped", []), **options})
    return merged.bind(**{f"task_{n}": each for n, each in enumerate(tasks, 1)}, flow=flow, mapped=mapped)


class _Input(NamedTuple):
    """How an argument of `apply_map` feeds the tasks inside."""

    mapped: bool = True
    flattened: bool = False


def apply_map(vm: Machine, func: Value, /, *args: Value, flow: Value = None, **kwargs: Value) -> Value:
    """`func` builds its graph in a flow of its own, whose edges are then copied as mapped ones."""
    outer, inner, state = active_flow(vm, flow), new(vm, Flow), context(vm)
    earlier = set(outer.graph.tasks)
    inputs: dict[Task, _Input] = {}

    def prepare(value: Value) -> Task:
        with state.changed(case=None, resource=None):
            given: Task = as_task(vm, value, inner)
            if not isinstance(given, Constant):
                inner.add_task(given)
        kind = value.cls.name if isinstance(value, Annotation) else None
        inputs[given] = _Input(kind != "unmapped", kind == "flatten")
        return given if isinstance(given, Constant) else outer.add_task(given)

    positional, named = [prepare(arg) for arg in args], {name: prepare(arg) for name, arg in kwargs.items()}
    with state.changed(flow=inner, case=None, resource=None):
        result = call(vm, func, positional, named if flow is None else named | {"flow": inner})
    _copy_mapped(inner, outer, inputs)
    added = {task: None for task in inner.graph.tasks if task not in earlier and task not in inputs}
    for root in [task for task in added if added.keys().isdisjoint(outer.graph.upstream(task))]:
        for given in inputs:
            if given not in outer.graph.upstream(root) and (inputs[given].mapped or not isinstance(given, Constant)):
                outer.add_edge(given, root, None, *inputs[given])
    return result


def _copy_mapped(inner: Flow, outer: Flow, inputs: dict[Task, _Input]) -> None:
    constants = {
        id(task.attrs["value"]): task for task, how in inputs.items() if isinstance(task, Constant) and how.mapped
    }
    outer.graph.doubts |= inner.graph.doubts
    for presence in (*inner.graph.tasks.values(), *inner.graph.wires.values()):
        if guard := uncertain_guard(presence.guards):
            outer.add_doubt(guard.choice.cause, "Part of what `apply_map` builds may not exist")
    for each in inner.graph.tasks:
        outer.add_task(each)
    for wire in inner.graph.wires:
        outer.add_edge(wire.source, wire.target, wire.key, *inputs.get(wire.source, _Input()))
    for each in inner.graph.tasks:
        for key, value in inner.graph.constants[each].items():
            source = constants.get(id(value))
            outer.add_edge(source or value, each, key, *(inputs[source] if source else ()))
