"""The built-in data types, as evaluated code may use them."""

from __future__ import annotations

from collections.abc import Callable
from types import EllipsisType, NoneType, NotImplementedType

from dagdocs.evaluator.classes import special, unwrap
from dagdocs.evaluator.containers import (
    blur,
    certain,
    entries_of,
    first_maybe,
    get_entry,
    get_item,
    has_item,
    items_of,
    iterate,
    length,
    like,
    look_up,
    make_dict,
    make_set,
    set_entry,
    set_item,
    sure,
    update,
)
from dagdocs.evaluator.gate import allow, call_host, plain, pure, receiver
from dagdocs.evaluator.limits import MAX_ITEMS, MAX_TEXT, check_size
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT  # noqa: F401  (the base of every type below)
from dagdocs.evaluator.objects import Keywords, Native, call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.strings import concatenate, format_fields, format_text, to_text, with_holes
from dagdocs.evaluator.values import (
    MISSING,
    REST,
    FrozenSet,
    Maybe,
    Namespace,
    OneOf,
    Set,
    Text,
    Undecided,
    Unknown,
    Value,
    join,
)


def keywords(vm: Machine, kwargs: Keywords) -> dict[Value, Value]:
    """A call's keywords as a guest dict."""
    if REST not in kwargs:
        return kwargs
    return {item.derive() if key == REST else key: item for key, item in kwargs.items()}


