"""The members of Python's and third parties' libraries that evaluated code may use.

Each module here has `MEMBERS`, by full dotted name. A member is a value that files share, or a `PerFile` maker.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.values import MISSING, Value

# Top-level package -> the module here that models it, imported on first use.
_MODELS = {
    package: model
    for model, packages in {
        "builtins": "builtins",
        "times": "datetime",
    }.items()
    for package in packages.split()
}


class PerFile(NamedTuple):
    """A member that evaluated code can change, or that depends on the file being read."""

    make: Callable[[Machine], Value]


@cache
def _members(package: str) -> dict[str, Value]:
    return import_module(f"{__name__}.{_MODELS[package]}").MEMBERS if package in _MODELS else {}


class Stdlib(Library):
    def resolve(self, vm: Machine, dotted: str) -> Value:
        member = _members(dotted.partition(".")[0]).get(dotted, MISSING)
        return member.make(vm) if type(member) is PerFile else member
