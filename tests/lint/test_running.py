from textwrap import dedent, indent

import pytest

from dagdocs.lint import RULES
from dagdocs.lint.rules import running
from tests.builders import write

pytestmark = pytest.mark.slow

OWN_RULES = {rule.id for rule in RULES.values() if rule in vars(running).values()}
OWN_RULES |= {"undefined-name", "unrendered-template"}
DAILY = "schedule='@daily', start_date=datetime(2025, 1, 1)"
ABC = "a, b, c = [EmptyOperator(task_id=name) for name in 'abc']\n"


@pytest.fixture
def faults(findings, tmp_path):
    """The rules that report on a file, which must load."""

    def scan(code=None, files=None, pin="apache-airflow==3.1.0"):
        write(tmp_path, {"requirements.txt": pin, **{name: dedent(text) for name, text in (files or {}).items()}})
        found = findings(code)
        assert [finding for finding in found if finding.level == "error"] == []
        return [finding.rule for finding in found if finding.rule in OWN_RULES]

    return scan


def in_dag(tasks, before="", options=DAILY):
    return f"{dedent(before)}\nwith DAG('d', {options}):\n{indent(dedent(tasks), '    ')}"


def python(function, arguments="", options=DAILY):
    return in_dag(f"PythonOperator(task_id='t', python_callable=f, {arguments})", function, options)


@pytest.mark.parametrize(
    ("function", "arguments", "rules"),
    [
        ("def f(table, ds): pass", "", ["callable-mismatch"]),
        ("def f(table, ds): pass", "op_kwargs={'table': 1, 'spare': 2}", []),
        ("def f(table): pass", "op_args=[1, 2]", ["callable-mismatch"]),
        ("def f(params): pass", "op_args=[1]", ["callable-mismatch"]),
        ("def f(conf): pass", "op_args=[1]", []),
        ("def f(region='eu'): pass", "op_kwargs={'regoin': 'us'}", ["callable-mismatch"]),
        ("import private\ndef f(table): pass", "op_kwargs=private.KWARGS", []),
        ("import private\n@private.inject\ndef f(table): pass", "", []),
        ("def f(execution_date): pass", "", ["undefined-name"]),
        ("def f(**c): print(c.get('execution_date'))", "", ["undefined-name"]),
        ("def f(**c): print(c.get('logical_date'), c.get('execution_date'))", "", []),
        ("def f(conf=None, test_mode=False): pass", "", []),
        ("def f(**c): print(c['table'])", "", ["undefined-name"]),
        ("def f(**c): print(c['table'], c['ds'])", "op_kwargs={'table': 1}", []),
        ("def f(**c): print(c['prev_ds'] if 'prev_ds' in c else 1)", "", []),
        ("def f(dag_run): print(dag_run.conf['day'])", "", ["undefined-name"]),
        ("def f(dag_run): print(dag_run.conf['day'] if dag_run.conf else 1)", "", []),
        ("def f(**c): print(c['params']['day'])", "", ["undefined-name"]),
        ("def f(params): print(params['day'])", "params={'day': 1}", []),
        ("def f(params): params['day'] = 1; print(params['day'])", "", []),
        ("def f(): print('day = {{ ds }}')", "", ["unrendered-template"]),
        ("def f(ds): print('day = {{ ds }}'.replace('{{ ds }}', ds))", "", []),
        ("def f():\n 'Gets {{ ds }}.'", "", []),
        ("def f(ti): ti.xcom_pull(key='a')", "", ["xcom-not-upstream"]),
        ("def f(**c): c['ti'].xcom_pull(key='a')", "", ["xcom-not-upstream"]),
        ("def f(ti): ti.xcom_push('a', 1); ti.xcom_pull(key='a')", "", []),
        ("def f():\n from airflow.settings import Session\n Session().query(1)", "", ["failing-code"]),
        ("from airflow.utils.session import *\n@provide_session\ndef f(session=None): pass", "", ["failing-code"]),
        ("def f():\n from airflow.models import Variable\n Variable.get('a', default=1)", "", ["failing-code"]),
        ("def f(): print(price)", "", ["failing-code"]),
        ("def g(): price = 1\ndef f(): print(price)", "", ["failing-code"]),
        ("def g():\n global price\n price = 1\ndef f(): print(price)", "", []),
        ("def g(): globals()['price'] = 1\ndef f(): print(price)", "", []),
        ("if __name__ == '__main__': price = 1\ndef f(): print(price)", "", []),
        ("def f():\n if 0: price = 1\n print(price)", "", []),
        ("def f():\n try: print(unicode)\n except NameError: pass", "", []),
        ("def f(): print(virtualenv_string_args)", "", []),
        ("def f():\n from helper import gone", "", ["failing-code"]),
        ("def f():\n from airflow.operators.dummy import DummyOperator", "", ["failing-code"]),
        ("def f():\n try: from helper import gone\n except ImportError: pass", "", []),
    ],
)
def test_a_tasks_function(faults, function, arguments, rules):
    assert faults(python(function, arguments), {"dags/helper.py": "here = 1"}) == rules


