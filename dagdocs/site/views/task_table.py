"""The rows of a DAG's task table, which also hold the details that the graph opens."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, get_args

from markupsafe import Markup

from dagdocs import causes, graph
from dagdocs.lineage.walks import in_order
from dagdocs.model import Data, Gap, Level, Place, Record, Task, TaskKind, Unknown, Work
from dagdocs.site.addresses import anchor
from dagdocs.site.rendering import Renderer, breakable, fragment, ticks
from dagdocs.site.views.data import MOST_LISTED, gaps_of
from dagdocs.templating import once, repeated

if TYPE_CHECKING:
    from dagdocs.site.views.dag import DagView

_MOST_AFTER = 4  # tasks that a row names before it folds the rest
_NOTHING = Markup()

Role = Literal["runs", "reads", "writes", "gaps"]
_ROLES: tuple[Role, ...] = get_args(Role)
_MOST_MENTIONS = {"reads": MOST_LISTED, "writes": MOST_LISTED}


class Columns(Record, frozen=True):
    """What all rows of a table have in common. A column that no task fills is left out."""

    page: str  # empty on the DAG's own page, and its address elsewhere
    operator_noun: str
    rule_noun: str
    inferred: bool
    data: bool
    rules: bool
    retries: bool
    states: bool


class Look(Record, frozen=True):
    """What a row has in common with many others, also of other DAGs."""

    columns: Columns
    kind: TaskKind
    mapped: bool
    condition: str | None
    operator: str
    operator_path: str | None
    trigger_rule: str | Unknown | None
    retries: int | Unknown | None
    timeout: float | Unknown | None
    owner: str | Unknown | None
    pool: str | Unknown | None
    connections: tuple[str, ...]
    variables: tuple[str, ...]
    findings: tuple[tuple[Level, str], ...]  # the level and rule of each
    function: str | None  # unless the row says what the task runs
    name: str | None  # unless its id holds it
    prefixed: bool
    documented: bool
    runs: bool
    reads: bool
    writes: bool
    gaps: bool
    hidden: bool  # its data
    placed: bool
    linked: bool

    @property
    def docs_url(self) -> str | None:
        if not self.operator_path or not self.operator_path.startswith("airflow."):
            return None
        from dagdocs.frameworks.airflow.table.installation import docs_url

        return docs_url(self.operator_path)


class Row(Record, frozen=True):
    look: Look
    id: str
    anchor: str
    address: str
    prefix: Markup  # the part of its id that names its group
    rest: Markup
    after: Markup
    doc: Markup
    runs: Markup
    reads: Markup
    writes: Markup
    gaps: Markup
    brief: Markup
    references: Markup
    arguments: Markup
    states: Markup
    place: str
    url: str


class Link(Record, frozen=True):
    look: None
    address: str
    name: Markup


class MentionLook(Record, frozen=True):
    role: Role
    kind: str
    uncertain: bool
    placed: bool
    linked: bool


class Mention(Record, frozen=True):
    look: MentionLook
    text: str
    href: str
    file: str
    place: str
    url: str


class TaskTable:
    """Its rows are in the order of the source, except that a task comes after those that it follows."""

    def __init__(self, view: "DagView", html: Renderer, page: str) -> None:
        self._view, self._html, self._page = view, html, page
        dag, framework = view.dag, view.framework
        self.columns = Columns(
            page,
            framework.operator_noun,
            framework.rule_noun,
            dag.inferred,
            data=any(task.reads or task.writes for task in dag.steps),
            rules=any(task.trigger_rule is not None for task in dag.steps),
            retries=any(task.retries is not None for task in dag.steps),
            states=bool(view.runs),
        )
        self._findings: dict[str | None, list[tuple[Level, str]]] = defaultdict(list)
        for finding in causes.separate(view.findings):
            self._findings[finding.task].append((finding.level, finding.rule))
        self._macros, self._data_macros = html.macros("tasks.html"), html.macros("data-parts.html")

        tasks = {task.id: task for task in dag.steps}
        self._addresses = {id: page + fragment("task", id) for id in tasks}
        self._prefixes = {id: _prefix(task) for id, task in tasks.items()}
        follows: dict[str, dict[str, None]] = {id: {} for id in tasks}
        for edge in dag.edges:
            if edge.source in tasks and edge.target in tasks:
                follows[edge.target][edge.source] = None
        after = self._after(follows)
        mentions = self._mentions(tasks.values())
        self.rows = [self._row(tasks[id], after[id], *mentions[id]) for id in in_order(follows)]

    def _after(self, follows: dict[str, dict[str, None]]) -> dict[str, Markup]:
        """By task, links to those that it follows. Within a group they go by their short names."""
        cells = {}
        links = []
        for id, others in follows.items():
            prefix = self._prefixes[id]
            if len(others) > _MOST_AFTER:
                pairs = [(other.removeprefix(prefix), self._addresses[other]) for other in others]
                cells[id] = self._html.macros("parts.html").some_links(pairs, _MOST_AFTER)
            else:
                for other in others:
                    links.append(Link(None, self._addresses[other], breakable(other.removeprefix(prefix))))
        written = iter(repeated(self._macros.link, links))
        for id, others in follows.items():
            if id not in cells:
                cells[id] = Markup(", ".join(islice(written, len(others))))
        return cells

    def _mentions(self, tasks: Iterable[Task]) -> dict[str, Sequence[Markup]]:
        """By task, what it runs, reads and writes, and its gaps. Many tasks have the same."""
        works = {task.id: (task.runs, task.reads, task.writes, gaps_of(task)) for task in tasks}
        lists: list[tuple[Role, Any]] = [
            (role, each) for work in set(works.values()) for role, each in zip(_ROLES, work, strict=True) if each
        ]
        shown = [[self._mention(role, each) for each in all[: _MOST_MENTIONS.get(role)]] for role, all in lists]
        written = iter(repeated(self._data_macros.mention, list(chain.from_iterable(shown))))
        cells = {}
        for (role, every), some in zip(lists, shown, strict=True):
            cell = Markup("".join(islice(written, len(some))))
            if more := len(every) - len(some):
                cell += Markup("<div>{}</div>").format(self._data_macros.rest(self._view, more, role))
            cells[role, every] = cell
        return {
            id: [cells[key] if key[1] else _NOTHING for key in zip(_ROLES, work, strict=True)]
            for id, work in works.items()
        }

    def _mention(self, role: Role, item: Work | Data | Gap) -> Mention:
        place, href, uncertain = item.place, "", False
        text = ticks(item.reason) if isinstance(item, Gap) else item.name
        if isinstance(item, Data):
            href, uncertain = self._html.section_url("data", self._view.data.label(item)), item.uncertain
        if place is None or (role == "runs" and text == place.file):  # a whole file has no line to give
            url = place and self._html.source_url(place.file)
            return Mention(MentionLook(role, item.kind, uncertain, False, bool(url)), text, href, "", "", url or "")
        url = self._html.source_url(place.file, place.line) or self._source_url(place)
        look = MentionLook(role, item.kind, uncertain, True, bool(url))
        return Mention(look, text, href, place.file, f"{place.file.rpartition('/')[2]}:{place.line}", url or "")

    def _brief(self, task: Task) -> Markup:
        reasons = tuple(gap.reason for gap in gaps_of(task)[:1])
        reads, writes = (
            tuple((each.name, self._view.data.label(each)) for each in all[:2]) for all in (task.reads, task.writes)
        )
        return once(self._data_macros.brief, reads, len(task.reads), writes, len(task.writes), reasons)

    def _row(self, task: Task, after: Markup, runs: Markup, reads: Markup, writes: Markup, gaps: Markup) -> Row:
        view, id, place = self._view, task.id, task.place
        prefix, references = self._prefixes[id], view.references.get(id)
        url = self._source_url(place) if place else None
        look = Look(
            self.columns,
            task.kind,
            task.mapped,
            task.condition,
            task.operator,
            task.operator_path,
            task.trigger_rule,
            task.retries,
            task.timeout,
            task.owner,
            task.pool,
            task.connections,
            task.variables,
            tuple(self._findings.get(id, ())),
            function=None if task.runs else task.function,
            name=None if task.name in id else task.name,
            prefixed=bool(prefix),
            documented=bool(task.doc),
            runs=bool(runs),
            reads=bool(reads),
            writes=bool(writes),
            gaps=bool(gaps),
            hidden=bool(task.gaps and task.gaps[0].kind == "hidden"),
            placed=bool(place),
            linked=bool(url),
        )
        return Row(
            look,
            id,
            anchor("task", id),
            self._addresses[id],
            breakable(prefix),
            breakable(id.removeprefix(prefix)),
            after,
            doc=self._html.prose(task.doc, view.dag.file) if task.doc else _NOTHING,
            runs=runs,
            reads=reads,
            writes=writes,
            gaps=gaps,
            brief=self._brief(task) if self.columns.data and (reads or writes or gaps) else _NOTHING,
            references=self._macros.references(references) if references else _NOTHING,
            arguments=once(self._macros.arguments, task.arguments) if task.arguments else _NOTHING,
            states=graph.state_cells(view.runs, id) if view.runs else _NOTHING,
            place=f"{place.file}:{place.line}" if place else "",
            url=url or "",
        )

    def _source_url(self, place: Place) -> str | None:
        if self._view.listing and self._view.lists(place.file, place.line):
            return f"{self._page}#line-{place.line}"
        return self._html.source_url(place.file, place.line)


def _prefix(task: Task) -> str:
    return f"{task.group}." if task.group and task.id.startswith(f"{task.group}.") else ""
