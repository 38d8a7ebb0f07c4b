"""Other spellings of the faults between DAGs, and innocent look-alikes."""

import pytest

from dagdocs import pipeline, settings
from tests.builders import write


def dag(id, *lines, schedule='"@daily"'):
    body = "".join(f"    {line}\n" for line in lines or ['EmptyOperator(task_id="work")'])
    return f'with DAG("{id}", schedule={schedule}, start_date=datetime(2025, 1, 1)):\n{body}'


def sensor(target, arguments=""):
    return f'ExternalTaskSensor(task_id="wait", external_dag_id="{target}", {arguments})'


def trigger(target):
    return f'TriggerDagRunOperator(task_id="start", trigger_dag_id="{target}")'


def work(arguments=""):
    return f'EmptyOperator(task_id="work", {arguments})'


UNKNOWN_TASKS = 'for name in os.environ["MORE"].split(): EmptyOperator(task_id=name)'


def test_each_file_of_a_duplicate_id_gets_the_finding(found):
    findings = found("duplicate-dag-id", a=dag("sales"), b="@dag\ndef sales(): EmptyOperator(task_id='a')\nsales()")
    assert [(finding.file, finding.message) for finding in findings] == [
        ("dags/a.py", "The DAG id `sales` is also used in `dags/b.py`."),
        ("dags/b.py", "The DAG id `sales` is also used in `dags/a.py`."),
    ]


def test_ids_that_only_look_alike_are_no_duplicates(found):
    holed = "with DAG(f\"sales_{os.environ['REGION']}\"): EmptyOperator(task_id='a')"
    arms = "if os.environ['X']:\n  with DAG('one'): EmptyOperator(task_id='a')\nelse:\n  with DAG('one'): pass"
    assert found("duplicate-dag-id", a=holed, b=holed, c=dag("sales"), d=dag("Sales"), e=arms) == []


@pytest.mark.parametrize(
    ("others", "lint", "count"),
    [
        ({}, {}, 1),
        ({"broken": "with DAG('unrelated'"}, {}, 1),
        ({"other": dag("unrelated", UNKNOWN_TASKS)}, {}, 1),
        ({"other": "with DAG(f\"report_{os.environ['R']}\"): pass"}, {}, 1),
        ({"other": dag("sales_eu")}, {}, 0),
        ({"broken": "with DAG('sales_eu'"}, {}, 0),
        ({"other": "with DAG(f\"sales_{os.environ['R']}\"): pass"}, {}, 0),
        ({"other": "open('absent.yml')\n" + dag("one") + dag("two")}, {}, 1),
        ({"other": "import platform_dags\nplatform_dags.load(globals())"}, {}, 0),
        ({"other": "import platform_dags\nplatform_dags.load(globals())", "near": dag("slaes_eu")}, {}, 1),
        ({}, {"external_dags": ["sales_*"]}, 0),
    ],
)
def test_unknown_dag_unless_it_may_exist(found, others, lint, count):
    assert len(found("unknown-dag", dag("main", sensor("sales_eu")), lint, **others)) == count


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (['ExternalTaskMarker(task_id="m", external_dag_id="gone", external_task_id="a")'], 1),
        (["class Start(TriggerDagRunOperator): pass", 'Start(task_id="t", trigger_dag_id="gone")'], 1),
        ([trigger("{{ params.target }}")], 0),
        ([trigger("main")], 0),
        (['TriggerDagRunOperator(task_id="t", trigger_dag_id=os.environ["TARGET"])'], 0),
    ],
)
def test_unknown_dag_by_kind_of_link(found, lines, count):
    assert len(found("unknown-dag", dag("main", *lines))) == count


GROUPED = 'with TaskGroup("eu"): EmptyOperator(task_id="load")'


@pytest.mark.parametrize(
    ("arguments", "target", "count"),
    [
        ('external_task_id="load"', [GROUPED], 1),
        ('external_task_ids=["eu.load", "gone"]', [GROUPED], 1),
        ('external_task_group_id="us"', [GROUPED], 1),
        ('external_task_id="eu"', [GROUPED], 1),
        ('external_task_id="eu.load"', [GROUPED], 0),
        ('external_task_group_id="eu"', [GROUPED], 0),
        ("external_task_id=None", [GROUPED], 0),
        ('external_task_id="{{ params.task }}"', [GROUPED], 0),
        ('external_task_id="gone"', [UNKNOWN_TASKS], 0),
    ],
)
def test_unknown_task(found, arguments, target, count):
    assert len(found("unknown-task", dag("main", sensor("sales", arguments)), sales=dag("sales", *target))) == count


