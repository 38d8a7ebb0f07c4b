"""The structured values that records hold, whichever framework and reader they come from.

A value is None, a bool, number, str, date or timedelta, an `Asset` or `AssetCondition`, one of the classes here, or a
list or dict of values. Values may share parts, but never contain themselves.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from msgspec import Struct, structs

from dagdocs.model import Asset, AssetCondition, Place
from dagdocs.sources import digest

ATOMS = frozenset({type(None), bool, int, float, str})


class Call(Struct, frozen=True):
    """A call into an unseen library. As a value, it is the object that a class makes, such as a `V1EnvVar`."""

    path: str  # as imported; a call within it is written `()`, as in `boto3.client().get_object`
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}
    receiver: "Call | None" = None  # the call before it in such a chain

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Attributes(Struct, frozen=True):
    """An object whose attributes are known, such as an instance of one of the repository's classes."""

    name: str  # of its class
    values: dict[str, Any] = {}


class Undetermined(Struct, frozen=True):
    """A value that the source does not determine. In the model it becomes an `Unknown`."""

    reason: str
    call: Call | None = None  # the unseen call that it comes from
    path: str | None = None  # where it stands in an unseen library, as in `hooks.get_connection().host`
    label: str | None = None  # what a hole shows, if it has a name


class TextWithHoles(Struct, frozen=True):
    """A string such as `load_{table}`."""

    text: str
    reason: str


class Alternatives(Struct, frozen=True):
    """One of several values, chosen by something unknown."""

    options: tuple[Any, ...]
    reason: str


class Opaque(Struct, frozen=True):
    """Something that is only named, such as `output of extract`."""

    text: str


class Uses(Struct, frozen=True):
    """The names of what a task needs when it runs."""

    connections: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    pulls: tuple[str, ...] = ()  # the ids of tasks whose results it fetches


class Code(Struct, frozen=True):
    """A function or class, and what its source shows."""

    name: str
    doc: str | None = None
    digest: str = ""  # also of the helpers and constants that it reaches
    place: Place | None = None
    returns: tuple[str, ...] = ()  # the strings that it is seen to return, alone or in lists
    returns_one: bool = False  # every return is seen, and none is a list of several


class Timetable(Struct, frozen=True):
    """A schedule object, by class name. Known arguments: cron (a list), timezone (a name), delta, assets, timetable."""

    name: str
    arguments: dict[str, Any] = {}


CUT = Opaque("…")  # stands for what is too deep or too large to keep
UNCERTAIN = (Undetermined, TextWithHoles, Alternatives)


def parts(value: Any) -> Iterator[Any]:
    """The value and all that it holds, outer parts first. A shared part comes once."""
    pending, seen = [value], set()
    for part in pending:
        if type(part) in ATOMS:
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            yield part
            pending += _children(part)


def _children(value: Any) -> list[Any]:
    match value:
        case list():
            return value
        case dict():
            return list(value.values())
        case Call():
            return [*value.args, *value.kwargs.values(), value.receiver]
        case Attributes():
            return list(value.values.values())
        case Undetermined():
            return [value.call]
        case Alternatives():
            return list(value.options)
        case Timetable():
            return list(value.arguments.values())
    return []


def as_text(value: Any, brief: bool = False) -> str:
    """Much as Python would write the value, with keys sorted. A brief text leaves out what objects hold."""
    match value:
        case None | str() | int() | float():
            return repr(value)
        case timedelta():
            return str(timedelta(value.days, value.seconds, value.microseconds))
        case list():
            return f"[{', '.join([as_text(item, brief) for item in value])}]"
        case dict():
            items = sorted(f"{as_text(key)}: {as_text(item, brief)}" for key, item in value.items())
            return f"{{{', '.join(items)}}}"
        case Code():
            return value.name
        case Call() | Attributes() if brief:
            return f"{value.name}(…)"
        case Call():
            # A positional argument has no name by which redaction could tell that it is a secret.
            shown = ["…"] if value.args or value.receiver else []
            return f"{value.name}({', '.join(shown + _keywords(value.kwargs))})"
        case Attributes():
            return f"{value.name}({', '.join(_keywords(value.values))})"
        case TextWithHoles():
            return repr(value.text)
        case Opaque():
            return value.text
        case Undetermined():
            return f"<{value.reason}>"
        case Alternatives():
            return " or ".join([as_text(option, brief) for option in value.options])
        case date():
            return value.isoformat()
        case Asset():
            return f"Asset({value.uri or value.name!r})"
        case AssetCondition():
            return f"{value.needs}({as_text([*value.assets, *value.conditions])})"
        case Struct():
            return f"{type(value).__name__}({as_text(structs.asdict(value), brief)})"
    return repr(value)


def _keywords(values: dict[str, Any]) -> list[str]:
    """A `name` with a `value` is written `{name: value}`, so that redaction judges the value by that name."""
    rest = dict(values)
    pair = []
    if "name" in rest and "value" in rest:
        pair.append(f"{{{as_text(rest.pop('name'))}: {as_text(rest.pop('value'))}}}")
    return pair + [f"{name}={as_text(rest[name])}" for name in sorted(rest)]


def content_digest(value: Any) -> str:
    """Of all that the value holds, also what its text leaves out. Why a part is unknown does not count."""
    done: dict[int, str] = {}

    def of(part: Any) -> str:
        if type(part) in ATOMS:
            return ascii(part)
        if id(part) not in done:
            done[id(part)] = digest(ascii(describe(part)).encode())
        return done[id(part)]

    def by_key(values: dict[Any, Any]) -> list[tuple[str, str]]:
        return sorted((ascii(key), of(item)) for key, item in values.items())

    def describe(part: Any) -> object:
        match part:
            case dict():
                return "dict", by_key(part)
            case Code():
                return "code", part.name, part.digest
            case Call():
                return "call", part.name, [of(arg) for arg in part.args], by_key(part.kwargs), of(part.receiver)
            case Attributes():
                return "object", part.name, by_key(part.values)
            case Undetermined():
                return "unknown", part.path, of(part.call)
            case list() | Alternatives():
                return type(part).__name__, [of(item) for item in _children(part)]
        return as_text(part)

    return digest(of(value).encode())
