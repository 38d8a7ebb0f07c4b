"""The values that each release of Airflow refuses, and how sure a verdict is when the release is not known."""

import subprocess

import pytest

from dagdocs import readers
from dagdocs.settings import Settings
from tests.frameworks.airflow import refused_values
from tests.frameworks.airflow.cases import VERSIONS
from tests.frameworks.airflow.reading import read
from tests.frameworks.airflow.real import python_with_airflow

LINES = refused_values.load()
TESTED = ["2.4.3", "2.5.3", "2.6.3", "2.7.3", "2.8.4", "2.9.3", "2.10.5", "2.11.2"]
TESTED += ["3.0.6", "3.1.8", "3.2.2", "3.3.2", "3.4.1"]


def refused_by(version):
    release = tuple(map(int, version.split(".")[:2]))
    return {line for line, row in LINES.items() if release in row.releases}


@pytest.mark.parametrize("version", TESTED)
@pytest.mark.slow
def test_the_static_reader(tmp_path, version):
    names = refused_values.write(LINES, int(version[0]), tmp_path / "dags")
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path, airflow_version=version, cache=False, workers=1)
    findings = readers.read(settings).catalog.findings
    found = {names[each.file.removeprefix("dags/")] for each in findings if each.level == "error"}
    assert sorted(found - refused_by(version)) == []
    assert sorted(line for line in refused_by(version) - found if not LINES[line].may_be_missed) == []


@pytest.mark.slow
@pytest.mark.parametrize("major", VERSIONS)
def test_a_real_airflow_confirms_the_lines(tmp_path, major):
    names = refused_values.write(LINES, major, tmp_path / "dags")
    command = [python_with_airflow(major), "-I", refused_values.__file__, tmp_path / "dags"]
    environment = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    refused = {names[line.split()[1]] for line in printed.splitlines() if line.startswith("refused ")}
    assert refused == refused_by(VERSIONS[major])


def verdicts(root, source, **settings):
    findings = read(root, source, **settings).findings
    return [each for each in findings if each.rule.endswith(("import-error", "trigger-rule"))]


@pytest.mark.parametrize(
    ("version", "arguments", "levels"),
    [
        (None, "pool_slots=0", ["error"]),
        (None, "execution_timeout=60", ["error"]),  # `schedule` needs 2.4, which brought this check
        (None, "depends_on_past='no'", ["warning"]),
        (None, "retry_exponential_backoff=2", []),
        ("2", "depends_on_past='no'", ["warning"]),
        ("2.9", "depends_on_past='no'", []),
        ("3", "depends_on_past='no'", ["error"]),
        ("3.1", "weight_rule='highest'", ["error"]),
        ("3.4", "weight_rule='highest'", ["warning"]),  # the file loads
        ("3.9", "depends_on_past='no'", []),
        ("3", "depends_on_past=os.environ['X']", []),
        ("3", "pool_slots=int(os.getenv('SLOTS', '0'))", []),
    ],
)
def test_an_error_holds_on_every_release_that_fits(tmp_path, version, arguments, levels):
    source = f"with DAG('a', schedule=None):\n    op('a', {arguments})"
    assert [each.level for each in verdicts(tmp_path, source, airflow_version=version)] == levels


def test_every_refusal_is_reported_once_with_a_remedy(tmp_path):
    source = """
        with DAG("a", schedule=None, dagrun_timeout=60, default_args={"execution_timeout": 60}):
            EmptyOperator(task_id="a")
            EmptyOperator(task_id="b")
            EmptyOperator(task_id="c", trigger_rule="dummy")
    """
    found = sorted(verdicts(tmp_path, source, airflow_version="3.1"), key=lambda each: each.line)
    assert [(each.line, each.rule) for each in found] == [
        (2, "import-error"),
        (3, "import-error"),
        (5, "invalid-trigger-rule"),
    ]
    assert "`execution_timeout` in `default_args`" in found[1].message
    assert found[2].remedy == "Write `always`."


@pytest.mark.parametrize(
    "task",
    [
        "from acme.operators import LoadOperator; LoadOperator(task_id='a', execution_timeout=60)",
        "Own(task_id='a', execution_timeout=60)",
    ],
)
def test_a_class_may_give_an_argument_its_own_meaning(tmp_path, task):
    source = f"""
        class Own(EmptyOperator):
            def __init__(self, execution_timeout, **kwargs):
                super().__init__(**kwargs)
        with DAG("a", schedule=None):
            {task}
    """
    assert verdicts(tmp_path, source, airflow_version="3.1") == []


@pytest.mark.parametrize(("default", "levels"), [(None, ["warning"]), ("1", []), ("16", ["error"])])
def test_an_error_does_not_rest_on_the_stock_limit_of_runs(tmp_path, default, levels):
    env = {"AIRFLOW__CORE__MAX_ACTIVE_RUNS_PER_DAG": default} if default else {}
    found = verdicts(tmp_path, "this = DAG('a', schedule='@continuous')", airflow_version="3.1", env=env)
    assert [each.level for each in found] == levels
