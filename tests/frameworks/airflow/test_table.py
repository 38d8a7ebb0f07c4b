"""What the table of operators lets the static reader know and refuse."""

import pytest

from dagdocs import readers
from dagdocs.frameworks.airflow.deployment import is_stale, provider_pins
from dagdocs.frameworks.airflow.table import docs_url, installation, stored
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write
from tests.tools.operator_table.releases import named_releases

HTTP = "from airflow.providers.http.operators.http import HttpOperator"
BASH = "from airflow.operators.bash import BashOperator"
POD = "from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator"
POSTGRES = "from airflow.providers.postgres.operators.postgres import PostgresOperator"
TASK = "from airflow.decorators import task"


@pytest.fixture
def read(tmp_path):
    def read(head, body="pass", pins="", airflow="3.4.1", defaults="{}", files=None):
        lines = [f"apache-airflow=={airflow}", *(f"apache-airflow-providers-{pin}" for pin in pins.split())]
        indented = body.replace("\n", "\n    ")
        source = (
            f"from airflow import DAG\n{head}\nwith DAG('d', schedule=None, default_args={defaults}):\n    {indented}\n"
        )
        write(tmp_path, {"requirements.txt": "\n".join(lines), "dags/d.py": source, **(files or {})})
        catalog = readers.read(Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False)).catalog
        return catalog.dags[0], catalog.findings

    return read


def test_the_table_holds_the_named_releases_and_is_small():
    assert {name: list(package.releases) for name, package in stored.packages().items()} == named_releases()
    assert sum(path.stat().st_size for path in stored.DATA.iterdir()) < 2_000_000


@pytest.mark.parametrize(
    ("head", "remedy"),
    [
        ("from airflow.utils.helpers import chain", "Import it from `airflow.sdk`."),
        ("from airflow.utils.weekday import WeekDay", "Import it from `airflow.providers.standard.utils.weekday`."),
        ("from airflow.providers.http.operators.http import HtpOperator", "Did you mean `HttpOperator`?"),
        ("import airflow.providers.http.operator.http", "Did you mean `airflow.providers.http.operators.http`?"),
        (POSTGRES, "Use `SQLExecuteQueryOperator`, from `airflow.providers.common.sql.operators.sql`."),
        ("from airflow.utils import dates; dates.days_ago(1)", "It was removed after Airflow 2.11.2. Write a fixed"),
        (
            "from airflow.api.common.experimental.trigger_dag import trigger_dag",
            "Import it from `airflow.api.common.trigger_dag`.",
        ),
    ],
)
def test_a_missing_import_fails_with_a_remedy(read, head, remedy):
    dag, (finding,) = read(head, pins="http==6.5.0 postgres==7.1.2")
    assert (dag.status, finding.rule, finding.line) == ("failed", "import-error", 2)
    assert finding.remedy.startswith(remedy)


@pytest.mark.parametrize(
    ("pins", "levels"),
    [
        ("postgres==7.1.2", ["error"]),
        ("postgres==6.3.0", ["error"]),  # between two releases that agree
        ("postgres~=6.1", ["error"]),
        ("postgres>=6", ["warning"]),
        ("", ["warning"]),
        ("postgres>=5,<7", []),
        ("postgres==5.14.0", []),
        ("postgres==99.0.0", []),
    ],
)
def test_an_error_is_certain_on_every_release_that_fits(read, pins, levels):
    assert [finding.level for finding in read(POSTGRES, pins=pins)[1]] == levels


def test_what_the_table_lacks_is_listed_as_not_checked(read):
    head = f"{HTTP}\nfrom airflow.providers.telegram.operators.telegram import TelegramOperator"
    dag, findings = read(head, "HttpOperator(task_id='a', new=1)\nTelegramOperator(task_id='b', x=1)", "http==99.0.0")
    assert (dag.unchecked, findings) == (("airflow.providers.telegram", "apache-airflow-providers-http 99.0.0"), ())
    assert read("from airflow.sdk import Novelty", airflow="3.99.0")[0].unchecked == ("Airflow 3.99.0",)


def test_a_caught_import_error_takes_the_fallback(read):
    head = "try:\n    from airflow.operators.dummy import DummyOperator as Op\nexcept ImportError:\n"
    head += "    from airflow.operators.empty import EmptyOperator as Op"
    dag, findings = read(head, "Op(task_id='a')")
    assert (dag.status, findings) == ("complete", ())


