"""Cycles within a DAG and across DAGs."""

from collections.abc import Iterator

from dagdocs.frameworks import noun
from dagdocs.lint.definition import Problem, examples, reported, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag
from dagdocs.phrases import first_few

cycle = reported(
    "cycle",
    "error",
    """Tasks depend on each other in a circle.

    None of them could ever start, so Airflow refuses the DAG.
    """,
    **examples("""
      with DAG("sales"):
          extract, load = (
              EmptyOperator(task_id="extract"),
              EmptyOperator(task_id="load"),
          )
    -     extract >> load >> extract
    +     extract >> load
    """),
)


@rule(
    "cross-dag-cycle",
    **examples("""
    - with DAG("sales", schedule=[Asset("forecast")]):
    -     EmptyOperator(task_id="load", outlets=[Asset("orders")])
    + with DAG("sales", schedule="@daily", start_date=datetime(2025, 1, 1)):
    +     EmptyOperator(
    +         task_id="load", inlets=[Asset("forecast")], outlets=[Asset("orders")]
    +     )

      with DAG("planning", schedule=[Asset("orders")]):
          EmptyOperator(task_id="predict", outlets=[Asset("forecast")])
    """),
)
def cross_dag_cycle(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """DAGs depend on each other in a circle.

    Airflow checks only one DAG at a time. A circle of sensors is a deadlock; a circle of triggers or assets never
    starts, or never stops.

    The rule follows single tasks. So a DAG may trigger another and then wait for it, two DAGs may take turns, and a
    sensor may wait for an earlier run.
    """
    if circle := repository.circles.get(dag.key):
        others = first_few(other.id for other in circle.dags if other is not dag)
        message = f"The {noun(dag)} `{dag.id}` depends on itself, through {others}."
        yield Problem(message, circle.tasks.get(dag.key), "Remove one of the sensors, triggers or assets between them.")
