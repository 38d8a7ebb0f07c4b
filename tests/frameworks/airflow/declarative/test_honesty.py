"""What cannot be known is marked, and what is broken points to its configuration file."""

import json
from textwrap import dedent

import pytest

from dagdocs import readers
from dagdocs.frameworks.airflow.deployment import package_version
from dagdocs.model import Place
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write
from tests.frameworks.airflow.reading import graph, read

EMPTY = "airflow.operators.empty.EmptyOperator"
GUSTY = "import gusty\nthis = gusty.create_dag('/opt/airflow/dags/etl', latest_only=False)"
FACTORY = "import dagfactory\ndagfactory.load_yaml_dags(globals(), config_filepath='/opt/airflow/dags/etl.yml')"
FOLDER = "import dagfactory\ndagfactory.load_yaml_dags(globals())"
MANIFEST = json.dumps({"nodes": {"model.p.a": {"resource_type": "model", "original_file_path": "models/a.sql"}}})
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def etl(*tasks):
    return {"dags/etl.yml": "etl:\n  tasks:\n" + "".join(f"    {task}\n" for task in tasks)}


def cosmos(project, rendering=""):
    return f"""
        from cosmos import DbtTaskGroup, LoadMode, ProjectConfig, RenderConfig
        with DAG("main", schedule=None):
            group = DbtTaskGroup("g", project_config=ProjectConfig({project}), render_config=RenderConfig({rendering}))
            op("first") >> group >> op("last")
    """


@pytest.mark.parametrize(
    ("project", "rendering", "advice"),
    [
        ("'/opt/airflow/elsewhere'", "", "mounts"),
        ("manifest_path='/opt/airflow/dbt/none.json'", "", "manifest.json"),
        ("manifest_path='s3://bucket/manifest.json'", "", "manifest.json"),
        ("'/somewhere/else'", "", "mounts"),
        ("manifest_path='/opt/airflow/dbt/broken.json'", "", "dbt parse"),
        ("manifest_path=os.environ['MANIFEST']", "", "MANIFEST"),
        ("manifest_path='/opt/airflow/dbt/target/manifest.json'", "select=[Variable.get('models')]", "models"),
        ("manifest_path='/opt/airflow/dbt/target/manifest.json'", "select=['state:modified']", "live"),
        ("manifest_path='/opt/airflow/dbt/target/manifest.json'", "selector='nightly'", "dbt parse"),
    ],
)
def test_a_cosmos_group_that_cannot_be_drawn_is_one_placeholder(tmp_path, project, rendering, advice):
    files = {"dbt/target/manifest.json": MANIFEST, "dbt/broken.json": "{"}
    catalog = read(tmp_path, cosmos(project, rendering), files)
    (dag,) = catalog.dags
    assert (dag.status, graph(dag)) == ("partial", "first>g.{dbt} g.{dbt}>last")
    assert [task.id for task in dag.tasks if task.kind == "placeholder"] == ["g.{dbt}"]
    (finding,) = (finding for finding in catalog.findings if finding.rule != "parse-time-io")
    assert (finding.rule, finding.dag) == ("unresolved", "main")
    assert advice in finding.remedy


def test_a_cosmos_dag_without_its_project_keeps_its_own_settings(tmp_path):
    source = "import cosmos\nd = cosmos.DbtDag('d', schedule='@daily', project_config=cosmos.ProjectConfig('dbt'))"
    (dag,) = read(tmp_path, source).dags
    assert (dag.id, dag.cron, dag.status, [t.kind for t in dag.tasks]) == ("d", "@daily", "partial", ["placeholder"])
    assert [gap.reason for gap in dag.tasks[0].gaps] == ["it stands for tasks that dagdocs could not see"]


def test_cosmos_tasks_that_may_be_converted_are_drawn_as_partial(tmp_path):
    project, rendering = "manifest_path='/opt/airflow/dbt/target/manifest.json'", "node_converters={'model': print}"
    catalog = read(tmp_path, cosmos(project, rendering), {"dbt/target/manifest.json": MANIFEST})
    assert (catalog.dags[0].status, graph(catalog.dags[0])) == ("partial", "first>g.a_run g.a_run>last")
    assert [finding.rule for finding in catalog.findings] == ["unresolved"]


@pytest.mark.parametrize(
    ("source", "files", "rule", "cause"),
    [
        (GUSTY, {"dags/etl/a.yml": "retries: 1\n"}, "import-error", Place("dags/etl/a.yml", 1)),
        (GUSTY, {"dags/etl/a.sql": "---\na: b\nc: d: e\n---\n"}, "import-error", Place("dags/etl/a.sql", 3)),
        (FACTORY, etl(f"a: {{operator: {EMPTY}, dependencies: [b]}}"), "import-error", Place("dags/etl.yml", 3)),
        (FACTORY, etl(f"a: {{operator: {EMPTY}}}", "b: {}"), "import-error", Place("dags/etl.yml", 4)),
        (FACTORY, etl(f"a: {{operator: {EMPTY}, dependencies: [a]}}"), "cycle", Place("dags/etl.yml", 1)),
        (FACTORY, etl(*[f"- {{task_id: a, operator: {EMPTY}}}"] * 2), "duplicate-task-id", Place("dags/etl.yml", 4)),
    ],
)
def test_an_error_stands_on_the_dag_file_and_points_to_the_configuration(tmp_path, source, files, rule, cause):
    (finding,) = (finding for finding in read(tmp_path, source, files).findings if finding.level == "error")
    assert (finding.rule, finding.file, finding.line, finding.cause) == (rule, "dags/main.py", 3, cause)


