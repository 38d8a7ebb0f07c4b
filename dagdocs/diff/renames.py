"""Likely renames, among things that are certainly gone and things that are new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from dagdocs.diff.pairing import Pairing, similar
from dagdocs.model import Dag, Task


def renamed_dags(removed: Iterable[Dag], added: Iterable[Dag]) -> list[tuple[Dag, Dag]]:
    pairing = Pairing(removed, added)
    pairing.guess(lambda dag: (dag.file, shape(dag)))
    pairing.guess(lambda dag: dag.file, check=_share_most_tasks)
    pairing.guess(lambda dag: (shape(dag), frozenset(map(_work, dag.tasks))), check=lambda old, _: bool(old.tasks))
    pairing.guess(shape, check=lambda old, new: similar(old.id, new.id))
    return pairing.pairs


def renamed_tasks(before: Dag, after: Dag, removed: list[Task], added: list[Task]) -> list[tuple[Task, Task]]:
    if not (removed and added):
        return []
    pairing = Pairing(removed, added)
    # Work that several tasks share, such as doing nothing, identifies none of them.
    shared = Counter(map(_work, before.tasks)) | Counter(map(_work, after.tasks))
    pairing.guess(_work, check=lambda old, _: shared[_work(old)] == 1)
    pairing.guess(lambda task: (task.operator, task.name))  # it moved to another group

    names = {task.id: task.id for task in before.tasks} | {old.id: new.id for old, new in pairing.pairs}
    known = {names[task.id] for task in before.tasks} & {task.id for task in after.tasks}
    was, now = _neighbours(before, names, known), _neighbours(after, {}, known)
    pairing.guess(lambda t: (_work(t), was(t)), lambda t: (_work(t), now(t)), check=lambda old, _: bool(was(old)))
    pairing.guess(
        lambda t: (t.operator, was(t)), lambda t: (t.operator, now(t)), check=lambda a, b: similar(a.id, b.id)
    )
    return pairing.pairs


def shape(dag: Dag) -> Hashable:
    edges = frozenset((edge.source, edge.target) for edge in dag.edges)
    return dag.framework, frozenset(task.id for task in dag.tasks), edges


def _share_most_tasks(old: Dag, new: Dag) -> bool:
    was, now = ({task.id.replace(dag.id, "") for task in dag.tasks} for dag in (old, new))
    return 2 * len(was & now) >= len(was | now)


def _work(task: Task) -> Hashable:
    return task.operator, frozenset(item for item in (task.digests or {}).items() if item[0] != "task_id")


def _neighbours(dag: Dag, names: dict[str, str], known: set[str]) -> Callable[[Task], frozenset[tuple[str, str]]]:
    """A task's neighbours that both sides have, under their new names."""
    around: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for edge in dag.edges:
        around[edge.source].add(("before", names.get(edge.target, edge.target)))
        around[edge.target].add(("after", names.get(edge.source, edge.source)))
    return lambda task: frozenset(neighbour for neighbour in around[task.id] if neighbour[1] in known)
