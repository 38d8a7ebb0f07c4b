import pytest

from tests.frameworks.airflow.reading import graph, read, read_body

PARTIAL = {
    "the name of a class that some releases rename": (
        "from airflow.models import ImportError\nop(ImportError.__name__)",
        "ImportError?",
    ),
    "a condition": ('if Variable.get("on"):\n    op("a") >> op("b")', "a>b?"),
    "a loop": ('for table in Variable.get("t", deserialize_json=True):\n    op(f"load_{table}")', "load_{table}?"),
    "a comprehension": ('op("a") >> [op("x_" + t) for t in os.environ["T"].split(",")]', "a>x_{t}?"),
    "an id": ('op("{}_{}".format("a", os.environ["ENV"]))', "a_{ENV}?"),
    "two ids alike": ('op(os.environ["A"].lower()); op(os.environ["A"].lower())', "{A.lower}+? {A.lower}?"),
    "a guarded continue": (
        'for n in "ab":\n    if n == "a" and Variable.get("skip"):\n        continue\n    op(n)',
        "a? b",
    ),
    "a guarded return": ('def f():\n    if Variable.get("x"):\n        return\n    op("a")\nf(); op("b")', "a? b"),
    "a guarded append": ('xs = ["a"]\nif Variable.get("x"):\n    xs.append("b")\nfor x in xs:\n    op(x)', "a b?"),
    "a choice of tasks": ('a, b = op("a"), op("b")\n(a if Variable.get("x") else b) >> op("c")', "a>c? b>c?"),
    "an overridden config": (
        'c = {"id": "a"}\nc.update(Variable.get("c", deserialize_json=True))\nop(c["id"])',
        "{value}?",
    ),
    "an unknown in a chain": (
        'from corp import step\nmiddle = step()\nop("a") >> middle >> op("b")',
        "a>{middle} {middle}>b",
    ),
    "a library given the DAG": ('import corp\ncorp.decorate(this); op("a")', "a"),
    "a library called for its effect": ('import corp\ncorp.standard_checks(); op("a")', "a"),
    "a list that a library fills": (
        "import corp\nnames = []\nfound = corp.collect(names)\n[op(n) for n in names]",
        "{n}?",
    ),
    "a library's sensor, called as no operator is": ('from corp import HeatSensor\nHeatSensor("room"); op("a")', "a"),
    "a library's task function": ('from corp import spark\nspark(task_id="a")', "a"),
    "a library's group": ('from corp import ModelTaskGroup\nwith ModelTaskGroup(group_id="g"):\n    op("a")', "g.a"),
    "a library's decorator": ('import corp\n@corp.step\ndef f():\n    pass\nf(); op("a")', "a"),
    "a subset": ('op("a") >> op("b"); this = this.partial_subset("a")', "a>b"),
    "a file that is not committed": (
        'import json\nfor n in json.load(open("/opt/airflow/dags/x.json")):\n    op(n)',
        "{n}?",
    ),
}
COMPLETE = {
    "an operator of mathematics": (
        'from scipy.sparse.linalg import LinearOperator\nLinearOperator(shape=(2, 2)); op("a")',
        "a",
    ),
    "a sensor that takes no task id": (
        "from corp import Device\nclass HeatSensor(Device):\n    def __init__(self, pin):\n        self.pin = pin\n"
        'op(f"pin_{HeatSensor(4).pin}")',
        "pin_4",
    ),
    "the name of a class in the table": ("from airflow.models import DagModel\nop(DagModel.__name__)", "DagModel"),
    "one id in both arms": ('if Variable.get("x"):\n    t = op("a")\nelse:\n    t = op("a")\nt >> op("b")', "a>b"),
    "one function in both arms": (
        '@task\ndef f(x):\n    pass\nif Variable.get("x"):\n    f(1)\nelse:\n    f(2)',
        "f",
    ),
    "an arm that raises": ('if not os.getenv("KEY"):\n    raise ValueError("unset")\nop("a")', "a"),
    "an unknown argument": ('op("a", retries=int(Variable.get("n")), pool=os.environ["P"])', "a"),
    "a sentinel": ('key = Variable.get("key", "")\nif not key:\n    raise ValueError\nop("a")', "a"),
    "logging": ('import structlog\nstructlog.get_logger().info("made", task=op("a"))', "a"),
    "a library that may be missing": ('try:\n    import corp\nexcept ImportError:\n    raise\nop("a")', "a"),
    "a library's operator": ('from corp import Spark\nSpark(task_id="a") >> op("b")', "a>b"),
    "a provider's helper with a task id": (
        'from airflow.providers.x.hooks.y import Job\nJob(task_id="a"); op("a")',
        "a",
    ),
}


@pytest.mark.parametrize("name", PARTIAL)
def test_an_unknown_that_shapes_a_graph_is_reported(tmp_path, name):
    body, expected = PARTIAL[name]
    dag, findings = read_body(tmp_path, body)
    assert (graph(dag), dag.status) == (expected, "partial")
    assert {finding.rule for finding in findings} == {"unresolved"}
    assert all(finding.remedy for finding in findings)


@pytest.mark.parametrize("name", COMPLETE)
def test_an_unknown_that_shapes_no_graph_leaves_it_complete(tmp_path, name):
    body, expected = COMPLETE[name]
    dag, findings = read_body(tmp_path, body)
    assert (graph(dag), dag.status, findings) == (expected, "complete", [])


