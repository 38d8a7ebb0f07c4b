"""Libraries without rules give a gap if, and only if, they may touch data."""

import pytest

from tests.extract.bodies.test_airflow import running
from tests.extract.data.tasks import flow, gaps

HELPER = "import pymongo\ndb = pymongo.MongoClient()['shop']"


@pytest.mark.parametrize(
    "code",
    [
        "import pymongo; pymongo.MongoClient().shop.orders.insert_one({})",
        "import pymongo; pymongo.MongoClient()['shop']['orders'].find({})",
        "from shared import db; db['orders'].find({})",
        "from airflow.providers.mongo.hooks.mongo import MongoHook; MongoHook().get_conn().shop.orders.drop()",
        "from airflow.providers.mongo.hooks.mongo import MongoHook; MongoHook().insert_many('orders', [])",
        "from airflow.providers.redis.hooks.redis import RedisHook; RedisHook().get_conn().set('a', 1)",
        "import redis; redis.Redis().set('a', 1)",
        "from elasticsearch import Elasticsearch; Elasticsearch().index(index='a', document={})",
        "from kafka import KafkaProducer; KafkaProducer().send('topic', b'')",
        "from google.cloud import firestore; firestore.Client().collection('a').add({})",
    ],
)
def test_a_store_gives_one_gap(tmp_path, code):
    assert gaps(running(tmp_path, code, {"dags/shared.py": HELPER})) == ["unseen"]


@pytest.mark.parametrize(
    "code",
    [
        "import httpx; httpx.get('https://example.com').json()",
        "import httpx\nwith httpx.Client() as client: client.post('https://example.com')",
        "from furl import furl; return furl('https://example.com').add({'a': 1}).url",
    ],
)
def test_a_library_without_data_gives_none(tmp_path, code):
    assert gaps(running(tmp_path, code)) == []


@pytest.mark.parametrize(
    ("call", "expected", "left"),
    [
        ("execute('truncate raw.a')", "> raw.a", []),
        ("execute('EXEC dbo.refresh')", ">", ["unseen"]),
        ("callproc('refresh')", ">", ["unseen"]),
    ],
)
@pytest.mark.parametrize("driver", ["pyodbc", "pymysql"])
def test_a_database_driver_is_followed_through_its_cursor(tmp_path, driver, call, expected, left):
    task = running(tmp_path, f"import {driver}; {driver}.connect().cursor().{call}")
    assert (flow(task), gaps(task)) == (expected, left)


STORAGE = "from google.cloud import storage; client = storage.Client()\n"
ALCHEMY = "import sqlalchemy as sa; run = sa.create_engine('').connect().execute\n"
TABLE = ALCHEMY + "t = sa.Table('a', sa.MetaData(schema='raw'))\n"


@pytest.mark.parametrize(
    ("code", "expected", "left"),
    [
        ("given.get_records('select 1')", ">", ["unknown"]),
        ("given.session().run('MATCH (n) DELETE n')", ">", ["unknown"]),
        ("given.anything('gs://a/x')", ">", ["unknown"]),
        ("given.replace('gs://', ''); given.info('select a from b'); given.merge(given)", ">", []),
        ("import boto3; boto3.client('s3').put_object(**given)", ">", ["unknown"]),
        ("import subprocess; subprocess.run(**given)", ">", ["unknown"]),
        ("import boto3; boto3.client('secretsmanager').get_secret_value(SecretId='a')", ">", []),
        (
            "import boto3; boto3.resource('s3').meta.client.copy({'Bucket': 'a', 'Key': 'x'}, 'b', 'y')",
            "s3://a/x > s3://b/y",
            [],
        ),
        (STORAGE + "for blob in client.list_blobs('a', prefix='x/'): blob.delete()", "gs://a/x/ > gs://a/x/", []),
        (STORAGE + "storage.transfer_manager.upload_many_from_filenames(client.bucket('a'), [])", "> gs://a/", []),
        ("import pandas; pandas.read_csv('https://storage.googleapis.com/a/x.csv')", "gs://a/x.csv >", []),
        ("import pandas; pandas.read_csv('https://a.s3.eu-west-1.amazonaws.com/x.csv?Sig=1')", "s3://a/x.csv >", []),
        ("import pandas; pandas.read_csv('https://example.com/a/x.csv')", ">", []),
        ("from soda.scan import Scan; Scan().execute()", ">", ["unseen"]),
        (TABLE + "run(t.delete())", "> raw.a", []),
        (TABLE + "run(sa.insert(t))", "> raw.a", []),
        (TABLE + "run(sa.select(t)).scalar()", "raw.a >", []),
        (ALCHEMY + "run(sa.select(1))", ">", ["unknown"]),
        (ALCHEMY + "run('-- nightly\\n' + given)", ">", ["unknown"]),
        ("from sqlalchemy.orm import Session; Session().query(given).delete()", ">", ["unknown"]),
        ("for i in given:\n    if i == 0: rows = 1\n    else: rows = rows + 1", ">", []),
    ],
)
def test_a_call_names_its_data_or_has_a_gap(tmp_path, code, expected, left):
    task = running(tmp_path, "given = context['ti'].xcom_pull('a')\n" + code)
    assert (flow(task), sorted(set(gaps(task)))) == (expected, left)


@pytest.mark.parametrize(
    "base",
    [
        "Base = orm.declarative_base(metadata=sa.MetaData(schema='raw'))",
        "class Base(orm.DeclarativeBase):\n    metadata = sa.MetaData(schema='raw')",
    ],
)
def test_a_model_has_the_schema_of_its_metadata(tmp_path, base):
    code = f"import sqlalchemy as sa\nfrom sqlalchemy import orm\n{base}\nclass A(Base):\n    __tablename__ = 'a'\n"
    assert flow(running(tmp_path, code + "orm.Session().query(A).all()")) == "raw.a >"


def test_a_variable_that_is_set_is_used(tmp_path):
    assert running(tmp_path, "from airflow.models import Variable; Variable.set('mark', 1)").variables == ("mark",)
