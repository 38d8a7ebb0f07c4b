"""What the functions under `@task`, `@task_group` and `@dag` have in common."""

from __future__ import annotations

from copy import copy
from typing import Self

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Keywords, Native, Object
from dagdocs.evaluator.values import Value


class Decorated(Object):
    """A function and its decorator's options. Each method listed in `methods` makes a copy, or a node."""

    methods: tuple[str, ...] = ()

    def __init__(self, vm: Machine, function: Value, options: Keywords) -> None:
        super().__init__()
        self.function = function
        self.options = options
        self.fixed: Keywords = {}  # from `.partial()`
        self.own_name = find_attribute(vm, function, "__name__", "{function}")
        self.name = self.own_name if isinstance(self.own_name, str) else "function"

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in self.methods:
            return Native(getattr(self, name), name, effects=True)
        if name in ("function", "__wrapped__"):
            return self.function
        return self.options if name == "kwargs" else find_attribute(vm, self.function, name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if isinstance(self.function, Object):
            self.function.assign(vm, name, value)

    def override(self, vm: Machine, /, **options: Value) -> Self:
        changed = copy(self)
        changed.options = self.options | options
        return changed

    def partial(self, vm: Machine, /, **fixed: Value) -> Self:
        changed = copy(self)
        changed.fixed = self.fixed | fixed
        return changed

    @property
    def parameters(self) -> list[str]:
        return self.function.parameters if isinstance(self.function, Function) else []
