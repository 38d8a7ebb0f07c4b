"""An export laid over a DAG: the state of each task for which that is certain, and notes on the rest."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from dagdocs.model import Dag, Run, TaskState, roll_up
from dagdocs.phrases import listing
from dagdocs.runs.matching import Names, narrow, public_name, repeats
from dagdocs.runs.records import UNRECOGNISED, Export, Instance

NEVER = datetime.min.replace(tzinfo=UTC)
_MAX_NAMES = 8
_LACKS = {
    "complete": "no longer has",
    "partial": "is not known to have, as its graph is partial",
    "failed": "is not known to have, as it fails to load",
}


def listed(names: Collection[str]) -> str:
    return listing(sorted(names), _MAX_NAMES, str)


def started(export: Export) -> datetime:
    times = (each.state.start or each.state.end for each in export.instances)
    return min(filter(None, times), default=NEVER)


def lay_over(export: Export, dag: Dag) -> tuple[Run, list[str]]:
    """The run, and those of its notes that deserve a warning."""
    instances = sorted(export.instances, key=lambda instance: instance.state.start or NEVER)
    candidates = list(map(Names(dag).candidates, instances))
    narrow(dag, instances, candidates)
    by_candidates: dict[frozenset[str], list[Instance]] = {}
    for instance, ids in zip(instances, candidates, strict=True):
        by_candidates.setdefault(frozenset(ids), []).append(instance)
    strangers = {public_name(each) for each in by_candidates.pop(frozenset(), []) if not each.nested}
    states, ambiguous = _states(dag, by_candidates)

    if export.total is not None:
        repeated = {each.task for each in instances if each.repeated} | {task.id for task in dag.tasks if repeats(task)}
        states = {id: state for id, state in states.items() if id not in repeated}
    problems = list(_problems(export, dag, strangers, ambiguous))
    notes = [*problems, *export.remarks]
    absent = {task.id for task in dag.tasks if task.condition is None} - states.keys() - ambiguous
    if absent and export.total is None:
        notes.append(f"The export has no state for {listed(absent)}.")
    states = {task.id: states[task.id] for task in dag.tasks if task.id in states}
    path = _critical_path(dag, states) if export.total is None and not ambiguous else ()
    return Run(_title(export), states, path, tuple(notes)), problems


def _problems(export: Export, dag: Dag, strangers: set[str], ambiguous: set[str]) -> Iterator[str]:
    if export.total is not None:
        yield _truncated(export)
    if strangers:
        yield f"The run has tasks that {dag.id} {_LACKS[dag.status]}: {listed(strangers)}."
    if ambiguous:
        yield (
            f"The match is ambiguous for {listed(ambiguous)}: the export does not tell these calls apart, "
            "so they are not coloured. Give each call its own name."
        )
    if odd := {public_name(each) for each in export.instances if UNRECOGNISED in each.state.counts}:
        yield f"The state of {listed(odd)} is not one that dagdocs knows in {export.origin}."


def _states(dag: Dag, by_candidates: dict[frozenset[str], list[Instance]]) -> tuple[dict[str, TaskState], set[str]]:
    """The states by task id, and the tasks that cannot be told apart. Instances come by the tasks they may be of."""
    single = {task.id for task in dag.tasks if not repeats(task)}
    states: dict[str, TaskState] = {}
    ambiguous: set[str] = set()
    for ids, instances in by_candidates.items():
        ambiguous |= ids & states.keys()
        if len(ids) == 1 and (len(instances) == 1 or instances[0].task or not ids <= single):
            states[min(ids)] = roll_up([each.state for each in instances])
        elif ids <= single and len(ids) == len(instances) and len({each.state.counts for each in instances}) == 1:
            states |= dict.fromkeys(ids, TaskState(instances[0].state.counts))  # whichever is which, this is its state
        else:
            ambiguous |= ids
    return {id: state for id, state in states.items() if id not in ambiguous}, ambiguous


def _truncated(export: Export) -> str:
    count = len(export.instances)
    extent = (
        f"holds {count:,} of {export.total:,} task instances" if export.total else f"stops at {count:,}, a full page"
    )
    return (
        f"The reply is truncated: it {extent}, so some tasks are not coloured. "
        "Fetch the other pages with `offset`, and add them to the same file."
    )


def _title(export: Export) -> str:
    start = started(export)
    return export.title or (export.file.stem if start == NEVER else f"{start:%Y-%m-%d %H:%M:%S} UTC")


def _critical_path(dag: Dag, states: dict[str, TaskState]) -> tuple[str, ...]:
    """Back from the task that ended last, by way of whichever upstream task each had to wait for longest."""
    ends = {id: state.end for id, state in states.items() if state.end}
    if any(state.start and not state.end for state in states.values()):
        return ()  # it is still running
    upstream: dict[str, list[str]] = {}
    for edge in dag.edges:
        if edge.source in ends and edge.target in ends and ends[edge.source] <= ends[edge.target]:
            upstream.setdefault(edge.target, []).append(edge.source)
    feeding = {source for sources in upstream.values() for source in sources}
    path: dict[str, None] = {}
    choices = [id for id in ends if id not in feeding]
    while choices:
        last = max(choices, key=ends.__getitem__)
        path[last] = None
        choices = [id for id in upstream.get(last, ()) if id not in path]
    return tuple(reversed(path))
