import pickle
import shutil
from pathlib import Path

import pytest

from dagdocs import workers
from dagdocs.errors import UserError
from dagdocs.sources import WorkTree
from dagdocs.sources.git import GitRepository, revision
from dagdocs.sources.git.revision import GitTree
from tests.repositories import Repo


@pytest.fixture(autouse=True)
def close_git():
    yield
    revision.close()


def tree_of(root):
    repository = GitRepository.around(root, "")
    return GitTree(repository, repository.commit("HEAD"), WorkTree(root))


def answers(tree, path):
    return tree.kind(path), tree.names(path), tree.read(path), tree.withheld(path)


LINKS = {
    "to_file": "dags/a.py",
    "dags/to_folder": "../lib",
    "chained": "dags/to_folder/b.py",
    "dangling": "nowhere",
    "loop": "loop",
    "to_secret": ".env",
    "linked.pem": "dags/a.py",
    "above": "../beside.txt",
    "out_and_back": "../etl/lib",
    "far": "../../outside.txt",
    "to_root": ".",
}
FILES = {
    "dags/a.py": "a = 1",
    "lib/b.py": "b = 2",
    "lib/é \n.sql": "select",
    "empty": "",
    ".env": "A=1",
    ".ssh/config": "x",
}
PATHS = ["", "dags", "lib", "missing", "dags/a.py/x", "../beside.txt", "/etc", "dags/to_folder/b.py", "to_root/lib"]


@pytest.fixture
def nested(repo):
    """A root below the top of the repository, with every kind of link."""
    repo.write({f"etl/{name}": text for name, text in FILES.items()} | {"beside.txt": "x", "../outside.txt": "x"})
    root = repo.path / "etl"
    for name, target in (LINKS | {"absolute": root / "lib"}).items():
        (root / name).symlink_to(target)
    repo.commit()
    return root


def test_a_commit_answers_as_its_checkout_does(nested):
    paths = [*PATHS, *FILES, *LINKS, "absolute"]
    on_disk = {path: answers(WorkTree(nested), path) for path in paths}
    tree = tree_of(nested)
    shutil.rmtree(nested)
    assert {path: answers(tree, path) for path in paths} == on_disk
    assert on_disk["chained"][2] == b"b = 2"
    assert on_disk["to_secret"] == (None, None, None, "it is a dotenv file")
    assert tree.name == "etl"


def test_workers_read_through_processes_of_their_own(repo):
    files = {f"{number}.py": f"{number}" * 5000 for number in range(40)}
    repo.commit(files)
    repo.write(dict.fromkeys(files))
    tree = tree_of(repo.path)
    assert tree.read("1.py")
    expected = [text.encode() for text in files.values()]
    assert workers.run(tree.read, list(files), deadline=30, workers=3) == expected
    assert pickle.loads(pickle.dumps(tree)).read("2.py") == expected[2]


def test_line_ends_that_git_converts_are_no_difference(repo, tmp_path):
    repo.commit({"same.sql": "a\nb\n", "edited.sql": "a\n"})
    clone = repo.clone(tmp_path / "clone", "--config=core.autocrlf=true")
    clone.write({"edited.sql": b"b\r\n"})
    tree = tree_of(clone.path)
    assert tree.read("same.sql") == (clone.path / "same.sql").read_bytes() == b"a\r\nb\r\n"
    assert tree.read("edited.sql") == b"a\n"


def test_a_pointer_stands_for_the_file_that_it_was_made_from(repo):
    repo.git("config", "filter.lfs.clean", "echo version https://git-lfs.example.com; cksum")
    repo.commit({".gitattributes": "*.json filter=lfs", "same.json": "[1]", "edited.json": "[2]"})
    repo.write({"edited.json": "[3]"})
    tree = tree_of(repo.path)
    assert tree.read("same.json") == b"[1]"
    assert tree.read("edited.json") != b"[3]"


def test_data_that_has_since_been_ignored_is_withheld(repo):
    repo.commit({"accounts.json": "{}"})
    repo.git("rm", "--cached", "accounts.json")
    repo.write({".gitignore": "accounts.json"})
    assert answers(tree_of(repo.path), "accounts.json") == (None, None, None, "git ignores it")


def test_a_submodule_is_read_at_the_commit_that_the_base_names(repo, tmp_path):
    library = Repo.init(tmp_path / "library")
    library.commit({"factory.py": "old"})
    repo.git("submodule", "add", library.path.as_uri(), "vendor/library")
    repo.commit()
    Repo(repo.path / "vendor/library").commit({"factory.py": "new"})
    assert tree_of(repo.path).read("vendor/library/factory.py") == b"old"
    assert tree_of(repo.clone(tmp_path / "without").path).names("vendor/library") == ()


def test_a_missing_object_is_not_taken_for_a_missing_file(repo):
    repo.commit({"dags/a.py": "a = 1"})
    oid = repo.git("rev-parse", "HEAD:dags/a.py")
    Path(repo.path, ".git/objects", oid[:2], oid[2:]).unlink()
    assert tree_of(repo.path).read("dags/a.py") == b"a = 1"
    repo.write({"dags/a.py": "a = 2"})
    with pytest.raises(UserError, match=r"dags/a\.py.*git fetch"):
        tree_of(repo.path).read("dags/a.py")


def test_sha256_repositories_are_read(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "--object-format=sha256")
    repo.commit({"dags/a.py": "a", "dags/b.py": "b"})
    assert tree_of(tmp_path).names("dags") == ("a.py", "b.py")


def test_a_line_is_found_in_another_commit(repo):
    commit = repo.commit({"a[1].py": "a\nb\nc\nd\ne\nf\n"})
    repo.write({"a[1].py": "new\na\nd\nnew\nnew\ne\nchanged\n"})
    lines = [GitRepository(repo.path).line_in(commit, "a[1].py", line) for line in range(1, 8)]
    assert lines == [1, 1, 4, 4, 4, 5, 6]
