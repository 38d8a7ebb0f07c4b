"""The names that each module of a release offers, also those that it makes only when they are asked for."""

import ast
import gc
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import Path

from msgspec.structs import replace

from dagdocs.frameworks.airflow.table.stored import Definition
from tests.tools.operator_table.classes import ClassReader, strings, warns_of_deprecation
from tests.tools.operator_table.releases import modules

# No DAG imports from these, so only their modules are listed.
_UNREAD = ("airflow._vendor.", "airflow.api_connexion.", "airflow.api_fastapi.", "airflow.cli.", "airflow.migrations.")


@dataclass
class Source:
    names: dict[str, Definition] = field(default_factory=dict)
    deprecated: bool = False


def read_release(folder: Path) -> dict[str, Source]:
    warnings.simplefilter("ignore")  # of escapes in old source
    gc.disable()  # syntax trees have no cycles, and collecting doubles the time
    found: dict[str, Source] = {}
    virtual: dict[str, Source] = {}
    for name, path in modules(folder):
        if name.startswith(_UNREAD):
            found[name] = Source({"*": Definition()})
            continue
        reader = ModuleReader(name, name if path.stem == "__init__" else name.rpartition(".")[0])
        found[name] = reader.read(ast.parse(path.read_bytes()))
        virtual |= reader.virtual
    for name in list(found):  # folders without an `__init__.py`
        while name := name.rpartition(".")[0]:
            found.setdefault(name, Source())
    return found | virtual


