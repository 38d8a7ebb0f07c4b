"""Pictures of graphs: SVG, Sankey, Mermaid and DOT, and the interactive viewer."""

from dagdocs.graph.dot_text import dot
from dagdocs.graph.drawable import Change, Edge, Graph, Group, Mark, Node, from_dag, neighbourhood
from dagdocs.graph.fragments import state_cells, viewer
from dagdocs.graph.mermaid_text import mermaid
from dagdocs.graph.pictures import sankey, svg
from dagdocs.graph.rendering import assets

__all__ = [
    "Change",
    "Edge",
    "Graph",
    "Group",
    "Mark",
    "Node",
    "assets",
    "dot",
    "from_dag",
    "mermaid",
    "neighbourhood",
    "sankey",
    "state_cells",
    "svg",
    "viewer",
]
