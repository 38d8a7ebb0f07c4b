"""One cause is one finding, in every output."""

import json
import re

import pytest
from click.testing import CliRunner

from dagdocs import manifest
from dagdocs.cli import main
from tests.builders import write

pytestmark = pytest.mark.slow

CONFIG = "from airflow.sdk import Variable\nA = Variable.get('a', 1)\nB = Variable.get('b', 2)\n"
DAG = """\
from airflow.sdk import DAG
from airflow.providers.standard.operators.empty import EmptyOperator
import config{comment}
with DAG("{id}", on_failure_callback=print):
    EmptyOperator(task_id="work")
"""


def dag_file(id, comment=""):
    return {f"dags/{id}.py": DAG.format(id=id, comment=comment)}


FILES = {"dags/config.py": CONFIG, **dag_file("north"), **dag_file("south"), **dag_file("west")}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES) and tmp_path)

    def invoke(command, *arguments, files=None, **block):
        config = {"site_name": "x", "plugins": [{"dagdocs": {"dags": "dags", "cache": False, **block}}]}
        write(tmp_path, {"mkdocs.yml": json.dumps(config), **(files or {})})
        return CliRunner().invoke(main, [command, *arguments], catch_exceptions=False)

    return invoke


def findings(result):
    return json.loads(result.stdout)["findings"]


def test_text_shows_the_cause_with_its_lines_and_dags(run):
    result = run("lint")
    assert result.stdout.splitlines() == [
        'dags/config.py:2: warning [parse-time-io] `Variable.get("a")` runs each time the file is parsed.',
        "  | Also at dags/config.py:3.",
        "  | It touches 3 DAGs: `north`, `south`, `west`.",
    ]
    assert result.stderr.startswith("1 warning in")
    assert "lists 1 warning." in run("scan").stdout


@pytest.mark.parametrize("command", [("lint", "--format=json"), ("scan", "--json")])
def test_json_keeps_every_place(run, command):
    [found] = findings(run(*command))
    assert (found["file"], found["dag"], found["dags"]) == ("dags/north.py", "north", ["north", "south", "west"])
    assert len({(each["dag"], each["cause"]["line"]) for each in [found, *found["also"]]}) == 6


def test_a_manifest_opens_with_a_finding_for_each_place(run):
    catalog = manifest.loads(run("scan", "--json").stdout)
    assert [len(catalog.findings_of(dag)) for dag in catalog.dags] == [2, 2, 2]


