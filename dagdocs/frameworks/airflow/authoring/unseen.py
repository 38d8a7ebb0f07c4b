"""Judges what code that cannot be seen may do to a graph."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Keywords, call, called_here, unseen_result
from dagdocs.evaluator.unseen_changes import HARMLESS, may_call
from dagdocs.evaluator.unseen_decorators import Decorated
from dagdocs.evaluator.values import MISSING, Namespace, Unknown, Value, options
from dagdocs.frameworks.airflow.authoring.dag import BlockCall, Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import Linkable, for_linkable
from dagdocs.frameworks.airflow.authoring.operators import NO_GRAPHS, looks_like_operator, unseen_operator
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.state import state_of

_LOADERS = {"importlib", "pickle", "pkgutil", "pydoc", "runpy"}  # but these can hand over code that does

_OPERATOR_MODULE = re.compile(r"airflow\.(.*\.)?(operators|sensors|transfers)\.")
_NOTIFIER = re.compile(r"airflow\.providers\..*\.notifications\.\w+\.send_\w+")  # another name of a notifier's class
_NO_OPERATOR = re.compile(r".*(Builder|Config|Generator|Hook|Instance|Key|Link|Mix[iI]n|Trigger|_pull)")
_ONLY_LOOKS = re.compile(r"(assert|log|print|validate|verify)(_|$)")
_LOOKS_UP = re.compile(r"^(get|has|is)_|(?i:logg|client|config|env|hook|secret|setting)")
_MAKES_TASKS = re.compile(r"(?i)task|operator|sensor|group|(^|_)(add|attach|build|create|generate|make)")
_MAKES_DAGS = re.compile(r"(^|_)(?i:dags?)($|_|[A-Z])|[a-z]D(ag|AG)")
_MAY_MAKE_DAGS = re.compile(r"(?i)pipeline|workflow|factory|generat|build|create|make|register")
_DAG_KEYWORDS = {"dag_id", "schedule", "schedule_interval"}


def _name(unknown: Unknown) -> str:
    return (unknown.dotted or unknown.label).removesuffix("()").rpartition(".")[2]


def _may_build(unknown: Unknown) -> bool:
    """Whether it may come from code that builds graphs: a private library, or the repository's own."""
    return (unknown.dotted or "").partition(".")[0] not in NO_GRAPHS


def _was_looked_up(callee: Unknown) -> bool:
    """Whether a callee is what some other call gave, as for an entry point or a pickle. It may be any code."""
    top = (callee.dotted or "").partition(".")[0]
    return top in _LOADERS and (callee.dotted or "").endswith("()")


class UnseenCode(Library):
    def base_class(self, vm: Machine, base: Unknown, name: str, members: Namespace) -> Value:
        has_operator_members = "template_fields" in members and not {"execute", "poke"}.isdisjoint(members)
        is_named_so = looks_like_operator(name) and _may_take_task_id(base, members)
        is_operator = _OPERATOR_MODULE.match(base.dotted or "") or is_named_so or has_operator_members
        if cls := _unseen_container(vm, base):
            return cls
        if _name(base).lower().endswith("mixin") and is_operator:
            return _mixin(base)
        if _name(base).endswith(("Choices", "Enum")):  # its metaclass makes members of the constants
            members.update({key: Unknown(base.cause, key, present=True) for key in members if key.isupper()})
        return unseen_operator(vm, base) if is_operator and not _NO_OPERATOR.fullmatch(_name(base)) else MISSING

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        name = _name(callee)
        if name in HARMLESS and not _was_looked_up(callee):
            return MISSING
        if _NOTIFIER.fullmatch(callee.dotted or ""):
            return unseen_result(vm, callee, args, kwargs, is_class=True)
        if cls := _unseen_container(vm, callee):
            return call(vm, cls, args, kwargs)
        if name == "override" and "task_id" in kwargs and _may_build(callee):
            return _overridden(vm, callee, kwargs)
        if "task_id" in kwargs and (task := _as_task(vm, callee, kwargs)) is not MISSING:
            return task
        arguments = [*args, *kwargs.values()]
        passes_outputs_on = not name[:1].isupper() and _may_build(callee)
        touched = list({id(dag): dag for dag in _dags_reached(arguments, passes_outputs_on)}.values())
        for dag in touched:
            dag.add_doubt(called_here(vm, callee), f"`{name}` is given part of the DAG, and may add to it")
        if not touched and (_may_build(callee) or _was_looked_up(callee)):
            _judge_by_name(vm, callee, not _DAG_KEYWORDS.isdisjoint(kwargs) or Namespace in map(type, arguments))
        is_private = callee.dotted and callee.cause.kind == "unseen" and _may_build(callee)
        if is_private and state_of(vm).dag is None and type(args) is not Decorated and not _ONLY_LOOKS.match(name):
            may_call(vm, arguments, called_here(vm, callee), name)  # it may be given a factory of DAGs
        return MISSING

    def combine(self, vm: Machine, operator: str, left: Value, right: Value, unknown: Unknown) -> Value:
        dag = next(_dags_reached([left, right], through_outputs=True), state_of(vm).dag)
        if dag is None or not operator.endswith("shift") or int in (type(left), type(right)):
            return MISSING
        for node in left if isinstance(left, list | tuple) else [left]:
            for_linkable(vm, node, dag, lambda found: found.relate_all(right, upstream=operator == "lshift"))
        return right

    def discarded(self, vm: Machine, result: Unknown) -> None:
        dag, name = state_of(vm).dag, _name(result)
        is_harmless = name in HARMLESS or _ONLY_LOOKS.match(name)
        if dag and _may_build(result) and not is_harmless and (result.dotted or "." in result.label):
            dag.add_doubt(result.cause, f"`{name}` may add tasks")

    def wrapped_call(self, vm: Machine, decorator: Unknown) -> None:
        state = state_of(vm)
        if _may_build(decorator) and state.dag:
            state.dag.add_doubt(decorator.cause, "A decorator may turn a function into tasks")
        elif _may_build(decorator):
            state.last_unseen = (vm.site, decorator.cause)
            state.possible_dag_calls.append(state.last_unseen)


