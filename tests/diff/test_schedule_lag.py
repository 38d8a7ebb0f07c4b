"""The `interval` of a timetable moves every logical date, and no words of the schedule show it."""

import pytest

from dagdocs.diff.fields import dag_differences
from dagdocs.model import Schedule
from tests import builders


def dag(lag, digests):
    schedule = Schedule("cron", ("@daily",), lag=lag)
    return builders.dag("a", schedule=schedule, digests=digests)


@pytest.mark.parametrize(
    ("lag", "digests", "shown"),
    [(0, {}, [("0 seconds", "2 hours")]), (3600, None, [("1 hour", "2 hours")]), (0, None, []), (7200, {}, [])],
)
def test_it_is_compared_unless_a_saved_manifest_may_lack_it(lag, digests, shown):
    assert [(each.before, each.after) for each in dag_differences(dag(lag, digests), dag(7200, {}))] == shown
