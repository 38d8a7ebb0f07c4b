"""Finds what git both ignores and does not track: a developer's local files, which often hold secrets."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dagdocs.settings import git_top
from dagdocs.sources.git import list_files


def ignored_paths(root: Path, named: Iterable[Path], allowed: Iterable[Path]) -> frozenset[str]:
    """The topmost such paths under the root, less those that the user asks for.

    An ignored folder that holds a `named` one, such as a scratch folder with DAGs in it, is a project of its own,
    and is read whole. Of one that holds an `allowed` path, only that path is read.
    """
    named, allowed = (root, *named), tuple(allowed)
    holders = {folder for path in named for folder in (path, *path.parents)}
    tops = filter(None, {git_top(path) for path in named})  # a DAG folder may be a repository of its own
    paths = (path for top in tops for path in _ignored_under(top) if path not in holders and path.is_relative_to(root))
    return frozenset(part.relative_to(root).as_posix() for path in paths for part in _without(path, allowed))


def _without(path: Path, allowed: tuple[Path, ...]) -> Iterator[Path]:
    if any(path.is_relative_to(other) for other in allowed):
        return
    if path.is_dir() and any(other.is_relative_to(path) for other in allowed):
        for entry in path.iterdir():
            yield from _without(entry, allowed)
    else:
        yield path


def _ignored_under(top: Path) -> Iterator[Path]:
    listed = list_files(top, "--others", "--ignored", "--exclude-standard", "--directory")
    return (top / path for path in listed) if listed is not None else _matching_gitignore(top)


def _matching_gitignore(top: Path) -> Iterator[Path]:
    """Without git, as in many containers, nothing is known to be tracked: all that `.gitignore` names is ignored."""
    from pathspec import GitIgnoreSpec

    inherited: dict[Path, list[tuple[Path, GitIgnoreSpec]]] = {}
    for place, folders, files in os.walk(top):
        folder = Path(place)
        specs = inherited[folder] = list(inherited.get(folder.parent, ()))
        if ".gitignore" in files:
            lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
            specs.insert(0, (folder, GitIgnoreSpec.from_lines(lines)))
        for name, mark in [*((name, "/") for name in folders), *((name, "") for name in files)]:
            path = folder / name
            verdicts = (spec.check_file(path.relative_to(home).as_posix() + mark).include for home, spec in specs)
            if name == ".git" or next((verdict for verdict in verdicts if verdict is not None), False):
                yield path
                if mark:
                    folders.remove(name)
