"""The page for someone who is new to the repository."""

import heapq
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import ClassVar

from dagdocs.model import Record
from dagdocs.site.page import View
from dagdocs.site.survey import Card, Survey, is_ownerless
from dagdocs.site.team_docs import Readme, TeamDocs, task_folders

_MOST_HUBS = 10
_MOST_ROUTES = 5
_MOST_STEPS = 15
_MOST_FOLDERS = 30


class Stop(Record, frozen=True):
    """A DAG that is worth reading."""

    card: Card
    summary: str
    dependents: int
    tasks: int


class Route(Record, frozen=True):
    """A connected part, from its sources to its consumers."""

    stops: tuple[Stop, ...]
    more: int


class Team(Record, frozen=True):
    owner: str
    dags: int
    tags: tuple[str, ...]  # the commonest
    best_known: tuple[Card, ...]


class Folder(Record, frozen=True):
    name: str  # as the catalog's facet has it
    dags: int
    readme: Readme | None


class Overview(Record, frozen=True):
    """The part of the page that shows READMEs."""

    introductions: tuple[Readme, ...]
    folders: tuple[Folder, ...]


class StartView(View, frozen=True):
    template: ClassVar[str] = "start.html"

    introductions: tuple[Readme, ...]
    figures: dict[str, int]
    hubs: tuple[Stop, ...]
    routes: tuple[Route, ...]
    largest: tuple[Stop, ...]  # a place to begin when no DAG depends on another
    teams: tuple[Team, ...]
    folders: tuple[Folder, ...]
    undocumented: tuple[Card, ...]
    unowned: tuple[Card, ...]


def overview(survey: Survey, docs: TeamDocs) -> Overview:
    return Overview(tuple(docs.introductions()), tuple(_folders(survey, docs)))


def start_view(survey: Survey, readmes: Overview, indexes: dict[str, int]) -> StartView:
    """`indexes` are the sizes of the index pages, the Data page and the map."""
    dags = [dag for dag in survey.dags if not dag.stand_in]
    counts = survey.downstream_counts

    def stop(key: str) -> Stop:
        return Stop(survey.cards[key], survey.summaries[key], counts[key], len(survey.lineage.dags[key].tasks))

    ranked = [dag.key for dag in sorted(dags, key=lambda dag: (-counts[dag.key], -len(dag.tasks)))]
    figures = {
        "dags": len(dags),
        "tasks": sum(len(dag.tasks) for dag in dags),
        "errors": sum(bool(survey.health(dag).errors) for dag in survey.dags),
    }
    return StartView(
        readmes.introductions,
        figures | indexes,
        tuple(stop(key) for key in ranked[:_MOST_HUBS] if counts[key]),
        tuple(
            Route(tuple(map(stop, _highlights(part, survey))), max(0, len(part) - _MOST_STEPS))
            for part in survey.lineage.parts[:_MOST_ROUTES]
        ),
        () if survey.lineage.parts else tuple(map(stop, ranked[:_MOST_HUBS])),
        tuple(_teams(survey, ranked)),
        readmes.folders,
        survey.pick(dag.key for dag in dags if not dag.doc and not dag.description),
        survey.pick(dag.key for dag in dags if is_ownerless(dag)),
    )


def _highlights(part: list[str], survey: Survey) -> list[str]:
    """The best connected DAGs of a part, still in reading order. Its first few might all be sources."""
    ties = {key: survey.upstream_counts[key] + survey.downstream_counts[key] for key in part}
    best = set(heapq.nlargest(_MOST_STEPS, part, key=ties.__getitem__))
    return [key for key in part if key in best]


def _teams(survey: Survey, ranked: list[str]) -> Iterator[Team]:
    owned = defaultdict(list)
    for key in ranked:
        for owner in survey.lineage.dags[key].owners:
            owned[owner].append(key)
    for owner, keys in sorted(owned.items(), key=lambda item: (-len(item[1]), item[0])):
        tags = Counter(tag for key in keys for tag in survey.lineage.dags[key].tags)
        yield Team(owner, len(keys), tuple(tag for tag, _ in tags.most_common(4)), survey.pick(keys[:3]))


def _folders(survey: Survey, docs: TeamDocs) -> Iterator[Folder]:
    """The folders that give an overview, and any other that holds DAGs or their tasks and has a README."""
    counts: Counter[tuple[str, str]] = Counter()
    for dag in survey.dags:
        name, path = survey.folders[dag.key], posixpath.dirname(dag.file)
        for inner in task_folders(dag):
            counts.setdefault((f"{name}/{inner}", posixpath.join(path, inner)), 0)
        while name:
            counts[name, path] += 1
            name, path = posixpath.dirname(name), posixpath.dirname(path)
    listed = _few_enough(set(survey.folders.values()))
    for (name, path), count in sorted(counts.items()):
        readme = docs.readme(path)
        if readme or name in listed:
            yield Folder(name, count, readme)


def _few_enough(folders: set[str]) -> set[str]:
    """The folders, cut to the depth at which they are few enough to take in."""
    for depth in range(max((name.count("/") for name in folders), default=0), 1, -1):
        if len(folders) > _MOST_FOLDERS:
            folders = {"/".join(name.split("/")[:depth]) for name in folders}
    return folders
