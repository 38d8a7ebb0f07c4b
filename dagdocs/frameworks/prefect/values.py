"""Looks into the values of evaluated flows, and converts them for records."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from dagdocs import model
from dagdocs.evaluator.classes import Instance, unwrap
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import Maybe, OneOf, Text, Unknown, Value
from dagdocs.extract.from_evaluator import Converter
from dagdocs.extract.values import Code, Opaque
from dagdocs.frameworks.prefect.functions import source_of


def parts(value: Value) -> Iterator[Value]:
    """A value, and all that its containers hold or that it may be."""
    pending, seen = [value], set()
    for part in pending:
        yield part
        if isinstance(data := unwrap(part), list | tuple | set | frozenset | dict) and id(data) not in seen:
            seen.add(id(data))
            pending += data.values() if isinstance(data, dict) else data
        elif type(part) is OneOf:
            pending += part.options
        elif type(part) is Maybe:
            pending.append(part.value)


def label(value: Value) -> str:
    """A name to show, holes and all."""
    value = unwrap(value)
    if isinstance(value, Instance):
        value = value.attrs.get("_value_", value.name)
    return value.shown if isinstance(value, Unknown) else value.name if isinstance(value, Object) else str(value)


def labels(value: Value) -> tuple[str, ...]:
    """The strings that a collection, such as one of tags, holds or may hold."""
    found = (part for part in map(unwrap, parts(value)) if isinstance(part, str | Text))
    return tuple(sorted(set(map(label, found))))


def unknown(value: Value) -> model.Unknown:
    return model.Unknown(value.cause.reason if isinstance(value, Unknown) else "it is not a plain value")


def any_set(vm: Machine, *values: Value) -> bool | model.Unknown:
    """Whether any of some hooks, or lists of hooks, is given."""
    answers = [True if type(value) is Unknown and value.present else truth(vm, value) for value in values]
    if any(answer is True for answer in answers):
        return True
    return next((unknown(answer) for answer in answers if answer is not False), False)


def apart_from(options: Container[str], constants: Mapping[str, Value]) -> dict[str, Value]:
    """A constant must not pass for the option of the same name, whose value may be published."""
    return {f"{name} (parameter)" if name in options else name: value for name, value in constants.items()}


class PrefectConverter(Converter):
    def of_object(self, value: Object, depth: int) -> Any:
        """One of Prefect's own objects, such as a task, is just its name."""
        if isinstance(value, Instance) and type(value) is not Instance:
            return Opaque(label(value.attrs.get("name", value.name)))
        return super().of_object(value, depth)

    def each(self, values: Mapping[str, Value]) -> dict[str, Any]:
        return {name: self(value) for name, value in values.items()}

    def run_by(self, callee: Value) -> Code | None:
        """The code that a call of `callee` runs."""
        return self.code(source_of(callee))
