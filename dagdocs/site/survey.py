"""Facts about a catalog that several pages need, each worked out once."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from msgspec.structs import replace

from dagdocs import causes, schedules
from dagdocs.frameworks import FRAMEWORKS, nouns
from dagdocs.lineage import Lineage
from dagdocs.model import Catalog, Dag, Finding, Level, Record, Schedule, Subject
from dagdocs.site import prose


class Card(Record, frozen=True):
    """A DAG, as other pages mention it."""

    key: str
    name: str  # the id, and the file where ids repeat
    schedule: str
    owners: tuple[str, ...]


class Health(Record, frozen=True):
    errors: int
    warnings: int
    partial: bool

    @property
    def labels(self) -> list[str]:
        found = {"has errors": self.errors, "has warnings": self.warnings, "partial": self.partial}
        return [label for label, applies in found.items() if applies] or ["healthy"]

    @property
    def rank(self) -> int:
        """For sorting: errors outweigh warnings, which outweigh being partial. It is 0 for a healthy DAG."""
        return self.errors * 10_000 + self.warnings * 2 + int(self.partial)


class Survey:
    def __init__(self, catalog: Catalog, code_owners: Callable[[str], tuple[str, ...]] = lambda _: ()) -> None:
        """`code_owners` gives the owners of a file, who stand in where a DAG names none."""
        ownerless = (dag for dag in catalog.dags if is_ownerless(dag))
        self.owned_by_file = {dag.key: owners for dag in ownerless if (owners := code_owners(dag.file))}
        if self.owned_by_file:
            owned = (replace(dag, owners=self.owned_by_file.get(dag.key, dag.owners)) for dag in catalog.dags)
            catalog = replace(catalog, dags=tuple(owned))
        self.catalog = catalog
        self.lineage = Lineage(catalog)
        self.dags = sorted(map(self._with_real_schedule, catalog.dags), key=lambda dag: (dag.id.casefold(), dag.key))
        self.nouns = nouns(self.dags)
        self.upstream_counts = self.lineage.upstream_counts
        self.downstream_counts = self.lineage.downstream_counts
        self.by_file: dict[str, list[Dag]] = defaultdict(list)
        for dag in self.dags:
            self.by_file[dag.file].append(dag)
        self._findings: dict[Subject, list[Finding]] = defaultdict(list)
        self._causes: dict[tuple[Subject, Level], set[Hashable]] = defaultdict(set)
        repeats: list[Finding] = []  # they come last, so that a page that is cut short still shows each cause
        for finding in sorted(catalog.findings, key=lambda finding: finding.rank):
            known, key = self._causes[finding.subject, finding.level], causes.key(finding)
            (repeats if key in known else self._findings[finding.subject]).append(finding)
            known.add(key)
        for finding in repeats:
            self._findings[finding.subject].append(finding)

    @cached_property
    def merged_findings(self) -> tuple[Finding, ...]:
        return causes.merged(self.catalog.findings, self.dags)

    @cached_property
    def cards(self) -> dict[str, Card]:
        uses = Counter(dag.id for dag in self.dags)
        return {dag.key: card(dag, repeated=uses[dag.id] > 1, ended=self.ended.get(dag.key)) for dag in self.dags}

    @cached_property
    def ended(self) -> dict[str, str]:
        """The last day of each DAG whose schedule has run out, by key."""
        scheduled = (dag for dag in self.dags if dag.schedule.kind != "none")
        last_days = {dag.key: dag.end_date[:10] for dag in scheduled if isinstance(dag.end_date, str)}
        today = schedules.today().isoformat()
        return {key: day for key, day in last_days.items() if day < today}

    @cached_property
    def summaries(self) -> dict[str, str]:
        return {dag.key: summary(dag) for dag in self.dags}

    @cached_property
    def folders(self) -> dict[str, str]:
        """Each DAG's folder by key, without the leading folders that all of them lie under."""
        folders = {dag.key: posixpath.dirname(dag.file) for dag in self.dags}
        above = posixpath.dirname(posixpath.commonpath(list(folders.values()) or [""]))
        return {key: folder.removeprefix(f"{above}/") or "." for key, folder in folders.items()}

    def findings(self, dag: Dag, most_of_file: int) -> tuple[Finding, ...]:
        """The DAG's own findings and those of its file, merged, gravest first."""
        itself, its_file = dag.subjects
        found = self._findings.get(itself, []) + self._findings.get(its_file, [])[:most_of_file]
        return causes.merged(sorted(found, key=lambda finding: finding.rank))

    def health(self, dag: Dag) -> Health:
        errors, warnings = self._count(dag, "error"), self._count(dag, "warning")
        if dag.status == "failed":  # even if the finding that says so is silenced
            errors = max(errors, 1)
        return Health(errors, warnings, dag.status == "partial")

    def _count(self, dag: Dag, level: Level) -> int:
        own, of_file = (self._causes[subject, level] for subject in dag.subjects)
        return len(own - of_file) + len(of_file)

    def pick(self, keys: Iterable[str]) -> tuple[Card, ...]:
        return tuple(self.cards[key] for key in keys)

    def _with_real_schedule(self, dag: Dag) -> Dag:
        """The DAG, without its schedule if it is a SubDAG: that is named after its caller, which alone starts it."""
        callers = (link.upstream for link in self.lineage.links_to.get(dag.key, ()) if link.reason == "calls")
        is_part = any(dag.id.startswith(f"{self.lineage.dags[key].id}.") for key in callers)
        return replace(dag, schedule=Schedule("none"), cron=None) if is_part else dag


def card(dag: Dag, *, repeated: bool = False, ended: str | None = None) -> Card:
    # A card is plain text, and the reason for an unknown schedule marks names as messages do.
    schedule = "" if dag.stand_in else schedules.describe(dag.schedule).replace("`", "")
    if ended:
        schedule = f"Ended on {ended}. Before that: {schedule[0].lower()}{schedule[1:]}"
    return Card(dag.key, f"{dag.id} ({dag.file}:{dag.line})" if repeated else dag.id, schedule, dag.owners)


def is_ownerless(dag: Dag) -> bool:
    return set(dag.owners) <= {FRAMEWORKS[dag.framework].default_owner}


def summary(dag: Dag) -> str:
    if dag.description:
        return prose.plain(dag.description, 200)
    return prose.summary(dag.doc) if dag.doc else ""
