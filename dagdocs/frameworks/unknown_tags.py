"""Tells whether a DAG or flow may have more tags than were seen, which decides whether it may be excluded."""

from collections.abc import Iterator, Sequence

from dagdocs.evaluator.classes import Instance, unwrap
from dagdocs.evaluator.conventions import STANDARD
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.objects import Keywords
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Unknown, Value

_ONLY_READING = {"critical", "debug", "error", "exception", "info", "join", "warning"}


class UnseenEdits(Library):
    """Notes the objects that unseen code is given, and so may change."""

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        path = (callee.dotted or callee.label).split(".")
        makes_task = "task_id" in kwargs
        if path[0] not in STANDARD and path[-1] not in _ONLY_READING and not makes_task:
            for argument in (*args, *kwargs.values()):
                if isinstance(argument, list | set | Instance):
                    _given(vm)[id(argument)] = argument
        return MISSING


def may_be_edited(vm: Machine, value: Value) -> bool:
    return id(value) in _given(vm)


def has_unknown_tags(vm: Machine, tags: Value) -> bool:
    """A tag with holes does not count, since its known part says what it can be."""
    names = set()
    for part in _parts(tags):
        if may_be_edited(vm, part):
            return True
        if isinstance(part, str):
            names.add(part)
        elif isinstance(part, Unknown) and not isinstance(part, Text | OneOf | Maybe):
            return True
    # The tags may also be a copy of a list that unseen code was given, as in `[*common, "daily"]`.
    lists = (each for each in _given(vm).values() if isinstance(each, list | set) and each)
    return bool(names) and any(all(isinstance(item, str) and item in names for item in each) for each in lists)


def _given(vm: Machine) -> dict[int, Value]:
    given: dict[int, Value] = vm.once(UnseenEdits, dict)
    return given


def _parts(value: Value) -> Iterator[Value]:
    pending, seen = [value], set()
    while pending:
        part = unwrap(pending.pop())
        if id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, list | tuple | set | frozenset):
            pending += part
        elif isinstance(part, OneOf):
            pending += part.options
        elif isinstance(part, Maybe):
            pending.append(part.value)
