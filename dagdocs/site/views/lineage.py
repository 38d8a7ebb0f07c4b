"""The map of the whole repository, split into connected parts."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from dagdocs import graph
from dagdocs.lineage import AssetUse, DataUse
from dagdocs.model import Dag, Record, has_holes
from dagdocs.site.page import View
from dagdocs.site.rendering import Renderer
from dagdocs.site.survey import Card, Survey
from dagdocs.site.views.data import Coverage, coverage

_SEPARATE_PARTS = 8  # the largest parts have a picture each
_SHEET = 24  # the rest share pictures of about this many DAGs
_CROWD = 12
_LABELS = {"waits": "awaited by", "triggers": "triggers", "clears": "clears", "calls": "calls", "awaited": "waits for"}
_MOST_EDGES_PER_USER = 3  # of one table


class Sheet(Record, frozen=True):
    """One picture: a connected part, or several small ones."""

    parts: int
    hub: str  # the name of the DAG that most others depend on
    cards: tuple[Card, ...]
    drawable: graph.Graph
    readers: dict[str, tuple[Card, ...]]  # by key: those that read its data, and do not depend on it

    def viewer(self, html: Renderer, number: int) -> Markup:
        def linked(node: graph.Node) -> graph.Node:
            kind, _, name = node.id.partition(":")
            if kind == "outside":
                return node
            return replace(node, href=html.dag_url(name) if kind == "dag" else html.section_url("assets", name))

        nodes = tuple(map(linked, self.drawable.nodes))
        return graph.viewer(replace(self.drawable, nodes=nodes), id=f"map-{number}", sankey=False)


class LineageView(View, frozen=True):
    template: ClassVar[str] = "lineage.html"

    sheets: tuple[Sheet, ...]
    alone: tuple[Card, ...]
    common: tuple[str, ...]  # the labels of the tables and objects that are left off the map
    coverage: Coverage


class _Ties(NamedTuple):
    """The edges that are no dependencies within the catalog. Each is kept under the key of one of its DAGs."""

    outside: dict[str, list[graph.Edge]]
    readings: dict[str, list[graph.Edge]]


def lineage_view(survey: Survey) -> LineageView:
    common = [use for use in survey.lineage.data.uses.values() if _is_common(use, survey)]
    left_off = set(common)
    ties = _Ties(
        {dag.key: list(_outside_edges(dag, survey)) for dag in survey.dags},
        {dag.key: list(_reading_edges(dag, survey, left_off)) for dag in survey.dags},
    )
    edges = [edge for of_dags in ties for each in of_dags.values() for edge in each]
    pairs = ((edge.source.removeprefix("dag:"), edge.target.removeprefix("dag:")) for edge in edges)
    parts = [part for part in survey.lineage.connected(pairs) if len(part) > 1 or ties.outside[part[0]]]
    connected = {key for part in parts for key in part}
    return LineageView(
        tuple(_sheet(some, survey, ties) for some in _packed(parts)),
        survey.pick(dag.key for dag in survey.dags if dag.key not in connected and not dag.stand_in),
        tuple(use.label for use in common),
        coverage(survey.dags),
    )


def _is_common(use: DataUse, survey: Survey) -> bool:
    """Whether so many DAGs both write and read it, as with a log, that its edges would hide the rest."""
    writers, readers = {each.dag for each in use.writers}, survey.lineage.data.reading_dags(use)
    is_crowded = len(writers) * len(readers) > _MOST_EDGES_PER_USER * (len(writers) + len(readers))
    return is_crowded or bool(use.log_keepers())


def _outside_edges(dag: Dag, survey: Survey) -> Iterator[graph.Edge]:
    links = (link for task in dag.tasks for link in task.links if not survey.lineage.targets(dag, link))
    for kind, id in dict.fromkeys((link.kind, link.dag) for link in links):
        if isinstance(id, str) and not has_holes(id):
            own, other = f"dag:{dag.key}", f"outside:{id}"
            yield graph.Edge(other, own, _LABELS[kind]) if kind == "waits" else graph.Edge(own, other, _LABELS[kind])


def _reading_edges(dag: Dag, survey: Survey, common: set[DataUse]) -> Iterator[graph.Edge]:
    """To the DAGs that read what it writes, and do not depend on it."""
    read = defaultdict(list)
    for flow in survey.lineage.flows_from(dag.key, without=common):
        if not survey.lineage.holds_up(dag.key, flow.reader):
            read[flow.reader].append(flow.use.label)
    for reader, labels in read.items():
        label = labels[0] if len(labels) == 1 else f"{len(labels)} tables or objects"
        yield graph.Edge(f"dag:{dag.key}", f"dag:{reader}", label, reading=True)


def _packed(parts: list[list[str]]) -> Iterator[list[list[str]]]:
    sheet: list[list[str]] = []
    for number, part in enumerate(parts):
        sheet.append(part)
        if (number < _SEPARATE_PARTS and len(part) > 3) or sum(map(len, sheet)) >= _SHEET:
            yield sheet
            sheet = []
    if sheet:
        yield sheet


def _sheet(parts: list[list[str]], survey: Survey, ties: _Ties) -> Sheet:
    lineage = survey.lineage
    keys = [key for part in parts for key in part]
    assets = dict.fromkeys(node for key in keys for node in lineage.successors[key] if isinstance(node, AssetUse))
    outside = [edge for key in keys for edge in ties.outside[key]]
    readings = [edge for key in keys for edge in ties.readings[key]]
    edges = [*_link_edges(keys, survey), *outside, *readings]
    for use in assets:
        edges += [graph.Edge(f"dag:{key}", f"asset:{use.label}") for key in use.producers]
        edges += [graph.Edge(f"asset:{use.label}", f"dag:{key}") for key in use.dependents]
    sides = {key: (survey.upstream_counts[key], survey.downstream_counts[key]) for key in keys}
    nodes = [
        graph.Node(f"dag:{c.key}", c.name, ", ".join(c.owners), "dag", sides=sides[c.key]) for c in survey.pick(keys)
    ]
    nodes += [graph.Node(f"asset:{use.label}", use.label, kind="asset") for use in assets]
    strangers = dict.fromkeys(
        end for edge in outside for end in (edge.source, edge.target) if end.startswith("outside:")
    )
    nodes += [graph.Node(id, id.removeprefix("outside:"), kind="outside") for id in strangers]
    hub = survey.cards[max(keys, key=lambda key: (sides[key][1], len(ties.readings[key])))].name
    noun = "node" if assets or " " in survey.nouns.one else survey.nouns.one
    drawable = graph.Graph(f"Lineage around {hub}", tuple(nodes), tuple(edges), noun=noun)
    readers = {key: survey.pick(edge.target.removeprefix("dag:") for edge in ties.readings[key]) for key in keys}
    return Sheet(len(parts), hub, survey.pick(keys), _with_crowds(drawable), readers if readings else {})


def _link_edges(keys: list[str], survey: Survey) -> Iterator[graph.Edge]:
    """One for each pair of DAGs. A trigger that waits says so on its own edge, and has none back."""
    reasons: dict[tuple[str, str], set[str]] = defaultdict(set)
    for link in (link for key in keys for link in survey.lineage.links_from.get(key, ())):
        ends = (link.downstream, link.upstream) if link.reason == "awaited" else (link.upstream, link.downstream)
        reasons[ends].add(_LABELS[link.reason])
    for (source, target), labels in reasons.items():
        yield graph.Edge(f"dag:{source}", f"dag:{target}", ", ".join(sorted(labels)))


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
