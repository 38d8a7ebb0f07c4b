"""Compares two versions of one DAG."""

from msgspec.structs import replace

from dagdocs.diff import values
from dagdocs.diff.changes import DagChange, Difference, EdgeChange, TaskChange
from dagdocs.diff.doubt import is_certain
from dagdocs.diff.renames import renamed_tasks
from dagdocs.diff.wording import count
from dagdocs.model import Dag, Edge


def compare_versions(before: Dag, after: Dag) -> DagChange | None:
    if before == after:
        return None
    sure = after.status == "complete"
    tasks, unseen_tasks = _compare_tasks(before, after, sure)
    edges, unseen_edges = _compare_edges(before, after, {t.renamed_from: t.task.id for t in tasks}, sure)
    differences = _proven(values.dag_differences(before, after), after.status != "failed")
    if not (tasks or edges or differences or unseen_tasks or unseen_edges):
        return None
    caveat = _caveat(before, after, unseen_tasks, unseen_edges)
    return DagChange("changed", after, differences=differences, tasks=tuple(tasks), edges=tuple(edges), caveat=caveat)


def _proven(differences: list[Difference], sure: bool) -> tuple[Difference, ...]:
    return tuple(difference for difference in differences if sure or difference.change != "removed")


def _compare_tasks(before: Dag, after: Dag, sure: bool) -> tuple[list[TaskChange], int]:
    """The changes, and how many tasks are missing without proof that they are gone."""
    was, now = {task.id: task for task in before.tasks}, {task.id: task for task in after.tasks}
    missing = [task for task in before.tasks if task.id not in now]
    gone = [task for task in missing if sure and is_certain(task)]
    renames = renamed_tasks(before, after, gone, [task for task in after.tasks if task.id not in was])
    was |= {new.id: old for old, new in renames}

    changes = []
    for task in after.tasks:
        old = was.get(task.id)
        if old is None:
            changes.append(TaskChange("added", task))
        elif old != task:
            differences = _proven(values.task_differences(old, task), sure)
            if differences or old.id != task.id:
                changes.append(TaskChange("changed", task, old.id if old.id != task.id else None, differences))
    renamed = {old.id for old, _ in renames}
    removals = [TaskChange("removed", task) for task in gone if task.id not in renamed]
    return removals + changes, len(missing) - len(gone)


def _compare_edges(before: Dag, after: Dag, names: dict[str | None, str], sure: bool) -> tuple[list[EdgeChange], int]:
    """The changes, and how many edges are missing without proof that they are gone."""
    moved = (
        replace(e, source=names.get(e.source, e.source), target=names.get(e.target, e.target)) for e in before.edges
    )
    was, now = ({(edge.source, edge.target): edge for edge in edges} for edges in (moved, after.edges))
    vague = {task.id for task in before.tasks if not is_certain(task)}

    def is_gone(edge: Edge) -> bool:
        return sure and not edge.uncertain and vague.isdisjoint((edge.source, edge.target))

    missing = [edge for ends, edge in was.items() if ends not in now]
    changes = [EdgeChange("removed", edge) for edge in missing if is_gone(edge)]
    unseen = len(missing) - len(changes)
    for ends, edge in now.items():
        if ends not in was:
            changes.append(EdgeChange("added", edge))
        elif was[ends] != edge and (differences := _proven(values.edge_differences(was[ends], edge), sure)):
            changes.append(EdgeChange("changed", edge, differences))
    return changes, unseen


def _caveat(before: Dag, after: Dag, tasks: int, edges: int) -> str | None:
    unseen = " and ".join(count(number, noun) for number, noun in ((tasks, "task"), (edges, "dependency")) if number)
    if after.status != "complete":
        state = "The DAG fails to load" if after.status == "failed" else "The DAG could be read only in part"
        return f"{state}, so there may be more changes." + (
            f" Not seen, but perhaps still there: {unseen}." * bool(unseen)
        )
    if before.status != "complete":
        return "The old version could be read only in part, so what shows as new may have been there."
    return None
