"""The tables and objects that SQL reads and writes. Its text may have holes, such as `{schema}.orders`.

sqlglot parses each statement that nests or lists its sources. It is slow to import and to run, so plain statements
are read by their keywords, as are those that it refuses.
"""

import re
from functools import lru_cache

from dagdocs.extract.sql.statements import Mention, Missed, pattern

__all__ = ["Mention", "Missed", "looks_like_sql", "mentions"]

_HOLE = re.compile(r"\$?\{([\w.]*)\}|%\((\w+)\)s|%s\b")
_STAND_IN = re.compile(r"_hole(\d*)_", re.IGNORECASE)
_PSQL_LINE = re.compile(r"^[ \t]*\\(?:(copy\b.*)|.*)", re.IGNORECASE | re.MULTILINE)
_BATCH_END = re.compile(r"^GO[ \t]*$", re.MULTILINE)
_STARTS = pattern(
    r"(?:[\s(;]|--.*\n|/\*(?s:.*?)\*/)*+\\?(?:select|with|insert|update|delete|merge|create|drop|alter|truncate|copy|"
    r"refresh|replace|unload|export|load|call|begin|declare|do|set|use|exec|execute|grant|revoke|comment on|vacuum|"
    r"analyze|lock|start transaction|upsert|rename table|bulk insert|optimize|if (?:not )?(?:exists|object_id))[\s(;]"
)


def looks_like_sql(text: str) -> bool:
    return _STARTS.match(text) is not None


@lru_cache(maxsize=4096)
def mentions(text: str, dialects: tuple[str, ...] = (), may_parse: bool = True) -> tuple[Mention | Missed, ...]:
    """`dialects` are sqlglot's names, the likeliest first. Temporary tables are listed, for the caller to leave out."""
    from dagdocs.extract.sql.scripts import in_script  # its patterns are slow to compile

    labels: dict[str, str] = {}

    def stand_in(hole: re.Match[str]) -> str:
        number = str(len(labels))
        labels[number] = hole[1] or hole[2] or "value"
        return f"_hole{number}_"

    def restored(name: str) -> str:
        return _STAND_IN.sub(lambda found: f"{{{labels.get(found[1], 'value')}}}", name)

    text = _PSQL_LINE.sub(lambda line: f"{line[1]};" if line[1] else "", _HOLE.sub(stand_in, text))
    usual = ("bigquery", "mysql") if "`" in text else ("postgres", "snowflake", "bigquery", "tsql")
    found = in_script(_BATCH_END.sub(";", text), tuple(dict.fromkeys((*dialects, *usual)))[:4], 1, may_parse)
    return tuple(each._replace(name=restored(each.name)) if isinstance(each, Mention) else each for each in found)
