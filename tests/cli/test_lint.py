import json
import os
import subprocess
import sys

import pytest
from click import unstyle
from click.testing import CliRunner

from dagdocs.cli import main
from dagdocs.lint import RULES, formats
from dagdocs.model import Finding, Place

WARNING = 'with DAG("a", on_failure_callback=print): TriggerDagRunOperator(task_id="t", trigger_dag_id="gone")'
ERROR = 'with DAG("b", default_args={"email": "nobody"}): EmptyOperator(task_id="t")'
PART = "Other DAGs, and references to them and their assets, were not checked: lint the whole DAG folder."
ODD = Finding(
    "cycle", "error", "dags/a,b: 5%.py", 3, None, "x\n::stop-commands::y \x1b[2J[a](1) load_{0}", cause=Place("c.py", 1)
)


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, folder="dags": CliRunner().invoke(main, ["lint", folder, "--no-cache", *arguments])


def test_text(write_dags, lint):
    write_dags(a=WARNING)
    result = lint()
    assert result.exit_code == 0
    assert result.stdout.startswith("dags/a.py:2: warning [unknown-dag] a: `t` triggers the DAG `gone`")
    assert result.stderr == "1 warning in 1 file.\n"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], 1),
        (["--ignore", "cycle,invalid-email"], 0),
        (["--select", "unknown-dag"], 0),
        (["--select", "unknown-dag", "--fail-on", "warning"], 1),
        (["--select", "no-such-rule"], 2),
    ],
)
def test_exit_code(write_dags, lint, arguments, code):
    write_dags(a=WARNING, b=ERROR)
    assert lint(*arguments).exit_code == code


def test_an_empty_folder_passes_with_a_warning_and_empties_no_baseline(tmp_path, lint):
    (tmp_path / "dags").mkdir()
    result = lint("--format", "json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"findings": []})
    assert "No DAGs were found" in result.stderr
    assert lint("--write-baseline").exit_code == 2
    assert not (tmp_path / "dagdocs-baseline.json").exists()


@pytest.mark.parametrize(
    ("named", "warnings"),
    [
        ("dags", []),
        ("dags/a.py", [PART]),
        ("dags/common/db.py", ["No DAG was found in dags/common/db.py.", PART]),
        ("dags/common/plain.py", ["No DAG was found in dags/common/plain.py.", PART]),
        ("dags/common", ["No DAGs were found in ", PART]),
    ],
)
def test_it_says_what_it_did_not_check(tmp_path, write_dags, lint, named, warnings):
    write_dags(a=WARNING)
    (tmp_path / "dags/common").mkdir()
    (tmp_path / "dags/common/db.py").write_text("from airflow import DAG")
    (tmp_path / "dags/common/plain.py").write_text("HOST = 'db'")
    result = lint(folder=named)
    assert (result.exit_code, bool(result.stdout)) == (0, not warnings)
    for line, warning in zip(result.stderr.splitlines()[:-1], warnings, strict=True):
        assert line.startswith(f"Warning: {warning}")


def test_a_subfolder_of_any_folder_called_dags_is_a_part(tmp_path, write_dags, lint):
    write_dags(a=WARNING)
    (tmp_path / ".git").mkdir()
    (tmp_path / "airflow/dags").mkdir(parents=True)
    (tmp_path / "dags").rename(tmp_path / "airflow/dags/team")
    assert "unknown-dag" in lint(folder="airflow/dags").stdout
    result = lint(folder="airflow/dags/team")
    assert (result.stdout, PART in result.stderr) == ("", True)


@pytest.mark.parametrize("folder", ["dags", "elsewhere"])
def test_a_dag_is_not_missing_because_only_another_file_was_read(tmp_path, write_dags, lint, folder):
    write_dags(a=WARNING)
    (tmp_path / "dags").rename(tmp_path / folder)
    (tmp_path / ".git").mkdir()
    assert "unknown-dag" in lint(folder=folder).output
    assert "unknown-dag" not in lint(folder=f"{folder}/a.py").output


def test_json(write_dags, lint):
    write_dags(b=ERROR)
    [finding] = json.loads(lint("--format", "json").stdout)["findings"]
    assert finding.items() >= {"rule": "invalid-email", "level": "error", "file": "dags/b.py", "dag": "b"}.items()


def test_baseline(write_dags, lint):
    write_dags(b=ERROR)
    assert lint("--write-baseline").exit_code == 0
    write_dags(a=WARNING, b=f"# moved\n{ERROR}")
    result = lint("--baseline", "dagdocs-baseline.json")
    assert (result.exit_code, result.stderr) == (0, "1 warning in 2 files.\n")


def test_annotations_name_files_from_the_top_of_the_repository(write_dags, lint):
    subprocess.run(["git", "init", "-q"], cwd=write_dags(b=ERROR), check=True)
    assert lint("--root", "dags", "--format", "github").stdout.startswith("::error file=dags/b.py,line=2,title=invalid")
    [result] = json.loads(lint("--root", "dags", "--format", "sarif").stdout)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "dags/b.py"


def test_list_rules():
    lines = CliRunner().invoke(main, ["lint", "--list-rules"]).stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(RULES)


def test_text_cannot_become_a_workflow_command():
    [line] = formats.as_github([ODD]).splitlines()
    assert line.startswith("::error file=dags/a%2Cb%3A 5%25.py,line=3,title=cycle::x%0A::stop-commands::y")
    assert not any(line.strip().startswith("::") for line in unstyle(formats.as_text([ODD])).splitlines())


def test_text_cannot_steer_the_terminal():
    assert "\x1b[2J" not in formats.as_text([ODD])


def test_sarif_escapes_and_tells_repeats_apart():
    first, second = json.loads(formats.as_sarif([ODD, ODD], RULES))["runs"][0]["results"]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "dags/a%2Cb%3A%205%25.py"
    assert r"\[a\](1) load_{{0}}" in first["message"]["text"]
    assert first["partialFingerprints"] != second["partialFingerprints"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["lint", "scan"])
def test_a_pipe_gets_utf8_whatever_the_locale(write_dags, tmp_path, command):
    write_dags(
        a='with DAG("日报"):\n    a, b = EmptyOperator(task_id="a"), EmptyOperator(task_id="b")\n    a >> b >> a'
    )
    program = [sys.executable, "-c", "from dagdocs.cli import main; main()", command, "dags"]
    result = subprocess.run(program, capture_output=True, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"Traceback" not in result.stderr
    assert "日报" in result.stdout.decode()
