"""Edges as they are drawn: between numbered nodes, and all-to-all ones through a junction."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dagdocs.graph.drawable import Edge
from dagdocs.graph.legend import CHANGE_SIGNS

SMALLEST_BUNDLE = 9  # edges
SHAPES_KEPT = 64


class Wire(NamedTuple):
    source: int
    target: int
    look: str = ""  # CSS classes
    label: str = ""


class Bundle(NamedTuple):
    """An edge from each source to each target."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]
    look: str


def wires_of(edges: Iterable[Edge], numbers: Mapping[str, int]) -> list[Wire]:
    return [Wire(numbers[edge.source], numbers[edge.target], _look(edge), _label(edge)) for edge in edges]


def _label(edge: Edge) -> str:
    label = edge.label or ""
    return f"{CHANGE_SIGNS[edge.change]} {label}".strip() if edge.change else label


def _look(edge: Edge) -> str:
    if not (edge.state_only or edge.mapped or edge.uncertain or edge.change or edge.critical or edge.reading):
        return ""
    looks = [
        edge.state_only and "order",
        edge.reading and "reading",
        edge.mapped and "each",
        edge.uncertain and "uncertain",
        edge.change,
        0 in edge.critical and "critical",
        *(f"on-{run}" for run in edge.critical),
    ]
    return " ".join(f"dg-{look}" for look in looks if look)


def bundle(wires: list[Wire]) -> tuple[list[Wire], list[Bundle]]:
    """Take out the wires that join all of some nodes to all of some others."""
    wires, by_sources = _bundle_alike(wires, backwards=False)
    wires, by_targets = _bundle_alike(wires, backwards=True)
    return wires, by_sources + by_targets


def _bundle_alike(wires: list[Wire], backwards: bool) -> tuple[list[Wire], list[Bundle]]:
    """Bundle the targets that have the same sources or, `backwards`, the sources that have the same targets."""
    pairs = [(wire.target, wire.source) if backwards else (wire.source, wire.target) for wire in wires]
    fans = Counter(near for near, _ in pairs)
    feeds: dict[tuple[int, str], set[int]] = {}
    for wire, (near, far) in zip(wires, pairs, strict=True):
        if fans[near] > 1 and not wire.label and near != far:
            feeds.setdefault((far, wire.look), set()).add(near)
    alike: dict[tuple[tuple[int, ...], str], list[int]] = {}
    for (end, look), others in feeds.items():
        if len(others) > 1:
            alike.setdefault((tuple(sorted(others)), look), []).append(end)
    bundles = [
        Bundle(tuple(ends), others, look) if backwards else Bundle(others, tuple(ends), look)
        for (others, look), ends in alike.items()
        if len(ends) > 1 and len(ends) * len(others) >= SMALLEST_BUNDLE
    ]
    taken = {(source, target, b.look, "") for b in bundles for source in b.sources for target in b.targets}
    return [wire for wire in wires if wire not in taken] if taken else wires, bundles


def spokes(bundle: Bundle, junction: int) -> list[Wire]:
    return [Wire(source, junction, bundle.look) for source in bundle.sources] + [
        Wire(junction, target, bundle.look) for target in bundle.targets
    ]
