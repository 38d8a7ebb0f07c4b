import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import pytest
import yaml

from dagdocs.cli import workflows
from dagdocs.cli.workflows import origin
from dagdocs.diff.markdown import MARKER
from dagdocs.errors import UserError
from dagdocs.sources.git import GitRepository
from tests.cli.workflows.github import PAGES, GitHub
from tests.repositories import Repo, dag_file

pytestmark = pytest.mark.slow

SOURCE = "dagdocs @ git+https://example.com/team/dagdocs@0123abc"
OPTIONS = {"config": "mkdocs.yml", "source": SOURCE, "branches": ["main"], "python": "3.12", "submodules": False}
CONFIG = """
    site_name: Pipelines
    use_directory_urls: false
    theme: {name: material, font: false}
    plugins:
      - search
      - dagdocs:
          dags: dags
          workers: 1
"""


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def test_actionlint_passes(repo):
    need("actionlint")
    odd = OPTIONS | {"config": "my docs/it's $HOME.yml", "source": "", "submodules": True}
    for options in (OPTIONS, odd):
        repo.write({f".github/workflows/{name}": text for name, text in workflows.render(**options).items()})
        done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("name", workflows.NAMES)
def test_what_may_write_runs_nothing_from_the_repository(name):
    workflow = yaml.safe_load(workflows.render(**OPTIONS)[name])
    assert workflow["permissions"] == {}
    assert set(workflow[True]) <= {"push", "workflow_dispatch", "pull_request"}
    for job in workflow["jobs"].values():
        scripts = "".join(step.get("run", "") for step in job["steps"])
        assert "${{" not in scripts
        if "write" in job["permissions"].values():
            assert {step["uses"].partition("@")[0] for step in job["steps"] if "uses" in step} <= {
                "actions/download-artifact"
            }
            assert not any(program in scripts for program in ("pip ", "mkdocs ", "dagdocs diff", "dagdocs build"))


def test_this_project_uses_the_same_workflows():
    folder = Path(__file__).parents[3] / ".github" / "workflows"
    expected = workflows.render(**OPTIONS | {"source": "."})
    assert {name: (folder / name).read_text() for name in expected} == expected


def test_workflows_go_to_the_top_of_the_repository(repo, tmp_path):
    repo.git("checkout", "-b", "trunk")
    repo.commit({"etl/dags/a.py": ""})
    clone = repo.clone(tmp_path / "clone")
    workflow = yaml.safe_load(
        workflows.files(clone.path / "etl/mkdocs.yml")[clone.path / ".github/workflows/dagdocs-publish.yml"]
    )
    assert workflow[True]["push"]["branches"] == ["trunk"]
    assert workflow["env"]["DAGDOCS_CONFIG"] == "etl/mkdocs.yml"
    assert "usually public" in workflows.next_steps(clone.path / "mkdocs.yml")


def test_a_name_cannot_become_an_expression():
    with pytest.raises(UserError, match="expression"):
        workflows.render(**OPTIONS | {"config": "${{ github.token }}/mkdocs.yml"})


GIT = {"vcs_info": {"vcs": "git", "commit_id": "0123abc"}}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"url": "https://user:hunter2@example.com/team/dagdocs", **GIT}, SOURCE),
        ({"url": "ssh://git@example.com:22/team/dagdocs", **GIT, "subdirectory": "py"}, f"{SOURCE}#subdirectory=py"),
        ({"url": "https://example.com/dagdocs.whl?token=hunter2"}, "dagdocs @ https://example.com/dagdocs.whl"),
        ({"url": "file:///nowhere/dagdocs"}, None),
        ({}, None),
    ],
)
def test_dagdocs_comes_from_where_it_came_from(repo, record, expected):
    assert origin.requirement(record, GitRepository(repo.path)) == expected


