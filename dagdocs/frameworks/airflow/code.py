"""What the source of a task's function shows, without running it."""

import ast
from collections.abc import Callable, Iterable, Iterator

from dagdocs.evaluator.fingerprint import Function, fingerprint
from dagdocs.frameworks.values import Code

Constant = Callable[[ast.expr], object]

_UNSEEN = object()
_MAX_STEPS = 1000  # of resolving one function's expressions; it ends cycles such as `name = name + "_x"`
_MAX_DEPTH = 30
_MAX_LENGTH = 1000  # no id, key or connection name is longer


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
