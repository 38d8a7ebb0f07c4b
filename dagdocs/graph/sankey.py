"""The geometry of a Sankey view: a bar for each node, in dependency order, and a band of one width for each edge."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from dagdocs.graph.drawable import Graph, Node, distinct_labels
from dagdocs.graph.layout.ranking import ranks, sweep
from dagdocs.graph.layout.wires import SHAPES_KEPT
from dagdocs.model import Outcome, Record, Run

BAR = 10
_MARGIN = 16
_NAME = 18  # the room above a bar
_HUES = 6
_MAX_LANES = 20_000


class BarLook(Record, frozen=True):
    hue: int
    doubted: bool
    shortened: bool  # its label is not its id
    note: str
    states: tuple[tuple[int, Outcome, str, int], ...]  # the run's number, the outcome, its words, and its icon's y


class Bar(Record, frozen=True):
    look: BarLook
    id: str
    label: str
    x: int
    y: int
    height: int


class Band(Record, frozen=True):
    look: tuple[int, bool]  # its hue, and whether it is uncertain
    source: int
    target: int
    path: str


def _look(node: Node, label: str, hue: int, height: int, runs: Sequence[Run]) -> BarLook:
    states = []
    for number, run in enumerate(runs):
        if state := run.tasks.get(node.id):
            states.append((number, state.outcome, state.words, height + 8))
    return BarLook(hue, node.uncertain or node.kind == "placeholder", label != node.id, node.note, tuple(states))


class Flow:
    """All of the geometry that the labels do not affect. Nodes are numbers, and the slots after them are lanes."""

    def __init__(self, count: int, pairs: Sequence[tuple[int, int]]) -> None:
        self.layers = ranks(count, [(source, target, 1) for source, target in pairs])
        self.routes = routes = self._routes(pairs)
        leaving: list[list[int]] = [[] for _ in range(count)]
        arriving: list[list[int]] = [[] for _ in range(count)]
        for number, route in enumerate(routes):
            leaving[route[0]].append(number)
            arriving[route[-1]].append(number)
        loads = [max(len(out), len(into), 1) for out, into in zip(leaving, arriving, strict=True)]
        self.unit = max(2, min(26, 260 // max(loads, default=1) // 2 * 2))
        self.heights = [load * self.unit for load in loads]
        self._place_rows(self.heights, routes)
        self.starts = self._ports(leaving, [route[1] for route in routes])
        self.ends = self._ports(arriving, [route[-2] for route in routes])

    def _routes(self, pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
        """Each band's slots, left to right, with a lane in each column that it passes if there are not too many."""
        layers = self.layers
        lanes = sum([abs(layers[source] - layers[target]) for source, target in pairs]) - len(pairs) <= _MAX_LANES
        routes = []
        for source, target in pairs:
            first, last = (source, target) if layers[source] <= layers[target] else (target, source)
            passed = range(layers[first] + 1, layers[last]) if lanes else range(0)
            routes.append([first, *range(len(layers), len(layers) + len(passed)), last])
            layers += passed
        return routes

    def _place_rows(self, heights: list[int], routes: list[list[int]]) -> None:
        sizes = [height + 2 * _NAME for height in heights] + [self.unit] * (len(self.layers) - len(heights))
        links = [link for route in routes for link in pairwise(route)]
        centres = sweep(self.layers, sizes, links, 0)
        top = min([centre - size / 2 for centre, size in zip(centres, sizes, strict=True)], default=0) - _MARGIN
        self.rows = [round(centre - top) for centre in centres]
        self.height = max([row + size // 2 for row, size in zip(self.rows, sizes, strict=True)], default=0) + _MARGIN

    def _ports(self, bands: list[list[int]], next_slots: list[int]) -> dict[int, int]:
        """Where each band meets a bar, ordered by where it goes so that the bands of one bar do not cross."""
        ports = {}
        for node, numbers in enumerate(bands):
            if len(numbers) > 1:
                numbers.sort(key=lambda number: self.rows[next_slots[number]])
            first = self.rows[node] - (len(numbers) - 1) * self.unit // 2
            for index, number in enumerate(numbers):
                ports[number] = first + index * self.unit
        return ports


_flow = lru_cache(SHAPES_KEPT)(Flow)


class Sankey:
    def __init__(self, graph: Graph) -> None:
        numbers = {node.id: number for number, node in enumerate(graph.nodes)}
        pairs = tuple([(numbers[edge.source], numbers[edge.target]) for edge in graph.edges])
        self._flow = flow = _flow(len(graph.nodes), pairs)
        self.unit, self.height = flow.unit, flow.height
        labels = distinct_labels(graph.nodes, 12, 280)
        self._place_columns([width for _, width in labels])
        hues = [0 if graph.runs else layer % _HUES for layer in flow.layers]
        self.bands = [
            Band((hues[source], edge.uncertain), source, target, self._path(number))
            for number, (edge, (source, target)) in enumerate(zip(graph.edges, pairs, strict=True))
        ]
        self.bars = [
            Bar(_look(node, label, hue, height, graph.runs), node.id, label, x, y - height // 2, height)
            for node, (label, _), hue, x, y, height in zip(
                graph.nodes, labels, hues, self._lefts, flow.rows, flow.heights, strict=False
            )
        ]

    def _place_columns(self, widths: list[int]) -> None:
        layers = self._flow.layers
        needs = [0] * (max(layers, default=0) + 1)
        for layer, width in zip(layers, widths, strict=False):
            if width > needs[layer]:
                needs[layer] = width
        least = max(70, min(220, 900 // len(needs)))
        columns = list(accumulate([max(least, need + 12) for need in needs[:-1]], initial=_MARGIN))
        self._lefts = [columns[layer] for layer in layers]
        self.width = columns[-1] + max(needs[-1], BAR) + _MARGIN

    def _path(self, band: int) -> str:
        flow = self._flow
        first, *rest = flow.routes[band]
        x, y = self._lefts[first] + BAR, flow.starts[band]
        path = f"M{x} {y}"
        if first == rest[-1]:
            return f"{path}c40 0 40 40-5 40s-45-40-5-40"
        for slot in rest:
            run, climb = self._lefts[slot] - x, (flow.ends[band] if slot == rest[-1] else flow.rows[slot]) - y
            path += f"c{run // 2} 0 {run // 2} {climb} {run} {climb}" if climb else f"h{run}"
            x, y = x + run, y + climb
        return path