def test_a_file_that_dag_factory_skips_is_reported_and_others_are_read(tmp_path):
    files = etl(f"a: {{operator: {EMPTY}, dependencies: [b]}}")
    files |= {"dags/good.yml": f"good:\n  tasks:\n    a: {{operator: {EMPTY}}}\n", "dags/other.yml": "- 1\n"}
    catalog = read(tmp_path, FOLDER, files)
    assert [(dag.id, dag.status) for dag in catalog.dags] == [("good", "complete")]
    assert [(f.rule, f.cause) for f in catalog.findings] == [("unresolved", Place("dags/etl.yml", 3))]


def test_an_environment_variable_in_an_id_is_a_hole_until_it_is_declared(tmp_path):
    files = etl(f"load_$REGION: {{operator: {EMPTY}}}", f"end: {{operator: {EMPTY}, dependencies: [load_$REGION]}}")
    catalog = read(tmp_path, FACTORY, files)
    assert (catalog.dags[0].status, graph(catalog.dags[0])) == ("partial", "load_{REGION}>end")
    assert [(f.setting, f.cause.file) for f in catalog.findings] == [("env.REGION", "dags/etl.yml")]
    (dag,) = read(tmp_path, FACTORY, files, env={"REGION": "eu"}).dags
    assert (dag.status, graph(dag)) == ("complete", "load_eu>end")


def test_a_gusty_task_with_an_unknown_operator_keeps_its_dependencies(tmp_path):
    files = {"dags/etl/a.yml": "operator: !env_var KIND\ndependencies: [b]\n", "dags/etl/b.yml": f"operator: {EMPTY}"}
    catalog = read(tmp_path, GUSTY, files | {"dags/etl/c.yml": f"operator: {EMPTY}\ndependencies: [a]"})
    assert (catalog.dags[0].status, graph(catalog.dags[0])) == ("partial", "a>c b>a")
    assert [(f.setting, f.cause) for f in catalog.findings] == [("env.KIND", Place("dags/etl/a.yml", 1))]


@pytest.mark.parametrize(
    ("operator", "is_assumed"),
    [("corp.operators.SqlOperator", True), (EMPTY, False), ("airflow.providers.ydb.operators.ydb.YDBOperator", False)],
)
def test_an_unseen_gusty_operator_is_assumed_to_name_no_dependencies(tmp_path, operator, is_assumed):
    (dag,) = read(tmp_path, GUSTY, {"dags/etl/a.yml": f"operator: {operator}"}).dags
    assert dag.status == "complete"
    assert any("`dependencies`" in sentence for sentence in dag.assumptions) == is_assumed


def factory_with(method):
    return f"""
        import dagfactory
        class Own(dagfactory.DagFactory):
            def {method}(self, *args, **kwargs):
                made = super().{method}(*args, **kwargs)
                op("extra", dag=made["etl"])
                return made
        Own("/opt/airflow/dags/etl.yml").generate_dags(globals())
    """


@pytest.mark.parametrize(
    ("method", "status", "tasks"),
    [
        ("build_dags", "complete", ["a", "extra"]),
        ("_own_helper", "complete", ["a"]),
        ("_load_dag_config", "partial", ["a"]),
        ("get_dag_configs", "partial", ["a"]),
    ],
)
def test_a_method_that_a_factory_overrides_is_followed_or_marked(tmp_path, method, status, tasks):
    (dag,) = read(tmp_path, factory_with(method), etl(f"a: {{operator: {EMPTY}}}")).dags
    assert (dag.status, [task.id for task in dag.tasks]) == (status, tasks)


@pytest.mark.parametrize("source", [GUSTY, FACTORY])
def test_a_configuration_that_cannot_be_read_is_unresolved(tmp_path, source):
    assert {finding.rule for finding in read(tmp_path, source, {}).findings} == {"unresolved"}


def test_a_configuration_past_a_limit_leaves_its_file_unread(tmp_path):
    findings = read(tmp_path, FACTORY, {"dags/etl.yml": ALIASES}).findings
    assert {finding.rule for finding in findings} == {"unresolved", "unread-file"}


