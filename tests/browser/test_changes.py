import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from dagdocs.cli import main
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
