"""Makes Graphviz's placement symmetrical. Graphviz only keeps edges short, and many lopsided placements do that too."""

from collections.abc import Sequence
from itertools import pairwise

from dagdocs.graph.layout.engine import GAP, Problem

_ANYWHERE = (float("-inf"), float("inf"))


class Balance:
    """Centres each fork on its branches, with the straight chain that leads to it, as far as there is room."""

    def __init__(self, problem: Problem, layers: Sequence[int], centres: Sequence[float]) -> None:
        self.centres = list(centres)
        self._problem, self._layers = problem, layers
        self._before: list[list[int]] = [[] for _ in centres]
        self._after: list[list[int]] = [[] for _ in centres]
        for earlier, later in problem.links:
            self._after[earlier].append(later)
            self._before[later].append(earlier)
        order = sorted(range(len(centres)), key=lambda slot: (layers[slot], centres[slot]))
        neighbours = [(a, b) for a, b in pairwise(order) if layers[a] == layers[b]]
        self._next, self._previous = dict(neighbours), {b: a for a, b in neighbours}
        self._find_groups()
        for slot in reversed(order):
            self._centre(slot, self._after, self._before)
        for slot in order:
            self._centre(slot, self._before, self._after)
        for slot in order:
            self._straighten(slot)

    def _find_groups(self) -> None:
        """Note the breadth of each group's contents, and for each layer the borders that its slots may not cross."""
        problem = self._problem
        parts: dict[int, list[tuple[float, float, int, int]]] = {}
        for slot, home in enumerate(problem.homes):
            if home >= 0:
                half, layer = problem.sizes[slot] / 2, self._layers[slot]
                parts.setdefault(home, []).append((self.centres[slot] - half, self.centres[slot] + half, layer, layer))
        self._inside: dict[int, tuple[float, float]] = {}
        self._obstacles: dict[tuple[int, int], list[tuple[float, float]]] = {}
        for group in reversed(range(len(problem.parents))):
            lows, highs, firsts, lasts = zip(*parts[group], strict=True)
            self._inside[group] = min(lows), max(highs)
            outside = min(lows) - problem.margin, max(highs) + problem.margin
            parts.setdefault(problem.parents[group], []).append((*outside, min(firsts), max(lasts)))
            for layer in range(min(firsts), max(lasts) + 1):
                self._obstacles.setdefault((problem.parents[group], layer), []).append(outside)

    def _centre(self, fork: int, onward: list[list[int]], back: list[list[int]]) -> None:
        branches = onward[fork]
        if len(branches) < 2 or any(len(back[branch]) > 1 for branch in branches):
            return
        chain = [fork]
        while len(back[chain[-1]]) == 1:
            [behind] = back[chain[-1]]
            if len(onward[behind]) != 1:
                break
            chain.append(behind)
        ends = [self.centres[branch] for branch in branches]
        rooms = [self._room(slot) for slot in chain]
        low, high = max(low for low, _ in rooms), min(high for _, high in rooms)
        if low <= high:
            for slot in chain:
                self.centres[slot] = max(low, min(high, (min(ends) + max(ends)) / 2))

    def _straighten(self, slot: int) -> None:
        """Put a link of a chain in line with a neighbour, so that the chain bends once rather than at every step."""
        before, after = self._before[slot], self._after[slot]
        if len(before) > 1 or len(after) > 1:
            return
        if slot >= self._problem.first_lane:
            neighbours = before + after
        else:  # the branches of a fork stay where they are, on either side of it
            neighbours = [n for n in before if len(self._after[n]) == 1] + [
                n for n in after if len(self._before[n]) == 1
            ]
        wishes = [self.centres[neighbour] for neighbour in neighbours]
        if wishes and wishes[0] != self.centres[slot]:
            low, high = self._room(slot)
            self.centres[slot] = next((wish for wish in wishes if low <= wish <= high), self.centres[slot])

    def _room(self, slot: int) -> tuple[float, float]:
        """The least and the greatest centre that a slot may have."""
        sizes, home, centre = self._problem.sizes, self._problem.homes[slot], self.centres[slot]
        low, high = self._inside.get(home, _ANYWHERE)
        others = [other for other in (self._previous.get(slot), self._next.get(slot)) if other is not None]
        spans = [(self.centres[other] - sizes[other] / 2, self.centres[other] + sizes[other] / 2) for other in others]
        for start, end in spans + self._obstacles.get((home, self._layers[slot]), []):
            if end < centre:
                low = max(low, end + GAP)
            else:
                high = min(high, start - GAP)
        return min(centre, low + sizes[slot] / 2), max(centre, high - sizes[slot] / 2)
