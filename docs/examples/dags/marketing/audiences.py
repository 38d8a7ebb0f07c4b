"""
Refreshes the audiences and sends them to each channel.

It needs fresh customers, and with them either new orders or a new recommender.
"""

from airflow.sdk import Variable, dag, task, task_group
from common import warehouse
from common.assets import CUSTOMERS, ORDERS, RECOMMENDER
from common.defaults import START, default_args


@dag(
    description="Send audiences to the marketing channels",
    doc_md=__doc__,
    schedule=CUSTOMERS & (ORDERS | RECOMMENDER),
    start_date=START,
    default_args=default_args("marketing"),
    tags=["marketing", "personal-data"],
)
def marketing_audiences():
    @task(pool="warehouse")
    def build_segments() -> list[str]:
        """Lapsed readers, series followers and abandoned baskets."""
        query = "SELECT customer_id, segment FROM analytics.dim_customers JOIN analytics.fact_sessions USING (visitor)"
        warehouse.rebuild("marketing.segments", query)
        return ["lapsed", "series", "basket"]

    @task
    def list_channels() -> list[str]:
        return Variable.get("marketing_channels", deserialize_json=True)

    @task_group
    def export(channel: str, segments: list[str]):
        """Runs once for each channel."""

        @task
        def filter_by_consent(channel: str, segments: list[str]) -> list[str]:
            return [f"{channel}/{segment}" for segment in segments]

        @task(retries=4)
        def upload(audiences: list[str]) -> None:
            print(f"Uploading {audiences}")

        upload(filter_by_consent(channel, segments))

    export.partial(segments=build_segments()).expand(channel=list_channels())


marketing_audiences()
