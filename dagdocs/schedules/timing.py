"""When a schedule starts runs. Nothing here reads the clock, and a schedule with no time zone is taken to be in UTC."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from dagdocs.model import Schedule, Unknown
from dagdocs.schedules.cron import Cron, Days, parse

Mismatch = Literal["always", "sometimes"]

_DAY = 86400
_SAMPLE_MONDAY = date(2026, 1, 12)
_SAMPLE_YEAR = tuple(date(2026, 1, 1) + timedelta(days) for days in range(365))
# Winter, summer, and a week in which only some countries have changed their clocks.
_SAMPLE_WEEKS = tuple(day for day in _SAMPLE_YEAR if day.month in (1, 3, 7) and 15 <= day.day <= 21)


class _Ticks(Struct, frozen=True):
    """The moments at which a schedule's crons fire."""

    crons: tuple[Cron, ...]
    zone: tzinfo

    def __contains__(self, moment: datetime) -> bool:
        local = moment.astimezone(self.zone)
        return any(
            local.hour in cron.hours and local.minute in cron.minutes and local.second in cron.seconds
            for cron in self.crons
            if local.date() in cron.days
        )

    def sample(self, weekly: bool = False) -> Iterator[datetime]:
        """Some ticks of a year or, for `weekly` crons, of three weeks.

        Two days give all of their ticks. To be quick, the others give only their first and last.
        """
        for cron in self.crons:
            times, days = cron.times, _firing_days(cron.days, weekly)
            whole_days = {*days[:1], *days[len(days) // 2 :][:1]}
            for day in days:
                midnight = datetime.combine(day, time(), self.zone)
                seconds = times if day in whole_days else {times[0], times[-1]}
                yield from (midnight + timedelta(0, second) for second in seconds)


@cache
def day_starts(schedule: Schedule, on: date = _SAMPLE_MONDAY) -> tuple[int, ...]:
    """The minutes after midnight UTC at which runs start, on the days that have runs. `on` fixes the UTC offset.

    Empty unless it has crons or anchors: another interval's times depend on when the DAG was switched on.
    """
    ticks = _ticks(schedule)
    if ticks is None:
        return ()
    offset = _offset(ticks.zone, on)
    return tuple(sorted({(second - offset) % _DAY // 60 for cron in ticks.crons for second in cron.times}))


@cache
def week_starts(schedule: Schedule, on: date = _SAMPLE_MONDAY) -> tuple[int, ...]:
    """The minutes after Monday 00:00 UTC at which runs start in every week, so none for a monthly schedule."""
    ticks = _ticks(schedule)
    if ticks is None:
        return ()
    offset = _offset(ticks.zone, on)
    starts = {
        ((weekday - 1) * _DAY + second - offset) % (7 * _DAY) // 60
        for cron in ticks.crons
        if cron.days.weekly
        for weekday in cron.days.of_week or range(7)
        for second in cron.times
    }
    return tuple(sorted(starts))


@cache
def count_runs(schedule: Schedule, days: int) -> int | None:
    """About how many runs the clock starts in so many days, or None if that is unknown."""
    if schedule.seconds:
        return int(days * _DAY / schedule.seconds)
    ticks = _ticks(schedule)
    if ticks is None:
        return None
    return sum(len(cron.times) * len(_firing_days(cron.days, False)) for cron in ticks.crons) * days // 365


@cache
def mismatch(waiting: Schedule, awaited: Schedule, offset: float | Unknown) -> Mismatch | None:
    """How often a run of `waiting` finds no run of `awaited` whose logical date is `offset` seconds earlier.

    None means never, or that it cannot be told: a DAG that is only triggered may have any logical date.
    """
    if isinstance(offset, Unknown) or abs(offset) > 3650 * _DAY:
        return None
    if "conditional" in (waiting.kind, awaited.kind):
        pairs = [(w, a) for w in waiting.alternatives or [waiting] for a in awaited.alternatives or [awaited]]
        verdicts = {mismatch(w, a, offset) if (w, a) != (waiting, awaited) else None for w, a in pairs}
        if None in verdicts:
            return None
        return "sometimes" if "sometimes" in verdicts else "always"
    if "timetable" in (waiting.kind, awaited.kind):
        return None
    if waiting.lag is None or awaited.lag is None:
        return None
    ours, theirs = _ticks(waiting), _ticks(awaited)
    if ours and theirs:
        return _between_crons(ours, theirs, offset + waiting.lag - awaited.lag)
    if (ours or waiting.seconds) and _follows_assets_alone(awaited):
        return "always"
    if (theirs or awaited.seconds) and _follows_assets_alone(waiting):
        return "always"
    return None if _rhythms_can_agree(ours or waiting.seconds, theirs or awaited.seconds) else "sometimes"


def _follows_assets_alone(schedule: Schedule) -> bool:
    """Such a run is dated by the moment of its trigger, which no clock hits."""
    return schedule.kind == "assets" and not (schedule.crons or schedule.seconds or schedule.text)


def _between_crons(ours: _Ticks, theirs: _Ticks, offset: float) -> Mismatch | None:
    if ours == theirs and not offset:
        return None
    if ours.zone == theirs.zone:
        # Within one zone, a change of the clocks upsets an offset for a day at most: not a fault of the schedules.
        ours, theirs = _Ticks(ours.crons, UTC), _Ticks(theirs.crons, UTC)
    weekly = all(cron.days.weekly for cron in (*ours.crons, *theirs.crons))
    found = {tick.astimezone(UTC) - timedelta(seconds=offset) in theirs for tick in ours.sample(weekly)}
    if all(found):
        return None
    return "sometimes" if any(found) else "always"


def _rhythms_can_agree(ours: _Ticks | float | None, theirs: _Ticks | float | None) -> bool:
    """An interval may have any phase, so only its length can rule a match out."""
    if not ours or not theirs:
        return True
    if isinstance(theirs, _Ticks):
        assert not isinstance(ours, _Ticks)
        steps = [timedelta(seconds=ours * step) for step in range(1, 50)]
        theirs = _Ticks(theirs.crons, UTC)
        return ours > 366 * _DAY or any(all(tick + step in theirs for step in steps) for tick in theirs.sample())
    if isinstance(ours, _Ticks):
        return len({tick.timestamp() % theirs for tick in _Ticks(ours.crons, UTC).sample()}) <= 1
    return ours % theirs == 0


def _ticks(schedule: Schedule) -> _Ticks | None:
    written = schedule.crons or schedule.anchors
    crons = tuple(cron for text in written if (cron := parse(text, schedule.both_days)))
    zone = zone_of(schedule.timezone or "UTC")
    return _Ticks(crons, zone) if crons and zone and len(crons) == len(written) else None


@cache
def _firing_days(days: Days, weekly: bool) -> list[date]:
    return [day for day in (_SAMPLE_WEEKS if weekly else _SAMPLE_YEAR) if day in days]


@cache
def zone_of(name: str) -> tzinfo | None:
    if name.upper() in ("UTC", "ETC/UTC", "+00:00"):
        return UTC
    try:
        return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _offset(zone: tzinfo, on: date) -> int:
    return int((zone.utcoffset(datetime.combine(on, time(12))) or timedelta()).total_seconds())
