"""Assets and datasets, conditions on them, and `@asset`."""

from __future__ import annotations

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import exposed, model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.values import REST, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.dag_demands import check_asset
from dagdocs.frameworks.airflow.authoring.decorators import TaskFunction
from dagdocs.frameworks.airflow.authoring.operators import operator_class
from dagdocs.frameworks.airflow.authoring.state import AirflowObject
from dagdocs.frameworks.airflow.uris import normalised

DERIVED = "<derived>"  # marks an asset whose URI the repository does not spell out


class Condition(AirflowObject):
    """`AssetAll` or `AssetAny`, and the base of all that `&` and `|` work on."""

    needs = "all"
    parts: Args = ()

    @staticmethod
    def of(vm: Machine, needs: str, parts: Args) -> Condition:
        condition = new(vm, Condition)
        condition.needs, condition.parts = needs, parts
        return condition

    @exposed("__and__", "__rand__")
    def both(self, other: Value) -> Condition:
        return Condition.of(self.vm, "all", [self, other])

    @exposed("__or__", "__ror__")
    def either(self, other: Value) -> Condition:
        return Condition.of(self.vm, "any", [self, other])


class Asset(Condition):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        self.attrs.update(zip(("name", "uri"), args, strict=False), **kwargs)
        name, uri = self.attrs.get("name"), self.attrs.get("uri")
        if self.cls.library and not isinstance(self, AssetAlias) and REST not in kwargs:
            check_asset(self.vm, {key: self.attrs[key] for key in ("name", "uri") if key in self.attrs})
        name, uri = uri if name is None else name, name if uri is None else uri
        if isinstance(uri, str) and self.state.version.surely_from(3):  # the name stays as written, and must match too
            uri = normalised(uri)
        self.attrs.update(name=name, uri=uri)

    @exposed("__eq__")
    def equals(self, other: Value) -> Value:
        return isinstance(other, Asset) and all(self.attrs.get(k) == other.attrs.get(k) for k in ("name", "uri"))

    @exposed("__hash__")
    def hashed(self) -> int:
        return hash(self.attrs.get("uri"))


class Dataset(Asset):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        super().construct(*args[:1], **kwargs)


class AssetAlias(Asset):
    pass


def asset_class(vm: Machine) -> Class:
    cls = model_class(vm, Asset)
    cls.members["ref"] = Native(_reference, "ref")
    return cls


def _reference(vm: Machine, **name_or_uri: Value) -> Asset:
    reference = new(vm, Asset)
    reference.attrs.update(name_or_uri)
    return reference


class AssetDecorator(Object):
    name = "asset"

    def attribute(self, vm: Machine, name: str) -> Value:
        return self if name == "multi" else super().attribute(vm, name)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return Native(lambda vm, function: _define(vm, function, kwargs), "asset", effects=True)


def _define(vm: Machine, function: Value, options: Keywords) -> Condition:
    """A DAG with one task, which produces the asset."""
    function_name = find_attribute(vm, function, "__name__")
    name = options.get("name") or function_name
    own: Keywords = {key: options[key] for key in ("uri", "watchers") if key in options}
    outlets = options.get("outlets") or [call(vm, asset_class(vm), (), {"name": name, **own})]
    arguments = {key: value for key, value in options.items() if key in facts.DAG_PARAMETERS}
    dag = call(vm, model_class(vm, Dag), (), arguments | {"dag_id": options.get("dag_id") or name, "catchup": False})
    dag.enter()
    if isinstance(function, TaskFunction):
        call(vm, function.override(vm, outlets=outlets))
    else:
        needed = (
            [p for p in function.parameters if p not in function.defaults] if isinstance(function, Function) else []
        )
        inlets = [_reference(vm, name=p) for p in needed if p not in ("self", "context", "outlet_events")]
        task = {"task_id": function_name, "python_callable": function, "inlets": inlets, "outlets": outlets}
        call(vm, operator_class(vm, "airflow._AssetMainOperator"), (), task)
    dag.leave()
    return Condition.of(vm, "all", outlets) if "outlets" in options else outlets[0]
