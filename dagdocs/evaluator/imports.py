"""Finds and evaluates the repository's modules and installed ones. Any other is a library's model, or unknown."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Sequence

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.containers import items_of, may_replace, sure
from dagdocs.evaluator.conventions import STANDARD
from dagdocs.evaluator.deferred import run_module
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.machine import Frame, Machine, Raised, handles
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.search import Search, Spec
from dagdocs.evaluator.syntax import parse, parse_scanned
from dagdocs.evaluator.values import MISSING, Cause, Unknown, Value
from dagdocs.model import Place, is_installed
from dagdocs.settings import Settings
from dagdocs.sources.submodules import how_to_check_out, missing_submodule_at


class Importer:
    def __init__(self, files: Files, settings: Settings, file: str) -> None:
        self.files = files
        self.sources = files.sources
        self.search = Search(files, settings, file)
        self.path = self.search.path
        self.modules: dict[str, Value] = {}
        self.is_loading_installed = False
        self.main = Module(posixpath.basename(file).partition(".")[0], file, [])

    def owns(self, module: Module) -> bool:
        """Whether what a module lacks is certainly missing: no installed package can be meant instead."""
        top = module.name.partition(".")[0]
        return module is self.main or (
            module.sole and not (self.search.has_installed(top) or self.search.is_required(top))
        )

    def import_module(self, vm: Machine, name: str, wanted: Sequence[str] = ()) -> Value:
        if name in self.modules:
            return self.modules[name]
        parts = name.split(".")
        specs, sole = self.search.find(vm, parts, wanted)
        if len(specs) < len(parts) and not sole:
            for library in vm.libraries:
                library.check_import(vm, name, wanted)
            if vm.catching and not self.search.is_installed(name):
                remedy = "If the deployment has it, list it in the project's requirements."
                vm.may_fail(vm.cause(f"`{name}` may not be installed", remedy, kind="absent"), ModuleNotFoundError)
            return vm.external(name)
        module: Value = None
        for end, spec in enumerate(specs, 1):
            module = self._load_once(vm, ".".join(parts[:end]), spec, sole, module)
        if len(specs) < len(parts):
            return self.modules.get(name) or self._absent(vm, name, module, parts[len(specs) :])
        return module

    def _absent(self, vm: Machine, name: str, parent: Value, missing: list[str]) -> Value:
        if not isinstance(parent, Module) or not self.owns(parent):
            return vm.external(name)
        part = missing[0]
        for path in (posixpath.join(folder, part + end) for folder in parent.folders for end in ("", ".py")):
            if reason := self.sources.withheld(path):
                return Unknown(Cause(f"`{path}` is not read, because {reason}", vm.place, kind="withheld"), part, name)
            if submodule := missing_submodule_at(self.sources, path):
                cause = vm.cause(f"`{name}` is not in the repository", how_to_check_out(submodule), kind="unseen")
                return Unknown(cause, part, name)
        if len(missing) == 1 or vm.catching:
            raise vm.error(ModuleNotFoundError, f"No module named '{name}'")
        reason = f"`{parent.name}` has no package `{part}`, unless the deployment installs another `{parent.name}`"
        vm.load_risks.append(
            (vm.site, Cause(reason, vm.place, "Correct the import, or add that package to `paths`.", kind="absent"))
        )
        return vm.external(name)

    def _load_once(self, vm: Machine, name: str, spec: Spec, sole: bool, parent: Value) -> Value:
        if name not in self.modules:
            module = self.modules[name] = Module(name, spec.file, spec.folders)
            module.sole = sole and not spec.contested and self.search.holds_code(spec)
            try:
                self.load(vm, module)
            except Raised:
                del self.modules[name]
                raise
            if isinstance(parent, Module):
                self.attach(parent, name.rpartition(".")[2], module)
        return self.modules[name]

    def attach(self, package: Module, name: str, module: Module) -> None:
        """Make a module that was just loaded an attribute of its package."""
        package.scope.names[name] = module

    def submodule(self, vm: Machine, package: Module, name: str) -> Value:
        spec = self.search.spec(package.folders, name)
        if spec is None or (not package.sole and vm.modelled(f"{package.name}.{name}") is not MISSING):
            return MISSING
        return self._load_once(vm, f"{package.name}.{name}", spec, package.sole, package)

    def load(self, vm: Machine, module: Module) -> None:
        """Evaluate a module's file. What it defines holds on every path, even if a guard led to the import."""
        names = module.scope.names
        package = module.name if module.folders else module.name.rpartition(".")[0]
        names.update(__name__=module.name, __package__=package, __doc__=None)
        if module.folders:
            names["__path__"] = [self.files.absolute(folder) for folder in module.folders]
        if not module.file:
            return
        source = self.sources.read(module.file) or b""
        tree, error, newer = parse_scanned(source) if module is self.main else parse(source)
        names.update(__file__=self.files.absolute(module.file), __doc__=ast.get_docstring(tree, clean=False))
        module.has_yield = b"yield" in source
        caller, arms, was_loading = vm.frame, vm.arms, self.is_loading_installed
        vm.frame, vm.arms, self.is_loading_installed = Frame(module.file, 1, caller), [], is_installed(module.file)
        try:
            if problem := error or newer:
                _report_syntax(vm, module, problem, is_newer=error is None)
            if self.is_loading_installed:
                _run_installed(vm, tree.body, module.scope)
            elif module is self.main:
                vm.execute(tree.body, module.scope)
            else:
                run_module(vm, tree, module)
        finally:
            vm.frame, vm.arms, self.is_loading_installed = caller, arms, was_loading

    def unseen(self, vm: Machine, dotted: str) -> Unknown:
        top, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        usual = self.files.conventions
        if top in STANDARD or top in usual.common:
            cause = Cause(f"dagdocs does not model `{dotted}`", vm.place, member=dotted)
        else:
            remedy = f"Add the folder that holds `{top}` to `paths`, or a stand-in for it to `stubs`."
            problem = (
                "cannot be read from the installed package"
                if self.search.has_installed(top)
                else "is not in the repository"
            )
            cause = Cause(f"`{dotted}` {problem}", vm.place, remedy, f"stubs.{top}", "unseen", dotted)
        unknown = Unknown(cause, name, dotted, present=not name.isupper())
        unknown.named = True
        is_class = name[:1].isupper() and not name.isupper()
        is_function = not name.isupper() and top in usual.common and top not in usual.with_lowercase_constants
        if top == dotted or is_class or is_function:  # unlike a constant, these are never false
            unknown.truthy = True
        return unknown


