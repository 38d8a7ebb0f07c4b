"""`eval`, `exec` and `ast.literal_eval`. Known source goes through the evaluator, like any other."""

import ast
import warnings

from dagdocs.evaluator.expressions import ScopedNative
from dagdocs.evaluator.gate import plain, pure, rebuilt
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.values import Set, Undecided, Unknown, Value
from dagdocs.libraries.kit import exports, give_up, itself


def _parse(vm: Machine, source: Value, mode: str) -> Value:
    """Every node stands on the line of the call, since the text has no lines in the repository."""
    source = plain(vm, source)
    vm.charge(len(source) // 10)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.strip() if mode == "eval" else source, mode=mode)
    except (SyntaxError, ValueError) as error:
        raise rebuilt(vm, error, []) from None
    for node in ast.walk(tree):
        node.lineno = node.end_lineno = vm.frame.line  # type: ignore[attr-defined]
    return tree


def _scope(vm: Machine, caller: Scope, globals: Value, locals: Value) -> Scope:
    scope = caller
    if globals is not None:
        scope = caller.module.scope
        if globals is not scope.names:
            scope = Module(caller.module.name, caller.module.file, []).scope
            scope.names = globals
    elif caller.outer and locals is None:
        locals = dict(caller.names)  # a function's own variables cannot be assigned this way
    if not all(isinstance(names, dict | None) for names in (globals, locals)):
        give_up(vm, "variables that are not in a dict")
    scope.module.has_yield = True
    return scope if locals is None else Scope(scope.module, scope, locals)


def _eval(vm: Machine, caller: Scope, source: Value, globals: Value = None, locals: Value = None) -> Value:
    return vm.evaluate(_parse(vm, source, "eval").body, _scope(vm, caller, globals, locals))


def _exec(vm: Machine, caller: Scope, source: Value, globals: Value = None, locals: Value = None) -> None:
    scope = _scope(vm, caller, globals, locals)
    if isinstance(source, Unknown):
        scope.module.unfinished = source.cause
        raise Undecided(source)
    vm.execute(_parse(vm, source, "exec").body, scope)


def _literal(vm: Machine, source: Value) -> Value:
    def ordered(value: Value) -> Value:
        if isinstance(value, dict):
            return {key: ordered(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(ordered, value))
        return Set(value) if isinstance(value, set) else value

    return ordered(pure(ast.literal_eval).invoke(vm, [source], {}))


MEMBERS = {
    **exports(
        "builtins",
        eval=ScopedNative(_eval, "eval", effects=True),
        exec=ScopedNative(_exec, "exec", effects=True),
        compile=itself,
    ),
    **exports("ast", literal_eval=_literal),
}
