"""When DAGs start, over a day and over a week."""

import math
from collections import Counter, defaultdict
from datetime import date
from typing import ClassVar

from dagdocs import schedules
from dagdocs.model import Record, Schedule
from dagdocs.phrases import listing
from dagdocs.site.page import View
from dagdocs.site.survey import Card, Survey

# A Monday on each side of the year, since time zones move against UTC.
_SEASONS = {"January": date(2026, 1, 12), "July": date(2026, 7, 13)}
_MOST_TIMES = 4  # written out for one schedule
_KINDS = {
    "none": "manual",
    "assets": "on assets",
    "once": "once",
    "continuous": "continuous",
    "timetable": "custom timetable",
    "conditional": "conditional",
}
_RHYTHMS = ((9000, "more than hourly"), (8000, "hourly"), (400, "several times a day"), (200, "daily"), (45, "weekly"))


class Slot(Record, frozen=True):
    """The DAGs that share a schedule."""

    words: str
    cards: tuple[Card, ...]
    starts: tuple[tuple[int, ...], ...] = ()  # for each season, the minutes after midnight UTC


class Season(Record, frozen=True):
    name: str
    day: tuple[int, ...]  # for each hour, how many DAGs start in it
    week: tuple[tuple[int, ...], ...]  # the same for each weekday


class ScheduleView(View, frozen=True):
    template: ClassVar[str] = "schedule.html"

    seasons: tuple[Season, ...]  # one, unless some DAG's time zone has summer time
    timed: tuple[Slot, ...]
    others: tuple[Slot, ...]
    ended: tuple[Card, ...]

    @staticmethod
    def times(starts: tuple[int, ...]) -> str:
        return listing([f"{minute // 60:02}:{minute % 60:02}" for minute in starts], _MOST_TIMES, str)


def schedule_view(survey: Survey) -> ScheduleView:
    groups: dict[Schedule, list[Card]] = defaultdict(list)
    for dag in survey.dags:
        if not dag.stand_in and dag.key not in survey.ended:
            groups[dag.schedule].append(survey.cards[dag.key])
    timed = {schedule: cards for schedule, cards in groups.items() if schedules.day_starts(schedule)}
    shifts = any(len({schedules.day_starts(each, on) for on in _SEASONS.values()}) > 1 for each in timed)
    seasons = list(_SEASONS.items())
    if not shifts:
        seasons = seasons[:1]
    slots: dict[tuple[tuple[tuple[int, ...], ...], str], list[Card]] = defaultdict(list)
    for schedule, cards in groups.items():
        starts = tuple(schedules.day_starts(schedule, on) for _, on in seasons) if schedule in timed else ()
        slots[starts, cards[0].schedule] += cards
    lengths = {cards[0].schedule: schedule.seconds or math.inf for schedule, cards in groups.items()}
    every = [Slot(words, tuple(cards), starts) for (starts, words), cards in slots.items()]
    return ScheduleView(
        tuple(_season(name, on, timed) for name, on in seasons),
        tuple(sorted((slot for slot in every if slot.starts), key=_earliest)),
        tuple(sorted((slot for slot in every if not slot.starts), key=lambda slot: (lengths[slot.words], slot.words))),
        survey.pick(survey.ended),
    )


def rhythm(schedule: Schedule) -> str:
    """A coarse name for a schedule, for the catalog's facet."""
    if schedule.kind in _KINDS:
        return _KINDS[schedule.kind]
    yearly = schedules.count_runs(schedule, 365)
    if yearly is None:
        return "unknown"
    return next((name for least, name in _RHYTHMS if yearly >= least), "monthly or rarer")


def _season(name: str, on: date, timed: dict[Schedule, list[Card]]) -> Season:
    day: Counter[int] = Counter()
    week: Counter[int] = Counter()
    for schedule, cards in timed.items():
        day.update({minute // 60: len(cards) for minute in schedules.day_starts(schedule, on)})
        week.update({minute // 60: len(cards) for minute in schedules.week_starts(schedule, on)})
    rows = tuple(tuple(week[weekday * 24 + hour] for hour in range(24)) for weekday in range(7))
    return Season(name, tuple(day[hour] for hour in range(24)), rows)


def _earliest(slot: Slot) -> tuple[int, int, str]:
    return slot.starts[0][0], -len(slot.starts[0]), slot.words
