"""Mistakes that Airflow loads without complaint, and that only show when the DAG runs."""

from collections.abc import Iterator

from dagdocs import model
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.faults import templates
from dagdocs.frameworks.airflow.faults.suspect import Suspect

_CHECKS = (templates.check,)


def of_dag(dag: Dag, described: model.Dag, folder: str) -> Iterator[model.Finding]:
    """`folder` is the DAG folder."""
    suspect = Suspect(dag, described, folder)
    for check in _CHECKS:
        yield from check(suspect)
