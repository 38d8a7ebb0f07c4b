"""`datetime`, `zoneinfo`, `time` and `calendar`, and `pytz` on the same time zone data."""

from __future__ import annotations

import calendar
import datetime as dt
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dagdocs.evaluator.gate import allow, exception_type, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import Cause, Unknown, Value
from dagdocs.libraries.kit import delegated, each_of, exports, nothing


def _read_clock(vm: Machine, /, *args: Value, **kwargs: Value) -> Unknown:
    cause = Cause("it depends on the time at which the file is parsed", vm.place, "Use a fixed date.", kind="clock")
    now = Unknown(cause, "now", present=True)
    now.truthy = True
    return now


CLOCK = Native(_read_clock, "now")


def _aware(moment: dt.datetime) -> dt.datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)


def _from_timestamp(timestamp: float, tz: dt.tzinfo | None = None) -> dt.datetime:
    moment = dt.datetime.fromtimestamp(timestamp, tz or dt.UTC)
    return moment if tz else moment.replace(tzinfo=None)


# The members of a `datetime` that would otherwise ask for the machine's clock or time zone.
LOCAL: dict[str, Value] = {
    **each_of("now today utcnow", CLOCK),
    "timestamp": pure(lambda self: _aware(self).timestamp(), "timestamp", binds=True),
    "astimezone": pure(lambda self, tz=None: _aware(self).astimezone(tz or dt.UTC), "astimezone", binds=True),
}


class PytzZone(ZoneInfo):
    """Attached to a time without `localize`, a zone of pytz has its earliest offset, to the minute."""

    @property
    def zone(self) -> str:
        return self.key

    def utcoffset(self, moment: dt.datetime | None, /) -> dt.timedelta:
        earliest = super().utcoffset(dt.datetime.min) or dt.timedelta()
        return dt.timedelta(minutes=round(earliest.total_seconds() / 60))

    def fromutc(self, moment: dt.datetime, /) -> dt.datetime:
        return moment.replace(tzinfo=dt.UTC).astimezone(ZoneInfo(self.key))

    def localize(self, moment: dt.datetime, is_dst: bool = False) -> dt.datetime:
        readings = [moment.replace(tzinfo=ZoneInfo(self.key), fold=fold) for fold in (0, 1)]
        return next((reading for reading in readings if bool(reading.dst()) == is_dst), readings[0])

    def normalize(self, moment: dt.datetime) -> dt.datetime:
        return moment.astimezone(dt.UTC).astimezone(self)


def _pytz_zone(zone: str) -> PytzZone:
    try:
        return PytzZone(zone)
    except ZoneInfoNotFoundError:  # pytz ignores letter case
        from zoneinfo import available_timezones

        return PytzZone(next((key for key in available_timezones() if key.lower() == zone.lower()), zone))


_ZONE = "dst tzname utcoffset"
_CLASSES: dict[str, Any] = {
    "timedelta": allow(dt.timedelta, "*"),
    "tzinfo": allow(dt.tzinfo, make=None),
    "timezone": allow(dt.timezone, "*"),
    "time": allow(dt.time, "*"),
    "date": allow(dt.date, "*", today=CLOCK, fromtimestamp=pure(lambda t: _from_timestamp(t).date(), "fromtimestamp")),
    "datetime": allow(dt.datetime, "*", **LOCAL, **each_of("fromtimestamp utcfromtimestamp", pure(_from_timestamp))),
}
allow(type(dt.date.min.isocalendar()), "year week weekday", make=None)
allow(type(dt.date.min.timetuple()), "* -count -index", make=None)
_ZONE_INFO = allow(ZoneInfo, f"key {_ZONE}")
allow(PytzZone, f"localize normalize zone {_ZONE}", make=None)
_DAYS = "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"

MEMBERS = {
    **exports("datetime", _CLASSES | delegated(dt, "MAXYEAR MINYEAR UTC")),
    **exports("zoneinfo", ZoneInfo=_ZONE_INFO, ZoneInfoNotFoundError=exception_type(ZoneInfoNotFoundError)),
    **exports(
        "pytz",
        each_of("utc UTC", PytzZone("UTC")),
        timezone=pure(_pytz_zone, "timezone"),
        FixedOffset=pure(lambda minutes: dt.timezone(dt.timedelta(minutes=minutes)), "FixedOffset"),
        UnknownTimeZoneError=exception_type(ZoneInfoNotFoundError),
    ),
    **exports(
        "time",
        each_of("ctime gmtime localtime monotonic perf_counter process_time strftime time time_ns", CLOCK),
        sleep=nothing,
        tzset=nothing,
    ),
    **exports(
        "calendar",
        delegated(calendar, "isleap leapdays monthcalendar timegm")
        | {day: number for number, day in enumerate(_DAYS.split())}
        | {name: tuple(getattr(calendar, name)) for name in ("day_abbr", "day_name", "month_abbr", "month_name")},
        monthrange=pure(lambda year, month: tuple(map(int, calendar.monthrange(year, month))), "monthrange"),
        weekday=pure(lambda year, month, day: int(calendar.weekday(year, month, day)), "weekday"),
    ),
}
