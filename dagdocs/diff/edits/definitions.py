"""A Python file as the parts that can be edited, and used, one by one."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from dagdocs.diff.edits import essence
from dagdocs.diff.edits.local_names import renamable
from dagdocs.evaluator.syntax import parse_once
from dagdocs.sources import text_of

Kind = Literal["function", "class", "assignment", "statement", "import"]
Path = tuple[str, ...]  # a name with its attributes, and perhaps a last step such as `['key']`
Target = tuple[int, Path, str | None]  # of an import: leading dots, module and member

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NAMED = (*_FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_KEEP_ORDER = frozenset("OrderedDict Row agg aggregate assign dict select with_columns".split())
_LAYOUT = {"ctx", "kind", "type_comment"}
_IMPORT = re.compile(r"from[ \t]*(\.*)([\w.]*)[ \t]*import\b[ \t]*(\((?:[^)#]|#.*)*+\)|[^\n;]*)|import[ \t]([^\n;]*)")


@dataclass
class Syntax:
    """A definition's own code, without comments, docstrings, layout, local names and the definitions inside it."""

    shape: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)  # its literals
    strings: list[str] = field(default_factory=list)
    reads: set[Path] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # the names of attributes and keywords
    kinds: set[type] = field(default_factory=set)
    orders: set[tuple[str, ...]] = field(default_factory=set)  # the keys of each dict that stands inside another
    is_dynamic: bool = False  # it takes an attribute whose name it computes


@dataclass(eq=False)
class Definition:
    """A function, class, method or imported name, or one statement at the top of a file."""

    module: Module
    kind: Kind
    name: str  # empty for a statement; a method's is `Class.method`
    node: Any
    parent: Definition | None = None
    conditions: tuple[ast.expr, ...] = ()  # of the `if` statements around it
    target: Target = (0, (), None)

    @property
    def file(self) -> str:
        return self.module.file

    @property
    def line(self) -> int:
        return int(self.node.lineno)

    @property
    def decorators(self) -> list[ast.expr]:
        return getattr(self.node, "decorator_list", [])

    @property
    def is_block(self) -> bool:
        """Whether it is a statement with others inside, such as `with DAG(...)`."""
        return self.kind == "statement" and hasattr(self.node, "body")

    @property
    def is_action(self) -> bool:
        """Whether it may do something at the top of a DAG's file, even if nothing refers to it."""
        return self.kind == "statement" or (self.kind == "assignment" and ast.Call in self.syntax.kinds)

    def holds(self, line: int) -> bool:
        return bool(min(node.lineno for node in (self.node, *self.decorators)) <= line <= self.node.end_lineno)

    @cached_property
    def syntax(self) -> Syntax:
        unnamed = renamable(self.node, self.conditions) if self.kind == "function" else set()
        return _syntax([*self.conditions, self.node], self.node, unnamed)

    @cached_property
    def key(self) -> tuple[str, str]:
        """Equal for two definitions that say the same, wherever they stand."""
        if self.kind == "import":
            return self.name, repr(self.target)
        return self.name, "\0".join([*self.syntax.shape, *self.syntax.values])

    @cached_property
    def inner(self) -> dict[str, list[Definition]]:
        """The functions, classes, imports and class attributes inside it, by the name that they bind."""
        found = defaultdict(list)
        for node in _statements(self.node):
            if isinstance(node, _NAMED):
                name = f"{self.name}.{node.name}" if self.kind == "class" else node.name
                found[node.name].append(Definition(self.module, _kind(node), name, node, self))
            elif _is_attribute(node, self.node):
                name = _assigned(node)[0]
                found[name].append(Definition(self.module, "assignment", f"{self.name}.{name}", node, self))
            elif isinstance(node, _IMPORTS):
                for each in _imports(self.module, node):
                    found[each.name].append(each)
        return dict(found)

    @cached_property
    def entries(self) -> dict[str, Definition]:
        """The parts of a global dict that is written out, by the step that leads to each."""
        table = self.node.value if self.kind == "assignment" and not self.parent else None
        if not isinstance(table, ast.Dict) or not all(isinstance(key, ast.Constant) for key in table.keys):
            return {}
        others = (each for each in self.module.top if each is not self and each.kind in ("assignment", "statement"))
        if len(_assigned(self.node)) > 1 or any((self.name,) in each.syntax.reads for each in others):
            return {}  # through another name, one entry may be made from another
        found = {}
        for key, value in zip(table.keys, table.values, strict=True):
            part = ast.copy_location(ast.Return(ast.Dict([key], [value])), value)
            found[_step(key)] = replace(self, node=part, parent=self)
        return found

    def with_inner(self) -> Iterator[Definition]:
        yield self
        yield from self.entries.values()
        for namesakes in self.inner.values():
            for each in namesakes:
                yield from each.with_inner()


