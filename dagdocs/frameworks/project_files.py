"""The files beside and above the scanned folder, which tell how a project is deployed."""

import posixpath
import re
from collections.abc import Iterator

from dagdocs.evaluator.files import Files, ancestors
from dagdocs.sources import read_text

_COMMENT = re.compile(r"(?<!\S)#.*")


def texts_around(files: Files, names: re.Pattern[str]) -> Iterator[str]:
    """Those whose names match, the nearest first, without their comments."""
    for folder in ancestors(files.folder):
        for name in filter(names.search, files.sources.names(folder) or ()):
            yield _COMMENT.sub("", read_text(files.sources, posixpath.join(folder, name)))
