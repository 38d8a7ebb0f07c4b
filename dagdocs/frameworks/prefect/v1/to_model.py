"""A flow, as the model's `Dag`."""

from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter

from dagdocs import model
from dagdocs.evaluator import findings
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.extract.records import cron_of
from dagdocs.frameworks.prefect import values
from dagdocs.frameworks.prefect.functions import source_of
from dagdocs.frameworks.prefect.reports import Doubts
from dagdocs.frameworks.prefect.v1 import clocks
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.graph import Graph
from dagdocs.frameworks.prefect.v1.tasks import OPTIONS, FunctionTask, Parameter, Task
from dagdocs.frameworks.prefect.values import Presenter, label

_LISTED = ("retry_delay", "cache_for", "cache_key", "checkpoint", "target", "task_run_name", "skip_on_upstream_skip")
_KINDS: dict[str, model.TaskKind] = {"ResourceSetupTask": "setup", "ResourceCleanupTask": "teardown"}
_STARTS_A_FLOW = {"create_flow_run", "StartFlowRun"}


def describe(flow: Flow, presenter: Presenter) -> tuple[model.Dag, list[model.Finding]]:
    """Without its schedule, which a script may still set."""
    vm, graph, id = flow.vm, flow.graph, label(flow.attrs["name"])
    doubts = _doubts(flow)
    found = doubts.findings(vm.file, id)
    if cycle := _cycle(graph):
        message = f"The flow cannot run, because its tasks form a cycle: {' → '.join(cycle)}."
        found.append(findings.finding("cycle", "error", vm.file, flow.site, message, id))
    parameters = {label(task.title): task.attrs.get("default") for task in graph.tasks if isinstance(task, Parameter)}
    options = {name: flow.attrs.get(name) for name in ("executor", "run_config", "storage", "result")}
    dag = model.Dag(
        id=id,
        file=vm.file,
        framework="prefect1",
        status="failed" if cycle else "partial" if doubts else "complete",
        cron=None,
        tags=(),
        tasks=tuple(_task(task, graph, presenter) for task in graph.tasks),
        edges=_edges(graph),
        line=flow.site.line,
        doc=values.prose(flow.attrs.get("__doc__")),
        alerts=values.any_set(vm, flow.attrs.get("on_failure"), flow.attrs.get("state_handlers")),
        parameters=presenter.arguments(parameters),
        arguments=presenter.arguments({name: value for name, value in options.items() if value is not None}),
        assumptions=tuple(vm.assumptions),
    )
    return dag, found


def timing(flow: Flow) -> dict[str, Value]:
    """The fields of a `Dag` that come from its flow's schedule."""
    given = flow.attrs.get("schedule")
    schedule = clocks.describe(given)
    start, end = ([_aware(each) for each in clocks.moments(given, name)] for name in ("start_date", "end_date"))
    dates = {"start_date": min(start).isoformat() if start else None, "end_date": max(end).isoformat() if end else None}
    return {"schedule": schedule, "cron": cron_of(schedule), **dates}


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _doubts(flow: Flow) -> Doubts:
    graph, doubts = flow.graph, Doubts()
    if guard := uncertain_guard([flow.guard]):
        doubts.add(flow.site, guard.choice.cause, "The flow may not exist")
    if isinstance(name := flow.attrs["name"], Unknown):
        doubts.add(flow.site, name.cause, "The flow's name is not known")
    for task, (site, guards) in graph.tasks.items():
        if guard := uncertain_guard(guards):
            doubts.add(site, guard.choice.cause, f"The task `{label(task.title)}` may not exist")
        if isinstance(task.title, Unknown):
            doubts.add(site, task.title.cause, f"The name of the task `{label(task.title)}` is not known")
        if task.guessed:
            doubts.add(site, task.guessed, f"`{label(task.title)}` is taken to be a task of that name")
    for wire, (site, guards) in graph.wires.items():
        if guard := uncertain_guard(guards):
            doubts.add(site, guard.choice.cause, f"An edge to `{label(wire.target.title)}` may not exist")
    return Doubts(graph.doubts | doubts)


def _cycle(graph: Graph) -> list[str]:
    sure = {
        task: [w.source for w in graph.inputs[task] if not uncertain_guard(graph.wires[w].guards)]
        for task in graph.tasks
    }
    try:
        TopologicalSorter(sure).prepare()
    except CycleError as error:
        return [graph.slugs[task] for task in error.args[1]]
    return []


def _edges(graph: Graph) -> tuple[model.Edge, ...]:
    slugs = graph.slugs
    edges = (
        model.Edge(slugs[source], slugs[target], key, key is None, mapped, uncertain_guard(presence.guards) is not None)
        for (source, target, key, mapped, _), presence in graph.wires.items()
    )
    return tuple(dict.fromkeys(edges))


def _task(task: Task, graph: Graph, presenter: Presenter) -> model.Task:
    given, run, (site, guards) = task.attrs, task.function, graph.tasks[task]
    function, guard = source_of(run), uncertain_guard(guards)
    options = {name: given[name] for name in _LISTED if given.get(name, OPTIONS[name]) is not OPTIONS[name]}
    tags = {"tags": ", ".join(tags)} if (tags := values.labels(given.get("tags"))) else {}
    inputs = {name: value for name, value in task.settings.items() if value is not None} | graph.constants[task]
    return model.Task(
        id=graph.slugs[task],
        name=label(task.title),
        operator=task.cls.name,
        group=None,
        mapped=any(wire.mapped for wire in graph.inputs[task]),
        trigger_rule=_trigger(given.get("trigger")),
        retries=values.count(given.get("max_retries")),
        owner=None,
        kind="parameter" if isinstance(task, Parameter) else _KINDS.get(task.cls.name, "task"),
        condition=guard.condition if guard else None,
        place=site.place,
        doc=values.docstring(run) or (None if task.cls.library else values.prose(task.cls.members.get("__doc__"))),
        function=function.name if function and isinstance(task, FunctionTask) else None,
        timeout=values.seconds(given.get("timeout")),
        alerts=values.any_set(task.vm, given.get("on_failure"), given.get("state_handlers")),
        links=_links(task, graph, inputs),
        arguments=presenter.arguments(options | tags | values.apart_from((*_LISTED, "tags"), inputs)),
        digests=presenter.code(run),
    )


def _trigger(trigger: Value) -> str | model.Unknown:
    if trigger is None or isinstance(trigger, Object):
        return "all_successful" if trigger is None else trigger.name
    if isinstance(trigger, Unknown) and trigger.dotted:
        return trigger.dotted.removesuffix("()").rpartition(".")[2]
    return values.unknown(trigger)


def _links(task: Task, graph: Graph, inputs: dict[str, Value]) -> tuple[model.Link, ...]:
    kinds = {getattr(task.attrs.get("run"), "name", None), *(cls.name for cls in task.cls.mro)}
    if _STARTS_A_FLOW.isdisjoint(kinds):
        return ()
    name = unwrap(inputs.get("flow_name"))
    if name is None or any(wire.key == "flow_name" for wire in graph.inputs[task]):
        return (model.Link("triggers", model.Unknown("the flow is chosen as this one runs")),)
    return (model.Link("triggers", name if isinstance(name, str) else values.unknown(name)),)