def _run_installed(vm: Machine, body: Sequence[ast.stmt], scope: Scope) -> None:
    """A library is taken to load. A definition in it that cannot be evaluated is unknown, and casts no wider doubt."""
    risks = len(vm.load_risks)
    for node in body:
        doubts = len(vm.doubts)
        vm.execute([node], scope)
        if len(vm.doubts) > doubts and _only_defines(node):
            scope.abandon(vm, node, vm.doubts[doubts][1])
            del vm.doubts[doubts:]
    del vm.load_risks[risks:]


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Name) for target in node.targets)
    return isinstance(node, ast.AnnAssign | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)


def _report_syntax(vm: Machine, module: Module, error: SyntaxError, is_newer: bool) -> None:
    vm.frame.line = error.lineno or 1
    if is_newer:
        reason = "the file uses syntax that is newer than the Python that runs dagdocs"
        cause = Cause(reason, vm.place, "Install dagdocs on the Python version of your deployment.")
        vm.load_risks.append((vm.site, cause))
    else:
        vm.complain(type(error), error.msg)
        module.unfinished = Cause("the file has a syntax error", Place(module.file, vm.frame.line), kind="mistake")


@handles(ast.Import)
def _import(vm: Machine, node: ast.Import, scope: Scope) -> None:
    for alias in node.names:
        module = vm.importer.import_module(vm, alias.name)
        top = alias.name.partition(".")[0]
        if not alias.asname and top != alias.name:
            module = vm.importer.modules.get(top) or vm.external(top)
        scope.bind(vm, alias.asname or top, module)


def absolute_name(vm: Machine, name: str, level: int, package: str) -> str:
    parts = package.split(".") if package else []
    if level > len(parts):
        where = "beyond top-level package" if parts else "with no known parent package"
        raise vm.error(ImportError, f"attempted relative import {where}")
    return ".".join(filter(None, [*parts[: len(parts) - level + 1], name])) if level else name


@handles(ast.ImportFrom)
def _import_from(vm: Machine, node: ast.ImportFrom, scope: Scope) -> None:
    name = absolute_name(vm, node.module or "", node.level, scope.module.scope.names["__package__"])
    module = vm.importer.import_module(vm, name, [alias.name for alias in node.names])
    for alias in node.names:
        if alias.name == "*":
            _import_all(vm, module, scope)
            continue
        if type(module) is Module:
            value = find_attribute(vm, module, alias.name)
        else:
            value = vm.external(f"{name}.{alias.name}")
        if value is MISSING:
            vm.complain(ImportError, f"cannot import name '{alias.name}' from '{name}'")
            value = vm.external(f"{name}.{alias.name}")
        scope.bind(vm, alias.asname or alias.name, value)


def _import_all(vm: Machine, module: Value, scope: Scope) -> None:
    if type(module) is not Module:
        if isinstance(module, Unknown):
            scope.module.stars.append(module)
            if module.cause.kind in ("unseen", "withheld"):
                vm.touch(scope.names)
                may_replace(scope.names, [n for n in scope.names if type(n) is str and n[0] != "_"], module.cause)
        return
    names = module.all_names()
    if "__all__" in names:
        public = [sure(item) for item in items_of(vm, names["__all__"])]
    else:
        public = [name for name in names if type(name) is str and name[0] != "_"]
    for name in public:
        if type(name) is str and (value := find_attribute(vm, module, name)) is not MISSING:
            scope.bind(vm, name, value)
    scope.module.stars += module.stars if module.sole else [*module.stars, vm.external(module.name)]
    scope.module.unfinished = scope.module.unfinished or module.unfinished
