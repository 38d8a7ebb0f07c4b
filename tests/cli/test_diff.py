"""Real repositories, driven through each kind of change."""

import re

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from tests.repositories import dag_file

pytestmark = pytest.mark.slow

SALES = """
    @task
    def check(limit):
        return limit > 1

    extract = BashOperator(task_id="extract", bash_command="extract.sh", retries=1)
    load = BashOperator(task_id="load", bash_command="load --all", outlets=[Dataset("s3://lake/sales")])
    extract >> load >> check(5)
"""
WAIT = "ExternalTaskSensor(task_id='wait', external_dag_id='sales', external_task_id='load', timeout=60)"
FILE = "dags/sales.py"


@pytest.fixture
def project(repo):
    repo.commit(
        {
            FILE: dag_file("sales", SALES, "schedule='0 6 * * *', params={'region': 'eu'}"),
            "dags/extract.sh": "echo one\n",
            "dags/report.py": dag_file(
                "report", f"{WAIT} >> TriggerDagRunOperator(task_id='go', trigger_dag_id='mail')", owner="finance"
            ),
            "dags/mail.py": dag_file("mail", settings="schedule=None", owner="comms"),
            "dags/model.py": dag_file("model", settings="schedule=[Dataset('s3://lake/sales')]", owner="science"),
        }
    )
    repo.git("checkout", "-b", "feature")
    return repo


def kinds(diff):
    return {dag["id"]: dag["change"] for dag in diff["dags"]}


def differences(diff):
    holders = [holder for dag in diff["dags"] for holder in (dag, *dag["tasks"])]
    found = [(holder["id"], each) for holder in holders for each in holder.get("differences", ())]
    return {(id, each["aspect"], each["name"]): (each.get("before"), each.get("after")) for id, each in found}


def risks(diff):
    return [(risk["kind"], risk["dag"]) for risk in diff["risks"]]


def assert_no_change(diff):
    assert (diff["dags"], diff["findings"], diff["downstream"]) == ([], {"new": [], "fixed": []}, [])


def test_added_and_removed_dags_committed_or_not(project):
    project.commit({"dags/model.py": None})
    project.write({"dags/new.py": dag_file("new", "EmptyOperator(task_id='other')")})
    assert kinds(project.diff()) == {"model": "removed", "new": "added"}


def test_tasks_and_edges(project):
    project.edit(FILE, "extract >> load >> check(5)", "extract >> EmptyOperator(task_id='clean') >> load")
    (sales,) = project.diff()["dags"]
    assert {task["id"]: task["change"] for task in sales["tasks"]} == {"check": "removed", "clean": "added"}
    assert {(edge["from"], edge["to"]): edge["change"] for edge in sales["edges"]} == {
        ("extract", "load"): "removed",
        ("load", "check"): "removed",
        ("extract", "clean"): "added",
        ("clean", "load"): "added",
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (FILE, "retries=1", "retries=3", {("extract", "setting", "retries"): ("1", "3")}),
        (
            FILE,
            "retries=1",
            "retries=1, trigger_rule='all_done'",
            {("extract", "setting", "trigger_rule"): ("all_success", "all_done")},
        ),
        (FILE, "retries=1", "retries=1, queue='big'", {("extract", "argument", "queue"): (None, "big")}),
        (FILE, "load --all", "load --some", {("load", "argument", "bash_command"): (None, None)}),
        (FILE, "limit > 1", "limit > 2", {("check", "code", "check"): (None, None)}),
        (FILE, "check(5)", "check(6)", {("check", "argument", "op_args"): (None, None)}),
        (FILE, "'eu'", "'us'", {("sales", "parameter", "region"): (None, None)}),
        ("dags/extract.sh", "one", "two", {("extract", "template", "dags/extract.sh"): (None, None)}),
        (
            "dags/mail.py",
            "comms",
            "crm",
            {("mail", "setting", "owners"): ("comms", "crm"), ("run", "setting", "owner"): ("comms", "crm")},
        ),
    ],
)
def test_one_edit_is_one_difference(project, file, old, new, expected):
    project.edit(file, old, new)
    assert differences(project.diff()) == expected


def test_a_shared_factory_changes_every_dag_that_uses_it(repo):
    factory = (
        "from airflow.operators.empty import EmptyOperator\ndef build():\n    EmptyOperator(task_id='a', retries=1)\n"
    )
    users = {f"dags/{id}.py": dag_file(id, "from common.factory import build\nbuild()") for id in ("x", "y")}
    repo.commit({"dags/common/factory.py": factory, "dags/z.py": dag_file("z"), **users})
    repo.edit("dags/common/factory.py", "retries=1", "retries=2")
    assert kinds(repo.diff()) == {"x": "changed", "y": "changed"}


