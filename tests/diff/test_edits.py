"""Every edit of something that a DAG uses is tied to a change, harmless, or unexplained."""

import ast
import json
import random
import subprocess
import sys
from textwrap import dedent, indent

import pytest

from dagdocs.diff.edits import definitions
from dagdocs.evaluator.syntax import parse_once
from tests.repositories import dag_file

pytestmark = pytest.mark.slow

HELPERS = "dags/helpers.py"
LATE = "@task\ndef load():\n    from helpers import {0}\n    return {1}\nload()"
SQL = "BashOperator(task_id='run', bash_command='true', env={'QUERY': QUERY})"


def changed(diff):
    return sorted(dag["id"] for dag in diff["dags"])


def entries(diff, key="edits"):
    return [(each["file"], each.get("names", []), each["dags"]) for each in diff[key]]


def two_dags(repo, helpers, body, **files):
    """`orders` has the body. `stock` imports the same helpers, and uses another part of them."""
    repo.commit(
        {
            HELPERS: dedent(helpers) + "\n\ndef level():\n    return 3\n",
            "dags/orders.py": dag_file("orders", body),
            "dags/stock.py": dag_file("stock", LATE.format("level", "level()")),
            **files,
        }
    )


@pytest.mark.parametrize(
    ("helpers", "body", "name"),
    [
        ("def rate():\n    return 19", LATE.format("rate", "rate()"), "rate"),
        (
            "def rate():\n    return 19",
            LATE.format("rate as r", "r()").replace("    return", "    if 0: return"),
            "rate",
        ),
        ("RATE = 19\ndef rate(r=RATE):\n    return r", LATE.format("rate", "rate()"), "RATE"),
        (
            "import functools\n@functools.singledispatch\ndef a(x): ...\n@a.register\ndef b(x: int):\n    return 19",
            LATE.format("a", "a(1)"),
            "b",
        ),
        ("RATES = {}\nRATES['vat'] = 19", LATE.format("RATES", "RATES"), None),
        ("try:\n    RATE = 19\nexcept OSError:\n    RATE = 0", LATE.format("RATE", "RATE"), None),
        ("class A:\n    def b(self):\n        return 19\nclass C(A): ...", LATE.format("C", "C().b()"), "A.b"),
        ("class A:\n    def b(self):\n        return 19", LATE.format("A", "getattr(A(), input())()"), "A.b"),
        (
            "import vendor\nclass A(vendor.Base):\n    def hook(self):\n        return 19",
            LATE.format("A", "A()"),
            "A.hook",
        ),
        ("import enum\nclass R(enum.Enum):\n    VAT = 19", LATE.format("R", "list(R)"), "R.VAT"),
        ("A = 19\ndef b(name):\n    return eval(name)", LATE.format("b", "b(input())"), "A"),
        ("def a():\n    return 19\ndef b(name):\n    return globals()[name]()", LATE.format("b", "b(input())"), "a"),
        (
            "def tell():\n    print(19)",
            "def f(_):\n    import helpers\n    helpers.tell()\nEmptyOperator(task_id='t', on_failure_callback=f)",
            "tell",
        ),
    ],
)
def test_an_edit_changes_the_dags_that_reach_it(repo, helpers, body, name):
    two_dags(repo, helpers, body)
    repo.edit(HELPERS, "19", "7")
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == (["orders"], [])
    assert entries(diff) == [(HELPERS, [name] if name else [], ["orders"])]


@pytest.mark.parametrize(
    ("helpers", "body", "old", "new"),
    [
        ("def rate(x):\n    return 19", LATE.format("rate", "rate(1)"), "(x):", '(x: int) -> int:\n    "VAT."'),
        ("def rate():\n    return 19", LATE.format("rate", "rate()"), "def rate", "import os\nSPARE = 1\ndef rate"),
        (
            "def rate():\n    return 19\nif __name__ == '__main__':\n    print(1)",
            LATE.format("rate", "rate()"),
            "(1)",
            "(2)",
        ),
        ("SPARE = 1", "from helpers import SPARE\nglobals().update(made={})", "SPARE = 1", "SPARE = 2"),
        ("class C:\n    A = 1\n    B = 2", "import helpers\n@task\ndef t():\n    return helpers.C.A\nt()", "2", "4"),
        ("QUERY = 'select 1 from t'", f"from helpers import QUERY\n{SQL}", "1 from", "1 /* One. */  from"),
        (
            "from airflow.models import BaseOperator\nclass Own(BaseOperator):\n    def execute(self, context): ...",
            "from helpers import Own\nOwn(task_id='own')",
            "    def execute",
            "    def spare(self):\n        return 1\n    def execute",
        ),
    ],
)
def test_a_harmless_edit_is_no_change(repo, helpers, body, old, new):
    two_dags(repo, helpers, body)
    repo.edit(HELPERS, old, new)
    assert repo.run("--exit-code").exit_code == 0


