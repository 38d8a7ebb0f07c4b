"""Flows among a project's other files: detection, ownership and deployments."""

import pytest

from dagdocs.schedules import describe
from tests.frameworks.prefect.flows import drawn, messages, only, read

FLOW_1 = "from prefect import Flow, Task\nwith Flow('one') as flow:\n    Task('t')()\n"
FLOW_3 = "from prefect import flow, task\n@task\ndef t(): pass\n@flow\ndef three():\n    t()\n"
DAG = "# moved from prefect import flow\nfrom airflow import DAG\nwith DAG('dag', schedule=None) as dag: pass\n"


def listed(catalog):
    return [(dag.id, dag.framework, dag.file, dag.status) for dag in catalog.dags]


def test_frameworks_are_detected_for_each_file(tmp_path):
    catalog = read(
        tmp_path, {"flows/a.py": FLOW_1, "flows/b.py": FLOW_3, "flows/c.py": DAG, "flows/d.py": "flow = f()"}
    )
    assert [row[:2] for row in listed(catalog)] == [("dag", "airflow"), ("one", "prefect1"), ("three", "prefect3")]
    assert catalog.files == ("flows/a.py", "flows/b.py", "flows/c.py")


@pytest.mark.parametrize("text", [FLOW_1, FLOW_3])
def test_files_as_people_save_them(tmp_path, text):
    saved = b"\xef\xbb\xbf" + text.replace("    ", "\t").replace("\n", "\r\n").encode()
    assert read(tmp_path, {"flows/main.py": saved}).dags == read(tmp_path, text).dags != ()


def test_prefect_may_come_through_the_projects_modules(tmp_path):
    files = {
        "lib/base.py": "import prefect\nclass Pipeline(prefect.Flow): pass\ndef make(name): return Pipeline(name)",
        "lib/modern.py": "from prefect import flow\nscheduled = flow(retries=1)",
        "flows/old.py": "from lib.base import make\nsales = make('sales')",
        "flows/new.py": "from lib.modern import scheduled\n@scheduled\ndef stock(): pass",
    }
    assert [row[:3] for row in listed(read(tmp_path, files))] == [
        ("sales", "prefect1", "flows/old.py"),
        ("stock", "prefect3", "flows/new.py"),
    ]


def test_a_flow_belongs_to_the_file_that_makes_it(tmp_path):
    files = {
        "flows/__init__.py": "from flows.a.flow import flow\nfrom flows.broken import *",
        "flows/a/__init__.py": "from .tasks import t",
        "flows/a/tasks.py": "from prefect import Task\nt = Task('t')",
        "flows/a/flow.py": "from prefect import Flow\nfrom . import t\nwith Flow('one') as flow:\n    t()",
        "flows/b.py": "import copy\nfrom flows.a.flow import flow\ntwo = copy.deepcopy(flow)\ntwo.name = 'two'",
        "flows/broken.py": "from prefect import Flow\nflow = Flow('broken')\nundefined",
    }
    catalog = read(tmp_path, files)
    assert [(row[0], *row[2:]) for row in listed(catalog)] == [
        ("broken", "flows/broken.py", "failed"),
        ("one", "flows/a/flow.py", "complete"),
        ("two", "flows/b.py", "complete"),
    ]
    assert drawn(catalog.dags[2]) == ["t-1"]


def test_a_file_with_a_syntax_error_is_listed(tmp_path):
    assert listed(read(tmp_path, FLOW_3 + "def ("))[0][1:] == ("prefect3", "flows/main.py", "failed")


def test_another_file_may_schedule_a_prefect_1_flow(tmp_path):
    setup = (
        "from prefect.schedules import CronSchedule\nfrom flows import a\na.flow.schedule = CronSchedule('0 1 * * *')"
    )
    assert only(read(tmp_path, {"flows/a.py": FLOW_1, "register.py": setup})).cron == "0 1 * * *"


OPTIONS = "name='d', cron='0 1 * * *', tags=['x']"
PROJECT = (
    "deployments:\n- entrypoint: {}\n  tags: [x]\n  schedules:\n  - cron: 0 1 * * *\n  - {{interval: 5, active: false}}"
)


@pytest.mark.parametrize(
    "files",
    [
        {"flows/a.py": f"{FLOW_3}if __name__ == '__main__':\n    three.serve({OPTIONS})"},
        {"deploy.py": f"from prefect import serve\nfrom flows.a import three\nserve(three.to_deployment({OPTIONS}))"},
        {"deploy.py": f"from prefect import flow\nflow.from_source('.', 'flows/a.py:three').deploy({OPTIONS})"},
        {
            "flows/deploy.py": """
                from prefect.deployments import Deployment
                from prefect.server.schemas.schedules import CronSchedule
                from a import three
                Deployment.build_from_flow(three, "d", schedule=CronSchedule(cron="0 1 * * *"), tags=["x"])
            """
        },
        {"prefect.yaml": PROJECT.format("flows/a.py:three")},
        {"prefect.yaml": PROJECT.format("flows.a.three")},
        {"flows/prefect.yaml": PROJECT.format("a.py:three")},
        {"flows/prefect.yaml": b"\xef\xbb\xbf" + PROJECT.format("./a.py:three").replace("\n", "\r\n").encode()},
    ],
)
def test_deployments_give_schedules_and_tags(tmp_path, files):
    catalog = read(tmp_path, {"flows/a.py": FLOW_3, "flows/b.py": FLOW_3.replace("three", "other"), **files})
    assert [(dag.id, dag.cron, dag.tags) for dag in catalog.dags] == [
        ("other", None, ()),
        ("three", "0 1 * * *", ("x",)),
    ]
    assert catalog.findings == ()


