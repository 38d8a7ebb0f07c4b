"""Classes and instances of evaluated code. No host class is ever made from the repository's source."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Method, Object, Property, bind, call
from dagdocs.evaluator.values import MISSING, Namespace, Undecided, Unknown, Value

if TYPE_CHECKING:
    from dagdocs.evaluator.scopes import Scope


class Annotation(NamedTuple):
    """A type hint, kept as syntax until a library needs its value."""

    node: ast.expr
    scope: Scope


CELL = "__classcell__"


class Cell(Object):
    """What a class body knows about its class. It travels with the members, since a metaclass may make the class."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.cls: Class | None = None
        self.annotations: dict[str, Annotation] = {}


class Class(Object):
    built_in = False  # its methods act on an instance's payload
    allowed: frozenset[str] = frozenset()  # the members that `own` makes when they are first asked for

    def __init__(self, name: str, bases: Sequence[Class], members: dict[str, Value] | None = None) -> None:
        super().__init__()
        self.name = name
        self.bases = tuple(bases)
        self.members = Namespace(members or {})
        self.mro: list[Class] = [self, *_linearise(self.bases)]
        self.annotations: dict[str, Annotation] = {}
        self.subclasses: list[Class] = []
        self.library = True  # not defined in the repository
        self.meta: Class | None = next((base.meta for base in bases if base.meta), None)
        # The unknown that stands behind it or a base: its members cannot be listed.
        self.unseen: Unknown | None = next((base.unseen for base in bases if base.unseen is not None), None)
        # A model's host class, which holds the state of each instance.
        self.host_class: type[Instance] = next((b.host_class for b in bases if b.host_class is not Instance), Instance)

    def own(self, name: str) -> Value:
        return self.members.get(name, MISSING)

    def lookup(self, name: str, start: int = 0) -> Value:
        for cls in self.mro[start:] if start else self.mro:
            if name in cls.members:
                return cls.members[name]
            if name in cls.allowed:
                return cls.own(name)
        return MISSING

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in ("__name__", "__qualname__"):
            return self.name
        if (member := self.lookup(name)) is not MISSING:
            return bind(vm, member, MISSING, self)
        if self.meta and (member := self.meta.lookup(name)) is not MISSING:
            return bind(vm, member, self, self.meta)
        return self._synthesise(vm, name)

    def _synthesise(self, vm: Machine, name: str) -> Value:
        match name:
            case "__mro__" | "__bases__":
                return tuple(self.mro if name == "__mro__" else self.bases)
            case "__dict__":
                return self.members
            case "__annotations__":
                return {field: vm.evaluate(*annotation) for field, annotation in self.annotations.items()}
        if self.unseen is not None:
            return unseen_member(self.unseen, name)
        return super().attribute(vm, name) if name.startswith("__") else MISSING

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.store(self.members, name, value)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        if self.meta:
            return call(vm, self.meta.lookup("__call__"), [self, *args], kwargs)
        return self.instantiate(vm, args, kwargs)

    def instantiate(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        instance = call(vm, bind(vm, self.lookup("__new__"), MISSING, self), [self, *args], dict(kwargs))
        if isinstance(instance, Instance) and self in instance.cls.mro:
            call(vm, bind(vm, instance.cls.lookup("__init__"), instance, self), args, kwargs)
            instance.initialised()
        return instance

    def __repr__(self) -> str:
        return f"<class '{self.name}'>"


def unseen_member(owner: Unknown, name: str) -> Unknown:
    return Unknown(owner.cause, name, owner.dotted and f"{owner.dotted}().{name}")


def _linearise(bases: tuple[Class, ...]) -> list[Class]:
    """Python's C3 order of base classes. Unseen bases can make it impossible: then the first candidate is taken."""
    if len(bases) == 1:
        return bases[0].mro
    queues = [list(base.mro) for base in bases] + [list(bases)]
    order = []
    while queues := [queue for queue in queues if queue]:
        free = (queue[0] for queue in queues if not any(queue[0] in other[1:] for other in queues))
        head = next(free, queues[0][0])
        order.append(head)
        queues = [[cls for cls in queue if cls is not head] for queue in queues]
    return order


class Instance(Object):
    """An instance of an evaluated class. When host code compares, hashes or prints it, that class's methods run."""

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__()
        self.vm = vm
        self.cls = cls
        self.name = cls.name
        self.attrs = Namespace()
        self.attrs.inherited = cls.lookup
        self.payload: Value = MISSING  # the value of an instance of a subclass of `str`, `dict` and the like

    def initialised(self) -> None:
        """A model's hook: the outermost `__init__` has returned."""

    def lacks(self, name: str) -> bool:
        """Whether a member that its class does not show is surely absent. A model may know that of some."""
        return self.cls.unseen is None

    def is_surely_no(self, cls: Class) -> bool:
        """A model's hook: whether it is no instance of a class to which unseen bases might relate it."""
        return False

    def attribute(self, vm: Machine, name: str) -> Value:
        member = self.cls.lookup(name)
        if name in self.attrs and type(member) is not Property:
            return self.attrs[name]
        if member is not MISSING:
            return bind(vm, member, self, self.cls)
        if name == "__dict__":
            return self.attrs
        if (fallback := self.special("__getattr__")) is not MISSING:
            return call(vm, fallback, [name])
        return MISSING if self.cls.unseen is None or self.lacks(name) else unseen_member(self.cls.unseen, name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if (setter := self.special("__setattr__")) is not MISSING:
            call(vm, setter, [name, value])
        else:
            self.assign_plainly(name, value)

    def assign_plainly(self, name: str, value: Value) -> None:
        member = self.cls.lookup(name)
        if type(member) is Property:
            if member.setter is None:
                raise self.vm.error(AttributeError, f"property '{name}' of '{self.name}' object has no setter")
            call(self.vm, member.setter, [self, value])
        elif isinstance(member, Instance) and (setter := member.special("__set__")) is not MISSING:
            call(self.vm, setter, [self, value])
        elif name == "__dict__":
            self._adopt(unwrap(value))
        else:
            self.vm.store(self.attrs, name, value)

    def _adopt(self, entries: Value) -> None:
        """`self.__dict__ = entries`. After `self.__dict__ = self`, a dict's entries and attributes are the same."""
        self.vm.touch(self.attrs)
        self.attrs.update(entries)
        if entries is self.payload:
            self.payload = self.attrs

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        if (method := self.special("__call__")) is not MISSING:
            return call(vm, method, args, kwargs)
        if self.cls.unseen is not None and not self.lacks("__call__"):
            return call(vm, unseen_member(self.cls.unseen, "__call__"), args, kwargs)
        raise vm.error(TypeError, f"'{self.name}' object is not callable")

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        getter = self.special("__get__")
        if getter is MISSING:
            return self
        return call(vm, getter, [None if instance is MISSING else instance, owner])

    def special(self, name: str) -> Value:
        """A special method that a class defines. Those of built-in bases act on the payload instead."""
        for cls in self.cls.mro:
            if name in cls.members and not cls.built_in:
                return bind(self.vm, cls.members[name], self, self.cls)
        return MISSING

    def _forward(self, name: str, default: Callable[[], Value], *args: Value) -> Value:
        if (method := self.special(name)) is not MISSING:
            result = call(self.vm, method, args)
            if isinstance(result, Unknown):
                raise Undecided(result)
            return result
        if self.payload is not MISSING and hasattr(self.payload, name):
            return getattr(self.payload, name)(*map(unwrap, args))
        return default()

    def _no_text(self) -> str:
        raise Undecided(self.vm.unknown(f"the text of a `{self.name}` is not known"))

    def __eq__(self, other: object) -> Value:
        return self._forward("__eq__", lambda: self is other or NotImplemented, other)

    def __hash__(self) -> int:
        if isinstance(self.payload, list | dict | set):
            raise TypeError(f"unhashable type: '{self.name}'")
        return int(self._forward("__hash__", lambda: self.serial))

    def __lt__(self, other: object) -> Value:
        return self._forward("__lt__", lambda: NotImplemented, other)

    def __gt__(self, other: object) -> Value:
        return self._forward("__gt__", lambda: NotImplemented, other)

    def __repr__(self) -> str:
        return str(self._forward("__repr__", self._no_text))

    def __str__(self) -> str:
        if self.payload is not MISSING and not isinstance(self.payload, str) and self.special("__str__") is MISSING:
            return repr(self) if self.special("__repr__") is not MISSING else str(self.payload)
        return str(self._forward("__str__", self.__repr__))

    def __format__(self, spec: str) -> str:
        if self.special("__format__") is MISSING and (not spec or not isinstance(self.payload, int | float)):
            return format(str(self), spec)
        return str(self._forward("__format__", str, spec))

    def truth(self) -> bool:
        """Its truth for evaluated code. There is no `__bool__`, so that host code can test for None with `if`."""
        return bool(self._forward("__bool__", lambda: self._forward("__len__", lambda: True)))


class Intercepted(Instance):
    """An instance of a class with its own `__getattribute__`."""

    def attribute(self, vm: Machine, name: str) -> Value:
        return call(vm, self.special("__getattribute__"), [name])


def unwrap(value: Value) -> Value:
    """The built-in value inside an instance of a subclass of a built-in type; any other value as it is."""
    return value.payload if isinstance(value, Instance) and value.payload is not MISSING else value


def special(vm: Machine, value: Value, name: str) -> Value:
    """A special method that evaluated code or a model defines for a value, else MISSING."""
    if isinstance(value, Instance):
        return value.special(name)
    if isinstance(value, Class) and value.meta and (member := value.meta.lookup(name)) is not MISSING:
        return Method(member, value)
    return MISSING


class Super(Object):
    name = "super"

    def __init__(self, cls: Class, receiver: Value) -> None:
        super().__init__()
        self.cls = cls
        self.receiver = receiver

    def attribute(self, vm: Machine, name: str) -> Value:
        receiver = self.receiver
        on_class = isinstance(receiver, Class) and self.cls in receiver.mro
        owner: Value = receiver
        if not on_class:
            owner = receiver.meta if isinstance(receiver, Class) else receiver.cls
        member = owner.lookup(name, owner.mro.index(self.cls) + 1)
        if member is not MISSING:
            return bind(vm, member, MISSING if on_class else receiver, owner)
        if owner.unseen is not None:
            return unseen_member(owner.unseen, name)
        return super().attribute(vm, name) if name.startswith("__") else MISSING
