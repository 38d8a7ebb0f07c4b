"""Matches findings across two readings, wherever their code has moved."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from dagdocs import causes
from dagdocs.diff.changes import DagChange
from dagdocs.diff.pairing import Pairing
from dagdocs.diff.unread import UnreadFiles
from dagdocs.model import Catalog, Finding

_PLACE = re.compile(r"(?<![\w./-])[\w./-]+\.(?:py|ya?ml)\b(?::\d+)?|\b(?:lines?|column) \d+")
_NAMESAKE = re.compile(r"\++(?=`|$)")  # marks the later ones of tasks with the same unknown id


def compare_findings(
    base: Catalog, head: Catalog, changes: Sequence[DagChange], unread: UnreadFiles
) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """The new findings and the fixed ones."""
    dags: dict[str | None, str] = {c.renamed_from: c.dag.id for c in changes if c.renamed_from}
    tasks: dict[tuple[str | None, str | None], str] = {
        (c.dag.id, task.renamed_from): task.task.id for c in changes for task in c.tasks if task.renamed_from
    }

    def identity(finding: Finding) -> tuple[str | None, ...]:
        dag = _dag(finding)
        dag = dags.get(dag, dag)
        task = tasks.get((dag, finding.task), finding.task)
        return finding.rule, finding.level, dag, _NAMESAKE.sub("", task or ""), _gist(finding)

    pairing = Pairing(base.findings, head.findings)
    pairing.match(lambda f: (f.rule, f.level, f.file, f.dag, f.task, f.message))
    pairing.match(lambda f: (f.file, identity(f)))
    # Without a DAG, only the file says what a finding is about, so it follows a file that has moved and no other.
    stayed = set(base.files) & set(head.files)
    pairing.match(lambda f: (f.file if _dag(f) is None and f.file in stayed else None, identity(f)))
    # A finding whose level was lowered is neither new nor fixed.
    pairing.guess(lambda f: (f.rule, f.file, f.dag, f.task, f.message), check=lambda old, new: old.rank < new.rank)

    removed = {c.dag.id for c in changes if c.change == "removed" and not c.renamed_to}
    unsure = {c.dag.id for c in changes if c.caveat and (c.unread or c.dag.status != "complete")}

    def is_fixed(finding: Finding) -> bool:
        if unread.after.get(finding.file) == "failed":
            return False
        if finding.is_load_failure:
            return True
        return finding.dag not in unsure and (finding.level == "error" or finding.dag not in removed)

    new = _without_inherited(pairing.new, head, base)
    fixed = _without_inherited(list(filter(is_fixed, pairing.old)), base, head)
    return causes.merged(_ranked(new), head.dags), causes.merged(_ranked(fixed), base.dags)


def _without_inherited(findings: list[Finding], side: Catalog, other: Catalog) -> list[Finding]:
    """Leaves out the findings of one side whose cause is in shared code that is just as faulty on the other."""
    if not any(finding.is_shared for finding in findings):
        return findings
    ours, theirs = _faulty_lines(side), _faulty_lines(other)
    return [each for each in findings if not each.is_shared or len(ours[_fault(each)]) > len(theirs[_fault(each)])]


def _faulty_lines(catalog: Catalog) -> dict[Hashable, set[int]]:
    lines: dict[Hashable, set[int]] = defaultdict(set)
    for finding in catalog.findings:
        lines[_fault(finding)].add(finding.origin.line)
    return lines


def _fault(finding: Finding) -> Hashable:
    """What is wrong in a file, on whatever line. A doubt's message tells of its effect, which differs by DAG."""
    return finding.rule, finding.level, finding.origin.file, finding.remedy if finding.is_doubt else _gist(finding)


def _dag(finding: Finding) -> str | None:
    return None if finding.dag == finding.file else finding.dag  # a stand-in has its file's path for an id


def _gist(finding: Finding) -> str:
    """The message without places, and without the names that a rename changes."""
    return _NAMESAKE.sub("", _PLACE.sub("", causes.gist(finding)))


def _ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.rank, f.file, f.line, f.rule, f.message)))
