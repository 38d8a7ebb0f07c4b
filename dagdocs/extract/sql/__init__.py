"""The tables and objects that SQL reads and writes. Its text may have holes, such as `{schema}.orders`.

sqlglot parses each statement that nests or lists its sources. It is slow to import and to run, so plain statements
are read by their keywords, as are those that it refuses.
"""

import re
from functools import lru_cache

from dagdocs.extract.sql.statements import Mention, Missed, pattern

__all__ = ["Mention", "Missed", "included", "is_surely_sql", "looks_like_sql", "mentions"]

_HOLE = re.compile(r"[$&]?\{(?:hive\w+:)?([\w.]*)\}|%\((\w+)\)s|%s\b")
# The variables of psql and SnowSQL, where a table stands.
_OF_THE_CLIENT = pattern(r'\b((?:from|(?:insert|merge) into|join|table|truncate|update) )[:&]"?(\w+)"?')
_STAND_IN = re.compile(r"_hole(\d*)_", re.IGNORECASE)
_PSQL_LINE = re.compile(r"^[ \t]*\\(?:(copy\b.*)|.*)", re.IGNORECASE | re.MULTILINE)
_INCLUDE = re.compile(r"^[ \t]*(?:\\ir?|\\include\w*|!?source|:r)[ \t]+['\"]?(\S+\.sql)\b", re.MULTILINE)
_BATCH_END = re.compile(r"^GO[ \t]*$", re.MULTILINE)
_LEAD = r"(?:[\s(;]|--.*\n|/\*(?s:.*?)\*/)*+"
_AFTER_A_COMMENT = pattern(r"\s*(?=--|/\*)" + _LEAD + r"\{")
_TWO_KEYWORDS = pattern(
    _LEAD + r"(?:(?:select|delete)\b(?s:.*?)\bfrom|(?:insert|merge|copy) into|update \S+ set|with \w+ as\s*\("
    r"|(?:create|drop|alter|truncate) (?:\w+ ){0,3}?(?:table|view))\s"
)
_STARTS = pattern(
    _LEAD + r"\\?(?:select|with|insert|update|delete|merge|create|drop|alter|truncate|copy|"
    r"refresh|replace|unload|export|load|call|begin|declare|do|set|use|exec|execute|grant|revoke|comment on|vacuum|"
    r"analyze|lock|start transaction|upsert|rename table|bulk insert|optimize|if (?:not )?(?:exists|object_id))[\s(;]"
)


def looks_like_sql(text: str) -> bool:
    return bool(_STARTS.match(text) or _AFTER_A_COMMENT.match(text))


def included(text: str) -> list[str]:
    """The files that a client runs in place of a line, as psql does for `\\i`."""
    return _INCLUDE.findall(text) if ".sql" in text else []


def is_surely_sql(text: str) -> bool:
    """A message too may start with "Load" or "Update"."""
    return _TWO_KEYWORDS.match(text) is not None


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

    if " :" in text or " &" in text:
        text = _OF_THE_CLIENT.sub(r"\1{\2}", text)
    text = _PSQL_LINE.sub(lambda line: f"{line[1]};" if line[1] else "", _HOLE.sub(stand_in, text))
    usual = ("bigquery", "mysql") if "`" in text else ("postgres", "snowflake", "bigquery", "tsql")
    found = in_script(_BATCH_END.sub(";", text), tuple(dict.fromkeys((*dialects, *usual)))[:4], 1, may_parse)
    return tuple(each._replace(name=restored(each.name)) if isinstance(each, Mention) else each for each in found)
