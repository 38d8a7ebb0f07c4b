"""What every user of Jinja shares."""

import re
from collections.abc import Callable, Hashable, Iterable, MutableMapping, Sequence
from functools import lru_cache, partial
from operator import call, itemgetter
from typing import Any

import jinja2
from markupsafe import Markup, escape
from msgspec import Struct
from msgspec.structs import astuple

from dagdocs import __version__

_BLANK = re.compile(r"<(\d+)>")  # escaping keeps any text from looking like one


def bytecode_cache(name: str) -> jinja2.BytecodeCache | None:
    """Compiled templates, kept as Python keeps `.pyc` files. Jinja refuses a folder that is not the user's alone."""
    try:
        return jinja2.FileSystemBytecodeCache(pattern=f"dagdocs-{__version__}-{jinja2.__version__}-{name}-%s")
    except (OSError, RuntimeError):
        return None


class Environment(jinja2.Environment):
    """Escapes every value, refuses undefined names, and keeps its compiled templates under `name`."""

    def __init__(self, name: str, loader: jinja2.BaseLoader) -> None:
        super().__init__(
            loader=loader,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=bytecode_cache(name),
        )
        self.globals["repeat"] = repeat
        self.filters["once"] = once

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a `ChainMap`, which it copies slowly for every rendering, import and include."""
        return {**self.globals, **(d or {})}


@lru_cache(4096)
def once(macro: Callable[..., Markup], *values: Hashable) -> Markup:
    """What an imported macro makes of values that many tasks or pages give it."""
    return macro(*values)


def repeat(macro: Callable[[Any], str], items: Sequence[Struct]) -> Markup:
    """What the macro makes of each item, in a fraction of the time that calling it for each would take.

    An item's first field is its look: all that the macro decides by, which many items share. The macro runs once for
    each look, with blanks in the other fields, and those are then filled with each item's escaped values.
    """
    return Markup("".join(repeated(macro, items)))


def repeated(macro: Callable[[Any], str], items: Sequence[Struct]) -> Iterable[str]:
    """The pieces of `repeat`."""
    if not items:
        return ()
    looks, *columns = zip(*map(astuple, items), strict=True)
    forms = map(partial(_form, macro, type(items[0])), looks)
    return map(call, forms, zip(*map(_escaped, columns), strict=True))


class _Blank:
    def __init__(self, number: int) -> None:
        self._number = number

    def __html__(self) -> str:
        return f"<{self._number}>"

    def _refuse(self, *_: object) -> Any:
        raise TypeError("A repeated macro can only print this field. What it decides by belongs in the look.")

    __bool__ = __str__ = __eq__ = _refuse


@lru_cache(4096)
def _form(macro: Callable[[Any], str], kind: type[Struct], look: Hashable) -> Callable[[tuple[str, ...]], str]:
    """What fills the blanks in the macro's markup for a look. `str.format` would take five times as long."""
    count = len(kind.__struct_fields__) - 1
    pieces = tuple(_BLANK.split(macro(kind(look, *map(_Blank, range(count))))))  # every second is a blank's number
    in_order = itemgetter(*(int(piece) if index % 2 else count + index for index, piece in enumerate(pieces)))
    return lambda values: "".join(in_order(values + pieces))


def _escaped(values: Sequence[Any]) -> Iterable[str]:
    """Most names and all numbers need no escaping, which one look at all of them shows."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return map(repr, values)
    if kinds == {Markup} or (kinds == {str} and escape(text := "".join(values)) == text):
        return values
    return map(escape, values)
