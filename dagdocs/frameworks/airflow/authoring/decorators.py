"""`@dag`, `@task`, `@setup`, `@teardown` and `@task_group`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from copy import copy
from functools import partial
from typing import Self

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.values import REST, Maybe, OneOf, Text, Unknown, Value, join
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.call_demands import (
    check_context_names,
    check_expansion,
    check_function,
    check_keyword_expansion,
    check_rule_always,
    may_be_in_context,
)
from dagdocs.frameworks.airflow.authoring.dag import Dag, DagParam
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import base_operator, mapped_task, operator_class, tabled_class
from dagdocs.frameworks.airflow.authoring.outputs import Output, for_sources
from dagdocs.frameworks.airflow.authoring.params import check_params
from dagdocs.frameworks.airflow.authoring.placement import Placement, merged, place, stem
from dagdocs.frameworks.airflow.authoring.refusals import refuse
from dagdocs.frameworks.airflow.authoring.signatures import check_arguments, keyword_remedy
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task

_MARKS = ("is_setup", "is_teardown")  # among a task's options, but no arguments of its operator


class DecoratedFunction(Object):
    """A function and its decorator's options. Each method listed in `methods` makes a copy, or a node."""

    methods: tuple[str, ...] = ()

    def __init__(self, vm: Machine, function: Value, options: Keywords) -> None:
        super().__init__()
        self.function = function
        self.options = options
        self.fixed: Keywords = {}  # from `.partial()`
        self.own_name = find_attribute(vm, function, "__name__", "{function}")
        self.name = self.own_name if isinstance(self.own_name, str) else "function"

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in self.methods:
            return Native(getattr(self, name), name, effects=True)
        if name in ("function", "__wrapped__"):
            return self.function
        return self.options if name == "kwargs" else find_attribute(vm, self.function, name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if isinstance(self.function, Object):
            self.function.assign(vm, name, value)

    def override(self, vm: Machine, /, **options: Value) -> Self:
        changed = copy(self)
        changed.options = self.options | options
        return changed

    def partial(self, vm: Machine, /, **fixed: Value) -> Self:
        changed = copy(self)
        changed.fixed = self.fixed | fixed
        return changed

    @property
    def plain_function(self) -> Function | None:
        """The function, if its parameters are those that Airflow sees."""
        return self.function if type(self.function) is Function and "__wrapped__" not in self.function.attrs else None

    def check_mapping(self, vm: Machine, mapped: Keywords, taken: Collection[str] = ()) -> None:
        """Airflow checks neither names nor types for a function that has `**kwargs`."""
        is_closed = self.plain_function is not None and not self.plain_function.node.args.kwarg
        for method, kwargs in (("partial", self.fixed), ("expand", mapped)) if is_closed else ():
            for name, value in kwargs.items():
                if name not in self.parameters and name != REST and type(value) is not Maybe:
                    message = f"{self.name}.{method}() got an unexpected keyword argument '{name}'"
                    refuse(vm, TypeError, message, partial(keyword_remedy, name, self.parameters), is_certain=True)
        mapped = {name: each.function if isinstance(each, TaskFunction) else each for name, each in mapped.items()}
        check_expansion(vm, mapped, taken, checks_types=is_closed)

    @property
    def parameters(self) -> list[str]:
        return self.function.parameters if isinstance(self.function, Function) else []


def with_unique_id(vm: Machine, placement: Placement, wanted: Value) -> Value:
    wanted = unwrap(sure(wanted))
    text = wanted.shown if isinstance(wanted, Unknown) else wanted
    if not (placement.dag and placement.group and isinstance(text, str)):
        return wanted
    if not (suffix := placement.dag.numbered(placement.group.child_id(text))):
        return wanted
    return Text(stem(text) + suffix, wanted) if isinstance(wanted, Unknown) else stem(text) + suffix


class TaskFunction(DecoratedFunction):
    methods = ("override", "partial", "expand", "expand_kwargs")
    operator: Class
    variant: str

    def _prepare(self, vm: Machine) -> tuple[Placement, Keywords]:
        options = {**self.options, "python_callable": self.function}
        placement = place(vm, options)
        options["task_id"] = with_unique_id(vm, placement, options.get("task_id", self.own_name))
        if options.get("is_teardown") is True:
            if "trigger_rule" in options:
                vm.complain(ValueError, "a teardown cannot have a trigger rule of its own")
            options["trigger_rule"] = "all_done_setup_success"
        return placement, options

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        placement, options = self._prepare(vm)
        defaults = placement.defaults  # they fill the function's parameters too
        filled = {name: defaults[name] for name in self.parameters[len(args) :] if name in defaults}
        kwargs = filled | self.fixed | kwargs
        if self.plain_function and self.variant in facts.PLAIN_VARIANTS:
            check_function(vm, self.plain_function)
        if placement.unknown_defaults is None:
            self._check_call(vm, args, kwargs)
        task = Task(vm, self.operator)
        options |= {"op_args": list(args), "op_kwargs": kwargs}
        if self.variant != "custom":
            task.reached = task.traits.tabled
            check_arguments(task, {name: options[name] for name in options if name not in _MARKS}, placement)
        task.settle(placement, options)
        task.initialised()
        return Output.of([task])

    def _check_call(self, vm: Machine, args: Args, kwargs: Keywords) -> None:
        """Airflow binds the arguments at once. Those that the context fills are not required."""
        if (function := self.plain_function) and self.variant in facts.PLAIN_VARIANTS and not vm.forgiving:
            open_ones = [name for name in self.parameters[len(args) :] if name not in kwargs]
            function.bind_arguments(
                vm, args, kwargs | {name: None for name in open_ones if may_be_in_context(vm, name)}
            )

    def expand(self, vm: Machine, /, **mapped: Value) -> Output:
        self.check_mapping(vm, mapped, self.options)
        check_context_names(vm, "partial", self.fixed)
        check_context_names(vm, "expand", mapped)
        check_rule_always(vm, self.options, mapped)
        return self._mapped(vm, mapped)

    def _mapped(self, vm: Machine, mapped: Keywords) -> Output:
        placement, options = self._prepare(vm)
        task = mapped_task(vm, self.operator, placement, options, {"op_kwargs": self.fixed | mapped})
        task.mapped_over = tuple(mapped)
        return Output.of([task])

    def expand_kwargs(self, vm: Machine, kwargs: Value, *, strict: Value = True) -> Output:
        check_keyword_expansion(vm, kwargs)
        return self._mapped(vm, {"expand_kwargs": kwargs})


def _decorator(make: Callable[[Machine, Value, Keywords], Value], name: str) -> Native:
    """For use with or without options."""

    def decorate(vm: Machine, python_callable: Value = None, /, **options: Value) -> Value:
        function = options.pop("python_callable", python_callable)
        if function is None:
            return Native(lambda vm, function: make(vm, function, dict(options)), name, effects=True)
        if isinstance(function, str):
            vm.complain(TypeError, f"@{name} takes keyword arguments only")
            return decorate(vm, **options)
        return make(vm, function, options)

    return Native(decorate, name, effects=True)


def task_function(vm: Machine, function: Value, options: Keywords, variant: str = "python") -> TaskFunction:
    def make() -> Class:
        name = "@task" if variant == "python" else f"@task.{variant}"
        members = {"custom_operator_name": name, "template_fields": ("op_args", "op_kwargs", "templates_dict")}
        if (signature := state_of(vm).table.decorator(name)) and signature.is_operator:
            cls = tabled_class(vm, signature)
            cls.members["custom_operator_name"] = name
            return cls
        cls = Class(f"_{variant.title().replace('_', '')}DecoratedOperator", [base_operator(vm)], members)
        cls.unseen = vm.importer.unseen(vm, f"airflow.{cls.name}")
        state_of(vm).unchecked.add(name)
        return cls

    decorated = TaskFunction(vm, function, options)
    decorated.variant = "custom" if "decorated_operator_class" in options else variant
    decorated.operator = options.pop("decorated_operator_class", None) or vm.once(("@task", variant), make)
    return decorated


class TaskDecorators(Object):
    """`task`, whose attributes are the decorators of every provider."""

    name = "task"

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in ("run_if", "skip_if"):
            return Native(lambda vm, /, *args, **kwargs: Native(lambda vm, decorated: decorated, name), name)
        if name.startswith("_"):
            return super().attribute(vm, name)
        return _decorator(lambda vm, function, options: task_function(vm, function, options, name), "task")

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, TASK_FACTORY, args, kwargs)


