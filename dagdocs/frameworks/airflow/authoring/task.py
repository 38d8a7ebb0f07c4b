"""An operator instance: a node of the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagdocs.evaluator.branches import each
from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.host_classes import exposed, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import MISSING, REST, Maybe, OneOf, Set, Text, Unknown, Value, join
from dagdocs.evaluator.watched import Watched
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag_arguments import params_of
from dagdocs.frameworks.airflow.authoring.linking import Linkable, for_linkable
from dagdocs.frameworks.airflow.authoring.outputs import Output, link_outputs
from dagdocs.frameworks.airflow.authoring.placement import Placement, checked_id, place
from dagdocs.frameworks.airflow.authoring.setups import Block
from dagdocs.frameworks.airflow.authoring.signatures import (
    TabledClass,
    applied_defaults,
    check_arguments,
    templated_fields,
    traits_of,
)
from dagdocs.frameworks.airflow.authoring.task_demands import check_task

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.chains import Label
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.group import Group

_CALLBACKS = {f"on_{event}_callback" for event in ("execute", "failure", "retry", "skipped", "success")}
_UNSET = {
    "owner": "airflow",
    "retries": 0,
    "trigger_rule": "all_success",
    "pool": "default_pool",
    "is_setup": False,
    "is_teardown": False,
}


class Task(Linkable):
    """Its arguments are its attributes, as in most operators."""

    guest_name = "BaseOperator"
    is_task = True

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.traits = traits_of(vm, cls)
        self.attrs.inherited = self._unset
        self.id = ""
        self.label = ""  # the id without its group's prefix
        self.hole: Unknown | None = None  # what its id depends on
        self.dag: Dag | None = None
        self.group: Group | None = None
        self.guard = vm.guard
        self.site = vm.site
        self.mapped = False
        self.mapped_over: tuple[str, ...] = ()  # the names of the arguments, or of its function's
        self.is_placeholder = False
        self.ready = False  # the outermost `__init__` has returned
        self.given: dict[str, Value] = {}  # what reached the library's `__init__`
        self.reached: Class | None = None  # the class of the table whose `__init__` was called
        self.inherited: dict[str, Value] = {}

    @property
    def home(self) -> Dag | None:
        return self.dag

    @property
    def _origin(self) -> str:
        return (self.cls.unseen is not None and self.cls.unseen.dotted) or ""

    @property
    def is_assumed(self) -> bool:
        """Whether unseen code may give it another id: it is a private library's, or is only taken for a task."""
        if self.state.table.signature(self._origin):
            return False
        is_private = self.cls.unseen is not None and self.cls.unseen.cause.kind == "unseen"
        return self.has_unseen_base and (is_private or not self._origin.endswith(facts.OPERATOR_ENDINGS))

    def _unset(self, name: str) -> Value:
        """What an attribute is on the paths where no code sets it."""
        member = self.cls.lookup(name)
        return _UNSET.get(name, MISSING) if member is MISSING else member

    def lacks(self, name: str) -> bool:
        is_missing = name in facts.OF_DATA or name in ("__getitem__", "expand", "expand_kwargs")
        return is_missing and self.traits.signature is not None and not self.is_placeholder

    def is_surely_no(self, cls: Class) -> bool:
        """A mapped task is no instance of its operator's class."""
        if self.is_placeholder or self.traits.signature is None:
            return False
        if not isinstance(cls, TabledClass):
            return self.mapped and cls.name == self.guest_name
        return self.mapped or cls.signature.classes[0] not in self.traits.classes

    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        if args and self.has_unseen_base and not self._origin.startswith("airflow."):
            self.vm.add_doubt(self.vm.cause(f"`{self.name}` takes positional arguments, which no operator does"))
        elif args:
            self.vm.complain(facts.AirflowException, "an operator takes keyword arguments only")
        if args:
            kwargs.setdefault("task_id", args[0])
        placement = place(self.vm, kwargs)
        check_arguments(self, kwargs, placement)
        self.settle(placement, kwargs)

    def settle(self, placement: Placement, kwargs: dict[str, Value]) -> None:
        """Take the arguments, and join the DAG."""
        self.inherited = applied_defaults(self, placement.defaults, kwargs)
        unknown_rest = kwargs.pop(REST, placement.unknown_defaults)
        self.given = self.inherited | kwargs
        for name, value in self.given.items():
            if name in kwargs or name not in self.attrs:
                self.attrs[name] = join([value.value, _UNSET.get(name)], value.cause) if type(value) is Maybe else value
        if unknown_rest is not None:
            self.has_unknown_arguments = True
            for name in ("owner", "retries", "on_failure_callback"):
                self.attrs.setdefault(name, unknown_rest.derive())
        task_id = self.given.get("task_id", MISSING)
        if task_id is MISSING and unknown_rest is not None:
            task_id = unknown_rest
        elif task_id is MISSING:
            task_id = self.vm.unknown(f"`{self.name}` chooses its own task id")
        self._join(placement.dag, placement.group, task_id.value if type(task_id) is Maybe else task_id)
        check_task(self, is_whole=unknown_rest is None)

    def _join(self, dag: Dag | None, group: Group | None, task_id: Value) -> None:
        self.label = checked_id(self.vm, task_id, facts.KEY, "task")
        self.id = group.child_id(self.label) if group else self.label
        if isinstance(task_id, Unknown):
            self.hole = task_id
        else:
            self.hole = group.prefix_hole if group else None
        self.group = group
        self.attrs["task_id"] = self.id if self.hole is None else Text(self.id, self.hole)
        if dag:
            dag.receive(self)
        elif group:
            group.children.append(self)  # it joins the group's DAG only if it is linked to one of its tasks
        if dag is None:
            self.state.made_outside.append(self)
        if self.state.open_blocks and not self.mapped:
            self.state.open_blocks[-1].members.append(self)

    def become_placeholder(self, dag: Dag, unknown: Unknown) -> None:
        self.is_placeholder = self.ready = True
        self._join(dag, dag.current_group(), unknown)

    def initialised(self) -> None:
        self.ready = True
        if not self.id:
            self.never_constructed()
        for name in templated_fields(self):
            if type(value := self.attrs.get(name)) not in ATOMS:
                link_outputs(self, value, name)

    def attribute(self, vm: Machine, name: str) -> Value:
        if name == "params" and self.cls.lookup(name) is MISSING:
            return params_of(self, self.dag and self.dag.attrs.get("params"))
        if name in _CALLBACKS and self.ready and self.state.version.major >= 3 and not self.mapped:
            return self._callbacks(name)
        if name not in self.attrs and self.cls.lookup(name) is MISSING:
            if name in ("inlets", "outlets"):
                return self.attrs.setdefault(name, [])
            if name in _UNSET or name.startswith(("on_", "doc_")):
                return _UNSET.get(name)
        if type(given := self.given.get(name)) is dict and self.has_unseen_base:
            vm.open_dicts[id(given)] = vm.cause(f"`{self.name}` may add to its `{name}`", kind="unseen")
        return super().attribute(vm, name)

    def _callbacks(self, name: str) -> Value:
        """Airflow 3 makes a list of what the constructor is given."""
        value = self.attrs.get(name)
        if value is self.given.get(name) and not isinstance(value, list | Unknown):
            self.attrs[name] = [] if value is None else list(value) if isinstance(value, tuple | set) else [value]
        return self.attrs.get(name)

    def assign_plainly(self, name: str, value: Value) -> None:
        if name == "dag":
            if type(value) is OneOf:
                each(self.vm, value, self._move)
            elif value is not None:
                self._move(value)
            return
        if name in ("downstream_task_ids", "_downstream_task_ids"):
            self._set_targets(value)
            return
        super().assign_plainly(name, value)
        self.inherited.pop(name, None)
        if name == "task_id" and self.id and self.dag and not (isinstance(unwrap(value), str) and value == self.id):
            self.dag.add_doubt(self.vm.cause("a task's id is changed after the task is made"), "An id is uncertain")
        if self.ready and name in templated_fields(self):
            link_outputs(self, value, name)

    def _move(self, dag: Value) -> None:
        if isinstance(dag, Unknown):
            self.vm.add_doubt(dag.cause)
        elif self.id:
            dag.add_later(self)

    def ends(self, leaves: bool) -> list[Task]:
        return [self]

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        other.related(self, not upstream, label)
        for task in other.ends(leaves=upstream):
            if (dag := self._shared_dag(task)) is not None:
                dag.connect(task if upstream else self, self if upstream else task, label)

    def _shared_dag(self, other: Task) -> Dag | None:
        dag = self.dag or other.dag
        if dag is None or (other.dag or dag) is not dag:
            if not self.vm.guard:
                where = "in no DAG" if dag is None else "in different DAGs"
                self.state.lacks_dag(self.vm, f"tasks '{self.id}' and '{other.id}' are linked, but are {where}")
            return None
        for task in (self, other):
            if task.dag is None:
                dag.add_later(task)
        return dag

    def seen_from(self, target: Task) -> Task:
        """The source of an edge to `target`. One that leaves a loop starts at the loop's gate."""
        loop = self.group and self.group.loop
        target_loop = target.group and target.group.loop
        return loop.gate if loop and loop.gate and loop is not target_loop else self

    def neighbours(self, upstream: bool) -> list[Task]:
        if self.dag is None:
            return []
        return [self.dag.tasks[name] for name in (self.dag.upstream if upstream else self.dag.downstream)[self.id]]

    @property
    def is_setup(self) -> bool:
        return self.attrs.get("is_setup") is True

    @property
    def is_teardown(self) -> bool:
        return self.attrs.get("is_teardown") is True

    @exposed()
    def as_setup(self) -> Task:
        self.attrs["is_setup"] = True
        return self

    @exposed()
    def as_teardown(self, *, setups: Value = None, on_failure_fail_dagrun: Value = None) -> Task:
        self.attrs.update(is_teardown=True, trigger_rule="all_done_setup_success")
        self.inherited.pop("trigger_rule", None)
        if isinstance(setups, Linkable):
            self._tear_down(setups)
        elif setups is not None:
            for setup in items_of(self.vm, setups):
                for_linkable(self.vm, setup, self.dag, self._tear_down)
        return self

    def _tear_down(self, setup: Linkable) -> None:
        for task in setup.ends(leaves=True):
            self.relate(task.as_setup(), True, None)

    @exposed("__enter__")
    def enter(self) -> Block:
        return new(self.vm, Block).open([self])

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        self.state.open_blocks[-1].close()

    @exposed("__or__")
    def pipe(self, other: Value) -> Value:
        """Lineage: the outlets become the inlets of `other`, which is no dependency."""
        return self

    @exposed("__gt__")
    def point(self, other: Value) -> Value:
        """Lineage too: only an asset may follow. Airflow 1 compares the ids."""
        if isinstance(other, Task) and not self.state.version.may_be_1:
            self.vm.complain(TypeError, "tasks cannot be compared with `>` or `<`; a dependency takes `>>` or `<<`")
        return NotImplemented

    @exposed(computed=True)
    def output(self) -> Output:
        return Output.of([self])

    @exposed("dag", computed=True)
    def dag_of(self) -> Value:
        return self.dag

    @exposed()
    def get_dag(self) -> Value:
        return self.dag

    @exposed()
    def has_dag(self) -> bool:
        return self.dag is not None

    @exposed(computed=True)
    def dag_id(self) -> Value:
        return self.dag.attrs["dag_id"] if self.dag else "adhoc_airflow"

    @exposed("task_group", computed=True)
    def group_of(self) -> Value:
        return self.group

    @exposed("node_id", computed=True)
    def node_id(self) -> Value:
        return self.attrs["task_id"]

    @exposed("label", computed=True)
    def short_id(self) -> Value:
        return self.label if self.hole is None else Text(self.label, self.hole)

    @exposed("task_type", "operator_name", computed=True)
    def task_type(self) -> str:
        return self.cls.name

    @exposed(computed=True)
    def upstream_list(self) -> list[Task]:
        return self.neighbours(upstream=True)

    @exposed(computed=True)
    def downstream_list(self) -> list[Task]:
        return self.neighbours(upstream=False)

    @exposed("upstream_task_ids", "_upstream_task_ids", computed=True)
    def upstream_task_ids(self) -> Set:
        unlinked = self.dag.unlinked.get(self.id, ()) if self.dag else ()
        return Set([*(task.id for task in self.neighbours(upstream=True)), *unlinked])

    @exposed("downstream_task_ids", "_downstream_task_ids", computed=True)
    def downstream_task_ids(self) -> Watched:
        return Watched(self.vm, Set(task.id for task in self.neighbours(upstream=False)), self._set_targets)

    def _set_targets(self, ids: Value) -> None:
        if self.dag:
            self.dag.set_targets(self, ids)

    @exposed()
    def get_direct_relatives(self, upstream: bool = False) -> list[Task]:
        return self.neighbours(upstream)

    @exposed()
    def get_flat_relatives(self, upstream: bool = False) -> list[Task]:
        found = self.neighbours(upstream)
        seen = {task.id for task in found}
        for task in found:
            found += [other for other in task.neighbours(upstream) if other.id not in seen]
            seen.update(other.id for other in task.neighbours(upstream))
        return found

    @exposed()
    def add_outlets(self, outlets: Value) -> None:
        self.attrs["outlets"] = [*items_of(self.vm, self.attribute(self.vm, "outlets")), *items_of(self.vm, outlets)]

    @exposed()
    def add_inlets(self, inlets: Value) -> None:
        self.attrs["inlets"] = [*items_of(self.vm, self.attribute(self.vm, "inlets")), *items_of(self.vm, inlets)]

    @exposed("__repr__")
    def text(self) -> str:
        return f"<Task({self.cls.name}): {self.id}>"
