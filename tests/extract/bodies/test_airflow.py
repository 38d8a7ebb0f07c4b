"""What Airflow's tasks are seen to do when their code is evaluated."""

from textwrap import dedent, indent

import pytest

from dagdocs import readers
from dagdocs.extract import bodies
from dagdocs.model import Link, Place, Unknown
from dagdocs.settings import Settings
from tests.extract.data.tasks import flow, gaps
from tests.frameworks.airflow.reading import read

pytestmark = pytest.mark.slow

IMPORTS = (
    "from airflow.operators.python import PythonOperator, get_current_context; "
    "from airflow.providers.postgres.hooks.postgres import PostgresHook; from airflow.hooks.base import BaseHook; "
    "from airflow.models import BaseOperator, DagRun; from airflow.sensors.base import BaseSensorOperator; "
    "from airflow.providers.amazon.aws.hooks.s3 import S3Hook; import boto3; "
    "sql = lambda text: PostgresHook().run(text); "
)


def dag_of(root, source, files=None, dag="", **settings):
    """`source` stands inside the DAG's block, from line 3 on."""
    text = f"{IMPORTS}\nwith DAG('main', schedule=None, {dag}) as this:\n{indent(dedent(source).strip(), '    ')}"
    catalog = read(root, text.replace("; \n", "\n"), files, **settings)
    assert [each for each in catalog.findings if each.rule in ("unresolved", "import-error")] == []
    [found] = catalog.dags
    assert found.status == "complete"
    return found


def tasks_of(root, source, files=None, **options):
    return {task.id: task for task in dag_of(root, source, files, **options).tasks}


def running(root, code, files=None, parameters="**context", given="", **options):
    """The task whose function has this code."""
    source = f"def work({parameters}):\n{indent(dedent(code).strip(), '    ')}\n"
    source += f"PythonOperator(task_id='t', python_callable=work, {given})"
    return tasks_of(root, source, files, **options)["t"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("sql(f'insert into daily_{context[\"ds_nodash\"]} select * from raw')", "raw > daily_{ds_nodash}"),
        ("for name in 'ab': sql('truncate table_' + name)", "> table_a table_b"),
        ("if context['ds'] > 'x':\n    sql('truncate a')\nelse:\n    sql('truncate b')", "> a b"),
        ("if 1 > 2: sql('truncate a')", ">"),
        ("try:\n    sql('select 1 from a')\nexcept Exception:\n    sql('truncate b')", "a > b"),
        ("try:\n    name = {}['k']\nexcept KeyError:\n    name = 'b'\nsql(f'truncate {name}')", "> b"),
        ("try:\n    name = 'a'\nexcept KeyError:\n    name = 'b'\nsql(f'truncate {name}')", "> a"),
        (
            "S3Hook().load_string('', f'in/{get_current_context()[\"ds\"]}', Variable.get('b'))",
            "> s3://{var.b}/in/{ds}",
        ),
        ('sql(f\'truncate {os.getenv("S", "raw")}.{Variable.get("t", "orders")}\')', "> raw.orders"),
        ("if Variable.get('stage', 'dev') == 'prod': sql('truncate a')", "> a"),
        ("context['ti'].xcom_pull('up').to_sql('a', schema='s')", "> s.a"),
        (
            "from pathlib import Path\nS3Hook().read_key(str(Path('in') / context['ds'] / 'x'), 'b')",
            "s3://b/in/{ds}/x >",
        ),
        ("sql(f'truncate {{s}}.t_{context[\"ds\"]}'.format(s='raw'))", "> raw.t_{ds}"),
        ("sql(context['task'].render_template('truncate {{ t }}_{{ ds }}', {**context, 't': 'a'}))", "> a_{ds}"),
        ("def rows():\n    yield sql('select 1 from a')\nreturn rows()", "a >"),
        (
            "from concurrent.futures import ThreadPoolExecutor\nwith ThreadPoolExecutor() as pool:\n"
            "    pool.submit(sql, 'truncate a')\n    pool.map(sql, ['truncate b'])",
            "> a b",
        ),
        (
            "from google.cloud import bigquery\nconfig = bigquery.QueryJobConfig()\nconfig.destination = 'p.d.out'\n"
            "bigquery.Client().query('select 1 from p.d.a', job_config=config)",
            "p.d.a > p.d.out",
        ),
        (
            "from collections import defaultdict\ngroups = defaultdict(list)\n"
            "for a, b in sql('select 1 from a'): groups[a, b].append(1)\nfor key in groups: sql('truncate b')",
            "a > b",
        ),
    ],
)
def test_data_that_code_names(tmp_path, code, expected):
    assert flow(running(tmp_path, code)) == expected


