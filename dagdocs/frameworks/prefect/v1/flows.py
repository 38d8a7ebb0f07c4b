"""`Flow`, and how tasks and edges join it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from dagdocs.evaluator.branches import each, perhaps, uncertain_guard
from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.containers import entries_of, first_maybe, items_of, sure
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import NEXT, Machine
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import REST, Cause, Maybe, OneOf, Undecided, Unknown, Value
from dagdocs.frameworks.prefect import reports
from dagdocs.frameworks.prefect.importing import in_own_file
from dagdocs.frameworks.prefect.v1.context import context
from dagdocs.frameworks.prefect.v1.graph import Graph, Presence, Wire
from dagdocs.frameworks.prefect.v1.operands import Annotation, as_task, bare, is_constant
from dagdocs.frameworks.prefect.v1.queries import EDGE_FIELDS, Queries
from dagdocs.frameworks.prefect.v1.task_library import Constant
from dagdocs.frameworks.prefect.v1.tasks import Parameter, Task
from dagdocs.frameworks.prefect.values import label, labels, parts
from dagdocs.libraries.copies import Memo, deepcopy

_OPTIONS = "schedule executor run_config storage result on_failure terminal_state_handler".split()


class Flow(Queries):
    __hash__ = object.__hash__

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.graph = Graph()
        self.site, self.guard = vm.site, vm.guard
        self.started = False  # the file runs or registers it
        self.absorbed = False  # it was copied, or merged into another
        self._outer: list[Flow | None] = []

    def __eq__(self, other: object) -> bool:
        return self is other

    @exposed("__init__")
    def configure(self, /, name: Value = None, schedule: Value = None, *more: Value, **kwargs: Value) -> None:
        if name is None and REST not in kwargs:
            raise self.vm.error(ValueError, "A name must be provided for the flow.")
        handlers = sure(kwargs.get("state_handlers"))
        self.attrs.update({option: kwargs.get(option) for option in _OPTIONS}, schedule=schedule)
        self.attrs.update(name=Unknown(kwargs[REST].cause, "name") if name is None else sure(name))
        self.attrs.update(state_handlers=[] if handlers is None else handlers)
        self.claim()
        self._for_each(kwargs.get("tasks"), self.add_task)
        self._for_each(kwargs.get("edges"), lambda edge: self.add_edge(*(edge.attrs[f] for f in EDGE_FIELDS)))

    def claim(self) -> None:
        """A flow belongs to the file that makes it, or that gives it another name."""
        if in_own_file(self.vm) and self not in (own := context(self.vm).flows):
            self.site = self.vm.site
            own.append(self)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        super().assign(vm, name, value)
        if name == "name":
            self.claim()

    @exposed("__enter__")
    def enter(self) -> Flow:
        self._outer.append(context(self.vm).flow)
        context(self.vm).flow = self
        return self

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        context(self.vm).flow = self._outer.pop()

    def add_doubt(self, cause: Cause, effect: str) -> None:
        self.graph.doubts.add(self.vm.site, cause, effect)

    def _for_each(self, items: Value, act: Callable[[Value], object]) -> None:
        for item in () if items is None else items_of(self.vm, items):
            self._for_each_option(item, act)

    def _for_each_option(self, value: Value, act: Callable[[Value], object]) -> None:
        def guarded() -> int:
            self._for_each_option(value.value, act)
            return NEXT

        if type(value) is Maybe:
            perhaps(self.vm, value, guarded)
        elif type(value) is OneOf:
            each(self.vm, value, lambda option: act(option) and None)
        else:
            act(value)

    @property
    def _here(self) -> Presence:
        return Presence(self.vm.site, (None if self.vm.guard is self.guard else self.vm.guard,))

    @exposed()
    def add_task(self, task: Value) -> Value:
        graph, state = self.graph, context(self.vm)
        if isinstance(task, Unknown):
            self.add_doubt(task.cause, "A task may be missing")
        elif not isinstance(task, Task):
            raise self.vm.error(TypeError, "Tasks must be Task instances")
        elif task in graph.tasks:
            graph.tasks[task] = graph.tasks[task].also(self._here.guards[0])
        else:
            reports.check_size(len(graph.tasks))
            graph.add(task, self._slug(task), self._here)
            for block in (state.case, state.resource) if not isinstance(task, Parameter | Constant) else ():
                if block:
                    block.admit(task, self)
        return task

    def _slug(self, task: Task) -> str:
        if (slug := task.attrs.get("slug")) is None:
            return self.graph.new_slug("-".join([label(task.title), *labels(task.attrs.get("tags"))]))
        if label(slug) not in self.graph.taken:
            return label(slug)
        namesakes = [self.graph.tasks[other] for other, taken in self.graph.slugs.items() if taken == label(slug)]
        is_certain = isinstance(slug, str) and self.vm.guard is None and not uncertain_guard(namesakes[0].guards)
        if is_certain and not self.vm.forgiving:
            message = f"A task with the slug '{slug}' already exists in this flow."
            raise reports.refusal(self.vm, "duplicate-task-id", message)
        return self.graph.new_slug(label(slug))

    @exposed()
    def add_edge(
        self,
        upstream_task: Value,
        downstream_task: Value,
        key: Value = None,
        mapped: Value = False,
        flattened: Value = False,
        validate: Value = None,
    ) -> None:
        marks = {"mapped": self._flag(mapped), "flattened": self._flag(flattened)}
        for end in (upstream_task, downstream_task):
            marks |= end.marks if isinstance(end, Annotation) else {}
        source, target = bare(upstream_task), bare(downstream_task)
        is_fixed = isinstance(source, Constant) or is_constant(source)
        if isinstance(key, Unknown):
            key = key.shown if is_fixed else self._doubtful_label(key)
        if is_fixed and key and not any(marks.values()):
            self._add_constant(self._task(target), key, source)
        elif type(source) in (Maybe, OneOf):
            self._for_each_option(source, lambda option: self.add_edge(option, target, key, **marks))
        elif type(target) in (Maybe, OneOf):
            self._for_each_option(target, lambda option: self.add_edge(source, option, key, **marks))
        else:
            self._connect(Wire(self._task(source), self._task(target), key, **marks))

    def _doubtful_label(self, unknown: Unknown) -> str:
        self.add_doubt(unknown.cause, "The label of an edge is not known")
        return unknown.shown

    def _flag(self, value: Value) -> bool:
        if isinstance(answer := truth(self.vm, value), Unknown):
            self.add_doubt(answer.cause, "It is not known whether a task is mapped")
        return answer is True

    def _task(self, value: Value) -> Task:
        if type(value) is Unknown and value.dotted and reports.is_unseen(value):
            self.add_doubt(value.cause, "A task may be missing")
        task: Task | Unknown = as_task(self.vm, value, self)
        if isinstance(task, Unknown):
            raise Undecided(task)
        return task

    def _add_constant(self, task: Task, key: str, value: Value) -> None:
        value = value.attrs["value"] if isinstance(value, Constant) else value
        self.graph.constants[self.add_task(task)][key] = value
        for part in parts(value):
            if reports.is_unseen(part) and "()" in part.dotted:
                self.add_doubt(part.cause, f"The argument `{key}` of `{label(task.title)}` may be a task")

    def _connect(self, wire: Wire) -> None:
        if isinstance(wire.target, Parameter):
            self.vm.complain(ValueError, "Parameters must be root tasks and can not have upstream dependencies.")
        if wire.source is wire.target:
            self.vm.complain(ValueError, "Edges can not connect a task to itself.")
            return
        self.add_task(wire.source)
        self.add_task(wire.target)
        self.graph.connect(wire, self._here)

    def add_input(self, task: Value, value: Value, key: Value, mapped: Value) -> None:
        ordering, data = ([value], None) if key is None else (None, {key: value})
        self.set_dependencies(task, ordering, None, data, mapped)

    def add_unlabelled_input(self, task: Task, value: Value, mapped: Value) -> None:
        """A positional argument for which no parameter is known."""
        key = f"argument {len(self.graph.constants[task]) + len(self.graph.inputs[task]) + 1}"
        if is_constant(value) and not self._flag(mapped):
            self._add_constant(task, key, value)
            return
        reason = f"the parameters of `{label(task.title)}` are not known"
        cause = value.cause if type(value) is Maybe else Cause(reason, self.vm.place, "Pass the argument by name.")
        self.add_edge(value, task, Unknown(cause, "argument"), mapped)

    @exposed()
    def set_dependencies(
        self,
        task: Value,
        upstream_tasks: Value = None,
        downstream_tasks: Value = None,
        keyword_tasks: Value = None,
        mapped: Value = False,
        validate: Value = None,
    ) -> None:
        if type(task) is OneOf:
            rest = (upstream_tasks, downstream_tasks, keyword_tasks, mapped)
            self._for_each_option(task, lambda option: self.set_dependencies(option, *rest))
            return
        task = self.add_task(self._task(task))
        self._for_each(upstream_tasks, lambda other: self.add_edge(other, task, mapped=mapped))
        self._for_each(downstream_tasks, lambda other: self.add_edge(task, other))
        for key, value in entries_of(self.vm, keyword_tasks) if keyword_tasks is not None else ():
            self.add_edge(value, task, key if key is not REST else Unknown(value.cause, "argument"), mapped)

    @exposed()
    def chain(self, *tasks: Value, validate: Value = None) -> None:
        if (doubtful := first_maybe(self.vm, tasks)) is not None:
            self.add_doubt(doubtful.cause, "The order of a chain is not known")
        for source, target in pairwise(tasks):
            self.add_edge(source, target)

    @exposed()
    def update(self, flow: Value, merge_parameters: Value = False, *more: Value, **options: Value) -> None:
        if isinstance(flow, Unknown):
            self.add_doubt(flow.cause, "The tasks of another flow may be missing")
            return
        other: Graph = flow.graph
        flow.absorbed = True
        if self._flag(merge_parameters):
            theirs = {label(task.title): task for task in other.tasks if isinstance(task, Parameter)}
            for own in self.parameters():
                self.replace(own, theirs.get(label(own.title), own))
        for task, presence in other.tasks.items():
            self.graph.constants[self.add_task(task)] |= other.constants[task]
            if guard := uncertain_guard(presence.guards):
                self.add_doubt(guard.choice.cause, f"The task `{label(task.title)}` may not exist")
        for wire, presence in other.wires.items():
            self.graph.connect(wire, self._here if None in presence.guards else presence)
        self.graph.doubts |= other.doubts

    @exposed()
    def replace(self, old: Value, new: Value, validate: Value = True) -> None:
        if self.vm.guard is not self.guard and self.vm.guard:
            self.add_doubt(self.vm.guard.choice.cause, "A task may not be replaced")
        new, constants = self._task(new), self.graph.constants[old]
        wires = self.graph.remove(old)
        self.graph.constants[self.add_task(new)] |= constants if new is old else {}
        for source, target, *rest in wires:
            self.add_edge(new if source is old else source, new if target is old else target, *rest)

    @exposed("copy", "__copy__")
    def twin(self) -> Flow:
        return self._twin(lambda value: value)

    @exposed("__deepcopy__")
    def deep_twin(self, memo: Memo) -> Flow:
        return self._twin(lambda value: deepcopy(self.vm, value, memo), memo)

    def _twin(self, copy: Callable[[Value], Value], memo: Memo | None = None) -> Flow:
        other = Flow(self.vm, self.cls)
        if memo is not None:
            memo[id(self)] = other
        self.vm.charge(len(self.graph.tasks))
        self.absorbed = True
        other.graph = self.graph.copy(copy)
        other.attrs.update({name: copy(value) for name, value in self.attrs.items()})
        other.claim()
        return other

    @exposed("run", "register", "run_agent")
    def start(self, /, *args: Value, **kwargs: Value) -> Unknown:
        self.started = True
        return self.report()

    @exposed("visualize", "serialize", "serialized_hash", "save", "validate", "diagnostics", "set_reference_tasks")
    def report(self, /, *args: Value, **kwargs: Value) -> Unknown:
        return self.vm.unknown("it comes from running or registering a flow", kind="runtime")
