"""Cluster policies change and refuse DAGs as they do in Airflow."""

import pytest

from tests.frameworks.airflow.reading import read

FILE = "config/airflow_local_settings.py"
IMPORTS = "from airflow.exceptions import AirflowClusterPolicySkipDag as Skip, AirflowClusterPolicyViolation as No\n"
DAGS = """
with DAG("plain", schedule=None): op("a")
with DAG("tagged", schedule=None, tags=["x"]): op("b", owner="sales")
"""


def with_policy(root, policy, file=FILE, **settings):
    catalog = read(root, DAGS, {file: IMPORTS + policy}, **settings)
    return {dag.id: dag for dag in catalog.dags}, [(each.rule, each.dag) for each in catalog.findings]


@pytest.mark.parametrize(
    "policy",
    [
        "def dag_policy(dag):\n    if not dag.tags: raise No('no tags')",
        "def task_policy(task):\n    if task.owner == 'airflow': raise No('no owner')",
        "def policy(task):\n    if task.owner == 'airflow': raise No('no owner')",
    ],
)
def test_a_refusal_is_a_warning_on_that_dag(tmp_path, policy):
    assert with_policy(tmp_path, policy)[1] == [("likely-import-error", "plain")]


def test_changes_are_shown(tmp_path):
    policy = "from rules import task_policy\ndef dag_policy(dag): dag.tags = [*dag.tags, 'all']"
    files = {FILE: policy, "config/rules.py": "def task_policy(task): task.retries = max(task.retries, 3)"}
    catalog = read(tmp_path, DAGS, files)
    shown = [(dag.status, dag.tags, dag.tasks[0].retries) for dag in catalog.dags]
    assert (shown, catalog.findings) == ([("complete", ("all",), 3), ("complete", ("all", "x"), 3)], ())
    assert any(FILE in each for each in catalog.dags[0].assumptions)


@pytest.mark.parametrize("code", ["raise Skip()", "1 / 0", "corp.check(dag)", "dag_policy(dag)"])
def test_a_policy_that_skips_a_dag_or_cannot_be_followed_leaves_it_partial(tmp_path, code):
    dags, found = with_policy(tmp_path, f"import corp\ndef dag_policy(dag):\n    if not dag.tags: {code}")
    assert (dags["plain"].status, dags["tagged"].status, found) == ("partial", "complete", [("unresolved", "plain")])


def test_an_unseen_policy_leaves_every_dag_partial(tmp_path):
    dags, _ = with_policy(tmp_path, "from corp import dag_policy")
    assert {dag.status for dag in dags.values()} == {"partial"}


def test_a_refusal_that_depends_on_an_unknown_is_unresolved(tmp_path):
    dags, found = with_policy(tmp_path, "import os\ndef dag_policy(dag):\n    if os.getenv('STRICT'): raise No()")
    assert ({dag.status for dag in dags.values()}, set(found)) == ({"complete"}, {("unresolved", id) for id in dags})


@pytest.mark.parametrize(
    ("file", "version", "more", "applies"),
    [
        ("plugins/airflow_local_settings.py", "2.10.5", "", True),
        ("airflow_local_settings.py", "2.10.5", "", True),
        ("dags/airflow_local_settings.py", "2.9.3", "", True),
        ("dags/airflow_local_settings.py", "2.10.5", "", False),
        (FILE, "2.10.5", "\n__all__ = []", False),
    ],
)
def test_where_airflow_finds_a_policy(tmp_path, file, version, more, applies):
    policy = f"def task_policy(task): task.retries = 7{more}"
    dags, _ = with_policy(tmp_path, policy, file, airflow_version=version)
    assert (dags["plain"].tasks[0].retries == 7) == applies
