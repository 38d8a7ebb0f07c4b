from datetime import date

import pytest

from dagdocs import schedules
from dagdocs.model import Asset, AssetCondition, Schedule, Unknown

HOUR, DAY = 3600, 86400
ON_ASSET = Schedule("assets", assets=AssetCondition("all", (Asset("a", "a"),)))


def cron(expression, timezone=None):
    return Schedule("cron", (expression,), timezone=timezone)


def every(seconds):
    return Schedule("interval", seconds=seconds)


def either(*alternatives):
    return Schedule("conditional", alternatives=alternatives)


def test_starts_are_in_utc():
    assert schedules.day_starts(cron("0 6 * * *", "Europe/Paris")) == (5 * 60,)
    assert schedules.day_starts(cron("0 6 * * *", "Europe/Paris"), date(2026, 7, 1)) == (4 * 60,)
    assert schedules.day_starts(cron("0 6 * * *", "+05:30")) == (30,)


def test_a_start_can_fall_in_the_week_before():
    assert schedules.week_starts(cron("0 6 * * 1", "Asia/Tokyo")) == ((6 * 24 + 21) * 60,)
    assert schedules.week_starts(cron("0 0 * * 0,2")) == (24 * 60, 6 * 24 * 60)


def test_only_certain_starts_are_given():
    assert schedules.week_starts(cron("@monthly")) == ()
    assert schedules.day_starts(cron("@monthly")) == (0,)
    assert schedules.day_starts(every(HOUR)) == ()
    assert schedules.day_starts(cron("@daily", "Nowhere/Land")) == ()


def test_count_runs():
    assert schedules.count_runs(cron("@hourly"), 10) == 240
    assert schedules.count_runs(cron("@monthly"), 730) == 24
    assert schedules.count_runs(every(DAY / 2), 10) == 20
    assert schedules.count_runs(ON_ASSET, 10) is None


@pytest.mark.parametrize(
    ("waiting", "awaited", "offset", "verdict"),
    [
        (cron("@daily"), cron("0 0 * * *"), 0, None),
        (cron("30 4 * * *"), cron("@daily"), 0, "always"),
        (cron("30 4 * * *"), cron("@daily"), 4.5 * HOUR, None),
        (cron("30 4 * * *"), cron("@daily"), -4.5 * HOUR, "always"),
        (cron("30 4 * * *"), cron("@daily"), -19.5 * HOUR, None),
        (cron("@daily"), cron("@daily"), HOUR, "always"),
        (cron("@daily"), cron("@daily"), DAY, None),
        (cron("@daily"), cron("@hourly"), 0, None),
        (cron("@monthly"), cron("@daily"), 0, None),
        (cron("@hourly"), cron("@daily"), 0, "sometimes"),
        (cron("@daily"), cron("0 0 * * 1-5"), 0, "sometimes"),
        (cron("* * * * *"), cron("* * * * 1-6"), 0, "sometimes"),
        (cron("@hourly"), cron("0 * 1-30 * *"), 0, "sometimes"),
        (cron("@daily", "Asia/Tokyo"), cron("@daily"), 0, "always"),
        (cron("0 9 * * *", "Asia/Tokyo"), cron("@daily"), 0, None),
        (cron("0 1 * * *", "Europe/Paris"), cron("@daily", "UTC"), 0, "sometimes"),
        (cron("0 6 * * *", "Europe/Paris"), cron("0 0 * * *", "Europe/Paris"), 6 * HOUR, None),
        (every(DAY), every(HOUR), 0, None),
        (every(HOUR), every(DAY), 0, "sometimes"),
        (every(DAY), cron("@daily"), 0, None),
        (every(HOUR), cron("@daily"), 0, "sometimes"),
        (cron("@daily"), every(DAY), 0, None),
        (cron("@hourly"), every(DAY), 0, "sometimes"),
        (cron("@daily"), ON_ASSET, 0, "always"),
        (ON_ASSET, cron("@daily"), 0, "always"),
        (ON_ASSET, Schedule("none"), 0, None),
        (Schedule("cron", ("0 2 * * *",), lag=2 * HOUR), cron("@daily"), 0, None),
        (Schedule("cron", ("@daily",), lag=2 * HOUR), cron("@daily"), 0, "always"),
        (cron("@daily"), Schedule("cron", ("0 2 * * *",), lag=2 * HOUR), 0, None),
        (Schedule("cron", ("0 2 * * *",), lag=None), cron("@daily"), 0, None),
        (cron("0 0 * * 1"), Schedule("cron", ("0 0 1-7 * 1",), both_days=True), 0, "sometimes"),
        (cron("@daily"), Schedule("none"), 0, None),
        (cron("@daily"), Schedule("timetable", text="Custom"), 0, None),
        (cron("@daily"), cron("61 * * * *"), 0, None),
        (cron("30 4 * * *"), cron("@daily"), Unknown("a function"), None),
        (either(cron("@daily"), cron("0 1 * * *")), cron("@daily"), 0, None),
        (either(cron("0 2 * * *"), cron("0 1 * * *")), cron("@daily"), 0, "always"),
    ],
)
def test_mismatch(waiting, awaited, offset, verdict):
    assert schedules.mismatch(waiting, awaited, offset) == verdict