def test_a_folder_is_named_so_that_another_machine_finds_it(repo, tmp_path):
    def requirement(path):
        return origin.requirement({"url": path.as_uri(), "dir_info": {}}, GitRepository(repo.path))

    repo.commit({"tools/dag docs/pyproject.toml": ""})
    repo.write({"untracked/pyproject.toml": ""})
    assert requirement(repo.path / "tools/dag docs") == "./tools/dag docs"
    assert requirement(repo.path / "untracked") is None

    clone = Repo.init(tmp_path / "dagdocs")
    commit = clone.commit({"pyproject.toml": ""})
    clone.git("remote", "add", "origin", str(tmp_path / "bare"))
    assert requirement(clone.path) is None
    clone.git("remote", "set-url", "origin", "git@example.com:team/dagdocs")
    assert requirement(clone.path) == SOURCE.replace("0123abc", commit)


@pytest.fixture
def github(repo, tmp_path):
    need("jq")
    github = GitHub(tmp_path / "github")
    repo.write({f".github/workflows/{name}": text for name, text in workflows.render(**OPTIONS).items()})
    repo.commit({"mkdocs.yml": CONFIG, "docs/about.md": "# About", "dags/sales.py": dag_file("sales")})
    repo.git("remote", "add", "origin", str(github.remote.path))
    repo.git("push", "origin", "main")
    return github


def propose(repo, number, files, start="main"):
    repo.git("checkout", "--detach", start)
    head = repo.commit(files)
    repo.git("checkout", "--detach", "main")
    repo.git("merge", "--no-ff", "--no-edit", head)
    repo.git("push", "--force", "origin", f"{head}:refs/pull/{number}/head", f"HEAD:refs/pull/{number}/merge")


def assert_passes(run):
    assert set(run.results.values()) == {"success"}, run.log


def test_publish_two_previews_an_update_and_a_clean_up(repo, github):
    published = github.push().run()
    assert_passes(published)
    assert f"pip install {SOURCE}" in published.log
    main_page = github.published("dags/sales.html")
    assert {".nojekyll", "about.html"} <= github.listing()

    stranger = {"id": 0, "pull": 1, "user": {"login": "someone"}, "body": MARKER}
    github.state |= {"comments": [stranger]}
    propose(repo, 1, {"dags/first.py": dag_file("first")})
    propose(repo, 2, {"dags/second.py": dag_file("second")})
    first, second = github.pull_request(1, "opened").run(), github.pull_request(2, "opened").run("build")
    assert_passes(first)

    # Another run pushes between this one's fetch and its push.
    race = github.remote.path / "hooks" / "pre-receive"
    other = repo.clone(github.folder / "other")
    other.git("fetch", str(github.remote.path), "gh-pages")
    other.git("checkout", "FETCH_HEAD")
    other.commit({"CNAME": "docs.example.com"})
    other.git("push", str(github.remote.path), "HEAD:refs/other/racing")
    race.write_text(
        '#!/bin/sh\nrm "$0"\nenv -u GIT_QUARANTINE_PATH git update-ref refs/heads/gh-pages refs/other/racing\n'
    )
    race.chmod(0o755)
    assert_passes(second.run("publish"))
    assert "rejected" in second.log
    assert github.listing("pr-preview") == {"pr-1", "pr-2"}
    assert "1 DAG added" in github.published("pr-preview/pr-2/index.html")

    propose(repo, 1, {"dags/third.py": dag_file("third"), "dags/broken.py": "from airflow import DAG\nDAG("})
    update = github.pull_request(1, "synchronize").run()
    assert update.results == {"build": "failure", "publish": "success"}, update.log
    assert "::error file=dags/broken.py,line=2," in update.log
    first.run("publish")  # an old run, started again
    assert {"first", "third"} & github.listing("pr-preview/pr-1/dags") == {"third"}
    untouched, ours = (comment for comment in github.state["comments"] if comment["pull"] == 1)
    assert untouched == stranger
    assert f"{PAGES}pr-preview/pr-1/dags/third/" in ours["body"]
    assert "first" not in ours["body"]

    assert_passes(github.pull_request(1, "closed").run())
    update.run("publish")
    assert github.listing("pr-preview") == {"pr-2"}
    assert github.published("dags/sales.html") == main_page

    assert_passes(published.run("publish"))
    assert github.listing("pr-preview") == {"pr-2"}
    github.set_pull(2, "closed")  # with a conflict, so that no workflow ran
    assert_passes(published.run("publish"))
    assert {"CNAME", "pr-preview"} & github.listing() == {"CNAME"}
    assert github.state["builds"] == 6


