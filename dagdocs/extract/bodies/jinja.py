"""A Jinja template that a task's code renders itself. A value of the run leaves a hole, and loses no other name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.objects import Args, Keywords
from dagdocs.evaluator.values import MAX_OPTIONS, OneOf, Text, Unknown, Value
from dagdocs.extract.data.rendering import render

if TYPE_CHECKING:
    from dagdocs.extract.bodies.machine import BodyMachine


def is_jinja_template(value: Value) -> bool:
    return (
        isinstance(value, Instance)
        and bool(value.cls.library)
        and value.cls.name == "Template"
        and "_source" in value.attrs
    )


def render_with_holes(vm: BodyMachine, template: Instance, args: Args, kwargs: Keywords, unknown: Unknown) -> Value:
    """`unknown` is what the exact rendering gave."""
    source, environment = template.attrs["_source"], template.attrs["environment"]
    if type(source) is not str or any(option.endswith(("_string", "_prefix")) for option in environment.attrs):
        return unknown  # other delimiters than Jinja's usual ones
    context: dict[Value, Value] = {}
    for layer in (environment.attrs["globals"], template.attrs["globals"], *args, kwargs):
        context |= layer if isinstance(layer, dict) else {}
    words = set(re.findall(r"\w+", source))
    known = {name: vm.notes.convert(value) for name, value in context.items() if type(name) is str and name in words}
    rendered = render(source, known, None)
    if not rendered.is_whole or len(rendered.texts) > MAX_OPTIONS:
        vm.notes.gap("unparsed", "a template could not be rendered in full", vm.place)
    texts: list[Value] = [Text(text, unknown) for text in rendered.texts[:MAX_OPTIONS]]
    return texts[0] if len(texts) == 1 else OneOf(texts, unknown.cause)
