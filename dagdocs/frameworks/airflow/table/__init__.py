"""What Airflow's own modules and the most used providers offer, by release. `tests/tools/operator_table` makes it."""

from dagdocs.frameworks.airflow.table.installation import Installation, docs_url, installation
from dagdocs.frameworks.airflow.table.signature import Signature

__all__ = ["Installation", "Signature", "docs_url", "installation"]
