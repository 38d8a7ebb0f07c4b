"""Adds installed packages to a tree: the module `corp.tasks` is `<installed>/corp/tasks.py`, wherever it lies."""

import re
from collections.abc import Sequence
from pathlib import Path

from dagdocs.model import INSTALLED, is_installed
from dagdocs.sources.protocol import Kind, Sources
from dagdocs.sources.work_tree import WorkTree

_DISTRIBUTION = re.compile(r"([\w.]+)-(\d+(?:\.\d+)*)[^-]*\.dist-info")


class _WithPackages:
    """The root does not list the added folder. Of several folders of packages, the first that has a file gives it."""

    def __init__(self, sources: Sources, folders: Sequence[Path]) -> None:
        self.name = sources.name
        self._sources = sources
        self._packages = [WorkTree(folder, asks_git=False) for folder in folders]

    def read(self, path: str) -> bytes | None:
        tree, path = self._locate(path)
        return tree.read(path)

    def kind(self, path: str) -> Kind | None:
        tree, path = self._locate(path)
        return tree.kind(path)

    def names(self, path: str) -> tuple[str, ...] | None:
        if not is_installed(path):
            return self._sources.names(path)
        listings = [names for tree in self._packages if (names := tree.names(_inner(path))) is not None]
        return tuple(sorted(set().union(*listings))) if listings else None

    def withheld(self, path: str) -> str | None:
        tree, path = self._locate(path)
        return tree.withheld(path)

    def _locate(self, path: str) -> tuple[Sources, str]:
        if not is_installed(path):
            return self._sources, path
        path = _inner(path)
        holders = (tree for tree in self._packages if tree.kind(path) or tree.withheld(path))
        return next(holders, self._packages[0]), path


def with_packages(sources: Sources, folders: Sequence[Path]) -> Sources:
    return _WithPackages(sources, folders) if folders else sources


def on_disk(path: str, root: Path, folders: Sequence[Path]) -> list[Path]:
    """The places in which a path is looked for."""
    return [folder / _inner(path) for folder in folders] if is_installed(path) else [root / path]


def installed_versions(sources: Sources) -> dict[str, str]:
    """The release of each installed distribution, by its name in lower case with hyphens."""
    matches = filter(None, map(_DISTRIBUTION.fullmatch, sources.names(INSTALLED) or ()))
    return {re.sub(r"[_.]+", "-", match[1]).lower(): match[2] for match in matches}


def _inner(path: str) -> str:
    return path[len(INSTALLED) + 1 :]
