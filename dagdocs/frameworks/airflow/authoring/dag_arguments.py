"""The arguments of `DAG()`: parameters, timetables, and the values that Airflow refuses."""

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import Maybe, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of


class Param(AirflowObject):
    @exposed("__init__")
    def construct(self, default: Value = None, description: Value = None, **schema: Value) -> None:
        self.attrs.update(value=default, description=description, schema=schema)


class Timetable(AirflowObject):
    args: Args = ()

    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        self.args = args
        self.attrs.update(kwargs)


def timetable_class(vm: Machine, name: str) -> Class:
    base = model_class(vm, Timetable)
    return base if name == "Timetable" else vm.once(("timetable", name), lambda: Class(name, [base]))


def check_names(vm: Machine, kwargs: dict[str, Value]) -> None:
    version = state_of(vm).version
    for name in (name for name, value in kwargs.items() if type(value) is not Maybe):
        if name in facts.DAG_REMOVED_IN_3 and version.surely_from(3):
            vm.complain(TypeError, f"Airflow 3's DAG() takes no argument '{name}'")
        elif name not in facts.DAG_PARAMETERS and not version.is_newer_than_known:
            vm.complain(TypeError, f"DAG() got an unexpected keyword argument '{name}'")
    if all(truth(vm, kwargs.get(name)) is True for name in ("schedule_interval", "schedule")):
        vm.complain(ValueError, "DAG() takes only one of 'schedule' and 'schedule_interval'")


def check_start_date(vm: Machine, attrs: dict[str, Value]) -> None:
    """Airflow 2.8 needs one for every schedule, and Airflow 3 only to catch up."""
    version, defaults = state_of(vm).version, attrs["default_args"]
    if "start_date" in defaults or attrs.get("start_date") is not None or not all(type(k) is str for k in defaults):
        return
    timed = isinstance(attrs.get("schedule"), str) and attrs["schedule"] not in ("@continuous", "")
    if timed and version.surely_from(2, 8) and (version.surely_before(3) or attrs.get("catchup") is True):
        vm.complain(ValueError, "this scheduled DAG needs a start_date")
