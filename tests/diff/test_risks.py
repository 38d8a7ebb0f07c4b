"""Changes to dates, catchup and alerts."""

import pytest
from msgspec.structs import replace

from dagdocs.diff import compare
from dagdocs.model import Schedule, Unknown
from tests.builders import catalog, dag, task

DAILY = Schedule("cron", ("0 6 * * *",))
UNKNOWN = Unknown("it is chosen at run time")


def risks(before, after):
    return [f"{risk.kind}: {risk.message}" for risk in compare(catalog(before), catalog(after)).risks]


@pytest.mark.parametrize("fields", [{"data_interval": True}, {"lag": 3600}])
def test_a_logical_date_that_moves(fields):
    [risk] = risks(dag("d", schedule=replace(DAILY, **fields)), dag("d", schedule=DAILY))
    assert risk.startswith("logical-date: The logical date of `d` moves")


def test_another_hour_is_no_risk():
    assert risks(dag("d", schedule=DAILY), dag("d", schedule=Schedule("cron", ("0 7 * * *",)))) == []


@pytest.mark.parametrize(
    ("catchup", "schedule", "expected"),
    [(False, DAILY, ["lost-catchup"]), (UNKNOWN, DAILY, []), (False, Schedule("none"), [])],
)
def test_lost_catchup(catchup, schedule, expected):
    found = risks(dag("d", catchup=True, schedule=DAILY), dag("d", catchup=catchup, schedule=schedule))
    assert [risk.partition(":")[0] for risk in found] == expected


def alerting(own, a, b, **fields):
    return dag("d", task("a", alerts=a), *([] if b is None else [task("b", alerts=b)]), alerts=own, **fields)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((False, True, True), (False, False, False), "Nothing in `d` reports a failure any more."),
        ((True, False, False), (False, False, False), "Nothing in `d` reports a failure any more."),
        ((False, False, True), (False, False, None), "Nothing in `d` reports a failure any more."),
        ((False, True, True), (False, True, False), "In `d`, the failure alert of `b` is gone."),
        ((True, True, False), (False, True, False), "`d` loses its own failure callback."),
        ((False, True, True), (False, True, None), None),
        ((False, True, True), (True, False, False), None),
        ((True, False, False), (False, True, True), None),
        ((False, True, True), (False, UNKNOWN, UNKNOWN), None),
        ((UNKNOWN, False, False), (False, False, False), None),
    ],
)
def test_lost_alerts(before, after, expected):
    assert risks(alerting(*before), alerting(*after)) == ([f"lost-alerts: {expected}"] if expected else [])


def test_a_partial_dag_proves_no_lost_alert():
    assert risks(alerting(True, True, True), alerting(False, False, False, status="partial")) == []
