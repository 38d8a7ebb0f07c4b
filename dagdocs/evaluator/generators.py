"""Generator functions. Each runs in a greenlet, so that the tree walk can stop at a `yield` and go on later."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from greenlet import getcurrent, greenlet

from dagdocs.evaluator.branches import Arm, Guard
from dagdocs.evaluator.containers import iterate
from dagdocs.evaluator.gate import allow
from dagdocs.evaluator.machine import Frame, Machine, Raised, handles
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import MISSING, Value


class Generator(Iterator[Value]):
    def __init__(self, vm: Machine, run: Callable[[], Value]) -> None:
        self.vm = vm
        self.result: Value = None
        self._greenlet = greenlet(lambda _: self._finish(run()))
        self._frame: Frame | None = None
        self._arms: list[Arm] = []  # those that were open at the last `yield`
        self._catching = 0
        vm.once(self, lambda: self)  # collecting an unfinished greenlet would unwind it in the middle of other code

    def _finish(self, result: Value) -> Value:
        self.result = result
        return MISSING

    def __next__(self) -> Value:
        if (item := self.resume(None)) is MISSING:
            raise StopIteration
        return item

    def resume(self, message: Value) -> Value:
        """Run to the next `yield`, which gives `message` or raises it. MISSING once the function has returned."""
        if self._greenlet.dead:
            return MISSING
        vm = self.vm
        frame, guard, depth, catching = vm.frame, vm.guard, len(vm.arms), vm.catching
        if self._frame:
            self._frame.caller, self._frame.arms, vm.frame = frame, depth, self._frame
        if self._arms:
            self._arms[0].guard.outer, vm.guard = guard, self._arms[-1].guard
            vm.arms += self._arms
        vm.catching += self._catching
        self._greenlet.parent = getcurrent()
        try:
            item = self._greenlet.switch(message)
            inner: Guard | None = vm.guard if len(vm.arms) > depth else None
        finally:
            self._frame, self._arms, self._catching = vm.frame, vm.arms[depth:], vm.catching - catching
            del vm.arms[depth:]
            vm.frame, vm.guard, vm.catching = frame, guard, catching
        if inner is None or item is MISSING:
            return item
        repeated = any(arm.guard.choice.loop for arm in self._arms)
        return vm.maybe(item, inner.choice.cause, inner.choice.conditions[inner.index], repeated)


def _send(vm: Machine, generator: Generator, value: Value) -> Value:
    if (item := generator.resume(value)) is MISSING:
        raise vm.error(StopIteration, "")
    return item


allow(Generator, make=None, send=_send, close=lambda vm, generator: None)


def _suspend(item: Value) -> Value:
    consumer = getcurrent().parent
    if consumer is None:
        raise SyntaxError("'yield' outside function")
    message = consumer.switch(item)
    if isinstance(message, Raised):
        raise message
    return message


@handles(ast.Yield)
def _yield(vm: Machine, node: ast.Yield, scope: Scope) -> Value:
    return _suspend(vm.evaluate(node.value, scope) if node.value else None)


@handles(ast.YieldFrom)
def _yield_from(vm: Machine, node: ast.YieldFrom, scope: Scope) -> Value:
    source = vm.evaluate(node.value, scope)
    for item in iterate(vm, source):
        _suspend(item)
    return source.result if isinstance(source, Generator) else None