@pytest.mark.parametrize(
    "body",
    [
        "X = 'x'\nb = BashOperator(retries=2, task_id='a', bash_command=X)\nb >> EmptyOperator(task_id='z')",
        "def make():\n    return BashOperator(task_id='a', bash_command='x', retries=2)\n"
        "make() >> EmptyOperator(task_id='z')",
    ],
)
def test_rearranging_the_code_that_builds_a_dag_is_no_change(repo, body):
    old = "a = BashOperator(task_id='a', bash_command='x', retries=2)\na >> EmptyOperator(task_id='z')"
    repo.commit({"dags/a.py": dag_file("a", old)})
    repo.write({"dags/a.py": dag_file("a", body)})
    assert repo.run("--exit-code").exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("select a,b from t", "select a, -- Why.\n  b\nfrom t {# Why. #}", False),
        ("select a from t", "select a from t -- see {ticket}", True),
        ("select '-- a' from t", "select '-- b' from t", True),
        ("select 'a b' from t", "select 'a  b' from t", True),
        ("select /*+ broadcast(t) */ a from t", "select a from t", True),
        ("select a -- b\nfrom t", "select a -- b from t", True),
        ("select a from t_{{ ds }}", "select a from t_ {{ ds }}", True),
        ("select $$ a -- b\n$$", "select $$ a -- c\n$$", True),
    ],
)
def test_only_comments_and_layout_of_sql_are_harmless(repo, old, new, matters):
    body = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Query\n"
    repo.commit({"dags/a.py": dag_file("a", body + "Query(task_id='q', sql='q.sql')"), "dags/q.sql": old})
    repo.write({"dags/q.sql": new})
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == (["a"] * matters, [])


def test_an_argument_that_no_reading_keeps_is_still_a_change(repo):
    timetable = "from airflow.timetables.base import Timetable\nclass Days(Timetable): ...\n"
    repo.commit({"dags/a.py": timetable + dag_file("a", settings="schedule=Days(hour=5)")})
    repo.edit("dags/a.py", "hour=5", "hour=5, minute=30")
    assert changed(repo.diff()) == ["a"]
    repo.commit()
    repo.edit("dags/a.py", "hour=5, minute=30", "hour=30, minute=5")
    assert entries(repo.diff(), "unexplained") == [("dags/a.py", [], ["a"])]


def test_a_new_process_reads_exceptions_although_the_diff_is_imported_first(repo):
    repo.commit({"dags/a.py": "class Missing(AttributeError): ...\n" + dag_file("a")})
    repo.write({"dags/b.py": "class Missing(AttributeError): ...\n" + dag_file("b")})
    command = [
        sys.executable,
        "-c",
        "from dagdocs.cli import main; main()",
        "diff",
        "--base=main",
        "--fail-on-new-errors",
    ]
    assert subprocess.run(command, cwd=repo.path, capture_output=True).returncode == 0


def test_a_branch_that_was_not_taken_is_unexplained(repo):
    body = "import os\na, b = EmptyOperator(task_id='a'), EmptyOperator(task_id='b')\n"
    repo.commit({"dags/a.py": dag_file("a", body + "if os.getenv('ENV', 'dev') == 'prod':\n    a >> b")})
    repo.edit("dags/a.py", "a >> b", "b >> a")
    assert entries(repo.diff(), "unexplained") == [("dags/a.py", [], ["a"])]
    for style in ("text", "markdown"):
        text = repo.run(f"--format={style}").stdout
        assert "1 unexplained edit." in text
        assert "No DAG changes" not in text


@pytest.mark.parametrize(
    "statement",
    [
        "import os, team.rates as rates",
        "import os; from team import rates",
        "if os: from team import (  # (why)\n        spare,\n        rates,\n    )",
        "from team \\\n        import spare, \\\n        rates",
        "from .team import rates",
        "from.import team as t; from.team import rates",
    ],
)
def test_an_import_that_no_reading_runs_is_followed_however_it_is_written(repo, statement):
    helpers = f"def tell(context):\n    {statement}\n    rates.vat()"
    body = "import helpers\nEmptyOperator(task_id='t', on_failure_callback=helpers.tell)"
    two_dags(repo, helpers, body, **{"dags/team/rates.py": "def vat():\n    return 19"})
    repo.edit("dags/team/rates.py", "19", "7")
    assert entries(repo.diff()) == [("dags/team/rates.py", ["vat"], ["orders"])]


def test_teams_with_helpers_of_one_name_are_told_apart(repo):
    for team in ("sales", "stock"):
        dag = dag_file(team, LATE.format("rate", "rate()"))
        repo.commit({f"dags/{team}/daily/dag.py": dag, f"dags/{team}/helpers.py": f"def rate():\n    return '{team}'"})
    repo.edit("dags/stock/helpers.py", "stock", "depot")
    assert entries(repo.diff()) == [("dags/stock/helpers.py", ["rate"], ["stock"])]


def test_only_the_code_near_an_edit_is_parsed(repo, monkeypatch):
    repo.commit({f"dags/{id}.py": dag_file(id) for id in ("orders", "stock")})
    repo.edit("dags/orders.py", "true", "false")
    parsed = []
    monkeypatch.setattr(definitions, "parse_once", lambda source: parsed.append(source) or parse_once(source))
    assert changed(repo.diff()) == ["orders"]
    assert [b"'orders'" in source for source in parsed] == [True, True]


def test_a_function_that_a_decorator_stores_is_not_passed_over(repo):
    helpers = "STEPS = []\ndef step(f):\n    STEPS.append(f)\n@step\ndef clean():\n    return 19"
    two_dags(repo, helpers, LATE.format("STEPS", "[each() for each in STEPS]"))
    repo.edit(HELPERS, "19", "7")
    assert entries(repo.diff(), "unexplained") == [(HELPERS, ["clean"], ["orders", "stock"])]


def test_a_file_that_is_only_named_is_unexplained(repo):
    body = "import vendor\n@task\ndef t():\n    vendor.submit('gs://code/jobs/sum.py')\nt()"
    repo.commit({"dags/a.py": dag_file("a", body), "jobs/sum.py": "print(1)", "other/sum.py": "print(1)"})
    repo.write({"jobs/sum.py": "print(2)", "other/sum.py": "print(2)"})
    assert entries(repo.diff(), "unexplained") == [("jobs/sum.py", [], ["a"])]


