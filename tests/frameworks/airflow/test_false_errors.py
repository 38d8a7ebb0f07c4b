"""Files that look broken in the checkout, but that a deployment may well load."""

from textwrap import indent

import pytest

from dagdocs import readers
from dagdocs.model import Unknown
from dagdocs.settings import load
from tests.builders import write
from tests.frameworks.airflow.reading import graph, read, read_body

SDK = "from airflow.sdk import DAG\nthis = DAG('{}')\n"
OLD = "from airflow import DAG\nthis = DAG('{}', schedule_interval=None)\n"


def errors(findings):
    return [finding.message for finding in findings if finding.level == "error"]


@pytest.mark.parametrize(
    "body",
    [
        'op("load_" + os.environ["ENV"]); this.get_task("load_prod")',
        'import corp\ncorp.add_steps(this); this.task_dict["a"]',
        'import corp\ncorp.add_steps(this); this.leaves[0] >> op("z")',
        'from corp import pull\nop("a"); pull(task_id="a")',
        'from corp import SparkOperator\nSparkOperator("a")',
        'if not os.path.exists("/opt/airflow/dags/built"):\n    raise RuntimeError\nop("a")',
        "class Odd(EmptyOperator):\n    def __init__(self):\n        pass\nOdd()",
    ],
)
def test_an_error_that_follows_from_an_unknown_is_not_certain(tmp_path, body):
    dag, findings = read_body(tmp_path, body)
    assert (dag.status, errors(findings)) == ("partial", [])
    assert findings
    assert all(finding.remedy for finding in findings)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "from corp import AuditMixin\nclass LoadOperator(AuditMixin, EmptyOperator):\n    pass\n"
            'LoadOperator(task_id="a") >> op("b")',
            "a>b",
        ),
        ('from django.db import models\nclass Kind(models.TextChoices):\n    A = "a", "A"\nKind.A.value; op("a")', "a"),
        ('import corp\ncorp.validate_schema({}); op("a")', "a"),
        (
            "from airflow.providers.databricks.operators.databricks import DatabricksCreateJobsOperator as Jobs\n"
            'Jobs(task_id="a", json={"name": "n"}, job_clusters=[]).json["job_clusters"]',
            "a",
        ),
        ('from typing import Optional\nop({Optional[list[int]]: "a", list[int]: "b"}[Optional[list[int]]])', "a"),
    ],
)
def test_library_code_that_shapes_no_graph(tmp_path, body, expected):
    dag, findings = read_body(tmp_path, body)
    assert (dag.status, graph(dag), findings) == ("complete", expected, [])


def test_a_library_may_open_the_dag(tmp_path):
    catalog = read(tmp_path, 'import corp\nwith corp.job("x"):\n    op("a") >> op("b")')
    assert [finding.rule for finding in catalog.findings] == ["unresolved"]


def test_a_missing_package_may_be_installed_but_a_missing_module_is_an_error(tmp_path):
    files = {"dags/corp/__init__.py": ""}
    dag, (finding,) = read_body(tmp_path / "package", "from corp.utils.tasks import x", files)
    assert (dag.status, finding.rule) == ("complete", "unresolved")
    dag, (finding,) = read_body(tmp_path / "module", "from corp.tasks import x", files)
    assert (dag.status, finding.rule) == ("failed", "import-error")


def test_a_handler_that_gives_no_value_is_no_default(tmp_path):
    dag, _ = read_body(tmp_path, 'try:\n    op(Variable.get("x"))\nexcept Exception:\n    pass')
    assert (dag.status, graph(dag)) == ("partial", "{x}?")


@pytest.mark.parametrize(("pin", "source"), [("2.9.1", SDK), ("3.0.2", OLD)])
def test_a_pin_that_most_files_contradict_is_not_used(tmp_path, pin, source):
    files = {f"dags/{name}.py": source.format(name) for name in "abc"}
    catalog = read(tmp_path, "", files | {"requirements.txt": f"apache-airflow=={pin}\n"})
    assert ([dag.status for dag in catalog.dags], errors(catalog.findings)) == (["complete"] * 3, [])


def test_a_pin_exposes_the_file_that_was_left_behind(tmp_path):
    files = {"dags/a.py": SDK.format("a"), "dags/b.py": OLD.format("b"), "requirements.txt": "apache-airflow==3.0.2\n"}
    assert {dag.id: dag.status for dag in read(tmp_path, "", files).dags} == {"a": "complete", "b": "failed"}


def test_a_folder_in_mid_migration_has_no_one_version(tmp_path):
    catalog = read(tmp_path, "", {"dags/a.py": SDK.format("a"), "dags/b.py": OLD.format("b")})
    assert errors(catalog.findings) == []


def test_a_major_version_alone_makes_no_error_of_a_later_release(tmp_path):
    catalog = read(tmp_path, 'this = DAG("d", schedule="@daily")', airflow_version="2")
    assert errors(catalog.findings) == []


def test_a_generator_that_recurses_over_an_unknown_ends(tmp_path):
    body = """
        def walk(folder):
            for entry in os.scandir(folder):
                yield entry.name
                yield from walk(entry.path)
        for name in walk("/mnt/configs"):
            op(name)
    """
    dag, _ = read_body(tmp_path, body)
    assert dag.status == "partial"
    assert len(dag.tasks) < 10


def test_a_file_that_meets_a_limit_before_its_dag_has_a_page(tmp_path):
    catalog = read(tmp_path, 'def f():\n    f()\nf()\nthis = DAG("d")')
    assert [(dag.id, dag.status, dag.stand_in) for dag in catalog.dags] == [("dags/main.py", "partial", True)]
    found = {(finding.rule, finding.dag) for finding in catalog.findings}
    assert found == {("unresolved", "dags/main.py"), ("unread-file", "dags/main.py")}


