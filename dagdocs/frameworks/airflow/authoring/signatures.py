"""What an operator's class says about its arguments: which it takes, and which are templates."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Keywords
from dagdocs.evaluator.values import REST, Maybe, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.placement import Placement
from dagdocs.frameworks.airflow.authoring.refusals import is_certain, is_tabled, refuse
from dagdocs.frameworks.airflow.authoring.state import Refusal, state_of
from dagdocs.frameworks.airflow.defaults import is_on
from dagdocs.frameworks.airflow.table import Signature
from dagdocs.frameworks.airflow.table.remedies import nearest
from dagdocs.frameworks.airflow.table.signature import BASE_OPERATOR
from dagdocs.frameworks.airflow.table.stored import CORE

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.task import Task


class TabledClass(Class):
    def __init__(self, signature: Signature, bases: Sequence[Class]) -> None:
        super().__init__(signature.name, bases)
        self.signature = signature


def base_signature(vm: Machine) -> Signature:
    signature = state_of(vm).table.signature(f"airflow.models.{BASE_OPERATOR}")
    assert signature, "every release has it"
    return signature


def tabled_base(cls: Class) -> TabledClass | None:
    """The nearest of a class and its bases that is in the table, apart from `BaseOperator`."""
    return next((base for base in cls.mro if isinstance(base, TabledClass)), None)


def signature_of(vm: Machine, cls: Class) -> Signature | None:
    """That of the library's class from which `cls` derives, if that says all that its library bases take."""
    return vm.once((signature_of, cls), lambda: _whole_signature(vm, cls))


def _whole_signature(vm: Machine, cls: Class) -> Signature | None:
    tabled = tabled_base(cls)
    signature = tabled.signature if tabled else base_signature(vm)
    others = [base for base in cls.mro if not (tabled and base in tabled.mro)]
    if any(base.library and base.unseen is not None and base.unseen.dotted for base in others):
        return None
    return signature if signature.is_whole and is_tabled(vm, signature.packages) else None


def parameters_of(vm: Machine, cls: Class) -> frozenset[str] | None:
    """Those of every `__init__` of an operator, if all can be seen."""

    def collect() -> frozenset[str] | None:
        inits = [base.members["__init__"] for base in cls.mro if not base.library and "__init__" in base.members]
        signature = signature_of(vm, cls)
        if signature is None or not all(hasattr(init, "parameters") for init in inits):
            return None
        return signature.parameters.union(*(init.parameters for init in inits))

    return vm.once((parameters_of, cls), collect)


def applied_defaults(task: Task, defaults: dict[Value, Value]) -> dict[str, Value]:
    """An operator ignores the `default_args` that it has no parameter for."""
    if (parameters := parameters_of(task.vm, task.cls)) is not None:
        return {name: value for name, value in defaults.items() if type(name) is str and name in parameters}
    ignored = facts.DAG_PARAMETERS - base_signature(task.vm).parameters
    return {name: value for name, value in defaults.items() if type(name) is str and name not in ignored}


def check_arguments(task: Task, kwargs: Keywords, placement: Placement) -> None:
    """`kwargs` are those that reach the library's `__init__`."""
    vm, state = task.vm, task.state
    signature = signature_of(vm, task.cls)
    if signature is None or not is_reached_plainly(task):
        return
    if not (state.version.may_be_1 and signature.packages != {CORE}):
        for name in _missing(signature, placement, kwargs):
            remedy = f"Pass `{name}`, or set it in `default_args`."
            message = f"{task.name} is missing the argument '{name}'"
            refuse(vm, TypeError, message, partial(str, remedy), is_certain=is_certain(vm, signature.packages))
    is_lax = is_on(state.options.get("allow_illegal_arguments", "")) and state.version.major < 3
    if not (signature.is_open or is_lax):
        _check_keywords(vm, task.cls, task.name, kwargs, signature.keywords)


