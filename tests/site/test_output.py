import subprocess
import sys

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from dagdocs.errors import UserError
from dagdocs.site.output import staged
from tests.builders import write


def publish(folder, files):
    """The names of the files that had to be written."""
    with staged(folder) as stage:
        for name, text in files.items():
            stage.save(name, text.encode())
    assert {name: (folder / name).read_text() for name in files} == files
    return set(stage.written)


def test_only_what_differs_is_written_and_what_is_kept_stays_ours(tmp_path):
    files = {"a/b/same": "1", "a/c/changed": "2", "a/d/lost": "3"}
    assert publish(tmp_path, files) == set(files)
    (tmp_path / "a/d/lost").unlink()
    more = {"a/c/changed": "4", "a/e/f/new": "5", "a/e/new": "6"}
    assert publish(tmp_path, files | more) == {"a/d/lost", *more}
    publish(tmp_path, {})
    assert not (tmp_path / "a").exists()


def test_an_edited_file_is_not_taken_for_the_one_that_was_written(tmp_path):
    publish(tmp_path, {"page": "ours"})
    (tmp_path / "page").write_text("edited")
    with pytest.raises(UserError, match="changed since"):
        publish(tmp_path, {"page": "ours"})


# A real command that stops once its pages are staged, and waits to be killed.
PAUSED = """
import sys
from dagdocs.cli import main
from dagdocs.site import output

def pause(*_):
    print("staged", flush=True)
    sys.stdin.read()

output._move = pause
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["build", "export"])
def test_what_a_killed_build_left_goes_but_a_running_one_is_left_alone(tmp_path, command):
    write(tmp_path, {"dags/a.py": "from airflow import DAG\na, b = DAG('orders'), DAG('payroll')"})
    site = tmp_path / "site"
    arguments = [command, str(tmp_path / "dags"), "-o", str(site)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PAUSED, *arguments], **pipes) as build:
        assert build.stdout.readline().strip() == b"staged"
        publish(site, {})
        build.kill()
    assert list(site.rglob("payroll"))
    assert CliRunner().invoke(main, [*arguments, "--exclude=payroll"]).exit_code == 0
    assert not list(site.rglob("payroll"))
    assert [path.name for path in site.glob(".dagdocs-*")] == [".dagdocs-files.json"]


def test_a_stage_of_the_first_release_goes_and_folders_of_the_user_stay(tmp_path):
    page = '<link href="../-/dagdocs.css" rel="stylesheet">'
    own = {".dagdocs-settings/index.html": "mine", ".dagdocs-old/index.html": page, ".dagdocs-12345678": "mine"}
    write(tmp_path, own | {".dagdocs-k3_x9a0b/dags/payroll/index.html": page})
    (tmp_path / ".dagdocs-shortcut").symlink_to(".dagdocs-old")
    publish(tmp_path, {})
    assert not (tmp_path / ".dagdocs-k3_x9a0b").exists()
    assert {name: (tmp_path / name).read_text() for name in own} == own
