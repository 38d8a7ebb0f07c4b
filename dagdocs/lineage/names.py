"""Names of tables and objects, in the form in which they are compared.

There are three sorts of holes. A Variable or an environment value is a symbol: the same wherever it stands. A date,
like a wildcard, picks a slice of the same data. Any other hole is open: it may be anything.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

_HOLE = re.compile(r"\{[^{}]*\}")
_SYMBOL = re.compile(r"\{(?:var|env|target)\.")
_TIME = re.compile(r"(?<![a-z])(?:ds|ts|dt|date|datetime|timestamp|year|month|day|hour|interval|run_id)(?![a-z])")
_TIMED = re.compile(r"(?:bucket|table|path|file|filename|name|key|uri|dataset|schema)\}")  # `{day_table}` is no date
_TRIMMED = re.compile(r"^(\{(?:var|env)\.[^{}]+)\.(?:replace|removeprefix|[lr]?strip)\}\Z")  # of its `gs://`
_WORD = re.compile(r"[^\W_]+")
_DOT = re.compile(r"\.(?![^{}]*\})")
_SLASH = re.compile(r"/(?![^{}]*\})")
_SLICES = re.compile(r"\*(?:[-_T]?\*)+")
_EXTENSION = re.compile(r"(?:\.[a-z][a-z0-9]{0,7}){1,2}\Z")
_PARTITION = re.compile(r"(?:\w+=)?\*")
_DEFAULT_SCHEMAS = ("public", "dbo", "main", "default")

Parts = tuple[str, ...]


class TableName(NamedTuple):
    database: str  # empty if it is not known
    rest: Parts  # the schema, unless it is a database's default one, and the table
    vague: bool


class ObjectName(NamedTuple):
    path: Parts  # the store with its bucket, then each folder and the file; a slice is `*`
    extension: str
    is_folder: bool  # it takes in all below its path, or all with its extension
    vague: bool

    @property
    def whole(self) -> "ObjectName":
        """The folder of which it is a slice, else itself: all the days of `orders/dt={ds}/*` are one thing."""
        end = len(self.path)
        while end > 1 and _PARTITION.fullmatch(self.path[end - 1]):
            end -= 1
        return self._replace(path=self.path[:end], is_folder=self.is_folder or end < len(self.path))


@lru_cache(2**16)
def table_name(name: str) -> TableName:
    *above, table = _DOT.split(name)
    schema = [part for part in map(_folded, above[-1:]) if part not in _DEFAULT_SCHEMAS]
    database = ".".join(above[:-1])
    if _HOLE.fullmatch(database) and not database.startswith(("{var.", "{env.")):
        database = ""
    table = _sliced(_folded(table))
    return TableName(_folded(database), (*schema, table), _is_vague(table) or any(map(_is_open, schema)))


def object_name(name: str) -> ObjectName:
    scheme, _, address = name.partition("://")
    bucket, *keys = _SLASH.split(address)
    bucket = _TRIMMED.sub(r"\1}", bucket)
    found = _EXTENSION.search(keys[-1]) if keys else None
    extension = found[0] if found else ""
    key = "/".join(keys).removesuffix(extension)
    is_folder = not extension or keys[-1].lstrip("*") == extension
    path = [f"{scheme}://{bucket}", *filter(None, _SLASH.split(_sliced(re.sub(r"(?:(?:^|/)\**)+\Z", "", key))))]
    # What follows the last known word tells two objects apart, so it must not be left open.
    is_vague = (
        _is_open(bucket)
        or _is_vague("/".join([bucket, *path[1:]]))
        or (len(path) > 1 and _is_vague(path[-1], needs_word=False))
    )
    return ObjectName(tuple(path), extension, is_folder, is_vague)


def _folded(part: str) -> str:
    """Most databases ignore the case of a name. The names of Variables keep theirs."""
    return re.sub(r"\{[^{}]*\}|[^{]+", lambda found: found[0] if found[0][0] == "{" else found[0].lower(), part)


def _sliced(text: str) -> str:
    return _SLICES.sub("*", _HOLE.sub(lambda hole: "*" if _is_time(hole[0]) else hole[0], text))


@cache
def _is_time(hole: str) -> bool:
    return not _SYMBOL.match(hole) and not _TIMED.search(hole.lower()) and _TIME.search(hole.lower()) is not None


def _is_open(home: str) -> bool:
    """Whether a schema or bucket may be any: raw and clean data often differ in nothing else."""
    return any(not _SYMBOL.match(hole) for hole in _HOLE.findall(home))


def _is_vague(text: str, needs_word: bool = True) -> bool:
    """Whether it has no more known words than open holes."""
    holes = _HOLE.findall(text)
    symbols = sum(1 for hole in holes if _SYMBOL.match(hole))
    known, opened = len(_WORD.findall(_HOLE.sub(" ", text))) + symbols, len(holes) - symbols
    return known <= opened and (needs_word or opened > 0)
