"""Markup in any text of the repository stays text."""

import json

from dagdocs.model import (
    Argument,
    Asset,
    AssetCondition,
    Edge,
    Finding,
    Group,
    Link,
    Place,
    Schedule,
    Unknown,
)
from tests.builders import catalog, dag, task, write
from tests.site.sites import Document, broken_links, build_catalog, dagdocs, mkdocs_build, reading_of

X = '</title></script></template>"\' planted=1><planted>{{ 7*7 }}\n\n--8<-- "secret.txt"\n```\n'
ASSET = Asset(X, f"s3://{X}")
ARGUMENTS = (Argument(X, X), Argument("a", Unknown(X)), Argument("sql", X, X), Argument(f"{X}2"))
NAMES = dict.fromkeys(["name", "operator", "group", "trigger_rule", "owner", "condition", "doc", "function", "pool"], X)
TASK = task(
    X,
    **NAMES,
    retries=Unknown(X),
    place=Place(X, 1),
    connections=(X,),
    variables=(X,),
    inlets=(ASSET,),
    outlets=(ASSET,),
    links=(Link("triggers", "other", (X,)), Link("waits", f"{X}2"), Link("calls", Unknown(X))),
    arguments=ARGUMENTS,
)
PLANTED = catalog(
    dag(
        X,
        TASK,
        Edge(X, "b", X),
        **dict.fromkeys(["title", "description", "doc", "cron", "start_date"], X),
        **dict.fromkeys(["tags", "owners", "variables", "assumptions"], (X,)),
        file='dags/"><planted>/a.py',
        schedule=Schedule("timetable", (X,), timezone=X, text=X),
        groups=(Group(X, X, doc=X),),
        parameters=ARGUMENTS,
        arguments=ARGUMENTS,
    ),
    dag(
        "other",
        task("w", links=(Link("waits", X, (X,)),)),
        schedule=Schedule("assets", assets=AssetCondition("any", (ASSET,))),
    ),
    findings=[Finding(X, "error", 'dags/"><planted>/a.py', 1, X, X, X, Place(X, 1), X, X)],
)


def assert_inert(site):
    pages = list(site.rglob("*.html"))
    assert sum("&lt;planted&gt;" in path.read_text() for path in pages) > 12
    for path in pages:
        page = Document(path)
        assert not [tag for tag, attributes in page.elements if tag == "planted" or "planted" in attributes], path
        assert "the secret" not in page.html
    assert "<planted" not in json.dumps(json.loads((site / "search/search_index.json").read_text()))


def test_through_the_plugin(tmp_path):
    block = {"repo_url": "https://git.example.com/a", "airflow_url": "https://airflow.example.com"}
    files = {"docs/index.md": "![](dag:other)\n\n![](dag-tasks:other)", "secret.txt": "the secret"}
    site = build_catalog(tmp_path, PLANTED, block, files, markdown_extensions=["pymdownx.snippets"])
    assert_inert(site)
    assert broken_links(site) == []


def test_through_an_export(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"dags/.keep": "", "secret.txt": "the secret"}))
    with reading_of(PLANTED):
        assert dagdocs("export", "dags", "-o", "docs").exit_code == 0
    assert not any("{{" in path.read_text() for path in tmp_path.glob("docs/**/*.md"))
    extensions = ["pymdownx.snippets", "pymdownx.superfences", "md_in_html", "attr_list"]
    site = mkdocs_build(tmp_path, plugins=["search"], markdown_extensions=extensions)
    assert_inert(site)
    assert broken_links(site) == []
