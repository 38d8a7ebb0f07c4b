"""Classes that only hold their arguments: parameters and timetables."""

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.models import exposed, model_class
from dagdocs.evaluator.objects import Args
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.api.state import Model


class Param(Model):
    @exposed("__init__")
    def construct(self, default: Value = None, description: Value = None, **schema: Value) -> None:
        self.attrs.update(value=default, description=description, schema=schema)


class Timetable(Model):
    args: Args = ()

    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        self.args = args
        self.attrs.update(kwargs)


def timetable_class(vm: Machine, name: str) -> Class:
    base = model_class(vm, Timetable)
    return base if name == "Timetable" else vm.once(("timetable", name), lambda: Class(name, [base]))
