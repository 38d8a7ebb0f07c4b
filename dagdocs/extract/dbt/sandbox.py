"""Jinja's sandbox, set up as dbt's is, and taught to carry holes along."""

from __future__ import annotations

import ast
import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, wraps
from types import BuiltinMethodType
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from dagdocs.extract.dbt.holes import Hole, hole, label_in, marked

Names = Mapping[str, Any]

_MAX_REPEATS = 10_000
_ONE_EXPRESSION = re.compile(r"\{\{-?((?:(?!\{\{|\{%).)*?)-?\}\}", re.DOTALL)
_KEEP_HOLES = {"append", "extend", "format", "insert", "join", "setdefault", "update"}  # methods that only pass one on


class _Undefined(jinja2.ChainableUndefined):
    """While dbt parses, anything can be done with what is not defined."""

    def __call__(self, *args: Any, **kwargs: Any) -> _Undefined:  # type: ignore[override]
        return self


class _MarkJoins(NodeTransformer):
    """The sandbox has no hook for `~`, so each use is passed through a filter that finds the holes in its result."""

    def visit_Concat(self, node: nodes.Concat) -> nodes.Filter:
        joined = self.generic_visit(node)
        return nodes.Filter(joined, "_marked", [], [], None, None, lineno=node.lineno, environment=node.environment)


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(SandboxedEnvironment.default_binop_table)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return obj.derived(attribute) if isinstance(obj, Hole) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Hole):
            return obj.derived(argument)
        return argument.derived("key") if isinstance(argument, Hole) else super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, Hole):
            if "caller" in kwargs:  # as in `{% call statement() %}`, whose body may hold a `ref`
                kwargs["caller"]()
            return function(*args)
        unknown = _hole_among(args)
        if unknown is not None and isinstance(function, BuiltinMethodType) and function.__name__ not in _KEEP_HOLES:
            return unknown.derived(function.__name__)
        return marked(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        unknown = _hole_among((left, right))
        if unknown is not None and not (operator == "+" and isinstance(left, str) and isinstance(right, str)):
            return unknown.derived((operator, left, right))
        repeats = operator == "*" and not (isinstance(left, int | float) and isinstance(right, int | float))
        if (repeats or operator == "**") and any(type(side) is int and side > _MAX_REPEATS for side in (left, right)):
            raise OverflowError
        return marked(super().call_binop(context, operator, left, right))


def _hole_among(values: tuple[Any, ...]) -> Hole | None:
    return next((marked(value) for value in values if isinstance(value, str) and label_in(value)), None)


def _carrying(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A filter or test that makes a hole of a hole."""

    @wraps(function)
    def carried(*args: Any, **kwargs: Any) -> Any:
        unknown = _hole_among(args)
        if unknown is None:
            return marked(function(*args, **kwargs))
        return unknown.derived((name, [each for each in args if isinstance(each, str | int | list | tuple)]))

    return carried


def _native(value: Any) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(value) if isinstance(value, str) else value
    return value


def _environment() -> _Sandbox:
    sandbox = _Sandbox(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], undefined=_Undefined, optimized=False)
    sandbox.filters |= {"as_bool": _native, "as_native": _native, "as_number": _native, "as_text": str}
    sandbox.filters["is_list"] = lambda value: isinstance(value, list)
    sandbox.filters["random"] = lambda values: hole("random")
    for table in (sandbox.filters, sandbox.tests):
        sure = ("default", "d", "defined", "undefined")
        table.update({name: _carrying(name, function) for name, function in table.items() if name not in sure})  # type: ignore[arg-type]
    sandbox.filters["_marked"] = marked
    return sandbox


_SANDBOX = _environment()
GLOBALS: Names = _SANDBOX.globals


@lru_cache(8192)
def _compiled(text: str) -> jinja2.Template:
    return _SANDBOX.from_string(_MarkJoins().visit(_SANDBOX.parse(text)) if "~" in text else text)


@lru_cache(8192)
def _without_literals(text: str) -> tuple[str, dict[str, Any]]:
    """The template with a variable for each literal and each piece of plain text, and the values of those variables.

    Compiling is slow, and many templates differ only in these.
    """
    if "autoescape" in text:  # it escapes variables, but not plain text
        return text, {}
    parts: list[str] = []
    literals: dict[str, Any] = {}
    name = previous = ""
    for _, kind, value in _SANDBOX.lexer.tokenize(text):
        if kind == previous == "string":  # adjacent strings are one
            literals[name] += value
        elif kind in ("data", "string", "integer", "float") and previous != "dot":  # `row.0` is an index
            name = f"_literal{len(literals)}"
            literals[name] = value
            parts.append(f"{{{{ {name} }}}}" if kind == "data" else f"{name} ")
        else:
            parts.append(value if kind.endswith("_end") else f"{value} ")
        previous = kind
    return "".join(parts), literals


def _run(text: str, names: Names) -> Any:
    general, literals = _without_literals(text)
    return _compiled(general).make_module(ChainMap(literals, names), shared=True)  # type: ignore[arg-type]


def is_valid(text: str) -> bool:
    try:
        return bool(_compiled(_without_literals(text)[0]))
    except jinja2.TemplateSyntaxError:
        return False


def macro(text: str, names: Names) -> Any:
    """What a template defines under the name `macro`. It looks `names` up as it runs."""
    return _compiled(text).make_module(names, shared=True).macro  # type: ignore[arg-type, attr-defined]


def render(text: str, names: Names) -> Any:
    return marked(str(_run(text, names)))


def evaluate(value: Any, names: Names) -> Any:
    """A value from YAML with its strings rendered. A string that is one expression keeps that expression's type."""
    if isinstance(value, dict):
        return {key: evaluate(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [evaluate(item, names) for item in value]
    if type(value) is not str or not ("{{" in value or "{%" in value):
        return value
    if expression := _ONE_EXPRESSION.fullmatch(value.strip()):
        with suppress(jinja2.TemplateSyntaxError):
            return _run(f"{{% set value = {expression[1]} %}}", names).value
    return render(value, names)
