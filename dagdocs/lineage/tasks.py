"""A DAG's tasks as a graph that `walks` can walk."""

from dagdocs.model import Dag


def children(dag: Dag) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {task.id: [] for task in dag.tasks}
    for edge in dag.edges:
        found[edge.source].append(edge.target)
    return found


def members(dag: Dag, name: str) -> list[str]:
    """The task of this id, or the tasks in the group of this id, at any depth."""
    parents = {group.id: group.parent for group in dag.groups}

    def inside(group: str | None) -> bool:
        while group is not None and group != name:
            group = parents.get(group)
        return group is not None

    return [task.id for task in dag.tasks if task.id == name or inside(task.group)]
