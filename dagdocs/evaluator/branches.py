"""Takes every arm of an unknown choice from the same state, then joins what the arms changed.

A worked example, in which `STAGE` is not declared:

    def tables():
        names = ["orders"]
        if os.getenv("STAGE") == "test":
            return names
        names.append("refunds")
        return names

1. The test is unknown, so the `if` makes a `Choice` of two arms, and `fork` runs both. While one runs, `vm.guard` is
   its `Guard`. Whatever is made then keeps that guard, from which `uncertain_guard` later tells that it may not exist.
2. No state is copied. Code calls `vm.touch` before it changes a container, the open `Arm` remembers the old content,
   and `_leave` puts that back, so that the next arm starts from the same state.
3. The first arm ends by `return`, and the second goes on. `fork` ends by the nearer of the two exits, so evaluation
   goes on, but only for the paths that did not return. So `_linger` opens an arm over the rest of the function. Its
   `reach` is RETURN, the exit that the other paths took.
4. `names.append` runs in that lingering arm.
5. At the end of the function the paths meet again, and `settle` closes the arm. `_merge` compares `["orders",
   "refunds"]` with the `["orders"]` of the paths that skipped it, and leaves `["orders", Maybe("refunds")]`.

A variable that the arms set differently becomes a `OneOf`. An arm that raises is dropped from its choice: a file that
loads did not take it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, repeat
from operator import countOf, is_, is_not
from typing import Any

from msgspec import Struct

from dagdocs.evaluator.machine import NEXT, Machine, Raised
from dagdocs.evaluator.values import MISSING, Cause, Maybe, Namespace, OneOf, Unknown, Value, join, same

Changes = dict[int, tuple[Value, Value]]  # by identity: a container and its content


class Choice(Struct, eq=False):
    """An unknown condition, loop or value, with a description of each arm."""

    cause: Cause
    conditions: Sequence[str | None]
    subject: Value = None  # the unknown that is true in the first arm and false in the second
    loop: bool = False  # the first arm may run any number of times
    raised: tuple[int, ...] = ()  # the arms that are ruled out

    @property
    def live(self) -> set[int]:
        return set(range(len(self.conditions))).difference(self.raised)


class Guard(Struct, eq=False):
    """Being in one arm of a choice."""

    choice: Choice
    index: int
    outer: Guard | None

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
    paths = [_path_to(guard) for guard in guards if guard]
    return None if _cover(paths) else paths[0][-1]


def _path_to(guard: Guard) -> list[Guard]:
    """The guards that lead to one, outermost first. The only live arm of a choice is no condition, so is left out."""
    return [step for step in guard.chain() if step.choice.live != {step.index}][::-1]


def exclusive(a: Guard | None, b: Guard | None) -> bool:
    """Whether no path meets both guards."""
    arms = {guard.choice: guard.index for guard in a.chain()} if a else {}
    return b is not None and any(arms.get(guard.choice, guard.index) != guard.index for guard in b.chain())


def _cover(paths: list[list[Guard]]) -> bool:
    """Whether every run takes one of these paths: one is empty, or they cover each live arm of some choice."""
    if not all(paths):
        return True
    arms: dict[tuple[Choice, int], list[list[Guard]]] = {}
    for first, *rest in paths:
        arms.setdefault((first.choice, first.index), []).append(rest)
    choices = {choice for choice, _ in arms if choice.live}
    return any(all((choice, i) in arms and _cover(arms[choice, i]) for i in choice.live) for choice in choices)


class Arm(Struct, eq=False):
    """A stretch of guarded code, with the earlier content of each container that it changed."""

    guard: Guard
    reach: int  # of a lingering arm: the exit that the other paths took. Otherwise NEXT.
    before: Changes = {}

    def remember(self, container: Value) -> None:
        if id(container) not in self.before and getattr(container, "arm", None) is not self:
            self.before[id(container)] = (container, _content(container))

    def undo(self) -> Changes:
        """Restore what the arm changed, and return the contents that it had left."""
        after = {}
        for key, (container, content) in self.before.items():
            after[key] = container, _content(container)
            _fill(container, content)
        return after

    def fail(self, vm: Machine, error: Raised) -> int:
        """Drop this lingering arm, and give the exit that the other paths took."""
        _leave(vm)
        _drop(vm, self.guard, error, None)
        return self.reach


def _content(container: Value) -> Value:
    return dict(container) if isinstance(container, dict) else list(container)


def _fill(container: Value, content: Value) -> None:
    container.clear()
    if isinstance(container, Counter):
        dict.update(container, content)  # its own `update` adds numbers
    elif isinstance(container, (dict, set)):
        container.update(content)
    else:
        container.extend(content)


def _leave(vm: Machine) -> Changes:
    arm = vm.arms.pop()
    vm.guard = arm.guard.outer
    return arm.before and arm.undo()


def _linger(vm: Machine, cause: Cause, condition: str | None, reach: int) -> None:
    """Open an arm for the code that some paths skip, because they left by the exit `reach`."""
    vm.guard = Guard(Choice(cause, [condition, None]), 0, vm.guard)
    vm.arms.append(Arm(vm.guard, reach))


def _close(vm: Machine, depth: int) -> Arm | None:
    """End the lingering arms above `depth`, and return the one that reaches farthest."""
    farthest = None
    while len(vm.arms) > depth:
        arm = vm.arms[-1]
        if changes := _leave(vm):
            skipped = Guard(arm.guard.choice, 1, arm.guard.outer)
            _merge(vm, [(arm.guard, changes), (skipped, {})])
        if farthest is None or arm.reach >= farthest.reach:
            farthest = arm
    return farthest


def settle(vm: Machine, depth: int, reached: int, onward: int = NEXT) -> None:
    """Close the arms that linger above `depth`, at the point to which the exit `reached` leads.

    That is the end of a turn for CONTINUE, of a loop for BREAK, and of a function for RETURN. What follows is guarded
    anew if some paths took a farther exit, or if the caller says that some now leave by `onward`.
    """
    if len(vm.arms) <= depth or (arm := _close(vm, depth)) is None:
        return
    reach = arm.reach if arm.reach > reached else onward
    if reach != NEXT:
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
    has_changes = False
    for index, run in enumerate(arms):
        vm.charge(5)
        guard = vm.guard = Guard(choice, index, vm.guard)
        vm.arms.append(Arm(guard, NEXT))
        depth = len(vm.arms)
        try:
            result = run()
        except Raised as error:
            errors.append(error)
            result = MISSING
        finally:
            lingering = _close(vm, depth) if len(vm.arms) > depth else None
            changed = _leave(vm)
        if result is MISSING:
            _drop(vm, guard, errors[-1], lingering)
        else:
            outcomes.append((index, result, lingering.reach if lingering else NEXT))
            changes.append((guard, changed))
            has_changes = has_changes or bool(changed)
    if not outcomes:
        raise errors[0]
    if has_changes:
        _merge(vm, changes)
    return outcomes


def _drop(vm: Machine, guard: Guard, error: Raised, lingering: Arm | None) -> None:
    """Deal with an arm that raised. It is ruled out only if every path through it is certain to raise."""
    if error.uncertainty or lingering or guard.choice.loop:
        vm.add_doubt(error.uncertainty or guard.choice.cause)  # the arm may well get further in a deployment
    else:
        guard.choice.raised += (guard.index,)
    if vm.catching:
        vm.possible_errors.append((error, guard.choice.cause))


def choose(vm: Machine, choice: Choice, arms: Sequence[Callable[[], Value]]) -> Value:
    """The value of an expression with several arms."""
    return join([result for _, result, _ in _explore(vm, choice, arms)], choice.cause)


def each(vm: Machine, value: OneOf, apply: Callable[[Value], Value]) -> Value:
    choice = Choice(value.cause, [None] * len(value.options))
    return choose(vm, choice, [partial(apply, option) for option in value.options])


def fork(vm: Machine, choice: Choice, arms: Sequence[Callable[[], int]]) -> int:
    """Run a statement with several arms. It ends by the nearest of their exits; farther ones guard what follows."""
    outcomes = _explore(vm, choice, arms)
    index, nearest, inner = outcomes[0]
    farthest = NEXT
    for other, ending, reach in outcomes:
        if ending < nearest:
            index, nearest, inner = other, ending, reach
        farthest = max(farthest, ending, reach)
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
    """Give each container that some arm changed a content that stands for those of all arms."""
    touched: Changes = {}
    for _, changes in arms:
        touched |= changes
    for key, (container, _) in touched.items():
        vm.charge(len(container) // 50)
        versions = [(guard, changes[key][1] if key in changes else container) for guard, changes in arms]
        if len(versions) == 1:
            merged = versions[0][1]
        elif isinstance(container, dict):
            merged = _merge_entries(vm, versions, container)
        else:
            lists = [(guard, list(items)) for guard, items in versions]
            shrinks = any(guard.choice.loop and _count_sure(items) < _count_sure(container) for guard, items in lists)
            merged = _merge_items(vm, lists, none_sure=shrinks)  # later turns may remove the rest
        vm.touch(container)
        _fill(container, merged)


def _count_sure(items: list[Value]) -> int:
    return len(items) - countOf(map(type, items), Maybe)


def _only_under(vm: Machine, guard: Guard, value: Value) -> Maybe:
    return vm.maybe(value, guard.choice.cause, guard.choice.conditions[guard.index], guard.choice.loop)


def _merge_entries(vm: Machine, versions: list[tuple[Guard, dict[Any, Value]]], table: Value) -> dict[Any, Value]:
    merged: dict[Any, Value] = {}
    for _, entries in versions:
        merged |= entries
    differing: dict[Any, None] = {}
    for _, entries in versions:
        for key in compress(merged, map(is_not, merged.values(), map(entries.get, merged, repeat(MISSING)))):
            differing[key] = None
    variables = isinstance(table, Namespace)
    for key in differing:
        first: Any = None  # the guard of the first arm that has it
        found = []
        for guard, entries in versions:
            if key in entries:
                first = first or guard
                found.append(entries[key])
        is_missed = len(found) < len(versions)
        if is_missed and variables and table.inherited:
            inherited = table.inherited(key)  # what the arms that did not set it would read
            if inherited is not MISSING and not _is_object(inherited):
                found.append(inherited)
        value = found[0]
        for other in found:
            if other is not value:
                value = _join_entry(vm, first.choice, found)
                break
        merged[key] = _only_under(vm, first, value) if is_missed and not variables else value
    return merged


def _is_object(value: Value) -> bool:
    """Whether it is an `Object`, which this module cannot import."""
    return hasattr(value, "serial")


def _join_entry(vm: Machine, choice: Choice, found: list[Value]) -> Value:
    may_lack = Maybe in map(type, found)
    value = join([v.value if type(v) is Maybe else v for v in found] if may_lack else found, choice.cause)
    if choice.loop and type(value) is OneOf and not any(map(_is_object, value.options)):
        value = Unknown(choice.cause)  # a counter has more values than one turn shows
    return vm.maybe(value, choice.cause) if may_lack else value


def _merge_items(vm: Machine, versions: list[tuple[Guard, list[Value]]], none_sure: bool) -> list[Value]:
    """The items with which all versions start stay as they are. The others each become a `Maybe`."""
    contents = [items for _, items in versions]
    first = min(contents, key=len)
    shared = 0 if none_sure else len(first)
    if shared and not all(all(map(is_, first, items)) for items in contents):  # usually the arms only append
        shared = common_prefix(contents)
    vm.charge(sum(len(items) - shared for items in contents) // 5)
    return first[:shared] + [_only_under(vm, guard, item) for guard, items in versions for item in items[shared:]]


def common_prefix(lists: list[list[Value]]) -> int:
    """How many items all lists start with."""
    for index, row in enumerate(zip(*lists, strict=False)):
        if not all(same(row[0], item) for item in row):
            return index
    return min(map(len, lists))
