"""All findings, by rule."""

from collections import defaultdict
from typing import ClassVar

from dagdocs import lint
from dagdocs.model import Finding, Level, Record, Subject
from dagdocs.site.page import View
from dagdocs.site.survey import Card, Survey


class Case(Record, frozen=True):
    finding: Finding
    cards: tuple[Card, ...]  # the DAGs that it touches


class RuleReport(Record, frozen=True):
    rule: str
    level: Level  # the gravest, as a rule's level may differ by path
    summary: str
    why: str  # Markdown
    cases: tuple[Case, ...]


class HealthView(View, frozen=True):
    template: ClassVar[str] = "health.html"

    dags: int
    counts: dict[str, int]  # of DAGs, by the label of their health
    reports: tuple[RuleReport, ...]


def health_view(survey: Survey) -> HealthView:
    keys: dict[Subject, list[str]] = defaultdict(list)
    for dag in survey.dags:
        itself, its_file = dag.subjects
        keys.setdefault(itself, [dag.key])  # of namesakes, the first
        keys[its_file].append(dag.key)
    cases = defaultdict(list)
    for finding in sorted(survey.merged_findings, key=lambda each: (each.rank, each.rule)):
        subjects = dict.fromkeys(each.subject for each in (finding, *finding.also))
        touched = dict.fromkeys(key for subject in subjects for key in keys[subject])
        cases[finding.rule].append(Case(finding, survey.pick(touched)))
    counts = dict.fromkeys(["healthy", "has errors", "has warnings", "partial"], 0)
    for dag in survey.dags:
        for label in survey.health(dag).labels:
            counts[label] += 1
    return HealthView(len(survey.dags), counts, tuple(_report(rule, each) for rule, each in cases.items()))


def _report(name: str, cases: list[Case]) -> RuleReport:
    rule = lint.RULES.get(name)
    summary, why = (rule.summary, rule.why) if rule else ("", "")
    return RuleReport(name, cases[0].finding.level, summary, why, tuple(cases))
