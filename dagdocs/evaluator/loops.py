"""`for`, `while` and comprehensions. A loop over an unknown takes one guarded turn."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from dagdocs.evaluator.branches import Choice, fork, if_present, perhaps, settle
from dagdocs.evaluator.conditions import outline
from dagdocs.evaluator.containers import any_items, iterate, like, make_dict, make_set, sure
from dagdocs.evaluator.limits import MAX_UNCERTAIN_TURNS
from dagdocs.evaluator.machine import BREAK, CONTINUE, NEXT, RETURN, Machine, Raised, handles
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.targets import COMPREHENSION, assign
from dagdocs.evaluator.values import Cause, Maybe, Namespace, Unknown, Value

_JUMPS: dict[type, int] = {ast.Pass: NEXT, ast.Continue: CONTINUE, ast.Break: BREAK}


@handles(ast.Pass, ast.Continue, ast.Break)
def _jump(vm: Machine, node: ast.stmt, scope: Scope) -> int:
    return _JUMPS[type(node)]


def _turn(vm: Machine, body: list[ast.stmt], scope: Scope) -> int:
    depth = len(vm.arms)
    ending, onward = vm.execute(body, scope), NEXT
    if ending > CONTINUE and any(arm.reach == CONTINUE for arm in vm.arms[depth:]):
        ending, onward = NEXT, ending  # some paths go on with the loop
    settle(vm, depth, CONTINUE, onward)
    return NEXT if ending == CONTINUE else ending


def _further_turns(vm: Machine, node: ast.stmt | ast.expr, cause: Cause) -> range:
    """One guarded turn is guessed to show all that a loop of unknown length changes. A trial takes more."""
    cause = replace(cause, reason=f"a loop may change more on its later turns, and {cause.reason}")
    return range(
        0 if vm.follows(("turns", vm.frame.file, node.lineno), cause, partial=True) else MAX_UNCERTAIN_TURNS - 1
    )


def _any_number(vm: Machine, node: ast.For | ast.While, scope: Scope, cause: Cause, turn: Callable[[], int]) -> int:
    vm.before_any_turn(node, scope)
    for _ in _further_turns(vm, node, cause):
        turn()
    return turn()


def _loop(vm: Machine, node: ast.For | ast.While, scope: Scope, turns: Callable[[int], int]) -> int:
    """Run the turns and then the `else` block, whose own exits belong to the loop around this one."""
    depth, onward = len(vm.arms), NEXT
    try:
        ending = turns(depth)
        broken, mark = ending == BREAK, len(vm.arms)
        if ending == NEXT:
            ending = vm.execute(node.orelse, scope)
            onward = max((arm.reach for arm in vm.arms[mark:]), default=NEXT)
    except Raised as error:
        ending = vm.survivors(depth, error)
        broken, mark = ending == BREAK, len(vm.arms)
    if broken:
        ending = onward = NEXT
    elif any(arm.reach == BREAK for arm in vm.arms[depth:mark]):  # the paths that broke out go on after the loop
        ending, onward = NEXT, max(onward, ending)
    settle(vm, depth, BREAK, onward)
    return ending


@handles(ast.For, ast.AsyncFor)
def _for(vm: Machine, node: ast.For, scope: Scope) -> int:
    def turn(item: Value) -> int:
        assign(vm, node.target, item, scope)
        return _turn(vm, node.body, scope)

    def turns(depth: int) -> int:
        uncertain_turns = 0
        for item in iterate(vm, vm.evaluate(node.iter, scope)):
            if len(vm.arms) > depth:  # some paths have left the loop
                uncertain_turns += 1
            is_last = uncertain_turns > vm.repeated_turns and _only_repeats(node)
            if is_last:
                item = any_items(vm, Unknown(vm.arms[-1].guard.choice.cause))
            if type(item) is Maybe:
                run = partial(perhaps, vm, item, partial(turn, item.value), outline(node.target).strip("()"))
                ending = _any_number(vm, node, scope, item.cause, run) if item.repeated else run()
            else:
                ending = turn(item)
            if ending:
                return ending
            settle(vm, depth, CONTINUE)
            if is_last:
                break
        return NEXT

    return _loop(vm, node, scope, turns)


@lru_cache(1024)
def _only_repeats(node: ast.For) -> bool:
    """Whether it is a `while` loop with a bound, as `for _ in range(1000)` is."""
    match node:
        case ast.For(target=ast.Name(id=target), iter=ast.Call(func=ast.Name(id="range"))):
            return sum(isinstance(part, ast.Name) and part.id == target for part in ast.walk(node)) == 1
    return False


@handles(ast.While)
def _while(vm: Machine, node: ast.While, scope: Scope) -> int:
    def turns(depth: int) -> int:
        ending, uncertain_turns = NEXT, 0
        most = vm.repeated_turns if isinstance(node.test, ast.Constant) else MAX_UNCERTAIN_TURNS
        while not ending and (answer := truth(vm, vm.evaluate(node.test, scope))) is not False:
            if len(vm.arms) > depth:  # some paths have left the loop
                uncertain_turns += 1
            if isinstance(answer, Unknown) or uncertain_turns > most:
                cause = answer.cause if isinstance(answer, Unknown) else vm.arms[-1].guard.choice.cause
                choice = Choice(cause, [f"while {outline(node.test)}", None], loop=True)
                turn = partial(fork, vm, choice, [lambda: _turn(vm, node.body, scope), lambda: NEXT])
                _any_number(vm, node, scope, cause, turn)
                only_returns = answer is True and all(arm.reach == RETURN for arm in vm.arms[depth:])
                return RETURN if only_returns else NEXT
            ending = _turn(vm, node.body, scope)
        return ending

    return _loop(vm, node, scope, turns)


def _produce(
    vm: Machine, element: ast.expr, clauses: Sequence[ast.expr | ast.comprehension], scope: Scope
) -> Iterator[Value]:
    """The items of a comprehension whose remaining `for` and `if` clauses are `clauses`."""
    if not clauses:
        yield vm.evaluate(element, scope)
        return
    clause, rest = clauses[0], clauses[1:]
    if isinstance(clause, ast.comprehension):
        yield from _over(vm, iterate(vm, vm.evaluate(clause.iter, scope)), element, clauses, scope)
    elif isinstance(answer := truth(vm, vm.evaluate(clause, scope)), Unknown):
        condition = vm.maybe(None, answer.cause, f"if {outline(clause)}")
        yield from guarded(vm, condition, _produce(vm, element, rest, scope))
    elif answer:
        yield from _produce(vm, element, rest, scope)


def _over(
    vm: Machine, items: Iterable[Value], element: ast.expr, clauses: Sequence[Value], scope: Scope
) -> Iterator[Value]:
    target, rest = clauses[0].target, clauses[1:]
    for item in items:
        vm.charge(1)
        assign(vm, target, sure(item), scope)
        if type(item) is Maybe and item.repeated and isinstance(element, ast.Call):
            for _ in _further_turns(vm, element, item.cause):
                guarded(vm, item, _produce(vm, element, rest, scope))
        produced = _produce(vm, element, rest, scope)
        yield from guarded(vm, item, produced, outline(target).strip("()")) if type(item) is Maybe else produced


def guarded(vm: Machine, condition: Maybe, produced: Iterable[Value], name: str = "item") -> list[Value]:
    """Draw items under an unknown condition, which they then share."""
    items: list[Value] = []
    if_present(vm, condition, lambda: items.extend(produced), name)
    return [like(vm, condition, item) for item in items]


@handles(ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
def _comprehension(
    vm: Machine, node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp, scope: Scope
) -> Value:
    element = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    clauses = [part for clause in node.generators for part in (clause, *clause.ifs)]
    first = iterate(vm, vm.evaluate(node.generators[0].iter, scope))
    items = _over(vm, first, element, clauses, Scope(scope.module, scope, Namespace({COMPREHENSION: None})))
    if isinstance(node, ast.DictComp):
        return make_dict(vm, [(sure(item)[0], like(vm, item, sure(item)[1])) for item in items])
    if isinstance(node, ast.SetComp):
        return make_set(vm, items)
    return list(items) if isinstance(node, ast.ListComp) else items
