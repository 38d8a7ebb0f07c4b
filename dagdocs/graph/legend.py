"""The marks that tell things apart without colour, and the legend that names those a picture uses."""

from collections.abc import Iterable
from heapq import nlargest
from typing import Literal, NamedTuple

from dagdocs.graph.drawable import Graph, Node
from dagdocs.graph.text_width import fit
from dagdocs.model import Run, roll_up

CHANGE_SIGNS = {"added": "+", "removed": "\N{MINUS SIGN}", "changed": "~"}

# Stroked paths around the origin, about 12 wide.
ICONS = {
    # Kinds of node
    "sensor": "M-7 0q7-9 14 0q-7 9-14 0M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "branch": "M-6 0h2q3 0 4-2.5t4-2.5h2M-4 0q3 0 4 2.5t4 2.5h2",
    "setup": "M0 3v-9m-4 4l4-4 4 4M-5 6h10",
    "teardown": "M0-6v9m-4-4l4 4 4-4M-5 6h10",
    "parameter": "M-6-3h12M-6 3h12M-2-6v6M2 0v6",
    "subdag": "M-6-6h5v5h-5zM1 1h5v5h-5zM-3.5-1v4.5h4.5",
    "placeholder": "M-3-3a3 3 0 1 1 4.5 2.6q-1.5 1-1.5 2.4M0 5.5v.1",
    "asset": "M-5-4a5 2 0 0 0 10 0a5 2 0 0 0-10 0v8a5 2 0 0 0 10 0v-8M-5 0a5 2 0 0 0 10 0",
    "outside": "M-1-5h-5v11h11v-5M2-6h4v4M6-6l-7 7",
    "table": "M-6-5h12v10h-12zM-6-1.5h12M-6 1.5h12M0-1.5v6.5",
    "object": "M-5-6h6l4 4v8h-10zM1-6v4h4",
    "group": "M-6-6h12v12h-12zM-3 0h6M0-3v6",
    # Families of work
    "sql": "M-6-5h12v10h-12zM-6-1.5h12M-2-1.5v6.5",
    "python": "M-3-4l-4 4 4 4M3-4l4 4-4 4M1-5l-2 10",
    "shell": "M-6-4l4 4-4 4M0 4h6",
    "container": "M0-6.5l6 3v7l-6 3-6-3v-7zM-6-3.5l6 3 6-3M0-.5v7",
    "transfer": "M-6-3h12l-3-3M6 3h-12l3 3",
    "dbt": "M-6-6l6 3 6-3-3 6 3 6-6-3-6 3 3-6z",
    # Outcomes
    "success": "M-4 0l3 3 5-6",
    "failed": "M-3-3l6 6m0-6l-6 6",
    "blocked": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0M-3 3l6-6",
    "retrying": "M4 1a4 4 0 1 1-1-4M4-5v3h-3",
    "running": "M-3-4l7 4-7 4z",
    "waiting": "M-3-4h6l-6 8h6z",
    "skipped": "M-4-3l3 3-3 3M1-3l3 3-3 3",
    "none": "M-3 0h6",
    "slowest": "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0M0-3v3h2.5",
    # Changes and findings, drawn on a badge
    "added": "M-4 0h8M0-4v8",
    "removed": "M-4 0h8",
    "changed": "M-4 1q2-4 4-1t4-1",
    "error": "M0-4v4M0 3.5v.1",
    "warning": "M0-3v3M0 3.5v.1",
    "info": "M0-4v.1M0 0v4",
}

_DISC = "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0"
_SQUARE = "M-7-7h14v14h-14z"
BADGES = {
    "error": "M-3-8h6l5 5v6l-5 5h-6l-5-5v-6z",
    "warning": "M0-9l9 16h-18z",
    "info": _DISC,
    "added": _SQUARE,
    "removed": _SQUARE,
    "changed": _SQUARE,
}

KIND_WORDS = {
    "sensor": "sensor",
    "branch": "branch",
    "setup": "setup",
    "teardown": "teardown",
    "parameter": "parameter",
    "subdag": "subflow or SubDAG",
    "placeholder": "placeholder for unread tasks",
    "asset": "asset",
    "outside": "not in this catalog",
    "group": "collapsed group",
}

FAMILY_WORDS = {
    "sql": "SQL",
    "python": "Python",
    "shell": "shell",
    "container": "container",
    "transfer": "transfer",
    "dbt": "dbt",
}

_SLOWEST = 10  # so many can be stepped through


def icon_of(node: Node) -> str | None:
    """A node has room for one icon, and its kind matters more to the graph than its family."""
    return node.kind if node.kind in KIND_WORDS else node.family


class Entry(NamedTuple):
    swatch: Literal["icon", "badge", "node", "edge", "junction"]
    name: str
    words: str
    tasks: tuple[str, ...] = ()  # those that it leads to


def legend(graph: Graph, junctions: bool) -> tuple[Entry, ...]:
    nodes, edges = graph.nodes, graph.edges
    icons = set(map(icon_of, nodes))
    changes = {node.change for node in nodes} | {edge.change for edge in edges}
    levels = {mark.level for node in nodes for mark in node.marks}
    others = {
        Entry("node", "mapped", "mapped"): any(node.mapped for node in nodes),
        Entry("node", "uncertain", "uncertain: may not exist, or may repeat"): any(node.uncertain for node in nodes),
        Entry("edge", "order", "order only, no data"): any(edge.state_only for edge in edges),
        Entry("edge", "reading", "only reads its data, which may be stale"): any(edge.reading for edge in edges),
        Entry("edge", "each", "mapped over"): any(edge.mapped for edge in edges),
        Entry("edge", "uncertain", "uncertain dependency"): any(edge.uncertain for edge in edges),
        Entry("junction", "junction", "all to all"): junctions,
    }
    return (
        *(Entry("badge", change, change) for change in CHANGE_SIGNS if change in changes),
        *(Entry("icon", icon, words) for icon, words in (FAMILY_WORDS | KIND_WORDS).items() if icon in icons),
        *(entry for entry, used in others.items() if used),
        *(Entry("badge", level, f"lint {level}") for level in ("error", "warning", "info") if level in levels),
    )


def run_legend(run: Run, ids: Iterable[str]) -> list[Entry]:
    """Each state among these nodes, with the number of instances in it."""
    unknown = len([id for id in ids if id not in run.tasks])
    counts = roll_up(list(run.tasks.values())).counts
    tasks: dict[str, list[str]] = {}
    for id, state in run.tasks.items():
        for each in state.counts:
            tasks.setdefault(each.state, []).append(id)
    entries = [
        Entry("icon", each.outcome, f"{each.state} ({each.count:,})", tuple(tasks[each.state])) for each in counts
    ]
    if unknown:
        entries.append(Entry("node", "plain", f"state unknown ({unknown:,})"))
    timed = [id for id, state in run.tasks.items() if state.duration]
    if slowest := nlargest(_SLOWEST, timed, key=lambda id: run.tasks[id].seconds or 0):
        words = f"slowest: {fit(slowest[0], 11, 200)[0]} ({run.tasks[slowest[0]].duration})"
        entries.append(Entry("icon", "slowest", words, tuple(slowest)))
    if len(run.critical_path) > 1:
        entries.append(Entry("edge", "critical", "critical path"))
    return entries