GATE = 'BranchPythonOperator(task_id="gate", python_callable=lambda ds: "wait" if ds else None) >> '


@pytest.mark.parametrize(
    ("schedule", "line", "count"),
    [
        ('"0 2 * * *"', sensor("sales", "execution_delta=timedelta(hours=1)"), 1),
        ('"@daily"', sensor("sales", "execution_delta=timedelta(minutes=5)"), 1),
        ('"@hourly"', sensor("sales"), 1),
        ('"0 2 * * *"', GATE + sensor("sales"), 1),
        ('"@hourly"', GATE + sensor("sales"), 0),
        ('"@hourly"', sensor("sales", "soft_fail=True"), 0),
        ('"0 2 * * *"', sensor("sales", "execution_delta=timedelta(hours=2)"), 0),
        ('"0 2 * * *"', sensor("sales", "execution_date_fn=lambda date: date.replace(hour=0)"), 0),
        ('"0 2 * * *"', f"{trigger('sales')} >> {sensor('sales')}", 0),
        ('"0 0 * * 1"', sensor("sales"), 0),
        ("None", sensor("sales"), 0),
        ('os.environ["WHEN"]', sensor("sales"), 0),
    ],
)
def test_sensor_schedule_mismatch(found, schedule, line, count):
    assert len(found("sensor-schedule-mismatch", dag("main", line, schedule=schedule), sales=dag("sales"))) == count


ORDERS = 'Asset("s3://lake/orders")'
EMITS = f'PythonOperator(task_id="w", outlets=[AssetAlias("x")], python_callable=lambda: {ORDERS})'


@pytest.mark.parametrize(
    ("others", "lint", "count"),
    [
        ({"other": dag("other", work(f"inlets=[{ORDERS}]"))}, {}, 1),
        ({"other": dag("other", work('outlets=[Asset(name="orders", uri="s3://lake/orders")]'))}, {}, 1),
        ({"other": dag("other", work("outlets=[Asset(f\"gs://{os.environ['B']}\")]"))}, {}, 1),
        ({"broken": "with DAG('unrelated'"}, {}, 1),
        ({"other": dag("other", work("outlets=[Asset(f\"s3://lake/{os.environ['T']}\")]"))}, {}, 0),
        ({"other": dag("other", "from elsewhere import OUT", work("outlets=OUT"))}, {}, 0),
        ({"other": dag("other", f"@task(outlets=[{ORDERS}])", "def write(): ...", "write()")}, {}, 0),
        ({"other": dag("other", EMITS)}, {}, 0),
        ({"broken": f"with DAG('other'): EmptyOperator(outlets=[{ORDERS}"}, {}, 0),
        ({}, {"external_assets": ["s3://lake/*"]}, 0),
    ],
)
def test_asset_without_producer(found, others, lint, count):
    assert len(found("asset-without-producer", dag("main", schedule=f"[{ORDERS}]"), lint, **others)) == count


def test_each_asset_of_a_condition_needs_a_producer_or_a_watcher(found):
    schedule = f'{ORDERS} & (Asset("gone") | Asset("queue", watchers=[AssetWatcher(name="w", trigger=None)]))'
    other = dag("other", work(f"outlets=[{ORDERS}]"))
    [finding] = found("asset-without-producer", dag("main", schedule=schedule), other=other)
    assert "`gone`" in finding.message


ON_WORK = 'external_task_id="work"'


