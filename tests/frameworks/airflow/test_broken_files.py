import pytest

from tests.frameworks.airflow.reading import graph, read, read_body


@pytest.mark.parametrize(
    ("line", "message", "expected"),
    [
        ("a >> extrct", "NameError: name 'extrct' is not defined", "a>b a>{extrct}"),
        (
            'EmptyOperator(task_id="c", retires=2)',
            "TypeError: EmptyOperator got an unexpected keyword argument 'retires'",
            "a>b c",
        ),
        ('op("c"', "SyntaxError: '(' was never closed", "a>b c"),
        ("{}['hunter2']", "KeyError: …", "a>b"),
        ("raise ValueError('hunter2')", "ValueError is raised.", "a>b"),
        ("from lib import absent", "ImportError: cannot import name 'absent' from 'lib'", "a>b"),
    ],
)
def test_a_broken_file_shows_its_error_and_the_rest_of_its_graph(tmp_path, line, message, expected):
    dag, (finding,) = read_body(tmp_path, f'a = op("a")\n{line}\na >> op("b")', {"dags/lib.py": ""})
    assert (finding.rule, finding.message, finding.line) == ("import-error", message, 4)
    assert (dag.status, graph(dag).replace("?", "")) == ("failed", expected)


def test_an_error_in_a_helper_points_to_it(tmp_path):
    _, (finding,) = read_body(tmp_path, "import lib\nlib.f()", {"dags/lib.py": "def f():\n    return 1 / 0\n"})
    assert (finding.line, finding.cause.file, finding.cause.line) == (4, "dags/lib.py", 2)


def test_an_error_that_a_deployment_may_not_have_is_no_error(tmp_path):
    body = 'try:\n    open("/opt/airflow/dags/built.json")\nexcept OSError:\n    raise\nop("a")'
    dag, findings = read_body(tmp_path, body)
    assert (dag.status, graph(dag), {finding.rule for finding in findings}) == ("partial", "a", {"unresolved"})


def test_a_cycle_names_its_tasks(tmp_path):
    dag, (finding,) = read_body(tmp_path, 'a, b = op("a"), op("b")\na >> b\nb >> a')
    assert (dag.status, finding.rule, finding.line) == ("failed", "cycle", 5)
    assert "`a` → `b` → `a`" in finding.message


def test_edges_in_opposite_arms_are_no_cycle(tmp_path):
    dag, _ = read_body(tmp_path, 'a, b = op("a"), op("b")\nif Variable.get("x"):\n    a >> b\nelse:\n    b >> a')
    assert dag.status == "partial"


def test_too_many_tasks_stop_only_their_file(tmp_path, monkeypatch):
    monkeypatch.setattr("dagdocs.frameworks.airflow.authoring.facts.MAX_TASKS", 20)
    other = {"dags/other.py": "from airflow import DAG\nthis = DAG('other')\n"}
    catalog = read(tmp_path, 'with DAG("d"):\n    for n in range(10**9):\n        op(f"t{n}")', other, workers=1)
    assert {dag.id: dag.status for dag in catalog.dags} == {"d": "partial", "other": "complete"}
    assert "more than 20 tasks" in catalog.findings[0].message


def test_real_sizes_pass(tmp_path):
    chain = " >> ".join(f"t[{n}]" for n in range(1000))
    dag, findings = read_body(tmp_path, f't = [op(f"t{{n}}") for n in range(5000)]\n{chain}\nchain(*t[999:])')
    assert (len(dag.tasks), len(dag.edges), dag.status, findings) == (5000, 4999, "complete", [])


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("from hubspot import HubSpot", {"dags/hubspot/sync.py": "", "requirements.txt": "hubspot-api-client==9\n"}),
        ("from hubspot.crm import Deal", {"dags/hubspot/__init__.py": "", "requirements.txt": "hubspot_api\r\n"}),
        ("from slack import WebClient", {"dags/slack.py": ""}),
        ("from utils import notify", {"dags/utils.py": "", "plugins/utils.py": "notify = 1"}),
        ('globals().update(Variable.get("all", deserialize_json=True)); bucket', {}),
    ],
)
def test_a_name_that_something_unseen_may_provide_is_no_error(tmp_path, line, files):
    dag, findings = read_body(tmp_path, f'{line}\nop("a")', files)
    assert [task.id for task in dag.tasks] == ["a"]
    assert [finding for finding in findings if finding.level == "error"] == []


def test_a_package_in_a_side_folder_is_found_and_listed_as_an_assumption(tmp_path):
    dag, _ = read_body(tmp_path, "from corp.names import FIRST\nop(FIRST)", {"libs/corp/names.py": "FIRST = 'a'"})
    assert (graph(dag), dag.assumptions) == ("a", ("The package `corp` is the folder `libs/corp`.",))