def test_a_function_gets_no_date_in_a_run_that_an_asset_starts(faults):
    assert faults(python("def f(**c): print(c['ds'])", options="schedule=[Asset('a')]")) == ["undefined-name"]


@pytest.mark.parametrize(
    ("decorator", "body", "rules"),
    [
        ("task.sensor", "print(1)", ["callable-mismatch"]),
        ("task.short_circuit", "return False", []),
        ("task.bash", "return 'echo {{ ds }}'", []),
    ],
)
def test_what_a_function_returns(faults, decorator, body, rules):
    assert faults(in_dag("f()", f"@{decorator}\ndef f(): {body}")) == rules


def test_jinja_in_a_result_that_is_mapped_over(faults):
    before = "@task\ndef f(): return [{'bash_command': 'echo {{ ds }}'}]"
    assert faults(in_dag("BashOperator.partial(task_id='t').expand_kwargs(f())", before)) == []


def test_a_providers_operator_may_pass_more(faults):
    assert faults(in_dag("f()", "@task.snowpark\ndef f(session): pass")) == []


def test_airflow_2_allows_what_3_does_not(faults):
    code = """
    from airflow import DAG
    from airflow.models import DagRun
    from airflow.operators.python import PythonOperator
    def f(ti, execution_date):
        DagRun.find(ti.xcom_pull(key="a"))
    with DAG("d", schedule=None):
        PythonOperator(task_id="t", python_callable=f)
    """
    assert faults(files={"dags/old.py": code}, pin="apache-airflow==2.10.5") == []


@pytest.mark.parametrize(
    ("callback", "count"),
    [("two", 1), ("[one, two]", 1), ("partial(two, channel=1)", 0), ("partial(one, 1)", 1), ("'one'", 1), ("one", 0)],
)
def test_a_callback_is_reported_once(faults, callback, count):
    before = "from functools import partial\ndef one(context): pass\ndef two(context, channel): pass"
    code = in_dag(ABC, before, f"default_args={{'on_failure_callback': {callback}}}")
    assert faults(code) == ["callable-mismatch"] * count


@pytest.mark.parametrize(
    ("wiring", "pull", "count"),
    [("a >> b >> t", "'a'", 0), ("a >> [b, t]", "'b'", 1), ("t >> a", "'a', include_prior_dates=True", 0)],
)
def test_pulls(faults, wiring, pull, count):
    task = f't = BashOperator(task_id="t", bash_command="{{{{ ti.xcom_pull({pull}) }}}}")\n'
    assert faults(in_dag(ABC + task + wiring)) == ["xcom-not-upstream"] * count


