"""Puts off the plain definitions of a large module until they are asked for.

Each of 1,000 files may import a module of 1,000 lines such as `ORDERS = Asset("s3://lake/orders")`, and use two of
them. A row of such lines is evaluated whole once in a process, to see that nothing in it fails or is reported. After
that, a file pays only for the names that it uses.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import groupby

from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.machine import Frame, Machine, Raised
from dagdocs.evaluator.scopes import Deferred, Module, Scope
from dagdocs.evaluator.values import MISSING, Namespace, Unknown, Value

SHORTEST_ROW = 20

_LITERALS = (ast.Constant, ast.Name, ast.Load, ast.JoinedStr, ast.FormattedValue, ast.Dict, ast.List, ast.Tuple)
_REFLECTION = frozenset({"dir", "eval", "exec", "globals", "locals", "vars"})


class _Row:
    """Consecutive definitions, by the name that each gives."""

    def __init__(self, statements: list[ast.stmt], calls: dict[str, ast.Call]) -> None:
        self.statements, self.calls = statements, calls
        parts = (part for call in calls.values() for part in ast.walk(call))
        self.needs = sorted({part.id for part in parts if isinstance(part, ast.Name)})
        self.harmless: dict[Hashable, bool] = {}  # by all that its evaluation depends on


def run_module(vm: Machine, tree: ast.Module, module: Module) -> None:
    for part in _parts(tree):
        if not isinstance(part, _Row):
            vm.execute(part, module.scope)
        elif not _defer(vm, part, module):
            vm.execute(part.statements, module.scope)


@lru_cache(1024)
def _parts(tree: ast.Module) -> Sequence[_Row | list[ast.stmt]]:
    """Only a name that the module itself never uses is put off."""
    if sum(map(bool, map(_definition, tree.body))) < SHORTEST_ROW:
        return [tree.body]
    nodes = (node for node in ast.walk(tree) if not isinstance(node, ast.Constant))
    mentions = Counter(field for node in nodes for _, field in ast.iter_fields(node) if isinstance(field, str))
    if not _REFLECTION.isdisjoint(mentions):
        return [tree.body]
    found = {node: each for node in tree.body if (each := _definition(node)) and mentions[each[0]] == 1}
    parts: list[_Row | list[ast.stmt]] = []
    for is_plain, group in groupby(tree.body, found.__contains__):
        statements = list(group)
        is_row = is_plain and len(statements) >= SHORTEST_ROW
        parts.append(_Row(statements, dict(found[node] for node in statements)) if is_row else statements)
    return parts


def _definition(node: ast.stmt) -> tuple[str, ast.Call] | None:
    """The name and the call of `NAME = Maker(...)`, if its arguments are literals and names."""
    match node:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name()) as call)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.Call(func=ast.Name()) as call)
        ):
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            if all(isinstance(part, _LITERALS) for argument in arguments for part in ast.walk(argument)):
                return name, call
    return None


def _defer(vm: Machine, row: _Row, module: Module) -> bool:
    names = module.scope.names
    given = Namespace({name: names.get(name, MISSING) for name in row.needs})
    inputs = _inputs(vm, given)
    if MISSING in inputs or vm.guard or vm.catching or not names.keys().isdisjoint(row.calls.keys()):
        return False
    scope = Scope(module, None, given)

    def make(name: str) -> Value:
        caller, call = vm.frame, row.calls[name]
        vm.frame = Frame(module.file, call.lineno, caller)
        try:
            return vm.evaluate(call, scope)
        finally:
            vm.frame = caller

    if inputs not in row.harmless:
        doubts, steps = len(vm.doubts), vm.steps
        try:
            is_known = not any(isinstance(make(name), Unknown) for name in row.calls)
        except Raised:
            is_known = False
        row.harmless[inputs] = is_known and len(vm.doubts) == doubts and _inputs(vm, given) == inputs
        vm.steps, vm.doubts[doubts:] = steps, []  # this file must fare as the later ones do
    if row.harmless[inputs]:
        module.deferred.append(Deferred(row.calls.keys(), make, len(names), {}))
    return row.harmless[inputs]


def _inputs(vm: Machine, given: Namespace) -> tuple[Hashable, ...]:
    """What each value stands for in every file, or MISSING."""

    def meaning(value: Value) -> Value:
        if type(value) in ATOMS:
            return type(value), value
        answers = (library.value_maker(vm, value) for library in vm.libraries)
        return next((answer for answer in answers if answer is not MISSING), MISSING)

    return tuple(map(meaning, given.values()))
