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
