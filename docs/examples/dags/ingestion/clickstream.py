"""
Loads the last hour of page views and joins them into sessions.

The web servers drop a varying number of files each hour, so `load_file` is mapped over whatever has arrived.
Traffic from crawlers is removed before the sessions are built.
"""

from pathlib import Path

from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import dag, task
from common import warehouse
from common.assets import SESSIONS
from common.defaults import START, default_args


@dag(
    description="Turn page views into sessions",
    doc_md=__doc__,
    schedule="10 * * * *",
    start_date=START,
    max_active_runs=1,
    default_args=default_args("ingestion"),
    tags=["ingestion", "web"],
)
def ingest_clickstream():
    arrived = FileSensor(task_id="wait_for_files", fs_conn_id="web_logs", filepath="_SUCCESS", timeout=30 * 60)

    @task
    def list_files() -> list[str]:
        """The files that the web servers have finished writing."""
        return sorted(str(path) for path in Path("/data/web").glob("*.jsonl"))

    @task(max_active_tis_per_dag=4)
    def load_file(path: str) -> int:
        """Loads one file and returns its number of events."""
        events = [(line,) for line in Path(path).read_text().splitlines()]
        warehouse.insert("raw_web.page_views", events)
        return len(events)

    @task
    def drop_crawlers(counts: list[int]) -> int:
        warehouse.rebuild("staging.page_views", "SELECT * FROM raw_web.page_views WHERE NOT is_crawler")
        return sum(counts)

    @task(outlets=[SESSIONS], pool="warehouse")
    def build_sessions(events: int) -> None:
        """A session ends after **30 minutes** without an event."""
        warehouse.rebuild("analytics.fact_sessions", "SELECT DISTINCT visitor, session FROM staging.page_views")

    files = list_files()
    arrived >> files
    build_sessions(drop_crawlers(load_file.expand(path=files)))


ingest_clickstream()
