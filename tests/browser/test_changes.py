import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from dagdocs.cli import main
from dagdocs.cli.standalone import THEME
from tests.repositories import Repo, dag_file

pytestmark = pytest.mark.slow

START = "EmptyOperator(task_id='start') >> BashOperator(task_id='load', bash_command='a'"
BEFORE = f"{START}, retries=1) >> EmptyOperator(task_id='old')"
AFTER = f"BashOperator(task_id='new', bash_command='b') >> {START}, retries=2)"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def preview(tmp_path_factory, serve):
    folder = tmp_path_factory.mktemp("preview")
    repo = Repo.init(folder / "project")
    others = {f"dags/{id}.py": dag_file(id, owner=MARKUP) for id in ("same", "gone", "broken")}
    repo.commit({"dags/sales.py": dag_file("sales", BEFORE), **others})
    repo.write(
        {"dags/sales.py": dag_file("sales", AFTER), "dags/gone.py": None, "dags/broken.py": "import airflow\nDAG("}
    )
    arguments = ["build", str(repo.path / "dags"), "--base=main", "-o", str(folder / "www/team/pr-preview/pr-7")]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    return serve(folder / "www") + "team/pr-preview/pr-7/"


def test_the_site_opens_on_the_changes(page, preview):
    page.goto(preview)
    expect(page.locator("h1")).to_contain_text("Changes")
    expect(page.locator(".dd-headline")).to_contain_text("1 DAG removed, 2 changed; 1 risk; 1 new error")
    expect(page.locator(".dd-change-list a")).to_have_text(["broken", "gone", "sales"])
    expect(page.locator(".dd-change-list")).to_contain_text(MARKUP)


def test_a_changed_dag_has_one_merged_graph_and_a_table(page, preview):
    page.goto(preview + "dags/sales/")
    changes = page.locator(".dd-changes")
    for task, change in {"new": "added", "old": "removed", "load": "changed"}.items():
        expect(changes.locator(f".dg-{change}[data-node={task}] .dg-badge")).to_be_visible()
    expect(changes.locator(".dg-removed[data-ends]")).to_have_text("\N{MINUS SIGN}")
    expect(changes.locator("tr", has_text="retries").locator("td")).to_have_text(
        ["changed", "load", "retries", "1", "2"]
    )


def test_dags_that_are_gone_or_unreadable_keep_a_page(page, preview):
    page.goto(preview)
    page.locator(".dd-change-list").get_by_text("gone").click()
    expect(page).to_have_url(preview + "dags/gone/")
    expect(page.locator(".dg-removed[data-node=run]")).to_be_visible()
    page.goto(preview + "dags/broken/")
    expect(page.locator("article")).to_contain_text("It may still be there")
    expect(page.locator("article")).not_to_contain_text("removed")


def test_the_catalog_filters_to_changed_dags(page, preview):
    page.goto(preview + "dags/?change=changed")
    expect(page.locator("tbody tr:visible .dd-name")).to_have_text(["sales"])


CHAIN = """
steps = [EmptyOperator(task_id=f"step_{n}", retries=RETRIES if n == 30 else 0) for n in range(36)]
for first, second in zip(steps, steps[1:]):
    first >> second
"""
GROUPS = """
last = EmptyOperator(task_id="start")
for g in range(30):
    with TaskGroup(f"group_{g}") as group:
        a, b, c, d = (EmptyOperator(task_id=name) for name in "abcd")
        a >> b >> c >> d
        if g == REWIRED:
            a >> c
    last = last >> group
"""
WAITS = "ExternalTaskSensor(task_id='wait', external_dag_id='orders', external_task_id='run')"


