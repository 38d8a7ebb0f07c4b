"""dbt projects, read from their files or their manifest, and the nodes that a selection or a command runs."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dagdocs.extract.dbt import manifest, project
from dagdocs.extract.dbt.commands import Command, command_of
from dagdocs.extract.dbt.holes import hole, with_holes
from dagdocs.extract.dbt.nodes import Node, Nodes, Project, Relation, Unreadable
from dagdocs.extract.dbt.packages import PROJECT_FILE, joined
from dagdocs.extract.dbt.project import Invocation, read_target
from dagdocs.extract.dbt.selection import Selection, select
from dagdocs.sources import Sources
from dagdocs.sources.recording import Answers, Recorder

__all__ = [
    "PROJECT_FILE",
    "Command",
    "Invocation",
    "Node",
    "Nodes",
    "Project",
    "Relation",
    "Selection",
    "Unreadable",
    "command_of",
    "find_project",
    "hole",
    "once",
    "project_of",
    "read_listing",
    "read_manifest",
    "read_project",
    "read_target",
    "select",
    "with_holes",
]

_KEPT = 16  # projects
_SEARCH_DEPTH = 4
_NOT_SEARCHED = {"dbt_packages", "dbt_modules", "node_modules", "site-packages", "target", "tests", "venv"}


class _Kept(NamedTuple):
    project: Project
    answers: Answers
    checked: Sources  # the latest tree that gave these answers


_read: dict[str, _Kept] = {}


def read_project(sources: Sources, folder: str, invocation: Invocation | None = None) -> Project:
    """Raises `Unreadable` if the folder holds no project."""
    return once(sources, project.parse, folder, invocation or Invocation())


def read_manifest(sources: Sources, file: str, folder: str | None) -> Project:
    return once(sources, manifest.parse, file, folder)


def read_listing(sources: Sources, file: str, folder: str | None) -> Project:
    return once(sources, manifest.parse_listing, file, folder)


def once(sources: Sources, parse: Callable[..., Project], *arguments: Any) -> Project:
    """Many DAG files share a project. Each asks for its files once, so that the cache knows what it depends on."""
    key = ascii((parse, arguments))
    kept = _read.pop(key, None)
    if kept is None or not (kept.checked is sources or Recorder(sources).agrees(kept.answers)):
        recorder = Recorder(sources)
        kept = _Kept(parse(recorder, *arguments), recorder.answers, sources)
    _read[key] = kept._replace(checked=sources)
    if len(_read) > _KEPT:
        del _read[next(iter(_read))]
    return kept.project


def find_project(sources: Sources, path: str, near: str) -> str | None:
    """The folder of the project that a deployment has at `path`, seen from the folder `near`.

    That is the longest ending of the path that holds a project, in `near` or above. Failing that, it is the only
    project whose folder has the path's last name or, if the path does not tell that name, the only one of all.
    """
    parts = [part for part in posixpath.normpath(path).split("/") if part not in ("", ".", "..")]
    above = [near.rsplit("/", depth)[0] for depth in range(near.count("/") + 1)]
    for start in range(len(parts)):
        for base in (*above, ""):
            if sources.kind(joined(base, *parts[start:], PROJECT_FILE)) == "file":
                return joined(base, *parts[start:])
    found = list(_projects(sources, "", _SEARCH_DEPTH))
    if parts and "{" not in parts[-1]:
        found = [folder for folder in found if (posixpath.basename(folder) or sources.name) == parts[-1]]
    return found[0] if len(found) == 1 else None


def _projects(sources: Sources, folder: str, depth: int) -> Iterator[str]:
    names = sources.names(folder) or ()
    if PROJECT_FILE in names:
        yield folder
    elif depth:
        for name in (name for name in names if "." not in name and name not in _NOT_SEARCHED):
            yield from _projects(sources, joined(folder, name), depth - 1)


def project_of(sources: Sources, command: Command, near: str) -> Project | None:
    """The project that a command runs, read with its target and variables. None if it is not in the repository."""
    folder = find_project(sources, command.project_dir, near)
    if folder is None:
        return None
    profiles = None
    if given := command.option("--profiles-dir"):
        parts = [part for part in given.split("/") if part not in ("", ".", "..")]
        files = (joined(base, *parts[start:], "profiles.yml") for start in range(len(parts)) for base in (folder, ""))
        profiles = next((file for file in files if sources.kind(file)), None)
    profile, target = (value and with_holes(value) for value in map(command.option, ("--profile", "--target")))
    return read_project(sources, folder, Invocation(profiles, profile, target, vars=command.vars))
