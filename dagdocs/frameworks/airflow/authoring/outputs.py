"""A task's output (`XComArg`), and the edges that passing one makes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from dagdocs.evaluator.branches import each, if_present
from dagdocs.evaluator.classes import Instance, unwrap
from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.host_classes import exposed, new
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import Maybe, OneOf, Text, Unknown, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.linking import Linkable, for_linkable
from dagdocs.frameworks.airflow.authoring.signatures import declared_fields, nested_fields, templated_fields

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.chains import Label
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.task import Task

ASSUMPTION = "A task's output that is passed to an operator whose source is not in the repository makes a dependency."
# Of any kind of `XComArg`, on any release, beside those that the model has.
_UNMODELLED = frozenset(
    """
    apply_upstream_relationship arg args callables fillvalue get_task_map_length is_setup is_teardown iter_references
    iter_xcom_args iter_xcom_references key on_failure_fail_dagrun resolve update_relative
    """.split()
)


class Output(Linkable):
    guest_name = "XComArg"
    tasks: list[Task]
    key: Value = "return_value"
    is_direct = False  # it is what its one task returns, or a key of that

    @staticmethod
    def of(tasks: list[Task]) -> Output:
        output = new(tasks[0].vm, Output)
        output.tasks, output.is_direct = tasks, True
        return output

    @exposed("__init__")
    def construct(self, operator: Value, key: Value = "return_value") -> None:
        self.tasks, self.key = [], key
        for_linkable(self.vm, operator, None, lambda source: self.tasks.extend(source.ends(leaves=True)))

    @property
    def home(self) -> Dag | None:
        return self.tasks[0].dag if self.tasks else None

    def lacks(self, name: str) -> bool:
        """It is often taken for the value that it stands for, or for its task."""
        is_missing = name in facts.OF_DATA or not (name.startswith("_") or name in _UNMODELLED)
        return is_missing and bool(self.tasks) and self.is_as_released

    def ends(self, leaves: bool) -> list[Task]:
        return self.tasks

    def relate(self, other: Linkable, upstream: bool, label: Label | None) -> None:
        for task in self.tasks:
            task.relate(other, upstream, label)

    @exposed("__getitem__")
    def item(self, key: Value) -> Output:
        if isinstance(key, int):
            self.vm.complain(ValueError, "a task's output can be indexed by a string only")
        output = self.derived()
        output.key, output.is_direct = key, self.is_direct and self.key is Output.key
        return output

    @exposed("__iter__")
    def iterate(self) -> Value:
        raise self.vm.error(TypeError, "a task's output is not iterable while the file is parsed")

    @exposed("map", "zip", "concat")
    def derived(self, *others: Value, **options: Value) -> Output:
        output = new(self.vm, Output)
        output.tasks = list(self.tasks)
        for_sources(self.vm, others, output.tasks.append)
        return output

    @exposed("__str__")
    def text(self) -> Value:
        if not self.tasks:
            return Text("{mapped}", self.vm.unknown("it is the argument of a mapped group", kind="runtime"))
        task = self.tasks[0]
        task_id, dag_id, key = (to_text(self.vm, part) for part in (task.attrs["task_id"], task.dag_id(), self.key))
        parts = ["{{ task_instance.xcom_pull(task_ids='", task_id, "', dag_id='", dag_id, "', key='", key, "') }}"]
        return concatenate(self.vm, parts)

    @exposed(computed=True)
    def operator(self) -> Task:
        return self.tasks[0]

    @exposed()
    def as_setup(self) -> Output:
        for task in self.tasks:
            task.as_setup()
        return self

    @exposed()
    def as_teardown(self, **options: Value) -> Output:
        for task in self.tasks:
            task.as_teardown(**options)
        return self

    @exposed("__enter__")
    def enter(self) -> Value:
        return self.tasks[0].enter()

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        self.tasks[0].leave()


def for_sources(vm: Machine, value: Value, use: Callable[[Task], None], seen: set[int] | None = None) -> None:
    """Use each task whose output a value holds."""
    if type(value) in ATOMS:
        return
    if seen is None:
        seen = set()
    elif id(value) in seen:
        return
    seen.add(id(value))
    value = unwrap(value)
    if isinstance(value, Output):
        for task in value.tasks:
            use(task)
    elif isinstance(value, dict):
        for key, item in value.items():  # an unknown key makes an entry uncertain, but not its value's use
            for_sources(vm, item.value if isinstance(key, Unknown) and not item.repeated else item, use, seen)
    elif isinstance(value, list | tuple | set):
        for item in value:
            for_sources(vm, item, use, seen)
    elif type(value) is Maybe and holds_output(value.value):
        if_present(vm, value, lambda: for_sources(vm, value.value, use))
    elif type(value) is OneOf and holds_output(value.options):
        each(vm, value, lambda option: for_sources(vm, option, use))
    elif isinstance(value, Instance):
        is_task = isinstance(value, Linkable) and value.is_task
        for name in templated_fields(cast("Task", value)) if is_task else nested_fields(value):
            for_sources(vm, value.attrs.get(name), use, seen)


def holds_output(value: Value, depth: int = 0) -> bool:
    if type(value) is OneOf:
        value = value.options
    elif type(value) is Maybe:
        value = [value.value]
    if isinstance(value, dict | list | tuple | set) and depth < 12:
        return any(holds_output(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, Output)


def link_outputs(task: Task, value: Value, field: str | None = None) -> None:
    """Make `task` depend on the outputs in `value`, which its attribute `field` holds."""

    def link(source: Task) -> None:
        if field and field not in declared_fields(task)[0]:
            task.vm.assume(ASSUMPTION)
        task.relate(source, True, None)

    for_sources(task.vm, value, link)