class Module:
    def __init__(self, file: str, source: bytes) -> None:
        parsed = parse_once(source)
        self.file = file
        self.is_broken = parsed.error is not None
        self.main: list[Definition] = []  # what runs only if the file is started as a script
        self.top = list(self._definitions(parsed.tree.body, ()))
        self.names: dict[str, list[Definition]] = defaultdict(list)  # what binds or changes each global name
        self.effects: list[Definition] = []  # the statements that matter to whoever imports it
        for each in self.top:
            self._index(each)

    @cached_property
    def definitions(self) -> list[Definition]:
        return [inner for each in (*self.top, *self.main) for inner in each.with_inner()]

    @cached_property
    def keys(self) -> set[tuple[str, str]]:
        return {each.key for each in self.definitions}

    def order(self, other: Module) -> list[tuple[str, str]]:
        """The order of the statements that both versions have."""
        return [each.key for each in self.top if each.kind in ("assignment", "statement") and each.key in other.keys]

    def function_at(self, line: int) -> Definition | None:
        """The innermost function around a line."""
        around = (inner for each in self.top if each.holds(line) for inner in each.with_inner() if inner.holds(line))
        return max((each for each in around if each.kind == "function"), key=lambda each: each.line, default=None)

    def _definitions(self, body: list[ast.stmt], conditions: tuple[ast.expr, ...]) -> Iterator[Definition]:
        for node in body:
            if isinstance(node, ast.If):
                if ast.unparse(node.test) != "__name__ == '__main__'":
                    yield from self._definitions(node.body, (*conditions, node.test))
                else:
                    self.main.append(Definition(self, "statement", "", node, None, conditions))
                yield from self._definitions(node.orelse, (*conditions, ast.UnaryOp(ast.Not(), node.test)))
            elif isinstance(node, _IMPORTS):
                yield from _imports(self, node)
            elif isinstance(node, _NAMED):
                yield Definition(self, _kind(node), node.name, node, None, conditions)
            elif names := _assigned(node):
                yield Definition(self, "assignment", names[0], node, None, conditions)
            elif not _says_nothing(node):
                yield Definition(self, "statement", "", node, None, conditions)

    def _index(self, definition: Definition) -> None:
        if definition.kind not in ("assignment", "statement"):
            self.names[definition.name].append(definition)
            for path in (path_of(getattr(each, "func", each)) for each in definition.decorators):
                if path[1:] == ("register",):  # as of `functools.singledispatch`
                    self.names[path[0]].append(definition)
            return
        statements = [definition.node, *_statements(definition.node)]
        variables = (name for node in statements for name in _changed(node) if name in self.names)
        changed = {name for name in variables if self.names[name][0].kind != "import"}
        bound = {*definition.syntax.binds, *definition.inner}
        for name in changed | bound:
            self.names[name].append(definition)
        if definition.kind == "statement" and not (changed or (bound and not isinstance(definition.node, ast.For))):
            self.effects.append(definition)


def possible_imports(source: bytes) -> set[Target]:
    """Every import of a file, found without parsing it. Words in comments and strings may add some."""
    found = _IMPORT.findall(text_of(source).replace("\\\n", " "))
    return {target for parts in found for target in _possible_targets(*parts)}


@lru_cache(4096)
def _possible_targets(dots: str, module: str, members: str, modules: str) -> list[Target]:
    if modules:
        return [(0, _parts(name), None) for name in re.findall(r"\w+(?:\.\w+)*", modules)]
    return [(len(dots), _parts(module), name) for name in re.findall(r"\w+|\*", members) if dots or module]


def _parts(module: str | None) -> Path:
    return tuple(module.split(".")) if module else ()


def path_of(node: ast.AST) -> Path:
    """`("a", "b")` for `a.b`. Empty unless it starts with a name."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else ()


def _step(key: Any) -> str:
    return f"[{key.value!a}]"


def _kind(node: ast.stmt) -> Kind:
    return "class" if isinstance(node, ast.ClassDef) else "function"


def _is_attribute(node: Any, owner: Any) -> bool:
    """Whether it is one name's value in a class. A field, which has a hint, is part of the class itself."""
    is_plain = isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Name)
    return is_plain and isinstance(owner, ast.ClassDef) and node in owner.body


def _says_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _statements(outer: ast.AST) -> Iterator[ast.AST]:
    """Those inside a statement, but not inside its functions and classes."""
    pending = [outer]
    for node in pending:
        if node is not outer:
            yield node
        if node is outer or not isinstance(node, _NAMED):
            for name in ("body", "handlers", "orelse", "finalbody", "cases"):
                pending += getattr(node, name, ())