def test_annotations_stand_at_the_cause_and_outlast_new_dags(run):
    assert re.fullmatch("::warning file=dags/config.py,line=2,.*\n", run("lint", "--format=github").stdout)
    [before] = json.loads(run("lint", "--format=sarif").stdout)["runs"][0]["results"]
    [after] = json.loads(run("lint", "--format=sarif", files=dag_file("east")).stdout)["runs"][0]["results"]
    assert before["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "dags/config.py"
    assert before["partialFingerprints"] == after["partialFingerprints"]


@pytest.mark.parametrize(
    "choice",
    [
        {"files": dag_file("north", "  # dagdocs: ignore[parse-time-io]")},
        {"lint": {"per_path": {"north.py": {"parse-time-io": "off"}}}},
        {"exclude": ["north"]},
    ],
)
def test_one_dag_can_be_left_out(run, choice):
    result = run("scan", "--json", **choice)
    assert [each["dags"] for each in findings(result)] == [["south", "west"]]
    assert "north" not in json.dumps(findings(result))


def test_each_file_that_fails_keeps_its_verdict_in_the_manifest(run):
    broken = {"dags/config.py": "A = 1 / 0"}
    assert len(findings(run("lint", "--format=json", files=broken))) == 1
    files = [each["file"] for each in findings(run("scan", "--json"))]
    assert files == ["dags/north.py", "dags/south.py", "dags/west.py"]


def test_like_faults_in_different_places_stay_apart(run):
    broken = {f"dags/{id}.py": "from airflow.sdk import DAG\nDAG(name)" for id in ("north", "south")}
    assert len(findings(run("lint", "--format=json", "--select=import-error", files=broken))) == 2


def test_a_missing_module_is_one_finding(run):
    files = {f"dags/{id}.py": "from airflow.operators.nothing import DAG" for id in ("north", "south")}
    [found] = findings(run("lint", "--format=json", "--select=import-error", files=files, airflow_version="3.1"))
    assert len(found["dags"]) == 2


def test_sensors_on_one_outside_dag_are_one_finding(run, write_dags):
    sensors = "for n in range(3): ExternalTaskSensor(task_id=f'w{n}', external_dag_id=OTHER)"
    waits = {"a": "billing", "b": "billing", "c": "stock"}
    write_dags(**{id: f"OTHER = {other!r}\nwith DAG({id!r}):\n    {sensors}" for id, other in waits.items()})
    found = findings(run("lint", "--format=json", "--select=unknown-dag"))
    assert [(each["topic"], each["dags"]) for each in found] == [("billing", ["a", "b"]), ("stock", ["c"])]


def test_catchup_by_default_is_one_warning_and_a_chosen_one_is_advice(run):
    code = (
        "import airflow, datetime as d\nx = airflow.DAG({!r}, schedule='@hourly', start_date=d.datetime(2020, 1, 1){})"
    )
    files = {f"dags/{id}.py": code.format(id, rest) for id, rest in {"a": "", "b": "", "c": ", catchup=True"}.items()}
    check = "lint", "--format=json", "--select=catchup-backlog", "--airflow-version=2"
    found = findings(run(*check, files=files))
    assert [(each["level"], each.get("dags")) for each in found] == [("warning", ["a", "b"]), ("info", None)]
    assert run(*check, lint={"levels": {"catchup-backlog": "error"}}).exit_code == 1


def test_a_baseline_accepts_a_helper_s_lines_in_new_dags_too(run):
    run("lint", "--write-baseline")
    check = "lint", "--format=json", "--baseline=dagdocs-baseline.json"
    assert findings(run(*check, files=dag_file("east"))) == []
    [new] = findings(run(*check, files={"dags/config.py": CONFIG + "C = Variable.get('c', 3)"}))
    assert (new["cause"]["line"], len(new["dags"])) == (4, 4)


def test_a_version_1_baseline_accepts_only_the_dags_that_it_lists(run):
    messages = [f'`Variable.get("{name}")` runs each time the file is parsed.' for name in "ab"]
    entries = [{"file": "dags/north.py", "rule": "parse-time-io", "dag": "north", "message": each} for each in messages]
    old = {"old.json": json.dumps({"version": 1, "findings": entries})}
    [left] = findings(run("lint", "--format=json", "--baseline=old.json", files=old))
    assert left["dags"] == ["south", "west"]


def test_the_site_counts_causes_and_each_page_shows_its_own(run, tmp_path):
    run("build", "dags", "-o", "site")
    pages = {page.parent.name: page.read_text() for page in tmp_path.glob("site/**/index.html")}
    assert pages["health"].count('<li class="dd-note') == 1
    for id in ("north", "south", "west"):
        assert f">{id}</a>" in pages["health"]
        assert pages[id].count('<li class="dd-note') == 1
        assert ">1 warning<" in pages[id]


def changes(repo, before, after):
    repo.commit(before)
    write(repo.path, after)
    found = repo.diff("--no-cache")["findings"]
    return {side: [(each["rule"], each.get("dags") or each["dag"]) for each in found[side]] for side in found}


def test_what_a_new_dag_inherits_is_not_new(repo):
    moved = {"dags/config.py": "\n\n" + CONFIG}
    assert changes(repo, FILES, dag_file("east") | moved) == {"new": [], "fixed": []}


def test_a_further_read_in_the_helper_is_one_new_finding(repo):
    found = changes(repo, FILES, {"dags/config.py": CONFIG + "C = Variable.get('c', 3)"})
    assert found == {"new": [("parse-time-io", ["north", "south", "west"])], "fixed": []}


def test_a_new_dag_that_fails_to_load_is_new_whatever_the_cause(repo):
    found = changes(repo, FILES | {"dags/config.py": "A = 1 / 0"}, dag_file("east"))
    assert [rule for rule, _ in found["new"]] == ["import-error"]


def test_a_mended_import_error_is_fixed(repo):
    found = changes(repo, FILES | {"dags/config.py": "A = 1 / 0"}, {"dags/config.py": "A = 1"})
    assert found == {"new": [], "fixed": [("import-error", ["north", "south", "west"])]}


def test_pytest_fails_once_for_a_helper(pytester):
    write(pytester.path, FILES)
    result = pytester.runpytest_subprocess("--dagdocs=dags", "--dagdocs-fail-on=warning")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*It touches 3 DAGs*", "FAILED dags/config.py::dagdocs*"])


def test_a_helper_that_airflow_also_parses_is_not_counted_as_a_dag(run):
    helper = {"dags/helper.py": "# for Airflow DAGs\nimport config"}
    [found] = findings(run("lint", "--format=json", files=helper))
    assert found["dags"] == ["north", "south", "west"]
