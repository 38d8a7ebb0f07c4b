"""What is left of a file or a query without its comments and layout. Equal essences mean the same."""

import json
import re
import tomllib
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePosixPath

from dagdocs.sources import text_of

_SQL_TOKEN = re.compile(
    r"""
      (?P<comment> \{\#.*?\#\} | --(?![+!])[^\n{}]*$ | /\*(?![+!])[^{}]*?\*/ )  # not a hint
    | --[^\n]*\n?  # a comment with braces is part of a template, or of `str.format`
    | '{3}.*?'{3} | "{3}.*?"{3} | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | (?P<tag>\$\w*\$).*?(?P=tag)
    | (?:\{\{.*?\}\} | \{%.*?%\} | \{\w*\} | [\w.@$])+  # space beside a template counts
    | ['"].* | /\*.*  # never closed
    | \#[^\n]*\n? | //[^\n]*\n?  # a comment in some dialects only
    | [<>=!|:&~^]+ | \S
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_QUERY = re.compile(
    r"(\s|--[^\n]*\n|/\*.*?\*/)*+(select\s.*\sfrom|insert\s+into|delete\s+from|merge\s+into|update\s+\S+\s+set"
    r"|with\s+\w+\s+as|(create|drop|alter|truncate)\s+(or\s+replace\s+)?(table|view))\b",
    re.IGNORECASE | re.DOTALL,
)
_SQL_ENDINGS = {".sql", ".hql", ".bql", ".ddl"}
_DBT_PROPERTIES = re.compile(r"^(models|sources|seeds|snapshots):", re.MULTILINE)
_SHELL_COMMENT = re.compile(r"^[ \t]*(#(?!!).*)?(\n|\Z)", re.MULTILINE)
_MAY_SPAN_LINES = re.compile(r"""<<|\\$|\{[{%].*\n?#|#.*\{[{%]|^[^#\n'"]*('[^'\n]*|"[^"\n]*)$""", re.MULTILINE)


def of_file(path: str, content: bytes | None, is_of_dbt: bool = False) -> object:
    if content is None:
        return None
    endings = PurePosixPath(path.lower()).suffixes
    text = text_of(content)
    if "\N{REPLACEMENT CHARACTER}" in text:
        return content
    if _SQL_ENDINGS.intersection(endings):
        return _of_sql(text)
    with suppress(ValueError, RecursionError):
        match endings[-1:]:
            case [".json"]:
                return repr(json.loads(text))
            case [".toml"]:
                return repr(tomllib.loads(text))
            case [".yml" | ".yaml"]:
                return _of_yaml(text, is_of_dbt and _DBT_PROPERTIES.search(text) is not None)
            case [".sh" | ".bash"] if not _MAY_SPAN_LINES.search(text):
                return _SHELL_COMMENT.sub("", text)
    return text


def of_text(text: str) -> str:
    """A string as it is, unless it is a query."""
    return _of_sql(text) if _QUERY.match(text) else text


def _of_sql(text: str) -> str:
    return " ".join(token[0] for token in _SQL_TOKEN.finditer(text) if not token["comment"])


def _of_yaml(text: str, drops_descriptions: bool) -> object:
    """Events, so that no tag is resolved and no alias is expanded."""
    import yaml

    def meaning(event: yaml.Event) -> object:
        said = [getattr(event, name, None) for name in ("anchor", "tag", "value")]
        if isinstance(event, yaml.ScalarEvent):  # `"1"` is not `1`
            said.append(resolver.resolve(yaml.ScalarNode, event.value, event.implicit))
        return type(event), said

    resolver = yaml.resolver.Resolver()
    try:
        events = list(yaml.parse(text, yaml.SafeLoader))
    except yaml.YAMLError:
        return text
    dropped = set()
    for key, value in pairwise(events if drops_descriptions else ()):
        is_key = key.end_mark is not None and text.startswith(":", key.end_mark.index)
        if (
            is_key
            and getattr(key, "value", None) == "description"
            and isinstance(value, yaml.ScalarEvent)
            and not value.anchor
        ):
            dropped |= {key, value}
    return [meaning(event) for event in events if event not in dropped]