def test_helpers_files_and_places(tmp_path):
    files = {
        "dags/store.py": "from pathlib import Path\ndef load(hook, name):\n"
        "    hook.run((Path(__file__).parent / 'load.sql').read_text().format(name))",
        "dags/load.sql": "insert into {} select * from staging",
    }
    code = "from store import load\nload(PostgresHook(conn), table)"
    task = running(tmp_path, code, files, "conn, table", "op_args=['dwh'], op_kwargs={'table': 't_{{ ds }}', 'x': 1}")
    assert (flow(task), task.connections, task.gaps) == ("staging > t_{ds}", ("dwh",), ())
    assert (task.writes[0].place, task.writes[0].connection) == (Place("dags/store.py", 3), "dwh")
    assert task.files == ("dags/load.sql", "dags/main.py", "dags/store.py")
    assert [(work.name, work.place) for work in task.runs] == [("work", Place("dags/main.py", 4))]


def test_connections_variables_and_pulls(tmp_path):
    task = running(
        tmp_path,
        """
        BaseHook.get_connection("sftp"), S3Hook("s3"), PostgresHook(postgres_conn_id=conn), print("no")
        Variable.get(key=f"{conn}_rows"), context.get("ds")
        context["ti"].xcom_pull(task_ids=["a", "b"]), context["ti"].xcom_pull("c", "other_dag")
        """,
        parameters="conn, **context",
        given="op_kwargs={'conn': 'dwh'}",
    )
    assert (task.connections, task.variables, task.pulls) == (("dwh", "s3", "sftp"), ("dwh_rows",), ("a", "b"))


def test_a_variable_that_the_import_reads_is_the_dags(tmp_path):
    files = {
        "dags/early.py": "from airflow.models import Variable\nA = Variable.get('a')",
        "dags/late.py": "from airflow.models import Variable\nB = Variable.get('b')",
    }
    source = """
        import early
        @task
        def work(n):
            import early, late
        work(1), work(2)
    """
    dag = dag_of(tmp_path, source, files)
    assert (dag.variables, [task.variables for task in dag.tasks]) == (("a",), [("b",), ("b",)])


def test_a_followed_default_is_an_assumption(tmp_path):
    dag = dag_of(tmp_path, "task(lambda: sql('truncate ' + Variable.get('t', 'orders')), task_id='t')()")
    assert any("Variable `t`" in sentence for sentence in dag.assumptions)


def test_taskflow_mapping_and_params(tmp_path):
    source = """
        @task
        def copy(source, target, params): sql(f"insert into {params['schema']}.{target} select * from {source}")
        @task.bash
        def dump(name): return f"aws s3 cp x s3://b/{name}"
        copy.partial(source="raw").expand(target=["a", "b"])
        dump(dump("x"))
    """
    found = tasks_of(tmp_path, source, dag="params={'schema': 'mart'}")
    assert [flow(task) for task in found.values()] == ["raw > mart.a mart.b", "> s3://b/x", "> s3://b/{name}"]


def test_results_pass_from_task_to_task(tmp_path):
    source = """
        @task
        def choose(): return {"table": "a", "all": ["b", "c"], "rows": 0}
        @task
        def empty(table, rows=1):
            if rows: sql(f"truncate t_{table}")
        @task
        def same(names): return names
        chosen = choose()
        empty(chosen["table"], chosen["rows"]), empty.expand(table=same(chosen["all"])), empty(chosen["table"].map(len))
    """
    assert [flow(task) for task in dag_of(tmp_path, source).tasks] == [">", "> t_a", ">", "> t_b t_c", "> t_{table}"]


def test_an_unseen_decorator_supplies_arguments(tmp_path):
    source = """
        from airflow.utils.session import provide_session
        class Done(BaseSensorOperator):
            @provide_session
            def poke(self, context, session=None): return session.query(DagRun).filter(DagRun.dag_id == "a").count()
        Done(task_id="t")
    """
    [task] = dag_of(tmp_path, source).tasks
    assert [link.dag for link in task.links] == ["a"]


