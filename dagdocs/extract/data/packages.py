"""What is known of the packages for whose calls there are no rules."""

import re

from dagdocs.evaluator.conventions import UTILITIES
from dagdocs.evaluator.unseen_decorators import TRANSPARENT

# They touch no table or object. A request to a web address counts as neither.
WITHOUT_DATA = UTILITIES | TRANSPARENT | {"requests"}
# Database drivers that reach data only through the cursor's methods, for which there are rules.
_DRIVERS = frozenset(
    "jaydebeapi MySQLdb oracledb pg8000 prefect_sqlalchemy psycopg pymssql pymysql pyodbc pypyodbc".split()
)
# Well known, so importing one is no surprise. But they start jobs, or move data, in more ways than the rules know.
_RUN_JOBS = frozenset("celery great_expectations mlflow ray sagemaker soda".split())
# The clients and hooks of stores whose collections, keys, indexes or topics are not listed.
_OF_A_STORE = re.compile(
    r"""(?:airflow\.providers\.(?:apache\.)?|google\.cloud\.)?
        (arangodb|bigtable|cassandra|datastore|elasticsearch|firestore|influxdb|kafka|mongo|neo4j|opensearch|pymongo|redis)\b
    """,
    re.VERBOSE,
)


def is_covered(package: str) -> bool:
    """Whether a call of it that has no rule touches no data."""
    return package in WITHOUT_DATA or package in _DRIVERS


def runs_jobs(path: str) -> bool:
    return path.partition(".")[0] in _RUN_JOBS


def store_of(path: str) -> str | None:
    """The kind of store that a member of a library works on."""
    found = _OF_A_STORE.match(path)
    return found[1] if found else None
