"""The facts of one class: its bases, its template fields and what its `__init__` does with its arguments."""

import ast
from collections.abc import Callable, Iterator

from dagdocs.frameworks.airflow.table.stored import ANY, REFERENCE, WITHOUT, Definition, Init

_CONSTANTS = ("conn_name_attr", "conn_type", "custom_operator_name", "default_conn_name")
_CONTAINERS = ("frozenset", "list", "set", "sorted", "tuple")
_FOR_THE_BASE = "kwargs_to_upstream"  # the dict in which the class of a `@task.…` hands keywords to its other base


def strings(node: ast.AST) -> list[str]:
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def warns_of_deprecation(node: ast.AST) -> bool:
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return any(ast.unparse(call.func).endswith("warn") and "deprecat" in ast.unparse(call).lower() for call in calls)


class ClassReader:
    def __init__(self, node: ast.ClassDef, path_of: Callable[[ast.expr], str], values: dict[str, ast.expr]) -> None:
        self.node = node
        self.path_of = path_of
        self.own: dict[str, ast.expr] = {}
        for statement in node.body:
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                    self.own[name] = value
        self.values = values | self.own
        self.methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}

    def read(self) -> Definition:
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in self.node.bases]
        init = self.methods.get("__init__")
        warnings = [each for each in init.body if isinstance(each, ast.Expr)] if init else []
        is_marked = any("deprecated(" in ast.unparse(each) for each in self.node.decorator_list)
        constants = {name: self._text(self.own[name]) for name in _CONSTANTS if name in self.own}
        return Definition(
            bases=tuple(map(self.path_of, bases)),
            init=self._init(init) if init else None,
            template_fields=self._list("template_fields"),
            template_ext=self._list("template_ext"),
            constants=tuple((name, text) for name, text in constants.items() if text),
            deprecated=is_marked or any(map(warns_of_deprecation, warnings)),
        )

    def _text(self, node: ast.expr | None) -> str | None:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name) if self.values.get(name, node) is not node:
                return self._text(self.values[name])
            case ast.Name() | ast.Attribute():
                return REFERENCE + self.path_of(node)
        return None

    def _list(self, name: str) -> tuple[str, ...] | None:
        if name in self.methods:
            return (ANY,)
        return tuple(self._items(self.own[name])) if name in self.own else None

    def _items(self, node: ast.expr) -> Iterator[str]:
        match node:
            case ast.Constant(str(text)):
                yield text
            case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
                for part in parts:
                    yield from self._items(part)
            case ast.Starred(value):
                yield from self._items(value)
            case ast.Name(name) if name in self.values and not name.startswith("template_"):
                yield from self._items(self.values[name])
            case ast.Attribute(owner, "template_fields" | "template_ext"):
                yield REFERENCE + self.path_of(owner)
            case ast.BinOp(left, ast.Sub(), right):
                yield from self._items(left)
                yield from (WITHOUT + name for name in strings(right))
            case ast.BinOp(left, _, right):
                yield from self._items(ast.Tuple([left, right]))
            case ast.Call(ast.Attribute(left, "union"), args):
                yield from self._items(ast.Tuple([left, *args]))
            case ast.GeneratorExp(_, [loop]) | ast.ListComp(_, [loop]) | ast.SetComp(_, [loop]):
                yield from self._items(loop.iter)
                yield from (WITHOUT + name for test in loop.ifs for name in strings(test))
            case ast.Call(ast.Name(name) as function, args) if name in _CONTAINERS or name.endswith("_template_fields"):
                if name not in _CONTAINERS:
                    yield REFERENCE + self.path_of(function)
                yield from self._items(ast.Tuple(args))
            case _:
                yield ANY

    def _init(self, function: ast.FunctionDef) -> Init:
        args = function.args
        positional = [each.arg for each in [*args.posonlyargs, *args.args]][1:]
        defaults: dict[str, ast.expr | None] = dict.fromkeys(positional)
        defaults |= zip(reversed(positional), reversed(args.defaults), strict=False)
        defaults |= zip([each.arg for each in args.kwonlyargs], args.kw_defaults, strict=True)
        connections = {name: self._text(value) for name, value in defaults.items() if name.endswith("conn_id")}
        body = _InitBody(function, set(defaults))
        has_templates = "template_fields" in self.own
        fields = set(self._items(self.own["template_fields"])) if has_templates else set()
        return Init(
            parameters=tuple(defaults),
            positional=len(positional),
            required=tuple(name for name, value in defaults.items() if value is None),
            connections=tuple((name, text) for name, text in connections.items() if text),
            rest=args.kwarg is not None,
            forwards=body.forwards,
            reads=tuple(sorted(body.reads)),
            supplies=tuple(sorted(body.supplies)),
            renames=tuple(sorted(body.handed_up | {pair for pair in body.stored if pair[1] in fields})),
        )


