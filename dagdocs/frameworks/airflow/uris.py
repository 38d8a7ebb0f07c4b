"""The URIs of assets."""

from functools import lru_cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from dagdocs.sources import digest


@lru_cache(16_384)
def normalised(uri: str) -> str:
    """Airflow ignores a scheme's case, trailing slashes, the order of a query, and a fragment."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return uri
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    query = urlencode(sorted(parse_qsl(parts.query)))
    return parts._replace(path=parts.path.rstrip("/") or "/", query=query, fragment="").geturl()


def fingerprint(uri: str) -> str:
    """Equal for URIs that Airflow takes for the same."""
    return digest(normalised(uri).encode(errors="replace"))
