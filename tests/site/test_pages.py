import json
import re
import subprocess
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

from dagdocs.model import Argument, Asset, AssetCondition, Finding, Link, Place, Schedule
from tests.builders import catalog, dag, task
from tests.site.sample import INGEST, PLATFORM
from tests.site.sites import Document, broken_links, build_catalog, dag_file, mkdocs_build, search_index


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    files = {"dags/sales/README.md": "# Sales\nAsk in **#sales-data**.".encode("utf-8-sig")}
    block = {"airflow_url": "https://airflow.example.com/"}
    root = tmp_path_factory.mktemp("pages")
    return build_catalog(root, PLATFORM, block, files, repo_url="https://git.example.com/acme/dags")


def page(site, address):
    return Document(site / "dags" / address / "index.html")


def test_a_dag_page_says_what_when_and_who(site):
    ingest = page(site, "ingest")
    assert "Loads the shop's orders. Runs before the reports." in ingest.text
    assert "at 06:00 (Europe/Paris) 0 6 * * 1-5 Owner data Tags sales tier-1" in ingest.text
    assert "Parameters Name Takes Description full_refresh Defaults are hidden" in ingest.text
    assert "Start date 2026-01-01 UTC Catch-up off" in ingest.text
    assert "Connections lake, warehouse Variables region Pools warehouse_slots On failure No email" in ingest.text
    assert "The Variable region takes its default." in ingest.text
    assert "eu The European shops." in ingest.text
    links = ingest.values("href")
    assert "https://git.example.com/acme/dags/blob/HEAD/dags/sales/ingest.py#L7" in links
    assert "https://airflow.example.com/dags/ingest" in links


def test_a_task_has_its_details(site):
    assert page(site, "ingest").between("Copies new rows.", "Groups") == (
        "Operator SQLExecuteQueryOperator Trigger rule all_success Retries 3 Owner airflow Pool warehouse_slots "
        "Connections warehouse Variables region Updates orders queue heavy Also sets sql "
        "Source dags/sales/ingest.py:21 wait all_success 3"
    )


def test_dependencies_reach_past_the_neighbours(site):
    downstream = page(site, "ingest").between("Depended on by", "Data No table")
    assert downstream.startswith("marts analytics")
    assert downstream.endswith("through orders, read by build Also held up if this is late: report (finance)")
    marts = page(site, "marts").between("Depended on by", "Tasks")
    assert "test triggers it elsewhere not in this catalog" in marts
    assert "1 downstream, and links outside the catalog" in page(site, "marts").text
    assert "And, through those, on: ingest" in page(site, "report").text


def test_a_broken_dag_leads_with_its_error(site):
    cleanup = page(site, "cleanup")
    assert cleanup.ids.index("findings") < cleanup.ids.index("graph")
    assert "The tasks a, b and c form a cycle." in cleanup.text
    assert "Airflow would refuse this file" in cleanup.text


def test_a_complete_dag_that_follows_a_guess_says_so(tmp_path):
    sales = dag("sales")
    guess = Finding("unresolved", "info", sales.file, 1, "sales", "The schedule may differ.")
    built = build_catalog(tmp_path, replace(catalog(sales), findings=(guess,)))
    assert "A deployment may differ. The schedule may differ." in page(built, "sales").text


def test_a_partial_dag_says_why_and_what_to_do(site):
    report = page(site, "report")
    assert "This graph is partial: the source alone does not settle it, so tasks or dependencies" in report.text
    assert "may be missing. The graph depends on the Variable env. See how" in report.text
    assert "Declare it with --variable env=VALUE. dags/finance/report.py:9, caused at dags/common.py:4" in report.text
    assert "the Variable retries is not declared" in report.values("title")


@pytest.mark.parametrize(
    ("index", "entry"),
    [
        ("owners", "analytics 1 DAG marts"),
        ("tags", "sales 2 DAGs ingest marts"),
        ("assets", "ingest updates it in eu.load_orders marts is scheduled on it marts reads it in build"),
        ("operators", "S3KeySensor 1 DAG ingest in wait"),
        ("connections", "warehouse 2 DAGs ingest in eu.load_orders marts in build"),
        ("pools", "warehouse_slots 1 DAG ingest in eu.load_orders"),
        ("variables", "region 1 DAG ingest in eu.load_orders"),
    ],
)
def test_an_index_lists_the_users(site, index, entry):
    assert entry in page(site, f"-/{index}").text


def test_start_here(site):
    start = page(site, "-/start")
    assert "4 DAGs 8 tasks 3 owners 1 asset 2 connections 3 tied to another 1 with errors" in start.text
    order = start.between("each comes after all", "Teams")
    assert order.index(" ingest") < order.index(" marts") < order.index(" report")
    assert "dags/sales/README.md Sales Ask in #sales-data." in start.text
    assert "3 DAGs with no description and no docs cleanup marts report" in start.text


