"""What code that cannot be seen may do to the values that it is given."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from dagdocs.evaluator.branches import if_present
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import any_items, blur, may_replace
from dagdocs.evaluator.conventions import STANDARD
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Library, Machine, Raised
from dagdocs.evaluator.objects import Method, call, called_here
from dagdocs.evaluator.values import MISSING, REST, Cause, Set, Unknown, Value

_LOGGING = "critical debug error exception info log pprint print warn warning"
HARMLESS = {*_LOGGING.split(), *dir(str), *dir(list), *dir(dict), *dir(set)}
_ONLY_LOOKS = re.compile(r"(assert|check|get|has|is|log|print|validate|verify)(_|$)")
_CONTAINERS = (list, dict, Set)


class UnseenChanges(Library):
    """A private library that is called for its effect may change what it is given. Other calls are guessed not to."""

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        name = _name(callee)
        if not callee.dotted or name in HARMLESS or _ONLY_LOOKS.match(name):
            return MISSING
        arguments, cause = [*args, *kwargs.values()], called_here(vm, callee)
        is_private_function = cause.kind == "unseen" and not name[:1].isupper()
        changeable = list(_changeable(arguments)) if is_private_function else []
        if changeable and not _trusts(vm, cause, name):
            _change(vm, changeable, cause)
        if callee.dotted.partition(".")[0] in STANDARD:  # such as a pool of threads
            _may_call(vm, arguments, cause, name)
        return MISSING

    def discarded(self, vm: Machine, result: Unknown) -> None:
        name = _name(result)
        if result.call is None or _ONLY_LOOKS.match(name):
            return
        # `registry.update(tables)` fills the registry, but `library.update(tables)` changes the tables.
        if name in HARMLESS and (name in _LOGGING.split() or result.call.receiver or _is_constant(result.call.path)):
            return
        arguments = [*result.call.args, *result.call.kwargs.values()]
        _may_call(vm, arguments, result.cause, name)
        changeable = list(_changeable(arguments))
        if changeable and (result.cause.kind == "unseen" or not _trusts(vm, result.cause, name)):
            _change(vm, changeable, result.cause)


def _name(unknown: Unknown) -> str:
    return (unknown.dotted or "").removesuffix("()").rpartition(".")[2]


def _is_constant(method: str) -> bool:
    return method.rpartition(".")[0].rpartition(".")[2].isupper()


def _is_own_function(value: Value) -> bool:
    return isinstance(value.function if isinstance(value, Method) else value, Function)


def _trusts(vm: Machine, cause: Cause, name: str) -> bool:
    reason = f"`{name}` may change or call what it is given, and {cause.reason}"
    return vm.follows(
        ("call", vm.place), Cause(reason, vm.place, cause.remedy, cause.setting, cause.kind), partial=True
    )


def _changeable(values: Sequence[Value]) -> Iterator[Value]:
    """The containers and the instances of plain classes that can be reached from some values."""
    pending, seen = list(values), set()
    for value in pending:
        if (type(value) not in (*_CONTAINERS, tuple, Instance)) or id(value) in seen:
            continue
        seen.add(id(value))
        entries = value.attrs if type(value) is Instance else value
        items = list(entries.values() if isinstance(entries, dict) else entries)
        pending += items
        # A framework judges for itself what may become of its objects.
        holds_framework = any(isinstance(item, Instance) and type(item) is not Instance for item in items)
        if type(value) is not tuple and not holds_framework:
            yield value


def _change(vm: Machine, changeable: Sequence[Value], cause: Cause) -> None:
    anything = Unknown(cause)
    for value in changeable:
        container = value.attrs if type(value) is Instance else value
        vm.touch(container)
        if isinstance(container, dict):
            may_replace(container, list(container), cause)
            if container is value:
                container[Unknown(cause, "key")] = any_items(vm, anything)
            continue
        blur(vm, container, anything)
        (container.append if isinstance(container, list) else container.add)(any_items(vm, anything))


def _may_call(vm: Machine, arguments: Sequence[Value], cause: Cause, name: str) -> None:
    """Unless it is guessed not to, call each function among the arguments. Only what that changes counts."""
    functions = [each for each in arguments if _is_own_function(each)]
    if not functions or _trusts(vm, cause, name):
        return
    anything, doubts = any_items(vm, Unknown(cause)), len(vm.doubts)
    for function in functions:
        with suppress(Raised):
            if_present(vm, anything, partial(call, vm, function, [anything], {REST: anything}))
    del vm.doubts[doubts:]