@pytest.mark.parametrize(
    ("name", "listed"),
    [("f'{TABLE}_schema.json'", "orders_schema.json"), ("'{}.json'.format('orders')", "orders.json")],
)
def test_a_file_whose_name_is_put_together_is_unexplained(repo, name, listed):
    body = f"from vendor import TABLE, FOLDER\n@task\ndef t():\n    open(FOLDER + {name})\nt()"
    files = [f"schemas/{each}" for each in ("orders_schema.json", "orders.json", "stock.json")]
    repo.commit({"dags/a.py": dag_file("a", body), **dict.fromkeys(files, "[]")})
    repo.write(dict.fromkeys(files, "[1]"))
    assert entries(repo.diff(), "unexplained") == [(f"schemas/{listed}", [], ["a"])]


@pytest.mark.parametrize("command", ["'psql -c \"SELECT * FROM shop.Top_Orders (5)\"'", "'call.sh'"])
def test_a_stored_routine_that_a_task_calls_is_unexplained(repo, command):
    def routines(number):
        text = "CREATE OR REPLACE FUNCTION shop.{}(n int) RETURNS int AS $$ SELECT {} $$;"
        return {f"sql/{name}.sql": text.format(name, number) for name in ("top_orders", "other")}

    dag = dag_file("a", f"BashOperator(task_id='run', bash_command={command})")
    repo.commit({"dags/a.py": dag, "dags/call.sh": "psql -c 'SELECT shop.top_orders(1)'", **routines(1)})
    repo.write(routines(2))
    assert entries(repo.diff(), "unexplained") == [("sql/top_orders.sql", [], ["a"])]


def test_another_pin_of_a_library_is_unexplained_for_the_dags_that_import_it(repo):
    body = "@task\ndef t():\n    import corp_tools.mail\nt()"
    pins = "corp-tools==1.0\npytest==8.0\n"
    repo.commit({"dags/a.py": dag_file("a", body), "dags/b.py": dag_file("b"), "requirements.txt": pins})
    repo.write({"requirements.txt": "pytest==8.1\r\nCorp-Tools == 1.0  # for mail\r\n"})
    assert "No DAG changes" in repo.run().stdout
    repo.write({"requirements.txt": pins.replace("1.0", "2.0")})
    assert entries(repo.diff(), "unexplained") == [("requirements.txt", ["corp_tools"], ["a"])]


def test_the_part_of_a_readme_that_no_dag_shows_is_no_change(repo):
    doc = "doc_md=open(__file__.replace('a.py', 'README.md')).readline(), schedule=None"
    repo.commit({"dags/a.py": dag_file("a", settings=doc), "dags/README.md": "Loads orders.\nAsk the depot."})
    repo.edit("dags/README.md", "depot", "shop")
    assert repo.run("--exit-code").exit_code == 0


def test_dags_of_one_file_are_told_apart(repo):
    both = dag_file("orders", LATE.format("rate", "rate()")) + dag_file("stock", LATE.format("level", "level()"))
    repo.commit({"dags/both.py": both, HELPERS: "def rate():\n    return 19\ndef level():\n    return 3"})
    repo.edit(HELPERS, "19", "7")
    assert entries(diff := repo.diff()) == [(HELPERS, ["rate"], ["orders"])]
    assert diff["unexplained"] == []


def test_each_side_has_its_own_variables_and_other_exports_are_unexplained(repo):
    body = "for name in Variable.get('tables', deserialize_json=True):\n    EmptyOperator(task_id=name)"
    old, new = (json.dumps({"tables": [name], "spare": name}) for name in ("baskets", "refunds"))
    repo.commit({"dags/a.py": dag_file("a", body), "variables.json": old, "prod_variables.json": old})
    repo.write({"variables.json": new, "prod_variables.json": new})
    diff = repo.diff(f"--variables={repo.path / 'variables.json'}")
    assert entries(diff) == [("variables.json", ["tables"], ["a"])]
    assert entries(diff, "unexplained") == [("prod_variables.json", ["tables"], ["a"])]


DBT = {
    "dbt/dbt_project.yml": "name: shop\nprofile: shop\n",
    "dbt/macros/net.sql": "{% macro net() %}total / 1.19{% endmacro %}",
    "dbt/models/open_orders.sql": "{{ config(materialized='ephemeral') }} select * from raw.orders where open = 1",
    "dbt/models/revenue.sql": "select {{ net() }} from {{ ref('open_orders') }} limit 1",
    "dbt/models/levels.sql": "select 1",
    "dbt/models/spare.sql": "select 1",
    **{
        f"dags/{id}.py": dag_file(id, f"BashOperator(task_id='t', bash_command='cd dbt && dbt run -s {model}')")
        for id, model in (("orders", "revenue"), ("stock", "levels"))
    },
}


@pytest.mark.parametrize("file", ["macros/net.sql", "models/open_orders.sql", "models/revenue.sql", "models/spare.sql"])
def test_a_dbt_edit_changes_the_dags_that_select_it(repo, file):
    repo.commit(DBT)
    repo.edit(f"dbt/{file}", "1", "2")
    diff = repo.diff()
    assert (entries(diff), diff["unexplained"]) == ([(f"dbt/{file}", [], ["orders"])] * ("spare" not in file), [])


