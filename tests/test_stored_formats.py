"""What release 0.1.0 stored opens whole.

That release wrote the two files, in `repository/`, with `dagdocs scan --json` and `dagdocs lint --write-baseline`.
Never make them anew, and never edit the repository.
"""

import json
import shutil
from pathlib import Path

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner

from dagdocs import manifest
from dagdocs.cli import main
from dagdocs.lint import baseline

STORED = Path(__file__).parent / "fixtures/release-0.1.0"
MANIFEST, BASELINE = STORED / "manifest.json", STORED / "baseline.json"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "repository", tmp_path / "repository"))
    return lambda *arguments: json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, json.dumps(value)


def test_every_key_and_value_of_the_manifest_survives():
    stored = json.loads(MANIFEST.read_bytes())
    jsonschema.validate(stored, manifest.schema())
    written = json.loads(manifest.dumps(manifest.load(MANIFEST)))
    separate = [each for finding in written["findings"] for each in (finding, *finding.pop("also", ()))]
    kept = [{key: value for key, value in each.items() if key != "dags"} for each in separate]
    assert sorted(kept, key=repr) == sorted(stored.pop("findings"), key=repr)
    assert set(leaves(stored)) - set(leaves(written)) == set()


def test_every_entry_of_the_baseline_survives():
    assert msgspec.to_builtins(baseline.read(BASELINE)) == json.loads(BASELINE.read_bytes())["findings"]


def test_the_baseline_accepts_all_that_it_accepted(run):
    """A later release may find faults of other kinds, or in other tasks."""

    def accepted_subjects_among(merged):
        findings = [each for finding in merged for each in (finding, *finding.get("also", ()))]
        subjects = {(each["file"], each["rule"], each.get("dag"), each.get("task")) for each in findings}
        return subjects & {entry.subject for entry in baseline.read(BASELINE)}

    assert len(accepted_subjects_among(run("lint", "--format=json")["findings"])) > 40
    assert accepted_subjects_among(run("lint", "--format=json", f"--baseline={BASELINE}")["findings"]) == set()


def test_the_unchanged_repository_does_not_differ_from_its_manifest(run):
    assert run("diff", f"--base={MANIFEST}", "--format=json")["dags"] == []
    Path("dags/orders.py").write_text(Path("dags/orders.py").read_text("utf-8").replace("0 6 ", "0 7 "), "utf-8")
    assert len(run("diff", f"--base={MANIFEST}", "--format=json")["dags"]) == 1
