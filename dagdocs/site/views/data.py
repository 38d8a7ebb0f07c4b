"""Tables and objects: the page that lists them all, and what a DAG's own page says of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import ClassVar, NamedTuple

from dagdocs.lineage import Access, DataUse
from dagdocs.model import Dag, Data, DataKind, Gap, GapKind, Record, Task
from dagdocs.phrases import plural
from dagdocs.site import search
from dagdocs.site.addresses import anchor
from dagdocs.site.page import View
from dagdocs.site.survey import Survey

MOST_LISTED = 60  # in one list on a DAG's page; the Data page has the rest
_MOST_CALLBACKS = 3  # that are named in one paragraph
_MOST_OTHERS = 5  # DAGs that are named beside one table

# What stopped dagdocs, to follow a count of tasks
_CAUSES: dict[GapKind | None, str] = {
    None: "work that was not looked at",
    "unseen": "code or a program that dagdocs cannot read",
    "container": "work inside a container",
    "unknown": "a name, query or command that is only known at run time",
    "unparsed": "SQL or a template that could not be parsed",
    "absent": "a file that is not in the repository",
    "unmatched": "a dbt selection that matches nothing",
    "limit": "a limit of size or time",
}


class Other(Record, frozen=True):
    """Another DAG that writes what this one reads, or reads what it writes."""

    key: str
    name: str
    waits: bool  # the reader depends on the writer


class Item(Record, frozen=True):
    label: str
    kind: DataKind
    vague: bool
    uncertain: bool
    tasks: tuple[str, ...]
    others: tuple[Other, ...]
    more: int  # other DAGs that are not named


class Items(Record, frozen=True):
    listed: tuple[Item, ...]
    total: int


class Coverage(NamedTuple):
    """How far the work of some tasks was followed."""

    hidden: bool  # `show_data` is off
    tasks: int
    unfollowed: int
    causes: list[tuple[str, int]]  # each with its number of tasks, the commonest first
    of_callbacks: tuple[str, ...]  # why they, or a flow's own code, may do more

    @property
    def sentence(self) -> str:
        if self.hidden:
            return "The names of tables and objects are hidden: `show_data` is off."
        reasons = list(self.of_callbacks)
        if self.unfollowed:
            causes = [f"{cause} ({count:,})" if len(self.causes) > 1 else cause for cause, count in self.causes]
            tasks = f"{self.unfollowed:,} of {plural(self.tasks, 'task')}" if self.tasks > 1 else "the only task"
            reasons.insert(0, f"the work of {tasks} could not all be followed, because of {'; '.join(causes)}")
        if reasons:
            return f"There may be more: {'. Also, '.join(reasons)}."
        return "The work of every task was followed." if self.tasks else "All work was followed."


class DagData(Record, frozen=True):
    incoming: Items  # what it reads, less what only it writes
    outgoing: Items
    labels: dict[str, str]  # see `label`
    coverage: Coverage

    def label(self, data: Data) -> str:
        """What the Data page calls it."""
        return self.labels.get(_spelling(data), data.name)


def coverage(dags: Collection[Dag]) -> Coverage:
    kinds = [_gap_kinds(task) for dag in dags for task in dag.tasks]
    counts = Counter(chain.from_iterable(kinds))
    causes = [(_CAUSES[kind], count) for kind, count in counts.most_common() if kind != "hidden"]
    of_callbacks = tuple(dict.fromkeys(gap.reason for dag in dags for gap in dag.gaps))
    if len(of_callbacks) > _MOST_CALLBACKS:
        of_callbacks = ("several callbacks may use data that is not listed",)
    own = {gap.kind for dag in dags if dag.body for gap in dag.body.gaps or ()}
    if causes_of_own := [words for kind, words in _CAUSES.items() if kind in own]:
        of_callbacks += (f"code outside tasks could not all be followed, because of {'; '.join(causes_of_own)}",)
    return Coverage("hidden" in {*counts, *own}, len(kinds), sum(map(bool, kinds)), causes, of_callbacks)


def _gap_kinds(task: Task) -> Collection[GapKind | None]:
    if task.kind == "placeholder":
        return ["unseen"]
    return (None,) if task.gaps is None else {gap.kind: None for gap in task.gaps}


def gaps_of(task: Task) -> tuple[Gap, ...]:
    """Without the place of the task itself, which its page gives anyway."""
    if task.kind == "placeholder":
        return (Gap("unseen", "it stands for tasks that could not be read"),)
    if not task.gaps:
        return ()
    return tuple([Gap(gap.kind, gap.reason) if gap.place == task.place else gap for gap in task.gaps])


def of_dag(dag: Dag, survey: Survey) -> DagData:
    index = survey.lineage.data
    read: dict[DataUse, list[tuple[str, Data]]] = defaultdict(list)
    written: dict[DataUse, list[tuple[str, Data]]] = defaultdict(list)
    labels = {}
    for task in dag.steps:
        for mentions, listed in (read, task.reads), (written, task.writes):
            for data in listed:
                use = index.find(dag.key, data)
                mentions[use].append((task.id, data))
                if use.label != data.name:
                    labels[_spelling(data)] = use.label
    incoming = _items(dag, survey, read, index.writing_dags, lambda key: survey.lineage.holds_up(key, dag.key))
    outgoing = _items(dag, survey, written, index.reading_dags, lambda key: survey.lineage.holds_up(dag.key, key))
    from_outside = (item for use, item in incoming.items() if item.others or dag.key not in index.writing_dags(use))
    return DagData(_first(from_outside), _first(outgoing.values()), labels, coverage([dag]))


def _spelling(data: Data) -> str:
    return f"{data.name} {data.connection}"


def _items(
    dag: Dag,
    survey: Survey,
    mentions: dict[DataUse, list[tuple[str, Data]]],
    users: Callable[[DataUse], dict[str, None]],
    waits: Callable[[str], bool],
) -> dict[DataUse, Item]:
    items = {}
    for use, own in mentions.items():
        keys = users(use)
        named = [key for key in islice(keys, _MOST_OTHERS + 1) if key != dag.key][:_MOST_OTHERS]
        items[use] = Item(
            use.label,
            use.kind,
            use.vague,
            all(data.uncertain for _, data in own),
            tuple(dict.fromkeys(task for task, _ in own)),
            tuple(Other(key, survey.cards[key].name, waits(key)) for key in named),
            len(keys) - (dag.key in keys) - len(named),
        )
    return items


def _first(items: Iterable[Item]) -> Items:
    """What ties the DAG to others comes first."""
    ordered = sorted(items, key=lambda item: (not item.others, item.vague, item.label.casefold()))
    return Items(tuple(ordered[:MOST_LISTED]), len(ordered))


class User(Record, frozen=True):
    key: str
    name: str
    tasks: tuple[str, ...]
    uncertain: bool


class Entry(Record, frozen=True):
    label: str
    kind: DataKind
    vague: bool
    spellings: tuple[str, ...]  # its other names
    connections: tuple[str, ...]
    writers: tuple[User, ...]
    readers: tuple[User, ...]
    written_as: tuple[str, ...]  # the labels of objects that overlap it
    read_as: tuple[str, ...]


class DataView(View, frozen=True):
    template: ClassVar[str] = "data.html"

    entries: tuple[Entry, ...]
    coverage: Coverage

    def sections(self, title: str) -> list[search.Section]:
        return [search.top(title), *(search.entry(anchor("data", each.label), each.label) for each in self.entries)]


def data_view(survey: Survey) -> DataView:
    def entry(use: DataUse) -> Entry:
        mentions = [each.data for each in chain(use.writers, use.readers)]
        return Entry(
            use.label,
            use.kind,
            use.vague,
            tuple(sorted({data.name for data in mentions if data.name not in use.label})),
            tuple(sorted({data.connection for data in mentions if data.connection})),
            tuple(_users(use.writers, survey)),
            tuple(_users(use.readers, survey)),
            tuple(other.label for other in use.fed_by if other is not use),
            tuple(other.label for other in use.feeds if other is not use),
        )

    entries = tuple(map(entry, survey.lineage.data.uses.values()))
    return DataView(entries, coverage(survey.dags))


def _users(accesses: list[Access], survey: Survey) -> Iterator[User]:
    by_dag = defaultdict(list)
    for each in accesses:
        by_dag[each.dag].append(each)
    for key, own in sorted(by_dag.items()):
        tasks = tuple(dict.fromkeys(each.task for each in own))
        yield User(key, survey.cards[key].name, tasks, all(each.data.uncertain for each in own))
