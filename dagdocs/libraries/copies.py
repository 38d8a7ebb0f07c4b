"""`copy`. Unknowns, functions, classes and immutable values are their own copies."""

import copy as host

from dagdocs.evaluator.branches import each
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import like
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Value
from dagdocs.libraries.kit import exports, send

Memo = dict[Value, Value]


def copy(vm: Machine, x: Value) -> Value:
    if type(x) is OneOf:
        return each(vm, x, lambda option: copy(vm, option))
    if not isinstance(x, Instance):
        return host.copy(x) if isinstance(x, list | dict | set) else x
    if (method := x.special("__copy__")) is not MISSING:
        return call(vm, method)
    if isinstance(twin := _blank(vm, x), Instance):
        twin.attrs.update(x.attrs)
        twin.payload = copy(vm, x.payload)
    return twin


def deepcopy(vm: Machine, x: Value, memo: Memo | None = None) -> Value:
    memo = {} if memo is None else memo
    if id(x) in memo:
        return memo[id(x)]
    if type(x) is Maybe:
        return like(vm, x, deepcopy(vm, x.value, memo))
    if type(x) is OneOf:
        return each(vm, x, lambda option: deepcopy(vm, option, memo))
    if isinstance(x, Instance):
        return _deep_instance(vm, x, memo)
    if not isinstance(x, list | dict | set) and type(x) is not tuple:
        return x
    vm.charge(1 + len(x) // 10)
    if isinstance(x, tuple):
        return memo.setdefault(id(x), tuple(deepcopy(vm, item, memo) for item in x))
    twin = memo[id(x)] = host.copy(x)
    if isinstance(twin, dict):
        for key, item in twin.items():
            twin[key] = deepcopy(vm, item, memo)
    elif isinstance(twin, list):
        twin[:] = [deepcopy(vm, item, memo) for item in x]
    return twin


def _deep_instance(vm: Machine, x: Instance, memo: Memo) -> Value:
    if (method := x.special("__deepcopy__")) is not MISSING:
        return memo.setdefault(id(x), call(vm, method, [memo]))
    if isinstance(twin := memo.setdefault(id(x), _blank(vm, x)), Instance):
        twin.attrs.update({name: deepcopy(vm, value, memo) for name, value in x.attrs.items()})
        twin.payload = deepcopy(vm, x.payload, memo)
    return twin


def _blank(vm: Machine, original: Instance) -> Value:
    """A framework's object has state beyond its attributes, which only its model can copy."""
    if type(original) is Instance:
        return Instance(vm, original.cls)
    unknown = vm.unknown(f"dagdocs does not model a copy of a `{original.name}`")
    vm.add_doubt(unknown.cause)
    return unknown


MEMBERS = exports(
    "copy", copy=copy, deepcopy=deepcopy, replace=lambda vm, obj, /, **changes: send(vm, obj, "__replace__", **changes)
)
