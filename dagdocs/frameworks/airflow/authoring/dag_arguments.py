"""The arguments of `DAG()`: parameters, timetables, and the values that Airflow refuses."""

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import certain, entries_of, make_dict
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import Maybe, Unknown, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of


class Param(AirflowObject):
    @exposed("__init__")
    def construct(self, default: Value = None, description: Value = None, **schema: Value) -> None:
        self.attrs.update(value=default, description=description, schema=schema)


class Params(AirflowObject):
    """`dag.params` or `task.params`: a dict in which a `Param` is looked up as its value."""

    guest_name = "ParamsDict"
    inherited: Value = None  # a task also has those of its DAG

    def _entry(self, key: Value, *default: Value) -> Value:
        entries = make_dict(self.vm, [*entries_of(self.vm, self.inherited or {}), *self.payload.items()])
        return call(self.vm, TYPES[dict].lookup("get" if default else "__getitem__"), [entries, key, *default])

    @exposed("__getitem__")
    def value(self, key: Value, *default: Value) -> Value:
        found = self._entry(key, *default)
        return found.attrs.get("value") if isinstance(found, Param) else found

    @exposed()
    def get(self, key: Value, default: Value = None) -> Value:
        return self.value(key, default)

    @exposed()
    def get_param(self, key: Value) -> Value:
        if isinstance(found := self._entry(key), Param | Unknown):
            return found
        param = new(self.vm, Param)
        param.construct(found)
        return param

    @exposed()
    def dump(self) -> Value:
        return {key: self.value(key) for key in certain(self.vm, self.payload)}


def params_of(holder: AirflowObject, inherited: Value = None) -> Value:
    if holder.attrs.get("params") is None:
        holder.attrs["params"] = {}
    if not isinstance(given := unwrap(holder.attrs["params"]), dict):
        return given
    params = Params(holder.vm, model_class(holder.vm, Params, "ParamsDict", [TYPES[dict]]))
    params.payload, params.inherited = given, inherited
    return params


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
