"""The `match` statement."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import partial

from dagdocs.evaluator.attributes import find_attribute, is_instance
from dagdocs.evaluator.branches import Choice, fork
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.conditions import decide
from dagdocs.evaluator.containers import certain, unpack
from dagdocs.evaluator.gate import HostType
from dagdocs.evaluator.machine import NEXT, Machine, handles
from dagdocs.evaluator.operators import compare
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import MISSING, OneOf, Undecided, Unknown, Value


@handles(ast.Match)
def _match(vm: Machine, node: ast.Match, scope: Scope) -> int:
    subject = vm.evaluate(node.subject, scope)
    if type(subject) is OneOf:
        arms = [partial(_first_case, vm, node.cases, option, scope) for option in subject.options]
        return fork(vm, Choice(subject.cause, [None] * len(arms)), arms)
    return _first_case(vm, node.cases, subject, scope)


def _first_case(vm: Machine, cases: Sequence[ast.match_case], subject: Value, scope: Scope) -> int:
    if not cases:
        return NEXT
    case = cases[0]
    body, rest = partial(vm.execute, case.body, scope), partial(_first_case, vm, cases[1:], subject, scope)
    chosen = partial(decide, vm, case.guard, scope, body, rest) if case.guard else body
    try:
        matches = _matches(vm, case.pattern, subject, scope)
    except Undecided as signal:
        for part in ast.walk(case.pattern):
            if name := getattr(part, "name", None) or getattr(part, "rest", None):
                scope.bind(vm, name, Unknown(signal.unknown.cause))
        return fork(vm, Choice(signal.unknown.cause, [None, None]), [chosen, rest])
    return chosen() if matches else rest()


def _matches(vm: Machine, pattern: ast.pattern, value: Value, scope: Scope) -> bool:
    """Raises `Undecided` if an unknown decides."""
    match pattern:
        case ast.MatchValue():
            return bool(compare(vm, ast.Eq, value, vm.evaluate(pattern.value, scope)))
        case ast.MatchSingleton():
            return bool(compare(vm, ast.Is, value, pattern.value))
        case ast.MatchOr():
            return any(_matches(vm, option, value, scope) for option in pattern.patterns)
        case ast.MatchSequence():
            return _matches_sequence(vm, pattern.patterns, certain(vm, unwrap(value)), scope)
        case ast.MatchMapping():
            return _matches_mapping(vm, pattern, certain(vm, unwrap(value)), scope)
        case ast.MatchClass():
            return _matches_class(vm, pattern, value, scope)
        case ast.MatchAs(pattern=inner) if inner and not _matches(vm, inner, value, scope):
            return False
        case ast.MatchAs(name=name) | ast.MatchStar(name=name) if name:
            scope.bind(vm, name, value)
    return True


def _all_match(vm: Machine, patterns: Iterable[ast.pattern], values: Iterable[Value], scope: Scope) -> bool:
    return all(v is not MISSING and _matches(vm, p, v, scope) for p, v in zip(patterns, values, strict=True))


def _matches_sequence(vm: Machine, patterns: list[ast.pattern], value: Value, scope: Scope) -> bool:
    star = next((i for i, pattern in enumerate(patterns) if isinstance(pattern, ast.MatchStar)), None)
    if not isinstance(value, list | tuple | range):
        return False
    fits = len(value) == len(patterns) if star is None else len(value) >= len(patterns) - 1
    return fits and _all_match(vm, patterns, unpack(vm, value, len(patterns), star), scope)


def _matches_mapping(vm: Machine, pattern: ast.MatchMapping, value: Value, scope: Scope) -> bool:
    if not isinstance(value, dict):
        return False
    keys = [vm.evaluate(key, scope) for key in pattern.keys]
    if pattern.rest:
        scope.bind(vm, pattern.rest, {key: item for key, item in value.items() if key not in keys})
    return _all_match(vm, pattern.patterns, [value.get(key, MISSING) for key in keys], scope)


def _matches_class(vm: Machine, pattern: ast.MatchClass, value: Value, scope: Scope) -> bool:
    cls = vm.evaluate(pattern.cls, scope)
    if not is_instance(vm, value, cls):
        return False
    if isinstance(cls, HostType):
        values = [value for _ in pattern.patterns]
    else:
        names = find_attribute(vm, cls, "__match_args__", ()) if pattern.patterns else ()
        values = [find_attribute(vm, value, name) for name in names[: len(pattern.patterns)]]
    values += [find_attribute(vm, value, name) for name in pattern.kwd_attrs]
    return _all_match(vm, pattern.patterns + pattern.kwd_patterns, values, scope)
