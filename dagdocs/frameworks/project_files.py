"""The files beside and above the scanned folder, which tell how a project is deployed."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dagdocs.evaluator.files import ancestors
from dagdocs.sources import Sources, read_bytes

_FOR_DEPLOYMENT = ("docker", "requirements")
_COMMENT = re.compile(r"(?<!\S)#.*")


class Level(NamedTuple):
    """The paths at one folder."""

    own: tuple[str, ...]
    below: tuple[str, ...]  # in the folders that it keeps for deployment


def levels(folder: str, sources: Sources) -> Iterator[Level]:
    """The folder's, and then that of each one above it."""

    def paths_in(place: str) -> tuple[str, ...]:
        return _joined(place, sources.names(place) or ())

    for around in ancestors(folder):
        below = (path for name in _FOR_DEPLOYMENT for path in paths_in(posixpath.join(around, name)))
        yield Level(paths_in(around), tuple(below))


def texts_around(folder: str, sources: Sources, names: re.Pattern[str]) -> Iterator[str]:
    """Of the files whose names match, the nearest first, without their comments."""
    for level in levels(folder, sources):
        for path in (*level.own, *level.below):
            if names.search(posixpath.basename(path)):
                yield uncommented(path, sources)


def uncommented(path: str, sources: Sources) -> str:
    return _without_comments(read_bytes(sources, path))


def as_text(content: bytes) -> str:
    """Dropping NULs reads the UTF-16 that `pip freeze >` writes in PowerShell."""
    return content.decode("utf-8-sig", "ignore").replace("\0", "").replace("\r", "")


@lru_cache(64)
def _without_comments(content: bytes) -> str:
    return _COMMENT.sub("", as_text(content))


@lru_cache(64)
def _joined(folder: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """Remembered, since each DAG may ask again, and a DAG folder may list thousands."""
    return tuple(posixpath.join(folder, name) for name in names)
