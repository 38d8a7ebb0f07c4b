"""How DAGs depend on each other. DAGs are named by `Dag.key`, and every answer has a fixed order."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Literal, NamedTuple

from dagdocs.lineage import walks
from dagdocs.lineage.assets import AssetIndex, AssetUse, scheduled_assets
from dagdocs.lineage.data import Access, DataIndex, DataUse
from dagdocs.model import Asset, Catalog, Dag, Link, LinkKind, Record, Task

__all__ = ["Access", "AssetUse", "DataUse", "Dependency", "Flow", "Lineage", "scheduled_assets"]

Reason = Literal["asset", "awaited"] | LinkKind  # `awaited`: `downstream` triggers `upstream`, and waits for it


class Resumed(NamedTuple):
    """The part of a DAG's run that follows a trigger which waits. Only this part depends on the triggered DAG."""

    dag: str
    task: str


_Node = str | AssetUse | Resumed  # assets are nodes too, or n producers and m consumers would make n * m edges


class Dependency(Record, frozen=True):
    """`downstream` waits for `upstream`, is scheduled on its asset, or is triggered, cleared or called by it."""

    upstream: str
    downstream: str
    reason: Reason
    upstream_tasks: tuple[str, ...] = ()  # those that write the asset, trigger, clear or call, or are awaited
    downstream_tasks: tuple[str, ...] = ()  # the sensor, those that read the asset, or those that are cleared
    asset: str | None = None  # a key of `Lineage.assets`


class Flow(Record, frozen=True):
    """`reader` reads what `writer` writes. That alone makes neither wait: a late writer leaves stale data."""

    writer: str
    reader: str
    use: DataUse | AssetUse  # what is written; an asset is read through `inlets`


