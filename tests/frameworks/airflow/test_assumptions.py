"""What a complete DAG takes for granted about unseen code and absent files is listed."""

import pytest

from tests.frameworks.airflow.reading import graph, read_body

HERE = "os.path.dirname(__file__)"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("op('a', doc=corp.extract('orders'))", "`extract`, whose source cannot be seen, is taken to make no task."),
        ("op('a'); r = corp.get_report('x')", "`get_report`, whose source cannot be seen, is taken to make no task."),
        ("op('a'); r = corp.Report('x')", "`Report`, whose source cannot be seen, is taken to make no task."),
        ("corp.HeatSensor(task_id='a')", "`HeatSensor`, whose source cannot be seen, is taken to make one task."),
    ],
)
def test_unseen_code(tmp_path, code, expected):
    dag, _ = read_body(tmp_path, f"import corp\n{code}")
    assert (dag.status, graph(dag), dag.assumptions) == ("complete", "a", (expected,))


def test_a_call_that_leaves_a_doubt_is_not_also_assumed(tmp_path):
    dag, _ = read_body(tmp_path, "import corp\nop('a'); r = corp.extract('orders')")
    assert (dag.status, dag.assumptions) == ("partial", ())


@pytest.mark.parametrize(
    "code",
    [
        f"if os.path.exists({HERE} + '/generated.json'): op('b')",
        "if pathlib.Path(__file__).with_name('generated.json').is_file(): op('b')",
        f"[op(n) for n in 'bcd' if os.path.isdir({HERE} + '/' + n)]",
        f"[op(n) for n in glob.glob({HERE} + '/generated/*.json')]",
        f"with contextlib.suppress(OSError): op(open({HERE} + '/generated.json').read())",
        f"with contextlib.suppress(OSError): op(os.listdir({HERE} + '/generated')[0])",
    ],
)
def test_an_absent_file(tmp_path, code):
    dag, _ = read_body(tmp_path, f"import contextlib, glob, pathlib; op('a')\n{code}")
    expected = "What `dags/main.py` looks for on line 4 is not in the repository, and is taken to be absent."
    assert (dag.status, graph(dag), dag.assumptions) == ("complete", "a", (expected,))


def test_nothing_is_assumed_of_a_file_that_is_there_or_of_a_new_folder(tmp_path):
    dag, _ = read_body(tmp_path, f"os.makedirs({HERE} + '/out')\nif os.path.exists(__file__): op('a')")
    assert (graph(dag), dag.assumptions) == ("a", ())
