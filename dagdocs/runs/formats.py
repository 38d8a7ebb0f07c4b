"""Which kind of export a file is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import ValidationError
from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.runs import airflow, prefect1, prefect3
from dagdocs.runs.documents import documents
from dagdocs.runs.export import Export

_AIRFLOW_COMMAND = "`airflow tasks states-for-dag-run DAG_ID RUN_ID -o json`"
_UNKNOWN = (
    f"It is in an unknown format. dagdocs reads the output of {_AIRFLOW_COMMAND}, Airflow's taskInstances replies, "
    "Prefect 1 state dumps, and Prefect's task runs and run graphs."
)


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
