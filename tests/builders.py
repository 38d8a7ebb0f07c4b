"""Short ways to make models and repositories in tests."""

from textwrap import dedent

from dagdocs.model import Catalog, Dag, Edge, Task


def task(id, **fields):
    defaults = {"operator": "EmptyOperator", "group": None, "mapped": False, "owner": "airflow", "retries": 0}
    return Task(id=id, **{"name": id.rpartition(".")[2], "trigger_rule": "all_success", **defaults, **fields})


def dag(id, *parts, **fields):
    """`dag("sales", "a>b", task("c"), Edge("b", "c", "ok"))`: tasks that only an edge names are made as well."""
    edges = [p for p in parts if isinstance(p, Edge)] + [Edge(*p.split(">"), None) for p in parts if isinstance(p, str)]
    tasks = {name: task(name) for edge in edges for name in (edge.source, edge.target)}
    tasks |= {p.id: p for p in parts if isinstance(p, Task)}
    defaults = {"key": id, "file": f"dags/{id}.py", "framework": "airflow", "status": "complete", "cron": None}
    return Dag(id=id, tasks=tuple(tasks.values()), edges=tuple(edges), **{"tags": (), **defaults, **fields})


def catalog(*dags, findings=()):
    return Catalog(dags, tuple(findings), tuple(sorted({d.file for d in dags})))


def write(root, files):
    """Write `{path: text or bytes}` under `root`, dedenting text."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return root
