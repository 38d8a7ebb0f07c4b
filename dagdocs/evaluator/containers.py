"""Iteration, indexing and membership, also on containers that are only partly known."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count, repeat
from operator import contains, delitem, getitem, setitem

from dagdocs.evaluator.attributes import type_name
from dagdocs.evaluator.branches import common_prefix, each
from dagdocs.evaluator.classes import Class, Instance, special, unwrap
from dagdocs.evaluator.gate import HostType, call_host, is_raised
from dagdocs.evaluator.limits import MAX_ITEMS, check_size
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Object, StaticMethod, call
from dagdocs.evaluator.values import (
    MISSING,
    Cause,
    Maybe,
    Namespace,
    OneOf,
    Set,
    Undecided,
    Unknown,
    Value,
    join,
)

_ABILITIES = {
    "__iter__": "iterable",
    "__getitem__": "subscriptable",
    "__setitem__": "assignable by item",
    "__len__": "sized",
}


def first_maybe(vm: Machine, container: Value) -> Maybe | None:
    """An item whose presence is not known, if a container has one."""
    if not vm.has_maybes or not isinstance(container, (list, tuple, dict, set, frozenset)):
        return None
    items = container.values() if isinstance(container, dict) else container
    in_any_order = set.__iter__(items) if isinstance(items, set) else items  # a `Set` sorts itself
    return next(item for item in items if type(item) is Maybe) if Maybe in map(type, in_any_order) else None


def certain(vm: Machine, container: Value) -> Value:
    """The container itself. Raises `Undecided` unless it is known which items it holds."""
    uncertain = container if isinstance(container, Unknown) else first_maybe(vm, container)
    if uncertain is not None:
        raise Undecided(uncertain)
    return container


def any_items(vm: Machine, unknown: Unknown) -> Maybe:
    return vm.maybe(vm.item_of(unknown), unknown.cause, repeated=True)


def like(vm: Machine, item: Value, value: Value) -> Value:
    """`value`, wrapped in a `Maybe` with the same cause if `item` is one."""
    return vm.maybe(value, item.cause, item.condition, item.repeated) if type(item) is Maybe else value


def sure(item: Value) -> Value:
    """An item on the path where it is present."""
    return item.value if type(item) is Maybe else item


def iterate(vm: Machine, value: Value) -> Iterable[Value]:
    """A value's items, with a `Maybe` for each that may be absent or may repeat."""
    if type(value) is list or type(value) is tuple:
        return value
    if type(value) is OneOf:
        lists = [items_of(vm, option) for option in value.options if option is not None]
        shared = common_prefix(lists)
        return lists[0][:shared] + [vm.maybe(item, value.cause) for items in lists for item in items[shared:]]
    if isinstance(value, Unknown):
        return [any_items(vm, value)]
    if isinstance(value, dict):
        return [like(vm, item, key) for key, item in value.items()]
    if isinstance(value, Object):
        return _iterate_object(vm, value)
    if not isinstance(value, Iterable):
        raise vm.error(TypeError, f"'{type_name(value)}' object is not iterable")
    if isinstance(value, (set, frozenset)):
        return _set_items(vm, value)
    return value if isinstance(value, (Iterator, range, str)) else list(value)


def _set_items(vm: Machine, members: Iterable[Value]) -> list[Value]:
    items = list(members)
    is_ordered = all(type(item) is int and 0 <= item < 8 for item in items)  # each has its own slot in CPython's table
    return items if is_ordered else in_some_order(vm, items, "a set")


def order_guess(vm: Machine) -> Hashable:
    return "order", vm.place


def in_some_order(vm: Machine, items: list[Value], source: str) -> list[Value]:
    """Items whose order is not defined. The given order is a guess, and a trial takes the opposite one."""
    if len(items) < 2:
        return items
    cause = vm.cause(f"the order of {source} is not defined", "Put its items in order with `sorted`.", kind="runtime")
    return items if vm.follows(order_guess(vm), cause, partial=True) else items[::-1]


