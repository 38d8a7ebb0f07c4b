"""Finds the files of modules: the repository's, in the layouts that deployments usually have, then installed ones."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from dagdocs.evaluator.conventions import MODELLED, STANDARD
from dagdocs.evaluator.files import Files, ancestors
from dagdocs.evaluator.installed import speaks_of_graphs
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.syntax import parse
from dagdocs.evaluator.values import Value
from dagdocs.model import INSTALLED
from dagdocs.settings import Settings
from dagdocs.sources.packages import installed_versions

_NO_SOURCES = re.compile(r"[._].*|docs?|tests?|examples?|node_modules|venv|site")
REQUIREMENTS = re.compile(r"requirements.*\.(txt|in)|pyproject\.toml|Pipfile|setup\.(py|cfg)")
# Well-known packages whose distributions have quite another name.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv",
    "git": "gitpython",
    "MySQLdb": "mysqlclient",
    "PIL": "pillow",
    "skimage": "scikit_image",
    "sklearn": "scikit_learn",
}


class Spec(NamedTuple):
    file: str  # empty for a namespace package
    folders: list[str]
    contested: bool = False  # another root has a module of this name


class Search:
    def __init__(self, files: Files, settings: Settings, file: str) -> None:
        self.files = files
        self.sources = files.sources
        self.file = file
        declared = [*map(settings.relative, settings.stubs + settings.paths), files.folder]
        if ".zip/" in file:
            declared.insert(0, file[: file.index(".zip/") + 4])
        self.path: list[Value] = [files.absolute(root) for root in declared]  # `sys.path`
        self._around = ancestors(files.folder)
        self._has_packages = bool(settings.packages)
        self._packages = {settings.relative(path) for path in settings.packages if path.is_relative_to(settings.root)}

    @cached_property
    def _likely_roots(self) -> list[str]:
        usual = self.files.conventions
        return self._folders_named(usual.path_folders) + self._folders_named(usual.source_folders) + self._around[1:]

    def _folders_named(self, names: Sequence[str]) -> list[str]:
        paths = (posixpath.join(folder, name) for folder in self._around for name in names)
        return [path for path in paths if self.sources.kind(path) == "folder"]

    def spec(self, folders: Sequence[str], name: str) -> Spec | None:
        """Find a module in some folders. Packages of its name are merged, since their order is not known."""
        key = name, *folders
        if key not in self.files.modules:
            self.files.modules[key] = self._look_for(folders, name)
        return self.files.modules[key]

    def _look_for(self, folders: Sequence[str], name: str) -> Spec | None:
        files, packages = [], []
        for path in (f"{folder}/{name}" if folder else name for folder in folders):
            if self.sources.kind(path) == "folder":
                packages.append(path)
                files.append(f"{path}/__init__.py")
            files.append(f"{path}.py")
        files = [file for file in files if self.sources.kind(file) == "file"]
        if not (files or packages):
            return None
        return Spec(files[0] if files else "", packages, contested=len(files) > 1)

    def _specs(self, folders: Sequence[str], parts: Sequence[str]) -> list[Spec]:
        """One for each part of a dotted name, as far as they are found."""
        specs = []
        for part in parts:
            if (spec := self.spec(folders, part)) is None:
                break
            specs.append(spec)
            folders = spec.folders
        return specs

    def find(self, vm: Machine, parts: list[str], wanted: Sequence[str]) -> tuple[list[Spec], bool]:
        """The specs of a module and its parents, and whether they were found where Python itself would look."""
        if parts[0] in STANDARD:
            return [], False
        declared = [root for entry in self.path if type(entry) is str and (root := self.files.find(entry)) is not None]
        specs = self._specs(list(dict.fromkeys(declared + self._likely_roots)), parts)
        if parts[0] in self.files.conventions.common:
            if len(specs) < len(parts) and (extra := self._installed_extra(parts)):
                return extra, False
            if specs and parts[0] in self.files.conventions.modelled:
                specs[0] = Spec("", specs[0].folders)  # its `__init__.py` does not replace the model
            return specs, False
        is_own = len(specs) == len(parts) and any(spec.file for spec in specs) and specs[0].file != self.file
        if not is_own and (installed := self._installed(vm, parts, wanted, specs)):
            # A copy of the repository's own package may be stale, and is the same on both sides of a diff.
            if assumed := next(self._as_side_package(vm, parts, wanted), None):
                return assumed, False
            if not self._is_own_package(parts[0]):
                return installed, True
        if len(specs) == len(parts) or (specs and self.holds_code(specs[-1])):
            return specs, True
        if assumed := next(self._assumed_layouts(vm, parts, wanted), None):
            return assumed, False
        inside = self._specs([""], parts[1:])
        if inside and self.holds_code(inside[-1]) and self._is_own_package(parts[0]):
            return [Spec("", [""]), *inside], True
        return [], False

    def has_installed(self, package: str) -> bool:
        return self._has_packages and self.spec([INSTALLED], package) is not None

    def _installed(self, vm: Machine, parts: list[str], wanted: Sequence[str], own: list[Spec]) -> list[Spec]:
        """The specs of an installed module that may shape a graph. `own` are those that the repository has."""
        top, name = parts[0], ".".join(parts)
        if not self.has_installed(top) or any(library.covers(top) for library in vm.libraries):
            return []
        shared = own[0].folders if own and not own[0].file else []  # a namespace package may lie in both
        specs = self._specs([*map(posixpath.dirname, shared), INSTALLED], parts)
        if len(specs) < len(parts):
            return []
        if top in self.files.needed or top in vm.importer.modules:
            return specs
        modules = [name, *(f"{name}.{each}" for each in wanted)]
        return specs if speaks_of_graphs(modules, self.sources, self.files.conventions) else []

    def _installed_extra(self, parts: list[str]) -> list[Spec]:
        """A team's own package below a framework's, such as a provider. The framework's own ones stay modelled."""
        for package, prefix in self.files.conventions.extras.items() if self._has_packages else ():
            parents = package.split(".")
            if parts[: len(parents)] == parents and (rest := parts[len(parents) :]):
                official = f"{prefix}-{rest[0].replace('_', '-')}"
                names = installed_versions(self.sources)
                if names and not any(name.startswith(official) for name in names):
                    specs = self._specs([posixpath.join(INSTALLED, *parents)], rest)
                    return [*(Spec("", []) for _ in parents), *specs] if len(specs) == len(rest) else []
        return []

    def _is_own_package(self, name: str) -> bool:
        """Whether the root of the repository is a package, and its project has this name."""
        named = rf"""^\s*name\s*=\s*["']?{name.replace("_", "[-_]")}["']?,?\s*$""".encode()
        texts = (self.sources.read(file) or b"" for file in ("pyproject.toml", "setup.cfg", "setup.py"))
        is_package = self.sources.kind("__init__.py") == "file"
        return is_package and any(re.search(named, text, re.IGNORECASE | re.MULTILINE) for text in texts)

    def holds_code(self, spec: Spec) -> bool:
        names = (name for folder in spec.folders for name in self.sources.names(folder) or ())
        return bool(spec.file) or any(name.endswith(".py") for name in names)

    def is_required(self, package: str) -> bool:
        """Whether the project installs something of this name, which then comes before the repository's own."""
        names = ((folder, name) for folder in self._around for name in self.sources.names(folder) or ())
        files = (posixpath.join(folder, name) for folder, name in names if REQUIREMENTS.fullmatch(name))
        return any(lists(self.sources.read(file) or b"", package) for file in files)

    def is_installed(self, module: str) -> bool:
        """Whether a deployment is sure to have a module from outside the repository."""
        usual, top = self.files.conventions, module.partition(".")[0]
        for package, prefix in usual.extras.items():
            if module.startswith(f"{package}."):
                return self.is_required(f"{prefix}_{module.removeprefix(f'{package}.').partition('.')[0]}")
        is_usual = top in STANDARD or top in MODELLED or top in usual.installed.values()
        return is_usual or self.has_installed(top) or self.is_required(top)

    def _assumed_layouts(self, vm: Machine, parts: list[str], wanted: Sequence[str]) -> Iterator[list[Spec]]:
        beside = self._specs([f for f in ancestors(posixpath.dirname(self.file)) if f not in self._around], parts)
        if len(beside) == len(parts) and beside[0].file != self.file:
            yield beside
        if parts[0].lower() == self.sources.name.lower().replace("-", "_"):
            yield from self._renamed(parts, 1, "")
        for skip in (1, 2):
            for folder in reversed(self._around):
                for specs in self._renamed(parts, skip, folder):
                    if self._offers(specs[-1], wanted):
                        vm.assume(f"The package `{'.'.join(parts[:skip])}` is the folder `{folder or '.'}`.")
                        yield specs
        yield from self._as_side_package(vm, parts, wanted)

    def _as_side_package(self, vm: Machine, parts: list[str], wanted: Sequence[str]) -> Iterator[list[Spec]]:
        for specs in self._in_side_folders(parts):
            if specs[0].folders and self._offers(specs[-1], wanted):
                vm.assume(f"The package `{parts[0]}` is the folder `{specs[0].folders[0]}`.")
                yield specs

    def _renamed(self, parts: list[str], skip: int, folder: str) -> Iterator[list[Spec]]:
        """The repository, or a folder around the scanned one, may be deployed as a package of any name."""
        parents = [Spec("", []) for _ in range(skip - 1)]
        specs = [*parents, Spec("", [folder]), *self._specs([folder], parts[skip:])]
        if len(specs) == len(parts):
            yield specs

    def _in_side_folders(self, parts: list[str]) -> Iterator[list[Spec]]:
        """A package may be installed from a folder such as `libs/`."""
        for folder in self._around[1:]:
            for name in self.sources.names(folder) or ():
                path = posixpath.join(folder, name)
                specs = [] if _NO_SOURCES.fullmatch(name) or path in self._packages else self._specs([path], parts)
                if len(specs) == len(parts):
                    yield specs

    def _offers(self, spec: Spec, names: Sequence[str]) -> bool:
        """Whether a module seems to be the one that an import means."""
        source = (spec.file and self.sources.read(spec.file)) or b""
        if not names:
            return bool(source)
        return all(_defines(source, name) or self._has_submodule(spec, name) for name in names)

    def _has_submodule(self, package: Spec, name: str) -> bool:
        spec = self.spec(package.folders, name)
        return spec is not None and bool(spec.file)


@lru_cache(1024)
def lists(requirements: bytes, package: str) -> bool:
    """Whether a line of the requirements seems to install the top-level module."""
    name = _DISTRIBUTIONS.get(package, package).replace("_", "[-_]")
    line = rf"""^\s*["']?(python-|py)?{name}([-_.][\w.-]*)?(\[.*\])?\s*([=<>~!;@"']|$)"""
    return re.search(line.encode(), requirements, re.IGNORECASE | re.MULTILINE) is not None


def _defines(source: bytes, name: str) -> bool:
    for node in parse(source).tree.body:
        targets = getattr(node, "targets", None) or getattr(node, "names", None) or [getattr(node, "target", node)]
        if any(name in (getattr(t, "id", None), getattr(t, "name", None)) for t in targets):
            return True
    return name == "*" and bool(source)
