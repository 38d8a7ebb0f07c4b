"""`Param`, and what Airflow demands of the values in `params`."""

from __future__ import annotations

from collections.abc import Callable

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import MISSING, REST, Maybe, Value
from dagdocs.frameworks.airflow.authoring.demands import is_known, known_items, refuse_in, since
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.state import AirflowObject

_JSON_TYPES: dict[str, Callable[[Value], bool]] = {
    "array": lambda value: isinstance(value, list),
    "boolean": lambda value: isinstance(value, bool),
    "integer": lambda value: type(value) is int or (type(value) is float and value.is_integer()),
    "null": lambda value: value is None,
    "number": lambda value: type(value) in (int, float),
    "object": lambda value: isinstance(value, dict),
    "string": lambda value: isinstance(value, str),
}


def _has_type(value: Value, names: Value) -> bool:
    """A name that JSON Schema lacks makes the schema itself invalid."""
    listed = [names] if isinstance(names, str) else names
    if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
        return True
    return all(name in _JSON_TYPES for name in listed) and any(_JSON_TYPES[name](value) for name in listed)


def _is_listed(value: Value, choices: Value) -> bool:
    is_simple = isinstance(value, str | int | float | None) and isinstance(choices, list)
    return not is_simple or len(known_items(choices)) < len(choices) or value in known_items(choices)


def _are_numbers(*values: Value) -> bool:
    return all(type(value) in (int, float) for value in values)


# For some keywords of JSON Schema: whether a value may fit. A full validator would follow `$ref` to any URL.
_KEYWORDS: dict[str, Callable[[Value, Value], bool]] = {
    "type": _has_type,
    "enum": _is_listed,
    "minimum": lambda value, limit: not _are_numbers(value, limit) or value >= limit,
    "maximum": lambda value, limit: not _are_numbers(value, limit) or value <= limit,
    "minLength": lambda value, limit: not (isinstance(value, str) and _are_numbers(limit)) or len(value) >= limit,
    "maxLength": lambda value, limit: not (isinstance(value, str) and _are_numbers(limit)) or len(value) <= limit,
}


class Param(AirflowObject):
    has_default = True

    @exposed("__init__")
    def construct(self, default: Value = MISSING, description: Value = None, **schema: Value) -> None:
        self.has_default = default is not MISSING or REST in schema
        value = None if default is MISSING else default
        self.attrs.update(value=value, description=description, schema=schema.get("schema", schema))
        if default is not MISSING and not _may_be_json(default):
            _refuse_as_no_json(self.vm, "the default of a `Param`")


def _may_be_json(value: Value) -> bool:
    pending, seen = [value], set()
    for item in map(unwrap, pending):
        if isinstance(item, list | tuple | dict):
            if id(item) not in seen:
                seen.add(id(item))
                pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, Output) or (is_known(item) and not isinstance(item, str | int | float | None)):
            return False
    return True


def _refuse_as_no_json(vm: Machine, subject: str) -> None:
    remedy = "Use strings, numbers, lists and dicts. Write a date as text."
    refuse_in(vm, since(3), TypeError, f"{subject} must be JSON", remedy)


def _named(params: Value) -> list[tuple[str, Value]]:
    entries = params.items() if isinstance(params, dict) else ()
    return [(name, value) for name, value in entries if isinstance(name, str) and type(value) is not Maybe]


def check_params(vm: Machine, params: Value) -> None:
    for name, value in _named(params):
        if not _may_be_json(value):
            _refuse_as_no_json(vm, f"`{name}` in `params`")


def check_schemas(vm: Machine, params: Value) -> None:
    """Of a DAG with a schedule, whose runs have nobody to ask for a value."""
    for name, param in _named(params):
        if not isinstance(param, Param) or not param.cls.library:
            continue
        value, schema = unwrap(param.attrs.get("value")), param.attrs.get("schema")
        if not param.has_default:
            message = f"a DAG with a schedule needs a default for `{name}` in `params`"
            refuse_in(vm, since(2, 4), ValueError, message, "Give the `Param` a default, or remove the schedule.")
        elif is_known(value) and (keyword := _broken_keyword(value, dict(_named(schema)))):
            message = f"the default of `{name}` in `params` does not fit its `{keyword}`"
            remedy = 'Change one of them. A default of `None` needs a type such as `["null", "string"]`.'
            refuse_in(vm, since(2, 5), ValueError, message, remedy)


def _broken_keyword(value: Value, schema: dict[str, Value]) -> str | None:
    return next((key for key, fits in _KEYWORDS.items() if key in schema and not fits(value, schema[key])), None)
