"""
Shows a new recommender to 5% of visitors for an hour, then to everyone.

`recommender_training` triggers it. If any step fails, the previous model is restored.
"""

from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, Label
from common.assets import RECOMMENDER
from common.defaults import START, default_args


def serving(step: str, **kwargs) -> BashOperator:
    return BashOperator(task_id=step, bash_command=f"serving {step} " + "--host {{ conn.serving.host }}", **kwargs)


with DAG(
    "recommender_release",
    description="Release a recommender through a canary",
    doc_md=__doc__,
    schedule=None,
    start_date=START,
    max_active_runs=1,
    default_args=default_args("recommendations", retries=0),
    tags=["ml"],
):
    canary, verify, promote = serving("start_canary"), serving("verify"), serving("promote", outlets=[RECOMMENDER])
    soak = WaitSensor(task_id="soak", time_to_wait=timedelta(hours=1), timeout=2 * 3600)

    canary >> soak >> verify >> promote
    [verify, promote] >> Label("on failure") >> serving("roll_back", trigger_rule="one_failed")
