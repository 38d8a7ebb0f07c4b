"""What code that cannot be seen may do to the values that it is given."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from dagdocs.evaluator.branches import if_present
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import any_items, blur, may_replace
from dagdocs.evaluator.conventions import STANDARD
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Library, Machine, Raised
from dagdocs.evaluator.objects import Method, call, called_here
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Cause, Set, Unknown, UnseenCall, Value

_LOGGING = "critical debug error exception info log pprint print warn warning"
HARMLESS = {*_LOGGING.split(), *dir(str), *dir(list), *dir(dict), *dir(set)}
_ONLY_LOOKS = re.compile(r"(assert|check|get|has|is|log|print|validate|verify)(_|$)")
_CHANGES = re.compile(r"(apply|fill|inject|populate|set)_")


class UnseenChanges(Library):
    """A private function may change what it is given, if it is called for its effect or its name says so.

    Other unknown calls are guessed not to.
    """

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        name = _name(callee)
        if not callee.dotted or name in HARMLESS or _ONLY_LOOKS.match(name):
            return MISSING
        arguments, cause = [*args, *kwargs.values()], called_here(vm, callee)
        is_private_function = cause.kind == "unseen" and not name[:1].isupper()
        changeable = list(_changeable(arguments)) if is_private_function else []
        if changeable and (_CHANGES.match(name) or not _trusts(vm, cause, name)):
            _change(vm, changeable, cause)
        if callee.dotted.partition(".")[0] in STANDARD:  # such as a pool of threads
            may_call(vm, arguments, cause, name)
        return MISSING

    def discarded(self, vm: Machine, result: Unknown) -> None:
        name = _name(result)
        if result.call is None or _ONLY_LOOKS.match(name):
            return
        # `registry.update(tables)` fills the registry, but `library.update(tables)` changes the tables.
        if name in HARMLESS and (name in _LOGGING.split() or result.call.receiver or _is_constant(result.call.path)):
            return
        arguments = list(_given(result.call))
        may_call(vm, arguments, result.cause, name)
        changeable = list(_changeable(arguments))
        if changeable and (result.cause.kind == "unseen" or not _trusts(vm, result.cause, name)):
            _change(vm, changeable, result.cause)


def _given(made: UnseenCall | None) -> Iterator[Value]:
    """The arguments of a call, and of those before it in a chain such as `Loader(tables).run()`."""
    while made:
        yield from (*made.args, *made.kwargs.values())
        made = made.receiver


def _name(unknown: Unknown) -> str:
    return (unknown.dotted or "").removesuffix("()").rpartition(".")[2]


def _is_constant(method: str) -> bool:
    return method.rpartition(".")[0].rpartition(".")[2].isupper()


def _may_have_effects(value: Value) -> bool:
    """Whether it is a function of the repository, a method such as `tables.append`, or a wrapper of one."""
    return isinstance(value, Function | Method) or isinstance(getattr(value, "function", None), Function | Method)


def _entries(value: Value) -> Value:
    """What unseen code could change of a value, or None."""
    if type(value) is Instance:
        return value.attrs
    if type(value) is Class and not value.library:
        return value.members
    if type(value) is Module:
        return value.all_names()
    return value if type(value) in (list, dict, Set, tuple) else None


def _trusts(vm: Machine, cause: Cause, name: str) -> bool:
    reason = f"`{name}` may change or call what it is given, and {cause.reason}"
    return vm.follows(
        ("call", vm.place), Cause(reason, vm.place, cause.remedy, cause.setting, cause.kind), partial=True
    )


def _changeable(values: Sequence[Value]) -> Iterator[Value]:
    """The containers that can be reached from some values, with those that hold the attributes of plain objects."""
    pending, seen = list(values), set()
    for value in pending:
        if (entries := _entries(value)) is None or id(entries) in seen:
            continue
        seen.add(id(entries))
        items = list(entries.values() if isinstance(entries, dict) else entries)
        pending += [item for item in items if not isinstance(item, Class | Module)]
        # A framework judges for itself what may become of its objects.
        holds_framework = any(isinstance(item, Instance) and type(item) is not Instance for item in items)
        if type(value) is not tuple and not holds_framework:
            yield entries


def _change(vm: Machine, changeable: Sequence[Value], cause: Cause) -> None:
    anything = Unknown(cause)
    for container in changeable:
        vm.touch(container)
        if isinstance(container, dict):
            may_replace(container, [key for key in container if not (type(key) is str and key.startswith("__"))], cause)
            if type(container) is dict:
                container[Unknown(cause, "key")] = any_items(vm, anything)
            continue
        blur(vm, container, anything)
        (container.append if isinstance(container, list) else container.add)(any_items(vm, anything))


def may_call(vm: Machine, arguments: Sequence[Value], cause: Cause, name: str) -> None:
    """Unless it is guessed not to, call each function among the arguments. Only what that changes counts."""
    functions = [each for each in arguments if _may_have_effects(each)]
    if not functions or _trusts(vm, cause, name):
        return
    anything, doubts = any_items(vm, Unknown(cause)), len(vm.doubts)
    for function in functions:
        with suppress(Raised):
            if_present(vm, anything, partial(call, vm, function, [anything]))
    del vm.doubts[doubts:]
