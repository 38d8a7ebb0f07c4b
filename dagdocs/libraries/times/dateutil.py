"""`dateutil`: relative deltas, time zones by name, and the parser."""

import datetime as dt
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import relativedelta

from dagdocs.evaluator.gate import allow, call_host, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import Model, PerFile, each_of, exports, stored
from dagdocs.libraries.times.standard import CLOCK

TWO_DAYS = (dt.datetime(2001, 1, 1), dt.datetime(2004, 3, 3))  # text that reads the same on both needs no clock


def _zone(name: str = "UTC") -> dt.tzinfo | None:
    """The real `gettz` would also read any file that it is given."""
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError:
        return None


def parse(vm: Machine, timestr: Value, **options: Value) -> Value:
    from dateutil import parser, tz

    text, options = plain(vm, timestr), plain(vm, options)
    first, second = (call_host(vm, parser.parse, [text], {"default": day} | options) for day in TWO_DAYS)
    if first != second:
        return call(vm, CLOCK)
    return first.replace(tzinfo=dt.UTC) if isinstance(first.tzinfo, tz.tzlocal | tz.tzutc) else first


def _parse_iso(text: str) -> dt.datetime:
    from dateutil import parser

    return parser.isoparse(text)


def _weekday(name: str) -> PerFile:
    """`MO` is a value, and `MO(-1)` is another."""

    def make(vm: Machine) -> Value:
        day = _WEEKDAY.new(vm)
        day.payload = getattr(relativedelta, name)
        return day

    return PerFile(make)


allow(relativedelta.weekday, make=None)
_WEEKDAY = Model("weekday", __call__=pure(lambda day, n: day(n), "weekday", binds=True))
_UNITS = "year month day hour minute second microsecond"


MEMBERS = {
    **exports(
        "dateutil.relativedelta",
        {day: _weekday(day) for day in "MO TU WE TH FR SA SU".split()},
        relativedelta=allow(
            relativedelta.relativedelta,
            "normalized weeks",
            **stored(" ".join(f"{unit} {unit}s" for unit in _UNITS.split())),
        ),
    ),
    **exports(
        "dateutil.tz",
        each_of("tzutc tzlocal", lambda vm: dt.UTC),
        UTC=dt.UTC,
        gettz=pure(_zone, "gettz"),
    ),
    **exports("dateutil.parser", parse=parse, isoparse=pure(_parse_iso, "isoparse")),
}
