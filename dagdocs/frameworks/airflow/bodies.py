"""Runs an Airflow task as a worker would: its templates rendered, and its function or `execute` given the context."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import islice, product
from typing import Any

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.containers import any_items, items_of, sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import ATOMS
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Method, Native, call
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import MISSING, REST, Text, Unknown, UnseenCall, Value, join
from dagdocs.extract.bodies import Bodies
from dagdocs.extract.bodies.calling import call_task, is_inert, names_in, run_time_value, substituted
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.data.rendering import is_template
from dagdocs.extract.from_evaluator import function_of
from dagdocs.extract.idioms import SCRIPTS, argument
from dagdocs.extract.records import Body, Render
from dagdocs.frameworks.airflow.authoring import config, facts
from dagdocs.frameworks.airflow.authoring.dag import DagParam
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.signatures import template_endings, templated_fields
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.links import LinkingIdioms
from dagdocs.libraries.functions import Partial, innermost
from dagdocs.model import ObservationKind, Place

RUN_METHODS = ("execute", "poke", "choose_branch")
MAX_INSTANCES = 64  # of a mapped task; with more, what it is mapped over is unknown

_MAX_DEPTH = 5  # of the tasks before it that are evaluated only for their results
# A deferred task usually resumes in `execute_complete`.
_METHODS = ("pre_execute", *RUN_METHODS, "execute_complete", "post_execute")
_USES_THE_DATABASE = re.compile(
    r"""airflow\.(?:\w+\.)*?(?P<name> Session | create_session | DagRun\.(?:find|get_\w+) | Dag(?:Model|Tag)\.get_\w+
        | TaskInstance\.get_task_instance | Pool\.\w+_pools? | clear_task_instances | get_last_dagrun
        | trigger_dag | delete_dag | provide_session )""",
    re.VERBOSE,
)
# Only some runs have these, and helpers often take parameters of the same names.
RARE_KEYS = {"exception", "loop", "reason", "try_number"}
_USUAL_KEYS = sorted(facts.CONTEXT_KEYS - RARE_KEYS)
_HOLE = re.compile(r'\{([^{}"]*)\}')  # not an object in JSON


def follow(task: Task, render: Render) -> Body:
    callee: Value = task.attrs.get("python_callable")
    if _only_runs_its_function(task) and type(callee) is Function and not _takes_context(callee):
        args, kwargs = task.attrs.get("op_args", []), task.attrs.get("op_kwargs", {})
        if type(args) is list and type(kwargs) is dict and is_inert(task.vm, callee, args, kwargs):
            _followed(task.vm)[task] = partial(_evaluate, task, render)
            return Body(files=(callee.scope.module.file,))
    return _evaluate(task, render)


def _evaluate(task: Task, render: Render, depth: int = 0) -> Body:
    vm, followed, start = task.vm, _followed(task.vm), partial(_start, task, render)
    for source in task.neighbours(upstream=True) if depth < _MAX_DEPTH else ():
        if callable(later := followed.get(source)):
            del followed[source]  # the graph may have a cycle
            later(depth + 1)
    callee = task.attrs.get("python_callable")
    bodies = vm.once(Bodies, lambda: Bodies(vm, LinkingIdioms()))
    if _only_runs_its_function(task):
        body = bodies.follow(callee, _arguments(vm, task, render) | _params(task), start, task.dag)
    else:
        body = bodies.follow(Method(own_method(task) or callee, task), None, start)
    followed[task] = body
    return body


def _followed(vm: Machine) -> dict[Task, Body | Callable[[int], Body]]:
    """A body that can name nothing is evaluated only if another task needs its result."""
    return vm.once(_followed, dict)


def _only_runs_its_function(task: Task) -> bool:
    return not (task.mapped or own_method(task) or _operator(task) == "@task.bash")


def own_method(task: Task) -> Function | None:
    methods = () if task.cls.library else (function_of(task.cls.lookup(name)) for name in RUN_METHODS)
    return next(filter(None, methods), None)


def _operator(task: Task) -> Value:
    return unwrap(task.cls.lookup("custom_operator_name"))


def _takes_context(function: Function) -> bool:
    return function.node.args.kwarg is not None or not facts.CONTEXT_KEYS.isdisjoint(function.parameters)


def _start(task: Task, render: Render, given: Keywords | None, vm: BodyMachine) -> None:
    """`given` has the arguments of its function, if that is all that it runs."""
    vm.frame.file, vm.frame.line = task.site.place.file, task.site.place.line
    with on_a_worker(vm, render, given or _params(task)):
        if given:
            given = substituted(given, partial(_of_param, vm))
            vm.notes.result = names_in(vm, _call_function(vm, task, given), task.label)
            return
        for instance in _instances(vm, task):
            if own_method(task):
                _call_methods(vm, instance, render)
            if function_of(instance.attrs.get("python_callable")):
                _call_function(vm, instance, _arguments(vm, instance, render))


@contextmanager
def on_a_worker(vm: BodyMachine, render: Render, params: Keywords) -> Iterator[None]:
    """No DAG is open as a task runs, and the DAGs and imports that its code makes are not the file's."""
    vm.hook = partial(_on_call, render)
    vm.context = _context(vm, params)
    state = state_of(vm)
    before = dict(vars(state))
    vars(state).update({name: type(value)() for name, value in before.items() if type(value) in (list, dict, set)})
    state.version = copy(state.version)
    try:
        yield
    finally:
        vars(state).update(before)


