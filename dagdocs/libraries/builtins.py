"""Python's built-in names."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from dagdocs.evaluator.attributes import find_attribute, get_attribute, is_instance, is_subclass, set_attribute
from dagdocs.evaluator.builtin_types import callback
from dagdocs.evaluator.classes import Class, Instance, special
from dagdocs.evaluator.containers import (
    certain,
    first_maybe,
    items_of,
    iterate,
    length,
    like,
    order_guess,
    set_item,
    sure,
)
from dagdocs.evaluator.expressions import SUPER, ScopedNative
from dagdocs.evaluator.gate import TYPES, call_host, exception_type, is_raised, plain, pure
from dagdocs.evaluator.limits import MAX_BITS, check_size
from dagdocs.evaluator.loops import guarded
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import ClassMethod, Native, Object, Property, StaticMethod, call
from dagdocs.evaluator.operators import binary, truth
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.strings import to_text
from dagdocs.evaluator.values import MISSING, Maybe, Undecided, Unknown, Value
from dagdocs.libraries.kit import send


def over_items(function: Callable[..., Any]) -> Native:
    """A function that only passes items through, or compares them. It needs to know which items there are."""

    def run(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
        if kwargs.get("key") is not None:
            kwargs["key"] = callback(vm, kwargs["key"])
        return call_host(vm, function, [certain(vm, items_of(vm, args[0]))] if len(args) == 1 else args, kwargs)

    return Native(run, function.__name__)


def _sorted(vm: Machine, items: Value, /, **options: Value) -> Value:
    is_new, is_set = order_guess(vm) not in vm.guesses, isinstance(items, set | frozenset)
    items = items_of(vm, items)
    if options.get("key") is None and ((is_set and is_new) or all(type(item) is PurePosixPath for item in items)):
        vm.guesses.pop(order_guess(vm), None)  # the order in which they came is lost, so it needs no trial
    call(vm, TYPES[list].own("sort"), [items], options)
    return items


def _enumerate(vm: Machine, iterable: Value, start: Value = 0) -> Iterator[Value]:
    index = start
    for item in iterate(vm, iterable):
        if type(item) is Maybe:
            index = Unknown(item.cause, "index")
        yield like(vm, item, (index, sure(item)))
        index = index.derive() if isinstance(index, Unknown) else index + 1


def _zip(vm: Machine, *iterables: Value, strict: Value = False) -> Iterator[Value]:
    rows = call_host(
        vm, zip, [iterate(vm, iterable) for iterable in iterables], {"strict": strict is True and not vm.has_maybes}
    )
    for row in rows:
        if (uncertain := first_maybe(vm, row)) is not None:  # from here on, which items meet is not known
            yield vm.maybe(tuple(uncertain.derive() for _ in row), uncertain.cause, repeated=True)
            return
        yield row


def for_each(vm: Machine, items: Iterable[Value], produce: Callable[[Value], Iterator[Value]]) -> Iterator[Value]:
    for item in items:
        vm.charge(1)
        yield from guarded(vm, item, produce(item.value)) if type(item) is Maybe else produce(item)


def _map(vm: Machine, function: Value, *iterables: Value) -> Iterator[Value]:
    return for_each(vm, _zip(vm, *iterables), lambda row: (call(vm, function, args) for args in [row]))


def _filter(vm: Machine, function: Value, iterable: Value) -> Iterator[Value]:
    def keep(item: Value) -> Iterator[Value]:
        answer = truth(vm, item if function is None else call(vm, function, [item]))
        if answer is not False:
            yield vm.maybe(item, answer.cause) if isinstance(answer, Unknown) else item

    return for_each(vm, iterate(vm, iterable), keep)


def _quantifier(deciding: bool) -> Callable[[Machine, Value], Value]:
    """`any`, which one true item decides, or `all`, which one false item does."""

    def run(vm: Machine, iterable: Value) -> Value:
        result: Value = not deciding
        for item in iterate(vm, iterable):
            answer = truth(vm, item)
            if answer is deciding:
                return deciding
            result = answer.derive() if isinstance(answer, Unknown) else result
        return result

    return run


def _sum(vm: Machine, iterable: Value, start: Value = 0) -> Value:
    for item in certain(vm, items_of(vm, iterable)):
        vm.charge(1)
        start = binary(vm, "add", start, item)
    return start


def _iter(vm: Machine, value: Value) -> Value:
    return value if special(vm, value, "__next__") is not MISSING else call_host(vm, iter, [iterate(vm, value)])


def _next(vm: Machine, iterator: Value, default: Value = MISSING) -> Value:
    method = special(vm, iterator, "__next__")
    try:
        with vm.trying():
            item = call_host(vm, next, [certain(vm, iterator)]) if method is MISSING else call(vm, method)
    except Raised as error:
        if default is MISSING or not is_raised(error, StopIteration):
            raise
        return default
    return item.derive() if type(item) is Maybe else item


def _reversed(vm: Machine, value: Value) -> Value:
    method = special(vm, value, "__reversed__")
    return call_host(vm, reversed, [items_of(vm, value)]) if method is MISSING else call(vm, method)


def _getattr(vm: Machine, value: Value, name: Value, default: Value = MISSING) -> Value:
    name = plain(vm, name)
    return get_attribute(vm, value, name) if default is MISSING else find_attribute(vm, value, name, default)


def _hasattr(vm: Machine, value: Value, name: Value) -> Value:
    if isinstance(value, Unknown):
        raise Undecided(value)
    if not isinstance(value, Instance) and plain(vm, name) == "__call__":
        return _callable(vm, value)
    if not isinstance(value, Object):
        return plain(vm, name) in dir(value)
    found = find_attribute(vm, value, plain(vm, name))
    is_set = isinstance(value, Instance) and name in value.attrs
    return found.derive() if isinstance(found, Unknown) and not is_set else found is not MISSING


def _setattr(vm: Machine, target: Value, name: Value, value: Value) -> None:
    set_attribute(vm, target, name.shown if isinstance(name, Unknown) else plain(vm, name), value)


def _callable(vm: Machine, value: Value) -> Value:
    if isinstance(value, Unknown):
        raise Undecided(value)
    if isinstance(value, Instance):
        if value.cls.unseen is not None:
            return _hasattr(vm, value, "__call__")
        return value.special("__call__") is not MISSING
    return isinstance(value, Object) and not isinstance(value, Module | Property)


def _dir(vm: Machine, value: Value) -> Value:
    if isinstance(value, Module):
        return sorted(value.all_names())
    cls, own = (value.cls, value.attrs) if isinstance(value, Instance) else (certain(vm, value), {})
    if not isinstance(cls, Class) or any(base.library for base in cls.mro[:-1]):
        return vm.unknown("the members of a library's class are not known")
    return sorted({*own, *(name for base in cls.mro[:-1] for name in base.members)})


def _vars(vm: Machine, scope: Scope, *of: Value) -> Value:
    return get_attribute(vm, of[0], "__dict__") if of else scope.locals(vm)


def _round(number: Value, ndigits: int | None = None) -> Value:
    check_size(-(ndigits or 0), MAX_BITS, "bits")
    return round(number, ndigits)


def _print(vm: Machine, /, *args: Value, sep: Value = " ", end: Value = "\n", file: Value = None, **_: Value) -> None:
    if isinstance(file, Instance):
        text = send(vm, " " if sep is None else sep, "join", [to_text(vm, arg, "s") for arg in args])
        send(vm, file, "write", binary(vm, "add", text, end))


def _delattr(vm: Machine, target: Value, name: Value) -> None:
    set_item(vm, get_attribute(vm, target, "__dict__"), name)


def _exit(vm: Machine, code: Value = None) -> None:
    raise vm.error(SystemExit, "the file ends the process that imports it")


def _constructor(make: Callable[..., Object], name: str) -> Native:
    return Native(lambda vm, /, *args, **kwargs: make(*args, **kwargs), name)


_NAMES: dict[str, Value] = {
    **{host.__name__: TYPES[host] for host in (bool, bytes, complex, dict, float, frozenset, int, list, object)},
    **{host.__name__: TYPES[host] for host in (range, set, slice, str, tuple, type)},
    **{name: pure(getattr(builtins, name)) for name in "abs bin chr divmod hex oct ord".split()},
    **{
        name: exception_type(host)
        for name, host in vars(builtins).items()
        if isinstance(host, type) and issubclass(host, BaseException)
    },
    "all": Native(_quantifier(False), "all"),
    "any": Native(_quantifier(True), "any"),
    "ascii": Native(lambda vm, value: to_text(vm, value, "a"), "ascii"),
    "callable": Native(_callable, "callable"),
    "classmethod": _constructor(ClassMethod, "classmethod"),
    "delattr": Native(_delattr, "delattr"),
    "exit": Native(_exit, "exit"),
    "quit": Native(_exit, "quit"),
    "dir": Native(_dir, "dir"),
    "enumerate": Native(_enumerate, "enumerate"),
    "filter": Native(_filter, "filter"),
    "format": Native(lambda vm, value, spec="": to_text(vm, value, None, spec), "format"),
    "getattr": Native(_getattr, "getattr"),
    "globals": ScopedNative(lambda vm, scope: scope.module.scope.names, "globals"),
    "hasattr": Native(_hasattr, "hasattr"),
    "isinstance": Native(is_instance, "isinstance"),
    "issubclass": Native(is_subclass, "issubclass"),
    "iter": Native(_iter, "iter"),
    "len": Native(length, "len"),
    "locals": ScopedNative(lambda vm, scope: scope.locals(vm), "locals"),
    "map": Native(_map, "map"),
    "max": over_items(max),
    "min": over_items(min),
    "next": Native(_next, "next"),
    "pow": Native(lambda vm, base, exp: binary(vm, "pow", base, exp), "pow"),
    "print": Native(_print, "print"),
    "property": _constructor(lambda fget=None, fset=None, fdel=None, doc=None: Property(fget, fset), "property"),
    "repr": Native(lambda vm, value: to_text(vm, value, "r"), "repr"),
    "reversed": Native(_reversed, "reversed"),
    "round": pure(_round, "round"),
    "setattr": Native(_setattr, "setattr", effects=True),
    "sorted": Native(_sorted, "sorted"),
    "staticmethod": _constructor(StaticMethod, "staticmethod"),
    "sum": Native(_sum, "sum"),
    "super": SUPER,
    "vars": ScopedNative(_vars, "vars"),
    "zip": Native(_zip, "zip"),
    "Ellipsis": ...,
    "NotImplemented": NotImplemented,
    "__debug__": True,
}
_UNMODELLED = {*dir(builtins), "__builtins__", "__spec__", "__loader__", "help"} - {*_NAMES, "None", "True", "False"}
_NAMES |= {
    name: Native(lambda vm, /, *a, _n=name, **k: vm.unknown(f"dagdocs does not model `{_n}`"), name)
    for name in _UNMODELLED
}

MEMBERS = {f"builtins.{name}": member for name, member in _NAMES.items()}
