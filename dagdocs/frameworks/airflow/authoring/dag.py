"""`DAG`, and the graph that it holds."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from dagdocs.evaluator.branches import Guard, exclusive
from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import entries_of, items_of, make_dict, make_set, set_item, sure
from dagdocs.evaluator.gate import plain
from dagdocs.evaluator.host_classes import exposed, new
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.objects import Method, Native, call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import MISSING, REST, Cause, Maybe, Text, Unknown, Value, join
from dagdocs.evaluator.watched import Watched
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag_arguments import params_of
from dagdocs.frameworks.airflow.authoring.dag_demands import check_dag, check_new_schedule, check_schedule_needs
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import for_linkable
from dagdocs.frameworks.airflow.authoring.placement import NUMBERED, checked_id, stem
from dagdocs.frameworks.airflow.authoring.state import AirflowObject
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.defaults import is_on
from dagdocs.frameworks.unknown_tags import has_unknown_tags, may_be_edited

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.chains import Label

_TAKEN_FROM_UNKNOWN = ("dag_id", "default_args", "schedule", "tags")  # what `**unknown` is taken to hold
_TAGS_AS_SET = re.compile(rb"\.tags(\.(add|discard|update|union)\b|\s*\|)")


class Dependency:
    __slots__ = ("guards", "label", "site")

    def __init__(self, site: CallSite) -> None:
        self.site = site
        self.guards: list[Guard | None] = []
        self.label: Value = None


class BlockCall(NamedTuple):
    """A call of a private library while a DAG is open."""

    site: CallSite
    cause: Cause
    name: str
    gives_data: bool  # to judge by its name


class Dag(AirflowObject):
    guest_name = "DAG"

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.id = ""
        self.site = vm.site
        self.guard = vm.guard
        self.registered = False
        self._given_tags: Value = None  # before they were made a set
        self.doubts: list[tuple[CallSite, Cause, str]] = []  # with what each makes uncertain
        self.warnings: list[tuple[str, CallSite, str, str]] = []  # each with its rule, message and remedy
        self.tasks: dict[str, Task] = {}
        self.twins: dict[str, list[Task]] = defaultdict(list)  # more tasks of one id, made under unknown conditions
        self.groups: dict[str, Group] = {}
        self.downstream: dict[str, dict[str, Dependency]] = defaultdict(dict)
        self.upstream: dict[str, dict[str, Dependency]] = defaultdict(dict)
        self.unlinked: dict[str, list[str]] = {}  # by task: the sources of removed edges, which it still lists
        self.root = new(vm, Group)
        self.root.dag = self
        self.unseen_calls: list[BlockCall] = []
        self._highest: dict[str, int] = {}
        self._placeholders: dict[Unknown, Task] = {}

    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        vm = self.vm
        self.site, self.guard = vm.site, vm.guard
        self.state.dags.append(self)
        kwargs = dict(zip(facts.DAG_POSITIONAL, args, strict=False)) | kwargs
        if "schedule_interval" in kwargs and type(kwargs["schedule_interval"]) is not Maybe:
            self.state.version.hint = 2
        if not self.has_unseen_base:
            check_dag(vm, args, kwargs)
        unknown_rest = kwargs.pop(REST, None)
        for name, value in kwargs.items():
            self.attrs[name] = join([value.value, None], value.cause) if type(value) is Maybe else value
        if unknown_rest is not None:
            self.has_unknown_arguments = True
            named = set(kwargs)
            if "schedule_interval" in named or "timetable" in named:
                named.add("schedule")
            self.attrs.update({name: unknown_rest.derive() for name in _TAKEN_FROM_UNKNOWN if name not in named})
        self._rename(sure(kwargs.get("dag_id", self.attrs.get("dag_id"))))
        if "schedule_interval" in self.attrs:
            self.attrs.setdefault("schedule", self.attrs.pop("schedule_interval"))
        if self.attrs.get("timetable") is not None:
            self.attrs["schedule"] = self.attrs.pop("timetable")
        defaults = self.attrs.get("default_args")
        self.attrs["default_args"] = {} if defaults is None else make_dict(vm, entries_of(vm, defaults))
        if isinstance(self.attrs.get("template_searchpath"), str):
            self.attrs["template_searchpath"] = [self.attrs["template_searchpath"]]
        if "catchup_by_default" in self.state.options:
            self.attrs.setdefault("catchup", is_on(self.state.options["catchup_by_default"]))
        if self.cls.unseen is not None and self.has_unseen_base:
            self.add_doubt(self.cls.unseen.cause, "The DAG's class may add tasks")
        elif unknown_rest is None:
            check_schedule_needs(vm, self.attrs)

    def initialised(self) -> None:
        if not self.id:
            self.never_constructed()

    def _rename(self, value: Value) -> None:
        self.id = checked_id(self.vm, value, facts.KEY, "DAG")
        self.attrs["dag_id"] = unwrap(value)
        if isinstance(value, Unknown):
            self.add_doubt(value.cause, "The DAG's id is not known")

    def add_doubt(self, cause: Cause, effect: str) -> None:
        self.doubts.append((self.vm.site, cause, effect))

    def warn(self, rule: str, message: str, remedy: str) -> None:
        self.warnings.append((rule, self.vm.site, message, remedy))

    def has_unknown_tags(self) -> bool:
        tags = [self.attrs.get("tags"), self._given_tags]
        return self.has_unseen_base or may_be_edited(self.vm, self) or has_unknown_tags(self.vm, tags)

    def _tags(self) -> Value:
        """A list until Airflow 3, then a set. Where no version is declared, the file's own use of them tells."""
        vm, version = self.vm, self.state.version
        if self.attrs.get("tags") is None:
            self.attrs["tags"] = []
        if isinstance(self.attrs["tags"], list | tuple):
            is_set = version.major >= 3
            if not version.given:
                is_set = bool(_TAGS_AS_SET.search(vm.files.sources.read(vm.place.file) or b""))
            if is_set:
                self._given_tags = self.attrs["tags"]
                self.attrs["tags"] = make_set(vm, items_of(vm, self._given_tags))
        return self.attrs["tags"]

    def attribute(self, vm: Machine, name: str) -> Value:
        if name == "tags" and self.cls.lookup(name) is MISSING:
            return self._tags()
        if name == "params" and self.cls.lookup(name) is MISSING:
            return params_of(self)
        if name in facts.DAG_PARAMETERS and name not in self.attrs and self.cls.lookup(name) is MISSING:
            if name == "schedule_interval" and "schedule" in self.attrs:
                return self.attrs["schedule"]
            if name.startswith(("on_", "doc_", "desc", "user_", "template_s", "sla_", "dagrun_", "end_")):
                return None
        return super().attribute(vm, name)

    def assign_plainly(self, name: str, value: Value) -> None:
        if name in ("schedule", "schedule_interval") and self.id and self.cls.library:
            check_new_schedule(self.vm, name, self.attrs, value)
        if name in ("dag_id", "_dag_id"):
            self._rename(value)
        elif name == "task_dict":
            self._keep_tasks(value)
        else:
            super().assign_plainly(name, value)

    @exposed("__enter__")
    def enter(self) -> Dag:
        self.state.open_dags.append(self)
        return self

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        self.state.open_dags.pop()
        self.registered = truth(self.vm, self.attrs.get("auto_register", True)) is not False

    def current_group(self) -> Group:
        for group in reversed(self.state.open_groups):
            if group.dag is self:
                return group
        return self.root

    def numbered(self, wanted: str) -> str:
        """The suffix that makes an id free, if it is taken: one more than the highest so far."""
        taken = self.tasks.get(wanted)
        if taken is None or all(exclusive(t.guard, self.vm.guard) for t in (taken, *self.twins.get(wanted, ()))):
            return ""
        return self.next_suffix(wanted)

    def next_suffix(self, wanted: str) -> str:
        return f"__{self._highest.get(stem(wanted), 0) + 1}"

    def reserve(self, name: str) -> None:
        if "__" in name and (match := NUMBERED.fullmatch(name)):
            self._highest[match[1]] = max(self._highest.get(match[1], 0), int(match[2]))

    def receive(self, task: Task) -> None:
        """Add a task as Airflow does, by calling `add_task`, which a subclass may override."""
        if self.cls.library or task.is_placeholder:
            self.adopt(task)
        else:
            call(self.vm, self.attribute(self.vm, "add_task"), [task])

    def add_later(self, task: Task) -> None:
        """Add a task that was made outside any DAG. It leaves its group first, since `adopt` lists it there."""
        if task.dag is None and task.group:
            task.group.children = [child for child in task.group.children if child is not task]
        if task.dag is not self:
            self.receive(task)

    def adopt(self, task: Task) -> None:
        self.state.count("tasks", facts.MAX_TASKS)
        task.dag = self
        task.group = task.group or self.current_group()
        if task.hole is not None:
            while task.id in self.tasks and not exclusive(self.tasks[task.id].guard, task.guard):
                task.id += "+"  # two unknown ids may well differ
                self.vm.charge(1)
            task.attrs["task_id"] = Text(task.id, task.hole)
        if (taken := self.tasks.get(task.id) or self.groups.get(task.id)) is None:
            self.tasks[task.id] = task
            task.group.children.append(task)
            self.reserve(task.id)
            return
        if taken.guard is None and task.guard is None:
            self._report_duplicate(task, taken)
        self.twins[task.id].append(task)
        if isinstance(taken, Group):
            task.id += "+"
            self.adopt(task)
        elif task.group is not taken.group:
            task.group.children.append(task)

    def _report_duplicate(self, task: Task, taken: Task | Group) -> None:
        if self.state.version.may_be_1:
            reason = "Airflow 1.10 drops part of the second, and later versions refuse the file"
        elif task.is_assumed or (isinstance(taken, Task) and taken.is_assumed):
            reason = "one comes from code that is not in the repository, which may not use the id as it is"
        else:
            self.vm.complain(facts.DuplicateTaskIdFound, f"the task id '{task.id}' is already used in this DAG")
            return
        self.add_doubt(
            Cause(reason, self.vm.place, "Give each task its own id.", kind="mistake"),
            f"Two tasks have the id `{task.id}`",
        )

    def placeholder(self, unknown: Unknown) -> Task:
        """The node that stands for whatever tasks an unknown is."""
        if unknown not in self._placeholders:
            task = self._placeholders[unknown] = new(self.vm, Task)
            task.become_placeholder(self, unknown)
        return self._placeholders[unknown]

    def connect(self, source: Task, target: Task, label: Label | None = None) -> None:
        source = source.seen_from(target)
        if (edge := self.downstream[source.id].get(target.id)) is None:
            self.state.count("dependencies", facts.MAX_EDGES)
            edge = Dependency(self.vm.site)
            self.downstream[source.id][target.id] = self.upstream[target.id][source.id] = edge
        edge.guards.append(self.vm.guard)
        if label is not None:
            edge.label = label.text

    def disconnect(self, source: str, target: str) -> None:
        del self.downstream[source][target], self.upstream[target][source]

    def _certain_ids(self, ids: Value) -> list[str] | None:
        """The ids that code leaves in one of Airflow's own containers, or None if they are not certain."""
        names = [unwrap(name) for name in items_of(self.vm, ids)]
        unknown = next((name for name in names if isinstance(name, Unknown)), None)
        if unknown is not None:
            cause = unknown.cause
        elif self.vm.guard and self.vm.guard is not self.guard:
            cause = self.vm.guard.choice.cause
        elif not self.tasks.keys() >= set(names):
            cause = self.vm.cause("the code lists an id that is not that of a task")
        else:
            return names
        self.add_doubt(cause, "Tasks or dependencies may be removed or added")
        return None

    def set_targets(self, source: Task, ids: Value) -> None:
        """Airflow takes its edges from `downstream_task_ids` alone."""
        if (names := self._certain_ids(ids)) is None:
            return
        for name in self.downstream[source.id].keys() - set(names):
            self.disconnect(source.id, name)
            self.unlinked.setdefault(name, []).append(source.id)
        for name in names:
            if name not in self.downstream[source.id]:
                self.connect(source, self.tasks[name])

    def _keep_tasks(self, ids: Value) -> None:
        if (names := self._certain_ids(ids)) is not None:
            for name in self.tasks.keys() - set(names):
                self._drop(name)

    def _drop(self, name: str) -> None:
        task = self.tasks.pop(name)
        self.twins.pop(name, None)
        for source in list(self.upstream[name]):
            self.disconnect(source, name)
        for target in list(self.downstream[name]):
            self.disconnect(name, target)
            self.unlinked.setdefault(target, []).append(name)
        if task.group and task in task.group.children:
            task.group.children.remove(task)
            task.group.dropped.append(task)

    @exposed("_remove_task")
    def remove_task(self, task_id: Value) -> None:
        call(self.vm, self.task_dict().attribute(self.vm, "pop"), [task_id])

    @exposed()
    def add_task(self, task: Value) -> None:
        for_linkable(self.vm, task, self, self._add)

    def _add(self, task: Value) -> None:
        if task.dag is not self:
            self.adopt(task)

    @exposed()
    def add_tasks(self, tasks: Value) -> None:
        for task in items_of(self.vm, tasks):
            self.add_task(task)

    @exposed("__rshift__", "__lshift__")
    def shift(self, other: Value) -> Value:
        if self.state.version.surely_from(2):
            self.vm.complain(TypeError, "a DAG cannot stand in a dependency since Airflow 2")
        self.add_tasks(other if isinstance(other, list | tuple) else [other])
        return other

    def _listed(self) -> dict[str, Task]:
        """The tasks, for code that goes through them. If some may be missing, what that code does is not known."""
        if self.doubts:
            self.vm.add_doubt(self.doubts[0][1])
        elif hole := next((task for task in self.tasks.values() if task.hole is not None), None):
            self.vm.add_doubt(hole.attrs["task_id"].cause)
        return self.tasks

    @exposed()
    def get_task(self, task_id: Value, include_subdags: Value = False) -> Value:
        if isinstance(task_id, Unknown):
            return self.tasks.get(task_id.shown) or task_id.derive()
        name = unwrap(task_id)
        if name in self.tasks or name in self._listed():
            return self.tasks[name]
        if self.vm.doubts:
            return Unknown(self.vm.doubts[-1][1], str(name))
        raise self.vm.error(facts.TaskNotFound, f"the DAG has no task '{name}'")

    @exposed()
    def has_task(self, task_id: Value) -> Value:
        return task_id.derive() if isinstance(task_id, Unknown) else plain(self.vm, task_id) in self.tasks

    @exposed()
    def set_dependency(self, upstream_task_id: Value, downstream_task_id: Value) -> None:
        source, target = self.get_task(upstream_task_id), self.get_task(downstream_task_id)
        for_linkable(self.vm, source, self, lambda task: task.set_downstream(target))

    @exposed("tasks", computed=True)
    def task_list(self) -> list[Task]:
        return list(self._listed().values())

    @exposed(computed=True)
    def task_ids(self) -> list[str]:
        return list(self._listed())

    @exposed(computed=True)
    def task_dict(self) -> Watched:
        return Watched(self.vm, dict(self._listed()), self._keep_tasks)

    @exposed(computed=True)
    def task_group(self) -> Group:
        return self.root

    @exposed(computed=True)
    def task_group_dict(self) -> dict[str, Group]:
        return dict(self.groups)

    @exposed(computed=True)
    def roots(self) -> list[Task]:
        return [task for name, task in self._listed().items() if not self.upstream[name]]

    @exposed(computed=True)
    def leaves(self) -> list[Task]:
        return [task for name, task in self._listed().items() if not self.downstream[name]]

    @exposed(computed=True)
    def fileloc(self) -> str:
        return self.vm.files.absolute(self.vm.file)

    @exposed(computed=True)
    def folder(self) -> str:
        return self.fileloc().rpartition("/")[0]

    @exposed("partial_subset", "sub_dag")
    def subset(self, /, *args: Value, **kwargs: Value) -> Unknown:
        """Airflow may load the subset in place of the DAG."""
        unknown = self.vm.unknown("dagdocs does not model a subset of a DAG")
        self.vm.add_doubt(unknown.cause)
        return unknown

    @exposed("test", "cli", "clear", "run", "validate", "add_result", "set_edge_info", "resolve_template_files")
    def ignored(self, /, *args: Value, **kwargs: Value) -> None:
        pass

    def lacks(self, name: str) -> bool:
        return name == "__call__" and self.is_as_released

    @exposed(computed=True)
    def task(self) -> Value:
        return Method(Native(_task_in), self)

    @exposed()
    def param(self, name: Value, default: Value = None) -> Value:
        set_item(self.vm, params_of(self), name, default)
        return DagParam.of(self.vm, name, default)


def _task_in(vm: Machine, dag: Dag, /, *args: Value, **options: Value) -> Value:
    return call(vm, vm.external("airflow.decorators.task"), args, {"dag": dag, **options})


class DagParam(AirflowObject):
    """A parameter of a `@dag` function, whose value is known only at run time."""

    key = "param"
    default: Value = None

    @staticmethod
    def of(vm: Machine, key: Value, default: Value) -> DagParam:
        param = new(vm, DagParam)
        param.key, param.default = key if type(key) is str else param.key, default
        return param