@pytest.mark.parametrize(
    ("old", "new", "dags"),
    [("Gross.", ">\n      Net.", []), ("    description: Gross.\n", "", []), ("not_null", "unique", ["orders"])],
)
def test_a_description_of_a_dbt_model_is_harmless(repo, old, new, dags):
    column = "    columns: [{name: description, tests: [not_null]}]\n"
    properties = f"models:\n  - name: revenue\n    description: Gross.\n{column}"
    building = DBT["dags/orders.py"].replace("dbt run", "dbt build")
    repo.commit({**DBT, "dbt/models/properties.yml": properties, "dags/orders.py": building})
    repo.edit("dbt/models/properties.yml", old, new)
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == (dags, [])


def dbt_dag(id, *commands):
    tasks = (f"BashOperator(task_id='t{n}', bash_command='cd dbt && dbt {each}')" for n, each in enumerate(commands))
    return {f"dags/{id}.py": dag_file(id, "\n".join(tasks))}


UNKNOWN_SELECTIONS = {
    **dbt_dag("manual", "run {{ ti.xcom_pull() }}"),
    **dbt_dag("mixed", "run --full-refresh {{ ti.xcom_pull() }}", "run -s levels"),
    **dbt_dag("seeds", "seed {{ ti.xcom_pull() }}"),
}


@pytest.mark.parametrize(
    ("file", "sure", "possible"),
    [
        ("models/spare.sql", [], ["manual", "mixed"]),
        ("models/revenue.sql", ["orders"], ["manual", "mixed"]),
        ("models/levels.sql", ["mixed", "stock"], ["manual"]),
        ("macros/net.sql", ["orders"], ["manual", "mixed"]),
    ],
)
def test_an_unknown_selection_may_run_an_edited_model(repo, file, sure, possible):
    repo.commit(DBT | UNKNOWN_SELECTIONS)
    repo.edit(f"dbt/{file}", "1", "2")
    diff = repo.diff()
    assert changed(diff) == sure
    assert diff["unexplained"] == [{"file": f"dbt/{file}", "change": "changed", "dags": possible, "possible": True}]


def test_the_text_tells_sure_from_possible_and_accounts_for_each_changed_dag(repo):
    repo.commit(DBT | UNKNOWN_SELECTIONS)
    repo.edit("dbt/models/levels.sql", "1", "2")
    text = repo.run("--format=text").stdout
    assert "levels.sql: changed; 2 DAGs run it" in text
    assert "may run it, through an unknown dbt selection" in text
    assert "DAGs\n  ~ 2 DAGs changed only through the files under Edits" in text


def test_a_model_is_not_put_down_to_a_dag_that_a_macro_changes(repo):
    repo.commit(DBT)
    repo.edit("dbt/macros/net.sql", "1", "2")
    repo.edit("dbt/models/spare.sql", "1", "2")
    assert entries(repo.diff()) == [("dbt/macros/net.sql", [], ["orders"])]


def test_a_model_is_not_named_where_data_is_hidden(repo):
    repo.commit({**DBT, **UNKNOWN_SELECTIONS, "mkdocs.yml": "plugins:\n  - dagdocs:\n      show_data: false\n"})
    repo.edit("dbt/models/revenue.sql", "1", "2")
    repo.edit("dbt/models/spare.sql", "1", "2")
    assert changed(diff := repo.diff()) == ["orders"]
    assert "revenue" not in json.dumps(diff)
    assert "spare" not in json.dumps(diff)


def test_an_excluded_dag_and_its_file_are_not_named(repo):
    payroll = dag_file("payroll", LATE.format("level", "level()")) + "def payroll_rate():\n    return 19\n"
    body = LATE.format("payroll_rate", "payroll_rate()").replace("helpers", "payroll")
    two_dags(repo, "", body, **{"dags/payroll.py": payroll})
    repo.edit(HELPERS, "3", "4")
    repo.edit("dags/payroll.py", "19", "7")
    assert changed(repo.diff("--exclude=payroll")) == ["orders", "stock"]
    for style in ("text", "markdown", "json"):
        assert "payroll" not in repo.run("--exclude=payroll", f"--format={style}").stdout


def test_a_file_that_is_named_after_an_excluded_dag_is_not_named(repo):
    factory = """
import json, pathlib
from airflow import DAG
for path in pathlib.Path(__file__).parent.glob('*.json'):
    globals()[path.stem] = DAG(path.stem, schedule=None, **json.loads(path.read_text()))
"""
    repo.commit({"dags/factory.py": factory, "dags/orders.json": "{}", "dags/payroll.json": '{"max_active_runs": 1}'})
    repo.edit("dags/payroll.json", "1", "2")
    assert "payroll.json" in repo.run().stdout
    for style in ("text", "markdown", "json"):
        assert "payroll" not in repo.run("--exclude=payroll", f"--format={style}").stdout


def test_a_sparse_checkout_is_not_a_removal(repo):
    repo.commit({f"dags/{team}/{team}.py": dag_file(team) for team in ("sales", "stock")})
    repo.git("checkout", "-b", "feature")
    repo.git("sparse-checkout", "set", "dags/sales")
    assert repo.run("--exit-code").exit_code == 0
    repo.git("sparse-checkout", "disable")
    repo.commit({"dags/stock/stock.py": dag_file("stock", owner="depot")})
    repo.git("sparse-checkout", "set", "dags/sales")
    diff = repo.diff()
    assert (diff["dags"], diff["notes"]) == (
        [],
        ["Edited, but outside this sparse checkout, and so not compared: 1 file."],
    )


