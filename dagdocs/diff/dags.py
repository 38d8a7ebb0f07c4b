"""Decides which DAG became which, and compares the graphs of each pair."""

from msgspec.structs import replace

from dagdocs.diff import fields
from dagdocs.diff.changes import DagChange, Difference, EdgeChange, TaskChange
from dagdocs.diff.pairing import Pairing, contents, free_name, renamed_dags, renamed_tasks, shape, with_ids_of
from dagdocs.diff.unread import UnreadFiles, is_certain
from dagdocs.frameworks import noun
from dagdocs.model import Catalog, Dag, Edge, has_holes
from dagdocs.phrases import listing

_STATES = {"failed": "fails to load", "partial": "is partial"}


def compare_dags(base: Catalog, head: Catalog, unread: UnreadFiles) -> list[DagChange]:
    pairing = pair_dags(base, head)
    changes = [change for before, after in pairing.pairs if (change := compare_versions(before, after))]

    taken = {dag.key for dag in head.dags}
    gone = []
    for dag in (replace(dag, key=free_name(dag.key, "-old", taken)) for dag in pairing.old):
        if file := unread.may_still_define(dag):
            changes.append(_unread(dag, file, unread))
        elif not (has_holes(dag.id) and dag.file in head.files):  # else its real ids have become known
            gone.append(dag)

    renames = renamed_dags(gone, pairing.new)
    old_of, new_of = {new.key: old for old, new in renames}, {old.key: new for old, new in renames}
    for dag in gone:
        renamed = new_of.get(dag.key)
        changes.append(
            DagChange("removed", dag, renamed_to=renamed.id, successor=renamed.key) if renamed else _removed(dag)
        )
    return changes + [
        _renamed(old_of[dag.key], dag) if dag.key in old_of else _added(dag, unread) for dag in pairing.new
    ]


def pair_dags(base: Catalog, head: Catalog) -> Pairing[Dag]:
    """Ids may repeat, above all those with an unknown part, so the file and the contents choose among namesakes."""
    pairing = Pairing(*([dag for dag in catalog.dags if not dag.stand_in] for catalog in (base, head)))
    pairing.guess(lambda dag: (dag.framework, dag.id))
    pairing.match(lambda dag: (dag.id, dag.file, contents(dag), dag.schedule, dag.tags, dag.owners))
    pairing.match(lambda dag: (dag.id, dag.file, contents(dag)))
    pairing.match_whole(lambda dag: (dag.id, dag.file, dag.schedule, dag.tags, dag.owners))
    pairing.match_whole(lambda dag: (dag.id, dag.file, shape(dag)))
    pairing.match_whole(lambda dag: (dag.framework, dag.id, dag.file))
    pairing.match_whole(lambda dag: (dag.id, shape(dag)))
    pairing.match_whole(lambda dag: (dag.framework, dag.id))
    pairing.match(lambda dag: id(dag) if has_holes(dag.id) else (dag.framework, dag.id))
    return pairing


def _unread(dag: Dag, file: str, unread: UnreadFiles) -> DagChange:
    status = unread.after[file]
    differences = (Difference("setting", "status", "changed", dag.status, status),) if status != dag.status else ()
    caveat = f"The file `{file}` {_STATES[status]}, so this {noun(dag)} could not be compared. It may still be there."
    return DagChange("changed", replace(dag, status=status), differences=differences, unread=True, caveat=caveat)


def _removed(dag: Dag) -> DagChange:
    tasks = tuple(TaskChange("removed", task) for task in dag.tasks)
    return DagChange("removed", dag, tasks=tasks, edges=tuple(EdgeChange("removed", edge) for edge in dag.edges))


def _added(dag: Dag, unread: UnreadFiles) -> DagChange:
    tasks = tuple(TaskChange("added", task) for task in dag.tasks)
    edges = tuple(EdgeChange("added", edge) for edge in dag.edges)
    caveat = None
    if dag.file in unread.before:
        caveat = f"The old `{dag.file}` {_STATES[unread.before[dag.file]]}, so this {noun(dag)} may have been there."
    return DagChange("added", dag, tasks=tasks, edges=edges, caveat=caveat)


