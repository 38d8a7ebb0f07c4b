"""`@dag`."""

from __future__ import annotations

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import model_class, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, call
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag import Dag, DagParam
from dagdocs.frameworks.airflow.authoring.decorators import DecoratedFunction
from dagdocs.frameworks.airflow.authoring.placement import merged
from dagdocs.frameworks.airflow.authoring.state import state_of


class DagFactory(DecoratedFunction):
    def __init__(self, vm: Machine, function: Value, args: Args, options: Keywords) -> None:
        super().__init__(vm, function, dict(zip(facts.DAG_POSITIONAL, args, strict=False)) | options)
        self.site = vm.site
        self.called = False
        self.is_bare = False  # the decorator has no parentheses
        state_of(vm).factories.append(self)

    @property
    def dag_id(self) -> Value:
        given = self.options.get("dag_id")
        return self.own_name if given is None or (isinstance(given, str) and not given) else given

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        self.called = True
        line = vm.frame.line
        if self.site.place.file == vm.frame.file:
            vm.frame.line = self.site.place.line
        if self.is_bare and state_of(vm).version.surely_before(3):
            vm.complain(TypeError, "before Airflow 3, @dag needs parentheses")
        dag = call(vm, model_class(vm, Dag), (), self.options | {"dag_id": self.dag_id})
        vm.frame.line = line
        if dag.attrs.get("doc_md") is None:
            dag.attrs["doc_md"] = find_attribute(vm, self.function, "__doc__", None)
        given = self._parameters(vm, args, kwargs)
        if given is not None:
            dag.attrs["params"] = merged(vm, [dag.attrs.get("params"), given])
            args, kwargs = (), {name: new(vm, DagParam) for name in given}
        dag.enter()
        try:
            call(vm, self.function, args, kwargs)
        finally:
            dag.leave()
        return dag

    def _parameters(self, vm: Machine, args: Args, kwargs: Keywords) -> Keywords | None:
        function = self.function
        while isinstance(function, Function) and "__wrapped__" in function.attrs:
            function = function.attrs["__wrapped__"]
        if not isinstance(function, Function):
            return None
        bound = function.bind_arguments(vm, args, kwargs)
        return {name: bound[name] for name in function.parameters}


def _dag(vm: Machine, /, *args: Value, **options: Value) -> Value:
    if args and isinstance(args[0], Function):
        factory = DagFactory(vm, args[0], (), options)
        factory.is_bare = True
        return factory
    return Native(lambda vm, function: DagFactory(vm, function, args, options), "dag", effects=True)


DAG = Native(_dag, "dag", effects=True)
