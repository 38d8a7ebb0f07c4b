"""What Airflow 3 accepts without an error, and then does differently."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dagdocs.lint.definition import is_set
from dagdocs.model import Argument, Catalog, Dag, Place, Schedule, Task
from dagdocs.upgrade.report import Case, Kind

Finder = Callable[[Dag, Dag], Iterable[Place]]  # from a DAG on the old version and on the new one


class _Change(NamedTuple):
    rule: str
    find: Finder
    message: str
    remedy: str
    kind: Kind = "differs"


def changes(before: Catalog, after: Catalog) -> Iterator[Case]:
    successors = {(dag.file, dag.id): dag for dag in after.dags}
    subdags = {link.dag for dag in before.dags for task in dag.tasks for link in task.links if link.kind == "calls"}
    for old in (dag for dag in before.dags if dag.id not in subdags):  # these are gone, whatever their settings
        new = successors.get((old.file, old.id), old)  # if it could not be read, no default is seen to differ
        for change in _CHANGES:
            for place in change.find(old, new):
                yield Case(change.kind, change.rule, change.message, change.remedy, (old.file, old.id), place)
    for file in set(before.files) ^ set(after.files):
        message = f"The file is {'now' if file in after.files else 'no longer'} loaded."
        remedy = "Check `.airflowignore`: its patterns are now globs, and not regular expressions."
        yield Case("differs", "discovery", message, remedy, (file, None), Place(file, 1))


def _of_dag(applies: Callable[[Dag, Dag], bool]) -> Finder:
    return lambda old, new: [Place(old.file, old.line)] if applies(old, new) else []


def _of_tasks(applies: Callable[[Task], bool]) -> Finder:
    """Where all tasks are alike, the line to mend is near the DAG's."""

    def find(old: Dag, new: Dag) -> list[Place]:
        tasks, home = list(filter(applies, old.tasks)), Place(old.file, old.line)
        return [home] if len(tasks) == len(old.tasks) > 1 else [task.place or home for task in tasks]

    return find


def _intervals(schedule: Schedule) -> int:
    return sum(each.data_interval for each in (schedule, *schedule.alternatives))


def _loses_its_interval(old: Dag, new: Dag) -> bool:
    return new.schedule.kind != "none" and _intervals(old.schedule) > _intervals(new.schedule)


def _loses_its_schedule(old: Dag, new: Dag) -> bool:
    return old.schedule.kind == "interval" and new.schedule.kind == "none"


def _loses_catchup(old: Dag, new: Dag) -> bool:
    may_be_timed = new.schedule.kind in ("cron", "interval", "timetable", "conditional") or bool(new.schedule.crons)
    return may_be_timed and old.catchup is True and new.catchup is False


def _limits_tasks_across_runs(old: Dag, new: Dag) -> bool:
    runs_alone = Argument("max_active_runs", "1") in old.arguments
    return is_set(old.arguments, "max_active_tasks", "concurrency") and not runs_alone


def _sends_mail(task: Task) -> bool:
    turned_off = {each.name for each in task.arguments if each.value == "False"}
    on_retry = task.retries != 0 and "email_on_retry" not in turned_off
    return bool(task.emails) and (on_retry or "email_on_failure" not in turned_off)


def _reports_a_skip_as_success(task: Task) -> bool:
    return is_set(task.arguments, "on_success_callback") and is_set(task.arguments, "soft_fail", "skip_on_exit_code")


_SLA = "SLAs are ignored, so a late task alerts nobody.", "Give the DAG a `deadline`, which came with Airflow 3.1."
_CHANGES = (
    _Change(
        "logical-date",
        _of_dag(_loses_its_interval),
        "`logical_date` and `ds` become the time of the run, one interval later than today, and the data interval "
        "becomes empty.",
        "To keep both, set `AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS=True`, or give the DAG a "
        "`CronDataIntervalTimetable` or `DeltaDataIntervalTimetable`.",
    ),
    _Change(
        "default-schedule",
        _of_dag(_loses_its_schedule),
        "A DAG without a `schedule` no longer runs daily, but only when it is triggered.",
        "Set `schedule`.",
    ),
    _Change(
        "catchup",
        _of_dag(_loses_catchup),
        "Catchup is now off by default, so the runs that a pause or an outage misses are not made.",
        "To keep it, set `catchup=True`, or `AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT=True`.",
    ),
    _Change("sla", _of_tasks(lambda task: is_set(task.arguments, "sla")), *_SLA),
    _Change("sla", _of_dag(lambda old, new: is_set(old.arguments, "sla_miss_callback")), *_SLA),
    _Change(
        "max-active-tasks",
        _of_dag(_limits_tasks_across_runs),
        "`max_active_tasks` now limits each run, and no longer all runs together.",
        "To keep the limit, use a pool, or set `max_active_runs=1`.",
    ),
    _Change(
        "email",
        _of_tasks(_sends_mail),
        "Alert emails are now sent by the SMTP provider, and are lost unless its connection is set up.",
        "Create the connection `smtp_default`, unless the deployment has an `email_backend` of its own.",
    ),
    _Change(
        "success-callback",
        _of_tasks(_reports_a_skip_as_success),
        "`on_success_callback` is no longer called when a task skips itself.",
        "Set `on_skipped_callback` too.",
    ),
)
