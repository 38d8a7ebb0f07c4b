"""A cause with no remedy of its own gets the last resort of its framework."""

import pytest

from dagdocs.frameworks import FRAMEWORKS, Job
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write

AIRFLOW = """
import boto3
from airflow import DAG
from airflow.operators.empty import EmptyOperator

with DAG("sales", schedule=None):
    if boto3.DEFAULT_SESSION:
        EmptyOperator(task_id="load")
"""
PREFECT = """
import boto3
from prefect import Flow, task

with Flow("sales") as flow:
    if boto3.DEFAULT_SESSION:
        task(lambda: 1, name="load")()
"""


@pytest.mark.parametrize(
    ("framework", "source", "words"), [("airflow", AIRFLOW, "live reader"), ("prefect1", PREFECT, "to be modelled")]
)
def test_what_no_setting_helps_with(tmp_path, framework, source, words):
    write(tmp_path, {"dags/sales.py": source})
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path)
    catalog = (
        FRAMEWORKS[framework].reader().read(Job("dags/sales.py", "dags", framework), WorkTree.of(settings), settings)
    )
    (remedy,) = {finding.remedy for finding in catalog.findings if finding.rule == "unresolved"}
    assert words in remedy
