"""What the source of a function shows without running it: a digest of what it does, and what it refers to."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from dagdocs.extract.records import Code
from dagdocs.sources import digest

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IGNORED_FIELDS = {"ctx", "kind", "type_comment"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# The nodes that bind a name without a `Name` node, and the field that holds it.
_BINDERS: dict[type, str] = {
    ast.arg: "arg",
    **dict.fromkeys((*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}
Constant = Callable[[ast.expr], object]

_UNSEEN = object()
_MAX_STEPS = 1000  # of resolving one function's expressions; it ends cycles such as `name = name + "_x"`
_MAX_DEPTH = 30
_MAX_LENGTH = 1000  # no id, key or connection name is longer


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


def summarise(node: Function, constant: Constant) -> Code:
    """`constant` gives the value of a free name, or of an attribute of one, and None where it is not known."""
    seen = fingerprint(node)
    scope = _Scope(seen.bindings, constant)
    returned = [value for expression in seen.returns for value in scope.values(expression)]
    calls = [(_name(call.func), call) for call in seen.calls]
    return Code(
        name=getattr(node, "name", "<lambda>"),
        doc=None if isinstance(node, ast.Lambda) else ast.get_docstring(node),
        digest=seen.digest,
        returns=_strings(returned),
        returns_one=all(map(_names_at_most_one, returned)),
        pulls=scope.strings(_pulled(call) for name, call in calls if name == "xcom_pull"),
        variables=scope.strings(_argument(call, 0, "key") for _, call in calls if _is_get(call, "Variable")),
        connections=scope.strings(each for name, call in calls for each in _connection_ids(name, call)),
    )


def pulled_by(call: ast.Call) -> tuple[str, ...]:
    """The literal task ids in a call of `xcom_pull`."""
    return _Scope({}, lambda _: None).strings([_pulled(call)])


class _Scope:
    """Resolves the expressions of one function to the strings, or lists of strings, that they may give."""

    def __init__(self, bindings: dict[str, list[ast.expr | None]], constant: Constant) -> None:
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


def _name(node: ast.expr) -> str:
    """The last part of a dotted name."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _is_get(call: ast.Call, owner: str) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "get" and _name(call.func.value) == owner


def _argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _pulled(call: ast.Call) -> ast.expr | None:
    """The `task_ids` of a pull, unless it may be from another DAG."""
    elsewhere = _argument(call, 1, "dag_id") or any(keyword.arg is None for keyword in call.keywords)
    return None if elsewhere else _argument(call, 0, "task_ids")


def _connection_ids(name: str, call: ast.Call) -> Iterator[ast.expr]:
    yield from (keyword.value for keyword in call.keywords if keyword.arg and keyword.arg.endswith("conn_id"))
    if (
        name.endswith("Hook")
        or name in ("get_connection", "get_connection_from_secrets")
        or _is_get(call, "Connection")
    ):
        yield from call.args[:1]