def test_a_template_that_an_object_merely_holds_pulls_nothing(faults):
    before = """class Cluster:\n  def __init__(self): self.id = "{{ ti.xcom_pull('b') }}"\ndef pick(cluster): pass"""
    task = 't = PythonOperator(task_id="t", python_callable=pick, op_args=[Cluster()])\nt >> a >> b >> c'
    assert faults(in_dag(ABC + task, before)) == []


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("default_args={'schedule': '@daily'}", 1),
        (f"{DAILY}, default_args={{'schedule': '@daily'}}", 0),
        (f"{DAILY}, default_args={{'catchup': True}}", 1),
        (f"{DAILY}, default_args={{'catchup': False}}", 0),
        ("default_args={'retires': 3}", 1),
        ("default_args={'conn_id': 'a', 'provide_context': True}", 0),
        ("default_args={'email_on_failure': True}", 1),
        ("default_args={'email_on_failure': True, 'on_failure_callback': print}", 0),
        ("default_args={'email_on_failure': True, 'email': os.getenv('MAIL', '')}", 0),
    ],
)
def test_settings(faults, options, count):
    assert faults(in_dag(ABC, options=options)) == ["ignored-setting"] * count


def test_a_misplaced_setting_for_undefined_names_is_advice(found):
    code = in_dag(ABC, "import jinja2", "default_args={'template_undefined': jinja2.Undefined}")
    assert [finding.level for finding in found("ignored-setting", code)] == ["info"]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("'-m'", "'jobs.load'", 1),
        ("f'--a={1}'  # why", "'--all'", 1),
        ("'a@example.com'", "'b@example.com'", 1),
        ("'load '", "'--all'", 0),
        ("'--path='", "'gs://a/b'", 0),
        ("'gs://my'", "'-bucket'", 0),
    ],
)
def test_missing_commas(faults, first, second, count):
    code = python("f = print", f"op_args=['x', {first}\n{second}]")
    assert faults(code) == ["missing-comma"] * count


@pytest.mark.parametrize(
    ("wiring", "count"),
    [
        ("a >> (b >> c)", 1),
        ("chain(a, [b >> c])", 1),
        ("a >> [b, b >> c]", 0),
        ("[a >> b] >> c", 0),
        ("g = TaskGroup('g')\na >> g\nEmptyOperator(task_id='in', task_group=g)", 1),
        ("with TaskGroup('g') as g:\n  b >> g >> a\n  EmptyOperator(task_id='in')", 1),
        ("with TaskGroup('g') as g:\n  a >> g\n  a >> EmptyOperator(task_id='in')", 0),
        ("a >> TaskGroup('g') >> b", 0),
    ],
)
def test_lost_dependencies(faults, wiring, count):
    assert faults(in_dag(ABC + wiring, "from airflow.sdk import chain")) == ["lost-dependency"] * count


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("d = DAG('d')\n@task\ndef f(): pass\nf()", 1),
        ("d = DAG('d')\nEmptyOperator(task_id='a', dag=d) >> EmptyOperator(task_id='b')", 0),
        ("op = EmptyOperator(task_id='b')\nd = DAG('d', on_failure_callback=op.execute)", 0),
        (
            "class Note(EmptyOperator):\n  def send(self, context): pass\n"
            "callback = Note(task_id='n').send\nd = DAG('d', on_failure_callback=callback)",
            0,
        ),
        ("for name in 'ab':\n  d = DAG(name)\n  EmptyOperator(task_id='a', dag=d)", 1),
        ("for name in 'ab':\n  with DAG(name) as d:\n    EmptyOperator(task_id='a')", 0),
        ("def make():\n  EmptyOperator(task_id='a', dag=DAG('d'))\nmake()", 1),
    ],
)
def test_what_is_never_scheduled(faults, code, count):
    assert faults(code) == ["never-scheduled"] * count