def test_a_name_comes_from_the_star_import_that_has_it(read):
    head = "from airflow.sdk import *\nfrom airflow.operators.empty import *\nfrom airflow.utils.helpers import *"
    dag, findings = read(head, "chain(EmptyOperator(task_id='a'), EmptyOperator(task_id='b'))")
    assert (dag.status, len(dag.edges), findings) == ("complete", 1, ())


OWN = f"{HTTP}\nclass Own(HttpOperator):\n    def __init__(self, page, **kwargs):\n        super().__init__(**kwargs)"


@pytest.mark.parametrize(
    ("head", "body", "name", "remedy"),
    [
        (HTTP, "HttpOperator(task_id='a', end_point='x')", "end_point", "Did you mean `endpoint`?"),
        (HTTP, "HttpOperator.partial(task_id='a', metod='GET').expand(data=[1])", "metod", "Did you mean `method`?"),
        (HTTP, "HttpOperator.partial(task_id='a').expand(zzz=[1])", "zzz", "Remove it."),
        (OWN, "Own(task_id='a', page=1, header={})", "header", "Did you mean `headers`?"),
        (OWN, "Own.partial(task_id='a').expand(pages=[1])", "pages", "Did you mean `page`?"),
        (BASH, "BashOperator(task_id='a')", "bash_command", "Pass `bash_command`, or set it in `default_args`."),
        (TASK, "task.virtualenv(use_dill=True)(lambda: 1)()", "use_dill", "Remove it."),
        (TASK, "task.docker(task_id='a')(lambda: 1)()", "image", "Pass `image`, or set it in `default_args`."),
        (TASK, "task(task_id='a')(lambda day: 1).expand(days=[1])", "days", "Did you mean `day`?"),
    ],
)
def test_a_wrong_keyword_fails_with_a_remedy(read, head, body, name, remedy):
    dag, findings = read(head, body, "http==6.5.0 docker==4.6.1")
    (finding,) = (finding for finding in findings if f"'{name}'" in finding.message)
    assert (dag.status, finding.level, finding.remedy) == ("failed", "error", remedy)


@pytest.mark.parametrize(
    "body",
    [
        "BashOperator(task_id='a', default_args={'bash_command': 'ls'})",
        "BashOperator(task_id='a', **unseen.options())",
        "class Own(BashOperator):\n    def __init__(self, **kwargs):\n"
        "        super(BashOperator, self).__init__(**kwargs)\nOwn(task_id='a')",
        "class Own(unseen.RetryMixin, BashOperator): pass\nOwn(task_id='a', patience=1)",
        "BashOperator(task_id='a', bash_command='ls', retries='3', priority_weight=-1)",
    ],
)
def test_what_may_load_is_not_refused(read, body):
    assert [finding for finding in read(f"{BASH}\nimport unseen", body)[1] if finding.level != "info"] == []


def test_every_refusal_of_a_file_is_reported(read):
    head = "from airflow.operators.bash_operator import BashOperator\nfrom airflow.utils.dates import days_ago"
    dag, findings = read(head, "BashOperator(task_id='a', bash_command='ls', skip_exit_code=9)")
    assert sorted((finding.line, finding.level) for finding in findings) == [(2, "error"), (3, "error"), (5, "error")]
    assert [task.id for task in dag.tasks] == ["a"]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("airflow.providers.amazon.aws.sensors.s3.S3KeySensor", "sensor"),
        ("airflow.providers.common.sql.operators.sql.BranchSQLOperator", "branch"),
        ("airflow.providers.standard.operators.hitl.HITLBranchOperator", "branch"),
        ("airflow.operators.python.ShortCircuitOperator", "task"),
        ("airflow.operators.latest_only.LatestOnlyOperator", "task"),
        ("house.LakeSensor", "sensor"),
    ],
)
def test_the_kind_comes_from_the_bases(read, path, kind):
    module, _, name = path.rpartition(".")
    assert read(f"from {module} import {name}", f"{name}(task_id='a')")[0].tasks[0].kind == kind


