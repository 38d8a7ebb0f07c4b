"""What Airflow checks once a file has run, and what the evaluation shows about a DAG."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Unknown, options
from dagdocs.extract.verdicts import Doubts, cycle_finding, find_cycle
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.state import Refusal
from dagdocs.frameworks.airflow.authoring.unused import unexplained_calls
from dagdocs.frameworks.airflow.to_records import own_doubt, task_doubt
from dagdocs.model import IMPORT_ERROR, Catalog, Finding, Schedule

_MOST_REFUSALS = 200  # in one file


def doubts(dag: Dag) -> Doubts:
    found = Doubts()
    if guard := uncertain_guard([dag.guard]):
        found.add(dag.site, guard.choice.cause, "The DAG may not exist, or may be one of several")
    for site, cause, effect in (*dag.doubts, *unexplained_calls(dag)):
        found.add(site, cause, effect)
    for task in dag.tasks.values():
        if guard := task_doubt(dag, task):
            found.add(task.site, guard.choice.cause, f"Task `{task.id}` may not exist, or may be one of several")
        if task.hole is not None:
            effect = "stands for tasks that are not known" if task.is_placeholder else "has an id that is not known"
            found.add(task.site, task.hole.cause, f"Task `{task.id}` {effect}")
    for source, targets in dag.downstream.items():
        for target, edge in targets.items():
            if guard := own_doubt(dag, edge.guards):
                found.add(edge.site, guard.choice.cause, f"The dependency of `{target}` on `{source}` may not exist")
    return found


def cycle(dag: Dag) -> Iterator[Finding]:
    order = {name: index for index, name in enumerate(dag.tasks)}
    if all(order[source] < order[target] for source, targets in dag.downstream.items() for target in targets):
        return
    certain = {name for name, task in dag.tasks.items() if task.hole is None}
    graph = {
        name: [source for source, edge in dag.upstream[name].items() if source in certain and None in edge.guards]
        for name in dag.tasks
    }
    if path := find_cycle(graph):
        site = max((dag.downstream[a][b].site for a, b in pairwise(path)), key=lambda site: site.line)
        yield cycle_finding(path, dag.vm.file, site, dag.id)


def rule_after_setup(dag: Dag) -> Iterator[Finding]:
    for setup in (task for task in dag.tasks.values() if task.is_setup):
        for name, edge in dag.downstream[setup.id].items():
            task = dag.tasks[name]
            rule = unwrap(task.attrs.get("trigger_rule", "all_success"))
            if isinstance(rule, str) and rule != "all_success" and not task.is_teardown and None in edge.guards:
                message = f"Task `{name}` follows the setup `{setup.id}`, so its trigger rule must be `all_success`."
                yield finding("invalid-trigger-rule", "error", dag.vm.file, task.site, message, dag.id)
                return


def invalid_schedule(dag: Dag, schedule: Schedule) -> Iterator[Finding]:
    from dagdocs.schedules import problem

    for cron in schedule.crons if uncertain_guard([dag.guard]) is None else ():
        if reason := problem(cron):
            yield finding(
                "invalid-schedule", "error", dag.vm.file, dag.site, f"The schedule is invalid: {reason}.", dag.id
            )


def warnings(dag: Dag) -> Iterator[Finding]:
    """Those that a model of a library gave while it built the DAG."""
    for rule, site, message, remedy in dag.warnings:
        yield replace(finding(rule, "warning", dag.vm.file, site, message, dag.id), remedy=remedy)


def with_refusals(catalog: Catalog, refusals: Sequence[Refusal], evaluation: Evaluation) -> Catalog:
    """Add a finding for each refusal. That of the one which stops the file replaces the same without a remedy."""
    if not refusals:
        return catalog
    file, dag = evaluation.vm.file, catalog.dags[0].id if len(catalog.dags) == 1 else None
    found = {replace(each, remedy=None, topic=None): each for each in catalog.findings}
    for refusal in refusals[:_MOST_REFUSALS]:
        if refusal.is_certain and evaluation.error:
            rule = getattr(refusal.kind, "rule", IMPORT_ERROR)
            plain = finding(rule, "error", file, refusal.site, f"{refusal.kind.__name__}: {refusal.message}", dag)
        elif refusal.when_run:
            message = f"The task fails when it runs: {refusal.message}."
            plain = finding("mapped-argument-missing", "warning", file, refusal.site, message, dag)
        else:
            message = f"The file probably fails to import: {refusal.message}."
            plain = finding("likely-import-error", "warning", file, refusal.site, message, dag)
        topic = refusal.message if issubclass(refusal.kind, ImportError) else None
        found[plain] = replace(plain, remedy=refusal.remedy(), topic=topic)
    return replace(catalog, findings=tuple(found.values()))


def moving_start_date(dag: Dag) -> Iterator[Finding]:
    defaults = dag.attrs.get("default_args")
    dates = [dag.attrs.get("start_date"), defaults.get("start_date") if isinstance(defaults, dict) else None]
    dates += [task.attrs.get("start_date") for task in dag.tasks.values()]
    moving = (
        date for given in dates for date in options(given) if isinstance(date, Unknown) and date.cause.kind == "clock"
    )
    if (date := next(moving, None)) is not None:
        place = date.cause.place
        site = CallSite(place, place.line if place.file == dag.vm.file else dag.site.line)
        yield finding(
            "moving-start-date",
            "warning",
            dag.vm.file,
            site,
            "`start_date` changes each time the file is parsed.",
            dag.id,
        )
