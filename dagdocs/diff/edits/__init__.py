"""Accounts for every edit of something that a DAG uses: it is tied to a change, harmless, or unexplained.

The readings say what differs in the DAGs. The two versions of each edited file say why, and what the readings missed.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from dagdocs.diff.changes import Accounts, DagChange, Difference, Edit, TaskChange
from dagdocs.diff.dags import pair_dags
from dagdocs.diff.edits import essence
from dagdocs.diff.edits.touches import Pair, Touch, Touches
from dagdocs.diff.edits.usage import Parser, Side, dbt_files, files_of, possible_dbt_files
from dagdocs.diff.pairing import with_ids_of
from dagdocs.diff.unread import unread_files
from dagdocs.frameworks import stand_in
from dagdocs.model import Catalog, Change, Task
from dagdocs.readers import Reading
from dagdocs.readers.patterns import Pattern
from dagdocs.settings import Settings
from dagdocs.sources import Sources

Version = tuple[Reading, Sources, Settings]

EXCLUDED_FILE = "an excluded file"
DBT_FILE = "a dbt model"  # its name is that of a table


class Edits:
    def __init__(self, base: Version, head: Version, listed: Collection[str]) -> None:
        """`listed` are the files that git takes for edited."""
        parser = Parser()
        self._base, self._head = Side(*base, parser), Side(*head, parser)
        self._touches = Touches(self._base, self._head, listed)
        self._is_clean = not listed and base[0].answers == head[0].answers
        self._doubted = {each.file for side in (base, head) for each in side[0].catalog.findings if each.is_doubt}
        self._hidden_dbt: set[str] = set()

    def account(self, base: Catalog, head: Catalog, seen: list[DagChange]) -> Accounts:
        """`seen` is what differs between the readings."""
        if self._is_clean:
            return Accounts(seen)
        changes = {change.dag.key: change for change in seen}
        pairs = dict(_pairs(base, head, seen))
        touched = _without_guesses({key: self._touches.of_dag(pair) for key, pair in pairs.items()})
        run: set[tuple[str, Touch]] = set()
        for key, pair in pairs.items():
            if pair.before and pair.after and (touched[key] or key in changes):
                change, running = self._completed(pair, changes.pop(key, None), touched[key])
                changes |= {key: change} if change else {}
                run |= {(key, touch) for touch in running}
            if not self._head.settings.show_data:
                self._hidden_dbt |= {file for task in pair.tasks for file in dbt_files(task) | possible_dbt_files(task)}

        # Unlike a guess, these hold even where another DAG is seen to run the same file.
        possible = {key: self._touches.of_unknown_selections(pair) for key, pair in pairs.items() if all(pair)}
        shown = {touch[:2] for key in changes for touch in _explained(touched.get(key, set()))}
        open_: dict[str, set[Touch]] = {}
        for key, pair in pairs.items():
            if key not in changes and (left := self._unaccounted(pair, touched[key], shown) - possible.get(key, set())):
                if self._is_sure(pair) and (values := sorted({t.name or t.file for t in left if t.literals})):
                    differences = (Difference("code", self._shown(name), "changed") for name in values)
                    changes[key] = DagChange("changed", pair.dag, differences=tuple(differences))
                else:
                    open_[key] = left
        tied = {}
        for key in changes.keys() & pairs.keys():
            if changes[key].renamed_to:  # the DAG with the new id stands for both
                continue
            unread = set(filter(_shows_in_no_reading, touched[key]))
            tied[key] = touched[key] - unread or self._any_edit(pairs[key])
            open_[key] = unread if all(pairs[key]) else set()
        possible = {key: touches - tied.get(key, set()) for key, touches in possible.items()}
        unexplained = (*self._entries(open_, pairs, run), *self._possible_entries(possible, pairs))
        return Accounts(list(changes.values()), self._entries(tied, pairs, run), unexplained)

    def _completed(
        self, pair: Pair, change: DagChange | None, touches: set[Touch]
    ) -> tuple[DagChange | None, set[Touch]]:
        """The change with the tasks that run something edited, and without what only harmless edits made differ."""
        before, after = pair
        assert before and after
        if not touches and change and self._touches.is_same_reading(before, after) and _is_digests_only(change):
            return None, set()
        if not touches and change and "failed" in (before.status, after.status):
            change = _without_lost_values(change)
        change = change or DagChange("changed", after)
        was = {task.id: task for task in with_ids_of(after, before).tasks}
        tasks = {each.task.id: each for each in change.tasks}
        running: set[Touch] = set()
        for task in (task for task in after.tasks if task.id in was):
            own = self._touches.of_task(pair, was[task.id], task) & touches
            running |= own
            known = tasks.get(task.id, TaskChange("changed", task))
            differences = [each for each in known.differences if not self._is_harmless(each)]
            differences += self._further(was[task.id], task, differences, own)
            tasks[task.id] = replace(known, differences=tuple(differences))
            if not differences:
                del tasks[task.id]
        dates = {touch.name for touch in touches if touch.use == "date"} - {each.name for each in change.differences}
        of_dates = (Difference("setting", name, "changed") for name in sorted(dates))
        change = replace(change, tasks=tuple(tasks.values()), differences=(*change.differences, *of_dates))
        if after.inferred:
            body = self._touches.of_body(before, after) & touches
            if body and _is_empty(change):
                change = replace(change, differences=(Difference("code", after.id, "changed"),))
            running |= body
        return None if _is_empty(change) else change, running

    def _is_harmless(self, difference: Difference) -> bool:
        is_template = difference.aspect == "template" and difference.change == "changed"
        return is_template and self._touches.is_edited(difference.name) and not self._touches.matters(difference.name)

    def _further(self, before: Task, after: Task, known: list[Difference], own: set[Touch]) -> Iterator[Difference]:
        if not known and any(touch.use == "definition" for touch in own):
            yield Difference("code", after.function or after.operator, "changed")
        old, new = dbt_files(before), dbt_files(after)
        files = {touch.file for touch in own if touch.use == "file"} - {each.name for each in known}
        if not known:
            files |= {file for file in old.keys() | new.keys() if old.get(file) != new.get(file)}
        hides = not self._head.settings.show_data
        for name in sorted({DBT_FILE if hides and file in old | new else self._shown(file) for file in files}):
            yield Difference("code", name, "changed")
        for touch in sorted(touch for touch in own if touch.use == "variable"):
            yield Difference("setting", f"Variable {touch.name}", "changed")

    def _unaccounted(self, pair: Pair, touches: set[Touch], shown: set[tuple[str, str]]) -> set[Touch]:
        """Of a DAG in which nothing differs. An edit that shows in another DAG has an effect that would show here."""
        if not all(dag and dag.status == "complete" for dag in pair):
            return touches
        left = {touch for touch in touches if touch[:2] not in shown}
        is_code = bool(left) and all(touch.use == "definition" and touch.literals != "replaced" for touch in left)
        return set() if is_code and self._is_sure(pair) and self._touches.is_rearranged(pair) else left

    def _is_sure(self, pair: Pair) -> bool:
        return all(dag and dag.status == "complete" and dag.file not in self._doubted for dag in pair)

    def _any_edit(self, pair: Pair) -> set[Touch]:
        """The cause of a change that no definition explains, such as that of a docstring."""
        files = self._touches.opened(pair)
        own = files & {pair.dag.file}
        return {Touch(file, "", "file") for file in own or set(filter(self._touches.matters, files)) or files}

    def _entries(
        self, touched: dict[str, set[Touch]], pairs: dict[str, Pair], run: set[tuple[str, Touch]]
    ) -> tuple[Edit, ...]:
        """One for each file; those with the most DAGs first."""
        by_file: dict[str, list[tuple[str, Touch]]] = defaultdict(list)
        for key in sorted(touched):
            for touch in touched[key]:
                shown = EXCLUDED_FILE if self._may_be_a_neighbours(touch.file, pairs[key]) else self._shown(touch.file)
                by_file[shown].append((key, touch))
        entries = []
        for file, uses in by_file.items():
            dags = {key: pairs[key].dag.id for key, _ in uses}
            edit = Edit(file, "changed", dags)
            if all(pairs[key].dag.file == file for key in dags):
                edit = replace(edit, relation="defined")
            elif {key for key, _ in run.intersection(uses)} == dags.keys():
                edit = replace(edit, relation="run")
            if file == uses[0][1].file:
                edit = replace(edit, change=self._change(file), is_named=True)
            # A function may have the name of the excluded DAG that its file defines.
            if edit.is_named and edit.change == "changed" and file not in self._homes():
                ordered = sorted({touch for _, touch in uses}, key=lambda touch: (touch.line or 1e9, touch.name))
                names = dict.fromkeys("" if self._names_excluded(touch.name) else touch.name for touch in ordered)
                edit = replace(edit, names=tuple(filter(None, names)), line=ordered[0].line, has_other="" in names)
            entries.append(edit)
        return tuple(sorted(entries, key=lambda edit: (-len(edit.dags), edit.file)))

    def _possible_entries(self, touched: dict[str, set[Touch]], pairs: dict[str, Pair]) -> list[Edit]:
        nodes = {key: {file for task in pairs[key].tasks for file in possible_dbt_files(task)} for key in touched}
        run = {(key, touch) for key, touches in touched.items() for touch in touches if touch.file in nodes[key]}
        return [replace(edit, is_possible=True) for edit in self._entries(touched, pairs, run)]

    def _change(self, file: str) -> Change:
        if not self._base.sources.kind(file):
            return "added"
        return "changed" if self._head.sources.kind(file) else "removed"

    def _homes(self) -> frozenset[str]:
        return self._base.reading.excluded.homes | self._head.reading.excluded.homes

    def _may_be_a_neighbours(self, file: str, pair: Pair) -> bool:
        """Whether it may have been opened only for an excluded DAG that the same file defines."""
        if pair.dag.file not in self._homes() or file.endswith(".py"):
            return False
        return not any(file in files_of(task) for task in pair.tasks)

    def _names_excluded(self, name: str) -> bool:
        return any(side.reading.excluded.is_named_in(name) for side in (self._base, self._head))

    def _shown(self, file: str) -> str:
        """What to call a file."""
        is_published = file in self._head.reading.catalog.files
        is_excluded = any(Pattern(written).matches_file(file) for written in self._base.settings.exclude)
        if is_excluded or (self._names_excluded(file) and not is_published):
            return EXCLUDED_FILE
        return DBT_FILE if file in self._hidden_dbt else file


def _pairs(base: Catalog, head: Catalog, changes: list[DagChange]) -> Iterator[tuple[str, Pair]]:
    """By the key that the DAG has in the diff. A file that may hide DAGs stands for them."""
    pairing = pair_dags(base, head)
    yield from ((after.key, Pair(before, after)) for before, after in pairing.pairs)
    old = {dag.id: dag for dag in pairing.old}
    for change in changes:
        if change.change == "added":
            yield change.dag.key, Pair(old.get(change.renamed_from or ""), change.dag)
        elif change.change == "removed" or change.unread:
            yield change.dag.key, Pair(change.dag, None)
    shown = {dag.file for dag in head.dags if not dag.stand_in}
    shown |= {change.dag.file for change in changes if change.unread}  # its former DAGs report the edit
    for file, status in unread_files(head).items():
        if file not in shown:
            dag = replace(stand_in(file, _framework(head, file), status), key=file)
            yield file, Pair(dag if file in base.files else None, dag)


def _framework(catalog: Catalog, file: str) -> str:
    beside = (dag for dag in catalog.dags if posixpath.dirname(dag.file) == posixpath.dirname(file))
    return next((dag.framework for dag in (*beside, *catalog.dags)), "airflow")


def _without_guesses(touched: dict[str, set[Touch]]) -> dict[str, set[Touch]]:
    """What some DAG is seen to use is not also put down to the DAGs that only might use it."""
    sure = {touch[:2] for each in touched.values() for touch in each if touch.use not in ("decorated", "named")}
    files = {(file, "") for file, _ in sure}
    ruled_out = {"decorated": sure, "named": files}
    return {key: {t for t in each if t[:2] not in ruled_out.get(t.use, ())} for key, each in touched.items()}


def _shows_in_no_reading(touch: Touch) -> bool:
    """So no other change of the DAG explains it. A named one with a name is a pin, or an export of Variables."""
    return touch.use == "plugin" or (touch.use == "named" and bool(touch.name))


def _explained(touches: set[Touch]) -> Iterator[Touch]:
    """The edits whose effect a DAG's change shows. Where code in several files changed, it may be any one's."""
    is_alone = len({touch.file for touch in touches}) == 1
    return (touch for touch in touches if touch.use in ("file", "variable") or (is_alone and touch.use == "definition"))


def _is_empty(change: DagChange) -> bool:
    return change.change == "changed" and not (change.differences or change.tasks or change.edges or change.unseen)


def _without_lost_values(change: DagChange) -> DagChange:
    """Of a DAG whose code is the same, and fails on one side, as with another version of Airflow.

    What comes from a failed import is unknown there, which is no change of its arguments or tasks.
    """
    settings = (each for each in change.differences if each.aspect == "setting")
    differences = tuple(each for each in settings if each.name not in ("alerts", "variables"))
    tasks = tuple(each for each in change.tasks if each.change != "changed" or each.renamed_from)
    return replace(change, differences=differences, tasks=tasks)


def _is_digests_only(change: DagChange) -> bool:
    """Digests also differ after a harmless edit, such as a comment in a query, or a method that nothing calls."""
    if change.change != "changed" or change.edges or change.unseen:
        return False
    if any(task.change != "changed" or task.renamed_from for task in change.tasks):
        return False
    differences = (*change.differences, *(each for task in change.tasks for each in task.differences))
    return all(each.aspect != "setting" and each.change == "changed" and _says_the_same(each) for each in differences)


def _says_the_same(difference: Difference) -> bool:
    return essence.of_text(difference.before or "") == essence.of_text(difference.after or "")
