"""The part of a DAG's page that says what it depends on, and what depends on it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from dagdocs.lineage import Dependency, scheduled_assets
from dagdocs.model import Dag, Record, Unknown
from dagdocs.site.survey import Card, Survey

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST = 50  # in one list; the lineage map has the rest
_MOST_USERS = 5  # of one asset; its index entry has the rest


class Neighbour(Record, frozen=True):
    card: Card
    reasons: tuple[Dependency, ...]


class Outside(Record, frozen=True):
    """A DAG that tasks link to, and that the catalog lacks."""

    dag: str | Unknown
    kind: str
    tasks: tuple[str, ...]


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

    @property
    def is_empty(self) -> bool:
        return not (self.direct or self.outside or self.assets)


def upstream(dag: Dag, survey: Survey) -> Side:
    lineage = survey.lineage
    direct = _by_key((each.upstream, each) for each in lineage.upstream(dag.key, _MOST))
    uses = map(lineage.asset, [*scheduled_assets(dag.schedule), *(a for task in dag.tasks for a in task.inlets)])
    return Side(
        _neighbours(direct, survey),
        survey.pick(key for key in lineage.all_upstream(dag.key, _MOST) if key not in direct),
        survey.upstream_counts[dag.key],
        _outside(dag, survey, {"waits"}),
        _shared(dag, survey, direct, {use.label: () if use.asset.uncertain else use.producers for use in uses}),
    )


def downstream(dag: Dag, survey: Survey) -> Side:
    lineage = survey.lineage
    direct = _by_key((each.downstream, each) for each in lineage.downstream(dag.key, _MOST))
    uses = (lineage.asset(asset) for task in dag.tasks for asset in task.outlets)
    return Side(
        _neighbours(direct, survey),
        survey.pick(key for key in lineage.all_downstream(dag.key, _MOST) if key not in direct),
        survey.downstream_counts[dag.key],
        _outside(dag, survey, {"triggers", "clears", "calls"}),
        _shared(dag, survey, direct, {use.label: () if use.asset.uncertain else use.readers for use in uses}),
    )


def _by_key(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    groups: dict[Key, list[Value]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _neighbours(direct: dict[str, list[Dependency]], survey: Survey) -> tuple[Neighbour, ...]:
    return tuple(Neighbour(survey.cards[key], _reasons(direct[key])) for key in sorted(direct))


def _reasons(dependencies: list[Dependency]) -> tuple[Dependency, ...]:
    """One for each kind of link, and for each asset. A marker only mirrors a sensor, so it comes last."""
    alike = _by_key(((each.reason, each.asset), each) for each in dependencies)
    merged = [
        replace(
            group[0],
            upstream_tasks=tuple(dict.fromkeys(task for each in group for task in each.upstream_tasks)),
            downstream_tasks=tuple(dict.fromkeys(task for each in group for task in each.downstream_tasks)),
        )
        for group in alike.values()
    ]
    return tuple(sorted(merged, key=lambda each: each.reason == "clears"))


def _outside(dag: Dag, survey: Survey, kinds: set[str]) -> tuple[Outside, ...]:
    links = ((task.id, link) for task in dag.tasks for link in task.links if link.kind in kinds)
    tasks = _by_key(((link.dag, link.kind), id) for id, link in links if not survey.lineage.targets(dag, link))
    return tuple(Outside(target, kind, tuple(ids)) for (target, kind), ids in tasks.items())


def _shared(
    dag: Dag, survey: Survey, direct: dict[str, list[Dependency]], users: Mapping[str, Iterable[str]]
) -> tuple[SharedAsset, ...]:
    """Each asset with the other DAGs that use it, less what the list of direct dependencies already shows."""
    listed = _by_key((each.asset, key) for key, dependencies in direct.items() for each in dependencies)
    shared = []
    for label, keys in users.items():
        others = [key for key in islice(keys, _MOST) if key != dag.key and key not in listed.get(label, ())]
        if others or label not in listed:
            shared.append(SharedAsset(label, survey.pick(others[:_MOST_USERS]), len(others) > _MOST_USERS))
    return tuple(sorted(shared, key=lambda asset: not asset.others))
