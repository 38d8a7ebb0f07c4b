"""What the models of libraries are made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import attrgetter
from types import FunctionType
from typing import NoReturn

from dagdocs.evaluator import builtin_types  # noqa: F401  (it allows the built-in types)
from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.gate import HostType, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Computed, Native, call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import CauseKind, Undecided, Unknown, Value


class PerFile:
    """A member that evaluated code can change, or that depends on the file being read."""

    def __init__(self, make: Callable[[Machine], Value]) -> None:
        self._make = make

    def of(self, vm: Machine) -> Value:
        return vm.once(self, lambda: self._make(vm))


class Model(PerFile):
    """A library's class. Its functions take the machine and the receiver; an instance's state is in its `attrs`.

    Members that the model lacks are unknown, unless it is `whole`.
    """

    def __init__(self, name: str, /, *bases: Value, whole: bool = False, meta: Model | None = None, **own: Value):
        def make(vm: Machine) -> Class:
            parents = [base.of(vm) if isinstance(base, PerFile) else base for base in bases]
            cls = Class(name, parents or [OBJECT], methods(own))
            cls.meta = meta.of(vm) if meta else cls.meta
            if not whole:
                cls.unseen = vm.unknown(f"dagdocs does not model all of `{name}`")
            return cls

        super().__init__(make)

    def new(self, vm: Machine, /, **attrs: Value) -> Instance:
        instance = Instance(vm, self.of(vm))
        instance.attrs.update(attrs)
        return instance

    def made(self, vm: Machine, value: Value) -> bool:
        return isinstance(value, Instance) and self.of(vm) in value.cls.mro


def methods(table: Mapping[str, Value]) -> dict[str, Value]:
    return {name: Native(m, name, binds=True) if type(m) is FunctionType else m for name, m in table.items()}


def exports(modules: str, table: Mapping[str, Value] = {}, /, **more: Value) -> dict[str, Value]:
    """Members by full name, in each of `modules`. Functions take the machine first."""
    found = {name: Native(m, name) if type(m) is FunctionType else m for name, m in {**table, **more}.items()}
    return {f"{module}.{name}": member for module in modules.split() for name, member in found.items()}


def delegated(module: object, names: str) -> dict[str, Value]:
    """Pure functions and constants of a host module, as they are."""
    found = {name: getattr(module, name) for name in names.split() if hasattr(module, name)}
    return {name: pure(member, name) if callable(member) else member for name, member in found.items()}


def stored(names: str) -> dict[str, Value]:
    """Members for attributes that a host type keeps on its instances."""
    return {name: Computed(pure(attrgetter(name), name)) for name in names.split()}


def each_of(names: str, member: Value) -> dict[str, Value]:
    return dict.fromkeys(names.split(), member)


def marker(name: str, *bases: Class, make: Value = None, **own: Value) -> HostType:
    """A class without state, which files can therefore share."""
    cls = HostType(type(name, (), {}), list(bases or [OBJECT]), make, (), methods(own))
    cls.built_in = False
    return cls


def nothing(vm: Machine, /, *args: Value, **kwargs: Value) -> None:
    pass


def itself(vm: Machine, value: Value, /, *args: Value, **kwargs: Value) -> Value:
    return value


def transparent(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
    """Makes a decorator that changes nothing."""
    return Native(itself)


def unknowable(reason: str, remedy: str | None = None, kind: CauseKind = "runtime") -> Callable[..., Value]:
    """A function whose result is unknown, but not None."""

    def run(vm: Machine, /, *args: Value, **kwargs: Value) -> Unknown:
        unknown = vm.unknown(reason, remedy, kind=kind)
        unknown.present = True
        return unknown

    return run


def give_up(vm: Machine, what: str) -> NoReturn:
    raise Undecided(vm.unknown(f"dagdocs does not model {what}"))


def decided(vm: Machine, value: Value) -> bool:
    """A value's truth. Raises `Undecided` if it is not known."""
    if isinstance(answer := truth(vm, value), Unknown):
        raise Undecided(answer)
    return answer


def send(vm: Machine, receiver: Value, name: str, /, *args: Value, **kwargs: Value) -> Value:
    """Call a method."""
    return call(vm, get_attribute(vm, receiver, name), args, kwargs)