def _call_methods(vm: BodyMachine, task: Task, render: Render) -> None:
    vm.touch(task.attrs)
    templated, endings = set(templated_fields(task)), template_endings(task)
    for name, value in list(task.attrs.items()):
        # A script keeps its name, by which the search for data finds the lines of its file.
        if name in templated and type(value) is str and value.endswith(endings) and not value.endswith(SCRIPTS):
            value = f"{{% include {value!r} %}}"
        if type(value) not in ATOMS or name in templated:
            task.attrs[name] = _as_it_runs(vm, value, name, render if name in templated else None)
    before = dict(task.attrs)
    for name in _METHODS:
        if function := function_of(task.cls.lookup(name)):
            required = [each for each in function.positional[2:] if each not in function.defaults]
            events = {each: vm.at_run_time(each) for each in function.parameters if each == "event" or each in required}
            by_name = {"context": vm.context} if "context" in function.parameters or function.node.args.kwarg else {}
            call_task(vm, get_attribute(vm, task, name), [] if by_name else [vm.context], by_name | events)
    if changed := {name: value for name, value in task.attrs.items() if before.get(name, MISSING) is not value}:
        _note_operator(vm, task, {name: task.attrs.get(name) for name in task.given} | changed)


def _note_operator(vm: BodyMachine, task: Task, arguments: Keywords) -> None:
    """The library's class from which it derives does its work with these arguments."""
    base = next(cls for cls in task.cls.mro if cls.library and cls.host_class is Task)
    if base.name not in ("BaseOperator", "BaseSensorOperator"):
        vm.notes.call(UnseenCall(base.name, (), arguments, None), vm.place)


def _call_function(vm: BodyMachine, task: Task, given: Keywords) -> Value:
    callee, args, kwargs = task.attrs["python_callable"], items_of(vm, given["op_args"]), given["op_kwargs"]
    kwargs = kwargs if type(kwargs) is dict else {REST: any_items(vm, kwargs)}
    vm.context["templates_dict"] = given["templates_dict"]
    function, bound = innermost(callee)
    if isinstance(function, Function):
        taken = set(function.positional[: bound + len(args)])
        taken |= callee.attrs["keywords"].keys() - facts.CONTEXT_KEYS if isinstance(callee, Partial) else set()
        offered = {name: value for name, value in (vm.context | kwargs).items() if name not in taken}
        for name in function.parameters:
            if name in facts.CONTEXT_KEYS and name not in kwargs and name not in taken:
                kind: ObservationKind = "optional-context-key" if name in function.defaults else "context-key"
                vm.observe(kind, name, Place(function.scope.module.file, function.node.lineno))
                offered.setdefault(name, vm.at_run_time(name))
        # `PythonOperator` drops the arguments that the function does not take.
        wanted = offered if function.node.args.kwarg else [*function.parameters, REST]
        kwargs = {name: offered[name] for name in wanted if name in offered}
    _observe_call(vm, callee, args, kwargs)
    result = call_task(vm, callee, args, kwargs)
    if _operator(task) == "@task.bash":
        command = {"bash_command": result, "env": task.attrs.get("env")}
        vm.notes.call(UnseenCall("BashOperator", (), command, None), task.site.place)
    return result


