"""Makes an ingestion DAG from an entry of `ingestion/sources.yaml`."""

from airflow.providers.amazon.aws.transfers.s3_to_redshift import S3ToRedshiftOperator
from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.providers.common.sql.operators.sql import SQLCheckOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup

from common.assets import raw
from common.defaults import START, default_args

LAKE = "{{ var.value.lake_bucket }}"
DOC = """
Copies {description} into the lake, one folder for each table, and from there into the warehouse.

A run can be repeated safely: it overwrites its own day. To add a table, list it in `ingestion/sources.yaml`.
"""


def ingestion_dag(source: str, description: str, schedule: str, connection: str, tables: list[str]) -> DAG:
    with DAG(
        f"ingest_{source}",
        description=f"Copy {description} into the lake",
        doc_md=DOC.format(description=description),
        schedule=schedule,
        start_date=START,
        default_args=default_args("ingestion", retries=3),
        tags=["ingestion", source],
    ) as dag:
        ready = SqlSensor(
            task_id="wait_for_replica",
            conn_id=connection,
            sql="SELECT max(replicated_at) >= '{{ ds }}' FROM heartbeat",
            mode="reschedule",
            timeout=2 * 3600,
        )
        publish = EmptyOperator(task_id="publish", outlets=[raw(source)])
        for table in tables:
            with TaskGroup(table, tooltip=f"Copy, load and check {source}.{table}") as group:
                key = f"raw/{source}/{table}/" + "{{ ds }}.parquet"
                copy = SqlToS3Operator(
                    task_id="copy",
                    sql_conn_id=connection,
                    query=f"SELECT * FROM {table}",
                    s3_bucket=LAKE,
                    s3_key=key,
                    file_format="parquet",
                    replace=True,
                    pool="source_databases",
                )
                load = S3ToRedshiftOperator(
                    task_id="load",
                    redshift_conn_id="warehouse",
                    s3_bucket=LAKE,
                    s3_key=key,
                    schema=f"raw_{source}",
                    table=table,
                    method="REPLACE",
                    copy_options=["FORMAT AS PARQUET"],
                )
                check = SQLCheckOperator(
                    task_id="check_rows", conn_id="warehouse", sql=f"SELECT count(*) FROM raw_{source}.{table}"
                )
                copy >> load >> check
            ready >> group >> publish
    return dag
