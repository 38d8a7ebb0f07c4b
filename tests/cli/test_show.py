"""`dagdocs show`, and the same text on the site."""

import re

import pytest
from markdown_it import MarkdownIt

from dagdocs.model import Argument
from tests.builders import catalog, dag, task, write
from tests.site.sample import PLATFORM
from tests.site.sites import build_catalog, dag_file, dagdocs, reading_of


@pytest.fixture
def show(tmp_path):
    def show(of, *arguments):
        with reading_of(of):
            return dagdocs("show", write(tmp_path, {"dags/.keep": ""}) / "dags", *arguments)

    return show


def test_a_dag_is_told_whole(show):
    text = show(PLATFORM, "ingest").stdout
    assert text.startswith("# ingest\n\nLoads the shop's orders.\n\n- Airflow DAG: `dags/sales/ingest.py:7`\n")
    assert "## Depended on by\n\n- `marts`, through `orders`\n- indirectly: `report`\n" in text
    assert "- `eu.load_orders`: `SQLExecuteQueryOperator`, after `wait` (`dags/sales/ingest.py:21`)\n" in text
    assert "  - Connections: `warehouse`\n" in text
    assert "```markdown\n# ingest\n\nRuns **before** the reports.\n```" in text


def test_doubt_and_failure_come_first(show):
    partial = show(PLATFORM, "report").stdout
    assert partial.startswith("# report\n\n**This graph is partial:**")
    assert "The graph depends on the Variable env. Declare it with `--variable env=VALUE`." in partial
    assert show(PLATFORM, "cleanup").stdout.startswith("# cleanup\n\n**Airflow would refuse this file.**")


def test_a_wrong_or_missing_name_is_explained(show):
    assert "Did you mean `ingest`?" in show(PLATFORM, "ingets").stderr
    assert "Name one of them" in show(PLATFORM).stderr


def test_values_are_hidden_unless_asked_for(tmp_path):
    source = dag_file("a", 'params={"region": "north-sea"}, max_consecutive_failed_dag_runs=314')
    file = write(tmp_path, {"dags/a.py": source}) / "dags/a.py"
    assert not re.search("north-sea|314", dagdocs("show", file).stdout)
    assert "`314`" in dagdocs("show", file, "--show-values").stdout


@pytest.mark.parametrize(
    "words", ["<img src=x> [a](b) *c* `d`", "``` \n# e\n```\n<hr>", "- \x1b[31mf", "1. g\n===", "# h"]
)
def test_the_repositorys_text_stays_text(show, words):
    def tags(words):
        step = task(words, doc=words, arguments=(Argument(words, words),), connections=(words,))
        text = show(catalog(dag("a", step, description=words, doc=words, tags=(words,), assumptions=()))).stdout
        assert "\x1b" not in text
        return re.findall(r"<(\w+)", MarkdownIt().render(text))

    assert tags(words) == tags("plain")


@pytest.mark.parametrize(("directory_urls", "path"), [(True, "ingest/index.md"), (False, "ingest.md")])
def test_the_site_has_the_same_text_and_lists_it(show, tmp_path, directory_urls, path):
    site = build_catalog(tmp_path, PLATFORM, use_directory_urls=directory_urls)
    assert (site / "dags" / path).read_text() == show(PLATFORM, "ingest").stdout
    for folder in (site, site / "dags"):
        links = re.findall(r"\]\((.*?)\)", (folder / "llms.txt").read_text())
        assert [(folder / link).is_file() for link in links] == [True] * 5
    assert f"- [ingest]({path}): Loads the shop's orders. Schedule: " in (site / "dags/llms.txt").read_text()


def test_a_sites_own_llms_txt_stays(tmp_path):
    assert (build_catalog(tmp_path, PLATFORM, files={"docs/llms.txt": "Mine"}) / "llms.txt").read_text() == "Mine"


def test_an_export_keeps_the_text_from_becoming_a_page(tmp_path):
    with reading_of(PLATFORM):
        dagdocs("export", write(tmp_path, {"dags/.keep": ""}) / "dags", "-o", tmp_path / "docs")
    assert (tmp_path / "docs/dags/ingest/index.md.txt").read_text().startswith("# ingest")
    assert 'href="../../dags/ingest/index.md.txt"' in (tmp_path / "docs/dags/ingest/index.md").read_text()


def test_what_all_tasks_share_is_said_once(show):
    text = show(catalog(dag("a", task("b", retries=2), task("c", retries=2, connections=("lake",))))).stdout
    assert text.count("Retries") == 1
    assert "For every task: Retries: `2`\n" in text
    assert text.endswith("  - Connections: `lake`\n")
