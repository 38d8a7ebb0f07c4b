"""READMEs, their images and CODEOWNERS, from real files to the site."""

import base64
import re

import pytest

from dagdocs.site.code_owners import CodeOwners
from tests.site.sites import Document, broken_links, dag_file, mkdocs_build

PNG = b"\x89PNG\r\n\x1a\n" + b"pixels"
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><!-- a remark --><text>password=hunter2hunter2</text></svg>'
FILES = {
    "README.md": "# The platform\r\nAll of it.\r\n\r\n![Plan](art/the%20plan.png)".encode("utf-8-sig"),
    ".github/CODEOWNERS": "* @acme/all\r\n/dags/sales/ @acme/sales # not @nobody\r\n".encode("utf-8-sig"),
    "art/the plan.png": PNG,
    "art/unused.png": PNG + b"2",
    "dags/sales/Readme.md": "Ask first. token=Zx81kQ0pLm4Rt7Vw2 ![](flow.svg) ![Fake](fake.png) ![Out](../../../a.png)",
    "dags/sales/flow.svg": SVG,
    "dags/sales/fake.png": "not an image",
    "dags/sales/orders.py": dag_file("orders", 'doc_md="![Plan](/art/the%20plan.png) `![](../../art/unused.png)`"'),
    "dags/sales/named.py": dag_file("named", 'default_args={"owner": "ana"}'),
    "dags/many/README.md": "Shared words.",
    **{f"dags/many/d{n}.py": dag_file(f"d{n}") for n in range(11)},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return mkdocs_build(tmp_path_factory.mktemp("docs"), files=FILES)


def everything_in(site):
    return b"".join(path.read_bytes() for path in (site / "dags").rglob("*") if path.is_file())


def test_start_here_begins_with_the_repositorys_readme(site):
    assert "Start here README.md The platform All of it." in Document(site / "dags/-/start/index.html").text
    assert broken_links(site) == []


def test_a_dag_has_the_readme_beside_it_or_a_link_if_many_share_it(site):
    assert "dags/sales/Readme.md Ask first. token=***" in Document(site / "dags/orders/index.html").text
    crowded = Document(site / "dags/d1/index.html")
    assert "Its folder is described in dags/many/README.md" in crowded.text
    assert "Shared words" not in crowded.text


def test_only_real_images_that_docs_show_are_published(site):
    assert [path.read_bytes() for path in (site / "dags/-/images").iterdir()] == [PNG]
    orders = Document(site / "dags/orders/index.html")
    plan, flow = (attributes["src"] for tag, attributes in orders.elements if tag == "img")
    assert re.fullmatch(r"\.\./\.\./dags/-/images/\w+\.png", plan)
    drawing = base64.b64decode(flow.removeprefix("data:image/svg+xml;base64,")).decode()
    assert drawing == '<svg xmlns="http://www.w3.org/2000/svg"><text>password=***</text></svg>'
    assert "[image: Fake] [image: Out]" in orders.text


def test_codeowners_stands_in_for_the_default_owner_only(site):
    assert "Owner @acme/sales by CODEOWNERS" in Document(site / "dags/orders/index.html").text
    assert "Owner ana Tasks" in Document(site / "dags/named/index.html").text
    assert "@acme/all 11 DAGs" in Document(site / "dags/-/owners/index.html").text


def test_show_readmes_keeps_readmes_and_images_out(tmp_path):
    published = everything_in(mkdocs_build(tmp_path, {"show_readmes": False}, FILES))
    assert not re.search(b"All of it|Ask first|pixels", published)


def test_nothing_about_an_excluded_dag_is_published(tmp_path, caplog):
    files = {
        "README.md": r"Mind MERGER\_PLAN.",
        "dags/README.md": "![](merger%5Fplan.png)",
        "dags/merger_plan.png": PNG,
        "dags/board/chart.png": PNG,
        "dags/board/README.md": "We buy Initech.",
        "dags/board/a.py": dag_file("merger_plan"),
        "dags/board/b.py": dag_file("minutes"),
    }
    with caplog.at_level("INFO"):
        published = everything_in(mkdocs_build(tmp_path, {"exclude": ["merger_*"]}, files))
    assert not re.search(b"(?i)merger|Initech|pixels", published)
    assert "Left out because of what is excluded: " in caplog.text
    files["dags/README.md"] = "Kept. ![](board/chart.png)"
    published = everything_in(mkdocs_build(tmp_path, {"exclude": ["merger_*"]}, files))
    assert b"Kept." in published
    assert b"pixels" not in published


@pytest.mark.parametrize(
    ("rules", "owners"),
    [
        ("* @all\n*.py @python", ["@python"]),
        ("*.py @python\n* @all", ["@all"]),
        ("* @all\n/dags/", []),
        ("dags/* @shallow", []),
        ("dags/sales\\ eu/* @near ana@example.com", ["@near", "ana@example.com"]),
        ("/sales* @top", []),
        ("**/load.py @deep\n[unclosed @x", ["@deep"]),
        ("* @all\n[Data][2] @data\ndags/\n^[Docs] @docs\n*.md", ["@all", "@data"]),
    ],
)
def test_the_last_matching_rule_of_each_section_decides(rules, owners):
    assert list(CodeOwners(rules).of("dags/sales eu/load.py")) == owners


def test_a_table_of_contents_is_left_out(tmp_path):
    readme = "# Us\n## Table of Contents\n\n- [A](#a)\n  - [B](#b)\n- [C](#c)\n\n## A\n- [Kept](#b)\n- Too\n"
    start = Document(mkdocs_build(tmp_path, files={"README.md": readme, "dags/a.py": dag_file("a")}) / "index.html")
    assert "README.md Us A Kept Too" in start.text
