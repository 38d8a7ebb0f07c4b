"""Operator classes: those of the table, unseen ones, and the repository's own subclasses."""

from __future__ import annotations

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.conventions import STANDARD, UTILITIES
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, ClassMethod, Keywords, Method, Native, Object, call
from dagdocs.evaluator.unseen_decorators import TRANSPARENT
from dagdocs.evaluator.values import MISSING, REST, Unknown, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.call_demands import check_expansion, check_keyword_expansion
from dagdocs.frameworks.airflow.authoring.outputs import link_outputs
from dagdocs.frameworks.airflow.authoring.placement import Placement, place
from dagdocs.frameworks.airflow.authoring.refusals import is_tabled
from dagdocs.frameworks.airflow.authoring.signatures import (
    TabledClass,
    check_mapped_arguments,
    check_mapped_keywords,
    templated_fields,
)
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.table import Signature
from dagdocs.frameworks.airflow.table.remedies import moved
from dagdocs.frameworks.airflow.table.signature import BASE_OPERATOR
from dagdocs.frameworks.airflow.table.stored import ANY, CORE
from dagdocs.frameworks.conventions import AIRFLOW

# Operators that models use without an import. These paths work in every release.
_IMPLIED = {
    "airflow.BaseSensorOperator": "airflow.sensors.base.BaseSensorOperator",
    "airflow.EmptyOperator": "airflow.operators.empty.EmptyOperator",
    "airflow.ExternalTaskSensor": "airflow.sensors.external_task.ExternalTaskSensor",
    "airflow.LatestOnlyOperator": "airflow.operators.latest_only.LatestOnlyOperator",
    "airflow.PythonOperator": "airflow.operators.python.PythonOperator",
}
_OF_A_TASK = {"dag", "default_args", "task_group", "task_id", REST}
_STORAGE = {"fsspec", "geopandas", "minio", "pyarrow", "s3fs", "torch"}
_BUILDERS = {"astro", "astronomer", "cosmos", "dagfactory", "gusty"}
NO_GRAPHS = (AIRFLOW.common | STANDARD | TRANSPARENT | UTILITIES | _STORAGE) - _BUILDERS  # packages that build none


def base_operator(vm: Machine) -> Class:
    def make() -> Class:
        cls = model_class(vm, Task)
        cls.members["template_fields"] = cls.members["template_ext"] = ()
        cls.members["partial"] = ClassMethod(Native(_partial, "partial", effects=True))
        cls.members["__init_subclass__"] = ClassMethod(Native(_wrap_init, effects=True))
        return cls

    return vm.once("BaseOperator", make)


def is_operator(vm: Machine, dotted: str) -> bool:
    module, _, name = dotted.rpartition(".")
    if name.lstrip("_")[:1].isupper() and dotted.startswith("airflow."):
        signature = state_of(vm).table.signature(dotted)
        if signature and (signature.is_operator or signature.is_whole):
            return signature.is_operator
    package = module.partition(".")[0]
    return bool(package) and (package == "airflow" or package not in NO_GRAPHS) and looks_like_operator(name)


def operator_class(vm: Machine, dotted: str) -> Class:
    """One class for each operator, whatever the path by which it is imported."""
    signature = _signature(vm, _IMPLIED.get(dotted, dotted))
    cls = tabled_class(vm, signature) if signature else _unseen_class(vm, dotted)
    is_implied = dotted.rpartition(".")[0] in ("", "airflow")
    if not is_implied and cls is not base_operator(vm):
        _import_paths(vm).setdefault(cls, set()).add(dotted)
    return cls


def _signature(vm: Machine, dotted: str) -> Signature | None:
    """After an import that fails, that of the operator where it is now, so that its arguments are checked too."""
    table = state_of(vm).table
    signature = table.signature(dotted)
    if signature is None and vm.lenient and table.lacking(dotted) and (path := moved(table, dotted)):
        signature = table.signature(path) if path.endswith(dotted[dotted.rindex(".") :]) else None
    if signature is None or not signature.is_operator:
        return None
    is_renamed = signature.packages != {CORE} and not dotted.endswith(f".{signature.name}")
    return None if is_renamed and state_of(vm).version.may_be_1 else signature  # 1.10 has classes of the old names


def tabled_class(vm: Machine, signature: Signature) -> Class:
    def construct(vm: Machine, task: Task, /, *args: Value, **kwargs: Value) -> None:
        task.reached = vm.once(key, make)
        task.construct(*args, **kwargs)

    def make() -> Class:
        bases = [tabled_class(vm, base) for path in signature.bases if (base := _signature(vm, path))]
        cls = TabledClass(signature, list(dict.fromkeys(bases)) or [base_operator(vm)])
        cls.unseen = unseen = vm.importer.unseen(vm, signature.path)
        cls.members["__init__"] = Native(construct, "__init__", binds=True, effects=True)
        others = () if is_tabled(vm, signature.packages) else (ANY,)
        for name in ("template_fields", "template_ext"):
            cls.members[name] = tuple(unseen if item == ANY else item for item in getattr(signature, name) + others)
        if signature.shown_name:
            cls.members["custom_operator_name"] = signature.shown_name
        return cls

    key = ("operator", signature.path)
    return base_operator(vm) if signature.name == BASE_OPERATOR else vm.once(key, make)


