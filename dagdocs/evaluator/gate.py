"""The gate between evaluated code and host code: which types and members it may use, and what may cross."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, ValuesView
from copy import copy
from types import ClassMethodDescriptorType
from typing import Any

from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.limits import MAX_ITEMS, MAX_TEXT, check_size
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Args, Computed, Keywords, Method, Native, Object, call
from dagdocs.evaluator.values import MISSING, FrozenSet, Set, Undecided, Unknown, Value

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
TYPES: dict[type, HostType] = {}


class HostType(Class):
    """A host type, with the members that are allowed. Files share it, so they cannot change it."""

    def __init__(self, host: type, bases: list[Class], make: Value, allowed: Iterable[str], members: dict[str, Value]):
        super().__init__(host.__name__, bases, members)
        self.host = host
        self.make = make
        self.args: tuple[Value, ...] = ()
        self.allowed = frozenset(allowed)
        self.built_in = not issubclass(host, BaseException)

    def with_args(self, key: Value) -> HostType:
        """What `list[int]` gives: the same type, which remembers its arguments."""
        alias = copy(self)
        alias.__class__ = Alias
        alias.args = key if type(key) is tuple else (key,)
        return alias

    def own(self, name: str) -> Value:
        if name not in self.members and name in self.allowed:
            self.members[name] = _member(self.host, name)
        return self.members.get(name, MISSING)

    def attribute(self, vm: Machine, name: str) -> Value:
        value = MISSING if name == "__dict__" else super().attribute(vm, name)
        if value is MISSING and not self._is_taken_for_its_module(name):
            return Object.attribute(self, vm, name)
        return value

    def _is_taken_for_its_module(self, name: str) -> bool:
        """As in `datetime.timedelta` after `from datetime import datetime`. Another name may be of a newer Python."""
        is_namesake = self.host.__module__ == self.name and not name.startswith("_")
        return is_namesake and hasattr(sys.modules[self.name], name) and not hasattr(self.host, name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        pass

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, self.make, args, kwargs) if self.make else super().invoke(vm, args, kwargs)


class Alias(HostType):
    """A type with arguments, which equals any other spelling of itself."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alias) and (self.host, self.args) == (other.host, other.args)

    def __hash__(self) -> int:
        return hash(self.host)


def allow(host: type, names: str = "", *, make: Value = MISSING, also: Iterable[type] = (), **own: Value) -> HostType:
    """Let evaluated code use a type: the members in `names` as they are, those in `own` as given.

    `names` is "*" for all public members, "* -a -b" for all but some. Functions in `own` take the machine and the
    receiver. `make` is the constructor, by default the type's own. Values of the types in `also` count as this type.
    """
    words = names.split()
    allowed = {name for name in dir(host) if name[0] != "_" and f"-{name}" not in words} if "*" in words else words
    members = {name: Native(m, name, binds=True) if inspect.isfunction(m) else m for name, m in own.items()}
    if make is MISSING:
        make = pure(host)
    elif inspect.isfunction(make):
        make = Native(make, host.__name__)
    if make:
        members = {"__new__": Native(_payload_maker(make), "__new__"), **members}
    known: list[Class] = [TYPES[base] for base in host.__mro__[1:] if base in TYPES]
    TYPES.update(dict.fromkeys([host, *also], HostType(host, known[:1], make, allowed, members)))
    return TYPES[host]


