"""Turning values into text, with holes for what is not known."""

from __future__ import annotations

import re
from _string import formatter_field_name_split  # type: ignore[import-not-found]
from collections.abc import Callable, Sequence
from itertools import count
from string import Formatter

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.branches import each
from dagdocs.evaluator.containers import get_item
from dagdocs.evaluator.gate import call_host, plain
from dagdocs.evaluator.limits import MAX_TEXT, check_size
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import MAX_OPTIONS, MISSING, OneOf, Text, Undecided, Unknown, Value

_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)\}")
_CONVERSIONS: dict[str | None, Callable[[Value], str]] = {"s": str, "r": repr, "a": ascii}


def concatenate(vm: Machine, parts: Sequence[Value]) -> Value:
    """Strings, known or not, one after the other."""
    holes = [part for part in parts if type(part) is not str]
    if not holes:
        check_size(sum(map(len, parts)), MAX_TEXT, "characters")
        return "".join(parts)
    first = holes[0]
    if type(first) is OneOf and len(holes) < MAX_OPTIONS and all(hole is first for hole in holes):
        return each(vm, first, lambda option: concatenate(vm, [option if p is first else p for p in parts]))
    text = Text("".join([part if type(part) is str else part.shown for part in parts]), first)
    check_size(len(text.text), MAX_TEXT, "characters")
    for part in parts:
        if part if type(part) is str else part.truthy:
            text.truthy = True
            break
    return text


def to_text(vm: Machine, value: Value, conversion: str | None = None, spec: Value = "") -> Value:
    """`format(value, spec)`, after the conversion `s`, `r` or `a`."""
    if type(value) is str and not conversion and type(spec) is str and not spec:
        return value
    if type(value) is OneOf:
        text = each(vm, value, lambda option: to_text(vm, option, conversion, spec))
        if isinstance(text, Unknown):
            text.label = value.label
        return text
    if isinstance(value, Unknown):
        return _as_hole(value)
    try:
        if widths := plain(vm, spec):
            _check_widths(widths)
        _check_printable(vm, value)
        value = call_host(vm, _CONVERSIONS[conversion], [value]) if conversion else value
        return call_host(vm, format, [value, spec])
    except Undecided as signal:
        return _as_hole(signal.unknown)


def _as_hole(unknown: Unknown) -> Text:
    return unknown if type(unknown) is Text else Text(unknown.shown, unknown)


def _check_widths(spec: str) -> None:
    for width in re.findall(r"\d{7,}", spec):
        check_size(int(width[:20]), MAX_TEXT, "characters")


def _check_printable(vm: Machine, value: Value) -> None:
    """Charge for a container's items, which shared parts can make far more than it took to build."""
    if isinstance(value, (list, tuple, dict)):
        vm.charge(len(value))
        for item in value.values() if isinstance(value, dict) else value:
            _check_printable(vm, item)
    elif hasattr(value, "__next__") and " at 0x" in repr(value):
        raise Undecided(vm.unknown("the text of an iterator holds its address", kind="runtime"))


def with_holes(function: Callable[..., Value], name: str = "", *, binds: bool = False) -> Native:
    """A pure function from strings to a string, through which holes pass as their own text."""

    def run(vm: Machine, /, *args: Value) -> Value:
        holes = [arg for arg in args if isinstance(arg, Unknown)]
        if len(holes) == 1 and type(holes[0]) is OneOf:
            raise Undecided(holes[0])
        result = call_host(vm, function, [arg.shown if isinstance(arg, Unknown) else plain(vm, arg) for arg in args])
        return Text(str(result), holes[0]) if holes else result

    return Native(run, name or function.__name__, binds=binds)


def format_fields(vm: Machine, template: str, args: Sequence[Value], named: Value) -> Value:
    """`str.format`. Fields go through the attribute gate, which the host's own method would bypass."""
    positions = iter(range(len(template)))

    def render(template: str) -> Value:
        parts: list[Value] = []
        for literal, field, spec, conversion in call_host(vm, list, [Formatter().parse(template)]):
            parts.append(literal)
            if field is not None:
                if conversion and conversion not in _CONVERSIONS:
                    raise vm.error(ValueError, f"Unknown conversion specifier {conversion}")
                parts.append(to_text(vm, find(field), conversion, render(spec) if "{" in spec else spec))
        return concatenate(vm, parts)

    def find(field: str) -> Value:
        first, path = formatter_field_name_split(field)
        key = next(positions) if first == "" else first
        value = get_item(vm, args if type(key) is int else named, key)
        for is_attribute, name in path:
            value = get_attribute(vm, value, name) if is_attribute else get_item(vm, value, name)
        return value

    return render(template)


def format_text(vm: Machine, template: Text, args: Sequence[Value], kwargs: dict[str, Value]) -> Text:
    """`str.format` of a text with holes. What looks like a field, and is given no value, is a hole."""
    given = {str(index): arg for index, arg in enumerate(args)} | kwargs
    positions = count()

    def filled(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        value = given.get(field[1] or str(next(positions)), MISSING)
        text = field[0] if value is MISSING else to_text(vm, value)
        return text.shown if isinstance(text, Unknown) else text

    text = _FIELD.sub(filled, template.text)
    check_size(len(text), MAX_TEXT, "characters")
    return Text(text, template)


class _Hole(str):
    """Prints the same under `%s` and `%r`."""

    def __repr__(self) -> str:
        return self


def percent_format(vm: Machine, template: str, values: Value) -> Value:
    holes: list[Unknown] = []

    def shown(value: Value) -> Value:
        if isinstance(value, Unknown):
            holes.append(value)
            return _Hole(value.shown)
        _check_printable(vm, value)
        return value

    _check_widths("".join(re.findall(r"%[-+ #0-9.]+", template)))
    if isinstance(values, dict):
        values = {key: shown(value) for key, value in values.items()}
    else:
        values = tuple(map(shown, values)) if isinstance(values, tuple) else shown(values)
    if isinstance(values, tuple) and re.search(r"%[-+ #0-9.]*\*", template):
        _check_widths(" ".join(str(value) for value in values if type(value) is int))
    if not holes:
        return call_host(vm, str.__mod__, [template, values])
    try:
        return Text(call_host(vm, str.__mod__, [re.sub(r"%[0-9.]*[dif]", "%s", template), values]), holes[0])
    except Raised:
        return holes[0].derive()
