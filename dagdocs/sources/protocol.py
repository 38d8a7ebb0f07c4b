"""What every tree of files answers."""

import hashlib
import io
from typing import Literal, Protocol

Kind = Literal["file", "folder"]


class Sources(Protocol):
    """A tree of files that can be pickled. What lies outside it, or may not be read, has no kind and no content."""

    @property
    def name(self) -> str:
        """The name of the root folder."""

    def read(self, path: str) -> bytes | None: ...

    def kind(self, path: str) -> Kind | None: ...

    def names(self, path: str) -> tuple[str, ...] | None:
        """A folder's entries, sorted. Withheld ones are among them, so that nothing is dropped in silence."""

    def withheld(self, path: str) -> str | None:
        """Why a path that exists may not be read, as a clause such as "it is a dotenv file"."""


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def text_of(content: bytes) -> str:
    """A UTF-8 file's text, with a line feed for each line ending."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