def test_one_edit_is_one_entry_with_a_link(repo):
    users = {f"dags/d{n}.py": dag_file(f"d{n}", LATE.format("fetch", "fetch()")) for n in range(12)}
    repo.commit({HELPERS: "SPARE = 0\ndef fetch():\n    return 1", **users})
    repo.git("remote", "add", "origin", "https://example.com/shop/pipelines.git")
    repo.edit(HELPERS, "1", "2")
    text = repo.run("--format=text").stdout
    assert "dags/helpers.py:2: `fetch` changed; 12 DAGs run it" in text
    assert len(text.splitlines()) < 10
    assert "/dags/helpers.py#L2): `fetch` changed; 12 DAGs run it" in repo.run("--format=markdown").stdout


def test_keys_are_named_where_values_are_hidden_and_all_places_are_shown(repo):
    env = {"MODE": "dryMarker", "LIMITS": {"cpu": "1", "memory": "1Gi"}, "PADDING": "x" * 100, "ZONE": "east"}
    repo.commit({"dags/a.py": dag_file("a", f"BashOperator(task_id='t', bash_command='true', env={env})")})
    repo.edit("dags/a.py", "1Gi", "64Gi")
    repo.edit("dags/a.py", "east", "west")
    hidden = repo.run("--format=text").stdout
    assert "Changed argument `env` at `LIMITS.memory`, `ZONE`, in `t`" in hidden
    assert "64Gi" not in hidden
    repo.write({"mkdocs.yml": "plugins:\n  - dagdocs:\n      show_values: true\n"})
    shown = repo.run("--format=text").stdout
    assert all(word in shown for word in ("1Gi", "64Gi", "east", "west"))
    assert "dryMarker" not in shown


# Each has a helper's source and a use of it in a DAG. `{n}` tells several apart.
PARTS = [
    (
        "def f{n}(x):\n    y = x * 2\n    return y - 1",
        "@task\ndef t{n}():\n    from helpers import f{n}\n    f{n}(3)\nt{n}()",
    ),
    (
        "@functools.cache\ndef g{n}():\n    print('a')\n    return 4",
        "PythonOperator(task_id='p{n}', python_callable=functools.partial(helpers.g{n}))",
    ),
    (
        "R{n} = vendor.Resources(5, limits={{'memory': '1Gi'}})",
        "EmptyOperator(task_id='r{n}', executor_config={{'pod': helpers.R{n}}})",
    ),
    (
        "class C{n}:\n    size = 6\n    def run(self):\n        return self.size + 1\nc{n} = C{n}()",
        "PythonOperator(task_id='c{n}', python_callable=helpers.c{n}.run)",
    ),
    (
        "P{n} = os.getenv('ENV', 'dev') == 'prod'",
        "a{n} = EmptyOperator(task_id='a{n}', retries=2 if helpers.P{n} else 1)\n"
        "if helpers.P{n}:\n    a{n} >> EmptyOperator(task_id='b{n}')",
    ),
    (
        "def tell{n}(context):\n    import vendor\n    vendor.send('ops', 8 - 1)",
        "EmptyOperator(task_id='n{n}', on_failure_callback=[lambda c: helpers.tell{n}(c)])",
    ),
]
IMPORTS = "import functools, os, vendor\n"


def mutations(source):
    """The source with one literal changed, two operands swapped, or one statement left out."""
    for index in range(len(list(ast.walk(ast.parse(source))))):
        tree = ast.parse(source)
        node = list(ast.walk(tree))[index]
        if isinstance(node, ast.Constant) and type(node.value) in (int, str):
            node.value += 1 if type(node.value) is int else "x"
        elif isinstance(node, ast.BinOp):
            node.left, node.right = node.right, node.left
        elif isinstance(node, ast.Expr | ast.Assign | ast.Return):
            node.value = ast.Constant(None)
        else:
            continue
        yield ast.unparse(tree)


@pytest.mark.parametrize("seed", range(3))
def test_any_mutation_of_what_a_dag_depends_on_is_named(repo, seed):
    chance = random.Random(seed)
    parts = [[text.format(n=n) for text in part] for n, part in enumerate(chance.sample(PARTS, 4))]
    files = {
        HELPERS: IMPORTS + "\n".join(helper for helper, _ in parts),
        "dags/a.py": "import functools, helpers\nfrom airflow.operators.python import PythonOperator\n"
        + dag_file("a", "\n".join(use for _, use in parts)),
    }
    repo.commit(files)
    possible = [(file, each) for file in files for each in mutations(files[file])]
    for file, mutated in chance.sample(possible, 12):
        repo.write(files | {file: mutated})
        diff = repo.diff()
        assert file in [each["file"] for each in diff["edits"] + diff["unexplained"]], mutated


def test_a_renamed_dag_counts_once_for_its_file(repo):
    repo.commit({"dags/orders.py": dag_file("orders")})
    repo.write({"dags/orders.py": dag_file("orders_daily")})
    assert "it defines `orders_daily`" in repo.run("--format=text").output


def test_a_removed_file_is_not_said_to_be_in_use(repo):
    two_dags(repo, "def rate():\n    return 19", LATE.format("rate", "rate()"))
    repo.write({HELPERS: None})
    assert "2 DAGs ran it" in repo.run("--format=text").output


