"""The files of a commit, under the same rules as the files on disk.

Objects are read through one long-lived `git cat-file --batch` for each repository and process.
"""

import hashlib
import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dagdocs.errors import UserError
from dagdocs.sources import OUTSIDE, UNLISTED, Kind, WorkTree, refusal, size_refusal
from dagdocs.sources.git import GitRepository
from dagdocs.sources.protocol import IGNORED

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
_MOST_LINKS = 40  # in one path, as on Linux
_FILTERED = (b"version https://git-lfs.", b"\0GITCRYPT")  # how a blob starts when it only stands for the file


class Entry(NamedTuple):
    """What a name in a git tree points to: a file, a folder, a link or a submodule."""

    repository: GitRepository
    mode: str
    oid: str


class _Batch:
    def __init__(self, repository: GitRepository) -> None:
        # Small windows keep git within the memory limit that it inherits from a reading worker.
        limits = ("-c", "core.packedGitWindowSize=32m", "-c", "core.packedGitLimit=256m")
        self.process = repository.start(*limits, "cat-file", "--batch")
        self.trees: dict[str, dict[str, Entry]] = {}

    def read(self, name: str) -> tuple[str, bytes] | None:
        """An object's id and content."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):  # git gives up when a partial clone cannot fetch an object
            os.write(self.process.stdin.fileno(), f"{name}\n".encode())
        match self.process.stdout.readline().split():
            case [oid, _, size]:
                return oid.decode(), self.process.stdout.read(int(size) + 1)[:-1]
        return None


_batches: dict[tuple[GitRepository, int], _Batch] = {}


def content(entry: Entry, path: str) -> bytes:
    return _read(entry, entry.oid, path)[1]


def listing(entry: Entry, path: str) -> dict[str, Entry]:
    """The entries of a tree, or of a commit's tree."""
    trees = _batch(entry.repository).trees
    if entry.oid not in trees:
        oid, data = _read(entry, f"{entry.oid}^{{tree}}", path)
        trees[entry.oid] = _parse_tree(entry.repository, data, len(oid) // 2)
    return trees[entry.oid]


def close() -> None:
    """End the git processes that this process started."""
    for key in [key for key in _batches if key[1] == os.getpid()]:
        with _batches.pop(key).process as process:
            process.kill()  # forked workers may hold its input open


def _batch(repository: GitRepository) -> _Batch:
    key = repository, os.getpid()  # a forked worker must not talk through its parent's pipes
    if key not in _batches:
        _batches[key] = _Batch(repository)
    return _batches[key]


def _read(entry: Entry, name: str, path: str) -> tuple[str, bytes]:
    found = _batch(entry.repository).read(name)
    if found is None:
        raise UserError(
            f"git lacks the base's version of {path or 'the root'} (object {entry.oid[:12]}): the clone is partial or "
            f"shallow. Fetch the rest in {entry.repository.top}, with `git fetch --refetch` or `git fetch --unshallow`."
        )
    return found


def _parse_tree(repository: GitRepository, data: bytes, oid_size: int) -> dict[str, Entry]:
    entries, start = {}, 0
    while start < len(data):
        end = data.index(b"\0", start)
        mode, _, name = os.fsdecode(data[start:end]).partition(" ")
        start = end + 1 + oid_size
        entries[name] = Entry(repository, mode.lstrip("0"), data[end + 1 : start].hex())
    return entries


def _is_blob(content: bytes, oid: str) -> bool:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == oid


class _Node(NamedTuple):
    entry: Entry | None = None
    real: str = ""  # its path from the top of the repository, once symbolic links are followed
    withheld: str | None = None


class GitTree:
    """What `checkout` held at a commit. It can be pickled; `close` ends the processes that it starts."""

    def __init__(self, repository: GitRepository, commit: str, checkout: WorkTree, absent: Iterable[str] = ()) -> None:
        """`absent` are the files that a sparse checkout lacks. They were not removed, so it lacks them too."""
        self.name = checkout.name
        self._checkout = checkout
        self._top = Entry(repository, FOLDER, commit)
        self._prefix = "".join(f"{part}/" for part in checkout.root.relative_to(repository.top).parts)
        self._nodes: dict[str, _Node] = {}
        paths = {str(path) for file in map(PurePosixPath, absent) for path in (file, *file.parents[:-1])}
        self._absent = {self._prefix + path for path in paths if not os.path.lexists(checkout.root / path)}

    def read(self, path: str) -> bytes | None:
        node = self._node(path)
        if node.entry is None or self.kind(path) != "file":
            return None
        local = self._checkout.read(path)
        if local is not None and _is_blob(local, node.entry.oid):  # quicker than asking git
            return local
        stored = content(node.entry, node.real)
        if size_refusal(len(stored)):
            return None
        return local if local is not None and self._is_checked_out(stored, local, node.entry, path) else stored

    def kind(self, path: str) -> Kind | None:
        entry = self._node(path).entry
        if entry is None:
            return None
        return "folder" if entry.mode in (FOLDER, SUBMODULE) else "file"

    def names(self, path: str) -> tuple[str, ...] | None:
        if self.kind(path) != "folder":
            return None
        entries = self._children(self._node(path)).items()
        return tuple(sorted({name for name, e in entries if e.mode != LINK or not self._loops(path, name)} - UNLISTED))

    def withheld(self, path: str) -> str | None:
        return self._node(path).withheld

    def _loops(self, folder: str, name: str) -> bool:
        """Whether a link leads back to a folder on the way to it. As on disk, such a link is not listed."""
        target, way = self._node(posixpath.join(folder, name)), folder.split("/")
        return target in (self._node("/".join(way[:depth])) for depth in range(len(way) + 1))

    def _is_checked_out(self, stored: bytes, local: bytes, entry: Entry, path: str) -> bool:
        """Whether the file on disk differs only by what git does on checkout: line ends, LFS or encryption."""
        if stored.startswith(_FILTERED):
            return entry.repository.ask("hash-object", "--", str(self._checkout.root / path)) == entry.oid
        return local.replace(b"\r\n", b"\n") == stored.replace(b"\r\n", b"\n")

    def _node(self, path: str) -> _Node:
        if path not in self._nodes:
            outside = path.startswith("/") or ".." in path.split("/")
            node = _Node(withheld=OUTSIDE) if outside else self._checked(self._walk(self._prefix + path))
            if node.entry is None and self._checkout.withheld(path) == IGNORED:  # a local file is in no change
                node = _Node(withheld=IGNORED)
            self._nodes[path] = node
        return self._nodes[path]

    def _checked(self, node: _Node) -> _Node:
        if node.entry is None:
            return node
        if not f"{node.real}/".startswith(self._prefix):
            return _Node(withheld=OUTSIDE)
        # Data that has since been taken out of git and ignored was probably a secret.
        path = node.real.removeprefix(self._prefix)
        if node.entry.mode != FOLDER and not path.endswith(".py") and self._checkout.withheld(path) == IGNORED:
            return _Node(withheld=IGNORED)
        return node

    def _walk(self, path: str) -> _Node:
        """Follow a path from the top one name at a time, so that no link on the way escapes the checks."""
        trail, pending, links = [_Node(self._top)], path.split("/")[::-1], 0
        while pending:
            name = pending.pop()
            if name == "..":
                trail.pop()
                if not trail:
                    return _Node(withheld=OUTSIDE)
            elif name not in ("", "."):
                node = self._child(trail[-1], name)
                if node.entry is None:
                    return node
                if node.entry.mode != LINK:
                    trail.append(node)
                elif links == _MOST_LINKS:
                    return _Node()
                else:
                    links += 1
                    pending += self._target(node.entry, node.real).split("/")[::-1]
        return trail[-1]

    def _child(self, parent: _Node, name: str) -> _Node:
        entry, real = self._children(parent).get(name), posixpath.join(parent.real, name)
        if entry and (reason := refusal(real.removeprefix(self._prefix), entry.mode not in (FOLDER, SUBMODULE))):
            return _Node(withheld=reason)
        return _Node(entry, real)

    def _target(self, link: Entry, real: str) -> str:
        """Where a link points, from its folder."""
        target = os.fsdecode(content(link, real))
        folder = (self._top.repository.top / real).parent
        return Path(os.path.relpath(target, folder)).as_posix() if os.path.isabs(target) else target

    def _children(self, node: _Node) -> dict[str, Entry]:
        entry = node.entry
        if entry is None or entry.mode not in (FOLDER, SUBMODULE):
            return {}
        if entry.mode == SUBMODULE:
            top = self._top.repository.top / node.real
            if not (top / ".git").exists():  # it is not checked out, so it is empty on disk as well
                return {}
            entry = entry._replace(repository=GitRepository(top))
        entries = listing(entry, node.real)
        if not self._absent:
            return entries
        return {name: each for name, each in entries.items() if posixpath.join(node.real, name) not in self._absent}
