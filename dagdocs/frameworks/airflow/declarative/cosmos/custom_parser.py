"""Cosmos's `custom` load mode. It takes `ref` and `config` from the syntax of each file, and renders nothing."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import jinja2
from jinja2 import nodes as syntax

from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt import Node, Project
from dagdocs.extract.dbt.holes import label_in
from dagdocs.extract.dbt.nodes import listed
from dagdocs.extract.dbt.packages import Package, blocks, entries, section
from dagdocs.extract.dbt.resolving import cause_of
from dagdocs.model import Place
from dagdocs.sources import Sources

_SETTINGS = ("materialized", "schema", "tags")
_JINJA = jinja2.Environment()  # only parses


def parse(sources: Sources, folder: str, models: str, seeds: str, variables: Any) -> Project:
    doubts: list[Cause] = []
    package = Package(sources, folder, doubts, obeys_ignore_file=False)
    named: dict[str, Node] = {}

    def add(kind: str, name: str, path: str) -> Node:
        named[name] = Node(f"{kind}.{package.name}.{name}", kind, name, "", (), path, Place(package.file(path), 1))
        return named[name]

    def paths(top: str, *endings: str) -> Iterator[str]:
        return (f"{top}/{path}" for path in package.walk(top) if path.endswith(endings))

    for path in paths(models, ".sql", ".py"):
        _read(add("model", PurePosixPath(path).stem, path), package.text(path), variables, doubts)
    for path in paths("snapshots", ".sql"):
        if block := next(blocks(package.text(path), "snapshot"), None):
            body = block.rest.partition("%}")[2].partition("{%")[0]
            _read(add("snapshot", block.name, path), body, variables, doubts)
    for path in paths(seeds, ".csv"):
        add("seed", PurePosixPath(path).stem, path)
    for path in paths(models, ".yml"):
        for entry in entries(package.yaml(path), "models"):
            name = str(entry.get("name"))
            for column in (column for column in entries(entry, "columns") if column.get("tests")):
                add("test", f"test_{column.get('name')}_{name}", path).parents = (name,)
            if name in named and named[name].kind == "model":
                given = {key: value for key, value in section(entry, "config").items() if key in _SETTINGS}
                _configure(named[name], {"materialized": "view"} | given)
    for node in named.values():
        node.parents = tuple(named[name].id for name in dict.fromkeys(node.parents) if name in named)
    return Project(package.name, {node.id: node for node in named.values()}, doubts=doubts)


def _configure(node: Node, settings: dict[str, Any]) -> None:
    """The first value stays. Tags are only kept in `config`, so `tag:` selects nothing in this mode."""
    tags = [*node.config.get("tags", ()), *listed(settings.get("tags"))]
    node.config = settings | node.config | {"tags": tags}


def _read(node: Node, text: str, variables: Any, doubts: list[Cause]) -> None:
    try:
        if node.path.endswith(".py"):
            node.parents = tuple(_python_refs(text))
            return
        calls = list(_JINJA.parse(text).find_all(syntax.Call))
    except (SyntaxError, jinja2.TemplateSyntaxError):
        remedy = "Mend it, or use another `load_method`: this one knows no `do`, `break` or `continue`."
        doubts.append(Cause(f"Cosmos cannot parse `{node.place.file}`", node.place, remedy, kind="mistake"))
        return
    for call in calls:
        if _is_call(call, "ref") and call.args:
            name = _text(call.args[0], variables)
            node.parents += (name,)
            doubts += [cause_of(label, node.place)] if (label := label_in(name)) else []
        elif _is_call(call, "config"):
            for keyword in (keyword for keyword in call.kwargs if keyword.key in _SETTINGS):
                if value := _literal(keyword.value):
                    _configure(node, {keyword.key: value})


def _literal(value: syntax.Expr) -> Any:
    if isinstance(value, syntax.List):
        return [item.value for item in value.items if isinstance(item, syntax.Const)]
    return value.value if isinstance(value, syntax.Const) else None


def _is_call(value: syntax.Node, name: str) -> bool:
    return isinstance(value, syntax.Call) and getattr(value.node, "name", None) == name


def _text(value: Any, variables: Any, is_part: bool = False) -> str:
    """A constant, or constants and variables joined by `~`."""
    if isinstance(value, syntax.Concat):
        return "".join(_text(part, variables, is_part=True) for part in value.nodes)
    if is_part and _is_call(value, "var") and value.args:
        return str(variables.get(_literal(value.args[0])) if isinstance(variables, dict) else variables)
    return str(value.value) if isinstance(value, syntax.Const) else ""


def _python_refs(text: str) -> Iterator[str]:
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and getattr(call.func, "attr", None) == "ref" and call.args:
            yield str(getattr(call.args[-1], "value", ""))
