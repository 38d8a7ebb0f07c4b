"""Jinja templates: the files that hold them, and their expressions."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from dagdocs.sources import Sources, text_of

_OPENING = re.compile(r"\{[{#]|\{%(?:[-+]?\s*raw\s*-?%\})?")
_CLOSING = {"{{": re.compile(r"\}\}"), "{#": re.compile(r"#\}"), "{%": re.compile(r"%\}")}
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_INCLUDE = re.compile(r"""^[-+]?\s*(?:include|import|from|extends)\s+['"]([^'"]+)['"]""")


def expressions(template: str) -> Iterator[str]:
    """The insides of `{{ }}` and `{% %}`, without comments and raw blocks."""
    position = 0
    while opening := _OPENING.search(template, position):
        closing = _CLOSING.get(opening[0], _END_OF_RAW).search(template, opening.end())
        if not closing:
            return
        if opening[0] in ("{{", "{%"):
            yield template[opening.end() : closing.start()]
        position = closing.end()


def includes(expression: str) -> list[str]:
    return _INCLUDE.findall(expression)


class File(NamedTuple):
    path: str
    text: str


class Loader:
    """Finds the files that the arguments of one DAG name: beside the DAG's own file, then along a search path."""

    def __init__(
        self, sources: Sources, folder: str, file: str, searchpath: Sequence[str], deployed_as: str | None = None
    ) -> None:
        """`folder` is the DAG folder, and `deployed_as` the name that it has in a deployment."""
        self.sources = sources
        self.folder = folder
        self.file = file
        self.searchpath = searchpath
        self.deployed_as = deployed_as

    def load(self, name: str) -> File | None:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or not name.isprintable():
            return None
        return self._first(posixpath.join(folder, *parts) for folder in self.folders)

    def load_path(self, path: str) -> File | None:
        """A file that may also be named by its whole path in the deployment."""
        return self.load(path) or self._first(self._candidates(path))

    @cached_property
    def folders(self) -> list[str]:
        """That of the DAG's file, and each one of the search path that is in the checkout."""
        folders = [posixpath.dirname(self.file)]
        for path in self.searchpath:
            folders += [place for place in self._candidates(path) if self.sources.kind(place) == "folder"][:1]
        return folders

    def _candidates(self, path: str) -> Iterator[str]:
        """Where a path of the deployment may lie in the checkout: its longest ending first."""
        parts = [part for part in posixpath.normpath(path).split("/") if part not in ("", ".", "..")]
        if not path.isprintable() or len(path) > 250:
            return
        if not path:
            yield ""  # the root
        for start in range(len(parts)):
            for base in dict.fromkeys(("", posixpath.dirname(self.folder), self.folder)):
                yield posixpath.join(base, *parts[start:])
        if parts[-1:] == [self.deployed_as]:
            yield self.folder

    def _first(self, paths: Iterable[str]) -> File | None:
        for path in paths:
            if (content := self.sources.read(path)) is not None:
                return File(path, text_of(content))
        return None