@pytest.mark.parametrize(
    ("argument", "status"),
    [
        ("operator_args=Variable.get('dbt', deserialize_json=True)", "complete"),
        ("execution_config=cosmos.ExecutionConfig(cosmos.ExecutionMode(os.environ['MODE']))", "partial"),
    ],
)
def test_unknown_cosmos_settings_keep_the_tasks(tmp_path, argument, status):
    project = "cosmos.ProjectConfig(manifest_path='/opt/airflow/m.json')"
    source = f"import cosmos\nd = cosmos.DbtDag('d', project_config={project}, {argument})"
    (dag,) = read(tmp_path, source, {"m.json": MANIFEST}).dags
    assert (dag.status, [task.id for task in dag.tasks]) == (status, ["a_run"])


def test_dag_factory_leaves_the_arguments_of_an_own_operator_alone(tmp_path):
    own = """
        from airflow.models import BaseOperator
        class Remote(BaseOperator):
            def __init__(self, python_callable, **kwargs):
                super().__init__(**kwargs)
            def execute(self, context):
                pass
    """
    files = etl("a: {operator: own.Remote, python_callable: main}") | {"plugins/own.py": dedent(own)}
    catalog = read(tmp_path, FACTORY, files)
    assert ([task.operator for task in catalog.dags[0].tasks], catalog.findings) == (["Remote"], ())


def test_gusty_refuses_a_dag_folder_with_a_hidden_name(tmp_path):
    source = "import gusty\ngusty.create_dags('/opt/airflow/dags', globals())"
    catalog = read(tmp_path, source, {"dags/_etl/a.yml": f"operator: {EMPTY}"})
    assert [finding.rule for finding in catalog.findings] == ["import-error"]


def test_configuration_files_are_watched(tmp_path):
    read(tmp_path, FACTORY, etl(f"a: {{operator: {EMPTY}}}"))
    watched = readers.read(Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False)).watched
    assert any(str(path).endswith("dags/etl.yml") for path in watched)


@pytest.mark.parametrize(
    ("name", "text", "release"),
    [
        ("requirements.txt", "dag_factory[all]==0.22.0", (0, 22, 0)),
        ("requirements.txt", "dag-factory>=0.19,<1.0", (0, 99)),
        ("requirements.txt", "dag-factory>=0.19\nmy-dag-factory==3\n# dag-factory==2", None),
        ("pyproject.toml", 'dag-factory = "^0.23"', (0, 23, 0)),
        ("uv.lock", 'name = "dag-factory"\nversion = "1.0.1"', (1, 0, 1)),
    ],
)
def test_pins(tmp_path, name, text, release):
    write(tmp_path, {name: text})
    assert package_version("dag-factory", "dags", WorkTree(tmp_path)) == release


def test_gusty_gives_a_wrapper_of_an_operator_only_the_keys_of_that_operator(tmp_path):
    wrapper = """
        from functools import wraps
        from airflow.operators.bash import BashOperator

        @wraps(BashOperator)
        def Shell(**kwargs):
            return BashOperator(**kwargs)
    """
    files = {"dags/house.py": dedent(wrapper), "dags/etl/a.yml": "operator: house.Shell\nbash_command: ls\nnote: x"}
    catalog = read(tmp_path, GUSTY, files)
    assert ([argument.name for argument in catalog.dags[0].tasks[0].arguments], catalog.findings) == (
        ["bash_command"],
        (),
    )


@pytest.mark.parametrize(
    ("of_dag", "of_task", "status"),
    [
        ("schedule: '@daily'", "retries: 1", "complete"),
        ("schedule: '@daily'", "execution_timeout_secs: 60", "failed"),
        ("schedule: {datasets: [s3://lake/a]}", "retries: 1", "failed"),
        ("timetable: {__type__: airflow.timetables.simple.OnceTimetable}", "retries: 1", "failed"),
    ],
)
def test_dag_factory_1_passes_old_keys_on_to_airflow_3(tmp_path, of_dag, of_task, status):
    config = f"etl:\n  {of_dag}\n  tasks:\n  - {{task_id: a, operator: {EMPTY}, {of_task}}}"
    files = {"dags/etl.yml": config, "requirements.txt": "dag-factory==1.1.0"}
    assert [dag.status for dag in read(tmp_path, FACTORY, files, airflow_version="3.4.1").dags] == [status]


@pytest.mark.parametrize("version", ["2.2.5", "2.8.4"])
def test_dag_factory_gives_an_old_airflow_only_what_it_takes(tmp_path, version):
    config = """
        etl:
          schedule_interval: '@daily'
          dag_display_name: ETL
          default_args: {start_date: 2024-01-01}
          tasks: {a: {operator: airflow.operators.bash.BashOperator, bash_command: ls}}
    """
    files = {"dags/etl.yml": dedent(config), "requirements.txt": "dag-factory==0.22.0"}
    source = "import dagfactory\ndagfactory.DagFactory('/opt/airflow/dags/etl.yml').generate_dags(globals())"
    write(tmp_path, {**files, "dags/main.py": source})
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False, airflow_version=version)
    assert [(dag.status, dag.cron) for dag in readers.read(settings).catalog.dags] == [("complete", "@daily")]
