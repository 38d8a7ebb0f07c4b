"""`@task_group`."""

from __future__ import annotations

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.models import new
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.values import OneOf, Value, join
from dagdocs.frameworks.airflow.api.decorated import Decorated
from dagdocs.frameworks.airflow.api.group import Group
from dagdocs.frameworks.airflow.api.operators import operator_class
from dagdocs.frameworks.airflow.api.outputs import Output, for_sources
from dagdocs.frameworks.airflow.api.placement import place
from dagdocs.frameworks.airflow.api.task import Task
from dagdocs.frameworks.airflow.api.taskflow import with_unique_id


class GroupFunction(Decorated):
    methods = ("override", "partial", "expand", "expand_kwargs", "loop")

    def _open(self, vm: Machine) -> Group:
        doc = find_attribute(vm, self.function, "__doc__", None)
        options = {"group_id": self.own_name, "tooltip": doc, **self.options, "add_suffix_on_collision": True}
        group = new(vm, Group)
        group.construct(**options)
        return group

    def _fill(self, vm: Machine, group: Group, args: Args, kwargs: Keywords) -> Value:
        group.enter()
        try:
            return call(vm, self.function, args, self.fixed | kwargs)
        finally:
            group.leave()

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        group = self._open(vm)
        return _or_group(vm, self._fill(vm, group, args, kwargs), group)

    def expand(self, vm: Machine, /, **mapped: Value) -> Value:
        """Each mapped argument, and every root, depends on all that the group is mapped over."""
        group = self._open(vm)
        group.mapped = True
        argument = new(vm, Output)
        argument.tasks = []
        for_sources(vm, mapped, argument.tasks.append)
        result = self._fill(vm, group, (), dict.fromkeys(mapped, argument))
        for_sources(vm, mapped, lambda source: group.relate(source, True, None))
        return _or_group(vm, result, group)

    def expand_kwargs(self, vm: Machine, kwargs: Value) -> Value:
        return self.expand(vm, **{name: kwargs for name in self.parameters if name not in self.fixed})

    def loop(self, vm: Machine, *, max_iterations: Value, until: Value = None) -> Group:
        group = self._open(vm)
        group.loop = group
        self._fill(vm, group, (), {})
        last = group.ends(leaves=True)
        if len({task.id for task in last}) != 1 and all(task.guard is None for task in last):
            vm.complain(ValueError, "a loop's body must end in exactly one task")
        name = until.name if isinstance(until, Function) and until.name.isidentifier() else "__loop_gate"
        placement = place(vm, {"task_group": group})
        gate = Task(vm, operator_class(vm, "airflow.LoopGateOperator"))
        gate.settle(placement, {"task_id": with_unique_id(vm, placement, name), "until": until})
        gate.set_upstream(last)
        group.gate = gate
        for task in list(group.tasks()):
            for after in task.neighbours(upstream=False):
                if group.dag and task.seen_from(after) is not task:
                    group.dag.disconnect(task.id, after.id)
                    group.dag.connect(gate, after)
        return group


def _or_group(vm: Machine, result: Value, group: Group) -> Value:
    if type(result) is OneOf:
        return join([group if option is None else option for option in result.options], result.cause)
    return group if result is None else result


def _task_group(vm: Machine, first: Value = None, /, **options: Value) -> Value:
    """Airflow ignores a positional id."""
    if isinstance(first, Object) and not options:
        return GroupFunction(vm, first, options)
    return Native(lambda vm, function: GroupFunction(vm, function, options), "task_group", effects=True)


TASK_GROUP = Native(_task_group, "task_group", effects=True)
