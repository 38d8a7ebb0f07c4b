"""The names that Prefect 2 and 3 export, and what is made of calls into packages that cannot be seen."""

import re
from collections.abc import Sequence
from functools import partial

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.values import MISSING, Cause, Unknown, Value
from dagdocs.frameworks.conventions import PREFECT
from dagdocs.frameworks.parse_time_io import note_io
from dagdocs.frameworks.prefect import values
from dagdocs.frameworks.prefect.functions import LibraryFunction
from dagdocs.frameworks.prefect.reports import assume_no_tasks, is_unseen
from dagdocs.frameworks.prefect.tags import Tags
from dagdocs.frameworks.prefect.v3 import calls, concurrency, deployments, elsewhere, faults
from dagdocs.frameworks.prefect.v3.definitions import Definition, Flow, Task
from dagdocs.frameworks.prefect.v3.machine import reaches_tasks
from dagdocs.frameworks.prefect.v3.run import state
from dagdocs.libraries.kit import each_of, exports, itself
from dagdocs.model import Link

_LIKE_A_TASK = re.compile(rf"^({'|'.join(sorted(PREFECT.integrations))})\.|(?<![a-z])(tasks?|flows?)(?![a-z])")
_NETWORK = re.compile(r"prefect(_\w+)?\.[\w.]*\.(a?load|Variable\.a?get)|prefect\.variables\.get")


class Decorator(Object):
    """`flow` or `task`, with or without options."""

    def __init__(self, host: type[Definition], guessed: Cause | None = None) -> None:
        super().__init__()
        self.host, self.guessed, self.name = host, guessed, host.__name__.lower()

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        function = args[0] if args else kwargs.pop("fn", None)
        if function is None:
            return Native(lambda vm, function: self.invoke(vm, [function], kwargs), self.name, effects=True)
        definition = call(vm, model_class(vm, self.host), [function], dict(kwargs))
        definition.guessed = self.guessed
        return definition

    def attribute(self, vm: Machine, name: str) -> Value:
        return Native(_from_source) if name in ("from_source", "afrom_source") else super().attribute(vm, name)


def _from_source(vm: Machine, source: Value, entrypoint: Value) -> Value:
    """A flow of the scanned file is found again, so that what deploys it is known."""
    name = deployments.entry_function(vm.frame.file, entrypoint, vm.file)
    found = find_attribute(vm, vm.importer.main, name) if name else MISSING
    if found is MISSING:
        elsewhere.note_entrypoint(vm, entrypoint)
    return vm.unknown("the flow is loaded from elsewhere", kind="runtime") if found is MISSING else found


def _build_from_flow(vm: Machine, flow: Value, name: Value = None, **options: Value) -> Value:
    return flow.deploy(name, **options) if isinstance(flow, Flow) else vm.unknown("it is a deployment", kind="runtime")


def _materialize(vm: Machine, /, *assets: Value, by: Value = None, **options: Value) -> Value:
    return Decorator(Task).invoke(vm, [], options | {"assets": list(assets)})


def _run_deployment(vm: Machine, /, name: Value, *args: Value, **kwargs: Value) -> Value:
    """Its run is a subflow of the caller's."""
    flow, slash, _ = values.label(name).partition("/")
    known = slash and (isinstance(name, str) or "{" not in flow)
    node = new(vm, Task)
    node.configure(
        LibraryFunction("run_deployment", ["name", "client", "parameters"]), flow if known else "run_deployment"
    )
    return calls.add(node, [name, *args], kwargs, link=Link("triggers", flow if known else values.unknown(name)))


class Asset(Instance):
    @exposed("__init__")
    def configure(self, key: Value, properties: Value = None) -> None:
        self.attrs.update(key=key, properties=properties)


_SCHEDULE_MODULES = """prefect.schedules prefect.client.schemas.schedules prefect.client.schemas.actions
    prefect.client.schemas.objects prefect.server.schemas.schedules prefect.orion.schemas.schedules"""
_MEMBERS = {
    **concurrency.MEMBERS,
    **exports("prefect prefect.flows", flow=Decorator(Flow)),
    **exports("prefect prefect.tasks", task=Decorator(Task)),
    **exports("prefect prefect.utilities.annotations", each_of("allow_failure quote opaque", itself)),
    **exports("prefect.assets prefect.assets.materialize", materialize=_materialize),
    **exports(
        "prefect.deployments prefect.deployments.flow_runs", each_of("run_deployment arun_deployment", _run_deployment)
    ),
    **exports(
        "prefect.deployments.Deployment prefect.deployments.deployments.Deployment", build_from_flow=_build_from_flow
    ),
    **exports(
        _SCHEDULE_MODULES,
        {
            name: Native(partial(deployments.make_schedule, parameters), name)
            for name, parameters in deployments.SCHEDULES.items()
        },
    ),
}
_CLASSES: dict[str, type[Instance]] = {
    **exports("prefect prefect.flows", Flow=Flow),
    **exports("prefect prefect.tasks", Task=Task),
    **exports("prefect prefect.context", tags=Tags),
    **exports("prefect prefect.utilities.annotations", unmapped=calls.Unmapped),
    **exports("prefect.assets prefect.assets.core", Asset=Asset),
}


class Prefect3(Library):
    def resolve(self, vm: Machine, dotted: str) -> Value:
        if dotted not in _CLASSES:
            return _MEMBERS.get(dotted, MISSING)
        cls = model_class(vm, _CLASSES[dotted])
        if cls.host_class is Flow:
            cls.members["from_source"] = Native(_from_source)
        return cls

    def check_import(self, vm: Machine, module: str, names: Sequence[str]) -> None:
        if module.startswith("prefect."):
            faults.check_import(vm, module, names)

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        dotted, run = callee.dotted or "", state(vm).run
        if _NETWORK.fullmatch(dotted):
            note_io(vm, dotted)
        name = dotted.rpartition(".")[2]
        if is_unseen(callee) and name in ("flow", "task") and all(isinstance(arg, Function) for arg in args):
            return Decorator(Flow if name == "flow" else Task, callee.cause).invoke(vm, args, kwargs)
        elsewhere.note_call(vm, callee)
        if run is None:
            return MISSING
        if (result := concurrency.through_executor(vm, dotted, args, kwargs)) is not MISSING:
            return result
        if is_unseen(callee) and (result := _guess_task(vm, callee, args, kwargs)) is not MISSING:
            return result
        if not dotted.startswith("prefect.") and reaches_tasks([args, kwargs]):
            run.doubts.add(vm.site, callee.cause, "A task is given to code that may call it")
        return MISSING


def _guess_task(vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
    """A function of a package that builds on Prefect is read by its name and use. That leaves the flow partial."""
    path, _, method = (callee.dotted or "").rpartition(".")
    if method not in ("submit", "map", "with_options"):
        path, method = callee.dotted or "", "__call__"
    name = path.rpartition(".")[2]
    if "(" in path or not all(part.islower() for part in path.split(".")[-2:]):
        return MISSING
    is_used_as_one = ("." in path and method in ("submit", "with_options")) or "wait_for" in kwargs
    if not is_used_as_one and not _LIKE_A_TASK.search(path):
        if "prefect" in path and (run := state(vm).run):
            run.doubts.add(vm.site, callee.cause, f"`{name}` may be a task")
        else:
            assume_no_tasks(vm, path)
        return MISSING
    task = Decorator(Task, callee.cause).invoke(vm, [LibraryFunction(name, [])], {})
    return call(vm, task.attribute(vm, method), args, kwargs)
