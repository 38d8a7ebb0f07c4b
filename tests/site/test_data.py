"""What the site says of tables and objects."""

import json
from textwrap import dedent

import pytest

from dagdocs.model import Asset, Data, Gap, Link, Place, Work
from tests.builders import catalog, dag, task
from tests.site.sites import Document, broken_links, build_catalog, dag_file, dagdocs, mkdocs_build, search_index

SQL = Place("dags/sql/load.sql", 2)
ORDERS, RAW = Data("table", "mart.daily_orders", "sql", place=SQL), Data("object", "s3://lake/raw/<b>&.csv", "code")
SHOP = catalog(
    dag(
        "load",
        task(
            "copy",
            operator="SQLExecuteQueryOperator",
            operator_path="airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator",
            runs=(Work("sql", SQL.file, Place(SQL.file, 1)),),
            reads=(RAW,),
            writes=(ORDERS,),
            files=("dags/common/db.py",),
            gaps=(),
        ),
        task("start", links=(Link("triggers", "audit", awaited=True), Link("triggers", "elsewhere")), gaps=()),
    ),
    dag("audit", task("check", reads=(ORDERS,), gaps=())),
    dag("report", task("send", reads=(Data("table", "MART.DAILY_ORDERS", "code"),), gaps=())),
    dag("boxed", task("run", gaps=(Gap("container", "its work happens inside an image"),))),
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_catalog(tmp_path_factory.mktemp("shop"), SHOP, {"repo_url": "https://github.com/acme/shop"})


def page(site, address):
    return Document(site / "dags" / address / "index.html")


def test_every_link_leads_somewhere(site):
    assert broken_links(site) == []


def test_the_data_page_lists_writers_and_readers(site):
    data = page(site, "-/data")
    assert "Also as MART.DAILY_ORDERS load in copy audit in check report in send" in data.text
    assert f"{RAW.name} none found load in copy" in data.text
    assert "1 of 5 tasks could not all be followed, because of work inside a container" in data.text
    assert " daily " in search_index(site)["dags/-/data/#data-mart.daily_orders"]


def test_a_dag_says_what_comes_in_and_goes_out(site):
    load = page(site, "load")
    assert load.between("Comes in", "Goes out") == f"{RAW.name} read by copy"
    assert "mart.daily_orders written by copy read by audit, report (no dependency)" in load.text
    assert "Writes mart.daily_orders load.sql:2" in load.text
    links = load.values("href")
    assert "https://github.com/acme/shop/blob/HEAD/dags/sql/load.sql#L2" in links
    assert any(link.startswith("https://airflow.apache.org/docs/apache-airflow-providers-common-sql") for link in links)


def test_the_markdown_says_the_same(site):
    text = (site / "dags/load/index.md").read_text()
    assert "- `mart.daily_orders`, written by `copy`; read by `audit`, `report` (no dependency)" in text
    assert "  - Writes: `mart.daily_orders` (`dags/sql/load.sql:2`)" in text


def test_work_that_was_not_followed_is_never_called_nothing(site):
    for text in page(site, "boxed").text, (site / "dags/boxed/index.md").read_text():
        assert "none found" in text
        assert "its work happens inside an image" in text
        assert "depends on nothing" not in text


def test_files_list_their_users(site):
    text = page(site, "-/files").text
    assert "dags/common/db.py 1 DAG View source load in copy" in text
    assert "dags/sql/load.sql 2 DAGs View source audit in check load in copy" in text


def test_the_map_tells_waiting_from_reading(site):
    lineage = page(site, "-/lineage")
    ids = lineage.values("data-node")
    edges = json.loads(lineage.values("data-structure")[0])["edges"]
    assert {(ids[source], ids[target], look, label) for source, target, look, label, _ in edges} == {
        ("dag:load", "dag:audit", "", "triggers, waits for"),
        ("dag:load", "outside:elsewhere", "", "triggers"),
        ("dag:load", "dag:report", "dg-reading", "mart.daily_orders"),
    }
    for _, card in lineage.elements:
        if card.get("data-node", "").startswith("dag:"):
            counts = f"{card['data-upstream']} upstream, {card['data-downstream']} downstream"
            assert counts in page(site, card["data-node"].removeprefix("dag:")).text


def test_a_table_that_many_dags_write_and_read_is_left_off_the_map(tmp_path):
    dags = (dag(f"d{n}", task("t", reads=(ORDERS,), writes=(ORDERS,), gaps=())) for n in range(8))
    lineage = page(build_catalog(tmp_path, catalog(*dags)), "-/lineage")
    assert lineage.values("data-node") == []
    assert "Left off, since so many both write and read them: mart.daily_orders" in lineage.text


@pytest.mark.parametrize("shown", [True, False])
def test_show_data_decides_whether_any_output_has_a_name(tmp_path, shown):
    source = """
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
        from airflow.sdk import DAG

        with DAG("pay"):
            SQLExecuteQueryOperator(task_id="t", sql="INSERT INTO hr.salaries SELECT 1")
    """
    site = mkdocs_build(tmp_path, {"show_data": shown}, {"dags/pay.py": source})
    assert any(b"salaries" in path.read_bytes() for path in site.rglob("*.*") if path.is_file()) == shown
    assert ("show_data is off" in page(site, "pay").text) != shown
    assert (
        "salaries" in dagdocs("show", tmp_path / "dags", "pay", "--config-file", tmp_path / "mkdocs.yml").output
    ) == shown


def test_a_helper_that_is_only_imported_lists_its_users(tmp_path):
    files = {
        "dags/team.py": "OWNER = 'sales'",
        "dags/a.py": "from team import OWNER\n" + dedent(dag_file("a", "tags=[OWNER]")),
    }
    assert "dags/team.py 1 DAG a" in page(mkdocs_build(tmp_path, files=files), "-/files").text


def test_long_lists_are_folded_and_cut(tmp_path):
    tables = tuple(Data("table", f"mart.t{n:03}", "dbt") for n in range(100))
    assets = tuple(Asset(data.name) for data in tables)
    site = build_catalog(tmp_path, catalog(dag("dbt", task("build", writes=tables, outlets=assets, gaps=()))))
    text = page(site, "dbt").text
    assert "96 more assets" in text
    assert "mart.t005 written by build 94 more mart.t006" in text
    assert "mart.t059 written by build and 40 more" in text
    assert "mart.t099 dbt in build" in page(site, "-/data").text