def _iterate_object(vm: Machine, value: Object) -> Iterable[Value]:
    if (method := special(vm, value, "__iter__")) is not MISSING:
        iterator = call(vm, method)
        step = special(vm, iterator, "__next__")
        return iterate(vm, iterator) if step is MISSING else _until(vm, step, StopIteration, repeat(()))
    if unwrap(value) is not value:
        return iterate(vm, unwrap(value))
    if (method := special(vm, value, "__getitem__")) is not MISSING:
        return _until(vm, method, IndexError, zip(count()))
    return [any_items(vm, _unsupported(vm, value, "__iter__"))]


def _until(vm: Machine, step: Value, end: type[Exception], calls: Iterator[tuple[int, ...]]) -> Iterator[Value]:
    """The results of calling `step` with each of `calls` as its arguments, until it raises `end`."""
    for args in calls:
        earlier = len(vm.possible_errors)
        try:
            with vm.trying():
                item = call(vm, step, args)
        except Raised as error:
            if is_raised(error, end):
                return
            raise
        if len(vm.possible_errors) > earlier or isinstance(item, Unknown):
            yield any_items(vm, vm.unknown("the end of an iterator is not known"))
            return
        yield item


def _unsupported(vm: Machine, value: Object, method: str) -> Unknown:
    """The result of using an object in a way that its class does not show it supports."""
    cls = value.cls if isinstance(value, Instance) else value
    if not isinstance(cls, Class):
        return vm.unknown(f"dagdocs does not model this use of `{value.name}`")
    if cls.unseen is None or (isinstance(value, Instance) and value.lacks(method)):
        raise vm.error(TypeError, f"'{type_name(value)}' object is not {_ABILITIES[method]}")
    return cls.unseen.derive()


