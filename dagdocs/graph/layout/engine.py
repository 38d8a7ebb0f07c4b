"""Graphviz orders each layer and spaces it out. It is given numbers only, so no text or font can affect the result."""

from functools import cache
from typing import Any, NamedTuple

GAP = 14  # between neighbours in a layer

_LARGEST = 600  # slots and links; Graphviz's time grows much faster than their number
_POINTS = 72  # in an inch


class Problem(NamedTuple):
    """Slots with their sizes across the layers. Each link leads to the next layer, and -1 is the home of the rest."""

    sizes: tuple[int, ...]
    links: tuple[tuple[int, int], ...]
    homes: tuple[int, ...]
    parents: tuple[int, ...]
    first_lane: int
    margin: int  # inside a group


def place(problem: Problem) -> list[float] | None:
    """The centre of each slot across its layer, or None if the problem is too large or Graphviz fails."""
    return _solve(problem) if len(problem.sizes) + len(problem.links) <= _LARGEST else None


@cache
def _graphviz() -> tuple[Any, Any]:
    """The C interface, and one context for all graphs: `AGraph` would take three times as long."""
    from pygraphviz import graphviz

    return graphviz, graphviz.gvContextWithBuiltins()


def _solve(problem: Problem) -> list[float] | None:
    gv, context = _graphviz()
    graph = gv.agraphnew(b"g", False, True)
    try:
        _describe(gv, graph, problem)
        if gv.gvLayout(context, graph, b"dot"):
            return None
        lines = gv.gvRenderData(context, graph, b"plain")[1].splitlines()
        return [float(line.split(None, 3)[2]) * _POINTS for line in lines if line.startswith(b"node")]
    finally:
        gv.gvFreeLayout(context, graph)
        gv.agclose(graph)


def _describe(gv: Any, graph: Any, problem: Problem) -> None:
    settings = {b"splines": b"none", b"nodesep": b"%f" % (GAP / _POINTS), b"margin": b"%d" % problem.margin}
    if problem.parents:
        settings[b"newrank"] = b"true"  # or each group would be ranked alone, against the layers already chosen
    for name, value in settings.items():
        gv.agattr(graph, gv.AGRAPH, name, value)
    for name, value in {b"shape": b"box", b"label": b"", b"fixedsize": b"true"}.items():
        gv.agattr(graph, gv.AGNODE, name, value)
    width = gv.agattr(graph, gv.AGNODE, b"width", b"1")
    weight = gv.agattr(graph, gv.AGEDGE, b"weight", b"1")

    clusters = {-1: graph}
    for number, parent in enumerate(problem.parents):
        clusters[number] = gv.agsubg(clusters[parent], b"cluster%d" % number, 1)
    nodes = [gv.agnode(clusters[home], b"%d" % number, 1) for number, home in enumerate(problem.homes)]
    for node, size in zip(nodes, problem.sizes, strict=True):
        gv.agxset(node, width, b"%f" % (size / _POINTS))
    for earlier, later in problem.links:
        edge = gv.agedge(graph, nodes[earlier], nodes[later], None, 1)
        if earlier >= problem.first_lane and later >= problem.first_lane:
            gv.agxset(edge, weight, b"4")  # keeps long edges straight
