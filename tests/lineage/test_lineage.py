import pytest

from dagdocs import readers
from dagdocs.lineage import Dependency, Lineage
from dagdocs.model import Asset, AssetCondition, Link, Schedule, Unknown
from dagdocs.settings import Settings
from tests.builders import catalog, dag, task, write

ORDERS = Asset("orders", "s3://lake/orders")
AIRFLOW = """
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG
with DAG("a"):
    TriggerDagRunOperator(task_id="t", trigger_dag_id="b", {})
"""
PREFECT = """
from prefect import flow, task
from prefect.deployments import run_deployment
@task
def t():
    run_deployment("b/daily", {})
@flow
def a():
    t()
"""


def producer(id, *assets):
    return dag(id, task("write", outlets=assets))


def consumer(id, *assets, tasks=()):
    return dag(id, *tasks, schedule=Schedule("assets", assets=AssetCondition("all", assets)))


def linking(id, kind, target, *tasks, **fields):
    return dag(id, task("link", links=(Link(kind, target, tasks),)), **fields)


def uri(text):
    return Asset(text, text)


@pytest.mark.parametrize(
    ("written", "awaited", "joined"),
    [
        (ORDERS, ORDERS, True),
        (ORDERS, Asset(name="orders"), True),
        (ORDERS, Asset(uri="s3://lake/orders/"), True),
        (ORDERS, uri("orders"), False),
        (ORDERS, Asset("other", "s3://lake/orders"), False),
        (uri("S3://lake/x/?b=1&a=2#top"), uri("s3://lake/x?a=2&b=1"), True),
        (uri("s3://lake/X"), uri("s3://lake/x"), False),
        (uri("x-own://a/"), uri("x-own://a"), False),
        (Asset("orders", alias=True), Asset("orders", alias=True), True),
        (ORDERS, Asset("orders", alias=True), False),
        (Asset("{table}", uncertain=True), Asset("{table}", uncertain=True), False),
    ],
)
def test_assets_match_as_in_airflow(written, awaited, joined):
    lineage = Lineage(catalog(producer("a", written), consumer("b", awaited)))
    assert lineage.all_downstream("a") == (["b"] if joined else [])


def test_an_asset_knows_its_users():
    nested = Schedule("assets", assets=AssetCondition("all", (), (AssetCondition("any", (Asset(name="orders"),)),)))
    reader = dag("c", task("read", inlets=(ORDERS,)))
    lineage = Lineage(catalog(dag("a", schedule=nested), producer("b", ORDERS), reader))

    use = lineage.assets["orders"]
    assert (use.asset, use.producers, use.consumers, use.readers) == (ORDERS, {"b": ["write"]}, ["a"], {"c": ["read"]})
    assert lineage.upstream("a") == [Dependency("b", "a", "asset", ("write",), asset="orders")]
    assert lineage.upstream("c") == []
    assert lineage.all_downstream("b") == ["a"]


def test_a_sensor_on_an_asset_waits_for_it():
    lineage = Lineage(catalog(producer("a", ORDERS), dag("b", task("wait", kind="sensor", inlets=(ORDERS,)))))
    assert lineage.upstream("b") == [Dependency("a", "b", "asset", ("write",), ("wait",), "orders")]


def test_a_trigger_that_waits_holds_up_its_dag_and_what_that_starts_later():
    steps = [task(id, links=(Link("triggers", id, awaited=id != "z"),)) for id in "xyz"]
    dags = dag("main", "x>y", "y>z", *steps), dag("x"), dag("y"), dag("z"), linking("after", "waits", "main")
    lineage = Lineage(catalog(*dags))
    assert lineage.downstream("y") == [Dependency("y", "main", "awaited", (), ("y",))]
    assert [sorted(lineage.all_downstream(key)) for key in "xyz"] == [
        ["after", "main", "y", "z"],
        ["after", "main", "z"],
        [],
    ]
    assert [sorted(lineage.all_upstream(key)) for key in ("main", "x", "y")] == [["x", "y"], ["main"], ["main", "x"]]
    assert lineage.upstream_counts == {key: len(lineage.all_upstream(key)) for key in lineage.dags}
    assert lineage.downstream_counts == {key: len(lineage.all_downstream(key)) for key in lineage.dags}
    assert (lineage.mutually_dependent, lineage.parts) == ([], [["main", "x", "y", "after", "z"]])