def test_the_many_tasks_of_a_function_are_followed_together(tmp_path, monkeypatch):
    monkeypatch.setattr(bodies, "STEPS_OF_A_FUNCTION", 1)
    source = """
        @task
        def work(schema, table): sql(f"truncate {schema}.t_{table}")
        work("s", table="a"), work("s", table="b"), work("s", table="c")
    """
    found = [(flow(task), gaps(task)) for task in dag_of(tmp_path, source, workers=1).tasks]
    assert found == [("> s.t_a", []), ("> s.t_b", []), ("> s.t_{table}", ["limit"])]


def test_a_long_call_for_each_item_is_left(tmp_path):
    code = """
        def clean(row):
            while True: pass
        for row in sql("select 1 from a"): clean(row)
        sql("truncate b")
    """
    task = running(tmp_path, code)
    assert (flow(task), gaps(task)) == ("a > b", ["limit"])


@pytest.mark.parametrize(
    ("names", "count", "expected"),
    [("range(15)", 15, []), ("[*range(6), *[0] * 9, 6]", 6, ["limit"]), ("range(1000)", 39, ["limit"])],
)
def test_a_body_gets_more_steps_while_it_names_new_data(tmp_path, names, count, expected):
    code = f"""
        for name in {names}:
            for _ in range(3000): pass
            sql(f"truncate t{{name}}")
    """
    task = running(tmp_path, code)
    assert (len(flow(task).split()[1:]), gaps(task)) == (count, expected)


def test_an_argument_that_holds_itself(tmp_path):
    source = """
        loop = ["a"]
        loop += [loop] * 10
        PythonOperator(task_id="t", python_callable=lambda given: sql(f"truncate {given[1][0]}"), op_args=[loop])
    """
    assert flow(tasks_of(tmp_path, source)["t"]) == "> a"


def test_the_cache_knows_the_files_that_a_body_opens(tmp_path):
    running(tmp_path, "sql(open('/opt/airflow/dags/a.sql').read())")
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path)
    for table in ("one", "other"):
        (tmp_path / "dags/a.sql").write_text(f"truncate {table}")
        assert flow(readers.read(settings).catalog.dags[0].tasks[0]) == f"> {table}"


def test_own_operators_and_hooks(tmp_path):
    source = """
        class Warehouse(PostgresHook):
            def __init__(self, conn): super().__init__(postgres_conn_id=conn)
            def empty(self, table): self.run(f"truncate {table}")
        class Empty(BaseOperator):
            template_fields = ("table",)
            def __init__(self, table, conn="dwh", **kwargs):
                super().__init__(**kwargs)
                self.table, self.conn = table, conn
            def execute(self, context): Warehouse(self.conn).empty(self.table)
        Empty(task_id="one", table="t_{{ params.n }}_{{ ds }}", params={"n": 1})
        Empty.partial(task_id="many").expand(table=["a", "b"])
    """
    one, many = tasks_of(tmp_path, source).values()
    assert (flow(one), one.writes[0].connection, flow(many), many.connections) == (
        "> t_1_{ds}",
        "dwh",
        "> a b",
        ("dwh",),
    )


def test_links_from_code(tmp_path):
    source = """
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.operators.trigger_dagrun import TriggerDagRunOperator
        class Done(BaseSensorOperator):
            def poke(self, context):
                DagRun.find(dag_id="a"), DagRun.find(dag_id=context["dag"].dag_id)
                return context["session"] if False else DagRun.dag_id.in_(["b"]), DagRun.dag_id == "c"
        @task
        def start(**context):
            trigger_dag("d"), DagRun.find(dag_id="looked_at")
            TriggerDagRunOperator(task_id="x", trigger_dag_id="e", dag=this).execute(context)
        Done(task_id="done"), start()
    """
    done, start = tasks_of(tmp_path, source).values()
    assert done.links == tuple(Link("waits", name, offset=Unknown("its code chooses the run")) for name in "abc")
    assert start.links == (Link("triggers", "d"), Link("triggers", "e"))


