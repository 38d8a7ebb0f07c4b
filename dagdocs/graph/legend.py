"""The words for each mark that a picture uses."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from dagdocs.graph.drawable import Graph
from dagdocs.graph.symbols import CHANGE_SIGNS, KIND_WORDS
from dagdocs.model import Run, roll_up


class Entry(NamedTuple):
    swatch: Literal["icon", "badge", "node", "edge", "junction"]
    name: str
    words: str


def legend(graph: Graph, junctions: bool) -> list[Entry]:
    nodes, edges = graph.nodes, graph.edges
    kinds = {node.kind for node in nodes}
    changes = {node.change for node in nodes} | {edge.change for edge in edges}
    levels = {mark.level for node in nodes for mark in node.marks}
    others = {
        Entry("node", "mapped", "mapped"): any(node.mapped for node in nodes),
        Entry("node", "unsure", "may not exist, or may repeat"): any(node.uncertain for node in nodes),
        Entry("edge", "order", "order only, no data"): any(edge.state_only for edge in edges),
        Entry("edge", "each", "mapped over"): any(edge.mapped for edge in edges),
        Entry("edge", "unsure", "uncertain dependency"): any(edge.uncertain for edge in edges),
        Entry("junction", "junction", "all to all"): junctions,
    }
    return [
        *(Entry("badge", change, change) for change in CHANGE_SIGNS if change in changes),
        *(Entry("icon", kind, words) for kind, words in KIND_WORDS.items() if kind in kinds),
        *(entry for entry, used in others.items() if used),
        *(Entry("badge", level, f"lint {level}") for level in ("error", "warning", "info") if level in levels),
    ]


def run_legend(run: Run, ids: Iterable[str]) -> list[Entry]:
    """Each state among these nodes, with the number of instances in it."""
    known = Counter(id in run.tasks for id in ids)
    counts = roll_up(list(run.tasks.values())).counts
    entries = [Entry("icon", each.outcome, f"{each.state} ({each.count:,})") for each in counts]
    if known[False]:
        entries.append(Entry("node", "plain", f"state not known ({known[False]:,})"))
    if len(run.critical_path) > 1:
        entries.append(Entry("edge", "critical", "critical path"))
    return entries
