"""What an operator's class says about its arguments: which it takes, and which are templates."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import Class, Instance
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

Fields = tuple[tuple[str, ...], bool]  # the template fields that can be seen, and whether there may be others


class TabledClass(Class):
    def __init__(self, signature: Signature, bases: Sequence[Class]) -> None:
        super().__init__(signature.name, bases)
        self.signature = signature


def base_signature(vm: Machine) -> Signature:
    signature = state_of(vm).table.signature(f"airflow.models.{BASE_OPERATOR}")
    assert signature, "every release has it"
    return signature


class Traits:
    """What follows from an operator's class. It is worked out once, for all of its tasks."""

    def __init__(self, vm: Machine, cls: Class) -> None:
        self._vm, self._cls = vm, cls
        # The nearest of the class and its bases that is in the table, apart from `BaseOperator`.
        self.tabled = next((base for base in cls.mro if isinstance(base, TabledClass)), None)
        self._fields: dict[int, tuple[Value, Fields]] = {}  # holds each declaration, so that its id is not used again

    @cached_property
    def signature(self) -> Signature | None:
        """That of the library's class from which it derives, if that says all that its library bases take."""
        signature = self.tabled.signature if self.tabled else base_signature(self._vm)
        others = [base for base in self._cls.mro if not (self.tabled and base in self.tabled.mro)]
        if any(base.library and base.unseen is not None and base.unseen.dotted for base in others):
            return None
        return signature if signature.is_whole and is_tabled(self._vm, signature.packages) else None

    @cached_property
    def parameters(self) -> frozenset[str] | None:
        """Those of every `__init__`, if all can be seen."""
        inits = _own_inits(self._cls.mro)
        if self.signature is None or not all(hasattr(init, "parameters") for init in inits):
            return None
        return self.signature.parameters.union(*(init.parameters for init in inits))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Its name and those of its bases. The table also knows the bases that are no operators, such as mixins."""
        names = (base.signature.classes if isinstance(base, TabledClass) else [base.name] for base in self._cls.mro)
        return tuple(dict.fromkeys(name for each in names for name in each))

    @cached_property
    def is_interleaved(self) -> bool:
        """Whether an `__init__` of the repository's runs among those of the library."""
        mro = self._cls.mro
        return bool(self.tabled and _own_inits(mro[mro.index(self.tabled) :]))

    def fields(self, declared: Value) -> Fields:
        """What a value of `template_fields` amounts to."""
        if type(declared) is not tuple:  # it may change
            return _fields(declared, self.tabled)
        if id(declared) not in self._fields:
            self._fields[id(declared)] = declared, _fields(declared, self.tabled)
        return self._fields[id(declared)][1]


def traits_of(vm: Machine, cls: Class) -> Traits:
    return vm.once((Traits, cls), lambda: Traits(vm, cls))


def _own_inits(classes: Iterable[Class]) -> list[Value]:
    return [cls.members["__init__"] for cls in classes if not cls.library and "__init__" in cls.members]


def applied_defaults(task: Task, defaults: dict[Value, Value], kwargs: Keywords) -> dict[str, Value]:
    """The `default_args` that it has a parameter for, and no argument."""
    if (parameters := task.traits.parameters) is None:
        ignored = facts.DAG_PARAMETERS - base_signature(task.vm).parameters
        parameters = frozenset(name for name in defaults if type(name) is str) - ignored
    return {
        key: value for key, value in defaults.items() if type(key) is str and key in parameters and key not in kwargs
    }


def check_arguments(task: Task, kwargs: Keywords, placement: Placement) -> None:
    """`kwargs` are those that reach the library's `__init__`."""
    vm, state, signature = task.vm, task.state, task.traits.signature
    if signature is None or not is_reached_plainly(task):
        return
    if not (state.version.may_be_1 and signature.packages != {CORE}):
        for name in _missing(signature, placement, kwargs):
            remedy = f"Pass `{name}`, or set it in `default_args`."
            message = f"{task.name} is missing the argument '{name}'"
            refuse(vm, TypeError, message, partial(str, remedy), is_certain=is_certain(vm, signature.packages))
    is_lax = is_on(state.options.get("allow_illegal_arguments", "")) and state.version.major < 3
    if not (signature.is_open or is_lax):
        _check_keywords(vm, task.traits, task.name, kwargs, signature.keywords)


