"""The tables that a dbt command builds, and those that it takes from outside its selection."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from dagdocs.evaluator.values import Cause
from dagdocs.extract import dbt, sql
from dagdocs.extract.dbt.nodes import reach
from dagdocs.extract.records import Found
from dagdocs.extract.templates import Loader
from dagdocs.model import Data, Gap, Place, Work
from dagdocs.sources import digest

Projects = dict[str, dbt.Project | None]  # by how they are invoked

POSSIBLE = "<possible>"  # in `dbt_files`, before each file that an unknown selection may run

_INVOCATION = ("--profiles-dir", "--profile", "--target", "--vars")
_SHOWN = ("--select", "--exclude", "--selector")
_FROM_A_SCHEMA = re.compile(r"""\b(?:from|join)\s+[`"\[]?(?:[\w-]+|\{\{[^{}]*\}\})[`"\]]?\.""", re.IGNORECASE)
_ALIAS = re.compile(r"(?:[})]|\b(?:from|join)\s++\w++)\s++(?:as\s++)?(\w+)")
_JINJA = re.compile(r"\{([{%#]).*?(?:[}%#]\}|\Z)", re.DOTALL)


def expand(words: list[str], folder: str, loader: Loader, projects: Projects, place: Place) -> Found | None:
    """`words` follow `dbt`, which is started in `folder`. None if they are no command of dbt."""
    command = dbt.command_of(words, folder)
    if command is None:
        return None
    shown = [word for flag in _SHOWN if flag in command.options for word in (flag, *command.options[flag])]
    work = Work("dbt", " ".join(filter(None, ["dbt", command.verb, *command.unknown, *shown])))
    if command.verb in ("run-operation", "retry"):
        return Found((work,), gaps=(Gap("unseen", f"`dbt {command.verb}` is not followed", place),))
    if not command.runs_nodes:
        return Found((work,))
    try:
        key = ascii([command.project_dir, *map(command.option, _INVOCATION)])
        if key not in projects:
            projects[key] = dbt.project_of(loader.sources, command, posixpath.dirname(loader.file))
    except dbt.Unreadable as error:
        return Found((work,), gaps=(_gap(error.cause),))
    project = projects[key]
    if project is None:
        return Found((work,), gaps=(Gap("absent", "its dbt project is not in the repository", place),))
    try:
        selection = command.selection(project, place)
    except dbt.Unreadable as error:
        kinds = command.kinds
        candidates = [node for node in project.nodes.values() if node.kind in kinds]
        files = _files(_with_ephemeral(candidates, project), project)
        # Without any file, the bare mark still tells the diff that the project was read.
        possible = tuple((POSSIBLE + file, facts) for file, facts in files or [("", "")])
        return Found((work,), gaps=(_gap(error.cause),), dbt_files=possible)
    gaps = [Gap("unmatched", f"`{each}` selects nothing in its dbt project", place) for each in selection.unmatched]
    return of_nodes(work.name, selection.nodes, project)._replace(gaps=(*gaps, *map(_gap, selection.doubts[:3])))


def of_nodes(command: str, nodes: list[dbt.Node], project: dbt.Project) -> Found:
    built = {node.id: node for node in nodes if node.relation and node.kind != "source"}
    inputs = {parent.id: parent for node in nodes for parent in project.inputs(node)}
    inputs |= {node.id: node for node in nodes if node.kind == "source" and node.relation}
    first = next(iter(built.values() or nodes), None)
    referred = [_table(node) for key, node in inputs.items() if key not in built]
    compiled = _with_ephemeral(nodes, project)
    return Found(
        runs=(Work("dbt", command, first.place if first else None),),
        reads=(*referred, *(table for node in compiled for table in _named_directly(node))),
        writes=tuple(map(_table, built.values())),
        dbt_files=_files(compiled, project),
    )


def _named_directly(node: dbt.Node) -> Iterator[Data]:
    """The tables that its SQL names with a schema, and not by `ref` or `source`. Few models are worth parsing."""
    if _FROM_A_SCHEMA.search(node.sql):
        text = _JINJA.sub(lambda tag: ("{value}" if tag[1] == "{" else "") + "\n" * tag[0].count("\n"), node.sql)
        aliases = set(_ALIAS.findall(text.lower()))  # `JOIN o.tags` may unnest a column
        for each in (each for each in sql.mentions(text) if isinstance(each, sql.Mention) and each.role == "reads"):
            if "." in each.name and each.name.partition(".")[0].lower() not in aliases:
                yield Data("table", each.name, "dbt", place=node.place, uncertain="{% if" in node.sql)


def _parents(node: dbt.Node, project: dbt.Project) -> list[dbt.Node]:
    return [project.nodes[each] for each in node.parents if each in project.nodes]


def _with_ephemeral(nodes: list[dbt.Node], project: dbt.Project) -> list[dbt.Node]:
    """An ephemeral model is part of each that selects from it."""

    def ephemeral(key: str) -> Iterator[str]:
        return (each.id for each in _parents(project.nodes[key], project) if not each.relation)

    keys = [node.id for node in nodes if node.id in project.nodes]
    return [project.nodes[key] for key in sorted(reach(keys, ephemeral))]


def _files(nodes: list[dbt.Node], project: dbt.Project) -> tuple[tuple[str, str], ...]:
    facts = defaultdict(list)
    for node in nodes:
        facts[node.place.file].append((node.id, node.checksum, [each.relation for each in _parents(node, project)]))
    return tuple((file, digest(ascii(each).encode())) for file, each in facts.items())


def _table(node: dbt.Node) -> Data:
    return Data("table", str(node.relation), "dbt", place=node.place, uncertain="enabled" in node.doubts)


def _gap(cause: Cause) -> Gap:
    return Gap("absent" if cause.kind in ("absent", "outside", "withheld") else "unknown", cause.reason, cause.place)