def test_a_file_that_stops_loading_is_not_also_unexplained(repo):
    repo.commit({"dags/orders.py": dag_file("orders")})
    repo.write({"dags/orders.py": "import airflow\nDAG("})
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == (["orders"], [])


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("total = n + 1\nreturn total.real", "more = n + 1\nreturn more.real", True),
        ("return [r for r in n]", "return [row for row in n]", True),
        ("a, b = n\nreturn a - b", "b, a = n\nreturn a - b", False),
        ("a = n\nreturn a", "b = n\nreturn a", False),
        ("n = n or 1\nreturn n", "m = m or 1\nreturn m", False),
        ("global a, b\na = n", "global a, b\nb = n", False),
        ("return [a for a in n], a", "return [b for b in n], b", False),
        ("a = n\nreturn T.format(**locals())", "b = n\nreturn T.format(**locals())", False),
        ("a = n\nreturn n.query('x > @a')", "b = n\nreturn n.query('x > @a')", False),
        ("a = n\ndef g(): return a", "b = n\ndef g(): return a", False),
        ("a = 1\ntry: n()\nexcept E as a: return a", "b = 1\ntry: n()\nexcept E as a: return b", False),
    ],
)
def test_the_name_of_a_local_variable_counts_only_where_it_can_be_seen(before, after, is_same):
    old, new = (definitions.Module("a.py", f"def f(n):\n{indent(body, ' ')}".encode()) for body in (before, after))
    assert (old.keys == new.keys) is is_same


def test_renaming_a_local_variable_of_a_task_is_no_change(repo):
    repo.commit({"dags/a.py": dag_file("a", "@task\ndef count():\n    total = 1\n    return total\ncount()")})
    repo.write({"dags/a.py": dag_file("a", "@task\ndef count():\n    rows = 1\n    return rows\ncount()")})
    assert repo.run("--exit-code").exit_code == 0


NAMESAKES = """import lib
from airflow import DAG
from airflow.operators.bash import BashOperator

JOBS = [(lib.a(), "one"), (lib.b(), "two"), (lib.c(), "three")]
for name, command in JOBS:
    with DAG(f"load_{name}", schedule=None):
        BashOperator(task_id="run", bash_command=command)
with DAG("all", schedule=None):
    last = BashOperator(task_id="last", bash_command="true")
    for name, command in JOBS:
        BashOperator(task_id=f"run_{name}", bash_command=command) >> last
"""


def task_changes(diff):
    return sorted((dag["id"], task["id"], task["change"]) for dag in diff["dags"] for task in dag["tasks"])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('(lib.a(), "one"), ', "", []),
        ("[(", '[(lib.z(), "zero"), (', [("all", "run_{name}", "added"), ("load_{name}", "run", "added")]),
        ('"two"', '"2"', [("all", "run_{name}+", "changed"), ("load_{name}", "run", "changed")]),
    ],
)
def test_namesakes_with_unknown_ids_are_paired_by_their_work(repo, old, new, expected):
    repo.commit({"dags/a.py": NAMESAKES})
    repo.edit("dags/a.py", old, new)
    diff = repo.diff()
    assert task_changes(diff) == expected
    assert all("lib.z" in each["message"] for each in diff["findings"]["new"])


def test_a_version_on_which_a_dag_fails_changes_none_of_its_arguments(repo):
    source = """from airflow import DAG
from airflow.operators.dummy import DummyOperator
from airflow.utils.dates import days_ago

with DAG("a", schedule=None, default_args={"start_date": days_ago(1), "retries": 1}):
    DummyOperator(task_id="begin")
"""
    repo.commit({"dags/a.py": source, "dags/b.py": dag_file("b"), "requirements.txt": "apache-airflow==2.10.5"})
    repo.edit("requirements.txt", "2.10.5", "3.1.0")
    (change,) = (dag for dag in repo.diff()["dags"] if dag["id"] == "a")
    assert ([each["name"] for each in change["differences"]], change["tasks"]) == (["status", "catchup"], [])


def test_each_namesake_is_compared_with_its_own_data(repo):
    source = NAMESAKES.replace("bash_command=command", "bash_command=f'psql -c \"truncate {command}\"'")
    repo.commit({"dags/a.py": source})
    repo.edit("dags/a.py", '"one"', '"first"')
    shifts = [(each["name"], shift) for each in repo.diff()["data"] for shift in each["shifts"]]
    assert {(name, shift["change"]) for name, shift in shifts} == {("one", "removed"), ("first", "added")}


@pytest.mark.parametrize(("version", "is_noted"), [("3.1.0", True), ("2.11.0", False)])
def test_a_new_pin_that_is_set_aside_is_noted(repo, version, is_noted):
    files = {f"dags/{id}.py": dag_file(id, settings="schedule_interval=None") for id in "abcd"}
    repo.commit({**files, "requirements.txt": "apache-airflow==2.10.5"})
    repo.edit("requirements.txt", "2.10.5", version)
    assert [version in note for note in repo.diff()["notes"]] == [True] * is_noted


FLOWS = "from prefect import flow, task\n" + "".join(f"@flow\ndef {name}(): pass\n" for name in "abc")
PROJECT = """
pull: [{clone: {branch: main}}]
deployments:
- {name: a, entrypoint: dags/flows.py:a, cron: 0 1 * * *}
- {name: b, entrypoint: dags/flows.py:b, work_pool: {name: small}}
- {name: c, entrypoint: dags/flows.py:c, pull: []}
"""


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"0 1": "0 2", "small": "big"}, {"a": ["schedule"], "b": ["deployment's work_pool"]}),
        ({"main": "next"}, {"a": ["deployment's pull"], "b": ["deployment's pull"]}),
    ],
)
def test_each_option_of_a_deployment_counts_for_its_own_flow(repo, edits, expected):
    repo.commit({"dags/flows.py": FLOWS, "prefect.yaml": PROJECT})
    for old, new in edits.items():
        repo.edit("prefect.yaml", old, new)
    diff = repo.diff()
    assert {dag["id"]: [each["name"] for each in dag["differences"]] for dag in diff["dags"]} == expected
    assert diff["unexplained"] == []


