"""The evaluator's values as `values`, which outlive the evaluation and can be shown and compared."""

from __future__ import annotations

import ast
from datetime import date, timedelta
from functools import partial
from typing import Any

from msgspec.structs import replace

from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.objects import Object, Property
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Unknown, UnseenCall, Value
from dagdocs.extract.code import summarise
from dagdocs.extract.digests import CodeDigests, Constant, Meaning, Members, Source, behaviour
from dagdocs.extract.values import (
    ATOMS,
    CUT,
    Alternatives,
    Attributes,
    Call,
    Code,
    Opaque,
    TextWithHoles,
    Undetermined,
    as_text,
)
from dagdocs.libraries.functions import Partial, Wrapper
from dagdocs.model import Place

MAX_DEPTH = 24
MAX_VALUES = 200_000  # in one argument


class Converter:
    """Converts the values of one evaluation. A framework overrides `of_object` for its own classes."""

    def __init__(self) -> None:
        self.digests = CodeDigests(self._meaning)
        self._done: dict[int, tuple[Value, Any, int]] = {}  # the value, the result, and how many parts that has
        self._summaries: dict[Function, Code] = {}
        self._size = 0  # of the argument so far, with a shared part counted each time

    def __call__(self, value: Value) -> Any:
        if type(value) in ATOMS:
            return value
        outer, self._size = self._size, 0
        converted = self.convert(value, 0)
        self._size = outer
        return converted

    def convert(self, value: Value, depth: int) -> Any:
        self._size += 1
        if type(value) in ATOMS:
            return value
        if depth > MAX_DEPTH or self._size > MAX_VALUES:
            return CUT
        if id(value) in self._done:
            _, converted, size = self._done[id(value)]
            self._size += size
            return converted if self._size <= MAX_VALUES else CUT
        self._done[id(value)] = value, CUT, 0  # what a value gets that contains itself
        before = self._size
        converted = self._convert(value, depth + 1)
        self._done[id(value)] = value, converted, self._size - before
        return converted

    def _convert(self, value: Value, depth: int) -> Any:
        if isinstance(value, Unknown):
            return self._of_unknown(value, depth)
        if isinstance(value, dict):
            return {self._key(key, depth): self.convert(item, depth) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [self.convert(item, depth) for item in value]
        if isinstance(value, Object):
            return self.of_object(value, depth)
        if isinstance(value, UnseenCall):
            args = tuple(self.convert(arg, depth) for arg in value.args)
            kwargs = {name: self.convert(arg, depth) for name, arg in value.kwargs.items()}
            return Call(value.path, args, kwargs, self._call(value.receiver, depth))
        if isinstance(value, date | timedelta):
            return value
        if hasattr(value, "__fspath__"):
            return str(value)
        has_address = " at 0x" in repr(value)  # which changes from run to run
        return Opaque(type(value).__name__ if has_address else repr(value))

    def _key(self, key: Value, depth: int) -> Any:
        converted = key.shown if isinstance(key, Unknown) else self.convert(key, depth)
        return converted if type(converted) in ATOMS else as_text(converted, brief=True)

    def _call(self, call: UnseenCall | None, depth: int) -> Call | None:
        converted = self.convert(call, depth)
        return converted if isinstance(converted, Call) else None

    def _of_unknown(self, value: Unknown, depth: int) -> Any:
        reason = value.cause.reason
        if type(value) is Maybe:
            item = self.convert(value.value, depth)
            return item if isinstance(value.value, Unknown) else Alternatives((item, None), reason)
        if type(value) is OneOf:
            return Alternatives(tuple(self.convert(option, depth) for option in value.options), reason)
        if type(value) is Text:
            return TextWithHoles(value.text, reason)
        before = self._size
        call = self._call(value.call, depth - 1)
        if call and value.truthy and value.dotted == f"{call.path}()":  # the evaluator took the callee for a class
            return call
        self._size = before  # the call is no part of the text, which is what the limit bounds
        return Undetermined(reason, call, value.dotted, None if value.label == "value" else value.label)

    def of_object(self, value: Object, depth: int) -> Any:
        if (code := self.code(value)) is not None:
            return code
        if isinstance(value, Class) and not value.library:
            if table := _mapped_table(value):
                return Attributes(value.name, table)
            return Code(value.name, digest=self.digests.of(value))
        if not isinstance(value, Instance):
            return Opaque(value.name)
        if "_value_" in value.attrs or value.payload is not MISSING:  # an enum's member, or a subclass of `str`
            return self.convert(value.attrs.get("_value_", value.payload), depth)
        values = {str(name): self.convert(item, depth) for name, item in value.attrs.items()}
        return Attributes(value.name, values | _mapped_table(value.cls))

    def code(self, callee: Value) -> Code | None:
        """None unless the callee is, or wraps, a function of the repository."""
        function = function_of(callee)
        if function is None:
            return None
        if function not in self._summaries:
            self._summaries[function] = summarise(function.node, partial(_constant, function))
        place = Place(function.scope.module.file, function.node.lineno)
        return replace(self._summaries[function], digest=self.digests.of(callee), place=place)

    def _meaning(self, value: Value) -> Meaning:
        if value is MISSING or isinstance(value, Unknown):
            return None
        if not isinstance(value, Object) or (isinstance(value, Instance) and "_value_" in value.attrs):  # or an enum's
            return Constant(self(value))
        if isinstance(value, Class) and not value.library:
            return Members([member for base in value.mro if not base.library for member in behaviour(base.members)])
        if isinstance(value, Partial):
            return Members([("func", value.func), *((name, value.attrs[name]) for name in ("args", "keywords"))])
        function = function_of(value.getter if isinstance(value, Property) else value)
        return Source(function.node, partial(_look_up, function), function.defaults) if function else None


def function_of(value: Value) -> Function | None:
    """The repository's function inside a method, a partial or a decorator's wrapper."""
    for _ in range(20):  # `__wrapped__` can lead in a circle
        if isinstance(value, Function):
            inner = value.attrs.get("__wrapped__")
        elif isinstance(value, Wrapper):
            inner = value.func
        else:
            inner = getattr(value, "function", None)
        if not isinstance(inner, Object):
            break
        value = inner
    return value if isinstance(value, Function) else None


def _mapped_table(cls: Class) -> dict[str, str]:
    """The table that a class stands for in SQLAlchemy."""
    name, options = cls.lookup("__tablename__"), cls.lookup("__table_args__")
    options = options[-1] if isinstance(options, tuple) and options else options
    schema = options.get("schema") if isinstance(options, dict) else None
    if schema is None:
        metadata = cls.lookup("metadata")
        schema = _keyword(_keyword(cls.unseen, "metadata") if metadata is MISSING else metadata, "schema")
    return {"__tablename__": f"{schema}.{name}" if type(schema) is str else name} if type(name) is str else {}


def _keyword(result: Value, name: str) -> Value:
    """An argument of the unseen call that made a value."""
    return result.call.kwargs.get(name) if type(result) is Unknown and result.call else None


def class_path(cls: Class) -> str | None:
    """The import path of one of the repository's classes."""
    module = cls.own("__module__")
    return f"{module}.{cls.name}" if isinstance(module, str) else None


def _look_up(function: Function, name: str, member: str | None) -> Value:
    value = function.scope.peek(name)
    if member is None:
        return value
    return value.peek(member) if type(value) is Module else MISSING


def _value_of(function: Function, node: ast.expr) -> Value:
    """The value that a free name, or an attribute of one, has for a function. Runs no evaluated code."""
    if isinstance(node, ast.Name):
        return function.defaults.get(node.id, function.scope.peek(node.id))
    if not isinstance(node, ast.Attribute):
        return MISSING
    match _value_of(function, node.value):
        case Class() as cls:
            return cls.lookup(node.attr)
        case Module() as module:
            return module.peek(node.attr)
        case Instance() as instance:
            return instance.attrs.get(node.attr, MISSING)
    return MISSING


def _constant(function: Function, node: ast.expr) -> object:
    value = unwrap(_value_of(function, node))
    return value if isinstance(value, str | list | tuple) else None
