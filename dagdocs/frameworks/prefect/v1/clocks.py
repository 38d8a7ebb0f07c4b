"""Schedules and their clocks."""

from collections.abc import Iterator
from datetime import datetime

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import OneOf, Unknown, Value
from dagdocs.extract.records import one_of
from dagdocs.frameworks.prefect import reports, schedules
from dagdocs.frameworks.prefect.values import parts
from dagdocs.model import Schedule as Described

_SHARED = "start_date end_date parameter_defaults labels"
CLOCKS = {
    "CronClock": f"cron {_SHARED} day_or",
    "IntervalClock": f"interval {_SHARED}",
    "RRuleClock": f"rrule_obj {_SHARED}",
    "DatesClock": "dates parameter_defaults labels",
}
# The functions that make a schedule of one clock.
SHORTCUTS = {
    "CronSchedule": "cron start_date end_date day_or",
    "IntervalSchedule": "start_date interval end_date",
    "RRuleSchedule": "rrule_obj start_date end_date",
}
_FILTERS = ("filters", "or_filters", "not_filters", "adjustments")


class Clock(Instance):
    @exposed("__init__")
    def configure(self, /, *args: Value, **kwargs: Value) -> None:
        names = next(CLOCKS[cls.name] for cls in self.cls.mro if cls.name in CLOCKS).split()
        self.attrs.update(dict.fromkeys(names) | dict(zip(names, args, strict=False)) | kwargs)
        if self.attrs["parameter_defaults"] is None:
            self.attrs["parameter_defaults"] = {}
        if (problem := schedules.refusal(self.attrs.get("cron"))) and not self.vm.forgiving:
            raise reports.refusal(self.vm, "invalid-schedule", f"Invalid cron string: {problem}.")

    @exposed("__copy__", "__deepcopy__")
    def twin(self, *memo: Value) -> Instance:
        other = type(self)(self.vm, self.cls)
        other.attrs.update({name: v.copy() if isinstance(v, list | dict) else v for name, v in self.attrs.items()})
        return other

    def described(self) -> Described:
        if "cron" in self.attrs:
            return schedules.cron(self.attrs["cron"], self.attrs["start_date"], self.attrs["day_or"])
        if "interval" in self.attrs:
            return schedules.interval(self.attrs["interval"], self.attrs["start_date"])
        return Described("timetable", text=self.cls.name)


class Schedule(Instance):
    @exposed("__init__")
    def configure(self, /, clocks: Value, *args: Value, **kwargs: Value) -> None:
        given = dict(zip(_FILTERS, args, strict=False)) | kwargs
        self.attrs.update({name: [] if given.get(name) is None else given[name] for name in _FILTERS}, clocks=clocks)

    twin = Clock.twin


def shortcut(name: str, vm: Machine, /, *args: Value, **kwargs: Value) -> Schedule:
    clock = model_class(vm, Clock, name.replace("Schedule", "Clock"))
    schedule = new(vm, Schedule)
    schedule.configure([call(vm, clock, (), dict(zip(SHORTCUTS[name].split(), args, strict=False)) | kwargs)])
    return schedule


def describe(value: Value) -> Described:
    if type(value) is OneOf:
        return one_of(map(describe, value.options), value.cause.reason)
    if not isinstance(value, Schedule):
        return schedules.NONE if value is None else schedules.unknown(value)
    whole = schedules.together(_of_clocks(value.attrs["clocks"]))
    is_narrowed = any(truth(value.vm, value.attrs[name]) is not False for name in _FILTERS)
    if is_narrowed and whole.kind in ("cron", "interval"):
        return Described("timetable", whole.crons, whole.seconds, whole.timezone, text="with filters or adjustments")
    return whole


def _of_clocks(clocks: Value) -> Iterator[Described]:
    for part in parts(clocks):
        if isinstance(part, Clock):
            yield part.described()
        elif type(part) is Unknown:
            yield schedules.unknown(part)


def moments(value: Value, name: str) -> Iterator[datetime]:
    """The known start or end dates of a schedule's clocks."""
    clocks = parts(value.attrs["clocks"]) if isinstance(value, Schedule) else ()
    dates = (clock.attrs.get(name) for clock in clocks if isinstance(clock, Clock))
    return (date for date in dates if isinstance(date, datetime))