def test_a_fork_gets_a_summary_and_a_download_made_with_the_base_settings(repo, github, tmp_path):
    github.state |= {"pages": None}
    mark = tmp_path / "hook-ran"
    own_settings = CONFIG + "          exclude: [extra]\n    hooks: [hook.py]\n"
    propose(
        repo,
        3,
        {"mkdocs.yml": own_settings, "hook.py": f"open({str(mark)!r}, 'w')", "dags/extra.py": dag_file("extra")},
    )
    run = github.pull_request(3, "opened", source="someone/pipelines").run()
    assert run.results == {"build": "success"}, run.log
    assert "`extra`" in run.summary
    assert "1 DAG added" in (run.folder / "dagdocs-site/index.html").read_text()
    assert not mark.exists()
    assert github.pull_request(3, "closed", source="someone/pipelines").run().results == {}
    assert (github.state["comments"], github.remote.git("branch", "--list", "gh-pages")) == ([], "")


def test_no_change_gives_no_preview_and_no_new_comment(repo, github):
    propose(repo, 1, {"notes.txt": "Nothing reads this."})
    assert_passes(github.pull_request(1, "opened").run())
    assert (github.state["comments"], github.remote.git("branch", "--list", "gh-pages")) == ([], "")

    propose(repo, 1, {"dags/extra.py": dag_file("extra")})
    assert_passes(github.pull_request(1, "synchronize").run())
    assert github.listing("pr-preview") == {"pr-1"}
    propose(repo, 1, {"notes.txt": "The DAG is gone again."})
    assert_passes(github.pull_request(1, "synchronize").run())
    [comment] = github.state["comments"]
    assert "No DAG changes" in comment["body"]
    assert PAGES not in comment["body"]
    assert "pr-preview" not in github.listing()


@pytest.mark.parametrize("obstacle", ["build", "push", "pages"])
def test_the_comment_does_not_link_to_a_preview_that_is_not_there(repo, github, obstacle):
    config = CONFIG + ("    hooks: [absent.py]\n" if obstacle == "build" else "")
    propose(repo, 1, {"dags/extra.py": dag_file("extra"), "mkdocs.yml": config})
    if obstacle == "pages":
        github.state |= {"pages": None}
    if obstacle == "push":
        for script, status in ((github.remote.path / "hooks/pre-receive", 1), (github.folder / "bin/sleep", 0)):
            script.write_text(f"#!/bin/sh\nexit {status}\n")
            script.chmod(0o755)
    github.pull_request(1, "opened").run()
    [comment] = github.state["comments"]
    assert "`extra`" in comment["body"]
    assert "pr-preview" not in comment["body"]


PREVIEW = "pr-preview/pr-1"
WAITS = "ExternalTaskSensor(task_id='wait', external_dag_id='sales', external_task_id='run')"
EDITED = dag_file("sales", "BashOperator(task_id='run', bash_command='true', retries=3)")
ABOUT = "[page](dags/café.md#task-run), [mention](dag:report), [data](dags/manifest.json)"


def deployed(github):
    return github.remote.clone(github.folder / "www", "--branch=gh-pages").path


def links(site):
    """Every address in the preview's pages, its search and its list for agents."""
    for file in (site / PREVIEW).rglob("*.html"):
        here = PAGES + file.relative_to(site).as_posix()
        found = re.findall(r'\b(?:href|src|action)="([^"]*)"', file.read_text())
        yield from (urljoin(here, unescape(url)) for url in found if file.name != "404.html")
    search = json.loads((site / PREVIEW / "search/search_index.json").read_text())
    listed = re.findall(r"\]\((.*?)\)", (site / PREVIEW / "llms.txt").read_text())
    yield from (f"{PAGES}{PREVIEW}/{url}" for url in [*listed, *(each["location"] for each in search["docs"])])


