"""Dates and times. The clock is unknown, and local time is UTC."""

import datetime

from dagdocs.evaluator.gate import allow
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import Cause, Unknown, Value


def _read_clock(vm: Machine, /, *args: Value, **kwargs: Value) -> Unknown:
    cause = Cause("it depends on the time at which the file is parsed", vm.place, "Use a fixed date.", clock=True)
    now = Unknown(cause, "now", present=True)
    now.truthy = True
    return now


CLOCK = Native(_read_clock, "now")

MEMBERS: dict[str, Value] = {
    "datetime.timedelta": allow(datetime.timedelta, "*"),
    "datetime.timezone": allow(datetime.timezone, "*"),
    "datetime.time": allow(datetime.time, "*"),
    "datetime.date": allow(datetime.date, "*", today=CLOCK),
    "datetime.datetime": allow(datetime.datetime, "*", today=CLOCK, now=CLOCK, utcnow=CLOCK),
    "datetime.UTC": datetime.UTC,
}