def _payload_maker(make: Value) -> Callable[..., Value]:
    def new(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Value:
        instance = cls.host_class(vm, cls)
        mutable = any(isinstance(base, HostType) and base.host.__hash__ is None for base in cls.mro)
        instance.payload = call(vm, make) if mutable else call(vm, make, args, kwargs)
        return instance.payload if isinstance(instance.payload, Unknown) else instance

    return new


def _member(host: type, name: str) -> Value:
    static = inspect.getattr_static(host, name)
    if isinstance(static, staticmethod | classmethod | ClassMethodDescriptorType):
        return pure(getattr(host, name))
    if callable(static):
        return pure(static, name, binds=True)
    if hasattr(static, "__get__"):
        return Computed(pure(static.__get__, name))
    return static


def pure(function: Callable[..., Any], name: str = "", *, binds: bool = False) -> Native:
    """A host function that has no effects. It gets copies of known, plain values; otherwise its result is unknown."""

    def run(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
        return call_host(vm, function, [plain(vm, arg) for arg in args], {k: plain(vm, v) for k, v in kwargs.items()})

    return Native(run, name or function.__name__, binds=binds)


def call_host(vm: Machine, function: Callable[..., Any], args: Args, kwargs: Keywords | None = None) -> Value:
    """Call host code, whose exceptions become those of the evaluated code."""
    try:
        result = function(*args, **kwargs or {})
    except (RecursionError, MemoryError):
        raise
    except Exception as error:
        raise rebuilt(vm, error, [*args, *(kwargs or {}).values()]) from None
    return admit(vm, result)


def rebuilt(vm: Machine, error: Exception, operands: Args) -> Raised:
    """A host exception as a guest one. One that an unknown or a guest object may have caused is not certain."""
    if isinstance(error, TypeError | AttributeError):
        for operand in operands:
            for item in operand[:1000] if type(operand) in (list, tuple) else [operand]:
                if isinstance(item, Unknown):
                    raise Undecided(item)
                if isinstance(item, Object):
                    raise Undecided(vm.unknown(f"dagdocs does not model this use of a `{item.name}`"))
    return Raised(vm.site, type(error), str(error))


def admit(vm: Machine, value: Value) -> Value:
    """Check what host code returns."""
    kind = type(value)
    if kind is str or kind is bytes:
        check_size(len(value), MAX_TEXT, "characters")
    elif kind is list or kind is tuple:
        check_size(len(value), MAX_ITEMS, "items")
    elif kind is set or kind is frozenset:
        return Set(value) if kind is set else FrozenSet(value)
    elif kind not in TYPES and not isinstance(value, (Object, Unknown)):
        if isinstance(value, Iterator):
            return metered(vm, value)
        return vm.unknown(f"dagdocs does not model values of type `{kind.__name__}`")
    return value


def metered(vm: Machine, items: Iterator[Value]) -> Iterator[Value]:
    """A host iterator that cannot run for ever."""
    try:
        for item in items:
            vm.charge(1)
            yield item
    except (RecursionError, MemoryError):
        raise
    except Exception as error:
        raise rebuilt(vm, error, []) from None


def plain(vm: Machine, value: Value) -> Value:
    """A deep copy in host terms. Raises `Undecided` if any part of it is not known."""
    kind = type(value)
    if kind in ATOMS:
        return value
    if isinstance(value, Unknown):
        raise Undecided(value)
    if isinstance(value, Object):
        return _plain_object(vm, value)
    if isinstance(value, dict):
        vm.charge(1 + len(value) // 10)
        return {plain(vm, key): plain(vm, item) for key, item in value.items()}
    if kind in (list, tuple, Set, FrozenSet):
        vm.charge(1 + len(value) // 10)
        return kind([plain(vm, item) for item in value])
    if kind is range:
        check_size(len(value[: MAX_ITEMS + 1]), MAX_ITEMS, "items")
    elif isinstance(value, (Iterator, KeysView, ValuesView, ItemsView)):
        return [plain(vm, item) for item in value]
    return value


def _plain_object(vm: Machine, value: Object) -> Value:
    if not isinstance(value, Instance):
        return lambda *args, **kwargs: plain(vm, call(vm, value, [admit(vm, arg) for arg in args], kwargs))
    if value.payload is not MISSING:
        return plain(vm, value.payload)
    if (path := value.special("__fspath__")) is not MISSING:
        return plain(vm, call(vm, path))
    raise Undecided(vm.unknown(f"a `{value.name}` is given to a library"))


def host_attribute(vm: Machine, value: Value, name: str) -> Value:
    """A member of plain data, if the gate allows it."""
    cls = TYPES.get(type(value))
    is_reachable = not name.startswith("__") or name in _DUNDERS
    member = cls.lookup(name) if cls and is_reachable else MISSING
    if type(member) is Native and member.binds:
        return Method(member, value)
    if member is not MISSING:
        return member.bound_to(vm, value, cls) if isinstance(member, Object) else member
    if cls is None or name in dir(value):
        return vm.unknown(f"dagdocs does not model `{type(value).__name__}.{name}`")
    return MISSING


_DUNDERS = {"__getitem__", "__setitem__", "__delitem__", "__contains__", "__iter__", "__len__", "__enter__", "__exit__"}


def exception_type(host: type[BaseException]) -> HostType:
    """The class of an exception that host code may raise."""
    if host not in TYPES:
        bases: list[Class] = [exception_type(base) for base in host.__bases__ if issubclass(base, BaseException)]
        TYPES[host] = HostType(host, bases, None, (), {})
    return TYPES[host]


def is_raised(error: Raised, kind: type[BaseException]) -> bool:
    if isinstance(error.value, Instance):
        return exception_type(kind) in error.value.cls.mro
    return isinstance(error.value, type) and issubclass(error.value, kind)


def receiver(value: Value, kind: type) -> Value:
    """The host value that a method of the type `kind` works on."""
    value = unwrap(value)
    if not isinstance(value, kind):
        raise TypeError(f"not a {kind.__name__}")
    return value
