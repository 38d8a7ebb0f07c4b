"""The part of a DAG's page that says what it depends on, and what depends on it."""

from collections.abc import Iterable, Mapping
from itertools import islice

from dagdocs.lineage import Dependency, scheduled_assets
from dagdocs.model import Dag, Link, Record
from dagdocs.site.survey import Card, Survey

_MOST = 50  # in one list; the lineage map has the rest
_MOST_USERS = 5  # of one asset; its index entry has the rest


class Neighbour(Record, frozen=True):
    card: Card
    reasons: tuple[Dependency, ...]


class Outside(Record, frozen=True):
    """A task's link to a DAG that the catalog lacks."""

    task: str
    link: Link


class SharedAsset(Record, frozen=True):
    """An asset that ties the DAG to others, or to the outside, without deciding when any of them runs."""

    label: str
    others: tuple[Card, ...]  # the first of those that update it, or read it
    more: bool


class Side(Record, frozen=True):
    """All that lies upstream, or downstream."""

    direct: tuple[Neighbour, ...] = ()
    further: tuple[Card, ...] = ()
    total: int = 0  # DAGs at any distance, listed or not
    outside: tuple[Outside, ...] = ()
    assets: tuple[SharedAsset, ...] = ()


def upstream(dag: Dag, survey: Survey) -> Side:
    lineage = survey.lineage
    uses = map(lineage.asset, [*scheduled_assets(dag.schedule), *(a for t in dag.tasks for a in t.inlets)])
    direct = [(each.upstream, each) for each in lineage.upstream(dag.key, _MOST)]
    outside = tuple(each for each in _outside(dag, survey) if each.link.kind == "waits")
    assets = {use.label: use.producers for use in uses}
    total = survey.upstream_counts[dag.key]
    return _side(dag, survey, direct, lineage.all_upstream(dag.key, _MOST), total, outside, assets)


def downstream(dag: Dag, survey: Survey) -> Side:
    lineage = survey.lineage
    uses = (lineage.asset(asset) for task in dag.tasks for asset in task.outlets)
    assets = {use.label: use.readers for use in uses}
    direct = [(each.downstream, each) for each in lineage.downstream(dag.key, _MOST)]
    outside = tuple(each for each in _outside(dag, survey) if each.link.kind != "waits")
    total = survey.downstream_counts[dag.key]
    return _side(dag, survey, direct, lineage.all_downstream(dag.key, _MOST), total, outside, assets)


def _side(
    dag: Dag,
    survey: Survey,
    direct: list[tuple[str, Dependency]],
    nearest: list[str],
    total: int,
    outside: tuple[Outside, ...],
    assets: Mapping[str, Iterable[str]],
) -> Side:
    reasons: dict[str, list[Dependency]] = {}
    for key, dependency in sorted(direct, key=lambda pair: pair[0]):
        reasons.setdefault(key, []).append(dependency)
    explained = {dependency.asset for _, dependency in direct}
    shared = []
    for label, users in assets.items():
        others = [
            key for key in islice(users, _MOST) if key != dag.key and (label not in explained or key not in reasons)
        ]
        if others or label not in explained:
            shared.append(SharedAsset(label, survey.pick(others[:_MOST_USERS]), len(others) > _MOST_USERS))
    return Side(
        tuple(Neighbour(survey.cards[key], tuple(each)) for key, each in reasons.items()),
        survey.pick(key for key in nearest if key not in reasons),
        total,
        outside,
        tuple(shared),
    )


def _outside(dag: Dag, survey: Survey) -> list[Outside]:
    return [Outside(t.id, link) for t in dag.tasks for link in t.links if not survey.lineage.targets(dag, link)]
