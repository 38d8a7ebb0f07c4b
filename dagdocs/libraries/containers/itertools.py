"""`itertools`. The real functions pass the evaluated code's items through, once it is known which there are."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from dagdocs.evaluator.builtin_types import callback
from dagdocs.evaluator.containers import certain, first_maybe, items_of, iterate, like, sure
from dagdocs.evaluator.gate import call_host, plain, pure
from dagdocs.evaluator.limits import MAX_ITEMS, check_size
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, Object, call
from dagdocs.evaluator.values import Maybe, Undecided, Value
from dagdocs.libraries.builtins import for_each
from dagdocs.libraries.kit import exports, marker


def _checked(vm: Machine, iterable: Value) -> Iterator[Value]:
    def check(item: Value) -> Value:
        vm.charge(1)
        if type(item) is Maybe:
            raise Undecided(item)
        return item

    return map(check, certain(vm, iterate(vm, iterable)))


def _real(function: Callable[..., Any], roles: str) -> Native:
    """`roles` has a letter for each argument, the last for all that follow: iterable, function or other value."""

    def prepare(vm: Machine, role: str, value: Value) -> Value:
        if role == "f" and value is not None:
            return callback(vm, value)
        return _checked(vm, value) if role == "i" else value

    def run(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
        given = [prepare(vm, role, arg) for role, arg in zip(roles.ljust(len(args), roles[-1]), args, strict=False)]
        named = {k: prepare(vm, {"key": "f", "func": "f", "iterable": "i"}.get(k, "v"), v) for k, v in kwargs.items()}
        return call_host(vm, function, given, named)

    return Native(run, function.__name__, effects=function is itertools.accumulate)


def _flatten(vm: Machine, iterables: Value) -> Iterator[Value]:
    return (like(vm, outer, item) for outer in iterate(vm, iterables) for item in iterate(vm, sure(outer)))


def _product(vm: Machine, *iterables: Value, repeat: Value = 1) -> Iterator[Value]:
    check_size(plain(vm, repeat), MAX_ITEMS, "items")
    rows = call_host(vm, itertools.product, [items_of(vm, iterable) for iterable in iterables], {"repeat": repeat})
    return (like(vm, first_maybe(vm, row), tuple(map(sure, row))) for row in rows)


def _starmap(vm: Machine, function: Value, rows: Value) -> Iterator[Value]:
    return for_each(vm, iterate(vm, rows), lambda row: (call(vm, function, items_of(vm, args)) for args in [row]))


def _batched(items: Iterator[Value], n: int) -> Iterator[tuple[Value, ...]]:
    """Python has this from 3.12 on, and the deployment's may be newer than this one."""
    return iter(lambda: tuple(itertools.islice(items, n)), ())


_ROLES = {
    "i": "compress cycle pairwise zip_longest",
    "iv": "combinations combinations_with_replacement islice permutations tee",
    "if": "accumulate groupby",
    "fi": "dropwhile filterfalse takewhile",
    "v": "repeat",
}
_CHAIN: Object = marker(
    "chain", make=Native(lambda vm, *iterables: _flatten(vm, iterables), "chain"), from_iterable=Native(_flatten)
)

MEMBERS = exports(
    "itertools",
    {name: _real(getattr(itertools, name), roles) for roles, names in _ROLES.items() for name in names.split()},
    batched=_real(_batched, "iv"),
    chain=_CHAIN,
    count=pure(itertools.count),
    product=_product,
    starmap=_starmap,
)
