"""What a change does to tables and objects, and to those who read them."""

import json

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from dagdocs.diff import compare, formats
from dagdocs.diff.comment import comment
from dagdocs.diff.data import NOT_IN_THE_BASE, happening
from dagdocs.model import Data, Gap, Link
from tests.builders import catalog, dag, task
from tests.repositories import dag_file

GAP = (Gap("container", "the work happens inside an image"),)


def job(id="job", reads="", writes="", **fields):
    def listed(names):
        return tuple(Data("object" if "://" in name else "table", name, "sql") for name in names.split())

    return task(id, **{"reads": listed(reads), "writes": listed(writes), "gaps": (), **fields})


WRITER = dag("sales", job(writes="mart.orders"))
READER = dag("report", job(reads="mart.orders", writes="mart.report"), owners=("finance",))


def between(before, after):
    return compare(catalog(*before), catalog(*after))


def told(diff):
    return {each.name: happening(each) for each in diff.data}


def test_a_table_that_loses_its_last_writer_is_a_risk_to_its_readers():
    diff = between([WRITER, READER], [dag("sales", job(reads="raw.orders", writes="mart.sales")), READER])
    assert list(told(diff).items()) == [
        ("mart.orders", "no longer written by `sales`; no known writer is left"),
        ("mart.sales", "now written by `sales`"),
        ("raw.orders", "now read by `sales`"),
    ]
    assert [(risk.kind, risk.dag) for risk in diff.risks] == [("data-without-writer", "sales")]
    for text in (comment(diff), formats.as_text(diff)):
        assert "no known writer is left. Read by `report`" in text
        assert "`sales` (via `mart.orders`)" in text
    document = json.loads(formats.as_json(diff))
    shift = {"dag": "sales", "key": "sales", "change": "removed", "writes": True, "tasks": ["job"], "certain": True}
    lost = {"kind": "table", "name": "mart.orders", "shifts": [shift], "readers": ["report"], "lost_last_writer": True}
    assert document["data"][0] == lost
    assert document["downstream"] == [
        {"id": "report", "owners": ["finance"], "through": ["sales"], "reads": ["mart.orders"]}
    ]


def test_a_removed_dag_stops_writing():
    assert [risk.kind for risk in between([WRITER, READER], [READER]).risks] == ["data-without-writer"]


def test_a_writer_that_moves_is_not_lost():
    diff = between([WRITER, READER], [dag("sales", job()), dag("new", job("other", writes="mart.orders")), READER])
    assert told(diff) == {"mart.orders": "no longer written by `sales`; now written by `new`"}
    assert diff.risks == ()


@pytest.mark.parametrize(
    "after",
    [
        dag("sales", job(gaps=GAP)),
        dag("sales", job(), job("pod", gaps=GAP)),
        dag("sales", job(), status="partial"),
    ],
)
def test_an_absence_beside_a_gap_proves_nothing(after):
    diff = between([WRITER, READER], [after, READER])
    assert told(diff) == {"mart.orders": "no longer seen to be written by `sales`"}
    assert diff.risks == ()
    assert told(between([after], [WRITER])) == {"mart.orders": "now seen to be written by `sales`"}


def test_a_gap_in_an_untouched_task_hides_nothing():
    pod = job("pod", gaps=GAP)
    diff = between([dag("sales", job(writes="mart.orders"), pod), READER], [dag("sales", job(), pod), READER])
    assert diff.data[0].lost_last_writer


@pytest.mark.parametrize(
    "after",
    [
        dag("sales", job(writes="PROD.Mart.Orders")),
        dag("sales", job("renamed", writes="mart.orders")),
        dag("sales", job(writes="mart.orders {table}")),
        dag("sales_v2", job(writes="mart.orders"), file="dags/sales.py"),
    ],
)
def test_the_same_data_under_another_spelling_or_id_is_no_change(after):
    diff = between([WRITER, READER], [after, READER])
    assert diff.dags
    assert diff.data == ()


