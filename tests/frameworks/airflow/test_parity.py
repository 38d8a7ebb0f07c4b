"""Code that reaches into other modules has one digest, whichever reader reads it."""

import pytest

from dagdocs import readers
from dagdocs.model import CODE
from dagdocs.settings import Settings
from tests.builders import write
from tests.frameworks.airflow import cases, parity
from tests.frameworks.airflow.real import python_with_airflow

HELPERS = """
from airflow.models import BaseOperator

LIMITS = {"rows": 10, "tables": ["a", "b"]}

def clean(rows):
    return [row for row in rows if row < LIMITS["rows"]]

class Target:
    def __init__(self, table):
        self.table = table

class LoadOperator(BaseOperator):
    _schema = "raw"

    def __init__(self, target, **kwargs):
        super().__init__(**kwargs)
        self.target = target

    def execute(self, context):
        return clean([self._schema])
"""
MAIN = """
from functools import partial
from airflow import DAG
from airflow.hooks.base import BaseHook
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
import helpers

KEY = "region"

def work(size=3):
    return helpers.clean([size]), Variable.get(KEY), BaseHook.get_connection("warehouse")

def notify(channel, context):
    print(channel)

with DAG("main", schedule=None, default_args={"skip_on_exit_code": 7}):
    PythonOperator(task_id="work", python_callable=work, on_failure_callback=partial(notify, "data"))
    BashOperator(task_id="shell", bash_command="echo {{ var.value.day }} {{ conn.api.host }}")
    helpers.LoadOperator(task_id="load", target=helpers.Target("orders"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("major", cases.VERSIONS)
def test_both_readers_see_an_edit_in_another_module(major, tmp_path):
    def read(helpers, *live):
        write(tmp_path, {"dags/main.py": MAIN, "dags/helpers.py": helpers})
        where = {"dags": (tmp_path / "dags",), "root": tmp_path, "airflow_version": cases.VERSIONS[major]}
        return readers.read(Settings(**where, live=live, cache=False, show_values=True)).catalog

    def digests(catalog):
        return [task.digests.get(CODE) for task in catalog.dags[0].tasks]

    before = read(HELPERS)
    edited = HELPERS.replace("10", "200")
    live = read(edited, python_with_airflow(major))
    assert [task.id for task in live.dags[0].tasks] == ["work", "shell", "load"]
    assert parity.differences(read(edited), live) == []
    assert [old != new for old, new in zip(digests(before), digests(live), strict=True)] == [True, False, True]
    assert live.dags[0].tasks[2].operator_path == before.dags[0].tasks[2].operator_path == "helpers.LoadOperator"
