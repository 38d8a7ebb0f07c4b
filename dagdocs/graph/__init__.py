"""Pictures of graphs: SVG, Sankey, Mermaid and DOT, and the interactive viewer."""

from dagdocs.graph.dot import dot
from dagdocs.graph.drawable import Change, Edge, Graph, Group, Mark, Node, from_dag, neighbourhood
from dagdocs.graph.mermaid import mermaid
from dagdocs.graph.rendering import assets
from dagdocs.graph.svg import sankey, svg
from dagdocs.graph.viewer import state_cells, viewer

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
