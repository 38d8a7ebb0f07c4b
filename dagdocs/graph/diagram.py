"""A graph made ready for the template: its cards, frames and lines, each with its text and its place."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from dagdocs.graph.drawable import Change, Graph, Group, Node, NodeKind
from dagdocs.graph.families import Family
from dagdocs.graph.folding import Tree, summary_id
from dagdocs.graph.layout import PADDING, Box, Layout
from dagdocs.graph.layout.grid import TOP, common_home
from dagdocs.graph.layout.wires import bundle, spokes, wires_of
from dagdocs.graph.legend import FAMILY_WORDS, KIND_WORDS, icon_of, legend
from dagdocs.graph.text_width import fit, width
from dagdocs.model import Level, Outcome, Record, Run
from dagdocs.phrases import plural

_ROOM = 300  # for a line of text
_LEVELS: tuple[Level, ...] = ("error", "warning", "info")
_MAX_MARKS = 5  # in a tooltip
_STATE_HEIGHT = 18
_NOWHERE = Box(0, 0, 0, 0)


class StateLine(Record, frozen=True):
    run: int
    outcome: Outcome
    text: str
    full_text: str


class CardLook(Record, frozen=True):
    shown: bool
    kind: NodeKind
    icon: str | None
    mapped: bool
    uncertain: bool
    change: Change | None
    level: Level | None  # of its worst finding
    sides: tuple[int, int] | None
    linked: bool
    captioned: bool
    states: tuple[StateLine, ...]
    height: int
    middle: int  # of the part above the states

    @property
    def classes(self) -> str:
        kind = self.kind != "task" and self.kind
        looks = [kind, self.mapped and "mapped", self.uncertain and "uncertain", self.change]
        return " ".join(f"dg-{look}" for look in looks if look)


class Card(Struct, gc=False):
    look: CardLook
    id: str
    label: str
    caption: str
    tooltip: str
    href: str
    width: int
    x: int = 0
    y: int = 0
    corner: int = 0  # where the badge of a finding goes, from its left side


def card(node: Node, runs: Sequence[Run], captions: bool, shown: bool) -> Card:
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
    height = 42 if captions else 30
    look = CardLook(
        shown,
        node.kind,
        icon,
        node.mapped,
        node.uncertain,
        node.change,
        min((mark.level for mark in node.marks), key=_LEVELS.index) if node.marks else None,
        node.sides,
        bool(node.href),
        bool(caption),
        tuple(states),
        height + _STATE_HEIGHT if runs else height,
        height // 2,
    )
    return Card(look, node.id, label, caption, _tooltip(node), node.href or "", max(64, width + width % 2))


def _tooltip(node: Node) -> str:
    by_id = node.id.endswith(node.label) and node.kind not in ("group", "dag", "outside", "asset")
    facts = _facts(node.caption, node.family, node.kind, node.mapped, node.change, node.note)
    tooltip = f"{node.id if by_id else node.label}\n{facts}"
    for mark in node.marks[:_MAX_MARKS]:
        tooltip += f"\n{mark.level}, {mark.text}"
    if len(node.marks) > _MAX_MARKS:
        tooltip += f"\nand {len(node.marks) - _MAX_MARKS} more findings"
    return tooltip.rstrip()


@lru_cache(1024)
def _facts(caption: str, family: Family | None, kind: NodeKind, mapped: bool, change: Change | None, note: str) -> str:
    facts = [caption, FAMILY_WORDS.get(family or ""), KIND_WORDS.get(kind), mapped and "mapped", change, note]
    return ", ".join(fact for fact in facts if fact)


class FrameLook(Record, frozen=True):
    shown: bool
    mapped: bool


class Frame(Record, frozen=True):
    """The border of a group."""

    look: FrameLook
    id: str
    label: str
    x: int
    y: int
    width: int
    height: int


def _frame(group: Group, label: str, border: Box | None) -> Frame:
    box = border or _NOWHERE
    return Frame(FrameLook(bool(border), group.mapped), group.id, label, box.x, box.y, box.width, box.height)


class Diagram:
    """`cards` has every node and then one for each group, whether or not it is shown.

    Groups are collapsed until no more than `limit` nodes are shown, if that can be done.
    """

    def __init__(self, graph: Graph, limit: int) -> None:
        self.graph, self.tree = graph, Tree(graph)
        self.folded = self.tree.to_fold(limit)
        self.shown = shown = self.tree.fold(self.folded) if self.folded else graph
        places = {node.id: number for number, node in enumerate(shown.nodes)}
        nodes = [*graph.nodes, *map(self.tree.summary, self.tree.groups)]
        runs = [self.tree.summarise(run) for run in graph.runs]
        captions = any(node.caption for node in nodes)
        cards = {node.id: card(node, runs, captions, node.id in places) for node in nodes}
        self.cards = list(cards.values())
        self.numbers = {id: number for number, id in enumerate(cards)}

        self.wiring = bundle(wires_of(shown.edges, places))
        groups = [group for group in self.tree.groups if group.id not in self.folded]
        self.layout = layout = self._lay_out(cards, groups)
        for id, box in zip(places, layout.nodes, strict=False):
            each = cards[id]
            each.x, each.y, each.width = box.x, box.y, box.width
        for each in self.cards:
            each.corner = each.width - 3
        borders = {group.id: box for group, box in zip(groups, layout.groups, strict=False)}
        self.frames = [_frame(g, cards[summary_id(g.id)].label, borders.get(g.id)) for g in self.tree.groups]
        self.junctions = layout.nodes[len(shown.nodes) :]
        # What the ends of a line are called in the markup: a card's position, or a higher number for a junction.
        ends = [*map(self.numbers.__getitem__, places), *range(len(cards), len(cards) + len(self.junctions))]
        self.lines = layout.lines(ends)
        every = replace(graph, nodes=(*graph.nodes, *shown.nodes)) if self.folded else graph
        self.legend = legend(every, bool(self.junctions))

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
        sizes = [(max(cards[node.id].width, least[node.group]), cards[node.id].look.height) for node in nodes]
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
