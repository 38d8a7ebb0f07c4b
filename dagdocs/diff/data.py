"""What happens to tables and objects: who starts or stops writing and reading them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs.diff.changes import Affected, DagChange, DataChange, DataShift
from dagdocs.diff.fields import body_differences, shows_data
from dagdocs.diff.impact import Sides
from dagdocs.lineage.data import DataIndex, DataUse
from dagdocs.model import FLOW_BODY, Catalog, Dag
from dagdocs.phrases import listing

NOT_IN_THE_BASE = "The base is a manifest that lists no tables or objects, so their use could not be compared."

_OLD = "\0"  # before a key, sets a DAG's old version apart from its new one
# By the change, and whether it is certain
_SHIFTS = {
    ("added", True): "now {} by",
    ("added", False): "now seen to be {} by",
    ("removed", True): "no longer {} by",
    ("removed", False): "no longer seen to be {} by",
}
_Uses = dict[tuple[DataUse, bool], list[str]]  # task ids, by what they use and whether they write it


class _Versions(NamedTuple):
    change: DagChange
    before: Dag | None
    after: Dag | None


def data_changes(sides: Sides) -> tuple[DataChange, ...]:
    """Those that lost their last writer come first, and then those whose writers differ."""
    compared = [each for each in _versions(sides) if _is_comparable(each)]
    if not compared:
        return ()
    # One index holds both sides, so that two spellings of a name are the same here as they are on the site.
    unread = [change.dag for change in sides.changes if change.unread]  # these may write what they wrote before
    index = DataIndex([*sides.head.dags.values(), *unread, *filter(None, (each.before for each in compared))])
    shifts: dict[DataUse, list[DataShift]] = defaultdict(list)
    for versions in compared:
        for use, shift in _shifts(versions, index):
            shifts[use].append(shift)
    found = (_data_change(use, shifts[use], sides) for use in index.uses.values() if use in shifts)
    return tuple(sorted(found, key=lambda each: (not each.lost_last_writer, not any(s.writes for s in each.shifts))))


def lacks_data(base: Catalog, head: Catalog) -> bool:
    """Whether the base never looked for data, of which the head has some."""
    never_looked = any(task.gaps is None for dag in base.dags for task in dag.tasks)
    return never_looked and any(task.reads or task.writes for dag in head.dags for task in dag.steps)


def happening(change: DataChange) -> str:
    """As in "now written by `a`; no longer read by `b`"."""
    dags = defaultdict(list)
    for shift in change.shifts:
        dags[_SHIFTS[shift.change, shift.certain].format("written" if shift.writes else "read")].append(shift.dag)
    parts = [f"{words} {listing(ids)}" for words, ids in dags.items()]
    return "; ".join(parts + ["no known writer is left"] * change.lost_last_writer)


def readers(change: DataChange) -> str:
    """What follows `happening`, as in ". Read by `c`"."""
    return f". Read by {listing([*change.readers.values()])}" if change.readers else ""


def dependence(affected: Affected) -> str:
    """As in "`sales` (via `mart.orders`)"."""
    return listing(affected.through) + (f" (via {listing(affected.reads, 3)})" if affected.reads else "")


def _versions(sides: Sides) -> Iterator[_Versions]:
    """A renamed DAG is one DAG here, since its data stays where it is."""
    for change in sides.changes:
        if not (change.unread or change.renamed_to):
            before, after = (change.dag, None) if change.change == "removed" else (sides.former(change), change.dag)
            yield _Versions(change, before and replace(before, key=_OLD + change.dag.key), after)


def _is_comparable(versions: _Versions) -> bool:
    tasks = [task for dag in (versions.before, versions.after) if dag for task in dag.steps]
    return all(map(shows_data, tasks)) and any(task.reads or task.writes for task in tasks)


def _shifts(versions: _Versions, index: DataIndex) -> Iterator[tuple[DataUse, DataShift]]:
    change, before, after = versions
    was, now = _uses(before, index), _uses(after, index)
    reworked = (t for t in change.tasks if t.change != "changed" or any(d.aspect != "setting" for d in t.differences))
    touched = {id for each in reworked for id in (each.task.id, each.renamed_from)}
    if before and after and body_differences(before, after):
        touched.add(FLOW_BODY)
    for uses, others, other in ((now, was, before), (was, now, after)):
        # An absence proves nothing where a gap may hide the same use: in the same task, or in one with other work.
        with_gaps = {task.id for task in other.steps if task.gaps} if other else set()
        is_whole = other is None or (other.status == "complete" and with_gaps.isdisjoint(touched))
        for (use, writes), tasks in uses.items():
            if (use, writes) not in others:
                certain = is_whole and with_gaps.isdisjoint(tasks)
                dag = change.dag
                yield use, DataShift(dag.id, dag.key, "added" if uses is now else "removed", writes, (*tasks,), certain)


def _uses(dag: Dag | None, index: DataIndex) -> _Uses:
    """A name that is mostly holes says nothing of what is used, and is left out."""
    uses: _Uses = defaultdict(list)
    if dag is None:
        return uses
    for task in dag.steps:
        for writes, listed in ((True, task.writes), (False, task.reads)):
            for use in dict.fromkeys(index.find(dag.key, data) for data in listed):
                if not use.vague:
                    uses[use, writes].append(task.id)
    return uses


def _has_writer(use: DataUse) -> bool:
    return any(not access.dag.startswith(_OLD) for source in use.fed_by for access in source.writers)


def _data_change(use: DataUse, shifts: list[DataShift], sides: Sides) -> DataChange:
    dags = sides.head.dags
    writing = [shift for shift in shifts if shift.writes]
    # Those who read a whole folder miss nothing as long as something is written there.
    is_written = all(map(_has_writer, [target for target in use.feeds if target.readers] or [use]))
    is_lost = bool(writing) and not is_written and all(shift.certain for shift in writing)
    keys = {access.dag for target in use.feeds for access in target.readers} if writing else set()
    readers = {key: dags[key].id for key in sorted(keys) if key in dags}
    return DataChange(use.kind, use.label, tuple(shifts), readers, is_lost)
