"""What the models share: they build graphs through the model of Airflow, as if a configuration file were code."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import certain
from dagdocs.evaluator.machine import Frame, Machine, Raised
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Text, Undecided, Unknown, Value
from dagdocs.frameworks.airflow import deployment
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import for_linkable
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.libraries.system import disk
from dagdocs.model import Place

Config = dict[Value, Value]


def pinned(vm: Machine, package: str) -> tuple[int, ...] | None:
    return vm.once((pinned, package), lambda: deployment.package_version(package, vm.files.folder, vm.files.sources))


def pinned_before(vm: Machine, package: str, *release: int) -> bool:
    version = pinned(vm, package)
    return version is not None and version < release


def start_of(vm: Machine, path: str) -> Place:
    return Place(vm.files.locate(vm, path), 1)


@contextmanager
def at(vm: Machine, place: Place) -> Iterator[None]:
    """What is made or raised inside has its place in a configuration file."""
    caller = vm.frame
    vm.frame = Frame(place.file, place.line, caller)
    try:
        yield
    finally:
        vm.frame = caller


@contextmanager
def step(vm: Machine, place: Place, on_unknown: Callable[[Unknown], object]) -> Iterator[None]:
    """One piece of a configuration. If it cannot be known, `on_unknown` is told why, and the other pieces go on."""
    with at(vm, place):
        try:
            yield
        except Raised:
            if not vm.forgiving:
                raise
        except (RecursionError, MemoryError):
            raise
        except (Undecided, Exception) as error:
            on_unknown(Unknown(vm.excuse(error, "this configuration")))


def noting_missing_dags(vm: Machine) -> Callable[[Unknown], None]:
    return lambda unknown: state_of(vm).likely_dag_calls.append((vm.site, unknown.cause))


def adding_doubt(dag: Dag, effect: str) -> Callable[[Unknown], None]:
    return lambda unknown: dag.add_doubt(unknown.cause, effect)


def placeholder(dag: Dag, group: Group | None, name: str, unknown: Unknown) -> Task:
    (group or dag.root).enter()
    try:
        return dag.placeholder(Text(name, unknown))
    finally:
        dag.root.leave()


def link(dag: Dag, upstream: Value, downstream: Value) -> None:
    for_linkable(dag.vm, downstream, dag, lambda node: node.set_upstream(upstream))


def shown(name: Value) -> str:
    return name.shown if isinstance(name, Unknown) else str(name)


def known(value: Value) -> Value:
    if isinstance(value, Unknown):
        raise Undecided(value)
    return unwrap(value)


def mapping(vm: Machine, value: Value, what: str) -> Config:
    """A copy of a dict whose keys are certain. None counts as empty."""
    value = known(value)
    if not isinstance(value, dict | None):
        raise vm.error(TypeError, f"{what} must be a mapping")
    return dict(certain(vm, value or {}))


def sequence(vm: Machine, value: Value, what: str) -> list[Value]:
    value = known(value)
    if not isinstance(value, list | tuple | set | None):
        raise vm.error(TypeError, f"{what} must be a list")
    return list(certain(vm, value or []))


def only(config: Config, names: frozenset[str]) -> Config:
    return {name: value for name, value in config.items() if name in names}


def without(config: Config, names: frozenset[str]) -> Config:
    return {name: value for name, value in config.items() if name not in names}


def imported(vm: Machine, dotted: Value) -> Value:
    """What `package.module.name` stands for. Anything but a string stands for itself."""
    if not isinstance(dotted, str):
        return dotted.derive() if type(dotted) is Text else dotted
    path, _, name = dotted.rpartition(".")
    if not all(part.isidentifier() for part in dotted.split(".")) or not path:
        raise vm.error(ImportError, "a class or function must be named with its module, as in `package.module.name`")
    module = vm.importer.import_module(vm, path, [name])
    member = find_attribute(vm, module, name) if type(module) is Module else vm.external(dotted)
    if member is MISSING:
        raise vm.error(ImportError, f"cannot import name '{name}' from '{path}'")
    return member


def member_of_file(vm: Machine, path: Value, name: Value) -> Value:
    """A name that a Python file defines. It is unknown if the file cannot be seen."""
    try:
        path, name = disk.path_text(vm, path), known(name)
        if disk.look_up(vm, path) != "file":
            absent = vm.unknown(f"`{vm.files.locate(vm, path)}` is not in the repository", "Commit it.", kind="absent")
            vm.load_risks.append((vm.site, absent.cause))
            return absent
    except Undecided as signal:
        return signal.unknown.derive()
    stem = posixpath.splitext(posixpath.basename(path))[0]
    module = vm.once((member_of_file, path), lambda: call(vm, vm.external("imp.load_source"), [stem, path]))
    if (member := find_attribute(vm, module, name)) is MISSING:
        raise vm.error(AttributeError, f"`{posixpath.basename(path)}` defines no `{name}`")
    return member


def now(vm: Machine) -> Value:
    return call(vm, vm.external("datetime.datetime").own("now"))
