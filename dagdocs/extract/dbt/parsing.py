"""Finds the nodes of a package, and gives them the names that dbt gives them."""

from __future__ import annotations

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from dagdocs.extract.dbt import sandbox
from dagdocs.extract.dbt.context import Context, Reference
from dagdocs.extract.dbt.holes import explore, hole, label_in, plain
from dagdocs.extract.dbt.nodes import Node, has_limits, listed
from dagdocs.extract.dbt.packages import Entry, File, Package, blocks, entries, section
from dagdocs.extract.dbt.resolving import Body, Resolver, cause_of
from dagdocs.model import Place

_DESCRIBED = {"models": "model", "seeds": "seed", "snapshots": "snapshot", "analyses": "analysis", "data_tests": "test"}
_TEST_SETTINGS = """alias database enabled error_if fail_calc limit meta schema severity store_failures
    store_failures_as tags warn_if where""".split()
_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*")
_TAG = re.compile(r"\{#.*?#\}|(\{\{.*?(?:\}\}(?!\})|\Z))", re.DOTALL)
_PLAIN_CALL = re.compile(r"""\{\{\s*(ref|source)\s*\(\s*['"](\w+)['"]\s*(?:,\s*['"](\w+)['"]\s*)?\)\s*\}\}""")


class Parser:
    def __init__(self, package: Package, resolver: Resolver) -> None:
        self.package, self.resolver = package, resolver
        self.described: dict[tuple[str, str], tuple[str, Entry]] = {}  # by kind and name: a YAML file and its entry
        self.versions: dict[str, tuple[str, Entry, Entry]] = {}  # the same and a version, by the stem of its file
        for path, document in package.properties.items():
            for key, kind in _DESCRIBED.items():
                self.described |= {(kind, self._name(entry, path)): (path, entry) for entry in entries(document, key)}
        stems = {file.stem for file in package.files("model", ".sql", ".py")}
        for (_, name), (path, entry) in self.described.items():
            for version in entries(entry, "versions"):
                stem = version.get("defined_in") or f"{name}_v{version.get('v')}"
                is_latest = str(version.get("v")) == _latest(entry)
                self.versions[name if is_latest and stem not in stems else stem] = path, entry, version

    def nodes(self) -> Iterator[Node]:
        return filter(None, self._nodes())

    def _nodes(self) -> Iterator[Node | None]:
        package = self.package
        for kind, *endings in (("model", ".sql", ".py"), ("analysis", ".sql"), ("test", ".sql"), ("seed", ".csv")):
            for file in package.files(kind, *endings):
                if kind != "test" or file.folders[:1] not in (("generic",), ("fixtures",)):
                    yield self._from_file(kind, file)
        for file in package.files("snapshot", ".sql"):
            for block in blocks(package.text(file.path), "snapshot"):
                node = self._new("snapshot", block.name, file, block.line, file.stem)
                yield self._described(node, partial(_render_sql, block.rest.partition("%}")[2]))
        for file in package.property_files:
            yield from self._from_yaml(file, package.properties[file.path])

    def _new(self, kind: str, name: str, file: File, line: int = 1, *between: str) -> Node:
        package = self.package
        fqn = (package.name, *file.folders, *between, name)
        place = Place(package.file(file.path), line)
        return Node(f"{kind}.{package.name}.{name}", kind, name, package.name, fqn, file.path, place)

    def _name(self, entry: Entry, path: str) -> str:
        name = str(entry.get("name"))
        if "{" in name:
            context = Context(self.resolver.deployment, self.package, {})
            name = next(explore(lambda: plain(str(sandbox.evaluate(name, context)))))[1]
            if label := label_in(name):
                self.package.doubts.append(cause_of(label, Place(self.package.file(path), entry.line)))
        return name

    def _from_file(self, kind: str, file: File) -> Node | None:
        node = self._new(kind, file.stem, file, 1)
        if kind == "seed":
            return self._described(node, None)
        if kind == "analysis":
            node.fqn = (node.package, "analysis", *node.fqn[1:])
        text = self.package.text(file.path)
        node.is_empty = not text.strip()
        is_python = file.path.endswith(".py")
        node.sql = "" if is_python else text
        body = partial(_read_python if is_python else _render_sql, text)
        usual = [{"materialized": "table"}] if is_python else []
        if kind != "model" or file.stem not in self.versions:
            return self._described(node, body, *usual)
        path, entry, version = self.versions[file.stem]
        name, number = self._name(entry, path), str(version.get("v"))
        node = replace(node, id=f"model.{node.package}.{name}.v{number}", name=name, properties=path)
        node = replace(node, fqn=(*node.fqn[:-1], name, f"v{number}"), version=number, latest_version=_latest(entry))
        return self.resolver.resolve(node, self.package, [*usual, *_configs(entry), *_configs(version)], body)

    def _described(self, node: Node, body: Body | None, *usual: dict[str, str]) -> Node | None:
        node.properties, entry = self.described.get((node.kind, node.name), (None, Entry()))
        return self.resolver.resolve(node, self.package, [*usual, *_configs(entry)], body)

    def _from_yaml(self, file: File, document: Entry) -> Iterator[Node | None]:
        for entry in entries(document, "snapshots"):
            if "relation" in entry:
                node = self._new("snapshot", self._name(entry, file.path), file, entry.line)
                yield self._described(node, partial(_render_arguments, entry["relation"]))
        for entry in entries(document, "exposures"):
            node = self._new("exposure", self._name(entry, file.path), file, entry.line)
            configs = [{"tags": entry.get("tags")}, *_configs(entry)]
            yield self.resolver.resolve(
                node, self.package, configs, partial(_render_arguments, entry.get("depends_on"))
            )
        for source in entries(document, "sources"):
            for table in entries(source, "tables") if "overrides" not in source else ():
                yield from self._source(file, source, table)
        for entry in (entry for key in ("models", "seeds", "snapshots") for entry in entries(document, key)):
            name = self._name(entry, file.path)
            for version in entries(entry, "versions"):
                tested = Reference("ref", name, version=str(version.get("v")))
                yield from self._tests(file, _of_version(entry, version), tested)
            if not entry.get("versions"):
                yield from self._tests(file, entry, Reference("ref", name))

    def _source(self, file: File, source: Entry, table: Entry) -> Iterator[Node | None]:
        group, name = self._name(source, file.path), self._name(table, file.path)
        node = replace(
            self._new("source", name, file, table.line, group), id=f"source.{self.package.name}.{group}.{name}"
        )
        where = {key: source[key] for key in ("database", "project", "catalog", "schema", "dataset") if source.get(key)}
        where = {"schema": group, **where, "identifier": table.get("identifier") or name}
        tags = [*listed(source.get("tags")), *listed(table.get("tags"))]
        found = self.resolver.resolve(node, self.package, [{"tags": tags}, *_configs(source), *_configs(table), where])
        if found:
            levels = [holder for entry in (source, table) for holder in (entry, section(entry, "config"))]
            for holder in (found.config, *levels):
                if holder.get("freshness", {}) is None or has_limits(holder.get("freshness")):
                    found.has_freshness = holder["freshness"] is not None
            yield found
            yield from self._tests(file, table, Reference("source", name, group), tags)

    def _tests(self, file: File, entry: Entry, tested: Reference, tags: Any = ()) -> Iterator[Node | None]:
        for holder in (*entries(entry, "columns"), entry):
            column, own_tags = None, []
            if holder is not entry:
                column = f'"{holder.get("name")}"' if holder.get("quote") else holder.get("name")
                own_tags = [*listed(holder.get("tags")), *listed(section(holder, "config").get("tags"))]
            for test in listed(holder.get("data_tests") or holder.get("tests")):
                line = test.line if isinstance(test, Entry) else holder.line
                yield self._test(Place(file.path, line), test, tested, column, [*tags, *own_tags])

    def _test(self, place: Place, test: Any, tested: Reference, column: Any, tags: list[Any]) -> Node | None:
        macro, arguments = _test_and_arguments(test)
        namespace, _, kind = macro.rpartition(".")
        if column is not None:
            arguments["column_name"] = column
        arguments |= section(arguments, "arguments")
        config = {key: arguments.pop(key) for key in _TEST_SETTINGS if key in arguments} | section(arguments, "config")
        name = arguments.pop("name", None)
        for key in ("arguments", "config", "description"):
            arguments.pop(key, None)
        prefix, call = [namespace, kind, tested.name], f"ref('{tested.name}')"
        if tested.kind == "source":
            prefix = [namespace, "source", kind, tested.scope or "", tested.name]
            call = f"source('{tested.scope}', '{tested.name}')"
        elif tested.version:
            prefix.append(f"v{tested.version}")
            call = f"ref('{tested.name}', version='{tested.version}')"
        name = str(name or f"{'_'.join(filter(None, prefix))}_{_words(arguments)}")
        model = f"{{{{ get_where_subquery({call}) }}}}"
        identity = {"namespace": namespace or None, "name": kind, "kwargs": arguments | {"model": model}}
        suffix = hashlib.md5(f"{name}{_as_texts(identity)!r}".encode(), usedforsecurity=False).hexdigest()[-10:]
        node = self._new("test", name, File(place.file, tuple(place.file.split("/")[1:-1]), ""), place.line)
        node = replace(node, id=f"{node.id}.{suffix}", test=kind, tags=tuple(map(str, tags)))

        def body(context: Context) -> None:
            given = {key: _render_arguments(value, context) for key, value in arguments.items() if key != "column_name"}
            given |= {key: arguments[key] for key in arguments.keys() & {"column_name"}}
            context.references.append(tested)
            given["model"] = hole("relation")
            function = context[namespace][f"test_{kind}"] if namespace else context.macro(f"test_{kind}")
            if function is not None:
                function(**given)
            context.config(sandbox.evaluate(config, context))

        return self.resolver.resolve(node, self.package, [], body)


