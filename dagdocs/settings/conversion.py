"""Turns values as people write them in YAML into the types that the schema asks for."""

import datetime
import os
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from dagdocs.errors import UserError
from dagdocs.phrases import Spelling
from dagdocs.settings.schema import Section

_EXPECTED = {
    str: "text",
    Path: "a path",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    tuple: "a list",
    dict: "a mapping of names to values",
}
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def section(block: Any, schema: type[Section], base: Path, prefix: str = "") -> dict[str, Any]:
    """The block's settings by name. Paths are taken from `base`, and a setting left empty keeps its default."""
    if not isinstance(block, Mapping):
        raise _wrong(prefix.rstrip(".") or "dagdocs", _EXPECTED[dict])
    types = schema.__annotations__
    for name in block:
        if name not in types:
            raise UserError(f"There is no setting `{prefix}{name}`. {_suggestion(str(name), types)}")
    return {
        name: _convert(value, types[name], base, prefix + name)
        for name, value in block.items()
        if value not in (None, "")
    }


def _suggestion(name: str, known: Collection[str]) -> str:
    return Spelling(known, likeness=0.5).hint(name) or f"The settings here are: {', '.join(sorted(known))}."


def _convert(value: Any, wanted: Any, base: Path, name: str) -> Any:
    origin, parts = get_origin(wanted), get_args(wanted)
    if origin in (Union, UnionType):
        return _first_fitting(value, [part for part in parts if part is not NoneType], base, name)
    if origin is Literal:
        return _choice(value, parts, name)
    if origin is tuple:
        items = value
        if not isinstance(value, list | tuple):
            items = _words(value) if name == "live" else [value]
        return tuple(_convert(item, parts[0], base, name) for item in items if item is not None)
    if origin is dict:
        if not isinstance(value, Mapping):
            raise _wrong(name, _EXPECTED[dict])
        given = {str(key): item for key, item in value.items() if item is not None}
        return {key: _convert(item, parts[1], base, f"{name}.{key}") for key, item in given.items()}
    if wanted is Any:
        return _plain(value)
    if issubclass(wanted, Section):
        return value if isinstance(value, wanted) else wanted(**section(value, wanted, base, f"{name}."))
    try:
        return _scalar(value, wanted, base)
    except (ValueError, KeyError, TypeError):
        raise _wrong(name, _EXPECTED[wanted]) from None


def _first_fitting(value: Any, options: list[Any], base: Path, name: str) -> Any:
    if all(get_origin(option) is Literal for option in options):
        return _choice(value, tuple(word for option in options for word in get_args(option)), name)
    for option in options[:-1]:
        try:
            return _convert(value, option, base, name)
        except UserError:
            continue
    return _convert(value, options[-1], base, name)


def _choice(value: Any, choices: tuple[str, ...], name: str) -> str:
    word = "off" if value is False else str(value).lower()  # YAML reads a bare `off` as false
    if word not in choices:
        raise _wrong(name, f"one of {', '.join(choices)}")
    return word


def _scalar(value: Any, wanted: type, base: Path) -> Any:
    if not isinstance(value, str | int | float | datetime.date | os.PathLike):
        raise TypeError
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if wanted is Path:
        return Path(os.path.realpath(base / os.path.expanduser(text)))
    return _TRUTH[text.lower()] if wanted is bool else wanted(text)


def _plain(value: Any) -> Any:
    """The value as JSON holds it: YAML also has dates, and keys that are not text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _words(command: Any) -> list[str]:
    try:
        return shlex.split(str(command), posix=os.name != "nt")
    except ValueError as error:
        raise UserError(f"The command in the setting `live` cannot be split into words: {error}.") from None


def _wrong(name: str, expected: str) -> UserError:
    """The value is left out of the message: it may be a secret."""
    return UserError(f"The setting `{name}` must be {expected}.")
