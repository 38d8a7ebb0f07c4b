"""Every kind of schedule, as the model's `Schedule`."""

from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from dagdocs.extract.fields import as_assets, as_list, unknown
from dagdocs.extract.records import DagRecord, one_of
from dagdocs.extract.values import UNCERTAIN, Alternatives, Attributes, Call, Opaque, Timetable
from dagdocs.model import Asset, AssetCondition, Schedule

_PRESETS = {"@once": Schedule("once"), "@continuous": Schedule("continuous")}
_PLAIN_TIMETABLES = {
    "NullTimetable": Schedule("none"),
    "OnceTimetable": Schedule("once"),
    "ContinuousTimetable": Schedule("continuous"),
}


def schedule_of(record: DagRecord, major: int) -> Schedule:
    before_3 = major < 3
    value = record.arguments.get("schedule", timedelta(days=1) if before_3 else None)
    return _schedule(value, record.timezone, data_interval=before_3)


def _schedule(value: Any, timezone: str | None, data_interval: bool) -> Schedule:
    match value:
        case None | []:
            return Schedule("none")
        case str():
            return _PRESETS.get(value) or Schedule("cron", (value,), None, timezone, data_interval)
        case timedelta():
            return Schedule("interval", (), value.total_seconds(), timezone, data_interval)
        case list() | Asset() | AssetCondition():
            return Schedule("assets", assets=_condition(value))
        case Timetable():
            return _timetable(value, timezone)
        case Call() | Attributes():
            return Schedule("timetable", text=value.name)
        case Opaque():  # such as a `relativedelta`
            return Schedule("timetable", text=value.text)
        case Alternatives():
            return one_of((_schedule(option, timezone, data_interval) for option in value.options), value.reason)
    return Schedule("unknown", text=unknown(value).unknown)


def _timetable(timetable: Timetable, timezone: str | None) -> Schedule:
    given = timetable.arguments
    data_interval = "DataInterval" in timetable.name
    if "assets" in given:
        timed = _schedule(given.get("timetable"), timezone, data_interval)
        timed = replace(timed, kind="assets", assets=_condition(given["assets"]), alternatives=())
        needs_both = "AndTime" in timetable.name  # the kind `assets` would say that either is enough
        return replace(timed, kind="timetable", text=timetable.name) if needs_both else timed
    interval = given.get("interval", timedelta())
    lag = interval.total_seconds() if isinstance(interval, timedelta) else None
    if "delta" in given:
        return replace(_schedule(given["delta"], timezone, data_interval), lag=lag)
    if crons := as_list(given.get("cron")):
        zone = given.get("timezone", timezone)
        if isinstance(zone, UNCERTAIN):
            zone = None
        if all(isinstance(cron, str) for cron in crons):
            return Schedule("cron", tuple(crons), None, zone, data_interval, lag=lag)
        if len(crons) == 1:
            return replace(_schedule(crons[0], zone, data_interval), lag=None if lag else lag)
    return _PLAIN_TIMETABLES.get(timetable.name) or Schedule("timetable", text=timetable.name)


def _condition(value: Any) -> AssetCondition:
    items = as_list(value)
    conditions = tuple(item for item in items if isinstance(item, AssetCondition))
    return _flat(
        conditions[0] if len(items) == len(conditions) == 1 else AssetCondition("all", as_assets(items), conditions)
    )


def _flat(condition: AssetCondition) -> AssetCondition:
    """`(a & b) & c` as `a & b & c`, so that one condition has one form."""
    assets: list[Asset] = []
    others: list[AssetCondition] = []
    pending = [condition]
    while pending:
        part = pending.pop()
        if part.needs == condition.needs:
            assets += part.assets
            pending += reversed(part.conditions)
        else:
            others.append(_flat(part))
    ordered = sorted(set(assets), key=lambda asset: (asset.name or "", asset.uri or "", asset.alias))
    return AssetCondition(condition.needs, tuple(ordered), tuple(others))
