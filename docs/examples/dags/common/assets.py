"""The assets through which one team's DAG starts another's."""

from airflow.sdk import Asset


def raw(source: str) -> Asset:
    return Asset(name=f"raw_{source}", uri=f"s3://bookshop-lake/raw/{source}")


def table(name: str) -> Asset:
    return Asset(name=name, uri=f"warehouse://analytics/{name}")


ORDERS = table("fact_orders")
CUSTOMERS = table("dim_customers")
SESSIONS = table("fact_sessions")
REVENUE = table("daily_revenue")
RECOMMENDER = Asset(name="recommender", uri="s3://bookshop-models/recommender")
