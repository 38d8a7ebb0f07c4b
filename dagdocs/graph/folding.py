"""Groups drawn as single nodes."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from dagdocs.graph.drawable import Change, Edge, Graph, Group, Node
from dagdocs.model import Run, roll_up
from dagdocs.phrases import plural


def summary_id(group: str) -> str:
    """A group may have the id of a task, so the node that stands for it has one that no task has."""
    return f"\0{group}"


class Tree:
    """A graph's groups, outermost first and without the empty ones, and what each holds at any depth."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        parents = {group.id: group.parent for group in graph.groups}
        self.paths: dict[str | None, list[str]] = {None: []}
        for group in parents:
            path = [group]
            while (parent := parents[path[-1]]) is not None:
                path.append(parent)
            self.paths[group] = path[::-1]
        self.members: dict[str, list[Node]] = {}
        for node in graph.nodes:
            for group in self.paths[node.group]:
                self.members.setdefault(group, []).append(node)
        homes = {node.id: node.group for node in graph.nodes}
        changed_ends = (end for edge in graph.edges if edge.change for end in (edge.source, edge.target))
        self._rewired = {group for end in changed_ends for group in self.paths[homes[end]]}
        self.groups = sorted((g for g in graph.groups if g.id in self.members), key=lambda g: len(self.paths[g.id]))

    def outline(self) -> Iterator[tuple[int, Node | Group | None]]:
        """Nodes and groups in nested order, each with its depth. None closes a group."""
        children: dict[str | None, list[Node | Group]] = {None: []}
        for node in self.graph.nodes:
            children.setdefault(node.group, []).append(node)
        for group in self.groups:
            children.setdefault(group.parent, []).append(group)
        stack = [iter(children[None])]
        while stack:
            item = next(stack[-1], None)
            if item is None:
                stack.pop()
            if stack:
                yield len(stack) - 1, item
            if isinstance(item, Group):
                stack.append(iter(children[item.id]))

    def summary(self, group: Group) -> Node:
        members = self.members[group.id]
        changes = {node.change for node in members}
        change: Change | None = changes.pop() if len(changes) == 1 else "changed"
        if change is None and group.id in self._rewired:
            change = "changed"
        return Node(
            summary_id(group.id),
            group.label,
            caption=plural(len(members), self.graph.noun),
            kind="group",
            group=group.parent,
            mapped=group.mapped,
            change=change,
            marks=tuple(mark for node in members for mark in node.marks),
        )

    def summarise(self, run: Run) -> Run:
        """The run, with a state for each group as well."""
        states = {
            summary_id(group): [run.tasks[node.id] for node in members if node.id in run.tasks]
            for group, members in self.members.items()
        }
        return replace(run, tasks=run.tasks | {id: roll_up(found) for id, found in states.items() if found})

    def to_fold(self, limit: int) -> set[str]:
        """The groups to collapse: a whole level at a time, deepest first, until at most `limit` nodes are left."""
        size = len(self.graph.nodes)
        children = Counter([node.group for node in self.graph.nodes] + [group.parent for group in self.groups])
        folded: set[str] = set()
        level = 0
        for group in reversed(self.groups):
            if len(self.paths[group.id]) != level and size <= limit:
                break
            level = len(self.paths[group.id])
            folded.add(group.id)
            size -= children[group.id] - 1
        return folded

    def fold(self, folded: Collection[str]) -> Graph:
        """The graph with each of these groups as one node."""
        outermost = {group: next((g for g in path if g in folded), None) for group, path in self.paths.items()}
        summaries = {group.id: self.summary(group) for group in self.groups if outermost[group.id] == group.id}
        shown = {node.id: summaries.get(outermost[node.group] or "", node) for node in self.graph.nodes}
        edges: dict[Edge, None] = {}
        for edge in self.graph.edges:
            source, target = shown[edge.source].id, shown[edge.target].id
            if (source, target) == (edge.source, edge.target):
                edges[edge] = None
            elif source != target:
                edges[replace(edge, source=source, target=target, label=None)] = None
        return replace(
            self.graph,
            nodes=tuple({node.id: node for node in shown.values()}.values()),
            edges=tuple(edges),
            groups=tuple(group for group in self.groups if outermost[group.id] is None),
        )
