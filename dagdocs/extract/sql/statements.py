"""Splits SQL into statements, and says what can be found in one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from dagdocs.model import GapKind

Role = Literal["reads", "writes", "temporary"]

_ESCAPING = frozenset({"bigquery", "clickhouse", "databricks", "hive", "mysql", "snowflake", "spark"})
NOT_NAMES = frozenset(
    """
    all and current_date current_timestamp dual function into lateral on select set sqlite_master stdin stdout table to
    unnest values
    """.split()
)
OF_THE_SYSTEM = re.compile(r"(?:^|\.)(?:information_schema\.|pg_|__tables__)|^(?:sys|_session)\.|^[#@]", re.IGNORECASE)


class Mention(NamedTuple):
    role: Role
    name: str  # a table's dotted name, or a URI
    line: int


class Missed(NamedTuple):
    kind: GapKind
    reason: str
    line: int


class Statement(NamedTuple):
    text: str
    bare: str  # as long as `text`, with comments and the insides of strings blanked
    strings: list[tuple[int, str]]  # the offset and content of each
    first_line: int

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)


def pattern(text: str) -> re.Pattern[str]:
    """A space stands for any white space, and NAME for a table's name."""
    part = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[\w$\#]++)"""
    name = rf"(?:\w++(?:-\w++)++(?=\.)|{part})(?:\.\.?{part})*+"
    return re.compile(text.replace(" ", r"\s+").replace("NAME", name), re.IGNORECASE)


def unquoted(name: str) -> str:
    """In Spark, a format and a quoted URI stand where a table does, as in ``parquet.`s3://lake/orders` ``."""
    name = re.sub(r'["`\[\]]', "", name)
    return re.sub(r"^\w+\.(?=\w+://)", "", name) if "://" in name else name.replace(":", ".").replace("..", ".")


@cache
def _lexer(dialect: str) -> re.Pattern[str]:
    string = r"'(?:[^'\\]|\\.|'')*+'" if dialect in _ESCAPING else r"(?<=\b[Ee])'(?:[^'\\]|\\.)*+'|'(?:[^']|'')*+'"
    comment = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
    if dialect in ("bigquery", "mysql"):
        comment += r"|#[^\n]*"
        string = rf"'''.*?'''|\"\"\".*?\"\"\"|{string}"
    if dialect == "bigquery":
        string += r'|"(?:[^"\\]|\\.)*+"'
    dollars = r"(?P<tag>\$\w*\$)(?P<body>.*?)(?:(?P=tag)|\Z)"
    token = rf'(?P<comment>{comment})|(?P<string>{string})|{dollars}|"[^"\n]*"|`[^`\n]*`|;|\Z'
    return re.compile(rf"""(?![^-/#'"`$;])(?:{token})""", re.DOTALL)  # most characters start none of these


def statements(text: str, dialect: str, line: int) -> Iterator[Statement]:
    start = done = 0
    bare: list[str] = []
    strings: list[tuple[int, str]] = []
    for token in _lexer(dialect).finditer(text):
        bare.append(text[done : token.start()])
        done = token.end()
        if token["comment"]:
            bare.append(" " * len(token[0]))
        elif token["string"] or token["tag"]:
            content = token["body"] if token["tag"] else token[0].strip(token[0][0]).replace("''", "'")
            strings.append((token.start() - start, content))
            bare.append("'".ljust(len(token[0]) - 1) + "'")
        elif token[0] in (";", ""):
            yield Statement(text[start : token.start()], "".join(bare), strings, line)
            line += text.count("\n", start, done)
            start, bare, strings = done, [], []
        else:
            bare.append(token[0])
