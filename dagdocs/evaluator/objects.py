"""What evaluated code can call, and how a call is made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from msgspec.structs import replace

from dagdocs.evaluator.branches import each
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import MISSING, Cause, OneOf, Undecided, Unknown, UnseenCall, Value

Args = Sequence[Value]
Keywords = dict[str, Value]
_serials = count(1)


class Object:
    """A value that is not plain data. Evaluated code reaches it through these four methods alone."""

    name = "object"

    def __init__(self) -> None:
        self.serial = next(_serials)  # orders sets

    def attribute(self, vm: Machine, name: str) -> Value:
        """An attribute, or MISSING if there certainly is none."""
        if name in ("__name__", "__qualname__"):
            return self.name
        return vm.unknown(f"dagdocs does not model `{self.name}.{name}`")

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        """Set an attribute. Objects that files share ignore this."""

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return vm.unknown(f"dagdocs does not model calls of `{self.name}`")

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        """What this gives as a member of the class `owner`, looked up on `instance` (MISSING: on the class)."""
        return self

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Method(Object):
    def __init__(self, function: Value, receiver: Value) -> None:
        self.serial = 0
        self.function = function
        self.receiver = receiver
        self.name = getattr(function, "name", "method")

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in ("__self__", "__func__"):
            return self.receiver if name == "__self__" else self.function
        return self.function.attribute(vm, name) if isinstance(self.function, Object) else super().attribute(vm, name)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, self.function, [self.receiver, *args], kwargs)


class Native(Object):
    """A host function of the machine and guest values. If it meets an unknown, or fails, its result is unknown.

    One that has `effects` on a graph leaves a doubt in that case, since its result may never be looked at.
    """

    def __init__(self, run: Callable[..., Value], name: str = "", *, binds: bool = False, effects: bool = False):
        super().__init__()
        self.run = run
        self.name = name or run.__name__
        self.binds = binds
        self.effects = effects

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        try:
            return self.run(vm, *args, **kwargs)
        except Undecided as signal:
            unknown = signal.unknown
        except (RecursionError, MemoryError):
            raise
        except Exception as error:
            unknown = Unknown(vm.excuse(error, f"this call of `{self.name}`"))
        vm.may_fail(unknown.cause)
        if self.effects:
            vm.add_doubt(unknown.cause)
        elif type(unknown) is OneOf and any(value is unknown for value in (*args, *kwargs.values())):
            return each(vm, unknown, lambda option: self._invoke_with(vm, args, kwargs, unknown, option))
        vm.hand_over(self.name, args, kwargs)
        return unknown.derive()

    def _invoke_with(self, vm: Machine, args: Args, kwargs: Keywords, old: Value, new: Value) -> Value:
        keywords = {name: new if value is old else value for name, value in kwargs.items()}
        return self.invoke(vm, [new if value is old else value for value in args], keywords)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return Method(self, instance) if self.binds and instance is not MISSING else self


class Property(Object):
    name = "property"

    def __init__(self, getter: Value = None, setter: Value = None) -> None:
        super().__init__()
        self.getter = getter
        self.setter = setter

    def attribute(self, vm: Machine, name: str) -> Value:
        match name:
            case "setter":
                return Native(lambda vm, setter: Property(self.getter, setter), name)
            case "getter":
                return Native(lambda vm, getter: Property(getter, self.setter), name)
            case "deleter":
                return Native(lambda vm, _: self, name)
            case "fget" | "fset":
                return self.getter if name == "fget" else self.setter
        return super().attribute(vm, name)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self if instance is MISSING else call(vm, self.getter, [instance])


class Computed(Property):
    """A property that an instance's own attribute overrides."""


class StaticMethod(Object):
    def __init__(self, function: Value) -> None:
        super().__init__()
        self.function = function

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, self.function, args, kwargs)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self.function


class ClassMethod(StaticMethod):
    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        if isinstance(self.function, Property):
            return call(vm, self.function.getter, [owner])
        return Method(self.function, owner)


def bind(vm: Machine, member: Value, instance: Value, owner: Value) -> Value:
    return member.bound_to(vm, instance, owner) if isinstance(member, Object) else member


def call(vm: Machine, callee: Value, args: Args = (), kwargs: Keywords | None = None) -> Value:
    kwargs = kwargs or {}
    if isinstance(callee, Object):
        return callee.invoke(vm, args, kwargs)
    if type(callee) is OneOf:
        return each(vm, callee, lambda option: call(vm, option, args, dict(kwargs)))
    if isinstance(callee, Unknown):
        return _call_unknown(vm, callee, args, kwargs)
    raise vm.error(TypeError, f"'{type(callee).__name__}' object is not callable")


def _call_unknown(vm: Machine, callee: Unknown, args: Args, kwargs: Keywords) -> Value:
    for library in vm.libraries:
        if (result := library.intercept(vm, callee, args, kwargs)) is not MISSING:
            return result
    vm.may_fail(called_here(vm, callee))
    if callee.cause.kind == "unseen":
        _may_fill(vm, [*args, *kwargs.values()], called_here(vm, callee))
    if not callee.dotted:
        return callee.derive()
    name = callee.dotted.rpartition(".")[2]
    is_class = name[:1].isupper() and not name.isupper()  # by convention
    return unseen_result(vm, callee, args, kwargs, is_class)


def unseen_result(vm: Machine, callee: Unknown, args: Args, kwargs: Keywords, is_class: bool) -> Unknown:
    """What a call of something with an import path gives. A class gives an object, which is never false."""
    result = Unknown(called_here(vm, callee), callee.label, f"{callee.dotted}()")
    result.call = UnseenCall(str(callee.dotted), tuple(args), kwargs, callee.call)
    if is_class:
        result.present = result.truthy = True
    return result


def _may_fill(vm: Machine, arguments: Args, cause: Cause) -> None:
    """An empty list or dict is usually given to a private library for it to fill."""
    for argument in arguments:
        if type(argument) in (list, dict) and not argument:
            vm.touch(argument)
            items = vm.maybe(Unknown(cause, "item"), cause, repeated=True)
            if type(argument) is list:
                argument.append(items)
            else:
                argument[Unknown(cause, "key")] = items


def called_here(vm: Machine, callee: Unknown) -> Cause:
    """The cause of an unknown, moved from the line that imports it to the line that uses it."""
    return replace(callee.cause, place=vm.place) if callee.dotted and "(" not in callee.dotted else callee.cause