def _arguments(vm: Machine, task: Task, render: Render) -> Keywords:
    """What `op_args`, `op_kwargs` and `templates_dict` hold as the task runs."""
    function, bound = innermost(task.attrs.get("python_callable"))
    names = function.positional[bound:] if isinstance(function, Function) else []
    given = {name: task.attrs.get(name) for name in ("op_args", "op_kwargs", "templates_dict")}
    args, kwargs = given["op_args"], given["op_kwargs"]
    anything = any_items(vm, run_time_value(vm, "item"))
    args = [] if args is None else args if type(args) in (list, tuple) else [anything]
    kwargs = {} if kwargs is None else kwargs if isinstance(kwargs, dict) else {REST: anything}
    if "expand_kwargs" in kwargs and task.mapped:
        kwargs = kwargs | {REST: anything}
    return {
        "op_args": [_as_it_runs(vm, arg, names[i] if i < len(names) else "item", render) for i, arg in enumerate(args)],
        "op_kwargs": {
            key if type(key) is str else REST: _as_it_runs(vm, value, key if type(key) is str else "item", render)
            for key, value in kwargs.items()
        },
        "templates_dict": _as_it_runs(vm, given["templates_dict"], "templates_dict", render),
    }


def _as_it_runs(vm: Machine, value: Value, name: str, render: Render | None) -> Value:
    def change(part: Value) -> Value:
        if isinstance(part, Output) and (result := _result(vm, part)) is not None:
            return result
        if isinstance(part, DagParam):  # only the body's machine knows whether to follow the default
            return _of_param(vm, part) if isinstance(vm, BodyMachine) else part
        if isinstance(part, Output):
            return run_time_value(vm, name)
        return _rendered(vm, part, render, {}) if render else part

    return substituted(value, change)


def _of_param(vm: BodyMachine, value: Value) -> Value:
    return vm.at_run_time(value.key, _default(value.default)) if isinstance(value, DagParam) else value


def _result(vm: Machine, output: Output) -> Value:
    """What the task before is seen to return, or None."""
    is_direct = len(output.tasks) == 1 and output.is_direct and type(output.key) is str
    body = _followed(vm).get(output.tasks[0]) if is_direct else None
    if not isinstance(body, Body) or body.result is None or output.key == "return_value":
        return body.result if isinstance(body, Body) else None
    return sure(body.result.get(output.key)) if type(body.result) is dict else None


def _rendered(vm: Machine, template: Value, render: Render, more: Mapping[str, Any]) -> Value:
    text = template.text if type(template) is Text else template
    if type(text) is not str or not is_template(text):
        return template
    hole = run_time_value(vm, "value")

    def with_holes(way: str) -> Value:
        if whole := _HOLE.fullmatch(way):
            return run_time_value(vm, whole[1])
        return Text(way, hole) if _HOLE.search(way) else way

    return join(map(with_holes, render(text, more)), hole.cause)


def _instances(vm: BodyMachine, task: Task) -> Iterator[Task]:
    """A mapped task's operator is made as it runs, once for each combination of the items that are known."""
    if not task.mapped:
        yield task
        return
    is_function = isinstance(task.attrs.get("op_kwargs"), dict) and str(_operator(task)).startswith("@task")
    fixed = task.attrs["op_kwargs"] if is_function else task.given
    for row in _rows(vm, {name: fixed[name] for name in task.mapped_over if name in fixed}):
        arguments = {name: value for name, value in fixed.items() if name not in task.mapped_over} | row
        if is_function or task.cls.library:
            instance = Task(vm, task.cls)
            instance.attrs.update(task.attrs | ({"op_kwargs": arguments} if is_function else row))
            instance.site = task.site
        else:
            own = {name: value for name, value in arguments.items() if name not in task.inherited}
            instance = call(vm, task.cls, (), own | {"default_args": task.inherited})
        yield instance


