"""How many DAGs lie up- or downstream of each one, without a walk for each."""

from collections.abc import Mapping, Sequence

from dagdocs.lineage import AssetUse, walks

Node = str | AssetUse


def reach(neighbours: Mapping[Node, Sequence[Node]]) -> dict[str, int]:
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
