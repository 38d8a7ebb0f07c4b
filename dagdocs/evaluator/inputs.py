"""Environment values and Variables: declared in the settings, else the call's default, else unknown."""

from __future__ import annotations

from collections.abc import Hashable, Set
from typing import Literal

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import MISSING, Cause, Unknown, Value, same
from dagdocs.settings import Settings

Section = Literal["env", "variables"]
_NOUNS = {"env": "environment variable", "variables": "Variable"}


class Inputs:
    def __init__(self, settings: Settings, distrusted: Set[Hashable] = frozenset()) -> None:
        self.declared: dict[Section, dict[str, Value]] = {"env": dict(settings.env), "variables": settings.variables}
        self.distrusted = distrusted  # the guesses not to follow; that of a default is named by its setting
        self.defaulted: dict[str, Value] = {}  # by setting, in the order of their use
        self.variables_read: dict[str, None] = {}
        self.env_read: set[str] = set()
        self.lacking: list[Unknown] = []  # from each read that would raise if its value were not set
        self._unknowns: dict[str, Unknown] = {}
        self._parts: dict[int, tuple[str, Unknown]] = {}  # by identity, each with its symbol

    def get(self, vm: Machine, section: Section, name: Value, default: Value = MISSING) -> Value:
        if isinstance(name, Unknown):
            return name.derive()
        setting = f"{section}.{name}"
        if section == "variables":
            self.variables_read[name] = None
        else:
            self.env_read.add(str(name))
        if name in self.declared[section]:
            return self.declared[section][name]
        if default is not MISSING and setting not in self.distrusted:
            self._use_default(vm, setting, default)
            return default
        if setting not in self._unknowns:
            self._unknowns[setting] = Unknown(_undeclared(vm, setting), name)
        if default is MISSING or default is None or isinstance(default, Unknown):
            return self._unknowns[setting]
        return Unknown(self._unknowns[setting].cause, name, present=True)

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

    def with_empty_default(self) -> list[str]:
        """The settings whose default may only stand for "unset", in the order of their use."""
        return [name for name, default in self.defaulted.items() if default is None or same(default, "")]

    def symbols(self) -> dict[str, str]:
        """`var.NAME` or `env.NAME`, by each label that the hole of an undeclared value may show."""
        meanings: dict[str, set[str]] = {}
        for setting, unknown in self._unknowns.items():
            section, _, name = setting.partition(".")
            for label in (name, unknown.label):
                meanings.setdefault(label, set()).add(f"{'env' if section == 'env' else 'var'}.{name}")
        for symbol, part in self._parts.values():
            meanings.setdefault(part.label, set()).add(symbol)
        # A helper that reads several values into one variable gives them all one label.
        return {label: symbols.pop() for label, symbols in meanings.items() if len(symbols) == 1}

    def part_of(self, whole: Unknown, key: str) -> Unknown:
        """The value under a key. That of an undeclared Variable has a symbol of its own."""
        part = Unknown(whole.cause, f"{whole.label}.{key}")
        if id(whole) in self._parts:
            self._parts[id(part)] = f"{self._parts[id(whole)][0]}.{key}", part
        elif (setting := self._setting_of(whole)) and setting.startswith("variables."):
            self._parts[id(part)] = f"var.{setting.partition('.')[2]}.{key}", part
        return part

    def note_required(self, vm: Machine, value: Unknown) -> None:
        if setting := self._setting_of(value):
            vm.assume(f"The {_noun(setting)} is not declared, and is taken to have some value.")

    def _setting_of(self, value: Unknown) -> str | None:
        setting = value.cause.setting
        return setting if setting and self._unknowns.get(setting) is value else None

    def _use_default(self, vm: Machine, setting: str, default: Value) -> None:
        self.defaulted[setting] = default
        vm.follows(setting, _undeclared(vm, setting, ", so the default in the code is used"))
        vm.assume(f"The {_noun(setting)} is not declared, so the default in the code is used.")


def _undeclared(vm: Machine, setting: str, consequence: str = "") -> Cause:
    section, _, name = setting.partition(".")
    reason = f"the {_noun(setting)} is not declared{consequence}"
    remedy = f"Declare `{name}` under `{section}` in the settings."
    return Cause(reason, vm.place, remedy, setting, "env" if section == "env" else "variables")


def _noun(setting: str) -> str:
    section, _, name = setting.partition(".")
    return f"{_NOUNS[section]} `{name}`"