def _configs(entry: Entry) -> list[dict[str, Any]]:
    return [{key: entry[key] for key in ("meta", "group", "access") if entry.get(key)}, section(entry, "config")]


def _latest(model: Entry) -> str:
    numbers = [version.get("v") for version in entries(model, "versions")]
    in_order: Any = float if all(re.fullmatch(r"\d+(\.\d+)?", str(number)) for number in numbers) else str
    return str(model.get("latest_version", max(numbers, key=in_order)))


def _of_version(model: Entry, version: Entry) -> Entry:
    """The columns and tests that a version has."""
    rule = next((column for column in entries(version, "columns") if "include" in column), Entry(include="all"))
    inherited = [
        column
        for column in entries(model, "columns")
        if (rule["include"] in ("all", "*") or column.get("name") in rule["include"])
        and column.get("name") not in listed(rule.get("exclude"))
    ]
    tests = version if version.keys() & {"tests", "data_tests"} else model
    entry = Entry(
        columns=[*inherited, *entries(version, "columns")], tests=tests.get("data_tests") or tests.get("tests")
    )
    entry.line = version.line
    return entry


def _test_and_arguments(test: Any) -> tuple[str, dict[str, Any]]:
    if not isinstance(test, dict) or not test:
        return str(test), {}
    if "test_name" in test:
        return str(test["test_name"]), {key: value for key, value in test.items() if key != "test_name"}
    name = next(iter(test))
    return str(name), dict(section(test, name))


