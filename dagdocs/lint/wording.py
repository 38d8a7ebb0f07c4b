"""Phrases that messages share. Messages hold no dates, counts or line numbers, so that a diff can match them."""

from collections.abc import Iterable

from dagdocs.frameworks import noun
from dagdocs.model import Dag, Task

_MOST_NAMED = 5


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
