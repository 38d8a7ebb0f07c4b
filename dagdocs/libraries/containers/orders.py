"""Functions that reorder a list in place, and the commonest of `more_itertools`."""

import bisect
import heapq
from collections.abc import Callable
from typing import Any

from dagdocs.evaluator.containers import blur, certain, items_of
from dagdocs.evaluator.gate import call_host, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Undecided, Value
from dagdocs.libraries.kit import PerFile, delegated, exports


def _in_place(function: Callable[..., Any]) -> Callable[..., Value]:
    def run(vm: Machine, items: list[Value], *args: Value) -> Value:
        vm.touch(items)
        try:
            return call_host(vm, function, [certain(vm, items), *(certain(vm, arg) for arg in args)])
        except Undecided as signal:
            if isinstance(items, list):
                items.extend(args)
                blur(vm, items, signal.unknown)
            raise

    return run


def _shuffle(vm: Machine, items: Value) -> None:
    if isinstance(items, list):
        vm.touch(items)
        blur(
            vm,
            items,
            vm.unknown(
                "the order is random", "Use an order that is the same each time the file is parsed.", kind="runtime"
            ),
        )


def _chunked(vm: Machine, iterable: Value, n: Value) -> Value:
    items, size = certain(vm, items_of(vm, iterable)), plain(vm, n)
    return iter([items[start : start + size] for start in range(0, len(items), size)])


def _first(vm: Machine, iterable: Value, default: Value = MISSING) -> Value:
    iterator = call(vm, vm.external("builtins.iter"), [iterable])
    return call(vm, vm.external("builtins.next"), [iterator, default])


def _from_itertools(name: str) -> PerFile:
    return PerFile(lambda vm: vm.external(f"itertools.{name}"))


MEMBERS = {
    **exports("heapq", {name: _in_place(getattr(heapq, name)) for name in ("heapify", "heappop", "heappush")}),
    **exports("bisect", delegated(bisect, "bisect bisect_left bisect_right"), insort=_in_place(bisect.insort)),
    **exports("random", shuffle=_shuffle),
    **exports(
        "more_itertools",
        {name: _from_itertools(name) for name in ("batched", "pairwise")},
        chunked=_chunked,
        first=_first,
    ),
}
