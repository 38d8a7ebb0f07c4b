"""The arguments of `DAG()`: its `params`, and timetables."""

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import certain, entries_of, make_dict
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, call
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.frameworks.airflow.authoring.dag_demands import check_timetable
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.state import AirflowObject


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
        if self.cls.library:
            check_timetable(self.vm, self.name, args, kwargs)


def timetable_class(vm: Machine, name: str) -> Class:
    base = model_class(vm, Timetable)
    return base if name == "Timetable" else vm.once(("timetable", name), lambda: Class(name, [base]))
