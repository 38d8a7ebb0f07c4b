"""A diff as JSON, and as plain text for a terminal."""

from collections.abc import Iterator
from textwrap import wrap
from typing import Any

import msgspec

from dagdocs import causes
from dagdocs.diff import data, wording
from dagdocs.diff.changes import DagChange, DataChange, Diff, Edit
from dagdocs.diff.wording import SYMBOLS
from dagdocs.model import Finding
from dagdocs.phrases import capital, one_line, plural

_WIDTH = 110


def as_json(diff: Diff) -> str:
    """Fields are named one by one, since DAGs and tasks also hold private ones."""
    document = {
        "version": 1,
        "base": diff.base,
        "risks": diff.risks,
        "dags": [_dag_json(change) for change in diff.dags],
        "edits": [_edit_json(edit) for edit in diff.edits],
        "unexplained": [_edit_json(edit) for edit in diff.unexplained],
        "findings": {"new": diff.new_findings, "fixed": diff.fixed_findings},
        "data": [_data_json(each) for each in diff.data],
        "downstream": [
            {"id": a.dag.id, "owners": a.dag.owners, "through": a.through} | _present(reads=a.reads)
            for a in diff.downstream
        ],
        "notes": diff.notes,
    }
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def _dag_json(change: DagChange) -> dict[str, Any]:
    dag = change.dag
    tasks = [
        {"id": t.task.id, "change": t.change, "operator": t.task.operator}
        | _present(renamed_from=t.renamed_from, differences=t.differences)
        for t in change.tasks
    ]
    edges = [
        {"from": e.edge.source, "to": e.edge.target, "change": e.change} | _present(differences=e.differences)
        for e in change.edges
    ]
    return (
        {"id": dag.id, "change": change.change, "key": dag.key, "file": dag.file, "owners": dag.owners}
        | _present(renamed_from=change.renamed_from, renamed_to=change.renamed_to)
        | _present(caveat=change.caveat, unseen=change.unseen)
        | {"differences": change.differences, "tasks": tasks, "edges": edges}
    )


def _edit_json(edit: Edit) -> dict[str, Any]:
    named = {"file": edit.file, "change": edit.change, "dags": sorted(edit.dags.values())}
    return named | _present(names=edit.names, line=edit.line, possible=edit.is_possible)


def _data_json(change: DataChange) -> dict[str, Any]:
    return msgspec.structs.asdict(change) | {"readers": [*change.readers.values()]}


def _present(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def as_text(diff: Diff) -> str:
    sections = {
        "Risks": [f"! {risk.message}" for risk in diff.risks],
        "Edits": [line for edit in diff.edits for line in _edit_lines(edit, diff)],
        "Unexplained edits": [line for edit in diff.unexplained for line in _edit_lines(edit, diff)],
        capital(diff.nouns.many): list(_dags_lines(diff)),
        "Data": [f"{each.name}: {data.happening(each)}{data.readers(each)}" for each in diff.data],
        "New findings": [_finding(finding) for finding in diff.new_findings],
        "Fixed findings": [_finding(finding) for finding in diff.fixed_findings],
        "Downstream": [
            f"{each.dag.id} ({', '.join(each.dag.owners) or 'no owner'}), through {data.dependence(each)}"
            for each in diff.downstream
        ],
    }
    lines = [f"Compared with {diff.base}.", wording.headline(diff), *diff.notes]
    for title, body in sections.items():
        if body:
            lines += ["", title, *(f"  {line}" for line in body)]
    return "\n".join(map(one_line, lines))


def _edit_lines(edit: Edit, diff: Diff) -> Iterator[str]:
    place = f"{edit.file}:{edit.line}" if edit.line else edit.file
    yield f"{place}: {wording.edited(edit)}; {wording.users(edit, diff.nouns)}"
    if len(edit.dags) > 1:
        yield from (f"    {line}" for line in wrap(", ".join(edit.dags.values()), _WIDTH, break_on_hyphens=False))


def _dags_lines(diff: Diff) -> Iterator[str]:
    """Accounts for each DAG that the headline counts, also those of which the edits say all."""
    groups = wording.alike(diff)
    yield from (line for alike in groups for line in _dag_lines(alike))
    if rest := len(diff.dags) - sum(map(len, groups)):
        dags = plural(rest, f"other {diff.nouns.one}", f"other {diff.nouns.many}") if groups else diff.nouns.count(rest)
        yield f"{SYMBOLS['changed']} {dags} changed only through the files under Edits"


def _dag_lines(alike: list[DagChange]) -> Iterator[str]:
    change, ids = alike[0], ", ".join(each.dag.id for each in alike)
    yield f"{SYMBOLS[change.change]} {ids} {change.change}: {wording.summary(change)}"
    yield from (f"    {line}" for line in wording.details(change))


def _finding(finding: Finding) -> str:
    place, text = causes.place(finding), f"{finding.message} {causes.reach(finding)}".rstrip()
    return f"{place.file}:{place.line}: {finding.level} {finding.rule}: {text}"
