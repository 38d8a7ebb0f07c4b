"""Cron expressions, parsed by croniter as Airflow parses them."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

LAST = -1  # as a day of the month, or as the n of "the nth Friday"

_LEAP_YEAR = 2024
_NOT_CRON = ("@once", "@continuous")
_AIRFLOW_PRESETS = {"@quarterly": "0 0 1 */3 *"}  # croniter knows the others
_RANDOM_FIELD = re.compile(r"(?:^|[\s,])r(?![a-z])", re.IGNORECASE)


class Days(Struct, frozen=True):
    """The days on which a cron fires. An empty field does not restrict them."""

    of_month: tuple[int, ...] = ()
    of_week: tuple[int, ...] = ()  # Sunday is 0
    nth_of_week: tuple[tuple[int, int], ...] = ()  # (n, weekday)
    nearest_weekday: bool = False  # each day of the month moves to the nearest of Monday to Friday
    months: tuple[int, ...] = ()
    years: tuple[int, ...] = ()
    both: bool = False  # a day must match both day fields

    @property
    def either(self) -> bool:
        """Whether a day needs to match only one of the two day fields."""
        return bool(self.of_month and self.of_week) and not (self.nearest_weekday or self.both)

    @property
    def weekly(self) -> bool:
        """Whether every week is the same."""
        return self == Days(of_week=self.of_week)

    @property
    def impossible(self) -> bool:
        """Whether it only names dates such as 30 February."""
        if not (self.of_month and self.months) or self.either or self.nearest_weekday:
            return False
        return min(self.of_month) > max(monthrange(_LEAP_YEAR, month)[1] for month in self.months)

    def __contains__(self, day: date) -> bool:
        if (self.months and day.month not in self.months) or (self.years and day.year not in self.years):
            return False
        in_month, in_week = self._matches_month_day(day), self._matches_weekday(day)
        if self.either:
            return in_month or in_week
        return in_month and in_week

    def _matches_month_day(self, day: date) -> bool:
        if not self.of_month:
            return True
        length = monthrange(day.year, day.month)[1]
        wanted = [length if number == LAST else number for number in self.of_month]
        if self.nearest_weekday:
            wanted = [_nearest_weekday(day.replace(day=min(number, length)), length) for number in wanted]
        return day.day in wanted

    def _matches_weekday(self, day: date) -> bool:
        weekday = day.isoweekday() % 7
        if not self.nth_of_week:
            return not self.of_week or weekday in self.of_week
        is_last = day.day + 7 > monthrange(day.year, day.month)[1]
        return ((day.day + 6) // 7, weekday) in self.nth_of_week or (is_last and (LAST, weekday) in self.nth_of_week)


class Cron(Struct, frozen=True):
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: Days

    @property
    def times(self) -> list[int]:
        """When it fires, in seconds after midnight."""
        return [h * 3600 + m * 60 + s for h in self.hours for m in self.minutes for s in self.seconds]


@cache
def problem(expression: str) -> str | None:
    """Why Airflow would refuse this string as a schedule, or None if it would accept it."""
    if expression in _NOT_CRON or expression in _COMMON:
        return None
    try:
        _parts(expression)
    except ValueError as error:
        return _explain(expression) or str(error).rstrip(".")
    return None


@cache
def parse(expression: str, both_days: bool = False) -> Cron | None:
    """None if the expression is invalid, or picks its times at random."""
    if expression in _COMMON:
        return _COMMON[expression]
    if expression in _NOT_CRON or problem(expression) or _RANDOM_FIELD.search(expression):
        return None
    by_minute, by_hour, parsed = _parts(expression)
    minutes, hours = _numbers(by_minute.expanded[0]), _numbers(by_hour.expanded[1])
    fields = [_numbers(field) for field in parsed.expanded]
    of_month, months, of_week = fields[2:5]
    seconds = fields[5] if len(fields) > 5 else (0,)
    years = fields[6] if len(fields) > 6 else ()
    nth = sorted(
        (n, weekday)
        for key, positions in parsed.nth_weekday_of_month.items()
        for weekday in _numbers([key]) or range(7)
        for n in _numbers(positions)
    )
    nearest = bool(getattr(parsed, "nearest_weekday", None))  # older releases of croniter have no `W`
    days = Days(of_month, () if nth else of_week, tuple(nth), nearest, months, years)
    if both_days and days.either:
        days = replace(days, both=True)
    return Cron(seconds or tuple(range(60)), minutes or tuple(range(60)), hours or tuple(range(24)), _simplest(days))


def never_fires(expression: str) -> bool:
    fields = expression.split()
    names_a_date = len(fields) >= 5 and "*" not in fields[2:4]  # spares most crons the parsing
    return names_a_date and (cron := parse(expression)) is not None and cron.days.impossible


# The presets that most DAGs use, so that most runs never pay for importing croniter.
_COMMON = {
    "@hourly": Cron((0,), (0,), tuple(range(24)), Days()),
    "@daily": Cron((0,), (0,), (0,), Days()),
    "@weekly": Cron((0,), (0,), (0,), Days(of_week=(0,))),
    "@monthly": Cron((0,), (0,), (0,), Days(of_month=(1,))),
}


def _parts(expression: str) -> tuple[Any, Any, Any]:
    """The parsed minute, hour and other fields. Croniter is slow, and most schedules differ only in the first two."""
    fields = expression.split()
    if len(fields) == 5 and fields[0].isdecimal() and fields[1].isdecimal():
        minute, hour, *days = fields
        with suppress(ValueError):  # the error should quote the whole expression
            return _croniter(f"{minute} * * * *"), _croniter(f"* {hour} * * *"), _croniter(" ".join(["* *", *days]))
    whole = _croniter(expression)
    return whole, whole, whole


@cache
def _croniter(expression: str) -> Any:
    from croniter import croniter

    return croniter(_AIRFLOW_PRESETS.get(expression, expression))


def _explain(expression: str) -> str | None:
    """Name the field at fault, which croniter does not."""
    fields = expression.split()
    if len(fields) == 1:
        return "it is neither a preset, such as @daily, nor a cron expression of five fields"
    if not 5 <= len(fields) <= 7:
        return f"it has {len(fields)} fields, and a cron expression has five"
    names = ("minute (0-59)", "hour (0-23)", "day of the month (1-31)", "month (1-12)", "day of the week (0-7)")
    for position, name in enumerate(names):
        try:
            _croniter(" ".join(fields[i] if i == position else "*" for i in range(5)))
        except ValueError:
            return f"{fields[position]} is not a valid {name}"
    return None


def _numbers(field: Any) -> tuple[int, ...]:
    return () if "*" in field else tuple(LAST if value == "l" else value for value in sorted(field, key=_last_at_end))


def _last_at_end(value: int | str) -> float:
    return float("inf") if isinstance(value, str) else value


def _simplest(days: Days) -> Days:
    every_day = days.either and (len(days.of_week) == 7 or set(days.of_month) >= set(range(1, 32)))
    return Days(months=days.months, years=days.years) if every_day else days


def _nearest_weekday(day: date, month_length: int) -> int:
    if day.isoweekday() == 6:
        return day.day - 1 if day.day > 1 else 3
    if day.isoweekday() == 7:
        return day.day + 1 if day.day < month_length else day.day - 2
    return day.day
