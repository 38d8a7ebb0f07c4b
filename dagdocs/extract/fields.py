"""A record's values as the types of the model's fields."""

from datetime import date, timedelta
from inspect import cleandoc
from typing import Any

from dagdocs.extract.values import UNCERTAIN, Alternatives, Attributes, Call, Code, TextWithHoles, Undetermined
from dagdocs.model import Asset, Unknown


def unknown(value: Any) -> Unknown:
    """Why a value cannot fill a field."""
    return Unknown(value.reason if isinstance(value, UNCERTAIN) else "it is not a plain value")


def as_list(value: Any) -> list[Any]:
    """The items of an argument that takes one value or several."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_string(value: Any, default: str | None = None) -> str | Unknown | None:
    if value is None:
        return default
    return value if isinstance(value, str) else unknown(value)


def as_label(value: Any) -> str | None:
    """A string to show, holes and all."""
    if isinstance(value, TextWithHoles):
        return value.text
    return value if isinstance(value, str) else None


def as_doc(value: Any) -> str | None:
    return cleandoc(as_label(value) or "").strip() or None


def as_flag(value: Any) -> bool | Unknown:
    """Python's truth of the value."""
    if isinstance(value, Alternatives):
        truths = {as_flag(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else unknown(value)
    return unknown(value) if isinstance(value, Undetermined) else bool(value)


def as_callees(value: Any) -> tuple[str, ...]:
    """The names of the functions and notifiers in an argument that takes one callback or several."""
    names = []
    for item in as_list(value):
        if isinstance(item, Code | Call | Attributes):
            names.append(item.name)
        elif isinstance(item, Undetermined) and (path := item.call.path if item.call else item.path):
            names.append(path.rpartition(".")[2])
    return tuple(dict.fromkeys(names))


def as_count(value: Any) -> int | Unknown:
    try:
        return 0 if value is None else int(value)
    except (TypeError, ValueError, OverflowError):
        return unknown(value)


def as_seconds(value: Any) -> float | Unknown | None:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, int | float):
        return float(value)
    return None if value is None else unknown(value)


def as_date(value: Any) -> str | Unknown | None:
    return value.isoformat() if isinstance(value, date) else as_string(value)


def as_assets(value: Any) -> tuple[Asset, ...]:
    """The assets among inlets, outlets or a schedule. One that is not known is kept, as an uncertain one."""
    found: list[Asset] = []
    for item in as_list(value):
        if isinstance(item, Asset):
            found.append(item)
        elif isinstance(item, Alternatives):
            found += [asset for option in item.options for asset in as_assets(option)]
        elif isinstance(item, Undetermined):
            found.append(Asset(name="{unknown}", uncertain=True))
    return tuple(dict.fromkeys(found))
