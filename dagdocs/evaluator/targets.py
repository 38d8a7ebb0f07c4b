"""Assignment and deletion."""

import ast

from dagdocs.evaluator.attributes import get_attribute, set_attribute
from dagdocs.evaluator.classes import Annotation, Class, Instance
from dagdocs.evaluator.containers import get_item, set_item, unpack
from dagdocs.evaluator.machine import Machine, handles
from dagdocs.evaluator.operators import NAMES, in_place
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.values import Undecided, Value

COMPREHENSION = ".0"  # a name that marks the scope of a comprehension


def assign(vm: Machine, target: ast.expr, value: Value, scope: Scope) -> None:
    if type(target) is ast.Name:  # by far the most common, and `match` is slow
        scope.bind(vm, target.id, value)
        return
    match target:
        case ast.Attribute():
            set_attribute(vm, vm.evaluate(target.value, scope), scope.mangled(target.attr), value)
        case ast.Subscript():
            set_item(vm, vm.evaluate(target.value, scope), vm.evaluate(target.slice, scope), value)
        case ast.Starred():
            assign(vm, target.value, value, scope)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            star = next((i for i, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
            for part, item in zip(parts, unpack(vm, value, len(parts), star), strict=True):
                assign(vm, part, item, scope)


@handles(ast.Assign)
def _assign(vm: Machine, node: ast.Assign, scope: Scope) -> None:
    if type(first := node.targets[0]) is ast.Name and _hides(scope, first.id) and _reads(node.value, first.id):
        _unbound(vm, first.id)
    value = vm.evaluate(node.value, scope)
    for target in node.targets:
        assign(vm, target, value, scope)


def _hides(scope: Scope, name: str) -> bool:
    """Whether a function is about to make a variable that hides an outer one, which it then cannot read."""
    if name in scope.names or scope.outer is None or scope.is_class or name in (scope.redirects or ()):
        return False
    return scope.holder(name) is not None


def _reads(node: ast.expr, name: str) -> bool:
    """Whether the expression surely reads the name."""
    match node:
        case ast.Name(id):
            return id == name
        case ast.Call(function, args, keywords):
            return any(_reads(part, name) for part in (function, *args, *(keyword.value for keyword in keywords)))
        case ast.BinOp(left, _, right):
            return _reads(left, name) or _reads(right, name)
        case ast.Attribute(owner) | ast.Subscript(owner):
            return _reads(owner, name)
    return False


def _unbound(vm: Machine, name: str) -> None:
    vm.complain(UnboundLocalError, f"the local variable '{name}' is read before it is set, and hides an outer one")


@handles(ast.AnnAssign)
def _annotated(vm: Machine, node: ast.AnnAssign, scope: Scope) -> None:
    if scope.is_class and scope.cell and isinstance(node.target, ast.Name):
        scope.cell.annotations[node.target.id] = Annotation(node.annotation, scope)
    if node.value:
        assign(vm, node.target, vm.evaluate(node.value, scope), scope)
    elif isinstance(node.target, ast.Name) and scope.outer and not scope.is_class:
        scope.redirect(node.target.id, scope)  # it is local from now on, so `nonlocal` can find it


@handles(ast.AugAssign)
def _augmented(vm: Machine, node: ast.AugAssign, scope: Scope) -> None:
    def changed(old: Value) -> Value:
        try:
            return in_place(vm, NAMES[type(node.op)], old, vm.evaluate(node.value, scope))
        except Undecided as signal:
            return signal.unknown.derive()

    target = node.target
    if isinstance(target, ast.Name):
        if _hides(scope, target.id):
            _unbound(vm, target.id)
        scope.bind(vm, target.id, changed(scope.look_up(vm, target.id)))
    elif isinstance(target, ast.Attribute):
        owner, name = vm.evaluate(target.value, scope), scope.mangled(target.attr)
        set_attribute(vm, owner, name, changed(get_attribute(vm, owner, name)))
    else:
        container, key = vm.evaluate(target.value, scope), vm.evaluate(target.slice, scope)
        set_item(vm, container, key, changed(get_item(vm, container, key)))


@handles(ast.NamedExpr)
def _walrus(vm: Machine, node: ast.NamedExpr, scope: Scope) -> Value:
    value = vm.evaluate(node.value, scope)
    while COMPREHENSION in scope.names and scope.outer:
        scope = scope.outer
    scope.bind(vm, node.target.id, value)
    return value


@handles(ast.Delete)
def _delete(vm: Machine, node: ast.Delete, scope: Scope) -> None:
    for target in node.targets:
        _remove(vm, target, scope)


def _remove(vm: Machine, target: ast.expr, scope: Scope) -> None:
    match target:
        case ast.Name() if holder := scope.holder(target.id):
            set_item(vm, holder.names, target.id)
        case ast.Name():
            scope.look_up(vm, target.id)
        case ast.Attribute():
            owner = vm.evaluate(target.value, scope)
            if isinstance(owner, Instance) and target.attr in owner.attrs:
                set_item(vm, owner.attrs, target.attr)
            elif isinstance(owner, Class) and not owner.library and target.attr in owner.members:
                set_item(vm, owner.members, target.attr)
        case ast.Subscript():
            set_item(vm, vm.evaluate(target.value, scope), vm.evaluate(target.slice, scope))
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            for part in parts:
                _remove(vm, part, scope)


@handles(ast.Global)
def _global(vm: Machine, node: ast.Global, scope: Scope) -> None:
    for name in node.names:
        scope.redirect(name, scope.module.scope)


@handles(ast.Nonlocal)
def _nonlocal(vm: Machine, node: ast.Nonlocal, scope: Scope) -> None:
    for name in node.names:
        owner = scope.outer
        while owner and name not in owner.names and name not in (owner.redirects or ()):
            owner = owner.outer
        if owner is None or owner.outer is None:  # no enclosing function has bound it yet
            owner = scope.outer
        elif owner.redirects:
            owner = owner.redirects.get(name, owner)
        if owner:
            scope.redirect(name, owner)
