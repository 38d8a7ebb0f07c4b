"""One graph that shows both versions of a DAG."""

from msgspec.structs import replace

from dagdocs import graph
from dagdocs.diff import DagChange
from dagdocs.model import Change, Edge


def marks(change: DagChange) -> dict[str | Edge, Change]:
    """How each task, by id, and each edge differs."""
    return {each.task.id: each.change for each in change.tasks} | {each.edge: each.change for each in change.edges}


def merged(change: DagChange) -> graph.Graph:
    """The new graph together with what it lost, every difference marked."""
    dag = change.dag
    if change.change != "removed":
        tasks = (each.task for each in change.tasks if each.change == "removed")
        edges = (each.edge for each in change.edges if each.change == "removed")
        dag = replace(dag, tasks=(*dag.tasks, *tasks), edges=(*dag.edges, *edges))
    picture = graph.from_dag(dag, changes=marks(change))

    # A task whose group is gone stands alone, so it needs its whole id.
    groups = {None, *(group.id for group in dag.groups)}
    names = {task.id: task.id for task in dag.tasks if task.group not in groups}
    was = {each.task.id: f"was {each.renamed_from}" for each in change.tasks if each.renamed_from}
    nodes = (replace(n, label=names.get(n.id, n.label), caption=was.get(n.id, n.caption)) for n in picture.nodes)
    return replace(picture, nodes=tuple(nodes))


def changed_part(picture: graph.Graph, most_nodes: int) -> graph.Graph | None:
    """The changes with their neighbours, or without them, or none if even that is too large to read."""
    changed = {node.id for node in picture.nodes if node.change}
    changed |= {end for edge in picture.edges if edge.change for end in (edge.source, edge.target)}
    parts = (graph.neighbourhood(picture, changed, steps) for steps in (1, 0))
    return next((p for p in parts if 0 < len(p.nodes) <= most_nodes and len(p.edges) <= 3 * most_nodes), None)
