from unittest import mock

import pytest
from mkdocs.exceptions import Abort

from dagdocs.plugin.frames import share_frame
from tests.builders import catalog, dag, task
from tests.site.sample import PLATFORM
from tests.site.sites import Document, broken_links, build_catalog, dag_file, mkdocs_build, search_index

pytestmark = pytest.mark.slow

HOME = {"docs/index.md": "# Welcome"}


def nav_of(path):
    return Document(path).html.partition("md-nav--primary")[2].partition("md-sidebar--secondary")[0]


def failure(caplog, build, *arguments, **options):
    with pytest.raises(Abort):
        build(*arguments, **options)
    return caplog.text


@pytest.mark.parametrize(
    ("block", "files", "config", "page"),
    [
        ({}, {}, {}, "dags/ingest/index.html"),
        ({}, HOME, {"use_directory_urls": False, "nav": ["index.md"]}, "dags/ingest.html"),
        ({"prefix": "data/all/"}, HOME, {"site_url": "https://example.com/sub/"}, "data/all/ingest/index.html"),
        ({"prefix": "/"}, {}, {}, "ingest/index.html"),
        ({}, HOME, {"theme": {"name": "readthedocs", "highlightjs": False}}, "dags/ingest/index.html"),
    ],
)
def test_a_strict_build_has_no_broken_link(tmp_path, block, files, config, page):
    site = build_catalog(tmp_path, PLATFORM, block, files, **config)
    assert "Loads the shop's orders." in Document(site / page).text
    assert (site / "index.html").exists()
    assert [each for each in broken_links(site) if "search.html" not in each[0]] == []


def test_awkward_ids_each_get_a_page(tmp_path):
    ids = ["index", "README", "-", "sales", "Sales", "a/b", "../up", "café", "x" * 300, "manifest.json", "a.md"]
    site = build_catalog(tmp_path, catalog(*(dag(id, "a b>c#d", file="dags/a.py") for id in ids)))
    titles = (path.read_text().split('<h1 id="top">')[1].split("</h1>")[0] for path in site.glob("dags/*/index.html"))
    assert set(titles) == set(ids)
    assert broken_links(site) == []


def test_real_files_become_pages(tmp_path):
    site = mkdocs_build(tmp_path, files={"dags/sales.py": dag_file("sales"), "dags/bad.py": "import airflow\nDAG(("})
    assert "task-load_orders" in Document(site / "dags/sales/index.html").ids
    assert "dags/bad.py:2" in Document(site / "dags/-/health/index.html").text


@pytest.mark.parametrize("nav", [None, ["index.md"], ["index.md", {"Data": [{"Pipelines": "dags/"}]}]])
def test_only_the_catalogs_tabs_join_the_nav(tmp_path, nav):
    menu = nav_of(build_catalog(tmp_path, PLATFORM, files=HOME, nav=nav) / "index.html")
    assert menu.count('href="dags/') == 7
    assert all(f'href="dags/{address}"' in menu for address in ("", "-/start/", "-/health/"))
    assert ("Pipelines" if nav and nav[1:] else "DAGs") in menu


def test_a_written_nav_may_name_any_page(tmp_path):
    nav = ["index.md", {"The loader": "dags/ingest.md"}, "dags/-/health.md"]
    menu = nav_of(build_catalog(tmp_path, PLATFORM, files=HOME, nav=nav) / "index.html")
    assert "The loader" in menu
    assert menu.count("Health") == 1
    assert "Lineage" not in menu


def test_the_home_page_is_the_users_if_there_is_one(tmp_path):
    assert "Reading order" in Document(build_catalog(tmp_path, PLATFORM) / "index.html").text
    home = Document(build_catalog(tmp_path, PLATFORM, files={"docs/README.md": "# Welcome"}) / "index.html")
    assert "Welcome" in home.text
    assert "Reading order" not in home.text


def test_a_hand_written_page_is_not_replaced(tmp_path, caplog):
    site = build_catalog(tmp_path, PLATFORM, files={"docs/dags/ingest/index.md": "Mine"}, strict=False)
    assert "Mine" in Document(site / "dags/ingest/index.html").text
    assert "dags/ingest/index.md has the address of the generated page 'ingest'" in caplog.text


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"dags": "dagz"}, "dagz does not exist"),
        ({}, "it is empty"),
        ({"show_sources": True}, "show_source"),
        ({"prefix": "../up"}, "`prefix` must be a plain path"),
        ({"airflow_url": "javascript:alert(1)"}, "`airflow_url` must start with https://"),
        ({"templates": "docs"}, "holds no .html file"),
    ],
)
def test_a_message_names_the_cause(tmp_path, caplog, block, message):
    assert message in failure(caplog, mkdocs_build, tmp_path, block)


