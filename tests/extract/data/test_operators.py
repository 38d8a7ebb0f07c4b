"""Data in the arguments of operators, in their SQL and in their templates."""

import pytest

from dagdocs.model import Data, Place, Work
from tests.extract.data.tasks import flow, gaps, read, task_of


@pytest.mark.parametrize(
    ("operator", "arguments", "expected"),
    [
        (
            "GCSToBigQueryOperator",
            "bucket='b', source_objects=['x/{{ ds }}.csv', 'y'], destination_project_dataset_table='p:d.t${{ ds }}'",
            "gs://b/x/{ds}.csv gs://b/y > p.d.t",
        ),
        ("GoogleCloudStorageObjectSensor", "bucket='gs://b/', object='k'", "gs://b/k >"),
        ("GCSToGCSOperator", "source_bucket='a', source_object='k*', destination_bucket='b'", "gs://a/k* > gs://b/k*"),
        (
            "BigQueryToGCSOperator",
            "source_project_dataset_table='d.t', destination_cloud_storage_uris=['{{ var.value.lake }}/t']",
            "d.t > gs://{var.lake}/t",
        ),
        ("S3KeySensor", "bucket_key=os.path.basename(f\"{os.environ['A']}/k\"), bucket_name='b'", "s3://b/k >"),
        ("S3KeySensor", "bucket_key='s3a://b/k'", "s3://b/k >"),
        ("S3KeySensor", "bucket_key='k', bucket_name='{{ var.value.lake }}'", "s3://{var.lake}/k >"),
        ("S3ToRedshiftOperator", "s3_bucket='b', s3_key='k', schema='raw', table='t'", "s3://b/k > raw.t"),
        ("PostgresToGCSOperator", "sql='select 1 from a', bucket='b', filename='k'", "a > gs://b/k"),
        ("SnowflakeOperator", "sql='insert into a select 1 from x.b', schema='s', database='d'", "d.x.b > d.s.a"),
        ("SnowflakeOperator", "sql='delete from a', database='d'", "> a"),
        ("SQLTableCheckOperator", "table='a' if os.environ['X'] else 'b'", "a? b? >"),
        (
            "DataflowTemplatedJobStartOperator",
            "template='gs://t/t', parameters={'inputFile': 'gs://b/k', 'outputTable': 'p:d.t', 'tempOut': 'gs://b/tmp'}",
            "gs://b/k > p.d.t",
        ),
        ("EmrAddStepsOperator", "steps=[{'Args': ['job', 's3://b/job', '--output', 's3://b/k']}]", "> s3://b/k"),
        ("PostgresOperator", "sql='truncate raw.{{ params.absent | lower }}_x'", "> raw.{params.absent}_x"),
        ("HiveOperator", "hql='from a insert overwrite table b select *'", "a > b"),
        ("SnowflakeOperator", "sql=\"copy into a from 'azure://host/box/k?sig=x'\"", "azure://host/box/k > a"),
        ("VendorQueryOperator", "sql='delete from a'", "> a"),
        ("SQLExecuteQueryOperator", "sql=['create temp table t (x int)', 'insert into a select x from t']", "> a"),
        (
            "BigQueryInsertJobOperator",
            "configuration={'query': {'query': 'select 1 from `p.d.a`', "
            "'destinationTable': {'projectId': 'p', 'datasetId': 'd', 'tableId': 'b'}}}",
            "p.d.a > p.d.b",
        ),
    ],
)
def test_arguments(tmp_path, operator, arguments, expected):
    assert flow(task_of(tmp_path, f"{operator}(task_id='t', {arguments})")) == expected


def test_a_subclass_has_the_rule_of_its_base(tmp_path):
    body = """
class OrdersSensor(S3KeySensor):
    def __init__(self, day, **kwargs):
        super().__init__(bucket_name='lake', bucket_key=f'orders/{day}', **kwargs)
OrdersSensor(task_id='t', day='monday')
"""
    assert flow(task_of(tmp_path, body)) == "s3://lake/orders/monday >"


