"""Runs a Prefect task's function with the constants that it is given, and unknowns for other tasks' results."""

from collections.abc import Mapping
from functools import partial

from dagdocs.evaluator.containers import any_items
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native
from dagdocs.evaluator.values import MISSING, REST, UnseenCall, Value
from dagdocs.extract.bodies import Bodies
from dagdocs.extract.bodies.callbacks import Callbacks, Parameters, call_back
from dagdocs.extract.bodies.calling import call_task
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body, Callback, Render
from dagdocs.frameworks.prefect.functions import LibraryFunction
from dagdocs.libraries.functions import innermost


def follow(
    vm: Machine, idioms: Idioms, callee: Value, constants: Keywords, fed: Mapping[str, Value], render: Render
) -> Body:
    """`fed` has the parameters that get their values as the flow runs, each with its default or None."""
    bodies = vm.once(Bodies, lambda: Bodies(vm, idioms))
    return bodies.follow(callee, [dict(constants), dict(fed)], partial(_start, callee))


def hooks(vm: Machine, idioms: Idioms, given: Keywords, parameters: Mapping[str, Parameters]) -> tuple[Callback, ...]:
    """`parameters` has what Prefect passes to the hooks of each option."""
    known = vm.once(Callbacks, lambda: Callbacks(vm, idioms, _start_hook))
    return tuple(hook for name in parameters if name in given for hook in known.among(given[name], parameters[name]))


def _start_hook(callee: Value, parameters: Parameters, render: Render, vm: BodyMachine) -> None:
    vm.hook = _on_call
    call_back(vm, callee, parameters)


def _on_call(vm: BodyMachine, callee: Value, args: Args, kwargs: Keywords) -> Value:
    """The calls that start another flow are modelled, so they would not be noted as unseen ones are."""
    if type(callee) in (Native, LibraryFunction) and callee.name in vm.notes.idioms.linking_calls:
        vm.notes.call(UnseenCall(callee.name, tuple(args), kwargs, None), vm.place)
    return MISSING


def _start(callee: Value, arguments: list[Keywords], vm: BodyMachine) -> None:
    vm.hook = _on_call
    constants, fed = arguments
    kwargs = constants | {name: vm.at_run_time(name, default) for name, default in fed.items()}
    function, given = innermost(callee)
    args: list[Value] = []
    if not all(name.isidentifier() for name in kwargs):  # the parameter of an argument is not known
        kwargs = {name: kwargs[name] for name in kwargs if name.isidentifier()}
        kwargs[REST] = any_items(vm, vm.at_run_time("item"))
    if isinstance(function, Function):
        starred = function.node.args.vararg
        by_position = function.positional[given : None if starred else len(function.node.args.posonlyargs)]
        args = [kwargs.pop(name) if name in kwargs else function.defaults.get(name) for name in by_position]
        if starred and starred.arg in kwargs:
            rest = kwargs.pop(starred.arg)
            args += rest if type(rest) is list else [any_items(vm, vm.at_run_time(starred.arg))]
    call_task(vm, callee, args, kwargs)
