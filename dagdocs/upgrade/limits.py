"""What the report could not look at."""

from collections.abc import Iterator

from dagdocs.model import UNREAD_FILE, Catalog, Dag, Place
from dagdocs.upgrade.report import Case

NEVER_CHECKED = (
    "plugins, the deployment's configuration and Python version, clients of the REST API, values in XComs that only "
    "pickle can store, and runs that are triggered without a logical date"
)


def unchecked(before: Catalog, after: Catalog) -> Iterator[Case]:
    successors = {(dag.file, dag.id): dag for dag in after.dags}
    loaded = set(after.files)
    for old in before.dags:
        new = successors.get((old.file, old.id))
        is_cut_short = new is None or (new.status == "failed" and (old.stand_in or len(new.tasks) < len(old.tasks)))
        if is_cut_short and old.file in loaded:
            yield _case(
                old, "cut-short", "An error hides part of the file.", "Mend what is refused, and run this again."
            )
        if old.status == "partial":
            yield _case(
                old, "partial", "The graph is partial.", "`dagdocs scan` says which settings would complete it."
            )
        if old.schedule.kind in ("unknown", "timetable") and not old.stand_in:
            yield _case(old, "schedule", "The schedule is unknown, or is a timetable that dagdocs cannot read.")
        for task in old.tasks:
            if any(gap.kind == "limit" for gap in task.gaps or ()):
                yield _case(old, "code", "A task's code was not followed to the end.", place=task.place)
    for dag in after.dags:
        for name in dag.unchecked:
            yield _case(dag, "not-tabled", f"dagdocs has no list of the names and arguments of `{name}`.")
    for finding in (*before.findings, *after.findings):
        if finding.rule == UNREAD_FILE:
            yield Case("unchecked", finding.rule, finding.message, finding.remedy, (finding.file, None), finding.origin)
    for finding in before.findings:
        if finding.may_hide_dags:
            message, remedy = "The file may define DAGs that are not shown.", "`dagdocs scan` says why."
            yield Case("unchecked", "hidden-dags", message, remedy, (finding.file, None), finding.origin)


def _case(dag: Dag, rule: str, message: str, remedy: str | None = None, place: Place | None = None) -> Case:
    return Case("unchecked", rule, message, remedy, (dag.file, dag.id), place or Place(dag.file, dag.line))
