"""Matches findings across two readings, wherever their code has moved."""

import re
from collections.abc import Iterable, Sequence

from dagdocs.diff.changes import DagChange
from dagdocs.diff.pairing import Pairing
from dagdocs.diff.unread import UnreadFiles
from dagdocs.model import Catalog, Finding

_PLACE = re.compile(r"(?<![\w./-])[\w./-]+\.(?:py|ya?ml)\b(?::\d+)?|\b(?:lines?|column) \d+")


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
        return finding.rule, finding.level, dag, tasks.get((dag, finding.task), finding.task), _gist(finding)

    pairing = Pairing(base.findings, head.findings)
    pairing.match(lambda f: (f.rule, f.level, f.file, f.dag, f.task, f.message))
    pairing.match(lambda f: (f.file, identity(f)))
    # Without a DAG, only the file says what a finding is about, so it follows a file that has moved and no other.
    stayed = set(base.files) & set(head.files)
    pairing.match(lambda f: (f.file if _dag(f) is None and f.file in stayed else None, identity(f)))

    removed = {c.dag.id for c in changes if c.change == "removed" and not c.renamed_to}
    unsure = {c.dag.id for c in changes if c.caveat and (c.unread or c.dag.status != "complete")}

    def is_fixed(finding: Finding) -> bool:
        if unread.after.get(finding.file) == "failed" or finding.dag in unsure:
            return False
        return finding.level == "error" or finding.dag not in removed

    return _ranked(pairing.new), _ranked(filter(is_fixed, pairing.old))


def _dag(finding: Finding) -> str | None:
    return None if finding.dag == finding.file else finding.dag  # a stand-in has its file's path for an id


def _gist(finding: Finding) -> str:
    """The message without places, and without the names that a rename changes."""
    message = _PLACE.sub("", finding.message)
    for name in filter(None, (finding.task, finding.dag)):
        message = message.replace(f"'{name}'", "").replace(f"`{name}`", "")
    return message


def _ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.rank, f.file, f.line, f.rule, f.message)))
