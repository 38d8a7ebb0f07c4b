"""A file of accepted findings. It survives edits that move lines, and releases that reword messages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

from dagdocs import causes
from dagdocs.errors import UserError
from dagdocs.model import Finding, Place, Record

VERSION = 2
_LINE_NUMBER = re.compile(r"(?<=\bline )\d+|(?<=\.py:)\d+")
_NAME = re.compile(r"(?<!\w)([`'\"])(.+?)\1(?!\w)")


class Entry(Record, frozen=True):
    """An accepted finding. One that occurs twice is listed twice."""

    file: str
    rule: str
    message: str
    dag: str | None = None
    task: str | None = None
    shared: bool = False  # `file` holds the cause, which is accepted in every DAG that it touches

    @property
    def subject(self) -> tuple[str, str, str | None, str | None]:
        return self.file, self.rule, self.dag, self.task

    @property
    def names(self) -> set[str]:
        """What the message quotes from the repository. The words around that are ours, and may change."""
        return {name for _, name in _NAME.findall(self.message)} - {self.dag, self.task, causes.OWN_NAME}


class _Versioned(Record, frozen=True):
    version: int


class _Baseline(_Versioned, frozen=True):
    findings: list[Entry]


def entry(finding: Finding) -> Entry:
    return Entry(finding.file, finding.rule, _LINE_NUMBER.sub("N", finding.message), finding.dag, finding.task)


def shared_entry(finding: Finding) -> Entry:
    return Entry(finding.origin.file, finding.rule, _LINE_NUMBER.sub("N", causes.gist(finding)), shared=True)


def new_findings(findings: Iterable[Finding], path: Path) -> list[Finding]:
    """Those that the baseline does not accept."""
    entries, findings = read(path), list(findings)
    left = _unaccepted([entry(each) for each in findings], [each for each in entries if not each.shared])
    new = [findings[index] for index in left]
    lines = _shared_lines(new)
    left = _unaccepted([shared for _, shared in lines], [each for each in entries if each.shared])
    new_lines = {lines[index] for index in left}
    return [each for each in new if not each.is_shared or (each.origin, shared_entry(each)) in new_lines]


def _shared_lines(findings: Iterable[Finding]) -> list[tuple[Place, Entry]]:
    """Each fault in shared code once, however many DAGs it touches."""
    return list(dict.fromkeys((each.origin, shared_entry(each)) for each in findings if each.is_shared))


def _unaccepted(found: list[Entry], entries: list[Entry]) -> list[int]:
    """Positions in `found`. Each entry accepts one on its subject: the one with its message, or else with its names."""
    accepted = defaultdict(list)
    for each in entries:
        accepted[each.subject].append(each)

    def take(new: Entry, fits: Callable[[Entry, Entry], bool]) -> bool:
        candidates = accepted[new.subject]
        match = next((each for each in candidates if fits(each, new)), None)
        if match:
            candidates.remove(match)
        return match is not None

    left = list(range(len(found)))
    for fits in (Entry.__eq__, _reworded):
        left = [index for index in left if not take(found[index], fits)]
    return left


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


def write(findings: Sequence[Finding], path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        read(path)  # refuses to overwrite anything but a baseline
    entries = [entry(each) for each in findings if not each.is_shared]
    entries += [shared for _, shared in _shared_lines(findings)]
    entries.sort(key=msgspec.json.encode)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.format(msgspec.json.encode(_Baseline(VERSION, entries))) + b"\n")
    except OSError as error:
        raise UserError(f"The baseline {path} could not be written: {error.strerror}.") from error
