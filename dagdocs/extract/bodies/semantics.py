"""Where a body is evaluated unlike an import: it goes on past mistakes, takes handlers, and keeps more of each name."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from dagdocs.evaluator import interpreter  # noqa: F401  (it has every kind of node registered)
from dagdocs.evaluator.attributes import get_attribute, set_attribute
from dagdocs.evaluator.branches import Choice, fork, on_every_path
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import get_item
from dagdocs.evaluator.exceptions import catches, instance_of
from dagdocs.evaluator.expressions import ScopedNative, evaluate_items, evaluate_keywords
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import exception_type, is_raised
from dagdocs.evaluator.machine import NEXT, RETURN, Machine, Raised
from dagdocs.evaluator.objects import Method, call
from dagdocs.evaluator.operators import NAMES, binary, compare
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import MISSING, Text, Undecided, Unknown, UnseenCall, Value, options
from dagdocs.extract.bodies.calling import with_supplied
from dagdocs.extract.bodies.jinja import is_jinja_template, render_with_holes
from dagdocs.model import ObservationKind

if TYPE_CHECKING:
    from dagdocs.extract.bodies.machine import BodyMachine

Statement = Callable[[Any, Any, Scope], int | None]
_PROTOCOL_ERRORS = (AttributeError, IndexError, StopIteration)  # by which `hasattr` and iteration work
_IS_LOOP = attrgetter("guard.choice.loop")
IDLE_STEPS = 1000  # see `Patience`


class Patience(NamedTuple):
    """A call that works on one item of a run's data must name something new before the steps fall to `floor`."""

    floor: int
    progress: int


class _Idle(BaseException):
    """Such a call has not."""


def _stepping_over(handler: Statement) -> Statement:
    def run(vm: BodyMachine, node: ast.stmt, scope: Scope) -> int | None:
        vm.notes.files.add(vm.frame.file)
        if vm.patience and vm.steps < vm.patience.floor:
            if vm.notes.progress == vm.patience.progress:
                raise _Idle
            vm.patience = Patience(vm.steps - IDLE_STEPS, vm.notes.progress)
        try:
            return handler(vm, node, scope)
        except Raised as error:
            if isinstance(node, ast.Raise | ast.Assert) or is_raised(error, SystemExit):
                if absent := vm.files.absent_before(error.site.place):  # a worker may well have the file
                    error.uncertainty = absent
                else:
                    vm.deliberate.add(error)
            if isinstance(node, ast.Import | ast.ImportFrom) and error.public and is_raised(error, ImportError):
                vm.observe("import", error.message, error.site.place)
            if error in vm.deliberate or _is_expected(vm, error):
                raise
            if error.public and is_raised(error, NameError):
                vm.observe("name", error.message.split("'")[1], error.site.place)
            cause = vm.mistake(error)
        except (RecursionError, MemoryError):
            raise
        except (Undecided, Exception) as error:
            cause = vm.add_doubt(vm.excuse(error, "this statement"))
        _abandon(vm, node, scope, cause)
        if isinstance(node, ast.Return):
            vm.frame.returns.append(Unknown(cause))
            vm.frame.cause = vm.frame.cause or cause
            return RETURN
        return NEXT

    return run


def _abandon(vm: BodyMachine, node: ast.stmt, scope: Scope, cause: Value) -> None:
    unfinished = scope.module.unfinished
    scope.abandon(vm, node, cause)
    scope.module.unfinished = unfinished
    for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
        if scope.peek(name := alias.asname or alias.name.partition(".")[0]) is MISSING:
            scope.bind(vm, name, Unknown(cause))


def _is_expected(vm: BodyMachine, error: Raised) -> bool:
    """Whether the code is ready for this very error. A handler of every error says nothing of that."""
    if vm.catching and any(is_raised(error, kind) for kind in _PROTOCOL_ERRORS):
        return True
    general = exception_type(Exception), exception_type(BaseException)
    return any(wanted not in general and catches(vm, wanted, error) for wanted in vm.expected)


def _try(vm: BodyMachine, node: ast.Try, scope: Scope) -> int:
    depth = len(vm.arms)
    try:
        ending = _try_except(vm, node, scope)
    except Raised:
        if ending := vm.execute(node.finalbody, scope):
            return ending
        raise
    return (node.finalbody and on_every_path(vm, depth, partial(vm.execute, node.finalbody, scope))) or ending


def _try_except(vm: BodyMachine, node: ast.Try, scope: Scope) -> int:
    """A block that does something unknown may fail, so it is followed to its end and then into each handler."""
    wanted = [_caught_by(vm, handler, scope) for handler in node.handlers]
    outer, calls = vm.expected, vm.unknown_calls + len(vm.doubts)
    vm.expected = outer + wanted
    try:
        ending = vm.execute(node.body, scope)
    except Raised as error:
        vm.expected = outer
        for handler, each in zip(node.handlers, wanted, strict=True):
            if catches(vm, each, error):
                return _handle(vm, handler, scope, error)
        raise
    finally:
        vm.expected = outer

    def proceed() -> int:
        return ending or vm.execute(node.orelse, scope)

    if not node.handlers or vm.unknown_calls + len(vm.doubts) == calls:
        return proceed()
    cause = vm.cause("it depends on whether something fails", kind="runtime")
    if ending == RETURN:
        vm.frame.cause = vm.frame.cause or cause
    handlers = [partial(_handle, vm, handler, scope, None) for handler in node.handlers]
    return fork(vm, Choice(cause, [None] * (1 + len(handlers))), [proceed, *handlers])


