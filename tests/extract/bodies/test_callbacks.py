"""What the code that a framework calls around a task adds to that task, or to its DAG."""

import pytest

from dagdocs.extract.bodies import callbacks
from dagdocs.model import Link
from dagdocs.site.views.data import coverage
from tests.extract.bodies.test_airflow import dag_of
from tests.extract.data.tasks import flow, gaps
from tests.frameworks.prefect.flows import only, read

AUDIT = """
from functools import partial
from airflow.notifications.basenotifier import BaseNotifier
from airflow.operators.empty import EmptyOperator as Empty
def audit(context, result=None, table="audit"): PostgresHook("log").run(f"insert into {table} values (1)")
class Audit(BaseNotifier):
    def notify(self, context): audit(context)
"""
EVENTS = [f"on_{event}_callback" for event in ("execute", "failure", "retry", "skipped", "success")]
ALL_FOLLOWED = "The work of every task was followed."


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *((f"{name}=audit", "> audit") for name in ("pre_execute", "post_execute", *EVENTS)),
        ("on_success_callback=[audit, partial(audit, table='other')]", "> audit other"),
        ("on_success_callback=Audit()", "> audit"),
        ("on_success_callback=lambda context: audit(context, table=f'day_{context[\"ds\"]}')", "> day_{ds}"),
        ("on_failure_callback=lambda context: audit(context['exception'])", "> audit"),
        ("on_success_callback=audit if Variable.get('on') else None", "> audit"),
    ],
)
def test_a_callback_adds_its_data_to_its_task(tmp_path, given, expected):
    dag = dag_of(tmp_path, f"{AUDIT}Empty(task_id='t', {given})\nEmpty(task_id='u')")
    task, other = dag.tasks
    assert (flow(task), task.connections, task.gaps) == (expected, ("log",), ())
    assert (flow(other), coverage([dag]).sentence) == (">", ALL_FOLLOWED)


def test_any_function_that_an_operator_is_given_is_followed(tmp_path):
    source = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Query\n"
    source += "Query(task_id='t', sql='select * from raw', handler=lambda cursor: cursor.execute('truncate mart'))"
    assert flow(dag_of(tmp_path, source).tasks[0]) == "raw > mart"


@pytest.mark.parametrize("method", ["pre_execute", "post_execute"])
@pytest.mark.parametrize("execute", ["", "def execute(self, context): pass"])
def test_methods_around_the_work(tmp_path, method, execute):
    source = f"""{AUDIT}
class Own(Empty):
    def {method}(self, context, result=None): audit(context, table=self.task_id)
    {execute}
Own(task_id="a"), Own(task_id="b")"""
    assert [flow(task) for task in dag_of(tmp_path, source).tasks] == ["> a", "> b"]


def test_a_callback_may_start_another_dag(tmp_path):
    source = f"""{AUDIT}
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
def start(context): TriggerDagRunOperator(task_id="x", trigger_dag_id="next").execute(context)
Empty(task_id="t", on_success_callback=start)"""
    assert dag_of(tmp_path, source).tasks[0].links == (Link("triggers", "next"),)


@pytest.mark.parametrize(
    ("callback", "is_followed"),
    [
        ("lambda context: requests.post(Variable.get('hook'), json={'text': str(context['exception'])})", True),
        ("lambda context: SlackWebhookHook(slack_webhook_conn_id='slack').send(text=context['ti'].log_url)", True),
        ("SmtpNotifier(to='team@example.com')", True),
        ("lambda context: corp.alert(context)", False),
        ("corp.alert", False),
        ("corp.Notifier('team')", False),
        ("lambda context: sql(context['ti'].xcom_pull('query'))", False),
    ],
)
def test_a_callback_that_names_no_data_leaves_its_tasks_alone(tmp_path, callback, is_followed):
    source = f"""{AUDIT}
import corp, requests
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.smtp.notifications.smtp import SmtpNotifier
tell = {callback}
for name in "ab": Empty(task_id=name, on_failure_callback=tell)"""
    dag = dag_of(tmp_path, source)
    assert {(flow(task), task.gaps, task.connections, task.variables) for task in dag.tasks} == {(">", (), (), ())}
    assert len(dag.gaps) == (0 if is_followed else 1)
    assert (coverage([dag]).sentence == ALL_FOLLOWED) == is_followed


def test_what_runs_before_the_work_gives_the_task_its_gaps(tmp_path):
    dag = dag_of(tmp_path, f"{AUDIT}import corp\nEmpty(task_id='t', pre_execute=corp.prepare)")
    assert (gaps(dag.tasks[0]), dag.gaps) == (["unseen"], ())


def test_the_data_of_a_dags_own_callback_is_no_tasks(tmp_path):
    dag = dag_of(tmp_path, f"{AUDIT}Empty(task_id='t')", dag="on_success_callback=lambda context: audit(context)")
    assert flow(dag.tasks[0]) == ">"
    assert "uses data or starts other runs, but belongs to no task" in coverage([dag]).sentence


@pytest.mark.parametrize("callback", ["audit", "partial(audit, table='audit')"])
def test_a_shared_callback_is_followed_once(tmp_path, monkeypatch, callback):
    monkeypatch.setattr(callbacks, "STEPS_OF_A_FILE", 1)  # no second one could start
    dag = dag_of(tmp_path, f"{AUDIT}for n in range(30): Empty(task_id=f't{{n}}', on_failure_callback={callback})")
    assert ({flow(task) for task in dag.tasks}, dag.gaps) == ({"> audit"}, ())


def test_callbacks_take_no_steps_from_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr(callbacks, "STEPS_OF_A_FILE", 0)
    source = "PythonOperator(task_id='t', python_callable=lambda: sql('truncate a'), on_failure_callback=audit)"
    dag = dag_of(tmp_path, AUDIT + source)
    assert (flow(dag.tasks[0]), [gap.kind for gap in dag.gaps]) == ("> a", ["limit"])


def test_prefect_1(tmp_path):
    source = """
        from prefect import Flow, task
        def audit(owner, old, new): owner.frame.to_sql("audit")
        with Flow("main", state_handlers=[audit]) as main:
            task(lambda: 1, state_handlers=[audit])()
    """
    dag = only(read(tmp_path, source))
    assert (flow(dag.tasks[0]), len(dag.gaps)) == ("> audit", 1)


def test_prefect_3(tmp_path):
    source = """
        from prefect import flow, task
        def audit(owner, run, state): state.result().to_sql("audit")
        @task(on_completion=[audit])
        def load(): pass
        @load.on_rollback
        def undo(transaction): transaction.get("cursor").execute("truncate mart")
        @load.on_failure
        def note(owner, run, state): state.result().to_sql("failures")
        @flow(on_crashed=[audit])
        def main(): load()
    """
    dag = only(read(tmp_path, source))
    assert (flow(dag.tasks[0]), len(dag.gaps)) == ("> audit failures mart", 1)