class _InitBody:
    """Follows `**kwargs` and the parameters through an `__init__`. What is not plain to see counts as not forwarded."""

    def __init__(self, function: ast.FunctionDef, parameters: set[str]) -> None:
        self.rest = function.args.kwarg.arg if function.args.kwarg else None
        self.parameters = parameters
        self.reads: set[str] = set()
        self.supplies: set[str] = set()
        self.stored: set[tuple[str, str]] = set()
        self.handed_up: set[tuple[str, str]] = set()
        self.calls: list[bool] = []  # for each call of a base's `__init__`, whether it is given `**kwargs`
        self.is_plain = True
        for node in ast.walk(function):
            self._visit(node)
        self.forwards = self.is_plain and bool(self.calls) and all(self.calls)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Call(ast.Attribute(_, "__init__")):
                self._call_of_base(node)
            case ast.Call(ast.Attribute(ast.Name(self.rest), "pop"), [key, *_]):
                self._key(key, self.reads)
            case ast.Call(ast.Attribute(ast.Name(self.rest), "setdefault"), [key, *_]):
                self._key(key, self.supplies)
            case ast.Call(ast.Attribute(ast.Name(self.rest), "update")):
                self.supplies.add(ANY)
            case ast.Subscript(ast.Name(self.rest), key, ast.Del()):
                self._key(key, self.reads)
            case ast.Subscript(ast.Name(self.rest), key, ast.Store()):
                self._key(key, self.supplies)
            case ast.Name(self.rest, ast.Store()):
                self.is_plain = False
            case ast.Call(_, args) if any(isinstance(arg, ast.Name) and arg.id == self.rest for arg in args):
                self.is_plain = False  # the callee may change them
            case ast.Assign([ast.Name(name)], ast.Dict(keys)) if name == _FOR_THE_BASE:
                self.supplies.update(text for key in keys if key for text in strings(key))
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
                self.stored |= self._renames(value, name)
            case ast.AnnAssign(ast.Attribute(ast.Name("self"), name), _, value) if value:
                self.stored |= self._renames(value, name)

    def _key(self, key: ast.expr, found: set[str]) -> None:
        if isinstance(key, ast.Constant):
            found.add(str(key.value))
        else:
            self.is_plain = False

    def _call_of_base(self, call: ast.Call) -> None:
        spread = {ast.unparse(keyword.value) for keyword in call.keywords if keyword.arg is None}
        self.calls.append(self.rest in spread)
        if spread - {self.rest, _FOR_THE_BASE}:
            self.supplies.add(ANY)
        for keyword in call.keywords:
            if keyword.arg:
                self.supplies.add(keyword.arg)
                self.handed_up |= self._renames(keyword.value, keyword.arg)

    def _renames(self, value: ast.expr, target: str) -> set[tuple[str, str]]:
        """The other parameters that a value holds as they are."""
        match value:
            case ast.Name(name) if name in self.parameters and name != target:
                return {(name, target)}
            case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                return {pair for part in parts for pair in self._renames(part, target)}
            case ast.IfExp(_, first, second):
                return self._renames(first, target) | self._renames(second, target)
        return set()
