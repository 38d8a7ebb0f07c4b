"""The files beside `fixtures/harbour` hold what dbt 1.11 makes of it: its manifest, shortened, and `dbt ls`."""

import json
from pathlib import Path

import pytest

from dagdocs.evaluator import limits
from dagdocs.extract import dbt
from dagdocs.model import Place
from dagdocs.sources import WorkTree
from dagdocs.sources.recording import Recorder, opened
from tests.builders import write

FIXTURES = Path(__file__).parent / "fixtures"
LISTED = json.loads((FIXTURES / "harbour.ls.json").read_text())
HERE = Place("dags/a.py", 1)


@pytest.fixture(scope="module")
def harbour():
    return dbt.read_project(WorkTree(FIXTURES), "harbour")


@pytest.fixture
def read(tmp_path):
    """A project with the models `a` and `b`, and more files."""

    def read_files(files, **invocation):
        usual = {"dbt_project.yml": "name: p\n", "models/a.sql": "select 1", "models/b.sql": "select 2"}
        write(tmp_path, usual | files)
        return dbt.read_project(WorkTree(tmp_path), "", dbt.Invocation(**invocation))

    return read_files


def test_the_files_give_the_nodes_of_the_manifest(harbour):
    def facts(project):
        return {
            key: (set(node.parents), set(node.tags), node.fqn, node.path, node.relation, node.has_freshness)
            for key, node in project.nodes.items()
        }

    assert facts(harbour) == facts(dbt.read_manifest(WorkTree(FIXTURES), "harbour.manifest.json", "harbour"))
    assert not harbour.doubts
    assert not any(node.doubts for node in harbour.nodes.values())


@pytest.mark.parametrize("arguments", LISTED)
def test_selects_as_dbt_ls(harbour, arguments):
    command = dbt.command_of(["ls", *arguments.split()])
    lists = (command.options.get(name, ()) for name in ("--select", "--exclude"))
    found = dbt.select(harbour, HERE, *lists, command.option("--selector"), command.option("--indirect-selection"))
    assert sorted(node.id for node in found.nodes) == LISTED[arguments]
    assert not found.doubts


@pytest.mark.parametrize("criterion", ["state:modified", "tag:{team}", "metric:sales"])
def test_refuses_a_selection_that_it_cannot_follow(harbour, criterion):
    with pytest.raises(dbt.Unreadable):
        dbt.select(harbour, HERE, [criterion])


def test_names_what_matches_nothing(harbour):
    assert dbt.select(harbour, HERE, ["+cals", "fees"], ["gone"]).unmatched == ["cals"]


def test_a_command_gives_the_tables_that_it_writes_and_reads():
    sources = WorkTree(FIXTURES)
    command = dbt.command_of(["run", "-t", "dev", "-s", "calls"], "/opt/airflow/harbour")
    project = dbt.project_of(sources, command, "dags")
    [node] = command.selection(project, HERE).nodes
    assert str(node.relation) == "port.trial.port_calls"
    assert "port.raw.BERTH_LIST" in [str(each.relation) for each in project.inputs(node)]


def test_is_parsed_once_and_asks_for_its_files_each_time(read, tmp_path):
    first = read({})
    recorder = Recorder(WorkTree(tmp_path))
    assert dbt.read_project(recorder, "") is first
    assert "models/a.sql" in opened(recorder.answers, "read")
    assert read({"models/a.sql": "{{ ref('b') }}"}).nodes["model.p.a"].parents == ("model.p.b",)
    assert "model.p.c" in read({"models/c.sql": "select 3"}).nodes


def test_files_as_windows_saves_them(read, tmp_path):
    write(tmp_path, {"models/b.sql": "select 1"})
    (tmp_path / "dbt_project.yml").write_bytes("\ufeffname: p\r\nmodels:\r\n  +tags: é\r\n".encode())
    (tmp_path / "models/a.sql").write_bytes("\ufeff{{\r\n\tref('b')\r\n}}\r\n".encode())
    node = dbt.read_project(WorkTree(tmp_path), "").nodes["model.p.a"]
    assert (node.parents, node.tags) == (("model.p.b",), ("é",))


