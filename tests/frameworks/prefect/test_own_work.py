"""What a flow does outside its tasks."""

import json

import pytest

from dagdocs import manifest
from dagdocs.lineage import Lineage
from dagdocs.model import FLOW_BODY
from dagdocs.site.views.data import coverage
from tests.extract.data.tasks import flow, gaps
from tests.extract.data.test_commands import DBT
from tests.frameworks.prefect.flows import drawn, only, read
from tests.site.sites import Document, broken_links, dagdocs, mkdocs_build

HEAD = """
import os, pandas
from prefect import flow, task
from prefect.variables import Variable
@task
def load(frame, table="mart.orders"): frame.to_sql(table)
"""
SALES = f"""{HEAD}
@flow
def sales():
    frame = pandas.read_sql("select * from raw.orders", None)
    load(frame)
    frame.to_sql("audit.runs")
"""
REPORT = f"{HEAD}@flow\ndef report(): pandas.read_sql('select * from audit.runs', None)"


def test_it_is_listed_apart_from_the_tasks_and_is_no_node(tmp_path):
    sales = only(read(tmp_path, SALES))
    assert (flow(sales.body), gaps(sales.body)) == ("raw.orders > audit.runs", [])
    assert (drawn(sales), flow(sales.tasks[0])) == (["load"], "> mart.orders")


def test_a_body_that_only_calls_tasks_is_no_step(tmp_path):
    main = only(read(tmp_path, f"{HEAD}@flow\ndef main(frame): load.submit(frame).result()"))
    assert main.steps == main.tasks


def test_a_subflow_keeps_its_own_data(tmp_path):
    catalog = read(tmp_path, f"{SALES}@flow\ndef parent(): sales()")
    parent = next(dag for dag in catalog.dags if dag.id == "parent")
    assert [(flow(step), gaps(step)) for step in parent.steps] == [(">", [])]


def test_what_cannot_be_followed_is_said(tmp_path):
    main = only(read(tmp_path, f"{HEAD}import corp\n@flow\ndef main(): corp.sync(Variable.get('region'))"))
    assert (gaps(main.body), main.body.variables) == (["unseen"], ("region",))
    assert "code outside tasks could not all be followed" in coverage([main]).sentence


def test_it_links_flows(tmp_path):
    lineage = Lineage(read(tmp_path, {"flows/a.py": SALES, "flows/b.py": REPORT}))
    assert [(each.reader, each.use.label) for each in lineage.flows_from("sales")] == [("report", "audit.runs")]


def test_it_is_published_as_a_task_is(tmp_path):
    source = f"{HEAD}@flow\ndef main(frame): frame.to_sql(os.environ['SCHEMA'] + '.salaries')"
    declared = read(tmp_path, source, env={"SCHEMA": "payroll"})
    assert flow(only(declared).body) == "> {env.SCHEMA}.salaries"
    assert "payroll" not in manifest.dumps(declared)
    assert "salaries" not in manifest.dumps(read(tmp_path, source, show_data=False))


def test_the_site_shows_it_even_without_tasks(tmp_path):
    site = mkdocs_build(tmp_path, {}, {"dags/a.py": SALES, "dags/b.py": REPORT})
    text = Document(site / "dags/report/index.html").text
    assert all(words in text for words in (FLOW_BODY, "audit.runs", "sales"))
    assert broken_links(site) == []
    assert "audit.runs" in dagdocs("show", tmp_path / "dags", "report").output


def test_the_diff_names_the_readers_of_what_it_wrote(repo):
    repo.commit({"dags/a.py": SALES, "dags/b.py": REPORT})
    repo.edit("dags/a.py", "audit.runs", "audit.history")
    diff = repo.diff()
    assert [(each["name"], each["readers"]) for each in diff["data"]] == [
        ("audit.runs", ["report"]),
        ("audit.history", []),
    ]
    assert [risk["kind"] for risk in diff["risks"]] == ["data-without-writer"]


