"""The map of the whole repository, split into connected parts."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from markupsafe import Markup
from msgspec.structs import replace

from dagdocs import graph
from dagdocs.lineage import AssetUse
from dagdocs.model import Record
from dagdocs.site.page import View
from dagdocs.site.rendering import Renderer
from dagdocs.site.survey import Card, Survey

_SEPARATE_PARTS = 8  # the largest parts have a picture each
_SHEET = 24  # the rest share pictures of about this many DAGs
_CROWD = 12
_LABELS = {"waits": "awaited by", "triggers": "triggers", "clears": "clears", "calls": "calls"}


class Sheet(Record, frozen=True):
    """One picture: a connected part, or several small ones."""

    parts: int
    hub: str  # the name of the DAG that most others depend on
    cards: tuple[Card, ...]
    drawable: graph.Graph

    def viewer(self, html: Renderer, number: int) -> Markup:
        def linked(node: graph.Node) -> graph.Node:
            kind, _, name = node.id.partition(":")
            return replace(node, href=html.dag_url(name) if kind == "dag" else html.section_url("assets", name))

        nodes = tuple(map(linked, self.drawable.nodes))
        return graph.viewer(replace(self.drawable, nodes=nodes), id=f"map-{number}", sankey=False)


class LineageView(View, frozen=True):
    template: ClassVar[str] = "lineage.html"

    sheets: tuple[Sheet, ...]
    alone: tuple[Card, ...]


def lineage_view(survey: Survey) -> LineageView:
    connected = {key for part in survey.lineage.parts for key in part}
    alone = survey.pick(dag.key for dag in survey.dags if dag.key not in connected and not dag.stand_in)
    return LineageView(tuple(_sheet(parts, survey) for parts in _packed(survey.lineage.parts)), alone)


def _packed(parts: list[list[str]]) -> Iterator[list[list[str]]]:
    sheet: list[list[str]] = []
    for number, part in enumerate(parts):
        sheet.append(part)
        if (number < _SEPARATE_PARTS and len(part) > 3) or sum(map(len, sheet)) >= _SHEET:
            yield sheet
            sheet = []
    if sheet:
        yield sheet


def _sheet(parts: list[list[str]], survey: Survey) -> Sheet:
    lineage = survey.lineage
    keys = [key for part in parts for key in part]
    assets = dict.fromkeys(node for key in keys for node in lineage.successors[key] if isinstance(node, AssetUse))
    nodes = [graph.Node(f"dag:{c.key}", c.name, ", ".join(c.owners), kind="dag") for c in survey.pick(keys)]
    nodes += [graph.Node(f"asset:{use.label}", use.label, kind="asset") for use in assets]
    reasons: dict[tuple[str, str], set[str]] = defaultdict(set)
    for link in (link for key in keys for link in lineage.links_from.get(key, ())):
        reasons[f"dag:{link.upstream}", f"dag:{link.downstream}"].add(_LABELS[link.reason])
    edges = [graph.Edge(*ends, ", ".join(sorted(labels))) for ends, labels in reasons.items()]
    for use in assets:
        edges += [graph.Edge(f"dag:{key}", f"asset:{use.label}") for key in use.producers]
        edges += [graph.Edge(f"asset:{use.label}", f"dag:{key}") for key in use.dependents]
    hub = survey.cards[max(keys, key=survey.downstream_counts.__getitem__)].name
    noun = "node" if assets or " " in survey.nouns.one else survey.nouns.one
    drawable = graph.Graph(f"Lineage around {hub}", tuple(nodes), tuple(edges), noun=noun)
    return Sheet(len(parts), hub, survey.pick(keys), _with_crowds(drawable))


def _with_crowds(drawable: graph.Graph) -> graph.Graph:
    """Many nodes that all have the same neighbours become a group, which a large map shows collapsed."""
    neighbours: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for edge in drawable.edges:
        neighbours[edge.source].add(("to", edge.target))
        neighbours[edge.target].add(("from", edge.source))
    alike = defaultdict(list)
    for node in drawable.nodes:
        alike[node.kind, frozenset(neighbours[node.id])].append(node)
    crowds = {f"crowd:{nodes[0].id}": nodes for nodes in alike.values() if len(nodes) >= _CROWD}
    homes = {node.id: crowd for crowd, nodes in crowds.items() for node in nodes}
    return replace(
        drawable,
        nodes=tuple(replace(node, group=homes.get(node.id)) for node in drawable.nodes),
        edges=tuple(replace(e, label=None) if e.source in homes or e.target in homes else e for e in drawable.edges),
        groups=tuple(graph.Group(crowd, _crowd_name(nodes)) for crowd, nodes in crowds.items()),
    )


def _crowd_name(nodes: list[graph.Node]) -> str:
    shared = os.path.commonprefix([node.label for node in nodes])  # noqa: RUF071 (names, not paths)
    return f"{shared}…" if len(shared) > 3 else f"{nodes[0].label} and others"
