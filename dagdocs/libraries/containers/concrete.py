"""The containers of `collections` that are kinds of dict or list."""

from __future__ import annotations

import collections

from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.containers import (
    certain,
    entries_of,
    get_item,
    items_of,
    set_item,
    update,
)
from dagdocs.evaluator.gate import TYPES, allow, call_host, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.operators import binary
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import Model, each_of, exports, give_up, send


class _Factory:
    """A guest callable, as a host `defaultdict` holds it."""

    def __init__(self, vm: Machine, function: Value) -> None:
        self.vm = vm
        self.function = function

    def __call__(self) -> Value:
        return call(self.vm, self.function)

    def __repr__(self) -> str:
        return repr(self.function)


def _fill_default(vm: Machine, self: Value, factory: Value = None, /, *args: Value, **kwargs: Value) -> None:
    unwrap(self).default_factory = None if factory is None else _Factory(vm, factory)
    update(vm, unwrap(self), make_mapping(vm, *args, **kwargs).items())


def _defaultdict(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
    _fill_default(vm, table := collections.defaultdict[Value, Value](), *args, **kwargs)
    return table


def _move_to_end(vm: Machine, self: Value, key: Value, last: bool = True) -> None:
    table, value = unwrap(self), send(vm, unwrap(self), "pop", certain(vm, key))
    entries = [*table.items(), (key, value)] if last else [(key, value), *table.items()]
    table.clear()
    table.update(entries)


def _pop_end(vm: Machine, self: Value, last: bool = True) -> Value:
    vm.touch(table := unwrap(self))
    return call_host(vm, certain(vm, table).popitem, [last])


def _tally(operation: str) -> Value:
    def run(vm: Machine, self: Value, items: Value = (), /, **more: Value) -> None:
        counts = entries_of(vm, items) if isinstance(unwrap(items), dict) else [(i, 1) for i in items_of(vm, items)]
        for key, count in [*counts, *more.items()]:
            set_item(vm, self, key, binary(vm, operation, get_item(vm, self, key), count))

    return run


def _counter(vm: Machine, items: Value = (), /, **more: Value) -> Value:
    items = items if isinstance(items, dict) else certain(vm, items_of(vm, items))
    _tally("add")(vm, counts := collections.Counter[Value](), items, **more)
    return counts


def _counted(name: str) -> Value:
    return lambda vm, self, *args: call_host(vm, getattr(certain(vm, unwrap(self)), name), args)


def _new_deque(vm: Machine, cls: Class, iterable: Value = (), maxlen: Value = None) -> Instance:
    if maxlen is not None:
        give_up(vm, "a deque of limited length")
    instance = Instance(vm, cls)
    instance.payload = []
    return instance


def _extend_left(vm: Machine, self: Instance, items: Value) -> None:
    set_item(vm, self.payload, slice(0, 0), items_of(vm, items)[::-1])


def _rotate(vm: Machine, self: Instance, n: Value = 1) -> None:
    cut = -plain(vm, n) % (len(certain(vm, self.payload)) or 1)
    set_item(vm, self.payload, slice(None), self.payload[cut:] + self.payload[:cut])


_DEQUE = Model(
    "deque",
    TYPES[list],
    __new__=Native(_new_deque),
    __init__=lambda vm, self, iterable=(), maxlen=None: send(vm, self.payload, "extend", iterable),
    __repr__=lambda vm, self: f"deque({self.payload!r})",
    appendleft=lambda vm, self, item: send(vm, self.payload, "insert", 0, item),
    popleft=lambda vm, self: send(vm, self.payload, "pop", 0),
    extendleft=_extend_left,
    rotate=_rotate,
)


MEMBERS = exports(
    "collections",
    defaultdict=allow(collections.defaultdict, make=_defaultdict, __init__=_fill_default),
    OrderedDict=allow(
        collections.OrderedDict,
        make=lambda vm, /, *args, **kwargs: collections.OrderedDict(make_mapping(vm, *args, **kwargs)),
        move_to_end=_move_to_end,
        popitem=_pop_end,
    ),
    Counter=allow(
        collections.Counter,
        make=_counter,
        **each_of("__init__ update", _tally("add")),
        subtract=_tally("sub"),
        **{name: _counted(name) for name in ("elements", "most_common", "total")},
    ),
    deque=_DEQUE,
)
