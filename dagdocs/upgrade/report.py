"""The report: each cause once, with the DAGs and lines that it touches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from dagdocs.model import Dag, Place, Subject

# The file does not load; a task or the file probably fails; it works, but differently; it could not be looked at.
Kind = Literal["refused", "fails", "differs", "unchecked"]
KINDS: tuple[Kind, ...] = get_args(Kind)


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
    places: tuple[Place, ...]


class Verdict(Struct, frozen=True):
    """One DAG, or a file whose DAGs are not known, which goes by its path."""

    id: str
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
    named: dict[Subject, list[tuple[str, str]]] = defaultdict(list)
    for dag in dags:
        for subject in dag.subjects:
            named[subject].append((dag.file, dag.id))
    groups: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.kind, case.rule, case.gist or case.message, case.remedy].append(case)

    def touched(group: list[Case]) -> list[tuple[str, str]]:
        subjects = {case.subject for case in group}
        return sorted({each for file, id in subjects for each in named.get((file, id), [(file, id or file)])})

    ranked = [(group, touched(group)) for group in groups.values()]
    ranked.sort(key=lambda pair: (KINDS.index(pair[0][0].kind), -len(pair[1]), pair[0][0].message))
    causes: list[Cause] = []
    of_dag: dict[tuple[str, str], list[Cause]] = {(dag.file, dag.id): [] for dag in dags}
    for number, (group, its_dags) in enumerate(ranked, 1):
        first, ids = group[0], tuple(sorted(id for _, id in its_dags))
        message = first.message if all(case.message == first.message for case in group) else first.gist or first.message
        places = sorted({case.place for case in group}, key=lambda place: (place.file, place.line))
        causes.append(Cause(number, first.kind, first.rule, message, first.remedy, ids, tuple(places)))
        for each in its_dags:
            of_dag.setdefault(each, []).append(causes[-1])
    verdicts = (
        Verdict(id, file, any(cause.kind == "refused" for cause in own), tuple(cause.number for cause in own))
        for (file, id), own in sorted(of_dag.items())
    )
    return Report(to, tuple(causes), tuple(verdicts))
