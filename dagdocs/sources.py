"""The only door to the repository's files. Paths are normalised POSIX paths relative to the root, which is ''."""

import hashlib
import os
from pathlib import Path
from typing import Literal, Protocol

Kind = Literal["file", "folder"]


class Sources(Protocol):
    """A tree of files. What lies outside it, or may not be read, does not exist."""

    @property
    def name(self) -> str:
        """The name of the root folder."""

    def read(self, path: str) -> bytes | None: ...

    def kind(self, path: str) -> Kind | None: ...

    def names(self, path: str) -> tuple[str, ...] | None:
        """A folder's entries, sorted."""

    def withheld(self, path: str) -> str | None:
        """Why a path that exists may not be read, as a clause such as "it is a dotenv file"."""


class WorkTree:
    """The files on disk."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.name = self.root.name

    def read(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if self.kind(path) == "file" else None

    def kind(self, path: str) -> Kind | None:
        if self.withheld(path):
            return None
        full = os.path.join(self.root, path)
        return "file" if os.path.isfile(full) else "folder" if os.path.isdir(full) else None

    def names(self, path: str) -> tuple[str, ...] | None:
        return tuple(sorted(os.listdir(self.root / path))) if self.kind(path) == "folder" else None

    def withheld(self, path: str) -> str | None:
        return None if (self.root / path).resolve().is_relative_to(self.root) else "it lies outside the root"


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()
