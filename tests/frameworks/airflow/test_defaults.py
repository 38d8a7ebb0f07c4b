"""The deployment's options, wherever they are set."""

import pytest

from tests.frameworks.airflow.reading import read

SOURCE = """
    from datetime import datetime, timedelta
    import pendulum
    from airflow.sensors.python import PythonSensor
    with DAG("a", schedule="0 4 * * *", start_date={start}):
        op("plain")
        op("own", retries=0, owner="me")
        PythonSensor(task_id="wait", python_callable=print)
"""
CONFIGURATION = """
[core]
# default_task_retries = 9
default_task_retries = 3
default_timezone = America/Toronto
[operators]
default_owner = Équipe Data
[other]
default_timeout = 5
[sensors]
default_timeout = 3600
"""


def only_dag(root, files, start="datetime(2025, 1, 1)", version="2.10.5", **settings):
    (dag,) = read(root, SOURCE.format(start=start), files, airflow_version=version, **settings).dags
    return dag


@pytest.mark.parametrize("text", [CONFIGURATION, "\ufeff" + CONFIGURATION.lstrip().replace("\n", "\r\n")])
def test_airflow_cfg_fills_what_a_file_leaves_unsaid(tmp_path, text):
    dag = only_dag(tmp_path, {"airflow.cfg": text})
    assert dag.schedule.timezone == "America/Toronto"
    assert [(task.retries, task.owner, task.timeout) for task in dag.tasks] == [
        (3, "Équipe Data", None),
        (0, "me", None),
        (3, "Équipe Data", 3600),
    ]


@pytest.mark.parametrize(
    ("start", "zone"),
    [("pendulum.datetime(2025, 1, 1)", "UTC"), ("pendulum.today('Asia/Tokyo')", None)],
)
def test_a_start_date_may_have_its_own_zone(tmp_path, start, zone):
    dag = only_dag(tmp_path, {"airflow.cfg": CONFIGURATION}, start)
    assert dag.schedule.timezone == zone
    assert any("default_timezone" in sentence for sentence in dag.assumptions) == (zone is None)


@pytest.mark.parametrize(
    ("files", "env", "retries"),
    [
        ({"Dockerfile": "ENV AIRFLOW__CORE__DEFAULT_TASK_RETRIES=4"}, {}, 4),
        ({"compose.yaml": "environment:\n  AIRFLOW__CORE__DEFAULT_TASK_RETRIES: '4'"}, {}, 4),
        ({"compose.yaml": 'environment:\n  - "AIRFLOW__CORE__DEFAULT_TASK_RETRIES=4"'}, {}, 4),
        ({"compose.yaml": "environment:\n  AIRFLOW__CORE__DEFAULT_TASK_RETRIES: ${RETRIES}"}, {}, 3),
        ({"Dockerfile": "ENV AIRFLOW__CORE__DEFAULT_TASK_RETRIES=4"}, {"AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "5"}, 5),
        ({"airflow.cfg": "[core]\ndefault_task_retries = many"}, {}, 0),
        ({"airflow.cfg": "no section"}, {}, 0),
    ],
)
def test_a_variable_beats_airflow_cfg(tmp_path, files, env, retries):
    assert only_dag(tmp_path, {"airflow.cfg": CONFIGURATION} | files, env=env).tasks[0].retries == retries


def test_airflows_own_defaults_are_no_choice(tmp_path):
    dag = only_dag(tmp_path, {"airflow.cfg": "[core]\ndefault_timezone = utc\n[sensors]\ndefault_timeout = 604800"})
    assert (dag.schedule.timezone, dag.tasks[2].timeout) == (None, None)


@pytest.mark.parametrize(("version", "is_on"), [("2.10.5", False), ("3.1.0", True)])
def test_an_option_chooses_the_timetable_of_a_cron_string(tmp_path, version, is_on):
    env = {"AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS": str(is_on)}
    schedule = only_dag(tmp_path, {}, version=version, env=env).schedule
    assert (schedule.crons, schedule.data_interval) == (("0 4 * * *",), is_on)
