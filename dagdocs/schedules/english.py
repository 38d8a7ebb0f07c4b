"""Schedules in plain English.

A cron is worded from the values that it expands to, not from how it is written: `*/45` is not "every 45 minutes".
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby, pairwise

from dagdocs import phrases
from dagdocs.model import AssetCondition, Schedule
from dagdocs.phrases import joined
from dagdocs.schedules.cron import LAST, Cron, Days, parse, problem

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
_MOST_LISTED_TIMES = 4
_RELATIVE_DELTA = re.compile(r"relativedelta\((year|month|week|day|hour|minute)s=\+?(\d+)\)")


def describe(schedule: Schedule, *, capital: bool = True) -> str:
    """The schedule as a phrase of plain text, such as "Every day at 06:00 (Europe/Paris)"."""
    return phrases.capital(_phrase(schedule)) if capital else _phrase(schedule)


def duration(seconds: float) -> str:
    """A length of time, such as "1 hour 30 minutes"."""
    parts = []
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if count:
            parts.append(f"{count:g} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts) or "0 seconds"


def _phrase(schedule: Schedule) -> str:
    match schedule.kind:
        case "none":
            return "only when triggered"
        case "once":
            return "once"
        case "continuous":
            return "continuously: each run starts when the last one ends"
        case "unknown":
            return f"unknown: {schedule.text}" if schedule.text else "unknown"
        case "conditional":
            choices = "; or ".join(dict.fromkeys(map(_phrase, schedule.alternatives))) or "unknown"
            return f"{choices}. Which applies is unknown, because {schedule.text}" if schedule.text else choices
        case "timetable":
            return _calendar_interval(schedule.text or "") or _timetable(schedule)
    return ", and also ".join(_triggers(schedule)) or "unknown"


def _triggers(schedule: Schedule) -> list[str]:
    timetable = f"by the timetable {schedule.text}" if schedule.kind == "assets" and schedule.text else ""
    assets = f"when {_updates(schedule.assets)}" if schedule.assets else ""
    clock = _anchored(schedule) if schedule.anchors else _interval(schedule.seconds)
    return [part for part in (_crons(schedule), clock, timetable, assets) if part]


def _anchored(schedule: Schedule) -> str:
    if len(schedule.anchors) <= 2:
        return _crons(Schedule("cron", schedule.anchors, timezone=schedule.timezone))
    times = [time for cron in map(parse, schedule.anchors) if cron for time in cron.times]
    phrase = f"{len(times)} times {_interval(schedule.seconds)}, from {_clock(min(times))} to {_clock(max(times))}"
    return f"{phrase} ({schedule.timezone})" if schedule.timezone else phrase


def _timetable(schedule: Schedule) -> str:
    """Only the timetable knows how its triggers combine, so they are merely listed."""
    phrase = f"by the timetable {schedule.text}" if schedule.text else "by a custom timetable"
    return f"{phrase}: {'; '.join(triggers)}" if (triggers := _triggers(schedule)) else phrase


def _calendar_interval(text: str) -> str:
    match = _RELATIVE_DELTA.fullmatch(text)
    if not match:
        return ""
    unit, count = match.groups()
    return f"every {unit}" if count == "1" else f"every {count} {unit}s"


def _interval(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit = next((unit for unit, size in (("week", 7 * 86400), *_UNITS) if size == seconds), None)
    return f"every {unit or duration(seconds)}"


def _updates(condition: AssetCondition) -> str:
    if not condition.assets and len(condition.conditions) == 1:
        return _updates(condition.conditions[0])
    several = condition.needs == "all" and len(condition.assets) + len(condition.conditions) > 1
    return f"{_condition(condition)} {'are' if several else 'is'} updated"


def _condition(condition: AssetCondition) -> str:
    names = [asset.name or asset.uri or "an unknown asset" for asset in condition.assets]
    names += [f"({_condition(inner)})" for inner in condition.conditions]
    return joined(names or ["an unknown asset"], "and" if condition.needs == "all" else "or")


def _crons(schedule: Schedule) -> str:
    phrase = ", and ".join(_cron(cron, schedule.both_days) for cron in schedule.crons)
    return f"{phrase} ({schedule.timezone})" if phrase and schedule.timezone else phrase


@cache
def _cron(expression: str, both_days: bool) -> str:
    cron = parse(expression, both_days)
    if cron is None:
        return f"{'invalid cron' if problem(expression) else 'on the cron'} expression {expression}"
    days, rhythm = _days(cron.days), _rhythm(cron)
    if rhythm is None:
        return f"{days or 'every day'} at {joined([_clock(time) for time in cron.times])}"
    return f"{rhythm}, {days}" if days else rhythm


def _rhythm(cron: Cron) -> str | None:
    """How a cron repeats within a day, or None if its times are better listed."""
    hours, minutes, seconds = cron.hours, cron.minutes, cron.seconds
    if len(minutes) == len(seconds) == 1 and len(hours) < 24:
        return _on_some_hours(cron.times)
    if len(hours) * len(minutes) * len(seconds) <= _MOST_LISTED_TIMES:
        return None
    if seconds == (0,):
        phrase = _repeating(minutes, "minute", "hour")
    else:
        phrase = _repeating(seconds, "second", "minute")
        if len(minutes) < 60:
            phrase += f", in minute {_ranges(minutes, str)} of the hour"
    spans = [f"from {run[0]:02}:00 to {run[-1]:02}:59" for run in _runs(hours)]
    return phrase if len(hours) == 24 else f"{phrase} {joined(spans)}"


def _on_some_hours(times: Sequence[int]) -> str | None:
    step = _step(times)
    if step is None or len(times) < _MOST_LISTED_TIMES:
        return None
    return f"{_interval(step)} from {_clock(times[0])} to {_clock(times[-1])}"


def _repeating(values: Sequence[int], unit: str, cycle: str) -> str:
    """Minutes of every hour, or seconds of every minute."""
    if values == (0,):
        return f"every {cycle}"
    if step := _step([*values, values[0] + 60]):
        if step == 1:
            return f"every {unit}"
        if step < 60:
            return f"every {step} {unit}s" + (f" (from {unit} {values[0]})" if values[0] else "")
    return f"every {cycle} at {unit}{'s' if len(values) > 1 else ''} {_ranges(values, str)}"


def _days(days: Days) -> str:
    """Empty for every day."""
    months = _ranges(days.months, lambda month: _MONTHS[month - 1]) if days.months else ""
    of_months = f"of {months or 'every month'}"
    weekdays = _ranges(sorted((day - 1) % 7 for day in days.of_week), _WEEKDAYS.__getitem__) if days.of_week else ""
    nth = joined([f"{_NTH[n]} {_WEEKDAYS[weekday - 1]}" for n, weekday in days.nth_of_week]) if days.nth_of_week else ""
    every = f"every {weekdays or 'day'}" + (f" in {months}" if months else "")
    if days.of_month:
        phrase = f"on {_month_days(days)} {of_months}"
        if days.either:
            phrase += f" and also {every},"
        elif nth:
            phrase += f", if it is the {nth},"
        elif weekdays:
            phrase += f", if it is a {weekdays},"
    elif nth:
        phrase = f"on the {nth} {of_months}"
    else:
        phrase = every if weekdays or months or days.years else ""
    return f"{phrase} in {_ranges(days.years, str)}" if days.years else phrase


def _month_days(days: Days) -> str:
    numbers = days.of_month
    if len(numbers) > 5 and LAST not in numbers and (step := _step(numbers)) and step > 1:
        return f"every {_ordinal(step)} day from the {_ordinal(numbers[0])} to the {_ordinal(numbers[-1])}"
    listed = _ranges(numbers, lambda day: "last day" if day == LAST else _ordinal(day))
    return f"the weekday nearest the {listed}" if days.nearest_weekday else f"the {listed}"


def _ordinal(number: int) -> str:
    if 11 <= number <= 13:
        return f"{number}th"
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def _clock(time: int) -> str:
    return f"{time // 3600:02}:{time // 60 % 60:02}" + (f":{time % 60:02}" if time % 60 else "")


def _step(values: Sequence[int]) -> int | None:
    steps = {later - earlier for earlier, later in pairwise(values)}
    return steps.pop() if len(steps) == 1 else None


def _runs(values: Sequence[int]) -> list[list[int]]:
    """Consecutive values together: 1, 2, 3, 7 gives [1, 2, 3] and [7]."""
    return [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]


def _ranges(values: Sequence[int], name: Callable[[int], str]) -> str:
    parts: list[str] = []
    for run in _runs(values):
        parts += [f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return joined(parts)
