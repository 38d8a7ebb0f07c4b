from datetime import datetime, timedelta

import pytest
from croniter import croniter
from hypothesis import given, settings
from hypothesis import strategies as st

from dagdocs import schedules
from dagdocs.schedules.cron import parse


@pytest.mark.parametrize(
    "cron", ["@once", "@continuous", "@daily", "@quarterly", "@annually", "0 0 ? * MON", "0 22-2 * * *", "0 0 * * * 30"]
)
def test_accepted(cron):
    assert schedules.problem(cron) is None


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        ("61 25 * * *", "61 is not a valid minute"),
        ("0 24 * * *", "24 is not a valid hour"),
        ("0 0 * * 8", "8 is not a valid day of the week"),
        ("*/0 * * * *", "*/0 is not a valid minute"),
        ("0 0 * *", "4 fields"),
        ("daily", "neither a preset"),
        ("@Once", "neither a preset"),
        ("None", "neither a preset"),
        ("", "0 fields"),
    ],
)
def test_refused_with_the_cause(cron, cause):
    assert cause in schedules.problem(cron)


@pytest.mark.parametrize(
    ("preset", "cron"),
    [("@hourly", "0 * * * *"), ("@daily", "0 0 * * *"), ("@weekly", "0 0 * * 0"), ("@monthly", "0 0 1 * *")],
)
def test_presets_equal_their_crons(preset, cron):
    assert parse(preset) == parse(cron)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    of_month=st.sampled_from(["*", "1", "*/2", "L", "1,15,L", "10-12", "15W", "1W", "31W", "1-31", "29"]),
    month=st.sampled_from(["*", "*/3", "JAN-MAY"]),
    of_week=st.sampled_from(["*", "1-5", "0", "7", "0-6", "5#2", "L5", "FRI-MON"]),
)
def test_days_agree_with_croniter(of_month, month, of_week):
    cron = f"0 0 {of_month} {month} {of_week}"
    start = datetime(2024, 1, 1)
    ticks, expected = croniter(cron, start - timedelta(seconds=1), max_years_between_matches=1), []
    try:
        while (tick := ticks.get_next(datetime)).year == 2024:
            expected.append(tick)
    except ValueError:
        pass  # there is no later tick

    year = (start + timedelta(days) for days in range(366))
    assert [day for day in year if day.date() in parse(cron).days] == expected


@pytest.mark.parametrize(
    ("expression", "is_never"),
    [
        ("0 0 30 2 *", True),
        ("0 0 31 4,6 *", True),
        ("0 0 29 2 *", False),
        ("0 0 31 4,5 *", False),
        ("0 0 L 2 *", False),
        ("0 0 30 2 1", False),
        ("@daily", False),
    ],
)
def test_never_fires(expression, is_never):
    assert schedules.never_fires(expression) == is_never
