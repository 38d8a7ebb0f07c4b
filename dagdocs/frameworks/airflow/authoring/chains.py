"""`chain`, `chain_linear` and `cross_downstream`."""

from itertools import pairwise

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import first_maybe, items_of
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Maybe, Unknown, Value
from dagdocs.frameworks.airflow.authoring.facts import AirflowException
from dagdocs.frameworks.airflow.authoring.label import Label
from dagdocs.frameworks.airflow.authoring.linking import Linkable, for_linkable


def _members(value: Value) -> list[Value]:
    if type(value) is Maybe and isinstance(value.value, list | tuple):
        return [Maybe(item, value.cause, value.condition, value.repeated) for item in value.value]
    value = unwrap(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def _cross(vm: Machine, sources: list[Value], targets: list[Value]) -> None:
    dag = next((node.home for node in sources + targets if isinstance(node, Linkable)), None)
    for source in sources:
        for_linkable(vm, source, dag, lambda found: found.link("set_downstream", targets))


def chain(vm: Machine, *steps: Value) -> None:
    for before, after in pairwise(map(unwrap, steps)):
        if not (isinstance(before, list | tuple) and isinstance(after, list | tuple)):
            _cross(vm, _members(before), _members(after))
        elif (doubtful := first_maybe(vm, [*before, *after])) is not None:
            vm.add_doubt(doubtful.cause)
            _cross(vm, list(before), list(after))
        elif len(before) != len(after):
            vm.complain(
                AirflowException, f"chain() is given lists of {len(before)} and {len(after)} tasks side by side"
            )
        else:
            for source, target in zip(before, after, strict=True):
                _cross(vm, [source], _members(target))


def chain_linear(vm: Machine, *steps: Value) -> None:
    if any(isinstance(step, Label) for step in steps):
        vm.complain(ValueError, "chain_linear() takes no labels")
    if len(steps) < 2 and not any(isinstance(step, Unknown) for step in steps):
        vm.complain(ValueError, "chain_linear() needs at least two arguments")
    for before, after in pairwise(steps):
        _cross(vm, _members(before), _members(after))


def cross_downstream(vm: Machine, from_tasks: Value, to_tasks: Value) -> None:
    _cross(vm, items_of(vm, from_tasks), _members(to_tasks))
