"""A graph in layers. Each node has a slot, and so has each label and each lane by which a wire crosses a layer."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import isqrt

from dagdocs.graph.layout.ranking import ranks
from dagdocs.graph.layout.wires import Wire

TOP = -1  # the home of what lies in no group
_MAX_CROSSINGS = 200_000
_MAX_SLOTS = 30_000


def common_home(first: int, second: int, parents: Sequence[int]) -> int:
    """The innermost group that holds both. A group's number is higher than its parent's."""
    while first != second:
        first, second = min(first, second), parents[max(first, second)]
    return first


class Grid:
    """The first slots are the nodes; those from `first_junction` on are junctions, and from `first_lane` on lanes.

    The wires get no lanes if that takes too many.
    """

    def __init__(
        self, homes: Sequence[int], parents: Sequence[int], wires: Sequence[Wire], first_junction: int
    ) -> None:
        self.homes, self.parents, self.wires = list(homes), parents, wires
        rows = _rows_of_loners(homes, wires)
        # Nodes take the even ranks, which leaves the odd ones to junctions and labels.
        steps = [(w.source, w.target, 2 if max(w.source, w.target) < first_junction else 1) for w in wires]
        steps += [(left, right, 2) for left, right in rows]
        rank = ranks(len(homes), steps, {node: home for node, home in enumerate(homes) if home != TOP})
        bends = self._bends(rank, first_junction)
        layer_of = {value: layer for layer, value in enumerate(sorted({*rank, *bends.values()}))}
        self.depth = len(layer_of)
        self.layers = [layer_of[value] for value in rank]
        self.links: dict[tuple[int, int], None] = {}  # from a slot to one in a later layer
        self.bends = {
            number: self._slot(layer_of[value], self._home(wires[number].source, wires[number].target))
            for number, value in bends.items()
        }
        self.routes: list[list[int]] = []  # each wire's slots, earliest first
        self._rows = rows
        self._lanes: dict[Hashable, int] = {}
        self.first_lane = len(self.layers)
        crossings = sum([abs(self.layers[wire.source] - self.layers[wire.target]) for wire in wires])
        self.has_lanes = crossings <= _MAX_CROSSINGS
        self._route(self.has_lanes)
        if self.has_lanes and len(self.layers) > _MAX_SLOTS:
            self.has_lanes = False
            self._route(lanes=False)

    def _route(self, lanes: bool) -> None:
        leaving = Counter(wire.source for wire in self.wires)
        arriving = Counter(wire.target for wire in self.wires)
        self.links, self.routes, self._lanes = {}, [], {}
        del self.layers[self.first_lane :], self.homes[self.first_lane :]
        for number, (source, target, look, _) in enumerate(self.wires):
            first, last = (source, target) if self.layers[source] <= self.layers[target] else (target, source)
            rest = [self.bends[number], last] if number in self.bends else [last]
            # Wires that share an end may share lanes, as that joins nothing that was not joined.
            shared = target if arriving[target] > leaving[source] and number not in self.bends else source
            owner = (shared, shared == first, first == source, look)
            self.routes.append(self._join(first, rest, owner if lanes else None) if first != last else [first])
        for left, right in self._rows:
            self._join(left, [right], left if lanes else None)

    def _join(self, first: int, rest: list[int], owner: Hashable) -> list[int]:
        route = [first]
        if owner is not None and self.layers[rest[0]] - self.layers[first] > 1:
            home = self._home(first, rest[-1])
            for layer in range(self.layers[first] + 1, self.layers[rest[0]]):
                if (key := (owner, home, layer)) not in self._lanes:
                    self._lanes[key] = self._slot(layer, home)
                route.append(self._lanes[key])
        route += rest
        self.links.update(dict.fromkeys(pairwise(route)))
        return route

    def _bends(self, rank: list[int], first_junction: int) -> dict[int, int]:
        """By wire, the rank of a slot of its own: for its label, or to keep it apart from a parallel wire."""
        pairs = [(w.source, w.target) if w.source < w.target else (w.target, w.source) for w in self.wires]
        repeats = Counter(pairs)
        return {
            number: max(rank[low], rank[high]) - 1
            for number, (low, high) in enumerate(pairs)
            if low != high and high < first_junction and (self.wires[number].label or repeats[low, high] > 1)
        }

    def _home(self, first: int, second: int) -> int:
        return common_home(self.homes[first], self.homes[second], self.parents)

    def _slot(self, layer: int, home: int) -> int:
        self.layers.append(layer)
        self.homes.append(home)
        return len(self.layers) - 1


def _rows_of_loners(homes: Sequence[int], wires: Sequence[Wire]) -> list[tuple[int, int]]:
    """Invisible links that set many nodes without edges in a block, instead of one long line."""
    joined = {end for wire in wires for end in wire[:2]}
    loners: dict[int, list[int]] = {}
    for node, home in enumerate(homes):
        if node not in joined:
            loners.setdefault(home, []).append(node)
    links: list[tuple[int, int]] = []
    for nodes in loners.values():
        row_length = max(1, isqrt(len(nodes) // 3))
        for start in range(0, len(nodes), row_length):
            links += pairwise(nodes[start : start + row_length])
    return links
