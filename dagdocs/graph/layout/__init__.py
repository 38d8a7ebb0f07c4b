"""Where everything goes. "Along" is the direction in which the layers follow each other, and "across" the other."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from dagdocs.graph.layout import engine, spacing
from dagdocs.graph.layout.balance import Balance
from dagdocs.graph.layout.grid import TOP, Grid
from dagdocs.graph.layout.wires import SHAPES_KEPT, SMALLEST_BUNDLE, Wire
from dagdocs.graph.text_width import fit
from dagdocs.model import Record

MARGIN = 16
PADDING = 12  # inside a group
HEADER = 30  # above a group's members
LAYER_GAP = 28  # between two layers of nodes
MAX_TURN = 120  # the most room that steep lines add to that
_PAGE = (860, 760)  # the width and height in which a picture should be legible

Size = tuple[int, int]  # width and height


def edge_label(text: str) -> tuple[str, int]:
    """The label as it is shown, and its width."""
    return fit(text, 11, 160)


def steepness(down: bool) -> int:
    """How far a line may move across for each unit of extra room along."""
    return 14 if down else 6


def measures(down: bool) -> dict[str, int]:
    """For the script, whose layouts must look like these."""
    return {
        "margin": MARGIN,
        "padding": PADDING,
        "header": HEADER,
        "gap": engine.GAP,
        "layerGap": LAYER_GAP,
        "maxTurn": MAX_TURN,
        "steepness": steepness(down),
        "smallestBundle": SMALLEST_BUNDLE,
    }


def _along_and_across(size: Size, down: bool) -> Size:
    width, height = size
    return (height, width) if down else (width, height)


# The DAGs that one factory makes differ in their names, but have few shapes.
_grid = lru_cache(SHAPES_KEPT)(Grid)


@lru_cache(SHAPES_KEPT)
def _centres(problem: engine.Problem, grid: Grid) -> Sequence[float]:
    centres = engine.place(problem) if grid.has_lanes else None
    return Balance(problem, grid.layers, centres or spacing.place(problem, grid.layers)).centres


class Box(Record, frozen=True):
    x: int
    y: int
    width: int
    height: int


class LineLook(Record, frozen=True):
    classes: str
    pointed: bool
    labelled: bool


class Line(Record, frozen=True):
    look: LineLook
    source: int
    target: int
    path: str
    tip: str  # the arrowhead's path
    label: str
    x: int  # the middle of the label's baseline
    y: int


class Layout:
    """Boxes for nodes and groups and lines for wires, left to right or top down, whichever can be shown larger.

    `sizes` has none for junctions, which come last in `homes`. `titles` has the width that each group's title needs.
    The lines of a `simple` layout may pass behind nodes, as there would be too many lanes to keep them apart.
    """

    def __init__(
        self, sizes: list[Size], homes: list[int], parents: list[int], wires: list[Wire], titles: list[int]
    ) -> None:
        self._grid = grid = _grid(tuple(homes), tuple(parents), tuple(wires), len(sizes))
        self._first_junction = len(sizes)
        self._labels = {number: edge_label(wire.label) for number, wire in enumerate(wires) if wire.label}
        self._sizes = sizes + [(0, 0)] * (grid.first_lane - len(sizes))
        for number, slot in grid.bends.items():
            if number in self._labels:
                self._sizes[slot] = self._labels[number][1] + 6, 12
        self.down = self._scale(down=True) > self._scale(down=False) * 1.2
        self._parents = parents
        self._sizes += [(0, 0)] * (len(grid.layers) - grid.first_lane)
        self.simple = not grid.has_lanes
        self._titles = self._titles_in_the_way(titles) if self.down and parents else {}
        self._across = self._place()
        self._headers = self._borders(1, HEADER if self.down else PADDING)
        self._starts, self._ends = self._space_layers()
        self._shift_into_view()
        self.nodes = [self._box(slot) for slot in range(len(homes))]
        self.groups = self._group_boxes()

    def _extents(self, down: bool) -> tuple[list[int], list[int]]:
        """Each layer's size along, and across."""
        along, across = [0] * self._grid.depth, [0] * self._grid.depth
        for layer, size in zip(self._grid.layers, self._sizes, strict=False):
            length, breadth = _along_and_across(size, down)
            if length > along[layer]:
                along[layer] = length
            across[layer] += breadth + engine.GAP
        return along, across

    def _scale(self, down: bool) -> float:
        """Roughly how far the picture must shrink to fit the page."""
        along, across = self._extents(down)
        page_length, page_breadth = _along_and_across(_PAGE, down)
        length = sum(along) + 36 * len(along) + 1
        return min(1, page_length / length, page_breadth / max(across, default=1))

    def _breadth(self, slot: int) -> int:
        """A slot's size across."""
        width, height = self._sizes[slot]
        return width if self.down else height

    def _titles_in_the_way(self, widths: list[int]) -> spacing.Titles:
        """Top down, a line reaches a group's first layer through its header, so the title must end before it."""
        grid = self._grid
        firsts = [grid.depth] * len(widths)
        for layer, home in zip(grid.layers, grid.homes, strict=True):
            while home != TOP and layer < firsts[home]:
                firsts[home], home = layer, grid.parents[home]
        titles: dict[int, list[tuple[int, int]]] = {}
        for slot in dict.fromkeys(later for _, later in grid.links):
            home = grid.homes[slot]
            while home != TOP and firsts[home] == grid.layers[slot]:
                titles.setdefault(slot, []).append((home, widths[home]))
                home = grid.parents[home]
        return titles

    def _place(self) -> list[int]:
        grid = self._grid
        sizes = tuple(map(self._breadth, range(len(self._sizes))))
        margin = PADDING if self.down else HEADER
        problem = engine.Problem(
            sizes, tuple(grid.links), tuple(grid.homes), tuple(grid.parents), self._first_junction, margin
        )
        centres = _centres(problem, grid)
        if self._titles:
            centres = spacing.Spacing(problem, grid.layers, centres).push(centres, -1, self._titles)
        return [round(centre) for centre in centres]

    def _space_layers(self) -> tuple[list[int], list[int]]:
        grid = self._grid
        along, _ = self._extents(self.down)
        climbs = [0] * grid.depth
        for earlier, later in grid.links:
            climb = abs(self._across[earlier] - self._across[later])
            if climb > climbs[grid.layers[later]]:
                climbs[grid.layers[later]] = climb
        before, after = self._headers, self._borders(-1, PADDING)
        full = {grid.layers[node] for node in range(self._first_junction)}
        starts, ends, at = [], [], MARGIN
        for layer in range(grid.depth):
            if layer:
                gap = LAYER_GAP if layer in full and layer - 1 in full else 16
                at += gap + min(climbs[layer] // steepness(self.down), MAX_TURN)  # steep lines need room to turn
            starts.append(at + before[layer])
            ends.append(starts[-1] + along[layer])
            at = ends[-1] + after[layer]
        return starts, ends

    def _borders(self, sign: int, padding: int) -> list[int]:
        """For each layer, the room taken by the borders of the groups that begin there: `padding` for each.

        A sign of -1 reverses the order of the layers, and so gives the room for the groups that end there.
        """
        room = [0] * self._grid.depth
        if not self._parents:
            return room
        edges: dict[int, list[tuple[int, int]]] = {}
        for layer, home in zip(self._grid.layers, self._grid.homes, strict=True):
            edges.setdefault(home, []).append((sign * layer, 0))
        for group in reversed(range(len(self._parents))):
            layer, inset = min(edges[group])
            edges.setdefault(self._parents[group], []).append((layer, inset - padding))
            room[sign * layer] = max(room[sign * layer], padding - inset)
        return room

    def _shift_into_view(self) -> None:
        """Leave a margin around everything, group borders included, and note the size of the whole."""
        depths = {TOP: 0}
        for group, parent in enumerate(self._parents):
            depths[group] = depths[parent] + 1
        lead = PADDING if self.down else HEADER
        spans = [
            (centre, self._breadth(slot) // 2, depths.get(home, 0))
            for slot, (centre, home) in enumerate(zip(self._across, self._grid.homes, strict=False))
        ]
        low = min([centre - half - depth * lead for centre, half, depth in spans], default=0) - MARGIN
        for slot, titles in self._titles.items():
            low = min(low, *(self._across[slot] - room - (depths[group] - 1) * lead - MARGIN for group, room in titles))
        high = max([centre + half + depth * PADDING for centre, half, depth in spans], default=0) + MARGIN
        self._across = [centre - low for centre in self._across]
        length = (self._ends[-1] + self._borders(-1, PADDING)[-1] if self._ends else 0) + MARGIN
        self.width, self.height = (high - low, length) if self.down else (length, high - low)

    def _box(self, slot: int) -> Box:
        """A node fills its layer; a junction or a lane is a point in the middle of it."""
        layer, breadth = self._grid.layers[slot], self._breadth(slot)
        start, end, side = self._starts[layer], self._ends[layer], self._across[slot] - breadth // 2
        if not breadth:
            start = end = (start + end) // 2
        return Box(side, start, breadth, end - start) if self.down else Box(start, side, end - start, breadth)

    def _group_boxes(self) -> list[Box]:
        if not self._parents:
            return []
        members: dict[int, list[Box]] = {}
        for slot, home in enumerate(self._grid.homes):
            if home != TOP:
                members.setdefault(home, []).append(self._box(slot))
        lefts: dict[int, list[int]] = {}
        for slot, titles in self._titles.items():
            for group, room in titles:
                lefts.setdefault(group, []).append(self._across[slot] - room)
        boxes = []
        for group in reversed(range(len(self._parents))):
            inside = members[group]
            x, y = min(box.x for box in inside) - PADDING, min(box.y for box in inside) - HEADER
            x = min([x, *lefts.get(group, ())])
            right, bottom = max(box.x + box.width for box in inside), max(box.y + box.height for box in inside)
            boxes.append(Box(x, y, right + PADDING - x, bottom + PADDING - y))
            members.setdefault(self._parents[group], []).append(boxes[-1])
        return boxes[::-1]

    def lines(self, names: Sequence[int]) -> list[Line]:
        """One for each wire. `names` has what the markup calls each node and junction."""
        lines = []
        for number, (wire, route) in enumerate(zip(self._grid.wires, self._grid.routes, strict=True)):
            label, label_width = self._labels.get(number, ("", 0))
            x = y = 0
            if len(route) == 1:
                box = self.nodes[wire.source]
                right = box.x + box.width
                path, tip = f"M{right - 38} {box.y}c0-16 20-16 20 0", f"M{right - 22} {box.y - 5}l4 5 3-6"
                x, y = right - 44 - label_width // 2, box.y - 3
            else:
                path, tip = self._path(route), self._tip(wire.target, route[0] == wire.source)
                if label:
                    box = self._box(self._grid.bends[number])
                    x, y = box.x + box.width // 2, box.y + box.height // 2 + 4
            look = LineLook(wire.look, bool(tip), bool(label))
            lines.append(Line(look, names[wire.source], names[wire.target], path, tip, label, x, y))
        return lines

    def _port(self, slot: int, leaving: bool) -> int:
        """How far along a line meets a node or junction: at its far side if it leaves, else at its near side."""
        box = self.nodes[slot]
        start, length = (box.y, box.height) if self.down else (box.x, box.width)
        return start + length if leaving else start

    def _path(self, route: list[int]) -> str:
        """Straight through each layer, and curved only between layers, where there are no nodes."""
        layers, down, straight = self._grid.layers, self.down, "V" if self.down else "H"
        at, side = self._port(route[0], leaving=True), self._across[route[0]]
        parts = [f"M{side} {at}" if down else f"M{at} {side}"]
        for previous, slot in pairwise(route):
            if climb := self._across[slot] - self._across[previous]:
                start = self._ends[layers[previous]]
                if start > at:
                    parts.append(f"{straight}{start}")
                header = self._headers[layers[slot]] if down else 0  # a curve there could cross a title
                at = self._starts[layers[slot]] - max(header, 5 if slot < self._first_junction else 0)
                run, half = at - start, (at - start) // 2
                parts.append(
                    f"c0 {half} {climb} {half} {climb} {run}" if down else f"c{half} 0 {half} {climb} {run} {climb}"
                )
        return f"{''.join(parts)}{straight}{self._port(route[-1], leaving=False)}"

    def _tip(self, target: int, forwards: bool) -> str:
        if target >= self._first_junction:
            return ""
        at, side, step = self._port(target, leaving=not forwards), self._across[target], 5 if forwards else -5
        if self.down:
            return f"M{side - 3} {at - step}l3 {step} 3 {-step}"
        return f"M{at - step} {side - 3}l{step} 3 {-step} 3"
