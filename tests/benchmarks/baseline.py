"""The catalog that a team would script without dagdocs: `python baseline.py DAGS OUTPUT MKDOCS`.

It needs Airflow 3, the `graphviz` package and `dot`. To be a fair rival it loads one DagBag, starts one `dot` for each
core, and keeps DAG pages out of the nav. Its last line of output is the seconds that reading took.
"""

import os
import subprocess
import sys
import time
from pathlib import Path


def main(dags, output, mkdocs):
    start = time.perf_counter()
    os.environ |= {"AIRFLOW__CORE__DAGS_FOLDER": dags, "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"}
    sys.path.append(dags)
    from airflow.dag_processing.dagbag import DagBag
    from airflow.utils.dot_renderer import render_dag

    bag = DagBag(dags)
    reading = time.perf_counter() - start
    if bag.import_errors:
        sys.exit(f"Airflow refuses {len(bag.import_errors)} files")

    docs = Path(output, "docs")
    (docs / "dags").mkdir(parents=True, exist_ok=True)
    for name, dag in bag.dags.items():
        table = "".join(f"| {task.task_id} | {task.operator_name} | {task.owner} |\n" for task in dag.tasks)
        page = f"# {name}\n\n{dag.doc_md}\n\n![]({name}.dot.svg)\n\n| Task | Operator | Owner |\n|-|-|-|\n{table}"
        (docs / "dags" / f"{name}.md").write_text(page)
        (docs / "dags" / f"{name}.dot").write_text(render_dag(dag).source)
    (docs / "index.md").write_text("".join(f"- [{name}](dags/{name}.md)\n" for name in bag.dags))

    graphs, cores = list(docs.glob("dags/*.dot")), os.cpu_count()
    drawing = [subprocess.Popen(["dot", "-Tsvg", "-O", *graphs[core::cores]]) for core in range(cores)]
    if any(process.wait() for process in drawing):
        sys.exit("dot failed")
    build_site(Path(output), mkdocs)
    print(reading)


def build_site(folder, mkdocs):
    config = folder / "mkdocs.yml"
    config.write_text("site_name: Catalog\ntheme: {name: material, font: false}\nnav: [index.md]\nnot_in_nav: dags/\n")
    subprocess.run([mkdocs, "build", "-q", "-f", config], check=True, capture_output=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
