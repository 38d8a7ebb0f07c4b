from prefect import flow, task
from prefect.assets import materialize


def notify_team(flow, flow_run, state) -> None:
    print(f"{flow_run.name} ended as {state.name}")


@task(retries=2)
def load_sales(weeks: int) -> dict[str, int]:
    """Copies sold, by ISBN."""
    return {"9780000000002": 12 * weeks}


@task(retries=2)
def load_stock() -> dict[str, int]:
    return {"9780000000002": 20}


@materialize("s3://bookshop-lake/forecasts/demand")
def forecast_demand(sales: dict[str, int]) -> dict[str, int]:
    return {isbn: sold // 2 for isbn, sold in sales.items()}


@task
def find_shortages(demand: dict[str, int], stock: dict[str, int]) -> list[str]:
    return [isbn for isbn, wanted in demand.items() if wanted > stock.get(isbn, 0)]


@task(retries=3)
def send_order(isbn: str) -> None:
    print(f"Ordering {isbn}")


@task
def tell_the_depot() -> None:
    print("Deliveries are on their way")


@flow(name="order-books")
def order_books(isbns: list[str]) -> None:
    """Sends one order for each title, then tells the depot to expect them."""
    orders = send_order.map(isbns)
    tell_the_depot(wait_for=orders)


@flow(name="plan-restocking", on_failure=[notify_team])
def plan_restocking(weeks: int = 8) -> None:
    """Forecasts next month's demand, and orders the titles that would run out."""
    demand = forecast_demand.submit(load_sales.submit(weeks))
    shortages = find_shortages(demand, load_stock.submit())
    if shortages:
        order_books(shortages)


if __name__ == "__main__":
    plan_restocking.serve(name="weekly", cron="0 7 * * 1", tags=["purchasing"])
