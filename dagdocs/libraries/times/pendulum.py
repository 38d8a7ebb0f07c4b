"""`pendulum`, 2 and 3, without the members that read the clock or the machine's time zone."""

from collections.abc import Callable
from typing import Any

import pendulum

from dagdocs.evaluator.gate import HostType, allow, call_host, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Computed, Native, call
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import each_of, exports
from dagdocs.libraries.times.standard import CLOCK, LOCAL

_BY_THE_CLOCK = "diff_for_humans is_anniversary is_birthday is_future is_local is_past average closest farthest"


def _in_utc(function: Callable[..., Any], *, binds: bool = False) -> Native:
    """A function that takes time zones by name, where "local" would be the machine's."""

    def run(*args: Value, **kwargs: Value) -> Value:
        def zone(value: Value) -> Value:
            return "UTC" if type(value) is str and value == "local" else value

        return function(*map(zone, args), **{name: zone(value) for name, value in kwargs.items()})

    return pure(run, function.__name__, binds=binds)


def _parse(vm: Machine, text: Value, **options: Value) -> Value:
    text, options = plain(vm, text), plain(vm, options)
    if options.get("strict") is False:  # it may fall back on dateutil, which fills gaps from the clock
        from dagdocs.libraries.times import dateutil

        if not isinstance(complete := dateutil.parse(vm, text), pendulum.DateTime.__mro__[1:-1]):
            return complete
    parse = _in_utc(pendulum.parse)
    days = (pendulum.datetime(2001, 1, 1), pendulum.datetime(2004, 3, 3))
    first, second = (call(vm, parse, [text], {"now": day} | options) for day in days)
    return first if text != "now" and (first is second or first == second) else call(vm, CLOCK)


def _from_format(vm: Machine, string: Value, fmt: Value, *args: Value, **kwargs: Value) -> Value:
    if "YYYY" not in plain(vm, fmt):
        return call(vm, CLOCK)
    return call(vm, _in_utc(pendulum.from_format), [string, fmt, *args], kwargs)


def _diff(vm: Machine, self: Value, dt: Value = None, abs: Value = True) -> Value:
    return call(vm, CLOCK) if dt is None else call_host(vm, plain(vm, self).diff, plain(vm, [dt, abs]))


def _moment(host: type, **own: Value) -> HostType:
    clocked: dict[str, Value] = each_of(_BY_THE_CLOCK, CLOCK) | {"age": Computed(CLOCK), "today": CLOCK, "diff": _diff}
    return allow(host, "* -fromtimestamp -utcfromtimestamp", **clocked | own)


_DATE = _moment(pendulum.Date)
_DATE_TIME = _moment(
    pendulum.DateTime,
    **LOCAL,
    **{name: _in_utc(getattr(pendulum.DateTime, name), binds=True) for name in ("in_timezone", "in_tz", "set")},
    **{name: _in_utc(getattr(pendulum.DateTime, name)) for name in ("create", "instance")},
)
_DURATION = allow(pendulum.Duration, "*")
allow(pendulum.Interval, "*")
allow(pendulum.WeekDay, "name value", make=None)
_ZONES = {
    "Timezone": allow(pendulum.Timezone, "convert datetime key name"),
    "FixedTimezone": allow(pendulum.FixedTimezone, "convert datetime dst name offset tzname utcoffset"),
    "UTC": pendulum.UTC,
    "timezone": pure(pendulum.timezone),
    "local_timezone": lambda vm: pendulum.UTC,
    "fixed_timezone": pure(pendulum.tz.fixed_timezone),
}
_MAKERS = "date datetime duration from_timestamp instance interval naive time"

MEMBERS = {
    **exports("pendulum pendulum.tz pendulum.tz.timezone", _ZONES),
    **exports("pendulum pendulum.datetime", DateTime=_DATE_TIME),
    **exports("pendulum pendulum.date", Date=_DATE),
    **exports("pendulum pendulum.duration", Duration=_DURATION),
    **exports("pendulum pendulum.WeekDay", pendulum.WeekDay.__members__),
    **exports(
        "pendulum",
        {name: _in_utc(getattr(pendulum, name)) for name in _MAKERS.split()}
        | each_of("now today tomorrow yesterday", CLOCK),
        Time=_moment(pendulum.Time),
        local=pure(pendulum.datetime),
        period=pure(pendulum.interval),
        parse=_parse,
        from_format=_from_format,
    ),
}
