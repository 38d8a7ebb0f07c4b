"""Environment values and Variables: declared in the settings, else the call's default, else unknown."""

from __future__ import annotations

from collections.abc import Set
from typing import Literal

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.settings import Settings

Section = Literal["env", "variables"]
_NOUNS = {"env": "environment variable", "variables": "Variable"}


class Inputs:
    def __init__(self, settings: Settings, distrusted: Set[str] = frozenset()) -> None:
        self.declared: dict[Section, dict[str, Value]] = {"env": dict(settings.env), "variables": settings.variables}
        self.distrusted = distrusted  # settings whose default has led to an error, so is only a sentinel
        self.defaulted: dict[str, Value] = {}  # by setting, in the order of their use
        self.variables_read: dict[str, None] = {}
        self.lacking: list[Unknown] = []  # from each read that would raise if its value were not set
        self._unknowns: dict[str, Unknown] = {}

    def get(self, vm: Machine, section: Section, name: Value, default: Value = MISSING) -> Value:
        if isinstance(name, Unknown):
            return name.derive()
        setting = f"{section}.{name}"
        if section == "variables":
            self.variables_read[name] = None
        if name in self.declared[section]:
            return self.declared[section][name]
        if default is not MISSING and setting not in self.distrusted:
            self._use_default(vm, setting, default)
            return default
        if setting not in self._unknowns:
            remedy = f"Declare `{name}` under `{section}` in the settings."
            self._unknowns[setting] = vm.unknown(f"the {_noun(setting)} is not declared", remedy, setting, kind=section)
            self._unknowns[setting].label = name
        return self._unknowns[setting]

    def falls_back(self, vm: Machine, value: Unknown) -> bool:
        """Whether `os.getenv(name) or default` takes the default, as `os.getenv(name, default)` would."""
        return value.cause.kind == "env" and self._taken_as_unset(vm, value)

    def falls_back_in_handler(self, vm: Machine) -> bool:
        """Whether the value that a `try` block just read counts as unset, so that the handler gives its default."""
        return self._taken_as_unset(vm, self.lacking.pop())

    def _taken_as_unset(self, vm: Machine, value: Unknown) -> bool:
        setting = self._setting_of(value)
        if setting is None or setting in self.distrusted:
            return False
        self._use_default(vm, setting, None)
        return True

    def note_required(self, vm: Machine, value: Unknown) -> None:
        if setting := self._setting_of(value):
            vm.assume(f"The {_noun(setting)} is not declared, and is taken to have some value.")

    def _setting_of(self, value: Unknown) -> str | None:
        setting = value.cause.setting
        return setting if setting and self._unknowns.get(setting) is value else None

    def _use_default(self, vm: Machine, setting: str, default: Value) -> None:
        self.defaulted[setting] = default
        vm.assume(f"The {_noun(setting)} is not declared, so the default in the code is used.")


def _noun(setting: str) -> str:
    section, _, name = setting.partition(".")
    return f"{_NOUNS[section]} `{name}`"
