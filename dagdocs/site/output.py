"""Fills a folder that may also hold the user's files, which are never changed."""

import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from tempfile import mkdtemp
from typing import BinaryIO

import msgspec

from dagdocs.errors import UserError

LEDGER = ".dagdocs-files.json"  # for each file that dagdocs wrote, the checksums that it may have

_STAGE_NAME = re.compile(r"\.dagdocs-[a-z0-9_]{8}")
_LOCK = ".dagdocs-lock"  # marks a stage, and is locked for as long as its build lives
_own_stages: set[str] = set()  # a process is never kept out by its own locks

Ledger = dict[str, list[int]]


class Stage:
    """Where a build writes before anything is published. `path` starts as an empty folder."""

    def __init__(self, path: str, folder: str) -> None:
        self._path, self._folder, self._ledger = path, folder, _ledger(folder)
        self._parents: set[str] = set()
        self.kept: dict[str, int] = {}
        self.written: dict[str, int] = {}

    def save(self, name: str, content: bytes) -> int:
        """Add a file, unless the stage has one of that name, and give its checksum."""
        checksum = zlib.crc32(content)
        if name not in self.written and name not in self.kept and not self.keeps({name: checksum}):
            path = f"{self._path}/{name}"
            if (parent := os.path.dirname(path)) not in self._parents:
                os.makedirs(parent, exist_ok=True)
                self._parents.add(parent)
            with open(path, "wb") as file:
                file.write(content)
            self.written[name] = checksum
        return checksum

    def keeps(self, checksums: dict[str, int]) -> bool:
        """Whether the last build left these very files, which then stay and need not be written."""
        for name, checksum in checksums.items():
            if checksum not in self._ledger.get(name, ()) or checksum != _checksum(f"{self._folder}/{name}"):
                return False
        self.kept |= checksums
        return True


