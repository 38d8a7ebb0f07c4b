"""A catalog site for Airflow DAGs and Prefect flows, read from source without running it."""

__version__ = "0.1.0"
