"""What an open page does while `serve` runs and the repository breaks."""

import pytest
from playwright.sync_api import expect

from tests.builders import write
from tests.cli.test_serve import eventually, serving

pytestmark = pytest.mark.slow

CONFIG = "site_name: Test\ntheme: {name: material, font: false}\nplugins: [dagdocs: {dags: dags}]"
FROM_YAML = """
    from pathlib import Path
    import yaml
    from airflow.sdk import DAG

    with open(Path(__file__).with_name("sales.yaml")) as file:
        dag = DAG(**yaml.safe_load(file))
"""


@pytest.mark.parametrize(
    "command", [("-m", "mkdocs", "serve"), ("-c", "from dagdocs.cli import main; main()", "serve", "dags")]
)
def test_a_page_shows_what_broke_and_comes_back(browser, tmp_path, command):
    def save_and_see(name, text, *shown):
        write(tmp_path, {name: text})
        for each in shown:
            expect(page.locator("body")).to_contain_text(each, timeout=60_000)

    files = {"dags/sales.py": FROM_YAML, "dags/sales.yaml": "dag_id: sales", "docs/.keep": "", "mkdocs.yml": CONFIG}
    # A context of its own, since these pages are meant to log errors.
    with serving(write(tmp_path, files), *command) as get, browser.new_context() as context:
        eventually(lambda: get("dags/sales/"))
        page = context.new_page()
        page.goto(f"{get.url}dags/sales/")
        save_and_see("dags/sales.yaml", "dag_id: sales\n\ndescription: a: b", "dags/sales.py:", "sales.yaml", "line 3")
        save_and_see("dags/sales.yaml", "dag_id: sales\ndescription: Mended once", "Mended once")
        save_and_see("mkdocs.yml", f"{CONFIG}\nnav: [", "The site could not be built", "mkdocs.yml")
        save_and_see("mkdocs.yml", CONFIG.replace("dags: dags", "dags: dags, show_sorce: true"), "show_source")
        save_and_see("mkdocs.yml", CONFIG, "Mended once")
