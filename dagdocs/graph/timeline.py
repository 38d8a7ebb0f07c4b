"""The geometry of a run's timeline: a bar for each task that has times, in order of starting."""

from typing import NamedTuple

from dagdocs.graph.drawable import Graph, distinct_labels
from dagdocs.graph.text_width import fit
from dagdocs.model import Run, TaskState, rough_duration

_ROW = 22
_AXIS = 28
_SPAN = 480
_NOTE = 190  # the room for the words after a bar
_STEPS = (0.001, 0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400)


class Row(NamedTuple):
    id: str
    label: str
    state: TaskState
    text: str
    critical: bool
    x: int
    y: int
    width: int


class Timeline(NamedTuple):
    rows: list[Row]
    ticks: list[tuple[int, str]]
    left: int
    width: int
    height: int


def timeline(graph: Graph, run: Run) -> Timeline | None:
    """None if the run has no times."""
    labels = dict(zip([node.id for node in graph.nodes], distinct_labels(graph.nodes, 12, 220), strict=True))
    times = {id: [time for time in (state.start, state.end) if time] for id, state in run.tasks.items()}
    timed = sorted((known[0], known[-1], id) for id, known in times.items() if known and id in labels)
    if not timed:
        return None
    origin = timed[0][0]
    seconds = max((max(end for _, end, _ in timed) - origin).total_seconds(), 0.001)
    left = max(labels[id][1] for _, _, id in timed) + 44
    critical = set(run.critical_path)
    rows = []
    for index, (start, end, id) in enumerate(timed):
        x, right = (left + round((time - origin).total_seconds() / seconds * _SPAN) for time in (start, end))
        state = run.tasks[id]
        text, _ = fit(state.summary, 11, _NOTE - 24)
        rows.append(Row(id, labels[id][0], state, text, id in critical, x, _AXIS + index * _ROW, max(right - x, 2)))
    step = next((step for step in _STEPS if seconds / step <= 6), seconds / 4)
    ticks = [
        (left + round(n * step / seconds * _SPAN), rough_duration(n * step)) for n in range(int(seconds / step) + 1)
    ]
    return Timeline(rows, ticks, left, left + _SPAN + _NOTE, _AXIS + len(rows) * _ROW + 8)