def test_downstream_dags_come_with_their_owners(project):
    project.edit(FILE, "retries=1", "retries=2")
    affected = {each["id"]: (each["owners"], each["through"]) for each in project.diff()["downstream"]}
    assert affected == {
        "report": (["finance"], ["sales"]),
        "model": (["science"], ["sales"]),
        "mail": (["comms"], ["report"]),
    }


def test_a_renamed_task_that_another_dag_waits_for_comes_first(project):
    project.edit(FILE, 'task_id="load"', 'task_id="publish"')
    project.write({"dags/model.py": None})
    diff = project.diff()
    assert risks(diff) == [("broken-link", "sales")]
    assert diff["dags"][0]["tasks"] == [
        {"id": "publish", "change": "changed", "operator": "BashOperator", "renamed_from": "load"}
    ]
    assert [finding["rule"] for finding in diff["findings"]["new"]] == ["unknown-task"]
    project.edit("dags/report.py", "'load'", "'publish'")
    assert risks(project.diff()) == []


def test_a_removed_dag_breaks_its_sensors_and_assets(project):
    project.write({FILE: None})
    diff = project.diff()
    assert risks(diff) == [("broken-link", "sales"), ("asset-without-producer", "sales")]
    assert {each["id"] for each in diff["downstream"]} == {"report", "model", "mail"}


def test_a_schedule_change_breaks_a_sensor_unless_the_sensor_follows(project):
    project.edit(FILE, "0 6 * * *", "0 5 * * *")
    diff = project.diff()
    assert risks(diff) == [("sensor-schedule", "sales")]
    before, after = differences(diff)["sales", "setting", "schedule"]
    assert "0 6 * * *" in before
    assert "0 5 * * *" in after
    project.edit("dags/report.py", "timeout=60", "timeout=60, execution_delta=timedelta(hours=1)")
    assert risks(project.diff()) == []


def test_a_renamed_dag_loses_its_history(project):
    project.edit("dags/report.py", "'report'", "'digest'")
    diff = project.diff()
    assert [(dag["id"], dag["change"], dag.get("renamed_from")) for dag in diff["dags"]] == [
        ("digest", "added", "report"),
        ("report", "removed", None),
    ]
    assert risks(diff) == [("history", "digest")]
    assert diff["findings"] == {"new": [], "fixed": []}


def test_catchup_turned_on(project):
    project.edit(FILE, "catchup=False", "catchup=True")
    assert risks(project.diff()) == [("catchup", "sales")]


def test_catchup_written_out_where_the_deployment_decided(repo):
    repo.commit({FILE: dag_file("sales").replace("catchup=False, ", "")})
    repo.write({FILE: dag_file("sales").replace("catchup=False", "catchup=True")})
    assert risks(repo.diff("--airflow-version=2")) == [("catchup", "sales")]


def test_reformatting_comments_and_moved_code_are_no_change(repo):
    body = "BashOperator(task_id='ask', bash_command=Variable.get('command'), env={'a': 1, 'b': mystery(1,2)})\n"
    body += "if Variable.get('mode')=='full':\n    EmptyOperator(task_id='extra')"
    imports = "from vendor import mystery\n"
    repo.commit({FILE: dag_file("sales", SALES), "dags/vague.py": imports + dag_file("vague", body)})
    helper = (
        "from airflow.decorators import task\n@task\ndef check(\n    limit,\n):\n    # Why.\n    return (limit >\n 1)\n"
    )
    rest = SALES[SALES.index("    extract =") :].replace('"', "'")
    body = body.replace("(1,2)", "(\n1,\n2,\n)").replace("'", '"').replace("==", " == ")
    repo.write(
        {
            FILE: None,
            "dags/helpers.py": helper,
            "dags/finance/orders.py": "# Moved.\nfrom helpers import check\n" + dag_file("sales", rest),
            "dags/vague.py": (f"\N{BYTE ORDER MARK}# Moved down.\n\n\n{imports}" + dag_file("vague", body))
            .replace("\n", "\r\n")
            .encode(),
        }
    )
    assert_no_change(repo.diff())


@pytest.mark.parametrize(
    "text",
    [
        dag_file("sales", SALES) + "def broken(:\n",
        dag_file("sales", "raise ValueError('no')\n" + "EmptyOperator(task_id='never')"),
        dag_file("sales", "for name in Variable.get('names').split():\n    EmptyOperator(task_id=name)"),
        dag_file("sales", SALES).replace("DAG('sales'", "DAG(Variable.get('name')"),
        "from airflow import DAG\nimport vendor\nvendor.build_dags(globals())\n",
    ],
    ids=["syntax", "raises", "loop", "id", "factory"],
)
def test_what_could_not_be_read_is_not_removed(project, text):
    project.write({FILE: text})
    assert kinds(project.diff())["sales"] == "changed"
    for style in ("text", "markdown", "json"):
        assert "removed" not in project.run(f"--format={style}").stdout.lower()


