"""Reads `fixtures/refused_values.txt`: lines of code, each with the releases of Airflow that refuse it.

As a script, in a Python that has Airflow, it prints the files of a folder that Airflow refuses to load or to store.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

RELEASES = [(2, minor) for minor in range(4, 12)] + [(3, minor) for minor in range(5)]

# For a name that a line uses: its definition on Airflow 2, and on Airflow 3 if that differs.
_STANDARD = "from airflow.providers.standard"
_NAMES = {
    "daily": ['def daily(**more):\n    return on("@daily", **more)'],
    "inherit": ['def inherit(**more):\n    return EmptyOperator(task_id="a", dag=manual(default_args=more))'],
    "manual": ["def manual(**more):\n    return on(None, **more)"],
    "on": ["def on(when, **more):\n    with DAG(ID, schedule=when, start_date=START, **more) as d:\n        return d"],
    "op": ['def op(**more):\n    return EmptyOperator(task_id="a", **more)'],
    "mapped": ['def mapped(**more):\n    return BashOperator.partial(task_id="a", **more)'],
    "sensor": ['def sensor(**more):\n    return PythonSensor(task_id="a", python_callable=work, **more)'],
    "wait": ['def wait(**more):\n    return ExternalTaskSensor(task_id="a", external_dag_id="b", **more)'],
    "work": ["def work(*args, **kwargs):\n    pass"],
    "f": ["@task\ndef f(x=None, y=None):\n    pass"],
    "Asset": ["from airflow import Dataset as Asset", "from airflow.sdk import Asset"],
    "DAG": ["from airflow import DAG", "from airflow.sdk import DAG"],
    "Param": ["from airflow.models.param import Param", "from airflow.sdk import Param"],
    "State": ["from airflow.utils.state import State"],
    "TriggerRule": ["from airflow.utils.trigger_rule import TriggerRule"],
    "CronTriggerTimetable": ["from airflow.timetables.trigger import CronTriggerTimetable"],
    **{
        name: [f"from airflow.timetables.interval import {name}"]
        for name in ("CronDataIntervalTimetable", "DeltaDataIntervalTimetable")
    },
    **{
        name: [f"from airflow.decorators import {name}", f"from airflow.sdk import {name}"]
        for name in ("dag", "task", "task_group")
    },
    **{
        name: [f"from airflow.{module} import {name}", f"{_STANDARD}.{module} import {name}"]
        for name, module in {
            "BashOperator": "operators.bash",
            "EmptyOperator": "operators.empty",
            "ExternalTaskSensor": "sensors.external_task",
            "PythonOperator": "operators.python",
            "PythonSensor": "sensors.python",
            "TriggerDagRunOperator": "operators.trigger_dagrun",
        }.items()
    },
}
_CONSTANTS = """
import pendulum
from datetime import date, datetime, timedelta
START, HOUR = datetime(2025, 1, 1), timedelta(hours=1)
"""


class Row(NamedTuple):
    releases: set  # that refuse the line
    may_be_missed: bool  # on some of them, dagdocs says nothing


def load():
    lines = (Path(__file__).with_name("fixtures") / "refused_values.txt").read_text("utf-8").splitlines()
    rows = (line.split("|", 1) for line in lines if line and not line.startswith("#"))
    return {code.strip(): Row(_releases(spans.replace("?", "")), "?" in spans) for spans, code in rows}


def _releases(spans):
    found = set()
    for span in spans.split():
        first, dash, last = span.partition("-")
        first, last = (tuple(map(int, end.split("."))) for end in (first, last or ("9" if dash else first)))
        found |= {release for release in RELEASES if first <= release <= last}
    return found


def write(lines, major, folder):
    """Gives each line's file name."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {f"line_{number}.py": line for number, line in enumerate(lines)}
    for name, code in names.items():
        if not re.search(r"\b(DAG|dag|daily|inherit|manual|on)\(", code):
            code = f"with manual():\n    {code}"
        for word, texts in _NAMES.items():
            if re.search(rf"\b{word}\b", code):
                code = f"{texts[0 if major == 2 else -1]}\n{code}"
        if code.splitlines()[-1].startswith("DAG("):
            code = "\nthis = ".join(code.rsplit("\n", 1))
        (folder / name).write_text(f'{_CONSTANTS}ID = "{name[:-3]}"\n{code}\n', "utf-8")
    return names


def _print_refused(folder):
    from airflow.models import DagBag
    from airflow.serialization import serialized_objects

    serializer = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
    bag = DagBag(folder, safe_mode=False)
    errors = {file: text.strip().splitlines()[-1] for file, text in bag.import_errors.items()}
    for dag in bag.dags.values():
        try:
            serializer.to_dict(dag)
        except Exception as error:
            errors[dag.fileloc] = f"when stored: {error}".splitlines()[0]
    for file, error in errors.items():
        print("refused", Path(file).name, error)


if __name__ == "__main__":
    _print_refused(sys.argv[1])
