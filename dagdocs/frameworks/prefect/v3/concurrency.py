"""Ways to run calls side by side or to pair their results. Only what is called, and with what, matters here."""

from collections.abc import Sequence

from dagdocs.evaluator.containers import first_maybe, items_of, sure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Keywords, call
from dagdocs.evaluator.values import MISSING, Unknown, Value, join
from dagdocs.frameworks.prefect.v3.run import at_run_time, sources_of, state
from dagdocs.libraries import builtins
from dagdocs.libraries.kit import each_of, exports, itself


def _call(vm: Machine, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    return call(vm, function, args, kwargs)


def _gather(vm: Machine, /, *results: Value, **options: Value) -> list[Value]:
    return list(results)  # a coroutine function runs when it is called


def _zip(vm: Machine, /, *iterables: Value, **options: Value) -> Value:
    """Where it is not known which items meet, each still comes from its own iterable."""
    if state(vm).run is None or not any(
        isinstance(each, Unknown) or first_maybe(vm, each) is not None for each in iterables
    ):
        return call(vm, builtins.MEMBERS["builtins.zip"], iterables, options)
    columns = [items_of(vm, each) for each in iterables]
    doubtful = next((found for column in columns if (found := first_maybe(vm, column)) is not None), None)
    if doubtful is None or not all(columns):
        return call(vm, builtins.MEMBERS["builtins.zip"], columns, options)
    row = tuple(_any_of(vm, column) for column in columns)
    return iter([vm.maybe(row, doubtful.cause, repeated=True)])


def _any_of(vm: Machine, items: list[Value]) -> Value:
    return join(map(sure, items), at_run_time(vm, "it is an item of a list", "item", *sources_of(items)).cause)


MEMBERS = {
    **exports("builtins", zip=_zip),
    **exports("asyncio", each_of("as_completed create_task ensure_future run shield wait_for", itself)),
    **exports("asyncio", gather=_gather, to_thread=_call),
    **exports("anyio anyio.to_thread", run=_call, run_sync=_call),
    **exports("concurrent.futures prefect.futures", as_completed=itself),
    **exports("prefect.futures", resolve_futures_to_results=itself, resolve_futures_to_states=itself),
    **exports("tqdm tqdm.auto", tqdm=itself),
}


def through_executor(vm: Machine, dotted: str, args: Sequence[Value], kwargs: Keywords) -> Value:
    """The result of a method that hands a function to a pool or a task group, else MISSING."""
    if not args or not dotted.startswith(("concurrent.futures.", "asyncio.", "anyio.")):
        return MISSING
    match dotted.rpartition(".")[2]:
        case "submit" | "start_soon":
            return _call(vm, *args, **kwargs)
        case "run_in_executor":
            return _call(vm, *args[1:])
        case "create_task" | "run_until_complete":
            return args[0]
        case "map":
            return items_of(vm, call(vm, builtins.MEMBERS["builtins.map"], args))
    return MISSING
