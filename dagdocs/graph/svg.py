"""Pictures that stand alone, with their style, title, legend and notes inside."""

import textwrap
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from dagdocs.graph.diagram import Diagram
from dagdocs.graph.drawable import Graph
from dagdocs.graph.legend import Entry, legend, run_legend
from dagdocs.graph.rendering import render, standalone_style
from dagdocs.graph.sankey import Sankey
from dagdocs.graph.text_width import fit, width

_MAX_NODES = 2000  # a file cannot expand its groups, so they are collapsed only past this
_MARGIN = 16
_LINE = 20


def svg(graph: Graph) -> str:
    """The graph, with the states of its first run."""
    graph = replace(graph, runs=graph.runs[:1])
    diagram = Diagram(graph, _MAX_NODES)
    layout = diagram.layout
    return _sheet(graph, layout.width, layout.height, diagram.legend, diagram.notes, diagram=diagram, sankey=None)


def sankey(graph: Graph) -> str:
    """The graph as a Sankey diagram, with the states of its first run."""
    graph = replace(graph, runs=graph.runs[:1])
    view = Sankey(graph)
    doubts = [entry for entry in legend(graph, junctions=False) if entry.name == "uncertain"]
    return _sheet(graph, view.width, view.height, doubts, list(graph.notes), diagram=None, sankey=view)


def _sheet(graph: Graph, wide: int, high: int, entries: Sequence[Entry], notes: list[str], **body: Any) -> str:
    for run in graph.runs:
        states = run_legend(run, (node.id for node in graph.nodes))
        entries = [*(entry for entry in states if body["diagram"] or entry.swatch == "icon"), *entries]
        notes = [*notes, *run.notes]
    heading, heading_width = fit(" · ".join([graph.title, *(run.title for run in graph.runs)]), 15, 900)
    total = max(wide, heading_width + 2 * _MARGIN, 420 if entries or notes else 0)
    top = 28
    x, y = _MARGIN, top + high + _LINE // 2
    placed = []
    for entry in entries:
        room = width(entry.words, 11) + 46
        if x + room > total and x > _MARGIN:
            x, y = _MARGIN, y + _LINE
        placed.append((entry, x, y))
        x += room
    y += _LINE if entries else 0
    lines = [line for note in notes for line in textwrap.wrap(note, (total - 2 * _MARGIN) // 6)]
    return str(
        render(
            "sheet.svg",
            graph=graph,
            style=standalone_style(),
            heading=heading,
            width=total,
            height=y + len(lines) * _LINE,
            left=(total - wide) // 2,
            top=top,
            entries=placed,
            lines=[(line, y + index * _LINE) for index, line in enumerate(lines)],
            interactive=False,
            **body,
        )
    )
