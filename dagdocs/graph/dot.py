"""A graph in Graphviz's DOT language."""

from dagdocs.graph.captions import COLOURS, edge_words, node_lines, tone
from dagdocs.graph.drawable import Edge, Graph, Node
from dagdocs.graph.folding import Tree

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


def dot(graph: Graph) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = [
        "digraph {",
        f"  graph [label={_quoted(graph.title)} labelloc=t rankdir=LR fontname=Helvetica style=rounded color=gray]",
        '  node [shape=box style="rounded,filled" fillcolor=white color="#64748b" fontname=Helvetica]',
        '  edge [color="#64748b" fontname=Helvetica fontsize=11]',
    ]
    for depth, item in Tree(graph).outline():
        indent = "  " * (depth + 1)
        if item is None:
            lines.append(f"{indent}}}")
        elif isinstance(item, Node):
            lines.append(f"{indent}{names[item.id]}{_node(graph, item)}")
        else:
            lines += [f"{indent}subgraph cluster_{len(lines)} {{", f"{indent}  label={_quoted(item.label)}"]
    lines += [f"  {names[edge.source]} -> {names[edge.target]}{_edge(edge)}" for edge in graph.edges]
    return "\n".join([*lines, "}\n"])


def _quoted(*lines: str) -> str:
    """Always a quoted string, never an HTML label. Graphviz expands backslashes and entities in those too."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\0": " ", "\n": " ", "\r": " "})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


def _attributes(**values: str | bool | None) -> str:
    written = " ".join(f"{name}={value}" for name, value in values.items() if value)
    return f" [{written}]" if written else ""


def _node(graph: Graph, node: Node) -> str:
    stroke, fill = COLOURS.get(tone(graph, node) or "", ("", ""))
    return _attributes(
        label=_quoted(*node_lines(graph, node, node.label)),
        tooltip=node.id != node.label and _quoted(node.id),
        shape=_SHAPES.get(node.kind),
        style=node.uncertain and '"rounded,filled,dashed"',
        peripheries=node.mapped and "2",
        color=stroke and f'"{stroke}"',
        fillcolor=fill and f'"{fill}"',
    )


def _edge(edge: Edge) -> str:
    words = edge_words(edge)
    return _attributes(
        label=words and _quoted(words),
        style="dotted" if edge.uncertain else "dashed" if edge.state_only or edge.change == "removed" else None,
        arrowhead=edge.mapped and "normalnormal",
        color=edge.change and f'"{COLOURS[edge.change][0]}"',
        penwidth=0 in edge.critical and "2.5",
    )