def test_the_diff_sees_a_file_that_only_the_body_opens(repo):
    source = f"{HEAD}@flow\ndef main(): pandas.read_sql(open('query.sql').read(), None)"
    repo.commit({"dags/a.py": source, "query.sql": "select 1 from raw.orders"})
    repo.edit("query.sql", "1", "2")
    assert [dag["id"] for dag in repo.diff()["dags"]] == ["main"]


@pytest.mark.parametrize("source", [SALES, REPORT], ids=["with tasks", "without"])
def test_a_manifest_that_lacks_it_shows_no_change(repo, source):
    repo.commit({"dags/a.py": source})
    saved = json.loads(dagdocs("scan", repo.path / "dags", "--json").stdout)
    del saved["dags"][0]["body"]
    repo.write({"old.json": json.dumps(saved)})
    diff = repo.diff(base=repo.path / "old.json")
    assert (diff["dags"], diff["data"]) == ([], [])


def test_the_diff_pairs_calls_of_one_task_by_their_work(repo):
    calls = "".join(f"    load(frame, '{table}')\n" for table in "abc")
    repo.commit({"dags/a.py": f"{HEAD}@flow\ndef main(frame):\n{calls}"})
    repo.edit("dags/a.py", "    load(frame, 'a')\n", "")
    (changed,) = repo.diff()["dags"]
    assert [task["change"] for task in changed["tasks"]] == ["removed"]
    assert [each["name"] for each in repo.diff()["data"]] == ["a"]


@pytest.mark.parametrize(
    "call",
    [
        "dbtRunner().invoke(['run', '--project-dir', 'dbt', '-s', 'daily'])",
        "dbtRunner().invoke(['run'], project_dir='dbt', select=['daily'])",
        "PrefectDbtRunner(settings=PrefectDbtSettings(project_dir='/opt/dbt')).invoke(['build', '--select', 'daily'])",
        "trigger_dbt_cli_command('dbt run -s daily', project_dir='dbt')",
        "run_dbt_model.submit(project_dir='dbt', extra_command_args=['--select', 'daily'])",
        "DbtCoreOperation(commands=['dbt run -s daily'], project_dir='dbt').run()",
    ],
)
def test_dbt_that_python_starts(tmp_path, call):
    source = f"""{HEAD}
from dbt.cli.main import dbtRunner
from prefect_dbt import DbtCoreOperation, PrefectDbtRunner, PrefectDbtSettings
from prefect_dbt.cli.commands import run_dbt_model, trigger_dbt_cli_command
@flow
def main(): {call}
"""
    main = only(read(tmp_path, {"flows/main.py": source, "other/dbt_project.yml": "name: other", **DBT}))
    assert (flow(main.body), gaps(main.body)) == ("dw.mart.staged > dw.mart.daily", [])


def test_a_relative_path_starts_where_the_entry_point_does(tmp_path):
    files = {
        "flows/shop/prefect.yaml": "deployments: [{name: a, entrypoint: ./jobs/main.py:main}]",
        "flows/shop/jobs/main.py": f"{HEAD}@flow\ndef main(): pandas.read_sql(open('sql/a.sql').read(), None)",
        "flows/shop/sql/a.sql": "select * from raw.orders",
    }
    body = only(read(tmp_path, files)).body
    assert (flow(body), gaps(body)) == ("raw.orders >", [])


def test_undefined_names_in_a_flow_and_in_its_task(tmp_path):
    catalog = read(tmp_path, f"{HEAD}@task\ndef a(): return pandass\n@flow\ndef main():\n a()\n print(price)")
    assert [(each.line, each.task, each.message, each.remedy) for each in catalog.findings] == [
        (8, "a", "Task `a` reads `pandass`, which is not defined.", "Did you mean `pandas`?"),
        (12, None, "The flow reads `price`, which is not defined.", "Define or import it."),
    ]