@contextmanager
def staged(folder: Path) -> Iterator[Stage]:
    """If all goes well, the stage's files replace those that dagdocs last put in `folder`."""
    is_new = not os.path.lexists(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        remove_abandoned_stages(folder)
        with _new_stage(folder) as path:
            stage = Stage(path, os.path.realpath(folder))
            yield stage
            _move(path, os.path.realpath(folder), stage.kept, stage.written)
    except OSError as error:
        reason = "it is a file" if os.path.isfile(folder) else f"{error.strerror} ({error.filename})"
        raise UserError(f"Cannot write to the folder {folder}: {reason}.") from None
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing came of it


@contextmanager
def _new_stage(folder: Path) -> Iterator[str]:
    """It lies inside the folder, so that its files can be renamed into place."""
    home = Path(mkdtemp(prefix=".dagdocs-", dir=folder))
    _own_stages.add(home.name)
    try:
        with open(home / _LOCK, "wb") as lock:
            _lock(lock)
            (home / "files").mkdir()
            yield str(home / "files")
    finally:
        _remove_stage(home)
        _own_stages.remove(home.name)


def remove_abandoned_stages(folder: Path) -> None:
    """Remove what killed builds left, since it may show DAGs that are excluded by now."""
    for home in folder.glob(".dagdocs-*"):
        may_be_stage = _STAGE_NAME.fullmatch(home.name) and home.is_dir() and not home.is_symlink()
        if may_be_stage and home.name not in _own_stages and _is_abandoned(home):
            _remove_stage(home)


def _is_abandoned(home: Path) -> bool:
    try:
        with open(home / _LOCK, "r+b") as lock:
            return _lock(lock) and (home / "files").exists()  # without it, the build is about to take the lock
    except FileNotFoundError:  # 0.1.0 did not mark its stages, so only their pages tell them from a user's folder
        return any(page.is_file() and b"-/dagdocs.css" in page.read_bytes() for page in home.rglob("index.*"))


def _lock(file: BinaryIO) -> bool:
    """Whether no other process holds the file. The lock ends with this process, and workers do not inherit it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)  # some file systems have no locks
    return True


def _remove_stage(home: Path) -> None:
    shutil.rmtree(home / "files", ignore_errors=True)  # first, so that a removal that is cut short leaves the mark
    shutil.rmtree(home, ignore_errors=True)


def adopt(folder: Path) -> None:
    """Note what a clean `mkdocs build` has put in the folder, so that `dagdocs build` may replace it."""
    # MkDocs empties the folder first, but spares hidden files such as `.git`.
    built = [name for name in _files(str(folder)) if not name.startswith(".")]
    ledger = {name: [_checksum(f"{folder}/{name}")] for name in built}
    (folder / LEDGER).write_bytes(msgspec.json.encode(ledger, order="sorted"))


def is_users(folder: Path, name: str) -> bool:
    """Whether the folder has something of that name that dagdocs did not write, or that was edited since."""
    path = str(folder / name)
    return os.path.lexists(path) and _checksum(path) not in _ledger(str(folder)).get(name, ())


def _move(stage: str, folder: str, kept: dict[str, int], written: dict[str, int]) -> None:
    """Put the staged files in place, and remove those of the last build that are neither staged nor kept."""
    old, new = _ledger(folder), {name: [checksum] for name, checksum in sorted((kept | written).items())}
    present = kept | {name: _checksum(f"{folder}/{name}") for name in (old | new).keys() - kept}
    places = _Places(folder)
    ours = {name for name in old if present[name] in old[name] and places.is_inside(name)}
    changed = [name for name in new if [present[name]] != new[name]]
    # Where a file system ignores case, `Sales` is in the way of `sales`; it is removed first.
    stale = {name.casefold() for name in ours - new.keys()}
    blocked = [name for name in changed if name.casefold() not in stale and places.is_blocked(name, ours)]
    if blocked:
        raise UserError(
            f"{folder} holds {', '.join(blocked[:3])}{' and more' if blocked[3:] else ''}, which dagdocs did not write "
            "or which changed since, so nothing was written. Move that away, or name another folder with -o."
        )
    # If the move is cut short, every file is still known as ours.
    _save({name: old.get(name, []) + new.get(name, []) for name in old | new}, stage, folder)
    for name in ours - new.keys():
        _remove(name, folder)
    moved: set[str] = set()
    for name in written:
        if ([present[name]] != new[name] or name.casefold() in stale) and moved.isdisjoint(_parents(name)):
            moved.add(_put(name, stage, folder))
    # A file that was there already, and happens to be the same, stays the user's.
    _save({name: new[name] for name in (ours & new.keys()).union(changed)}, stage, folder)


def _put(name: str, stage: str, folder: str) -> str:
    """Give what was moved. A new folder moves whole, since removing thousands of emptied ones can take seconds."""
    for parent in _parents(name):
        if not os.path.lexists(f"{folder}/{parent}"):
            with suppress(OSError):  # another build has made it meanwhile
                os.rename(f"{stage}/{parent}", f"{folder}/{parent}")
                return parent
    os.replace(f"{stage}/{name}", f"{folder}/{name}")
    return name


def _parents(name: str) -> Iterator[str]:
    """Outermost first."""
    return accumulate(name.split("/")[:-1], "{}/{}".format)


def _files(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        inside = parent[len(folder) :].replace(os.sep, "/")
        yield from (f"{inside}/{name}"[1:] for name in names)


def _mode(path: str) -> int:
    """0 for a missing path."""
    try:
        return os.lstat(path).st_mode
    except (OSError, ValueError):
        return 0


def _checksum(path: str) -> int:
    """The checksum of a regular file, and -1 for a link, a folder or a missing path."""
    if not stat.S_ISREG(_mode(path)):
        return -1
    with open(path, "rb", buffering=0) as file:
        return zlib.crc32(file.readall())


class _Places:
    """Where in a folder a file may be put. Thousands of files share their parents, which are looked at once."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._mode = cache(self._mode_of)

    def is_inside(self, name: str) -> bool:
        """Whether a path stays in the folder, and passes no link on its way."""
        if os.path.splitdrive(name)[0] or "\\" in name or {"", ".", ".."}.intersection(name.split("/")):
            return False
        return not any(stat.S_ISLNK(self._mode(parent)) for parent in _parents(name))

    def is_blocked(self, name: str, ours: set[str]) -> bool:
        if name in ours:
            return False
        in_the_way = any(stat.S_ISREG(self._mode(parent)) and parent not in ours for parent in _parents(name))
        return in_the_way or bool(self._mode(name)) or not self.is_inside(name)

    def _mode_of(self, name: str) -> int:
        parent = name.rpartition("/")[0]
        return 0 if parent and not self._mode(parent) else _mode(f"{self._folder}/{name}")


def _remove(name: str, folder: str) -> None:
    os.remove(f"{folder}/{name}")
    with suppress(OSError):  # the folder is not empty
        while name := os.path.dirname(name):
            os.rmdir(f"{folder}/{name}")


def _ledger(folder: str) -> Ledger:
    try:
        ledger = msgspec.json.decode(Path(folder, LEDGER).read_bytes(), type=Ledger)
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
    return {name: [each for each in checksums if each >= 0] for name, checksums in ledger.items()}


def _save(ledger: Ledger, stage: str, folder: str) -> None:
    Path(stage, LEDGER).write_bytes(msgspec.json.encode(ledger, order="sorted"))
    os.replace(f"{stage}/{LEDGER}", f"{folder}/{LEDGER}")
