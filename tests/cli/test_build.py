import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dagdocs.plugin.theme import Theme
from dagdocs.site.bodies import Bodies
from dagdocs.site.output import LEDGER
from tests.builders import write
from tests.site.sites import Document, broken_links, dag_file, dagdocs, mkdocs_build

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    docs = "doc_md='![plan](https://example.com/plan.png)'"
    monkeypatch.chdir(write(tmp_path, {"dags/sales.py": dag_file("sales", docs), "dags/old.py": dag_file("old")}))
    return tmp_path


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def commit():
    identity = ["-c", "user.name=Team", "-c", "user.email=team@example.com"]
    for command in (["init", "-qb", "main"], ["add", "."], [*identity, "commit", "-qm", "First"]):
        subprocess.run(["git", *command], check=True)


def test_build_prints_only_its_own_lines_and_loads_nothing_from_elsewhere():
    command = [sys.executable, "-c", "from dagdocs.cli import main; main()", "build", "dags"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("", "dagdocs: 2 DAGs, 0 errors, 0 warnings\nThe site is in site\n")
    assert broken_links(Path("site")) == []
    for path in Path("site").rglob("*.html"):
        loaded = [each.get("src") or each.get("href", "") for tag, each in Document(path).elements if tag != "a"]
        assert not [url for url in loaded if "//" in url]


@pytest.mark.parametrize(("command", "page"), [("build", "index.html"), ("export", "index.md")])
def test_only_its_own_stale_files_are_removed(repository, command, page):
    mine = {"out/CNAME": "example.com", "out/dags/old/notes.txt": "mine"}
    write(repository, mine | {"dags/older.py": dag_file("older"), "dags/edited.py": dag_file("edited")})
    assert dagdocs(command, "dags", "-o", "out").exit_code == 0
    write(repository, edited := {f"out/dags/edited/{page}": "edited"})
    for id in ("old", "older", "edited"):
        Path(f"dags/{id}.py").unlink()
    assert dagdocs(command, "dags", "-o", "out").exit_code == 0
    assert Path(f"out/dags/sales/{page}").exists()
    assert not Path(f"out/dags/old/{page}").exists()
    assert not Path("out/dags/older").exists()
    assert all(Path(path).read_text() == text for path, text in (mine | edited).items())


@pytest.mark.parametrize(
    ("command", "file"),
    [("build", "out/index.html"), ("build", "out/dags"), ("build", "out"), ("export", "out/dags/sales/index.md")],
)
def test_a_file_in_the_way_stops_everything(repository, command, file):
    before = snapshot(write(repository, {file: "mine"}))
    result = dagdocs(command, "dags", "-o", "out", "--no-cache")
    assert result.exit_code == 2
    assert re.search("dagdocs did not write|it is a file", result.stderr)
    assert snapshot(repository) == before


def test_neither_a_ledger_nor_a_link_leads_out_of_the_folder(repository):
    write(repository, {"kept/a": "", f"out/{LEDGER}": '{"../kept/a": [0], "link/a": [0], "link": [-1]}'})
    Path("out/link").symlink_to(repository / "kept")
    assert dagdocs("export", "dags", "-o", "out").exit_code == 0
    assert Path("out/link/a").exists()
    Path("other").mkdir()
    Path("other/dags").symlink_to(repository / "kept")
    assert dagdocs("export", "dags", "-o", "other").exit_code == 2
    assert list(Path("kept").iterdir()) == [Path("kept/a")]


def test_build_replaces_what_mkdocs_built_but_no_file_added_since(repository):
    mkdocs_build(repository)
    write(repository, {"site/notes.txt": "mine", "site/.hidden": "mine"})
    Path("dags/old.py").unlink()
    assert dagdocs("build", "dags").exit_code == 0
    assert not Path("site/dags/old").exists()
    assert Path("site/notes.txt").read_text() == Path("site/.hidden").read_text() == "mine"


def test_an_export_for_hugo_makes_each_page_a_branch():
    assert dagdocs("export", "dags", "-o", "content", "--hugo").exit_code == 0
    assert {path.name for path in Path("content").rglob("*index.md")} == {"_index.md"}
    assert Path("content/dags/sales/_index.md").exists()


def test_export_leaves_the_users_home_page(repository):
    write(repository, {"docs/index.md": "# Mine"})
    assert dagdocs("export", "dags", "-o", "docs").exit_code == 0
    assert Path("docs/index.md").read_text() == "# Mine"


@pytest.mark.parametrize("command", ["build", "export"])
def test_a_failed_run_leaves_the_last_output(repository, command):
    dagdocs(command, "dags", "-o", "out")
    before = snapshot("out")
    write(repository, {"dags/twice.py": dag_file("sales")})
    result = dagdocs(command, "dags", "-o", "out", "--fail-on", "error")
    assert result.exit_code == 1
    assert "duplicate-dag-id" in result.stderr
    assert snapshot("out") == before


def test_a_preview_opens_on_the_changes(repository):
    commit()
    Path("dags/old.py").unlink()
    write(repository, {"dags/sales.py": dag_file("sales", body='EmptyOperator(task_id="brand_new")')})
    assert dagdocs("build", "dags", "--base", "main").exit_code == 0
    home = Document("site/index.html")
    assert {"dags/old/", "dags/sales/"} <= {link.partition("#")[0] for link in home.values("href")}
    assert "changes" in Document("site/dags/old/index.html").ids
    assert "changes" in Document("site/dags/sales/index.html").ids
    assert "change" in Document("site/dags/index.html").values("name")
    assert broken_links(Path("site")) == []


def test_a_preview_through_the_plugin_puts_the_changes_above_the_home_page(repository, monkeypatch):
    commit()
    monkeypatch.setenv("DAGDOCS_DIFF_BASE", "main")
    site = mkdocs_build(repository, files={"docs/index.md": "Our manual.", "dags/new.py": dag_file("brand_new")})
    assert "brand_new" in Document(site / "index.html").between("Changes", "Our manual.")


def test_an_unknown_base_is_wrong_usage_and_leaves_no_folder():
    commit()
    result = dagdocs("build", "dags", "--base", "nope")
    assert result.exit_code == 2
    assert "git knows no revision 'nope'" in result.stderr
    assert not Path("site").exists()


def test_init_gives_a_project_that_builds():
    Path("dags").rename("my: dags")
    assert dagdocs("init", "my: dags").exit_code == 0
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "-q"], check=True, capture_output=True)
    assert Path("site/dags/sales/index.html").exists()