def _words(arguments: dict[str, Any]) -> str:
    """The part of a test's name that comes from its arguments."""
    values = (arguments[key] for key in sorted(arguments, key=str))
    parts = (part for value in values for part in _parts(value))
    return "__".join(re.sub(r"[^0-9a-zA-Z_]+", "_", str(part)) for part in parts)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else [value]


def _as_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_texts(value[key]) for key in sorted(value, key=str)}
    return [_as_texts(item) for item in value] if isinstance(value, list) else str(value)


def _render_arguments(value: Any, context: Context) -> Any:
    """In these, a call such as `ref('orders')` needs no braces."""
    if isinstance(value, dict):
        return {key: _render_arguments(item, context) for key, item in value.items()}
    if isinstance(value, list):
        return [_render_arguments(item, context) for item in value]
    return sandbox.evaluate(
        f"{{{{ {value} }}}}" if isinstance(value, str) and _CALL.fullmatch(value) else value, context
    )


def _render_sql(text: str, context: Context) -> None:
    """Compiling is the slow part. Where no tag depends on another, each distinct one is compiled once for all files."""
    tags = [] if "{%" in text else [tag for tag in _TAG.findall(text) if tag]
    calls = [_PLAIN_CALL.fullmatch(tag) for tag in tags]
    if "{%" in text or not all(call or sandbox.is_valid(tag) for tag, call in zip(tags, calls, strict=True)):
        sandbox.render(text, context)
        return
    for tag, call in zip(tags, calls, strict=True):
        if call:
            context[call[1]](*filter(None, call.groups()[1:]))
        else:
            sandbox.render(tag, context)


def _read_python(text: str, context: Context) -> None:
    """dbt takes these calls from the syntax alone, and only with literal arguments."""
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("dbt.ref", "dbt.source", "dbt.config"):
            function = getattr(context, ast.unparse(call.func).removeprefix("dbt."))
            keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            function(*map(ast.literal_eval, call.args), **keywords)
