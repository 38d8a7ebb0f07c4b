"""For each owner, tag, asset, operator, connection, pool, Variable and file: the DAGs that use it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from dagdocs.model import Dag, Record, Task
from dagdocs.phrases import capital
from dagdocs.readers import Reading
from dagdocs.site import search
from dagdocs.site.addresses import anchor
from dagdocs.site.page import View
from dagdocs.site.survey import Survey
from dagdocs.sources.recording import opened

_MOST_TASKS = 5  # named for one DAG
_NO_HELPER = re.compile(r"^\.\./|^/|site-packages/|__init__\.py$")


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


def index_views(survey: Survey, reading: Reading) -> list[IndexView]:
    titles = {"operators": f"{survey.nouns.operator}s"}
    views = [
        IndexView(name, capital(titles.get(name, name)), _entries(survey, *finders))
        for name, finders in _INDEXES.items()
    ]
    views.insert(2, IndexView("assets", "Assets", tuple(_assets(survey))))
    return [*views, IndexView("files", "Files", _files(survey, reading))]


def _files(survey: Survey, reading: Reading) -> tuple[Entry, ...]:
    """The helpers, SQL files and scripts. A DAG's own file is one only if others use it."""

    def imported(dag: Dag) -> Iterator[str]:
        for file in opened(reading.answers.get(dag.file, {}), "read"):
            if file.endswith(".py") and not _NO_HELPER.search(file) and file not in reading.excluded.files:
                yield file

    def of_task(task: Task) -> set[str]:
        places = [task.place, *(work.place for work in task.runs), *(data.place for data in task.reads + task.writes)]
        templates = (each.template for each in task.arguments if each.template)
        return {*task.files, *templates, *(place.file for place in places if place)}

    def others(entry: Entry) -> Entry:
        uses = tuple(use for use in entry.uses if survey.lineage.dags[use.key].file != entry.name)
        return Entry(entry.name, len(uses), uses)

    entries = map(others, _entries(survey, imported, of_task))
    return tuple(entry for entry in entries if entry.uses)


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
