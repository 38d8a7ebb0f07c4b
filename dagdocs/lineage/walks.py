"""Walks over a directed graph given as successors by node. None of them recurses, and each is linear."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from dagdocs.model import Dag

Node = TypeVar("Node", bound=Hashable)


def reachable(successors: Mapping[Node, Collection[Node]], starts: Iterable[Node]) -> list[Node]:
    return list(nearest_first(successors, starts))


def nearest_first(successors: Mapping[Node, Collection[Node]], starts: Iterable[Node]) -> Iterator[Node]:
    """The starts and all that they lead to."""
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    yield from queue
    for node in queue:
        for successor in successors.get(node, ()):
            if successor not in seen:
                seen.add(successor)
                queue.append(successor)
                yield successor


def reverse(successors: Mapping[Node, Collection[Node]]) -> dict[Node, list[Node]]:
    predecessors: dict[Node, list[Node]] = {node: [] for node in successors}
    for node, targets in successors.items():
        for target in targets:
            predecessors.setdefault(target, []).append(node)
    return predecessors


def components(successors: Mapping[Node, Collection[Node]]) -> list[list[Node]]:
    """The strongly connected components, each before those that it leads to (Kosaraju's algorithm)."""
    predecessors = reverse(successors)
    seen: set[Node] = set()
    found = (list(post_order(predecessors, start, seen)) for start in reversed(in_order(successors)))
    return [component for component in found if component]


def in_order(needs: Mapping[Node, Collection[Node]]) -> list[Node]:
    """All nodes, each after those that it needs, except within a cycle."""
    seen: set[Node] = set()
    return [node for start in needs if start not in seen for node in post_order(needs, start, seen)]


def post_order(successors: Mapping[Node, Collection[Node]], start: Node, seen: set[Node]) -> Iterator[Node]:
    """The nodes from `start` on that are not yet `seen`, each after those that it leads to. Adds them to `seen`."""
    stack = [] if start in seen else [(start, iter(successors.get(start, ())))]
    seen.add(start)
    while stack:
        node, remaining = stack[-1]
        for successor in remaining:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, iter(successors.get(successor, ()))))
                break
        else:
            stack.pop()
            yield node


def children(dag: Dag) -> dict[str, list[str]]:
    """The ids of the tasks that directly follow each task."""
    found: dict[str, list[str]] = {task.id: [] for task in dag.tasks}
    for edge in dag.edges:
        found[edge.source].append(edge.target)
    return found


def members(dag: Dag, name: str) -> list[str]:
    """The task of this id, or the tasks in the group of this id, at any depth."""
    parents = {group.id: group.parent for group in dag.groups}

    def inside(group: str | None) -> bool:
        while group is not None and group != name:
            group = parents.get(group)
        return group is not None

    return [task.id for task in dag.tasks if task.id == name or inside(task.group)]
