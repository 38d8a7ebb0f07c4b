"""The tables that a dbt command builds, and those that it takes from outside its selection."""

import posixpath

from dagdocs.evaluator.values import Cause
from dagdocs.extract import dbt
from dagdocs.extract.data.search import Found
from dagdocs.extract.templates import Loader
from dagdocs.model import Data, Gap, Place, Work

_SHOWN = ("--select", "--exclude", "--selector")


def expand(words: list[str], folder: str, loader: Loader, place: Place) -> Found | None:
    """`words` follow `dbt`, which is started in `folder`. None if they are no command of dbt."""
    command = dbt.command_of(words, folder)
    if command is None:
        return None
    shown = [word for flag in _SHOWN if flag in command.options for word in (flag, *command.options[flag])]
    work = Work("dbt", " ".join(["dbt", command.verb, *shown]))
    if command.verb in ("run-operation", "retry"):
        return Found((work,), gaps=(Gap("unseen", f"`dbt {command.verb}` is not followed", place),))
    if not command.runs_nodes:
        return Found((work,))
    try:
        project = dbt.project_of(loader.sources, command, posixpath.dirname(loader.file))
        if project is None:
            return Found((work,), gaps=(Gap("absent", "its dbt project is not in the repository", place),))
        selection = command.selection(project, place)
    except dbt.Unreadable as error:
        return Found((work,), gaps=(_gap(error.cause),))
    built = {node.id: node for node in selection.nodes if node.relation and node.kind != "source"}
    inputs = {parent.id: parent for node in selection.nodes for parent in project.inputs(node)}
    inputs |= {node.id: node for node in selection.nodes if node.kind == "source"}
    gaps = [Gap("unmatched", f"`{each}` selects nothing in its dbt project", place) for each in selection.unmatched]
    first = next(iter(built.values() or selection.nodes), None)
    return Found(
        runs=(Work("dbt", work.name, first and first.place),),
        reads=tuple(_table(node) for key, node in inputs.items() if key not in built),
        writes=tuple(map(_table, built.values())),
        gaps=(*gaps, *map(_gap, selection.doubts[:3])),
    )


def _table(node: dbt.Node) -> Data:
    return Data("table", str(node.relation), "dbt", place=node.place, uncertain="enabled" in node.doubts)


def _gap(cause: Cause) -> Gap:
    return Gap("absent" if cause.kind in ("absent", "outside", "withheld") else "unknown", cause.reason, cause.place)
