"""Each file in `expected/` is what that release of the real package built from its fixture, under Airflow 2.11.2."""

import codecs
import shutil
from pathlib import Path

import pytest

from dagdocs import readers
from dagdocs.settings import Settings
from tests.frameworks.airflow.declarative.graphs import of_catalog

HERE = Path(__file__).parent
PACKAGES = {"cosmos": "astronomer-cosmos", "dagfactory0": "dag-factory", "dagfactory1": "dag-factory"}
REFUSED = {"cosmos-1.10.1": ["latest.py", "selections.py"]}  # files that the release does not load


def read(root, fixture, release=None, skipped=()):
    shutil.copytree(HERE / "fixtures" / fixture, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*skipped))
    if release:
        (root / "requirements.txt").write_text(f"{PACKAGES.get(fixture, fixture)}=={release}\n")
    return readers.read(Settings(dags=(root / "dags",), root=root, cache=False, airflow_version="2.11.2")).catalog


def expected(case):
    return (HERE / "expected" / f"{case}.txt").read_text().splitlines()


@pytest.mark.parametrize("case", sorted(path.stem for path in (HERE / "expected").iterdir()))
def test_a_pinned_release_is_read_exactly(tmp_path, case):
    catalog = read(tmp_path, *case.split("-"), REFUSED.get(case, ()))
    assert of_catalog(catalog) == expected(case)
    assert {dag.status for dag in catalog.dags} == {"complete"}
    assert catalog.findings == ()


@pytest.mark.parametrize("case", ["cosmos-1.15.1", "dagfactory0-0.23.0", "dagfactory1-1.1.0", "gusty-0.23.1"])
def test_without_a_pin_the_latest_fitting_release_is_meant(tmp_path, case):
    assert of_catalog(read(tmp_path, case.partition("-")[0])) == expected(case)


@pytest.mark.parametrize("case", ["cosmos-1.15.1", "dagfactory1-1.1.0", "gusty-0.23.1"])
def test_files_saved_on_windows_give_the_same_graphs(tmp_path, case):
    read(tmp_path, case.partition("-")[0])
    for path in filter(Path.is_file, (tmp_path / "dags").rglob("*.*")):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False, airflow_version="2.11.2")
    assert of_catalog(readers.read(settings).catalog) == expected(case)


@pytest.mark.parametrize(
    ("fixture", "dag", "task", "file", "line"),
    [
        ("gusty", "kinds", "dashes", "dags/kinds/dashes.sql", 1),
        ("dagfactory1", "lists", "start", "dags/configs/team/lists.yml", 13),
        ("dagfactory0", "grouped", "first.a", "dags/kept.yml", 16),
        ("cosmos", "usual", "orders.run", "dags/shop/models/marts/orders.sql", 1),
        ("cosmos", "usual", "audit_run", "dags/shop/target/manifest.json", 1),
    ],
)
def test_a_task_is_placed_in_its_own_file(tmp_path, fixture, dag, task, file, line):
    (place,) = (t.place for d in read(tmp_path, fixture).dags for t in d.tasks if (d.id, t.id) == (dag, task))
    assert (place.file, place.line) == (file, line)


def test_dag_factory_makes_assets_docs_alerts_and_durations(tmp_path):
    dags = {dag.id: dag for dag in read(tmp_path, "dagfactory1").dags}
    start = next(task for task in dags["lists"].tasks if task.id == "start")
    assert ([asset.uri for asset in start.outlets], start.timeout) == (["s3://lake/orders"], 90)
    assert dags["classic"].doc.strip() == "Doubles **numbers**."
    assert {(task.function, task.alerts) for task in dags["classic"].tasks} == {("numbers", True), ("double", True)}
    either = dags["taskflow"].schedule.assets
    assert (either.needs, [asset.uri for asset in either.assets]) == ("any", ["s3://lake/orders"])
    assert [asset.uri for asset in either.conditions[0].assets] == ["s3://lake/items", "s3://lake/users"]


def test_gusty_sensors_link_dags(tmp_path):
    groups = next(dag for dag in read(tmp_path, "gusty").dags if dag.id == "groups")
    links = {(link.dag, *link.tasks) for task in groups.tasks for link in task.links}
    assert links == {("kinds",), ("kinds", "shell"), ("kinds", "north"), ("kinds", "south")}
