import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagdocs.settings import Settings
from dagdocs.site.addresses import Addresses, slug
from dagdocs.site.forge import find_forge, web_address
from dagdocs.site.rendering import page_url

AWKWARD = [
    *["index", "Index", "index.html", "README", "manifest.json", "-", "con", "NUL.txt"],
    *["sales", "Sales", "SALES", "a/b", "a b", "a-b", "a\\b", "..", ".hidden", "dot.", "é", "e\u0301", "load_{x}"],
    *["x" * 300, "x" * 301, "売" * 100, "", "a?b#c", "%2e"],
]


@pytest.mark.parametrize("id", ["sales", "Sales_EU", "team.sales-v2", "café", "health", "_private"])
def test_an_ordinary_id_is_its_address(id):
    assert Addresses.of([id], "dags").dag(id) == f"dags/{id}"


def test_awkward_ids_stay_distinct_on_any_file_system():
    addresses = Addresses.of(AWKWARD, "dags")
    names = [addresses.dag(id).removeprefix("dags/").casefold() for id in AWKWARD]
    assert len(set(names)) == len(AWKWARD)
    assert not {"index", "index.html", "readme", "-", "manifest.json", "con"} & set(names)
    assert addresses.dag("sales") == "dags/sales"


def test_an_address_does_not_depend_on_order_or_on_unrelated_dags():
    forwards, backwards = Addresses.of(AWKWARD, "dags"), Addresses.of(["new", *reversed(AWKWARD)], "dags")
    assert [forwards.dag(id) for id in AWKWARD] == [backwards.dag(id) for id in AWKWARD]


@settings(derandomize=True, database=None)
@given(st.text())
def test_any_id_makes_one_short_safe_step(id):
    name = Addresses.of([id], "").dag(id)
    assert re.fullmatch(r"\w[\w.~-]*", name)
    assert len(name.encode()) <= 120


def test_urls_are_those_of_mkdocs():
    assert [page_url(each, True) for each in ("index", "dags/index", "dags/reindex")] == ["", "dags/", "dags/reindex/"]
    assert page_url("dags/café", False) == "dags/caf%C3%A9.html"


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://github.com/acme/dags.git", "https://github.com/acme/dags"),
        ("https://user:hunter2@github.com/acme/dags/", "https://github.com/acme/dags"),
        ("https://hunter2@git.example.com:8443/acme/dags?token=hunter2", "https://git.example.com:8443/acme/dags"),
        ("git@github.com:acme/dags.git", "https://github.com/acme/dags"),
        ("ssh://git@gitlab.example.com:2222/acme/data/dags.git", "https://gitlab.example.com/acme/data/dags"),
        ("https://user:123/hunter2@github.com/acme/dags", None),
        ("https://user:hunter2/x@github.com/acme/dags", None),
        ("/srv/git/dags.git", None),
        ("C:\\git\\dags", None),
        ("file:///srv/git/dags.git", None),
        ("", None),
    ],
)
def test_a_remote_loses_its_credentials(remote, address):
    assert web_address(remote) == address


@pytest.mark.parametrize(
    ("home", "link"),
    [
        ("https://github.com/acme/dags", "/blob/HEAD/dags/a%20b.py#L7"),
        ("https://gitlab.com/acme/dags", "/-/blob/HEAD/dags/a%20b.py#L7"),
        ("https://bitbucket.org/acme/dags", "/src/HEAD/dags/a%20b.py#lines-7"),
    ],
)
def test_source_links_follow_the_forge(tmp_path, home, link):
    assert find_forge(Settings(dags=(), root=tmp_path, repo_url=home)).url("dags/a b.py", 7) == home + link


def test_source_links_come_from_the_remote_and_start_at_the_top_of_the_checkout(tmp_path):
    (tmp_path / "airflow").mkdir()
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "remote", "add", "origin", "https://a:b@github.com/acme/all.git"], cwd=tmp_path, check=True)
    forge = find_forge(Settings(dags=(), root=tmp_path / "airflow", repo_branch="release/2"))
    assert forge.url("dags/a.py", 1) == "https://github.com/acme/all/blob/release/2/airflow/dags/a.py#L1"


def test_an_accent_does_not_split_a_word_of_an_address():
    assert slug("COR: Ocorrências").startswith("COR-Ocorrencias~")
