"""A graph made ready for the template: its cards, frames and lines, each with its text and its place."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs.graph.drawable import Graph, Group, Node
from dagdocs.graph.folding import Tree, summary_id
from dagdocs.graph.layout import PADDING, Box, Layout
from dagdocs.graph.layout.grid import TOP, common_home
from dagdocs.graph.layout.wires import bundle, spokes, wires_of
from dagdocs.graph.legend import FAMILY_WORDS, KIND_WORDS, icon_of, legend
from dagdocs.graph.text_width import fit, width
from dagdocs.model import Level, Outcome, Run
from dagdocs.phrases import plural

_ROOM = 300  # for a line of text
_LEVELS: tuple[Level, ...] = ("error", "warning", "info")
_MAX_MARKS = 5  # in a tooltip


class StateLine(NamedTuple):
    run: int
    outcome: Outcome
    text: str
    full_text: str


class Card(NamedTuple):
    node: Node
    label: str
    caption: str
    icon: str | None
    classes: str
    tooltip: str
    level: Level | None  # of its worst finding
    states: list[StateLine]
    width: int
    height: int


def card(node: Node, runs: Sequence[Run], captions: bool) -> Card:
    """`captions` says that some node has one: all nodes of a picture are of one height."""
    label, label_width = fit(node.label, 13, _ROOM)
    caption, caption_width = fit(node.caption, 10.5, _ROOM)
    icon = icon_of(node)
    width = (30 if icon else 11) + max(label_width, caption_width) + 11
    states = []
    for number, run in enumerate(runs):
        if state := run.tasks.get(node.id):
            text, text_width = fit(state.summary, 11, _ROOM + 30)
            states.append(StateLine(number, state.outcome, text, state.summary))
            width = max(width, text_width + 36)
    level = min((mark.level for mark in node.marks), key=_LEVELS.index) if node.marks else None
    height = (42 if captions else 30) + (18 if runs else 0)
    width = max(64, width + width % 2)
    return Card(node, label, caption, icon, _classes(node), _tooltip(node), level, states, width, height)


def _classes(node: Node) -> str:
    looks = [node.kind != "task" and node.kind, node.mapped and "mapped", node.uncertain and "uncertain", node.change]
    return " ".join([f"dg-{look}" for look in looks if look])


def _tooltip(node: Node) -> str:
    name = (
        node.id
        if node.id.endswith(node.label) and node.kind not in ("group", "dag", "outside", "asset")
        else node.label
    )
    family = FAMILY_WORDS.get(node.family or "")
    facts = [node.caption, family, KIND_WORDS.get(node.kind), node.mapped and "mapped", node.change, node.note]
    lines = [name, ", ".join([fact for fact in facts if fact])]
    lines += [f"{mark.level}, {mark.text}" for mark in node.marks[:_MAX_MARKS]]
    if len(node.marks) > _MAX_MARKS:
        lines.append(f"and {len(node.marks) - _MAX_MARKS} more findings")
    return "\n".join(lines).rstrip()


class Frame(NamedTuple):
    """The border of a group."""

    group: Group
    label: str
    box: Box | None


class Diagram:
    """`cards` has every node and then one for each group; those that are not shown have no box.

    Groups are collapsed until no more than `limit` nodes are shown, if that can be done.
    """

    def __init__(self, graph: Graph, limit: int) -> None:
        self.graph, self.tree = graph, Tree(graph)
        self.folded = self.tree.to_fold(limit)
        self.shown = shown = self.tree.fold(self.folded) if self.folded else graph
        nodes = [*graph.nodes, *map(self.tree.summary, self.tree.groups)]
        runs = [self.tree.summarise(run) for run in graph.runs]
        captions = any(node.caption for node in nodes)
        cards = {node.id: card(node, runs, captions) for node in nodes}
        self.numbers = {id: number for number, id in enumerate(cards)}

        self.wiring = bundle(wires_of(shown.edges, {node.id: number for number, node in enumerate(shown.nodes)}))
        groups = [group for group in self.tree.groups if group.id not in self.folded]
        self.layout = layout = self._lay_out(cards, groups)
        boxes = {node.id: box for node, box in zip(shown.nodes, layout.nodes, strict=False)}
        borders = {group.id: box for group, box in zip(groups, layout.groups, strict=False)}
        self.cards = [(each, boxes.get(id)) for id, each in cards.items()]
        self.frames = [Frame(g, cards[summary_id(g.id)].label, borders.get(g.id)) for g in self.tree.groups]
        self.junctions = layout.nodes[len(shown.nodes) :]
        # What the ends of a line are called in the markup: a card's position, or a higher number for a junction.
        self.ends = [self.numbers[node.id] for node in shown.nodes]
        self.ends += range(len(cards), len(cards) + len(self.junctions))
        self.legend = legend(replace(graph, nodes=(*graph.nodes, *shown.nodes)), bool(self.junctions))

    def _lay_out(self, cards: dict[str, Card], groups: list[Group]) -> Layout:
        nodes = self.shown.nodes
        numbers = {None: TOP} | {group.id: number for number, group in enumerate(groups)}
        parents = [numbers[group.parent] for group in groups]
        homes = [numbers[node.group] for node in nodes]
        wires, bundles = self.wiring
        wires = list(wires)
        for each in bundles:
            home = homes[each.sources[0]]
            for end in each.sources + each.targets:
                home = common_home(home, homes[end], parents)
            wires += spokes(each, len(homes))
            homes.append(home)
        # A group is no wider than its members make it, so they leave room for its name.
        least = dict.fromkeys(numbers, 0)
        titles = []
        for group in groups:
            name_width = width(cards[summary_id(group.id)].label, 13) + 16
            if group.mapped:
                name_width += 20  # for the brackets after it
            titles.append(name_width + 16)  # with the button that collapses it
            least[group.id] = max(name_width, least[group.parent] - 2 * PADDING)
        sizes = [(max(cards[node.id].width, least[node.group]), cards[node.id].height) for node in nodes]
        return Layout(sizes, homes, parents, wires, titles)

    @property
    def description(self) -> str:
        graph = self.graph
        edges = plural(len(graph.edges), "dependency", "dependencies")
        return f"{graph.title}: {plural(len(graph.nodes), graph.noun)}, {edges}"

    @property
    def notes(self) -> list[str]:
        notes = list(self.graph.notes)
        if self.folded:
            notes.append(f"With {plural(len(self.graph.nodes), self.graph.noun)}, groups start collapsed.")
        if self.layout.simple:
            notes.append("With so many long dependencies, edges may pass behind nodes.")
        return notes
