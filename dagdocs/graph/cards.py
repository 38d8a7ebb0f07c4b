"""What is written and drawn on a node, and how much room that takes."""

from collections.abc import Sequence
from typing import NamedTuple

from dagdocs.graph.drawable import Node
from dagdocs.graph.symbols import KIND_WORDS
from dagdocs.graph.text import fit
from dagdocs.model import Level
from dagdocs.states import Outcome, Run

_ROOM = 300  # for a line of text
_LEVELS: tuple[Level, ...] = ("error", "warning", "info")
_MAX_MARKS = 5  # in a tooltip


class StateLine(NamedTuple):
    run: int
    outcome: Outcome
    text: str
    full_text: str


class Card(NamedTuple):
    node: Node
    label: str
    caption: str
    indent: int  # of the text, past any icon
    classes: str
    tooltip: str
    level: Level | None  # of its worst finding
    states: list[StateLine]
    width: int
    height: int


def card(node: Node, runs: Sequence[Run], captions: bool) -> Card:
    """`captions` says that some node has one: all nodes of a picture are of one height."""
    label, label_width = fit(node.label, 13, _ROOM)
    caption, caption_width = fit(node.caption, 10.5, _ROOM)
    indent = 30 if node.kind in KIND_WORDS else 11
    width = indent + max(label_width, caption_width) + 11
    states = []
    for number, run in enumerate(runs):
        if state := run.tasks.get(node.id):
            text, text_width = fit(state.summary, 11, _ROOM + 30)
            states.append(StateLine(number, state.outcome, text, state.summary))
            width = max(width, text_width + 36)
    level = min((mark.level for mark in node.marks), key=_LEVELS.index) if node.marks else None
    height = (42 if captions else 30) + (18 if runs else 0)
    width = max(64, width + width % 2)
    return Card(node, label, caption, indent, _classes(node), _tooltip(node), level, states, width, height)


def _classes(node: Node) -> str:
    looks = [node.kind != "task" and node.kind, node.mapped and "mapped", node.uncertain and "unsure", node.change]
    return " ".join([f"dg-{look}" for look in looks if look])


def _tooltip(node: Node) -> str:
    name = node.id if node.id.endswith(node.label) and node.kind not in ("group", "dag", "asset") else node.label
    facts = [node.caption, KIND_WORDS.get(node.kind), node.mapped and "mapped", node.change, node.note]
    lines = [name, ", ".join([fact for fact in facts if fact])]
    lines += [f"{mark.level}, {mark.text}" for mark in node.marks[:_MAX_MARKS]]
    if len(node.marks) > _MAX_MARKS:
        lines.append(f"and {len(node.marks) - _MAX_MARKS} more findings")
    return "\n".join(lines).rstrip()
