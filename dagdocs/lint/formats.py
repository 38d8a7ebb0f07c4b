"""Findings as text, JSON, GitHub annotations and SARIF."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from click import style

from dagdocs import __version__
from dagdocs.lint import baseline
from dagdocs.lint.definition import Rule
from dagdocs.model import LEVELS, Finding, Place
from dagdocs.phrases import plural, spelled_out
from dagdocs.sources import digest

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

    def rename(file: str) -> str:
        return (root / file).relative_to(folder).as_posix() if (root / file).is_relative_to(folder) else file

    return [
        msgspec.structs.replace(
            finding,
            file=rename(finding.file),
            cause=finding.cause and Place(rename(finding.cause.file), finding.cause.line),
        )
        for finding in findings
    ]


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
    return "".join(
        f"::{_GITHUB_LEVELS[finding.level]} file={finding.file.translate(_GITHUB_PROPERTY)},line={finding.line},"
        f"title={finding.rule.translate(_GITHUB_PROPERTY)}::{_paragraph(finding).translate(_GITHUB_DATA)}\n"
        for finding in sorted(findings, key=lambda finding: finding.rank)
    )


def as_sarif(findings: Sequence[Finding], rules: Mapping[str, Rule]) -> str:
    driver = {"name": "dagdocs", "version": __version__, "rules": [_sarif_rule(rule) for rule in rules.values()]}
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        identity = digest(msgspec.json.encode(baseline.entry(finding).subject))
        seen[identity] += 1
        results.append(_sarif_result(finding, f"{identity}:{seen[identity]}"))
    run = {"tool": {"driver": driver}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _text_lines(finding: Finding) -> Iterator[str]:
    place = style(f"{spelled_out(finding.file)}:{finding.line}:", bold=True)
    level = style(finding.level, fg=_COLOURS[finding.level])
    message, *details = map(spelled_out, _paragraph(finding).splitlines() or [""])
    yield f"{place} {level} [{finding.rule}] {message}"
    yield from (style(f"  | {detail}", dim=True) for detail in details)


def _paragraph(finding: Finding) -> str:
    # One factory line makes the same finding in many DAGs, so a task's finding needs the DAG's id.
    named = finding.dag is None or finding.dag == finding.file or f"`{finding.dag}`" in finding.message
    message = finding.message if named else f"{finding.dag}: {finding.message}"
    cause = f"The cause is at {finding.cause.file}:{finding.cause.line}." if finding.cause else None
    return "\n".join(filter(None, [message, cause, finding.remedy]))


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
    return {
        "ruleId": finding.rule,
        "level": _SARIF_LEVELS[finding.level],
        "message": {"text": _paragraph(finding).translate(_SARIF_TEXT)},
        "locations": [_sarif_location(Place(finding.file, finding.line))],
        "relatedLocations": [_sarif_location(finding.cause)] if finding.cause else [],
        "partialFingerprints": {"dagdocs/v1": fingerprint},
    }


def _sarif_location(place: Place) -> dict[str, Any]:
    artifact = {"uri": quote(place.file), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(place.line, 1)}}}
