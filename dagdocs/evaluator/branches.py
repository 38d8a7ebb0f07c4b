"""Takes every arm of an unknown choice from the same state, then joins what the arms changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import is_
from typing import Any

from dagdocs.evaluator.machine import NEXT, Machine, Raised
from dagdocs.evaluator.values import MISSING, Cause, Maybe, Namespace, OneOf, Unknown, Value, join, same

Changes = dict[int, tuple[Value, Value]]  # by identity: a container and its content


class Choice:
    """An unknown condition, loop or value, with a description of each arm."""

    def __init__(self, cause: Cause, conditions: Sequence[str | None], subject: Value = None, loop: bool = False):
        self.cause = cause
        self.conditions = conditions
        self.subject = subject  # the unknown that is true in the first arm and false in the second
        self.loop = loop
        self.live = set(range(len(conditions)))  # an arm that raises is dropped


class Guard:
    """Being in one arm of a choice."""

    def __init__(self, choice: Choice, index: int, outer: Guard | None) -> None:
        self.choice = choice
        self.index = index
        self.outer = outer

    @property
    def condition(self) -> str:
        return self.choice.conditions[self.index] or f"depends on an unknown: {self.choice.cause.reason}"

    def chain(self) -> Iterator[Guard]:
        guard: Guard | None = self
        while guard:
            yield guard
            guard = guard.outer


def uncertain_guard(guards: Sequence[Guard | None]) -> Guard | None:
    """Why something made under each of `guards` may not exist; None if together they cover every path."""
    if None in guards:
        return None
    paths = [[g for g in guard.chain() if g.choice.live != {g.index}][::-1] for guard in guards if guard]
    return None if _cover(paths) else paths[0][-1]


def exclusive(a: Guard | None, b: Guard | None) -> bool:
    """Whether no path meets both guards."""
    arms = {guard.choice: guard.index for guard in a.chain()} if a else {}
    return b is not None and any(arms.get(guard.choice, guard.index) != guard.index for guard in b.chain())


def _cover(paths: list[list[Guard]]) -> bool:
    if not all(paths):
        return True
    arms: dict[tuple[Choice, int], list[list[Guard]]] = {}
    for first, *rest in paths:
        arms.setdefault((first.choice, first.index), []).append(rest)
    choices = {choice for choice, _ in arms if choice.live}
    return any(all((choice, i) in arms and _cover(arms[choice, i]) for i in choice.live) for choice in choices)


class Arm:
    """A stretch of guarded code, with the earlier content of each container that it changed."""

    def __init__(self, guard: Guard, reach: int) -> None:
        self.guard = guard
        self.reach = reach  # for the code after a guarded `continue`, `break` or `return`: that exit
        self.before: Changes = {}

    def remember(self, container: Value) -> None:
        if id(container) not in self.before:
            self.before[id(container)] = (container, _content(container))

    def undo(self) -> Changes:
        after = {key: (container, _content(container)) for key, (container, _) in self.before.items()}
        for container, content in self.before.values():
            _fill(container, content)
        return after

    def fail(self, vm: Machine, error: Raised) -> int:
        """Drop this lingering arm, and give the exit that the other paths took."""
        _leave(vm)
        _drop(vm, self.guard, error, None)
        return self.reach


def _content(container: Value) -> Value:
    return dict(container.items()) if isinstance(container, dict) else list(container)


def _fill(container: Value, content: Value) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, value in content.items():
            container[key] = value
    elif isinstance(container, set):
        container.update(content)
    else:
        container.extend(content)


def _enter(vm: Machine, guard: Guard, reach: int = NEXT) -> None:
    vm.arms.append(Arm(guard, reach))
    vm.guard = guard


def _leave(vm: Machine) -> Changes:
    arm = vm.arms.pop()
    vm.guard = arm.guard.outer
    return arm.undo()


def _linger(vm: Machine, cause: Cause, condition: str | None, reach: int) -> None:
    """Guard what follows, up to where the exit `reach` leads."""
    _enter(vm, Guard(Choice(cause, [condition, None]), 0, vm.guard), reach)


def _close(vm: Machine, depth: int) -> Arm | None:
    """End the lingering arms above `depth`, and return the one that reaches farthest."""
    arms = vm.arms[depth:]
    for arm in reversed(arms):
        skipped = Guard(arm.guard.choice, 1, arm.guard.outer)
        _merge(vm, [(arm.guard, _leave(vm)), (skipped, {})])
    return max(arms, key=lambda arm: arm.reach, default=None)


def settle(vm: Machine, depth: int, reached: int, onward: int = NEXT) -> None:
    """The paths that left early by an exit up to `reached` rejoin here. Some others now leave by `onward`."""
    if len(vm.arms) > depth and (arm := _close(vm, depth)) and (onward or arm.reach > reached):
        reach = arm.reach if arm.reach > reached else onward
        _linger(vm, arm.guard.choice.cause, arm.guard.choice.conditions[0], reach)


def on_every_path(vm: Machine, depth: int, run: Callable[[], int]) -> int:
    """Run code that the paths which left early run too, such as a `finally` block."""
    arm = _close(vm, depth)
    ending = run()
    if arm and not ending:
        _linger(vm, arm.guard.choice.cause, arm.guard.choice.conditions[0], arm.reach)
    return ending


def _explore(vm: Machine, choice: Choice, arms: Sequence[Callable[[], Any]]) -> list[tuple[int, Any, int]]:
    """For each arm that does not raise: its index, its result, and the farthest exit that part of it took."""
    outcomes, changes, errors = [], [], []
    for index, run in enumerate(arms):
        vm.charge(5)
        guard = Guard(choice, index, vm.guard)
        _enter(vm, guard)
        depth = len(vm.arms)
        try:
            result = run()
        except Raised as error:
            errors.append(error)
            result = MISSING
        finally:
            lingering = _close(vm, depth)
            changed = _leave(vm)
        if result is MISSING:
            _drop(vm, guard, errors[-1], lingering)
        else:
            outcomes.append((index, result, lingering.reach if lingering else NEXT))
            changes.append((guard, changed))
    if not outcomes:
        raise errors[0]
    _merge(vm, changes)
    return outcomes


def _drop(vm: Machine, guard: Guard, error: Raised, lingering: Arm | None) -> None:
    if error.uncertainty or lingering or guard.choice.loop:
        vm.add_doubt(error.uncertainty or guard.choice.cause)  # the arm may well get further in a deployment
    else:
        guard.choice.live.discard(guard.index)
    if vm.catching:
        vm.possible_errors.append((error, guard.choice.cause))


def choose(vm: Machine, choice: Choice, arms: Sequence[Callable[[], Value]]) -> Value:
    """The value of an expression with several arms."""
    return join((result for _, result, _ in _explore(vm, choice, arms)), choice.cause)


def each(vm: Machine, value: OneOf, apply: Callable[[Value], Value]) -> Value:
    choice = Choice(value.cause, [None] * len(value.options))
    return choose(vm, choice, [partial(apply, option) for option in value.options])


def fork(vm: Machine, choice: Choice, arms: Sequence[Callable[[], int]]) -> int:
    """Run a statement with several arms. It ends by the nearest of their exits; farther ones guard what follows."""
    outcomes = _explore(vm, choice, arms)
    index, nearest, inner = min(outcomes, key=lambda outcome: outcome[1])
    farthest = max(max(ending, reach) for _, ending, reach in outcomes)
    if farthest > nearest:
        _linger(vm, choice.cause, None if inner else choice.conditions[index], farthest)
    return int(nearest)


def perhaps(vm: Machine, item: Maybe, run: Callable[[], int], name: str = "item") -> int:
    """Run code for an item that a container may not hold."""
    condition = item.condition or (f"for each {name}" if item.repeated else None)
    return fork(vm, Choice(item.cause, [condition, None], loop=item.repeated), [run, lambda: NEXT])


def if_present(vm: Machine, item: Maybe, act: Callable[[], object], name: str = "item") -> None:
    """Like `perhaps`, for host code, which has no exits."""

    def run() -> int:
        act()
        return NEXT

    perhaps(vm, item, run, name)


def _merge(vm: Machine, arms: list[tuple[Guard, Changes]]) -> None:
    containers = {key: container for _, changes in arms for key, (container, _) in changes.items()}
    for key, container in containers.items():
        vm.charge(len(container) // 50)
        before = _content(container)
        versions = [(guard, changes[key][1] if key in changes else before) for guard, changes in arms]
        vm.touch(container)
        if len(versions) == 1:
            _fill(container, versions[0][1])
        elif isinstance(container, dict):
            _fill(container, _merge_entries(vm, versions, container))
        else:
            shrinks = any(guard.choice.loop and _sure(items) < _sure(before) for guard, items in versions)
            _fill(container, _merge_items(vm, versions, none_sure=shrinks))  # later turns may remove the rest


def _sure(items: list[Value]) -> int:
    return sum(type(item) is not Maybe for item in items)


def _only_under(vm: Machine, guard: Guard, value: Value) -> Maybe:
    return vm.maybe(value, guard.choice.cause, guard.choice.conditions[guard.index], guard.choice.loop)


def _merge_entries(vm: Machine, versions: list[tuple[Guard, dict[Any, Value]]], table: Value) -> dict[Any, Value]:
    merged: dict[Any, Value] = {}
    variables = isinstance(table, Namespace)
    for guard, entries in versions:
        for key, value in entries.items():
            if key in merged:
                continue
            found = [other[key] for _, other in versions if key in other]
            if len(found) < len(versions) and variables and table.inherited:
                found += [v for v in [table.inherited(key)] if v is not MISSING and not hasattr(v, "serial")]
            if any(other is not value for other in found):
                value = _join_entry(vm, guard.choice, found)
            merged[key] = value if variables or len(found) == len(versions) else _only_under(vm, guard, value)
    return merged


def _join_entry(vm: Machine, choice: Choice, found: list[Value]) -> Value:
    value = join((v.value if type(v) is Maybe else v for v in found), choice.cause)
    if choice.loop and type(value) is OneOf and not any(hasattr(option, "serial") for option in value.options):
        value = Unknown(choice.cause)  # a counter has more values than one turn shows
    return vm.maybe(value, choice.cause) if Maybe in map(type, found) else value


def _merge_items(vm: Machine, versions: list[tuple[Guard, list[Value]]], none_sure: bool) -> list[Value]:
    contents = [items for _, items in versions]
    first = min(contents, key=len)
    shared = 0 if none_sure else len(first)
    if shared and not all(all(map(is_, first, items)) for items in contents):
        shared = common_prefix(contents)
    return first[:shared] + [_only_under(vm, guard, item) for guard, items in versions for item in items[shared:]]


def common_prefix(lists: list[list[Value]]) -> int:
    rows = enumerate(zip(*lists, strict=False))
    return next((i for i, row in rows if not all(same(row[0], item) for item in row)), min(map(len, lists)))
