"""Finished runs, read from what Airflow and Prefect export and matched to the catalog's DAGs."""

from dagdocs.runs.folders import Runs, load

__all__ = ["Runs", "load"]