def test_a_body_leaves_no_trace(tmp_path):
    source = """
        TABLES, seen = ["a"], 0
        class Config: name = "c"
        @task
        def change():
            global seen
            TABLES.append("b")
            seen, Config.name, os.environ["T"] = 1, "changed", "changed"
            op("extra") >> first
            first >> last >> first
            with DAG("inner"): op("x")
        @task
        def use(): sql(f"select 1 from {', '.join(TABLES)}, {Config.name}{seen}, e{os.getenv('T')}")
        first, last = op("first"), op("last")
        change(), use()
    """
    dag = dag_of(tmp_path, source)
    assert ([task.id for task in dag.tasks], dag.edges) == (["first", "last", "change", "use"], ())
    assert flow(dag.tasks[-1]) == "a c0 e{env.T} >"


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("while True: pass", "limit"),
        ("work()", "limit"),
        ("import acme\nacme.load()", "unseen"),
        ("S3Hook().do_something_new()", "unseen"),
        ("context['ti'].xcom_pull('a')()", "unknown"),
        ("raise ValueError", "unknown"),
        ("BaseHook.get_connection(context['ds'])", "unknown"),
        ("open('/opt/airflow/dags/gone.sql')", "absent"),
    ],
)
def test_what_was_not_followed_is_a_gap(tmp_path, code, kind):
    task = running(tmp_path, f"sql('truncate a')\n{code}")
    assert (flow(task), gaps(task)) == ("> a", [kind])


def test_a_gap_names_the_package_and_not_a_variable(tmp_path):
    task = running(tmp_path, "import acme\nfor elem in acme.rows():\n    elem.strip().send()")
    assert {gap.reason for gap in task.gaps} == {"it calls the library `acme`, which dagdocs does not follow"}


def test_a_mistake_is_stepped_over(tmp_path):
    task = running(tmp_path, "x = undefined\nsql('truncate a')")
    assert (flow(task), [gap.place.line for gap in task.gaps]) == ("> a", [5])


def test_the_bodies_of_a_file_share_a_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(bodies, "STEPS_OF_A_FILE", 100)
    source = """
        @task
        def work(n):
            for _ in range(200): pass
            sql(f"truncate t{n}")
        work(1), work(1), work(2)
    """
    found = tasks_of(tmp_path, source, workers=1).values()
    assert [(flow(task), gaps(task)) for task in found] == [("> t1", []), ("> t1", []), (">", ["limit"])]


def test_observations_for_lint(tmp_path):
    code = """
        from helpers import gone
        context["execution_date"], context.get("ds"), Variable.get("a", default_var=1)
        try:
            from helpers import optional
        except ImportError:
            sql(f"truncate t_{table}")
    """
    task = running(tmp_path, code, {"dags/helpers.py": ""}, "table, ti, **context")
    assert {(each.kind, each.text, each.place.line, each.in_try) for each in task.observations} == {
        ("signature", "work() missing a required argument: 'table'", 4, False),
        ("context-key", "ti", 4, False),
        ("import", "cannot import name 'gone' from 'helpers'", 5, False),
        ("context-key", "execution_date", 6, False),
        ("optional-context-key", "ds", 6, False),
        ("variable-keyword", "default_var", 6, False),
        ("import", "cannot import name 'optional' from 'helpers'", 8, True),
    }
    assert flow(task) == "> t_{table}"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("insert into {{ schema }}.a ({{ columns }}) select * from b_{{ ds }}", "b_{ds} > mart.a"),
        ("{% if columns %}drop view {{ schema }}.old;{% endif %} truncate {{ schema }}.a", "> mart.a mart.old?"),
    ],
)
def test_a_template_that_the_code_renders_keeps_its_known_names(tmp_path, template, expected):
    code = f"""
        from jinja2 import Template
        columns = context['ti'].xcom_pull('columns')
        sql(Template({template!r}).render(context, schema='mart', columns=columns))
    """
    task = running(tmp_path, code)
    assert (flow(task), gaps(task)) == (expected, [])


def test_a_database_is_known_by_the_variable_that_holds_its_url(tmp_path):
    code = """
        import pandas
        from airflow.models import Variable
        from sqlalchemy import create_engine
        with create_engine(Variable.get('SHOP_URL')).connect() as shop:
            orders = pandas.read_sql_query('select * from sales.orders', shop)
        orders.to_sql('orders', BaseHook.get_hook('mirror').get_sqlalchemy_engine(), schema='sales')
    """
    task = running(tmp_path, code)
    assert [each.connection for each in (*task.reads, *task.writes)] == ["{var.SHOP_URL}", "mirror"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from sqlalchemy.orm import declarative_base; declarative_base().metadata.create_all(1)", ["unseen"]),
        ("from airflow.providers.ssh.hooks.ssh import SSHHook; SSHHook('jump').get_tunnel(5432)", []),
        ("from airflow import models, settings; settings.Session().query(models.DagRun).count()", []),
        ("import psycopg; psycopg.connect('').cursor().execute('truncate a')", []),
    ],
)
def test_only_a_call_that_may_touch_more_data_leaves_a_gap(tmp_path, code, expected):
    assert gaps(running(tmp_path, code)) == expected


