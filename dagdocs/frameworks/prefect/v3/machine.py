"""How a flow's body is evaluated, where that differs from an import: only code that may call a task is followed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar

from dagdocs.evaluator import interpreter  # noqa: F401  (it has every kind of node registered)
from dagdocs.evaluator.branches import Choice, fork
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.conditions import outline
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import is_raised
from dagdocs.evaluator.machine import NEXT, RETURN, Machine, Raised
from dagdocs.evaluator.objects import Method, Object
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.targets import assign
from dagdocs.evaluator.values import Cause, Text, Unknown, Value
from dagdocs.frameworks.prefect.functions import source_of
from dagdocs.frameworks.prefect.v3.run import Run, RunTime, State, at_run_time, sources_of, state
from dagdocs.frameworks.prefect.values import parts

_COMPUTING = (ast.Call, ast.BinOp, ast.JoinedStr, ast.Compare, ast.Subscript, ast.AugAssign)
_FORKING = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.Match)


def mentions_tasks(node: ast.AST, scope: Scope) -> bool:
    return reaches_tasks(_mentioned(node, scope))


def reaches_tasks(value: Value) -> bool:
    """Whether a value is a task or flow, holds one, or is a function that leads to one."""
    pending, seen = [value], set()
    for each in pending:
        for part in parts(each):
            if not isinstance(part, Object) or id(part) in seen:
                continue
            seen.add(id(part))
            if hasattr(part, "is_flow"):
                return True
            if isinstance(part, Function):
                pending.append(_mentioned(part.node, part.scope))
            elif isinstance(part, Method) or not isinstance(part, Class | Instance):
                pending.append(getattr(part, "function", None) or getattr(part, "func", None) or source_of(part))
    return False


def _mentioned(node: ast.AST, scope: Scope) -> list[Value]:
    """The values of its names, and those of their members that it may read."""
    names, attributes = _names(node)
    values = [scope.peek(name) for name in names] + [scope.cell.cls if scope.cell else None]
    owners: set[int] = set()
    for value in values:
        if isinstance(value, Module | Class | Instance) and id(value) not in owners:
            owners.add(id(value))
            values += [_member(value, name) for name in attributes]
    return values


def _member(owner: Module | Class | Instance, name: str) -> Value:
    if isinstance(owner, Instance):
        return owner.attrs.get(name, owner.cls.lookup(name))
    return owner.lookup(name) if isinstance(owner, Class) else owner.scope.peek(name)


@lru_cache(4096)
def _names(node: ast.AST) -> tuple[set[str], set[str]]:
    roots = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else [node]
    nodes = [each for root in roots for each in ast.walk(root)]
    names = {each.id for each in nodes if isinstance(each, ast.Name)}
    return names, {each.attr for each in nodes if isinstance(each, ast.Attribute)}


def _try(vm: Machine, node: ast.Try, scope: Scope) -> int:
    if (run := state(vm).run) is None or not node.handlers:
        return Machine.statements[ast.Try](vm, node, scope) or NEXT
    try:
        ending = _try_except(vm, run, node, scope)
    except Raised:
        if ending := vm.execute(node.finalbody, scope):
            return ending
        raise
    return vm.execute(node.finalbody, scope) or ending


def _try_except(vm: Machine, run: Run, node: ast.Try, scope: Scope) -> int:
    failure = at_run_time(vm, "it depends on whether something fails", "error")
    run.trying += 1
    try:
        outcome: int | Raised = vm.execute(node.body, scope)
    except Raised as error:
        outcome = error
    finally:
        run.trying -= 1

    def proceed() -> int:
        if isinstance(outcome, Raised):
            raise outcome
        if outcome == RETURN:
            vm.frame.cause = vm.frame.cause or failure.cause
        return outcome or vm.execute(node.orelse, scope)

    def handle(handler: ast.ExceptHandler) -> int:
        if handler.name:
            scope.bind(vm, handler.name, failure)
        return vm.execute(handler.body, scope)

    conditions = [f"on {outline(handler.type)}" if handler.type else "on any error" for handler in node.handlers]
    arms: list[Callable[[], int]] = [proceed, *(partial(handle, handler) for handler in node.handlers)]
    return fork(vm, Choice(failure.cause, ["if nothing fails", *conditions]), arms)


def _while(vm: Machine, node: ast.While, scope: Scope) -> int | None:
    loops = run.loops if (run := state(vm).run) else []
    loops.append(vm.guard)
    try:
        return Machine.statements[ast.While](vm, node, scope)
    finally:
        loops.pop()


def _augmented(vm: Machine, node: ast.AugAssign, scope: Scope) -> None:
    assert isinstance(vm, FlowMachine)
    if not isinstance(node.target, ast.Name) or (run := vm.state.run) is None:
        Machine.statements[ast.AugAssign](vm, node, scope)
        return
    vm.operands.append([scope.peek(node.target.id)])
    try:
        Machine.statements[ast.AugAssign](vm, node, scope)
    finally:
        operands = vm.operands.pop()
    assign(vm, node.target, _traced(run, scope.peek(node.target.id), operands), scope)


def _traced(run: Run, value: Value, operands: list[Value]) -> Value:
    """An unknown that was just computed, with the sources of all its operands: by itself it keeps those of one."""
    if type(value) not in (Unknown, Text) or id(value) in run.traced:
        return value
    own = sources_of(value)
    if more := sources_of(operands) - own:
        value = copy(value)
        value.cause = RunTime("it depends on the results of tasks", value.cause.place, sources=frozenset(own | more))
    return value


class FlowMachine(Machine):
    statements: ClassVar[dict[type, Any]] = Machine.statements | {
        ast.Try: _try,
        ast.TryStar: _try,
        ast.While: _while,
        ast.AugAssign: _augmented,
    }

    @cached_property
    def state(self) -> State:
        return state(self)

    @cached_property
    def operands(self) -> list[list[Value]]:
        """For each open expression, the values of its parts so far."""
        return [[]]

    def follows(self, key: Hashable, cause: Cause, *, partial: bool = False) -> bool:
        """How often and in which order a body's loops turn is part of the run, and no doubt about its graph."""
        return (partial and self.state.run is not None) or super().follows(key, cause, partial=partial)

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        if (run := self.state.run) is None:
            return super().evaluate(node, scope)
        self.operands.append([])
        try:
            value = super().evaluate(node, scope)
        finally:
            operands = self.operands.pop()
        if isinstance(node, ast.Call) and operands:
            self._check_callee(run, node, operands[0])
        value = _traced(run, value, operands) if isinstance(node, _COMPUTING) else value
        if isinstance(value, Unknown):
            run.traced[id(value)] = value
        self.operands[-1].append(value)
        return value

    def _check_callee(self, run: Run, node: ast.Call, callee: Value) -> None:
        """A method of an unknown is seldom a task, but a function that is looked up as the flow runs often is."""
        is_method = isinstance(node.func, ast.Attribute) and node.func.attr != "submit"
        if type(callee) is Unknown and not callee.dotted and not is_method:
            cause = Cause(
                callee.cause.reason,
                callee.cause.place,
                callee.cause.remedy or "Call it by its name.",
                kind=callee.cause.kind,
            )
            run.doubts.add(self.site, cause, f"`{outline(node.func)}` may be a task")

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> int:
        if (run := self.state.run) is None:
            return super().execute(body, scope)
        for node in body:
            try:
                ending = super().execute([node], scope)
            except Raised as error:
                ending = self._step_over(run, node, scope, error)
            self._weigh_gaps(run, node, scope)
            if ending:
                return ending
        return NEXT

    def _step_over(self, run: Run, node: ast.stmt, scope: Scope, error: Raised) -> int:
        if isinstance(node, ast.Raise | ast.Assert) or is_raised(error, SystemExit):
            run.raised.add(error)
            self.state.has_raised = True
        if self.catching:
            raise error
        if error in run.raised:
            if len(self.arms) > self.frame.arms and (earlier_exit := self.arms[-1].reach):
                return earlier_exit  # only the paths that have already left go on
            if self.guard or run.trying:
                raise error
            raised = Cause("an exception is raised here", error.site.place, "Check the statement.", kind="mistake")
            run.stopped = error.site, self.files.absent_before(error.site.place) or raised
            return NEXT
        cause = error.uncertainty or Cause(
            "the statement seems to fail", error.site.place, "Check it for a mistake.", kind="mistake"
        )
        unfinished = scope.module.unfinished
        scope.abandon(self, node, self.add_doubt(cause))
        scope.module.unfinished = unfinished
        return NEXT

    def _weigh_gaps(self, run: Run, node: ast.stmt, scope: Scope) -> None:
        """Code that was not evaluated matters only if it may call a task."""
        doubts, self.doubts = self.doubts, []
        for site, cause in doubts:
            if not (isinstance(cause, RunTime) and isinstance(node, _FORKING)) and mentions_tasks(node, scope):
                run.doubts.add(site, cause, "Part of the flow was not evaluated")