def test_a_folder_is_still_written_while_a_file_in_it_is():
    reader = dag("report", job(reads="gs://lake/orders/"))
    before, after = (dag("sales", job(writes=f"gs://lake/orders/{name}.csv")) for name in ("old", "new"))
    diff = between([before, reader], [after, reader])
    assert set(told(diff)) == {"gs://lake/orders/old.csv", "gs://lake/orders/new.csv"}
    assert diff.risks == ()


def test_a_base_that_never_looked_gives_no_new_data():
    diff = between([dag("sales", task("job", retries=2))], [WRITER])
    assert (diff.data, diff.notes) == ((), (NOT_IN_THE_BASE,))
    assert [each.name for each in diff.dags[0].tasks[0].differences] == ["retries"]


def test_readers_are_affected_only_by_the_tasks_that_changed_and_those_after_them():
    def sales(**fields):
        return dag("sales", job("a", **fields), job("b", writes="mart.orders"), job("c", writes="mart.stock"), "a>b")

    others = [READER, dag("board", job(reads="mart.report")), dag("stock", job(reads="mart.stock"))]
    diff = between([sales(), *others], [sales(retries=3), *others])
    assert [(each.dag.id, each.through, each.reads) for each in diff.downstream] == [
        ("report", ("sales",), ("mart.orders",)),
        ("board", ("report",), ("mart.report",)),
    ]
    assert between([sales(), *others], [sales(doc="Words."), *others]).downstream == ()


@pytest.mark.parametrize(("keepers", "affected"), [("b", ["audit", "b"]), ("bc", ["audit"])])
def test_a_change_does_not_spread_among_the_dags_that_keep_one_log(keepers, affected):
    def keeper(id, **fields):
        return dag(id, job(reads="meta.loads", writes="meta.loads", **fields))

    others = [*map(keeper, keepers), dag("audit", job(reads="meta.loads"))]
    diff = between([keeper("a"), *others], [keeper("a", retries=3), *others])
    assert sorted({each.dag.id for each in diff.downstream} - {"a"}) == affected


def test_a_subflows_edit_affects_its_callers_and_not_their_other_subflows():
    def calling(id, *others):
        return dag(id, *(task(other, links=(Link("calls", other),)) for other in others))

    flows = [calling("top", "parent"), calling("parent", "child", "sibling"), dag("sibling", task("a"))]
    diff = between([*flows, dag("child", task("a"))], [*flows, dag("child", task("a", retries=3))])
    assert [(each.dag.id, each.through) for each in diff.downstream] == [("parent", ("child",)), ("top", ("parent",))]


def sql_dag(id, sql):
    imports = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"
    return imports + dag_file(id, f"SQLExecuteQueryOperator(task_id='job', conn_id='db', sql={sql!r})")


@pytest.mark.parametrize("base", ["main", "base.json"])
@pytest.mark.parametrize("show_data", [True, False])
def test_names_come_from_the_sql_and_only_with_show_data(repo, base, show_data):
    files = {
        "dags/sales.py": sql_dag("sales", "INSERT INTO mart.orders SELECT 1"),
        "dags/gone.py": sql_dag("gone", "INSERT INTO mart.stock SELECT 1"),
        "dags/report.py": sql_dag("report", "SELECT * FROM mart.orders"),
    }
    repo.commit(files)
    manifest = CliRunner().invoke(main, ["scan", str(repo.path / "dags"), "--json"]).stdout
    config = f"site_name: x\nplugins:\n  - dagdocs: {{dags: dags, show_data: {show_data}}}"
    repo.write({"base.json": manifest, "mkdocs.yml": config, "dags/gone.py": None})
    repo.edit("dags/sales.py", "mart.orders", "mart.sales")
    report = repo.diff(f"--config-file={repo.path / 'mkdocs.yml'}", base=base)
    if show_data:
        assert [each["name"] for each in report["data"]] == ["mart.orders", "mart.stock", "mart.sales"]
        assert [risk["kind"] for risk in report["risks"]] == ["data-without-writer"]
    else:
        assert report["dags"]
        assert "mart" not in json.dumps(report)
