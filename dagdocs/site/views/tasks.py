"""A DAG's graph, on its own page or embedded in a hand-written one."""

from markupsafe import Markup

from dagdocs import graph
from dagdocs.model import Asset, Change, Dag, Edge, Finding, Record, Run, Task
from dagdocs.site.rendering import Renderer
from dagdocs.site.survey import Survey


class References(Record, frozen=True):
    """A task's assets and links, resolved against the whole catalog."""

    inlets: tuple[str, ...]
    outlets: tuple[str, ...]
    dags: tuple[tuple[str, str, str], ...]  # the kind of link, and the DAG's key and id


class Tasks:
    def __init__(
        self,
        dag: Dag,
        references: dict[str, References],
        findings: tuple[Finding, ...],
        runs: tuple[Run, ...],
        changes: dict[str | Edge, Change],
    ) -> None:
        self.dag, self.runs = dag, runs
        self._references, self._findings, self._changes = references, findings, changes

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


def references(dag: Dag, survey: Survey) -> dict[str, References]:
    def labels(assets: tuple[Asset, ...]) -> tuple[str, ...]:
        return tuple(survey.lineage.asset(asset).label for asset in assets)

    def dags(task: Task) -> tuple[tuple[str, str, str], ...]:
        targets = ((link.kind, each) for link in task.links for each in survey.lineage.targets(dag, link)[:1])
        return tuple((kind, each.key, each.id) for kind, each in targets)

    tasks = [task for task in dag.tasks if task.inlets or task.outlets or task.links]
    return {task.id: References(labels(task.inlets), labels(task.outlets), dags(task)) for task in tasks}
