"""The names that Prefect 1 exports, and what is made of calls into packages that cannot be seen."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.objects import Keywords, Native, call
from dagdocs.evaluator.values import MISSING, Namespace, Unknown, Value
from dagdocs.frameworks.parse_time_io import note_io
from dagdocs.frameworks.prefect.functions import LibraryFunction
from dagdocs.frameworks.prefect.reports import assume_no_tasks, is_unseen
from dagdocs.frameworks.prefect.tags import Tags
from dagdocs.frameworks.prefect.v1 import blocks, clocks, control, task_library
from dagdocs.frameworks.prefect.v1.context import context
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.operands import Annotation, as_task, is_constant
from dagdocs.frameworks.prefect.v1.queries import Edge
from dagdocs.frameworks.prefect.v1.tasks import Parameter, Task, make, task_class
from dagdocs.frameworks.prefect.values import parts
from dagdocs.libraries import copies

_TRIGGERS = "all_finished manual_only all_successful all_failed any_successful any_failed not_all_skipped always_run"
_TASK_KEYWORDS = {"upstream_tasks", "task_args"}
_LIKE_A_TASK = re.compile(r"(?<![a-z])tasks?(?![a-z])|Task")
_NETWORK = re.compile(r"prefect\.(\w+\.)*(Secret\(\)\.get|Client\(\)\.\w+|[gs]et_key_value|list_keys)")


def _native(function: Callable[..., Value], name: str = "") -> Callable[[Machine], Value]:
    return lambda vm: Native(function, name, effects=True)


def _class(host: Value, name: str = "") -> Callable[[Machine], Value]:
    return lambda vm: task_class(vm, host, name) if issubclass(host, Task) else model_class(vm, host, name)


def _copy(copier: Value, vm: Machine, x: Value, /, *args: Value, **kwargs: Value) -> Value:
    """The copy of an unseen package's template is a flow, though its tasks are not known."""
    if not is_unseen(x) or "flow" not in x.dotted.lower():
        return call(vm, copier, [x, *args], kwargs)
    flow = call(vm, model_class(vm, Flow), [x.derive()])
    flow.add_doubt(x.cause, "The flow's tasks are not known")
    return flow


# By their last name, since most have several import paths.
_MEMBERS: dict[str, Callable[[Machine], Value]] = {
    **{host.__name__: _class(host) for host in (Flow, Edge, Task, Parameter, blocks.ResourceManager, clocks.Schedule)},
    **{name: _class(Annotation, name) for name in ("mapped", "unmapped", "flatten")},
    **{name: _class(clocks.Clock, name) for name in clocks.CLOCKS},
    **{name: _native(partial(clocks.shortcut, name), name) for name in clocks.SHORTCUTS},
    **{
        f.__name__: _native(f) for f in (control.task, control.switch, control.ifelse, control.merge, control.apply_map)
    },
    **{f.__name__: _native(f) for f in (control.defaults_from_attrs, blocks.resource_manager, as_task)},
    "DateTimeParameter": _class(Parameter, "DateTimeParameter"),
    "case": _class(blocks.Case),
    "tags": _class(Tags),
}
# Where they are. Some share their name with a module on the way, as `prefect.core.task` does.
_HOMES = re.compile(
    r"""prefect\.(
        (core\.((flow|task|parameter|edge)\.)?)?[A-Z]\w+ | [a-z_]+ | tasks\.Task
      | utilities\.(tasks|edges)\.\w+ | schedules\.((clocks|schedules)\.)?\w+
      | tasks\.control_flow\.((case|conditional)\.)?\w+ | tasks\.core\.resource_manager\.\w+
    )""",
    re.VERBOSE,
)


class Prefect1(Library):
    def resolve(self, vm: Machine, dotted: str) -> Value:
        path = dotted.split(".")
        if dotted in ("copy.copy", "copy.deepcopy"):
            return Native(partial(_copy, copies.MEMBERS[dotted]), path[-1])
        if path[0] != "prefect":
            return MISSING
        if path[-1] in _MEMBERS and _HOMES.fullmatch(dotted):
            return _MEMBERS[path[-1]](vm)
        if path[1:-1] == ["triggers"] and path[-1] in _TRIGGERS.split():
            return LibraryFunction(path[-1], [])
        return task_library.member(vm, path[2], path[-1]) if len(path) > 3 and path[1] == "tasks" else MISSING

    def base_class(self, vm: Machine, base: Unknown, name: str, members: Namespace) -> Value:
        if not is_unseen(base):
            return MISSING
        if (base.dotted or "").endswith("Flow"):
            return self._unseen_flow_class(vm, base)
        is_task = "run" in members and _LIKE_A_TASK.search(base.dotted or "")
        return task_class(vm, task_library.LibraryTask, (base.dotted or "").rpartition(".")[2]) if is_task else MISSING

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        dotted, flow = callee.dotted or "", context(vm).flow
        if _NETWORK.fullmatch(dotted):
            note_io(vm, dotted)
        if is_unseen(callee) and (result := self._guess(vm, callee, args, kwargs)) is not MISSING:
            return result
        if dotted and not is_unseen(callee) and not dotted.startswith("prefect.tasks."):
            return MISSING
        if flow is None:
            context(vm).unseen_call = callee
        elif not dotted and "." not in callee.label:  # not a method, such as that of a date
            flow.add_doubt(callee.cause, f"`{callee.label}` may be a task")
        elif is_unseen(callee):
            assume_no_tasks(vm, dotted)
        for part in parts([args, kwargs]):
            if isinstance(part, Flow):
                part.add_doubt(callee.cause, "The flow is given to code that may change it")
            elif flow and isinstance(part, Task):
                flow.add_doubt(callee.cause, "A task is given to code that may add others")
        return args[0] if args and isinstance(args[0], Flow) else MISSING  # such a helper usually hands it back

    def _guess(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        """A package that builds on Prefect is read by its names. Each such guess leaves the flow partial."""
        dotted = callee.dotted or ""
        path, _, name = dotted.removesuffix(".map").removesuffix("()").rpartition(".")
        if name.endswith("Flow") and "(" not in dotted and (args or "name" in kwargs):
            flow = call(vm, self._unseen_flow_class(vm, callee), args, kwargs)
            flow.add_doubt(callee.cause, f"`{name}` is taken to be a plain `Flow`")
            return flow
        if name.endswith("task") and len(args) == 1 and isinstance(args[0], Function):
            decorated = control.task(vm, args[0], **kwargs)
            decorated.guessed = callee.cause
            return decorated
        flow = context(vm).flow
        fed = not is_constant([args, kwargs]) or not _TASK_KEYWORDS.isdisjoint(kwargs)
        is_class = name[:1].isupper() and "()" not in dotted
        if flow is None or "(" in path or is_class or not (fed or _LIKE_A_TASK.search(f"{path}.{name}")):
            return MISSING
        task = make(vm, task_class(vm, task_library.LibraryTask, name, LibraryFunction("run", [])))
        task.guessed = callee.cause
        return (task.map if dotted.endswith(".map") else task.called)(*args, **kwargs)

    def _unseen_flow_class(self, vm: Machine, unknown: Unknown) -> Value:
        return model_class(vm, Flow, (unknown.dotted or "").rpartition(".")[2], [model_class(vm, Flow)])

    def discarded(self, vm: Machine, result: Unknown) -> None:
        if (flow := context(vm).flow) and is_unseen(result):
            flow.add_doubt(result.cause, "A call may add a task")
