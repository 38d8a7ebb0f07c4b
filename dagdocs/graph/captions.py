"""What the text formats, Mermaid and DOT, say of nodes and edges. They have no icons, so they use words."""

from dagdocs.graph.drawable import Change, Edge, Graph, Node
from dagdocs.graph.legend import CHANGE_SIGNS
from dagdocs.phrases import one_line

_GREEN, _RED, _AMBER = ("#15803d", "#dcfce7"), ("#dc2626", "#fee2e2"), ("#b45309", "#fef3c7")
COLOURS = {  # stroke and fill
    "added": _GREEN,
    "removed": _RED,
    "changed": _AMBER,
    "success": _GREEN,
    "failed": _RED,
    "blocked": ("#c2410c", "#ffedd5"),
    "retrying": _AMBER,
    "running": ("#0369a1", "#e0f2fe"),
    "waiting": ("#7c3aed", "#ede9fe"),
    "skipped": ("#64748b", "#e2e8f0"),
}


def tone(graph: Graph, node: Node) -> str | None:
    """The name of a node's colours."""
    state = graph.runs[0].tasks.get(node.id) if graph.runs else None
    return node.change or (state.outcome if state else None)


def node_lines(graph: Graph, node: Node, name: str) -> list[str]:
    state = graph.runs[0].tasks.get(node.id) if graph.runs else None
    lines = [_signed(name, node.change), "(mapped)" if node.mapped else "", state.words if state else ""]
    return [line for line in lines if line]


def edge_words(edge: Edge) -> str:
    return _signed(edge.label or edge.change or "", edge.change)


def _signed(text: str, change: Change | None) -> str:
    """After a plain space, Mermaid would take the sign for the bullet of a list."""
    line = one_line(text)
    return f"{CHANGE_SIGNS[change]}\N{NO-BREAK SPACE}{line}" if change else line