def _caught_by(vm: BodyMachine, handler: ast.ExceptHandler, scope: Scope) -> Value:
    """Python evaluates this only after an exception, so a mistake in it does not stop the block."""
    with suppress(Raised):
        caught = vm.evaluate(handler.type, scope) if handler.type else None
        if caught is not None and (not isinstance(caught, Unknown) or caught.dotted):
            return caught
    return exception_type(BaseException)


def _handle(vm: BodyMachine, handler: ast.ExceptHandler, scope: Scope, error: Raised | None) -> int:
    if handler.name:
        scope.bind(vm, handler.name, instance_of(vm, error) if error else vm.at_run_time(handler.name))
    vm.handling.append(error or vm.error(Exception, ""))
    try:
        return vm.execute(handler.body, scope)
    finally:
        vm.handling.pop()


def _if(vm: BodyMachine, node: ast.If, scope: Scope) -> int | None:
    """A test of what the import took from a default may go either way in a deployment."""
    if vm.follows_defaults or vm.guessed_names.isdisjoint(_names_in(node.test)):
        return Machine.statements[ast.If](vm, node, scope)
    vm.evaluate(node.test, scope)
    choice = Choice(vm.cause("it depends on a setting that is not declared", kind="runtime"), [None, None])
    return fork(vm, choice, [partial(vm.execute, node.body, scope), partial(vm.execute, node.orelse, scope)])


@lru_cache(4096)
def _names_in(test: ast.expr) -> set[str]:
    names = (part for part in ast.walk(test) if isinstance(part, ast.Name | ast.Attribute))
    return {part.id if isinstance(part, ast.Name) else part.attr for part in names}


