"""A guess that decides a graph is reported, and one that only feeds an argument is not."""

import pytest

from tests.frameworks.airflow.reading import graph, read, read_body

pytestmark = pytest.mark.slow

LISTED = {"dags/sql/a.sql": "", "dags/sql/b.sql": ""}
SQL = "os.path.join(os.path.dirname(__file__), 'sql')"

# The code, the graph that follows the guess, and the setting that the finding names.
DECIDING = {
    "a default in a test": ('if Variable.get("x", "no") == "yes":\n    op("a")\nop("b")', "b", "variables.x"),
    "a default in an id": ('op("a_" + os.getenv("ENV", "dev"))', "a_dev", "env.ENV"),
    "a default after or": ('for n in (os.getenv("N") or "a").split():\n    op(n)', "a", "env.N"),
    "a default that is counted": ('[op(f"a{i}") for i in range(int(os.getenv("N", 1)))]', "a0", "env.N"),
    "a default that only links": ('a, b = op("a"), op("b")\nif os.getenv("L", ""):\n    a >> b', "a b", "env.L"),
    "a default as a key": ('for n in {"dev": "a", "prod": "ab"}[os.getenv("E", "dev")]:\n    op(n)', "a", "env.E"),
    "a default in a handler": (
        'try:\n    ns = Variable.get("ns")\nexcept KeyError:\n    ns = "a"\nfor n in ns:\n    op(n)',
        "a",
        "variables.ns",
    ),
    "one default among several": (
        'op("a", pool=os.getenv("P", "p"), queue=os.getenv("Q", "q"))\nif os.getenv("B", ""):\n    op("b")',
        "a",
        "env.B",
    ),
    "a Variable that may be missing": (
        'try:\n    Variable.get("x")\n    op("a")\nexcept Exception:\n    pass\nop("b")',
        "a b",
        "variables.x",
    ),
    "a call that may fail": (
        "import corp\ndef up():\n    try:\n        x = corp.get_status()\n        return True\n"
        '    except OSError:\n        return False\nop("a" if up() else "b")',
        "a",
        "stubs.corp",
    ),
    "a package that may be missing": (
        'try:\n    import corp\nexcept ImportError:\n    pass\nelse:\n    op("a")',
        "a",
        None,
    ),
    "a failure that is suppressed": (
        'from contextlib import suppress\nwith suppress(ImportError):\n    import corp\n    op("a")',
        "a",
        None,
    ),
    "a member that may be missing": (
        'import corp\ntry:\n    corp.flag\n    op("a")\nexcept AttributeError:\n    pass',
        "a",
        "stubs.corp",
    ),
    "a relative path": ('if os.path.exists("dags/sql"):\n    op("a")', "a", "env.PWD"),
}
PARTIAL = {
    "a chain over a set": 'chain(*[op(n) for n in {"a", "b"}])',
    "a chain over a union": 'chain(*[op(n) for n in {"a": 1}.keys() | {"b"}])',
    "the first of a set": 'op(next(iter({"a", "b"})))',
    "an item popped from a set": 'op({"a", "b"}.pop())',
    "a set in an id": 'op("_".join(frozenset("ab")))',
    "a numbered listing": f'[op(f"{{i}}_{{n}}") for i, n in enumerate(os.listdir({SQL}))]',
    "a chain over a glob": f'import pathlib\nchain(*[op(p.stem) for p in pathlib.Path({SQL}).glob("*.sql")])',
    "a chain over a walk": f"chain(*[op(n) for _, _, names in os.walk({SQL}) for n in names])",
    "a flag of a later turn": (
        'seen = twice = False\nfor _ in os.environ["N"]:\n    twice = seen\n    seen = True\nif twice:\n    op("a")'
    ),
    "a flag of a later turn of while": (
        'n, many = 0, False\nwhile Variable.get("more"):\n    many = n > 0\n    n += 1\nif many:\n    op("a")'
    ),
    "a list given to a library": 'import corp\nns = ["a"]\ncount = corp.widen(ns)\n[op(n, doc=count) for n in ns]',
    "a dict that a library updates": 'import corp\nc = {"id": "a"}\ncorp.update(c)\nop(c["id"])',
    "an object given to a library": (
        'import corp\nclass C:\n    def __init__(self):\n        self.id = "a"\nc = C()\ncorp.tune(c)\nop(c.id)'
    ),
    "a function given to a thread": (
        'import threading\nns = []\nthreading.Thread(target=lambda: ns.append("a")).start()\n[op(n) for n in ns]'
    ),
    "a method given to a pool": (
        'import concurrent.futures as f\nns = []\nf.ThreadPoolExecutor().submit(ns.append, "a")\n[*map(op, ns)]'
    ),
    "a later turn of a comprehension": (
        'seen = []\ndef f(n):\n    seen and op("a")\n    seen.append(n)\n[f(n) for n in os.environ["N"]]'
    ),
    "a class given to a library": 'import corp\nclass C:\n    ns = ["a"]\ncorp.tune(C)\n[op(n) for n in C.ns]',
    "no task but a library's object": 'import corp\nloader = corp.Loader("a")',
    "a shuffle by a library": 'import numpy\nns = ["a", "b"]\nnumpy.random.shuffle(ns)\nchain(*map(op, ns))',
    "a result that is only kept": 'from corp import run_model\nop("a")\nmodels = [run_model(n) for n in "bc"]',
    "an edge that may be removed": (
        'a = op("a")\na >> op("b")\nif Variable.get("x"):\n    a.downstream_task_ids.clear()'
    ),
}
HARMLESS = {
    "a default in an argument": 'op("a", pool=Variable.get("p", "small"), retries=int(os.getenv("R", "1")))',
    "a default that is tested for None": 'if os.getenv("E", "dev") is not None:\n    op("a")',
    "a default that picks an argument": 'op("a", retries=3 if os.getenv("E", "dev") == "prod" else 0)',
    "a try that picks an argument": (
        'import corp\ntry:\n    p = corp.get_pool()\nexcept Exception:\n    p = "small"\nop("a", pool=p)'
    ),
    "a try that raises again": 'try:\n    import corp\n    op("a")\nexcept ImportError:\n    raise RuntimeError',
    "an import of Airflow": 'try:\n    from airflow.utils import timezone\n    op("a")\nexcept ImportError:\n    pass',
    "a sorted listing": f"chain(*[op(n) for n in sorted(os.listdir({SQL}))])",
    "a listing that fans out": f'op("a") >> [op(n) for n in os.listdir({SQL})]',
    "a loop that fills an argument": 'ns = []\nfor n in os.environ["N"]:\n    ns.append(n)\nop("a", email=ns)',
    "a list that a library only logs": 'import corp\nns = ["a"]\ncorp.log.info(ns)\n[op(n) for n in ns]',
    "a result in an argument": 'from corp import render\nop("a", doc=f"see {render(1)}")',
    "a callback that a library wraps": 'import corp\ndef f(c):\n    c.page()\nop("a", on_retry_callback=corp.wrap(f))',
}


