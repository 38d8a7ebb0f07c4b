"""The section "Run this DAG", from real files."""

import json
import shlex
from textwrap import dedent

import pytest

from dagdocs.model import Argument, Parameter, Unknown
from dagdocs.site.launching import Launch
from tests.builders import dag, task, write
from tests.site.sites import Document, dagdocs, mkdocs_build

BACKFILL = """
    import os
    from airflow.sdk import DAG, Param, task
    from alerts import page_someone

    def tell_slack(context): ...

    PARAMS = {
        "day": Param(None, type="string", format="date", description="The day to *redo*."),
        "mode": Param("north-sea", enum=["quick", "north-sea", 3]),
        "only": Param("sole-value", enum=["sole-value"], type=["null", "string"]),
        "limit": 31415,
    }
    with DAG("backfill", params=PARAMS, on_failure_callback=page_someone, tags=[os.getenv("STAGE", "dev")]):
        @task(pool="slow", email="a@example.com", on_failure_callback=[tell_slack])
        def load(): ...

        @task
        def tidy(): ...

        load() >> tidy()
"""
FLOW = """
    from typing import Annotated, Literal
    from prefect import flow

    @flow(name="Bob's prices")
    def reprice(day: str, mode: Literal["a", "b"] = "a", limit: Annotated[int, "hidden-note"] = 5): ...
"""


def command(of):
    return [shlex.split(line) for line in Launch(of, is_part=False).command.lines]


def test_a_page_says_how_to_run_its_dag_and_hides_defaults_once(tmp_path):
    page = Document(mkdocs_build(tmp_path, files={"dags/a.py": BACKFILL}) / "dags/backfill/index.html")
    text = page.between("Run this DAG", "This is what its source shows")
    assert text.startswith("""airflow dags trigger --conf '{"day": "<string (date)>"}' backfill """)
    assert "day required string (date) The day to redo. mode string One of quick, north-sea, 3 only null or" in text
    assert "limit integer Defaults are hidden, since they may be secret. Read them at dags/a.py:" in text
    assert text.endswith(
        "Environment STAGE Pools slow On failure A failed run calls page_someone. "
        "A failure of load sends an email and calls tell_slack."
    )
    assert "31415" not in page.html
    assert "sole-value" not in page.html


def test_show_values_shows_defaults(tmp_path):
    text = dagdocs("show", write(tmp_path, {"dags/a.py": BACKFILL}) / "dags", "--show-values").stdout
    assert "- Parameter `limit` (integer; default `31415`)\n" in text
    assert "hidden" not in text


@pytest.mark.parametrize(
    ("version", "start"), [("1.10", "airflow trigger_dag a\n"), ("2.9", "airflow dags trigger a\n")]
)
def test_the_command_follows_airflows_version(tmp_path, version, start):
    folder = write(tmp_path, {"dags/a.py": "from airflow import DAG\ndag = DAG('a')"}) / "dags"
    text = dagdocs("show", folder, "--airflow-version", version).stdout
    assert f"```sh\n{start}```" in text
    assert "--logical-date" not in text


def test_a_flow_is_served_first_unless_it_is_deployed(tmp_path):
    text = dagdocs("show", write(tmp_path, {"flows/a.py": FLOW}) / "flows").stdout
    serve, run = map(shlex.split, text.partition("```sh\n")[2].partition("\n```")[0].splitlines())
    assert serve == ["prefect", "flow", "serve", "--name", "manual", "flows/a.py:reprice"]
    assert run == ["prefect", "deployment", "run", "--param", "day=<str>", "Bob's prices/manual"]
    assert "- Parameter `mode` (one of `a`, `b`)\n- Parameter `limit` (int)\n" in text
    deployed = write(tmp_path, {"flows/a.py": f"{FLOW}\n    reprice.serve('nightly')"}) / "flows"
    assert "prices/nightly'\n" in dagdocs("show", deployed).stdout


def test_names_reach_the_program_whole():
    name = """it's "$(x)" `y`"""
    needed = {"parameters": (Argument(name),), "signature": (Parameter(name, required=True),)}
    [words] = command(dag(f"-{name}", **needed))
    assert words == ["airflow", "dags", "trigger", "--conf", f"{{{json.dumps(name)}: <value>}}", "--", f"-{name}"]
    [words] = command(dag(name, framework="prefect1", file="a b.py", **needed))
    assert words == ["prefect", "run", "--path", "a b.py", "--name", name, "--param", f"{name}=<value>"]


def test_there_is_no_command_for_an_id_with_a_hole():
    assert command(dag("load_{env.TEAM}")) == []


def test_silence_is_not_claimed_where_a_callback_is_unknown():
    [sentence] = Launch(dag("a", task("b", alerts=Unknown("it is unseen"))), is_part=False).on_failure
    assert sentence == "Whether it is reported is unknown: it is unseen."


def test_a_providers_notifier_is_known_to_be_given(tmp_path):
    source = """
        from airflow.sdk import DAG
        from airflow.providers.smtp.notifications.smtp import send_smtp_notification

        mail = send_smtp_notification(to="a@example.com")
        dag = DAG("a", on_failure_callback=[mail] if mail else None)
    """
    text = dagdocs("show", write(tmp_path, {"dags/a.py": source}) / "dags").stdout
    assert "- On failure: A failed run calls `send_smtp_notification`.\n" in text


@pytest.mark.parametrize("rule", ["one_failed", "all_failed", "any_failed"])
def test_a_task_that_waits_for_a_failure_is_named(rule):
    launch = Launch(dag("a", "load>tell", task("tell", trigger_rule=rule)), is_part=False)
    assert launch.on_failure == ["`tell` runs only after a task has failed."]


READS_ENV = """
    import os

    def region():
        return os.environ.get("REGION", "eu")

    def load():
        if os.getenv("DRY_RUN"):
            return region()
        print(os.environ["API_KEY"])

    def unused():
        return os.environ["OTHER"]
"""


@pytest.mark.parametrize(
    "graphs",
    [
        "from airflow.sdk import DAG, task\nwith DAG('a'): task(load)()\nwith DAG('b'): task(region)()",
        "from prefect import flow, task\n@flow\ndef a(): task(load)()\n@flow\ndef b(): task(region)()",
        "from prefect import Flow, task\nwith Flow('a') as a: task(load)()\nwith Flow('b') as b: task(region)()",
    ],
)
def test_the_environment_includes_what_its_own_tasks_read(tmp_path, graphs):
    folder = write(tmp_path, {"dags/a.py": dedent(READS_ENV) + graphs}) / "dags"
    assert "- Environment: `API_KEY`, `DRY_RUN`, `REGION`\n" in dagdocs("show", folder, "a").stdout
    assert "- Environment: `REGION`\n" in dagdocs("show", folder, "b", "--env", "REGION=us").stdout
