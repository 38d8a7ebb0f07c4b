"""Decides which DAG became which, and which are added or removed."""

from msgspec.structs import replace

from dagdocs.diff.changes import DagChange, Difference, EdgeChange, TaskChange
from dagdocs.diff.doubt import Doubt
from dagdocs.diff.graphs import compare_versions
from dagdocs.diff.pairing import Pairing
from dagdocs.diff.renames import renamed_dags, shape
from dagdocs.frameworks import noun
from dagdocs.model import Catalog, Dag, has_holes


def compare_dags(base: Catalog, head: Catalog, doubt: Doubt) -> list[DagChange]:
    pairing = _pair(base, head)
    changes = [change for before, after in pairing.pairs if (change := compare_versions(before, after))]

    taken = {dag.key for dag in head.dags}
    gone = []
    for dag in (_with_free_key(dag, taken) for dag in pairing.old):
        if file := doubt.hiding_place(dag):
            changes.append(_unread(dag, file, doubt))
        elif not (has_holes(dag.id) and dag.file in head.files):  # else its real ids have become known
            gone.append(dag)

    renames = renamed_dags(gone, pairing.new)
    old_of, new_of = {new.key: old for old, new in renames}, {old.key: new for old, new in renames}
    for dag in gone:
        renamed = new_of.get(dag.key)
        changes.append(DagChange("removed", dag, renamed_to=renamed.id) if renamed else _removed(dag))
    return changes + [
        _renamed(old_of[dag.key], dag) if dag.key in old_of else _added(dag, doubt) for dag in pairing.new
    ]


def _pair(base: Catalog, head: Catalog) -> Pairing[Dag]:
    """Ids may repeat, so the file and the graph choose among namesakes."""
    pairing = Pairing(*([dag for dag in catalog.dags if not dag.stand_in] for catalog in (base, head)))
    pairing.guess(lambda dag: (dag.framework, dag.id))
    pairing.match(lambda dag: (dag.id, dag.file, shape(dag)))
    pairing.match(lambda dag: (dag.framework, dag.id, dag.file))
    pairing.match(lambda dag: (dag.id, shape(dag)))
    pairing.match(lambda dag: (dag.framework, dag.id))
    return pairing


def _with_free_key(dag: Dag, taken: set[str]) -> Dag:
    key = dag.key
    while key in taken:
        key += "-old"
    taken.add(key)
    return replace(dag, key=key)


def _unread(dag: Dag, file: str, doubt: Doubt) -> DagChange:
    status = doubt.unread[file]
    state = "fails to load" if status == "failed" else "could be read only in part"
    differences = (Difference("setting", "status", "changed", dag.status, status),) if status != dag.status else ()
    caveat = f"The file `{file}` {state}, so this {noun(dag)} could not be compared. It may still be there."
    return DagChange("changed", replace(dag, status=status), differences=differences, unread=True, caveat=caveat)


def _removed(dag: Dag) -> DagChange:
    tasks = tuple(TaskChange("removed", task) for task in dag.tasks)
    return DagChange("removed", dag, tasks=tasks, edges=tuple(EdgeChange("removed", edge) for edge in dag.edges))


def _added(dag: Dag, doubt: Doubt) -> DagChange:
    tasks = tuple(TaskChange("added", task) for task in dag.tasks)
    edges = tuple(EdgeChange("added", edge) for edge in dag.edges)
    caveat = f"The old `{dag.file}` could not be read in full, so this {noun(dag)} may have been there."
    return DagChange("added", dag, tasks=tasks, edges=edges, caveat=caveat if dag.file in doubt.unread_before else None)


def _renamed(before: Dag, after: Dag) -> DagChange:
    change = compare_versions(before, after) or DagChange("changed", after)
    return replace(change, change="added", renamed_from=before.id)
