"""Phrases that messages share. Messages hold no dates, counts or line numbers, so that baselines keep matching."""

from collections.abc import Iterable
from difflib import get_close_matches

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Dag, Task

_MOST_NAMED = 5
_MOST_COMPARED = 300


class Spelling:
    """Finds the name that was probably meant."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))
        self._by_last_part = {name.rpartition(".")[2].lower(): name for name in reversed(self._names)}

    def hint(self, name: str) -> str | None:
        meant = self._by_last_part.get(name.rpartition(".")[2].lower())
        if meant is None and len(self._names) <= _MOST_COMPARED:
            meant = next(iter(get_close_matches(name, self._names, 1, 0.75)), None)
        return f"Did you mean `{meant}`?" if meant and meant != name else None


def noun(dag: Dag) -> str:
    return FRAMEWORKS[dag.framework].noun


def culprits(dag: Dag, tasks: list[Task]) -> list[tuple[str, Task | None]]:
    """What to name and where to report, for tasks that share a fault. If all do, it lies in the DAG's defaults."""
    if tasks and len(tasks) == len(dag.tasks):
        return [(f"the {noun(dag)} `{dag.id}`", None)]
    return [(f"`{task.id}`", task) for task in tasks]


def listing(names: Iterable[str]) -> str:
    """The names as a phrase, cut short when it is long. It takes no more of the names than it shows."""
    quoted = [f"`{name}`" for name, _ in zip(names, range(_MOST_NAMED + 1), strict=False)]
    quoted[_MOST_NAMED:] = ["others"] * (len(quoted) > _MOST_NAMED)
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