def _marked(mark: str) -> Native:
    def make(vm: Machine, function: Value, options: Keywords) -> TaskFunction:
        decorated = function if isinstance(function, TaskFunction) else task_function(vm, function, {})
        return decorated.override(vm, **{mark: True})

    return _decorator(make, mark.removeprefix("is_"))


TASK_FACTORY = _decorator(task_function, "task")
DECORATORS = {
    "task": TaskDecorators(),
    "task_decorator_factory": TASK_FACTORY,
    "python_task": TASK_FACTORY,
    "setup": _marked("is_setup"),
    "teardown": _marked("is_teardown"),
    "result": Native(lambda vm, decorated: decorated, "result"),
}


class GroupFunction(DecoratedFunction):
    methods = ("override", "partial", "expand", "expand_kwargs", "loop")

    def _open(self, vm: Machine) -> Group:
        doc = find_attribute(vm, self.function, "__doc__", None)
        options = {"group_id": self.own_name, "tooltip": doc, **self.options, "add_suffix_on_collision": True}
        group = new(vm, Group)
        group.construct(**options)
        return group

    def _fill(self, vm: Machine, group: Group, args: Args, kwargs: Keywords) -> Value:
        group.enter()
        try:
            return call(vm, self.function, args, self.fixed | kwargs)
        finally:
            group.leave()

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        group = self._open(vm)
        return _or_group(vm, self._fill(vm, group, args, kwargs), group)

    def expand(self, vm: Machine, /, **mapped: Value) -> Value:
        self.check_mapping(vm, mapped)
        return self._mapped(vm, mapped)

    def _mapped(self, vm: Machine, mapped: Keywords) -> Value:
        """Each mapped argument, and every root, depends on all that the group is mapped over."""
        group = self._open(vm)
        group.mapped = True
        argument = new(vm, Output)
        argument.tasks = []
        for_sources(vm, mapped, argument.tasks.append)
        result = self._fill(vm, group, (), dict.fromkeys(mapped, argument))
        for_sources(vm, mapped, lambda source: group.relate(source, True, None))
        return _or_group(vm, result, group)

    def expand_kwargs(self, vm: Machine, kwargs: Value) -> Value:
        check_keyword_expansion(vm, kwargs)
        return self._mapped(vm, {name: kwargs for name in self.parameters if name not in self.fixed})

    def loop(self, vm: Machine, *, max_iterations: Value, until: Value = None) -> Group:
        group = self._open(vm)
        group.loop = group
        self._fill(vm, group, (), {})
        last = group.ends(leaves=True)
        if len({task.id for task in last}) != 1 and all(task.guard is None for task in last):
            vm.complain(ValueError, "a loop's body must end in exactly one task")
        name = until.name if isinstance(until, Function) and until.name.isidentifier() else "__loop_gate"
        placement = place(vm, {"task_group": group})
        gate = Task(vm, operator_class(vm, "airflow.LoopGateOperator"))
        gate.settle(placement, {"task_id": with_unique_id(vm, placement, name), "until": until})
        gate.set_upstream(last)
        group.gate = gate
        for task in list(group.tasks()):
            for after in task.neighbours(upstream=False):
                if group.dag and task.seen_from(after) is not task:
                    group.dag.disconnect(task.id, after.id)
                    group.dag.connect(gate, after)
        return group


