"""The table of all DAGs."""

from collections.abc import Mapping
from typing import ClassVar

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Dag, Record
from dagdocs.site.page import View
from dagdocs.site.survey import Card, Health, Survey
from dagdocs.site.views.schedule import rhythm


class Row(Record, frozen=True):
    card: Card
    file: str
    summary: str
    tags: tuple[str, ...]
    tasks: tuple[str, ...]  # their ids, which the filter knows too
    dependents: int
    health: Health
    change: str | None
    facets: str  # the numbers of the options that it has, separated by spaces


class Facet(Record, frozen=True):
    name: str
    options: tuple[tuple[int, str], ...]  # a number that is unique among all facets, and the value


class CatalogView(View, frozen=True):
    template: ClassVar[str] = "catalog.html"

    rows: tuple[Row, ...]
    facets: tuple[Facet, ...]


def catalog_view(survey: Survey, changes: Mapping[str, str]) -> CatalogView:
    numbers: dict[str, dict[str, int]] = {}
    count = 0
    rows = []
    for dag in survey.dags:
        own = []
        for facet, values in _facets(dag, survey, changes.get(dag.key)).items():
            options = numbers.setdefault(facet, {})
            for value in values:
                if value not in options:
                    count += 1
                    options[value] = count
                own.append(options[value])
        rows.append(_row(dag, survey, changes.get(dag.key), own))
    facets = [
        Facet(name, tuple((options[v], v) for v in sorted(options, key=str.casefold)))
        for name, options in numbers.items()
        if options
    ]
    return CatalogView(tuple(rows), tuple(facets))


def _row(dag: Dag, survey: Survey, change: str | None, facets: list[int]) -> Row:
    return Row(
        survey.cards[dag.key],
        dag.file,
        survey.summaries[dag.key] or dag.title or "",
        dag.tags,
        tuple(task.id for task in dag.tasks),
        survey.downstream_counts[dag.key],
        survey.health(dag),
        change,
        " ".join(map(str, facets)),
    )


def _facets(dag: Dag, survey: Survey, change: str | None) -> dict[str, list[str]]:
    steps = survey.folders[dag.key].split("/")
    schedule = "ended" if dag.key in survey.ended else rhythm(dag.schedule)
    return {
        "change": [change, "any change"] if change else [],
        "folder": ["/".join(steps[: depth + 1]) for depth in range(len(steps))],
        "owner": sorted(set(dag.owners)),
        "tag": sorted(set(dag.tags)),
        "schedule": [] if dag.stand_in else [schedule],
        "operator": sorted({task.operator for task in dag.tasks}),
        "connection": sorted({name for task in dag.steps for name in task.connections}),
        "health": survey.health(dag).labels,
        "framework": [FRAMEWORKS[dag.framework].title],
    }