def test_an_own_class_is_not_judged_by_its_name(tmp_path):
    body = """
class ApiToGCSOperator(BaseOperator):
    def execute(self, context): ...
ApiToGCSOperator(task_id='t', bucket='b', filename='local.csv')
"""
    assert flow(task_of(tmp_path, body)) == ">"


def test_each_side_has_its_own_connection(tmp_path):
    body = (
        "SqlToS3Operator(task_id='t', query='select 1 from a', s3_key='s3://b/k', sql_conn_id='db', aws_conn_id='s3')"
    )
    task = task_of(tmp_path, body)
    assert (task.reads[0].connection, task.writes[0].connection) == ("db", "s3")
    body = (
        "GenericTransfer(task_id='t', sql='select 1 from a', destination_table='a', source_conn_id='one', "
        "destination_conn_id='two')"
    )
    task = task_of(tmp_path, f"from vendor.operators import GenericTransfer\nXOperator\n{body}")
    assert (task.reads[0].connection, task.writes[0].connection) == ("one", "two")


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_template_file_is_rendered_and_linked(tmp_path, saved):
    query = """-- daily
{% for region in params.regions %}
insert into {{ mart }}.sales_{{ region }}
select * from {{ params.schema }}.orders where day = '{{ ds | ds_nodash }}';
{% endfor %}
{% include 'sql/tidy.sql' %}
"""
    task = task_of(
        tmp_path,
        "SQLExecuteQueryOperator(task_id='t', conn_id='dw', sql='sql/daily.sql', params={'regions': ['eu', 'us']})",
        {"dags/sql/daily.sql": saved(query), "dags/sql/tidy.sql": saved("truncate {{ var.json.dw.stage }}.orders")},
        dag="params={'schema': 'raw'}, user_defined_macros={'mart': 'finance'}",
    )
    assert flow(task) == "raw.orders > finance.sales_eu finance.sales_us {var.dw.stage}.orders"
    assert task.reads == (Data("table", "raw.orders", "sql", "dw", Place("dags/sql/daily.sql", 4)),)
    assert task.runs == (Work("sql", "dags/sql/daily.sql", Place("dags/sql/daily.sql", 1)),)
    assert task.gaps == ()


def test_a_table_that_an_unknown_condition_chooses_is_uncertain(tmp_path):
    query = "insert into a select 1 from {% if dag_run.conf.full %} history {% else %} today {% endif %}"
    assert flow(task_of(tmp_path, f"PostgresOperator(task_id='t', sql={query!r})")) == "history? today? > a"


@pytest.mark.parametrize(
    ("arguments", "expected", "kinds"),
    [
        ("sql='absent.sql'", ">", ["absent"]),
        ("sql='{{ ti.xcom_pull() }}'", ">", ["unknown"]),
        ("sql='delete from {{ dag_run.conf.table }}'", ">", ["unknown"]),
        ("sql='delete from a where {{ params | odd }} {% if'", "> a", ["unparsed"]),
        ("sql='{% for i in range(10**9) %}{% endfor %} delete from a'", "> a", ["unparsed"]),
        ("**os.unknown", ">", ["unknown"]),
        ("sql='select 1'", ">", []),
    ],
)
def test_what_is_not_followed_is_said(tmp_path, arguments, expected, kinds):
    task = task_of(tmp_path, f"PostgresOperator(task_id='t', {arguments})")
    assert (flow(task), gaps(task)) == (expected, kinds)


def test_past_the_budget_sql_is_read_by_its_keywords(tmp_path):
    body = "PostgresOperator(task_id='t', sql=['select 1 ' + '-' * 2_000_000, 'select (select 1 from a)'])"
    task = task_of(tmp_path, body)
    assert (flow(task), gaps(task)) == ("a >", ["limit"])


def test_only_an_operator_that_is_known_touches_nothing(tmp_path):
    assert gaps(task_of(tmp_path, "EmptyOperator(task_id='t')")) == []
    assert gaps(task_of(tmp_path, "FivetranOperator(task_id='t')")) == ["unseen"]


def test_the_dialect_comes_from_the_setting_else_the_pins(tmp_path):
    body = "SQLExecuteQueryOperator(task_id='t', conn_id='dw', sql='delete from a # from b')"
    assert flow(task_of(tmp_path, body)) == "b > a"
    assert flow(task_of(tmp_path, body, sql_dialect={"dw": "MySQL"})) == "> a"
    assert flow(task_of(tmp_path, body, {"requirements.txt": "apache-airflow-providers-google==10.1.0"})) == "> a"


