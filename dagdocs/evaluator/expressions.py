"""Expressions that do not branch."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Super, unwrap
from dagdocs.evaluator.containers import certain, entries_of, get_item, items_of, make_dict, make_set
from dagdocs.evaluator.gate import plain
from dagdocs.evaluator.machine import Machine, handles
from dagdocs.evaluator.objects import Keywords, Native, call
from dagdocs.evaluator.operators import NAMES, binary, negate, unary
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import REST, Maybe, Unknown, Value


class ScopedNative(Native):
    """A built-in such as `globals` or `super`, which gets the caller's scope as its first argument."""


def _super(vm: Machine, scope: Scope, *args: Value) -> Value:
    if not args and scope.cell and scope.cell.cls:
        args = (scope.cell.cls, scope.receiver)
    return Super(*(certain(vm, arg) for arg in args))


SUPER = ScopedNative(_super, "super")


@handles(ast.Attribute)
def _attribute(vm: Machine, node: ast.Attribute, scope: Scope) -> Value:
    return get_attribute(vm, vm.evaluate(node.value, scope), scope.mangled(node.attr) if scope.cell else node.attr)


@handles(ast.Subscript)
def _subscript(vm: Machine, node: ast.Subscript, scope: Scope) -> Value:
    return get_item(vm, vm.evaluate(node.value, scope), vm.evaluate(node.slice, scope))


@handles(ast.Slice)
def _slice(vm: Machine, node: ast.Slice, scope: Scope) -> Value:
    return slice(*(part and plain(vm, vm.evaluate(part, scope)) for part in (node.lower, node.upper, node.step)))


def evaluate_items(vm: Machine, nodes: Sequence[ast.expr], scope: Scope) -> list[Value]:
    items: list[Value] = []
    for node in nodes:
        if type(node) is ast.Starred:
            items += items_of(vm, vm.evaluate(node.value, scope))
        else:
            items.append(vm.evaluate(node, scope))
    return items


@handles(ast.List)
def _list(vm: Machine, node: ast.List, scope: Scope) -> Value:
    return evaluate_items(vm, node.elts, scope)


@handles(ast.Tuple)
def _tuple(vm: Machine, node: ast.Tuple, scope: Scope) -> Value:
    return tuple(evaluate_items(vm, node.elts, scope))


@handles(ast.Set)
def _set(vm: Machine, node: ast.Set, scope: Scope) -> Value:
    return make_set(vm, evaluate_items(vm, node.elts, scope))


@handles(ast.Dict)
def _dict(vm: Machine, node: ast.Dict, scope: Scope) -> Value:
    entries = []
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            entries += entries_of(vm, vm.evaluate(value, scope))
        else:
            entries.append((vm.evaluate(key, scope), vm.evaluate(value, scope)))
    return make_dict(vm, entries)


def evaluate_keywords(vm: Machine, nodes: Sequence[ast.keyword], scope: Scope) -> Keywords:
    kwargs: Keywords = {}
    for node in nodes:
        value = vm.evaluate(node.value, scope)
        for key, item in ((node.arg, value),) if node.arg else entries_of(vm, value):
            if type(key) is not str:
                key = REST if isinstance(key, Unknown) else unwrap(key)
                if type(key) is not str:
                    raise vm.error(TypeError, "keywords must be strings")
            if key in kwargs and Maybe not in (type(item), type(kwargs[key])):
                vm.frame.line = node.lineno
                vm.complain(TypeError, f"got multiple values for keyword argument '{key}'")
            kwargs[key] = item
    return kwargs


@handles(ast.Call)
def _call(vm: Machine, node: ast.Call, scope: Scope) -> Value:
    callee = vm.evaluate(node.func, scope)
    args = evaluate_items(vm, node.args, scope) if node.args else []
    kwargs = evaluate_keywords(vm, node.keywords, scope) if node.keywords else {}
    vm.frame.line = node.lineno
    return call(vm, callee, [scope, *args] if type(callee) is ScopedNative else args, kwargs)


@handles(ast.BinOp)
def _binary(vm: Machine, node: ast.BinOp, scope: Scope) -> Value:
    return binary(vm, NAMES[type(node.op)], vm.evaluate(node.left, scope), vm.evaluate(node.right, scope))


@handles(ast.UnaryOp)
def _unary(vm: Machine, node: ast.UnaryOp, scope: Scope) -> Value:
    value = vm.evaluate(node.operand, scope)
    return negate(vm, value) if isinstance(node.op, ast.Not) else unary(vm, NAMES[type(node.op)], value)


@handles(ast.JoinedStr)
def _f_string(vm: Machine, node: ast.JoinedStr, scope: Scope) -> Value:
    return concatenate(vm, [vm.evaluate(part, scope) for part in node.values])


@handles(ast.FormattedValue)
def _f_string_field(vm: Machine, node: ast.FormattedValue, scope: Scope) -> Value:
    value = vm.evaluate(node.value, scope)
    if type(value) is Unknown and isinstance(node.value, ast.Name) and value.label != node.value.id:
        value = Unknown(value.cause, node.value.id)
    spec = vm.evaluate(node.format_spec, scope) if node.format_spec else ""
    return to_text(vm, value, chr(node.conversion) if node.conversion > 0 else None, spec)


@handles(ast.Await)
def _await(vm: Machine, node: ast.Await, scope: Scope) -> Value:
    return vm.evaluate(node.value, scope)  # a coroutine function runs when it is called


@handles(ast.Expr)
def _expression_statement(vm: Machine, node: ast.Expr, scope: Scope) -> None:
    value = vm.evaluate(node.value, scope)
    if type(value) is Unknown and isinstance(node.value, ast.Call):
        for library in vm.libraries:
            library.discarded(vm, value)
