"""Which kind of export a file is, whatever was printed before and after its data."""

import json
import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from msgspec import ValidationError
from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.runs import airflow, prefect1, prefect3
from dagdocs.runs.records import Export

_MAX_BYTES = 256 * 2**20
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# A log line may begin with a bracket too, but not with these. Replies may follow each other on one line.
_JSON = re.compile(r'(?:^[ \t]*|(?<=\}))(\[\s*\]|(?:\[\s*)?\{\s*")', re.MULTILINE)
_YAML = re.compile(r"^- dag_id: .*\n(?:(?:- |  ).*\n?)*", re.MULTILINE)
_TABLE = re.compile(r"^dag_id\b.*\btask_id\b.*\bstate\b.*$", re.MULTILINE)
_AIRFLOW_COMMAND = "`airflow tasks states-for-dag-run DAG_ID RUN_ID -o json`"
_UNKNOWN = (
    f"It is in an unknown format. dagdocs reads the output of {_AIRFLOW_COMMAND}, Airflow's taskInstances replies, "
    "Prefect 1 state dumps, and Prefect's task runs and run graphs."
)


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


def read(path: Path) -> list[Export]:
    """The runs in a file. There is at least one, or else an error that says why not."""
    found = documents(path)
    readable = [(reader, document) for document in found if (reader := _reader(document))]
    if not readable:
        raise UserError(next(filter(None, map(_mistake, found)), _UNKNOWN))
    try:
        exports = [replace(export, file=path) for reader, document in readable for export in reader(document)]
    except ValidationError as error:
        raise UserError(f"It is not as its format should be: {error}.") from None
    if not exports:
        raise UserError("It lists no tasks. Check the ids in the command that made it.")
    return exports


def _reader(document: Any) -> Callable[[Any], list[Export]] | None:
    match document:
        case {"task_instances": _}:
            return airflow.read_reply
        case [] | [{"task_id": _, "state": _}, *_]:
            return airflow.read_rows
        case {"root_node_ids": _, "nodes": _}:
            return prefect3.read_graph
        case {"results": [{"task_key": _}, *_]}:
            return prefect3.read_page
        case [{"task_key": _} | {"upstream_dependencies": _}, *_]:
            return prefect3.read_task_runs
        case [{"slug": _, "state": _}, *_]:
            return prefect1.read_rows
        case [{"name": _, "state": state}, *_] if prefect1.is_state(state):
            return prefect1.read_rows
        case dict() if document and all(map(prefect1.is_state, document.values())):
            return prefect1.read_mapping
    return None


def _mistake(document: Any) -> str | None:
    """What a user most likely saved instead of an export."""
    match document:
        case {"dag_runs": _} | {"dag_run_id": _} | [{"run_id": _}, *_]:
            return f"It describes runs, not the states of their tasks. Export one run with {_AIRFLOW_COMMAND}."
        case {"detail": _} | {"status": int(), "title": _}:
            return "It is an error reply from the API. Check the address and the credentials, and export it again."
    return None
