"""Whom the changes affect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dagdocs.diff.changes import Affected, DagChange
from dagdocs.diff.fields import DESCRIPTIVE
from dagdocs.lineage import Lineage
from dagdocs.model import Catalog, Dag


class Sides:
    """Both catalogs and the changes between them. Keys may differ between the sides, so DAGs are found by id."""

    def __init__(self, base: Catalog, head: Catalog, changes: Sequence[DagChange]) -> None:
        self.base, self.head = Lineage(base), Lineage(head)
        self.changes = changes
        self._changes = {(change.dag.framework, change.dag.id): change for change in changes}
        self._before = {(dag.framework, dag.id): dag for dag in base.dags}
        self._after = {(dag.framework, dag.id): dag for dag in head.dags}

    def change(self, dag: Dag) -> DagChange | None:
        return self._changes.get((dag.framework, dag.id))

    def before(self, dag: Dag) -> Dag | None:
        return self._before.get((dag.framework, dag.id))

    def after(self, dag: Dag) -> Dag | None:
        return self._after.get((dag.framework, dag.id))


def downstream(sides: Sides) -> tuple[Affected, ...]:
    """Every DAG that depends, or depended, on one whose behaviour changes; nearest first."""
    queue = [change.dag for change in sides.changes if _alters_behaviour(change)]
    seen = {dag.key for dag in queue}
    through: dict[str, set[str]] = defaultdict(set)
    for dag in queue:
        for dependent in _dependents(dag, sides):
            if sides.before(dependent):
                through[dependent.key].add(dag.id)
            if dependent.key not in seen:
                seen.add(dependent.key)
                queue.append(dependent)
    return tuple(Affected(sides.head.dags[key], tuple(sorted(ids))) for key, ids in through.items())


def _dependents(dag: Dag, sides: Sides) -> Iterator[Dag]:
    if dag.key in sides.head.dags:
        yield from (sides.head.dags[each.downstream] for each in sides.head.downstream(dag.key))
    if before := sides.before(dag):
        former = (sides.base.dags[each.downstream] for each in sides.base.downstream(before.key))
        yield from filter(None, map(sides.after, former))


def _alters_behaviour(change: DagChange) -> bool:
    if change.change != "changed" or change.edges or change.unread or change.unseen:
        return True
    if any(task.change != "changed" or task.renamed_from for task in change.tasks):
        return True
    differences = (*change.differences, *(each for task in change.tasks for each in task.differences))
    return any(each.aspect != "setting" or each.name not in DESCRIPTIVE for each in differences)
