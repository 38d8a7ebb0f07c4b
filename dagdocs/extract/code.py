"""What the source of a function shows without running it: a digest of what it does, and what it returns."""

import ast
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from msgspec import Struct

from dagdocs.extract.values import Code
from dagdocs.sources import digest

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IGNORED_FIELDS = {"ctx", "kind", "type_comment"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# The nodes that bind a name without a `Name` node, and the field that holds it.
_BINDERS: dict[type, str] = {
    ast.arg: "arg",
    **dict.fromkeys((*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}
ConstantOf = Callable[[ast.expr], object]

_UNSEEN = object()
_MAX_STEPS = 1000  # of resolving one function's expressions; it ends cycles such as `name = name + "_x"`
_MAX_DEPTH = 30
_MAX_LENGTH = 1000  # no id, key or connection name is longer


class Fingerprint(Struct, frozen=True):
    """The digest ignores formatting, comments, docstrings, position, and the function's own name and decorators."""

    digest: str
    names: tuple[str, ...]  # the free names that it reads, builtins among them, sorted
    members: tuple[tuple[str, str], ...]  # (free name, attribute), as in `helpers.load`, sorted
    whole: frozenset[str]  # the free names that it reads other than to take a member
    bindings: dict[str, list[ast.expr | None]]  # what is assigned to each local name; None for any other binding
    only_computes: bool  # it imports nothing, reads no attribute, and calls only free names
    returns: list[ast.expr | None]  # its own, not those of nested functions


_fingerprints: WeakKeyDictionary[FunctionNode, Fingerprint] = WeakKeyDictionary()


def fingerprint(function: FunctionNode) -> Fingerprint:
    """Remembered as long as the node lives, so a factory that makes 500 tasks of one function walks it once."""
    if (known := _fingerprints.get(function)) is None:
        known = _fingerprints[function] = _fingerprint(function)
    return known


def _fingerprint(function: FunctionNode) -> Fingerprint:
    walk = _Walk()
    given = function.args
    walk.over([given.defaults, given.kw_defaults])
    walk.read.clear()  # a default counts by its value, which the name may no longer have
    walk.over([given.posonlyargs, given.args, given.vararg, given.kwonlyargs, given.kwarg, function.body])
    free = walk.read - walk.bindings.keys()
    return Fingerprint(
        digest("\0".join(walk.tokens).encode()),
        tuple(sorted(free)),
        tuple(sorted(member for member in walk.members if member[0] in free)),
        frozenset(free & walk.whole),
        walk.bindings,
        not walk.reaches_out and walk.called <= free,
        _returns(function, walk),
    )


class _Walk:
    def __init__(self) -> None:
        self.tokens: list[str] = []
        self.read: set[str] = set()
        self.whole: set[str] = set()
        self._owners: set[ast.AST] = set()
        self.members: set[tuple[str, str]] = set()
        self.bindings: dict[str, list[ast.expr | None]] = {}
        self.called: set[str | None] = set()  # None for what is no plain name
        self.reaches_out = False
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
                    if node not in self._owners:
                        self.whole.add(node.id)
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
                token, fields = _layout(kind.__name__, node._fields)
                emit(token)
                for field in fields:
                    pending.append(getattr(node, field))
                self._index(node)
            else:
                emit(repr(node))

    def _index(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Call:
            self.called.add(getattr(node.func, "id", None))
        elif kind is ast.Attribute:
            self.reaches_out = True
            if type(node.value) is ast.Name:
                self._owners.add(node.value)
                self.members.add((node.value.id, node.attr))
        elif kind is ast.Return:
            self.returns.append(node)
        elif kind is ast.Assign:
            self._assigned.update(dict.fromkeys(node.targets, node.value))
        elif kind is ast.AnnAssign:
            self._assigned[node.target] = node.value
        elif kind is ast.alias:
            self.reaches_out = True
            self._bind(node.asname or node.name.partition(".")[0], None)
        elif kind in _BINDERS:
            self._bind(getattr(node, _BINDERS[kind]), None)
            if kind in _DEFINITIONS:
                self.nested.append(node)

    def _bind(self, name: str, value: ast.expr | None) -> None:
        self.bindings.setdefault(name, []).append(value)


@cache
def _layout(name: str, fields: tuple[str, ...]) -> tuple[str, list[str]]:
    """A node's token, and the fields that count."""
    return f"<{name}", [field for field in fields if field not in _IGNORED_FIELDS]


def _returns(function: FunctionNode, walk: _Walk) -> list[ast.expr | None]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    nested = {line for inner in walk.nested for line in range(inner.lineno, (inner.end_lineno or 0) + 1)}
    return [node.value for node in sorted(walk.returns, key=lambda node: node.lineno) if node.lineno not in nested]


def summarise(node: FunctionNode, constant: ConstantOf = lambda _: None) -> Code:
    """`constant` gives the value of a free name or of an attribute of one, or None. The digest is left to `digests`."""
    seen = fingerprint(node)
    scope = _Scope(seen.bindings, constant)
    returned = [value for expression in seen.returns for value in scope.values(expression)]
    return Code(
        name=getattr(node, "name", "<lambda>"),
        doc=None if isinstance(node, ast.Lambda) else ast.get_docstring(node),
        returns=_strings(returned),
        returns_one=all(map(_names_at_most_one, returned)),
    )


def keywords_of(call: ast.Call) -> dict[str, ast.expr]:
    """A `**mapping` has the key `**`."""
    return {keyword.arg or "**": keyword.value for keyword in call.keywords}


def literal_strings(node: ast.expr) -> tuple[str, ...]:
    """The strings that an expression gives, alone or in a list, whatever its names stand for."""
    return _Scope({}, lambda _: None).strings([node])


class _Scope:
    """Resolves the expressions of one function to the strings, or lists of strings, that they may give."""

    def __init__(self, bindings: dict[str, list[ast.expr | None]], constant: ConstantOf) -> None:
        self.bindings = bindings
        self.constant = constant
        self.steps = 0

    def strings(self, expressions: Iterable[ast.expr | None]) -> tuple[str, ...]:
        return _strings([value for expression in expressions for value in self.values(expression)])

    def values(self, node: ast.expr | None, depth: int = 0) -> list[object]:
        if node is None or isinstance(node, ast.Constant):
            return [node and node.value]
        self.steps += 1
        if self.steps > _MAX_STEPS or depth > _MAX_DEPTH:
            return [_UNSEEN]
        depth += 1
        match node:
            case ast.IfExp():
                return self.values(node.body, depth) + self.values(node.orelse, depth)
            case ast.List() | ast.Tuple() | ast.Set():
                return [[value for item in node.elts for value in self.values(item, depth)]]
            case ast.JoinedStr():
                return [self._joined(node.values, depth)]
            case ast.BinOp(op=ast.Add()):
                return [self._joined([node.left, node.right], depth)]
            case ast.Call(args=[choices]) if ast.unparse(node.func) in ("random.choice", "choice"):
                lists = (each if isinstance(each, list | tuple) else [_UNSEEN] for each in self.values(choices, depth))
                return [value for each in lists for value in each]
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.values(node.value, depth)
            case ast.Name() if node.id in self.bindings:
                return self._local(node.id, depth)
            case ast.Name() | ast.Attribute() if self._is_free(node):
                value = self.constant(node)
                return [_UNSEEN if value is None else value]
        return [_UNSEEN]

    def _local(self, name: str, depth: int) -> list[object]:
        values = [
            value for bound in self.bindings[name] for value in (self.values(bound, depth) if bound else [_UNSEEN])
        ]
        may_grow = any(isinstance(value, list) for value in values)
        return [*values, _UNSEEN] if may_grow else values

    def _joined(self, parts: list[ast.expr], depth: int) -> object:
        text = ""
        for part in parts:
            match self.values(part, depth):
                case [str(piece)] if len(text) < _MAX_LENGTH:
                    text += piece
                case _:
                    return _UNSEEN
        return text

    def _is_free(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id not in self.bindings


def _strings(values: list[object]) -> tuple[str, ...]:
    flat = (item for value in values for item in (value if isinstance(value, list | tuple) else [value]))
    return tuple(dict.fromkeys(item for item in flat if isinstance(item, str)))


def _names_at_most_one(value: object) -> bool:
    if isinstance(value, list | tuple):
        return len(value) <= 1 and all(isinstance(item, str) for item in value)
    return value is None or isinstance(value, str)
