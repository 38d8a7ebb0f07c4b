"""Unknown values, and the few host containers that differ from Python's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NoReturn

from msgspec import Struct

from dagdocs.model import Place

Value = Any
MISSING: Value = object()
REST = "**"  # the keyword that stands for `**unknown` in a call
MAX_OPTIONS = 8

CauseKind = Literal[
    "unmodelled",  # dagdocs has no model of a construct, or of part of a well-known library
    "unseen",  # a package that is neither in the repository nor well known
    "env",  # an environment variable that the settings do not declare
    "variables",  # likewise a Variable
    "outside",  # a path outside the repository
    "absent",  # a file or package that the repository lacks
    "withheld",  # a file that may not be read
    "clock",  # the time at which the file is parsed
    "runtime",  # anything else that only a running deployment knows
    "mistake",  # the code seems to be wrong
    "limit",  # a budget ran out
]


class Cause(Struct, frozen=True):
    """Why something is not known."""

    reason: str  # a clause, free of the repository's literals
    place: Place
    remedy: str | None = None  # None where nothing in the repository or the settings would help
    setting: str | None = None  # what to declare, as in `Finding.setting`
    kind: CauseKind = "unmodelled"  # decisions rest on this, never on the texts above
    member: str = ""  # the import path of the library's member from which the value comes


class Undecided(BaseException):
    """Host code looked into an unknown. Not an `Exception`, so that no library swallows it."""

    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


class UnseenCall(Struct, frozen=True, eq=False):
    """A call into a library whose source is not read."""

    path: str  # as in `Unknown.dotted`
    args: tuple[Value, ...]
    kwargs: dict[str, Value]
    receiver: UnseenCall | None  # the call before it in a chain such as `client("s3").get(key)`


class Unknown:
    """A value that only a deployment knows."""

    __slots__ = ("call", "cause", "dotted", "label", "named", "present", "truthy")

    def __init__(self, cause: Cause, label: str = "value", dotted: str | None = None, present: bool = False) -> None:
        self.cause = cause
        self.label = label  # what a hole shows
        self.named = False  # the label is a variable's name
        self.dotted = dotted  # its path in a library that cannot be seen, such as `boto3.client().get`
        self.call: UnseenCall | None = None  # the last call on that path
        self.present = present  # it is not None
        self.truthy: bool | None = None

    def derive(self) -> Unknown:
        """The result of some computation on this value."""
        return Unknown(self.cause, self.label)

    @property
    def shown(self) -> str:
        return f"{{{self.label}}}"

    def _undecided(self, *_: object) -> NoReturn:
        raise Undecided(self)

    __bool__ = __len__ = __iter__ = __index__ = __float__ = __fspath__ = __str__ = __repr__ = __format__ = _undecided
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __add__ = __radd__ = _undecided
    __hash__ = object.__hash__


class Text(Unknown):
    """A string with holes, such as `load_{table}`."""

    __slots__ = ("text",)

    def __init__(self, text: str, hole: Unknown) -> None:
        Unknown.__init__(self, hole.cause, hole.label, None, True)
        self.text = text

    @property
    def shown(self) -> str:
        return self.text


class OneOf(Unknown):
    """One of a few values."""

    __slots__ = ("options",)

    def __init__(self, options: list[Value], cause: Cause) -> None:
        Unknown.__init__(self, cause)
        self.options = options


class Maybe(Unknown):
    """An item that a container may not hold, or (if `repeated`) may hold any number of times."""

    __slots__ = ("condition", "repeated", "value")

    def __init__(self, value: Value, cause: Cause, condition: str | None, repeated: bool) -> None:
        Unknown.__init__(self, cause)
        self.value = value
        self.condition = condition
        self.repeated = repeated


class Namespace(dict[str, Value]):
    """Variables or attributes. Unlike in a dict, a name that only some paths set counts as set."""

    inherited: Callable[[str], Value] | None = None  # what a name gives where it is not set, or MISSING
    arm: object = None  # the one in which it was made. No other path has it, so that arm need not undo its changes.


def _order(value: Value) -> tuple[Any, ...]:
    if isinstance(value, Unknown):
        return (3, value.shown)
    if isinstance(value, (int, float)):
        return (0, value)
    if isinstance(value, tuple):
        return (1, [_order(item) for item in value])
    return (2, getattr(value, "serial", 0), value if isinstance(value, str) else type(value).__name__, _text(value))


def _text(value: Value) -> str:
    return "" if hasattr(value, "serial") else repr(value)


class Set(set[Value]):
    """A set whose order does not depend on the hash seed or on addresses."""

    def __iter__(self) -> Iterator[Value]:
        return iter(sorted(super().__iter__(), key=_order))

    def __repr__(self) -> str:
        return f"{{{repr(list(self))[1:-1]}}}" if self else "set()"


class FrozenSet(frozenset[Value]):
    def __iter__(self) -> Iterator[Value]:
        return iter(sorted(super().__iter__(), key=_order))

    def __repr__(self) -> str:
        return f"frozenset({{{repr(list(self))[1:-1]}}})" if self else "frozenset()"


def same(a: Value, b: Value) -> bool:
    """Whether two values are interchangeable. Runs no guest code."""
    if a is b:
        return True
    if type(a) is not type(b) or isinstance(a, Unknown) or hasattr(a, "serial"):
        return False
    if type(a) is tuple:
        return len(a) == len(b) and all(map(same, a, b))
    return a.__hash__ is not None and bool(a == b)


def join(values: Iterable[Value], cause: Cause) -> Value:
    """The value that is any of `values`."""
    options: list[Value] = []
    for value in values:
        for option in value.options if type(value) is OneOf else (value,):
            for seen in options:
                if type(option) is type(seen) and same(option, seen):
                    break
            else:
                options.append(option)
        if len(options) > MAX_OPTIONS:
            return Unknown(cause)
    return options[0] if len(options) == 1 else OneOf(options, cause)


def options(value: Value) -> list[Value]:
    """What a value, or a container's item, may be."""
    value = value.value if type(value) is Maybe else value
    return value.options if type(value) is OneOf else [value]


def listed_options(value: Value) -> Iterator[Value]:
    """What each item may be, where a value is one item or a list of them."""
    for option in options(value):
        for item in option if isinstance(option, list | tuple) else [option]:
            yield from options(item)
