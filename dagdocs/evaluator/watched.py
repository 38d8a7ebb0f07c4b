"""A set or dict through which evaluated code changes the state of a model."""

from collections.abc import Callable
from functools import partial

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.operators import in_place
from dagdocs.evaluator.values import Value

_METHODS: dict[type, str] = {
    set: "add clear difference_update discard intersection_update pop remove symmetric_difference_update update",
    dict: "__delitem__ __setitem__ clear pop popitem setdefault update",
}
_OPERATORS = ("and", "or", "sub", "xor")


class Watched(Instance):
    """`changed` is given the content after each change."""

    def __init__(self, vm: Machine, content: Value, changed: Callable[[Value], None]) -> None:
        host = dict if isinstance(content, dict) else set
        super().__init__(vm, vm.once((Watched, host), lambda: _class(host)))
        self.payload = content
        self.changed = changed


def _class(host: type) -> Class:
    runs = {name: partial(_method, TYPES[host].lookup(name)) for name in _METHODS[host].split()}
    runs |= {f"__i{name}__": partial(_operator, name) for name in _OPERATORS}
    members = {name: Native(run, name, binds=True, effects=True) for name, run in runs.items()}
    return Class(host.__name__, [TYPES[host]], members)


def _method(method: Value, vm: Machine, self: Watched, /, *args: Value, **kwargs: Value) -> Value:
    result = call(vm, method, [self.payload, *args], kwargs)
    self.changed(self.payload)
    return result


def _operator(name: str, vm: Machine, self: Watched, other: Value) -> Value:
    in_place(vm, name, self.payload, other)
    self.changed(self.payload)
    return self