def _or_group(vm: Machine, result: Value, group: Group) -> Value:
    if type(result) is OneOf:
        return join([group if option is None else option for option in result.options], result.cause)
    return group if result is None else result


def _task_group(vm: Machine, first: Value = None, /, **options: Value) -> Value:
    """Airflow ignores a positional id."""
    if isinstance(first, Object) and not options:
        return GroupFunction(vm, first, options)
    return Native(lambda vm, function: GroupFunction(vm, function, options), "task_group", effects=True)


TASK_GROUP = Native(_task_group, "task_group", effects=True)


class DagFactory(DecoratedFunction):
    def __init__(self, vm: Machine, function: Value, args: Args, options: Keywords) -> None:
        super().__init__(vm, function, dict(zip(facts.DAG_POSITIONAL, args, strict=False)) | options)
        self.site = vm.site
        self.called = False
        self.is_bare = False  # the decorator has no parentheses
        state_of(vm).factories.append(self)

    @property
    def dag_id(self) -> Value:
        given = self.options.get("dag_id")
        return self.own_name if given is None or (isinstance(given, str) and not given) else given

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        self.called = True
        line = vm.frame.line
        if self.site.place.file == vm.frame.file:
            vm.frame.line = self.site.place.line
        if self.is_bare and state_of(vm).version.surely_before(3):
            vm.complain(TypeError, "before Airflow 3, @dag needs parentheses")
        dag = call(vm, model_class(vm, Dag), (), self.options | {"dag_id": self.dag_id})
        vm.frame.line = line
        if dag.attrs.get("doc_md") is None:
            dag.attrs["doc_md"] = find_attribute(vm, self.function, "__doc__", None)
        given = self._parameters(vm, args, kwargs)
        if given is not None:
            check_params(vm, given)
            dag.attrs["params"] = merged(vm, [dag.attrs.get("params"), given])
            args, kwargs = (), {name: DagParam.of(vm, name, default) for name, default in given.items()}
        dag.enter()
        try:
            call(vm, self.function, args, kwargs)
        finally:
            dag.leave()
        return dag

    def _parameters(self, vm: Machine, args: Args, kwargs: Keywords) -> Keywords | None:
        function = self.function
        while isinstance(function, Function) and "__wrapped__" in function.attrs:
            function = function.attrs["__wrapped__"]
        if not isinstance(function, Function):
            return None
        bound = function.bind_arguments(vm, args, kwargs)
        return {name: bound[name] for name in function.parameters}


def _dag(vm: Machine, /, *args: Value, **options: Value) -> Value:
    if args and isinstance(args[0], Function):
        factory = DagFactory(vm, args[0], (), options)
        factory.is_bare = True
        return factory
    return Native(lambda vm, function: DagFactory(vm, function, args, options), "dag", effects=True)


DAG = Native(_dag, "dag", effects=True)