@pytest.mark.parametrize(
    ("path", "connections"),
    [
        ("airflow.operators.empty.EmptyOperator", ()),
        ("airflow.providers.google.cloud.operators.bigquery.BigQueryInsertJobOperator", ("google",)),
        ("airflow.providers.google.cloud.transfers.s3_to_gcs.S3ToGCSOperator", ("amazon", "google")),
        ("house.HouseOperator", ("amazon", "google")),
    ],
)
def test_a_default_goes_to_the_operators_that_take_it(read, path, connections):
    module, _, name = path.rpartition(".")
    defaults = {"gcp_conn_id": "google", "aws_conn_id": "amazon"}
    dag, _ = read(f"from {module} import {name}", f"{name}(task_id='a')", defaults=defaults)
    assert dag.tasks[0].connections == connections


def test_only_a_template_field_makes_an_edge(read):
    body = "x = task(task_id='x')(lambda: 1)()\n"
    body += "KubernetesPodOperator(task_id='a', image=x)\nKubernetesPodOperator(task_id='b', hostnetwork=x)"
    dag, _ = read(f"{POD}\n{TASK}", body)
    assert ([(edge.source, edge.target) for edge in dag.edges], dag.assumptions) == ([("x", "a")], ())


def test_a_document_is_a_template_where_the_operator_says_so(read):
    head = f"{HTTP}\nfrom airflow.providers.databricks.operators.databricks import DatabricksRunNowOperator"
    body = "DatabricksRunNowOperator(task_id='a', json='job.json-tpl')\nHttpOperator(task_id='b', data='job.json-tpl')"
    dag, _ = read(head, body, files={"dags/job.json-tpl": "{{ var.value.job }}"})
    assert [task.variables for task in dag.tasks] == [("job",), ()]


@pytest.mark.parametrize("airflow", [(2, 6), (2, 11), (3, 4)])
def test_hooks_have_their_default_connections(airflow):
    table = installation(airflow, airflow[0])
    postgres = table.signature("airflow.providers.postgres.hooks.postgres.PostgresHook")
    assert (postgres.connections, postgres.connection_type) == ({"postgres_conn_id": "postgres_default"}, "postgres")
    assert table.signature("airflow.providers.amazon.aws.hooks.s3.S3Hook").connections == {"aws_conn_id": "aws_default"}


def test_an_old_path_leads_to_the_docs_of_the_operator():
    assert docs_url("airflow.operators.bash.BashOperator").startswith(
        "https://airflow.apache.org/docs/apache-airflow-providers-standard/stable/_api/airflow/providers/standard/"
    )
    assert docs_url("house.HouseOperator") is None


@pytest.mark.parametrize(
    ("file", "text", "pin"),
    [
        ("requirements.txt", "\ufeffApache_Airflow_Providers_HTTP[x] == 5.0.0\t# why\r\n", "==5.0.0"),
        ("requirements.txt", "apache-airflow-providers-http>=4, <6 ; python_version > '3'", ">=4,<6"),
        ("requirements.txt", "apache-airflow-providers-http==4.0.0\napache-airflow-providers-http==5.0.0", None),
        ("pyproject.toml", 'apache-airflow-providers-http = { version = "^5.1" }', "^5.1"),
        ("uv.lock", '[[package]]\nname = "apache-airflow-providers-http"\nversion = "5.2.0"', "5.2.0"),
        ("Dockerfile", "RUN pip install apache-airflow-providers-http==5.0.0 requests", "==5.0.0"),
    ],
)
def test_pins_of_providers(tmp_path, file, text, pin):
    write(tmp_path, {file: text, "dags/d.py": ""})
    assert dict(provider_pins("dags", WorkTree(tmp_path))).get("http") == pin


def test_an_unpinned_provider_may_be_a_release_that_the_table_skips():
    """Airflow 2.5 came with common-sql 1.3, which has this operator. The table's 1.2 does not."""
    assert not installation((2, 5, 3), 2).lacking("airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"DAG('a', schedule_interval='@daily')", True),
        (b"DAG(\n    # schedule_interval='@daily',\n)", False),
        (b"schedule_interval = '@daily'\nDAG('a', schedule=schedule_interval)", False),
    ],
)
def test_only_an_old_keyword_in_use_contradicts_a_pin(text, expected):
    assert is_stale("3.1.5", [text] * 3) is expected
