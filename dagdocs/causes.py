"""Turns the findings that share a cause into one.

A catalog holds a finding for each place that a cause touches, since comments, levels, baselines, exclusions and a
DAG's page each concern one place. Whatever lists or counts findings merges them first.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from msgspec.structs import replace

from dagdocs.model import PARSE_TIME_IO, Dag, Finding, Place, Subject, is_installed
from dagdocs.phrases import listing, plural

OWN_NAME = "…"


def key(finding: Finding) -> Hashable:
    """Equal for the findings that one edit, or one setting, would mend."""
    shared: Hashable
    if finding.topic or finding.setting:
        shared = finding.topic or finding.setting
    elif finding.rule == PARSE_TIME_IO:
        shared = finding.origin.file
    elif finding.is_doubt:
        shared = finding.origin, finding.remedy
    else:
        shared = finding.origin, gist(finding)
    return finding.rule, finding.level, shared


def gist(finding: Finding) -> str:
    """The message without the names of its own DAG and task."""
    message = finding.message
    for name in filter(None, (finding.task, finding.dag)):
        message = message.replace(f"'{name}'", f"`{OWN_NAME}`").replace(f"`{name}`", f"`{OWN_NAME}`")
    return message


def merged(
    findings: Iterable[Finding], dags: Iterable[Dag] = (), key: Callable[[Finding], Hashable] = key
) -> tuple[Finding, ...]:
    """The first finding of each cause, with the others in `also`. `dags` tell which DAGs each file has."""
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    ids: dict[Subject, list[str]] = defaultdict(list)
    for dag in dags:
        for subject in dag.subjects:
            ids[subject].append(dag.id)

    def merge(group: list[Finding]) -> Finding:
        subjects = list(dict.fromkeys(each.subject for each in group))
        with_dags = [subject for subject in subjects if subject in ids]
        if with_dags and not group[0].is_doubt:
            subjects = with_dags  # the other files are helpers
        # As a stand-in does, a file whose DAGs are not shown goes by its path.
        touched = [id for file, dag in subjects for id in ids.get((file, dag), [dag or file])] if ids else []
        return replace(group[0], also=tuple(group[1:]), dags=tuple(dict.fromkeys(touched)))

    return tuple(merge(group) if len(group) > 1 else group[0] for group in groups.values())


def separate(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The reverse of `merged`."""
    for finding in findings:
        yield replace(finding, also=(), dags=()) if finding.also else finding
        yield from finding.also


def origins(finding: Finding) -> list[Place]:
    """Each line that a merged finding comes from, its own first."""
    return list(dict.fromkeys(each.origin for each in (finding, *finding.also)))


def place(finding: Finding) -> Place:
    """Where to show a finding: at its cause if that touches several places, else in the DAG's file."""
    if finding.also and not is_installed(finding.origin.file):
        return finding.origin
    return Place(finding.file, finding.line)


def reach(finding: Finding) -> str:
    """A sentence on the DAGs, or else the tasks, that a merged finding touches. Empty if it touches only its own."""
    tasks = list(dict.fromkeys(each.task for each in (finding, *finding.also) if each.task))
    for names, noun in ((finding.dags, "DAG"), (tasks, "task")):
        if len(names) > 1:
            return f"It touches {plural(len(names), noun)}: {listing(names)}."
    return ""


def line(finding: Finding) -> str:
    """A merged finding on one line."""
    shown_at = place(finding)
    return f"{shown_at.file}:{shown_at.line}: {finding.rule}: {finding.message} {reach(finding)}".rstrip()


def moved(finding: Finding, move: Callable[[Place], Place]) -> Finding:
    """The finding with each of its places changed."""
    own = move(Place(finding.file, finding.line))
    also = tuple(moved(each, move) for each in finding.also)
    return replace(finding, file=own.file, line=own.line, cause=finding.cause and move(finding.cause), also=also)
