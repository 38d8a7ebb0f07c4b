"""The page of one DAG."""

from typing import ClassVar
from urllib.parse import quote

from markupsafe import Markup

from dagdocs import causes
from dagdocs.diff import DagChange, picture, wording
from dagdocs.frameworks import FRAMEWORKS, Framework
from dagdocs.model import Dag, Finding, Run
from dagdocs.site import search
from dagdocs.site.addresses import Addresses
from dagdocs.site.launching import Launch
from dagdocs.site.listings import Listing
from dagdocs.site.page import Page, View
from dagdocs.site.rendering import Renderer, fragment
from dagdocs.site.survey import Card, Health, Survey
from dagdocs.site.team_docs import Readme, TeamDocs
from dagdocs.site.views import data, dependencies
from dagdocs.site.views.data import DagData
from dagdocs.site.views.dependencies import Side
from dagdocs.site.views.task_table import TaskTable
from dagdocs.site.views.tasks import References, Tasks, references

_MOST_FILE_FINDINGS = 20  # of those that a file's DAGs share; the health page has them all
_SHORT_DOC = 500  # characters; longer docs go below the graph


class DagView(View, frozen=True):
    template: ClassVar[str] = "dag.html"

    dag: Dag
    summary: str
    schedule: str
    health: Health
    findings: tuple[Finding, ...]  # merged
    upstream: Side
    downstream: Side
    references: dict[str, References]
    data: DagData
    readme: Readme | None
    readme_is_own: bool  # few DAGs share it, so the page shows its text and not a link
    owned_by_file: bool  # its owners are those of CODEOWNERS
    runs: tuple[Run, ...] = ()
    live_url: str | None = None
    listing: Listing | None = None
    change: DagChange | None = None

    @property
    def framework(self) -> Framework:
        return FRAMEWORKS[self.dag.framework]

    @property
    def launch(self) -> Launch:
        return Launch(self.dag, is_part=any(self.dag.id.startswith(f"{card.name}.") for card in self.callers))

    @property
    def callers(self) -> list[Card]:
        return [each.card for each in self.upstream.direct if any(link.reason == "calls" for link in each.reasons)]

    @property
    def tasks(self) -> Tasks:
        changes = picture.marks(self.change) if self.change and not wording.is_whole(self.change) else {}
        return Tasks(self.dag, self.references, tuple(causes.separate(self.findings)), self.runs, changes)

    @property
    def task_ids(self) -> set[str]:
        return {task.id for task in self.dag.tasks}

    def tasks_in(self, finding: Finding) -> list[str]:
        """Those of this DAG's that a merged finding is about."""
        named = dict.fromkeys(each.task for each in (finding, *finding.also) if each.task)
        return list(filter(self.task_ids.__contains__, named)) if named else []

    def table(self, html: Renderer, page: str = "") -> TaskTable:
        """`page` is the address of the DAG's page, for a table that stands elsewhere."""
        return TaskTable(self, html, page)

    @property
    def long_doc(self) -> bool:
        doc = self.dag.doc or ""
        return len(doc) > _SHORT_DOC or doc.strip().count("\n") > 6

    @property
    def starters(self) -> list[Card]:
        """The DAGs that trigger or call this one."""
        direct = self.upstream.direct
        return [each.card for each in direct if any(link.reason in ("triggers", "calls") for link in each.reasons)]

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_doubt]

    @staticmethod
    def task_links(ids: tuple[str, ...]) -> list[tuple[str, str]]:
        return [(id, fragment("task", id)) for id in ids]

    def lists(self, file: str, line: int | None) -> bool:
        """Whether the page shows that line."""
        listing = self.listing
        return listing is not None and file == self.dag.file and listing.first <= (line or 0) <= listing.last

    def sections(self, title: str) -> list[search.Section]:
        return search.of_dag(self.dag)

    def render(self, html: Renderer) -> Markup:
        dag = self.dag
        doc = html.prose(dag.doc, dag.file, dag.id) if dag.doc else ""
        words = {"noun": self.framework.noun, "framework": self.framework.title}
        changes = _changes(self.change, html)
        return html.render(self.template, view=self, dag=dag, doc=doc, tasks=self.tasks, changes=changes, **words)


class FormerView(View, frozen=True):
    """A DAG that only the base of a preview has."""

    template: ClassVar[str] = "former.html"

    change: DagChange

    def render(self, html: Renderer) -> Markup:
        return html.render(self.template, change=self.change, changes=_changes(self.change, html))


def dag_view(dag: Dag, survey: Survey, docs: TeamDocs) -> DagView:
    return DagView(
        dag,
        survey.summaries[dag.key],
        survey.cards[dag.key].schedule,
        survey.health(dag),
        survey.findings(dag, _MOST_FILE_FINDINGS),
        dependencies.upstream(dag, survey),
        dependencies.downstream(dag, survey),
        references(dag, survey),
        data.of_dag(dag, survey),
        *docs.beside(dag),
        dag.key in survey.owned_by_file,
    )


def former_page(change: DagChange, addresses: Addresses) -> Page:
    return Page(addresses.dag(change.dag.key), change.dag.id, FormerView(change))


def _changes(change: DagChange | None, html: Renderer) -> Markup:
    if change is None:
        return Markup()
    from dagdocs.site.views import changes

    return Markup(changes.section(change, html))


def live_url(dag: Dag, airflow_url: str | None) -> str | None:
    if not airflow_url or dag.framework != "airflow" or dag.stand_in:
        return None
    pattern = airflow_url if "{dag_id}" in airflow_url else airflow_url.rstrip("/") + "/dags/{dag_id}"
    return pattern.replace("{dag_id}", quote(dag.id, safe=""))
