"""An export laid over a DAG: the state of each task for which that is certain, and notes on the rest."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from dagdocs.model import Dag, Run, TaskState, roll_up
from dagdocs.phrases import listing
from dagdocs.runs.matching import Names, narrow, public_name, repeats
from dagdocs.runs.records import UNRECOGNISED, Export, Instance

NEVER = datetime.min.replace(tzinfo=UTC)
_MAX_NAMES = 8


def listed(names: Collection[str]) -> str:
    return listing(sorted(names), _MAX_NAMES, str)


def started(export: Export) -> datetime:
    return min((time for each in export.instances if (time := each.state.start or each.state.end)), default=NEVER)


def lay_over(export: Export, dag: Dag) -> tuple[Run, list[str]]:
    """The run, and those of its notes that deserve a warning."""
    instances = sorted(export.instances, key=lambda instance: instance.state.start or NEVER)
    candidates = list(map(Names(dag).candidates, instances))
    narrow(dag, instances, candidates)
    classes: dict[frozenset[str], list[Instance]] = {}
    for instance, ids in zip(instances, candidates, strict=True):
        classes.setdefault(frozenset(ids), []).append(instance)
    strangers = {public_name(each) for each in classes.pop(frozenset(), []) if not each.nested}
    states, unclear = _states(dag, classes)

    if export.total is not None:
        partial = {each.task for each in instances if each.repeated} | {task.id for task in dag.tasks if repeats(task)}
        states = {id: state for id, state in states.items() if id not in partial}
    problems = list(_problems(export, dag, strangers, unclear))
    notes = [*problems, *export.remarks]
    absent = {task.id for task in dag.tasks if task.condition is None} - states.keys() - unclear
    if absent and export.total is None:
        notes.append(f"The export has no state for {listed(absent)}.")
    states = {task.id: states[task.id] for task in dag.tasks if task.id in states}
    path = _critical_path(dag, states) if export.total is None and not unclear else ()
    return Run(_title(export), states, path, tuple(notes)), problems


def _problems(export: Export, dag: Dag, strangers: set[str], unclear: set[str]) -> Iterator[str]:
    if export.total is not None:
        yield _truncated(export)
    if strangers:
        cause = "no longer has" if dag.status == "complete" else "is not known to have, as it was not read in full"
        yield f"The run has tasks that {dag.id} {cause}: {listed(strangers)}."
    if unclear:
        yield (
            f"The match is ambiguous for {listed(unclear)}: the export does not tell these calls apart, "
            "so they are not coloured. Give each call its own name."
        )
    if odd := {public_name(each) for each in export.instances if UNRECOGNISED in each.state.counts}:
        yield f"The state of {listed(odd)} is not one that dagdocs knows in {export.origin}."


def _states(dag: Dag, classes: dict[frozenset[str], list[Instance]]) -> tuple[dict[str, TaskState], set[str]]:
    """`classes` holds the instances by the tasks that they may belong to."""
    single = {task.id for task in dag.tasks if not repeats(task)}
    states: dict[str, TaskState] = {}
    unclear: set[str] = set()
    for ids, instances in classes.items():
        unclear |= ids & states.keys()
        if len(ids) == 1 and (len(instances) == 1 or instances[0].task or not ids <= single):
            states[min(ids)] = roll_up([each.state for each in instances])
        elif ids <= single and len(ids) == len(instances) and len({each.state.counts for each in instances}) == 1:
            states |= dict.fromkeys(ids, TaskState(instances[0].state.counts))  # whichever is which, this is its state
        else:
            unclear |= ids
    return {id: state for id, state in states.items() if id not in unclear}, unclear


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
        path[last := max(choices, key=ends.__getitem__)] = None
        choices = [id for id in upstream.get(last, ()) if id not in path]
    return tuple(reversed(path))
