"""Which Prefect 1 flows a file has, their fields, and what is said when they are uncertain or broken."""

from textwrap import dedent

import pytest

from dagdocs import schedules
from dagdocs.frameworks.prefect import reports
from dagdocs.model import Link
from tests.frameworks.prefect.flows import drawn, messages, only, read

HEAD = """
import os
from copy import deepcopy
from datetime import datetime, timedelta
from prefect import Flow, Parameter, task
from prefect.schedules import CronSchedule, IntervalSchedule, Schedule
from prefect.schedules.clocks import CronClock, IntervalClock
@task
def a(x=None): pass
"""


def flows(tmp_path, text, **options):
    return read(tmp_path, HEAD + dedent(text), **options)


def test_a_copy_is_a_flow_of_its_own(tmp_path):
    catalog = flows(
        tmp_path,
        """
        with Flow("one") as one:
            a(Parameter("p", default=1))
        two = deepcopy(one)
        two.name = "two"
        for parameter in two.parameters():
            parameter.default = 2
        with two:
            a()
        """,
        show_values=True,
    )
    assert [(dag.id, drawn(dag), dag.parameters[0].value) for dag in catalog.dags] == [
        ("one", ["p -x-> a-1"], "1"),
        ("two", ["a-2", "p -x-> a-1"], "2"),
    ]


def test_fields(tmp_path):
    text = """
        from prefect.tasks.prefect import create_flow_run
        from prefect.triggers import any_failed
        @task(max_retries=2, retry_delay=timedelta(minutes=1), trigger=any_failed, timeout=9)
        def load(table):
            "Loads it."
        with Flow("f", on_failure=print) as flow:
            load("private-name", upstream_tasks=[create_flow_run(flow_name="g")])
    """
    dag = only(flows(tmp_path, text))
    start, load = dag.tasks
    assert (load.retries, load.trigger_rule, load.timeout, load.doc) == (2, "any_failed", 9, "Loads it.")
    assert {each.name: each.value for each in load.arguments} == {"retry_delay": "0:01:00", "table": None}
    assert (start.links, dag.alerts, dag.edges[0].state_only) == ((Link("triggers", "g"),), True, True)


@pytest.mark.parametrize(
    ("schedule", "kind", "crons", "seconds"),
    [
        ('CronSchedule("0 6 * * *")', "cron", ("0 6 * * *",), None),
        ("IntervalSchedule(interval=timedelta(hours=1))", "interval", (), 3600),
        ('Schedule([CronClock("0 6 * * *"), CronClock("0 7 * * *")])', "cron", ("0 6 * * *", "0 7 * * *"), None),
        ("Schedule([IntervalClock(timedelta(1), datetime(2024, 1, n)) for n in (1, 2)])", "interval", (), 86400),
        ('Schedule([CronClock("0 6 * * *"), IntervalClock(timedelta(1))])', "timetable", (), None),
        ('Schedule([CronClock("0 6 * * *")], filters=[print])', "timetable", ("0 6 * * *",), None),
        ('CronSchedule(os.environ["CRON"])', "unknown", (), None),
        ('CronSchedule("0 6 * * *") if os.environ["LIVE"] else None', "conditional", (), None),
    ],
)
def test_schedules(tmp_path, schedule, kind, crons, seconds):
    dag = only(flows(tmp_path, f'flow = Flow("f")\nflow.schedule = {schedule}'))
    assert (dag.schedule.kind, dag.schedule.crons, dag.schedule.seconds) == (kind, crons, seconds)
    assert dag.status == "complete"


