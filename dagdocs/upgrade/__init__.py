"""What a move to Airflow 3 would break or change: the repository is read as if it ran on each version."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from dagdocs import causes, lint, readers
from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.authoring.facts import LATEST
from dagdocs.frameworks.airflow.table.releases import newest_providers, number
from dagdocs.model import Catalog, Dag, Finding
from dagdocs.settings import LintSettings, Settings
from dagdocs.sources import WorkTree
from dagdocs.sources.archives import Archives
from dagdocs.upgrade import behaviour, limits
from dagdocs.upgrade.report import Case, Kind, Report, report_of
from dagdocs.workers import Progress

__all__ = ["Report", "check"]

_LIKELY_REFUSAL = "likely-import-error"


def check(settings: Settings, to: str, progress: Progress | None = None) -> tuple[Report, readers.Reading]:
    """The report, and the reading on the new version."""
    version = _target(to)
    current = settings.airflow_version if (settings.airflow_version or "3") < "3" else "2"
    # What a team has silenced or accepted in its lint results may still stop the upgrade.
    settings = replace(settings, live=(), lint=LintSettings())
    sources = WorkTree.of(settings)
    old, new = replace(settings, airflow_version=current), replace(settings, airflow_version=version)
    before = _of_airflow(readers.read(old, sources, progress).catalog)
    reading = readers.read(new, sources, progress, pins=newest_providers(number(version)))
    after = _of_airflow(reading.catalog)
    linted = (lint.check(each, given, Archives(sources)).findings for each, given in ((before, old), (after, new)))
    cases = [
        *_refusals(after),
        *_new_faults(*linted),
        *behaviour.changes(before, after),
        *limits.unchecked(before, after),
    ]
    return report_of(version, cases, _all_dags(before, after)), reading


def _target(to: str) -> str:
    parts = to.split(".")
    if parts[0] != "3" or len(parts) > 3 or not all(part.isdecimal() for part in parts):
        raise UserError(f"--to takes a release of Airflow 3, such as 3 or 3.1, and not `{to}`.")
    return ".".join(map(str, LATEST[3])) if to == "3" else to


def _of_airflow(catalog: Catalog) -> Catalog:
    others = {dag.file for dag in catalog.dags if dag.framework != "airflow"}
    others -= {dag.file for dag in catalog.dags if dag.framework == "airflow"}
    return Catalog(
        tuple(dag for dag in catalog.dags if dag.framework == "airflow"),
        tuple(finding for finding in catalog.findings if finding.file not in others),
        tuple(file for file in catalog.files if file not in others),
    )


def _all_dags(before: Catalog, after: Catalog) -> list[Dag]:
    """A file that is refused early shows its DAGs only on the old version."""
    dags = {(dag.file, dag.id): dag for dag in (*after.dags, *before.dags)}
    named = {dag.file for dag in dags.values() if not dag.stand_in}
    return [dag for dag in dags.values() if not (dag.stand_in and dag.file in named)]


def _refusals(after: Catalog) -> Iterator[Case]:
    for finding in after.findings:
        if finding.is_load_failure:
            yield _case("refused", finding)
        elif finding.rule == _LIKELY_REFUSAL:
            yield _case("fails", finding)


def _new_faults(before: tuple[Finding, ...], after: tuple[Finding, ...]) -> Iterator[Case]:
    """The errors and warnings that only the new version has, such as a template that reads `execution_date`."""

    def identity(finding: Finding) -> object:
        return finding.rule, finding.subject, finding.task, finding.origin

    old = Counter(map(identity, before))
    messages = {(identity(finding), finding.message) for finding in before}
    for finding in sorted(after, key=lambda each: (identity(each), each.message) not in messages):
        if old[identity(finding)]:
            old[identity(finding)] -= 1
        elif finding.level != "info" and not finding.is_load_failure and finding.rule not in limits.NOT_OF_THE_UPGRADE:
            yield _case("fails", finding)


def _case(kind: Kind, finding: Finding) -> Case:
    # An error that stops a file stops each of its DAGs.
    dag = None if kind == "refused" or finding.dag == finding.file else finding.dag
    return Case(
        kind, finding.rule, finding.message, finding.remedy, (finding.file, dag), finding.origin, causes.gist(finding)
    )
