"""A graph in Graphviz's DOT language."""

import re
from typing import TYPE_CHECKING

from dagdocs.graph.captions import COLOURS, edge_words, node_lines, tone
from dagdocs.graph.drawable import Edge, Graph, Group, Node
from dagdocs.graph.folding import Tree

if TYPE_CHECKING:
    from graphviz import Digraph

_SHAPES = {
    "sensor": "ellipse",
    "branch": "hexagon",
    "setup": "trapezium",
    "teardown": "invtrapezium",
    "parameter": "parallelogram",
    "subdag": "component",
    "placeholder": "note",
    "asset": "cylinder",
}
_GREY = "#64748b"
# Graphviz expands entities even in a plain label.
_LITERALLY = str.maketrans({"&": "&amp;", "\0": " ", "\n": " ", "\r": " "})


def dot(graph: Graph) -> str:
    from graphviz import Digraph

    digraph = Digraph()
    fill(digraph, graph)
    return str(digraph.source)


def fill(digraph: "Digraph", graph: Graph) -> None:
    """Put the graph into an empty `Digraph`."""
    from graphviz import Digraph

    label = _text(graph.title, graph.caveat) if graph.caveat else _text(graph.title)
    digraph.graph_attr.update(
        label=label, labelloc="t", rankdir="LR", fontname="Helvetica", style="rounded", color="gray"
    )
    digraph.node_attr.update(shape="box", style="rounded,filled", fillcolor="white", color=_GREY, fontname="Helvetica")
    digraph.edge_attr.update(color=_GREY, fontname="Helvetica", fontsize="11")
    names = {node.id: _name(node, number) for number, node in enumerate(graph.nodes)}
    nested = [digraph]
    for number, (_, item) in enumerate(Tree(graph).outline()):
        if isinstance(item, Node):
            nested[-1].node(names[item.id], **_node_attributes(graph, item))
        elif isinstance(item, Group):
            nested.append(Digraph(f"cluster_{number}", graph_attr={"label": _text(item.label)}))
        else:
            cluster = nested.pop()
            nested[-1].subgraph(cluster)
    for edge in graph.edges:
        digraph.edge(names[edge.source], names[edge.target], **_edge_attributes(edge))


def _name(node: Node, number: int) -> str:
    """The id, unless it might be read as more than a name: a colon, for one, begins a port."""
    return node.id if re.fullmatch(r"[\w.-]+", node.id) else f"node {number}"


def _text(*lines: str) -> str:
    """Lines that Graphviz shows as they are, and never takes for an HTML label."""
    from graphviz import escape, nohtml

    text = "\\n".join(escape(line.translate(_LITERALLY)) for line in lines)
    return nohtml(text.encode(errors="replace").decode())  # type: ignore[no-any-return]


def _node_attributes(graph: Graph, node: Node) -> dict[str, str]:
    attributes = {"label": _text(*node_lines(graph, node, node.label))}
    if node.id != node.label:
        attributes["tooltip"] = _text(node.id)
    if node.kind in _SHAPES:
        attributes["shape"] = _SHAPES[node.kind]
    if node.uncertain:
        attributes["style"] = "rounded,filled,dashed"
    if node.mapped:
        attributes["peripheries"] = "2"
    if colours := COLOURS.get(tone(graph, node) or ""):
        attributes["color"], attributes["fillcolor"] = colours
    return attributes


def _edge_attributes(edge: Edge) -> dict[str, str]:
    attributes = {}
    if words := edge_words(edge):
        attributes["label"] = _text(words)
    if edge.uncertain:
        attributes["style"] = "dotted"
    elif edge.state_only or edge.change == "removed":
        attributes["style"] = "dashed"
    if edge.mapped:
        attributes["arrowhead"] = "normalnormal"
    if edge.change:
        attributes["color"], _ = COLOURS[edge.change]
    if 0 in edge.critical:
        attributes["penwidth"] = "2.5"
    return attributes
