"""A flow, as a record."""

from datetime import UTC, datetime
from functools import partial

from dagdocs import model
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.extract.fields import as_count, as_doc, as_seconds
from dagdocs.extract.from_evaluator import class_path
from dagdocs.extract.records import DagRecord, TaskRecord
from dagdocs.extract.values import Uses
from dagdocs.extract.verdicts import Doubts, cycle_finding, find_cycle
from dagdocs.frameworks.prefect import values
from dagdocs.frameworks.prefect.bodies import follow, hooks
from dagdocs.frameworks.prefect.idioms import Prefect1Idioms
from dagdocs.frameworks.prefect.reports import Recorded
from dagdocs.frameworks.prefect.v1 import clocks
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.graph import Graph, Wire
from dagdocs.frameworks.prefect.v1.task_library import Secret
from dagdocs.frameworks.prefect.v1.tasks import OPTIONS, FunctionTask, Parameter, Task
from dagdocs.frameworks.prefect.values import PrefectConverter, label

_IDIOMS = Prefect1Idioms()
_LISTED = ("retry_delay", "cache_for", "cache_key", "checkpoint", "target", "task_run_name", "skip_on_upstream_skip")
_KINDS: dict[str, model.TaskKind] = {"ResourceSetupTask": "setup", "ResourceCleanupTask": "teardown"}
_HOOKS = {
    "on_failure": ("owner", "state"),
    "state_handlers": ("owner", "old_state", "new_state"),
    "terminal_state_handler": ("flow", "state", "reference_task_states"),
}
_STARTS_A_FLOW = {"create_flow_run", "StartFlowRun"}


def record_of(flow: Flow, convert: PrefectConverter) -> Recorded:
    """Without its schedule, which a script may still set."""
    vm, graph, id = flow.vm, flow.graph, label(flow.attrs["name"])
    cycle = _cycle(graph)
    parameters = {label(task.title): task.attrs.get("default") for task in graph.tasks if isinstance(task, Parameter)}
    options = {name: flow.attrs.get(name) for name in ("executor", "run_config", "storage", "result")}
    record = DagRecord(
        id=id,
        file=vm.file,
        tasks=tuple(_task(task, graph, convert) for task in graph.tasks),
        edges=_edges(graph),
        line=flow.site.line,
        doc=as_doc(convert(flow.attrs.get("__doc__"))),
        alerts=values.any_set(vm, flow.attrs.get("on_failure"), flow.attrs.get("state_handlers")),
        parameters=convert.each(parameters),
        signature=tuple(
            model.Parameter(label(task.title), required=task.attrs.get("required") is True)
            for task in graph.tasks
            if isinstance(task, Parameter)
        ),
        env=tuple(sorted(vm.inputs.env_read)),
        arguments=convert.each({name: value for name, value in options.items() if value is not None}),
        callbacks=hooks(vm, _IDIOMS, flow.attrs, _HOOKS),
        assumptions=tuple(vm.assumptions),
    )
    return Recorded(record, _doubts(flow), [cycle_finding(cycle, vm.file, flow.site, id)] if cycle else [])


def timing(flow: Flow) -> dict[str, Value]:
    """The fields of a record that come from its flow's schedule."""
    given = flow.attrs.get("schedule")
    schedule = clocks.describe(given)
    start, end = ([_aware(each) for each in clocks.moments(given, name)] for name in ("start_date", "end_date"))
    dates = {"start_date": min(start).isoformat() if start else None, "end_date": max(end).isoformat() if end else None}
    return {"schedule": schedule, **dates}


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
    slugs = graph.slugs
    sure = {
        slugs[task]: [slugs[w.source] for w in graph.inputs[task] if not uncertain_guard(graph.wires[w].guards)]
        for task in graph.tasks
    }
    return find_cycle(sure)


def _edges(graph: Graph) -> tuple[model.Edge, ...]:
    slugs = graph.slugs
    edges = (
        model.Edge(slugs[source], slugs[target], key, key is None, mapped, uncertain_guard(presence.guards) is not None)
        for (source, target, key, mapped, _), presence in graph.wires.items()
    )
    return tuple(dict.fromkeys(edges))


def _task(task: Task, graph: Graph, convert: PrefectConverter) -> TaskRecord:
    given, run, (site, guards) = task.attrs, task.function, graph.tasks[task]
    code, guard = convert.run_by(run), uncertain_guard(guards)
    class_doc = None if task.cls.library else as_doc(convert(task.cls.members.get("__doc__")))
    options = {name: given[name] for name in _LISTED if given.get(name, OPTIONS[name]) is not OPTIONS[name]}
    tags = {"tags": ", ".join(tags)} if (tags := values.labels(given.get("tags"))) else {}
    inputs = {name: value for name, value in task.settings.items() if value is not None} | graph.constants[task]
    fed = {wire.key: _default(wire) for wire in graph.inputs[task] if wire.key}
    return TaskRecord(
        id=graph.slugs[task],
        name=label(task.title),
        operator=task.cls.name,
        operator_path=None if task.cls.library else class_path(task.cls),
        classes=tuple(base.name for base in task.cls.mro),
        mapped=any(wire.mapped for wire in graph.inputs[task]),
        trigger_rule=_trigger(given.get("trigger")),
        retries=as_count(convert(given.get("max_retries"))),
        kind="parameter" if isinstance(task, Parameter) else _KINDS.get(task.cls.name, "task"),
        condition=guard.condition if guard else None,
        place=site.place,
        doc=(code.doc if code else None) or class_doc,
        function=code.name if code and isinstance(task, FunctionTask) else None,
        timeout=as_seconds(convert(given.get("timeout"))),
        alerts=values.any_set(task.vm, given.get("on_failure"), given.get("state_handlers")),
        links=_links(task, graph, inputs),
        arguments=convert.each(options | tags | values.apart_from((*_LISTED, "tags"), inputs)),
        code=(code,) if code else (),
        follow=partial(follow, task.vm, _IDIOMS, run, graph.constants[task], fed),
        callbacks=hooks(task.vm, _IDIOMS, given, _HOOKS),
        uses=Uses(connections=_secrets([task, *(wire.source for wire in graph.inputs[task] if wire.key)])),
    )


def _default(wire: Wire) -> Value:
    """What the edge carries unless a run says otherwise."""
    return wire.source.attrs.get("default") if isinstance(wire.source, Parameter) and not wire.mapped else None


def _secrets(tasks: list[Task]) -> tuple[str, ...]:
    """The names of the secrets that these tasks fetch."""
    return values.labels([task.title for task in tasks if isinstance(task, Secret)])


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
