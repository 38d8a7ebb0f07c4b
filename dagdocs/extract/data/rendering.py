"""Renders a task's Jinja templates before any run: known values are filled in, and the rest become holes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from dagdocs.evaluator.limits import Limit
from dagdocs.extract.templates import Loader
from dagdocs.extract.values import ATOMS, Attributes, TextWithHoles

MAX_WAYS = 16  # in which unknown conditions let one template fall
MAX_INCLUDES = 100

_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
_EXPRESSION = re.compile(r"\{\{[-+]?((?:[^{}]|\{[^{}]*+\})*?)-?\}\}")
_STATEMENT = re.compile(r"\{%.*?(?:%\}|\Z)", re.DOTALL)
_INCLUDE = re.compile(r"""\{%[-+]?\s*include\s+['"]([^'"]+)['"][\w\s-]*%\}""")
_BINDING = re.compile(r"\{%[-+]?\s*(?:set|for|with|macro|import|from|call)\b(.*?)(?:%\}|\sin\s|\Z)", re.DOTALL)
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
_KEY = re.compile(r"""(?:\[|\.get\()\s*['"]([\w.-]+)['"]\s*(?:\]|(?:,[^()]*)?\))""")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*")
_VARIABLE = re.compile(r"(?<![\w.])var\.(?:value|json)\.([\w.-]*\w)")


class Rendered(NamedTuple):
    texts: list[str]  # one for each way in which its unknown conditions can fall
    is_whole: bool = True  # false if Jinja failed, or if there are more ways


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def render(template: str, known: Mapping[str, Any], loader: Loader | None) -> Rendered:
    """`known` has the values that templates can name, such as `params`. Without a loader, an include is a hole."""
    template = _COMMENT.sub(_line_breaks, _with_includes(template, loader))
    bound = {name for binding in _BINDING.findall(template) for name in re.findall(r"\w+", binding)}

    def settled(expression: re.Match[str]) -> str:
        """Most expressions are plainly known or plainly unknown, and compiling a template is slow."""
        dotted = _dotted(expression[1])
        roots = _roots(expression[1])
        if _DOTTED.fullmatch(dotted) and roots.isdisjoint(bound):
            value = _look_up(known, dotted)
            if isinstance(value, TextWithHoles):
                return _protected(value.text)
            if value is not None and type(value) in ATOMS:
                return _protected(str(value))
            if not isinstance(value, list | dict):
                return _hole(expression)
        is_unknown = roots and roots.isdisjoint(bound) and roots.isdisjoint(known)
        return _hole(expression) if is_unknown else expression[0]

    template = _EXPRESSION.sub(settled, template)
    return _by_jinja(template, known) if is_template(template) else Rendered([_unprotected(template)])


def _by_jinja(template: str, known: Mapping[str, Any]) -> Rendered:
    from dagdocs.extract.dbt import holes, sandbox

    def guest(value: Any, label: str) -> Any:
        if isinstance(value, Attributes):
            value = value.values
        if isinstance(value, dict):
            items = {key: guest(item, f"{label}.{key}") for key, item in value.items()}
            return _Keys(lambda key: holes.hole(_VARIABLE.sub(r"var.\1", f"{label}.{key}")), items)
        if isinstance(value, list):
            return [guest(item, label) for item in value]
        if isinstance(value, TextWithHoles):
            return holes.with_holes(value.text)
        return value if type(value) in ATOMS else holes.hole(label)

    names = _Names(holes.hole, {**sandbox.GLOBALS, **{name: guest(value, name) for name, value in known.items()}})
    try:
        ways = list(islice(holes.explore(lambda: sandbox.render(template, names)), MAX_WAYS + 1))
    except (Exception, Limit):  # a template can raise whatever Python can
        return Rendered([_unprotected(_STATEMENT.sub(_line_breaks, _EXPRESSION.sub(_hole, template)))], False)
    texts = [_unprotected(holes.shown(holes.plain(text))) for _, text in ways]
    return Rendered(list(dict.fromkeys(texts)), len(ways) <= MAX_WAYS)


class _Keys(dict[str, Any]):
    """Whatever else a template looks up comes from the run."""

    def __init__(self, hole: Callable[[str], Any], known: Mapping[str, Any]) -> None:
        super().__init__(known)
        self.hole = hole

    def __missing__(self, name: str) -> Any:
        return self.hole(name)


class _Names(_Keys):
    def __contains__(self, name: object) -> bool:
        return True


def _with_includes(template: str, loader: Loader | None) -> str:
    for _ in range(MAX_INCLUDES):
        include = _INCLUDE.search(template)
        if not include:
            break
        file = loader.load(include[1]) if loader else None
        template = template[: include.start()] + (file.text if file else "{{ include }}") + template[include.end() :]
    return template


@lru_cache(4096)
def _roots(expression: str) -> frozenset[str]:
    """The names that it looks up."""
    return frozenset(name.partition(".")[0] for name in _DOTTED.findall(_STRING.sub("", expression)))


@lru_cache(4096)
def _dotted(expression: str) -> str:
    """With `a['b']` and `a.get('b')` as `a.b`."""
    return _KEY.sub(r".\1", expression.strip())


def _look_up(value: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        value = value.values if isinstance(value, Attributes) else value
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _hole(expression: re.Match[str]) -> str:
    return _protected(f"{{{_label(expression[1])}}}") + _line_breaks(expression)


@lru_cache(4096)
def _label(expression: str) -> str:
    """A hole is named after the Variable, else after the first name in the expression."""
    dotted = _STRING.sub("", _dotted(expression))
    if variable := _VARIABLE.search(dotted):
        return f"var.{variable[1]}"
    return next(iter(_DOTTED.findall(dotted)), "value").rstrip(".")


def _line_breaks(found: re.Match[str]) -> str:
    """What is left of a piece that is taken out, so that later lines keep their numbers."""
    return "\n" * found[0].count("\n") if found.string[found.end() : found.end() + 1].isspace() else ""


def _protected(text: str) -> str:
    """Jinja must not take a brace of the text for its own."""
    return text.replace("{", "\ue002")


def _unprotected(text: str) -> str:
    return text.replace("\ue002", "{")