def is_reached_plainly(task: Task) -> bool:
    """Whether no `__init__` of the library's is skipped, and none of the repository's runs among them."""
    traits = task.traits
    return traits.tabled is None or (task.reached is traits.tabled and not traits.is_interleaved)


def _missing(signature: Signature, placement: Placement, kwargs: Keywords) -> list[str]:
    missing = signature.required.difference(kwargs)
    if not missing or REST in kwargs or placement.unknown_defaults is not None:
        return []
    if placement.dag and placement.dag.has_unseen_base:
        return []
    return sorted(missing.difference(name for name in placement.defaults if type(name) is str))


def check_mapped_keywords(vm: Machine, cls: Class, method: str, kwargs: Keywords) -> None:
    """`partial` and `expand` take the parameters that some `__init__` names, whatever it does with `**kwargs`."""
    traits = traits_of(vm, cls)
    if traits.parameters is not None:
        _check_keywords(vm, traits, f"{cls.name}.{method}()", kwargs, traits.parameters)


def check_mapped_arguments(vm: Machine, cls: Class, placement: Placement, kwargs: Keywords) -> None:
    """A mapped task's `__init__` first runs when the task does."""
    signature = traits_of(vm, cls).signature if cls.library and vm.guard is None else None
    for name in _missing(signature, placement, kwargs) if signature else ():
        message = f"the mapped {cls.name} is missing the argument '{name}'"
        remedy = partial(str, f"Pass `{name}` to `partial` or `expand`.")
        state_of(vm).add_refusal(Refusal(vm.site, TypeError, message, remedy, is_certain=False, when_run=True))


def _check_keywords(vm: Machine, traits: Traits, callee: str, kwargs: Keywords, known: Collection[str]) -> None:
    state, signature = state_of(vm), traits.signature
    if state.version.may_be_1:
        state.unchecked.add("Airflow 1.10")
        return
    for name, value in kwargs.items():
        if signature and name not in known and name != REST and type(value) is not Maybe:
            message = f"{callee} got an unexpected keyword argument '{name}'"
            remedy = partial(keyword_remedy, name, (traits.parameters or signature.parameters) - kwargs.keys())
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


def declared_fields(task: Task) -> Fields:
    return task.traits.fields(task.attrs.get("template_fields", task.cls.lookup("template_fields")))


def nested_fields(holder: Instance) -> tuple[str, ...]:
    """The template fields of an object that is no task. From Airflow 2.3, outputs in them make no edge."""
    if not any("template_fields" in base.members for base in holder.cls.mro):
        return ()
    if not state_of(holder.vm).version.surely_before(2, 3):
        return ()
    return _fields(holder.attrs.get("template_fields", holder.cls.lookup("template_fields")), None)[0]


def _fields(declared: Value, tabled: TabledClass | None) -> Fields:
    declared = [declared] if isinstance(declared, str) else declared
    if not isinstance(declared, list | tuple | set | frozenset):
        return (), True
    names = [name for name in declared if isinstance(name, str)]
    renamed = [name for name, field in tabled.signature.renames if field in names] if tabled else []
    return (*names, *renamed), len(names) < len(declared)


def templated_fields(task: Task) -> tuple[str, ...]:
    """Of an operator whose source is not there, every argument of its own is taken to be a template."""
    names, open_ended = declared_fields(task)
    if not open_ended:
        return names
    common = base_signature(task.vm).parameters
    return (*names, *(name for name in task.given if name not in common))


def template_endings(task: Task, if_unknown: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Those of the files whose text takes the place of their name in a templated field."""
    declared = task.attrs.get("template_ext", task.cls.lookup("template_ext"))
    endings = tuple(declared) if isinstance(declared, list | tuple | set) else (declared,)
    return endings if all(isinstance(ending, str) for ending in endings) else if_unknown
