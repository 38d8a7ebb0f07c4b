"""A graph as a Mermaid flowchart."""

import re

from dagdocs.graph.captions import COLOURS, edge_words, node_lines, tone
from dagdocs.graph.drawable import Edge, Graph, Node
from dagdocs.graph.folding import Tree

_SHAPES = {
    "sensor": ("([", "])"),
    "branch": ("{{", "}}"),
    "setup": ("[/", "\\]"),
    "teardown": ("[\\", "/]"),
    "parameter": ("[/", "/]"),
    "subdag": ("[[", "]]"),
    "asset": ("[(", ")]"),
}
_SPECIAL = re.compile(
    r"""
    [^\w \xa0,.+/=?!()~\N{MINUS SIGN}-]  # what Mermaid, HTML or GitHub might act on
    | (?<!\w)_+ | _+(?!\w) | ~~+  # Markdown's emphasis
    | ^(?:[ ]+ | [-+=](?!\xa0) | \d+[.)])  # its code blocks, lists and headings
    | (?<=www)\.  # its links
    | (?<=direction)[ ]  # a statement, even in quotes
    """,
    re.VERBOSE,
)


def mermaid(graph: Graph) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    tree = Tree(graph)
    lines = ["flowchart LR"]
    for depth, item in tree.outline():
        indent = "  " * (depth + 1)
        if item is None:
            lines.append(f"{indent}end")
        elif isinstance(item, Node):
            lines.append(indent + _node(graph, item, names[item.id]))
        else:
            lines.append(f"{indent}subgraph g{len(lines)}[{_quoted(item.label)}]")
    lines += [f"  {names[edge.source]} {_arrow(edge)} {names[edge.target]}" for edge in graph.edges]
    if graph.caveat:
        lines += [f"  caveat[{_quoted(graph.caveat)}]", "  style caveat fill:none,stroke:none"]
    lines += _styles(graph, names)
    return "\n".join(lines) + "\n"


def _quoted(*lines: str) -> str:
    escaped = (_SPECIAL.sub(lambda match: "".join(f"#{ord(each)};" for each in match[0]), line) for line in lines)
    return f'"{"<br>".join(escaped) or " "}"'


def _node(graph: Graph, node: Node, name: str) -> str:
    opening, closing = _SHAPES.get(node.kind, ("(", ")"))
    return f"{name}{opening}{_quoted(*node_lines(graph, node, node.full_label))}{closing}"


def _arrow(edge: Edge) -> str:
    if edge.state_only or edge.uncertain or edge.change == "removed":
        arrow = "-.->"
    elif edge.change or 0 in edge.critical:
        arrow = "==>"
    else:
        arrow = "-->"
    words = edge_words(edge)
    return f"{arrow}|{_quoted(words)}|" if words else arrow


def _styles(graph: Graph, names: dict[str, str]) -> list[str]:
    lines = []
    for name, (stroke, fill) in COLOURS.items():
        if nodes := [names[node.id] for node in graph.nodes if tone(graph, node) == name]:
            lines.append(f"  classDef {name} fill:{fill},stroke:{stroke},color:#1f2937")
            lines.append(f"  class {','.join(nodes)} {name}")
        if edges := [str(number) for number, edge in enumerate(graph.edges) if edge.change == name]:
            lines.append(f"  linkStyle {','.join(edges)} stroke:{stroke}")
    if nodes := [names[node.id] for node in graph.nodes if node.uncertain]:
        lines += ["  classDef uncertain stroke-dasharray:4 3", f"  class {','.join(nodes)} uncertain"]
    return lines
