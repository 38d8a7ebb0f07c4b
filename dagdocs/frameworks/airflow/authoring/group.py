"""`TaskGroup`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagdocs.evaluator.branches import exclusive
from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import REST, Text, Unknown, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.linking import Linkable
from dagdocs.frameworks.airflow.authoring.placement import checked_id, merged, place, stem
from dagdocs.frameworks.airflow.authoring.task import Task

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.chains import Label
    from dagdocs.frameworks.airflow.authoring.dag import Dag

_POSITIONAL = ("group_id", "prefix_group_id", "parent_group", "dag", "default_args", "tooltip")


class Group(Linkable):
    """A DAG's root is a group with an empty id."""

    guest_name = "TaskGroup"

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.id = self.label = ""
        self.hole: Unknown | None = None  # what its id depends on
        self.prefixes = True
        self.dag: Dag | None = None
        self.parent: Group | None = None
        self.children: list[Task | Group] = []
        self.dropped: list[Task] = []  # removed from the DAG, but still among Airflow's `children`
        self.guard = vm.guard
        self.mapped = False
        self.loop: Group | None = None  # the enclosing `.loop()` group, which may be this one
        self.gate: Task | None = None
        # What it was linked to before it had tasks: whether that is upstream, and where.
        self.linked_while_empty: list[tuple[Linkable, bool, CallSite]] = []
        self._fed_by: list[Task] = []

    @property
    def home(self) -> Dag | None:
        return self.dag

    @property
    def prefix_hole(self) -> Unknown | None:
        return self.hole if self.prefixes else None

    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        vm = self.vm
        kwargs = {name: sure(value) for name, value in (dict(zip(_POSITIONAL, args, strict=False)) | kwargs).items()}
        own_defaults = kwargs.get("default_args")
        placement = place(vm, kwargs, "parent_group")
        self.parent = placement.group
        self.dag = placement.dag or (self.parent.dag if self.parent else None)
        if self.dag is None or self.parent is None:
            self.state.lacks_dag(vm, "a TaskGroup can only be used inside a DAG")
            return
        self.attrs.update(kwargs, default_args=merged(vm, [self.parent.attrs.get("default_args"), own_defaults]))
        self.loop = self.parent.loop
        prefixes = truth(vm, kwargs.get("prefix_group_id", True))
        self.prefixes = prefixes is not False
        if isinstance(prefixes, Unknown):
            self.dag.add_doubt(prefixes.cause, "The ids in a group are uncertain")
        unseen_base = self.cls.unseen if self.has_unseen_base else None
        if unseen_base is not None:
            self.dag.add_doubt(unseen_base.cause, f"The group's class `{self.name}` may add tasks")
        renumber = truth(vm, kwargs.get("add_suffix_on_collision", False)) is not False
        self._register(self.dag, self.parent, kwargs.get("group_id", kwargs.get(REST, unseen_base)), renumber)

    def initialised(self) -> None:
        if not (self.id or self.state.likely_dag_calls):
            self.never_constructed()

    def _register(self, dag: Dag, parent: Group, name: Value, renumber: bool) -> None:
        version = self.state.version
        is_checked = version.surely_from(3) or (self.prefixes and not version.surely_before(2, 2))
        self.label = checked_id(self.vm, name, facts.GROUP_KEY if is_checked else facts.ANY_KEY, "group")
        self.hole = name if isinstance(name, Unknown) else parent.prefix_hole
        wanted = parent.child_id(self.label)
        # Since 2.3, Airflow 2 looks for the id without its parent's prefix.
        unprefixed = version.major == 2 and (version.surely_from(2, 3) or self._is_taken(dag, self.label))
        probe = self.label if unprefixed else wanted
        if renumber and self._is_taken(dag, probe):
            self.label = stem(self.label) + dag.next_suffix(probe)
        self.id = parent.child_id(self.label)
        if self.hole is None and self.vm.guard is None and self._is_taken(dag, self.id):
            self.vm.complain(facts.DuplicateTaskIdFound, f"the group id '{self.id}' is already used in this DAG")
        dag.groups.setdefault(self.id, self)
        dag.reserve(self.id)
        parent.children.append(self)
        self.attrs["group_id"] = self.id if self.hole is None else Text(self.id, self.hole)

    def _is_taken(self, dag: Dag, name: str) -> bool:
        taken = dag.groups.get(name) or dag.tasks.get(name)
        return taken is not None and not exclusive(taken.guard, self.guard)

    def child_id(self, label: str) -> str:
        return f"{self.id}.{label}" if self.id and self.prefixes else label

    def tasks(self) -> Iterator[Task]:
        for child in self.children:
            yield from child.tasks() if isinstance(child, Group) else [child]

    def lacks(self, name: str) -> bool:
        return name in ("__call__", "output") and self.is_as_released

    def ends(self, leaves: bool) -> list[Task]:
        tasks = list(self.tasks())
        inside = {task.id for task in tasks}
        found = [task for task in tasks if not any(other.id in inside for other in task.neighbours(not leaves))]
        return [work for task in found for work in _last_work(task, inside)] if leaves else found

    def related(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        if not self.children and self.vm.guard is self.guard:
            self.linked_while_empty.append((other, upstream, self.vm.site))
        if upstream and not isinstance(other, Group):
            self._fed_by += other.ends(leaves=False)

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        """A label between a group and anything else goes to the group's junction, which is no edge."""
        own = self.ends(leaves=not upstream)
        if not own and not upstream and self.state.version.major >= 3:
            own = self._substitute_leaves()
        self.related(other, upstream, label)
        for task in own:
            task.relate(other, upstream, None)

    def _substitute_leaves(self) -> list[Task]:
        """What Airflow 3 links in place of an empty group's leaves."""
        if self._fed_by or self.parent is None:
            return self._fed_by
        return self.parent.ends(leaves=True) or self.parent._substitute_leaves()

    @exposed("__enter__")
    def enter(self) -> Group:
        self.state.open_groups.append(self)
        return self

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        self.state.open_groups.pop()

    @exposed()
    def add(self, task: Value) -> Value:
        """Moves a task into the group, with the id that it has."""
        for member in task.tasks if hasattr(task, "key") else [task]:
            if member.group is not None and member in member.group.children:
                member.group.children.remove(member)
            member.group = self
            self.children.append(member)
        return task

    @exposed("_remove")
    def forget(self, task: Value) -> None:
        """The task stays in the DAG until that is told too."""

    @exposed("__iter__", "iter_tasks")
    def iterate(self) -> list[Task]:
        return list(self.tasks())

    @exposed()
    def get_roots(self) -> list[Task]:
        return self.ends(leaves=False)

    @exposed()
    def get_leaves(self) -> list[Task]:
        return self.ends(leaves=True)

    @exposed("children", computed=True)
    def children_by_id(self) -> dict[str, Value]:
        return {child.id: child for child in (*self.children, *self.dropped)}

    @exposed("get_child_by_label", "__getitem__")
    def child(self, label: Value) -> Value:
        found = None if isinstance(label, Unknown) else self.children_by_id().get(self.child_id(unwrap(label)))
        return found or self.vm.unknown("a group's child is looked up by a name that it is not seen to have")

    @exposed("child_id")
    def id_of_child(self, label: Value) -> Value:
        hole = label if isinstance(label, Unknown) else self.prefix_hole
        text = self.child_id(label.shown if isinstance(label, Unknown) else unwrap(label))
        return text if hole is None else Text(text, hole)

    @exposed()
    def has_task(self, task: Task) -> bool:
        return any(member is task for member in self.tasks())

    @exposed("group_id", "node_id", computed=True)
    def full_id(self) -> Value:
        return self.attrs.get("group_id")

    @exposed("label", "_group_id", computed=True)
    def short_id(self) -> Value:
        return self.label if self.hole is None else Text(self.label, self.hole)

    @exposed("dag", computed=True)
    def dag_of(self) -> Value:
        return self.dag

    @exposed(computed=True)
    def dag_id(self) -> Value:
        return self.dag and self.dag.attrs["dag_id"]

    @exposed("parent_group", "task_group", computed=True)
    def parent_of(self) -> Value:
        return self.parent

    @exposed(computed=True)
    def is_root(self) -> bool:
        return not self.id


def _last_work(task: Task, inside: set[str]) -> Iterator[Task]:
    """A teardown is never a leaf: the work that ends in it is."""
    if not task.is_teardown:
        yield task
        return
    for before in task.neighbours(upstream=True):
        if before.id not in inside or before.is_setup:
            continue
        after = (other for other in before.neighbours(upstream=False) if other.id in inside)
        if before.is_teardown or all(other.is_teardown for other in after):
            yield from _last_work(before, inside)
