import pytest

from tests.builders import write

pytestmark = pytest.mark.slow

GOOD = """
    from airflow.sdk import DAG
    from airflow.providers.standard.operators.empty import EmptyOperator
    with DAG("{}"):
        EmptyOperator(task_id="work")
"""
OWN_TESTS = """
    def test_each(dagdocs_dag):
        assert dagdocs_dag.id == "sales"

    def test_all(dagdocs_catalog, dagdocs_lineage):
        assert len(dagdocs_catalog.files) == 3
        assert dagdocs_lineage.upstream("sales") == []
"""


@pytest.fixture
def project(pytester):
    dags = {"sales": GOOD.format("sales"), "test_run": GOOD.format("trial"), "broken": "import airflow\ndag = 1 / 0"}
    write(pytester.path, {f"dags/{name}.py": code for name, code in dags.items()})
    return pytester


@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_one_test_for_each_file(project, options):
    result = project.runpytest_subprocess("--dagdocs", "dags", *options)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["dags/broken.py:2: error [[]import-error[]]*", "FAILED dags/broken.py::dagdocs*"])


def test_fail_on_and_deselection(project):
    result = project.runpytest_subprocess("--dagdocs=dags", "--dagdocs-fail-on=info", "-k", "sales", "-m", "dagdocs")
    result.assert_outcomes(failed=1, deselected=2)


def test_a_file_that_was_not_read_does_not_pass(pytester):
    config = "plugins: [{dagdocs: {dags: dags, timeout: 0.01}}]"
    write(pytester.path, {"mkdocs.yml": config, "dags/slow.py": "import airflow  # dag\n" + "x = [1, 2]\n" * 30_000})
    pytester.runpytest_subprocess("--dagdocs=dags").assert_outcomes(failed=1)


def test_fixtures_work_without_the_flag(project):
    write(project.path, {"tests/test_own.py": OWN_TESTS, "pytest.ini": "[pytest]\ndagdocs_dags = dags"})
    result = project.runpytest_subprocess("tests")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["FAILED tests/test_own.py::test_each[[]trial[]]*"])


def test_a_missing_folder_fails_the_run(pytester):
    result = pytester.runpytest_subprocess("--dagdocs=nowhere")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*dagdocs: *nowhere*"])


def test_a_run_that_does_not_ask_imports_nothing(pytester):
    pytester.makepyfile("""
        import sys
        def test_modules():
            assert {name for name in sys.modules if name.startswith("dagdocs.")} == {"dagdocs.pytest_plugin"}
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
