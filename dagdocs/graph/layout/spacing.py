"""A placement across the layers whose cost is in proportion to the graph's size, and room for groups' borders."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from statistics import fmean

from dagdocs.graph.layout.engine import GAP, Problem
from dagdocs.graph.layout.grid import TOP
from dagdocs.graph.layout.ranking import sweep

_SWEEPS = 5

# By slot, the groups whose title must fit between their first border and the slot's centre, and the room for that.
Titles = Mapping[int, Sequence[tuple[int, int]]]


def place(problem: Problem, layers: Sequence[int]) -> list[float]:
    """The centre of each slot across its layer. More edges cross than in Graphviz's placement."""
    centres = sweep(layers, problem.sizes, problem.links, GAP, _SWEEPS)
    if not problem.parents:
        return centres
    spacing = Spacing(problem, layers, centres)
    wishes = spacing.gathered()
    return [(low + high) / 2 for low, high in zip(spacing.push(wishes, -1), spacing.push(wishes, 1), strict=True)]


class Spacing:
    """The least distances that keep slots apart and each group's borders clear, in the order that `centres` suggests.

    They hold between points: first the slots' centres, and then two borders for each group.
    """

    def __init__(self, problem: Problem, layers: Sequence[int], centres: Sequence[float]) -> None:
        self._problem, self._layers, self._centres = problem, layers, centres
        self._slots: dict[int, list[int]] = {}  # by group, at any depth
        self._children: dict[int, list[tuple[float, int, bool]]] = {}  # where each lies, its number, is it a group
        for slot, home in enumerate(problem.homes):
            self._slots.setdefault(home, []).append(slot)
            self._children.setdefault(home, []).append((centres[slot], slot, False))
        self._middles: dict[int, float] = {}
        for group in reversed(range(len(problem.parents))):
            self._middles[group] = fmean([centres[slot] for slot in self._slots[group]])
            self._slots.setdefault(problem.parents[group], []).extend(self._slots[group])
            self._children.setdefault(problem.parents[group], []).append((self._middles[group], group, True))

    def gathered(self) -> list[float]:
        """The centres, with all that is in a group moved to the middle of the outermost one."""
        wishes = list(self._centres)
        for middle, group, is_group in self._children[TOP]:
            if is_group:
                for slot in self._slots[group]:
                    wishes[slot] = middle
        return wishes

    def push(self, wishes: Sequence[float], way: int, titles: Titles | None = None) -> list[float]:
        """The nearest centres that keep the distances, if they may only grow (1) or only shrink (-1)."""
        points = [*wishes, *[-way * inf] * (2 * len(self._problem.parents))]
        rules = self._distances(titles or {})
        if way > 0:
            for low, high, distance in rules:
                points[high] = max(points[high], points[low] + distance)
        else:
            for low, high, distance in reversed(rules):
                points[low] = min(points[low], points[high] - distance)
        return points[: len(wishes)]

    def _distances(self, titles: Titles) -> list[tuple[int, int, float]]:
        """A lower and a higher point with their least distance, in an order that one pass can satisfy."""
        problem, count = self._problem, len(self._layers)
        rules: list[tuple[int, int, float]] = []
        last: dict[int, tuple[int, float]] = {}  # by layer, the latest point and the room that it needs after it

        def add(point: int, layers: Iterable[int], before: float, after: float) -> None:
            for layer in layers:
                if layer in last:
                    rules.append((last[layer][0], point, last[layer][1] + before))
                last[layer] = point, after

        def visit(home: int) -> None:
            for _, number, is_group in sorted(self._children[home]):
                if is_group:
                    used = [self._layers[slot] for slot in self._slots[number]]
                    span = range(min(used), max(used) + 1)
                    add(count + 2 * number, span, GAP / 2, problem.margin - GAP / 2)
                    visit(number)
                    add(count + 2 * number + 1, span, problem.margin - GAP / 2, GAP / 2)
                else:
                    half = (problem.sizes[number] + GAP) / 2
                    rules.extend((count + 2 * group, number, room) for group, room in titles.get(number, ()))
                    add(number, [self._layers[number]], half, half)

        visit(TOP)
        return rules
