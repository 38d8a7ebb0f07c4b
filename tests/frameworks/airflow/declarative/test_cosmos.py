"""Cosmos with no manifest. `cosmos_projects/real.txt` is what Cosmos 1.15.1 built with dbt 1.11 and Airflow 2.11.2."""

import json
import shutil
from pathlib import Path

import pytest

from dagdocs import manifest, readers
from dagdocs.lineage import Lineage
from dagdocs.settings import Settings
from tests.builders import write
from tests.frameworks.airflow.declarative.graphs import of_catalog

FIXTURE = Path(__file__).parent / "fixtures" / "cosmos_projects"
HARBOUR = Path(__file__).parents[3] / "extract" / "dbt" / "fixtures" / "harbour"
PROFILE = "ProfileConfig('shop', 'prod', profiles_yml_filepath='/opt/airflow/shop/profiles.yml')"
SHOP = {
    "shop/dbt_project.yml": "name: shop\nprofile: shop\n",
    "shop/profiles.yml": """shop:
      outputs:
        prod: {type: postgres, host: db.example.com, port: 5432, password: k7Rw2xQp9z, dbname: shop, schema: public}
    """,
    "shop/models/orders.sql": "select 1",
    "shop/models/totals.sql": "select * from {{ ref('orders') }}",
}


@pytest.fixture
def read(tmp_path):
    def read_shop(project="'/opt/airflow/shop'", rendering="", files=None, profile=PROFILE, **settings):
        source = f"""
import os
from cosmos import DbtDag, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.profiles import PostgresUserPasswordProfileMapping
dag = DbtDag(
    "shop", project_config=ProjectConfig({project}), profile_config={profile}, render_config=RenderConfig({rendering})
)
"""
        write(tmp_path, SHOP | {"dags/shop.py": source} | (files or {}))
        settings = {"cache": False, "airflow_version": "3.1.0"} | settings
        return readers.read(Settings(dags=(tmp_path / "dags",), root=tmp_path, **settings)).catalog

    return read_shop


def edges(catalog):
    return [(edge.source, edge.target) for edge in catalog.dags[0].edges]


def outlets(catalog):
    return [(asset.uri, asset.uncertain) for asset in catalog.dags[0].tasks[0].outlets]


def test_each_load_mode_gives_the_real_graph(tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "dags")
    shutil.copytree(HARBOUR, tmp_path / "harbour", ignore=shutil.ignore_patterns("scratch"))
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path, cache=False, airflow_version="2.11.2")
    catalog = readers.read(settings).catalog
    assert of_catalog(catalog) == (FIXTURE / "real.txt").read_text().splitlines()
    # Unlike dbt, the custom parser takes a `ref` under `is_incremental()`, which closes a cycle here.
    assert {(each.rule, each.dag.partition("_")[0]) for each in catalog.findings} == {("cycle", "custom")}


def test_the_cache_sees_edited_and_new_models(read):
    assert edges(read(cache=True)) == [("orders_run", "totals_run")]
    assert edges(read(cache=True, files={"shop/models/totals.sql": "select 2"})) == []
    assert ("totals_run", "top_run") in edges(read(cache=True, files={"shop/models/top.sql": "{{ ref('totals') }}"}))


@pytest.mark.parametrize(
    ("project", "files", "remedy"),
    [
        ("'/opt/airflow/shop', manifest_path='/opt/airflow/shop/target/manifest.json'", {}, "dbt parse"),
        ("'/opt/airflow/shop', manifest_path='s3://bucket/manifest.json'", {}, "dbt parse"),
        ("'/mnt/projects/shop'", {}, "mounts"),
        ("os.environ['PROJECT']", {}, "PROJECT"),
        ("'/opt/airflow/shop'", {"shop/packages.yml": "packages: [{package: acme/ledger}]"}, "dbt deps"),
        ("'/opt/airflow/shop'", {"shop/models/x.sql": "{{ config(enabled=env_var('X') == '1') }} 1"}, "`X`"),
        ("'/opt/airflow/shop'", {"shop/models/x.sql": "{{ ref(modules.re.sub('a', 'b', 'c')) }}"}, "dbt parse"),
    ],
)
def test_a_likely_graph_is_drawn_and_marked(read, project, files, remedy):
    catalog = read(project, files=files)
    assert (catalog.dags[0].status, edges(catalog)) == ("partial", [("orders_run", "totals_run")])
    assert [(finding.rule, remedy in finding.remedy) for finding in catalog.findings] == [("unresolved", True)]


@pytest.mark.parametrize(("project", "env"), [(", env_vars={'FROM': 'totals'}", {}), ("", {"FROM": "totals"})])
def test_dbt_sees_the_environment(read, project, env):
    files = {"shop/models/top.sql": "{{ ref(env_var('FROM')) }}"}
    catalog = read(f"'/opt/airflow/shop'{project}", files=files, env=env)
    assert (catalog.dags[0].status, ("totals_run", "top_run") in edges(catalog)) == ("complete", True)