def test_different_assets_of_one_name_get_different_labels():
    lineage = Lineage(catalog(producer("a", ORDERS, Asset("orders", "gs://x"), Asset("orders", alias=True))))
    assert len(lineage.assets) == 3


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("waits", Dependency("b", "a", "waits", ("t",), ("link",))),
        ("triggers", Dependency("a", "b", "triggers", ("link",), ("t",))),
        ("clears", Dependency("a", "b", "clears", ("link",), ("t",))),
        ("calls", Dependency("a", "b", "calls", ("link",), ("t",))),
    ],
)
def test_direction_of_links(kind, expected):
    assert Lineage(catalog(linking("a", kind, "b", "t"), dag("b"))).downstream(expected.upstream) == [expected]


@pytest.mark.parametrize("target", ["a", "elsewhere", Unknown("a template")])
def test_links_that_lead_to_no_other_dag(target):
    assert Lineage(catalog(linking("a", "triggers", target), dag("b"))).downstream("a") == []


def test_a_repeated_id_means_the_one_in_the_same_file_or_else_all():
    twins = dag("b", key="b-1", file="one.py"), dag("b", key="b-2", file="two.py")
    lineage = Lineage(catalog(*twins, linking("near", "calls", "b", file="two.py"), linking("far", "triggers", "b")))
    assert lineage.all_downstream("near") == ["b-2"]
    assert lineage.all_downstream("far") == ["b-1", "b-2"]


def test_parts_and_reading_order_do_not_depend_on_the_order_of_dags():
    dags = [
        producer("z", ORDERS),
        consumer("m", ORDERS),
        linking("a", "waits", "m"),
        linking("p", "triggers", "q"),
        linking("q", "triggers", "p"),
        consumer("alone", uri("unwritten")),
        consumer("also alone", uri("unwritten")),
    ]
    for lineage in Lineage(catalog(*dags)), Lineage(catalog(*reversed(dags))):
        assert lineage.parts == [["z", "m", "a"], ["p", "q"]]
        assert lineage.reading_order == ["alone", "also alone", "p", "q", "z", "m", "a"]
        assert lineage.all_upstream("a") == ["m", "z"]
        assert lineage.mutually_dependent == ["p", "q"]


def test_a_long_chain_needs_no_recursion():
    lineage = Lineage(catalog(*(linking(f"d{n}", "triggers", f"d{n + 1}") for n in range(5000))))
    assert lineage.parts == [[f"d{n}" for n in range(5000)]]
    assert lineage.all_downstream("d0", most=2) == ["d1", "d2"]
    assert len(lineage.all_upstream("d4999")) == 4999


@pytest.mark.parametrize(
    ("source", "awaited"),
    [
        (AIRFLOW.format("wait_for_completion=True"), True),
        (AIRFLOW.format(""), False),
        (PREFECT.format(""), True),
        (PREFECT.format("timeout=0"), False),
    ],
)
def test_which_triggers_wait(tmp_path, source, awaited):
    write(tmp_path, {"dags/a.py": source})
    (read,) = readers.read(Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False)).catalog.dags
    assert [link.awaited for each in read.tasks for link in each.links] == [awaited]


def test_a_subflow_is_the_imported_one_among_its_namesakes(tmp_path):
    flow = "from prefect import flow\n@flow\ndef {}(): {}\n"
    files = {name: flow.format("load", "pass") for name in ("flows/east.py", "flows/west.py")}
    write(tmp_path, files | {"flows/main.py": "from west import load\n" + flow.format("main", "load()")})
    lineage = Lineage(readers.read(Settings(root=tmp_path, dags=(tmp_path / "flows",), cache=False)).catalog)
    assert [lineage.dags[each.downstream].file for each in lineage.downstream("main")] == ["flows/west.py"]
