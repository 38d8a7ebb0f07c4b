"""
Closes the previous month's books and posts them to the ledger.

The period stays locked while the close runs, and is unlocked whatever happens.
"""

import pendulum
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG
from common.defaults import default_args


def call(procedure: str) -> SQLExecuteQueryOperator:
    return SQLExecuteQueryOperator(task_id=procedure, conn_id="warehouse", sql=f"CALL {procedure}()")


with DAG(
    "finance_month_end",
    description="Close the month and post it to the ledger",
    doc_md=__doc__,
    schedule="0 6 1 * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Amsterdam"),
    default_args=default_args("finance", retries=0),
    tags=["finance"],
):
    last_day = ExternalTaskSensor(
        task_id="wait_for_revenue",
        external_dag_id="finance_daily_revenue",
        external_task_id="consolidate",
        mode="reschedule",
    )
    lock, unlock = call("lock_period"), call("unlock_period")
    vat = SQLExecuteQueryOperator(task_id="settle_vat", conn_id="warehouse", sql="sql/settle_vat.sql")
    entries = [call("accrue_returns"), call("defer_gift_cards"), vat]
    post = BashOperator(task_id="post_to_ledger", bash_command="ledger post --host {{ conn.ledger.host }}")

    last_day >> lock >> entries >> post >> unlock.as_teardown(setups=lock)
