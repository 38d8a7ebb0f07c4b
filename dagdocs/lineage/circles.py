"""Circles of DAGs, followed task by task: two DAGs can depend on each other without any task depending on itself."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum

from msgspec import Struct

from dagdocs.lineage import Lineage, walks
from dagdocs.lineage.assets import AssetUse, scheduled_assets
from dagdocs.lineage.walks import members
from dagdocs.model import Dag, Link, Task

_Run = Enum("_Run", "START END")
_Node = tuple[str, str | _Run] | AssetUse


class Circle(Struct, frozen=True):
    dags: list[Dag]
    tasks: dict[str, Task]  # by `Dag.key`: a sensor, trigger or producer through which the circle passes


def circles(lineage: Lineage) -> dict[str, Circle]:
    """By `Dag.key`, the circle that a DAG is part of. Only DAGs whose graph is certain count."""
    successors: dict[_Node, list[_Node]] = defaultdict(list)
    for key in lineage.mutually_dependent:
        if lineage.dags[key].status == "complete":
            for source, target in _edges(lineage, lineage.dags[key]):
                successors[source].append(target)
    found = {}
    for component in walks.components(successors):
        nodes = {node for node in component if isinstance(node, tuple)}
        dags = [lineage.dags[key] for key in sorted({key for key, _ in nodes})]
        if len(dags) > 1:
            passed = [(dag.key, task) for dag in dags for task in dag.tasks if (dag.key, task.id) in nodes]
            circle = Circle(dags, {key: task for key, task in reversed(passed) if task.links or task.outlets})
            found.update({dag.key: circle for dag in dags})
    return found


def _edges(lineage: Lineage, dag: Dag) -> Iterator[tuple[_Node, _Node]]:
    yield from ((lineage.asset(asset), (dag.key, _Run.START)) for asset in scheduled_assets(dag.schedule))
    yield from (((dag.key, edge.source), (dag.key, edge.target)) for edge in dag.edges)
    for task in dag.tasks:
        node = dag.key, task.id
        yield (dag.key, _Run.START), node
        yield node, (dag.key, _Run.END)
        yield from ((node, lineage.asset(asset)) for asset in task.outlets if not asset.uncertain)
        for link in task.links:
            for target in lineage.targets(dag, link):
                if link.kind == "triggers":
                    yield node, (target.key, _Run.START)
                elif link.kind == "waits" and link.offset == 0:
                    yield from (((target.key, awaited), node) for awaited in _awaited(link, target))


def _awaited(link: Link, target: Dag) -> list[str | _Run]:
    if isinstance(link.group, str):
        return [*members(target, link.group)]
    if link.group is not None or not isinstance(link.tasks, tuple):  # unknown
        return []
    return [*link.tasks] if link.tasks else [_Run.END]
