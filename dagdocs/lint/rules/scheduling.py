"""Schedules and start dates."""

from collections.abc import Iterator
from datetime import date

from dagdocs import schedules
from dagdocs.lint.definition import Problem, examples, reported, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag

_BACKLOG_DAYS = 31
_BACKLOG_RUNS = 50

invalid_schedule = reported(
    "invalid-schedule",
    "error",
    """The schedule is not a valid cron expression or preset.

    Airflow refuses the DAG. The fields are minute, hour, day of the month, month and day of the week. dagdocs judges
    them with croniter, as Airflow does.
    """,
    **examples("""
    - with DAG("sales", schedule="6 30 * * *", start_date=datetime(2025, 1, 1)):
    + with DAG("sales", schedule="30 6 * * *", start_date=datetime(2025, 1, 1)):
          EmptyOperator(task_id="load")
    """),
)

moving_start_date = reported(
    "moving-start-date",
    "warning",
    """The start date is computed from the current time.

    It changes with every parse. A run is due once an interval has passed since the start date, so with `now()` that
    may never happen, and with `days_ago()` the runs that were missed during an outage are never made.
    """,
    **examples("""
    - with DAG("sales", schedule="@daily", start_date=datetime.now()):
    + with DAG("sales", schedule="@daily", start_date=datetime(2025, 1, 1)):
          EmptyOperator(task_id="load")
    """),
)


@rule(
    "schedule-never-fires",
    partial=True,
    **examples("""
    - with DAG("sales", schedule="0 0 31 4,6 *", start_date=datetime(2025, 1, 1)):
    + with DAG("sales", schedule="0 0 L 4,6 *", start_date=datetime(2025, 1, 1)):
          EmptyOperator(task_id="load")
    """),
)
def schedule_never_fires(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A cron expression names only dates that do not exist, such as 30 February.

    The file loads, but the schedule never starts a run.
    """
    if any(map(schedules.never_fires, dag.schedule.crons)):
        yield Problem(
            f"The schedule of `{dag.id}` names a date that does not exist, so it never starts a run.",
            remedy="Write `L` for the last day of a month. To run only when triggered, set no schedule.",
        )


@rule(
    "catchup-backlog",
    partial=True,
    **examples("""
      with DAG(
    -     "sales", schedule="@hourly", start_date=datetime(2020, 1, 1), catchup=True
    +     "sales",
    +     schedule="@hourly",
    +     start_date=datetime(2020, 1, 1),
    +     catchup=False,
      ):
          EmptyOperator(task_id="load")
    """),
)
def catchup_backlog(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """Catchup is on and the start date is long past.

    Wherever the DAG has no history, as in a new environment or after a rename, switching it on queues a run for every
    interval since the start date. Before Airflow 3, catchup is on unless it is turned off. If the deployment does
    that for every DAG, declare `AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT` under `env`. The DAGs that catch up by
    default share one warning. An explicit `catchup=True` is a choice, so it only gets advice.

    The rule reports a backlog of more than 31 days and more than 50 runs. It is the only rule that depends on today's
    date, which `SOURCE_DATE_EPOCH` can fix.
    """
    if dag.catchup is not True or not isinstance(dag.start_date, str) or not isinstance(dag.end_date, str | None):
        return
    if repository.is_called(dag):
        return
    start, today = date.fromisoformat(dag.start_date[:10]), schedules.today()
    days = (min(today, date.fromisoformat(dag.end_date[:10]) if dag.end_date else today) - start).days
    if days > _BACKLOG_DAYS and (schedules.count_runs(dag.schedule, days) or 0) > _BACKLOG_RUNS:
        yield Problem(
            f"Catchup is on, so a new deployment of `{dag.id}` queues every run since {start}.",
            remedy="Set `catchup=False`, or move `start_date` forward.",
            topic=None if dag.catchup_given else "catchup_by_default",
            advice=bool(dag.catchup_given),
        )
