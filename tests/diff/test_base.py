"""Finding and reading what to compare with."""

import shutil

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from tests.repositories import Repo, dag_file

pytestmark = pytest.mark.slow


@pytest.fixture
def project(repo):
    """`feature` adds a DAG, and `main` has since added another."""
    repo.commit({"dags/old.py": dag_file("old")})
    repo.git("branch", "feature")
    repo.commit({"dags/later.py": dag_file("later")})
    repo.git("checkout", "feature")
    repo.commit({"dags/new.py": dag_file("new")})
    return repo


def kinds(diff):
    return {dag["id"]: dag["change"] for dag in diff["dags"]}


def refusal(repo, *options, **named):
    result = repo.run(*options, **named)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_the_base_is_the_merge_base_and_the_checkout_is_left_alone(project):
    (project.path / "dags/old.py").touch()
    before = snapshot(project.path)
    assert kinds(project.diff("--no-cache")) == {"new": "added"}
    assert snapshot(project.path) == before


def test_an_unfinished_merge_does_not_bring_in_the_other_branch(project):
    project.git("merge", "--no-commit", "main")
    assert kinds(project.diff()) == {"new": "added"}


@pytest.mark.parametrize("base", ["mian", "--output=written", "-h", "main..feature", "^main", "main:dags", "a b"])
def test_an_unknown_revision_is_named(project, base):
    assert f"no revision {base!r}" in refusal(project, base=base)
    assert not (project.path / "written").exists()


def test_a_branch_that_only_the_remote_has_is_suggested(project, tmp_path):
    assert "Did you mean 'origin/main'" in refusal(project.clone(tmp_path / "clone"))


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_gets_the_remedy(project, tmp_path, branches):
    clone = project.clone(tmp_path / "clone", "--depth=1", branches)
    assert "fetch-depth: 0" in refusal(clone, base="origin/main")
    assert kinds(clone.diff(base="HEAD")) == {}


def test_a_partial_clone_fetches_what_it_lacks_or_says_so(repo, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repo.commit(
        {
            "dags/a.py": dag_file("a", "from helper import N\nEmptyOperator(task_id='t', retries=N)"),
            "dags/helper.py": "N = 1",
        }
    )
    repo.commit({"dags/helper.py": "N = 2"})
    repo.git("config", "uploadpack.allowFilter", "true")
    online, offline = (repo.clone(tmp_path / name, "--filter=blob:none") for name in ("online", "offline"))
    assert kinds(online.diff(base="HEAD~")) == {"a": "changed"}
    shutil.rmtree(repo.path)
    assert "dags/helper.py" in refusal(offline, base="HEAD~")


def test_unrelated_histories(project):
    project.git("checkout", "--orphan", "fresh")
    project.commit()
    assert "shares no history" in refusal(project)


def test_a_folder_that_is_new_on_this_branch(project):
    project.write({"flows/extra.py": dag_file("extra")})
    diff = project.diff(folder="flows")
    assert kinds(diff) == {"extra": "added"}
    assert "`flows` is not in the base" in diff["notes"][0]


def test_a_folder_that_moved_is_followed(project):
    project.git("mv", "dags", "pipelines")
    assert kinds(project.diff(folder="pipelines")) == {"new": "added"}


def test_a_root_below_the_top_and_a_linked_work_tree(repo, tmp_path):
    repo.commit({"etl/dags/a.py": dag_file("a")})
    repo.git("worktree", "add", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    linked.edit("etl/dags/a.py", "'true'", "'false'")
    (dag,) = linked.diff(f"--root={linked.path / 'etl'}", folder="etl/dags")["dags"]
    assert (dag["change"], dag["file"]) == ("changed", "dags/a.py")


def test_a_hook_s_environment_does_not_mislead(project, monkeypatch):
    monkeypatch.setenv("GIT_DIR", ".git")
    assert kinds(project.diff(f"--root={project.path / 'dags'}")) == {"new": "added"}


def test_without_git_the_remedy_is_a_manifest(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "git is not installed" in refusal(project)
    shutil.rmtree(project.path / ".git")
    assert "dagdocs scan --json" in refusal(project)


@pytest.mark.parametrize("name", ["saved.json", "saved"])
def test_a_manifest_is_a_base_that_lacks_digests(project, tmp_path, monkeypatch, name):
    saved = tmp_path / name
    saved.write_text(CliRunner().invoke(main, ["scan", str(project.path / "dags"), "--json"]).stdout)
    shutil.rmtree(project.path / ".git")
    monkeypatch.setenv("PATH", "")
    project.edit("dags/old.py", "'true'", "'false'")
    project.edit("dags/new.py", "'true'", "'true', retries=4")
    diff = project.diff(base=saved)
    assert kinds(diff) == {"new": "changed"}
    assert "could not be compared" in diff["notes"][0]


def test_a_missing_or_damaged_manifest(project, tmp_path):
    assert "does not exist" in refusal(project, base=tmp_path / "saved.json")
    (tmp_path / "saved.json").write_text("{")
    assert "saved.json" in refusal(project, base=tmp_path / "saved.json")


def test_a_local_file_that_git_ignores_is_the_same_on_both_sides(repo):
    body = "for name in open(__file__.replace('sales.py', 'local.txt')):\n    EmptyOperator(task_id=name.strip())"
    repo.commit({".gitignore": "local.txt\n", "dags/sales.py": dag_file("sales", body)})
    repo.write({"dags/local.txt": "load\n"})
    diff = repo.diff()
    assert (diff["dags"], diff["findings"], diff["unexplained"]) == ([], {"new": [], "fixed": []}, [])
