"""Turns a value into what a type hint asks for. A case that is not clear gives an unknown."""

from __future__ import annotations

import datetime as dt
import operator
from collections import abc
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from dagdocs.evaluator.attributes import is_instance
from dagdocs.evaluator.branches import each
from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.containers import entries_of, items_of, length, like, make_dict, make_set, sure
from dagdocs.evaluator.gate import TYPES, HostType, is_raised
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Object, call
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import MISSING, OneOf, Text, Undecided, Unknown, Value
from dagdocs.libraries.enums import ENUM
from dagdocs.libraries.hints import FORMS, TYPED_DICT
from dagdocs.libraries.kit import send
from dagdocs.libraries.records import dataclasses
from dagdocs.libraries.records.fields import Field
from dagdocs.libraries.text import truth_of_text

KEY = "model_fields"
PRIVATE = "__private_attributes__"
IS_ROOT = "__pydantic_root_model__"
Config = dict[str, Value]

_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    int: int,
    float: float,
    bool: lambda text: bool(truth_of_text(text)),
    bytes: str.encode,
    PurePosixPath: PurePosixPath,
    dt.date: dt.date.fromisoformat,
    dt.datetime: dt.datetime.fromisoformat,
    dt.time: dt.time.fromisoformat,
}
_FROM_NUMBER: dict[type, Callable[[float], Any]] = {
    int: int,
    float: float,
    bool: bool,
    str: str,
    dt.timedelta: lambda seconds: dt.timedelta(seconds=seconds),
}
_BOUNDS = {"ge": operator.ge, "gt": operator.gt, "le": operator.le, "lt": operator.lt}
_TIDYING = {"strip_whitespace": "strip", "to_lower": "lower", "to_upper": "upper"}


class ValidationError(ValueError):
    pass


class Step(Object):
    """A validator in an `Annotated` hint."""

    def __init__(self, mode: str, function: Value) -> None:
        super().__init__()
        self.mode = mode
        self.function = function


def given_fields(vm: Machine, model: Value) -> list[str]:
    """The fields that were set rather than defaulted. They are kept outside `__dict__`, which code may read."""
    return vm.once((given_fields, getattr(model, "serial", None)), list)


def invalid(vm: Machine) -> Raised:
    """A `ValidationError` that code can catch. Uncaught, it is no certain error: this is not the real library."""
    return vm.error(ValidationError, "a value is not valid", vm.cause("pydantic may refuse a value", kind="mistake"))


def hint_of(vm: Machine, field: Field) -> Value:
    """A field's type. A name in quotes, or one that only type checkers import, may not be defined."""
    if field.annotation is None:
        return field.option("type", FORMS["Any"])
    node, scope = field.annotation
    outer = scope.outer or scope

    def evaluated() -> Value:
        try:
            with vm.trying():
                is_shadowed = getattr(node, "id", None) == field.name  # as in `date: date = ...`
                return _unquoted(vm, vm.evaluate(node, outer if is_shadowed else scope), outer)
        except Raised:
            return vm.unknown("the type of a field is not known")

    return vm.once((field, "hint"), evaluated)


def _unquoted(vm: Machine, hint: Value, scope: Scope) -> Value:
    if type(hint) is str:
        return _unquoted(vm, call(vm, vm.external("builtins.eval"), [scope, hint]), scope)
    if isinstance(hint, tuple):
        return type(hint)(_unquoted(vm, choice, scope) for choice in hint)
    if not isinstance(hint, HostType) or not hint.args or hint.name == "Literal":
        return hint
    types = 1 if hint.name == "Annotated" else len(hint.args)
    return hint.with_args((*_unquoted(vm, hint.args[:types], scope), *hint.args[types:]))


def accepts_none(hint: Value) -> bool:
    if isinstance(hint, tuple):
        return any(map(accepts_none, hint))
    if isinstance(hint, HostType) and hint.name == "Union":
        return accepts_none(hint.args)
    return hint is None or (isinstance(hint, HostType) and hint.name in ("Any", "NoneType", "Optional"))


def coerce(vm: Machine, hint: Value, value: Value, config: Config) -> Value:
    vm.charge(1)
    if type(value) is OneOf:
        return each(vm, value, lambda option: coerce(vm, hint, option, config))
    if isinstance(hint, HostType) and hint.name == "Annotated":
        return _annotated(vm, hint.args[0], list(hint.args[1:]), value, config)
    if isinstance(value, Unknown):
        return value
    if isinstance(hint, tuple) or hint is None:
        return _union(vm, hint or (TYPES[type(None)],), value, config)
    if isinstance(hint, Unknown):  # a library's type, which accepts its own objects and may convert plain data
        return value if isinstance(value, Object) or value is None else hint.derive()
    if not isinstance(hint, HostType):
        return _to_class(vm, hint, value, config) if isinstance(hint, Class) else _unclear(vm)
    if hint.name in FORMS:
        return _special_form(vm, hint, value, config)
    if issubclass(hint.host, abc.Iterable) and hint.host not in (str, bytes):
        return _container(vm, hint, value, config)
    return _scalar(vm, hint, value, config)


def _unclear(vm: Machine) -> Unknown:
    return vm.unknown("dagdocs does not model what pydantic makes of a value")


def _special_form(vm: Machine, hint: HostType, value: Value, config: Config) -> Value:
    match hint.name:
        case "Optional":
            return None if value is None else coerce(vm, hint.args[0], value, config)
        case "Union":
            return _union(vm, hint.args, value, config)
        case "Literal":
            for choice in hint.args:
                if choice == value:
                    return choice
            raise invalid(vm)
    return coerce(vm, hint.args[0], value, config) if hint.args else value


