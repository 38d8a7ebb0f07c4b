"""A diff as a pull request comment."""

from collections.abc import Callable, Iterable, Sequence
from textwrap import indent
from typing import TypeVar

from dagdocs import causes, graph
from dagdocs.diff import Affected, DagChange, Diff, Edit, data, picture, wording
from dagdocs.diff.markdown import MARKER, code, html_code, prose
from dagdocs.diff.wording import SYMBOLS
from dagdocs.frameworks import nouns
from dagdocs.model import Finding
from dagdocs.phrases import capital, listing, plural

T = TypeVar("T")
Links = Callable[[str | None], str]  # a DAG's key, or None for the Changes page -> its address in the preview
FileLinks = Callable[[str, int | None], str]  # a file and a line -> their address in the repository

LIMIT = 60_000  # bytes; GitHub refuses more than 65,536 characters
_SECTION_LIMIT = 4_500  # for each of the lists, so that all of them fit together
_DAG_LIMIT = 4_000
_MOST_ROWS = 100
_MOST_NODES = 40
_MOST_OPEN = 3  # blocks of details
_SCREEN = 36  # lines; details that would make the comment longer are folded
_GRAPH_LINES = 8
_MOST_OPEN_ROWS = 5  # of a list; the others are folded, so that the comment fits on a screen


def comment(diff: Diff, links: Links | None = None, files: FileLinks | None = None) -> str:
    preview = f" [Open the preview]({links(None)})" if links else ""
    serious = [finding for finding in diff.new_findings if finding.level != "info"]
    one, many = capital(diff.nouns.one), capital(diff.nouns.many)
    affected = capital(nouns(each.dag for each in diff.downstream).one)
    blocks = [
        f"{MARKER}\n## Changes to {diff.nouns.many}",
        f"**{wording.headline(diff)}**{preview}",
        *(f"> Note: {prose(note)}" for note in diff.notes[:3]),
        _section("Risks", "", diff.risks, lambda risk: f"- ⚠️ {prose(risk.message)}"),
        _section("New findings", "", serious, _finding),
        _edits("Edits", diff.edits, diff, links, files),
        _edits(f"Unexplained edits\n\n{wording.UNEXPLAINED}", diff.unexplained, diff, None, files),
        _table(many, f"| {one} | Change | Owners |\n|---|---|---|\n", diff.dags, lambda dag: _dag_row(dag, links)),
        _table(
            "Data",
            "",
            diff.data,
            lambda each: f"- {code(each.name)}: {prose(data.happening(each) + data.readers(each))}",
        ),
        _table(
            "Affected downstream",
            f"| {affected} | Owners | Depends on |\n|---|---|---|\n",
            diff.downstream,
            lambda affected: _downstream_row(affected, links),
        ),
    ]
    ending = [
        _folded(diff.new_findings[len(serious) :], "new info finding"),
        _folded(diff.fixed_findings, "fixed finding"),
        f"<sub>Compared with {prose(diff.base)}.</sub>" if diff.base else "",
    ]
    room = LIMIT - sum(_size(block) + 2 for block in (*blocks, *ending))
    return "\n\n".join(filter(None, (*blocks, *_details(diff, room), *ending)))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _fitting(texts: Iterable[str], room: int) -> list[str]:
    """The first texts that fit, leaving room for a line about the others."""
    taken = []
    room -= 100
    for text in texts:
        room -= _size(text) + 2
        if room < 0:
            break
        taken.append(text)
    return taken


def _rows(items: Sequence[T], row: Callable[[T], str], room: int) -> str:
    rows = _fitting(map(row, items[:_MOST_ROWS]), room)
    return "\n".join(rows) + (f"\n\n…and {len(items) - len(rows):,} more." if len(rows) < len(items) else "")


def _section(title: str, header: str, items: Sequence[T], row: Callable[[T], str]) -> str:
    return f"### {title}\n\n{header}{_rows(items, row, _SECTION_LIMIT)}" if items else ""


def _table(title: str, header: str, items: Sequence[T], row: Callable[[T], str]) -> str:
    if len(items) <= _MOST_OPEN_ROWS:
        return _section(title, header, items, row)
    return _fold(f"<b>{title}</b> ({len(items):,})", header + _rows(items, row, _SECTION_LIMIT))


