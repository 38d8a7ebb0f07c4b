"""`Task` and `Flow`: functions with options, whose calls become nodes while a flow's body is evaluated."""

from __future__ import annotations

from typing import ClassVar, Self

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import entries_of, items_of, sure
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Method, bind
from dagdocs.evaluator.values import MISSING, REST, Cause, Maybe, Unknown, Value, join
from dagdocs.frameworks.prefect.functions import name_of
from dagdocs.frameworks.prefect.importing import in_own_file
from dagdocs.frameworks.prefect.v3 import calls
from dagdocs.frameworks.prefect.v3.deployments import METHODS, Deployment
from dagdocs.frameworks.prefect.v3.run import state
from dagdocs.frameworks.prefect.values import label
from dagdocs.model import Link, is_installed


class Definition(Instance):
    is_flow: ClassVar[bool] = False

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.site, self.guard = vm.site, vm.guard
        self.origin = self  # the one that `with_options` started from
        self.guessed: Cause | None = None  # set if only a name suggests what it is

    @exposed("__init__")
    def configure(self, /, fn: Value, name: Value = None, **options: Value) -> None:
        own_name = name_of(self.vm, fn, getattr(fn, "name", "partial"))
        default = own_name.replace("_", "-") if self.is_flow and isinstance(own_name, str) else own_name
        self.attrs.update({"fn": fn, "__wrapped__": fn, "__name__": own_name, "name": default, "description": None})
        self.attrs["__doc__"] = find_attribute(self.vm, fn, "__doc__", None)
        self._set(name=name, **options)

    def _set(self, /, **options: Value) -> None:
        if REST in options and (rest := options.pop(REST)) is not None and options.get("name") is None:
            options["name"] = Unknown(rest.cause, label(self.attrs["name"]))
        for name, value in options.items():
            if type(value) is Maybe:
                value = join([value.value, self.attrs.get(name)], value.cause)
            if value is not None:
                self.attrs[name] = value

    def _copy(self) -> Self:
        other = type(self)(self.vm, self.cls)
        other.attrs.update(self.attrs)
        other.origin, other.guessed = self.origin, self.guessed
        return other

    @exposed("with_options", "__copy__")
    def with_options(self, /, **options: Value) -> Self:
        other = self._copy()
        other._set(**options)
        return other

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        function = self.attrs.get("fn")
        bound = bind(vm, function, instance, owner)
        if instance is MISSING and not isinstance(bound, Method):
            return self
        other = self._copy()
        other.attrs.update(fn=bound, __wrapped__=bound)
        return other

    @exposed("on_failure", "on_crashed")
    def add_alert(self, hook: Value) -> Value:
        self.attrs["on_failure_hooks"] = [hook]
        return self.add_hook(hook)

    @exposed("on_completion", "on_cancellation", "on_running")
    def add_hook(self, hook: Value) -> Value:
        self.attrs["_state_hooks"] = [*self.attrs.get("_state_hooks", ()), hook]
        return hook

    @exposed("on_commit", "on_rollback")
    def add_transaction_hook(self, hook: Value) -> Value:
        self.attrs["_transaction_hooks"] = [*self.attrs.get("_transaction_hooks", ()), hook]
        return hook

    def attribute(self, vm: Machine, name: str) -> Value:
        """The hooks' options have the names of the methods that add one."""
        member = self.cls.lookup(name) if name.startswith("on_") else MISSING
        return super().attribute(vm, name) if member is MISSING else member.bound_to(vm, self, self.cls)

    @exposed("__call__")
    def called(self, /, *args: Value, **kwargs: Value) -> Value:
        return calls.add(self, args, kwargs, link=self._link())

    def _link(self) -> Link | None:
        return None


class Task(Definition):
    @exposed("submit", "delay")
    def submit(self, /, *args: Value, **kwargs: Value) -> Value:
        return calls.add(self, args, kwargs)

    @exposed()
    def map(self, /, *args: Value, deferred: Value = False, **kwargs: Value) -> Value:
        return calls.add(self, args, kwargs, mapped=True)

    @exposed()
    def apply_async(self, args: Value = None, kwargs: Value = None, wait_for: Value = None, **more: Value) -> Value:
        named = {label(key): value for key, value in entries_of(self.vm, {} if kwargs is None else kwargs)}
        return calls.add(self, items_of(self.vm, () if args is None else args), named | {"wait_for": wait_for})


class Flow(Definition):
    is_flow = True

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.deployments: list[Deployment] = []

    @exposed("__init__")
    def configure(self, /, fn: Value, name: Value = None, **options: Value) -> None:
        super().configure(fn, name, **options)
        if in_own_file(self.vm):
            state(self.vm).flows.append(self)

    @exposed(*METHODS)
    def deploy(self, /, name: Value = None, *args: Value, **options: Value) -> Value:
        assert isinstance(self.origin, Flow)
        known, home = state(self.vm), self.origin.site.place.file
        if in_own_file(self.vm) and self.origin not in known.flows:
            if is_installed(home):  # no file of the repository would list it
                known.flows.append(self.origin)
            else:
                known.deployed.append((self.vm.site, home))
        self.origin.deployments.append(
            Deployment(self.vm.site, {"name": name} | {k: sure(v) for k, v in options.items()})
        )
        return self.vm.unknown("it is a deployment", kind="runtime")

    @exposed("visualize", "avisualize", "generate_mermaid_graph")
    def draw(self, /, *args: Value, **kwargs: Value) -> Value:
        return self.vm.unknown("it comes from running a flow", kind="runtime")

    def _link(self) -> Link:
        home = self.origin.site.place.file
        is_imported = home != self.vm.file and not is_installed(home)
        return Link("calls", label(self.origin.attrs["name"]), file=home if is_imported else None)
