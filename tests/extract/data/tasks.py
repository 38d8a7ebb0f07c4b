"""Short ways to read one task and to say what it touches."""

import re

from dagdocs import readers
from dagdocs.settings import load
from tests.builders import write


def read(root, body, files=None, dag="", **settings):
    """The catalog of one DAG. The operators that `body` names are imported from an unseen package."""
    operators = sorted(
        set(re.findall(r"\b[A-Z]\w*(?:Operator|Sensor)\b", body)) - set(re.findall(r"class (\w+)", body))
    )
    lines = ["import os", "from airflow import DAG", "from airflow.models import Variable"]
    lines += [f"from vendor.operators import {', '.join(operators)}", f"with DAG('shop', schedule=None, {dag}):"]
    source = "\n".join(lines + [f"    {line}" for line in body.strip().splitlines()])
    write(root, {"dags/shop.py": source, **(files or {})})
    return readers.read(load({"dags": "dags", "cache": False, "workers": 1, **settings}, root)).catalog


def task_of(root, body, files=None, **settings):
    [dag] = read(root, body, files, **settings).dags
    [task] = dag.tasks
    return task


def flow(task):
    """As `reads > writes`, with `?` after an uncertain name."""
    sides = [sorted(each.name + "?" * each.uncertain for each in side) for side in (task.reads, task.writes)]
    return " > ".join(map(" ".join, sides)).strip()


def gaps(task):
    return [gap.kind for gap in task.gaps]