def test_a_gap_names_the_package_and_not_a_variable_that_holds_its_result(tmp_path):
    task = running(tmp_path, "import packer\nfor n in packer.names(): n.lower().endswith('x')")
    assert [gap.reason for gap in task.gaps] == ["it calls the library `packer`, which dagdocs does not follow"]


def test_sql_that_tasks_share_is_charged_once(tmp_path, monkeypatch):
    monkeypatch.setattr(bodies, "STEPS_OF_A_FILE", 2000)
    source = """
        def work(table):
            sql('select 1 from settings' + ' ' * 4000)
            sql(f'truncate {table}')
        for table in 'abcd': PythonOperator(task_id=table, python_callable=work, op_args=[table])
    """
    assert flow(tasks_of(tmp_path, source)["d"]) == "settings > d"


@pytest.mark.parametrize(
    "source",
    [
        "MODE = Variable.get('mode', 'dry')\ndef work():\n    if MODE == 'live': sql('truncate a')\n{task})",
        "def work(mode):\n    if mode == 'live': sql('truncate a')\n{task}, op_args=[Variable.get('mode', 'dry')])",
        "def work(mode):\n    if mode: sql('truncate a')\n{task}, op_kwargs=dict(mode=os.getenv('MODE', '')))",
    ],
)
def test_a_default_that_the_import_took_hides_no_branch(tmp_path, source):
    source = source.format(task="PythonOperator(task_id='t', python_callable=work")
    assert flow(tasks_of(tmp_path, source)["t"]) == "> a"


def test_a_constant_still_decides_a_branch_beside_a_default(tmp_path):
    source = "MODE, LIVE = Variable.get('mode', 'dry'), False\ndef work():\n    if LIVE: sql('truncate a')\n"
    assert flow(tasks_of(tmp_path, f"{source}PythonOperator(task_id='t', python_callable=work)")["t"]) == ">"


def test_the_work_goes_on_after_a_check_for_a_file_that_a_worker_may_have(tmp_path):
    task = running(tmp_path, "if not os.path.exists('settings.ini'):\n    raise FileNotFoundError\nsql('truncate a')")
    assert flow(task) == "> a"


@pytest.mark.parametrize(
    "call",
    [
        "iter(read, [])",
        "map(read, rows)",
        "filter(read, rows)",
        "max(rows, key=read)",
        "functools.reduce(read, rows, 0)",
        "itertools.starmap(read, rows)",
        "itertools.takewhile(read, rows)",
        "itertools.groupby(rows, read)",
        "re.sub('a', read, rows)",
    ],
)
def test_a_function_that_python_calls_for_unknown_items_is_followed(tmp_path, call):
    code = "import functools, itertools, re\nrows = context['ti'].xcom_pull()\nread = lambda *_: sql('select * from a')"
    task = running(tmp_path, f"{code}\nfor _ in {call}: sql('truncate b')")
    assert (flow(task), gaps(task)) == ("a > b", [])


@pytest.mark.parametrize(
    ("before", "turn"),
    [
        ("batch = []", "batch.append(row)\nif len(batch) >= 1000: sql('truncate a')"),
        ("count = 0", "count += 1\nif count % 1000 == 0: sql('truncate a')"),
        ("first = True", "if not first: sql('truncate a')\nfirst = False"),
    ],
)
@pytest.mark.parametrize("loop", ["for row in sql('select 1'):", "while row := sql('select 1'):"])
def test_work_on_a_later_turn_is_found(tmp_path, before, loop, turn):
    task = running(tmp_path, f"{before}\n{loop}\n{indent(turn, '    ')}")
    assert (flow(task), gaps(task)) == ("> a", [])


