"""How a task's function is called: with which values, whether that is worth doing, and when it has been done before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from dagdocs.evaluator.containers import first_maybe
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, Method, Object, call
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import MISSING, REST, Maybe, OneOf, Text, Unknown, Value, join
from dagdocs.extract.code import fingerprint
from dagdocs.libraries.functions import innermost
from dagdocs.model import Place

if TYPE_CHECKING:
    from dagdocs.extract.bodies.machine import BodyMachine

MAX_PARTS = 5000  # of an argument that is looked into
# The built-ins that neither call their arguments nor open anything.
_INERT = frozenset("abs bool dict enumerate float int len list print range repr round set str sum tuple zip".split())


def substituted(value: Value, change: Callable[[Value], Value]) -> Value:
    """A copy of plain containers, with each other value changed. A huge one is changed as a whole."""

    def copied(part: Value) -> Value:
        kind = type(part)
        if kind is dict:
            return {key: copied(item) for key, item in part.items()}
        if kind is list or kind is tuple:
            return kind(map(copied, part))
        if kind is OneOf:
            return join(map(copied, part.options), part.cause)
        if kind is Maybe:
            return Maybe(copied(part.value), part.cause, part.condition, part.repeated)
        return change(part)

    return change(value) if _is_huge(value) else copied(value)


def frozen(value: Value) -> object:
    """Equal for values that a body cannot tell apart. Runs no evaluated code."""

    def key(part: Value) -> object:
        kind = type(part)
        if kind in ATOMS:
            return kind, part
        if kind in (dict, list, tuple, Method):
            return kind, tuple(map(key, _parts(part)))
        return (kind, part.shown, part.dotted, part.call) if kind in (Unknown, Text) else _Identity(part)

    return _Identity(value) if _is_huge(value) else key(value)


def _parts(value: Value) -> Sequence[Value]:
    kind = type(value)
    if kind is dict:
        return [*value, *value.values()]
    if kind is Method:
        return [value.function, value.receiver]
    if kind is OneOf or kind is Maybe:
        return value.options if kind is OneOf else [value.value]
    return value if kind is list or kind is tuple else ()


def _is_huge(value: Value) -> bool:
    """A part counts each time that it is reached, so a value that holds itself is huge."""
    pending = [value]
    for part in pending:
        if type(part) not in ATOMS:
            pending += _parts(part)
            if len(pending) > MAX_PARTS:
                return True
    return False


class _Identity:
    def __init__(self, value: Value) -> None:
        self.value = value  # held, so that its id is not used again

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def in_common(vm: Machine, first: Value, second: Value, name: str | None = None) -> Value:
    """The first value, with an unknown wherever the second differs from it."""
    if frozen(first) == frozen(second):
        return first
    if name and (_is_huge(first) or _is_huge(second)):
        return run_time_value(vm, name)
    if type(first) is dict and type(second) is dict:
        keys = (key for key in first | second if type(key) is str)
        return {key: in_common(vm, first.get(key, MISSING), second.get(key, MISSING), key) for key in keys}
    if type(first) is list and type(second) is list and len(first) == len(second):
        return [in_common(vm, a, b, name) for a, b in zip(first, second, strict=True)]
    return run_time_value(vm, name or "value")


def run_time_value(vm: Machine, label: str) -> Unknown:
    unknown = vm.unknown("it is only known at run time", kind="runtime")
    unknown.label, unknown.named = label, True
    return unknown


def is_inert(vm: Machine, function: Value, args: Args, kwargs: Keywords) -> bool:
    """Whether this call surely names nothing and meets no mistake: it only computes with plain values."""
    if type(function) is not Function or function.attrs:
        return False
    seen = fingerprint(function.node)
    free = ((name, function.scope.peek(name)) for name in seen.names)
    if not seen.only_computes or not all(type(v) in ATOMS or (v is MISSING and n in _INERT) for n, v in free):
        return False
    try:
        function.bind_arguments(vm, args, kwargs)
    except Raised:
        return False
    return True


def call_task(vm: BodyMachine, callee: Value, args: Args, kwargs: Keywords) -> Value:
    """A function that does not fit its arguments is noted, and followed with those that it lacks unknown."""
    if not isinstance(callee, Object | Unknown):
        return None
    function, bound = innermost(callee)
    if isinstance(function, Function):
        is_open = REST in kwargs or first_maybe(vm, args) is not None
        if is_open or (callee is function and not _fits(vm, function, args, kwargs)):
            args = list(takewhile(lambda arg: type(arg) is not Maybe, args))[: len(function.positional) - bound]
            names = function.parameters[bound + len(args) :]
            kwargs = {name: value for name, value in kwargs.items() if name in names or function.node.args.kwarg}
            kwargs = {name: _lacking(vm, function, name, is_open) for name in names if name not in kwargs} | kwargs
    return vm.finish(call(vm, callee, args, with_supplied(vm, callee, args, kwargs)))


def with_supplied(vm: BodyMachine, callee: Value, args: Args, kwargs: Keywords) -> Keywords:
    """An unseen decorator may supply what the call leaves out, as `provide_session` does."""
    if type(callee.function if type(callee) is Method else callee) is not UnseenWrapper:
        return kwargs
    function, bound = innermost(callee)
    if not isinstance(function, Function):
        return kwargs
    lacking = (name for name in function.parameters[bound + len(args) :] if function.defaults.get(name) is None)
    return {name: vm.at_run_time(name) for name in lacking} | kwargs


def names_in(vm: Machine, result: Value, label: str) -> Value:
    """A copy of a task's result in which only texts are known. None if it holds none."""
    found = []

    def kept(part: Value) -> Value:
        if type(part) is Text or (type(part) in (str, PurePosixPath) and part):
            found.append(part)
            return part
        return run_time_value(vm, label)

    copied = substituted(result, kept)
    return copied if found else None


def _fits(vm: BodyMachine, function: Function, args: Args, kwargs: Keywords) -> bool:
    try:
        function.bind_arguments(vm, args, kwargs)
    except Raised as error:
        vm.observe("signature", error.message, Place(function.scope.module.file, function.node.lineno))
        return False
    return True


def _lacking(vm: BodyMachine, function: Function, name: str, may_be_given: bool) -> Value:
    if name in function.defaults and not may_be_given:
        return function.defaults[name]
    return vm.at_run_time(name, function.defaults.get(name))