def _targets(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        return [node.target]
    return node.targets if isinstance(node, ast.Assign | ast.Delete) else []


def _assigned(node: ast.AST) -> list[str]:
    parts = (part for target in _targets(node) for part in getattr(target, "elts", [target]))
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _changed(node: ast.AST) -> Iterator[str]:
    """The names whose values it may change, as `TABLES["a"] = 1` and `TABLES.update(more)` do."""
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    for target in [node.value.func] if is_call else _targets(node):  # type: ignore[attr-defined]
        base = target
        while isinstance(base, ast.Attribute | ast.Subscript):
            base = base.value
        if base is not target and isinstance(base, ast.Name):
            yield base.id


def _imports(module: Module, node: ast.Import | ast.ImportFrom) -> Iterator[Definition]:
    for alias in node.names:
        target: Target = 0, _parts(alias.name), None
        if isinstance(node, ast.ImportFrom):
            target = node.level, _parts(node.module), alias.name
        yield Definition(module, "import", alias.asname or alias.name.partition(".")[0], node, target=target)


def settings_in(definition: Definition, name: str) -> Iterator[Definition]:
    """Each value that it gives under this name, as a keyword or in a dict, as a definition of its own."""
    for node in ast.walk(definition.node):
        given: list[tuple[object, ast.expr]] = []
        if isinstance(node, ast.keyword):
            given = [(node.arg, node.value)]
        elif isinstance(node, ast.Dict):
            given = [(getattr(key, "value", None), value) for key, value in zip(node.keys, node.values, strict=True)]
        for key, value in given:
            if key == name:
                yield Definition(definition.module, "assignment", name, ast.Return(value), definition)


def _syntax(pending: list[Any], own: ast.AST, unnamed: set[str]) -> Syntax:
    """The variables in `unnamed` are numbered. The loop also visits what it appends, so it needs no recursion."""
    syntax = Syntax()
    numbers: dict[str, str] = {}
    keyed: dict[ast.AST, Path] = {}  # the names of which only one key is read
    # Hints change nothing unless a decorator reads them, as those of Airflow and Prefect do, or a class does.
    has_hints = isinstance(own, ast.ClassDef) or bool(getattr(own, "decorator_list", None))
    ignored = _LAYOUT if has_hints else _LAYOUT | {"annotation", "returns"}
    for node in pending:
        if isinstance(node, ast.AnnAssign) and node.value and not has_hints:
            node = ast.Assign([node.target], node.value)
        if isinstance(node, list):
            kept = [each for each in node if not (_says_nothing(each) or isinstance(each, _NAMED + _IMPORTS))]
            kept = [each for each in kept if not _is_attribute(each, own)]
            syntax.shape.append(f"[{len(kept)}")
            pending += kept
        elif isinstance(node, ast.Constant):
            syntax.shape.append("literal")
            syntax.values.append(_literal(node.value))
            if isinstance(node.value, str):
                syntax.strings.append(node.value)
        elif isinstance(node, ast.AST) and (path := path_of(node)):
            variable = numbers.setdefault(path[0], f"#{len(numbers)}") if path[0] in unnamed else path[0]
            syntax.shape.append(".".join((variable, *path[1:])))
            syntax.words.update(path[1:])
            if len(path) == 1 and not isinstance(node.ctx, ast.Load):  # type: ignore[attr-defined]
                syntax.binds.add(path[0])
            else:
                syntax.reads.add(keyed.get(node, path))
        elif isinstance(node, ast.AST):
            syntax.shape.append(f"<{type(node).__name__}")
            _note(syntax, node)
            match node:
                case ast.Subscript(value=table, slice=ast.Constant(str()) as key, ctx=ast.Load()):
                    keyed[table] = (*path_of(table), _step(key))
                case ast.Call(func=ast.Attribute(table, "get") as method, args=[ast.Constant(str()) as key, *_]):
                    keyed[method] = (*path_of(table), _step(key), "get")
            pending += [_field(node, name) for name in node._fields if name not in ignored]
        else:
            syntax.shape.append(repr(node))
    return syntax


def _field(node: Any, name: str) -> Any:
    """The order of keywords means nothing, unless they become the keys of a dict or the columns of a table."""
    if name != "keywords":
        return getattr(node, name, None)
    function = getattr(node, "func", None)
    if getattr(function, "attr", getattr(function, "id", None)) in _KEEP_ORDER:
        return node.keywords
    return sorted(node.keywords, key=lambda keyword: keyword.arg or "")


def _literal(value: object) -> str:
    if isinstance(value, str):
        return ascii(essence.of_text(value))
    return hex(value) if type(value) is int else ascii(value)  # `repr` refuses huge ints


def _note(syntax: Syntax, node: ast.AST) -> None:
    syntax.kinds.add(type(node))
    match node:
        case ast.Attribute(attr=word) | ast.keyword(arg=str(word)):
            syntax.words.add(word)
        case ast.Dict(values=values):
            inner = (each for each in values if isinstance(each, ast.Dict))
            syntax.orders.update(tuple(ast.unparse(key) for key in each.keys if key) for each in inner)
        case ast.arg(arg=name):
            syntax.binds.add(name)
        case ast.Call(func=ast.Name(id="getattr"), args=[_, taken, *_]) if not isinstance(taken, ast.Constant):
            syntax.is_dynamic = True
