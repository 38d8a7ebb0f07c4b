"""What is known of the packages for whose calls there are no rules."""

import re

# They touch no table or object. A request to a web address counts as neither.
_WITHOUT_DATA = """
    aiohttp arrow backoff bs4 furl httpx humanize loguru lxml requests retry rich slugify structlog tabulate tenacity
    tqdm urllib3 yarl
"""
# The clients and hooks of stores whose collections, keys, indexes or topics are not listed.
_OF_A_STORE = re.compile(
    r"""(?:airflow\.providers\.(?:apache\.)?|google\.cloud\.)?
        (arangodb|bigtable|cassandra|datastore|elasticsearch|firestore|influxdb|kafka|mongo|neo4j|opensearch|pymongo|redis)\b
    """,
    re.VERBOSE,
)
WITHOUT_DATA = frozenset(_WITHOUT_DATA.split())


def store_of(path: str) -> str | None:
    """The kind of store that a member of a library works on."""
    found = _OF_A_STORE.match(path)
    return found[1] if found else None
