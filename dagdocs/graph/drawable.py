"""What can be drawn: nodes, edges and groups, with marks. All text in it is untrusted."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from dagdocs import model
from dagdocs.graph.families import Family, family_of
from dagdocs.graph.text_width import fit
from dagdocs.model import Dag, Finding, Level, Record, Run, Task, TaskKind

Change = Literal["added", "removed", "changed"]
NodeKind = TaskKind | Literal["dag", "outside", "asset", "group"]

_CAVEATS = {
    "partial": "This graph is partial: tasks or dependencies may be missing.",
    "failed": "This file fails to load. The graph is as much of it as could be read.",
}
_FOLLOWS_A_GUESS = "A deployment may differ: this graph follows an assumption."


class Mark(Record, frozen=True):
    """A finding on a node."""

    level: Level
    text: str


class Node(Record, frozen=True):
    id: str
    label: str
    caption: str = ""  # a second, smaller line
    kind: NodeKind = "task"
    group: str | None = None
    mapped: bool = False
    uncertain: bool = False
    note: str = ""  # for the tooltip
    href: str | None = None  # an address made by the caller, never one from the repository
    change: Change | None = None
    marks: tuple[Mark, ...] = ()
    family: Family | None = None
    sides: tuple[int, int] | None = None  # how many lie upstream and downstream, where the edges do not tell

    @property
    def full_label(self) -> str:
        """For a picture that shows no groups: a task in one goes by its id."""
        return self.id if self.group and self.kind != "group" else self.label


class Edge(Record, frozen=True):
    source: str
    target: str
    label: str | None = None
    state_only: bool = False
    mapped: bool = False
    uncertain: bool = False
    change: Change | None = None
    critical: tuple[int, ...] = ()  # the runs on whose critical path it lies
    reading: bool = False  # the target reads the source's data, and does not depend on it


class Group(Record, frozen=True):
    id: str
    label: str
    parent: str | None = None
    mapped: bool = False


class Graph(Record, frozen=True):
    """Every edge joins two of its nodes, and every group that is named is among its groups."""

    title: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    groups: tuple[Group, ...] = ()
    noun: str = "task"  # what a node is called
    runs: tuple[Run, ...] = ()  # the first is shown at first
    notes: tuple[str, ...] = ()  # sentences that go with the picture
    caveat: str = ""  # what a page says beside the picture, and a copy of the picture must say itself


def from_dag(
    dag: Dag,
    *,
    findings: Sequence[Finding] = (),
    runs: Sequence[Run] = (),
    links: Mapping[str, str] | None = None,
    changes: Mapping[str | model.Edge, Change] | None = None,
) -> Graph:
    """A DAG's graph. `findings` are this DAG's, `links` addresses by task id, `changes` by task id or by edge."""
    links, changes = links or {}, changes or {}
    marks: dict[str | None, list[Mark]] = {}
    for finding in findings:
        marks.setdefault(finding.task, []).append(Mark(finding.level, f"{finding.rule}: {finding.message}"))
    groups = _groups(dag)
    nodes = {
        task.id: _node(task, groups, links.get(task.id), changes.get(task.id), tuple(marks.get(task.id, ())))
        for task in dag.tasks
    }
    critical: dict[tuple[str, str], list[int]] = {}
    for number, run in enumerate(runs):
        for step in pairwise(run.critical_path):
            critical.setdefault(step, []).append(number)
    return Graph(
        dag.id,
        tuple(nodes.values()),
        tuple(
            _edge(edge, changes.get(edge), tuple(critical.get((edge.source, edge.target), ())))
            for edge in dag.edges
            if edge.source in nodes and edge.target in nodes
        ),
        tuple(groups.values()),
        runs=tuple(runs),
        caveat=_CAVEATS.get(dag.status, _FOLLOWS_A_GUESS if any(each.is_doubt for each in findings) else ""),
    )


def _groups(dag: Dag) -> dict[str, Group]:
    """The groups as a tree. In a DAG that fails to load, ids may repeat, and so a group may seem to lie in itself."""
    parents = {group.id: group.parent for group in dag.groups}
    for group in parents:
        seen, inner = {group}, group
        while True:
            outer = parents[inner]
            if outer is None or outer not in parents or outer in seen:
                break
            seen.add(outer)
            inner = outer
        parents[inner] = None  # cuts a cycle, or the link to a missing group
    return {group.id: Group(group.id, group.name, parents[group.id], group.mapped) for group in dag.groups}


def _node(task: Task, groups: Container[str], href: str | None, change: Change | None, marks: tuple[Mark, ...]) -> Node:
    return Node(
        task.id,
        task.name,
        caption="" if task.operator == task.name else task.operator,
        kind=task.kind,
        group=task.group if task.group in groups else None,
        mapped=task.mapped,
        uncertain=task.condition is not None,
        note=task.condition or "",
        href=href,
        change=change,
        marks=marks,
        family=family_of(task),
    )


def _edge(edge: model.Edge, change: Change | None, critical: tuple[int, ...]) -> Edge:
    return Edge(edge.source, edge.target, edge.label, edge.state_only, edge.mapped, edge.uncertain, change, critical)


def distinct_labels(nodes: Sequence[Node], size: float, room: int) -> list[tuple[str, int]]:
    """Labels and their widths for a picture without groups.

    Nodes that would share one go by their own names, or else by their whole ids.
    """
    labels = [fit(node.full_label, size, room) for node in nodes]
    for field, wider in (("label", 2 * room), ("id", 4 * room)):
        uses = Counter(labels)
        if len(uses) == len(labels):
            break
        pairs = zip(nodes, labels, strict=True)
        labels = [fit(getattr(node, field), size, wider) if uses[label] > 1 else label for node, label in pairs]
    return labels


def neighbourhood(graph: Graph, ids: Iterable[str], steps: int = 1) -> Graph:
    """The part of a graph that lies within so many edges of the given nodes."""
    near = set(ids)
    for _ in range(steps):
        touching = [edge for edge in graph.edges if edge.source in near or edge.target in near]
        for edge in touching:
            near.update((edge.source, edge.target))
    return replace(
        graph,
        nodes=tuple(node for node in graph.nodes if node.id in near),
        edges=tuple(edge for edge in graph.edges if edge.source in near and edge.target in near),
    )
