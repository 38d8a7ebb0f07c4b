"""Whom the changes affect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dagdocs.diff.changes import Affected, DagChange, Difference
from dagdocs.diff.dags import pair_dags
from dagdocs.diff.fields import DESCRIPTIVE
from dagdocs.lineage import DataUse, Lineage, walks
from dagdocs.model import FLOW_BODY, Catalog, Dag


class Sides:
    """Both catalogs and the changes between them.

    Keys may differ between the sides, and ids may repeat, so a DAG is looked up as the object that its catalog holds.
    """

    def __init__(self, base: Catalog, head: Catalog, changes: Sequence[DagChange]) -> None:
        self.base, self.head = Lineage(base), Lineage(head)
        self.changes = changes
        pairs = pair_dags(base, head).pairs
        self._before = {id(after): before for before, after in pairs}
        self._after = {id(before): after for before, after in pairs}
        self._changes = {change.dag.key: change for change in changes}
        self._lost = {(change.dag.framework, change.dag.id): change for change in changes if _is_of_the_base(change)}

    def before(self, dag: Dag) -> Dag | None:
        """The base's version of one of the head's DAGs."""
        return self._before.get(id(dag))

    def after(self, dag: Dag) -> Dag | None:
        """The head's version of one of the base's DAGs."""
        return self._after.get(id(dag))

    def change(self, dag: Dag) -> DagChange | None:
        """Of one of the head's DAGs."""
        return self._changes.get(dag.key)

    def fate(self, dag: Dag) -> DagChange | None:
        """What became of one of the base's DAGs."""
        after = self.after(dag)
        return self.change(after) if after else self._lost.get((dag.framework, dag.id))

    def former(self, change: DagChange) -> Dag | None:
        """The old version of a DAG that is still there, also if it had another id."""
        if change.renamed_from:
            return next(iter(self.base.named(change.dag.framework, change.renamed_from)), None)
        return self.before(change.dag)


def _is_of_the_base(change: DagChange) -> bool:
    return change.change == "removed" or change.unread


class _Step(NamedTuple):
    """A DAG that a change reaches."""

    dag: Dag
    tasks: frozenset[str] | None = None  # where it enters, if not everywhere
    # A change spreads from a flow to its callers or to its subflows, but never turns from one to the other.
    to_callers: bool = False
    to_subflows: bool = True
    reads: str | None = None  # the table or object by which it came
    triggered_by: str | None = None  # the key of the DAG from which it came, whose waiting is then no news
    resumes: bool = False  # `tasks` waited for a DAG that they triggered, so only the later triggers are held up

    @property
    def identity(self) -> tuple[object, ...]:
        return self.dag.key, self.tasks, self.to_callers, self.to_subflows, self.triggered_by, self.resumes


def downstream(sides: Sides) -> tuple[Affected, ...]:
    """Every DAG that depends, or depended, on one whose behaviour changes, or reads its data; nearest first."""
    changes = filter(_alters_behaviour, sides.changes)
    queue = [_Step(change.dag, _altered_tasks(change), to_callers=True) for change in changes]
    seen = {step.identity for step in queue}
    through: dict[str, set[str]] = defaultdict(set)
    reads: dict[str, set[str | None]] = defaultdict(set)
    for source in queue:
        for step in _steps_from(source, sides):
            key = step.dag.key
            if sides.before(step.dag):
                through[key].add(source.dag.id)
                reads[key].add(step.reads)
            if step.identity not in seen:
                seen.add(step.identity)
                queue.append(step)
    return tuple(
        Affected(sides.head.dags[key], tuple(sorted(ids)), tuple(sorted(filter(None, reads[key]))))
        for key, ids in through.items()
    )


def _steps_from(source: _Step, sides: Sides) -> Iterator[_Step]:
    """The base is followed as well, for what a DAG no longer writes, triggers or updates."""
    versions = [(sides.head, source.dag)] if source.dag.key in sides.head.dags else []
    if before := sides.before(source.dag):
        versions.append((sides.base, before))
    elif not versions:  # it is removed or unread, and may have another key in the diff
        namesakes = sides.base.named(source.dag.framework, source.dag.id)
        versions += [(sides.base, dag) for dag in namesakes if not sides.after(dag)]
    for lineage, dag in versions:
        for step in _steps_within(lineage, source._replace(dag=dag)):
            if now := step.dag if lineage is sides.head else sides.after(step.dag):
                yield step._replace(dag=now)


def _steps_within(lineage: Lineage, source: _Step) -> Iterator[_Step]:
    key = source.dag.key
    successors = walks.children(source.dag)
    later = {*walks.reachable(successors, [child for id in source.tasks or () for child in successors.get(id, ())])}
    for each in lineage.downstream(key):
        dag = lineage.dags[each.downstream]
        if each.reason == "awaited":
            if dag.key != source.triggered_by:
                yield _Step(dag, frozenset(each.downstream_tasks), resumes=True)
        elif each.reason == "triggers":
            if not source.resumes or each.upstream_tasks[0] in later:
                yield _Step(dag, triggered_by=key)
        elif each.reason != "calls" or source.to_subflows:
            yield _Step(dag)
    for each in lineage.links_to.get(key, ()):
        if each.reason == "calls" and source.to_callers:
            yield _Step(lineage.dags[each.upstream], frozenset(each.upstream_tasks), to_callers=True, to_subflows=False)
    tasks = None
    if source.tasks is not None and FLOW_BODY not in source.tasks:  # a flow's body feeds its tasks, and they feed it
        tasks = {*source.tasks, *later, FLOW_BODY}
    for use in dict.fromkeys(flow.use for flow in lineage.flows_from(key, tasks) if isinstance(flow.use, DataUse)):
        reading = defaultdict(set)
        keepers = use.log_keepers()
        for access in (access for target in use.feeds for access in target.readers if access.dag != key):
            if (access.dag, access.task) not in keepers:
                reading[access.dag].add(access.task)
        yield from (_Step(lineage.dags[reader], frozenset(ids), reads=use.label) for reader, ids in reading.items())


def _altered_tasks(change: DagChange) -> frozenset[str] | None:
    """None if the change concerns the whole DAG."""
    if change.change != "changed" or change.unread or change.unseen or _matter(change.differences):
        return None
    tasks = [
        each for each in change.tasks if each.change != "changed" or each.renamed_from or _matter(each.differences)
    ]
    ids = {id for each in tasks for id in (each.task.id, each.renamed_from) if id}
    return frozenset(ids | {each.edge.target for each in change.edges})


def _alters_behaviour(change: DagChange) -> bool:
    return _altered_tasks(change) != frozenset()


def _matter(differences: Sequence[Difference]) -> bool:
    return any(each.aspect != "setting" or each.name not in DESCRIPTIVE for each in differences)
