"""One Airflow DAG for each database in sources.yaml."""

from pathlib import Path

import yaml
from common.factory import ingestion_dag

SOURCES = yaml.safe_load((Path(__file__).parent / "sources.yaml").read_text())

for source, config in SOURCES.items():
    ingestion_dag(source, **config)
