"""What is known of a dbt project, whether from its files or from its manifest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import Struct

from dagdocs.evaluator.values import Cause
from dagdocs.model import Place

BUILT = ("model", "seed", "snapshot")


class Unreadable(Exception):
    """Nothing can be said of a project, a manifest or a selection."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause.reason)
        self.cause = cause


class Relation(Struct, frozen=True):
    """A table or view. Each part may have holes, such as `{target.schema}_marts`."""

    database: str | None
    schema: str | None
    name: str

    def __str__(self) -> str:
        return ".".join(part for part in (self.database, self.schema, self.name) if part)


class Node(Struct):
    """A model, seed, snapshot, analysis, source, test or exposure. DAG files share it, so nothing may change it."""

    id: str  # dbt's `unique_id`, such as `model.shop.orders`
    kind: str
    name: str
    package: str
    fqn: tuple[str, ...]
    path: str  # of its file, within its package
    place: Place
    parents: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    config: dict[str, Any] = {}
    relation: Relation | None = None  # what it builds or, for a source, stands for
    properties: str | None = None  # the YAML file that describes it, within its package
    version: str | None = None
    latest_version: str | None = None
    test: str | None = None  # the generic test that it applies, such as `unique`
    has_freshness: bool = False
    is_empty: bool = False  # dbt lists a blank file, but does not run it
    sql: str = ""  # a model's text, not rendered
    checksum: str = ""  # of what decides its work beside its own file: its configuration and the macros that it calls
    doubts: dict[str, Cause] = {}  # by what is in doubt: "parents", "relation" or a key of `config`

    @property
    def resource_name(self) -> str:
        return self.id.split(".", 2)[-1]


Nodes = Mapping[str, Node]


@dataclass
class Project:
    name: str | None
    nodes: Nodes  # those that are, or may be, enabled
    selectors: dict[str, dict[str, Any]] = field(default_factory=dict)  # by name, as `selectors.yml` has them
    indirect_selection: str = "eager"
    target: dict[str, Any] = field(default_factory=dict)  # where the warehouse is, as far as the profile says
    doubts: list[Cause] = field(default_factory=list)  # why any node may be missing or wrong
    absent: list[Cause] = field(default_factory=list)  # packages that may add nodes of their own
    guesses: list[Cause] = field(default_factory=list)  # defaults that were followed, and decided nodes or edges

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return children_of(self.nodes)

    def inputs(self, node: Node) -> list[Node]:
        """The nodes whose relations it reads. An ephemeral model has none, so its own inputs take its place."""

        def through(key: str) -> Iterable[str]:
            parent = self.nodes.get(key)
            return parent.parents if parent and not parent.relation else ()

        found = (self.nodes.get(key) for key in sorted(reach(node.parents, through)))
        return [parent for parent in found if parent and parent.relation]


def children_of(nodes: Nodes) -> dict[str, list[str]]:
    children = defaultdict(list)
    for key, node in nodes.items():
        for parent in node.parents:
            children[parent].append(key)
    return dict(children)


def reach(roots: Iterable[str], neighbours: Callable[[str], Iterable[str]], depth: int = -1) -> set[str]:
    """The roots and so many generations of their neighbours; by default, all."""
    found = set(roots)
    latest = set(found)
    while latest and depth:
        latest = {other for key in latest for other in neighbours(key)} - found
        found |= latest
        depth -= 1
    return found


def has_limits(freshness: Any) -> bool:
    limits = freshness.values() if isinstance(freshness, dict) else ()
    return any(value is not None for limit in limits if isinstance(limit, dict) for value in limit.values())


def listed(value: Any) -> list[Any]:
    """dbt takes one value wherever it takes a list of them."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]
