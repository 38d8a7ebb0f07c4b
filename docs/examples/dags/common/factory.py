"""Makes an ingestion DAG from an entry of `ingestion/sources.yaml`."""

from airflow.providers.common.sql.operators.sql import SQLCheckOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup

from common.assets import raw
from common.defaults import START, default_args

DOC = """
Copies {description} into the lake, one folder for each table and day.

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
            with TaskGroup(table, tooltip=f"Copy and check {source}.{table}") as group:
                copy = BashOperator(
                    task_id="copy",
                    bash_command=f"lake copy {source}.{table} " + "{{ var.value.lake_bucket }} --day {{ ds }}",
                    pool="source_databases",
                )
                check = SQLCheckOperator(
                    task_id="check_rows", conn_id="warehouse", sql=f"SELECT count(*) FROM raw_{source}.{table}"
                )
                copy >> check
            ready >> group >> publish
    return dag
