"""How many DAGs lie up- or downstream of each one, without a walk for each."""

from collections.abc import Mapping, Sequence

from dagdocs.lineage import AssetUse, walks

Node = str | AssetUse


def reach(neighbours: Mapping[Node, Sequence[Node]]) -> dict[str, int]:
