"""Sensors, triggers and the DAGs that they point at."""

import re
from collections.abc import Iterator

from dagdocs import schedules
from dagdocs.frameworks import noun
from dagdocs.lineage import walks
from dagdocs.lint.definition import Problem, examples, is_set, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag, Link, Task, Unknown, has_holes
from dagdocs.phrases import Spelling

_VERBS = {"waits": "waits for", "triggers": "triggers", "clears": "clears"}
_WAITS_FOR_THE_CLOCK = re.compile(r"(DateTime|TimeDelta|Time|Wait)Sensor(Async)?")
_SKIPS_WHAT_FOLLOWS = re.compile(r"short_?circuit|latestonly", re.IGNORECASE)


@rule(
    "unknown-dag",
    partial=True,
    **examples("""
      with DAG("sales_report"):
          EmptyOperator(task_id="send")

      with DAG("sales"):
    -     TriggerDagRunOperator(task_id="report", trigger_dag_id="sales_reports")
    +     TriggerDagRunOperator(task_id="report", trigger_dag_id="sales_report")
    """),
)
def unknown_dag(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A sensor, trigger or marker points at a DAG that is not in the repository.

    The file still loads. The trigger fails when it runs, and the sensor waits until it times out. List DAGs that live
    in other repositories under `lint.external_dags`.

    The rule is silent if the DAG may be one that could not be read.
    """
    for task, link, id in _links(dag):
        if not repository.lineage.targets(dag, link) and not repository.may_define(id, dag.framework):
            message = f"`{task.id}` {_VERBS[link.kind]} the {noun(dag)} `{id}`, which is not in this repository."
            remedy = repository.dag_ids.hint(id) or "If it lives in another, add it to `lint.external_dags`."
            yield Problem(message, task, remedy, topic=id)


@rule(
    "unknown-task",
    partial=True,
    **examples("""
      with DAG("sales"):
          EmptyOperator(task_id="load_orders")

      with DAG("report"):
          ExternalTaskSensor(
              task_id="wait",
              external_dag_id="sales",
    -         external_task_id="load",
    +         external_task_id="load_orders",
              timeout=3600,
          )
    """),
)
def unknown_task(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A sensor or marker points at a task or group that the other DAG does not have.

    The sensor waits until it times out. Renaming a task, or moving it into a group, breaks sensors in files that the
    change never touched.
    """
    for task, link, id in _links(dag):
        targets = repository.lineage.targets(dag, link)
        if not targets or any(target.status != "complete" for target in targets):
            continue
        wanted = [("task", name) for name in link.tasks] if isinstance(link.tasks, tuple) else []
        for kind, name in wanted + ([("group", link.group)] if isinstance(link.group, str) else []):
            ids = [item.id for target in targets for item in (target.tasks if kind == "task" else target.groups)]
            if name not in ids and not has_holes(name) and not repository.may_have_task(targets[0], name):
                message = f"`{task.id}` {_VERBS[link.kind]} the {kind} `{name}`, which `{id}` does not have."
                yield Problem(message, task, Spelling(ids).hint(name), topic=f"{id}.{name}")


@rule(
    "sensor-schedule-mismatch",
    partial=True,
    **examples("""
      with DAG("sales", schedule="0 4 * * *", start_date=datetime(2025, 1, 1)):
          EmptyOperator(task_id="load")

      with DAG("report", schedule="0 6 * * *", start_date=datetime(2025, 1, 1)):
    -     ExternalTaskSensor(task_id="wait", external_dag_id="sales", timeout=3600)
    +     ExternalTaskSensor(
    +         task_id="wait",
    +         external_dag_id="sales",
    +         timeout=3600,
    +         execution_delta=timedelta(hours=2),
    +     )
    """),
)
def sensor_schedule_mismatch(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A sensor waits for a run that the other DAG's schedule never makes.

    An `ExternalTaskSensor` looks for the run whose logical date equals its own, less `execution_delta`. If there is
    no such run, it waits until it times out. The rule compares the two schedules over a year, in their time zones; a
    DAG without a time zone is taken to be in UTC. A timetable's `interval` moves the logical date back. A run that an
    asset starts meets no clock. Nor does one of a `timedelta` schedule without catchup in Airflow 3, which counts from
    the moment that the DAG is switched on.

    It is silent about `execution_date_fn`, custom timetables and DAGs that only run when triggered. A sensor that may
    be skipped, by `soft_fail` or by a branch before it, is reported only if it can never succeed.
    """
    links = list(_links(dag))
    triggered = {id for _, link, id in links if link.kind == "triggers"}  # a trigger can choose the logical date
    for task, link, id in links:
        targets = repository.lineage.targets(dag, link)
        if link.kind != "waits" or id in triggered or len(targets) != 1:
            continue
        if repository.is_called(dag) or repository.is_called(targets[0]):
            continue
        verdict = schedules.mismatch(dag.schedule, targets[0].schedule, link.offset)
        if _drift_apart(dag, targets[0]) and dag is not targets[0] and not isinstance(link.offset, Unknown):
            verdict = "always"
        if verdict == "always" or (verdict == "sometimes" and not _may_be_skipped(dag, task)):
            absence = "never exists" if verdict == "always" else "does not always exist"
            yield Problem(
                f"`{task.id}` waits for a run of `{id}` that {absence}: {_compare(dag, targets[0], link)}.",
                task,
                "Align the schedules, or set `execution_delta` or `execution_date_fn` to bridge them.",
            )


@rule(
    "sensor-without-timeout",
    "info",
    partial=True,
    **examples("""
      with DAG("sales"):
    -     FileSensor(task_id="wait", filepath="orders.csv")
    +     FileSensor(task_id="wait", filepath="orders.csv", timeout=2 * 3600)
    """),
)
def sensor_without_timeout(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A sensor has no timeout.

    By default it waits seven days before it fails and anyone is told, and in `poke` mode it holds a worker slot all
    that time. `timeout`, `execution_timeout` and the DAG's `dagrun_timeout` all count. Sensors that only wait for the
    clock need none.
    """
    for task in dag.tasks:
        unbounded = task.kind == "sensor" and task.timeout is None and not is_set(dag.arguments, "dagrun_timeout")
        if unbounded and not _WAITS_FOR_THE_CLOCK.fullmatch(task.operator):
            yield Problem(f"The sensor `{task.id}` has no timeout.", task, "Set `timeout`, in seconds.")


def _links(dag: Dag) -> Iterator[tuple[Task, Link, str]]:
    """The links that certainly exist and name a DAG. One that is called is a Python object, so it cannot be missing."""
    for task in dag.tasks:
        for link in task.links:
            if link.kind in _VERBS and not task.condition and isinstance(link.dag, str) and not has_holes(link.dag):
                yield task, link, link.dag


def _drift_apart(*dags: Dag) -> bool:
    """Whether all follow the clock, and one counts its intervals from the moment that it was switched on."""
    return all(dag.schedule.kind in ("cron", "interval") for dag in dags) and any(
        dag.schedule.kind == "interval" and not dag.schedule.data_interval and dag.catchup is False for dag in dags
    )


def _may_be_skipped(dag: Dag, sensor: Task) -> bool:
    gates = [task.id for task in dag.tasks if task.kind == "branch" or _SKIPS_WHAT_FOLLOWS.search(task.operator)]
    gated = bool(gates) and sensor.id in walks.reachable(walks.children(dag), gates)
    return gated or is_set(sensor.arguments, "soft_fail")


def _compare(dag: Dag, target: Dag, link: Link) -> str:
    ours, theirs = (schedules.describe(each.schedule, capital=False) for each in (dag, target))
    text = f"`{dag.id}` runs {ours}, and `{target.id}` {theirs}"
    if isinstance(link.offset, int | float) and link.offset:
        text += f"; the sensor looks {schedules.duration(abs(link.offset))} {'back' if link.offset > 0 else 'ahead'}"
    for each in (dag, target):
        if each.schedule.lag:
            text += f"; `{each.id}` dates its runs {schedules.duration(abs(each.schedule.lag))} from their start"
    if _drift_apart(dag, target):
        text += "; without catchup, an interval counts from the moment that its DAG is switched on"
    return text