def _rows(vm: BodyMachine, mapped: Keywords) -> list[Keywords]:
    def items(name: str) -> list[Value]:
        value = mapped[name]
        if isinstance(value, Output):
            value = _result(vm, value)
        if isinstance(value, dict):
            return list(value.items())
        return [sure(item) for item in value] if isinstance(value, list | tuple) and value else [vm.at_run_time(name)]

    rows = [dict(zip(mapped, row, strict=True)) for row in islice(product(*map(items, mapped)), MAX_INSTANCES + 1)]
    if len(rows) > MAX_INSTANCES:
        vm.notes.gap("limit", f"it is mapped over more than {MAX_INSTANCES} items", None)
        rows = [{name: vm.at_run_time(name) for name in mapped}]
    if "expand_kwargs" not in mapped:
        return rows
    anything = {REST: any_items(vm, vm.at_run_time("item"))}
    return [dict(row["expand_kwargs"]) if type(row["expand_kwargs"]) is dict else anything for row in rows]


def _params(task: Task) -> Keywords:
    """A run may well override the DAG's."""
    return {"shared": _entries(task.dag and task.dag.attrs.get("params")), "own": _entries(task.attrs.get("params"))}


def _context(vm: BodyMachine, given: Keywords) -> Keywords:
    cause = vm.at_run_time("context").cause
    context: Keywords = {key: Unknown(cause, key, present=True) for key in _USUAL_KEYS}
    for value in context.values():
        value.named = True
    shared, own = given["shared"], given["own"]
    params = {name: vm.at_run_time(f"params.{name}", value) for name, value in shared.items() if name not in own} | own
    rest = any_items(vm, context["params"])
    context["params"] = params | {sure(rest): rest}
    return context


def _entries(params: Value) -> dict[str, Value]:
    given = unwrap(params)
    entries = given.items() if isinstance(given, dict) else ()
    return {key: _default(each) for key, each in entries if type(key) is str}


def _default(param: Value) -> Value:
    return param.attrs.get("value") if isinstance(param, Param) else param


def _on_call(render: Render, vm: BodyMachine, callee: Value, args: Args, kwargs: Keywords) -> Value:
    if type(callee) is Native and callee.run is config.current_context:
        return vm.context
    if type(callee) is Unknown and (callee.dotted or "").endswith(".get_current_context"):  # a provider's
        return vm.context
    if type(callee) is Unknown and callee.label.rpartition(".")[2] == "render_template" and args:
        context = args[1] if len(args) > 1 else kwargs.get("context")
        entries = context.items() if type(context) is dict else ()
        more = {key: vm.notes.convert(each) for key, each in entries if type(key) is str and type(each) is not Unknown}
        return substituted(args[0], lambda part: _rendered(vm, part, render, more))
    _observe_call(vm, callee, args, kwargs)
    if type(callee) is Native and callee.run in (config.get_variable, config.get_sdk_variable):
        for keyword in kwargs:
            vm.observe("variable-keyword" if callee.run is config.get_variable else "sdk-variable-keyword", keyword)
    if type(callee) is Native and callee.run is config.set_variable:
        vm.notes.use("variables", argument(args, kwargs, 0, "key"), vm.place)
    if isinstance(callee, Class) and callee.host_class is Task:
        task = call(vm, callee, args, {name: kwargs[name] for name in kwargs if name not in ("dag", "task_group")})
        _note_operator(vm, task, dict(task.given))
        return task
    return MISSING


def _observe_call(vm: BodyMachine, callee: Value, args: Args, kwargs: Keywords) -> None:
    unseen = callee.decorator if isinstance(callee, UnseenWrapper) else callee
    if type(unseen) is not Unknown:
        return
    path = unseen.dotted or unseen.label
    name = path.rpartition(".")[2]
    if name == "xcom_pull" and not args and kwargs.keys() <= {"key", "default"}:
        vm.observe("pull-without-task", name)
    elif name == "xcom_push":
        vm.observe("push", name)
    elif found := _USES_THE_DATABASE.fullmatch(path):
        vm.observe("database", found["name"])
