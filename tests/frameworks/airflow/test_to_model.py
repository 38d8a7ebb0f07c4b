"""What no real Airflow can confirm: unknown values, providers that cannot be seen, and the text of arguments."""

from datetime import timedelta

import pytest

from dagdocs.extract.records import DagRecord, TaskRecord
from dagdocs.extract.values import Alternatives, Code, Opaque, TextWithHoles, Timetable, Undetermined
from dagdocs.frameworks.airflow.to_model import describe
from dagdocs.model import CODE, Argument, Asset, Link, Schedule, Unknown
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write

WHY = Undetermined("why")
UNKNOWN = Unknown("why")


@pytest.fixture
def dag(tmp_path):
    def described(*tasks, **arguments):
        record = DagRecord(id="d", file="dags/team/d.py", arguments=arguments, tasks=tasks)
        return describe(record, 3, WorkTree(tmp_path), "dags", Settings(dags=(tmp_path,), root=tmp_path))

    return described


@pytest.fixture
def task(dag):
    def described(operator="AnyOperator", defaults=(), **arguments):
        record = TaskRecord(
            id="t",
            name="t",
            operator=operator,
            classes=(operator,),
            arguments=dict(defaults) | arguments,
            inherited=frozenset(defaults),
        )
        return dag(record, template_searchpath=["/opt/airflow/include"]).tasks[0]

    return described


def test_a_schedule_that_depends_on_something_unknown(dag):
    found = dag(schedule=Alternatives(("@daily", None), "env STAGE"))
    options = (Schedule("cron", ("@daily",)), Schedule("none"))
    assert found.schedule == Schedule("conditional", text="env STAGE", alternatives=options)
    assert found.cron == Unknown("env STAGE")
    assert dag(schedule=TextWithHoles("0 {hour} * * *", "why")).cron == UNKNOWN
    assert dag(schedule=[WHY]).schedule.assets.assets[0].uncertain


def test_spelling_out_catchup_is_a_change(dag):
    assert dag().catchup is dag(catchup=False).catchup is False
    assert (dag().catchup_given, dag(catchup=False).catchup_given) == (False, True)


def test_assets_and_time_is_not_shown_as_either(dag):
    cron = Timetable("CronTriggerTimetable", {"cron": ["@daily"]})
    schedule = dag(schedule=Timetable("AssetAndTimeSchedule", {"assets": [Asset("a")], "timetable": cron})).schedule
    assert (schedule.kind, schedule.crons, schedule.assets.assets) == ("timetable", ("@daily",), (Asset("a"),))


def test_unknown_docs_and_tags_are_not_taken_for_missing_ones(dag):
    found = dag(doc_md=WHY, tags=["a", WHY], description="Known.")
    assert (found.tags, [each.name for each in found.arguments]) == (("a",), ["doc_md", "tags"])


def test_unknown_values_stay_unknown(task):
    found = task(
        retries=WHY, owner=WHY, trigger_rule=Alternatives(("a", "b"), "why"), email=["a@example.com", WHY], pool=WHY
    )
    assert {found.retries, found.owner, found.trigger_rule, found.emails, found.pool} == {UNKNOWN}
    assert task(on_failure_callback=WHY).alerts == UNKNOWN
    assert task(on_failure_callback=WHY, email="a@example.com").alerts is True


def test_links(task):
    late = task("HouseExternalTaskSensor", external_dag_id="a", external_task_id="{{ x }}", execution_date_fn=Code("f"))
    assert late.links == (Link("waits", "a", Unknown("it is a template"), None, late.links[0].offset),)
    assert isinstance(late.links[0].offset, Unknown)
    assert task("TriggerDagRunOperator", trigger_dag_id=TextWithHoles("load_{x}", "why")).links == (
        Link("triggers", UNKNOWN),
    )
    assert task("MwaaTriggerDagRunOperator", trigger_dag_id="a").links == ()


def test_a_branch_with_named_arms(task):
    found = task("BranchSQLOperator", follow_task_ids_if_true="a", follow_task_ids_if_false=["b"])
    assert (found.branch_targets, found.branch_exclusive) == (("a", "b"), True)


def test_arguments_read_the_same_in_any_order(task):
    value = {"b": [1, None, timedelta(minutes=5)], "a": Opaque("Secret('k')"), "c": TextWithHoles("x_{y}", "why")}
    expected = [("env", "{'a': Secret('k'), 'b': [1, None, 0:05:00], 'c': 'x_{y}'}"), ("sql", "1")]
    for made in (task(env=value, sql="1"), task(sql="1", env=dict(reversed(value.items())))):
        assert [(argument.name, argument.value) for argument in made.arguments] == expected


def test_code_reaches_the_digests_but_no_value(task):
    old, new = (task(python_callable=Code("f", digest=d), on_retry_callback=[Code("g", digest=d)]) for d in "12")
    assert old.arguments == new.arguments == (Argument("on_retry_callback", "[g]"),)
    assert all(old.digests[name] != new.digests[name] for name in (CODE, "on_retry_callback"))


@pytest.mark.parametrize(
    ("template", "uses"),
    [
        ("{{ var.json.a.b }} {{ var.value.get('c d', 1) }} {% if var.value['e'] %}", {"variables": ("a", "c d", "e")}),
        ("{{ conn.a.host }} {{ conn.get('b').login }} {{ my.conn.no }}", {"connections": ("a", "b")}),
        ("{{ ti.xcom_pull(key='k', task_ids=('a', 'b'))[0] }}", {"pulls": ("a", "b")}),
        ("{{ ti.xcom_pull('a_' ~ x) }} {{ ti.xcom_pull('a', dag_id='other') }} {{ ti.xcom_pull(params.x) }}", {}),
        ("var.value.a {# {{ var.value.b }} #} {% raw %}{{ conn.c }}{% endraw %} {{ var.value.d", {}),
    ],
)
def test_what_a_template_uses(task, template, uses):
    found = task(sql=template)
    assert {
        name: getattr(found, name) for name in ("variables", "connections", "pulls") if getattr(found, name)
    } == uses


def test_template_files(task, tmp_path):
    files = {
        "dags/team/a.sql": b"\xef\xbb\xbfselect 1\r\n{% include 'b.sql' %}",
        "include/a.sql": "shadowed",
        "include/b.sql": "{{ var.value.v }} {% include 'b.sql' %}",
        "dags/team/key.json": "{}",
        "dags/outside.sql": "no",
    }
    write(tmp_path, files)
    included = Argument("sql[b.sql]", files["include/b.sql"], "include/b.sql")
    found = task(sql="a.sql")
    assert found.arguments == (Argument("sql", "select 1\n{% include 'b.sql' %}", "dags/team/a.sql"), included)
    assert found.variables == ("v",)
    assert task(sql=["b.sql"]).arguments == (Argument("sql", "['b.sql']"), included)
    assert [each.template for each in task(key="key.json", sql="../outside.sql", hql="absent.hql").arguments] == [
        None
    ] * 3
