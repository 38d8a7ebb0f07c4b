"""Measures dagdocs against the baseline, in turn, in one run. See docs/reference/speed.md."""

import argparse
import itertools
import os
import shutil
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import baseline
import generate
from timing import browser_on, cold, program, run, save_to_reload, seconds, with_peak_memory

PLUGIN = "site_name: Catalog\ntheme: {name: material, font: false}\nplugins: [search, dagdocs: {dags: dags}]\n"
_edits = itertools.count()


def edit(root):
    """Add a task to the first DAG, and return its id."""
    (path,) = root.glob("dags/*/*_0.py")
    task = f"added_{next(_edits)}_task"
    path.write_text(path.read_text() + f"    BashOperator(task_id='{task}', bash_command='true')\n")
    return task


def rival(root, python):
    """The seconds of the whole baseline, and of its reading, with no bytecode left from the DAG files."""
    shutil.rmtree(Path(os.environ["PYTHONPYCACHEPREFIX"], *root.parts[1:]), ignore_errors=True)
    with TemporaryDirectory() as output:
        command = [python, baseline.__file__, root / "dags", output, program("mkdocs")]
        environment = os.environ | {"AIRFLOW_HOME": output}
        lines = []
        total = seconds(lambda: lines.extend(subprocess.check_output(command, env=environment, text=True).split()))
    return total, float(lines[-1])


def floor():
    """MkDocs and Material on 1,000 empty pages."""
    with TemporaryDirectory() as folder:
        Path(folder, "docs/dags").mkdir(parents=True)
        for name in ["index", *(f"dags/{n}" for n in range(1000))]:
            Path(folder, f"docs/{name}.md").write_text("# Page\n")
        return seconds(lambda: baseline.build_site(Path(folder), program("mkdocs")))


def one_round(large, small, python):
    (first,) = large.glob("dags/*/*_0.py")
    times = dict(zip(("baseline", "baseline's reading"), rival(large, python), strict=True))
    times["build"] = cold(large, "dagdocs", "build", "dags")
    edit(large)
    times["build after an edit"] = run(large, "dagdocs", "build", "dags")
    times["diff after an edit"] = run(large, "dagdocs", "diff", "dags", "--base", "HEAD")
    times["floor"] = floor()
    times["save to reload"] = save_to_reload(large, f"dags/{first.stem}/", lambda: edit(large))
    times["diff, cold"] = cold(large, "dagdocs", "diff", "dags", "--base", "HEAD")
    times["scan"] = cold(large, "dagdocs", "scan", "dags")
    times["lint"] = cold(large, "dagdocs", "lint", "dags")
    edit(large)
    times["lint after an edit"] = run(large, "dagdocs", "lint", "dags")
    times["pytest"] = cold(large, "pytest", "-q", "-p", "no:cacheprovider", "--dagdocs", "dags")
    times["plugin"] = cold(large, "mkdocs", "build", "-q")
    times["graph of one file"] = cold(large, "dagdocs", "graph", str(first), "-o", "graph.svg")
    times["baseline, 20 DAGs"] = rival(small, python)[0]
    times["build, 20 DAGs"] = cold(small, "dagdocs", "build", "dags")
    return times


