"""Functions of the evaluated code: definition, argument binding and calls."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import lru_cache

from dagdocs.evaluator.branches import Guard, settle
from dagdocs.evaluator.builtin_types import keywords
from dagdocs.evaluator.classes import CELL, Cell
from dagdocs.evaluator.containers import certain, sure
from dagdocs.evaluator.expressions import evaluate_items, evaluate_keywords
from dagdocs.evaluator.generators import Generator
from dagdocs.evaluator.limits import MAX_DEPTH, Limit
from dagdocs.evaluator.machine import RETURN, Frame, Machine, handles
from dagdocs.evaluator.object_and_type import make_class
from dagdocs.evaluator.objects import Args, Keywords, Method, Object
from dagdocs.evaluator.repeats import once_for_each_input
from dagdocs.evaluator.scopes import Scope
from dagdocs.evaluator.unseen_decorators import decorate
from dagdocs.evaluator.values import MISSING, REST, Maybe, Namespace, Unknown, Value, join

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Function(Object):
    def __init__(self, vm: Machine, node: Definition, scope: Scope) -> None:
        super().__init__()
        self.node = node
        self.scope = scope
        self.name = getattr(node, "name", "<lambda>")
        self.attrs = Namespace()
        self.positional, self.keyword_only, self.parameters, self._named = _parameters(node.args)
        self.defaults: dict[str, Value] = {}
        if node.args.defaults or node.args.kwonlyargs:
            named = self.positional[len(self.positional) - len(node.args.defaults) :] + self.keyword_only
            pairs = zip(named, [*node.args.defaults, *node.args.kw_defaults], strict=True)
            self.defaults = {name: vm.evaluate(default, scope) for name, default in pairs if default}
        self._guards: list[Guard | None] = []  # of the calls that are running

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in self.attrs:
            return self.attrs[name]
        match name:
            case "__doc__":
                return None if isinstance(self.node, ast.Lambda) else ast.get_docstring(self.node, clean=False)
            case "__module__":
                return self.scope.module.name
            case "__dict__":
                return self.attrs
            case "__qualname__" if self.scope.is_class and self.scope.cell:
                return f"{self.scope.cell.name}.{self.name}"
        return super().attribute(vm, name) if name.startswith("__") and name != "__wrapped__" else MISSING

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.store(self.attrs, name, value)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self if instance is MISSING else Method(self, instance)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        scope = Scope(self.scope.module, self.scope, self.bind_arguments(vm, args, kwargs))
        if self.scope.is_class and args:
            scope.receiver = args[0]
        if scope.module.has_yield and _is_generator(self.node):
            return Generator(vm, lambda: self._run(vm, scope))
        if vm.arms:
            scope.names.arm = vm.arms[-1]
        if vm.guard and args and type(args[0]) is Unknown:
            return once_for_each_input(vm, self.node, scope, lambda: self._run(vm, scope))
        return self._run(vm, scope)

    def _run(self, vm: Machine, scope: Scope) -> Value:
        caller, guards = vm.frame, self._guards
        # A function that calls itself under one new guard after another has a recursion that only an unknown ends.
        if guards and vm.guard and len(set(guards)) > 1 and vm.guard not in guards:
            return Unknown(vm.guard.choice.cause)
        if caller.depth > MAX_DEPTH:
            raise Limit(f"its calls nest more than {MAX_DEPTH} deep")
        frame = vm.frame = Frame(scope.module.file, self.node.lineno, caller)
        frame.arms = len(vm.arms)
        guards.append(vm.guard)
        try:
            if isinstance(self.node, ast.Lambda):
                vm.charge(1)
                return vm.evaluate(self.node.body, scope)
            if vm.execute(self.node.body, scope) != RETURN:
                frame.returns.append(None)
        finally:
            guards.pop()
            if len(vm.arms) > frame.arms:
                settle(vm, frame.arms, RETURN)
            vm.frame = frame.caller or caller
        return join(frame.returns, frame.cause) if frame.cause else frame.returns[-1]

    def bind_arguments(self, vm: Machine, args: Args, kwargs: Keywords) -> Namespace:
        signature, positional = self.node.args, self.positional
        unknown_rest = kwargs.get(REST)  # stands for arguments whose number or names are not known
        names, uncertain = Namespace(), None
        for index, name in enumerate(positional[: len(args)]):
            if type(args[index]) is Maybe:
                unknown_rest = uncertain = args[index]
                args = args[:index]
                break
            names[name] = args[index]
        if signature.vararg:
            names[signature.vararg.arg] = tuple(args[len(positional) :]) if uncertain is None else (uncertain,)
        elif len(args) > len(positional) and type(args[len(positional)]) is not Maybe:
            raise self._refusal(vm, f"takes {len(positional)} positional arguments but {len(args)} were given")
        extra = self._bind_keywords(vm, names, kwargs) if kwargs else {}
        if signature.kwarg:
            names[signature.kwarg.arg] = keywords(vm, extra)
        elif extra and (unexpected := [name for name, value in extra.items() if type(value) is not Maybe]):
            raise self._refusal(vm, f"got an unexpected keyword argument '{unexpected[0]}'")
        for name in self.parameters:
            if name not in names:
                names[name] = self._default(vm, name, unknown_rest)
        return names

    def _bind_keywords(self, vm: Machine, names: Namespace, kwargs: Keywords) -> Keywords:
        extra = {}
        for name, value in kwargs.items():
            if name not in self._named:
                extra[name] = value
            elif name in names and type(value) is not Maybe:
                raise self._refusal(vm, f"got multiple values for argument '{name}'")
            elif type(value) is Maybe and name in self.defaults:
                names[name] = join([value.value, self.defaults[name]], value.cause)
            else:
                names.setdefault(name, sure(value))
        return extra

    def _default(self, vm: Machine, name: str, unknown_rest: Value) -> Value:
        if unknown_rest is not None:
            return Unknown(unknown_rest.cause, name)
        if name not in self.defaults:
            raise self._refusal(vm, f"missing a required argument: '{name}'")
        return self.defaults[name]

    def _refusal(self, vm: Machine, text: str) -> BaseException:
        return vm.error(TypeError, f"{self.name}() {text}")


@lru_cache(4096)
def _parameters(signature: ast.arguments) -> tuple[list[str], list[str], list[str], frozenset[str]]:
    """The positional ones, those that are keyword-only, both, and those that a keyword can give."""
    positional = [arg.arg for arg in signature.posonlyargs + signature.args]
    keyword_only = [arg.arg for arg in signature.kwonlyargs]
    both = positional + keyword_only
    return positional, keyword_only, both, frozenset(both[len(signature.posonlyargs) :])


@lru_cache(4096)
def _is_generator(node: Definition) -> bool:
    pending = list(ast.iter_child_nodes(node))
    while pending:
        child = pending.pop()
        if isinstance(child, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(child, Definition):
            pending += ast.iter_child_nodes(child)
    return False


@handles(ast.Return)
def _return(vm: Machine, node: ast.Return, scope: Scope) -> int:
    frame = vm.frame
    value = vm.evaluate(node.value, scope) if node.value else None
    if len(vm.arms) > frame.arms:
        frame.cause = frame.cause or vm.arms[-1].guard.choice.cause
    frame.returns.append(value)
    return RETURN


@handles(ast.Lambda)
def _lambda(vm: Machine, node: ast.Lambda, scope: Scope) -> Value:
    return Function(vm, node, scope)


def _define(
    vm: Machine, node: ast.FunctionDef | ast.ClassDef, scope: Scope, decorators: Sequence[Value], value: Value
) -> None:
    for decorator in reversed(decorators):
        vm.frame.line = node.lineno
        value = decorate(vm, decorator, value)
    scope.bind(vm, node.name, value)


def _bind_type_parameters(vm: Machine, node: ast.stmt, scope: Scope) -> None:
    for parameter in getattr(node, "type_params", ()):
        scope.module.scope.names.setdefault(parameter.name, vm.unknown("it is a type parameter"))


@handles(*filter(None, [getattr(ast, "TypeAlias", None)]))
def _type_alias(vm: Machine, node: Value, scope: Scope) -> None:
    scope.bind(vm, node.name.id, vm.unknown("dagdocs does not model `type` aliases"))


@handles(*filter(None, [getattr(ast, "TemplateStr", None)]))
def _template_string(vm: Machine, node: ast.expr, scope: Scope) -> Value:
    return vm.unknown("dagdocs does not model template strings")


@handles(ast.FunctionDef, ast.AsyncFunctionDef)
def _def(vm: Machine, node: ast.FunctionDef, scope: Scope) -> None:
    _bind_type_parameters(vm, node, scope)
    _define(vm, node, scope, [vm.evaluate(d, scope) for d in node.decorator_list], Function(vm, node, scope))


@handles(ast.ClassDef)
def _class(vm: Machine, node: ast.ClassDef, scope: Scope) -> None:
    _bind_type_parameters(vm, node, scope)
    decorators = [vm.evaluate(decorator, scope) for decorator in node.decorator_list]
    bases = certain(vm, evaluate_items(vm, node.bases, scope))
    kwargs = evaluate_keywords(vm, node.keywords, scope)
    body = Scope(scope.module, scope)
    body.is_class, body.cell = True, Cell(node.name)
    body.names.update(__module__=scope.module.name, __doc__=ast.get_docstring(node, clean=False))
    vm.execute(node.body, body)
    vm.frame.line = node.lineno
    members = Namespace({body.mangled(name): member for name, member in body.names.items()} | {CELL: body.cell})
    _define(vm, node, scope, decorators, make_class(vm, node.name, bases, members, kwargs))
