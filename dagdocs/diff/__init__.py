"""What changed between two catalogs, and whom it affects."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from dagdocs.diff import data
from dagdocs.diff.changes import Accounts, Affected, DagChange, Diff, Difference, EdgeChange, Edit, Risk, TaskChange
from dagdocs.diff.dags import compare_dags
from dagdocs.diff.findings import compare_findings
from dagdocs.diff.impact import Sides, downstream
from dagdocs.diff.risks import risks
from dagdocs.diff.unread import UnreadFiles
from dagdocs.model import Catalog
from dagdocs.sources import Sources

__all__ = ["Affected", "DagChange", "Diff", "Difference", "EdgeChange", "Edit", "Risk", "TaskChange", "compare"]

Account = Callable[[Catalog, Catalog, list[DagChange]], Accounts]

_ORDER = ("removed", "changed", "added")
_NO_DIGESTS = (
    "The base holds no digests, as no saved manifest does, so task code and unpublished values "
    "(arguments, parameters and template files) could not be compared."
)


def compare(base: Catalog, head: Catalog, sources: Sources | None = None, account: Account | None = None) -> Diff:
    """Compare two linted catalogs. The head's `sources` help to find a DAG that moved into an unreadable file.

    `account` traces the changes to the edits, where the files of both sides are at hand.
    """
    unread = UnreadFiles(base, head, sources)
    changes = compare_dags(base, head, unread)
    changes, edits, unexplained = account(base, head, changes) if account else Accounts(changes)
    new, fixed = compare_findings(base, head, changes, unread)
    notes: tuple[str, ...] = (_NO_DIGESTS,) if base.dags and _has_digests(head) and not _has_digests(base) else ()
    if data.lacks_data(base, head):
        notes += (data.NOT_IN_THE_BASE,)
    diff = Diff(new_findings=new, fixed_findings=fixed, edits=edits, unexplained=unexplained, notes=notes)
    if not changes:
        return diff

    sides = Sides(base, head, changes)
    tables = data.data_changes(sides)
    found = risks(sides, tables)
    caused = defaultdict(list)
    for risk in found:
        caused[risk.dag].append(risk)
    changes = [replace(change, risks=tuple(caused[change.dag.key])) for change in changes]
    changes.sort(key=lambda c: (not c.risks, _ORDER.index(c.change), c.dag.key))
    return replace(diff, dags=tuple(changes), risks=found, downstream=downstream(sides), data=tables)


def _has_digests(catalog: Catalog) -> bool:
    return any(dag.digests or any(task.digests for task in dag.tasks) for dag in catalog.dags)
