"""Runs the rules, and passes their findings and the readers' through the selection, comments and baseline."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.lint import baseline, custom
from dagdocs.lint.definition import Problem, Rule
from dagdocs.lint.repository import Repository
from dagdocs.lint.selection import Selection, Suppressions
from dagdocs.model import (
    DAG_NEVER_CALLED,
    HARDCODED_SECRET,
    LEVELS,
    PARSE_TIME_IO,
    Catalog,
    Dag,
    Finding,
    Level,
    Place,
    is_installed,
)
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree

# Only an edit of the line that they point at settles these, so they do not apply to installed packages.
_ABOUT_A_LINE = frozenset({HARDCODED_SECRET, PARSE_TIME_IO, "likely-import-error", "undefined-name"})


def check(catalog: Catalog, settings: Settings, sources: Sources | None = None) -> Catalog:
    """The catalog with its final findings, in order of file and line."""
    sources = sources or WorkTree.of(settings)
    rules = custom.all_rules(settings.lint.custom_rules)
    selection, suppressions = Selection(settings.lint, rules), Suppressions(sources)
    repository = Repository(catalog, settings, sources)
    found = _from_readers(catalog)
    found += _apply([rule for rule in rules.values() if selection.needs(rule.id)], repository)
    findings = []
    for finding in sorted(set(found), key=_order):
        level = selection.level(finding)
        is_in_a_package = finding.rule in _ABOUT_A_LINE and is_installed(finding.origin.file)
        if level and not is_in_a_package and not suppressions.cover(finding):
            findings.append(replace(finding, level=level))
    if settings.lint.baseline:
        findings = baseline.new_findings(findings, settings.lint.baseline)
    return replace(catalog, findings=tuple(findings))


def fails(findings: Iterable[Finding], level: Level) -> bool:
    """Whether any finding is at this level or above."""
    return any(finding.rank <= LEVELS.index(level) for finding in findings)


def _from_readers(catalog: Catalog) -> list[Finding]:
    """The readers' findings, less those on a @dag function that another file calls: a reader sees one file."""
    ids = {dag.id for dag in catalog.dags}
    return [each for each in catalog.findings if not (each.rule == DAG_NEVER_CALLED and each.dag in ids)]


def _apply(rules: list[Rule], repository: Repository) -> Iterator[Finding]:
    for dag in repository.catalog.dags:
        if dag.stand_in:
            continue
        skipped = FRAMEWORKS[dag.framework].skipped_rules
        for rule in rules:
            if rule.check and (rule.partial or dag.status == "complete") and rule.id not in skipped:
                for problem in rule.check(dag, repository):
                    yield _finding(rule, dag, problem)


def _finding(rule: Rule, dag: Dag, problem: Problem) -> Finding:
    made_at = (problem.task and problem.task.place) or Place(dag.file, dag.line)
    place = problem.place or made_at
    line, cause = place.line, None
    if place.file != dag.file:  # a helper, or a template
        line = made_at.line if made_at.file == dag.file else dag.line
        cause = place
    task = problem.task.id if problem.task else None
    level = "info" if problem.advice else rule.level
    message, remedy = problem.message, problem.remedy
    return Finding(rule.id, level, dag.file, line, dag.id, message, task, cause, remedy, topic=problem.topic)


def _order(finding: Finding) -> tuple[str, int, str, str]:
    return finding.file, finding.line, finding.rule, repr(finding)
