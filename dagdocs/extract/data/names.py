"""The one spelling of a table's or an object's name."""

import re

from dagdocs.model import DataKind

_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "wasb": "wasbs", "abfs": "abfss"}  # other names for one store
STORES = (*_SCHEMES, "s3", "gs", "wasbs", "abfss", "az", "azure", "adl", "hdfs", "dbfs", "oss", "r2")

_HOLE = re.compile(r"\{[^{}]*\}")
_SYMBOL = re.compile(r"\{(?:var|env)\.")
_REPEATED_START = re.compile(r"^\w+://(?:[^/:]*/)?(?=\w+://)")  # a bucket or key that is a whole URI already
_TABLE = re.compile(r"[\w$*.-]+")
_MAX_LENGTH = 1024
_HOST = r"(?:[\w.-]|\{[^{}]*\}){1,100}"
_OTHER_ADDRESSES = {  # how an object's URI starts, by the pattern for another way to write that start
    re.compile(pattern, re.IGNORECASE): start
    for pattern, start in {
        r"https://storage\.(?:googleapis|cloud\.google)\.com/(?!(?:upload/|download/)?storage/v1/)": "gs://",
        rf"https://({_HOST})\.storage\.googleapis\.com/": r"gs://\1/",
        rf"https://s3(?:[.-]{_HOST})?\.amazonaws\.com/": "s3://",
        rf"https://({_HOST})\.s3(?:[.-]{_HOST})?\.amazonaws\.com/": r"s3://\1/",
        rf"https://{_HOST}\.blob\.core\.windows\.net/": "wasbs://",
        r"(?:dbfs:/(?!/)|/dbfs/)": "dbfs://",
    }.items()
}


def as_uri(text: str) -> str:
    """An object's web address or mounted path as its URI, less the query, which may be a signature."""
    for address, start in _OTHER_ADDRESSES.items():
        if found := address.match(text):
            return found.expand(start) + text[found.end() :].partition("?")[0]
    return text


def is_object(text: str) -> bool:
    scheme, separator, _ = text.partition("://")
    return bool(separator) and scheme.lower() in STORES


def is_table(text: str) -> bool:
    """Whether an argument can be a table's name, and is no query, file or URL."""
    return _TABLE.fullmatch(_HOLE.sub("x", _unquoted(text))) is not None


def spelled(text: str) -> tuple[DataKind, str]:
    if not is_object(text):
        return "table", re.sub(r"\$(?:\d|\{).*", "", _unquoted(text))  # without BigQuery's partition
    scheme, _, address = _REPEATED_START.sub("", text.strip()).partition("://")
    bucket, _, key = address.partition("/")
    scheme = _SCHEMES.get(scheme.lower(), scheme.lower())
    if scheme in ("s3", "gs"):
        bucket = bucket.rpartition("@")[2]  # Airflow's paths may start with the id of a connection
    if _HOLE.fullmatch(address):  # it may hold a key too
        return "object", f"{scheme}://{address}"
    return "object", f"{scheme}://{bucket or '{bucket}'}/{key.lstrip('/')}"


def tells_something(name: str) -> bool:
    """Whether more than holes is known of it. A Variable's hole counts: it is the same wherever it stands."""
    known = _HOLE.sub("", name.rpartition("://")[2])
    is_sane = len(name) <= _MAX_LENGTH and name.isprintable()
    return is_sane and (any(map(str.isalnum, known)) or _SYMBOL.search(name) is not None)


def qualified(table: str, schema: str | None, database: str | None) -> str:
    """With the parts that it lacks, as far as they are given."""
    for dots, part in enumerate((schema, database)):
        if part and _HOLE.sub("", table).count(".") == dots and is_table(part):
            table = f"{_unquoted(part)}.{table}"
    return table


def _unquoted(table: str) -> str:
    return re.sub(r'["`\[\]]', "", table.strip()).replace(":", ".")
