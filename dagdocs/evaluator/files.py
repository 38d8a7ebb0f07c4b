"""The file system as evaluated code sees it: the checkout under a fixed path, and under the deployment's paths."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import NoReturn

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Cause, Undecided, Unknown
from dagdocs.settings import Settings
from dagdocs.sources import Kind, Sources
from dagdocs.sources.protocol import IGNORED


def ancestors(path: str) -> list[str]:
    """A path of the repository and each folder above it, ending with the root."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


class Files:
    def __init__(self, sources: Sources, settings: Settings, folder: str, homes: Sequence[str] = ()) -> None:
        """`homes` are the folders that hold the project in usual deployments; the first is the working directory."""
        self.sources = sources
        self.folder = folder
        self.root = f"/srv/checkout/{sources.name}"  # the same on every machine
        self.cwd = homes[0] if homes else self.root
        self.homes = homes
        self.last_absent: Cause | None = None  # the latest path that evaluated code looked for in vain
        mounts = {self.root: "", settings.root.as_posix(): ""}
        mounts |= {posixpath.normpath(path): settings.relative(place) for path, place in settings.mounts.items()}
        self.mounts = sorted(mounts.items(), key=lambda mount: -len(mount[0]))

    def absolute(self, path: str) -> str:
        """The guest's name for a path of the repository."""
        return f"{self.root}/{path}" if path else self.root

    def normalised(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.cwd, path))

    def find(self, path: str) -> str | None:
        """The repository's name for a guest's path, whether or not anything is there. None if it lies elsewhere."""
        path = self.normalised(path)
        for prefix, target in self.mounts:
            if (rest := _below(path, prefix)) is not None:
                return _joined(target, rest)
        rests = (rest for home in self.homes if (rest := _below(path, home)) is not None)
        return next((self._in_project(rest) for rest in rests), None)

    def _in_project(self, path: str) -> str:
        """A deployment holds the DAG folder as `dags`, and may hold any folder around it, or the whole repository."""
        parts = path.split("/")
        bases = ancestors(self.folder)
        if not path:
            return bases[min(1, len(bases) - 1)]
        spellings = [(base, parts) for base in bases[1:] or bases]
        if parts[0] == "dags":
            spellings = [(self.folder, parts[1:]), *spellings, *((base, parts[1:]) for base in bases[1:])]
        skip = 2 if parts[0] == "dags" else 1  # past the folder of a clone, such as `dags/repo`
        if len(parts) > skip + 1 or parts[skip - 1 :] == ["repo"]:
            spellings += [(base, parts[skip:]) for base in reversed(bases)]
        there = (s for s in spellings if not s[1] or self.sources.kind(_joined(s[0], s[1][0])))
        base, rest = next(there, spellings[0])
        return _joined(base, "/".join(rest))

    def locate(self, vm: Machine, path: str) -> str:
        """Like `find`, but raises `Undecided` for a path outside the repository."""
        if (found := self.find(path)) is None:
            mount = "/".join(self.normalised(path).split("/")[:3])
            remedy = f"Map `{mount}` onto a folder of the repository with the `mounts` setting."
            raise Undecided(
                vm.unknown(f"`{mount}` is outside the repository", remedy, f"mounts.{mount}", kind="outside")
            )
        return found

    def kind(self, vm: Machine, path: str) -> Kind | None:
        found = self.locate(vm, path)
        if (kind := self.sources.kind(found)) is None:
            self.last_absent = self._absence(vm, found)
        return kind

    def read(self, vm: Machine, path: str) -> bytes:
        found = self.locate(vm, path)
        content = self.sources.read(found)
        return self._missing(vm, found) if content is None else content

    def names(self, vm: Machine, path: str) -> tuple[str, ...]:
        found = self.locate(vm, path)
        names = self.sources.names(found)
        return self._missing(vm, found) if names is None else names

    def _absence(self, vm: Machine, path: str) -> Cause:
        if reason := self.sources.withheld(path):
            remedy = "Commit it, or set `read_ignored`." if reason == IGNORED else None
            raise Undecided(vm.unknown(f"`{path}` is not read, because {reason}", remedy, kind="withheld"))
        return Cause(
            f"`{path}` is not in the repository", vm.place, "Commit it, or make it before dagdocs runs.", kind="absent"
        )

    def _missing(self, vm: Machine, path: str) -> NoReturn:
        """A deployment may build the file, so only code that is ready for its absence sees an error."""
        cause = self._absence(vm, path)
        if vm.catching:
            raise vm.error(FileNotFoundError, f"No such file or directory: '{path}'", cause)
        vm.load_risks.append((vm.site, cause))
        raise Undecided(Unknown(cause))


def _below(path: str, folder: str) -> str | None:
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


def _joined(folder: str, rest: str) -> str:
    return f"{folder}/{rest}" if folder and rest else folder or rest
