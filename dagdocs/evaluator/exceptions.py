"""`raise`, `try`, `assert` and `with`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from msgspec.structs import replace

from dagdocs.evaluator.branches import Choice, fork, on_every_path
from dagdocs.evaluator.classes import Class, Instance, special
from dagdocs.evaluator.conditions import decide
from dagdocs.evaluator.gate import TYPES, allow, exception_type, host_attribute
from dagdocs.evaluator.machine import NEXT, Machine, Raised, handles
from dagdocs.evaluator.object_and_type import unseen_error
from dagdocs.evaluator.objects import Native, Object, call
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.strings import to_text
from dagdocs.evaluator.targets import assign
from dagdocs.evaluator.values import MISSING, OneOf, Unknown, Value
from dagdocs.model import Place


def _new_exception(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Instance:
    instance = Instance(vm, cls)
    instance.attrs["args"] = args
    return instance


def _text(vm: Machine, self: Instance) -> Value:
    args = self.attrs["args"]
    return to_text(vm, args[0] if len(args) == 1 else args or "", "s")


allow(
    BaseException,
    make=None,
    __new__=Native(_new_exception),
    __init__=lambda vm, self, /, *args, **kwargs: vm.store(self.attrs, "args", args),
    __str__=_text,
    __repr__=lambda vm, self: f"{self.name}({', '.join(to_text(vm, arg, 'r') for arg in self.attrs['args'])})",
    __getattr__=lambda vm, self, name: vm.unknown(f"dagdocs does not model `{self.name}.{name}`"),
    with_traceback=lambda vm, self, traceback: self,
)


def instance_of(vm: Machine, error: Raised) -> Instance:
    if not isinstance(error.value, Instance):
        error.value = _new_exception(vm, exception_type(error.value), error.message)
    return error.value


def describe(vm: Machine, error: Raised) -> str:
    """The last line of the traceback."""
    instance = instance_of(vm, error)
    try:
        text = to_text(vm, instance, "s")
    except Raised:
        text = ""
    text = text.shown if isinstance(text, Unknown) else text
    return f"{instance.name}: {text}" if text else instance.name


def _error_class(vm: Machine, value: Value) -> Value:
    if isinstance(value, Unknown) and value.dotted:
        return unseen_error(vm, value)
    return value


@handles(ast.Raise)
def _raise(vm: Machine, node: ast.Raise, scope: Scope) -> None:
    if node.exc is None:
        raise vm.handling[-1] if vm.handling else vm.error(RuntimeError, "No active exception to reraise")
    value = _error_class(vm, vm.evaluate(node.exc, scope))
    value = call(vm, value) if isinstance(value, Class) else value
    vm.frame.line = node.lineno
    if not isinstance(value, Instance) or (value.cls.unseen is None and TYPES[BaseException] not in value.cls.mro):
        raise vm.error(Exception if isinstance(value, Unknown) else TypeError, "")
    raise Raised(vm.site, value, uncertainty=vm.handling[-1].uncertainty if vm.handling else None)


@handles(ast.Assert)
def _assert(vm: Machine, node: ast.Assert, scope: Scope) -> int:
    def fail() -> int:
        message = [vm.evaluate(node.msg, scope)] if node.msg else []
        raise Raised(vm.site, _new_exception(vm, exception_type(AssertionError), *message))

    return decide(vm, node.test, scope, lambda: NEXT, fail)


def catches(vm: Machine, wanted: Value, error: Raised) -> bool:
    if isinstance(wanted, tuple):
        return any(catches(vm, option, error) for option in wanted)
    cls = instance_of(vm, error).cls
    wanted = _error_class(vm, wanted)
    # A library's exception has several import paths, and bases that cannot be seen.
    return isinstance(wanted, Class) and any(b is wanted or (b.library and b.name == wanted.name) for b in cls.mro)


def _handle(vm: Machine, handler: ast.ExceptHandler, scope: Scope, error: Raised) -> int:
    if handler.name:
        scope.bind(vm, handler.name, instance_of(vm, error))
    vm.handling.append(error)
    try:
        return vm.execute(handler.body, scope)
    finally:
        vm.handling.pop()


def _handler_for(vm: Machine, node: ast.Try, scope: Scope, error: Raised) -> Callable[[], int] | None:
    matching = (h for h in node.handlers if h.type is None or catches(vm, vm.evaluate(h.type, scope), error))
    handler = next(matching, None)
    return partial(_handle, vm, handler, scope, error) if handler else None


def _fallback(vm: Machine, node: ast.Try, scope: Scope) -> Callable[[], int] | None:
    """The handler to run, if the `try` only reads an undeclared input and the handler supplies its default."""
    gives = _given(node.body)
    if len(node.body) > 1 or not gives or not gives <= _given(node.handlers[0].body):
        return None
    handle = _handler_for(vm, node, scope, vm.error(KeyError, "the value is not set"))
    return handle if handle and vm.inputs.falls_back_in_handler(vm) else None


def _given(body: list[ast.stmt]) -> set[str]:
    """What these statements assign or return."""
    targets = {ast.unparse(target) for node in body if isinstance(node, ast.Assign) for target in node.targets}
    return targets | {"return" for node in body if isinstance(node, ast.Return)}


def _try_except(vm: Machine, node: ast.Try, scope: Scope, start: int = 0, doubted: int | None = None) -> int:
    """After a statement that may have raised, the rest of the body and the handler are the two arms of a choice.

    A statement that only does something unknown is guessed to succeed. Where that guess is not followed, the choice
    comes before the statement, whose index is then `doubted`.
    """
    for index in range(start, len(node.body)):
        if vm.inputs.distrusted and index != doubted and (failures := _failures(vm, node, scope, index)):
            cause = vm.cause("the `try` block may fail", kind="runtime")
            succeed = partial(_try_except, vm, node, scope, index, index)
            return fork(vm, Choice(cause, [None] * (1 + len(failures))), [succeed, *failures])
        earlier, lacking, hazards = len(vm.possible_errors), len(vm.inputs.lacking), len(vm.hazards)
        try:
            with vm.trying():
                ending = vm.execute(node.body[index : index + 1], scope)
        except Raised as error:
            if (handle := _handler_for(vm, node, scope, error)) is None:
                raise
            del vm.possible_errors[earlier:]
            return handle()
        if len(vm.inputs.lacking) > lacking and (handle := _fallback(vm, node, scope)):
            del vm.possible_errors[earlier:], vm.hazards[hazards:]
            return handle()
        if len(vm.hazards) > hazards:
            _guess_success(vm, node, scope, index, hazards)
        for possible, cause in vm.possible_errors[earlier:]:
            if handle := _handler_for(vm, node, scope, possible):
                del vm.possible_errors[earlier:]
                proceed = partial(_go_on, vm, node, scope, index + 1, ending)
                return fork(vm, Choice(cause, [None, None]), [proceed, handle])
        if ending:
            return ending
    return vm.execute(node.orelse, scope)


def _guess_key(vm: Machine, statement: ast.stmt, handler: ast.ExceptHandler) -> Hashable:
    """One helper may be called for a value that is declared, and elsewhere for one that is not."""
    return "try", vm.frame.file, statement.lineno, handler.lineno, vm.frame.caller and vm.frame.caller.line


def _guess_success(vm: Machine, node: ast.Try, scope: Scope, index: int, first_hazard: int) -> None:
    """Note a guess for each handler that the latest hazards could lead to."""
    hazards = vm.hazards[first_hazard:]
    for handler in node.handlers:
        wanted = vm.evaluate(handler.type, scope) if handler.type else exception_type(BaseException)
        caught = [each for each in hazards if each[1] is None or catches(vm, wanted, vm.error(each[1], ""))]
        # A handler that raises leaves no graph, and one that only imports gives the same names another source.
        is_import = all(isinstance(each, ast.Import | ast.ImportFrom) for each in handler.body)
        if caught and not (is_import or isinstance(handler.body[-1], ast.Raise)):
            cause = caught[0][0]
            reason = f"a `try` block is taken to succeed, although {cause.reason}"
            place = Place(vm.frame.file, node.body[index].lineno)
            vm.follows(_guess_key(vm, node.body[index], handler), replace(cause, reason=reason, place=place))
        if not isinstance(handler.body[-1], ast.Raise):
            vm.hazards[first_hazard:] = [each for each in vm.hazards[first_hazard:] if each not in caught]


def _failures(vm: Machine, node: ast.Try, scope: Scope, index: int) -> list[Callable[[], int]]:
    """The handlers to run in place of a statement whose success is not to be guessed."""
    handlers = [each for each in node.handlers if _guess_key(vm, node.body[index], each) in vm.inputs.distrusted]
    return [partial(_handle, vm, each, scope, vm.error(Exception, "the `try` block fails")) for each in handlers]


def _go_on(vm: Machine, node: ast.Try, scope: Scope, start: int, ending: int) -> int:
    """The arm in which a statement did not raise: it ended by `ending`, or else the body goes on at `start`."""
    return ending or _try_except(vm, node, scope, start)


@handles(ast.Try, ast.TryStar)
def _try(vm: Machine, node: ast.Try, scope: Scope) -> int:
    depth = len(vm.arms)
    try:
        ending = _try_except(vm, node, scope) if node.handlers else vm.execute(node.body, scope)
    except Raised:
        if ending := vm.execute(node.finalbody, scope):
            return ending
        raise
    if not node.finalbody:
        return ending
    return on_every_path(vm, depth, partial(vm.execute, node.finalbody, scope)) or ending


def enter(vm: Machine, manager: Value) -> Value:
    return _context_call(vm, manager, "enter", [])


def leave(vm: Machine, manager: Value, error: Raised | None) -> bool:
    """Call `__exit__`, and tell whether it swallows the error."""
    args: list[Value] = [None, None, None]
    if error:
        instance = instance_of(vm, error)
        args = [instance.cls, instance, None]
    return truth(vm, _context_call(vm, manager, "exit", args)) is True


def _context_call(vm: Machine, manager: Value, name: str, args: list[Value]) -> Value:
    if isinstance(manager, Unknown):
        return manager if name == "enter" else None
    for method_name in (f"__{name}__", f"__a{name}__"):
        find = special if isinstance(manager, Object) else host_attribute
        if (method := find(vm, manager, method_name)) is not MISSING:
            return call(vm, method, args)
    if isinstance(manager, Instance) and manager.cls.unseen is not None:
        return manager if name == "enter" else None
    raise vm.error(TypeError, "the object does not support the context manager protocol")


@handles(ast.With, ast.AsyncWith)
def _with(vm: Machine, node: ast.With, scope: Scope) -> int:
    return _with_items(vm, node.items, node.body, scope)


def _with_items(vm: Machine, items: Sequence[ast.withitem], body: list[ast.stmt], scope: Scope) -> int:
    if not items:
        return vm.execute(body, scope)
    source = items[0].context_expr
    manager = vm.evaluate(source, scope)
    if len(items) == 1 and isinstance(source, ast.Call) and _is_suppress(manager):
        handler = ast.ExceptHandler(ast.Tuple(source.args, ast.Load()), None, [ast.copy_location(ast.Pass(), source)])
        return _try_except(vm, ast.Try(body, [ast.copy_location(handler, source)], [], []), scope)
    if type(manager) is OneOf:
        choice = Choice(manager.cause, [None] * len(manager.options))
        return fork(vm, choice, [partial(_managed, vm, m, items, body, scope) for m in manager.options])
    return _managed(vm, manager, items, body, scope)


def _is_suppress(manager: Value) -> bool:
    """Whether it is `contextlib.suppress`, whose block is read as a `try` block."""
    return isinstance(manager, Instance) and manager.cls.library and manager.name == "suppress"


def _managed(vm: Machine, manager: Value, items: Sequence[ast.withitem], body: list[ast.stmt], scope: Scope) -> int:
    line = vm.frame.line
    value = enter(vm, manager)
    try:
        if items[0].optional_vars:
            assign(vm, items[0].optional_vars, value, scope)
        ending = _with_items(vm, items[1:], body, scope)
    except Raised as error:
        if leave(vm, manager, error):
            return NEXT
        raise
    vm.frame.line = line
    leave(vm, manager, None)
    return ending
