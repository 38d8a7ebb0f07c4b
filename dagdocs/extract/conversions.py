"""Conversions from a record's values to the model's types."""

from datetime import date, timedelta
from inspect import cleandoc
from typing import Any

from dagdocs.extract.records import Either, Opaque, Text
from dagdocs.model import Asset, Unknown

UNCERTAIN = (Unknown, Text, Either)


def unknown(value: Any) -> Unknown:
    """Why a value cannot fill a field."""
    if isinstance(value, Unknown):
        return value
    return Unknown(value.reason if isinstance(value, Text | Either) else "it is not a plain value")


def as_list(value: Any) -> list[Any]:
    """The items of an argument that takes one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def as_string(value: Any, default: str | None = None) -> str | Unknown | None:
    return value if isinstance(value, str) else default if value is None else unknown(value)


def as_label(value: Any) -> str | None:
    """A string to show, holes and all."""
    return value if isinstance(value, str) else value.text if isinstance(value, Text) else None


def as_doc(value: Any) -> str | None:
    return cleandoc(as_label(value) or "").strip() or None


def as_flag(value: Any) -> bool | Unknown:
    """Python's truth of the value."""
    if isinstance(value, Either):
        truths = {as_flag(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else unknown(value)
    return value if isinstance(value, Unknown) else bool(value)


def as_seconds(value: Any) -> float | Unknown | None:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(value) if isinstance(value, int | float) else None if value is None else unknown(value)


def as_date(value: Any) -> str | Unknown | None:
    return value.isoformat() if isinstance(value, date) else as_string(value)


def as_assets(value: Any) -> tuple[Asset, ...]:
    """The assets among inlets, outlets or a schedule. One that is not known is kept, as an uncertain one."""
    found: list[Asset] = []
    for item in as_list(value):
        if isinstance(item, Asset):
            found.append(item)
        elif isinstance(item, Either):
            found += [asset for option in item.options for asset in as_assets(option)]
        elif isinstance(item, Unknown):
            found.append(Asset(name="{unknown}", uncertain=True))
    return tuple(dict.fromkeys(found))


def class_name(value: Opaque) -> str:
    return value.text.partition("(")[0]