def test_a_further_project_file_is_an_assumption_and_a_backup_is_left_out(tmp_path):
    project = PROJECT.format("flows/a.py:three")
    assert only(read(tmp_path, {"flows/a.py": FLOW_3, "prefect_OLD.yaml": project})).cron is None
    three = only(read(tmp_path, {"prefect.prod.yaml": project}))
    assert three.cron == "0 1 * * *"
    assert three.assumptions == ("`prefect.prod.yaml` is taken to be deployed, with `--prefect-file`.",)


@pytest.mark.parametrize(
    ("name", "said"),
    [(".env", []), ("local.ini", ["The tasks after this may never run: `local.ini` is not in the repository."])],
)
def test_a_check_for_a_file_that_only_a_deployment_has_hides_no_task(tmp_path, name, said):
    check = f"    if not os.path.exists({name!r}):\n        raise FileNotFoundError\n    t()"
    catalog = read(tmp_path, "import os\n" + FLOW_3.replace("    t()", check))
    assert (drawn(only(catalog)), messages(catalog, "unresolved")) == (["t"], said)


def test_a_new_deployment_is_seen_through_the_cache(tmp_path):
    assert only(read(tmp_path, {"flows/a.py": FLOW_3}, cache=True)).cron is None
    assert only(read(tmp_path, {"prefect.yaml": PROJECT.format("flows/a.py:three")}, cache=True)).cron == "0 1 * * *"


def test_a_bad_project_file_is_named(tmp_path):
    project = PROJECT.format("flows/a.py:three")
    catalog = read(tmp_path, {"flows/a.py": FLOW_3, "prefect.yaml": project + "\n  : ["})
    assert only(catalog).schedule.kind == "unknown"
    assert "`prefect.yaml` is not valid YAML" in messages(catalog, "unresolved")[0]
    assert messages(read(tmp_path, {"prefect.yaml": project.replace("0 1", "0 25")}), "invalid-schedule")


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("Cron('0 9 * * *', 'Asia/Tokyo')", "Every day at 09:00 (Asia/Tokyo)"),
        ("Cron('0 9 1-7 * 1', day_or=False)", "On the 1st to 7th of every month, if it is a Monday, at 09:00"),
        ("Interval(DAY, NINE, 'Asia/Tokyo')", "Every day at 18:00 (Asia/Tokyo)"),
        ("Interval(DAY, NINE.replace(tzinfo=ZoneInfo('Asia/Tokyo')))", "Every day at 09:00 (Asia/Tokyo)"),
        ("Interval(DAY, timezone='Asia/Tokyo')", "Every day"),
    ],
)
def test_every_argument_of_a_schedule_counts(tmp_path, schedule, words):
    source = f"""
        from datetime import datetime, timedelta
        from zoneinfo import ZoneInfo
        from prefect import flow
        from prefect.schedules import Cron, Interval
        DAY, NINE = timedelta(days=1), datetime(2025, 1, 1, 9)
        @flow
        def orders(): pass
        if __name__ == "__main__":
            orders.serve(name="daily", schedule={schedule})
    """
    assert describe(only(read(tmp_path, source)).schedule) == words


def test_a_flow_that_is_defined_again_counts_once(tmp_path):
    assert [dag.line for dag in read(tmp_path, FLOW_3 + "@flow\ndef three(): pass\n").dags] == [8]


@pytest.mark.parametrize(("name", "crons"), [("team-prefect.yaml", ("0 4 * * *",)), ("old-prefect.yaml", ())])
def test_a_project_file_may_have_a_prefix(tmp_path, name, crons):
    project = "deployments: [{entrypoint: 'flows/main.py:three', schedule: {cron: '0 4 * * *'}}]"
    assert only(read(tmp_path, {"flows/main.py": FLOW_3, name: project})).schedule.crons == crons


def test_a_finding_has_the_line_of_its_deployment(tmp_path):
    entry = "  - entrypoint: flows/main.py:three\n"
    project = f"deployments:\n{entry}{entry}    parameters: {{day: 1}}\n"
    [finding] = read(tmp_path, {"flows/main.py": FLOW_3, "prefect.yaml": project}).findings
    assert (finding.origin.file, finding.origin.line) == ("prefect.yaml", 3)


def test_a_flow_that_runs_a_query_on_its_parameter_has_a_gap(tmp_path):
    source = "from prefect import flow\n@flow\ndef wipe(driver):\n    driver.session().run('MATCH (n) DELETE n')"
    assert [gap.kind for gap in only(read(tmp_path, source)).body.gaps] == ["unknown"]
