"""Pictures of graphs: SVG, Sankey, Mermaid and DOT, and the interactive viewer."""

from dagdocs.graph.drawable import Change, Edge, Graph, Group, Mark, Node, from_dag, neighbourhood

__all__ = ["Change", "Edge", "Graph", "Group", "Mark", "Node", "from_dag", "neighbourhood"]