def items_of(vm: Machine, value: Value) -> list[Value]:
    if type(value) is range:
        check_size(len(value[: MAX_ITEMS + 1]), MAX_ITEMS, "items")
    items = list(iterate(vm, value))
    vm.charge(len(items) // 20)
    return items


def entries_of(vm: Machine, value: Value) -> list[tuple[Value, Value]]:
    """The keys and values of a mapping, or of pairs. An uncertain entry has a `Maybe` for its value."""
    value = unwrap(value)
    if isinstance(value, dict):
        return list(value.items())
    if type(value) is OneOf:
        tables = [make_dict(vm, entries_of(vm, option)) for option in value.options if option is not None]
        return [(key, _entry(vm, value, key, tables)) for key in dict.fromkeys(k for t in tables for k in t)]
    if isinstance(value, Instance) and (keys := value.attribute(vm, "keys")) is not MISSING:
        value = [like(vm, key, (sure(key), get_item(vm, value, sure(key)))) for key in iterate(vm, call(vm, keys))]
    pairs = [(item, unpack(vm, sure(item), 2)) for item in iterate(vm, value)]
    return [(key, like(vm, item, entry)) for item, (key, entry) in pairs]


def _entry(vm: Machine, source: OneOf, key: Value, tables: list[dict[Value, Value]]) -> Value:
    found = [table[key] for table in tables if key in table]
    value = join(map(sure, found), source.cause)
    return value if len(found) == len(tables) and Maybe not in map(type, found) else vm.maybe(value, source.cause)


def make_dict(vm: Machine, entries: Iterable[tuple[Value, Value]]) -> dict[Value, Value]:
    table: dict[Value, Value] = {}
    update(vm, table, entries)
    return table


def update(vm: Machine, table: dict[Value, Value], entries: Iterable[tuple[Value, Value]]) -> None:
    for key, value in entries:
        if type(key) is str and type(value) is not Maybe:
            table[key] = value
        elif isinstance(key, Unknown):
            may_replace_any = type(value) is Maybe and value.repeated and type(key) is Unknown
            if may_replace_any:
                for other, old in list(table.items()):
                    table[other] = like(vm, old, join([sure(old), value.value], key.cause))
            table[key] = vm.maybe(value, key.cause)
        elif call_host(vm, contains, [table, key]) and type(value) is Maybe:
            table[key] = like(vm, table[key], join([sure(table[key]), value.value], value.cause))
        else:
            table[key] = value


def make_set(vm: Machine, items: Iterable[Value]) -> Set:
    members = [vm.maybe(item, item.cause) if isinstance(item, Unknown) else item for item in items]
    result: Set = call_host(vm, Set, [members])
    return result


def unpack(vm: Machine, value: Value, size: int, star: int | None = None) -> list[Value]:
    """The values for `size` targets, of which the one at `star` takes the rest."""
    if type(value) is OneOf:
        rows = each(vm, value, lambda option: tuple(unpack(vm, option, size, star)))
        if type(rows) is OneOf:
            return [join(column, value.cause) for column in zip(*rows.options, strict=True)]
        value, star = rows, None
    items = items_of(vm, value)
    if (uncertain := first_maybe(vm, items)) is not None:
        vm.may_fail(uncertain.cause, ValueError)
        return [uncertain.derive() for _ in range(size)]
    needed = size if star is None else size - 1
    if len(items) < needed:
        raise vm.error(ValueError, f"not enough values to unpack (expected {size}, got {len(items)})")
    if star is not None:
        end = len(items) - (size - star - 1)
        return [*items[:star], items[star:end], *items[end:]]
    if len(items) > size:
        raise vm.error(ValueError, f"too many values to unpack (expected {size})")
    return items


def look_up(vm: Machine, table: dict[Value, Value], key: Value) -> Value:
    """A dict's entry: its value, a `Maybe`, or MISSING."""
    if isinstance(key, Unknown):
        if key in table:
            return sure(table[key])
        return vm.maybe(join(map(sure, table.values()), key.cause), key.cause) if table else MISSING
    if type(key) is not str:
        call_host(vm, hash, [key])
        if type(key) is tuple:
            for part in key:
                if isinstance(part, Unknown):
                    raise Undecided(part)
    if (value := table.get(key, MISSING)) is MISSING and first_maybe(vm, table) is not None:
        found = [entry for other, entry in table.items() if isinstance(other, Unknown)]
        return vm.maybe(join(map(sure, found), found[0].cause), found[0].cause) if found else MISSING
    return value


def get_item(vm: Machine, container: Value, key: Value) -> Value:
    if type(container) is OneOf:
        return each(vm, container, lambda option: get_item(vm, option, key))
    if isinstance(container, Unknown):
        vm.may_fail(container.cause)
        return vm.inputs.part_of(container, key) if _is_name(key) else Unknown(container.cause, container.label)
    if (method := special(vm, container, "__getitem__")) is not MISSING:
        return call(vm, method, [key])
    if type(key) is OneOf:
        return each(vm, key, lambda option: get_item(vm, container, option))
    if isinstance(container, Class):
        return _generic(vm, container, key)
    data = unwrap(container)
    if isinstance(data, dict):
        return get_entry(vm, container, key)
    if isinstance(data, Object):
        return _unsupported(vm, data, "__getitem__")
    if isinstance(key, Unknown) and isinstance(data, (list, tuple)) and data:
        return join(map(sure, data), key.cause)
    return _index(vm, data, unwrap(key))


def _generic(vm: Machine, cls: Class, key: Value) -> Value:
    if (method := cls.lookup("__class_getitem__")) is not MISSING:
        return call(vm, method.function if isinstance(method, StaticMethod) else method, [cls, key])
    return cls.with_args(key) if isinstance(cls, HostType) else cls


def _is_name(key: Value) -> bool:
    return type(key) is str and key.isidentifier() and len(key) < 30


def _index(vm: Machine, sequence: Value, key: Value) -> Value:
    if first_maybe(vm, sequence) is not None:
        if type(key) is not int:
            certain(vm, sequence)
        certain(vm, sequence[: key + 1] if key >= 0 else sequence[key:])
    return call_host(vm, getitem, [sequence, key])


def get_entry(vm: Machine, container: Value, key: Value) -> Value:
    table = unwrap(container)
    value = look_up(vm, table, key)
    factory = table.default_factory if isinstance(table, defaultdict) else None
    if value is not MISSING and (factory is None or type(value) is not Maybe):
        return sure(value)
    if factory is not None:
        fresh = factory()
        set_entry(vm, table, key, fresh if value is MISSING else join([value.value, fresh], value.cause))
        return sure(table[key])
    if (method := special(vm, container, "__missing__")) is not MISSING:
        return call(vm, method, [key])
    if isinstance(table, Counter):
        return 0
    if cause := vm.open_dicts.get(id(table)):
        vm.may_fail(cause)
        return Unknown(cause)
    raise Raised(vm.site, KeyError, repr(key) if isinstance(key, str | int) else "")


def set_entry(vm: Machine, table: dict[Value, Value], key: Value, value: Value) -> None:
    vm.touch(table)
    if isinstance(table, Namespace):
        table[key] = value
    else:
        update(vm, table, [(key, value)])


def blur(vm: Machine, container: list[Value] | set[Value] | dict[Value, Value], unknown: Unknown) -> None:
    """After a change that cannot be followed, any item may be gone."""
    if isinstance(container, dict):
        container.update({key: vm.maybe(value, unknown.cause) for key, value in container.items()})
        return
    items = [vm.maybe(item, unknown.cause) for item in container]
    refill(container, items)


def may_replace(table: dict[Value, Value], keys: Iterable[Value], cause: Cause) -> None:
    """The data under these keys may now be something else."""
    for key in keys:
        if not isinstance(table[key], Object | Unknown):
            table[key] = join([table[key], Unknown(cause, key if _is_name(key) else "value")], cause)


def refill(container: list[Value] | set[Value], items: Iterable[Value]) -> None:
    container.clear()
    if isinstance(container, list):
        container.extend(items)
    else:
        container.update(items)


def set_item(vm: Machine, container: Value, key: Value, value: Value = MISSING) -> None:
    """Set an item or, without a value, delete it."""
    deleting = value is MISSING
    data = unwrap(container)
    if type(container) is OneOf:
        each(vm, container, lambda option: set_item(vm, option, key, value))
    elif (method := special(vm, container, "__delitem__" if deleting else "__setitem__")) is not MISSING:
        call(vm, method, [key] if deleting else [key, value])
    elif isinstance(data, dict) and not deleting:
        set_entry(vm, data, key, value)
    elif isinstance(data, Object):
        _unsupported(vm, data, "__setitem__")
    elif isinstance(data, (list, dict)):
        _change(vm, data, key, items_of(vm, value) if type(key) is slice and not deleting else value)
    elif not isinstance(data, Unknown):
        raise vm.error(TypeError, f"'{type_name(data)}' object does not support item assignment")


def _change(vm: Machine, data: Value, key: Value, value: Value) -> None:
    vm.touch(data)
    try:
        if isinstance(key, Unknown):
            raise Undecided(key)
        if isinstance(data, list):
            certain(vm, data)
        elif type(look_up(vm, data, key)) is Maybe and key not in data:
            return  # it may be one of the unknown keys, which are uncertain already
        if value is MISSING:
            call_host(vm, delitem, [data, key])
        else:
            call_host(vm, setitem, [data, key, value])
    except Undecided as signal:
        if value is not MISSING:
            data.extend(value if type(key) is slice else [value])
        blur(vm, data, signal.unknown)


def has_item(vm: Machine, container: Value, item: Value) -> Value:
    if type(container) is OneOf:
        return each(vm, container, lambda option: has_item(vm, option, item))
    if (method := special(vm, container, "__contains__")) is not MISSING:
        return call(vm, method, [item])
    if type(item) is OneOf:
        return each(vm, item, lambda option: has_item(vm, container, option))
    container = unwrap(container)
    if isinstance(container, Unknown):
        return container.derive()
    if isinstance(container, dict):
        found = look_up(vm, container, item)
        return found.derive() if type(found) is Maybe else found is not MISSING
    if isinstance(container, Object) or (type(container) is range and type(item) is not int):
        container = items_of(vm, container)
    if isinstance(item, Unknown):
        return item.derive() if len(container) or type(container) is str else False
    if first_maybe(vm, container) is not None and item in [i for i in container if not isinstance(i, Unknown)]:
        return True
    found = call_host(vm, contains, [container, unwrap(item) if isinstance(container, str) else item])
    if not found:
        certain(vm, container)
    return found


def length(vm: Machine, value: Value) -> Value:
    if (method := special(vm, value, "__len__")) is not MISSING:
        return call(vm, method)
    value = unwrap(value)
    return _unsupported(vm, value, "__len__") if isinstance(value, Object) else call_host(vm, len, [certain(vm, value)])