def _number(host: type, method_name: str) -> Callable[..., Value]:
    def make(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
        method = special(vm, args[0], method_name) if args else MISSING
        return call(vm, pure(host), args, kwargs) if method is MISSING else call(vm, method)

    return make


def _make_bool(vm: Machine, value: Value = False) -> Value:
    return truth(vm, value)


def _make_str(vm: Machine, value: Value = "", *decoding: Value, **named: Value) -> Value:
    return call(vm, pure(str), [value, *decoding], named) if decoding or named else to_text(vm, value, "s")


def _make_bytes(source: Value = b"", *args: Value, **kwargs: Value) -> bytes:
    check_size(source if isinstance(source, int) else 0, MAX_TEXT, "characters")
    return bytes(source, *args, **kwargs)


def _join(vm: Machine, separator: Value, items: Value) -> Value:
    parts: list[Value] = []
    for item in map(unwrap, items_of(vm, items)):
        if not isinstance(item, str | Unknown):
            call_host(vm, "".join, [[item]])  # raises, with Python's own message
        parts += [unwrap(separator), to_text(vm, item)]
    return concatenate(vm, parts[1:])


def _sized(method: Callable[..., Value], size: Callable[..., int]) -> Native:
    def run(text: Value, /, *args: Value) -> Value:
        check_size(size(text, *args), MAX_TEXT, "characters")
        return method(text, *args)

    return with_holes(run, method.__name__, binds=True)


def _text_members(host: type[str] | type[bytes]) -> dict[str, Value]:
    members = {
        n: _sized(getattr(host, n), lambda _, width, *fill: width) for n in ("center", "ljust", "rjust", "zfill")
    }
    members["replace"] = _sized(host.replace, lambda text, old, new, *_: text.count(old) * len(new))
    for name in ("capitalize", "lower", "lstrip", "removeprefix", "removesuffix", "rstrip", "strip", "title", "upper"):
        members[name] = with_holes(getattr(host, name), binds=True)
    return members


def _reads(host: type, name: str) -> Callable[..., Value]:
    """A method that looks at a container's items, and needs to know which they are."""

    def run(vm: Machine, self: Value, /, *args: Value) -> Value:
        if host in (set, frozenset):
            args = tuple(certain(vm, make_set(vm, items_of(vm, arg))) for arg in args)
        return call_host(vm, getattr(certain(vm, receiver(self, host)), name), args)

    return run


def _changes(host: type, name: str) -> Callable[..., Value]:
    """A method that removes or reorders. If it cannot be followed, every item becomes uncertain."""

    def run(vm: Machine, self: Value, /, *args: Value, **kwargs: Value) -> Value:
        container = receiver(self, host)
        vm.touch(container)
        try:
            if name.endswith("update"):
                return _reads(host, name)(vm, container, *args)
            for arg in (container, *args):
                certain(vm, arg)
            if host is set and name == "pop" and container:
                container.remove(first := items_of(vm, container)[0])
                return first
            if kwargs.get("key") is not None:
                kwargs["key"] = callback(vm, kwargs["key"])
            return call_host(vm, getattr(container, name), args, kwargs)
        except Undecided as signal:
            blur(vm, container, signal.unknown)
            return signal.unknown.derive() if name.startswith("pop") else None

    return run


def callback(vm: Machine, function: Value) -> Callable[..., Value]:
    """A guest function, for host code that only passes values through."""
    return lambda *args: call(vm, function, args)


def _adds(host: type, add: Callable[..., Value]) -> Callable[..., Value]:
    def run(vm: Machine, self: Value, /, *args: Value, **kwargs: Value) -> None:
        container = receiver(self, host)
        vm.touch(container)
        add(vm, container, *args, **kwargs)
        check_size(len(container), MAX_ITEMS, "items")

    return run


def _insert(vm: Machine, items: list[Value], index: Value, item: Value) -> None:
    call_host(vm, items.insert, [0 if isinstance(index, Unknown) else index, item])
    if isinstance(index, Unknown):
        blur(vm, items, index)
    elif index and (uncertain := first_maybe(vm, items)) is not None:
        blur(vm, items, uncertain)


def _update(vm: Machine, table: dict[Value, Value], source: Value = (), /, **kwargs: Value) -> None:
    update(vm, table, [*entries_of(vm, source), *keywords(vm, kwargs).items()])


def make_mapping(vm: Machine, source: Value = (), /, **kwargs: Value) -> Value:
    return make_dict(vm, [*entries_of(vm, source), *keywords(vm, kwargs).items()])


def _get(vm: Machine, self: Value, key: Value, default: Value = None) -> Value:
    if type(key) is OneOf:
        raise Undecided(key)  # so that the call is made for each option
    value = look_up(vm, receiver(self, dict), key)
    if type(value) is Maybe:
        return join([value.value, default], value.cause)
    return default if value is MISSING else value


def _pop(vm: Machine, self: Value, key: Value, default: Value = MISSING) -> Value:
    table = receiver(self, dict)
    value = get_entry(vm, table, key) if default is MISSING else _get(vm, table, key, default)
    if isinstance(key, Unknown) or key in table:
        set_item(vm, table, key)
    return value


def _setdefault(vm: Machine, self: Value, key: Value, default: Value = None) -> Value:
    value = _get(vm, self, key, default)
    set_entry(vm, receiver(self, dict), key, value)
    return value


def _view(name: str, pick: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    def view(vm: Machine, self: Value) -> Value:
        table = receiver(self, dict)
        if first_maybe(vm, table) is None:
            return getattr(dict, name)(table)
        return [like(vm, value, pick(key, sure(value))) for key, value in table.items()]

    return view


def _by_item(host: type) -> dict[str, Value]:
    return {
        "__getitem__": lambda vm, self, key: (get_entry if host is dict else get_item)(vm, receiver(self, host), key),
        "__setitem__": lambda vm, self, key, value: set_item(vm, receiver(self, host), key, value),
        "__contains__": lambda vm, self, item: has_item(vm, receiver(self, host), item),
        "__delitem__": lambda vm, self, key: set_item(vm, receiver(self, host), key),
        "__iter__": lambda vm, self: iter(iterate(vm, receiver(self, host))),
        "__len__": lambda vm, self: length(vm, receiver(self, host)),
        "copy": lambda vm, self: receiver(self, host).copy(),
        "clear": _adds(host, lambda vm, container: container.clear()),
    }


def _format(vm: Machine, template: Value, /, *args: Value, **kwargs: Value) -> Value:
    if type(template) is Text:
        return format_text(vm, template, args, kwargs)
    return format_fields(vm, plain(vm, template), args, keywords(vm, kwargs))


def _table(factory: Callable[[type, str], Value], host: type, names: str) -> dict[str, Value]:
    return {name: factory(host, name) for name in names.split()}


_SET_READS = "difference intersection isdisjoint issubset issuperset symmetric_difference union"
_extend = _adds(list, lambda vm, items, more=(): items.extend(items_of(vm, more)))
_add_all = _adds(set, lambda vm, items, *more: items.update(*(make_set(vm, items_of(vm, m)) for m in more)))

for singleton in (NoneType, EllipsisType, NotImplementedType):
    allow(singleton)
allow(int, "bit_count bit_length denominator from_bytes imag numerator real", make=_number(int, "__int__"))
allow(bool, make=_make_bool)
allow(float, "*", make=_number(float, "__float__"))
allow(complex, "*")
allow(range, "*", make=lambda vm, *args: call_host(vm, range, [plain(vm, arg) for arg in args]))
allow(slice, "*")
allow(
    bytes,
    "* -expandtabs",
    make=pure(_make_bytes),
    **_text_members(bytes),
)
allow(
    str,
    "* -expandtabs",
    make=_make_str,
    join=_join,
    __str__=lambda vm, self: unwrap(self),
    format=_format,
    format_map=lambda vm, self, named: format_fields(vm, plain(vm, self), (), named),
    **_text_members(str),
)
allow(tuple, make=lambda vm, items=(): tuple(items_of(vm, items)), **_table(_reads, tuple, "count index"))
allow(
    list,
    make=lambda vm, items=(): items_of(vm, items),
    __init__=_extend,
    extend=_extend,
    append=_adds(list, lambda vm, items, item: items.append(item)),
    insert=_adds(list, _insert),
    **_by_item(list),
    **_table(_reads, list, "count index"),
    **_table(_changes, list, "pop remove reverse sort"),
)
allow(
    set,
    also=[Set],
    make=lambda vm, items=(): make_set(vm, items_of(vm, items)),
    __init__=_add_all,
    update=_add_all,
    add=_adds(set, lambda vm, items, item: items.update(make_set(vm, [item]))),
    **_by_item(set),
    **_table(_reads, set, _SET_READS),
    **_table(_changes, set, "difference_update discard intersection_update pop remove symmetric_difference_update"),
)
allow(
    frozenset,
    also=[FrozenSet],
    make=lambda vm, items=(): FrozenSet(make_set(vm, items_of(vm, items))),
    **_table(_reads, frozenset, _SET_READS),
)
allow(
    dict,
    also=[Namespace],
    make=make_mapping,
    __init__=_adds(dict, _update),
    update=_adds(dict, _update),
    get=_get,
    pop=_pop,
    popitem=_changes(dict, "popitem"),
    setdefault=_setdefault,
    keys=_view("keys", lambda key, value: key),
    values=_view("values", lambda key, value: value),
    items=_view("items", lambda key, value: (key, value)),
    fromkeys=Native(
        lambda vm, keys, value=None: make_dict(vm, [(sure(k), like(vm, k, value)) for k in items_of(vm, keys)]),
        "fromkeys",
    ),
    **_by_item(dict),
)
for view_type in map(type, ({}.keys(), {}.values(), {}.items())):
    allow(view_type, "isdisjoint" if hasattr(view_type, "isdisjoint") else "", make=None)
