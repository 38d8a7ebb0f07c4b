"""`select` and `exclude`, as Cosmos applies them when it does not run dbt. That is not quite how dbt does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from dagdocs.extract.dbt.nodes import Node, Nodes, Project, children_of, reach

_TERM = re.compile(r"(?P<above>@|\d*\+)?(?P<criterion>[^+]+)(?P<below>\+\d*)?")
_METHODS: dict[str, Callable[[Node, str], bool]] = {
    "tag": lambda node, value: value in node.tags,
    "fqn": lambda node, value: ".".join(node.fqn) == value,
    "package": lambda node, value: node.package == value,
    "source": lambda node, value: node.kind == "source" and node.resource_name == value,
    "exposure": lambda node, value: node.kind == "exposure" and node.resource_name == value,
    "resource_type": lambda node, value: node.kind == value,
    "exclude_resource_type": lambda node, value: node.kind != value,
    "config.tags": lambda node, value: value in (node.config.get("tags") or ()),
    "config.materialized": lambda node, value: node.config.get("materialized") == value,
    "config.schema": lambda node, value: node.config.get("schema") == value,
}
# Several terms of one of these kinds are alternatives, although a comma otherwise intersects.
_ALTERNATIVES = ("", "exposure", "fqn", "package", "path", "resource_type", "source")


class UnknownMethod(Exception):
    pass


def name_of(node: Node) -> str:
    return node.resource_name.replace(".", "_")


class Selection:
    def __init__(self, nodes: Nodes, root: str | None, project: PurePosixPath, wide_names: bool) -> None:
        """With `wide_names`, a bare name may also be a package's or a folder's."""
        self.nodes, self.root, self.project, self.wide_names = nodes, root, project, wide_names

    def _path(self, node: Node) -> PurePosixPath:
        if self.root and node.package not in ("", self.root):
            return self.project / "dbt_packages" / node.package / node.path
        return self.project / node.path

    def matching(self, statements: Iterable[str]) -> set[str]:
        return set().union(*map(self._statement, statements))

    def _statement(self, statement: str) -> set[str]:
        parts: dict[str | int, set[str]] = {}
        for index, term in enumerate(filter(None, map(_TERM.fullmatch, statement.split(",")))):
            method, _, value = term["criterion"].rpartition(":")
            method = method or ("path" if "/" in value else "")
            if term["above"] or term["below"] or (not method and ("." in value or not self.wide_names)):
                parts[index] = self._around(self._roots(method, value), term["above"], term["below"])
            else:
                found = {key for key, node in self.nodes.items() if self._fits(node, method, value.strip())}
                parts.setdefault(method if method in _ALTERNATIVES else index, set()).update(found)
        return set(self.nodes).intersection(*parts.values())

    def _fits(self, node: Node, method: str, value: str) -> bool:
        if not method:
            return value in (name_of(node), node.package, *self._path(node).parts)
        if method == "path":
            return self._path(node).is_relative_to(self.project / value.rstrip("*"))
        if method == "tag" and node.kind == "test" and node.parents:
            return node.parents[0] in self.nodes and value in self.nodes[node.parents[0]].tags
        if method.startswith("config.meta"):
            return _entry(node.config, method.split(".")[1:]) == value
        if method not in _METHODS:
            raise UnknownMethod(method)
        return _METHODS[method](node, value)

    def _roots(self, method: str, value: str) -> set[str]:
        if not method:
            return set([key for key, node in self.nodes.items() if name_of(node) == value.replace(".", "_")][-1:])
        if method == "path":
            return {key for key, node in self.nodes.items() if value.rstrip("*") in str(self._path(node))}
        return {key for key, node in self.nodes.items() if self._fits(node, method, value)}

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        return children_of(self.nodes)

    def _around(self, roots: set[str], above: str | None, below: str | None) -> set[str]:
        lower = _reach(roots, "+" if above == "@" else below, lambda key: self._children.get(key, ()))
        start = lower if above == "@" else roots
        return lower | _reach(start, above, lambda key: self.nodes[key].parents if key in self.nodes else ())


def _entry(config: object, keys: list[str]) -> object:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config


def _reach(roots: set[str], operator: str | None, neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """The roots, and as many generations as a graph operator such as `+` or `2+` asks for."""
    return reach(roots, neighbours, int(operator.strip("+@") or -1) if operator else 0)


def chosen(
    project: Project, folder: PurePosixPath, select: list[str], exclude: list[str], wide_names: bool
) -> tuple[Nodes, list[str]]:
    """With the statements of `select` that match nothing. What is excluded is sought among the selected alone."""
    nodes = project.nodes
    selection = Selection(nodes, project.name, folder, wide_names)
    matches = {statement: selection.matching([statement]) for statement in select}
    if select:
        wanted = set().union(*matches.values())
        nodes = {key: node for key, node in nodes.items() if key in wanted}
    unwanted = Selection(nodes, project.name, folder, wide_names).matching(exclude)
    unmatched = [statement for statement, keys in matches.items() if not keys]
    return {key: node for key, node in nodes.items() if key not in unwanted}, unmatched


def statements_of(name: str, selectors: dict[str, dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The `select` and `exclude` that Cosmos makes of one of a manifest's named selectors."""

    def translate(definition: dict[str, Any]) -> tuple[list[str], list[str]]:
        if definition.get("method") == "selector":
            return statements_of(definition["value"], selectors)
        if "method" in definition:
            return _statement_of(definition), excluded(definition)
        parts = definition.get("union", definition.get("intersection", []))
        select = [each for part in parts if "exclude" not in part for each in translate(part)[0]]
        if "intersection" in definition and select:
            select = [",".join(select)]
        return select, [each for part in parts for each in excluded(part)]

    def excluded(definition: dict[str, Any]) -> list[str]:
        return [each for part in definition.get("exclude", ()) for each in translate(part)[0]]

    return translate(selectors[name]["definition"])


def _statement_of(criterion: dict[str, Any]) -> list[str]:
    text = f"{criterion['method']}:{criterion['value']}"
    if text == "fqn:*":
        return []
    if criterion.get("childrens_parents"):
        return [f"@{text}"]
    above = f"{criterion.get('parents_depth') or ''}+" if criterion.get("parents") else ""
    below = f"+{criterion.get('children_depth') or ''}" if criterion.get("children") else ""
    return [above + text + below]
