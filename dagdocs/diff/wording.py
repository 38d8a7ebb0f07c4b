"""The words that every format shares. Between backticks stands a name from the repository."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from dagdocs import schedules
from dagdocs.diff.changes import DagChange, Diff, Difference, Edit
from dagdocs.frameworks import Nouns, nouns
from dagdocs.model import Change, Schedule
from dagdocs.phrases import listing, plural

SYMBOLS: dict[Change, str] = {"added": "+", "removed": "\N{MINUS SIGN}", "changed": "~"}

UNEXPLAINED = (
    "Their effect on the DAGs that use them could be neither shown nor ruled out. Read these files' own diffs."
)

_ORDER = ("added", "removed", "renamed", "changed")
_EXCERPT = 100  # characters
_MOST_EXCERPTS = 6  # in a sentence
_MOST_COMPARED = 2000  # pieces; comparing them can take quadratic time
_PIECE = re.compile(r"(?<=[,;] )")


def headline(diff: Diff) -> str:
    """The whole diff in a sentence."""
    levels = Counter(finding.level for finding in diff.new_findings)
    figures = [
        (len(diff.risks), "risk"),
        (levels["error"], "new error"),
        (levels["warning"], "new warning"),
        (len(diff.fixed_findings), "fixed finding"),
    ]
    dags = _tally((change.change for change in diff.dags), diff.nouns.one, diff.nouns.many)
    if diff.unexplained:
        figures.insert(0, (len(diff.unexplained), "unexplained edit"))
    nothing = "" if diff.unexplained else "No DAG changes" + " in what was compared" * bool(diff.notes)
    parts = [dags or nothing, *(plural(number, noun) for number, noun in figures if number)]
    if diff.downstream:
        affected = nouns(each.dag for each in diff.downstream)
        parts.append(plural(len(diff.downstream), f"downstream {affected.one}", f"downstream {affected.many}"))
    return "; ".join(filter(None, parts)) + "."


def edited(edit: Edit) -> str:
    """What happened in a file, as in "`fetch` changed"."""
    if not edit.names:
        return edit.change
    is_short = len(edit.names) <= 4  # else the listing already ends in "and 5 more"
    return listing(edit.names, 4) + (" and other code changed" if edit.has_other and is_short else " changed")


def users(edit: Edit, called: Nouns) -> str:
    """As in "52 DAGs run it"."""
    is_one = len(edit.dags) == 1
    dags = listing([*edit.dags.values()]) if is_one else called.count(len(edit.dags))
    if edit.is_possible:
        now, past = ("run", "have run") if edit.relation == "run" else ("use", "have used")
        return f"{dags} may {past if edit.change == 'removed' else now} it, through an unknown dbt selection"
    if edit.relation == "defined":
        return f"it {'defined' if edit.change == 'removed' else 'defines'} {dags}"
    if edit.change == "removed":
        return f"{dags} {'ran' if edit.relation == 'run' else 'used'} it"
    return f"{dags} {'run' if edit.relation == 'run' else 'use'}{'s' * is_one} it"


def only_runs_edits(change: DagChange) -> bool:
    """Whether all that differs is code, of which the list of edits says more."""
    differences = (*change.differences, *(each for task in change.tasks for each in task.differences))
    is_plain = change.change == "changed" and not (change.edges or change.unseen or change.unread or reshapes(change))
    return is_plain and all(each.aspect in ("code", "template") and not each.before for each in differences)


def alike(diff: Diff) -> list[list[DagChange]]:
    """The DAGs of which there is more to say than the edits do. Those that change in the same way share a list."""
    listed = {key for edit in diff.edits if len(edit.dags) > 1 for key in edit.dags}
    groups: dict[object, list[DagChange]] = defaultdict(list)
    for change in diff.dags:
        if not (change.dag.key in listed and only_runs_edits(change)):
            groups[change.dag.key if is_whole(change) else tuple(details(change))].append(change)
    return list(groups.values())


def reshapes(change: DagChange) -> bool:
    return bool(change.edges) or any(task.change != "changed" or task.renamed_from for task in change.tasks)


def summary(change: DagChange) -> str:
    """One DAG's changes in a phrase."""
    if change.renamed_to:
        return f"probably renamed to `{change.renamed_to}`"
    if change.unread:
        return "no longer loads" if change.dag.status == "failed" else "could not be read"
    if is_whole(change):
        return plural(len(change.tasks), "task")
    kinds = ("renamed" if task.renamed_from else task.change for task in change.tasks)
    altered = dict.fromkeys(_brief(each) for task in change.tasks for each in task.differences)
    parts = [
        change.renamed_from and f"probably renamed from `{change.renamed_from}`",
        change.differences and listing([_brief(each) for each in change.differences]),
        _tally(kinds, "task") + (f" ({listing(list(altered), 3)})" if altered else ""),
        _tally((edge.change for edge in change.edges), "edge"),
    ]
    return "; ".join(part for part in parts if isinstance(part, str) and part) or "partial, so there may be changes"


def _brief(difference: Difference) -> str:
    return "code" if difference.aspect == "code" else difference.name


