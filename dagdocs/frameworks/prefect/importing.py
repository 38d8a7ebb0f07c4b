"""Imports a file of flows as Prefect would, and runs the scripts that deploy them."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from dagdocs.evaluator.files import Files
from dagdocs.evaluator.imports import Importer
from dagdocs.evaluator.interpreter import Evaluation, evaluate_file
from dagdocs.evaluator.limits import MAX_STEPS, Limit
from dagdocs.evaluator.machine import Library, Machine, Raised
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.syntax import parse
from dagdocs.evaluator.unseen_changes import UnseenChanges
from dagdocs.evaluator.values import Cause, Value
from dagdocs.frameworks import Job
from dagdocs.frameworks.conventions import PREFECT
from dagdocs.frameworks.parse_time_io import IoWatcher
from dagdocs.frameworks.prefect.discovery import defines_flows, working_folder
from dagdocs.frameworks.prefect.import_graph import folders_around
from dagdocs.frameworks.prefect.tags import open_blocks
from dagdocs.frameworks.unknown_tags import UnseenEdits
from dagdocs.libraries import Stdlib
from dagdocs.settings import Settings
from dagdocs.sources import Sources

STEPS_ASIDE = MAX_STEPS // 4  # for each script, and each body of a flow


def evaluate(
    job: Job, sources: Sources, settings: Settings, model: Library, machine: type[Machine] = Machine
) -> Evaluation:
    files = Files(sources, settings, job.folder, PREFECT, job.needed)
    files.cwd = files.absolute(working_folder(job, sources))
    return evaluate_file(
        job.file, files, settings, [UnseenEdits(), model, Stdlib(), IoWatcher(), UnseenChanges()], FlowImporter, machine
    )


def in_own_file(vm: Machine) -> bool:
    """Whether the scanned file itself is running, not a module that it imports: a flow made now is its own."""
    return cast(FlowImporter, vm.importer).in_own_file


class FlowImporter(Importer):
    """Flows live in packages, whose `__init__.py` often imports every flow. Such a file waits until it is needed."""

    def __init__(self, files: Files, settings: Settings, file: str) -> None:
        super().__init__(files, settings, file)
        self.in_own_file = False
        self.deploying = False
        self._waiting: dict[str, Module] = {}

    def start(self, vm: Machine, module: Module) -> None:
        """Run a file that nothing imports: its own folder, or the one that holds its package, is on the path."""
        around = folders_around(module.file)
        packages = [place for place in around if place and self.sources.kind(f"{place}/__init__.py")]
        root = posixpath.dirname(packages[-1]) if packages else around[0]
        self.path.insert(0 if not packages else len(self.path), self.files.absolute(root))
        if not packages and b"\nfrom ." in b"\n" + (self.sources.read(module.file) or b""):
            root = ""  # a namespace package
        module.name = posixpath.relpath(module.file, root or ".").removesuffix(".py").replace("/", ".")
        super().load(vm, module)

    def load(self, vm: Machine, module: Module) -> None:
        text = self.sources.read(module.file) or b"" if module.file else b""
        if module is self.main:
            self.in_own_file = True
            self.start(vm, module)
        elif self.deploying and module.file == self.main.file:
            module.scope = self.main.scope
        elif self.deploying and defines_flows(text):
            module.unfinished = Cause("its flows are read with their own file", vm.place)
        elif module.folders and text and all(map(_only_exports, parse(text).tree.body)) and not parse(text).error:
            self._waiting[module.name] = module
        else:
            self._run(vm, module)

    def _run(self, vm: Machine, module: Module) -> None:
        before, self.in_own_file = self.in_own_file, False
        try:
            super().load(vm, module)
        finally:
            self.in_own_file = before

    def import_module(self, vm: Machine, name: str, wanted: Sequence[str] = ()) -> Value:
        module = super().import_module(vm, name, wanted)
        parts = name.split(".")
        for end in [len(parts)] if wanted else range(1, len(parts) + 1):
            self._wake(vm, ".".join(parts[:end]))
        return module

    def submodule(self, vm: Machine, package: Module, name: str) -> Value:
        module = super().submodule(vm, package, name)
        self._wake(vm, f"{package.name}.{name}")
        return module

    def attach(self, package: Module, name: str, module: Module) -> None:
        if module.name in self._waiting:
            package.scope.names.pop(name, None)  # so that reaching it goes through `submodule`
        else:
            super().attach(package, name, module)

    def _wake(self, vm: Machine, name: str) -> None:
        if module := self._waiting.pop(name, None):
            self._run(vm, module)


def _only_exports(node: ast.stmt) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Assign([ast.Name("__all__")]):
            return True
    return False


@contextmanager
def aside(vm: Machine) -> Iterator[None]:
    """Code that does not run on import: a script, or the body of a flow."""
    try:
        with vm.aside(STEPS_ASIDE):
            yield
    finally:
        open_blocks(vm).clear()  # a spent budget skips their ends


def run_scripts(vm: Machine, module: Module, job: Job) -> None:
    """Run the file's `__main__` block, then the other files that deploy its flows."""
    importer = cast(FlowImporter, vm.importer)
    with _script(vm):
        _run_main(vm, module)
    importer.in_own_file, importer.deploying = False, True
    for file in job.related:
        if file.endswith(".py"):
            with _script(vm):
                importer.start(vm, script := Module("__main__", file, []))
                _run_main(vm, script)
    importer.in_own_file, importer.deploying = True, False


@contextmanager
def _script(vm: Machine) -> Iterator[None]:
    with aside(vm), suppress(Raised, Limit, RecursionError):
        vm.lenient = True
        yield


def _run_main(vm: Machine, module: Module) -> None:
    vm.frame.file, file = module.file, vm.frame.file
    try:
        for node in parse(vm.files.sources.read(module.file) or b"").tree.body:
            match node:
                case ast.If(ast.Compare(left, [ast.Eq()], [right])):
                    if {ast.unparse(left), ast.unparse(right)} == {"__name__", "'__main__'"}:
                        vm.execute(node.body, module.scope)
    finally:
        vm.frame.file = file
