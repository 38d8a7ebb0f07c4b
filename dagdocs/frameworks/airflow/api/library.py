"""Plugs the model into the evaluator."""

from collections.abc import Iterable

from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.frameworks.airflow.api import facts, names
from dagdocs.frameworks.airflow.api.operators import looks_like_operator, operator_class
from dagdocs.frameworks.airflow.api.state import State, Version, state_of


class Airflow(Library):
    def __init__(self, version: str | None, options: Iterable[tuple[str, str]]) -> None:
        self.version = version
        self.switches = {name: value in ("true", "t", "1") for name, value in options}

    def start(self, vm: Machine) -> None:
        vm.once(State, lambda: State(Version(self.version), self.switches))

    def resolve(self, vm: Machine, dotted: str) -> Value:
        if dotted.startswith("airflow."):
            self.check_import(vm, dotted)
            if (member := names.member(vm, dotted)) is not MISSING:
                return member
        module, _, name = dotted.rpartition(".")
        is_operator = module not in ("", "builtins") and looks_like_operator(name)
        return operator_class(vm, dotted) if is_operator else MISSING

    def check_import(self, vm: Machine, module: str) -> None:
        version = state_of(vm).version
        if facts.NEW_IN_3.fullmatch(module):
            if version.surely_before(3):
                vm.complain(ModuleNotFoundError, f"Airflow {version.major} has no `airflow.sdk`")
            version.hint = 3
        elif facts.REMOVED_IN_3.fullmatch(module):
            if version.surely_from(3):
                vm.complain(ModuleNotFoundError, f"Airflow 3 has no `{module}`")
            version.has_old_imports = True
        elif facts.NEW_IN_2.fullmatch(module):
            version.has_new_imports = True
