"""Reads objects through one long-lived `git cat-file --batch` for each repository and process."""

import os
from contextlib import suppress
from typing import NamedTuple

from dagdocs.errors import UserError
from dagdocs.git.repository import Repository

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"


class Entry(NamedTuple):
    """A name's meaning in a tree."""

    repository: Repository
    mode: str
    oid: str


class _Batch:
    def __init__(self, repository: Repository) -> None:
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


_batches: dict[tuple[Repository, int], _Batch] = {}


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


def _batch(repository: Repository) -> _Batch:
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


def _parse_tree(repository: Repository, data: bytes, oid_size: int) -> dict[str, Entry]:
    entries, start = {}, 0
    while start < len(data):
        end = data.index(b"\0", start)
        mode, _, name = os.fsdecode(data[start:end]).partition(" ")
        start = end + 1 + oid_size
        entries[name] = Entry(repository, mode.lstrip("0"), data[end + 1 : start].hex())
    return entries