def _annotated(vm: Machine, hint: Value, notes: list[Value], value: Value, config: Config) -> Value:
    if not notes:
        return coerce(vm, hint, value, config)
    *inner, note = notes
    if isinstance(note, Step) and note.mode != "after":
        value = call(vm, note.function, [value])
        return value if note.mode == "plain" else _annotated(vm, hint, inner, value, config)
    value = _annotated(vm, hint, inner, value, config)
    if isinstance(note, Unknown):
        return note.derive() if "Validator" in (note.dotted or "") else value
    if isinstance(note, Field | dict):
        return constrained(vm, value, note.options if isinstance(note, Field) else note)
    return call(vm, note.function, [value]) if isinstance(note, Step) else value


def constrained(vm: Machine, value: Value, limits: Config, prefix: str = "") -> Value:
    for option, method in _TIDYING.items():
        if type(value) in (str, Text) and limits.get(prefix + option):
            value = send(vm, value, method)
    if type(value) in (int, float) and not all(test(value, limits[n]) for n, test in _BOUNDS.items() if n in limits):
        raise invalid(vm)
    if type(value) in (str, list) and limits.keys() & {"min_length", "max_length"}:
        size = length(vm, value)
        if not limits.get("min_length", 0) <= size <= limits.get("max_length", size):
            raise invalid(vm)
    return value


def _union(vm: Machine, choices: tuple[Value, ...], value: Value, config: Config) -> Value:
    """The choice that the value already is; else the model that uses the most of it; else the first that fits."""
    if value is None and accepts_none(choices):
        return None
    exact = [choice for choice in choices if getattr(choice, "host", None) is type(value)]
    results = []
    for choice in exact + [choice for choice in choices if choice is not None and not any(choice is e for e in exact)]:
        try:
            with vm.trying():
                results.append(coerce(vm, choice, value, config))
        except Raised as error:
            if not is_raised(error, ValueError):
                raise
        if results and (exact or results[-1] is value) and not isinstance(value, dict):
            return results[-1]
    if not results:
        raise invalid(vm)
    return max(results, key=lambda result: len(given_fields(vm, result)))


def _container(vm: Machine, hint: HostType, value: Value, config: Config) -> Value:
    args = hint.args or (FORMS["Any"], FORMS["Any"])
    wants_mapping, data = issubclass(hint.host, abc.Mapping), unwrap(value)
    if isinstance(data, Object):
        return _unclear(vm)
    if isinstance(data, str) or not isinstance(data, abc.Iterable) or isinstance(data, dict) != wants_mapping:
        raise invalid(vm)
    if wants_mapping:
        pairs = entries_of(vm, value)
        return make_dict(vm, [(coerce(vm, args[0], k, config), _item(vm, args[-1], v, config)) for k, v in pairs])
    items = items_of(vm, value)
    by_position = hint.host is tuple and bool(hint.args) and args[-1] is not ...
    if by_position and len(args) != len(items):
        raise invalid(vm)
    items = [_item(vm, args[index if by_position else 0], item, config) for index, item in enumerate(items)]
    if issubclass(hint.host, abc.Set):
        return make_set(vm, items)
    return tuple(items) if hint.host is tuple or (hint.host is not list and isinstance(data, tuple)) else items


def _item(vm: Machine, hint: Value, item: Value, config: Config) -> Value:
    return like(vm, item, coerce(vm, hint, sure(item), config))


def _scalar(vm: Machine, hint: HostType, value: Value, config: Config) -> Value:
    host, data = hint.host, unwrap(value)
    if type(data) is host:
        return constrained(vm, data, config, "str_")
    if host not in (int, float, dt.date) and is_instance(vm, value, hint) is True:
        return value
    if data is None or isinstance(data, list | dict | tuple):
        raise invalid(vm)
    convert: Value = None
    if type(data) is str:
        convert = _FROM_TEXT.get(host)
    elif type(data) in (int, float):
        convert = _FROM_NUMBER.get(host)
    if host is dt.datetime and type(data) is dt.date:
        return dt.datetime.combine(data, dt.time())
    try:
        return convert(data) if convert else _unclear(vm)
    except ValueError:
        if host in (int, float, bool) and "." not in data:
            raise invalid(vm) from None
        return _unclear(vm)


def _to_class(vm: Machine, cls: Class, value: Value, config: Config) -> Value:
    if ENUM.of(vm) in cls.mro:
        try:
            with vm.trying():
                member = call(vm, cls, [value])
        except Raised:
            raise invalid(vm) from None
        return member.attrs["_value_"] if config.get("use_enum_values") and isinstance(member, Instance) else member
    if TYPED_DICT in cls.mro and isinstance(value, dict):
        return _by_annotations(vm, cls, value, config)
    if isinstance(value, Object) and is_instance(vm, value, cls) is not False:
        return value
    if cls.lookup(KEY) is not MISSING:
        return send(vm, cls, "_from_data", value)
    if cls.lookup(dataclasses.KEY) is not MISSING and isinstance(value, dict):
        return call(vm, cls, (), _by_annotations(vm, cls, value, config))
    return _unclear(vm)


def _by_annotations(vm: Machine, cls: Class, data: dict[Value, Value], config: Config) -> dict[Value, Value]:
    fields = {}
    for name, annotation in (pair for base in reversed(cls.mro) for pair in base.annotations.items()):
        fields[name] = Field()
        fields[name].annotation = annotation
    if unknown_keys := [key for key in data if isinstance(key, Unknown)]:
        raise Undecided(unknown_keys[0])
    return {name: _item(vm, hint_of(vm, fields[name]), item, config) for name, item in data.items() if name in fields}