def _unseen_class(vm: Machine, dotted: str) -> Class:
    name = dotted.rpartition(".")[2]

    def make() -> Class:
        is_sensor = "Sensor" in name and name != "BaseSensorOperator"
        base = operator_class(vm, "airflow.BaseSensorOperator") if is_sensor else base_operator(vm)
        cls = (Class if dotted.startswith("airflow.") else _NamedLikeOperator)(name, [base])
        cls.unseen = vm.importer.unseen(vm, dotted)
        cls.members["template_fields"] = cls.members["template_ext"] = cls.unseen
        return cls

    return vm.once(("unseen operator", name), make)


class _NamedLikeOperator(Class):
    """A thermometer is a sensor too. A call that has nothing of a task about it makes an unknown object."""

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        state = state_of(vm)
        # Since 2.0, operators take only keywords.
        may_choose_its_id = state.dag and (not args or state.version.may_be_1)
        if may_choose_its_id or not _OF_A_TASK.isdisjoint(kwargs) or self.unseen is None:
            return super().invoke(vm, args, kwargs)
        return call(vm, self.unseen, args, kwargs)


def import_path(vm: Machine, cls: Class) -> str | None:
    """The path by which a library's operator was imported. None if the file reached that name by several."""
    paths = _import_paths(vm).get(cls, set())
    return min(paths) if len(paths) == 1 else None


def _import_paths(vm: Machine) -> dict[Class, set[str]]:
    return vm.once("import paths of operators", dict)


def _wrap_init(vm: Machine, cls: Class, /, **kwargs: Value) -> None:
    if isinstance(init := cls.members.get("__init__"), Function):
        cls.members["__init__"] = DefaultsApplied(init)


class DefaultsApplied(Object):
    """An operator's own `__init__`, whose parameters `default_args` can fill."""

    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function
        self.name = function.name
        self.parameters = function.parameters

    def attribute(self, vm: Machine, name: str) -> Value:
        return self.function.attribute(vm, name)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self if instance is MISSING else Method(self, instance)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        if len(args) > 1 and state_of(vm).version.surely_from(2):
            vm.complain(facts.AirflowException, "an operator takes keyword arguments only")
        placement = place(vm, dict(kwargs))
        parameters = self.function.parameters[len(args) :]
        filled = {name: placement.defaults[name] for name in parameters if name in placement.defaults}
        if (unknown := placement.unknown_defaults) is not None:
            required = [name for name in parameters if name not in self.function.defaults]
            filled = {name: unknown.derive() for name in required} | filled
        filled |= kwargs
        if self.function.node.args.kwarg or "default_args" in parameters:
            filled["default_args"] = placement.defaults
        return call(vm, self.function, args, filled)


def _partial(vm: Machine, cls: Class, /, **kwargs: Value) -> Partial:
    partial = new(vm, Partial)
    partial.operator, partial.placement, partial.arguments = cls, place(vm, kwargs), kwargs
    check_mapped_keywords(vm, cls, "partial", kwargs)
    return partial


class Partial(AirflowObject):
    guest_name = "OperatorPartial"
    operator: Class
    placement: Placement
    arguments: Keywords

    @exposed()
    def expand(self, /, **mapped: Value) -> Task:
        check_mapped_keywords(self.vm, self.operator, "expand", mapped)
        check_expansion(self.vm, mapped, {*self.arguments, *facts.NEVER_MAPPED})
        check_mapped_arguments(self.vm, self.operator, self.placement, self.arguments | mapped)
        return mapped_task(self.vm, self.operator, self.placement, self.arguments, mapped)

    @exposed()
    def expand_kwargs(self, kwargs: Value, *, strict: Value = True) -> Task:
        check_keyword_expansion(self.vm, kwargs)
        return mapped_task(self.vm, self.operator, self.placement, self.arguments, {"expand_kwargs": kwargs})


def mapped_task(vm: Machine, cls: Class, placement: Placement, fixed: Keywords, mapped: Keywords) -> Task:
    """Its class's `__init__` does not run. Every output among the mapped values makes an edge."""
    group = placement.group
    while group is not None and not group.mapped:
        group = group.parent
    if group is not None:
        vm.complain(NotImplementedError, "a task cannot be expanded inside an expanded group")
    task = Task(vm, cls)
    task.mapped = task.ready = True
    task.mapped_over = tuple(mapped)
    task.settle(placement, fixed | {name: sure(value) for name, value in mapped.items() if name != "task_id"})
    link_outputs(task, mapped)
    for name in templated_fields(task):
        if name not in mapped:
            link_outputs(task, task.attrs.get(name), name)
    return task


def looks_like_operator(name: str) -> bool:
    return name[:1].isupper() and name.endswith(facts.OPERATOR_ENDINGS)


def unseen_operator(vm: Machine, unknown: Unknown) -> Class:
    return operator_class(vm, (unknown.dotted or unknown.label).replace("()", ""))