def _edits(title: str, edits: Sequence[Edit], diff: Diff, links: Links | None, files: FileLinks | None) -> str:
    def row(edit: Edit) -> str:
        file = code(edit.file) if edit.is_named else capital(edit.file)
        if files and edit.is_named and edit.change != "removed":
            file = f"[{file}]({files(edit.file, edit.line)})"
        text = f"- {file}: {prose(f'{wording.edited(edit)}; {wording.users(edit, diff.nouns)}')}"
        if len(edit.dags) == 1:
            return text
        names = _fitting((_linked(id, key, links) for key, id in edit.dags.items()), _SECTION_LIMIT // len(edits[:4]))
        body = listing([*names, *[""] * (len(edit.dags) - len(names))], len(names), show=str)
        return f"{text}\n" + indent(_fold(f"The {diff.nouns.many}", body), "  ")

    shown, rest = edits[:_MOST_OPEN_ROWS], edits[_MOST_OPEN_ROWS:]
    folded = f"\n\n{_fold(plural(len(rest), 'more file'), _rows(rest, row, _SECTION_LIMIT))}" if rest else ""
    return f"### {title}\n\n{_rows(shown, row, 2 * _SECTION_LIMIT)}{folded}" if edits else ""


def _fold(title: str, body: str, *, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return f"{tag}<summary>{title}</summary>\n\n{body}\n\n</details>"


def _folded(findings: Sequence[Finding], noun: str) -> str:
    return _fold(plural(len(findings), noun), _rows(findings, _finding, _SECTION_LIMIT)) if findings else ""


def _finding(finding: Finding) -> str:
    place, text = causes.place(finding), f"{finding.message} {causes.reach(finding)}".rstrip()
    return f"- **{finding.level}** {code(finding.rule)} at {code(f'{place.file}:{place.line}')}: {prose(text)}"


def _linked(name: str, key: str, links: Links | None) -> str:
    return f"[{code(name)}]({links(key)})" if links else code(name)


def _dag_row(change: DagChange, links: Links | None) -> str:
    name = _linked(change.dag.id, change.dag.key, links)
    what = f"{SYMBOLS[change.change]} **{change.change}**: {prose(wording.summary(change))}"
    return f"| {name} | {what} | {listing(change.dag.owners, show=code)} |"


def _downstream_row(affected: Affected, links: Links | None) -> str:
    dag = affected.dag
    owners, through = listing(dag.owners, show=code), prose(data.dependence(affected))
    return f"| {_linked(dag.id, dag.key, links)} | {owners} | {through} |"


def _details(diff: Diff, room: int) -> list[str]:
    """A block for each DAG, as far as they fit. DAGs that change in the same way share one."""
    groups = [group for group in wording.alike(diff) if not group[0].renamed_to]
    are_few = len(groups) <= _MOST_OPEN
    is_open = are_few and _lines(diff, [group[0] for group in groups]) <= _SCREEN
    blocks = _fitting((_block(group, is_open=is_open) for group in groups), room - 200)
    rest = sum(map(len, groups[len(blocks) :]))
    ending = [f"There is no room here for the details of {rest:,} more."] if rest else []
    if not are_few:
        return [_fold("<b>Details</b>", "\n\n".join((*blocks, *ending)))]
    return ["### Details", *blocks, *ending] if groups else []


def _lines(diff: Diff, detailed: list[DagChange]) -> int:
    """Roughly how long the comment is with these details open. A heading takes three lines."""
    lists = (diff.risks, diff.new_findings, diff.edits, diff.unexplained, diff.dags, diff.data, diff.downstream)
    details = (1 + len([*wording.details(each)]) + _GRAPH_LINES * wording.reshapes(each) for each in detailed)
    return 6 + sum(3 + min(len(each), _MOST_OPEN_ROWS) for each in lists if each) + sum(details)


def _block(changes: list[DagChange], *, is_open: bool) -> str:
    change = changes[0]
    part = picture.changed_part(picture.merged(change), _MOST_NODES) if wording.reshapes(change) else None
    mermaid = graph.mermaid(part).strip() if part else ""
    body = [_rows(list(wording.details(change)), lambda line: f"- {prose(line)}", _DAG_LIMIT)]
    if 0 < _size(mermaid) < 2 * _DAG_LIMIT:
        if len(changes) > 1:
            body.append(f"The graph is that of {code(change.dag.id)}.")
        body.append(f"```mermaid\n{mermaid}\n```")
    elif wording.reshapes(change):
        body.append("Too much changed to draw here.")
    title = f"{SYMBOLS[change.change]} {listing([each.dag.id for each in changes], show=html_code)}"
    return _fold(title, "\n\n".join(filter(None, body)), is_open=is_open)