@pytest.mark.parametrize(
    ("operator", "arguments", "expected", "left"),
    [
        ("GCSToSFTPOperator", "source_bucket='a', source_object='x', move_object=True", "gs://a/x > gs://a/x", []),
        ("GCSToSFTPOperator", "source_bucket='a', source_object='x', move_object=False", "gs://a/x >", []),
        ("SnowflakeToS3Operator", "s3_bucket='a', s3_key='x'", "> s3://a/x", ["unseen"]),
        ("SFTPToS3Operator", "s3_bucket='a', s3_key='x'", "> s3://a/x", []),
        ("S3ToSnowflakeOperator", "stage='s', table='a'", "> a", ["unseen"]),
        ("HiveToMySqlOperator", "sql='select 1', mysql_table='a', mysql_preoperator='truncate b'", "> a b", []),
        ("DbtDocsS3Operator", "bucket_name='a'", "> s3://a/", []),
        ("PostgresOperator", "sql='explain analyze delete from a'", "> a", []),
        ("PostgresOperator", "sql='create materialized view v as select a, b from c, d with no data'", "c d > v", []),
        ("SnowflakeOperator", "sql='insert into &{db}.s.a select 1 from &db.s.b'", "{db}.s.b > {db}.s.a", []),
        ("SnowflakeOperator", "sql='put file:///a.csv @raw'", ">", ["unseen"]),
        ("HiveOperator", "hql='msck repair table ${hivevar:db}.a'", "> {db}.a", []),
        ("ClickHouseOperator", "sql='create materialized view v to a as select 1 from b'", "b > a v", []),
        ("OracleOperator", "sql='select 1 from a@shop'", "a >", ["unseen"]),
    ],
)
def test_an_operator_names_its_data_or_has_a_gap(tmp_path, operator, arguments, expected, left):
    task = task_of(tmp_path, f"{operator}(task_id='t', {arguments})")
    assert (flow(task), gaps(task)) == (expected, left)


def test_the_argument_of_a_dag_function_is_a_default(tmp_path):
    body = """
from airflow.decorators import dag, task
from airflow.providers.postgres.hooks.postgres import PostgresHook
@dag(schedule=None)
def made(conn_id):
    task(lambda name: PostgresHook(name).run('truncate a'), task_id='t')(conn_id)
made('replica')
"""
    [task] = [task for dag in read(tmp_path, body + "EmptyOperator").dags for task in dag.tasks]
    assert (task.connections, gaps(task)) == (("replica",), [])


def test_an_own_operator_gets_the_text_of_its_template_file(tmp_path):
    body = """
import json
from airflow.models import BaseOperator
class Send(BaseOperator):
    template_fields, template_ext = ('config',), ('.tpl',)
    def __init__(self, config, **kwargs):
        super().__init__(**kwargs)
        self.config = config
    def execute(self, context):
        Variable.get(json.loads(self.config)['channel'])
Send(task_id='t', config='a.tpl')
EmptyOperator
"""
    task = task_of(tmp_path, body, {"dags/a.tpl": '{"channel": "alerts"}'})
    assert (task.variables, gaps(task)) == (("alerts",), [])


def test_sql_with_a_hole_may_be_formatted(tmp_path):
    body = "day = os.environ['DAY']\nPostgresOperator(task_id='t', sql=f'truncate {{}}.a_{day}'.format('raw'))"
    assert flow(task_of(tmp_path, body)) == "> raw.a_{env.DAY}"


def test_an_own_operator_may_share_the_name_of_a_providers(tmp_path):
    body = """
from airflow.models import BaseOperator
class PostgresToGCSOperator(BaseOperator):
    def execute(self, context):
        __import__('pandas').read_csv('gs://a/x')
PostgresToGCSOperator(task_id='t')
EmptyOperator
"""
    task = task_of(tmp_path, body)
    assert (flow(task), gaps(task)) == ("gs://a/x >", [])