def test_a_deployment_may_allow_unknown_arguments(tmp_path):
    dag, _ = read_body(tmp_path, 'op("a", colour=1)', {"airflow.cfg": "[operators]\nallow_illegal_arguments = True\n"})
    assert dag.status == "complete"


def test_unknown_keywords_hide_only_what_is_not_spelled_out(tmp_path):
    more = 'Variable.get("more", deserialize_json=True)'
    (dag,) = read(tmp_path, f'with DAG("d", schedule_interval="@daily", **{more}):\n    op("a")').dags
    assert (dag.status, dag.cron) == ("complete", "@daily")
    assert isinstance(dag.tasks[0].retries, Unknown)


RESULT = "from airflow.decorators import task\nresult = task(lambda: 1, task_id='a')()\n"
BASH = "from airflow.operators.bash import BashOperator\nbash = BashOperator(task_id='b', bash_command='x')\n"
ABSTRACT = "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def build(self): ...\nclass B(A, dict):\n    "
RECORD = "from dataclasses import dataclass, field\n"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("from datetime import datetime; datetime.timedelta(1)", "import datetime; datetime.timedelta(1)"),
        (RESULT + "result.get('k')", RESULT + "result['k'].key"),
        (RESULT + "result.task_id", RESULT + "result.operator.task_id"),
        (RESULT + "'echo ' + result", RESULT + "f'echo {result}'"),
        (RESULT + "len(result)", RESULT + "hasattr(result, 'task_id')"),
        (BASH + "bash.expand(env=[{}])", BASH + "bash.output"),
        (BASH + "bash['k']", BASH + "bash.output['k']"),
        (BASH + "[] + bash", BASH + "[] + [bash]"),
        ("this()", "this"),
        (ABSTRACT + "def biuld(self): ...\nB()", ABSTRACT + "def build(self): ...\nB(a=1)['a']"),
        ("op('a') > op('b')", "op('a') >> op('b')"),
        ("def f():\n    op = op('a')\nf()", "def f():\n    op = lambda: op\nf()"),
        ("n = 0\ndef f():\n    n += 1\nf()", "n = 0\ndef f():\n    global n\n    n += 1\nf()"),
        (
            RECORD + "@dataclass\nclass A:\n    a: list = []",
            RECORD + "from typing import ClassVar as CV\n@dataclass\nclass A:\n    a: CV[list] = []",
        ),
        (
            RECORD + "@dataclass\nclass A:\n    a: int = 1\n    b: int",
            RECORD + "@dataclass\nclass A:\n    a: int = 1\n    b: int = field(kw_only=True)",
        ),
        (
            RECORD + "@dataclass(frozen=True)\nclass A:\n    a: int\nA(1).a = 2",
            RECORD + "@dataclass(frozen=True)\nclass A:\n    a: int\nobject.__setattr__(A(1), 'a', 2)",
        ),
        (
            "from airflow.operators.python import get_current_context as get; get()",
            "from airflow.operators.python import get_current_context as get; lambda: get()",
        ),
    ],
)
def test_a_slip_fails_the_file_and_its_correction_does_not(tmp_path, wrong, right):
    assert read_body(tmp_path, wrong)[0].status == "failed"
    assert read_body(tmp_path, right)[0].status == "complete"


@pytest.mark.parametrize(("keyword", "status"), [("default_var", "failed"), ("default", "complete")])
def test_the_variable_of_airflow_3_takes_its_own_keyword(tmp_path, keyword, status):
    source = SDK.format("a") + f"from airflow.sdk import Variable\nVariable.get('x', {keyword}=1)"
    assert [dag.status for dag in read(tmp_path, source).dags] == [status]


def test_a_setting_under_a_test_of_each_task_is_exact_or_unknown(tmp_path):
    body = BASH + (
        "op('a'); BashOperator.partial(task_id='m').expand(bash_command=['x'])\n"
        "for each in this.tasks:\n"
        "    if isinstance(each, BashOperator): each.retries = 5\n"
        "    if getattr(each, 'bash_command', None): each.owner = 'shell'"
    )
    tasks = {task.id: task for task in read_body(tmp_path, body)[0].tasks}
    assert [tasks[id].retries for id in "bam"] == [5, 0, 0]
    assert isinstance(tasks["a"].owner, Unknown)


def test_a_dag_that_a_test_imports_counts_once(tmp_path):
    write(tmp_path, {"dags/a.py": OLD.format("a"), "tests/test_a.py": "# airflow\nfrom dags.a import this as dag"})
    catalog = readers.read(load({"dags": ".", "cache": False}, tmp_path)).catalog
    assert [dag.file for dag in catalog.dags] == ["dags/a.py"]


@pytest.mark.parametrize(("version", "edges"), [("2.2.5", 1), ("2.3.0", 0)])
def test_an_output_inside_an_object_makes_an_edge_only_on_old_releases(tmp_path, version, edges):
    body = RESULT + (
        "class Config:\n    template_fields = ('path',)\n    def __init__(self, path): self.path = path\n"
        "task(lambda config: 1, task_id='b')(Config(result))"
    )
    source = "from airflow import DAG\nwith DAG('a'):\n" + indent(body, "    ")
    write(tmp_path, {"dags/a.py": source, "requirements.txt": f"apache-airflow=={version}"})
    [dag] = readers.read(load({"dags": "dags", "cache": False}, tmp_path)).catalog.dags
    assert len(dag.edges) == edges