def test_an_unknown_is_a_doubt_only_where_it_decides(read):
    files = {
        "models/c.sql": "{% if env_var('ZONE') == 'eu' %}{{ ref('a') }}{% else %}{{ ref('b') }}{% endif %}",
        "models/d.sql": "{{ ref('a') }} {% if env_var('ZONE') == 'eu' %}limit 1{% endif %}",
    }
    nodes = read(files).nodes
    assert set(nodes["model.p.c"].parents) == {"model.p.a", "model.p.b"}
    assert nodes["model.p.c"].doubts["parents"].setting == "env.ZONE"
    assert "parents" not in nodes["model.p.d"].doubts
    assert read(files, env={"ZONE": "eu"}).nodes["model.p.c"].parents == ("model.p.a",)


def test_a_default_that_decides_an_edge_is_a_guess(read):
    project = read({"models/c.sql": "{{ ref(env_var('FROM', 'a')) }}"})
    assert project.nodes["model.p.c"].parents == ("model.p.a",)
    assert [cause.setting for cause in project.guesses] == ["env.FROM"]


def test_an_absent_package_is_a_doubt_unless_it_is_known_to_add_nothing(read):
    project = read(
        {
            "packages.yml": "packages: [{package: dbt-labs/dbt_utils}, {package: acme/ledger}]",
            "models/c.sql": "{{ dbt_utils.star(ref('a')) }}",
            "models/d.sql": "{{ ledger.totals() }}",
        }
    )
    assert not dbt.select(project, HERE, ["c"]).doubts
    assert "dbt deps" in project.nodes["model.p.d"].doubts["parents"].remedy
    assert any("`ledger`" in cause.reason for cause in dbt.select(project, HERE, ["tag:x"]).doubts)


@pytest.mark.parametrize(
    "text",
    [
        "{{ ref('a' }}",
        "{{ ref('gone') }}",
        "{{ ref.__func__.__globals__['json'].dumps(1) + 1 }}",
        "{{ 'x' * 10**9 }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    ],
)
def test_a_model_that_cannot_be_rendered_is_kept_with_a_doubt(read, monkeypatch, text):
    monkeypatch.setattr(limits, "MAX_CALL_SECONDS", 0.3)
    assert "parents" in read({"models/c.sql": text}).nodes["model.p.c"].doubts


def test_broken_yaml_is_a_doubt_with_its_line(read):
    [cause] = read({"models/m.yml": "models:\n  - name: a\n x: ["}).doubts
    assert cause.place == Place("models/m.yml", 3)


def test_a_hook_is_rendered_only_if_it_may_add_a_parent(read):
    branches = "".join(f"{{% if this.part{n} %}}source{{% endif %}}" for n in range(9))
    files = {
        "macros/m.sql": f"{{% macro busy() %}}{branches}{{% endmacro %}}"
        "{% macro grant() %}{{ adapter.dispatch('grant')() }}{% endmacro %}"
        "{% macro default__grant() %}{{ ref ('a') }}{% endmacro %}",
        "models/c.sql": """{{ config(post_hook=["{{ busy() }}", "{{ grant() }}"]) }} select 1""",
    }
    node = read(files).nodes["model.p.c"]
    assert (node.parents, "parents" in node.doubts) == (("model.p.a",), False)


def test_a_project_may_replace_the_default_of_a_naming_macro(read):
    files = {
        "macros/m.sql": "{% macro default__generate_schema_name(name, node) %}{{ name }}{% endmacro %}",
        "models/c.sql": "{{ config(schema='marts') }} select 1",
    }
    project = read(files, output={"type": "duckdb", "path": "data/shop.duckdb"})
    assert str(project.nodes["model.p.c"].relation) == "shop.marts.c"


@pytest.mark.parametrize("comparison", ["==", "!="])
def test_a_model_that_may_be_enabled_is_kept_whole(read, comparison):
    text = f"{{{{ config(enabled=env_var('ZONE') {comparison} 'eu') }}}} {{{{ ref('a') }}}}"
    node = read({"models/c.sql": text}).nodes["model.p.c"]
    assert (node.parents, node.relation.name, node.doubts["enabled"].setting) == (("model.p.a",), "c", "env.ZONE")
    assert "parents" not in node.doubts
