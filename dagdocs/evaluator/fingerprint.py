"""One walk over a function's syntax tree: a digest of what it does, and an index of what it refers to."""

import ast
from functools import lru_cache
from typing import Any

from msgspec import Struct

from dagdocs.sources import digest

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IGNORED_FIELDS = {"ctx", "kind", "type_comment"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# The nodes that bind a name without a `Name` node, and the field that holds it.
_BINDERS: dict[type, str] = {
    ast.arg: "arg",
    **dict.fromkeys((*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}


class Fingerprint(Struct, frozen=True):
    """The digest ignores formatting, comments, docstrings, position, and the function's own name and decorators."""

    digest: str
    names: tuple[str, ...]  # the free names that it reads, builtins among them, sorted
    members: tuple[tuple[str, str], ...]  # (free name, attribute), as in `helpers.load`, sorted
    bindings: dict[str, list[ast.expr | None]]  # what is assigned to each local name; None for any other binding
    calls: list[ast.Call]
    returns: list[ast.expr | None]  # its own, not those of nested functions


@lru_cache(maxsize=256)
def fingerprint(function: Function) -> Fingerprint:
    """Remembered by node, so a factory that makes 500 tasks of one function walks it once."""
    walk = _Walk()
    walk.over([function.args.defaults, function.args.kw_defaults])
    in_defaults = set(walk.read)  # in `lambda table=table: ...` the name is both free and local
    walk.over([function.args, function.body])
    free = in_defaults | (walk.read - walk.bindings.keys())
    return Fingerprint(
        digest("\0".join(walk.tokens).encode()),
        tuple(sorted(free)),
        tuple(sorted(member for member in walk.members if member[0] in free)),
        walk.bindings,
        walk.calls,
        _returns(function, walk),
    )


class _Walk:
    def __init__(self) -> None:
        self.tokens: list[str] = []
        self.read: set[str] = set()
        self.members: set[tuple[str, str]] = set()
        self.bindings: dict[str, list[ast.expr | None]] = {}
        self.calls: list[ast.Call] = []
        self.returns: list[ast.Return] = []
        self.nested: list[ast.stmt] = []
        self._assigned: dict[ast.AST, ast.expr | None] = {}

    def over(self, pending: list[Any]) -> None:
        """Breadth first: the loop also visits what it appends, so deep trees need no recursion."""
        emit = self.tokens.append
        for node in pending:
            kind = type(node)
            if kind is ast.Name:
                emit(node.id)
                if type(node.ctx) is ast.Load:
                    self.read.add(node.id)
                else:
                    self._bind(node.id, self._assigned.get(node))
            elif kind is ast.Constant:
                emit(hex(node.value) if type(node.value) is int else ascii(node.value))  # `repr` refuses huge ints
            elif kind is list:
                if node and type(node[0]) is ast.Expr and type(node[0].value) is ast.Constant:
                    node = node[1:]
                emit(f"[{len(node)}")
                pending += node
            elif isinstance(node, ast.AST):
                emit(f"<{kind.__name__}")
                pending += [getattr(node, field) for field in node._fields if field not in _IGNORED_FIELDS]
                self._index(node)
            else:
                emit(repr(node))

    def _index(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Call:
            self.calls.append(node)
        elif kind is ast.Attribute:
            if type(node.value) is ast.Name:
                self.members.add((node.value.id, node.attr))
        elif kind is ast.Return:
            self.returns.append(node)
        elif kind is ast.Assign:
            self._assigned.update(dict.fromkeys(node.targets, node.value))
        elif kind is ast.AnnAssign:
            self._assigned[node.target] = node.value
        elif kind is ast.alias:
            self._bind(node.asname or node.name.partition(".")[0], None)
        elif kind in _BINDERS:
            self._bind(getattr(node, _BINDERS[kind]), None)
            if kind in _DEFINITIONS:
                self.nested.append(node)

    def _bind(self, name: str, value: ast.expr | None) -> None:
        self.bindings.setdefault(name, []).append(value)


def _returns(function: Function, walk: _Walk) -> list[ast.expr | None]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    nested = {line for inner in walk.nested for line in range(inner.lineno, (inner.end_lineno or 0) + 1)}
    return [node.value for node in sorted(walk.returns, key=lambda node: node.lineno) if node.lineno not in nested]
