"""The geometry of a Sankey view: a bar for each node, in dependency order, and a band of one width for each edge."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from dagdocs.graph.drawable import Graph, Node, distinct_labels
from dagdocs.graph.layout.ranking import ranks, sweep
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


class Sankey:
    def __init__(self, graph: Graph) -> None:
        count = len(graph.nodes)
        numbers = {node.id: number for number, node in enumerate(graph.nodes)}
        pairs = [(numbers[edge.source], numbers[edge.target]) for edge in graph.edges]
        self._layers = ranks(count, [(source, target, 1) for source, target in pairs])
        labels = distinct_labels(graph.nodes, 12, 280)
        self._place_columns([width for _, width in labels])
        routes = self._routes(pairs)

        leaving: list[list[int]] = [[] for _ in range(count)]
        arriving: list[list[int]] = [[] for _ in range(count)]
        for number, route in enumerate(routes):
            leaving[route[0]].append(number)
            arriving[route[-1]].append(number)
        loads = [max(len(out), len(into), 1) for out, into in zip(leaving, arriving, strict=True)]
        self.unit = max(2, min(26, 260 // max(loads, default=1) // 2 * 2))
        heights = [load * self.unit for load in loads]
        self._place_rows(heights, routes)

        starts = self._ports(leaving, [route[1] for route in routes])
        ends = self._ports(arriving, [route[-2] for route in routes])
        hues = [0 if graph.runs else layer % _HUES for layer in self._layers]
        self.bands = [
            Band((hues[source], edge.uncertain), source, target, self._path(route, starts[number], ends[number]))
            for number, (edge, (source, target), route) in enumerate(zip(graph.edges, pairs, routes, strict=True))
        ]
        self.bars = [
            Bar(
                _look(node, label, hue, height, graph.runs),
                node.id,
                label,
                self._columns[layer],
                y - height // 2,
                height,
            )
            for node, (label, _), hue, layer, y, height in zip(
                graph.nodes, labels, hues, self._layers, self._rows, heights, strict=False
            )
        ]

    def _place_columns(self, widths: list[int]) -> None:
        needs = [0] * (max(self._layers, default=0) + 1)
        for layer, width in zip(self._layers, widths, strict=True):
            needs[layer] = max(needs[layer], width)
        least = max(70, min(220, 900 // len(needs)))
        steps = [max(least, need + 12) for need in needs[:-1]]
        self._columns = list(accumulate(steps, initial=_MARGIN))
        self.width = self._columns[-1] + max(needs[-1], BAR) + _MARGIN

    def _routes(self, pairs: list[tuple[int, int]]) -> list[list[int]]:
        """Each band's slots, left to right, with a lane in each column that it passes if there are not too many."""
        layers = self._layers
        lanes = sum([abs(layers[source] - layers[target]) for source, target in pairs]) - len(pairs) <= _MAX_LANES
        routes = []
        for source, target in pairs:
            first, last = (source, target) if layers[source] <= layers[target] else (target, source)
            passed = range(layers[first] + 1, layers[last]) if lanes else range(0)
            routes.append([first, *range(len(layers), len(layers) + len(passed)), last])
            layers += passed
        return routes

    def _place_rows(self, heights: list[int], routes: list[list[int]]) -> None:
        sizes = [height + 2 * _NAME for height in heights] + [self.unit] * (len(self._layers) - len(heights))
        links = [link for route in routes for link in pairwise(route)]
        centres = sweep(self._layers, sizes, links, 0)
        top = min([centre - size / 2 for centre, size in zip(centres, sizes, strict=True)], default=0) - _MARGIN
        self._rows = [round(centre - top) for centre in centres]
        self.height = max([row + size // 2 for row, size in zip(self._rows, sizes, strict=True)], default=0) + _MARGIN

    def _ports(self, bands: list[list[int]], next_slots: list[int]) -> dict[int, int]:
        """Where each band meets a bar, ordered by where it goes so that the bands of one bar do not cross."""
        ports = {}
        for node, numbers in enumerate(bands):
            if len(numbers) > 1:
                numbers.sort(key=lambda number: self._rows[next_slots[number]])
            first = self._rows[node] - (len(numbers) - 1) * self.unit // 2
            for index, number in enumerate(numbers):
                ports[number] = first + index * self.unit
        return ports

    def _path(self, route: list[int], start: int, end: int) -> str:
        x, y = self._columns[self._layers[route[0]]] + BAR, start
        if route[0] == route[-1]:
            return f"M{x} {y}c40 0 40 40-5 40s-45-40-5-40"
        parts = [f"M{x} {y}"]
        for slot in route[1:]:
            run, climb = self._columns[self._layers[slot]] - x, (end if slot == route[-1] else self._rows[slot]) - y
            parts.append(f"c{run // 2} 0 {run // 2} {climb} {run} {climb}" if climb else f"h{run}")
            x, y = x + run, y + climb
        return "".join(parts)
