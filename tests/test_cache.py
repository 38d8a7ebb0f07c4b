import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from dagdocs import cache
from dagdocs.cache import Cache
from dagdocs.settings import Settings


@pytest.fixture
def settings(tmp_path):
    return Settings(dags=(tmp_path,), root=tmp_path)


@pytest.fixture
def store(settings):
    store = Cache.open(settings, "things")
    store.put("a", [1, 2])
    return store


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def test_values_come_back_typed(store, settings):
    assert Cache.open(settings, "things").get("a", tuple[int, ...]) == (1, 2)
    assert ("a" in store, "b" in store) == (True, False)
    assert store.get("b", list) is store.get("a", str) is None


def test_keys_depend_on_the_parts_and_on_the_code(store, settings, monkeypatch):
    keys = {store.key("ab", "c"), store.key("a", "bc"), store.key(b"ab", "c"), store.key("ab", "c")}
    monkeypatch.setattr(cache, "code_version", lambda: "upgraded")
    assert len(keys | {Cache.open(settings, "things").key("ab", "c")}) == 4


def test_the_code_version_follows_the_package_s_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    versions = set()
    for text in ("one", "two", "one"):
        (tmp_path / "page.html").write_text(text)
        versions.add(cache.code_version.__wrapped__())
    assert len(versions) == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-3], lambda b: b.replace(b"[1,", b"[7,"), lambda b: b"{}"]
)
def test_a_damaged_entry_is_a_miss(store, damage):
    entry = store.folder / "a"
    entry.write_bytes(damage(entry.read_bytes()))
    assert store.get("a", list) is None


def test_a_cache_that_cannot_be_written_is_no_error(settings, tmp_path):
    (tmp_path / ".dagdocs_cache").write_text("a file in the way")
    store = Cache.open(settings, "things")
    store.put("a", 1)
    store.prune()
    assert store.get("a", int) is None


def test_turned_off_it_leaves_nothing(tmp_path):
    store = Cache.open(Settings(dags=(), root=tmp_path, cache=False), "things")
    store.put("a", 1)
    assert (store.get("a", int), list(tmp_path.iterdir())) == (None, [])


def test_writers_at_once_never_show_half_an_entry(store):
    def write_and_read(number):
        store.put("a", [number] * 20_000)
        return len(set(store.get("a", list)))

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_and_read, range(40))) == {1}


def test_the_entries_used_longest_ago_go_first(store, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2 * 4096)
    for age, key in enumerate("abc"):
        store.put(key, 1)
        os.utime(store.folder / key, (age, age))
    store.get("a", int)
    store.prune()
    assert sorted(os.listdir(store.folder)) == ["a", "c"]


def test_git_ignores_it_and_a_committed_one_is_not_believed(store, settings, tmp_path):
    git(tmp_path, "init")
    assert git(tmp_path, "status", "--porcelain") == ""
    assert Cache.open(settings, "things").get("a", list) == [1, 2]
    git(tmp_path, "add", "-f", ".dagdocs_cache")
    assert Cache.open(settings, "things").get("a", list) is None


def test_a_linked_cache_is_left_alone(settings, tmp_path):
    (tmp_path / "precious").mkdir()
    (tmp_path / ".dagdocs_cache").symlink_to("precious")
    Cache.open(settings, "things").put("a", 1)
    assert not list((tmp_path / "precious").iterdir())
