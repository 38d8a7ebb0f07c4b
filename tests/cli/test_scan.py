import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from dagdocs import manifest
from dagdocs.cli import main
from tests.builders import write

HEAD = "from airflow.sdk import DAG, Variable\nfrom airflow.providers.standard.operators.empty import EmptyOperator\n"
LOOP = HEAD + "with DAG({!r}):\n    for name in Variable.get({!r}).split(): EmptyOperator(task_id=name)"
EXAMPLES = Path(__file__).parents[2] / "docs/examples/dags"


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        write(tmp_path, files)
        return CliRunner().invoke(main, ["scan", *arguments], color=True)

    return run


def test_the_table_ends_with_the_settings_that_resolve_the_most(scan):
    files = {f"dags/{id}.py": LOOP.format(id, name) for id, name in [("a", "rare"), ("b", "tables"), ("c", "tables")]}
    result = scan(files | {"dags/broken.py": HEAD + "def ("}, "dags")
    assert result.exit_code == 0
    assert "dags/broken.py:3: import-error" in result.stdout
    assert "4 DAGs in 4 files: 3 partial, 1 failed." in result.stdout
    assert [line.split() for line in result.stdout.splitlines()[-2:]] == [
        ["2", "DAGs", "--variable", "tables=VALUE"],
        ["1", "DAG", "--variable", "rare=VALUE"],
    ]


def test_flags_override_mkdocs_yml_which_names_the_folder(scan):
    config = "plugins: [{dagdocs: {dags: flows, variables: {tables: x}}}]"
    result = scan(
        {"flows/a.py": LOOP.format("a", "tables"), "mkdocs.yml": config}, "--json", "--variable", "tables=y z"
    )
    written = json.loads(result.stdout)
    jsonschema.validate(written, manifest.schema())
    assert [task["id"] for task in written["dags"][0]["tasks"]] == ["y", "z"]
    assert result.stderr == ""


def test_terminal_escapes_stay_text(scan):
    result = scan({"dags/a\x1b[2J\n.py": HEAD + "dag = DAG('a')\nraise ValueError('\\x1b]0;title\\x07')"}, "dags")
    assert "a\\x1b[2J\\n.py" in result.stdout
    assert not any(escape in result.stdout for escape in ("\x1b[2J", "\x1b]", "\x07"))


def test_an_empty_folder_is_explained(scan):
    result = scan({"dags/notes.txt": ""}, "dags", "--json")
    assert (result.exit_code, json.loads(result.stdout)["dags"]) == (0, [])
    assert "No DAGs were found" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["dgas"], "does not exist"), (["--env", "NAME"], "NAME=VALUE"), (["--workers", "x"], "whole number")],
)
def test_wrong_usage_exits_2(scan, arguments, words):
    result = scan({"dags/a.py": ""}, *arguments)
    assert result.exit_code == 2
    assert words in result.stderr


def scan_in_a_process(method, *arguments, **options):
    script = f"import multiprocessing as m, dagdocs.cli as c; m.set_start_method({method!r}); c.main()"
    command = [sys.executable, "-c", script, "scan", EXAMPLES, "--json", "--no-cache", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


@pytest.mark.slow
def test_output_does_not_depend_on_the_machine():
    one = scan_in_a_process("fork", "--workers=1", env=os.environ | {"TZ": "UTC", "PYTHONHASHSEED": "1"})
    other = scan_in_a_process("spawn", "--workers=3", env=os.environ | {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "2"})
    assert one == other
    assert any(dag["status"] == "complete" for dag in json.loads(one)["dags"])


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar():
    ours, theirs = os.openpty()
    written = scan_in_a_process("fork", stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    assert b"Reading" in os.read(ours, 4096)
    os.close(ours)
    assert json.loads(written)["version"] == 1


def test_a_file_whose_dags_are_not_known_counts_as_a_file(scan):
    script = "from prefect import flow\nfrom mylib.flows import nightly\nnightly.serve(name='n', cron='0 1 * * *')"
    result = scan({"flows/deploy.py": script}, "flows")
    assert result.stdout.splitlines()[-1].split()[:2] == ["1", "file"]
