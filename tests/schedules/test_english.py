import pytest

from dagdocs import schedules
from dagdocs.model import Asset, AssetCondition, Schedule


@pytest.mark.parametrize(
    ("cron", "english"),
    [
        ("@daily", "Every day at 00:00"),
        ("@hourly", "Every hour"),
        ("@quarterly", "On the 1st of January, April, July and October at 00:00"),
        ("30 4 * * 1-5", "Every Monday to Friday at 04:30"),
        ("0 0 * * 6,7", "Every Saturday and Sunday at 00:00"),
        ("15 * * * *", "Every hour at minute 15"),
        ("* * * * *", "Every minute"),
        ("*/15 9-17 * * MON-FRI", "Every 15 minutes from 09:00 to 17:59, every Monday to Friday"),
        ("5/10 * * * *", "Every 10 minutes (from minute 5)"),
        ("0 */6 * * *", "Every 6 hours from 00:00 to 18:00"),
        ("0 6,18 * * *", "Every day at 06:00 and 18:00"),
        ("0 1,2,7,9,20 * * *", "Every day at 01:00, 02:00, 07:00, 09:00 and 20:00"),
        ("0 0 1,L * *", "On the 1st and last day of every month at 00:00"),
        ("0 0 * * 1#2", "On the second Monday of every month at 00:00"),
        ("0 0 * * L5", "On the last Friday of every month at 00:00"),
        ("0 0 * 6-8 *", "Every day in June to August at 00:00"),
        ("0 0 */2 * *", "On every 2nd day from the 1st to the 31st of every month at 00:00"),
        # A step that does not divide its field starts again with the field.
        ("*/45 * * * *", "Every hour at minutes 0 and 45"),
        ("*/90 * * * *", "Every hour"),
        # When both day fields are restricted, either one is enough.
        ("0 0 13 * 5", "On the 13th of every month and also every Friday, at 00:00"),
        ("0 0 1 * 0-6", "Every day at 00:00"),
        # A sixth field is seconds.
        ("0 6 * * * 30", "Every day at 06:00:30"),
        ("* * * * * */10", "Every 10 seconds"),
        ("R 0 * * *", "On the cron expression R 0 * * *"),
        ("61 * * * *", "Invalid cron expression 61 * * * *"),
    ],
)
def test_cron(cron, english):
    assert schedules.describe(Schedule("cron", (cron,))) == english


A, B, C = (Asset(name, name) for name in "abc")
DAILY = Schedule("cron", ("@daily",))


@pytest.mark.parametrize(
    ("schedule", "english"),
    [
        (Schedule("none"), "Only when triggered"),
        (Schedule("once"), "Once"),
        (Schedule("continuous"), "Continuously: each run starts when the last one ends"),
        (Schedule("cron", ("0 6 * * *",), timezone="Europe/Paris"), "Every day at 06:00 (Europe/Paris)"),
        (Schedule("cron", ("0 6 * * 1", "0 9 * * 6")), "Every Monday at 06:00, and every Saturday at 09:00"),
        (Schedule("interval", seconds=86400), "Every day"),
        (Schedule("interval", seconds=7 * 86400), "Every week"),
        (Schedule("interval", seconds=5400), "Every 1 hour 30 minutes"),
        (Schedule("assets", assets=AssetCondition("all", (A,))), "When a is updated"),
        (Schedule("assets", assets=AssetCondition("any", (A, B))), "When a or b is updated"),
        (
            Schedule("assets", assets=AssetCondition("all", (A,), (AssetCondition("any", (B, C)),))),
            "When a and (b or c) are updated",
        ),
        (
            Schedule("assets", assets=AssetCondition("all", (), (AssetCondition("any", (B, C)),))),
            "When b or c is updated",
        ),
        (
            Schedule("assets", ("@daily",), assets=AssetCondition("all", (A,))),
            "Every day at 00:00, and also when a is updated",
        ),
        (Schedule("timetable", text="relativedelta(months=+3)"), "Every 3 months"),
        (
            Schedule("timetable", ("@daily",), assets=AssetCondition("all", (A,)), text="AssetAndTimeSchedule"),
            "By the timetable AssetAndTimeSchedule: every day at 00:00; when a is updated",
        ),
        (Schedule("timetable", text="Workdays"), "By the timetable Workdays"),
        (Schedule("unknown", text="Variable 'when' is not declared"), "Unknown: Variable 'when' is not declared"),
        (
            Schedule("conditional", text="ENV is not declared", alternatives=(DAILY, Schedule("none"))),
            "Every day at 00:00; or only when triggered. Which applies is unknown, because ENV is not declared",
        ),
    ],
)
def test_every_kind(schedule, english):
    assert schedules.describe(schedule) == english