@pytest.mark.parametrize(("body", "expected", "setting"), DECIDING.values(), ids=DECIDING)
def test_a_deciding_guess_is_followed_and_reported(tmp_path, body, expected, setting):
    dag, findings = read_body(tmp_path, body, LISTED)
    assert [(each.rule, each.dag, each.setting) for each in findings] == [("unresolved", "main", setting)]
    assert (graph(dag), dag.status) == (expected, "complete")


@pytest.mark.parametrize("body", PARTIAL.values(), ids=PARTIAL)
def test_what_is_not_even_likely_makes_the_graph_partial(tmp_path, body):
    dag, findings = read_body(tmp_path, body, LISTED)
    assert dag.status == "partial"
    assert {each.rule for each in findings} == {"unresolved"}


@pytest.mark.parametrize("body", HARMLESS.values(), ids=HARMLESS)
def test_a_guess_that_decides_nothing_is_not_reported(tmp_path, body):
    dag, findings = read_body(tmp_path, body, LISTED)
    assert (dag.status, findings) == ("complete", [])


def doubts(catalog):
    return [(each.dag, each.setting, each.message.partition(":")[0]) for each in catalog.findings if each.is_doubt]


def test_declaring_the_setting_ends_the_doubt(tmp_path):
    dag, findings = read_body(tmp_path, 'op("a_" + os.getenv("ENV", "dev"))', env={"ENV": "prod"})
    assert (graph(dag), findings) == ("a_prod", [])


