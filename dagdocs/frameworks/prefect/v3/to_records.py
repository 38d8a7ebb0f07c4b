"""A flow and the calls that its body makes, as a record."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from dagdocs import model
from dagdocs.evaluator import findings
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.objects import Keywords
from dagdocs.evaluator.values import REST, Cause, Text, Unknown, Value, join, options
from dagdocs.extract.fields import as_count, as_doc, as_seconds
from dagdocs.extract.records import NO_DEFAULT, DagRecord, Found, TaskRecord
from dagdocs.extract.verdicts import Doubts
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.frameworks.prefect import schedules, values
from dagdocs.frameworks.prefect.bodies import follow, hooks
from dagdocs.frameworks.prefect.idioms import Prefect3Idioms
from dagdocs.frameworks.prefect.reports import Recorded
from dagdocs.frameworks.prefect.v3 import bodies, faults
from dagdocs.frameworks.prefect.v3.calls import Unmapped
from dagdocs.frameworks.prefect.v3.definitions import Definition, Flow
from dagdocs.frameworks.prefect.v3.names import Asset
from dagdocs.frameworks.prefect.v3.run import Call, Run, RunTime
from dagdocs.frameworks.prefect.values import PrefectConverter, label
from dagdocs.frameworks.unknown_tags import has_unknown_tags
from dagdocs.libraries.functions import innermost

# These have a field of their own.
_NOT_LISTED = {"asset_deps", "assets", "description", "fn", "name", "on_failure_hooks", "tags"}
_TASK_FIELDS = {"retries", "timeout_seconds"}
_PUBLIC = FRAMEWORKS["prefect3"].public_arguments
_HOOKS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["on_cancellation", "on_completion", "on_crashed"], ("owner", "run", "state")),
    **dict.fromkeys(["on_failure", "on_running", "_state_hooks"], ("owner", "run", "state")),
    **dict.fromkeys(["on_commit", "on_rollback", "_transaction_hooks"], ("transaction",)),
}
_MAX_CONDITIONS = 3
_IDIOMS = Prefect3Idioms()


def record_of(flow: Flow, convert: PrefectConverter) -> Recorded:
    vm, id = flow.vm, label(flow.attrs["name"])
    run, assumptions = bodies.infer(flow)
    ids, doubts = _ids(run), _doubts(flow, run)
    schedule = schedules.together(deployment.schedule() for deployment in flow.deployments)
    deployed = {"deployments": ", ".join(names)} if (names := _of_deployments(flow, "name")) else {}
    groups: dict[Call | None, str] = {call.parent: f"{ids[call.parent]}.tasks" for call in run.calls if call.parent}
    body = convert.run_by(flow.attrs["fn"])
    parameters = _parameters(flow, convert)
    record = DagRecord(
        id=id,
        file=vm.file,
        tags=_of_deployments(flow, "tags"),
        tasks=tuple(_task(call, ids[call], groups.get(call) or groups.get(call.parent), convert) for call in run.calls),
        edges=tuple(
            model.Edge(ids[source], ids[call], key, key is None, mapped)
            for call in run.calls
            for (source, key), mapped in call.inputs.items()
        ),
        line=flow.site.line,
        description=as_doc(convert(flow.attrs["description"])),
        doc=body.doc if body else None,
        schedule=schedule,
        alerts=_alerts(flow),
        groups=tuple(
            model.Group(group, _name(call), groups.get(call.parent)) for call, group in groups.items() if call
        ),
        parameters=parameters,
        signature=tuple(_parameter(flow, name, default) for name, default in parameters.items()),
        deployments=names,
        deployed_with=_deployed_with(flow, convert),
        function=_function_name(flow),
        env=tuple(sorted(vm.inputs.env_read)),
        arguments=convert.each(_options(flow) | deployed),
        assumptions=tuple(dict.fromkeys([*vm.assumptions, *assumptions, *_assumed_deployed(flow)])),
        inferred=True,
        has_unknown_tags=any(_has_unknown_tags(flow, deployment.options) for deployment in flow.deployments),
        body=body,
        follow=partial(bodies.own_work, flow, _IDIOMS),
        callbacks=hooks(vm, _IDIOMS, flow.attrs, _HOOKS),
    )
    return Recorded(record, doubts, remarks=[*_schedule_findings(flow, id), *faults.of_flow(flow, run, id)])


def _name(call: Call) -> str:
    return label(call.definition.attrs["name"])


def _ids(run: Run) -> dict[Call, str]:
    """The name, with a number from the second call of that name on."""
    ids, counts, names = {}, Counter[str](), set(map(_name, run.calls))
    for call in run.calls:
        counts[name := _name(call)] += 1
        while counts[name] > 1 and f"{name}-{counts[name]}" in names:
            counts[name] += 1
        ids[call] = name if counts[name] == 1 else f"{name}-{counts[name]}"
    return ids


def _doubts(flow: Flow, run: Run) -> Doubts:
    """A branch, a loop or a name that depends on the run is part of the flow, and leaves no doubt."""
    doubts = Doubts(run.doubts)
    if guard := uncertain_guard([flow.guard]):
        doubts.add(flow.site, guard.choice.cause, "The flow may not exist")
    for definition, site in [(flow, flow.site), *((call.definition, call.site) for call in run.calls)]:
        name = definition.attrs["name"]
        if isinstance(name, Unknown) and (definition is flow or not isinstance(name.cause, RunTime)):
            doubts.add(site, name.cause, f"The name `{label(name)}` is not known")
        if definition.guessed:
            kind = "flow" if definition.is_flow else "task"
            doubts.add(site, definition.guessed, f"`{label(name)}` is taken to be a {kind} of that name")
    return doubts


def _has_unknown_tags(flow: Flow, options: Keywords) -> bool:
    return has_unknown_tags(flow.vm, options.get("tags", options.get(REST)))


def _of_deployments(flow: Flow, option: str) -> tuple[str, ...]:
    return values.labels([deployment.options.get(option) for deployment in flow.deployments])


def _deployed_with(flow: Flow, convert: PrefectConverter) -> dict[str, Any]:
    """By option, its value in each deployment."""
    given: dict[str, Any] = {}
    for deployment in flow.deployments:
        for option, value in deployment.options.items():
            if type(option) is str and value is not None:
                given.setdefault(option, {})[label(deployment.options.get("name"))] = convert(value)
    return given


def _assumed_deployed(flow: Flow) -> Iterator[str]:
    for file in (deployment.site.place.file for deployment in flow.deployments):
        if not f"/{file}".endswith((".py", "/prefect.yaml")):
            yield f"`{file}` is taken to be deployed, with `--prefect-file`."


def _schedule_findings(flow: Flow, id: str) -> Iterator[model.Finding]:
    for deployment in flow.deployments:
        if isinstance(given := deployment.options.get("schedule"), Unknown):
            site = CallSite(deployment.site.place, flow.site.line)
            yield findings.unresolved(flow.vm.file, site, given.cause, "The schedule is not known", id)
        for problem in filter(None, map(schedules.refusal, deployment.schedule().crons)):
            message = f"Prefect would refuse to deploy the flow, because a cron string is invalid: {problem}."
            line = deployment.site.line if deployment.site.place.file == flow.vm.file else flow.site.line
            yield findings.finding(
                "invalid-schedule", "error", flow.vm.file, CallSite(deployment.site.place, line), message, id
            )


def _parameters(flow: Flow, convert: PrefectConverter) -> dict[str, Any]:
    function, given = innermost(flow.attrs["fn"])
    if not isinstance(function, Function):
        return {}
    names = function.parameters[max(given, bodies.owner_of(flow) is not None) :]
    return {name: convert(function.defaults[name]) if name in function.defaults else NO_DEFAULT for name in names}


def _parameter(flow: Flow, name: str, default: Any) -> model.Parameter:
    function, _ = innermost(flow.attrs["fn"])
    assert isinstance(function, Function)
    given = function.node.args
    hint = next(each.annotation for each in (*given.posonlyargs, *given.args, *given.kwonlyargs) if each.arg == name)
    required = default is NO_DEFAULT
    match hint:
        case ast.Subscript(value=ast.Name("Literal") | ast.Attribute(attr="Literal"), slice=ast.Tuple(elts=items)):
            choices = [str(each.value) if isinstance(each, ast.Constant) else ast.unparse(each) for each in items]
            return model.Parameter(name, choices=tuple(choices), required=required)
        case ast.Subscript(value=ast.Name("Annotated") | ast.Attribute(attr="Annotated"), slice=ast.Tuple(elts=items)):
            hint = items[0]  # the rest may hold a default
    is_type = hint is not None and not any(isinstance(node, ast.Call) for node in ast.walk(hint))
    return model.Parameter(name, ast.unparse(hint) if hint and is_type else None, required=required)


def _function_name(flow: Flow) -> str | None:
    """The name by which `file.py:name` finds the flow."""
    function, _ = innermost(flow.attrs["fn"])
    node = function.node if isinstance(function, Function) else None
    is_decorated_at_top = (
        isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.decorator_list and not node.col_offset
    )
    return getattr(node, "name", None) if is_decorated_at_top and flow.site.place.file == flow.vm.file else None


def _options(definition: Definition) -> dict[str, Value]:
    return {name: value for name, value in definition.attrs.items() if name not in _NOT_LISTED and name[0] != "_"}


def _alerts(definition: Definition) -> bool | model.Unknown:
    given = (definition.attrs.get(name) for name in ("on_failure", "on_crashed", "on_failure_hooks"))
    return values.any_set(definition.vm, *given)


def _task(call: Call, id: str, group: str | None, convert: PrefectConverter) -> TaskRecord:
    definition, given = call.definition, call.definition.attrs
    listed = {name: value for name, value in _options(definition).items() if name not in _TASK_FIELDS}
    tags = {"tags": ", ".join(tags)} if (tags := values.labels([given.get("tags"), call.tags])) else {}
    code = convert.run_by(given["fn"])
    return TaskRecord(
        id=id,
        name=_name(call),
        operator="deployment" if call.link and not definition.is_flow else "flow" if call.link else _kind(definition),
        group=group,
        mapped=call.mapped,
        retries=as_count(convert(given.get("retries"))),
        kind="subdag" if call.link else "task",
        condition=_condition(call),
        place=call.site.place,
        doc=as_doc(convert(given["description"])) or (code.doc if code else None),
        function=label(given["__name__"]),
        timeout=as_seconds(convert(given.get("timeout_seconds"))),
        alerts=_alerts(definition),
        inlets=_assets(given.get("asset_deps")),
        outlets=_assets(given.get("assets")),
        links=(call.link,) if call.link else (),
        found=Found() if call.link else None,  # the other flow lists its own data
        arguments=convert.each(listed | tags | values.apart_from(_PUBLIC, call.constants)),
        code=(code,) if code and not call.link else (),
        follow=partial(follow, definition.vm, _IDIOMS, given["fn"], _as_it_runs(call), {}),
        callbacks=() if call.link else hooks(definition.vm, _IDIOMS, given, _HOOKS),
    )


def _as_it_runs(call: Call) -> Keywords:
    """Its arguments. Of one that it is mapped over, any item."""

    def given(value: Value) -> Value:
        if isinstance(value, Unmapped):
            return value.attrs["value"]
        if call.mapped and isinstance(value, list | tuple) and value:
            return join(map(sure, value), Cause("the task is mapped over it", call.site.place, kind="runtime"))
        return value

    return {name: given(value) for name, value in call.arguments.items()}


def _kind(definition: Definition) -> str:
    return "materialize" if "assets" in definition.attrs else "task" if definition.cls.library else definition.cls.name


def _condition(call: Call) -> str | None:
    """The innermost few of the branches and loops around a call, from the outside in."""
    guards = [guard for guard in call.guard.chain() if guard.choice.live != {guard.index}] if call.guard else []
    texts = [text for guard in guards if (text := guard.choice.conditions[guard.index])]
    texts = ["repeatedly"] * (call.repeated and not any(guard.choice.loop for guard in guards)) + texts
    shown = list(dict.fromkeys(texts))[:_MAX_CONDITIONS] or ["on some runs"] * bool(guards)
    return ", ".join(reversed(shown)) or None


def _assets(value: Value) -> tuple[model.Asset, ...]:
    keys = (unwrap(part.attrs["key"] if isinstance(part, Asset) else part) for part in values.parts(value))
    found = (key for either in keys for key in options(either) if type(key) in (str, Text, Unknown))
    return tuple(dict.fromkeys(model.Asset(uri=label(key), uncertain=isinstance(key, Unknown)) for key in found))
