"""Which connection lies behind a name, and which dialect of SQL it speaks."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from dagdocs.extract.data.patterns import chain, result_of
from dagdocs.extract.values import Call, TextWithHoles, Undetermined, parts
from dagdocs.settings import Settings

# By sqlglot's name, what gives the dialect away in the name of a class, a package, an argument or a connection.
_SIGNS = {
    "bigquery": r"bigquery|gbq|^bq$",
    "snowflake": r"snowflake|snowsql",
    "redshift": r"redshift",
    "postgres": r"postgres|psycopg|psql|asyncpg|pg8000",
    "mysql": r"mysql|mariadb",
    "tsql": r"mssql|sqlcmd|synapse",
    "oracle": r"oracle",
    "sqlite": r"sqlite",
    "duckdb": r"duckdb",
    "clickhouse": r"clickhouse",
    "athena": r"athena",
    "trino": r"trino|presto",
    "databricks": r"databricks",
    "spark": r"spark",
    "hive": r"(?<!arc)hive|beeline",
    "teradata": r"teradata",
}
_STORES = {"s3": r"aws|s3|minio", "gs": r"gcp|gcs|google", "wasbs": r"wasb|azure"}  # in the argument's name
_NOT_OF_TABLES = re.compile(r"aws|s3|gcs|storage|google_cloud_conn|wasb|ssh|ftp|slack|http|kubernetes|docker")
_HOOK_WITH_DEFAULT = re.compile(
    r"airflow\.[\w.]+\.(Exasol|Jdbc|MsSql|MySql|Odbc|Oracle|Postgres|Presto|Snowflake|Sqlite|Teradata|Trino|Vertica)Hook"
)
_MAY_CONNECT = re.compile(r"conn_id|connection|\*\*")
_SETTING = re.compile(r"\{(?:var|env)\.[^{}]+\}")
_OTHER_WAY = {"reads": re.compile(r"dest|target"), "writes": re.compile(r"source|src")}


@lru_cache(4096)
def _dialects_in(name: str) -> list[str]:
    return [dialect for dialect, sign in _SIGNS.items() if re.search(sign, name, re.IGNORECASE)]


def _dialects_named(names: Iterable[str]) -> list[str]:
    return [dialect for name in names for dialect in _dialects_in(name)]


def dialects(call: Call, connection: str | None, settings: Settings) -> list[str]:
    """The likeliest first."""
    declared = settings.sql_dialect
    if isinstance(declared, dict):
        declared = declared.get(connection or "")
    return [declared] if declared else _dialects_named([call.path, *dict(_given(call)), connection or ""])


def connection(call: Call, way: str, name: str) -> str | None:
    """Of the table or object `name`. None unless exactly one fits."""
    given = {key: value for key, value in _given(call) if not _OTHER_WAY[way].search(key)}
    scheme, is_object, _ = name.partition("://")
    if is_object:
        fitting = [key for key in given if re.search(_STORES.get(scheme, scheme), key, re.IGNORECASE)]
    else:
        fitting = [key for key in given if not _NOT_OF_TABLES.search(key.lower())]
        if len(fitting) > 1:  # beside another, Google's is for the storage
            fitting = [key for key in fitting if key != "gcp_conn_id"]
    ids = {given[key] for key in fitting}
    return ids.pop() if len(ids) == 1 else None


def _given(call: Call) -> Iterator[tuple[str, str]]:
    """The ids of the connections in the call, in its receiver, and in the making of its arguments, such as `con=`."""
    makers = filter(None, map(result_of, (*call.args, *call.kwargs.values())))
    for each in (link for start in (call, *makers) for link in chain(start)):
        named: list[tuple[str, Any]] = [(key, value) for key, value in each.kwargs.items() if key.endswith("conn_id")]
        if each.name.endswith(("Hook", "get_hook", "get_connection")) and each.args:
            named.append((each.name, each.args[0]))
        elif (hook := _HOOK_WITH_DEFAULT.fullmatch(each.path)) and not any(map(_MAY_CONNECT.search, each.kwargs)):
            named.append((each.name, each.kwargs.get("default_conn_name", f"{hook[1].lower()}_default")))
        elif each.name in ("create_engine", "connect") and each.args:
            named.append((each.name, _setting_behind(each.args[0])))
        for key, value in named:
            text = value.text if isinstance(value, TextWithHoles) else value
            if isinstance(text, str) and text and "{{" not in text:
                yield key, text


def _setting_behind(address: Any) -> str | None:
    """The one Variable or environment value that a database's URL comes from. It stands for a connection's id."""
    texts = {part.text for part in parts(address) if isinstance(part, TextWithHoles)}
    texts |= {f"{{{part.label}}}" for part in parts(address) if isinstance(part, Undetermined)}
    settings = [text for text in texts if _SETTING.fullmatch(text)]
    return settings[0] if len(settings) == 1 else None
