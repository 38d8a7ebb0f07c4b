"""Assets and datasets."""

from collections.abc import Iterator

from dagdocs.lineage import scheduled_assets
from dagdocs.lint.definition import Problem, examples, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag


@rule(
    "asset-without-producer",
    partial=True,
    **examples("""
    + orders = Asset("s3://lake/orders")
    +
      with DAG("sales"):
    -     EmptyOperator(task_id="load", outlets=[Asset("s3://lake/orders")])
    +     EmptyOperator(task_id="load", outlets=[orders])

    - with DAG("report", schedule=[Asset("s3://lake/order")]):
    + with DAG("report", schedule=[orders]):
          EmptyOperator(task_id="send")
    """),
)
def asset_without_producer(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A DAG is scheduled on an asset that no task updates.

    Nothing fails: the DAG just waits for ever. In Airflow 3 both the name and the URI must agree, unless the schedule
    uses `Asset.ref`. List assets that other repositories or the REST API update under `lint.external_assets`.

    The rule is silent about an asset with watchers, and if a task that could not be read may update it.
    """
    for asset in scheduled_assets(dag.schedule):
        use = repository.lineage.asset(asset)
        if use.producers or use.watched or asset.uncertain or repository.may_produce(use.asset, dag.framework):
            continue
        name = asset.name or asset.uri or ""
        yield Problem(
            f"`{dag.id}` is scheduled on the {'alias' if asset.alias else 'asset'} `{name}`, which no task updates.",
            remedy=repository.produced_assets.hint(name)
            or "Add it to a task's `outlets`, with the same name and URI, or to `lint.external_assets`.",
            topic=name,
        )
