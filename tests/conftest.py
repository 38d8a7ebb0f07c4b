import os
from textwrap import dedent

import pytest

from tests.builders import write
from tests.repositories import Repo

# On one line, so that line 2 of a file is the first line of its snippet.
IMPORTS = "; ".join(
    [
        "from airflow.sdk import DAG, Asset, AssetAlias, AssetWatcher, TaskGroup, Variable, dag, task",
        "import os, pendulum, requests",
        "from datetime import datetime, timedelta",
        "from airflow.providers.standard.operators.bash import BashOperator",
        "from airflow.providers.standard.operators.empty import EmptyOperator",
        "from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator",
        "from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator",
        "from airflow.providers.standard.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor",
        "from airflow.providers.standard.sensors.filesystem import FileSensor",
    ]
)


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    """No test depends on the developer's own git settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def repo(tmp_path):
    return Repo.init(tmp_path / "project")


@pytest.fixture
def write_dags(tmp_path):
    """Write snippets as DAG files, with the usual imports: `write_dags(sales="with DAG(...): ...")`."""

    def write_snippets(**snippets):
        files = {f"dags/{name}.py": f"{IMPORTS}\n{dedent(code).lstrip()}\n" for name, code in snippets.items()}
        return write(tmp_path, files)

    return write_snippets