def _may_take_task_id(base: Unknown, members: Namespace) -> bool:
    """Whether a class can hand a task's id to a base that may be an operator."""
    if not (_may_build(base) or (base.dotted or "").startswith("airflow.")):
        return False
    init = members.get("__init__")
    if not isinstance(init, Function) or init.node.args.kwarg or init.node.args.vararg:
        return True
    return any(isinstance(node, ast.Attribute) and node.attr == "__init__" for node in ast.walk(init.node))


def _mixin(base: Unknown) -> Class:
    """It leaves `__init__` to the operator beside it."""
    cls = Class(_name(base), [OBJECT])
    cls.unseen = base
    return cls


def _overridden(vm: Machine, override: Unknown, chosen: Keywords) -> Value:
    """`function.override(task_id=…)` shows that a function is a `@task`."""
    path = override.dotted and override.dotted.removesuffix(".override")
    function = Unknown(override.cause, override.label.removesuffix(".override"), path)
    return call(vm, call(vm, vm.external("airflow.decorators.task"), (), chosen), [function])


def _as_task(vm: Machine, callee: Unknown, kwargs: Keywords) -> Value:
    """What is given a `task_id` is an operator, unless its name or its home says otherwise."""
    name, dotted = _name(callee), callee.dotted
    if _NO_OPERATOR.fullmatch(name) or not (_may_build(callee) or _OPERATOR_MODULE.match(dotted or "")):
        return MISSING
    if name == "partial":
        owner = Unknown(callee.cause, callee.label.removesuffix(".partial"), dotted and dotted.removesuffix(".partial"))
        return call(vm, unseen_operator(vm, owner).attribute(vm, "partial"), (), kwargs)
    dag = next((found for found in options(kwargs.get("dag")) if isinstance(found, Dag)), state_of(vm).dag)
    if dag is None and not name[:1].isupper():
        return MISSING
    if dag and not (dotted and name[:1].isupper()):
        dag.add_doubt(called_here(vm, callee), f"`{name}` is taken to make one task")
    return call(vm, unseen_operator(vm, callee), (), kwargs)


def _judge_by_name(vm: Machine, callee: Unknown, describes_dag: bool) -> None:
    """A call that is given no part of a graph may still build one, if its name says so."""
    state, cause, name = state_of(vm), called_here(vm, callee), _name(callee)
    if callee.dotted:
        state.last_unseen = (vm.site, cause)
    if state.dag:
        if callee.dotted and (_MAKES_TASKS.search(name) or _was_looked_up(callee)):
            state.dag.add_doubt(cause, f"`{name}` may add tasks")
        elif callee.dotted and callee.cause.kind == "unseen":
            state.dag.unseen_calls.append(BlockCall(vm.site, cause, name, name[:1].isupper() or _only_looks_up(name)))
    elif describes_dag or _MAKES_DAGS.search(name):
        state.likely_dag_calls.append((vm.site, cause))
    elif vm.importer.is_loading_installed:
        return  # a library sets up its own dependencies
    elif _MAY_MAKE_DAGS.search(callee.dotted or name) or _is_used_by_the_file(vm, callee) or _was_looked_up(callee):
        state.possible_dag_calls.append((vm.site, cause))


def _only_looks_up(name: str) -> bool:
    return bool(_ONLY_LOOKS.match(name) or _LOOKS_UP.search(name))


def _is_used_by_the_file(vm: Machine, callee: Unknown) -> bool:
    """Whether the top level of the scanned file calls a private library for more than a value."""
    is_top_level = vm.frame.file == vm.file and vm.frame.depth == 1
    return is_top_level and callee.cause.kind == "unseen" and bool(callee.dotted) and not _only_looks_up(_name(callee))


def _unseen_container(vm: Machine, unknown: Unknown) -> Class | None:
    """A library's subclass of `DAG` or `TaskGroup`, which may add tasks of its own."""
    name, dotted = _name(unknown), unknown.dotted or ""
    if not (name[:1].isupper() and dotted and (_may_build(unknown) or dotted.startswith("airflow.providers"))):
        return None
    if not name.endswith(("TaskGroup", "DAG", "Dag")):
        return None
    host: type[Instance] = Group if name.endswith("TaskGroup") else Dag

    def make() -> Class:
        cls = Class(name, [model_class(vm, host)])
        cls.unseen = unknown
        return cls

    return vm.once(("container", name), make)


def _dags_reached(values: Sequence[Value], through_outputs: bool, depth: int = 0) -> Iterator[Dag]:
    for value in (option for item in values for option in options(item)):
        if isinstance(value, Dag):
            yield value
        elif isinstance(value, Linkable) and value.home and (through_outputs or not isinstance(value, Output)):
            yield value.home
        elif isinstance(value, list | tuple | dict) and depth < 2 and type(value) is not Namespace:
            items = list(value.values() if isinstance(value, dict) else value)
            yield from _dags_reached(items, through_outputs, depth + 1)
