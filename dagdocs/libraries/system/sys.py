"""`sys` and `platform`. The deployment is taken to be Linux, with the Python that runs dagdocs."""

import sys
from typing import NamedTuple

from dagdocs.evaluator.gate import allow, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Undecided, Value
from dagdocs.libraries.kit import Model, PerFile, each_of, exports, nothing, unknowable

_TEST_RUNNERS = ("pytest", "_pytest", "sphinx")


class _VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int
    releaselevel: str


allow(_VersionInfo, "major minor micro releaselevel", make=None)


def _version(vm: Machine) -> _VersionInfo:
    major, minor = sys.version_info[:2]
    vm.assume(f"The deployment is taken to run Python {major}.{minor}.")
    return _VersionInfo(major, minor, 0, "final")


def _loaded(vm: Machine, _: Value, name: Value, default: Value = None) -> Value:
    name = plain(vm, name)
    found = vm.importer.main if name == vm.importer.main.name else vm.importer.modules.get(name)
    if found is None and name not in _TEST_RUNNERS:
        raise Undecided(vm.unknown("which modules a deployment has loaded is not known", kind="runtime"))
    return default if found is None else found


def _get_module(vm: Machine, _: Value, name: Value) -> Value:
    name = plain(vm, name)
    return vm.importer.main if name == vm.importer.main.name else vm.importer.import_module(vm, name)


def _forget(vm: Machine, _: Value, name: Value, default: Value = None) -> Value:
    return vm.importer.modules.pop(plain(vm, name), default)


_MODULES = Model(
    "modules",
    get=_loaded,
    pop=_forget,
    __delitem__=_forget,
    __getitem__=_get_module,
    __contains__=lambda vm, self, name: _loaded(vm, self, name) is not None,
    __setitem__=lambda vm, _, name, module: vm.importer.modules.__setitem__(plain(vm, name), module),
)
_OUTPUT = Model("TextIO", **each_of("write writelines flush reconfigure", nothing))

MEMBERS = {
    **exports(
        "sys",
        each_of("stdout stderr", PerFile(_OUTPUT.new)),
        path=PerFile(lambda vm: vm.importer.path),
        modules=PerFile(_MODULES.new),
        argv=PerFile(lambda vm: vm.unknown("the command line of the process is not known", kind="runtime")),
        version_info=PerFile(_version),
        platform="linux",
        maxsize=2**63 - 1,
        exit=PerFile(lambda vm: vm.external("builtins.exit")),
        setrecursionlimit=nothing,
        intern=lambda vm, text: text,
    ),
    **exports("site", addsitedir=lambda vm, folder: vm.importer.path.append(folder)),
    **exports("platform", system=lambda vm: "Linux", node=unknowable("it depends on the machine")),
}
