import os
import subprocess
import sys
import time
import zipfile

import pytest
from msgspec.structs import replace

from dagdocs import cache, pipeline, readers, workers
from dagdocs.frameworks.airflow import reading
from dagdocs.settings import load
from tests.builders import write

pytestmark = pytest.mark.slow

HEAD = "from airflow.sdk import DAG, Asset\nfrom airflow.providers.standard.operators.empty import EmptyOperator\n"
FILES = {
    "dags/plain.py": HEAD + "with DAG('plain'):\n    EmptyOperator(task_id='a', queue='big', do_xcom_push=False)",
    "dags/made.py": HEAD
    + """
import json, os
from pathlib import Path
from naming import PREFIX
for path in sorted((Path(__file__).parent.parent / "config").glob("*.json")):
    with DAG(PREFIX + path.stem, tags=[os.getenv("TEAM", "none")]):
        EmptyOperator(task_id=json.loads(path.read_text())["task"])
""",
    "plugins/naming.py": "PREFIX = 'load_'",
    "config/orders.json": '{"task": "copy"}',
}


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "repository", FILES)


def read(root, **block):
    return readers.read(load({"dags": "dags", **block}, root))


@pytest.fixture
def worked(monkeypatch):
    """The files that the latest reading sent to workers."""
    files, start = [], workers.Work

    def noting(function, items, **options):
        files[:] = [job.file for job, _ in items]
        return start(function, items, **options)

    monkeypatch.setattr(workers, "Work", noting)
    return files


EDITS = {
    "the file": ({"dags/made.py": FILES["dags/made.py"].replace("PREFIX +", "")}, {}, 1),
    "a helper": ({"plugins/naming.py": "PREFIX = 'copy_'"}, {}, 1),
    "a config file": ({"config/orders.json": '{"task": "move"}'}, {}, 1),
    "a new config file": ({"config/stock.json": '{"task": "count"}'}, {}, 1),
    "a file that shadows an import": ({"dags/naming.py": "PREFIX = 'near_'"}, {}, 1),
    "a new DAG file": ({"dags/new.py": HEAD + "dag = DAG('new')"}, {}, 1),
    "an ignore file": ({"dags/.airflowignore": "plain.py"}, {}, 0),
    "a pin": ({"requirements.txt": "apache-airflow==2.10.5"}, {}, 2),
    "an environment value": ({}, {"env": {"TEAM": "sales"}}, 2),
    "show_values": ({}, {"show_values": True}, 2),
    "an exclusion": ({}, {"exclude": "plain"}, 0),
}


@pytest.mark.parametrize(("files", "block", "again"), EDITS.values(), ids=EDITS)
def test_warm_equals_cold_after_an_edit(root, worked, files, block, again):
    before = read(root)
    warm = read(write(root, files), **block)
    assert len(worked) == again
    assert warm == read(root, cache=False, **block) != before


def test_warm_equals_cold_after_a_file_is_removed_or_ignored(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    before = read(root)
    write(root, {".gitignore": "orders.json"})
    ignored = read(root)
    assert ignored == read(root, cache=False) != before
    (root / "config/orders.json").unlink()
    assert read(root) == read(root, cache=False) != ignored


def test_only_an_upgrade_reads_unchanged_files_again(root, worked, monkeypatch):
    cold = read(root)
    assert (read(root), worked) == (cold, [])
    monkeypatch.setattr(cache, "code_version", lambda: "upgraded")
    assert (read(root), len(worked)) == (cold, 2)


def test_two_versions_of_a_helper_do_not_evict_each_other(root, worked):
    for prefix in ("a", "b", "a"):
        read(write(root, {"plugins/naming.py": f"PREFIX = {prefix!r}"}))
    assert worked == []


def test_a_damaged_cache_changes_nothing(root):
    cold = read(root)
    entries = list((root / ".dagdocs_cache").glob("*/*"))
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"plain", b"wrong")[: -("orders" in entry.read_text()) or None])
    assert len(entries) == 2
    assert read(root) == cold


def test_all_that_was_asked_about_is_watched(root):
    watched = {path.relative_to(root).as_posix() for path in read(root).watched}
    assert watched >= {"config", "config/orders.json", "dags", "dags/naming.py", "plugins/naming.py"}


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers inherit the fault")
def test_a_value_of_the_wrong_type_fails_its_file_alone_and_again_from_the_cache(root, monkeypatch):
    real = reading.read

    def mistyped(job, *rest):
        catalog = real(job, *rest)
        return replace(catalog, dags=(replace(catalog.dags[0], line="1"),)) if "made" in job.file else catalog

    monkeypatch.setattr(reading, "read", mistyped)
    for _ in range(2):
        catalog = read(root).catalog
        assert [(dag.id, dag.stand_in) for dag in catalog.dags] == [("dags/made.py", True), ("plain", False)]
        assert "internal error (a value of the wrong type)" in catalog.findings[0].message


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: sum(range(10**15)), "more than 1 seconds"),
        (lambda: bytearray(2**34), "GB of memory"),
        (lambda: time.sleep(0.1) or os._exit(3), "ended the process"),
        (lambda: {}["private"], "internal error (KeyError at "),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_finding_and_a_page_but_no_cache_entry(root, monkeypatch, fault, words):
    real = reading.read
    with monkeypatch.context() as patch:
        patch.setattr(reading, "read", lambda job, *rest: fault() if "made" in job.file else real(job, *rest))
        catalog = read(root, timeout=1).catalog
    assert [(dag.id, dag.status, dag.stand_in) for dag in catalog.dags] == [
        ("dags/made.py", "partial", True),
        ("plain", "complete", False),
    ]
    finding, error = catalog.findings
    assert (error.rule, error.level) == ("unread-file", "error")
    assert (finding.rule, finding.file, finding.dag) == ("unresolved", "dags/made.py", "dags/made.py")
    assert words in finding.message
    assert [dag.id for dag in read(root).catalog.dags] == ["load_orders", "plain"]


