"""`if`, conditional expressions, `and`, `or` and comparisons."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import lru_cache, partial

from dagdocs.evaluator.branches import Choice, choose, fork
from dagdocs.evaluator.machine import Machine, handles
from dagdocs.evaluator.operators import compare, truth
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import OneOf, Unknown, Value, join


@lru_cache(4096)
def outline(node: ast.expr) -> str:
    """An expression's source without its literals, which may be secret."""
    node = deepcopy(node)
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and isinstance(part.value, str | bytes | float | int):
            is_small_number = isinstance(part.value, int) and abs(part.value) < 1000
            if not is_small_number:
                part.value = "…"
    text = ast.unparse(node).replace("'…'", "…")
    return text if len(text) <= 80 else text[:79] + "…"


@lru_cache(4096)
def _conditions(test: ast.expr) -> tuple[str, str]:
    return f"if {outline(test)}", f"unless {outline(test)}"


def _test(vm: Machine, test: ast.expr, scope: Scope) -> tuple[bool | Choice, bool]:
    """Evaluate a test without its leading `not`s: its truth, or a choice if that is unknown, and if it is negated."""
    negated = False
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, negated = test.operand, not negated
    answer = truth(vm, vm.evaluate(test, scope))
    if isinstance(answer, Unknown):
        return Choice(answer.cause, _conditions(test), answer), negated
    return answer, negated


def decide(vm: Machine, test: ast.expr, scope: Scope, then: Callable[[], int], otherwise: Callable[[], int]) -> int:
    outcome, negated = _test(vm, test, scope)
    arms = (otherwise, then) if negated else (then, otherwise)
    if not isinstance(outcome, Choice):
        return arms[0]() if outcome else arms[1]()
    unguarded = vm.guard is None and not vm.catching
    ending = fork(vm, outcome, arms)
    if unguarded and outcome.live == {0}:  # the file loads only if the value is not empty
        outcome.subject.truthy = True
        vm.inputs.note_required(vm, outcome.subject)
    return ending


@handles(ast.If)
def _if(vm: Machine, node: ast.If, scope: Scope) -> int:
    return decide(vm, node.test, scope, partial(vm.execute, node.body, scope), partial(vm.execute, node.orelse, scope))


@handles(ast.IfExp)
def _if_expression(vm: Machine, node: ast.IfExp, scope: Scope) -> Value:
    outcome, negated = _test(vm, node.test, scope)
    first, second = (node.orelse, node.body) if negated else (node.body, node.orelse)
    if isinstance(outcome, Choice):
        return choose(vm, outcome, [lambda: vm.evaluate(first, scope), lambda: vm.evaluate(second, scope)])
    return vm.evaluate(first if outcome else second, scope)


@handles(ast.BoolOp)
def _boolean(vm: Machine, node: ast.BoolOp, scope: Scope) -> Value:
    return _short_circuit(vm, node.values, isinstance(node.op, ast.Or), scope)


def _short_circuit(vm: Machine, operands: Sequence[ast.expr], stops_on: bool, scope: Scope) -> Value:
    value = vm.evaluate(operands[0], scope)
    if len(operands) == 1:
        return value

    def rest() -> Value:
        return _short_circuit(vm, operands[1:], stops_on, scope)

    answer = truth(vm, value)
    if not isinstance(answer, Unknown):
        return value if answer is stops_on else rest()
    if stops_on and isinstance(operands[0], ast.Call) and value is answer and vm.inputs.falls_back(vm, answer):
        return rest()  # `os.getenv("NAME") or default`
    arms = [lambda: _narrowed(vm, answer, value, stops_on), rest]
    return choose(vm, Choice(answer.cause, _conditions(operands[0]), answer), arms if stops_on else arms[::-1])


def _narrowed(vm: Machine, answer: Unknown, value: Value, truthy: bool) -> Value:
    """A value whose truth is now known."""
    if type(value) is OneOf:
        ruled_out = not truthy
        kept = [option for option in value.options if truth(vm, option) is not ruled_out]
        return join([_narrowed(vm, answer, option, truthy) for option in kept], answer.cause)
    if type(value) is not Unknown:
        return value
    narrowed = value.derive()
    narrowed.truthy = truthy
    return narrowed


@handles(ast.Compare)
def _compare(vm: Machine, node: ast.Compare, scope: Scope) -> Value:
    left = vm.evaluate(node.left, scope)
    for index, operator in enumerate(node.ops, 1):
        right = vm.evaluate(node.comparators[index - 1], scope)
        result = compare(vm, type(operator), left, right)
        if index == len(node.ops) or truth(vm, result) is not True:
            break
        left = right
    return result.derive() if type(result) is OneOf and index < len(node.ops) else result