def test_a_removed_call_has_an_id_that_existed(repo):
    repo.commit({"dags/flows.py": f"{FLOWS}@task\ndef load(x): pass\n@flow\ndef main(): [load(x) for x in 'xyz']"})
    repo.edit("dags/flows.py", "xyz", "xz")
    (main,) = repo.diff()["dags"]
    assert [(task["id"], task["change"]) for task in main["tasks"]] == [("load-3", "removed")]


@pytest.mark.parametrize("names", ["*", "SQL_A"])
@pytest.mark.parametrize("lookup", ["globals()[name]", "eval(name)"])
def test_an_imported_constant_that_is_looked_up_by_its_name_counts(repo, names, lookup):
    body = f"for name in ['SQL_A']:\n    BashOperator(task_id='run', bash_command={lookup})"
    source = f"from helpers import {names}\n{dag_file('orders', body)}"
    repo.commit({HELPERS: "SQL_A = 'echo 19'", "dags/orders.py": source})
    repo.edit(HELPERS, "19", "7")
    assert changed(repo.diff()) == ["orders"]


def test_a_flows_own_connection_is_compared(repo):
    flow = "from prefect_aws import S3Bucket\n@flow\ndef main(): S3Bucket.load('old').read_path('k')"
    repo.commit({"dags/flows.py": FLOWS + flow})
    repo.edit("dags/flows.py", "old", "new")
    (main,) = repo.diff()["dags"]
    assert [(each["name"], each["before"], each["after"]) for each in main["differences"]] == [
        ("connections", "old", "new")
    ]


def bash(command):
    return f"BashOperator(task_id='run', bash_command={command!r})"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("python jobs/a.py", {"jobs/a.py": "if __name__ == '__main__':\n    print(19)"}),
        ("python jobs/a.py", {"jobs/a.py": "from b import f\nf()", "jobs/b.py": "def f():\n    return 19"}),
        ("python jobs/a.py", {"jobs/a.py": "run(open('jobs/q.sql').read())", "jobs/q.sql": "select 19"}),
        ("cd /opt/airflow && python -m jobs.a", {"jobs/a.py": "print(19)"}),
        ("uv run python -m jobs", {"jobs/__main__.py": "print(19)"}),
        ("make load", {"Makefile": "load:\n\techo 19"}),
        ("psql -f jobs/a.sql", {"jobs/a.sql": "\\ir b.sql", "jobs/b.sql": "select 19"}),
        ("bash jobs/a.sh ", {"jobs/a.sh": 'cd "$(dirname "$0")"\npsql -f q.sql', "jobs/q.sql": "select 19"}),
        ("bash jobs/a.sh ", {"jobs/a.sh": 'D="$(cd "$(dirname "$0")" && pwd)"\n. "$D/b.sh"', "jobs/b.sh": "echo 19"}),
    ],
)
def test_an_edit_behind_a_command_changes_its_task(repo, command, files):
    two_dags(repo, "", bash(command), **files)
    edited = list(files)[-1]
    repo.edit(edited, "19", "7")
    diff = repo.diff()
    assert (entries(diff), diff["unexplained"]) == ([(edited, [], ["orders"])], [])
    assert [task["id"] for task in diff["dags"][0]["tasks"]] == ["run"]


def test_a_helper_that_a_script_does_not_use_is_no_change(repo):
    two_dags(repo, "def rate(): ...", bash("python dags/job.py"), **{"dags/job.py": "from helpers import rate\nrate()"})
    repo.edit(HELPERS, "3", "4")
    assert changed(repo.diff()) == ["stock"]


PLUGIN = "from airflow.plugins_manager import AirflowPlugin\n{}\nclass Ours(AirflowPlugin):\n    name = 'ours'\n    {}"


@pytest.mark.parametrize(
    ("files", "dags"),
    [
        ({"plugins/a.py": PLUGIN.format("def year(ds):\n    return 19", "macros = [year]")}, ["orders"]),
        ({"plugins/a.py": PLUGIN.format("def other(ds):\n    return 19", "macros = [other]")}, None),
        (
            {
                "plugins/a.py": PLUGIN.format("import b", "listeners = [b]"),
                "plugins/b.py": "def on_x():\n    return 19",
            },
            ["orders", "stock"],
        ),
        ({"config/airflow_local_settings.py": "def pod_mutation_hook(pod):\n    pod.x = 19"}, ["orders", "stock"]),
    ],
)
def test_an_edit_of_what_airflow_runs_for_a_dag_is_unexplained(repo, files, dags):
    two_dags(repo, "", bash("echo {{ macros.ours.year(ds) }}"), **files)
    repo.edit(list(files)[-1], "19", "7")
    assert [each["dags"] for each in repo.diff()["unexplained"]] == ([dags] if dags else [])


@pytest.mark.parametrize(
    ("pin", "module"),
    [
        ("scikit-learn", "sklearn"),
        ("apache-airflow-providers-snowflake", "airflow.providers.snowflake.hooks.snowflake"),
        ("apache-airflow-providers-apache-hive", "airflow.providers.apache.hive.hooks.hive"),
    ],
)
def test_a_pin_counts_under_the_name_of_its_distribution(repo, pin, module):
    pins = {"requirements.txt": f"{pin}==5.0.0\napache-airflow-providers-apache-spark==1.0.0"}
    two_dags(repo, "", f"@task\ndef load():\n    import {module}\nload()", **pins)
    repo.edit("requirements.txt", "1.0.0", "2.0.0")
    assert repo.diff()["unexplained"] == []
    repo.edit("requirements.txt", "5.0.0", "6.0.0")
    assert [each["dags"] for each in repo.diff()["unexplained"]] == [["orders"]]