def test_findings_fail_the_build_only_with_fail_on(tmp_path, caplog):
    build_catalog(tmp_path, PLATFORM)
    text = failure(caplog, build_catalog, tmp_path, PLATFORM, {"fail_on": "error"}, strict=False)
    assert "dags/cleanup.py:3: cycle" in text
    assert "unresolved" not in text


GUIDE = """
    [The loader](dag:ingest), [](dag:ingest#eu.load_orders), [by path](../dags/marts.md#task-build)
    and `[code](dag:none)`.

    ![](dag:ingest)

    ![](dag:marts)

    ![](dag-tasks:marts)
"""


@pytest.mark.parametrize("directory_urls", [True, False])
def test_hand_written_pages_link_and_embed(tmp_path, directory_urls):
    config = {"use_directory_urls": directory_urls, "validation": {"anchors": "warn"}}
    site = build_catalog(tmp_path, PLATFORM, files={"docs/guides/a.md": GUIDE}, **config)
    guide = Document(site / ("guides/a/index.html" if directory_urls else "guides/a.html"))
    assert "The loader, eu.load_orders, by path and [code](dag:none)." in guide.text
    ingest = "../../dags/ingest/" if directory_urls else "../dags/ingest.html"
    assert f"{ingest}#task-eu.load_orders" in guide.values("href")
    assert guide.values("class").count("dg-viewer") == 2
    assert "Runs after" in guide.text
    assert len(guide.ids) == len(set(guide.ids))
    assert broken_links(site) == []
    assert not any("all_success" in text for text in search_index(site).values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a](dag:ingets)", "index.md refers to `dag:ingets`, but no DAG has that id. Did you mean `ingest`?"),
        ("[a](dag:marts#tset)", "marts has no task `tset`. Did you mean `test`?"),
        ("![](dag-tasks:gone)", "no DAG has that id"),
        ("[a](dags/marts.md#task-gone)", "does not contain an anchor '#task-gone'"),
    ],
)
def test_a_wrong_id_is_a_warning(tmp_path, caplog, text, message):
    options = {"files": {"docs/index.md": text}, "validation": {"anchors": "warn"}}
    assert message in failure(caplog, build_catalog, tmp_path, PLATFORM, **options)


def test_one_block_can_be_overridden_and_edits_reach_a_warm_build(tmp_path):
    for word in ("Runbook", "Pager"):
        template = (
            f'{{% extends "dagdocs/dag.html" %}}{{% block more_facts %}}{word} of {{{{ dag.id }}}}{{% endblock %}}'
        )
        site = build_catalog(tmp_path, PLATFORM, {"templates": "t"}, {"t/dag.html": template.encode("utf-8-sig")})
        text = Document(site / "dags/ingest/index.html").text
        assert f"{word} of ingest" in text
        assert "Runs after" in text


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("a\n{{ dag.nope }}", "templates/dag.html, line 2 failed: UndefinedError"),
        ("{% if %}", "templates/dag.html, line 1 failed: TemplateSyntaxError"),
        ('{% extends "dag.html" %}', 'Write {% extends "dagdocs/dag.html" %}'),
    ],
)
def test_a_broken_template_is_named(tmp_path, caplog, template, message):
    assert message in failure(caplog, build_catalog, tmp_path, PLATFORM, {"templates": "t"}, {"t/dag.html": template})


def test_a_warm_build_renders_only_what_changed_and_equals_a_cold_one(tmp_path):
    def contents(site):
        return {path.relative_to(site): path.read_bytes() for path in (site / "dags").rglob("*") if path.is_file()}

    files = {f"dags/{id}.py": dag_file(id) for id in "abc"}
    mkdocs_build(tmp_path, files=files)
    cache = tmp_path / ".dagdocs_cache/pages"
    before = set(cache.iterdir())
    files["dags/a.py"] = dag_file("a", "max_active_runs=7")
    warm = contents(mkdocs_build(tmp_path, files=files))
    assert len(set(cache.iterdir()) - before) == 1
    assert warm == contents(mkdocs_build(tmp_path, {"cache": False, "workers": 1}, files))


