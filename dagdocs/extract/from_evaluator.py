"""Evaluated values as plain ones, which outlive the evaluation and can be shown and compared."""

from __future__ import annotations

import ast
from datetime import date, timedelta
from typing import Any

from dagdocs import model
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.objects import Object, Property
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Unknown, Value
from dagdocs.extract import records
from dagdocs.extract.code import fingerprint
from dagdocs.sources import digest

MAX_DEPTH = 12
MAX_VALUES = 200_000  # in one argument
_AS_THEY_ARE = {type(None), bool, int, float, str}


class Plain:
    """Converts the values of one evaluation. A framework overrides `of_object` for its own classes."""

    def __init__(self) -> None:
        self._done: dict[int, tuple[Value, Any]] = {}
        self._digests: dict[int, str] = {}
        self._budget = 0

    def __call__(self, value: Value) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        self._budget = MAX_VALUES
        return self.convert(value, 0)

    def convert(self, value: Value, depth: int) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        if id(value) not in self._done:
            self._done[id(value)] = (value, records.Opaque("…"))  # what a cycle shows
            self._done[id(value)] = (value, self._convert(value, depth + 1))
        self._budget -= len(value) if isinstance(value, list | tuple | dict) else 1
        return self._done[id(value)][1] if self._budget > 0 else records.Opaque("…")

    def _convert(self, value: Value, depth: int) -> Any:
        if depth > MAX_DEPTH:
            return records.Opaque("…")
        if isinstance(value, Unknown):
            return self._of_unknown(value, depth)
        if isinstance(value, dict):
            return {self._key(key, depth): self.convert(item, depth) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [self.convert(item, depth) for item in value]
        if isinstance(value, Object):
            return self.of_object(value, depth)
        if isinstance(value, date | timedelta):
            return value
        if hasattr(value, "__fspath__"):
            return str(value)
        text = repr(value) if " at 0x" not in repr(value) else ""
        return records.Opaque(text or type(value).__name__)

    def _key(self, key: Value, depth: int) -> Any:
        converted = key.shown if isinstance(key, Unknown) else self.convert(key, depth)
        return converted if type(converted) in _AS_THEY_ARE else self.text(converted)

    def _of_unknown(self, value: Unknown, depth: int) -> Any:
        reason = value.cause.reason
        if type(value) is Maybe:
            return (
                self.convert(value.value, depth)
                if isinstance(value.value, Unknown)
                else records.Either((self.convert(value.value, depth), None), reason)
            )
        if type(value) is OneOf:
            return records.Either(tuple(self.convert(option, depth) for option in value.options), reason)
        if value.dotted and value.dotted.endswith("()") and value.truthy:
            return records.Opaque(f"{value.dotted.rpartition('.')[2][:-2]}(…)")
        return records.Text(value.text, reason) if type(value) is Text else model.Unknown(reason)

    def of_object(self, value: Object, depth: int) -> Any:
        if (function := function_of(value)) is not None:
            return self.of_function(function)
        if isinstance(value, Class) and not value.library:
            return records.Code(value.name, digest=self.class_digest(value))
        if not isinstance(value, Instance):
            return records.Opaque(value.name)
        if "_value_" in value.attrs or value.payload is not MISSING:
            return self.convert(value.attrs.get("_value_", value.payload), depth)
        fields = (f"{name}={self.text(self.convert(item, depth))}" for name, item in sorted(value.attrs.items()))
        return records.Opaque(f"{value.name}({', '.join(fields)})")

    def of_function(self, function: Function) -> Any:
        return records.Code(function.name, digest=self.digest(function))

    def text(self, value: Any) -> str:
        """A converted value as text that only its content decides."""
        return records.as_text(value, [])

    def digest(self, function: Function) -> str:
        """Of a function's code, and of the helpers and constants that it refers to."""
        if id(function) not in self._digests:
            seen = fingerprint(function.node)
            self._digests[id(function)] = seen.digest  # what a recursive reference gets
            scope = function.scope
            used = [scope.peek(name) for name in seen.names]
            modules = ((scope.peek(name), member) for name, member in seen.members)
            used += [module.scope.peek(member) for module, member in modules if type(module) is Module]
            parts = [self._referred(value) for value in used if value is not MISSING]
            self._digests[id(function)] = (
                digest("\0".join([seen.digest, *parts]).encode(errors="replace")) if parts else seen.digest
            )
        return self._digests[id(function)]

    def class_digest(self, cls: Class) -> str:
        """Of the methods and constants that the repository gives a class."""
        if id(cls) not in self._digests:
            self._digests[id(cls)] = ""  # what a recursive reference gets
            members = (item for base in cls.mro if not base.library for item in base.members.items())
            parts = sorted(f"{name}={self._referred(member)}" for name, member in members if _is_behaviour(name))
            self._digests[id(cls)] = digest("\0".join(parts).encode(errors="replace"))
        return self._digests[id(cls)]

    def _referred(self, value: Value) -> str:
        if isinstance(value, Class) and not value.library:
            return self.class_digest(value)
        if isinstance(value, Property):
            return self._referred(value.getter)
        if (function := function_of(value)) is not None:
            return self.digest(function)
        return "" if isinstance(value, Object | Unknown) else self.text(self(value))


def _is_behaviour(member: Value) -> bool:
    return type(member) is str and member not in ("__doc__", "__module__")


def function_of(value: Value) -> Function | None:
    """The repository's function inside a method, a partial or a decorator's wrapper."""
    for _ in range(20):
        inner = (
            getattr(value, "attrs", {}).get("__wrapped__")
            if isinstance(value, Function)
            else getattr(value, "function", None)
        )
        if not isinstance(inner, Object):
            break
        value = inner
    return value if isinstance(value, Function) else None


def constant_in(function: Function, node: ast.expr) -> Value:
    """The value that a free name, or an attribute of one, has for a function. Runs no evaluated code."""
    if isinstance(node, ast.Name):
        return function.defaults.get(node.id, function.scope.peek(node.id))
    owner = constant_in(function, node.value) if isinstance(node, ast.Attribute) else MISSING
    if not isinstance(node, ast.Attribute) or not isinstance(owner, Module | Instance | Class):
        return MISSING
    if isinstance(owner, Class):
        return owner.lookup(node.attr)
    return owner.scope.peek(node.attr) if isinstance(owner, Module) else owner.attrs.get(node.attr, MISSING)
