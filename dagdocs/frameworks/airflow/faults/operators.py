"""Mistakes in the repository's own operator classes."""

from collections.abc import Iterator

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.values import MISSING
from dagdocs.frameworks.airflow.authoring.signatures import declared_fields
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.faults.calls import misfit, returns_nothing
from dagdocs.frameworks.airflow.faults.suspect import Suspect
from dagdocs.model import Finding

RULE = "broken-operator"

# The bases that only leave a method for a subclass to write, and those that it may write instead.
_ABSTRACT = {
    "BaseOperator": ("execute",),
    "BaseSensorOperator": ("poke", "execute"),
    "BaseBranchOperator": ("choose_branch", "execute"),
}


def check(suspect: Suspect) -> Iterator[Finding]:
    reported: set[tuple[Class, str]] = set()
    for task in suspect.dag.tasks.values():
        if not (task.cls.library or suspect.vm.doubts):
            for fault, remedy in _faults(task):
                if (task.cls, fault) not in reported:
                    reported.add((task.cls, fault))
                    yield suspect.warning(RULE, task, f"The operator `{task.cls.name}` {fault}.", remedy)


def _faults(task: Task) -> Iterator[tuple[str, str]]:
    cls, signature = task.cls, task.traits.signature
    if type(own_id := task.attrs.get("task_id")) is str and own_id == task.label != task.id:
        yield "sets `task_id` again, which drops its group's prefix", "Leave `self.task_id` to the base class."
    if found := misfit(task.vm, cls.lookup("execute"), [task], {"context": None}):
        yield f"does not take the call that Airflow makes: {found[1]}", "Define `execute(self, context)`."
    if type(endings := cls.lookup("template_ext")) is str and endings:
        yield "has a text as `template_ext`, so each of its letters counts as an ending", "Make it a tuple."
    if signature is None or any(base.library and base.host_class is not Task for base in cls.mro[:-1]):
        return  # code that cannot be seen may provide the rest
    methods = _ABSTRACT.get(signature.name, ())
    is_skipped = task.attrs.get("start_from_trigger", cls.lookup("start_from_trigger")) is not MISSING
    if methods and not is_skipped and all(cls.lookup(name) is MISSING and name not in task.attrs for name in methods):
        yield f"has no `{methods[0]}` method, so its tasks fail", f"Define `{methods[0]}(self, context)`."
    poke, has_execute = cls.lookup("poke"), cls.lookup("execute") is not MISSING
    if "poke" in methods and type(poke) is Function and not (has_execute or poke.attrs) and returns_nothing(poke):
        yield "returns nothing from `poke`, so its tasks wait until they time out", "Return `True` when it is done."
    if task.mapped or cls.lookup("__getattr__") is not MISSING:
        return
    for field in declared_fields(task)[0]:
        is_set = field in task.attrs or cls.lookup(field) is not MISSING
        is_inherited = field in signature.parameters or field in signature.template_fields
        is_own = methods or field in (task.traits.parameters or ())  # any other base may set it
        if is_own and not (is_set or is_inherited):
            fault = f"lists `{field}` in `template_fields`, but has no such attribute, so its tasks fail"
            yield fault, f"Set `self.{field}` in `__init__`, or list the attribute's own name."
