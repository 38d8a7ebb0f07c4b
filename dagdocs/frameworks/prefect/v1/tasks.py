"""`Task`, and the kinds of task that Prefect's core makes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Self

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import entries_of, first_maybe, items_of, make_set, sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Method, call
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, REST, Cause, Maybe, Undecided, Unknown, Value, join
from dagdocs.frameworks.prefect.functions import LibraryFunction, by_parameter, name_of, source_of
from dagdocs.frameworks.prefect.tags import current_tags
from dagdocs.frameworks.prefect.v1.context import active_flow
from dagdocs.frameworks.prefect.values import label
from dagdocs.libraries.copies import Memo
from dagdocs.libraries.functions import innermost

# What `Task.__init__` takes, in order, and the defaults that are not None.
OPTIONS: dict[str, Value] = dict.fromkeys(
    """name slug tags max_retries retry_delay retry_on timeout trigger skip_on_upstream_skip cache_for cache_validator
    cache_key checkpoint state_handlers on_failure log_stdout result target task_run_name nout""".split()
) | {"skip_on_upstream_skip": True, "log_stdout": False}


def _operator(kind: str, name: str, reflected: bool = False) -> Callable[..., Task]:
    @exposed(name)
    def operate(self: Task, *other: Value) -> Task:
        return builtin(self.vm, f"core.{kind}").bind(*((*other, self) if reflected else (self, *other)))

    return operate


class Task(Instance):
    __hash__ = object.__hash__

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.settings: Keywords = {}  # what a library's task was given when it was made
        self.guessed: Cause | None = None  # set if only a name suggests that it is a task

    def __eq__(self, other: object) -> bool:
        return self is other

    @exposed("__init__")
    def configure(self, /, *args: Value, **kwargs: Value) -> None:
        given = dict(zip(OPTIONS, args, strict=False)) | kwargs
        for name, default in OPTIONS.items():
            value = given.get(name, default)
            self.attrs[name] = join([value.value, default], value.cause) if type(value) is Maybe else value
        if self.attrs["name"] is None:
            self.attrs["name"] = Unknown(given[REST].cause, self.cls.name) if REST in given else self.cls.name
        if self.attrs["state_handlers"] is None:
            self.attrs["state_handlers"] = []
        self._tag(self.attrs["tags"])

    def _tag(self, *groups: Value) -> None:
        tags = [tag for group in groups if group is not None for tag in items_of(self.vm, group)]
        self.attrs["tags"] = make_set(self.vm, [*tags, *current_tags(self.vm)])

    @property
    def title(self) -> Value:
        return self.attrs.get("name", self.cls.name)

    @property
    def function(self) -> Value:
        """Its `run`."""
        return find_attribute(self.vm, self, "run")

    @exposed()
    def run(self, /, *args: Value, **kwargs: Value) -> None:
        pass

    @exposed("__repr__")
    def text(self) -> Value:
        return concatenate(self.vm, ["<Task: ", to_text(self.vm, self.title), ">"])

    @exposed("__copy__")
    def twin(self) -> Self:
        other = type(self)(self.vm, self.cls)
        other.attrs.update(self.attrs)
        other.settings, other.guessed = self.settings, self.guessed
        return other

    @exposed("__deepcopy__")
    def deep_twin(self, memo: Memo) -> Value:
        """What code changes in a copied task is its own attributes and their lists."""
        if id(self) not in memo:
            other = memo[id(self)] = self.twin()
            other.attrs.update({name: type(v)(v) for name, v in self.attrs.items() if isinstance(v, list | set)})
        return memo[id(self)]

    @exposed()
    def copy(self, /, **changes: Value) -> Self:
        other = self.twin()
        if isinstance(slug := self.attrs.get("slug"), str):
            other.attrs["slug"] = f"{slug}-copy"
        if REST in changes:
            other.attrs["name"] = Unknown(changes.pop(REST).cause, label(self.title))
        for name, value in changes.items():
            other.attrs[name] = (
                join([value.value, self.attrs.get(name)], value.cause) if type(value) is Maybe else value
            )
        other._tag(self.attrs.get("tags"), changes.get("tags"))
        return other

    def _copy_for_call(self, task_args: Value, **defaults: Value) -> Self:
        entries = entries_of(self.vm, task_args) if task_args is not None else []
        return Task.copy(self, **defaults | {key if isinstance(key, str) else REST: value for key, value in entries})

    @exposed("__call__")
    def called(self, /, *args: Value, task_args: Value = None, **kwargs: Value) -> Task:
        return self._copy_for_call(task_args).bind(*args, **kwargs)

    @exposed()
    def map(self, /, *args: Value, task_args: Value = None, **kwargs: Value) -> Task:
        return self._copy_for_call(task_args).bind(*args, mapped=True, **kwargs)

    @exposed()
    def bind(
        self, /, *args: Value, mapped: Value = False, upstream_tasks: Value = None, flow: Value = None, **kwargs: Value
    ) -> Task:
        run = self.function
        self._check_call(run, args, kwargs)
        named, unnamed = by_parameter(run, args, kwargs)
        target = active_flow(self.vm, flow)
        target.set_dependencies(self, upstream_tasks, None, named, mapped)
        for value in unnamed:
            target.add_unlabelled_input(self, value, mapped)
        return self

    def _check_call(self, run: Value, args: Args, kwargs: Keywords) -> None:
        """Prefect matches the arguments to the signature at once, so a wrong call stops the import."""
        plain = run.function if isinstance(run, Method) else run
        function, given = innermost(run)
        checkable = isinstance(plain, Function) and isinstance(function, Function) and not self.vm.lenient
        if checkable and "__signature__" not in plain.attrs and first_maybe(self.vm, args) is None:
            function.bind_arguments(self.vm, [*[None] * given, *args], dict(kwargs))

    @exposed()
    def set_dependencies(
        self,
        flow: Value = None,
        upstream_tasks: Value = None,
        downstream_tasks: Value = None,
        keyword_tasks: Value = None,
        mapped: Value = False,
        validate: Value = None,
    ) -> Task:
        active_flow(self.vm, flow).set_dependencies(self, upstream_tasks, downstream_tasks, keyword_tasks, mapped)
        return self

    @exposed()
    def set_upstream(self, task: Value, flow: Value = None, key: Value = None, mapped: Value = False) -> Task:
        active_flow(self.vm, flow).add_input(self, task, key, mapped)
        return self

    @exposed()
    def set_downstream(self, task: Value, flow: Value = None, key: Value = None, mapped: Value = False) -> Task:
        active_flow(self.vm, flow).add_input(task, self, key, mapped)
        return self

    @exposed("__or__")
    def before(self, other: Value) -> Value:
        self.set_dependencies(downstream_tasks=[other])
        return other

    @exposed("__ror__")
    def after(self, other: Value) -> Task:
        return self.set_dependencies(upstream_tasks=[other])

    @exposed()
    def pipe(self, function: Value, /, **kwargs: Value) -> Value:
        return call(self.vm, function, [self], kwargs)

    @exposed("__getitem__")
    def item(self, key: Value) -> Task:
        vm = self.vm
        index = to_text(vm, key.title) if isinstance(key, Task) else to_text(vm, key, "r")
        name = concatenate(vm, [to_text(vm, self.title), "[", index, "]"])
        return builtin(vm, "core.GetItem", name=name).bind(self, key)

    @exposed("__iter__")
    def items(self) -> Iterator[Task]:
        size = self.attrs.get("nout")
        size = self._declared_size() if size is None else size
        if isinstance(size, Unknown):
            raise Undecided(size)
        return iter([self.item(index) for index in range(size)])

    def _declared_size(self) -> Value:
        """The length of the tuple that `run` is annotated to return."""
        if (function := source_of(self.function)) is None:
            return self.vm.unknown(f"the number of results of `{label(self.title)}` is not known")
        hint = getattr(function.node, "returns", None)
        if isinstance(hint, ast.Subscript) and ast.unparse(hint.value).lower().endswith("tuple"):
            return len(hint.slice.elts) if isinstance(hint.slice, ast.Tuple) else 1
        if hint is None:
            raise self.vm.error(TypeError, f"the task '{function.name}' is not iterable: it has no `nout`")
        return self.vm.unknown(f"the number of results of `{function.name}` is not known", "Give the task `nout`.")

    is_equal = _operator("Equal", "is_equal")
    is_not_equal = _operator("NotEqual", "is_not_equal")
    not_ = _operator("Not", "not_")
    or_ = _operator("Or", "or_")
    above = _operator("GreaterThan", "__gt__")
    at_least = _operator("GreaterThanOrEqual", "__ge__")
    below = _operator("LessThan", "__lt__")
    at_most = _operator("LessThanOrEqual", "__le__")


ARITHMETIC = {"add": "Add", "sub": "Sub", "mul": "Mul", "truediv": "Div", "floordiv": "FloorDiv", "mod": "Mod"}
ARITHMETIC |= {"pow": "Pow", "and": "And"}
for _name, _kind in ARITHMETIC.items():
    setattr(Task, f"_{_name}", _operator(_kind, f"__{_name}__"))
    setattr(Task, f"_r{_name}", _operator(_kind, f"__r{_name}__", reflected=True))


class FunctionTask(Task):
    @exposed("__init__")
    def configure(self, /, fn: Value, name: Value = None, **kwargs: Value) -> None:
        own_name = name_of(self.vm, fn, self.cls.name)
        self.attrs.update(
            run=fn, __wrapped__=fn, __name__=own_name, __doc__=find_attribute(self.vm, fn, "__doc__", None)
        )
        super().configure(
            **kwargs | ({} if name is None and REST in kwargs else {"name": own_name if name is None else name})
        )


class Parameter(Task):
    @exposed("__init__")
    def configure(
        self, /, name: Value, default: Value = MISSING, required: Value = None, tags: Value = None, **more: Value
    ) -> None:
        super().configure(name=sure(name), slug=sure(name), tags=tags)
        self.attrs["required"] = default is MISSING if required is None else required
        self.attrs["default"] = None if default is MISSING else default

    @exposed("__call__")
    def called(self, flow: Value = None) -> Task:  # type: ignore[override]
        return self.bind(flow=flow)

    @exposed()
    def copy(self, /, name: Value, **changes: Value) -> Self:  # type: ignore[override]
        return super().copy(name=name, slug=name, **changes)

    @exposed()
    def run(self) -> Value:
        return self.attrs["default"]

    @exposed("__repr__")
    def text(self) -> Value:
        return concatenate(self.vm, ["<Parameter: ", to_text(self.vm, self.title), ">"])


def task_class(vm: Machine, host: type[Task], name: str = "", run: LibraryFunction | None = None) -> Class:
    """The guest class of a kind of task."""
    if host is Task and not name:
        return model_class(vm, Task)
    cls = model_class(vm, host, name, [model_class(vm, Parameter if host is Parameter and name else Task)])
    if run:
        cls.members["run"] = run
    return cls


def make(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Task:
    task = cls.host_class(vm, cls)
    assert isinstance(task, Task)
    task.configure(*args, **kwargs)
    return task


def builtin(vm: Machine, name: str, /, *args: Value, **kwargs: Value) -> Task:
    """A new task of a class in Prefect's library, such as `core.Add`."""
    return make(vm, vm.modelled(f"prefect.tasks.{name}"), *args, **kwargs)
