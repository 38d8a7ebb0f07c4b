"""A DAG's graph and task table, on its own page or embedded in a hand-written one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from markupsafe import Markup

from dagdocs import graph
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.lineage.walks import post_order
from dagdocs.model import Asset, Change, Dag, Edge, Finding, Gap, Record, Run, Task
from dagdocs.site.addresses import anchor
from dagdocs.site.rendering import Renderer, fragment
from dagdocs.site.survey import Survey
from dagdocs.site.views.data import gaps_of


class References(Record, frozen=True):
    """A task's assets and links, resolved against the whole catalog."""

    inlets: tuple[str, ...]
    outlets: tuple[str, ...]
    dags: tuple[tuple[str, str, str], ...]  # the kind of link, and the DAG's key and id


class Row(NamedTuple):
    task: Task
    prefix: str  # the part of its id that names its group
    rest: str
    anchor: str
    address: str  # the anchor, as a link writes it
    after: list[tuple[str, str]]  # the id, shortened within a group, and address of each task that it follows
    references: References | None
    findings: list[Finding]
    gaps: tuple[Gap, ...]


class Tasks:
    def __init__(
        self,
        dag: Dag,
        references: dict[str, References],
        findings: tuple[Finding, ...],
        runs: tuple[Run, ...],
        changes: dict[str | Edge, Change],
    ) -> None:
        self.dag, self.runs, self.framework = dag, runs, FRAMEWORKS[dag.framework]
        self._references, self._findings, self._changes = references, findings, changes
        self._rendered: dict[tuple[object, ...], str] = {}

    def once(self, macro: Callable[..., str], *values: object) -> str:
        """What a macro makes of these values, which most of a DAG's tasks share."""
        key = macro, values
        if key not in self._rendered:
            self._rendered[key] = macro(*values)
        return self._rendered[key]

    def viewer(self, html: Renderer, id: str = "graph-viewer") -> Markup:
        subflows = {
            task: html.dag_url(key)
            for task, references in self._references.items()
            for kind, key, _ in references.dags
            if kind == "calls"
        }
        drawable = graph.from_dag(
            self.dag, findings=self._findings, runs=self.runs, links=subflows, changes=self._changes
        )
        return graph.viewer(drawable, id=id)

    def state_cells(self, task: Task) -> Markup:
        return graph.state_cells(self.runs, task.id)

    def has(self, field: str) -> bool:
        """A column that no task fills is left out, as frameworks differ in what they know."""
        return any(getattr(task, field) is not None for task in self.dag.tasks)

    @property
    def has_data(self) -> bool:
        return any(task.reads or task.writes for task in self.dag.tasks)

    @staticmethod
    @cache
    def docs_url(operator_path: str | None) -> str | None:
        if not operator_path or not operator_path.startswith("airflow."):
            return None
        from dagdocs.frameworks.airflow.table.installation import docs_url

        return docs_url(operator_path)

    @cached_property
    def ids(self) -> set[str]:
        return {task.id for task in self.dag.tasks}

    @cached_property
    def rows(self) -> list[Row]:
        addresses = {task.id: fragment("task", task.id) for task in self.dag.tasks}
        after: dict[str, dict[str, str]] = defaultdict(dict)
        for edge in self.dag.edges:
            if edge.source in addresses:
                after[edge.target][edge.source] = addresses[edge.source]
        findings = defaultdict(list)
        for finding in self._findings:
            findings[finding.task].append(finding)
        rows = []
        for id, task in _in_dependency_order(self.dag, after):
            prefix = f"{task.group}." if task.group and id.startswith(f"{task.group}.") else ""
            before = [(other.removeprefix(prefix), address) for other, address in after[id].items()]
            names = prefix, id.removeprefix(prefix), anchor("task", id), addresses[id]
            rows.append(Row(task, *names, before, self._references.get(id), findings[id], gaps_of(task)))
        return rows


def references(dag: Dag, survey: Survey) -> dict[str, References]:
    def labels(assets: tuple[Asset, ...]) -> tuple[str, ...]:
        return tuple(survey.lineage.asset(asset).label for asset in assets)

    def dags(task: Task) -> tuple[tuple[str, str, str], ...]:
        targets = ((link.kind, each) for link in task.links for each in survey.lineage.targets(dag, link)[:1])
        return tuple((kind, each.key, each.id) for kind, each in targets)

    tasks = [task for task in dag.tasks if task.inlets or task.outlets or task.links]
    return {task.id: References(labels(task.inlets), labels(task.outlets), dags(task)) for task in tasks}


def _in_dependency_order(dag: Dag, after: dict[str, dict[str, str]]) -> Iterator[tuple[str, Task]]:
    """As written, except that a task comes after those that it follows."""
    tasks = {task.id: task for task in dag.tasks}
    seen: set[str] = set()
    for start in tasks:
        for id in post_order(after, start, seen):
            yield id, tasks[id]
