"""What a preview shows of a diff: the Changes page, and a section on each changed DAG's page."""

from difflib import unified_diff
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from dagdocs import graph
from dagdocs.diff import DagChange, Diff, Difference, data, wording
from dagdocs.diff.picture import changed_part, merged
from dagdocs.model import Change
from dagdocs.phrases import listing
from dagdocs.site.page import View
from dagdocs.site.rendering import Renderer

_MOST_INLINE = 10  # DAGs whose section is on the Changes page too
_WHOLE_GRAPH = 40  # nodes; of a larger graph, the changed part is drawn
_MOST_NODES = 300
_MOST_COMPARED_LINES = 2000  # comparing lines can take quadratic time


class Row(NamedTuple):
    """A line of the before/after table. In `what` and `where`, backticks mark code."""

    change: Change
    where: str
    what: str
    before: str | None = None
    after: str | None = None

    @property
    def patch(self) -> str | None:
        """The lines that differ, for values of several lines."""
        old, new = ((value or "").splitlines() for value in (self.before, self.after))
        if not 1 < max(len(old), len(new)) <= _MOST_COMPARED_LINES:
            return None
        return "\n".join(list(unified_diff(old, new, lineterm="", n=2))[2:])


def page(diff: Diff, html: Renderer) -> Markup:
    shown = [change for change in diff.dags if not change.renamed_to]
    inline = [replace(change, risks=()) for change in shown[:_MOST_INLINE]]  # the page begins with all risks
    sections = [(change, section(change, html, f"changes-{number}")) for number, change in enumerate(inline)]
    return html.render(
        "changes.html", diff=diff, words=wording, data=data, sections=sections, others=len(shown) - len(inline)
    )


def section(change: DagChange, html: Renderer, id: str = "changes") -> Markup:
    whole = merged(change)
    part = changed_part(whole, _MOST_NODES) if len(whole.nodes) > _WHOLE_GRAPH else None
    picture = part or whole
    drawn = picture.nodes and (change.tasks or change.edges or change.unread or change.change != "changed")
    return html.render(
        "changes-section.html",
        change=change,
        words=wording,
        viewer=graph.viewer(picture, id=f"{id}-graph", sankey=False) if drawn else "",
        left_out=len(whole.nodes) - len(picture.nodes),
        rows=_rows(change),
    )


def _rows(change: DagChange) -> list[Row]:
    dag = change.dag
    if change.renamed_to:
        return [Row("changed", "DAG", "`id`", dag.id, change.renamed_to)]
    if wording.is_whole(change):
        facts = {"file": dag.file, "schedule": wording.schedule(dag.schedule), "owners": ", ".join(dag.owners)}
        return [_one_sided(change.change, "DAG", f"`{name}`", value) for name, value in facts.items() if value]
    rows = [Row("changed", "DAG", "`id`", change.renamed_from, dag.id)] if change.renamed_from else []
    rows += [_row("DAG", difference) for difference in change.differences]
    for each in change.tasks:
        if each.renamed_from:
            rows.append(Row("changed", f"`{each.task.id}`", "likely rename", each.renamed_from, each.task.id))
        elif each.change != "changed":
            rows.append(_one_sided(each.change, f"`{each.task.id}`", "task", each.task.operator))
    rows += [_row(listing(ids, 20), *alike) for alike, ids in wording.shared_differences(change)]
    for edge in change.edges:
        where = f"`{edge.edge.source}` → `{edge.edge.target}`"
        rows += [_row(where, each) for each in edge.differences] or [Row(edge.change, where, "dependency")]
    return rows


def _row(where: str, difference: Difference, *alike: Difference) -> Row:
    return Row(difference.change, where, wording.label(difference, *alike), difference.before, difference.after)


def _one_sided(change: Change, where: str, what: str, value: str) -> Row:
    if change == "added":
        return Row(change, where, what, after=value)
    return Row(change, where, what, before=value)


class ChangesView(View, frozen=True):
    diff: Diff

    def render(self, html: Renderer) -> Markup:
        return html.render("preview.html", body=Markup(page(self.diff, html)))
