"""Findings as text, JSON, GitHub annotations and SARIF."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from click import style

from dagdocs import __version__, causes
from dagdocs.lint import baseline
from dagdocs.lint.definition import Rule
from dagdocs.model import LEVELS, Finding, Place
from dagdocs.phrases import listing, plural, spelled_out
from dagdocs.sources import digest

_MOST_LINES = 20  # of one file, in a text; JSON has them all
_MOST_RELATED = 100  # GitHub shows no more
_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
# In a SARIF message, braces mark a placeholder and square brackets a link.
_SARIF_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_SARIF_TEXT = _SARIF_BRACES | str.maketrans({"[": r"\[", "]": r"\]"})
_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def relative_to(folder: Path, root: Path, findings: Sequence[Finding]) -> list[Finding]:
    """The findings with their files named from `folder`, where they lie inside it."""

    def rename(place: Place) -> Place:
        path = root / place.file
        return Place(path.relative_to(folder).as_posix(), place.line) if path.is_relative_to(folder) else place

    return [causes.moved(finding, rename) for finding in findings]


def as_text(findings: Sequence[Finding]) -> str:
    """Coloured lines; `click.echo` and `click.unstyle` take the colours out."""
    return "".join(f"{line}\n" for finding in findings for line in _text_lines(finding))


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.level for finding in findings)
    found = (plural(counts[level], level, "info" if level == "info" else None) for level in LEVELS if counts[level])
    return ", ".join(found) or "No findings"


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps({"findings": msgspec.to_builtins(findings)}, indent=2) + "\n"


def as_github(findings: Sequence[Finding]) -> str:
    """Errors come first, because GitHub shows only so many annotations."""
    return "".join(map(_annotation, sorted(findings, key=lambda finding: finding.rank)))


def _annotation(finding: Finding) -> str:
    place = causes.place(finding)
    return (
        f"::{_GITHUB_LEVELS[finding.level]} file={place.file.translate(_GITHUB_PROPERTY)},line={place.line},"
        f"title={finding.rule.translate(_GITHUB_PROPERTY)}::{_paragraph(finding).translate(_GITHUB_DATA)}\n"
    )


def as_sarif(findings: Sequence[Finding], rules: Mapping[str, Rule]) -> str:
    driver = {"name": "dagdocs", "version": __version__, "rules": [_sarif_rule(rule) for rule in rules.values()]}
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        # Whichever DAG comes first, a finding in shared code stays the same alert.
        entry = baseline.shared_entry(finding) if finding.also and finding.is_shared else baseline.entry(finding)
        identity = digest(msgspec.json.encode(entry.subject))
        seen[identity] += 1
        results.append(_sarif_result(finding, f"{identity}:{seen[identity]}"))
    run = {"tool": {"driver": driver}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _text_lines(finding: Finding) -> Iterator[str]:
    shown_at = causes.place(finding)
    place = style(f"{spelled_out(shown_at.file)}:{shown_at.line}:", bold=True)
    level = style(finding.level, fg=_COLOURS[finding.level])
    message, *details = map(spelled_out, _paragraph(finding).splitlines() or [""])
    yield f"{place} {level} [{finding.rule}] {message}"
    yield from (style(f"  | {detail}", dim=True) for detail in details)


def _paragraph(finding: Finding) -> str:
    reach = causes.reach(finding)
    # One factory line makes tasks in many DAGs, so a task's finding needs the DAG's id.
    named = finding.dag is None or finding.dag == finding.file or f"`{finding.dag}`" in finding.message
    is_about_all = len(finding.dags) > 1 and not finding.task
    message = finding.message if named or is_about_all else f"{finding.dag}: {finding.message}"
    where = None
    if others := causes.origins(finding)[1:]:
        where = f"Also at {lines_of(others)}."
    elif finding.cause and not finding.also:
        where = f"The cause is at {finding.cause.file}:{finding.cause.line}."
    return "\n".join(filter(None, [message, where, reach, finding.remedy]))


def lines_of(places: Sequence[Place], most_files: int = 5) -> str:
    """As in `a.py:3, 8; b.py:1`."""
    lines: dict[str, list[str]] = defaultdict(list)
    for place in sorted(places, key=lambda place: (place.file, place.line)):
        lines[place.file].append(str(place.line))
    files = [f"{file}:{listing(numbers, _MOST_LINES, str)}" for file, numbers in lines.items()]
    rest = len(files) - most_files
    return "; ".join(files[:most_files]) + (f" and in {plural(rest, 'more file')}" if rest > 0 else "")


def _sarif_rule(rule: Rule) -> dict[str, Any]:
    summary = rule.summary.translate(_SARIF_BRACES)
    why = (rule.why or rule.summary).translate(_SARIF_BRACES)
    return {
        "id": rule.id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": why, "markdown": why},
        "defaultConfiguration": {"level": _SARIF_LEVELS[rule.level]},
    }


def _sarif_result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    place = causes.place(finding)
    touched = (Place(each.file, each.line) for each in (finding, *finding.also))
    related = [each for each in dict.fromkeys([*causes.origins(finding), *touched]) if each != place]
    return {
        "ruleId": finding.rule,
        "level": _SARIF_LEVELS[finding.level],
        "message": {"text": _paragraph(finding).translate(_SARIF_TEXT)},
        "locations": [_sarif_location(place)],
        "relatedLocations": [_sarif_location(each) for each in related[:_MOST_RELATED]],
        "partialFingerprints": {"dagdocs/v1": fingerprint},
    }


def _sarif_location(place: Place) -> dict[str, Any]:
    artifact = {"uri": quote(place.file), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(place.line, 1)}}}
