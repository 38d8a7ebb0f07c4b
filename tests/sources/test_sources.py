import io
import os
import pickle
import subprocess
import zipfile

import pytest

from dagdocs.sources import OUTSIDE, WorkTree, protocol
from dagdocs.sources.archives import Archives
from dagdocs.sources.recording import Recorder
from tests.builders import write


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, {"outside.txt": "no", "root/dags/a.py": "a", "root/lib/b.py": "b"}) / "root"


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def test_answers(root):
    tree = pickle.loads(pickle.dumps(WorkTree(root)))
    assert (tree.name, tree.names(""), tree.read("dags/a.py")) == ("root", ("dags", "lib"), b"a")
    assert [tree.kind(path) for path in ("", "dags", "dags/a.py")] == ["folder", "folder", "file"]
    for missing in ("x", "x/y/z", "dags/a.py/x", "a\0b", "x" * 5000, "x/" * 5000, ".env"):
        assert (tree.kind(missing), tree.read(missing), tree.names(missing), tree.withheld(missing)) == (None,) * 4


def test_nothing_outside_the_root_is_read(root):
    (root / "file").symlink_to("../outside.txt")
    (root / "up").symlink_to("..")
    (root / "relay").symlink_to("file")
    tree = WorkTree(root)
    for path in ("../outside.txt", "dags/../../outside.txt", str(root.parent / "outside.txt"), "file", "relay", "up"):
        assert (tree.read(path), tree.kind(path), tree.names(path), tree.withheld(path)) == (None, None, None, OUTSIDE)
    assert tree.withheld("up/outside.txt") == tree.withheld("up/missing") == OUTSIDE


def test_links_inside_the_root_work_and_loops_end(root):
    for link, target in {"dags/lib": "../lib", "lib/dags": "../dags", "dags/self": ".", "p": "q", "q": "p"}.items():
        (root / link).symlink_to(target)
    tree = WorkTree(root)
    assert tree.read("dags/lib/b.py") == tree.read("dags/self/self/lib/b.py") == b"b"
    assert tree.names("dags") == ("a.py", "lib")
    assert tree.names("dags/lib") == ("b.py",)
    assert tree.kind("p") is None


@pytest.mark.parametrize(
    "name", [".env", ".env.prod", "dags/Prod.ENV", ".git/config", "k/id_rsa", "k/tls.PEM", ".aws/x"]
)
def test_private_files_are_withheld_under_any_name(root, name):
    write(root, {name: "private"})
    (root / "alias.txt").symlink_to(name)
    tree = WorkTree(root)
    for path in (name, "alias.txt"):
        assert (tree.read(path), tree.kind(path)) == (None, None)
        assert tree.withheld(path)


def test_innocent_names_are_read(root):
    names = ["env.py", "environment.yml", "keys.json", "prod.env/settings.yml", ".gitignore", "id_rsa.pub"]
    tree = WorkTree(write(root, dict.fromkeys(names, "x")))
    assert {tree.read(name) for name in names} == {b"x"}


def test_large_files_and_pipes_are_withheld(root, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_SIZE", 2**20)
    write(root, {"big.json": b"0" * (2**20 + 1)})
    os.mkfifo(root / "pipe")
    assert WorkTree(root).withheld("big.json") == "it is larger than 1 MB"
    assert WorkTree(root).withheld("pipe") == "it is not a regular file"


@pytest.fixture
def repository(root):
    files = ["tracked.json", "local.json", "new.yml", "out/a.yml", "out/b.yml", "out/dags/d.py"]
    write(root, {".gitignore": "*.json\nout/\n", **dict.fromkeys(files, "x")})
    git(root, "init")
    git(root, "add", "-f", "tracked.json")
    return root


def readable(tree):
    files = ["tracked.json", "local.json", "new.yml", "out/a.yml", "out/b.yml", "out/dags/d.py"]
    return {file for file in files if tree.read(file)}


def test_only_what_is_both_ignored_and_untracked_is_withheld(repository):
    assert readable(WorkTree(repository)) == {"tracked.json", "new.yml"}
    assert WorkTree(repository).withheld("out/a.yml") == "git ignores it"


def test_ignored_paths_that_the_user_asks_for_are_read(repository):
    assert readable(WorkTree(repository, allowed=[repository / "out/a.yml"])) == {
        "tracked.json",
        "new.yml",
        "out/a.yml",
    }
    assert readable(WorkTree(repository, named=[repository / "out/dags"])) >= {"out/a.yml", "out/dags/d.py"}
    assert WorkTree(repository / "out").read("dags/d.py") == b"x"


def test_a_repository_below_the_root_keeps_its_ignored_files(repository):
    assert WorkTree(repository.parent, named=[repository / "dags"]).withheld("root/local.json") == "git ignores it"


def test_without_git_all_that_is_ignored_is_withheld(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert readable(WorkTree(repository)) == {"new.yml"}


def test_zip_members(root):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("top.py", "pkg/mod.py", ".env", "../escape.py"):
            archive.writestr(name, name)
    tree = Archives(WorkTree(write(root, {"z.zip": content.getvalue(), "bad.zip": "text", "dir.zip/x": "x"})))
    assert (tree.names("z.zip"), tree.names("z.zip/pkg"), tree.names("")[0]) == (
        (".env", "pkg", "top.py"),
        ("mod.py",),
        "bad.zip",
    )
    assert (tree.kind("z.zip"), tree.kind("z.zip/pkg")) == ("file", "folder")
    assert pickle.loads(pickle.dumps(tree)).read("z.zip/pkg/mod.py") == b"pkg/mod.py"
    assert (tree.read("z.zip/.env"), tree.read("bad.zip/x"), tree.read("dir.zip/x")) == (None, None, b"x")


@pytest.mark.parametrize(
    ("edit", "same"),
    [
        ({}, True),
        ({"lib/b.py": "other"}, True),
        ({"dags/a.py": "other"}, False),
        ({"shadow.py": ""}, False),
        ({"lib/c": ""}, False),
    ],
)
def test_recorded_answers_tell_whether_an_edit_matters(root, edit, same):
    recorder = Recorder(WorkTree(root))
    recorder.read("dags/a.py"), recorder.kind("shadow.py"), recorder.names("lib")
    assert Recorder(WorkTree(write(root, edit))).agrees(recorder.answers) is same
