"""Spares the calls in which a function only computes again with the same undeclared setting.

Such a call takes every branch, and a loop over a graph's tasks may make it thousands of times.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.gate import ATOMS, HostType
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import MISSING, Unknown, Value, options

if TYPE_CHECKING:
    from dagdocs.evaluator.functions import Definition

_BUILTINS = frozenset("abs all any bool divmod float int isinstance len max min print round sorted str sum".split())
_MODULES = frozenset("datetime json logging math re string".split())


def once_for_each_input(vm: Machine, node: Definition, scope: Scope, run: Callable[[], Value]) -> Value:
    """`run` makes the call, whose arguments are in `scope`."""
    arguments = scope.names.values()
    if vm.catching or not all(_is_open(vm, each) for each in arguments) or (names := _free_names(node)) is None:
        return run()
    inputs = [_meaning(name, scope.peek(name)) for name in names]
    if MISSING in inputs:
        return run()
    key = node, *inputs, *((each.cause, each.label, each.present) for each in arguments)
    results: dict[Hashable, Value] = vm.once(once_for_each_input, dict)
    if key in results:
        return copy(results[key])
    result = run()
    if all(type(option) in ATOMS or (type(option) is Unknown and not option.call) for option in options(result)):
        results[key] = copy(result)  # a variable gives its name to the unknown that it holds
    return result


def _is_open(vm: Machine, value: Value) -> bool:
    """Whether it comes from an undeclared setting, and no test has decided anything about it."""
    return type(value) is Unknown and value.cause.kind in ("env", "variables") and truth(vm, value) is value


def _meaning(name: str, value: Value) -> object:
    """What a free name stands for. MISSING if anything can be changed through it."""
    if value is MISSING:
        return name if name in _BUILTINS else MISSING
    if type(value) in ATOMS or type(value) is HostType:
        return type(value), value
    if type(value) is Unknown and value.dotted in _MODULES:
        return value.dotted
    return "logger" if type(value) is Instance and value.cls.library and value.name == "Logger" else MISSING


@lru_cache(4096)
def _free_names(node: Definition) -> list[str] | None:
    """None if the function binds anything but its own variables."""
    parts = [part for statement in node.body for part in ast.walk(statement)] if isinstance(node.body, list) else []
    stored = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store | ast.Del)]
    if not parts or any(isinstance(part, ast.Global | ast.Nonlocal | ast.Import | ast.ImportFrom) for part in parts):
        return None
    if any(isinstance(part, ast.Attribute) for part in stored):
        return None
    own = {part.id for part in stored if isinstance(part, ast.Name)}
    own.update(part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg))
    return sorted({part.id for part in parts if isinstance(part, ast.Name)} - own)
