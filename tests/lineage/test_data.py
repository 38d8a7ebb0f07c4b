"""Writers are joined to readers only where both surely mean the same thing."""

import pytest

from dagdocs.lineage import Lineage
from dagdocs.model import Asset, Data
from tests.builders import catalog, dag, task


def data(text):
    name, _, connection = text.partition(" on ")
    return Data("object" if "://" in name else "table", name, "sql", connection or None)


def using(id, reads=(), writes=()):
    return dag(id, task("t", reads=tuple(map(data, reads)), writes=tuple(map(data, writes))))


def flows(*dags):
    lineage = Lineage(catalog(*dags))
    return sorted({f"{flow.writer}>{flow.reader}" for key in lineage.dags for flow in lineage.flows_from(key)})


JOINED = [
    ("mart.orders", "MART.Orders"),
    ("shop.mart.orders", "mart.orders"),
    ("{var.project}.raw.orders", "{target.database}.raw.orders"),
    ("{target.schema}_mart.orders", "{target.schema}_mart.orders"),
    ("{var.dataset}.{var.table}", "{var.dataset}.{var.table}"),
    ("orders on shop", "public.orders on shop"),
    ("orders on shop", "orders"),
    ("mart.orders on loader", "mart.orders on analyst"),
    ("raw.events_{ds_nodash}", "raw.events_*"),
    ("s3://lake/orders/{ds}.csv", "s3://lake/orders/*.csv"),
    ("s3://lake/orders/dt={ds}/part-1.csv", "s3://lake/orders/"),
    ("s3://lake/orders/dt={ds}/part-1.csv", "s3://lake/orders/*.csv"),
    ("s3://lake/orders/dt={ds}/ts={ts}/all.json.gz", "s3://lake/orders/dt={macros.ds_add}/*"),
    ("s3://lake/orders/{file}", "s3://lake/orders"),
    ("s3://lake/orders/", "s3://lake/orders/latest.csv"),
    ("gs://{var.lake}/orders/{ds}/", "gs://{var.lake}/orders/{logical_date.year}/*"),
    ("gs://{env.LAKE.removeprefix}/orders/x.csv", "gs://{env.LAKE}/orders/"),
]
APART = [
    ("mart.orders", "raw.orders"),
    ("mart.orders", "orders"),
    ("test.mart.orders", "live.mart.orders"),
    ("{var.a}.mart.orders", "{var.b}.mart.orders"),
    ("{source}.orders", "{target}.orders"),
    ("orders on shop", "orders on warehouse"),
    ("public.orders on shop", "public.orders on warehouse"),
    ("{schema}.daily_orders", "{schema}.daily_orders"),
    ("mart.{table}", "mart.{table}"),
    ("mart.load_{table}", "mart.load_{table}"),
    ("mart.{day_table}", "mart.{day_table}"),
    ("mart.{ds}", "mart.*"),
    ("s3://lake/orders", "gs://lake/orders"),
    ("s3://lake/orders/x.csv", "s3://lake/Orders/x.csv"),
    ("s3://lake/orders_old/x.csv", "s3://lake/orders"),
    ("s3://lake/orders/{ds}.json", "s3://lake/orders/*.csv"),
    ("s3://lake/{ds}/orders.csv", "s3://lake/{ds}/users.csv"),
    ("s3://lake/export/orders/x.csv", "s3://lake/export/{ds}/"),
    ("s3://lake/raw/{table}.csv", "s3://lake/raw/orders.csv"),
    ("s3://lake/raw/daily/{key}", "s3://lake/raw/daily/{key}"),
    ("s3://{bucket}/shop/daily_orders/", "s3://{bucket}/shop/daily_orders/"),
    ("s3://lake/orders/x.csv", "s3://lake/"),
    ("gs://{var.a}/orders/", "gs://{var.b}/orders/"),
]


@pytest.mark.parametrize(("written", "read"), JOINED + APART)
def test_names(written, read):
    expected = ["w>r"] if (written, read) in JOINED else []
    assert flows(using("w", writes=[written]), using("r", reads=[read])) == expected


def test_a_short_name_that_fits_two_tables_joins_neither():
    writers = using("a", writes=["test.mart.orders", "x on one"]), using("b", writes=["live.mart.orders", "x on two"])
    assert flows(*writers, using("r", reads=["mart.orders", "x"])) == []


def test_a_copy_between_connections_shows_that_a_name_is_two_tables():
    copy = using("copy", reads=["sales.orders on shop"], writes=["sales.orders on warehouse"])
    dags = copy, using("audit", reads=["sales.orders on shop"]), using("report", reads=["sales.orders on warehouse"])
    assert flows(*dags) == ["copy>report"]
    assert list(Lineage(catalog(*dags)).data.uses) == ["sales.orders (shop)", "sales.orders (warehouse)"]


def test_a_folder_does_not_join_the_objects_inside_it_to_each_other():
    orders, users = "s3://lake/raw/orders.csv", "s3://lake/raw/users.csv"
    dags = using("w", writes=[orders]), using("backup", reads=["s3://lake/raw/"]), using("r", reads=[users])
    assert flows(*dags) == ["w>backup"]


def test_a_table_has_its_fullest_name():
    dags = using("a", reads=["mart.orders", "{x}.mart.orders"]), using("b", writes=["shop.mart.orders"])
    (use,) = Lineage(catalog(*dags)).data.uses.values()
    assert (use.label, [each.dag for each in use.writers], len(use.readers)) == ("shop.mart.orders", ["b"], 2)


def test_flows_are_no_dependencies_and_can_start_at_some_tasks():
    asset = Asset("users")
    writer = dag("w", task("one", writes=(data("a.b"),)), task("two", outlets=(asset,)))
    lineage = Lineage(catalog(writer, using("r", reads=["a.b"]), dag("inlet", task("t", inlets=(asset,)))))
    assert "r" not in lineage.all_downstream("w")
    assert [(flow.reader, flow.use.label) for flow in lineage.flows_from("w")] == [("r", "a.b"), ("inlet", "users")]
    assert [flow.reader for flow in lineage.flows_from("w", {"two"})] == ["inlet"]


@pytest.mark.parametrize(("loaded", "expected"), [("{env.PROJECT}.raw.orders", ["w>dbt"]), ("live.raw.orders", [])])
def test_a_dbt_source_joins_its_loader_unless_their_databases_surely_differ(loaded, expected):
    model = dag("dbt", task("t", reads=(Data("table", "test.raw.orders", "dbt"),)))
    assert flows(using("w", writes=[loaded]), model) == expected