@pytest.mark.parametrize("directory_urls", [True, False])
def test_sharing_the_themes_frame_changes_no_byte(tmp_path, directory_urls):
    features = ["navigation.footer", "navigation.path", "navigation.tabs", "content.action.edit", "toc.integrate"]
    config = {"site_url": "https://example.com/a/", "repo_url": "https://git.example.com/a", "edit_uri": "edit/"}
    config |= {"nav": ["index.md", {"Data": ["dags/index.md", "dags/marts.md"]}], "use_directory_urls": directory_urls}

    def pages(**theme):
        theme |= {"name": "material", "features": features}
        with mock.patch("dagdocs.plugin.share_frame", wraps=share_frame) as sharing:
            site = build_catalog(tmp_path, PLATFORM, files=HOME | {"custom/.keep": ""}, theme=theme, **config)
        assert sharing.called == ("custom_dir" not in theme)
        return {path: path.read_text() for path in site.rglob("*.html")}

    assert pages() == pages(custom_dir="custom")


def test_a_page_that_cannot_be_made_does_not_stop_the_others(tmp_path, caplog):
    site = build_catalog(tmp_path, catalog(dag("odd", task("a", timeout="soon")), dag("good", "a>b")), strict=False)
    assert "The page of 'odd' could not be made (TypeError at" in caplog.text
    assert "could not be made" in Document(site / "dags/odd/index.html").text
    assert "task-a" in Document(site / "dags/good/index.html").ids


def test_damaged_cache_entries_are_made_again(tmp_path):
    page = build_catalog(tmp_path, PLATFORM) / "dags/ingest/index.html"
    cold = page.read_text()
    for entry in (tmp_path / ".dagdocs_cache/pages").iterdir():
        entry.write_text('["", "damaged"]')
    build_catalog(tmp_path, PLATFORM)
    assert page.read_text() == cold


def test_each_language_of_a_translated_site_gets_the_catalog(tmp_path):
    languages = [{"locale": "en", "name": "English", "default": True}, {"locale": "fr", "name": "Français"}]
    plugins = ["search", {"i18n": {"languages": languages}}, {"dagdocs": {"dags": "dags"}}]
    files = {"docs/index.md": "# Home\n[it](dag:ingest)", "docs/index.fr.md": "# Accueil\n[lui](dag:ingest)"}
    site = build_catalog(tmp_path, PLATFORM, files=files, plugins=plugins, site_url="http://site/sub/")
    assert '<html lang="en"' in Document(site / "dags/ingest/index.html").html
    assert '<html lang="fr"' in Document(site / "fr/dags/ingest/index.html").html
    french = Document(site / "fr/index.html")
    assert {"dags/", "dags/ingest/"} <= set(french.values("href"))
    assert sum("dagdocs.js" in source for source in french.values("src")) == 1


@pytest.mark.parametrize(
    ("embed", "warning", "reasons"),
    [
        ("dag:cleanup", "Airflow would refuse this file", "dags/cleanup/#findings"),
        ("dag-tasks:report", "The graph depends on the Variable env.", "dags/report/#findings"),
    ],
)
def test_an_embed_warns_as_its_page_does(tmp_path, embed, warning, reasons):
    home = Document(build_catalog(tmp_path, PLATFORM, files={"docs/index.md": f"![]({embed})"}) / "index.html")
    assert warning in home.text
    assert reasons in home.values("href")


def test_a_blogs_excerpt_links_and_embeds(tmp_path):
    post = "---\ndate: 2026-01-02\n---\n# News\n[It](dag:ingest#wait)\n\n![](dag:marts)\n\n<!-- more -->\nThe rest."
    plugins = ["search", "blog", {"dagdocs": {"dags": "dags"}}]
    site = build_catalog(tmp_path, PLATFORM, files=HOME | {"docs/blog/posts/a.md": post}, plugins=plugins)
    blog = Document(site / "blog/index.html")
    assert "../dags/ingest/#task-wait" in blog.values("href")
    assert "dg-viewer" in blog.values("class")
    assert '="dag:' not in blog.html
    assert broken_links(site) == []


def test_the_export_of_a_run_is_not_copied_into_the_site(tmp_path):
    export = '[{"dag_id": "sales", "task_id": "start", "state": "failed", "hostname": "worker-7"}]'
    files = {"dags/sales.py": dag_file("sales"), "docs/runs/monday.json": export, "docs/prices.json": "[]"}
    site = mkdocs_build(tmp_path, {"runs": "docs/runs"}, files)
    assert "failed (1)" in Document(site / "dags/sales/index.html").text
    assert not (site / "runs/monday.json").exists()
    assert (site / "prices.json").exists()
