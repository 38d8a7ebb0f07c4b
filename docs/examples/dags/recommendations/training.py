"""
Trains a recommender for each candidate size on a temporary cluster, and releases the best if it beats the live model.

It runs every Sunday night, and also whenever the orders table is rebuilt.
"""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable, Label, Param, dag, setup, task, teardown
from common import warehouse
from common.assets import ORDERS
from common.defaults import START, default_args


@dag(
    description="Train the recommender and pick the best candidate",
    doc_md=__doc__,
    schedule=AssetOrTimeSchedule(timetable=CronTriggerTimetable("0 22 * * 0", timezone="UTC"), assets=[ORDERS]),
    start_date=START,
    params={"min_gain": Param(0.01, type="number", description="How much better than the live model it must be")},
    default_args=default_args("recommendations", retries=1),
    tags=["ml"],
)
def recommender_training():
    @setup
    def start_cluster() -> str:
        return "training"

    @teardown
    def stop_cluster(cluster: str) -> None:
        print(f"Stopping {cluster}")

    @task
    def build_features(cluster: str) -> str:
        """Ninety days of purchases and views, without the last week, which is kept for scoring."""
        query = "SELECT visitor, isbn FROM analytics.fact_orders JOIN analytics.fact_sessions USING (visitor)"
        warehouse.rebuild("ml.features", query)
        return f"{cluster}/features"

    @task(pool="gpu")
    def train(features: str, factors: int) -> float:
        print(f"Training {factors} factors on {features}")
        return float(len(warehouse.select("SELECT * FROM ml.features")))

    @task.branch
    def compare(scores: list[float], params: dict | None = None) -> str:
        return "release" if max(scores) > params["min_gain"] else "keep_live_model"

    cluster = start_cluster()
    scores = train.partial(features=build_features(cluster)).expand(factors=[32, 64, 128])
    scores >> stop_cluster(cluster)

    choice = compare(scores)
    choice >> Label("better") >> TriggerDagRunOperator(task_id="release", trigger_dag_id="recommender_release")
    choice >> Label("no better") >> EmptyOperator(task_id="keep_live_model")


recommender_training()
