"""What the table of operators says that a deployment would refuse. All of a file's refusals are kept."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile

from dagdocs.evaluator.machine import Machine
from dagdocs.frameworks.airflow.authoring.state import Refusal, state_of
from dagdocs.frameworks.airflow.table import remedies
from dagdocs.frameworks.airflow.table.choice import package_of
from dagdocs.frameworks.airflow.table.stored import CORE, title

_FOLDERS_OF_A_PROVIDER = ("decorators", "hooks", "notifications", "operators", "sensors", "transfers", "utils")


def refuse(
    vm: Machine, kind: type[Exception], message: str, remedy: Callable[[], str | None], *, is_certain: bool
) -> None:
    """Code that may catch the error, or may not run, is taken to know what it does."""
    if not vm.catching and vm.guard is None:
        state_of(vm).add_refusal(Refusal(vm.site, kind, message, remedy, is_certain))
    if is_certain:
        vm.complain(kind, message)


def is_tabled(vm: Machine, packages: Iterable[str]) -> bool:
    """Whether the table has the deployment's releases of these packages. Those that it lacks are noted."""
    state = state_of(vm)
    lacking = [package for package in {CORE, *packages} if not state.table.fitting(package).is_tabled]
    for package in lacking:
        release = ".".join(map(str, state.version.given)) if package == CORE else state.table.pins[package]
        state.unchecked.add(f"{title(package)} {release.removeprefix('==')}")
    return not lacking


def is_certain(vm: Machine, packages: Iterable[str]) -> bool:
    return all(state_of(vm).table.fitting(package).is_certain for package in packages)


def check_import(vm: Machine, module: str, names: Sequence[str]) -> None:
    state = state_of(vm)
    if package_of(module) is None:
        if module.startswith("airflow.providers."):
            parts = takewhile(lambda part: part not in _FOLDERS_OF_A_PROVIDER, module.split(".")[:4])
            state.unchecked.add(".".join(parts))
        return
    if not is_tabled(vm, [package_of(module) or CORE]):
        return
    names = [name for name in names if name != "*"]
    if packages := state.table.lacking(module, True):
        _refuse_import(vm, ModuleNotFoundError, f"no module `{module}`", packages, module, names)
        return
    for name in names:
        if packages := state.table.lacking(f"{module}.{name}"):
            _refuse_import(vm, ImportError, f"no `{name}` in `{module}`", packages, module, [name])


def check_attribute(vm: Machine, path: str) -> None:
    """For a name that is reached through its module, as in `dates.days_ago`."""
    state = state_of(vm)
    module, _, name = path.rpartition(".")
    if path in state.imported or state.table.lacking(module, True):
        return
    if packages := state.table.lacking(path):
        _refuse_import(vm, AttributeError, f"no `{name}` in `{module}`", packages, module, [name])


def _refuse_import(
    vm: Machine, kind: type[Exception], lack: str, packages: Collection[str], module: str, names: Sequence[str]
) -> None:
    state = state_of(vm)
    table, version = state.table, state.version
    if version.may_be_1 or not is_tabled(vm, packages):
        return
    owner = min(packages, key=lambda package: (package == CORE, package != package_of(module), package))
    release = ".".join(map(str, version.given)) if owner == CORE else table.pins.get(owner, "").removeprefix("==")
    message = f"{title(owner)} {release}".rstrip() + f" has {lack}"
    is_after_1 = bool(version.given) or version.has_new_imports or version.hint == 3

    def remedy() -> str | None:
        return remedies.for_import(table, module, names[0] if names else None)

    refuse(vm, kind, message, remedy, is_certain=is_after_1 and is_certain(vm, packages))
