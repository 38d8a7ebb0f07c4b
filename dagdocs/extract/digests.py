"""The digest of a task's code: its syntax, and the helpers, classes and constants that it reaches in any module.

Every reader uses this one. A reader only says what each of its own values is.
"""

import re
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dagdocs.extract.code import Fingerprint, FunctionNode, fingerprint
from dagdocs.extract.values import ATOMS, Attributes, Call, content_digest
from dagdocs.sources import digest

_KEY = re.compile(r"[A-Za-z_][\w./-]{0,59}")  # what looks like a name, and not like data
_MOST_KEYS = 60


class Source(NamedTuple):
    """A function of the repository."""

    node: FunctionNode
    # What a free name stands for, or with a second name, a member of the module that it stands for.
    look_up: Callable[[str, str | None], Any]
    defaults: Mapping[str, Any]  # by parameter


class Members(NamedTuple):
    """A class of the repository, or a function with some arguments bound. Each name comes with a reader's value."""

    members: list[tuple[str, Any]]


class Constant(NamedTuple):
    value: Any  # one of `extract.values`


Meaning = Source | Members | Constant | None  # None for what does not count, such as a library's function


class CodeDigests:
    def __init__(self, meaning_of: Callable[[Any], Meaning]) -> None:
        self._meaning_of = meaning_of
        self._done: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id is not used again
        self._constants: dict[int, tuple[Any, dict[str, Any]]] = {}

    def of(self, value: Any) -> str:
        """Empty for a value that does not count."""
        if id(value) not in self._done:
            self._done[id(value)] = value, ""  # what a recursive reference gets
            self._done[id(value)] = value, self._digest(self._meaning_of(value))
        return self._done[id(value)][1]

    def _digest(self, meaning: Meaning) -> str:
        match meaning:
            case Source(node, look_up, defaults):
                seen = fingerprint(node)
                reached = [each for name in seen.names for each in self._taken(name, look_up(name, None), seen)]
                reached += [(f"{name}.{member}", look_up(name, member)) for name, member in seen.members]
                reached += [(f"{name}=", value) for name, value in defaults.items()]
                return self._combined(seen.digest, reached)
            case Members(members):
                return self._combined("", members)
            case Constant(value):
                return content_digest(value)
        return ""

    def _taken(self, name: str, value: Any, seen: Fingerprint) -> list[tuple[str, Any]]:
        """Of a class of constants, such as an enum, only those count that the function names."""
        if name not in seen.whole and (constants := self._constants_of(value)):
            named = [member for owner, member in seen.members if owner == name]
            if all(member in constants for member in named):
                return [(f"{name}.{member}", constants[member]) for member in named]
        return [(name, value)]

    def _constants_of(self, value: Any) -> dict[str, Any]:
        """Empty unless it is a class without methods: a method may read any of them."""
        if id(value) not in self._constants:
            meaning = self._meaning_of(value)
            members = dict(reversed(meaning.members)) if isinstance(meaning, Members) else {}
            kinds = {name: type(self._meaning_of(member)) for name, member in members.items()}
            constants = {name: members[name] for name in members if kinds[name] is Constant}
            self._constants[id(value)] = value, {} if Source in kinds.values() else constants
        return self._constants[id(value)][1]

    def _combined(self, own: str, reached: list[tuple[str, Any]]) -> str:
        digests = [(name, self.of(value)) for name, value in sorted(reached, key=lambda pair: pair[0])]
        return digest(ascii([own, *(pair for pair in digests if pair[1])]).encode())


def key_digests(value: Any) -> str:
    """For `Argument.parts`. A digest of 16 bits tells which key differs, and next to nothing of its value."""
    pending = list(_by_key(value).items())
    digests = []
    for key, item in pending:
        inner = _by_key(item)
        if inner and len(pending) + len(inner) <= _MOST_KEYS:
            pending += [(f"{key}.{name}", part) for name, part in inner.items()]
        else:
            text = ascii(item) if type(item) in ATOMS else content_digest(item)
            digests.append(f"{key}~{zlib.crc32(text.encode()) >> 16:x}")
    return " ".join(digests)


def _by_key(value: Any) -> dict[str, Any]:
    """Empty unless all that the value holds has a name."""
    items: dict[Any, Any] = {}
    if type(value) is dict:
        items = value
    elif type(value) is Attributes:
        items = value.values
    elif type(value) is Call and not value.args:
        items = value.kwargs
    elif type(value) is list and all(type(each) is Call and type(each.kwargs.get("name")) is str for each in value):
        items = {each.kwargs["name"]: content_digest(each) for each in value}
    are_names = len(items) <= _MOST_KEYS and all(type(key) is str and _KEY.fullmatch(key) for key in items)
    return items if are_names else {}


def behaviour(members: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    """The members of a class without its docstring, and without the data that Python adds under names like it."""
    return [
        (name, member)
        for name, member in members.items()
        if type(name) is str and name not in ("__doc__", "__module__", "__qualname__", "__annotations__")
    ]