def test_a_named_selector_of_a_manifest(read):
    nodes = {
        f"model.shop.{name}": {"resource_type": "model", "original_file_path": f"models/{name}.sql", "tags": [name]}
        for name in "abc"
    }
    nodes["model.shop.b"]["depends_on"] = {"nodes": ["model.shop.a", "model.shop.c"]}
    union = [{"method": "tag", "value": "b", "parents": True}, {"exclude": [{"method": "tag", "value": "c"}]}]
    manifest = json.dumps({"nodes": nodes, "selectors": {"most": {"definition": {"union": union}}}})
    catalog = read("manifest_path='/opt/airflow/m.json'", "selector='most'", {"m.json": manifest})
    assert (catalog.dags[0].status, edges(catalog)) == ("complete", [("a_run", "b_run")])


def test_a_model_updates_the_asset_of_its_table(read):
    assert outlets(read(show_values=True)) == [("postgres://db.example.com:5432/shop/public/orders", False)]
    assert outlets(read(airflow_version="2.10.0")) == [("postgres://{host}/shop.public.orders", False)]
    assert outlets(read(rendering="emit_datasets=False")) == []
    mapped = "ProfileConfig('a', 'b', profile_mapping=PostgresUserPasswordProfileMapping('db', {'schema': 'mart'}))"
    assert outlets(read(profile=mapped)) == [("postgres://{host}:{port}/{target.database}/mart/orders", True)]


@pytest.mark.parametrize(
    ("project", "rendering", "named"),
    [
        ("'/opt/airflow/shop/models'", "", "shop/models"),
        ("'/opt/airflow/shop'", "select=['orders', '+total']", "total"),
    ],
)
def test_what_is_not_there_is_a_warning(read, project, rendering, named):
    [finding] = (finding for finding in read(project, rendering).findings if finding.level != "info")
    assert (finding.rule, finding.dag, f"`{named}`" in finding.message) == ("dbt-not-found", "shop", True)


def test_variables_from_another_task_are_an_edge(read):
    source = """
from airflow.sdk import DAG, task
from cosmos import DbtTaskGroup, ProjectConfig
with DAG("shop"):
    day = task(task_id="day")(lambda: 1)()
    DbtTaskGroup("g", project_config=ProjectConfig("/opt/airflow/shop", dbt_vars={"day": day}))
"""
    assert ("day", "g.totals_run") in edges(read(files={"dags/shop.py": source}))


@pytest.mark.parametrize("rendering", ["", "load_method='custom'"])
def test_a_task_has_the_tables_of_its_model_under_the_given_target(read, rendering):
    files = {
        "shop/models/totals/other.sql": "select 1",  # `--select totals` would take this folder too
        "shop/models/totals.sql": "{{ config(alias='sums') }} {{ ref('orders') }}",
    }
    [task] = (task for task in read(rendering=rendering, files=files).dags[0].tasks if task.id == "totals_run")
    names = [[each.name for each in side] for side in (task.runs, task.reads, task.writes)]
    assert names == [["dbt run --select totals"], ["shop.public.orders"], ["shop.public.sums"]]
    assert task.gaps == ()


@pytest.mark.parametrize(
    "text",
    [
        "{{ ref(env_var('FROM', 'totals')) }}",
        "{{ config(enabled=env_var('FROM', 'a') == 'a') }} {{ ref('totals') }}",
    ],
)
def test_a_default_that_shapes_the_graph_is_followed_and_named(read, text):
    catalog = read(files={"shop/models/top.sql": text})
    assert (catalog.dags[0].status, ("totals_run", "top_run") in edges(catalog)) == ("complete", True)
    assert [(finding.rule, finding.setting) for finding in catalog.findings] == [("unresolved", "env.FROM")]


def test_a_derived_asset_publishes_no_host_and_no_declared_value(read):
    profiles = SHOP["shop/profiles.yml"].replace("dbname: shop", "dbname: \"{{ env_var('DB') }}\"")
    catalog = read(files={"shop/profiles.yml": profiles}, env={"DB": "acme_live"})
    assert outlets(catalog) == [("postgres://{host}/{env.DB}/public/orders", False)]
    assert "acme_live" not in manifest.dumps(catalog)
    assert "example.com" not in manifest.dumps(catalog)


def test_without_show_data_there_is_no_derived_asset(read):
    catalog = read(show_data=False)
    assert outlets(catalog) == []
    assert "public" not in manifest.dumps(catalog)


@pytest.mark.parametrize("show_data", [True, False])
@pytest.mark.parametrize(("host", "started"), [("db.example.com", ["report"]), ("other.example.com", [])])
def test_a_derived_asset_starts_the_dag_that_spells_it_out(read, show_data, host, started):
    asset = f"Asset('postgres://{host}:5432/shop/public/orders')"
    report = f"from airflow.sdk import DAG, Asset\ndag = DAG('report', schedule={asset})"
    assert Lineage(read(files={"dags/report.py": report}, show_data=show_data)).all_downstream("shop") == started
