"""Finds which old thing became which new one, also after a rename, without comparing all pairs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher
from typing import Generic, TypeVar

from msgspec.structs import replace

from dagdocs.model import Dag, Task, has_holes

T = TypeVar("T")


class Pairing(Generic[T]):
    """`old` and `new` hold what has no partner yet."""

    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        self.old = list(old)
        self.new = list(new)
        self.pairs: list[tuple[T, T]] = []

    def match(self, signature: Callable[[T], Hashable]) -> None:
        """Pair things with the same signature, in order."""
        self._take([pair for old, new in self._alike(signature, signature) for pair in zip(old, new, strict=False)])

    def match_whole(self, signature: Callable[[T], Hashable]) -> None:
        """Pair things with the same signature, in order, where both sides have as many of them."""
        alike = self._alike(signature, signature)
        self._take([pair for old, new in alike if len(old) == len(new) for pair in zip(old, new, strict=True)])

    def guess(
        self,
        signature: Callable[[T], Hashable],
        new_signature: Callable[[T], Hashable] | None = None,
        *,
        check: Callable[[T, T], bool] = lambda old, new: True,
    ) -> None:
        """Pair things that are alone on their side with the same signature."""
        alike = self._alike(signature, new_signature or signature)
        self._take([(old[0], new[0]) for old, new in alike if len(old) == len(new) == 1 and check(old[0], new[0])])

    def _alike(
        self, old_signature: Callable[[T], Hashable], new_signature: Callable[[T], Hashable]
    ) -> list[tuple[list[T], list[T]]]:
        if not (self.old and self.new):
            return []
        sides: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
        for thing in self.old:
            sides[old_signature(thing)][0].append(thing)
        for thing in self.new:
            sides[new_signature(thing)][1].append(thing)
        return list(sides.values())

    def _take(self, pairs: list[tuple[T, T]]) -> None:
        self.pairs += pairs
        old, new = {id(pair[0]) for pair in pairs}, {id(pair[1]) for pair in pairs}
        self.old = [thing for thing in self.old if id(thing) not in old]
        self.new = [thing for thing in self.new if id(thing) not in new]


def similar(old: str, new: str) -> bool:
    """Whether one name looks like an edit of the other."""
    return SequenceMatcher(None, old, new).ratio() >= 0.6


def renamed_dags(removed: Iterable[Dag], added: Iterable[Dag]) -> list[tuple[Dag, Dag]]:
    pairing = Pairing(removed, added)
    pairing.guess(lambda dag: (dag.file, shape(dag)))
    pairing.guess(lambda dag: dag.file, check=_share_most_tasks)
    pairing.guess(contents, check=lambda old, _: bool(old.tasks))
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
    # Last, tasks in the same place in the graph: first those that do the same work, then those with a like id.
    pairing.guess(lambda t: (_work(t), was(t)), lambda t: (_work(t), now(t)), check=lambda old, _: bool(was(old)))
    pairing.guess(
        lambda t: (t.operator, was(t)), lambda t: (t.operator, now(t)), check=lambda a, b: similar(a.id, b.id)
    )
    return pairing.pairs


def with_ids_of(after: Dag, before: Dag) -> Dag:
    """`before`, with the ids that its tasks have in `after`.

    Tasks whose ids have the same unknown part are numbered by a `+` for each earlier one, and a flow's calls of one
    task by `-2` and so on. So their ids shift when one is added or removed.
    """

    def stem(task: Task) -> str:
        return task.name if after.inferred else task.id.rstrip("+")

    pairing = Pairing(*([task for task in dag.tasks if dag.inferred or has_holes(task.id)] for dag in (before, after)))
    if all(task.id == stem(task) for task in (*pairing.old, *pairing.new)):
        return before
    pairing.match(lambda task: (stem(task), _work(task), task.condition))
    pairing.match(lambda task: (stem(task), _work(task)))
    pairing.guess(lambda task: (stem(task), task.condition))
    pairing.match_whole(stem)
    if after.inferred:
        pairing.match(lambda task: task.id)
    ids = {old.id: new.id for old, new in pairing.pairs}
    taken = {task.id for task in after.tasks}
    for task in pairing.old:
        vacated = (each.id for each in before.tasks if each.id not in taken and stem(each) == stem(task))
        ids[task.id] = free_name(next(vacated, task.id) if task.id in taken else task.id, "+", taken)
    edges = (replace(e, source=ids.get(e.source, e.source), target=ids.get(e.target, e.target)) for e in before.edges)
    tasks = (replace(task, id=ids.get(task.id, task.id)) for task in before.tasks)
    return replace(before, tasks=tuple(tasks), edges=tuple(edges))


def free_name(name: str, ending: str, taken: set[str]) -> str:
    """The name, with as many endings as make it new. It is then taken too."""
    while name in taken:
        name += ending
    taken.add(name)
    return name


def contents(dag: Dag) -> Hashable:
    return shape(dag), frozenset(map(_work, dag.tasks))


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
