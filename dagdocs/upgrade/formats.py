"""The report for a terminal, as Markdown and as JSON. `ruff` is the command that rewrites what it can."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from click import style

from dagdocs.diff.markdown import code, prose
from dagdocs.lint.formats import lines_of
from dagdocs.phrases import listing, plural, spelled_out
from dagdocs.upgrade.limits import NEVER_CHECKED
from dagdocs.upgrade.report import KINDS, Cause, Kind, Report

_TITLES: dict[Kind, str] = {
    "refused": "Refused: the file does not load",
    "fails": "Likely to fail",
    "differs": "Works differently, without an error",
    "unchecked": "Could not be checked",
}
_COUNTED: dict[Kind, str] = {
    "refused": "refused",
    "fails": "likely to fail",
    "differs": "working differently",
    "unchecked": "not wholly checked",
}
_COLOURS: dict[Kind, str] = {"refused": "red", "fails": "red", "differs": "yellow", "unchecked": "blue"}
_BY_DAG = "By DAG"
_RUFF = "ruff rewrites many of the imports and arguments:"


def as_json(report: Report, ruff: str) -> str:
    document = {"version": 1, "refused": report.is_refused, **msgspec.structs.asdict(report), "ruff": ruff}
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def as_text(report: Report, ruff: str) -> str:
    blocks = []
    for kind, causes in _by_kind(report):
        lines = [spelled_out(line) for cause in causes for line in _text_lines(cause)]
        blocks.append([style(_TITLES[kind], fg=_COLOURS[kind], bold=True), *lines])
    if rows := [spelled_out(f"  {', '.join(ids)}: {numbers}") for numbers, ids in _by_dag(report).items()]:
        blocks.append([style(_BY_DAG, bold=True), *rows])
    ending = [style(_headline(report), bold=True), f"Never checked: {NEVER_CHECKED}."]
    blocks.append(ending + [spelled_out(f"{_RUFF} {ruff}")] * report.is_refused)
    return "\n\n".join("\n".join(block) for block in blocks)


def _text_lines(cause: Cause) -> Iterator[str]:
    yield f"{cause.number:>4}. {cause.message}"
    yield from [f"      {cause.remedy}"] if cause.remedy else []
    yield f"      {_reach(cause)}, at {lines_of(cause.places, 2)}"


def as_markdown(report: Report, ruff: str) -> str:
    blocks = [f"# Upgrading to Airflow {report.to}", f"**{_headline(report)}**"]
    if report.is_refused:
        blocks.append(f"{_RUFF} {code(ruff)}")
    for kind, causes in _by_kind(report):
        blocks += [
            f"## {_TITLES[kind]}",
            "\n".join(["| | What | Remedy | Touches | Where |\n|--:|---|---|---|---|", *map(_row, causes)]),
        ]
    if rows := [f"| {', '.join(map(code, ids))} | {numbers} |" for numbers, ids in _by_dag(report).items()]:
        blocks += [f"## {_BY_DAG}", "\n".join(["| DAGs | Causes |\n|---|---|", *rows])]
    return "\n\n".join([*blocks, f"Never checked: {NEVER_CHECKED}."])


def _row(cause: Cause) -> str:
    places = listing([f"{place.file}:{place.line}" for place in cause.places], 3, code)
    return f"| {cause.number} | {prose(cause.message)} | {prose(cause.remedy or '')} | {_reach(cause)} | {places} |"


def _reach(cause: Cause) -> str:
    counts = {"DAG": len(cause.dags), "other file" if cause.dags else "file": len(cause.files)}
    return " and ".join(plural(count, noun) for noun, count in counts.items() if count)


def _headline(report: Report) -> str:
    kinds = {cause.number: cause.kind for cause in report.causes}
    of_each = [{kinds[number] for number in dag.causes} for dag in report.dags if dag.id]
    counts = {kind: sum(kind in own for own in of_each) for kind in KINDS}
    found = ", ".join(f"{count:,} {_COUNTED[kind]}" for kind, count in counts.items() if count)
    headline = f"{plural(len(of_each), 'DAG')} on Airflow {report.to}: {found or 'nothing found'}."
    files = [dag for dag in report.dags if not dag.id]
    if files:
        refused = sum(file.refused for file in files)
        headline += f" Also listed: {plural(len(files), 'file')} with no DAG shown, {refused:,} of them refused."
    return headline


def _by_kind(report: Report) -> list[tuple[Kind, list[Cause]]]:
    return [(kind, own) for kind in KINDS if (own := [cause for cause in report.causes if cause.kind == kind])]


def _by_dag(report: Report) -> dict[str, list[str]]:
    """The DAGs that have the same causes, by the numbers of these."""
    ids = defaultdict(list)
    for dag in sorted(report.dags, key=lambda dag: (dag.causes, dag.id or dag.file)):
        if dag.causes:
            ids[", ".join(map(str, dag.causes))].append(dag.id or dag.file)
    return ids
