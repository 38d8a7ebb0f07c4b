"""Evaluates a flow's body, with an unknown for each parameter."""

from collections.abc import Iterator
from contextlib import suppress

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import ClassMethod, Keywords, StaticMethod, call
from dagdocs.evaluator.values import MISSING, REST, Cause, Unknown, Value
from dagdocs.extract.bodies import Bodies
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body, Render
from dagdocs.frameworks.prefect.importing import aside
from dagdocs.frameworks.prefect.v3.definitions import Definition, Flow
from dagdocs.frameworks.prefect.v3.run import Run, at_run_time, state
from dagdocs.libraries.functions import innermost


def infer(flow: Flow) -> tuple[Run, tuple[str, ...]]:
    """The calls that the flow makes, and the assumptions that they rest on."""
    vm, run = flow.vm, Run()
    with aside(vm):
        state(vm).run, vm.lenient, vm.frame.line = run, False, flow.site.line
        try:
            if isinstance(result := _call_with_unknowns(vm, _bound(vm, flow)), Iterator):
                items_of(vm, result)
        except Raised as error:
            if error not in run.raised:
                run.doubts.add(
                    error.site,
                    Cause("calling it seems to fail", error.site.place, kind="mistake"),
                    "The flow was not read",
                )
        except (Limit, RecursionError) as limit:
            reason = str(limit) if isinstance(limit, Limit) else "it nests too deeply"
            cause = Cause(
                f"reading stopped because {reason}",
                flow.site.place,
                "Move work from the flow into tasks.",
                kind="limit",
            )
            run.doubts.add(vm.stopped_at or flow.site, cause, "Part of the flow was not evaluated")
        finally:
            state(vm).run = None
        if isinstance(function := innermost(flow.attrs["fn"])[0], Unknown):
            run.doubts.add(flow.site, function.cause, "The flow's function cannot be seen")
        return run, tuple(vm.assumptions)


def own_work(flow: Flow, idioms: Idioms, render: Render) -> Body:
    """What the flow does outside its tasks. No `Run` is open, so a call of a task or flow only gives an unknown."""

    def start(_: Value, vm: BodyMachine) -> None:
        vm.finish(_call_with_unknowns(vm, _bound(vm, flow)))

    bodies = flow.vm.once(Bodies, lambda: Bodies(flow.vm, idioms))
    body = bodies.follow(flow, None, start)
    return body._replace(links=(), observations=tuple(each for each in body.observations if each.kind == "name"))


def owner_of(flow: Flow) -> Class | None:
    """The class in which a flow is a method that takes a receiver."""
    function = innermost(flow.attrs["fn"])[0]
    if (
        not isinstance(function, Function)
        or not function.scope.is_class
        or function.positional[:1] not in (["self"], ["cls"])
    ):
        return None
    return function.scope.cell.cls if function.scope.cell else None


def _bound(vm: Machine, flow: Flow) -> Value:
    function, cls = flow.attrs["fn"], owner_of(flow)
    if cls is None or isinstance(function, StaticMethod):
        return function.bound_to(vm, MISSING, cls) if isinstance(function, StaticMethod) else function
    if innermost(function)[0].positional[0] == "cls":
        return ClassMethod(function).bound_to(vm, MISSING, cls)
    receiver = at_run_time(vm, "it depends on the object whose method the flow is", "self")
    with suppress(Raised):
        receiver = _call_with_unknowns(vm, cls)
    return function.bound_to(vm, receiver, cls)


def _is_callable(value: Value) -> bool:
    """No deployment can pass a function, so such a parameter is there for tests."""
    return isinstance(value, Function | Definition)


def _call_with_unknowns(vm: Machine, callee: Value) -> Value:
    def parameter(name: str) -> Value:
        if isinstance(function, Function) and _is_callable(default := function.defaults.get(name)):
            vm.assume(f"The parameter `{name}` is taken to be its default.")
            return default
        unknown = at_run_time(vm, f"it depends on the parameter `{name}`", name)
        unknown.named = True
        return unknown

    function, given = innermost(callee)
    if not isinstance(function, Function):
        return call(vm, callee, (), {REST: vm.maybe(rest := parameter("self"), rest.cause, repeated=True)})
    kwargs: Keywords = {name: parameter(name) for name in function.keyword_only}
    args = [parameter(name) for name in function.positional[given:]]
    if starred := function.node.args.vararg:
        args.append(vm.maybe(rest := parameter(starred.arg), rest.cause, repeated=True))
    if starred := function.node.args.kwarg:
        kwargs[REST] = vm.maybe(rest := parameter(starred.arg), rest.cause, repeated=True)
    return call(vm, callee, args, kwargs)
