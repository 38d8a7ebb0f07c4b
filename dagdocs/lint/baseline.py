"""A file of accepted findings. It survives edits that move lines, and releases that reword messages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from dagdocs.errors import UserError
from dagdocs.model import Finding, Record

VERSION = 1
_LINE_NUMBER = re.compile(r"(?<=\bline )\d+|(?<=\.py:)\d+")
_NAME = re.compile(r"(?<!\w)([`'\"])(.+?)\1(?!\w)")


class Entry(Record, frozen=True):
    """An accepted finding. One that occurs twice is listed twice."""

    file: str
    rule: str
    message: str
    dag: str | None = None
    task: str | None = None

    @property
    def subject(self) -> tuple[str, str, str | None, str | None]:
        return self.file, self.rule, self.dag, self.task

    @property
    def names(self) -> set[str]:
        """What the message quotes from the repository. The words around that are ours, and may change."""
        return {name for _, name in _NAME.findall(self.message)} - {self.dag, self.task}


class _Versioned(Record, frozen=True):
    version: int


class _Baseline(_Versioned, frozen=True):
    findings: list[Entry]


def entry(finding: Finding) -> Entry:
    return Entry(finding.file, finding.rule, _LINE_NUMBER.sub("N", finding.message), finding.dag, finding.task)


def new_findings(findings: Iterable[Finding], path: Path) -> list[Finding]:
    """Each entry accepts one finding on its subject: the one with its message, or else one with its names."""
    accepted = defaultdict(list)
    for each in read(path):
        accepted[each.subject].append(each)

    def take(found: Entry, fits: Callable[[Entry, Entry], bool]) -> bool:
        entries = accepted[found.subject]
        match = next((each for each in entries if fits(each, found)), None)
        if match:
            entries.remove(match)
        return match is not None

    new = list(findings)
    for fits in (Entry.__eq__, _reworded):
        new = [finding for finding in new if not take(entry(finding), fits)]
    return new


def _reworded(old: Entry, new: Entry) -> bool:
    """A reworded message may quote more names, or fewer. If each quotes one that the other lacks, the faults differ."""
    return old.names <= new.names or new.names <= old.names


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
