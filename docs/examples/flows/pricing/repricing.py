from prefect import flow, task
from prefect.assets import materialize
from prefect_sqlalchemy import SqlAlchemyConnector

MARKETS = ["uk", "eu"]


def notify_team(flow, flow_run, state) -> None:
    print(f"{flow_run.name} ended as {state.name}")


@task(retries=2)
def load_margins() -> dict[str, float]:
    """The margin of each title over the last quarter."""
    with SqlAlchemyConnector.load("warehouse") as warehouse:
        return dict(warehouse.fetch_all("SELECT isbn, avg(margin) FROM analytics.fact_orders GROUP BY isbn"))


@task(retries=3, retry_delay_seconds=60)
def fetch_rival_prices(market: str) -> dict[str, float]:
    return {"9780000000002": 11.99}


@materialize("s3://bookshop-lake/prices/proposed")
def propose_prices(margins: dict[str, float], rivals: list[dict[str, float]], most: float) -> dict[str, list]:
    return {"safe": [["9780000000002", 11.49]], "steep": []}


@task(retries=2)
def publish(batch: list) -> None:
    print(batch)


@task
def request_review(changes: list) -> None:
    print(changes)


@task
def clear_shop_cache() -> None:
    print("Cleared")


@flow(on_failure=[notify_team])
def reprice_books(most: float = 0.15) -> None:
    """Proposes new prices and publishes the safe ones. A change of more than `most` goes to a buyer first."""
    rivals = [fetch_rival_prices.with_options(name=f"rivals {market}").submit(market) for market in MARKETS]
    proposal = propose_prices(load_margins.submit(), rivals, most)
    if proposal["steep"]:
        request_review(proposal["steep"])
    clear_shop_cache(wait_for=publish.map(proposal["safe"]))