def test_init_takes_the_whole_repository_if_no_folder_has_a_usual_name():
    Path("dags").rename("pipelines")
    assert dagdocs("init").exit_code == 0
    assert "dags: .\n" in Path("mkdocs.yml").read_text().replace('"', "")


def test_init_says_that_an_existing_docs_folder_is_published(repository):
    write(repository, {"docs/notes.md": "Internal"})
    assert "docs/ becomes part of the site" in dagdocs("init").output


def test_init_overwrites_nothing(repository):
    commit()
    write(repository, {"mkdocs.yml": "site_name: Mine\n"})
    assert "- dagdocs:\n      dags: dags" in dagdocs("init", "--github").output
    workflows = list(Path(".github/workflows").iterdir())
    workflows[0].write_text("mine")
    before = snapshot(repository)
    assert f"{workflows[0]} exists already" in dagdocs("init", "--github").output
    assert snapshot(repository) == before
    assert Path("mkdocs.yml").read_text() == "site_name: Mine\n"


def test_spawned_workers_make_the_same_site():
    script = "import multiprocessing as m; m.set_start_method('spawn'); from dagdocs.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "build", "dags", "--no-cache", "-o", "spawned"], check=True)
    dagdocs("build", "dags", "--no-cache")
    assert list(snapshot("site/dags/sales").values()) == list(snapshot("spawned/dags/sales").values()) != []


@pytest.mark.parametrize("flags", [(), ("--offline",), ("--site-url", "https://example.org/data/")])
def test_a_warm_build_equals_a_cold_one_whatever_changed(tmp_path, monkeypatch, flags):
    def built(folder, *more):
        assert dagdocs("build", "dags", "-o", folder, *flags, *more).exit_code == 0
        return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}

    monkeypatch.chdir(write(tmp_path, {f"dags/{id}.py": dag_file(id) for id in ("sales", "pay", "stock")}))
    built("warm")
    write(tmp_path, {"dags/sales.py": dag_file("orders"), "dags/stock.py": dag_file("stock", "tags=['new']")})
    next(Path("warm").rglob("bundle*.js")).unlink()
    assert built("warm") == built("cold", "--no-cache")
    write(tmp_path, {"dags/stock.py": "from airflow import DAG\nDAG("})
    others = "--exclude", "dags/pay.py", "--title", "Another"
    assert built("warm", *others) == built("cold", "--no-cache", *others)


def test_a_build_makes_only_the_pages_that_changed(tmp_path, monkeypatch):
    made, take = [], Bodies.take
    monkeypatch.setattr(Bodies, "take", lambda bodies, page: made.append(page.address) or take(bodies, page))
    monkeypatch.chdir(write(tmp_path, {f"dags/{id}.py": dag_file(id) for id in "ab"}))
    dagdocs("build", "dags")
    made.clear()
    monkeypatch.delattr(Theme, "show")  # the cache has all that the theme gives
    write(tmp_path, {"dags/a.py": dag_file("a", "max_active_runs=7")})
    dagdocs("build", "dags")
    assert made == ["dags/a"]


def test_the_search_index_is_the_one_that_material_makes_for_the_plugin(repository):
    odd = dag_file("café", """description='A < & "c"\\n\\t d', tags=["it's", "数据"]""")
    shutil.copytree(Path(__file__).parents[2] / "docs/examples/dags", "dags", dirs_exist_ok=True)
    write(repository, {"dags/odd.py": odd})
    assert dagdocs("init", "dags").exit_code == 0
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", "plugin"], check=True)
    dagdocs("build", "dags")
    ours, theirs = (json.loads(Path(each, "search/search_index.json").read_bytes()) for each in ("site", "plugin"))
    assert ours["config"] == theirs["config"]
    assert sorted(map(str, ours["docs"])) == sorted(str(each) for each in theirs["docs"] if each["location"])
    assert any('A &lt; &amp; "c" d' in each["text"] for each in ours["docs"])
