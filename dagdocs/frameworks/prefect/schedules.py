"""Prefect's clocks and schedules, as the model's `Schedule`."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from dagdocs import schedules
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.values import OneOf, Value
from dagdocs.extract.records import one_of
from dagdocs.frameworks.prefect import values
from dagdocs.model import Schedule

NONE = Schedule("none")
_DAY = 86400


def unknown(value: Value) -> Schedule:
    return Schedule("unknown", text=values.unknown(value).unknown)


def cron(expression: Value, timezone: Value = None, day_or: Value = True) -> Schedule:
    if type(expression) is OneOf:
        return one_of((cron(option, timezone, day_or) for option in expression.options), expression.cause.reason)
    if isinstance(expression := unwrap(expression), str):
        return Schedule("cron", (expression,), timezone=zone_name(timezone), both_days=day_or is False)
    return NONE if expression is None else unknown(expression)


def interval(length: Value, start: Value = None, timezone: Value = None) -> Schedule:
    """The intervals count from `start`, in its own zone unless another is given."""
    if type(length) is OneOf:
        return one_of((interval(option, start, timezone) for option in length.options), length.cause.reason)
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    if isinstance(seconds, int | float):
        anchors = _anchors(seconds, unwrap(start) if timezone is None else _in_zone(unwrap(start), timezone))
        zone = zone_name(start if timezone is None else timezone)
        return Schedule("interval", seconds=float(seconds), timezone=zone, anchors=anchors)
    return NONE if length is None else unknown(length)


def _in_zone(start: Value, timezone: Value) -> datetime | None:
    """Prefect takes a naive moment to be in UTC, whatever the schedule's zone."""
    zone = schedules.zone_of(name) if (name := zone_name(timezone)) else None
    if not (zone and isinstance(start, datetime)):
        return None
    return (start if start.tzinfo else start.replace(tzinfo=UTC)).astimezone(zone)


def _anchors(seconds: float, start: Value) -> tuple[str, ...]:
    """Intervals of a day or a week keep the start's time of day, across a change of the clocks too."""
    if not isinstance(start, datetime) or seconds not in (_DAY, 7 * _DAY):
        return ()
    return (f"{start.minute} {start.hour} * * {'*' if seconds == _DAY else start.isoweekday() % 7}",)


def zone_name(zone: Value) -> str | None:
    """Of a time zone, or of the one that a moment has."""
    if isinstance(zone := unwrap(zone), datetime):
        names = (getattr(zone.tzinfo, attribute, None) for attribute in ("key", "name", "zone"))
        return next(filter(None, names), None) or (zone.isoformat()[-6:] if zone.utcoffset() else None)
    return zone if isinstance(zone, str) else None


def together(parts: Iterable[Schedule]) -> Schedule:
    """The schedule that starts a run whenever any of the parts does."""
    distinct = [part for part in dict.fromkeys(parts) if part != NONE]
    if len(distinct) <= 1:
        return distinct[0] if distinct else NONE
    if vague := next((part for part in distinct if part.kind == "unknown"), None):
        return vague
    if all(part.kind == "cron" and replace(part, crons=distinct[0].crons) == distinct[0] for part in distinct):
        return replace(distinct[0], crons=tuple(dict.fromkeys(each for part in distinct for each in part.crons)))
    if all(part.anchors and replace(part, anchors=distinct[0].anchors) == distinct[0] for part in distinct):
        return replace(distinct[0], anchors=tuple(dict.fromkeys(each for part in distinct for each in part.anchors)))
    phrases = dict.fromkeys(schedules.describe(part, capital=False) for part in distinct)
    return Schedule("timetable", text=f"of {len(distinct)} schedules ({'; '.join(phrases)})")


def refusal(expression: Value) -> str | None:
    """Why Prefect would refuse a cron string. It has none of the presets that only Airflow knows."""
    if not isinstance(expression, str):
        return None
    if expression in ("@once", "@continuous", "@quarterly"):
        return "only Airflow knows this preset"
    return schedules.problem(expression)