class ModuleReader:
    def __init__(self, name: str, package: str) -> None:
        self.name = name
        self.package = package
        self.source = Source()
        self.names = self.source.names
        self.values: dict[str, ast.expr] = {}
        self.virtual: dict[str, Source] = {}  # modules that it puts into `sys.modules`

    def read(self, tree: ast.Module) -> Source:
        for node, is_conditional in _statements(tree.body):
            self._statement(node, is_conditional)
        for node, _ in _statements(tree.body):
            if isinstance(node, ast.FunctionDef) and node.name == "__getattr__":
                self._lazy_names(node)
        return self.source

    def path_of(self, node: ast.expr) -> str:
        first, dot, rest = ast.unparse(node).partition(".")
        redirects = self.names.get(first, Definition()).redirects
        return (redirects[0] if len(redirects) == 1 else f"{self.name}.{first}") + dot + rest

    def _statement(self, node: ast.stmt, is_conditional: bool) -> None:
        def define(name: str, definition: Definition) -> None:
            earlier = self.names.get(name)
            if earlier and earlier.redirects and (is_conditional or name == "*"):
                redirects = dict.fromkeys(earlier.redirects + definition.redirects)
                definition = replace(earlier, redirects=tuple(redirects))
            self.names[name] = definition

        match node:
            case ast.Import():
                for alias in node.names:
                    define(alias.asname or alias.name.partition(".")[0], Definition())
            case ast.ImportFrom():
                module = resolve_name("." * node.level + (node.module or ""), self.package)
                for alias in node.names:
                    define(alias.asname or alias.name, _redirect(f"{module}.{alias.name}".removesuffix(".*")))
            case ast.ClassDef():
                define(node.name, ClassReader(node, self.path_of, self.values).read())
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                define(node.name, _function(node))
                for statement, _ in _statements(node.body):
                    for name in statement.names if isinstance(statement, ast.Global) else ():
                        self.names.setdefault(name, Definition())
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                self.values[name] = value
                define(name, self._assigned(name, value))
                if name == "__getattr__":
                    self._compatibility_names(value)
            case ast.Expr(ast.Call(ast.Name("add_deprecated_classes")) as call):
                self._deprecated_modules(call.args[0] if call.args else call.keywords[0].value)
            case ast.Expr():
                self.source.deprecated |= warns_of_deprecation(node)
            case _:
                for child in ast.walk(node):
                    if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                        self.names.setdefault(child.id, Definition())

    def _assigned(self, name: str, value: ast.expr) -> Definition:
        if isinstance(value, ast.Name) and self.names.get(value.id, Definition()) != Definition():
            return _redirect(self.path_of(value))
        if "CONN" in name and isinstance(value, ast.Constant) and isinstance(value.value, str):
            return Definition(constants=(("", value.value),))
        return Definition()

    def _entries(self, node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
        """Those of a dict that is written out, here or under a name."""
        node = self.values.get(node.id, node) if isinstance(node, ast.Name) else node
        for key, value in zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ():
            if key is None:
                yield from self._entries(value)
            else:
                yield (key.value if isinstance(key, ast.Constant) else ast.unparse(key)), value

    def _deprecated_modules(self, table: ast.expr) -> None:
        for module, entries in self._entries(table):
            source = self.source
            if module != "__name__":
                source = self.virtual[f"{self.name}.{module}"] = Source(deprecated=True)
            for name, target in self._entries(entries):
                source.names.setdefault(name, _redirect(*strings(target), lazy=True, deprecated=True))

    def _compatibility_names(self, maker: ast.expr) -> None:
        """Those of the provider `common-compat`, which lists alternatives for each name in several tables."""
        if "create_module_getattr" not in ast.unparse(maker):
            self.names["*"] = Definition()
            return
        for table, value in self.values.items():
            for name, targets in self._entries(value):
                paths = strings(targets)
                if "RENAME" in table:
                    paths = [f"{paths[0]}.{name}", f"{paths[1]}.{paths[2]}"]
                elif "MODULE_MAP" not in table:
                    paths = [f"{path}.{name}" for path in paths]
                self.names.setdefault(name, _redirect(*paths, lazy=True))

    def _lazy_names(self, function: ast.FunctionDef) -> None:
        """The names that a module's `__getattr__` compares with or looks up."""
        nodes = list(ast.walk(function))
        tables = [self.values[node.id] for node in nodes if isinstance(node, ast.Name) and node.id in self.values]
        compared = [text for node in nodes if isinstance(node, ast.Compare) for text in strings(node)]
        compared += [text for table in tables if not isinstance(table, ast.Dict) for text in strings(table)]
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "name.startswith":
                compared += [prefix + text for prefix in strings(node) for text in compared]
        is_deprecated = warns_of_deprecation(function)
        homes = [text for text in strings(function) if text.startswith("airflow.") and text.endswith(".")]
        homes += [f"{n.names[0].name}." for n in nodes if isinstance(n, ast.Import) and "." in n.names[0].name]
        found = {
            name: _redirect(*(home + name for home in homes), deprecated=is_deprecated)
            for name in compared
            if name.isidentifier()
        }
        for table in tables:
            found |= {name: self._lazy_entry(name, target, is_deprecated) for name, target in self._entries(table)}
        if not found or not any(isinstance(node, ast.Raise) for node in nodes):
            found["*"] = Definition()
        for name, definition in found.items():
            self.names.setdefault(name, definition)

    def _lazy_entry(self, name: str, target: ast.expr, is_deprecated: bool) -> Definition:
        if not isinstance(target, ast.Constant | ast.Tuple) or not strings(target):
            return Definition(deprecated=is_deprecated)
        module, *attribute = strings(target)
        path = ".".join(filter(None, [resolve_name(module, self.name), *(attribute[:1] or [name])]))
        if isinstance(target, ast.Tuple):
            is_deprecated = ast.unparse(target.elts[-1]) == "True"
        elif module.endswith(f".{name}") and name[0].isupper():
            path = module
        return _redirect(path, deprecated=is_deprecated)


def _redirect(*paths: str, lazy: bool = False, deprecated: bool = False) -> Definition:
    if paths and all(path.partition(".")[0] == "airflow" for path in paths):
        return Definition(redirects=paths, lazy=lazy, deprecated=deprecated)
    return Definition(deprecated=deprecated)


def _function(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Definition:
    if node.name.endswith("_template_fields") and isinstance(
        node.body[-1], ast.Return
    ):  # it adds some to its arguments
        return Definition(template_fields=tuple(sorted(strings(node.body[-1]))))
    return Definition(deprecated=any("deprecated(" in ast.unparse(each) for each in node.decorator_list))


def _statements(body: Iterable[ast.stmt], is_conditional: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    """The simple statements that may run, each with whether it depends on a condition."""
    for node in body:
        match node:
            case ast.If() if ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING", "STATICA_HACK"):
                yield from _statements(node.orelse, is_conditional)
            case ast.If():
                yield from _statements([*node.body, *node.orelse], True)
            case ast.Try():
                handling = [statement for handler in node.handlers for statement in handler.body]
                yield from _statements([*node.body, *node.orelse, *handling, *node.finalbody], True)
            case ast.With():
                yield from _statements(node.body, is_conditional)
            case _:
                yield node, is_conditional
