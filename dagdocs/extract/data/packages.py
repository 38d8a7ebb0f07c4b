"""What is known of the packages for whose calls there are no rules."""

import re

from dagdocs.evaluator.conventions import UTILITIES
from dagdocs.evaluator.unseen_decorators import TRANSPARENT

# They touch no table or object. A request to a web address counts as neither.
WITHOUT_DATA = UTILITIES | TRANSPARENT | {"requests"}
# The clients and hooks of stores whose collections, keys, indexes or topics are not listed.
_OF_A_STORE = re.compile(
    r"""(?:airflow\.providers\.(?:apache\.)?|google\.cloud\.)?
        (arangodb|bigtable|cassandra|datastore|elasticsearch|firestore|influxdb|kafka|mongo|neo4j|opensearch|pymongo|redis)\b
    """,
    re.VERBOSE,
)


def store_of(path: str) -> str | None:
    """The kind of store that a member of a library works on."""
    found = _OF_A_STORE.match(path)
    return found[1] if found else None