@pytest.fixture(scope="module")
def excerpt(tmp_path_factory, serve):
    """A preview inside a published site that has no directory URLs."""
    folder = tmp_path_factory.mktemp("excerpt")
    repo, address = Repo.init(folder / "project"), serve(folder / "www")

    def dags(retries, rewired, orders):
        return {
            "dags/chain.py": dag_file("chain", CHAIN.replace("RETRIES", retries)),
            "dags/groups.py": dag_file("groups", GROUPS.replace("REWIRED", rewired)),
            "dags/orders.py": dag_file(orders),
        }

    def build(path, option, **variables):
        command = [sys.executable, "-m", "mkdocs", "build", "--strict", option, "-d", folder / "www" / path]
        environment = os.environ | {"DAGDOCS_SITE_URL": address + path, **variables}
        subprocess.run(command, cwd=repo.path, env=environment, check=True, capture_output=True)

    config = f"site_name: x\nsite_url: !ENV DAGDOCS_SITE_URL\n{THEME}plugins: [search, dagdocs: {{dags: dags}}]"
    others = {"dags/same.py": dag_file("same"), "dags/report.py": dag_file("report", WAITS), "docs/.gitkeep": ""}
    repo.commit({"mkdocs.yml": config, **dags("1", "None", "orders"), **others})
    build("", "--no-directory-urls")
    listing = folder / "published.txt"
    listing.write_text("\n".join(file.relative_to(folder / "www").as_posix() for file in folder.glob("www/**/*.html")))
    repo.write(dags("2", "25", "orders_v2"))
    published = {"DAGDOCS_PUBLISHED_URL": "../../", "DAGDOCS_PUBLISHED_FILES": str(listing)}
    build("pr-preview/pr-7/", "--use-directory-urls", DAGDOCS_DIFF_BASE="main", **published)
    return f"{address}pr-preview/pr-7/"


@pytest.mark.parametrize("figure", ["#changes-graph", "#graph-viewer"])
def test_a_large_graph_opens_on_its_change(page, excerpt, figure):
    page.goto(excerpt + "dags/chain/")
    graph = page.locator(f"{figure}.dg-live .dg-graph")
    graph.scroll_into_view_if_needed()
    expect(graph.locator(".dg-changed[data-node=step_30]")).to_be_in_viewport(ratio=0.9)
    expect(graph.locator("[data-node=step_0]")).not_to_be_in_viewport()


def test_a_collapsed_group_with_a_new_edge_is_marked_and_in_sight(page, excerpt):
    page.goto(excerpt + "dags/groups/")
    graph = page.locator("#graph-viewer.dg-live .dg-graph")
    graph.scroll_into_view_if_needed()
    marked = graph.locator(".dg-nodes > .dg-changed")
    expect(marked).to_have_attribute("aria-label", "Expand group_25")
    expect(marked.locator(".dg-badge")).to_be_in_viewport()
    expect(graph.locator("[data-node=start]")).not_to_be_in_viewport()


def test_each_risk_links_to_a_page_that_states_it(page, excerpt):
    page.goto(excerpt)
    risks = page.locator(".dd-risks li")
    expect(risks).to_have_count(2)
    for number, text in enumerate(risks.all_inner_texts()):
        page.goto(excerpt)
        risks.nth(number).get_by_role("link").click()
        expect(page.locator(".dd-changes .dd-note", has_text=text.removesuffix(" See the change"))).to_be_in_viewport()


def test_a_renamed_dags_old_page_links_to_the_new_one(page, excerpt):
    page.goto(excerpt + "dags/orders/")
    page.locator(".dd-note", has_text="This id is gone").get_by_role("link", name="orders_v2").click()
    expect(page.locator("h1")).to_have_text("orders_v2")


def test_an_unchanged_dag_opens_in_the_published_site(page, excerpt):
    published = excerpt.removesuffix("pr-preview/pr-7/") + "dags/same.html"
    page.goto(excerpt + "dags/")
    page.get_by_role("link", name="same", exact=True).click()
    expect(page).to_have_url(published)
    expect(page.locator("h1")).to_have_text("same")
    page.go_back()
    expect(page).to_have_url(excerpt + "dags/")
    page.goto(excerpt + "dags/same/#task-run")
    expect(page).to_have_url(published + "#task-run")
