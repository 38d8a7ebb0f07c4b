"""Reads a few files as a repository, and writes graphs as lines of text."""

from textwrap import dedent

from dagdocs import readers, settings


def read(root, files, **options):
    for name, text in ({"flows/main.py": files} if isinstance(files, str) else files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    block = {"dags": "flows", "root": ".", "cache": False, "workers": 1, **options}
    return readers.read(settings.load(block, root)).catalog


def only(catalog):
    (dag,) = catalog.dags
    return dag


def lines(tasks, edges):
    """`a -key-> b` for each edge, with `=` for a mapped one, and the id of each task that has none."""
    drawn = []
    for source, target, label, mapped in edges:
        dash = "=" if mapped else "-"
        drawn.append(f"{source} {dash}{label + dash if label else ''}> {target}")
    return sorted([*drawn, *set(tasks) - {end for edge in edges for end in edge[:2]}])


def drawn(dag):
    return lines([task.id for task in dag.tasks], [(e.source, e.target, e.label, e.mapped) for e in dag.edges])


def expected(text):
    return sorted(part.strip() for line in text.splitlines() for part in line.split(";") if part.strip())


def messages(catalog, rule):
    return [finding.message for finding in catalog.findings if finding.rule == rule]
