"""Top-level names that belong to installed packages, whatever the repository calls its own folders."""

import sys

STANDARD = frozenset(sys.stdlib_module_names)

# Never taken from the repository as a whole: dagdocs has models of these.
MODELLED = frozenset(
    "airflow attr attrs cosmos dagfactory dateutil gusty jinja2 packaging pendulum prefect pydantic pytz yaml".split()
)

# A folder of the same name may be the repository's own, or have nothing to do with the import.
COMMON = MODELLED | frozenset(
    """
    astro astronomer azure boto3 botocore celery clickhouse cx_Oracle databricks datadog datahub dbt docker dotenv
    duckdb elasticsearch github gitlab google great_expectations grpc jira kafka kubernetes looker mlflow mysql numpy
    openai openlineage oracle pandas paramiko polars psycopg2 pymongo pyspark pytest ray redis requests sagemaker
    salesforce sendgrid sentry_sdk slack slack_sdk snowflake soda sqlalchemy stripe tableau telegram toml trino
    """.split()
)
