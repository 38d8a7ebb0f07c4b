"""Data in the unseen calls that a task's code makes."""

import ast

import pytest

from dagdocs.extract.data import Surroundings, find_data, rules
from dagdocs.extract.records import TaskRecord
from dagdocs.extract.templates import Loader
from dagdocs.extract.values import Attributes, Call, Code, Undetermined
from dagdocs.model import Place
from dagdocs.settings import load
from dagdocs.sources import WorkTree
from tests.extract.data.tasks import flow, gaps

NAMES = {"Order": Attributes("Order", {"__tablename__": "orders"})}


def found(root, source):
    """The source is one expression, in which each name is an unseen package."""
    calls = []

    def value(node):
        match node:
            case ast.Name(name):
                return NAMES.get(name, Undetermined("unseen", None, name))
            case ast.Attribute(owner, name):
                owner = value(owner)
                return Undetermined("unseen", owner.call, f"{owner.path}.{name}")
            case ast.Call(callee, args, keywords):
                callee = value(callee)
                named = {each.arg: value(each.value) for each in keywords}
                calls.append(Call(callee.path, tuple(map(value, args)), named, callee.call))
                return Undetermined("unseen", calls[-1], f"{callee.path}()")
        return ast.literal_eval(node)

    value(ast.parse(source, mode="eval").body)
    surroundings = Surroundings(Loader(WorkTree(root), "", "a.py", []), load({"dags": "."}, root))
    task = TaskRecord(id="t", name="t", operator="@task", code=(Code("t"),))
    return find_data(task, surroundings, [(call, Place("a.py", 7)) for call in calls])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("airflow.PostgresHook('dw').get_conn().cursor().execute('insert into a select 1 from b')", "b > a"),
        ("airflow.PostgresHook('dw').insert_rows('s.a', rows)", "> s.a"),
        ("airflow.S3Hook().load_string('text', 'k', bucket_name='b')", "> s3://b/k"),
        (
            "trino.dbapi.connect(catalog='c', schema='s').cursor().execute('insert into a select 1 from t.b')",
            "c.t.b > c.s.a",
        ),
        ("snowflake.connector.connect(database='d').cursor().execute('truncate s.a')", "> d.s.a"),
        ("airflow.PostgresHook(schema='db').get_conn().cursor().execute('truncate a')", "> a"),
        ("airflow.S3Hook().read_key('s3://b/k')", "s3://b/k >"),
        ("airflow.GCSHook().copy('a', 'k', 'b')", "gs://a/k > gs://b/k"),
        ("airflow.GCSHook().get_conn().bucket('b').blob('k').delete()", "> gs://b/k"),
        ("airflow.BigQueryHook().insert_job(configuration={'query': {'query': 'delete from d.a'}})", "> d.a"),
        ("airflow.SQLExecuteQueryOperator(sql='truncate a').execute(context)", "> a"),
        ("google.cloud.storage.Client().bucket('b').blob('k').open('wb')", "> gs://b/k"),
        ("google.cloud.storage.Client().list_blobs('b', prefix='p/')", "gs://b/p/ >"),
        ("google.cloud.storage.Blob('k', bucket).download_as_text()", "gs://{bucket}/k >"),
        (
            "bigquery.Client().load_table_from_uri('gs://b/k', bigquery.Client('p').dataset('d').table('t'))",
            "gs://b/k > p.d.t",
        ),
        (
            "bigquery.Client('p').query('select 1 from d.a', bigquery.QueryJobConfig(destination='d.b'))",
            "p.d.a > p.d.b",
        ),
        ("boto3.client('s3').upload_file('/tmp/x', 'b', 'k')", "> s3://b/k"),
        (
            "boto3.client('s3').copy_object(CopySource={'Bucket': 'a', 'Key': 'k'}, Bucket='b', Key='k')",
            "s3://a/k > s3://b/k",
        ),
        ("boto3.resource('s3').Bucket('b').Object('k').put(Body=body)", "> s3://b/k"),
        ("boto3.resource('s3').Bucket('b').upload_file('/tmp/x', 'k')", "> s3://b/k"),
        ("minio.Minio(host).fget_object('b', 'k', '/tmp/x')", "s3://b/k >"),
        ("pandas.read_csv('gs://b/k').to_sql('a', con, schema='s')", "gs://b/k > s.a"),
        ("pandas.read_csv('orders.csv').to_parquet('/tmp/x')", ">"),
        ("pandas.read_sql('a', con).to_gbq('d.b', project_id='p')", "a > p.d.b"),
        ("pyspark.spark.table('a').write.mode('append').parquet('s3a://b/k')", "a > s3://b/k"),
        ("cursor.execute(psycopg2.sql.SQL('truncate {}').format(psycopg2.sql.Identifier('s', 'a')))", "> s.a"),
        ("session.execute(sqlalchemy.text('select 1 from a'))", "a >"),
        ("sqlalchemy.Session().scalars(sqlalchemy.select(Order))", "orders >"),
        ("sqlalchemy.Session().query(Order).filter_by(id=1).delete()", "orders > orders"),
        ("prefect_gcp.GcsBucket.load('lake').upload_from_path('/tmp/x', 'k')", "> gs://{block.lake}/k"),
        ("prefect_gcp.GcsBucket(bucket='lake', bucket_folder='in').read_path('k')", "gs://lake/in/k >"),
        ("prefect_aws.S3Bucket(bucket_name='lake').upload_from_path('/tmp/x', 'k')", "> s3://lake/k"),
        ("pyspark.spark.read.format('jdbc').option('dbtable', 'a').option('user', 'u').load()", "a >"),
        ("frame.write.format('bigquery').options(table='d.a').save()", "> d.a"),
        ("airflow.PostgresHook('dw').get_conn().cursor().copy('copy a from stdin')", "> a"),
        ("sqlalchemy.Table('a', metadata).drop(engine)", "> a"),
        ("asyncio.create_subprocess_exec('gsutil', 'cp', 'x', 'gs://b/k')", "> gs://b/k"),
        ("duckdb.table('a').insert_into('b')", "a > b"),
        ("snowflake.snowpark.Session().table('a').delete()", "a > a"),
        ("boto3.resource('s3').Bucket('b').objects.filter(Prefix='p').delete()", "s3://b/p > s3://b/p"),
        ("boto3.resource('s3').Bucket('b').delete_objects(Delete={'Objects': [{'Key': 'k'}]})", "> s3://b/k"),
        ("gcsfs.GCSFileSystem().put('/tmp/x', 'b/k')", "> gs://b/k"),
        ("subprocess.run(['gsutil', 'cp', 'x', 'gs://b/k'], check=True)", "> gs://b/k"),
        ("subprocess.run('gsutil cat gs://b/k', shell=True)", "gs://b/k >"),
        ("frame.query('amount > 1').copy()", ">"),
        ("logging.info('select 1 from a')", ">"),
    ],
)
def test_calls(tmp_path, source, expected):
    assert flow(found(tmp_path, source)) == expected


@pytest.mark.parametrize(("arguments", "connection"), [("", "postgres_default"), ("postgres_conn_id=unknown", None)])
def test_a_hook_without_an_id_has_its_default_connection(tmp_path, arguments, connection):
    [table] = found(tmp_path, f"airflow.hooks.PostgresHook({arguments}).run('truncate a')").writes
    assert table.connection == connection


def test_the_connection_comes_from_the_hook_that_made_an_argument(tmp_path):
    [table] = found(tmp_path, "frame.to_sql('a', airflow.PostgresHook('dw').get_sqlalchemy_engine())").writes
    assert (table.connection, table.place, table.via) == ("dw", Place("a.py", 7), "code")


def test_unknown_sql_is_a_gap(tmp_path):
    assert gaps(found(tmp_path, "cursor.execute(query)")) == ["unknown"]


def test_a_statement_that_is_built_from_a_model_is_no_gap(tmp_path):
    task = found(tmp_path, "session.execute(sqlalchemy.insert(Order).values(rows))")
    assert (flow(task), gaps(task)) == ("> orders", [])


def test_every_row_of_the_tables_is_a_rule():
    assert rules.operators() and rules.calls() and rules.programs()
