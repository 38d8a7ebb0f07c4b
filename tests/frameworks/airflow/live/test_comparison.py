from msgspec.structs import replace

from dagdocs.frameworks.airflow import live
from dagdocs.frameworks.airflow.live.comparison import differences
from dagdocs.model import Asset, Data, Edge, Finding, Schedule, Unknown
from tests.builders import catalog, dag, task


def rows(static, real):
    return [(each.dag, each.subject, each.static, each.live) for each in differences(static, real)]


def finding(rule, file):
    return Finding(rule, "error", file, 1, None, "Why.")


def test_each_kind_of_difference():
    static = catalog(dag("d", "a>b", "b>c", task("a", retries=1), tags=("x",)), dag("invented"))
    real = catalog(dag("d", Edge("a", "b", "L"), task("c")), findings=[finding("import-error", "dags/broken.py")])
    assert rows(static, real) == [
        (None, "file", "loads", "fails: Why."),
        ("d", "tags", "x", "none"),
        ("d", "task a: retries", "1", "0"),
        ("d", "edge a >> b: label", "none", "L"),
        ("d", "edge b >> c", "present", "absent"),
        ("invented", "DAG", "present", "absent"),
    ]


def test_unknowns_and_other_spellings_are_no_difference():
    ours = task("a", retries=Unknown("why"), outlets=(Asset("s3://b", "s3://b"),))
    theirs = task("a", retries=3, outlets=(Asset("s3://b", "s3://b/"),))
    static = catalog(dag("d", ours, schedule=Schedule("cron", ("@daily",))))
    assert rows(static, catalog(dag("d", theirs, schedule=Schedule("cron", ("0 0 * * *",), timezone="UTC")))) == []
    assert len(rows(static, catalog(dag("d", theirs, schedule=Schedule("cron", ("0 1 * * *",)))))) == 1


def test_merging_keeps_other_frameworks_and_findings_about_the_source():
    kept = [finding("parse-time-io", "dags/d.py"), finding("import-error", "flows/broken.py")]
    static = catalog(dag("d"), dag("flow", framework="prefect3"), findings=[*kept, finding("unresolved", "dags/d.py")])
    real = catalog(dag("d", "a>b"), findings=[finding("hardcoded-secret", "dags/d.py")])
    merged = live.merge(
        static, real, {"dags/d.py": "airflow", "dags/flow.py": "prefect3", "flows/broken.py": "prefect3"}
    )
    assert (merged.dags, list(merged.findings)) == ((real.dags[0], static.dags[1]), kept)


def test_merging_takes_what_code_does_from_the_same_static_task():
    followed = {"files": ("dags/d.py",), "connections": ("dwh",), "writes": (Data("table", "t", "code"),)}
    static = catalog(dag("d", task("a", function="f", **followed), task("b", function="f", **followed), env=("STAGE",)))
    real = catalog(dag("d", task("a", function="f", connections=("s3",)), task("b", function="other")))
    [merged] = live.merge(static, replace(real, files=("dags/d.py",)), {"dags/d.py": "airflow"}).dags
    assert [(each.connections, len(each.writes)) for each in merged.tasks] == [(("dwh", "s3"), 1), ((), 0)]
    assert merged.env == ("STAGE",)
