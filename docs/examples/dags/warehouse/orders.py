from airflow.providers.common.sql.operators.sql import BranchSQLOperator, SQLExecuteQueryOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Label, TaskGroup
from common.assets import ORDERS, raw
from common.defaults import START, default_args

STAGED = {"shop": ["orders", "order_lines", "books"], "payments": ["charges", "refunds"]}


def step(name: str, **kwargs) -> SQLExecuteQueryOperator:
    return SQLExecuteQueryOperator(task_id=name, sql=f"sql/{name}.sql", **kwargs)


with DAG(
    "warehouse_orders",
    description="Build and audit the orders table",
    doc_md="orders.md",
    schedule=raw("shop") & raw("payments"),
    start_date=START,
    max_active_runs=1,
    default_args={**default_args("warehouse"), "conn_id": "warehouse", "pool": "warehouse"},
    tags=["warehouse", "critical"],
):
    with TaskGroup("staging", tooltip="Type and deduplicate the raw tables"):
        staged = {
            table: SQLExecuteQueryOperator(
                task_id=table, sql="sql/stage.sql", params={"source": source, "table": table}
            )
            for source, tables in STAGED.items()
            for table in tables
        }

    with TaskGroup("marts", tooltip="Join the staged tables") as marts:
        lines, payments, orders = step("price_lines"), step("net_payments"), step("join_orders")
        [staged["order_lines"], staged["books"]] >> lines
        [staged["charges"], staged["refunds"]] >> payments
        [staged["orders"], lines, payments] >> orders

    audit = BranchSQLOperator(
        task_id="audit",
        doc_md="Orders and settlements must agree to within 0.1%.",
        sql="sql/audit_orders.sql",
        follow_task_ids_if_true=["publish"],
        follow_task_ids_if_false=["quarantine"],
    )
    done = EmptyOperator(task_id="done", trigger_rule="none_failed_min_one_success")

    marts >> audit
    audit >> Label("totals agree") >> step("publish", outlets=[ORDERS]) >> done
    audit >> Label("totals differ") >> step("quarantine") >> done
