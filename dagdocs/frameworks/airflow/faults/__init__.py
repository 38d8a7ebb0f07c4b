"""Mistakes that Airflow loads without complaint, and that only show when the DAG runs."""

from collections.abc import Iterator, Sequence

from dagdocs import model
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.faults import arguments, calls, code, imports, operators, templates, wiring
from dagdocs.frameworks.airflow.faults.suspect import Suspect

_CHECKS = (templates.check, calls.check, code.check, arguments.check, operators.check, wiring.check)


def of_dag(dag: Dag, described: model.Dag) -> Iterator[model.Finding]:
    suspect = Suspect(dag, described)
    for check in _CHECKS:
        yield from check(suspect)


def of_file(evaluation: Evaluation, dags: Sequence[Dag]) -> Iterator[model.Finding]:
    """`dags` are those that Airflow collects."""
    yield from wiring.left_out(evaluation, dags)
    if dags:
        yield from imports.check(evaluation.vm, dags[0].id if len(dags) == 1 else None)
