"""What a move to Airflow 3 would break or change: the repository is read as if it ran on each version."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from dagdocs import causes, lint, readers
from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.authoring.facts import LATEST
from dagdocs.frameworks.airflow.table.releases import newest_providers, number
from dagdocs.model import HARDCODED_SECRET, MOVING_START_DATE, PARSE_TIME_IO, UNREAD_FILE, Catalog, Dag, Finding
from dagdocs.settings import LintSettings, Settings
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.archives import Archives
from dagdocs.upgrade import behaviour, limits
from dagdocs.upgrade.report import Case, Kind, Report, report_of
from dagdocs.workers import Progress

__all__ = ["Report", "check"]

_LIKELY_REFUSAL = "likely-import-error"
# These differ with how far each reading got.
_OF_THE_READING = (_LIKELY_REFUSAL, HARDCODED_SECRET, MOVING_START_DATE, PARSE_TIME_IO, UNREAD_FILE)


def check(settings: Settings, to: str, progress: Progress | None = None) -> tuple[Report, readers.Reading]:
    """The report, and the reading on the new version."""
    version = _target(to)
    current = settings.airflow_version if (settings.airflow_version or "3") < "3" else "2"
    # What a team has silenced or accepted in its lint results may still stop the upgrade.
    settings = replace(settings, live=(), lint=LintSettings())
    sources = WorkTree.of(settings)
    old, new = replace(settings, airflow_version=current), replace(settings, airflow_version=version)
    former = readers.read(old, sources, progress)
    reading = readers.read(new, sources, progress, pins=newest_providers(number(version)))
    before, after = _of_airflow(_beside(former, reading)), _of_airflow(_beside(reading, former))
    cases = [
        *_refusals(after),
        *_new_faults(_lint(before, after, old, sources), _lint(after, before, new, sources)),
        *behaviour.changes(before, after),
        *limits.unchecked(before, after),
    ]
    return report_of(version, cases, _all_dags(before, after)), reading


def _target(to: str) -> str:
    parts = to.split(".")
    if parts[0] != "3" or len(parts) > 3 or not all(part.isdecimal() for part in parts):
        raise UserError(f"--to takes a release of Airflow 3, such as 3 or 3.1, and not `{to}`.")
    return ".".join(map(str, LATEST[3])) if to == "3" else to


def _beside(reading: readers.Reading, other: readers.Reading) -> Catalog:
    """A file that fails on one version may be excluded on that one alone. It is still loaded there."""
    left_out = reading.excluded.homes.intersection(other.catalog.files).difference(reading.catalog.files)
    return replace(reading.catalog, files=(*reading.catalog.files, *sorted(left_out)))


def _of_airflow(catalog: Catalog) -> Catalog:
    others = {dag.file for dag in catalog.dags if dag.framework != "airflow"}
    others -= {dag.file for dag in catalog.dags if dag.framework == "airflow"}
    return Catalog(
        tuple(dag for dag in catalog.dags if dag.framework == "airflow"),
        tuple(finding for finding in catalog.findings if finding.file not in others),
        tuple(file for file in catalog.files if file not in others),
    )


def _all_dags(before: Catalog, after: Catalog) -> list[Dag]:
    """Those of a refused file come from the old version, since an error may garble their ids."""
    old = [dag for dag in before.dags if not dag.stand_in]
    files = {dag.file for dag in old}
    loaded = [dag for dag in after.dags if not dag.stand_in and (dag.status != "failed" or dag.file not in files)]
    return list({(dag.file, dag.id): dag for dag in (*loaded, *old)}.values())


def _lint(catalog: Catalog, other: Catalog, settings: Settings, sources: Sources) -> tuple[Finding, ...]:
    """Most rules pass over a failed DAG. One that has the same graph on the other version was read whole."""
    twins = {(dag.file, dag.id): dag for dag in other.dags}

    def revived(dag: Dag) -> Dag:
        twin = twins.get((dag.file, dag.id))
        is_whole = twin is not None and len(twin.tasks) == len(dag.tasks) and twin.edges == dag.edges
        return replace(dag, status=twin.status) if twin and is_whole and dag.status == "failed" else dag

    return lint.check(replace(catalog, dags=tuple(map(revived, catalog.dags))), settings, Archives(sources)).findings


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

    # An argument that is refused is no template field either, which needs no second remedy.
    refused = {finding.origin for finding in after if finding.is_load_failure}
    after = tuple(each for each in after if not (each.rule == "unrendered-template" and each.origin in refused))
    old = Counter(map(identity, before))
    messages = {(identity(finding), finding.message) for finding in before}
    for finding in sorted(after, key=lambda each: (identity(each), each.message) not in messages):
        if old[identity(finding)]:
            old[identity(finding)] -= 1
        elif finding.level != "info" and not finding.is_load_failure and finding.rule not in _OF_THE_READING:
            yield _case("fails", finding)


def _case(kind: Kind, finding: Finding) -> Case:
    # An error that stops a file stops each of its DAGs.
    dag = None if kind == "refused" or finding.dag == finding.file else finding.dag
    return Case(
        kind, finding.rule, finding.message, finding.remedy, (finding.file, dag), finding.origin, causes.gist(finding)
    )
