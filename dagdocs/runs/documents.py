"""The data in an export's file, whatever was printed before and after it."""

import json
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from dagdocs.errors import UserError

_MAX_BYTES = 256 * 2**20
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# A log line may begin with a bracket too, but not with these. Replies may follow each other on one line.
_JSON = re.compile(r'(?:^[ \t]*|(?<=\}))(\[\s*\]|(?:\[\s*)?\{\s*")', re.MULTILINE)
_YAML = re.compile(r"^- dag_id: .*\n(?:(?:- |  ).*\n?)*", re.MULTILINE)
_TABLE = re.compile(r"^dag_id\b.*\btask_id\b.*\bstate\b.*$", re.MULTILINE)


def documents(path: Path) -> list[Any]:
    """Each JSON value in the file, or else the rows of its YAML list or its table."""
    text = _text(path)
    if header := _TABLE.search(text):
        return [_table(header[0], text[header.end() + 1 :].splitlines())]
    if block := _YAML.search(text):
        return [_yaml(block[0])]
    return _json(text)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"It is larger than {_MAX_BYTES >> 20} MiB. Export one run to a file.")
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror}.") from error
    text = _COLOUR.sub("", content.decode(json.detect_encoding(content), errors="replace"))
    if not text.strip():
        raise UserError("It is empty. The command that made it may have failed.")
    return re.sub(r"\r+\n?", "\n", text)


def _json(text: str) -> list[Any]:
    found, position = [], 0
    while match := _JSON.search(text, position):
        try:
            value, position = json.JSONDecoder().raw_decode(text, match.start(1))
        except json.JSONDecodeError as error:
            raise UserError(f"Its JSON is truncated or damaged at line {error.lineno}. Export it again.") from None
        except (RecursionError, ValueError):
            raise UserError("Its JSON is nested too deeply, or has too long a number, to be a run.") from None
        found.append(value)
    return found


def _yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError):
        raise UserError("Its YAML is truncated or damaged. Export it again, as JSON.") from None


def _table(header: str, lines: list[str]) -> list[dict[str, str]]:
    """The rows of the command line's `table` and `plain` formats, whose columns start under their headings."""
    columns = {match[0]: match.start() for match in re.finditer(r"\w+", header)}
    ends = [*list(columns.values())[1:], None]
    rows = [
        {name: line[start:end].strip(" |") for (name, start), end in zip(columns.items(), ends, strict=True)}
        for line in takewhile(str.strip, lines)
        if not line.startswith(("=", "["))
    ]
    if any(not row["task_id"] or not row["dag_id"] or re.search("[… ]", row["task_id"]) for row in rows):
        raise UserError("Its table is wrapped or cut to the terminal's width. Export it again with `-o json`.")
    return rows
