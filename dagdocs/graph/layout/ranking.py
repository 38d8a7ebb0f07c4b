"""Nodes in dependency order, and a quick placement across it. Nodes are numbers; cycles are allowed."""

from collections.abc import Iterable, Mapping, Sequence


def ranks(count: int, steps: Iterable[tuple[int, int, int]], groups: Mapping[int, int] | None = None) -> list[int]:
    """A rank for each node, so that the ends of each (source, target, length) lie at least its length apart.

    The source comes first, except on the edges that close a cycle. `groups` has the group of each node in one.
    """
    steps = [step for step in steps if step[0] != step[1]]
    order = _dependency_order(count, steps)
    place = {node: index for index, node in enumerate(order)}
    later: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    incoming = [0] * count
    for source, target, length in steps:
        if place[source] > place[target]:
            source, target = target, source
        later[source].append((target, length))
        incoming[target] += 1
    rank = [0] * count
    for node in order:
        for target, length in later[node]:
            if rank[target] < rank[node] + length:
                rank[target] = rank[node] + length
    groups = groups or {}
    group_ends = {groups[node]: rank[node] for node in sorted(groups, key=rank.__getitem__)}
    for node in reversed(order):
        if len(later[node]) > incoming[node]:  # moving it later shortens more edges than it stretches
            latest = min(rank[target] - length for target, length in later[node])
            rank[node] = min(latest, group_ends[groups[node]]) if node in groups else latest
    return rank


def _dependency_order(count: int, steps: list[tuple[int, int, int]]) -> list[int]:
    successors: list[list[int]] = [[] for _ in range(count)]
    fed = [False] * count
    for source, target, _ in steps:
        successors[source].append(target)
        fed[target] = True
    seen = [False] * count
    finished = []
    for root in sorted(range(count), key=fed.__getitem__):
        stack = [] if seen[root] else [root]
        seen[root] = True
        while stack:
            waiting = successors[stack[-1]]
            if not waiting:
                finished.append(stack.pop())
            elif not seen[node := waiting.pop()]:
                seen[node] = True
                stack.append(node)
    return finished[::-1]


def sweep(
    layers: Sequence[int], sizes: Sequence[float], links: Iterable[tuple[int, int]], gap: float, times: int = 1
) -> list[float]:
    """The centre of each node across its layer: as near as there is room to the mean of what leads to it.

    Every second time goes backwards, by what it leads to.
    """
    before: list[list[int]] = [[] for _ in layers]
    after: list[list[int]] = [[] for _ in layers]
    for earlier, later in links:
        before[later].append(earlier)
        after[earlier].append(later)
    members: dict[int, list[int]] = {}
    for node, layer in enumerate(layers):
        members.setdefault(layer, []).append(node)
    centres = [0.0] * len(layers)
    for time in range(times):
        ties = after if time % 2 else before
        for layer in sorted(members, reverse=ties is after):
            wishes = []
            for node in members[layer]:
                others = ties[node] or [node]
                wishes.append((sum([centres[other] for other in others]) / len(others), centres[node], node))
            _pack(sorted(wishes), sizes, gap, centres)
    return centres


def _pack(wishes: list[tuple[float, float, int]], sizes: Sequence[float], gap: float, centres: list[float]) -> None:
    """Set the centres of one layer. Nodes that touch move together, by the mean of their wishes."""
    blocks: list[tuple[float, int]] = []  # runs of touching nodes: the sum of their wished shifts, and their count
    end = 0.0
    for wish, _, node in wishes:
        centres[node] = end + sizes[node] / 2
        total, count = wish - centres[node], 1
        end += sizes[node] + gap
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            last_total, last_count = blocks.pop()
            total, count = total + last_total, count + last_count
        blocks.append((total, count))
    shifts = [total / count for total, count in blocks for _ in range(count)]
    for (_, _, node), shift in zip(wishes, shifts, strict=True):
        centres[node] += shift
