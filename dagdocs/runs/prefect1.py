"""Prefect 1's states, dumped by slug from the result of `flow.run()`."""

from typing import Any

from msgspec import Struct, convert

from dagdocs.model import Count, Outcome, TaskState
from dagdocs.runs.records import UNRECOGNISED, Export, Instance

_STATES: dict[Outcome, str] = {
    "success": "Success Cached",
    "failed": "Failed TimedOut ValidationFailed ClientFailed",
    "blocked": "TriggerFailed Cancelled",
    "retrying": "Retrying",
    "running": "Running Looped Cancelling",
    "waiting": "Pending Scheduled Paused Submitted Queued Resume",
    "skipped": "Skipped",
    "none": "Mapped Finished",  # these do not say how it went
}
_OUTCOMES = {name: outcome for outcome, names in _STATES.items() for name in names.split()}
_NO_CHILDREN = "A task shown as Mapped has children whose states are not in the export; dump `map_states` to see them."


class _Row(Struct):
    state: str
    slug: str | None = None
    name: str = ""


class _Serialized(Struct):
    type: str
    map_states: list["_Serialized | str"] = []


def is_state(value: Any) -> bool:
    name = value.get("type") if isinstance(value, dict) else value
    return isinstance(name, str) and name in _OUTCOMES


def read_rows(document: Any) -> list[Export]:
    return _export(convert(document, list[_Row]))


def read_mapping(document: Any) -> list[Export]:
    """Slugs with a state's name, or with its serialized form."""
    states = convert(document, dict[str, _Serialized | str])
    return _export([_Row(name, slug) for slug, state in states.items() for name in _names(state)])


def _names(state: _Serialized | str) -> list[str]:
    if isinstance(state, str):
        return [state]
    return [name for child in state.map_states for name in _names(child)] or [state.type]


def _export(rows: list[_Row]) -> list[Export]:
    expanded = {(row.slug, row.name) for row in rows if row.state != "Mapped"}
    rows = [row for row in rows if row.state != "Mapped" or (row.slug, row.name) not in expanded]
    instances = [Instance(str(n), TaskState((_count(row.state),)), row.slug, row.name) for n, row in enumerate(rows)]
    remarks = (_NO_CHILDREN,) if any(row.state == "Mapped" for row in rows) else ()
    return [Export("Prefect 1", tuple(instances), remarks=remarks)]


def _count(name: str) -> Count:
    return Count(name, _OUTCOMES[name]) if name in _OUTCOMES else UNRECOGNISED