def test_the_counter_of_an_open_loop_becomes_a_hole(tmp_path):
    code = """
        page = 0
        while True:
            if not sql("select 1"): break
            page += 1
            S3Hook().load_string("", f"part_{page}.csv", "lake")
    """
    assert flow(running(tmp_path, code)) == "> s3://lake/part_1.csv s3://lake/part_{page}.csv"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("sql({'a': 'truncate a', 'b': 'truncate b'}[params['kind']])", "> a b?"),
        ("sql('truncate a' if params['kind'] == 'a' else 'truncate b')", "> a b?"),
        ("if params['kind'] == 'a': sql('truncate a')\nelse: sql(f'truncate b_{ds}')", "> a b_{ds}"),
        ("sql(f'truncate raw.{params[\"kind\"].upper()}')", "> raw.A"),
    ],
)
def test_a_default_fills_holes_and_hides_no_other_choice(tmp_path, code, expected):
    assert flow(running(tmp_path, code, parameters="params, ds", dag="params={'kind': 'a'}")) == expected


def test_a_mistake_in_an_except_clause_does_not_hide_the_block(tmp_path):
    task = running(tmp_path, "try: sql('truncate a')\nexcept (OSError, missing.Error): sql('truncate b')")
    assert (flow(task), gaps(task)) == ("> a b", [])


def test_a_connection_that_the_import_opens_is_the_dags(tmp_path):
    source = """
        url, password = PostgresHook("shop").get_uri(), BaseHook.get_connection("vault").password
        hook = PostgresHook("later")
        PythonOperator(task_id="t", python_callable=lambda: hook.run("truncate a"))
    """
    dag = dag_of(tmp_path, source)
    assert (dag.connections, dag.tasks[0].connections) == (("shop", "vault"), ("later",))


@pytest.mark.parametrize(
    ("hook", "connection", "named"),
    [
        ("BaseHook.get_hook('dw')", "dw", ("dw",)),
        ("BaseHook.get_connection('dw').get_hook()", "dw", ("dw",)),
        ("PostgresHook(schema='s')", "postgres_default", ()),
        ("PostgresHook(**context['params']['login'])", None, ()),
        ("Own()", "own", ()),
    ],
)
def test_each_way_to_get_a_hook_leads_to_its_tables(tmp_path, hook, connection, named):
    task = running(tmp_path, f"class Own(PostgresHook):\n    default_conn_name = 'own'\n{hook}.run('truncate a')")
    assert ([(each.name, each.connection) for each in task.writes], task.connections) == ([("a", connection)], named)


def test_a_storage_path_is_joined_at_import_and_in_the_task(tmp_path):
    source = """
    from airflow.io.path import ObjectStoragePath
    base = ObjectStoragePath("s3://aws_default@lake/") / "raw/"
    def work(ds):
        (base / f"{ds}.csv").copy(base / "latest.csv")
    PythonOperator(task_id="t", python_callable=work)
    """
    assert flow(tasks_of(tmp_path, source)["t"]) == "s3://lake/raw/{ds}.csv > s3://lake/raw/latest.csv"


@pytest.mark.parametrize(
    ("code", "marked"),
    [
        ("PostgresHook().get_conn().cursor().fetchall()", False),
        ("PostgresHook().get_conn().cursor().stream('delete from a')", True),
        ("import docker\ndocker.from_env().containers.run('image')", True),
        ("import kubernetes\nkubernetes.client.BatchV1Api().create_namespaced_job('space', {})", True),
        ("import databricks\ndatabricks.sdk.WorkspaceClient().jobs.run_now(1)", True),
        ("import pandas\npandas.read_xml('s3://lake/a.xml')", True),
        ("import logging\nlogging.info('s3://lake/a.xml')", False),
        ("import soda\nsoda.scan.Scan().execute_all()", True),
        ("import boto3\nboto3.resource('s3').Bucket('lake').copy({}, 'k')", True),
        ("import runpy\nrunpy.run_path('job.py')", True),
        ("import sqlalchemy\nsqlalchemy.orm.Session().add(context['params']['row'])", True),
    ],
)
def test_work_that_no_rule_explains_is_marked(tmp_path, code, marked):
    assert bool(running(tmp_path, code).gaps) == marked


@pytest.mark.parametrize(
    "code",
    [
        "pool.submit(PostgresHook().run, 'truncate a')",
        "pool.map(PostgresHook().run, ['truncate a'])",
        "import asyncio\nasyncio.to_thread(PostgresHook().run, 'truncate a')",
    ],
)
def test_a_librarys_function_is_followed_into_a_thread(tmp_path, code):
    pool = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor()\n"
    assert flow(running(tmp_path, pool + code)) == "> a"