def test_a_required_package_is_installed(tmp_path):
    body = 'try:\n    import airflow.providers.slack.hooks, corp\n    op("a")\nexcept ImportError:\n    pass'
    _, findings = read_body(tmp_path, body, {"requirements.txt": "corp==1\napache-airflow-providers-slack\n"})
    assert findings == []


def test_each_dag_is_told_only_of_its_own_guesses(tmp_path):
    source = """
    a = DAG("a", schedule=os.getenv("CRON", "@daily"))
    with DAG("b", schedule=None):
        op(os.getenv("NAME", "x"))
    c = DAG("c", schedule=None)
    d = DAG("d_" + os.getenv("STAGE", "dev"), schedule=None)
    if os.getenv("EXTRA", ""):
        e = DAG("e", schedule=None)
    """
    assert sorted(doubts(read(tmp_path, source)), key=str) == [
        ("a", "env.CRON", "The schedule may differ"),
        ("b", "env.NAME", "The tasks or their dependencies may differ"),
        ("d_dev", "env.STAGE", "The DAG may not exist, or may have another id"),
        (None, "env.EXTRA", "The file may define DAGs that are not shown"),
    ]


RESTING_ON_A_GUESS = {
    "a name": 'if os.getenv("E", "dev") == "prod":\n    name = "a"\nop(name)',
    "a key": 'op({"prod": "a"}[os.getenv("E", "dev")])',
    "a repeated id": 'op("a_dev")\nop("a_" + os.getenv("E", "dev"))',
    "a cycle": 'a, b = op("a"), op("b")\na >> b\nif os.getenv("E", "dev") == "dev":\n    b >> a',
    "a schedule": 'this.schedule = os.getenv("CRON", "never")',
    "the success of a try": 'try:\n    import corp\n    op("a")\nexcept ImportError:\n    pass\nop("a")',
    "a key that a library may add": 'import corp\nc = {"a": 1}\nok = corp.complete(c)\nop("a", doc=ok, retries=c["n"])',
    "an id that a library may extend": 'from corp import LoadOperator\n[LoadOperator(task_id="a", t=t) for t in "bc"]',
}


@pytest.mark.parametrize("body", RESTING_ON_A_GUESS.values(), ids=RESTING_ON_A_GUESS)
def test_an_error_that_rests_on_a_guess_is_only_a_doubt(tmp_path, body):
    dag, findings = read_body(tmp_path, body)
    assert dag.status != "failed"
    assert {each.rule for each in findings} == {"unresolved"}


@pytest.mark.parametrize(
    ("fault", "rule"),
    [('a = op("a"); a >> op("b") >> a', "cycle"), ('op("a"); op("a")', "duplicate-task-id"), ("op(b)", "import-error")],
)
def test_an_error_beside_a_guess_stands(tmp_path, fault, rule):
    dag, findings = read_body(tmp_path, f'if os.getenv("E", "dev") == "dev":\n    op("extra")\n{fault}')
    assert dag.status == "failed"
    assert rule in {each.rule for each in findings}


def test_an_owner_that_a_library_may_set_is_not_the_default_one(tmp_path):
    source = 'import corp\nargs = {"retries": 1}\ncorp.own(args)\nwith DAG("a", default_args=args):\n    op("a")'
    (dag,) = read(tmp_path, source).dags
    assert "airflow" not in dag.owners
    assert dag.tasks[0].owner != "airflow"


def test_a_star_import_may_replace_what_is_set_above_it(tmp_path):
    (dag,) = read(tmp_path, 'names = ["a"]\nfrom corp import *\nwith DAG("a"):\n    [op(n) for n in names]').dags
    assert dag.status == "partial"