class Lineage:
    """The dependencies between a catalog's DAGs. A DAG's references to itself are not among them.

    `successors` and `predecessors` are the graph of DAG keys and assets; `links_from` and `links_to` hold the
    dependencies that do not pass through an asset.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.dags = {dag.key: dag for dag in sorted(catalog.dags, key=lambda dag: dag.key)}
        self._index = AssetIndex(self.dags.values())
        self.assets: dict[str, AssetUse] = self._index.uses  # by label
        self._named: dict[tuple[str, str], list[Dag]] = defaultdict(list)
        self._named_in_file: dict[tuple[str, str], list[Dag]] = defaultdict(list)
        for dag in self.dags.values():
            if not dag.stand_in:
                self._named[dag.framework, dag.id].append(dag)
                self._named_in_file[dag.file, dag.id].append(dag)
        self.links_from: dict[str, list[Dependency]] = defaultdict(list)
        self.links_to: dict[str, list[Dependency]] = defaultdict(list)
        self.successors: dict[_Node, list[_Node]] = {key: [] for key in self.dags}
        self._join_links()
        self._join_assets()
        self._resumed: dict[str, list[Resumed]] = defaultdict(list)
        self._join_waiting_triggers()
        self.predecessors = walks.reverse(self.successors)

    def asset(self, asset: Asset) -> AssetUse:
        """The users of an asset that one of the catalog's schedules or tasks names."""
        return self._index.find(asset)

    def named(self, framework: str, id: str) -> list[Dag]:
        return self._named.get((framework, id), [])

    def targets(self, dag: Dag, link: Link) -> list[Dag]:
        """The DAGs that one of `dag`'s links may mean: none if its target is unknown, several if the id repeats."""
        if not isinstance(link.dag, str):
            return []
        return self._named_in_file.get((link.file or dag.file, link.dag)) or self.named(dag.framework, link.dag)

    def upstream(self, key: str, most: int | None = None) -> list[Dependency]:
        """What the DAG depends on directly. The search stops after `most` results, here and below."""
        uses = (node for node in self.predecessors[key] if isinstance(node, AssetUse))
        through_assets = (_through(use, producer, key) for use in uses for producer in use.producers if producer != key)
        return list(islice(chain(self.links_to.get(key, ()), through_assets), most))

    def downstream(self, key: str, most: int | None = None) -> list[Dependency]:
        """What depends on the DAG directly."""
        uses = (node for node in self.successors[key] if isinstance(node, AssetUse))
        through_assets = (_through(use, key, to) for use in uses for to in _keys(self.successors[use]) if to != key)
        return list(islice(chain(self.links_from.get(key, ()), through_assets), most))

    def all_upstream(self, key: str, most: int | None = None) -> list[str]:
        """Every DAG that this one depends on, nearest first."""
        return _others_reached(self.predecessors, key, self._resumed.get(key, ()), most)

    def all_downstream(self, key: str, most: int | None = None) -> list[str]:
        """Every DAG that depends on this one, nearest first."""
        return _others_reached(self.successors, key, (), most)

    @cached_property
    def upstream_counts(self) -> dict[str, int]:
        """The length of `all_upstream` for every DAG, found in one walk."""
        reached = self._reach(self.predecessors, self._components)
        for key, rests in self._resumed.items():
            for rest in rests:
                reached[key] |= reached[rest]
        return {key: reached[key].bit_count() - 1 for key in self.dags}

    @cached_property
    def downstream_counts(self) -> dict[str, int]:
        return {key: self._held_up[key].bit_count() - 1 for key in self.dags}

    def holds_up(self, key: str, other: str) -> bool:
        """Whether `other` depends on the DAG, at any distance."""
        return bool(self._held_up[key] & self._bits[other])

    @cached_property
    def _held_up(self) -> dict[_Node, int]:
        return self._reach(self.successors, reversed(self._components))

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {key: 1 << number for number, key in enumerate(self.dags)}

    @cached_property
    def _components(self) -> list[list[_Node]]:
        return walks.components(self.successors)

    def _reach(self, neighbours: dict[_Node, list[_Node]], components: Iterable[list[_Node]]) -> dict[_Node, int]:
        """The DAGs that each node is or leads to, as an integer with a bit for each DAG.

        Each of the `components` must come after those that it leads to.
        """
        reached: dict[_Node, int] = {}
        for component in components:
            bits = 0
            for key in _keys(component):
                bits |= self._bits[key]
            for node in component:
                for other in neighbours[node]:
                    bits |= reached.get(other, 0)
            reached.update(dict.fromkeys(component, bits))
        return reached

    @cached_property
    def data(self) -> DataIndex:
        return DataIndex(self.dags.values())

    def flows_from(
        self, key: str, tasks: Container[str] | None = None, without: Container[DataUse] = ()
    ) -> Iterator[Flow]:
        """The other DAGs that read what this one writes, or what some of its tasks write."""
        writing = [task for task in self.dags[key].steps if tasks is None or task.id in tasks]
        for use in dict.fromkeys(self.data.find(key, data) for task in writing for data in task.writes):
            if use not in without:
                yield from (Flow(key, reader, use) for reader in self.data.reading_dags(use) if reader != key)
        for asset in dict.fromkeys(self.asset(each) for task in writing for each in task.outlets if not each.uncertain):
            yield from (Flow(key, reader, asset) for reader in asset.readers if reader not in asset.producers)

    @cached_property
    def reading_order(self) -> list[str]:
        """Every DAG, after all that it depends on (except within a cycle): sources first, then by depth and key."""
        next_depths: dict[_Node, int] = {}  # of what follows each node: only a DAG adds a step, an asset does not
        depths: dict[_Node, int] = {}
        for component in self._components:
            before = [other for node in component for other in self.predecessors[node] if other in depths]
            depth = max((next_depths[other] for other in before), default=0)
            for node in component:
                depths[node] = depth
                next_depths[node] = depth + 1 if isinstance(node, str) else depth
        return sorted(self.dags, key=depths.__getitem__)

    @cached_property
    def mutually_dependent(self) -> list[str]:
        """The DAGs that depend on a DAG that depends on them."""
        components = ([key for key in nodes if isinstance(key, str)] for nodes in self._components)
        return sorted(key for keys in components if len(keys) > 1 for key in keys)

    @cached_property
    def parts(self) -> list[list[str]]:
        """The groups of two or more connected DAGs, largest first, each in reading order."""
        return [part for part in self.connected() if len(part) > 1]

    def connected(self, ties: Iterable[tuple[str, str]] = ()) -> list[list[str]]:
        """All DAGs, grouped as in `parts`. `ties` connect more of them, also through a name that is no DAG's key."""
        neighbours = {node: [*after, *self.predecessors[node]] for node, after in self.successors.items()}
        for first, second in ties:
            neighbours.setdefault(first, []).append(second)
            neighbours.setdefault(second, []).append(first)
        first_of: dict[_Node, str] = {}
        parts: dict[str, list[str]] = defaultdict(list)
        for key in self.reading_order:
            if key not in first_of:
                first_of.update(dict.fromkeys(walks.reachable(neighbours, [key]), key))
            parts[first_of[key]].append(key)
        return sorted(parts.values(), key=len, reverse=True)

    def _join_links(self) -> None:
        for dag in self.dags.values():
            for task in dag.tasks:
                for link in task.links:
                    for target in self.targets(dag, link):
                        if target is not dag:
                            dependency = _linked(dag, task, link, target)
                            self._add(dependency, dependency.downstream)

    def _add(self, dependency: Dependency, node: _Node) -> None:
        self.links_from[dependency.upstream].append(dependency)
        self.links_to[dependency.downstream].append(dependency)
        self.successors[dependency.upstream].append(node)

    def _join_assets(self) -> None:
        for use in self.assets.values():
            if use.producers and use.dependents and not use.asset.uncertain:
                self.successors[use] = [*use.dependents]
                for producer in use.producers:
                    self.successors[producer].append(use)

    def _join_waiting_triggers(self) -> None:
        awaited = []
        for key, dag in self.dags.items():
            waiting = [(task, link) for task in dag.tasks for link in task.links if link.awaited]
            if not waiting:
                continue
            children = walks.children(dag)
            triggers = [each for each in self.links_from[key] if each.reason == "triggers"]
            started = {each.downstream for each in triggers}
            others = [node for node in self.successors[key] if node not in started]
            for task, link in waiting:
                rest, later = Resumed(key, task.id), set(walks.reachable(children, children[task.id]))
                self._resumed[key].append(rest)
                self.successors[rest] = others + [
                    each.downstream for each in triggers if each.upstream_tasks[0] in later
                ]
                awaited += [(target.key, rest) for target in self.targets(dag, link) if target is not dag]
        for key, rest in awaited:
            self._add(Dependency(key, rest.dag, "awaited", (), (rest.task,)), rest)


def _linked(dag: Dag, task: Task, link: Link, target: Dag) -> Dependency:
    named = link.tasks if isinstance(link.tasks, tuple) else ()
    if link.kind == "waits":
        return Dependency(target.key, dag.key, "waits", named, (task.id,))
    return Dependency(dag.key, target.key, link.kind, (task.id,), named)


def _through(use: AssetUse, producer: str, consumer: str) -> Dependency:
    writing, reading = use.producers[producer], use.readers.get(consumer, ())
    return Dependency(producer, consumer, "asset", tuple(writing), tuple(reading), use.label)


def _others_reached(
    neighbours: dict[_Node, list[_Node]], key: str, rests: Iterable[Resumed], most: int | None
) -> list[str]:
    found = {key: None}
    for other in _keys(walks.nearest_first(neighbours, [key, *rests])):
        if most is not None and len(found) > most:
            break
        found[other] = None
    return list(found)[1:]


def _keys(nodes: Iterable[_Node]) -> Iterator[str]:
    return (node.dag if isinstance(node, Resumed) else node for node in nodes if not isinstance(node, AssetUse))
