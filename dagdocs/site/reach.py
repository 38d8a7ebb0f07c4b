"""What lies up- and downstream of a DAG. Every answer is capped, so asking for all DAGs stays linear."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice

from dagdocs.lineage import AssetUse, Dependency, Lineage, walks

Node = str | AssetUse
Neighbours = Mapping[Node, Sequence[Node]]


class Reach:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage

    def upstream(self, key: str, most: int) -> list[Dependency]:
        through_assets = (
            Dependency(producer, key, "asset", tuple(tasks), asset=use.label)
            for use in _assets(self._lineage.predecessors[key])
            for producer, tasks in use.producers.items()
            if producer != key
        )
        return list(islice(chain(self._lineage.links_to.get(key, ()), through_assets), most))

    def downstream(self, key: str, most: int) -> list[Dependency]:
        through_assets = (
            Dependency(key, consumer, "asset", tuple(use.producers[key]), asset=use.label)
            for use in _assets(self._lineage.successors[key])
            for consumer in use.consumers
            if consumer != key
        )
        return list(islice(chain(self._lineage.links_from.get(key, ()), through_assets), most))

    def all_upstream(self, key: str, most: int) -> list[str]:
        return list(islice(_nearest_first(self._lineage.predecessors, key), most))

    def all_downstream(self, key: str, most: int) -> list[str]:
        return list(islice(_nearest_first(self._lineage.successors, key), most))

    @cached_property
    def upstream_counts(self) -> dict[str, int]:
        return _counts(self._lineage.predecessors)

    @cached_property
    def downstream_counts(self) -> dict[str, int]:
        return _counts(self._lineage.successors)


def _assets(nodes: Sequence[Node]) -> Iterator[AssetUse]:
    return (node for node in nodes if isinstance(node, AssetUse))


def _nearest_first(neighbours: Neighbours, start: str) -> Iterator[str]:
    queue: list[Node] = [start]
    seen = set(queue)
    for node in queue:
        for other in neighbours[node]:
            if other not in seen:
                seen.add(other)
                queue.append(other)
                if isinstance(other, str):
                    yield other


def _counts(neighbours: Neighbours) -> dict[str, int]:
    """How many other DAGs each one leads to. A set of DAGs is an integer with a bit for each."""
    reached: dict[Node, int] = {}
    next_bit = 1
    for component in reversed(walks.components(neighbours)):
        bits = 0
        for node in component:
            if isinstance(node, str):
                bits, next_bit = bits | next_bit, next_bit << 1
            for other in neighbours[node]:
                bits |= reached.get(other, 0)
        reached.update(dict.fromkeys(component, bits))
    return {node: bits.bit_count() - 1 for node, bits in reached.items() if isinstance(node, str)}