def test_a_dag_that_moved_into_a_broken_file_is_not_removed_but_another_is(project):
    project.write({FILE: None, "dags/model.py": None, "dags/orders.py": dag_file("sales", SALES) + "def broken(:\n"})
    assert kinds(project.diff()) == {"sales": "changed", "model": "removed"}


def test_an_edit_that_cannot_be_read_is_not_passed_over(repo):
    body = "import vendor\nvendor.add_tasks(EmptyOperator(task_id='start'), count=1)"
    repo.commit({FILE: dag_file("sales", body), "dags/other.py": dag_file("other", body)})
    repo.edit(FILE, "count=1", "count=2")
    assert [(each["file"], each["dags"]) for each in repo.diff()["unexplained"]] == [(FILE, ["sales"])]


def test_only_new_errors_fail_and_only_when_asked(project):
    project.edit(FILE, "extract >> load", "load >> extract >> load")
    assert project.run().exit_code == 0
    failed = project.run("--fail-on-new-errors", "--format=github")
    assert failed.exit_code == 1
    assert failed.stdout.startswith("::error file=dags/sales.py,")
    assert risks(project.diff())[0] == ("fails-to-load", "sales")

    broken = project.commit()
    project.edit(FILE, "defaults =", "\n\n\ndefaults =")
    assert project.run("--fail-on-new-errors", base=broken).exit_code == 0
    project.edit(FILE, "load >> extract >> load", "extract >> load")
    assert [each["rule"] for each in project.diff(base=broken)["findings"]["fixed"]] == ["cycle"]


@pytest.mark.parametrize("show_values", [False, True])
def test_secrets_stay_hidden_on_both_sides(repo, show_values):
    def version(secret):
        command = f"psql postgres://app:{secret}@db"
        body = f"BashOperator(task_id='run', bash_command='{command}', env={{'PASSWORD': '{secret}'}})"
        return dag_file("sales", body, f"schedule=None, params={{'api_key': '{secret}'}}")

    config = f"plugins:\n  - dagdocs:\n      show_values: {show_values}\n"
    repo.commit(
        {
            FILE: version("oldMarker93x"),
            "dags/gone.py": version("oldMarker93x").replace("sales", "gone"),
            "mkdocs.yml": config,
        }
    )
    repo.write({FILE: version("newMarker71y"), "dags/gone.py": None})
    assert {name for *_, name in differences(repo.diff())} == {"bash_command", "env", "api_key"}
    for style in ("text", "markdown", "json", "github"):
        assert "Marker" not in repo.run(f"--format={style}").output
    site = repo.path.with_name("site")
    CliRunner().invoke(main, ["build", str(repo.path / "dags"), "--base=main", "-o", str(site)])
    assert (site / "dags/gone/index.html").is_file()
    written = [path for folder in (site, repo.path / ".dagdocs_cache") for path in folder.rglob("*") if path.is_file()]
    assert [path for path in written if re.search(rb"oldMarker|newMarker", path.read_bytes())] == []


def test_published_values_are_shown(project):
    project.write({"mkdocs.yml": "plugins:\n  - dagdocs:\n      show_values: true\n"})
    project.edit(FILE, "load --all", "load --some")
    assert "`bash_command`: `load --all` → `load --some`" in project.run("--format=text").stdout


def test_a_dag_that_becomes_excluded_appears_nowhere(project):
    project.edit("dags/model.py", "catchup=False", "catchup=False, tags=['private']")
    assert "model" not in project.run("--exclude-tag=private").stdout


def test_the_comment_links_to_the_preview(project):
    project.edit(FILE, "retries=1", "retries=2")
    text = project.run("--format=markdown", "--preview-url=https://example.com/pr (7)").stdout
    assert "[`sales`](https://example.com/pr%20%287%29/dags/sales/)" in text
    assert project.run("--preview-url=javascript:x").exit_code == 2


def test_a_flow_s_own_code_counts_but_its_layout_does_not(repo):
    flow = "from prefect import flow\n@flow\ndef prices(limit):\n    print(limit {})\n"
    repo.commit({"dags/prices.py": flow.format("+ 1")})
    repo.write({"dags/prices.py": flow.format("+1  # Why.\n")})
    assert_no_change(repo.diff())
    repo.write({"dags/prices.py": flow.format("- 1")})
    assert differences(repo.diff()) == {("prices", "code", "prices"): (None, None)}