def is_dead(site, url):
    file = site / unquote(urlsplit(urldefrag(url).url.removeprefix(PAGES)).path)
    return not (file.is_file() or (file / "index.html").is_file())


@pytest.mark.parametrize("published", ["report/", "report.html", None])
def test_unchanged_pages_are_left_to_the_published_site_and_no_link_is_dead(repo, github, published):
    config = CONFIG.replace("false\n", "true\n    strict: true\n") if published == "report/" else CONFIG
    others = {"dags/report.py": dag_file("report", WAITS), "dags/cafe.py": dag_file("café")}
    repo.commit({"mkdocs.yml": config, "docs/about.md": ABOUT, **others})
    repo.git("push", "origin", "main")
    if published:
        assert_passes(github.push().run())
    repo.commit({"dags/unpublished.py": dag_file("unpublished")})
    repo.git("push", "origin", "main")
    propose(repo, 1, {"dags/sales.py": EDITED})
    assert_passes(github.pull_request(1, "opened").run())

    site = deployed(github)
    pages = {id: (site / PREVIEW / "dags" / id / "index.html").read_text() for id in ("report", "café")}
    manifest = json.loads((site / PREVIEW / "dags/manifest.json").read_text())
    held = {dag["id"] for dag in manifest["dags"]}
    assert all("<svg" in (site / PREVIEW / "dags" / id / "index.html").read_text() for id in held)
    if published:
        assert held == {"sales", "unpublished"}
        assert f'href="../../../../dags/{published}"' in pages["report"]
        assert all(len(page) < 400 for page in pages.values())
        assert not [*(site / PREVIEW).rglob("*.map"), *(site / PREVIEW).rglob("lunr")]
    else:
        assert held == {"sales", "unpublished", "report", "café"}

    [comment] = github.state["comments"]
    in_comment = re.findall(r"\]\((http.*?)\)", comment["body"])
    assert f"{PAGES}{PREVIEW}/dags/report/" in in_comment
    ours = {url for url in (*links(site), *in_comment) if url.startswith(PAGES)}
    assert len(ours) > 30
    assert [url for url in ours if is_dead(site, url)] == []


def test_a_forks_download_stays_whole(repo, github):
    assert_passes(github.push().run())
    propose(repo, 1, {"dags/extra.py": dag_file("extra")})
    run = github.pull_request(1, "opened", source="someone/pipelines").run()
    assert "<svg" in (run.folder / "dagdocs-site/dags/sales.html").read_text()


def overtake(repo):
    """Main gains a DAG and three lines at the top of sales.py. Gives where it stood before."""
    start, sales = repo.git("rev-parse", "main"), (repo.path / "dags/sales.py").read_text()
    repo.commit({"dags/sales.py": "# one\n# two\n# three\n" + sales, "dags/theirs.py": dag_file("theirs")})
    repo.git("push", "origin", "main")
    return start, sales


def test_annotations_stand_on_the_lines_of_the_head(repo, github):
    start, sales = overtake(repo)
    broken = sales.rstrip() + "\nmisspelled\n"
    propose(repo, 1, {"dags/sales.py": broken}, start)
    run = github.pull_request(1, "opened").run("build")
    assert f"::error file=dags/sales.py,line={len(broken.splitlines())}," in run.log


@pytest.mark.parametrize("merged_results", [True, False])
def test_the_manuals_gitlab_job_reports_only_the_merge_request(repo, github, merged_results):
    guide = (Path(__file__).parents[3] / "docs/guides/publishing.md").read_text()
    script = yaml.safe_load(re.search(r"```yaml\n(default:.*?)```", guide, re.S)[1])["review"]["script"]
    start, _ = overtake(repo)
    propose(repo, 1, {"dags/ours.py": dag_file("ours")}, start)
    if not merged_results:
        repo.git("checkout", "HEAD^2")
    environment = os.environ | {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": start,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": repo.git("rev-parse", "main") if merged_results else "",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
    }
    report = subprocess.check_output(["bash", "-ec", "\n".join(script)], cwd=repo.path, env=environment, text=True)
    assert "`ours`" in report
    assert "theirs" not in report
