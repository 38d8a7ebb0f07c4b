"""The report: each cause once, with the DAGs and lines that it touches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from dagdocs.model import Dag, Place, Subject

# The file does not load; a task or the file probably fails; it works, but differently; it could not be looked at.
Kind = Literal["refused", "fails", "differs", "unchecked"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_MOST_REMEDIES = 3  # each name of a missing module may have a new home of its own


class Case(NamedTuple):
    """A cause at one place."""

    kind: Kind
    rule: str
    message: str
    remedy: str | None
    subject: Subject
    place: Place
    gist: str | None = None  # what the cases of one cause share, if their messages name a DAG or task


class Cause(Struct, frozen=True):
    number: int
    kind: Kind
    rule: str
    message: str
    remedy: str | None
    dags: tuple[str, ...]
    files: tuple[str, ...]  # those that it touches and that show no DAG
    places: tuple[Place, ...]


class Verdict(Struct, frozen=True):
    """One DAG, or a file that has a cause and shows no DAG."""

    id: str | None
    file: str
    refused: bool
    causes: tuple[int, ...]  # by number


class Report(Struct, frozen=True):
    to: str
    causes: tuple[Cause, ...]  # the gravest kind first, and then those that touch the most DAGs
    dags: tuple[Verdict, ...]

    @property
    def is_refused(self) -> bool:
        return any(dag.refused for dag in self.dags)


def report_of(to: str, cases: Iterable[Case], dags: Sequence[Dag]) -> Report:
    named: dict[Subject, list[Subject]] = defaultdict(list)
    for dag in dags:
        for subject in dag.subjects:
            named[subject].append((dag.file, dag.id))
    groups: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.kind, case.rule, case.gist or case.message].append(case)

    def touched(group: list[Case]) -> set[Subject]:
        return {each for file, id in {case.subject for case in group} for each in named.get((file, id), [(file, None)])}

    ranked = [(group, touched(group)) for group in groups.values()]
    ranked.sort(key=lambda pair: (KINDS.index(pair[0][0].kind), -len(pair[1]), pair[0][0].message))
    causes = [_cause(number, group, subjects) for number, (group, subjects) in enumerate(ranked, 1)]
    own: dict[Subject, list[Cause]] = {(dag.file, dag.id): [] for dag in dags}
    for cause, (_, subjects) in zip(causes, ranked, strict=True):
        for subject in subjects:
            own.setdefault(subject, []).append(cause)
    verdicts = [
        Verdict(id, file, any(cause.kind == "refused" for cause in its), tuple(cause.number for cause in its))
        for (file, id), its in own.items()
    ]
    return Report(to, tuple(causes), tuple(sorted(verdicts, key=lambda each: (each.file, each.id or ""))))


def _cause(number: int, cases: list[Case], subjects: set[Subject]) -> Cause:
    first = cases[0]
    are_alike = all(case.message == first.message for case in cases)
    remedies = list(dict.fromkeys(case.remedy for case in cases if case.remedy))
    return Cause(
        number,
        first.kind,
        first.rule,
        first.message if are_alike else first.gist or first.message,
        " ".join(remedies[:_MOST_REMEDIES]) or None,
        tuple(sorted(id for _, id in subjects if id)),
        tuple(sorted(file for file, id in subjects if not id)),
        tuple(sorted({case.place for case in cases}, key=lambda place: (place.file, place.line))),
    )
