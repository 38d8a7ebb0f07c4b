"""Other spellings of the faults that the readers report, and innocent look-alikes."""

import pytest

DAG = 'with DAG("sales"{}):\n    a, b = EmptyOperator(task_id="a"), EmptyOperator(task_id="b")\n    {}\n'


def body(line):
    return DAG.format("", line)


def given(arguments):
    return DAG.format(f", {arguments}", "a >> b")


def before(code):
    return f"{code}\n{body('a >> b')}"


FAULTS = [
    ("import-error", before("raise RuntimeError('no')")),
    ("import-error", before("x = {'a': 1}['b']")),
    ("import-error", before("from . import missing")),
    ("import-error", body("a >> None")),
    ("import-error", body("EmptyOperator()")),
    ("import-error", body("EmptyOperator(task_id='has space')")),
    ("import-error", given("concurrency=4")),
    ("cycle", body("a >> a")),
    ("cycle", body("a.set_downstream(b); a << b")),
    ("cycle", body("from airflow.sdk import chain; chain(a, b, a)")),
    ("duplicate-task-id", body("BashOperator(task_id='A'.lower(), bash_command='x')")),
    ("duplicate-task-id", body("TaskGroup('a')")),
    ("invalid-schedule", given("schedule='@dialy'")),
    ("invalid-schedule", given("schedule='0 0 * *'")),
    ("invalid-schedule", given("schedule=f'0 {12 * 2} * * *'")),
    ("invalid-trigger-rule", given("default_args={'trigger_rule': 'ALL_DONE'}")),
    ("invalid-trigger-rule", body("task(task_id='c', trigger_rule='any_success')(lambda: 1)()")),
    ("hardcoded-secret", before("CONFIG = {'api_key': 'k7Rw2xQp9zT4'}")),
    ("hardcoded-secret", body("BashOperator(task_id='c', bash_command='x', env={'DB_PASSWORD': 'k7Rw2xQp9z'})")),
    ("hardcoded-secret", before("def connect(client):\n    client.login(password='k7Rw2xQp9z')")),
    ("hardcoded-secret", before("CONFIG = {'secret': 'blue-horse-481'}")),
    (
        "skipped-join",
        body("import random; task.branch(lambda: random.choice(['a', 'b']), task_id='c')() >> [a, b]; a >> b"),
    ),
    ("parse-time-io", before("import pandas\npandas.read_csv('https://example.com/a.csv')")),
    ("parse-time-io", before("import socket\nsocket.gethostbyname('example.com')")),
    ("parse-time-io", before("from urllib.request import urlopen\nurlopen('https://example.com')")),
    ("parse-time-io", before("from airflow.sdk import BaseHook\nBaseHook.get_connection('db')")),
    ("parse-time-io", before("import boto3\nboto3.client('s3').list_buckets()")),
    ("parse-time-io", before("def work(bucket=Variable.get('bucket')): ...")),
    ("parse-time-io", before("class Config:\n    bucket = Variable.get('bucket')")),
    ("parse-time-io", body("BashOperator(task_id='c', bash_command=Variable.get('command'))")),
    ("moving-start-date", given("start_date=pendulum.today('UTC').subtract(days=1)")),
    ("moving-start-date", given("default_args={'start_date': datetime.utcnow() - timedelta(days=1)}")),
    ("dag-never-called", "@dag(schedule=None)\ndef sales(): EmptyOperator(task_id='a')\nsales"),
    ("dag-never-called", "@dag\ndef sales(): EmptyOperator(task_id='a')\nif __name__ == '__main__': sales()"),
]
INNOCENT = [
    before("try:\n    from . import missing\nexcept ImportError:\n    missing = None"),
    before("def later():\n    return undefined_until_called"),
    before("if os.environ.get('STRICT'):\n    raise RuntimeError('no')"),
    body("a >> b; a >> b"),
    body("with TaskGroup('eu'): EmptyOperator(task_id='a')"),
    body("work = task(task_id='work')(lambda: 1); work(); work()"),
    given("schedule='0 0 L * *'"),
    given("schedule='@once'"),
    given("default_args={'trigger_rule': 'all_done'}"),
    given("start_date=datetime(2025, 1, 1), params={'since': datetime.now().isoformat()}"),
    before("PASSWORD = os.environ['PASSWORD']\nTOKEN_URL = 'https://example.com/token'\nSECRET_NAME = 'prod/db'"),
    before("password = '{{ conn.db.password }}'\nURL = 'postgresql://etl@db.example.com/sales'"),
    before("def later():\n    return requests.get(Variable.get('url'))"),
    before("import pandas\npandas.read_csv('tables.csv')"),
    before("session = requests.Session()"),
    before("if __name__ == '__main__':\n    requests.get('https://example.com')"),
    body("PythonOperator(task_id='c', python_callable=lambda: Variable.get('x'))"),
    "@dag\ndef sales(region): EmptyOperator(task_id='a')\ndef make(): return sales('eu')\nmake()",
]


@pytest.mark.parametrize(("rule", "code"), FAULTS, ids=[rule for rule, _ in FAULTS])
def test_fault(findings, rule, code):
    assert {finding.rule for finding in findings(code) if finding.level != "info"} == {rule}


@pytest.mark.parametrize("code", INNOCENT, ids=range(len(INNOCENT)))
def test_innocent(findings, code):
    assert [finding for finding in findings(code) if finding.level != "info"] == []


@pytest.mark.parametrize(
    "code",
    [
        "@dag(\n    # dagdocs: ignore[no-failure-alert]\n)\ndef sales(): EmptyOperator(task_id='a')\nsales()",
        before("# dagdocs: ignore-file[no-failure-alert]\nVariable.get('x')  # dagdocs: ignore[parse-time-io]"),
        before("# dagdocs: ignore-file[no-failure-alert]\nPASSWORD = 'k7Rw2xQp9z'  # dagdocs: ignore"),
    ],
)
def test_comments_reach_the_lines_that_the_readers_give(findings, code):
    assert findings(code) == ()


def test_a_dag_function_may_be_called_by_another_file(found):
    factory = "@dag\ndef sales(): EmptyOperator(task_id='a')"
    assert found("dag-never-called", factory=factory, caller="from factory import sales\nsales()") == []