def _declare(vm: BodyMachine, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
    """These are the only ways to bind a name that outlives the body."""
    Machine.statements[type(node)](vm, node, scope)
    for owner in (scope.redirects or {}).values():
        vm.journal.remember(owner.names)


def _import(vm: BodyMachine, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
    vm.keep_packages()
    patience, steps, vm.patience = vm.patience, vm.steps, None  # no module is left half done
    try:
        Machine.statements[type(node)](vm, node, scope)
    finally:
        vm.patience = patience and patience._replace(floor=patience.floor - steps + vm.steps)


def _assign(vm: BodyMachine, node: ast.Assign, scope: Scope) -> None:
    """`config.destination = table` counts as an argument of the call that made `config`."""
    target = node.targets[0]
    if len(node.targets) > 1 or not isinstance(target, ast.Attribute):
        Machine.statements[ast.Assign](vm, node, scope)
        return
    value, owner = vm.evaluate(node.value, scope), vm.evaluate(target.value, scope)
    set_attribute(vm, owner, scope.mangled(target.attr), value)
    for each in options(owner):
        if type(each) is Unknown and each.call and each.dotted == f"{each.call.path}()":
            vm.store(each.call.kwargs, target.attr, value)


def _call(vm: BodyMachine, node: ast.Call, scope: Scope) -> Value:
    callee = vm.evaluate(node.func, scope)
    args = evaluate_items(vm, node.args, scope) if node.args else []
    kwargs = evaluate_keywords(vm, node.keywords, scope) if node.keywords else {}
    vm.frame.line = node.lineno
    function = callee.function if type(callee) is Method else callee
    if type(function) is Function:
        if vm.patience is None and _is_for_an_item(vm):
            return _call_for_an_item(vm, node, partial(call, vm, callee, args, kwargs))
    elif vm.hook and function is callee and (result := vm.hook(vm, callee, args, kwargs)) is not MISSING:
        return result
    elif type(function) is UnseenWrapper:
        kwargs = with_supplied(vm, callee, args, kwargs)
    result = call(vm, callee, [scope, *args] if type(callee) is ScopedNative else args, kwargs)
    if type(callee) is Method and isinstance(result, Unknown) and is_jinja_template(callee.receiver):
        return render_with_holes(vm, callee.receiver, args, kwargs, result)
    if isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "pop") and node.args:
        has_fallback = node.func.attr == "get" or len(node.args) > 1
        _note_context_key(vm, node.args[0], result, "optional-context-key" if has_fallback else "context-key")
    return result


def _is_for_an_item(vm: BodyMachine) -> bool:
    return any(map(_IS_LOOP, vm.arms))


def _call_for_an_item(vm: BodyMachine, node: ast.Call, run: Callable[[], Value]) -> Value:
    """Cleaning a record takes many steps and names nothing. Giving up on it leaves steps for what follows."""
    if node not in vm.given_up:
        vm.patience = Patience(vm.steps - IDLE_STEPS, vm.notes.progress)
        try:
            return run()
        except _Idle:
            vm.given_up.add(node)
            vm.notes.gap("limit", "a call in a loop takes too many steps to follow", vm.place)
        finally:
            vm.patience = None
    return vm.at_run_time("value")


def _subscript(vm: BodyMachine, node: ast.Subscript, scope: Scope) -> Value:
    container, key = vm.evaluate(node.value, scope), vm.evaluate(node.slice, scope)
    if type(key) is tuple:  # so that `groups[a, b].append(row)` leaves an entry
        key = next((part.derive() for part in key if isinstance(part, Unknown)), key)
    if type(key) is str and _is_context_without(vm, container, key):
        vm.observe("context-key", key)
    elif type(key) is str and vm.guard is vm.root and (name := _name_in_context(vm, container, key)):
        vm.observe("context-item", f"{name}.{key}")
    result = get_item(vm, container, key)
    _note_context_key(vm, node.slice, result, "context-key")
    return result


def _is_context_without(vm: BodyMachine, container: Value, key: str) -> bool:
    """The context comes as a dict of its own, with the task's other keyword arguments."""
    if not (isinstance(container, dict) and vm.context) or key in container:
        return False
    name, value = next(iter(vm.context.items()))
    return container.get(name) is value and all(type(each) is str for each in container)


def _name_in_context(vm: BodyMachine, container: Value, key: str) -> str | None:
    """That of a value of the context, or of an attribute of one, unless the value is known to have the key."""
    if type(container) is Unknown:
        return container.label if container.label.partition(".")[0] in vm.context else None
    if type(container) is dict and key not in container:
        return next((name for name, value in vm.context.items() if value is container), None)
    return None


def _note_context_key(vm: BodyMachine, key: ast.expr, value: Value, kind: ObservationKind) -> None:
    if isinstance(key, ast.Constant) and type(key.value) is str and vm.context.get(key.value, MISSING) is value:
        vm.observe(kind, key.value)


def _attribute(vm: BodyMachine, node: ast.Attribute, scope: Scope) -> Value:
    """A method that a class inherits from a library gets the instance's plain attributes as its receiver."""
    owner = vm.evaluate(node.value, scope)
    value = get_attribute(vm, owner, scope.mangled(node.attr) if scope.cell else node.attr)
    if type(value) is Unknown and value.call is None and isinstance(owner, Instance) and not owner.cls.library:
        base = owner.cls.unseen
        if base is not None and value.dotted == f"{base.dotted}().{node.attr}":
            attributes = {"default_conn_name": owner.cls.lookup("default_conn_name"), **owner.attrs}
            given = {name: item for name, item in attributes.items() if type(item) is str}
            value.call = UnseenCall(base.dotted or "", (), given, None)
    return value


def _field(vm: BodyMachine, node: ast.FormattedValue, scope: Scope) -> Value:
    """A hole keeps its first name, such as `ds` or `var.bucket`, through the variables that it passes."""
    value = scope.peek(node.value.id) if isinstance(node.value, ast.Name) else None
    if type(value) is Unknown and value.named:
        return to_text(vm, value)
    return Machine.expressions[ast.FormattedValue](vm, node, scope)


def _binary(vm: BodyMachine, node: ast.BinOp, scope: Scope) -> Value:
    left, right = vm.evaluate(node.left, scope), vm.evaluate(node.right, scope)
    kinds = {type(left), type(right)}
    joins_paths = isinstance(node.op, ast.Div) and kinds & {Text, Unknown} and kinds & {PurePosixPath, Text, str}
    if joins_paths and not (type(left) is Unknown and left.call):
        return concatenate(vm, [to_text(vm, left), "/", to_text(vm, right)])
    return binary(vm, NAMES[type(node.op)], left, right)


def _compare(vm: BodyMachine, node: ast.Compare, scope: Scope) -> Value:
    """A batch that is not yet full may be so on a later turn of a loop."""
    answer = _comparison(vm, node, scope)
    match node:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.Gt() | ast.GtE() | ast.Eq()]) if answer is False:
            return vm.at_run_time("length") if _is_for_an_item(vm) else answer
    return answer


def _comparison(vm: BodyMachine, node: ast.Compare, scope: Scope) -> Value:
    """`DagRun.dag_id == name` is a call into the library that has the column."""
    if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Eq):
        return Machine.expressions[ast.Compare](vm, node, scope)
    left, right = vm.evaluate(node.left, scope), vm.evaluate(node.comparators[0], scope)
    if type(left) is Unknown and left.dotted:
        vm.notes.call(UnseenCall(f"{left.dotted}.__eq__", (right,), {}, None), vm.place)
    return compare(vm, ast.Eq, left, right)


_OWN: dict[type, Statement] = {
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
    ast.Assign: _assign,
    ast.If: _if,
}
STATEMENTS = {kind: _stepping_over(handler) for kind, handler in (Machine.statements | _OWN).items()}
EXPRESSIONS: dict[type, Any] = Machine.expressions | {
    ast.Call: _call,
    ast.Subscript: _subscript,
    ast.Attribute: _attribute,
    ast.FormattedValue: _field,
    ast.BinOp: _binary,
    ast.Compare: _compare,
}