@pytest.mark.parametrize(
    ("days", "hours", "words", "starts"),
    [
        (1, [6], "Every day at 06:30", (390,)),
        (7, [6], "Every Sunday at 06:30", (390,)),
        (1, [8, 6, 7], "3 times every day, from 06:30 to 08:30", (390, 450, 510)),
        (3, [6], "Every 3 days", ()),
    ],
)
def test_a_start_date_fixes_an_intervals_time_of_day(tmp_path, days, hours, words, starts):
    clocks = f"[IntervalClock(timedelta({days}), datetime(2024, 1, 7, hour, 30)) for hour in {hours}]"
    schedule = only(flows(tmp_path, f'flow = Flow("f", schedule=Schedule({clocks}))')).schedule
    assert (schedules.describe(schedule), schedules.day_starts(schedule)) == (words, starts)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('with Flow("f") as flow:\n    if os.environ["X"]:\n        a()', "`a` may not exist"),
        ('with Flow("f") as flow:\n    a(a() if os.environ["X"] else 1)', "may not exist"),
        ('step = getattr(os, os.environ["X"])\nwith Flow("f") as flow:\n    step()', "`step` may be a task"),
        ('flow = Flow(os.environ["X"])', "name is not known"),
        ('import lib\nwith Flow("f") as flow:\n    a(lib.make())', "may be a task"),
        ('import lib\nwith Flow("f") as flow:\n    lib.make()', "may add a task"),
        ('import lib\nwith Flow("f") as flow:\n    lib.notify(text=a())', "taken to be a task"),
        ('import lib\nflow = Flow("f")\nlib.extend(flow)', "may change it"),
        ('import lib\nwith lib.Flow("f") as flow:\n    a()', "taken to be a plain `Flow`"),
        ('if __name__ == "__main__":\n    with Flow("f") as flow:\n        a()', "run as a script"),
        ('with Flow("f"):\n    a()', "no variable holds it"),
    ],
)
def test_an_uncertain_flow_says_why(tmp_path, text, says):
    catalog = flows(tmp_path, text)
    assert only(catalog).status == "partial"
    assert any(says in finding.message and finding.remedy for finding in catalog.findings)


def test_a_declared_value_settles_the_graph(tmp_path):
    dag = only(flows(tmp_path, 'with Flow("f") as flow:\n    if os.environ["X"]:\n        a()', env={"X": "1"}))
    assert (dag.status, drawn(dag)) == ("complete", ["a-1"])


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ('a(Parameter("p")); a(Parameter("p"))', "duplicate-task-id"),
        ('flow.schedule = CronSchedule("0 25 * * *")', "invalid-schedule"),
        ("first = a(); a(first) | first", "cycle"),
        ("a(wrong=1)", "import-error"),
        ("left, right = a()", "import-error"),
        ("pass\na()", "import-error"),
    ],
)
def test_certain_failures(tmp_path, body, rule):
    catalog = flows(tmp_path, f'with Flow("f") as flow:\n    {body}')
    assert (only(catalog).status, [finding.rule for finding in catalog.findings]) == ("failed", [rule])


def test_a_block_that_cannot_be_seen_is_no_error(tmp_path):
    catalog = flows(tmp_path, 'import lib\nflow = Flow("f")\nwith lib.pipeline():\n    a()')
    assert {finding.rule for finding in catalog.findings} == {"unresolved"}


def test_a_long_chain_is_read_and_an_endless_one_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "MAX_TASKS", 1500)
    text = 'with Flow("f") as flow:\n    last = None\n    for _ in range({}):\n        last = a(last)'
    text += "\ntwin = deepcopy(flow)"
    assert [len(dag.edges) for dag in flows(tmp_path, text.format(1200)).dags] == [1199, 1199]
    catalog = flows(tmp_path, text.format(10**6))
    assert (only(catalog).status, len(only(catalog).tasks)) == ("partial", reports.MAX_TASKS)
    assert "more than 1,500 tasks" in messages(catalog, "unresolved")[0]


def test_flows_that_an_unseen_package_makes_are_not_lost_in_silence(tmp_path):
    text = """
        from lib.flows import make_flow, template
        daily = deepcopy(template)
        daily.name = "daily"
        weekly = make_flow("weekly")
    """
    catalog = flows(tmp_path, text)
    assert (only(catalog).id, only(catalog).status) == ("daily", "partial")
    assert [finding.setting for finding in catalog.findings] == ["stubs.lib", "stubs.lib"]
    assert any("`weekly` may be a flow" in message for message in messages(catalog, "unresolved"))
