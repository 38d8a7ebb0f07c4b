"""For each owner, tag, asset, operator, connection, pool, Variable and file: the DAGs that use it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import ClassVar

from dagdocs.model import Dag, Data, Record, Task, Work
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

    def sections(self, title: str) -> list[search.Section]:
        return [search.top(title), *(search.entry(anchor(self.name, each.name), each.name) for each in self.entries)]


# By index: the names that a DAG itself uses, and those that a task does.
_INDEXES: dict[str, tuple[Callable[[Dag], Iterable[str]], Callable[[Task], Iterable[str]] | None]] = {
    "owners": (lambda dag: dag.owners, None),
    "tags": (lambda dag: dag.tags, None),
    "operators": (lambda _: (), lambda task: (task.operator,)),
    "connections": (lambda dag: dag.connections, lambda task: task.connections),
    "pools": (lambda _: (), lambda task: [task.pool] if isinstance(task.pool, str) else []),
    "variables": (lambda dag: dag.variables, lambda task: task.variables),
}


class Indexes:
    def __init__(self, survey: Survey, reading: Reading) -> None:
        self._survey, self._reading = survey, reading
        names = [*_INDEXES, "files"]
        names.insert(2, "assets")
        self.titles = {name: capital(f"{survey.nouns.operator}s" if name == "operators" else name) for name in names}

    def is_filled(self, name: str) -> bool:
        """It stops at the first entry, so it costs much less than the view."""
        return any(_assets(self._survey) if name == "assets" else self._uses(name))

    def view(self, name: str) -> IndexView:
        entries = _assets(self._survey) if name == "assets" else _entries(self._uses(name))
        return IndexView(name, self.titles[name], tuple(entries))

    def _uses(self, index: str) -> Iterator[tuple[str, Use]]:
        imported = cache(self._imported)  # one file may make hundreds of DAGs
        of_dag, of_task = (lambda dag: imported(dag.file), _files_of) if index == "files" else _INDEXES[index]
        for dag in self._survey.dags:
            tasks: dict[str, list[str]] = {name: [] for name in of_dag(dag)}
            if of_task:
                for task in dag.steps:
                    for name in of_task(task):
                        tasks.setdefault(name, []).append(task.id)
            if index == "files":  # a DAG's own file is a helper only to others
                tasks.pop(dag.file, None)
            yield from ((name, _use(self._survey, dag.key, "", ids)) for name, ids in tasks.items())

    def _imported(self, importer: str) -> list[str]:
        modules = [file for file in opened(self._reading.answers.get(importer, {}), "read") if file.endswith(".py")]
        return [file for file in modules if not _NO_HELPER.search(file) and file not in self._reading.excluded.files]


def _files_of(task: Task) -> Iterable[str]:
    """Its helpers, SQL files and scripts."""
    files = set(task.files)
    placed: tuple[Task | Work | Data, ...] = (task, *task.runs, *task.reads, *task.writes)
    for each in placed:
        if each.place:
            files.add(each.place.file)
    for argument in task.arguments:
        if argument.template:
            files.add(argument.template)
    return files


def _entries(named: Iterable[tuple[str, Use]]) -> Iterator[Entry]:
    uses = defaultdict(list)
    for name, use in named:
        uses[name].append(use)
    return (Entry(name, len(uses[name]), tuple(uses[name])) for name in sorted(uses, key=str.casefold))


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
