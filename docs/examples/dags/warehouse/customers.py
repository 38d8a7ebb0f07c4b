"""
Keeps `dim_customers`: one row for each person, with the history of their address and consent.

It starts when **either** the shop or the CRM has new data. People who asked to be forgotten are erased on every run.
"""

from airflow.providers.common.sql.operators.sql import SQLColumnCheckOperator, SQLExecuteQueryOperator
from airflow.sdk import DAG, chain
from common.assets import CUSTOMERS, raw
from common.defaults import START, default_args

STEPS = {
    "match_identities": """
        INSERT INTO analytics.dim_customers SELECT * FROM raw_crm.contacts JOIN raw_shop.orders USING (email)
    """,
    "track_addresses": "INSERT INTO analytics.address_history SELECT customer_id, address FROM analytics.dim_customers",
    "track_consent": "INSERT INTO analytics.consent_history SELECT * FROM raw_crm.consents",
    "erase_forgotten": "CALL erase_forgotten()",
}

with DAG(
    "warehouse_customers",
    description="Merge shop accounts and CRM contacts",
    doc_md=__doc__,
    schedule=raw("shop") | raw("crm"),
    start_date=START,
    default_args={**default_args("warehouse"), "conn_id": "warehouse", "pool": "warehouse"},
    tags=["warehouse", "personal-data"],
):
    steps = {name: SQLExecuteQueryOperator(task_id=name, sql=sql) for name, sql in STEPS.items()}
    check = SQLColumnCheckOperator(
        task_id="check_keys",
        table="analytics.dim_customers",
        column_mapping={"customer_id": {"null_check": {"equal_to": 0}, "unique_check": {"equal_to": 0}}},
        outlets=[CUSTOMERS],
    )
    chain(
        steps["match_identities"], [steps["track_addresses"], steps["track_consent"]], steps["erase_forgotten"], check
    )
