"""The files on disk."""

import os
import posixpath
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dagdocs.settings import Settings
from dagdocs.sources.git.ignored import ignored_paths
from dagdocs.sources.protocol import IGNORED, OUTSIDE, UNLISTED, Kind, refusal, size_refusal

_KEPT_SIZE = 50_000  # bytes; a larger file is read again each time
_KEPT_FILES = 5000


class _Entry(NamedTuple):
    kind: Kind | None = None
    withheld: str | None = None
    real: str = ""  # its path once symbolic links are followed


_MISSING = _Entry()


class WorkTree:
    """The tree under a root. It remembers what exists, so make a new one for each reading."""

    def __init__(
        self, root: Path, named: Iterable[Path] = (), allowed: Iterable[Path] = (), *, asks_git: bool = True
    ) -> None:
        self.root = root.resolve()
        self.name = self.root.name
        self._prefix = os.path.join(self.root, "")
        self._ignored = ignored_paths(self.root, named, allowed) if asks_git else frozenset()
        self._entries = {"": _Entry("folder")}
        self._listings: dict[str, tuple[str, ...] | None] = {}
        self._contents: dict[str, bytes] = {}  # several steps ask for each, and many DAG files for the same ones

    @classmethod
    def of(cls, settings: Settings) -> "WorkTree":
        return cls(settings.root, (*settings.dags, *settings.paths, *settings.stubs), settings.read_ignored)

    def read(self, path: str) -> bytes | None:
        if path in self._contents:
            return self._contents[path]
        entry = self._entry(path)
        if entry.kind != "file":
            return None
        try:
            with open(self._prefix + entry.real, "rb", buffering=0) as file:
                content = file.readall()
        except OSError:
            return None
        if len(content) < _KEPT_SIZE and (path.endswith(".py") or len(self._contents) < _KEPT_FILES):
            self._contents[path] = content
        return content

    def kind(self, path: str) -> Kind | None:
        return self._entry(path).kind

    def names(self, path: str) -> tuple[str, ...] | None:
        if path not in self._listings:
            self._listings[path] = self._list(path)
        return self._listings[path]

    def _list(self, path: str) -> tuple[str, ...] | None:
        entry = self._entry(path)
        if entry.kind != "folder":
            return None
        try:
            with os.scandir(self._prefix + entry.real) as listing:
                names = {each.name for each in listing if not (each.is_symlink() and self._loops(path, each.name))}
        except OSError:
            return None
        return tuple(sorted(names - UNLISTED))

    def withheld(self, path: str) -> str | None:
        return self._entry(path).withheld

    def _loops(self, folder: str, name: str) -> bool:
        """Whether a link leads back to a folder on the way to it. It works, but is not listed: no walk would end."""
        target = self._entry(posixpath.join(folder, name))
        way = folder.split("/")
        above = (self._entry("/".join(way[:depth])).real for depth in range(len(way) + 1))
        return target.kind == "folder" and target.real in above

    def _entry(self, path: str) -> _Entry:
        """Found one name at a time from the root, so that no link on the way escapes the checks."""
        if entry := self._entries.get(path):
            return entry
        if path.startswith("/") or ".." in path.split("/") or (os.name == "nt" and ("\\" in path or ":" in path)):
            return _Entry(withheld=OUTSIDE)
        entry, walked = self._entries[""], ""
        for name in path.split("/"):
            walked = f"{walked}/{name}" if walked else name
            if walked not in self._entries:
                self._entries[walked] = self._child(entry, name)
            entry = self._entries[walked]
            if entry is _MISSING:
                break
        self._entries[path] = entry
        return entry

    def _child(self, parent: _Entry, name: str) -> _Entry:
        if parent.withheld == OUTSIDE or name in ("", "."):
            return parent
        real = f"{parent.real}/{name}" if parent.real else name
        try:
            status = os.lstat(self._prefix + real)
        except (OSError, ValueError):
            return _MISSING
        is_folder = stat.S_ISDIR(status.st_mode)
        if reason := parent.withheld or refusal(real, not is_folder):
            return _Entry(None, reason, real)
        if real in self._ignored:
            return _Entry(None, IGNORED, real)
        if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", False):  # or a Windows junction
            target = Path(os.path.realpath(self._prefix + real))
            if target != self.root / real:
                return self._target(target)
            if stat.S_ISLNK(status.st_mode):  # a loop
                return _MISSING
        if not (is_folder or stat.S_ISREG(status.st_mode)):
            return _Entry(None, "it is not a regular file", real)
        if not os.access(self._prefix + real, os.R_OK):
            return _Entry(None, "permission to read it is denied", real)
        if reason := size_refusal(status.st_size):
            return _Entry(None, reason, real)
        return _Entry("folder" if is_folder else "file", None, real)

    def _target(self, target: Path) -> _Entry:
        if not target.is_relative_to(self.root):
            return _Entry(withheld=OUTSIDE)
        if not os.path.exists(target):
            return _MISSING
        return self._entry("" if target == self.root else target.relative_to(self.root).as_posix())
