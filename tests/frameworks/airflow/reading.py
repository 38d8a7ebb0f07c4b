"""Reads one DAG file, written after a prelude, through the whole static reader."""

from textwrap import dedent

from dagdocs import readers
from dagdocs.settings import Settings
from tests.builders import write

PRELUDE = (
    "import os; from airflow import DAG; from airflow.decorators import dag, task, task_group; "
    "from airflow.models import Variable; from airflow.models.baseoperator import chain; "
    "from airflow.operators.empty import EmptyOperator; from airflow.utils.task_group import TaskGroup; "
    "op = lambda name, **more: EmptyOperator(task_id=name, **more); "
)


def read(root, source, files=None, **settings):
    """The prelude shares the first line, so the source keeps its line numbers, plus one."""
    write(root, {"dags/main.py": f"{PRELUDE}\n{dedent(source).strip()}\n", **(files or {})})
    return readers.read(Settings(dags=(root / "dags",), root=root, cache=False, **settings)).catalog


def read_body(root, body, files=None, **settings):
    """The only DAG and the findings, for code that stands inside `with DAG(...)`, from line 3 on."""
    indented = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
    catalog = read(root, f'with DAG("main", schedule=None) as this:\n{indented}', files, **settings)
    (dag,) = catalog.dags
    return dag, [finding for finding in catalog.findings if finding.rule != "parse-time-io"]


def graph(dag):
    """Edges as `a>b`, and lone tasks; `?` follows what is uncertain."""
    linked = {end for edge in dag.edges for end in (edge.source, edge.target)}
    edges = [f"{edge.source}>{edge.target}{'?' * edge.uncertain}" for edge in dag.edges]
    lone = [task.id + "?" * bool(task.condition) for task in dag.tasks if task.id not in linked]
    return " ".join(sorted(edges + lone))
