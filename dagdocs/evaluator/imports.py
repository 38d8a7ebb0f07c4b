"""Finds and evaluates the repository's own modules. Any other module is a library's model, or unknown."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.containers import items_of, sure
from dagdocs.evaluator.files import Files, ancestors
from dagdocs.evaluator.machine import Frame, Machine, Raised, handles
from dagdocs.evaluator.packages import COMMON, MODELLED, STANDARD
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.syntax import parse
from dagdocs.evaluator.values import MISSING, Cause, Unknown, Value
from dagdocs.model import Place
from dagdocs.settings import Settings

_PROJECT_FOLDERS = ("plugins", "include", "src")


class Spec(NamedTuple):
    file: str  # empty for a namespace package
    folders: list[str]


class Importer:
    def __init__(self, files: Files, settings: Settings, file: str) -> None:
        self.files = files
        self.sources = files.sources
        around = ancestors(files.folder)
        declared = [*map(settings.relative, settings.stubs + settings.paths), files.folder]
        if ".zip/" in file:
            declared.insert(0, file[: file.index(".zip/") + 4])
        self.path: list[Value] = [files.absolute(root) for root in declared]  # `sys.path`
        self._around = around
        self._beside = [folder for folder in ancestors(posixpath.dirname(file)) if folder not in around]
        self._likely: list[str] | None = None
        self.modules: dict[str, Value] = {}
        self.main = Module(posixpath.basename(file).partition(".")[0], file, [])

    def _likely_roots(self) -> list[str]:
        """Folders that usual deployments put on the path."""
        if self._likely is None:
            extra = (posixpath.join(folder, name) for folder in self._around for name in _PROJECT_FOLDERS)
            found = [folder for folder in extra if self.sources.kind(folder) == "folder"]
            self._likely = sorted(found, key=lambda folder: not folder.endswith("plugins")) + self._around[1:]
        return self._likely

    def _spec(self, folders: Sequence[str], name: str) -> Spec | None:
        """The folders of one name in several roots are merged, since their order in a deployment is not known."""
        paths = [posixpath.join(folder, name) for folder in folders]
        packages = [path for path in paths if self.sources.kind(path) == "folder"]
        files = (f for path in paths for f in ([f"{path}/__init__.py"] if path in packages else []) + [f"{path}.py"])
        file = next((file for file in files if self.sources.kind(file) == "file"), "")
        return Spec(file, packages) if file or packages else None

    def _specs(self, folders: Sequence[str], parts: Sequence[str]) -> list[Spec]:
        """One for each part of a dotted name, as far as they are found."""
        specs = []
        for part in parts:
            if (spec := self._spec(folders, part)) is None:
                break
            specs.append(spec)
            folders = spec.folders
        return specs

    def _search(self, vm: Machine, parts: list[str], wanted: Sequence[str]) -> tuple[list[Spec], bool]:
        """The specs of a module and its parents, and whether no installed package can be meant instead."""
        if parts[0] in STANDARD:
            return [], False
        declared = [root for entry in self.path if type(entry) is str and (root := self.files.find(entry)) is not None]
        roots = list(dict.fromkeys(declared + self._likely_roots()))
        specs = self._specs(roots, parts)
        if parts[0] in COMMON:
            return ([Spec("", specs[0].folders), *specs[1:]] if specs and parts[0] in MODELLED else specs), False
        if len(specs) == len(parts) or (specs and self._holds_code(specs[-1])):
            return specs, self._holds_code(specs[0]) or self._holds_code(specs[-1])
        beside = self._specs(self._beside, parts)
        if len(beside) == len(parts) and beside[0].file != vm.file:
            return beside, False
        return self._under_another_name(vm, parts, wanted), False

    def _holds_code(self, spec: Spec) -> bool:
        names = (name for folder in spec.folders for name in self.sources.names(folder) or ())
        return bool(spec.file) or any(name.endswith(".py") for name in names)

    def _under_another_name(self, vm: Machine, parts: list[str], wanted: Sequence[str]) -> list[Spec]:
        """The repository, or a folder around the DAGs, may be deployed as a package of any name."""
        own_name = parts[0].lower() == self.sources.name.lower().replace("-", "_")
        for skip in (1, 2):
            for folder in [""] if own_name and skip == 1 else self._around[::-1]:
                specs = self._specs([folder], parts[skip:]) if len(parts) >= skip else []
                package = [*[Spec("", [])] * (skip - 1), Spec("", [folder]), *specs]
                if len(package) == len(parts) and ((own_name and skip == 1) or self._offers(package[-1], wanted)):
                    if not own_name:
                        vm.assume(f"The package `{'.'.join(parts[:skip])}` is the folder `{folder or '.'}`.")
                    return package
        return []

    def _offers(self, spec: Spec, names: Sequence[str]) -> bool:
        """Whether a module seems to be the one that an import means."""
        source = (spec.file and self.sources.read(spec.file)) or b""
        if not names:
            return bool(source)
        return all(_defines(source, name) or (self._spec(spec.folders, name) or Spec("", [])).file for name in names)

    def import_module(self, vm: Machine, name: str, wanted: Sequence[str] = ()) -> Value:
        if name in self.modules:
            return self.modules[name]
        parts = name.split(".")
        specs, sole = self._search(vm, parts, wanted)
        if len(specs) < len(parts) and not sole:
            for library in vm.libraries:
                library.check_import(vm, name)
            return vm.external(name)
        module: Value = None
        for end, spec in enumerate(specs, 1):
            module = self._load_once(vm, ".".join(parts[:end]), spec, sole, module)
        if len(specs) < len(parts):
            return self.modules.get(name) or self._absent(vm, name, specs[-1], parts[len(specs)])
        return module

    def _absent(self, vm: Machine, name: str, parent: Spec, part: str) -> Value:
        for path in (posixpath.join(folder, part + end) for folder in parent.folders for end in ("", ".py")):
            if reason := self.sources.withheld(path):
                return Unknown(Cause(f"`{path}` is not read, because {reason}", vm.place), part, name)
        raise vm.error(ModuleNotFoundError, f"No module named '{name}'")

    def _load_once(self, vm: Machine, name: str, spec: Spec, sole: bool, parent: Value) -> Value:
        if name not in self.modules:
            module = self.modules[name] = Module(name, spec.file, spec.folders)
            module.sole = sole and self._holds_code(spec)
            try:
                self.load(vm, module)
            except Raised:
                del self.modules[name]
                raise
            if isinstance(parent, Module):
                parent.scope.names[name.rpartition(".")[2]] = module
        return self.modules[name]

    def submodule(self, vm: Machine, package: Module, name: str) -> Value:
        spec = self._spec(package.folders, name)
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
        tree, error, newer = parse(source)
        names.update(__file__=self.files.absolute(module.file), __doc__=ast.get_docstring(tree, clean=False))
        module.has_yield = b"yield" in source
        caller, arms = vm.frame, vm.arms
        vm.frame, vm.arms = Frame(module.file, 1, caller), []
        try:
            if problem := error or newer:
                _report_syntax(vm, module, problem, is_newer=error is None)
            vm.execute(tree.body, module.scope)
        finally:
            vm.frame, vm.arms = caller, arms

    def unseen(self, vm: Machine, dotted: str) -> Unknown:
        top, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        if top in STANDARD or top in COMMON:
            cause = Cause(f"dagdocs does not model `{dotted}`", vm.place, "Use the live reader for this repository.")
        else:
            remedy = f"Add the folder that holds `{top}` to `paths`, or a stand-in for it to `stubs`."
            cause = Cause(f"`{dotted}` is not in the repository", vm.place, remedy, f"stubs.{top}")
        unknown = Unknown(cause, name, dotted, present=not name.isupper())
        unknown.named = True
        if top == dotted or (not name.isupper() and (name[:1].isupper() or top in COMMON - {"airflow"})):
            unknown.truthy = True  # a module, class or function, rather than a constant
        return unknown


def _defines(source: bytes, name: str) -> bool:
    for node in parse(source).tree.body:
        targets = getattr(node, "targets", None) or getattr(node, "names", None) or [getattr(node, "target", node)]
        if any(name in (getattr(t, "id", None), getattr(t, "name", None)) for t in targets):
            return True
    return name == "*" and bool(source)


def _report_syntax(vm: Machine, module: Module, error: SyntaxError, is_newer: bool) -> None:
    vm.frame.line = error.lineno or 1
    if is_newer:
        reason = "the file uses syntax that is newer than the Python that runs dagdocs"
        cause = Cause(reason, vm.place, "Install dagdocs on the Python version of your deployment.")
        vm.remarks.append((vm.site, cause))
    else:
        vm.complain(type(error), error.msg)
        module.unfinished = Cause("the file has a syntax error", Place(module.file, vm.frame.line))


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
        value = (
            find_attribute(vm, module, alias.name) if type(module) is Module else vm.external(f"{name}.{alias.name}")
        )
        if value is MISSING:
            vm.complain(ImportError, f"cannot import name '{alias.name}' from '{name}'")
            value = vm.external(f"{name}.{alias.name}")
        scope.bind(vm, alias.asname or alias.name, value)


def _import_all(vm: Machine, module: Value, scope: Scope) -> None:
    if type(module) is not Module:
        scope.module.stars += [module] if isinstance(module, Unknown) else []
        return
    names = module.scope.names
    public = map(sure, items_of(vm, names["__all__"])) if "__all__" in names else [n for n in names if n[0] != "_"]
    for name in public:
        if type(name) is str and (value := find_attribute(vm, module, name)) is not MISSING:
            scope.bind(vm, name, value)
    scope.module.stars += module.stars if module.sole else [*module.stars, vm.external(module.name)]
    scope.module.unfinished = scope.module.unfinished or module.unfinished