def _renamed(before: Dag, after: Dag) -> DagChange:
    change = compare_versions(before, after) or DagChange("changed", after)
    return replace(change, change="added", renamed_from=before.id)


def compare_versions(before: Dag, after: Dag) -> DagChange | None:
    if before == after:
        return None
    before = with_ids_of(after, before)
    tasks, unseen_tasks = _compare_tasks(before, after)
    edges, unseen_edges = _compare_edges(before, after, {each.renamed_from: each.task.id for each in tasks})
    differences = _hedged(fields.dag_differences(before, after, tasks_differ=bool(tasks)), after)
    unseen = (*unseen_tasks, *unseen_edges)
    if not (tasks or edges or differences or unseen):
        differences = fields.body_differences(before, after)
        if not differences:
            return None
    change = DagChange("changed", after, differences=differences, tasks=tuple(tasks), edges=tuple(edges))
    return replace(change, unseen=unseen, caveat=_caveat(before, after, unseen))


def _hedged(differences: list[Difference], after: Dag) -> tuple[Difference, ...]:
    """Removals as mere changes, unless the DAG is complete: the value may now come from something unknown."""
    if after.status == "complete":
        return tuple(differences)
    return tuple(replace(each, change="changed") if each.change == "removed" else each for each in differences)


def _compare_tasks(before: Dag, after: Dag) -> tuple[list[TaskChange], list[str]]:
    """The changes, and the tasks that are missing without proof that they are gone."""
    was, now = {task.id: task for task in before.tasks}, {task.id: task for task in after.tasks}
    missing = [task for task in before.tasks if task.id not in now]
    gone = {task.id: task for task in missing if after.status == "complete" and is_certain(task)}
    unseen = [task.id for task in missing if task.id not in gone]
    for old, new in renamed_tasks(before, after, [*gone.values()], [t for t in after.tasks if t.id not in was]):
        was[new.id] = gone.pop(old.id)

    changes = [TaskChange("removed", task) for task in gone.values()]
    for task in after.tasks:
        previous = was.get(task.id)
        if previous is None:
            changes.append(TaskChange("added", task))
        elif previous != task:
            differences = _hedged(fields.task_differences(previous, task), after)
            if differences or previous.id != task.id:
                changes.append(
                    TaskChange("changed", task, previous.id if previous.id != task.id else None, differences)
                )
    return changes, unseen


def _compare_edges(before: Dag, after: Dag, names: dict[str | None, str]) -> tuple[list[EdgeChange], list[str]]:
    """The changes, and the edges that are missing without proof that they are gone."""
    uncertain = {task.id for task in before.tasks if not is_certain(task)}

    def renamed(edge: Edge) -> Edge:
        return replace(edge, source=names.get(edge.source, edge.source), target=names.get(edge.target, edge.target))

    def is_gone(edge: Edge) -> bool:
        return after.status == "complete" and not edge.uncertain and uncertain.isdisjoint((edge.source, edge.target))

    was = {(edge.source, edge.target): edge for edge in map(renamed, before.edges)}
    now = {(edge.source, edge.target): edge for edge in after.edges}
    missing = [edge for ends, edge in was.items() if ends not in now]
    changes = [EdgeChange("removed", edge) for edge in missing if is_gone(edge)]
    unseen = [f"{edge.source} → {edge.target}" for edge in missing if not is_gone(edge)]
    for ends, edge in now.items():
        if ends not in was:
            changes.append(EdgeChange("added", edge))
        elif differences := _hedged(fields.edge_differences(was[ends], edge), after):
            changes.append(EdgeChange("changed", edge, differences))
    return changes, unseen


def _caveat(before: Dag, after: Dag, unseen: tuple[str, ...]) -> str | None:
    if after.status != "complete":
        ending = f" No longer seen, but perhaps still there: {listing(unseen)}." if unseen else ""
        return f"The {noun(after)} {_STATES[after.status]}, so there may be more changes.{ending}"
    if before.status != "complete":
        return f"The old version {_STATES[before.status]}, so what shows as new may have been there."
    return None
