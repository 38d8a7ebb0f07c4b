import json

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from tests.builders import write

pytestmark = pytest.mark.slow

HEAD = """\
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
"""
PINS = "apache-airflow==2.7.3\napache-airflow-providers-google==10.0.0\n"


def dag(id="sales", arguments="schedule=None", task="", before=""):
    opening = f"with DAG({id!r}, start_date=datetime(2024, 1, 1), {arguments}):"
    return f"{HEAD}{before}\n{opening}\n    BashOperator(task_id='load', bash_command='load', {task})\n"


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None, **dags):
        write(tmp_path, {"requirements.txt": PINS, **{f"dags/{name}.py": code for name, code in dags.items()}})
        write(tmp_path, files or {})
        return CliRunner().invoke(main, ["upgrade", "dags", "--no-cache", *arguments], catch_exceptions=False)

    return run


@pytest.fixture
def causes(upgrade):
    return lambda *arguments, **named: json.loads(upgrade("--format=json", *arguments, **named).stdout)["causes"]


def test_a_dag_that_is_ready(upgrade):
    result = upgrade("--to", "3", sales=dag())
    assert result.exit_code == 0
    assert ": nothing found.\nNever checked: plugins" in result.stdout


def test_every_blocker_of_a_dag_is_listed_and_each_cause_once(upgrade):
    old_import = "from airflow.operators.dummy import DummyOperator"
    result = upgrade(
        "--format=json",
        sales=dag("sales", "schedule_interval=None", "task_concurrency=1", old_import),
        stock=dag("stock", before=old_import),
        fine=dag("fine"),
    )
    report = json.loads(result.stdout)
    assert (result.exit_code, report["refused"]) == (1, True)
    assert {each["id"]: each["causes"] for each in report["dags"]} == {"fine": [], "sales": [1, 2, 3], "stock": [1]}
    assert report["causes"][0]["places"] == [{"file": f"dags/{id}.py", "line": 5} for id in ("sales", "stock")]
    assert "It is now called `max_active_tis_per_dag`." in [each["remedy"] for each in report["causes"]]


def test_providers_are_current_whatever_the_pins(causes):
    gone = "from airflow.providers.google.cloud.operators.bigquery import BigQueryExecuteQueryOperator"
    assert [each["kind"] for each in causes(sales=dag(before=gone))] == ["refused"]


def test_lint_settings_and_comments_hide_no_blocker(upgrade):
    config = "plugins: [{dagdocs: {dags: dags, lint: {ignore: [import-error]}}}]"
    code = dag(arguments="schedule_interval=None", before="# dagdocs: ignore-file")
    assert upgrade(sales=code, files={"mkdocs.yml": config}).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "task", "rules"),
    [
        ("schedule='@daily'", "", {"logical-date", "catchup"}),
        ("schedule_interval='@daily', catchup=True", "", {"logical-date"}),
        ("schedule=timedelta(hours=1), catchup=False", "", {"logical-date"}),
        ("schedule=CronDataIntervalTimetable('@daily', 'UTC'), catchup=False", "", set()),
        ("schedule='@once'", "", set()),
        ("", "", {"default-schedule"}),
        ("schedule=None, default_args={'sla': timedelta(hours=1)}", "", {"sla"}),
        ("schedule=None, sla_miss_callback=print", "", {"sla"}),
        ("schedule=None, sla_miss_callback=None", "sla=None", set()),
        ("schedule=None, max_active_tasks=4", "", {"max-active-tasks"}),
        ("schedule=None, max_active_tasks=4, max_active_runs=1", "", set()),
        ("schedule=None", "email='data@example.com'", {"email"}),
        ("schedule=None", "email='data@example.com', email_on_failure=False, retries=1", {"email"}),
        ("schedule=None", "email='data@example.com', email_on_failure=False, on_failure_callback=print", set()),
        ("schedule=None", "on_success_callback=print, skip_on_exit_code=3", {"success-callback"}),
    ],
)
def test_what_works_differently(causes, arguments, task, rules):
    code = dag("sales", arguments, task, "from airflow.timetables.interval import CronDataIntervalTimetable")
    assert {each["rule"] for each in causes(sales=code) if each["kind"] == "differs"} == rules


def test_the_remedies_silence_the_changes(causes):
    options = ["CREATE_CRON_DATA_INTERVALS", "CATCHUP_BY_DEFAULT"]
    flags = [f"--env=AIRFLOW__SCHEDULER__{option}=True" for option in options]
    assert causes(*flags, sales=dag(arguments="schedule='@daily'")) == []