def against_the_baseline(scratch, python, rounds):
    large = generate.write(scratch / "large", generate.repository(1000))
    small = generate.write(scratch / "small", generate.repository(20))
    (large / "docs").mkdir()
    (large / "mkdocs.yml").write_text(PLUGIN)
    git = ["git", "-C", large, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add DAGs"]):
        subprocess.run([*git, *step], check=True)
    measured = [one_round(large, small, python) for _ in range(rounds)]
    times = {name: median(each[name] for each in measured) for name in measured[0]}
    faster = {"build": "baseline", "plugin": "baseline", "build after an edit": "baseline"}
    faster |= {"build, 20 DAGs": "baseline, 20 DAGs"} | dict.fromkeys(("scan", "lint", "pytest"), "baseline's reading")
    share = {
        "save to reload": "floor",
        "diff after an edit": "scan",
        "diff, cold": "scan",
        "lint after an edit": "lint",
    }
    for name, time in times.items():
        ratio = f"{times[faster[name]] / time:.1f} times the speed of {faster[name]}" if name in faster else ""
        report(name, time, f"{time / times[share[name]]:.2f} times {share[name]}" if name in share else ratio)


def at_scale(scratch):
    times = {}
    for count in (1000, 10_000):
        root = generate.write(scratch / str(count), generate.repository(count))
        times[count], memory = with_peak_memory(root, "build", "dags")
        report(
            f"build, {count:,} DAGs",
            times[count],
            f"{times[count] / times[1000]:.1f} times 1,000; {memory / 1e9:.2f} GB",
        )
    kinds = {
        "with SQL and bodies": generate.with_work,
        "sharing assets": generate.sharing_assets,
        "linked by sensors": generate.linked_by_sensors,
    }
    for name, make in kinds.items():
        roots = (generate.write(scratch / f"{make.__name__}{count}", make(count)) for count in (100, 1000))
        small, large = (cold(root, "dagdocs", "build", "dags") for root in roots)
        report(f"build, 1,000 DAGs {name}", large, f"{large / small:.1f} times 100")
    shapes = {
        "one DAG of 3,000 tasks": generate.one_large_dag(3000),
        "one DAG of 1,500 models": generate.one_dag_of_models(1500),
        "one file of 2,000 DAGs": generate.one_generating_file(2000),
    }
    for number, (name, files) in enumerate(shapes.items()):
        report(f"build, {name}", cold(generate.write(scratch / f"shape{number}", files), "dagdocs", "build", "dags"))


def in_the_browser(scratch):
    root = generate.write(scratch / "browser", generate.repository(1000))
    run(root, "dagdocs", "build", "dags")
    (first,) = root.glob("dags/*/*_0.py")
    with browser_on(root / "site") as (page, address):

        def filter_catalog():
            page.goto(f"{address}/dags/")
            page.locator("article input[type=search]").fill(first.stem)
            page.locator("article tbody tr:first-child", has_text=first.stem).wait_for()

        def search():
            page.locator("input[name=query]").press_sequentially(first.stem)
            page.locator(".md-search-result__link").first.wait_for()

        report("load the catalog and filter it", seconds(filter_catalog))
        report("load a DAG's page", seconds(lambda: page.goto(f"{address}/dags/{first.stem}/")))
        report("search, with the index's start-up", seconds(search))
    root = generate.write(scratch / "large page", generate.one_large_dag(3000))
    run(root, "dagdocs", "build", "dags")
    with browser_on(root / "site") as (page, address):

        def open_large_page():
            page.goto(f"{address}/dags/large/")
            page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")

        report("open a page of 3,000 tasks", seconds(open_large_page))


def warm_up(scratch, python):
    """Compile both sides' libraries. pip does so when it installs them, but uv does not."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(scratch / "bytecode"))
    root = generate.write(scratch / "warm-up", generate.repository(4))
    run(root, "dagdocs", "build", "dags")
    if python:
        rival(root, python)


def report(name, time, note=""):
    print(f"{name:40} {time:6.2f} s   {note}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airflow", metavar="PYTHON", help="compare with the baseline, run by this Python")
    parser.add_argument("--rounds", type=int, default=3, help="of that comparison; the median counts")
    parser.add_argument("--scale", action="store_true", help="time very large inputs")
    parser.add_argument("--browser", action="store_true", help="time pages in Chromium")
    parser.add_argument("folders", nargs="*", type=Path, help="DAG folders of your own, to time a cold build of each")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        warm_up(scratch, options.airflow)
        if options.airflow:
            against_the_baseline(scratch, options.airflow, options.rounds)
        if options.scale:
            at_scale(scratch)
        if options.browser:
            in_the_browser(scratch)
        for folder in options.folders:
            report(str(folder)[-40:], run(scratch, "dagdocs", "build", str(folder.resolve()), "--no-cache"))


if __name__ == "__main__":
    main()