@pytest.mark.parametrize(
    ("helpers", "first", "second"),
    [
        ("def rate(df):\n    return df.assign({})", "a=1, ", "b=2, "),
        ("{}def rate(df):\n    return loads(df)", "from json import loads\n", "from pickle import loads\n"),
        ("def rate(df):\n    return dict({})", "a=1, ", "b=2, "),
        ("import dotenv\n{}def rate(df): ...", "dotenv.load_dotenv()\n", "import settings\n"),
        (
            "STEPS = []\ndef step(f):\n    STEPS.append(f)\n{}def rate(df):\n    return STEPS",
            "@step\ndef a(): ...\n",
            "@step\ndef b(): ...\n",
        ),
    ],
)
def test_an_order_that_matters_is_reported(repo, helpers, first, second):
    two_dags(repo, helpers.format(first + second), LATE.format("rate", "rate(1)"), **{"dags/settings.py": "A = 1"})
    repo.edit(HELPERS, first + second, second + first)
    diff = repo.diff()
    assert any("orders" in each["dags"] for each in (*diff["edits"], *diff["unexplained"]))


def test_the_order_of_a_dict_inside_an_argument_is_unexplained(repo):
    two_dags(repo, "", "BashOperator(task_id='run', bash_command='true', params={'columns': {'a': 1, 'b': 2}})")
    repo.edit("dags/orders.py", "'a': 1, 'b': 2", "'b': 2, 'a': 1")
    assert entries(repo.diff(), "unexplained") == [("dags/orders.py", [], ["orders"])]


def test_a_subclass_that_is_found_by_its_base_counts(repo):
    helpers = "class A: ...\nclass B(A):\n    def go(self):\n        return 19"
    two_dags(repo, helpers, LATE.format("A", "[each().go() for each in A.__subclasses__()]"))
    repo.edit(HELPERS, "19", "7")
    assert changed(repo.diff()) == ["orders"]


@pytest.mark.parametrize(("old", "expected"), [("2019", ["tags", "start_date"]), ("nothing", ["tags"])])
def test_another_change_does_not_hide_that_of_an_unknown_date(repo, old, expected):
    source = "from airflow import DAG\nfrom vendor import start\nYEAR = 2019  # nothing\n"
    repo.commit({"dags/orders.py": source + "with DAG('orders', start_date=start(YEAR), tags=['a']): ..."})
    repo.edit("dags/orders.py", "'a'", "'b'")
    repo.edit("dags/orders.py", old, "2007")
    assert [each["name"] for each in repo.diff()["dags"][0]["differences"]] == expected


def test_an_import_that_is_removed_though_it_is_needed_counts(repo):
    two_dags(repo, "import json\ndef rate():\n    return json.dumps(1)", LATE.format("rate", "rate()"))
    repo.edit(HELPERS, "import json\n", "")
    assert entries(repo.diff(), "unexplained") == [(HELPERS, ["json"], ["orders"])]


@pytest.mark.parametrize("read", ["RATES['vat']", "RATES.get('vat', 0)"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("19", "7", ["orders"]), ("'tip': 5", "'tip': 6, 'fee': 1", []), ("vat", "tax", ["orders"])],
)
def test_only_the_key_that_a_task_reads_of_a_shared_dict_counts(repo, read, old, new, expected):
    two_dags(repo, "RATES = {'vat': 19, 'tip': 5}", LATE.format("RATES", read))
    repo.edit(HELPERS, old, new)
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == (expected, [])


def test_a_function_of_a_module_may_be_called_get(repo):
    two_dags(repo, "def get(name):\n    return 19", "import helpers\n@task\ndef load(): helpers.get('a')\nload()")
    repo.edit(HELPERS, "19", "7")
    assert changed(repo.diff()) == ["orders"]


def test_the_order_of_a_scripts_imports_is_harmless(repo):
    two_dags(repo, "", bash("python jobs/a.py"), **{"jobs/a.py": "import sys\nimport os\nprint(os, sys)"})
    repo.edit("jobs/a.py", "import sys\nimport os", "import os\nimport sys")
    diff = repo.diff()
    assert (changed(diff), diff["unexplained"]) == ([], [])


def test_a_module_that_a_task_starts_with_its_own_python_counts(repo):
    body = (
        "@task\ndef load():\n    import subprocess, sys\n    subprocess.run([sys.executable, '-m', 'jobs.a'])\nload()"
    )
    two_dags(repo, "", body, **{"jobs/a.py": "print(19)"})
    repo.edit("jobs/a.py", "19", "7")
    assert changed(repo.diff()) == ["orders"]


@pytest.mark.parametrize("rest", ["\nOK = fill(RATES)", "\nALL = RATES\nALL['vat'] = ALL['tip']"])
def test_every_key_counts_of_a_dict_that_is_also_used_whole(repo, rest):
    two_dags(
        repo, "from vendor import fill\nRATES = {'vat': 1, 'tip': 19}" + rest, LATE.format("RATES", "RATES['vat']")
    )
    repo.edit(HELPERS, "19", "7")
    assert "orders" in changed(repo.diff())
