"""Variables, and the modules that hold the global ones."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from typing import NamedTuple

from dagdocs.evaluator.classes import Cell
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object, call
from dagdocs.evaluator.values import MISSING, Cause, Namespace, Unknown, Value


class Deferred(NamedTuple):
    """Globals that are made when they are first asked for. See `deferred.py`."""

    names: Collection[str]
    make: Callable[[str], Value]
    position: int  # how many globals were bound before them
    made: dict[str, Value]

    def value(self, name: str) -> Value:
        if name not in self.made:
            self.made[name] = self.make(name)
        return self.made[name]


class Module(Object):
    """A module of the repository."""

    def __init__(self, name: str, file: str, folders: list[str]) -> None:
        super().__init__()
        self.name = name
        self.file = file  # empty for a namespace package
        self.folders = folders  # where its submodules are
        self.scope = Scope(self, None)
        self.stars: list[Unknown] = []  # modules that cannot be seen, from which it imports `*`
        self.sole = True  # it was found where Python would look, and only there
        self.unfinished: Cause | None = None  # why it may define more than was evaluated
        self.has_yield = False
        self.deferred: list[Deferred] = []  # `scope` lacks these, since the module's own code does not name them

    def peek(self, name: str) -> Value:
        """A global, or MISSING."""
        if name not in self.scope.names:
            for each in self.deferred:
                if name in each.names:
                    return each.value(name)
        return self.scope.peek(name)

    def all_names(self) -> Namespace:
        """Every global, in the order of definition."""
        names = self.scope.names
        for each in reversed(self.deferred):
            if lacking := [(name, each.value(name)) for name in each.names if name not in names]:
                bound = list(names.items())
                names.clear()
                names.update([*bound[: each.position], *lacking, *bound[each.position :]])
        return names

    def attribute(self, vm: Machine, name: str) -> Value:
        names = self.scope.names
        if name in names:
            return names[name]
        if name == "__dict__":
            return self.all_names()
        if self.deferred and (value := self.peek(name)) is not MISSING:
            return value
        if (submodule := vm.importer.submodule(vm, self, name)) is not MISSING:
            return submodule
        if "__getattr__" in names:
            return call(vm, names["__getattr__"], [name])
        found = self.possible(vm, name)
        return vm.external(f"{self.name}.{name}") if found is MISSING and not vm.importer.owns(self) else found

    def possible(self, vm: Machine, name: str) -> Value:
        """A global that evaluation did not bind, but that may exist."""
        candidates = [f"{star.dotted}.{name}" for star in reversed(self.stars)]
        for dotted in candidates:
            if (member := vm.modelled(dotted)) is not MISSING:
                return member
        if candidates:
            return vm.external(candidates[0])
        keys: Value = self.scope.names
        unnamed = (key.cause for key in keys if isinstance(key, Unknown))  # `globals().update(unknown)`
        cause = self.unfinished or next(unnamed, None)
        return Unknown(cause, name) if cause else MISSING

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.store(self.scope.names, name, value)


class Scope:
    __slots__ = ("cell", "is_class", "module", "names", "outer", "receiver", "redirects", "snapshot")

    def __init__(self, module: Module, outer: Scope | None, names: Namespace | None = None) -> None:
        self.module = module
        self.is_class: bool = False
        self.outer: Scope | None = outer.outer if outer and outer.is_class else outer
        self.names = Namespace() if names is None else names
        self.cell: Cell | None = outer.cell if outer else None  # of the class in whose body this code stands
        self.receiver: Value = outer.receiver if outer else MISSING  # the first argument of the method
        self.redirects: dict[str, Scope] | None = None  # `global` and `nonlocal`
        self.snapshot: Namespace | None = None

    def locals(self, vm: Machine) -> Namespace:
        """A function gets a copy, so no change of it reaches a variable. Up to Python 3.12 each call refreshes one."""
        if self.outer is None or self.is_class:
            return self.names
        if self.snapshot is None:
            self.snapshot = Namespace()
        vm.touch(self.snapshot)
        self.snapshot.update(self.names)
        return self.snapshot

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self.redirects.get(name, self) if self.redirects else self
        while scope and name not in scope.names:
            scope = scope.outer
        return scope

    def peek(self, name: str) -> Value:
        holder = self.holder(name)
        return holder.names[name] if holder else MISSING

    def look_up(self, vm: Machine, name: str) -> Value:
        if holder := self.holder(name):
            return holder.names[name]
        if (value := vm.modelled("builtins." + name)) is not MISSING:
            return value
        if name == "__class__" and self.cell:
            return self.cell.cls
        if (value := self.module.possible(vm, name)) is not MISSING:
            return value
        return vm.undefined(name)

    def bind(self, vm: Machine, name: str, value: Value) -> None:
        if isinstance(value, Unknown) and not value.named:
            value.label, value.named = name, True
        names = (self.redirects.get(name, self) if self.redirects else self).names
        if vm.arms and vm.arms[-1] is not names.arm:
            vm.arms[-1].remember(names)
        names[name] = value

    def redirect(self, name: str, target: Scope) -> None:
        self.redirects = {**(self.redirects or {}), name: target}

    def mangled(self, name: str) -> str:
        if self.cell and name[:2] == "__" and name[-2:] != "__":
            return f"_{self.cell.name.lstrip('_')}{name}"
        return name

    def abandon(self, vm: Machine, statement: ast.stmt, cause: Cause) -> None:
        """A statement was cut short: whatever it binds is unknown."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bind(vm, node.id, Unknown(cause))
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.bind(vm, statement.name, Unknown(cause))
        elif not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
            self.module.unfinished = cause