def is_reached_plainly(task: Task) -> bool:
    """Whether no `__init__` of the library's is skipped, and none of the repository's runs among them."""
    tabled, mro = tabled_base(task.cls), task.cls.mro
    if tabled is None:
        return True
    later = (base for base in mro[mro.index(tabled) :] if not base.library)
    return task.reached is tabled and not any("__init__" in base.members for base in later)


def _missing(signature: Signature, placement: Placement, kwargs: Keywords) -> list[str]:
    missing = signature.required.difference(kwargs, filter(lambda name: type(name) is str, placement.defaults))
    may_be_given = REST in kwargs or placement.unknown_defaults is not None
    if not missing or may_be_given or (placement.dag and placement.dag.has_unseen_base):
        return []
    return sorted(missing)


def check_mapped_keywords(vm: Machine, cls: Class, method: str, kwargs: Keywords) -> None:
    """`partial` and `expand` take the parameters that some `__init__` names, whatever it does with `**kwargs`."""
    if (parameters := parameters_of(vm, cls)) is not None:
        _check_keywords(vm, cls, f"{cls.name}.{method}()", kwargs, parameters)


def check_mapped_arguments(vm: Machine, cls: Class, placement: Placement, kwargs: Keywords) -> None:
    """A mapped task's `__init__` first runs when the task does."""
    signature = signature_of(vm, cls) if cls.library and vm.guard is None else None
    for name in _missing(signature, placement, kwargs) if signature else ():
        message = f"the mapped {cls.name} is missing the argument '{name}'"
        remedy = partial(str, f"Pass `{name}` to `partial` or `expand`.")
        state_of(vm).add_refusal(Refusal(vm.site, TypeError, message, remedy, is_certain=False, when_run=True))


def _check_keywords(vm: Machine, cls: Class, callee: str, kwargs: Keywords, known: Collection[str]) -> None:
    state, signature = state_of(vm), signature_of(vm, cls)
    if state.version.may_be_1:
        state.unchecked.add("Airflow 1.10")
        return
    for name, value in kwargs.items():
        if signature and name not in known and name != REST and type(value) is not Maybe:
            message = f"{callee} got an unexpected keyword argument '{name}'"
            remedy = partial(keyword_remedy, name, (parameters_of(vm, cls) or signature.parameters) - kwargs.keys())
            refuse(vm, TypeError, message, remedy, is_certain=is_certain(vm, signature.packages))


# Where the nearest spelling would mislead.
_RENAMED = {
    "execution_date": "logical_date",
    "task_concurrency": "max_active_tis_per_dag",
    "use_task_execution_day": "use_task_logical_date",
}
_DROPPED = ("provide_context",)


def keyword_remedy(name: str, parameters: Iterable[str]) -> str:
    parameters = set(parameters)
    if _RENAMED.get(name) in parameters:
        return f"It is now called `{_RENAMED[name]}`."
    meant = name not in _DROPPED and nearest(name, parameters, cutoff=0.6)
    return f"Did you mean `{meant}`?" if meant else "Remove it."


def declared_fields(task: Task) -> tuple[list[str], bool]:
    """The template fields that can be seen, and whether there may be others."""
    fields = task.attrs.get("template_fields", task.cls.lookup("template_fields"))
    fields = [fields] if isinstance(fields, str) else fields
    if not isinstance(fields, list | tuple | set | frozenset):
        return [], True
    names = [name for name in fields if isinstance(name, str)]
    tabled = tabled_base(task.cls)
    renamed = [name for name, field in tabled.signature.renames if field in names] if tabled else []
    return [*names, *renamed], len(names) < len(fields)


def templated_fields(task: Task) -> Iterable[str]:
    """Of an operator whose source is not there, every argument of its own is taken to be a template."""
    names, open_ended = declared_fields(task)
    if not open_ended:
        return names
    common = base_signature(task.vm).parameters
    return [*names, *(name for name in task.given if name not in common)]
