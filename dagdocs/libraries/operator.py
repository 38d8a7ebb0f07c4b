"""`operator`, as the evaluator's own operations."""

import ast
from collections.abc import Callable
from functools import partial, reduce

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.containers import get_item, has_item, set_item
from dagdocs.evaluator.gate import plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.operators import NAMES, SYMBOLS, binary, compare, in_place, negate, truth, unary
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import exports, send


def _getter(get: Callable[[Machine, Value, Value], Value]) -> Callable[..., Native]:
    def make(vm: Machine, *keys: Value) -> Native:
        def run(vm: Machine, target: Value) -> Value:
            found = tuple(get(vm, target, key) for key in keys)
            return found[0] if len(keys) == 1 else found

        return Native(run, "getter")

    return make


def _dotted(vm: Machine, target: Value, path: Value) -> Value:
    return reduce(partial(get_attribute, vm), plain(vm, path).split("."), target)


def _method_caller(vm: Machine, name: Value, /, *args: Value, **kwargs: Value) -> Native:
    return Native(lambda vm, target: send(vm, target, plain(vm, name), *args, **kwargs), "methodcaller", effects=True)


def _applying(operation: Callable[..., Value], which: object) -> Callable[..., Value]:
    return lambda vm, *operands: operation(vm, which, *operands)


_COMPARISONS = {name: kind for kind, name in NAMES.items() if issubclass(kind, ast.cmpop)}

MEMBERS = exports(
    "operator",
    {f"{name}_" if name in ("and", "or") else name: _applying(binary, name) for name in SYMBOLS}
    | {f"i{name}": _applying(in_place, name) for name in SYMBOLS}
    | {name: _applying(unary, name) for name in ("invert", "neg", "pos")}
    | {name: _applying(compare, kind) for name, kind in (_COMPARISONS | {"is_": ast.Is, "is_not": ast.IsNot}).items()},
    concat=_applying(binary, "add"),
    iconcat=_applying(in_place, "add"),
    not_=negate,
    truth=truth,
    contains=has_item,
    getitem=get_item,
    setitem=set_item,
    itemgetter=_getter(get_item),
    attrgetter=_getter(_dotted),
    methodcaller=_method_caller,
)
