"""
Works out yesterday's revenue in euros, for each market, and mails the report by **07:00**.

The exchange rates come from `finance_exchange_rates`, which runs an hour earlier.
"""

from datetime import timedelta

import pendulum
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.smtp.operators.smtp import EmailOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Param, TaskGroup
from common.assets import REVENUE
from common.defaults import default_args

MARKETS = ["nl", "de", "uk"]

with DAG(
    "finance_daily_revenue",
    description="Report yesterday's revenue by market",
    doc_md=__doc__,
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Amsterdam"),
    dagrun_timeout=timedelta(hours=1),
    params={"include_gift_cards": Param(False, type="boolean", description="Count gift cards when they are sold")},
    default_args=default_args("finance"),
    tags=["finance", "critical"],
):
    rates = ExternalTaskSensor(
        task_id="wait_for_rates",
        external_dag_id="finance_exchange_rates",
        external_task_id="store_rates",
        execution_delta=timedelta(hours=1),
        mode="reschedule",
        timeout=45 * 60,
    )
    with TaskGroup("markets") as markets:
        for market in MARKETS:
            SQLExecuteQueryOperator(
                task_id=market, conn_id="warehouse", sql="sql/revenue.sql", params={"market": market}, pool="warehouse"
            )
    total = SQLExecuteQueryOperator(
        task_id="consolidate", conn_id="warehouse", sql="sql/consolidate.sql", outlets=[REVENUE]
    )
    report = EmailOperator(
        task_id="send_report",
        conn_id="smtp_default",
        to="{{ var.value.revenue_recipients }}",
        subject="Revenue for {{ ds }}",
        html_content="The report is ready.",
    )
    rates >> markets >> total >> report