@pytest.mark.parametrize(
    ("base", "body", "rules"),
    [
        ("BaseOperator", "pass", ["broken-operator"]),
        ("BaseSensorOperator", "pass", ["broken-operator"]),
        ("BaseOperator", "def execute(self, ctx): pass", ["broken-operator"]),
        ("BaseSensorOperator", "def poke(self, context): print(1)", ["broken-operator"]),
        ("BashOperator", "template_ext = ('.sql')", ["broken-operator"]),
        ("BashOperator", "template_fields = ('cwd', 'output_encoding')", []),
        ("private.Mixin, BaseOperator", "template_fields = ('a',)", []),
    ],
)
def test_own_operators(faults, base, body, rules):
    before = f"import private\nfrom airflow.sdk import BaseOperator, BaseSensorOperator\nclass Own({base}):\n  {body}"
    arguments = "bash_command='a'" if base == "BashOperator" else ""
    assert faults(in_dag(f"Own(task_id='t', {arguments})", before)) == rules


@pytest.mark.parametrize(
    ("before", "files", "count"),
    [
        ("", {}, 1),
        ("import os, sys\nsys.path.append(os.path.dirname(__file__))", {}, 0),
        ("", {"Dockerfile": "ENV PYTHONPATH=/opt/airflow/dags/team"}, 0),
    ],
)
def test_a_module_beside_a_file_in_a_subfolder(faults, before, files, count):
    code = f"{before}\nfrom airflow.sdk import DAG\nfrom names import ID\nd = DAG(ID)"
    files = {"dags/team/sales.py": code, "dags/team/names.py": "ID = 'a'", **files}
    assert faults(files=files) == ["import-not-on-path"] * count


def flow(body):
    return f"from prefect import flow, task\n@task\ndef t(x): pass\n@flow\ndef sales(day=1):\n{indent(body, '  ')}"


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("t.submit(t.submit(1))", 1),
        ("last = t.submit(1)", 1),
        ("all = []\nfor i in range(3):\n  all.append(t.submit(i))", 1),
        ("all = [t.submit(i) for i in range(3)]\nreturn all", 0),
        ("first = t.submit(1)\nt(2, wait_for=[first])", 0),
        ("t.map([1]).wait()\nt.delay(1)", 0),
    ],
)
def test_futures(faults, body, count):
    assert faults(files={"dags/f.py": flow(body)}, pin="prefect>=3.1") == ["unawaited-future"] * count


@pytest.mark.parametrize("pin", ["prefect==2.20.0", "prefect>=2,<4", ""])
def test_prefect_2_waits_and_has_its_names(faults, pin):
    code = "from prefect.deployments import Deployment\n" + flow("t.submit(1)")
    assert faults(files={"dags/f.py": code}, pin=pin) == []


def test_an_import_that_prefect_3_removed(findings, tmp_path):
    code = "from prefect.task_runners import SequentialTaskRunner\n" + flow("t(1)")
    write(tmp_path, {"dags/f.py": code, "pyproject.toml": 'dependencies = ["prefect>=3"]'})
    [error] = [finding for finding in findings() if finding.level == "error"]
    assert "Prefect 3 removed `prefect.task_runners.SequentialTaskRunner`" in error.message


@pytest.mark.parametrize(
    ("entry", "count"),
    [
        ("entrypoint: dags/f.py:sales, parameters: {day: 2}", 0),
        ("entrypoint: dags/f.py:sales, parameters: {dya: 2}", 1),
        ("entrypoint: dags/f.py:main", 1),
        ("entrypoint: old/f.py:sales", 1),
        ("entrypoint: elsewhere/g.py:other", 0),
    ],
)
def test_deployments(faults, entry, count):
    project = f"deployments:\n  - {{{entry}}}"
    assert faults(files={"dags/f.py": flow("t(1)"), "prefect.yaml": project}) == ["broken-deployment"] * count


def test_mapping_over_one_key_is_refused(findings):
    code = in_dag("f.expand(x=f(1)['towns'])", "@task\ndef f(x): pass")
    assert [finding.rule for finding in findings(code) if finding.level == "error"] == ["import-error"]
