"""`select` and `exclude`, as Cosmos applies them to a manifest. That is not quite how dbt does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePosixPath

from dagdocs.frameworks.airflow.declarative.cosmos.manifest import Node, Nodes, children_of

_TERM = re.compile(r"(?P<above>@|\d*\+)?(?P<criterion>[^+]+)(?P<below>\+\d*)?")
_METHODS: dict[str, Callable[[Node, str], bool]] = {
    "tag": lambda node, value: value in (node.tags or ()),
    "fqn": lambda node, value: ".".join(node.fqn or ()) == value,
    "package": lambda node, value: node.package_name == value,
    "source": lambda node, value: node.resource_type == "source" and node.resource_name == value,
    "exposure": lambda node, value: node.resource_type == "exposure" and node.resource_name == value,
    "resource_type": lambda node, value: node.resource_type == value,
    "exclude_resource_type": lambda node, value: node.resource_type != value,
    "config.tags": lambda node, value: value in (node.config.get("tags") or ()),
    "config.materialized": lambda node, value: node.config.get("materialized") == value,
    "config.schema": lambda node, value: node.config.get("schema") == value,
}
# Several terms of one of these kinds are alternatives, although a comma otherwise intersects.
_ALTERNATIVES = ("", "exposure", "fqn", "package", "path", "resource_type", "source")


class UnknownMethod(Exception):
    pass


class Selection:
    def __init__(self, nodes: Nodes, project: PurePosixPath, wide_names: bool) -> None:
        """With `wide_names`, a bare name may also be a package's or a folder's."""
        self.nodes, self.project, self.wide_names = nodes, project, wide_names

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
            return value in (node.name, node.package_name, *self.project.parts, *node.path.parts)
        if method == "path":
            return (self.project / node.path).is_relative_to(self.project / value.rstrip("*"))
        if method == "tag" and node.resource_type == "test" and node.parents:
            return node.parents[0] in self.nodes and value in (self.nodes[node.parents[0]].tags or ())
        if method.startswith("config.meta"):
            return _entry(node.config, method.split(".")[1:]) == value
        if method not in _METHODS:
            raise UnknownMethod(method)
        return _METHODS[method](node, value)

    def _roots(self, method: str, value: str) -> set[str]:
        if not method:
            return set([key for key, node in self.nodes.items() if node.name == value.replace(".", "_")][-1:])
        if method == "path":
            return {key for key, node in self.nodes.items() if value.rstrip("*") in str(self.project / node.path)}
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
    if not operator:
        return set(roots)
    found, latest = set(roots), roots
    depth = int(operator.strip("+@") or -1)  # without a number, it never counts down to 0
    while latest and depth:
        latest = {other for key in latest for other in neighbours(key)} - found
        found |= latest
        depth -= 1
    return found


def chosen(nodes: Nodes, project: PurePosixPath, select: list[str], exclude: list[str], wide_names: bool) -> Nodes:
    """What is excluded is sought among the selected nodes alone."""
    if select:
        wanted = Selection(nodes, project, wide_names).matching(select)
        nodes = {key: node for key, node in nodes.items() if key in wanted}
    unwanted = Selection(nodes, project, wide_names).matching(exclude)
    return {key: node for key, node in nodes.items() if key not in unwanted}
