"""The file system as evaluated code sees it: the checkout under a fixed path, and under the deployment's paths."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

from dagdocs.evaluator.conventions import Conventions
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Cause, Undecided, Unknown
from dagdocs.model import Place
from dagdocs.settings import Settings
from dagdocs.sources import Kind, Sources
from dagdocs.sources.protocol import IGNORED, refusal
from dagdocs.sources.submodules import how_to_check_out, missing_submodule_at

if TYPE_CHECKING:
    from dagdocs.evaluator.search import Spec


MAX_CHECK_LINES = 6  # from the test whether a file exists to the `raise` that follows from it


def ancestors(path: str) -> list[str]:
    """A path of the repository and each folder above it, ending with the root."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


class Files:
    def __init__(
        self, sources: Sources, settings: Settings, folder: str, conventions: Conventions, needed: Iterable[str] = ()
    ) -> None:
        self.needed = frozenset(needed)  # installed packages to read, whatever words they use
        self.sources = sources
        self.folder = folder
        self.root = f"/srv/checkout/{sources.name}"  # the same on every machine
        self.conventions = conventions
        self.homes = conventions.homes
        if conventions.home_variable and (home := settings.env.get(conventions.home_variable)):
            self.homes = (home.rstrip("/"), *self.homes)
        self.cwd = self.homes[0] if self.homes else self.root
        self._declared_cwd: str | None = settings.env.get("PWD")
        self.last_absent: Cause | None = None  # the latest path that evaluated code looked for in vain
        self.modules: dict[tuple[str, ...], Spec | None] = {}  # found for one evaluation of the file, and so for all
        mounts = {self.root: "", settings.root.as_posix(): ""}
        mounts |= {posixpath.normpath(path): settings.relative(place) for path, place in settings.mounts.items()}
        self.mounts = sorted(mounts.items(), key=lambda mount: -len(mount[0]))

    def absolute(self, path: str) -> str:
        """The guest's name for a path of the repository."""
        return f"{self.root}/{path}" if path else self.root

    def normalised(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._declared_cwd or self.cwd, path))

    def find(self, path: str) -> str | None:
        """The repository's name for a guest's path, whether or not anything is there. None if it lies elsewhere."""
        path = self.normalised(path)
        for prefix, target in self.mounts:
            if (rest := _below(path, prefix)) is not None:
                return _joined(target, rest)
        for home in self.homes:
            if (rest := _below(path, home)) is not None:
                return self._in_project(rest)
        return None

    def _in_project(self, path: str) -> str:
        """The repository's name for a path below a home, which may hold any folder around the scanned one."""
        bases = ancestors(self.folder)
        outer = bases[1:]
        if not path:
            return outer[0] if outer else self.folder
        parts = path.split("/")
        spellings = [(base, parts) for base in outer or bases]
        inside = parts
        if parts[0] == self.conventions.folder_name:
            inside = parts[1:]
            spellings = [(self.folder, inside), *spellings, *((base, inside) for base in outer)]
        if len(inside) > 2 or inside == [self.conventions.clone_name]:  # the first part may be the folder of a clone
            spellings += [(base, inside[1:]) for base in reversed(bases)]
        for base, rest in spellings:
            if not rest or self.sources.kind(_joined(base, rest[0])):
                return _joined(base, "/".join(rest))
        base, rest = spellings[0]
        return _joined(base, "/".join(rest))

    def locate(self, vm: Machine, path: str) -> str:
        """Like `find`, but raises `Undecided` for a path outside the repository."""
        if (found := self.find(path)) is None:
            mount = "/".join(self.normalised(path).split("/")[:3])
            remedy = f"Map `{mount}` onto a folder of the repository with the `mounts` setting."
            reason = f"`{mount}` is outside the repository"
            raise Undecided(vm.unknown(reason, remedy, f"mounts.{mount}", kind="outside"))
        return found

    def kind(self, vm: Machine, path: str) -> Kind | None:
        if self.homes and not (path.startswith("/") or self._declared_cwd):
            self._guess_cwd(vm)
        found = self.locate(vm, path)
        if (kind := self.sources.kind(found)) is None:
            self.last_absent = self._absence(vm, found)
        return kind

    def absent_before(self, place: Place) -> Cause | None:
        """The file that was looked for in vain just above a line, and so may be why that line raises."""
        absent = self.last_absent
        if absent and absent.place.file == place.file and 0 <= place.line - absent.place.line <= MAX_CHECK_LINES:
            return absent
        return None

    def _guess_cwd(self, vm: Machine) -> None:
        """Only a test for a relative path rests on this. A file that reads one does not load from anywhere else."""
        reason = f"a relative path depends on the working directory, which is taken to be `{self.cwd}`"
        remedy = "Build the path from `__file__`, or declare `PWD` under `env` in the settings."
        cause = Cause(reason, vm.place, remedy, "env.PWD", "env")
        if not vm.follows("env.PWD", cause):
            raise Undecided(Unknown(cause))

    def read(self, vm: Machine, path: str) -> bytes:
        found = self.locate(vm, path)
        content = self.sources.read(found)
        return self._missing(vm, found) if content is None else content

    def names(self, vm: Machine, path: str) -> tuple[str, ...]:
        found = self.locate(vm, path)
        names = self.sources.names(found)
        return self._missing(vm, found) if names is None else names

    def _absence(self, vm: Machine, path: str) -> Cause:
        if reason := self.sources.withheld(path) or refusal(path):  # only a deployment has a file of secrets
            remedy = "Commit it, or set `read_ignored`." if reason == IGNORED else None
            raise Undecided(vm.unknown(f"`{path}` is not read, because {reason}", remedy, kind="withheld"))
        submodule = missing_submodule_at(self.sources, path)
        remedy = how_to_check_out(submodule) if submodule else "Commit it, or make it before dagdocs runs."
        return Cause(f"`{path}` is not in the repository", vm.place, remedy, kind="absent")

    def _missing(self, vm: Machine, path: str) -> NoReturn:
        """Inside a `try` a missing file raises. Elsewhere it is unknown, since a deployment may build it."""
        cause = self._absence(vm, path)
        if vm.catching:
            raise vm.error(FileNotFoundError, f"No such file or directory: '{path}'", cause)
        vm.load_risks.append((vm.site, cause))
        raise Undecided(Unknown(cause))


def _below(path: str, folder: str) -> str | None:
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


def _joined(folder: str, rest: str) -> str:
    return f"{folder}/{rest}" if folder and rest else folder or rest
