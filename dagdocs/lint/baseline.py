"""A file of accepted findings. It holds no line numbers, so it survives edits that move them."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from dagdocs.errors import UserError
from dagdocs.model import Finding, Record

VERSION = 1
_LINE_NUMBER = re.compile(r"(?<=\bline )\d+|(?<=\.py:)\d+")


class Entry(Record, frozen=True):
    """An accepted finding. One that occurs twice is listed twice."""

    file: str
    rule: str
    message: str
    dag: str | None = None
    task: str | None = None


class _Versioned(Record, frozen=True):
    version: int


class _Baseline(_Versioned, frozen=True):
    findings: list[Entry]


def entry(finding: Finding) -> Entry:
    return Entry(finding.file, finding.rule, _LINE_NUMBER.sub("N", finding.message), finding.dag, finding.task)


def new_findings(findings: Iterable[Finding], path: Path) -> list[Finding]:
    accepted = Counter(read(path))
    new = []
    for finding in findings:
        accepted[key := entry(finding)] -= 1
        if accepted[key] < 0:
            new.append(finding)
    return new


def read(path: Path) -> list[Entry]:
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise UserError(f"The baseline {path} has format version {version}. Upgrade dagdocs to read it.")
        return msgspec.json.decode(text, type=_Baseline).findings
    except FileNotFoundError as error:
        raise UserError(f"The baseline {path} does not exist. `dagdocs lint --write-baseline` makes it.") from error
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise UserError(f"{path} is not a lint baseline: {error}.") from error


def write(findings: Iterable[Finding], path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        read(path)  # refuses to overwrite anything but a baseline
    entries = sorted(map(entry, findings), key=msgspec.json.encode)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.format(msgspec.json.encode(_Baseline(VERSION, entries))) + b"\n")
    except OSError as error:
        raise UserError(f"The baseline {path} could not be written: {error.strerror}.") from error