@pytest.mark.parametrize(
    ("a", "b", "count"),
    [
        (trigger("b"), trigger("a"), 2),
        (sensor("b"), sensor("a"), 2),
        (f"{sensor('b', ON_WORK)} >> {work()}", f"{sensor('a', ON_WORK)} >> {work()}", 2),
        (f"{sensor('b')} >> {trigger('b')}", work(), 2),
        (f"{trigger('b')} >> {sensor('b')}", work(), 0),
        (f"{work()} >> {sensor('b', ON_WORK)}", f"{sensor('a', ON_WORK)} >> {work()}", 0),
        (sensor("b", "execution_delta=timedelta(days=1)"), sensor("a"), 0),
        ('ExternalTaskMarker(task_id="m", external_dag_id="b", external_task_id="wait")', sensor("a"), 0),
        (trigger("a"), sensor("a"), 0),
    ],
)
def test_cross_dag_cycle(found, a, b, count):
    assert len(found("cross-dag-cycle", a=dag("a", a), b=dag("b", b))) == count


def test_a_cycle_through_every_kind_of_dependency(found):
    a, b, c = dag("a", work(f"outlets=[{ORDERS}]")), dag("b", trigger("c"), schedule=ORDERS), dag("c", trigger("a"))
    findings = found("cross-dag-cycle", a=a, b=b, c=c, bystander=dag("bystander", sensor("a")))
    assert [(finding.dag, finding.task) for finding in findings] == [("a", "work"), ("b", "start"), ("c", "start")]
    assert findings[0].message == "The DAG `a` depends on itself, through `b` and `c`."


def test_a_task_that_a_variable_may_switch_on_is_not_missing(found):
    sales = dag("sales", work(), 'if Variable.get("mail", None): EmptyOperator(task_id="send")')
    main = dag("main", sensor("sales", 'external_task_ids=["send", "gone"]'))
    assert ["`gone`" in finding.message for finding in found("unknown-task", main, sales=sales)] == [True]
    assert [finding.dag for finding in found("no-failure-alert", main, sales=sales)] == ["main"]


def test_a_subdag_is_judged_as_part_of_its_parent(tmp_path):
    code = """
        from datetime import datetime
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        from airflow.operators.subdag import SubDagOperator

        with DAG("sales.eu", start_date=datetime(2015, 1, 1)) as child:
            EmptyOperator(task_id="load")
        with DAG("sales", start_date=datetime(2015, 1, 1)) as parent:
            SubDagOperator(task_id="eu", subdag=child)
    """
    block = {"dags": "dags", "root": ".", "cache": False, "airflow_version": "2.10"}
    catalog = pipeline.scan(settings.load(block, write(tmp_path, {"dags/sales.py": code})))
    assert [(f.dag, f.rule) for f in catalog.findings] == [("sales", "catchup-backlog"), ("sales", "no-failure-alert")]


@pytest.mark.parametrize(
    ("catchup", "awaited", "is_reported"),
    [
        (False, "timedelta(days=1)", True),
        (False, '"@daily"', True),
        (False, "None", False),
        (True, '"@daily"', False),
    ],
)
def test_an_interval_without_catchup_meets_no_clock_on_airflow_3(write_dags, catchup, awaited, is_reported):
    waiting = dag("report", sensor("sales"), schedule=f"timedelta(days=1), catchup={catchup}")
    root = write_dags(a=dag("sales", schedule=awaited), b=waiting)
    block = {"dags": "dags", "root": ".", "cache": False, "workers": 1, "airflow_version": "3.1"}
    rules = [finding.rule for finding in pipeline.scan(settings.load(block, root)).findings]
    assert "import-error" not in rules
    assert ("sensor-schedule-mismatch" in rules) == is_reported


@pytest.mark.parametrize(("version", "is_reported"), [("3.1", True), ("2.10", False)])
def test_a_trailing_slash_makes_another_asset_on_airflow_3(tmp_path, version, is_reported):
    imports = "from airflow import DAG, Dataset\nfrom airflow.operators.empty import EmptyOperator\n"
    writer = "with DAG('a', schedule=None): " + work("outlets=[Dataset('s3://lake/orders/')]")
    reader = "with DAG('b', schedule=[Dataset('s3://lake/orders')], default_args={'start_date': '2025-01-01'}): pass"
    write(tmp_path, {"dags/a.py": f"{imports}{writer}\n{reader}"})
    block = {"dags": "dags", "root": ".", "cache": False, "workers": 1, "airflow_version": version}
    rules = [finding.rule for finding in pipeline.scan(settings.load(block, tmp_path)).findings]
    assert "import-error" not in rules
    assert ("asset-without-producer" in rules) == is_reported