def test_a_refused_file_without_a_dag_gets_a_stand_in(root):
    catalog = read(write(root, {"dags/bad.py": "import airflow  # dag\nraise ValueError"})).catalog
    assert (catalog.dags[0].id, catalog.dags[0].status, catalog.dags[0].stand_in) == ("dags/bad.py", "failed", True)
    assert [(finding.rule, finding.dag) for finding in catalog.findings] == [("import-error", "dags/bad.py")]


def test_withheld_dag_files_get_a_finding(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    generated = HEAD + "dag = DAG('generated')"
    write(
        root, {".gitignore": "generated/\n*.log", "dags/generated/a.py": generated, "dags/a.log": "", "../far.py": HEAD}
    )
    (root / "dags/link.py").symlink_to("../../far.py")
    findings = read(root).catalog.findings
    assert [(finding.rule, finding.file) for finding in findings] == [
        ("unresolved", "dags/generated"),
        ("unresolved", "dags/link.py"),
    ]
    assert "read_ignored" in findings[0].remedy
    assert "generated" in [dag.id for dag in read(root, read_ignored="dags/generated").catalog.dags]


def test_a_zipped_dag_imports_from_its_archive(root):
    with zipfile.ZipFile(root / "dags/z.zip", "w") as archive:
        archive.writestr("top.py", HEAD + "from packed.names import NAME\ndag = DAG(NAME)")
        archive.writestr("packed/names.py", "NAME = 'zipped'")
    dag = read(root).catalog.dags[-1]
    assert (dag.id, dag.file, dag.status) == ("zipped", "dags/z.zip/top.py", "complete")


def test_keys_are_unique(tmp_path):
    write(tmp_path, {f"dags/{file}.py": HEAD + f"dag = DAG({id!r})" for file, id in zip("abc", "xxy", strict=True)})
    assert [(dag.key, dag.file) for dag in read(tmp_path).catalog.dags] == [
        ("x", "dags/a.py"),
        ("x~2", "dags/b.py"),
        ("y", "dags/c.py"),
    ]


def test_a_file_name_that_is_not_unicode(root):
    write(root, {os.fsdecode(b"dags/caf\xe9.py"): HEAD + "dag = DAG('cafe')"})
    catalog = read(root).catalog
    assert catalog.dags[0].id == "cafe"
    assert catalog.dags[0].file in catalog.files


def test_an_excluded_dag_is_not_missed_by_lint(tmp_path):
    trigger = "from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator as Trigger\n"
    files = {
        "dags/a.py": HEAD + "with DAG('payroll', tags=['hr']): EmptyOperator(task_id='t', outlets=[Asset('ledger')])",
        "dags/b.py": HEAD
        + trigger
        + "with DAG('b', schedule=[Asset('ledger')]): Trigger(task_id='t', trigger_dag_id='payroll')",
    }
    catalog = pipeline.scan(load({"exclude_tags": "hr", "show_values": True}, write(tmp_path, files)))
    assert [dag.id for dag in catalog.dags] == ["b"]
    assert "payroll" not in repr(catalog)
    assert not any(b"payroll" in path.read_bytes() for path in (tmp_path / ".dagdocs_cache").glob("*/*"))
    assert not {finding.rule for finding in catalog.findings} & {"unknown-dag", "asset-without-producer"}


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_server_reads_only_what_was_saved(root, worked, has_cache):
    settings, memory = load({"dags": "dags", "cache": has_cache}, root), {}
    readers.read(settings, memory=memory)
    write(root, {"plugins/naming.py": "PREFIX = 'copy_'"})
    ids = [dag.id for dag in readers.read(settings, memory=memory).catalog.dags]
    assert (ids, worked) == (["copy_orders", "plain"], ["dags/made.py"])
    assert (root / ".dagdocs_cache").exists() == has_cache


def test_a_file_that_loops_is_read_first(root, worked):
    write(root, {"dags/a.py": FILES["dags/plain.py"].replace("plain", "a")})
    assert [dag.id for dag in read(root).catalog.dags] == ["a", "load_orders", "plain"]
    assert worked == ["dags/made.py", "dags/a.py", "dags/plain.py"]
