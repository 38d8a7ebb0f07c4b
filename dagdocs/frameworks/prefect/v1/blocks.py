"""The `with` blocks that act on the tasks inside them: `case` and resource managers."""

from __future__ import annotations

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import entries_of
from dagdocs.evaluator.host_classes import exposed, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.frameworks.prefect.functions import LibraryFunction, name_of
from dagdocs.frameworks.prefect.v1.context import active_flow, context
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.tasks import Task, builtin, make, task_class


class Block(Instance):
    """Its members are the tasks that first join a flow while it is the innermost block of its kind."""

    slot: str  # in the context

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.members: dict[Task, Flow] = {}
        self._outer: Block | None = None

    def admit(self, task: Task, flow: Flow) -> None:
        self.members[task] = flow

    @exposed("__enter__")
    def enter(self) -> Value:
        self._outer = getattr(context(self.vm), self.slot)
        setattr(context(self.vm), self.slot, self)
        return self.attrs.get("setup_task")

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        setattr(context(self.vm), self.slot, self._outer)
        if self.members:
            self.close(next(iter(self.members.values())))

    def close(self, flow: Flow) -> None:
        raise NotImplementedError


class Case(Block):
    guest_name = "case"
    slot = "case"

    @exposed("__init__")
    def configure(self, task: Value, value: Value) -> None:
        self.attrs.update(task=task, value=value)

    def close(self, flow: Flow) -> None:
        vm, value = self.vm, self.attrs["value"]
        name = concatenate(vm, ["case(", to_text(vm, value), ")"])
        condition = builtin(vm, "control_flow.CompareValue", value, name=name).bind(self.attrs["task"], flow=flow)
        for member in self.members:
            if self.members.keys().isdisjoint(flow.graph.upstream(member)):
                flow.add_edge(condition, member)


class ResourceContext(Block):
    slot = "resource"

    def close(self, flow: Flow) -> None:
        setup, cleanup = self.attrs["setup_task"], self.attrs["cleanup_task"]
        for member in self.members:
            upstream, downstream = flow.graph.upstream(member), flow.graph.downstream(member)
            if setup is not None and setup not in upstream and self.members.keys().isdisjoint(upstream):
                flow.add_edge(setup, member)
            if cleanup not in downstream and self.members.keys().isdisjoint(downstream):
                flow.add_edge(member, cleanup)


class ResourceManager(Instance):
    @exposed("__init__")
    def configure(self, resource_class: Value, name: Value = None, **task_kwargs: Value) -> None:
        name = name_of(self.vm, resource_class, "resource") if name is None else name
        self.attrs.update(task_kwargs, resource_class=resource_class, name=name)

    @exposed("__call__")
    def called(self, /, *args: Value, flow: Value = None, **kwargs: Value) -> ResourceContext:
        flow, resource = active_flow(self.vm, flow), self.attrs["resource_class"]
        start = self._task("init", "", resource).bind(*args, flow=flow, **kwargs)
        setup = None
        if find_attribute(self.vm, resource, "setup") is not MISSING:
            setup = self._task("setup", ".setup", LibraryFunction("setup", ["mgr"])).bind(start, flow=flow)
        cleanup = self._task("cleanup", ".cleanup", LibraryFunction("cleanup", ["mgr", "resource"]))
        cleanup.bind(*filter(None, [start, setup]), flow=flow)
        block = new(self.vm, ResourceContext)
        block.attrs.update(init_task=start, setup_task=setup, cleanup_task=cleanup)
        return block

    def _task(self, step: str, suffix: str, run: Value) -> Task:
        vm, given = self.vm, self.attrs.get(f"{step}_task_kwargs")
        options = {"name": concatenate(vm, [to_text(vm, self.attrs["name"]), suffix])}
        options |= {"trigger": LibraryFunction("resource_cleanup_trigger", [])} if step == "cleanup" else {}
        options |= dict(entries_of(vm, given)) if given is not None else {}
        task = make(vm, task_class(vm, Task, f"Resource{step.title()}Task"), **options)
        task.attrs["run"] = run
        return task


def resource_manager(vm: Machine, resource_class: Value = None, **options: Value) -> Value:
    if resource_class is None:
        return Native(lambda vm, cls: resource_manager(vm, cls, **options), "resource_manager", effects=True)
    manager = new(vm, ResourceManager)
    manager.configure(resource_class, **options)
    return manager
