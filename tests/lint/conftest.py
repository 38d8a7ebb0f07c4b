from textwrap import dedent

import pytest

from dagdocs import pipeline, settings
from tests.builders import write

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


@pytest.fixture
def write_dags(tmp_path):
    """Write snippets as DAG files, with the usual imports: `write_dags(sales="with DAG(...): ...")`."""

    def write_snippets(**snippets):
        files = {f"dags/{name}.py": f"{IMPORTS}\n{dedent(code).lstrip()}\n" for name, code in snippets.items()}
        return write(tmp_path, files)

    return write_snippets


@pytest.fixture
def findings(write_dags):
    """The findings of snippets, through the real reader."""

    def scan(code=None, lint=None, **snippets):
        root = write_dags(**snippets, **({"main": code} if code else {}))
        block = {"dags": "dags", "root": ".", "cache": False, "workers": 1, "lint": lint or {}}
        return pipeline.scan(settings.load(block, root)).findings

    return scan


@pytest.fixture
def found(findings):
    """What one rule finds, in snippets that have no other error."""

    def scan(rule, code=None, lint=None, **snippets):
        every = findings(code, lint, **snippets)
        assert [f for f in every if f.level == "error" and f.rule != rule and "broken" not in f.file] == []
        return [finding for finding in every if finding.rule == rule]

    return scan