def test_a_finding_stands_on_the_dag_file_and_points_to_its_cause(tmp_path):
    helper = "from airflow.models import Variable\n\ndef tables():\n    return Variable.get('tables').split(',')\n"
    _, (finding,) = read_body(
        tmp_path, "from lib import tables\nfor t in tables():\n    EmptyOperator(task_id=t)", {"dags/lib.py": helper}
    )
    assert (finding.file, finding.line, finding.setting) == ("dags/main.py", 5, "variables.tables")
    assert (finding.cause.file, finding.cause.line) == ("dags/lib.py", 4)


def test_declared_values_resolve_a_graph(tmp_path):
    body = 'for t in Variable.get("t", deserialize_json=True):\n    op(os.environ["ENV"] + t)'
    dag, findings = read_body(tmp_path, body, variables={"t": ["a", "b"]}, env={"ENV": "p_"})
    assert (graph(dag), dag.status, dag.variables, findings) == ("p_a p_b", "complete", ("t",), [])


def test_the_real_environment_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setenv("STAGE", "real")
    dag, _ = read_body(tmp_path, 'op(os.getenv("STAGE", "default"))')
    assert graph(dag) == "default"
    assert dag.assumptions == ("The environment variable `STAGE` is not declared, so the default in the code is used.",)


def test_a_condition_shows_no_literals(tmp_path):
    dag, _ = read_body(tmp_path, 'stage = os.environ["STAGE"]\nif stage == "hunter2":\n    op("a")')
    assert dag.tasks[0].condition == "if stage == …"


def test_a_schedule_chosen_by_an_unknown_shows_its_alternatives(tmp_path):
    (dag,) = read(tmp_path, 'this = DAG("d", schedule="@daily" if os.getenv("ENV") == "prod" else None)').dags
    assert (dag.status, dag.schedule.kind) == ("complete", "conditional")
    assert [(s.kind, s.crons) for s in dag.schedule.alternatives] == [("cron", ("@daily",)), ("none", ())]


@pytest.mark.parametrize(
    "source",
    [
        'import corp\nthis = corp.create_dag("sales")',
        "import corp\ncorp.load(globals())",
        'from corp import Pipeline\nPipeline("sales").run()',
        'for name in Variable.get("names", deserialize_json=True):\n    globals()[name] = DAG(name)',
    ],
)
def test_an_unknown_that_may_hide_a_dag_is_reported(tmp_path, source):
    catalog = read(tmp_path, source)
    assert "unresolved" in {finding.rule for finding in catalog.findings}
    assert not any(dag.status == "complete" for dag in catalog.dags)


BUILD = 'import corp\n{}def build(name):\n    with DAG(name, schedule=None):\n        op("a")\nbuild("one")\n'


def test_a_library_that_is_given_a_factory_may_make_more_dags(tmp_path):
    catalog = read(tmp_path, BUILD.format("") + "results = corp.each_tenant(build)")
    assert [finding.may_hide_dags for finding in catalog.findings] == [True]


@pytest.mark.parametrize("before", ["@corp.timed\n", "alert = corp.wrap(lambda context: corp.page(context.log()))\n"])
def test_a_decorator_or_a_wrapped_callback_makes_no_more_dags(tmp_path, before):
    catalog = read(tmp_path, BUILD.format(before))
    assert ([(dag.id, dag.status) for dag in catalog.dags], catalog.findings) == ([("one", "complete")], ())


def test_a_loop_of_unknown_length_shows_each_of_its_dags_once(tmp_path):
    source = """
        names = []
        for key in ("OLD", "NEW"):
            names += [each for each in os.environ[key].split(",")]
        for team in ("north", "south"):
            for name in names:
                with DAG(f"{team}_{name}", schedule=None):
                    op("a")
    """
    assert [dag.id.partition("_")[0] for dag in read(tmp_path, source).dags] == ["north", "south"]


@pytest.mark.parametrize(
    "source",
    ["from tqdm import tqdm\ntqdm.pandas()", "import tenacity\nagain = tenacity.retry(reraise=True)"],
)
def test_a_well_known_utility_hides_no_dag(tmp_path, source):
    assert read(tmp_path, source).findings == ()


def test_a_failed_file_does_not_take_on_the_dag_of_a_file_that_it_imports(tmp_path):
    other = {"dags/other.py": "from airflow import DAG\nNAME = 'other'\nmade = DAG(NAME, schedule=None)"}
    catalog = read(tmp_path, "from other import NAME\nthis = DAG('main', schedule=None)\n1 / 0", other)
    assert [(dag.id, dag.status) for dag in catalog.dags] == [("main", "failed"), ("other", "complete")]


def test_an_output_given_to_a_providers_operator_is_a_listed_assumption(tmp_path):
    dag, _ = read_body(
        tmp_path, 'from airflow.providers.x import LoadOperator\nLoadOperator(task_id="b", source=op("a").output)'
    )
    assert (graph(dag), dag.status) == ("a>b", "complete")
    assert "makes a dependency" in dag.assumptions[0]


def test_a_name_alone_makes_no_task_outside_a_dag(tmp_path):
    source = 'from corp import HeatSensor\nprobe = HeatSensor("room")\nwith DAG("main", schedule=None):\n    op("a")'
    [dag] = read(tmp_path, source).dags
    assert (dag.status, graph(dag)) == ("complete", "a")
