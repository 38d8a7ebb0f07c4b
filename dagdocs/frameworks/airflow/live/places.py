"""Maps the paths of the probe's side back to the checkout."""

import posixpath
from collections.abc import Iterator, Sequence

from dagdocs.model import Place
from dagdocs.settings import Settings
from dagdocs.sources import Sources

Stack = Sequence[tuple[str, int]]  # innermost first


class Places:
    def __init__(self, read: dict[str, str], mounted: dict[str, str], settings: Settings, sources: Sources) -> None:
        """Both give each DAG folder's path on the other side. They differ when a copy of a revision was read."""
        self.sources = sources
        self.folders = sorted(read.items(), key=lambda pair: -len(pair[1]))
        self.roots = [pair for local, remote in self.folders for pair in _ancestors(local, remote)]
        self.roots += [(settings.relative(local), remote.rstrip("/")) for remote, local in settings.mounts.items()]
        self.roots.sort(key=lambda pair: -len(pair[1]))
        homes = {path: remote for local, place in mounted.items() for path, remote in _ancestors(local, place)}
        self.moved = [(remote, homes[path]) for path, remote in self.roots if read != mounted and path in homes]
        self._files: dict[str, str | None] = {}

    def scanned(self, remote: str) -> tuple[str, str]:
        """A scanned file's path in the checkout, and its DAG folder."""
        for folder, place in self.folders:
            if remote == place:
                return folder, posixpath.dirname(folder)
            if remote.startswith(f"{place}/"):
                return posixpath.join(folder, remote[len(place) + 1 :]), folder
        raise ValueError(f"{remote} is in no DAG folder")

    def file(self, remote: str) -> str | None:
        """Any file's path, if the checkout has it."""
        if remote not in self._files:
            path = posixpath.normpath(remote)
            inside = [(local, path[len(root) + 1 :]) for local, root in self.roots if path.startswith(f"{root}/")]
            candidates = (posixpath.join(*parts) for parts in inside)
            self._files[remote] = next((file for file in candidates if self.sources.kind(file) == "file"), None)
        return self._files[remote]

    def innermost(self, stack: Stack) -> Place | None:
        return next((Place(file, line) for remote, line in stack if (file := self.file(remote))), None)

    def line_in(self, remote: str, stack: Stack) -> int | None:
        return next((line for file, line in stack if file == remote), None)

    def in_message(self, text: str) -> str:
        """With the checkout's paths relative, so that it is the same on every machine."""
        for local, root in self.roots:
            if root:
                text = text.replace(f"{root}/", f"{local}/" if local else "")
        return text

    def in_value(self, text: str) -> str:
        """With the paths of a copy as the checkout would have given them, so that they compare equal."""
        for copy, home in self.moved:
            text = text.replace(copy, home)
        return text


def _ancestors(local: str, remote: str) -> Iterator[tuple[str, str]]:
    """The pair and its parents, since what lies beside a DAG folder is usually mounted beside it."""
    yield local, remote
    while local and remote.strip("/"):
        local, remote = posixpath.dirname(local), posixpath.dirname(remote).rstrip("/")
        yield local, remote