def test_the_schedule_respects_time_zones_in_both_seasons(site):
    busy = [title for title in page(site, "-/schedule").values("title") if title.endswith(": 1 DAG")]
    assert busy == ["00:00: 1 DAG", "05:00: 1 DAG", "00:00: 1 DAG", "04:00: 1 DAG"]


def test_health_has_every_finding(site):
    health = page(site, "-/health")
    assert "2 healthy 1 with errors 0 with warnings 1 partial A partial DAG has a graph that depends on" in health.text
    assert all(finding.message in health.text for finding in PLATFORM.findings)


def test_the_manifest_is_published(site):
    assert [each["id"] for each in json.loads((site / "dags/manifest.json").read_text())["dags"]] == [
        each.id for each in PLATFORM.dags
    ]


def test_search_holds_the_words_of_ids_and_not_the_body(site):
    entries = search_index(site)
    words = re.split("[ <>,;]", entries["dags/ingest/"] + entries["dags/ingest/#tasks"])
    assert {"ingest", "tier", "data.", "eu.load_orders", "load_orders", "orders", "load"} <= set(words)
    assert "all_success" not in words
    assert "dags/-/connections/#connections-warehouse" in search_index(site)


def test_no_page_repeats_an_id(site):
    for path in (site / "dags").rglob("*.html"):
        ids = [id for id in Document(path).ids if not id.startswith("__")]
        assert len(ids) == len(set(ids)), path


def test_pages_stay_small_along_a_long_chain_and_around_a_busy_asset(tmp_path):
    asset = Asset("busy")
    on_asset = Schedule("assets", assets=AssetCondition("any", (asset,)))
    chain = [dag(f"c{n}", task("next", links=(Link("triggers", f"c{n + 1}"),))) for n in range(60)]
    busy = [dag("producer", task("make", outlets=(asset,))), *(dag(f"u{n}", schedule=on_asset) for n in range(55))]
    site = build_catalog(tmp_path, catalog(*chain, *busy))
    assert "0 upstream, 59 downstream" in page(site, "c0").text
    assert "c50 and 9 more on the map" in page(site, "c0").text
    assert "5 more on the map" in page(site, "producer").text


def test_a_cycle_of_dags_counts_each_once(tmp_path):
    ring = [dag(a, task("next", links=(Link("triggers", b),))) for a, b in ["ab", "bc", "ca"]]
    assert "2 upstream, 2 downstream" in page(build_catalog(tmp_path, catalog(*ring)), "a").text


def test_source_and_values_appear_only_when_asked_for(tmp_path):
    source = {INGEST.file: '# a_remark\nPASSWORD = "hunter2hunter2"\n' + "pass\n" * 30}
    sql = replace(INGEST.tasks[0], arguments=(Argument("sql", "SELECT 1\nFROM t", "sql/a.sql"),))
    ingest = catalog(replace(INGEST, tasks=(sql, INGEST.tasks[1])))
    assert "a_remark" not in page(build_catalog(tmp_path, ingest, files=source), "ingest").html
    site = build_catalog(tmp_path, ingest, {"show_source": True}, source)
    shown = page(site, "ingest")
    assert "a_remark" in shown.text
    assert "hunter2" not in shown.html
    assert '<span class="k">SELECT</span>' in shown.html
    assert "#line-21" in shown.values("href")
    assert broken_links(site) == []


def test_without_a_remote_every_place_leads_to_its_line_in_the_source(tmp_path):
    dags = [dag(f"d{n}", file="dags/all.py", line=n + 1) for n in range(2)]
    found = Finding(rule="no-owner", level="warning", message="m", file="dags/all.py", line=7, dag="d0")
    source = {"dags/all.py": "pass\n" * 9}
    site = build_catalog(tmp_path, replace(catalog(*dags), findings=(found,)), {"show_source": True}, source)
    assert {"#line-1", "#line-7"} <= set(page(site, "d0").values("href"))
    assert any(link.endswith("/#line-7") for link in page(site, "-/health").values("href"))
    assert broken_links(site) == []


FACTORY = """
    from airflow.providers.standard.operators.python import PythonOperator
    from lib.work import load

    def make():  # factory_remark
        return PythonOperator(task_id="load", python_callable=load)
"""
WITH_HELPERS = {
    "dags/lib/factory.py": FACTORY,
    "dags/lib/work.py": 'import lib.config\nPASSWORD = "hunter2hunter2"\n\ndef load():  # work_remark\n    pass\n',
    "dags/lib/config.py": "SIZE = 1  # config_remark\n",
    **{f"dags/{id}.py": dag_file(id, body="from lib.factory import make; make()") for id in ("a", "b")},
}


def pages_with(site, text):
    return [path for path in site.rglob("*.html") if text in path.read_text("utf-8")]


