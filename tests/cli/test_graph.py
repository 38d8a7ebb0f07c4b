import json
import subprocess
import sys
from pathlib import Path

import graphviz
import pygraphviz
import pytest
from click.testing import CliRunner

import dagdocs
from dagdocs.cli import main
from dagdocs.errors import UserError
from tests.builders import write
from tests.runs.exports import cli_row

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SOURCE = """
    from airflow.sdk import DAG, Variable
    from airflow.providers.standard.operators.empty import EmptyOperator

    with DAG("{}"):
        EmptyOperator(task_id="extract") >> EmptyOperator(task_id="load")
        {}
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    files = {
        "dags/sales.py": SOURCE.format("sales", ""),
        "dags/stock.py": SOURCE.format("stock", "[EmptyOperator(task_id=t) for t in Variable.get('tables').split()]"),
        "run.json": json.dumps([cli_row("extract", dag="sales"), cli_row("load", "failed", dag="sales")]),
    }
    monkeypatch.chdir(write(tmp_path, files))


def graph(*arguments):
    return CliRunner().invoke(main, ["graph", *arguments])


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("g.svg", b"<svg"),
        ("new/G.PNG", b"\x89PNG"),
        ("g.pdf", b"%PDF"),
        ("g.dot", b"digraph"),
        ("g.mmd", b"flowchart"),
        ("g.md", b"```mermaid"),
    ],
)
def test_the_extension_chooses_the_format(name, start):
    result = graph("dags/sales.py", "-o", name)
    assert (result.exit_code, result.stdout) == (0, "")
    assert Path(name).read_bytes().startswith(start)


def test_svg_goes_to_standard_output():
    assert graph("dags", "sales", "--view", "sankey").stdout.count('class="dg-band ') == 1


def test_a_run_names_its_dag():
    result = graph("dags", "--run", "run.json")
    assert ("failed (1)" in result.stdout, result.stderr) == (True, "")


def test_a_partial_graph_says_so_in_the_picture_and_on_standard_error():
    result = graph("dags/stock.py")
    assert "This graph is partial:" in result.stdout
    assert "dags/stock.py:6" in result.stderr
    assert graph("dags/stock.py", "--variable", "tables=a b").stderr == ""


@pytest.mark.parametrize("name", ["g.svg", "g.dot", "g.mmd"])
def test_a_graph_that_follows_an_assumption_says_so_in_each_format(tmp_path, name):
    choice = "if Variable.get('stage', 'dev') == 'prod': EmptyOperator(task_id='publish')"
    write(tmp_path, {"dags/sales.py": SOURCE.format("sales", choice)})
    result = graph("dags/sales.py", "-o", name)
    assert "A deployment may differ" in Path(name).read_text()
    assert "Declare `stage`" in result.stderr
    assert graph("dags/sales.py", "--variable", "stage=dev").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dags", "Name one of them: sales, stock."),
        ("dags salse", "Did you mean `sales`?"),
        ("dags sales -o g.jpg", "Use one of .svg"),
        ("dags sales -o run.json/g.svg", "Cannot write"),
        ("dags stock --run run.json", "It is a run of the DAG sales, not of stock."),
        ("dags sales --run dags/sales.py", "unknown format"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    result = graph(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_python_call_displays_and_saves():
    picture = dagdocs.visualize("dags/sales.py", run="run.json")
    assert [(edge.source, edge.target) for edge in picture.dag.edges] == [("extract", "load")]
    assert picture.run.tasks["load"].words == "failed"
    picture.save("g.svg")
    assert Path("g.svg").read_text("utf-8") == picture._repr_svg_()
    assert len(dagdocs.visualize("dags", "stock", variables={"tables": "a b"}).dag.tasks) == 4
    with pytest.raises(UserError, match="Name one of them"):
        dagdocs.visualize("dags")


def test_the_result_is_a_digraph_that_needs_no_program(monkeypatch):
    picture = dagdocs.visualize("dags/sales.py")
    monkeypatch.setenv("PATH", "")
    assert isinstance(picture, graphviz.Digraph)
    assert pygraphviz.AGraph(string=picture.source).edges() == [("extract", "load")]
    assert picture.text("dot") == picture.source == Path(picture.save()).read_text()
    assert 'data-node="load"' in picture._repr_mimebundle_(include=None, exclude=None)["image/svg+xml"]


def test_edits_to_the_digraph_are_drawn(monkeypatch):
    original = dagdocs.visualize("dags/sales.py")
    monkeypatch.setenv("PATH", "")
    picture = original.copy()
    with picture.subgraph(name="cluster_later") as later:
        later.edge("load", "celebrate")
    assert ">celebrate<" in picture.text()
    assert "celebrate" not in original.text()
    assert picture.dag == original.dag
    assert Path(picture.save("g.png")).read_bytes().startswith(b"\x89PNG")
    assert Path(picture.save("g.pdf", "new")).read_bytes().startswith(b"%PDF")
    with pytest.raises(UserError, match="no Mermaid form"):
        picture.text("mermaid")


def test_render_hands_dot_to_the_graphviz_program(monkeypatch):
    picture = dagdocs.visualize("dags/sales.py")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(graphviz.ExecutableNotFound):
        picture.render("sales")
    assert Path("sales").read_text() == picture.source


def test_a_prefect_flow_with_its_states():
    source = """
        from prefect import Flow, Parameter

        with Flow("ratio") as flow:
            6 / (Parameter("x") + 1)
    """
    write(Path(), {"flow.py": source, "states.json": json.dumps({"x": "Success", "Add-1": "Failed"})})
    picture = dagdocs.visualize("flow.py", run="states.json")
    assert {id: state.words for id, state in picture.run.tasks.items()} == {"x": "Success", "Add-1": "Failed"}
    assert picture.warnings == ("The export has no state for Div-1.",)


def test_importing_the_package_imports_nothing_else_of_it():
    code = "import dagdocs, sys; print([name for name in sys.modules if name.startswith('dagdocs.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("export", sorted((EXAMPLES / "runs").glob("*.json")), ids=lambda path: path.stem)
def test_the_example_runs_fit_the_example_dags(export):
    picture = dagdocs.visualize(EXAMPLES, run=export, cache=False)
    assert (picture.warnings, picture.run.notes) == ((), ())
