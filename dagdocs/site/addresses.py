"""Where pages live. An address is a path from the site's root, with no extension and no closing slash."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Self

from dagdocs.model import Record
from dagdocs.sources import digest

_PLAIN = re.compile(r"\w(?:[\w.-]*[\w-])?")
_MOST_BYTES = 120
# Names that MkDocs, the site's own files or Windows have taken.
_RESERVED = re.compile(
    r"index(\.html|\.md)?|readme|manifest\.json|llms\.txt|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I
)


class Addresses(Record, frozen=True):
    """DAG pages lie directly under the prefix, and all others under `-`, which no DAG's slug can be."""

    prefix: str
    clashing: frozenset[str] = frozenset()  # keys that a file system may take for another key

    @classmethod
    def of(cls, keys: Iterable[str], prefix: str) -> Self:
        folded = {key: _fold(key) for key in keys}
        counts = Counter(folded.values())
        clashing = frozenset(key for key, fold in folded.items() if counts[fold] > 1 and key != fold)
        return cls(prefix.strip("/"), clashing)

    def dag(self, key: str) -> str:
        taken = key in self.clashing or _RESERVED.fullmatch(key)
        return self.file(_hashed(key) if taken else slug(key))

    def section(self, name: str) -> str:
        return self.file("index" if name == "catalog" else f"-/{name}")

    def helper(self, file: str) -> str:
        return self.file(f"-/source/{_hashed(file)}")

    def file(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix else name


def slug(name: str) -> str:
    """The name itself if it is safe in a path and a URL, else a readable part of it and a digest of the whole."""
    return name if _PLAIN.fullmatch(name) and len(name.encode()) <= _MOST_BYTES else _hashed(name)


@lru_cache(65536)
def anchor(kind: str, name: str) -> str:
    """The HTML id of a task, or of an entry in an index."""
    return f"{kind}-{slug(name)}"


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))


def _hashed(name: str) -> str:
    readable = re.sub(r"\W+", "-", unaccented(name), flags=re.ASCII).strip("-")[:60] or "id"
    return f"{readable}~{digest(name.encode(errors='backslashreplace'))[:10]}"


def _fold(key: str) -> str:
    return unicodedata.normalize("NFC", key.casefold())