def test_a_dag_that_may_not_exist_is_no_certain_duplicate(tmp_path):
    source = 'a = DAG("a")\nif os.getenv("E", "dev") == "dev":\n    b = DAG("b")'
    assert {dag.id: dag.uncertain for dag in read(tmp_path, source).dags} == {"a": False, "b": True}


@pytest.mark.parametrize("found", ["pickle.loads(b'')", "runpy.run_path('a.py').get('x')"])
def test_code_that_is_looked_up_may_define_dags_and_tasks(tmp_path, found):
    start = f"import pickle, runpy\nmake = {found}\n"
    assert [finding.may_hide_dags for finding in read(tmp_path, start + "make('a')").findings] == [True]
    assert read(tmp_path, start + 'with DAG("a"):\n    x = make()\n    op("b")').dags[0].status == "partial"


def test_each_dag_of_an_unseen_class_is_kept(tmp_path):
    source = 'from corp import LoadDag\nfor n in "ab":\n    made = LoadDag(dag_id=n)\n    globals()[n] = made.dag'
    assert [(dag.id, dag.status) for dag in read(tmp_path, source).dags] == [("a", "partial"), ("b", "partial")]


def test_a_file_that_only_calls_a_library_may_define_dags(tmp_path):
    assert doubts(read(tmp_path, 'from corp import ingest\norders = ingest("orders")')) == [
        (None, "stubs.corp", "The file may define DAGs that are not shown")
    ]
    assert doubts(read(tmp_path, 'from corp import get_logger\nlog = get_logger("orders")')) == []


EDITED = {
    "remove": ('a.downstream_task_ids.remove("b"); b.upstream_task_ids.remove("a")', "a b>c"),
    "subtract": ('a.downstream_task_ids -= {"b"}', "a b>c"),
    "assign": ('a.downstream_task_ids = {"c"}', "a>c b>c"),
    "add": ('a.downstream_task_ids.add("c")', "a>b a>c b>c"),
    "pop a task": ('b.downstream_task_ids.clear(); this.task_dict.pop("c"); this.task_group.children.pop("c")', "a>b"),
    "_remove_task": ('b.downstream_task_ids.clear(); this._remove_task("c")', "a>b"),
    "only read": ('assert a.downstream_task_ids == {"b"} and "c" in this.task_dict and len(this.task_dict)', "a>b b>c"),
}


@pytest.mark.parametrize(("edit", "expected"), EDITED.values(), ids=EDITED)
def test_edits_of_airflows_own_containers_change_the_graph(tmp_path, edit, expected):
    dag, findings = read_body(tmp_path, f'a, b, c = map(op, "abc")\na >> b >> c\n{edit}')
    assert (graph(dag), findings) == (expected, [])


def test_params_give_values_and_airflow_3_keeps_callbacks_in_lists(tmp_path):
    body = """
    from airflow.sdk import Param
    this.params["n"] = Param("b", description="c")
    a = op("a", on_failure_callback=print)
    a.on_failure_callback.append(print)
    a.on_success_callback += [print]
    a >> op(a.params["n"]) >> op(this.params.get_param("n").description) >> op(this.params.get("none", "d"))
    """
    dag, findings = read_body(tmp_path, body, airflow_version="3")
    assert (graph(dag), findings) == ("a>b b>c c>d", [])


def test_a_package_that_imports_itself_defines_its_dag_once(tmp_path):
    files = {
        "dags/sales/__init__.py": "from airflow import DAG\nfrom sales import steps\nwith DAG('sales'):\n    pass\n",
        "dags/sales/steps.py": "",
    }
    assert [dag.id for dag in read(tmp_path, "", files).dags] == ["sales"]


def test_a_module_that_the_repositorys_own_package_lacks_is_an_error(tmp_path):
    files = {"pyproject.toml": '[project]\nname = "yard"\n', "__init__.py": "", "common/__init__.py": ""}
    catalog = read(tmp_path, "from yard.common.alerts import notify", files)
    assert [each.rule for each in catalog.findings] == ["import-error"]
