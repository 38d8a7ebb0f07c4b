"""The repository's functions and classes that DAGs refer to, and all that those reach. dagdocs reads their source."""

import contextlib
import datetime
import functools
import inspect
import os
import re
import types
from typing import Any

from .encoding import function_of, is_own_class, is_own_source, plain, refer, referred

_DATA = (type(None), int, float, str, list, tuple, set, frozenset, dict, datetime.date, datetime.timedelta, os.PathLike)
_ADDED_TO_CLASSES = ("__", "_abc_", "_BaseOperator__")


def definitions() -> list[tuple[int, Any]]:
    """Each value that was referred to since the last call, by its reference. What does not count is None."""
    found: dict[int, Any] = {}
    while len(found) < len(referred):  # describing one value refers to more
        for key, value in list(referred.items()):
            if key not in found:
                found[key] = _definition(value)
    referred.clear()
    return list(found.items())


def _definition(value: Any) -> Any:
    if is_own_class(value):
        members = [member for base in value.__mro__ if is_own_class(base) for member in vars(base).items()]
        return _members([(name, item) for name, item in members if _is_written(name, item)])
    if issubclass(type(value), functools.partial):
        return _members([("func", value.func), ("args", value.args), ("keywords", value.keywords)])
    if issubclass(type(value), _DATA):  # `isinstance` would wake a lazy proxy
        return {"constant": plain(value)}
    function = function_of(value)
    return _source(function) if function and is_own_source(function.__code__.co_filename) else None


def _is_written(name: str, member: Any) -> bool:
    return not name.startswith(_ADDED_TO_CLASSES) or function_of(member) is not None


def _members(members: list[tuple[str, Any]]) -> Any:
    return {"members": [[name, refer(member)] for name, member in members]}


def _source(function: Any) -> Any:
    code = function.__code__
    names = _names(code) | set(re.findall(r"\w+", str(function.__annotations__)))
    free = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for index, name in enumerate(code.co_freevars):
        with contextlib.suppress(ValueError):  # not yet assigned
            free[name] = function.__closure__[index].cell_contents
    reached, constants = dict(free), dict(free)
    for name, owner in free.items():
        is_own_module = type(owner) is types.ModuleType and is_own_source(vars(owner).get("__file__") or "<built in>")
        for attribute in names:
            with contextlib.suppress(AttributeError):
                constants[f"{name}.{attribute}"] = member = inspect.getattr_static(owner, attribute)
                if is_own_module:
                    reached[f"{name}.{attribute}"] = member
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ())), **(function.__kwdefaults__ or {}))  # noqa: B905
    return {
        "file": code.co_filename,
        "line": code.co_firstlineno,
        "reached": {name: refer(value) for name, value in reached.items()},
        "defaults": {name: refer(value) for name, value in defaults.items()},
        "constants": {name: plain(value) for name, value in constants.items() if _is_names(value)},
    }


def _names(code: types.CodeType) -> set[str]:
    """Also those in its nested functions and comprehensions."""
    nested = [_names(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    return set(code.co_names).union(*nested)


def _is_names(value: Any) -> bool:
    items = value if type(value) in (list, tuple) else [value]
    return all(issubclass(type(item), str) and len(item) <= 250 for item in items)