def test_a_pattern_that_no_longer_ignores_a_file(causes):
    [found] = causes(old_sales=dag(), stock=dag("stock"), files={"dags/.airflowignore": "old_.*"})
    assert (found["rule"], found["dags"]) == ("discovery", ["sales"])


def test_what_could_not_be_checked_is_said(causes):
    unseen = "from airflow.providers.acme.hooks.x import Hook\nimport company"
    code = dag(arguments="schedule=company.SCHEDULE", before=unseen) + "    company.add_tasks(DAG)\n"
    found = causes(sales=code + "    for name in company.NAMES: BashOperator(task_id=name, bash_command='x')")
    assert {each["rule"] for each in found if each["kind"] == "unchecked"} >= {"schedule", "partial", "not-tabled"}


def test_a_refused_file_without_dags_is_not_counted_as_one(upgrade):
    result = upgrade(sales=dag(), helper="from airflow.operators.dummy import DummyOperator  # for each dag")
    assert result.exit_code == 1
    assert "1 file, at dags/helper.py:1" in result.stdout
    assert "Also listed: 1 file with no DAG shown, 1 of them refused." in result.stdout


def test_a_removed_name_of_the_context_is_found_beside_a_refusal(causes):
    code = dag(arguments="schedule_interval=None", task="env={'DAY': '{{ next_ds }}'}")
    assert [each["kind"] for each in causes(sales=code)] == ["refused", "fails"]


def test_a_renamed_template_field_is_one_cause(causes):
    code = dag(before="from airflow.operators.trigger_dagrun import TriggerDagRunOperator")
    code += "    TriggerDagRunOperator(task_id='t', trigger_dag_id='sales', execution_date='{{ ds }}')"
    assert [each["remedy"] for each in causes(sales=code)] == ["It is now called `logical_date`."]


def test_a_fault_that_both_versions_have_is_left_to_lint(causes):
    code = dag(task="env={'N': '{{ ti.xcom_pull(\"gone\") }}'}").replace(
        "from airflow import", "from airflow.sdk import"
    )
    assert causes(sales=code) == []


@pytest.mark.parametrize("schedule", ["schedule", "schedule_interval"], ids=["loads", "refused"])
@pytest.mark.parametrize(
    ("function", "named"),
    [
        ("def work(**context): print(context['execution_date'])", "execution_date"),
        ("def work(prev_ds): print(prev_ds)", "prev_ds"),
        ("def work(ti): print(ti.xcom_pull(key='rows'))", "task_ids"),
        ("def work():\n    with create_session() as session: session.query(1)", "database"),
    ],
)
def test_code_that_fails_only_on_the_new_version(causes, schedule, function, named):
    before = f"from airflow.utils.session import create_session\n{function}"
    code = dag(arguments=f"{schedule}=None", before=before) + "    PythonOperator(task_id='w', python_callable=work)"
    [found] = [each for each in causes(sales=code) if each["kind"] == "fails"]
    assert named in f"{found['message']} {found['remedy']}"


def test_an_excluded_dag_is_not_named(upgrade):
    old = "schedule_interval=None"
    result = upgrade("--exclude=secret", secret=dag("secret", old), sales=dag("sales", old))
    assert "sales: 1" in result.stdout
    assert "secret" not in result.stdout
    assert result.stdout.endswith("ruff check --select AIR301,AIR302 --fix --unsafe-fixes dags\n")


def test_names_stay_text(upgrade):
    files = {"dags/a|<b>\x1b.py": dag(arguments="schedule_interval=None")}
    assert "\x1b" not in upgrade(files=files).stdout
    markdown = upgrade("--format=markdown").stdout
    assert "<b>" not in markdown
    assert [row.count("|") for row in markdown.splitlines() if row.startswith("| 1 ")] == [6]


@pytest.mark.parametrize("version", ["2", "4", "3.x", "", "3.1.2.3"])
def test_a_target_that_is_no_release_of_3(upgrade, version):
    result = upgrade("--to", version, sales=dag())
    assert (result.exit_code, "a release of Airflow 3" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "code", [dag(arguments="schedule_interval=None"), "from airflow.sdk import DAG\ndag = DAG('sales')"], ids=["2", "3"]
)
def test_a_file_that_is_excluded_where_it_fails_is_loaded_on_both_versions(causes, code):
    config = json.dumps({"site_name": "x", "plugins": [{"dagdocs": {"exclude_tags": ["secret"]}}]})
    assert "discovery" not in json.dumps(causes(files={"mkdocs.yml": config}, sales=code))
