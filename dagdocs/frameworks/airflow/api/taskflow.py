"""`@task`, `@setup` and `@teardown`."""

from __future__ import annotations

from collections.abc import Callable

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.values import Text, Unknown, Value
from dagdocs.frameworks.airflow.api import facts
from dagdocs.frameworks.airflow.api.decorated import Decorated
from dagdocs.frameworks.airflow.api.ids import stem
from dagdocs.frameworks.airflow.api.operators import base_operator, mapped_task, operator_class
from dagdocs.frameworks.airflow.api.outputs import Output
from dagdocs.frameworks.airflow.api.placement import Placement, place
from dagdocs.frameworks.airflow.api.task import Task


def with_unique_id(vm: Machine, placement: Placement, wanted: Value) -> Value:
    wanted = unwrap(sure(wanted))
    text = wanted.shown if isinstance(wanted, Unknown) else wanted
    if not (placement.dag and placement.group and isinstance(text, str)):
        return wanted
    if not (suffix := placement.dag.numbered(placement.group.child_id(text))):
        return wanted
    return Text(stem(text) + suffix, wanted) if isinstance(wanted, Unknown) else stem(text) + suffix


class TaskFunction(Decorated):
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
        kwargs = (
            {name: defaults[name] for name in self.parameters[len(args) :] if name in defaults} | self.fixed | kwargs
        )
        if placement.vague is None:
            self._check_call(vm, args, kwargs)
        task = Task(vm, self.operator)
        task.settle(placement, options | {"op_args": list(args), "op_kwargs": kwargs})
        task.initialised()
        return Output.of([task])

    def _check_call(self, vm: Machine, args: Args, kwargs: Keywords) -> None:
        """Airflow binds the arguments at once. From the first one that the context fills on, none is required."""
        function, is_plain = self.function, self.variant in facts.PLAIN_VARIANTS
        if is_plain and type(function) is Function and "__wrapped__" not in function.attrs and not vm.forgiving:
            open_ones = [name for name in self.parameters[len(args) :] if name not in kwargs]
            filled = next((i for i, name in enumerate(self.parameters) if name in facts.CONTEXT_KEYS), None)
            optional = self.parameters[filled:] if filled is not None else []
            function.bind_arguments(vm, args, kwargs | {name: None for name in open_ones if name in optional})

    def expand(self, vm: Machine, /, **mapped: Value) -> Output:
        placement, options = self._prepare(vm)
        return Output.of([mapped_task(vm, self.operator, placement, options, {"op_kwargs": self.fixed | mapped})])

    def expand_kwargs(self, vm: Machine, kwargs: Value, *, strict: Value = True) -> Output:
        return self.expand(vm, expand_kwargs=kwargs)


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
        parent = operator_class(vm, "airflow.BaseSensorOperator") if variant == "sensor" else base_operator(vm)
        name = "@task" if variant == "python" else f"@task.{variant}"
        fields = ("op_args", "op_kwargs", "templates_dict", *(["env", "cwd"] if variant == "bash" else []))
        return Class(
            f"_{variant.title().replace('_', '')}DecoratedOperator",
            [parent],
            {"custom_operator_name": name, "template_fields": fields},
        )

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
