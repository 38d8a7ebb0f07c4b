from datetime import timedelta

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import dag, task
from common.defaults import START


@dag(schedule=timedelta(hours=12), start_date=START, default_args={"owner": "operations"}, tags=["maintenance"])
def housekeeping():
    @task.branch
    def choose_depth(logical_date=None) -> str:
        return "full_vacuum" if logical_date.weekday() == 6 else "quick_vacuum"

    vacuums = [
        SQLExecuteQueryOperator(task_id="full_vacuum", conn_id="warehouse", sql="VACUUM FULL"),
        SQLExecuteQueryOperator(task_id="quick_vacuum", conn_id="warehouse", sql="VACUUM"),
    ]
    choose_depth() >> vacuums >> EmptyOperator(task_id="report")

    BashOperator(task_id="expire_raw_files", bash_command="lake expire {{ var.value.lake_bucket }} --days 90")


housekeeping()