def test_without_a_remote_a_helper_has_one_masked_page_and_places_lead_to_its_lines(tmp_path):
    site = mkdocs_build(tmp_path, {"show_source": True}, WITH_HELPERS)
    (factory,), (work,) = pages_with(site, "factory_remark"), pages_with(site, "work_remark")
    for id in "ab":
        links = {unquote(link) for link in page(site, id).values("href")}
        assert f"../../dags/-/source/{work.parent.name}/#line-4" in links
        assert any(f"{factory.parent.name}/#line-" in link for link in links)
    assert pages_with(site, "hunter2") == pages_with(site, "config_remark") == []
    assert broken_links(site) == []


@pytest.mark.parametrize(
    ("block", "files"),
    [
        ({"show_source": False}, {}),
        ({"repo_url": "https://git.example.com/acme/dags"}, {}),
        ({"exclude": ["dags/lib/"]}, {"dags/lib/hr/pay.py": dag_file("payroll")}),
        ({}, {".gitignore": "work.py\n"}),
        (
            {"exclude": ["payroll"]},
            {"dags/hr/pay.py": dag_file("payroll"), "dags/lib/work.py": "def load(): ...  # work_remark on payroll"},
        ),
    ],
)
def test_a_helper_that_is_not_to_be_published_has_no_page(tmp_path, block, files):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    site = mkdocs_build(tmp_path, {"show_source": True, **block}, WITH_HELPERS | files, strict=False)
    assert "task-load" in page(site, "a").ids or ".gitignore" in files
    assert pages_with(site, "work_remark") == []


def test_a_file_of_many_dags_shows_each_its_own_part(tmp_path):
    dags = [dag(f"d{n}", file="dags/all.py", line=1 + n * 1000) for n in range(3)]
    source = {"dags/all.py": "".join(f"x = {n}\n" for n in range(1, 3001))}
    text = page(build_catalog(tmp_path, catalog(*dags), {"show_source": True}, source), "d1").text
    assert "Lines 1001 to 2666 of dags/all.py" in text
    assert "x = 1000 " not in text


def test_a_dag_names_what_starts_it_and_a_subdag_has_no_schedule_of_its_own(tmp_path):
    daily = {"cron": "@daily", "schedule": Schedule("cron", ("@daily",))}
    parent = dag("a", task("part", links=(Link("calls", "a.part"), Link("triggers", "b"))), **daily)
    site = build_catalog(tmp_path, catalog(parent, dag("a.part", **daily), dag("b", **daily)))
    assert "Schedule Only when triggered Started by a " in page(site, "a.part").text
    assert "@daily Started by a " in page(site, "b").text
    assert "00:00: 2 DAGs" in page(site, "-/schedule").values("title")


def test_a_crowd_of_alike_dags_is_one_node_and_leaves_room_in_the_reading_order(tmp_path):
    crowd = [dag(f"parse_{n}", task("next", links=(Link("triggers", "sink"),))) for n in range(110)]
    site = build_catalog(tmp_path, catalog(*crowd, dag("sink")))
    assert "groups start collapsed" in page(site, "-/lineage").text
    assert "parse_…" in page(site, "-/lineage").text
    assert "dag:" not in page(site, "-/lineage").text
    assert "sink" in page(site, "-/start").between("Reading order", "96 more on the map")


def test_many_folders_are_summed_up_by_their_parents(tmp_path):
    dags = [dag(f"d{n}", file=f"dags/team{n % 2}/job{n}/dag.py") for n in range(40)]
    start = page(build_catalog(tmp_path, catalog(*dags)), "-/start")
    assert start.between("Folders", "What is undocumented") == "dags/team0/ 20 dags/team1/ 20"


def test_intervals_are_listed_from_the_shortest(tmp_path):
    dags = [dag(f"d{seconds}", schedule=Schedule("interval", seconds=seconds)) for seconds in (900, 120, 3600)]
    text = page(build_catalog(tmp_path, catalog(*dags)), "-/schedule").text
    assert "Every 2 minutes d120 Every 15 minutes d900 Every hour d3600" in text


def test_search_holds_the_words_of_camel_case_ids(tmp_path):
    site = build_catalog(tmp_path, catalog(dag("a", task("loadEUCustomersDaily"))))
    assert {"Customers", "Daily"} <= set(re.findall(r"\w+", search_index(site)["dags/a/#tasks"]))


def test_the_readme_of_a_folder_of_tasks_is_shown(tmp_path):
    loaded = dag("sales", task("load", place=Place("dags/sales/eu/load.yml", 1)), file="dags/all.py")
    site = build_catalog(tmp_path, catalog(loaded), files={"dags/sales/README.md": "Ask first."})
    assert page(site, "-/start").between("Folders", "What is") == "dags/ 1 dags/sales/README.md Ask first."
