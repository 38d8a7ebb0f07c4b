"""For each owner, tag, asset, operator, connection, pool and Variable: the DAGs that use it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from dagdocs.model import Dag, Record, Task
from dagdocs.phrases import capital
from dagdocs.site import search
from dagdocs.site.addresses import anchor
from dagdocs.site.page import View
from dagdocs.site.survey import Survey

_MOST_TASKS = 5  # named for one DAG


class Use(Record, frozen=True):
    key: str
    name: str
    role: str
    tasks: tuple[str, ...]
    more: int  # tasks that are not named


class Entry(Record, frozen=True):
    name: str
    dags: int
    uses: tuple[Use, ...]
    note: str = ""


class IndexView(View, frozen=True):
    template: ClassVar[str] = "index.html"

    name: str
    title: str
    entries: tuple[Entry, ...]

    def search_text(self) -> str:
        entries = (search.section(anchor(self.name, each.name), each.name) for each in self.entries)
        return search.entry(self.title) + "".join(entries)


# By index: the names that a DAG itself uses, and those that a task does.
_INDEXES: dict[str, tuple[Callable[[Dag], Iterable[str]], Callable[[Task], Iterable[str]]]] = {
    "owners": (lambda dag: dag.owners, lambda _: ()),
    "tags": (lambda dag: dag.tags, lambda _: ()),
    "operators": (lambda _: (), lambda task: (task.operator,)),
    "connections": (lambda _: (), lambda task: task.connections),
    "pools": (lambda _: (), lambda task: [task.pool] if isinstance(task.pool, str) else []),
    "variables": (lambda dag: dag.variables, lambda task: task.variables),
}


def index_views(survey: Survey) -> list[IndexView]:
    titles = {"operators": f"{survey.nouns.operator}s"}
    views = [
        IndexView(name, capital(titles.get(name, name)), _entries(survey, *finders))
        for name, finders in _INDEXES.items()
    ]
    views.insert(2, IndexView("assets", "Assets", tuple(_assets(survey))))
    return views


def _entries(
    survey: Survey, of_dag: Callable[[Dag], Iterable[str]], of_task: Callable[[Task], Iterable[str]]
) -> tuple[Entry, ...]:
    uses: dict[str, list[Use]] = defaultdict(list)
    for dag in survey.dags:
        tasks: dict[str, list[str]] = {name: [] for name in of_dag(dag)}
        for task in dag.tasks:
            for name in of_task(task):
                tasks.setdefault(name, []).append(task.id)
        for name, ids in tasks.items():
            uses[name].append(_use(survey, dag.key, "", ids))
    return tuple(Entry(name, len(uses[name]), tuple(uses[name])) for name in sorted(uses, key=str.casefold))


def _assets(survey: Survey) -> Iterator[Entry]:
    for label, asset in survey.lineage.assets.items():
        uses = (
            *(_use(survey, key, "updates it", tasks) for key, tasks in asset.producers.items()),
            *(_use(survey, key, "is scheduled on it", []) for key in asset.consumers),
            *(_use(survey, key, "reads it", tasks) for key, tasks in asset.readers.items()),
        )
        uri = asset.asset.uri or ""
        note = "" if uri in label else uri
        if asset.asset.alias:
            note = "an alias"
        yield Entry(label, len({use.key for use in uses}), uses, note)


def _use(survey: Survey, key: str, role: str, tasks: list[str]) -> Use:
    return Use(key, survey.cards[key].name, role, tuple(tasks[:_MOST_TASKS]), max(0, len(tasks) - _MOST_TASKS))
