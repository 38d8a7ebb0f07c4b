"""A disposable store of values, named by digests of what they were made from. No failure of it is an error."""

import os
import sys
import time
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import msgspec

from dagdocs.settings import Settings, git_top
from dagdocs.sources import CACHE_FOLDER, digest
from dagdocs.sources.git import list_files

Value = TypeVar("Value")

MAX_BYTES = 512 * 2**20  # for each section
_BLOCK = 4096  # the least that a file takes on disk
_SEAL_BYTES = 8
_LIBRARIES = (
    *("jinja2", "markdown_it", "msgspec", "nh3", "pendulum", "pygments", "pygraphviz", "yaml"),
    *("material", "mkdocs"),
)
_MARKERS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}


class Cache:
    """One section of the cache; without a folder it keeps nothing. It can be sent to workers."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._version = code_version() if folder else ""

    @classmethod
    def open(cls, settings: Settings, section: str) -> "Cache":
        home = settings.root / CACHE_FOLDER
        if not settings.cache or not _trusted(home, section):
            return cls(None)
        try:
            (home / section).mkdir(parents=True, exist_ok=True)
            for name, text in _MARKERS.items():
                if not os.path.lexists(home / name):
                    (home / name).write_text(text)
        except OSError:
            pass  # what a read-only cache holds can still be used
        return cls(home / section)

    def key(self, *parts: Any) -> str:
        """A key for a value that depends on these parts, which are bytes or JSON values, and on dagdocs' own code."""
        return digest(msgspec.msgpack.encode((self._version, parts), enc_hook=str))

    def __contains__(self, key: str) -> bool:
        """Whether there is an entry, which `get` may still find damaged."""
        return bool(self.folder) and os.path.exists(f"{self.folder}/{key}")

    def is_empty(self) -> bool:
        with suppress(OSError):
            return not (self.folder and os.listdir(self.folder))
        return True

    def get(self, key: str, type: type[Value]) -> Value | None:
        if content := self.read(key):
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(content, type=type)
        return None

    def put(self, key: str, value: Any) -> None:
        if self.folder:
            with suppress(UnicodeEncodeError):
                self.write(key, msgspec.json.encode(value))

    def read(self, key: str) -> bytes | None:
        if not self.folder:
            return None
        path = f"{self.folder}/{key}"
        try:
            with open(path, "rb", buffering=0) as file:
                seal, content = file.read(_SEAL_BYTES), file.readall()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)  # `prune` goes by this
        return content if seal == _seal(key, content) else None

    def write(self, key: str, content: bytes) -> None:
        if not self.folder:
            return
        draft = f"{self.folder}/{key}.{os.getpid()}.{time.monotonic_ns()}.tmp"
        with suppress(OSError):
            with open(draft, "xb") as file:
                file.write(_seal(key, content) + content)
            os.replace(draft, f"{self.folder}/{key}")

    def remove(self, key: str) -> None:
        if self.folder:
            with suppress(OSError):
                os.remove(f"{self.folder}/{key}")

    def clear(self, keep: Collection[str] = ()) -> None:
        """Remove every entry but those with these keys."""
        if not self.folder:
            return
        with suppress(OSError):
            for name in os.listdir(self.folder):
                if name not in keep:
                    with suppress(OSError):
                        os.remove(self.folder / name)

    def prune(self) -> None:
        """Remove the entries that were used longest ago, until the rest fit in MAX_BYTES. Call it after writing."""
        if not self.folder:
            return
        entries = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for entry in listing:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK), entry.path))
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            total += size
            if total > MAX_BYTES:
                with suppress(OSError):
                    os.remove(path)


class Bundle(Generic[Value]):
    """Many small values in one entry, which costs less than a file for each. On exit it keeps those that were used."""

    def __init__(self, cache: Cache, key: str, type: type[Value]) -> None:
        self._cache, self._key = cache, key
        self.known: dict[str, Value] = cache.get(key, dict[str, type]) or {}  # type: ignore[valid-type]
        self.used: dict[str, Value] = {}

    def get(self, key: str, make: Callable[[], Value]) -> Value:
        if key not in self.used:
            self.used[key] = self.known[key] if key in self.known else make()
        return self.used[key]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error and self.used != self.known:
            self._cache.put(self._key, self.used)


def _seal(key: str, content: bytes) -> bytes:
    """The checksum that an entry begins with, by which damage is noticed."""
    return b"%0*x" % (_SEAL_BYTES, zlib.crc32(content, zlib.crc32(key.encode())))


def _trusted(home: Path, section: str) -> bool:
    """A cache that came with the repository could put anything on a page, or link to a folder that is not ours."""
    if os.path.islink(home) or os.path.islink(home / section):
        return False
    if not os.path.exists(home) or not git_top(home.parent):
        return True
    return list_files(home.parent, f":(icase){home.name}") == []


@cache
def code_version() -> str:
    """Changes with Python, with any file of dagdocs, and when a library that shapes its output is installed anew."""
    from importlib.util import find_spec

    package = Path(__file__).parent
    files = sorted(os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names)
    own = [digest(Path(file).read_bytes()) for file in files if "__pycache__" not in file]
    origins = [spec.origin for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin]
    return digest(ascii((sys.version, own, [os.stat(origin).st_mtime_ns for origin in origins])).encode())
