"""The part of a DAG's page that says what it depends on, and what depends on it."""

from dagdocs.lineage import Dependency, scheduled_assets
from dagdocs.model import Dag, Link, Record
from dagdocs.site.survey import Card, Survey

_MOST = 50  # in one list; the lineage map has the rest


class Neighbour(Record, frozen=True):
    card: Card
    reasons: tuple[Dependency, ...]


class Outside(Record, frozen=True):
    """A task's link to a DAG that the catalog lacks."""

    task: str
    link: Link


class Side(Record, frozen=True):
    """All that lies upstream, or downstream."""

    direct: tuple[Neighbour, ...] = ()
    further: tuple[Card, ...] = ()
    total: int = 0  # DAGs at any distance, listed or not
    outside: tuple[Outside, ...] = ()
    assets: tuple[str, ...] = ()  # those that lead to no other DAG


def upstream(dag: Dag, survey: Survey) -> Side:
    reach = survey.reach
    uses = map(survey.lineage.asset, [*scheduled_assets(dag.schedule), *(a for t in dag.tasks for a in t.inlets)])
    direct = [(each.upstream, each) for each in reach.upstream(dag.key, _MOST)]
    outside = tuple(each for each in _outside(dag, survey) if each.link.kind == "waits")
    labels = [use.label for use in uses]
    return _side(survey, direct, reach.all_upstream(dag.key, _MOST), reach.upstream_counts[dag.key], outside, labels)


def downstream(dag: Dag, survey: Survey) -> Side:
    reach = survey.reach
    labels = [survey.lineage.asset(asset).label for task in dag.tasks for asset in task.outlets]
    direct = [(each.downstream, each) for each in reach.downstream(dag.key, _MOST)]
    outside = tuple(each for each in _outside(dag, survey) if each.link.kind != "waits")
    total = reach.downstream_counts[dag.key]
    return _side(survey, direct, reach.all_downstream(dag.key, _MOST), total, outside, labels)


def _side(
    survey: Survey,
    direct: list[tuple[str, Dependency]],
    nearest: list[str],
    total: int,
    outside: tuple[Outside, ...],
    assets: list[str],
) -> Side:
    reasons: dict[str, list[Dependency]] = {}
    for key, dependency in sorted(direct, key=lambda pair: pair[0]):
        reasons.setdefault(key, []).append(dependency)
    explained = {dependency.asset for _, dependency in direct}
    return Side(
        tuple(Neighbour(survey.cards[key], tuple(each)) for key, each in reasons.items()),
        survey.pick(key for key in nearest if key not in reasons),
        total,
        outside,
        tuple(label for label in dict.fromkeys(assets) if label not in explained),
    )


def _outside(dag: Dag, survey: Survey) -> list[Outside]:
    return [Outside(t.id, link) for t in dag.tasks for link in t.links if not survey.lineage.targets(dag, link)]