def is_whole(change: DagChange) -> bool:
    """Whether all of the DAG came or went, so that listing its parts says nothing."""
    return change.change != "changed" and not change.renamed_from


def label(*alike: Difference) -> str:
    """What differs. Several differences must have the same aspect."""
    aspect, names = alike[0].aspect, listing([difference.name for difference in alike], 20)
    if aspect == "setting":
        return names
    if aspect == "code":
        return f"code of {names}"
    if len(alike) > 1:
        return f"{aspect}s {names}"
    return f"{aspect} {names}" + (f" at {listing(alike[0].keys, 20)}" if alike[0].keys else "")


def schedule(schedule: Schedule) -> str:
    if schedule.kind == "unknown":
        return "unknown"
    return schedules.describe(schedule) + (f" [{'; '.join(schedule.crons)}]" if schedule.crons else "")


def shared_differences(change: DagChange) -> list[tuple[list[Difference], tuple[str, ...]]]:
    """Differences with the tasks that have them, as one edit often reaches many. Those without values share a line."""
    tasks: dict[Difference, list[str]] = defaultdict(list)
    for task in change.tasks:
        for difference in task.differences:
            tasks[difference].append(task.task.id)
    lines: dict[tuple[object, tuple[str, ...]], list[Difference]] = defaultdict(list)
    for each, ids in tasks.items():
        likeness = each if each.before or each.after or each.keys else (each.aspect, each.change)
        lines[likeness, tuple(ids)].append(each)
    return [(alike, ids) for (_, ids), alike in lines.items()]


def details(change: DagChange) -> Iterator[str]:
    """A line for each thing that there is to say about a DAG."""
    if change.caveat:
        yield change.caveat
    if is_whole(change):
        yield f"In `{change.dag.file}`, schedule: `{schedule(change.dag.schedule)}`"
        return
    if change.renamed_from:
        yield f"Probably renamed from `{change.renamed_from}`"
    yield from map(_sentence, change.differences)
    for each in change.tasks:
        if each.renamed_from:
            yield f"Task `{each.renamed_from}` is probably renamed to `{each.task.id}`"
        elif each.change != "changed":
            yield f"{each.change.title()} task `{each.task.id}` (`{each.task.operator}`)"
    for alike, tasks in shared_differences(change):
        named = alike[0].aspect == "code" and tasks == (alike[0].name,)
        yield _sentence(*alike) + ("" if named else f", in {listing(tasks)}")
    for edge in change.edges:
        ends = f"{edge.change.title()} edge `{edge.edge.source}` → `{edge.edge.target}`"
        yield ". ".join([ends, *map(_sentence, edge.differences)])


def _sentence(*alike: Difference) -> str:
    pairs = places(alike[0])
    more = len(pairs) - _MOST_EXCERPTS
    values = "; ".join(pairs[:_MOST_EXCERPTS]) + (f"; and {plural(more, 'more place')}" if more > 0 else "")
    return f"{alike[0].change.title()} {label(*alike)}" + (f": {values}" if values else "")


def places(difference: Difference) -> list[str]:
    """A phrase for each place where the values differ."""

    def phrase(old: str, new: str) -> str:
        if difference.before and difference.after and not (old and new):
            return f"{SYMBOLS['added' if new else 'removed']} `{old or new}`"
        return " → ".join(f"`{value}`" if value else "not set" for value in (old, new))

    return [phrase(*pair) for pair in _excerpts(difference)]


def _excerpts(difference: Difference) -> list[tuple[str, str]]:
    """Before and after, for each place that differs. Long values are compared by line, or else by item."""
    old, new = difference.before or "", difference.after or ""
    if not (old and new) or (max(len(old), len(new)) <= _EXCERPT and "\n" not in old + new):
        return [_excerpt(old, new)] if old or new else []
    was, now = (text.splitlines() if "\n" in old + new else _PIECE.split(text) for text in (old, new))
    if max(len(was), len(now)) > _MOST_COMPARED:
        return [_excerpt(old, new)]
    found: list[tuple[str, str]] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        if kind == "replace" and end - start == new_end - new_start:
            found += map(_excerpt, was[start:end], now[new_start:new_end])
        elif kind != "equal":
            found.append(_excerpt(" ".join(was[start:end]), " ".join(now[new_start:new_end])))
    return [pair for pair in found if pair[0] != pair[1]] or [_excerpt(old, new)]


def _excerpt(before: str, after: str) -> tuple[str, str]:
    """Both values on one line each, cut down to where they begin to differ."""
    old, new = (" ".join(value.replace("`", "'").split()) for value in (before, after))
    same = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(0, same - _EXCERPT // 4) if max(len(old), len(new)) > _EXCERPT else 0
    old, new = (("…" if start else "") + clip(value[start:], _EXCERPT) if value else "" for value in (old, new))
    return old, new


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _tally(kinds: Iterable[str], one: str, many: str | None = None) -> str:
    """As in "2 tasks added, 1 removed": only the first figure has the noun."""
    counts = Counter(kinds)
    parts: list[str] = []
    for kind in _ORDER:
        if counts[kind]:
            figure = counts[kind] if parts else plural(counts[kind], one, many)
            parts.append(f"{figure} {kind}")
    return ", ".join(parts)
