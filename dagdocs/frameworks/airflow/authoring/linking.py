"""What can stand on either side of `>>`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagdocs.evaluator.branches import each, if_present
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object, call
from dagdocs.evaluator.values import Maybe, OneOf, Unknown, Value
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from dagdocs.frameworks.airflow.authoring.chains import Label
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.task import Task


class Linkable(AirflowObject):
    is_task = False

    @property
    def home(self) -> Dag | None:
        """The DAG that it belongs to."""
        return None

    def ends(self, leaves: bool) -> list[Task]:
        """The tasks from which an edge leaves it, or else those at which one enters it."""
        raise NotImplementedError

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        """Make `other` its upstream, or else its downstream."""
        raise NotImplementedError

    def related(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        """Told that `other` is about to make itself this one's upstream, or else its downstream."""

    def relate_all(self, others: Value, upstream: bool, label: Value = None) -> None:
        others = unwrap(others)
        is_many = isinstance(others, list | tuple) or (isinstance(others, set) and self.state.version.may_be_1)
        for other in others if is_many else [others]:
            for_linkable(self.vm, other, self.home, lambda found: self.relate(found, upstream, label))

    @exposed()
    def set_upstream(self, task_or_task_list: Value, edge_modifier: Value = None) -> None:
        self.relate_all(task_or_task_list, True, edge_modifier)

    @exposed()
    def set_downstream(self, task_or_task_list: Value, edge_modifier: Value = None) -> None:
        self.relate_all(task_or_task_list, False, edge_modifier)

    def link(self, method: str, other: Value) -> None:
        """Call `set_upstream` or `set_downstream`, which a subclass may override."""
        if self.cls.library:
            self.relate_all(other, method == "set_upstream")
        else:
            call(self.vm, self.attribute(self.vm, method), [other])

    @exposed("__rshift__")
    def shift_right(self, other: Value) -> Value:
        self.link("set_downstream", other)
        return other

    @exposed("__lshift__")
    def shift_left(self, other: Value) -> Value:
        self.link("set_upstream", other)
        return other

    @exposed("__rrshift__")
    def shifted_right(self, other: Value) -> Value:
        self.link("set_upstream", other)
        return self

    @exposed("__rlshift__")
    def shifted_left(self, other: Value) -> Value:
        self.link("set_downstream", other)
        return self

    @exposed(computed=True)
    def roots(self) -> list[Task]:
        return self.ends(leaves=False)

    @exposed(computed=True)
    def leaves(self) -> list[Task]:
        return self.ends(leaves=True)


class Composite(Linkable):
    """The base of the repository's own classes that stand in dependencies: they say what their ends are."""

    guest_name = "DependencyMixin"

    @property
    def home(self) -> Dag | None:
        return self.state.dag

    def ends(self, leaves: bool) -> list[Task]:
        found: list[Task] = []
        for end in items_of(self.vm, self.attribute(self.vm, "leaves" if leaves else "roots")):
            for_linkable(self.vm, end, self.home, lambda node: found.extend(node.ends(leaves)))
        return found

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        self.link("set_upstream" if upstream else "set_downstream", other)


def for_linkable(vm: Machine, value: Value, dag: Dag | None, use: Callable[[Linkable], None]) -> None:
    """Use what a value may be. An unknown is drawn as a placeholder in `dag`."""
    if isinstance(value, Linkable):
        use(value)
    elif type(value) is OneOf:
        each(vm, value, lambda option: _for_option(vm, option, dag, use))
    elif type(value) is Maybe:
        if_present(vm, value, lambda: for_linkable(vm, value.value, dag, use))
    elif isinstance(value, Unknown):
        if dag := dag or state_of(vm).dag:
            use(dag.placeholder(value))
        else:
            vm.add_doubt(value.cause)
    elif isinstance(value, Object) and _may_be_linkable(value):
        for_linkable(vm, vm.unknown(f"dagdocs does not model a `{value.name}` in a dependency"), dag, use)
    else:
        name = value.name if isinstance(value, Object) else type(value).__name__
        vm.complain(TypeError, f"a dependency needs a task, a task's output or a group, not '{name}'")


def _for_option(vm: Machine, option: Value, dag: Dag | None, use: Callable[[Linkable], None]) -> None:
    for item in option if isinstance(option, list | tuple) else [option]:
        for_linkable(vm, item, dag, use)


def _may_be_linkable(value: Object) -> bool:
    cls = getattr(value, "cls", None)
    if cls is None or isinstance(value, AirflowObject):
        return False
    return cls.unseen is not None or any("roots" in base.members for base in cls.mro)
