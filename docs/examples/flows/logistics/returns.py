from datetime import timedelta

from prefect import Flow, Parameter, case, resource_manager, task, unmapped
from prefect.schedules import CronSchedule
from prefect.tasks.control_flow import merge


def notify_team(flow, state) -> None:
    print(f"{flow.name} ended as {state}")


@resource_manager
class DepotSession:
    def __init__(self, depot):
        self.depot = depot

    def setup(self):
        return {"depot": self.depot}

    def cleanup(self, session):
        session.clear()


@task(max_retries=2, retry_delay=timedelta(minutes=5))
def list_returns(session):
    """The parcels that came back since the last run."""
    return ["parcel-17", "parcel-21", "parcel-34"]


@task
def price_return(parcel, session):
    return 12.5


@task
def add_up(amounts):
    return sum(amounts)


@task
def ask_finance(total):
    """Large sums need approval before they are paid."""
    return total


@task(max_retries=3, retry_delay=timedelta(minutes=1))
def refund(total):
    return total


@task
def write_ledger(amount):
    print(amount)


with Flow("process-returns", schedule=CronSchedule("30 17 * * 1-5"), on_failure=notify_team) as flow:
    with DepotSession(Parameter("depot", default="north")) as session:
        total = add_up(price_return.map(list_returns(session), unmapped(session)))

    is_large = total > Parameter("limit", default=500)
    with case(is_large, True):
        approved = ask_finance(total)
    with case(is_large, False):
        paid = refund(total)
    write_ledger(merge(approved, paid))
