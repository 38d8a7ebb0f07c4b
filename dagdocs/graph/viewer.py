"""The HTML that a page embeds: the viewer, and the cells that show a task's state."""

from collections.abc import Sequence

import msgspec
from markupsafe import Markup
from msgspec.structs import replace

from dagdocs.graph import layout
from dagdocs.graph.diagram import Diagram
from dagdocs.graph.drawable import Graph
from dagdocs.graph.layout.grid import TOP
from dagdocs.graph.layout.wires import Wire, bundle, wires_of
from dagdocs.graph.legend import run_legend
from dagdocs.graph.rendering import render
from dagdocs.graph.sankey import Sankey
from dagdocs.graph.timeline import timeline
from dagdocs.model import Run

_MAX_NODES = 100  # past this, groups start collapsed
_MAX_BANDS = 10_000


def viewer(graph: Graph, id: str = "graph", sankey: bool = True) -> Markup:
    """A figure that reads well as it is, and that the script in `assets` makes interactive."""
    if not graph.nodes:
        return render("empty.html", graph=graph, id=id)
    diagram = Diagram(graph, _MAX_NODES)
    notes, view = diagram.notes, None
    if sankey and len(graph.edges) <= _MAX_BANDS:
        view = Sankey(graph)  # of every task: a collapsed group can be both before and after another node
    elif sankey:
        notes.append("There are too many dependencies for a Sankey view here; `dagdocs graph --view sankey` draws it.")
    ids = [node.id for node in graph.nodes]
    return render(
        "viewer.html",
        id=id,
        graph=replace(graph, runs=tuple(map(diagram.tree.summarise, graph.runs))) if graph.runs else graph,
        diagram=diagram,
        structure=_structure(diagram),
        sankey=view,
        notes=notes,
        runs=[(run, run_legend(run, ids), timeline(graph, run)) for run in graph.runs],
        interactive=True,
    )


def state_cells(runs: Sequence[Run], task: str) -> Markup:
    """Two table cells, for a task's state and its duration, that follow the viewer's switch between runs."""
    return render("cells.html", states=[run.tasks.get(task) for run in runs])


def _structure(diagram: Diagram) -> str:
    """What the script needs to lay the graph out anew. Nodes and groups go by the position of their cards."""
    graph, groups = diagram.graph, diagram.tree.groups
    numbers = {None: TOP} | {group.id: len(graph.nodes) + index for index, group in enumerate(groups)}
    wires, bundles = bundle(wires_of(graph.edges, diagram.numbers)) if diagram.folded else diagram.wiring
    structure = {
        "down": diagram.layout.down,
        "homes": [numbers[node.group] for node in graph.nodes] + [numbers[group.parent] for group in groups],
        "folded": sorted(numbers[group] for group in diagram.folded),
        "edges": [*map(_edge, wires), *bundles],
        "measures": layout.measures(diagram.layout.down),
    }
    return msgspec.json.encode(structure).decode()


def _edge(wire: Wire) -> tuple[int | str, ...]:
    """Source, target, look, label and the label's width, without those at the end that are empty."""
    if wire.label:
        return wire.source, wire.target, wire.look, *layout.edge_label(wire.label)
    if wire.look:
        return wire.source, wire.target, wire.look
    return wire.source, wire.target
