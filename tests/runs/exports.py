"""Exports in the shapes that Airflow and Prefect write, with the fields that must not be published."""

import json

from dagdocs import runs

PRIVATE = "PRIVATE"


def time(second):
    return "" if second is None else f"2026-03-01T10:00:{second:02}+00:00"


def cli_row(task, state="success", start=None, end=None, index="", dag="d", date="2026-03-01T00:00:00+00:00"):
    times = {"start_date": time(start), "end_date": time(end)}
    return {"dag_id": dag, "logical_date": date, "task_id": task, "state": state, **times, "map_index": index}


def rest_row(task, state="success", index=-1, run="manual__1"):
    private = {"hostname": PRIVATE, "unixname": PRIVATE, "rendered_fields": {"sql": PRIVATE}, "note": PRIVATE}
    times = {"start_date": "2026-03-01T10:00:00Z", "end_date": "2026-03-01T10:00:02.5Z"}
    return {"dag_id": "d", "dag_run_id": run, "task_id": task, "state": state, "map_index": index, **times, **private}


def reply(*rows, total=None):
    return {"task_instances": rows, "total_entries": total or len(rows)}


def task_run(id, name, type="COMPLETED", function=None, state_name=None, extra=(), **inputs):
    return {
        "id": id,
        "name": name,
        "flow_run_id": "run",
        "task_key": f"{function or name.rpartition('-')[0]}-c4a81ecf",
        "task_inputs": {key: [{"input_type": "task_run", "id": each} for each in ids] for key, ids in inputs.items()},
        "state_type": type,
        "state_name": state_name or type.capitalize(),
        "state": {"type": type, "message": PRIVATE},
        **dict(extra),
    }


def run_graph(*nodes):
    """Each node is (id, label, state type, parents' ids)."""
    listed = [
        {"id": id, "kind": "flow-run" if " / " in label else "task-run", "label": label, "state_type": type}
        | {"parents": [{"id": parent} for parent in parents]}
        for id, label, type, parents in nodes
    ]
    return {"root_node_ids": [], "nodes": [[node["id"], node] for node in listed]}


def load(folder, content, *dags, name="run.json", told=False):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return runs.load([path], dags, told)


def words(found, key="d"):
    [run] = found.by_dag[key]
    return {id: state.words for id, state in run.tasks.items()}
