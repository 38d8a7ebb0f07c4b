"""The interface of a tree of files, and the rules on which files may never be read."""

import codecs
import hashlib
import re
from typing import Literal, Protocol

Kind = Literal["file", "folder"]
CACHE_FOLDER = ".dagdocs_cache"
UNLISTED = frozenset({".git", CACHE_FOLDER, "__pycache__", ".DS_Store"})  # left out of every listing
MAX_SIZE = 100 * 2**20

OUTSIDE = "it lies outside the root"
IGNORED = "git ignores it"

_PRIVATE_FOLDER = re.compile(rf"(^|/)(\.git|\.ssh|\.aws|\.gnupg|\.kube|{re.escape(CACHE_FOLDER)})(/|$)")
_DOTENV = re.compile(r"\.env([._-].*)?|\.envrc|\.flaskenv|.*\.env")
_KEY_FILE = re.compile(
    r".*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx)|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?"
    r"|[._]netrc|\.(pgpass|my\.cnf|pypirc|npmrc|htpasswd|git-credentials|boto|s3cfg|databrickscfg)"
)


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


def read_bytes(sources: Sources, path: str) -> bytes:
    """A file's content, for callers to whom a file that cannot be read is an empty one."""
    return sources.read(path) or b""


def read_text(sources: Sources, path: str) -> str:
    """A UTF-8 file's text, as `text_of` gives it. Empty if it cannot be read."""
    return text_of(read_bytes(sources, path))


def text_of(content: bytes) -> str:
    """UTF-8 as text, without a byte order mark, and with a line feed for each line ending."""
    return content.removeprefix(codecs.BOM_UTF8).decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def refusal(path: str, is_file: bool = True) -> str | None:
    """Why a path is withheld for its name alone. Ask about a symbolic link and about its target."""
    path = path.lower()
    if private := _PRIVATE_FOLDER.search(path):
        return f"it belongs to {private[2]}"
    name = path.rpartition("/")[2]
    if is_file and _DOTENV.fullmatch(name):
        return "it is a dotenv file"
    if is_file and _KEY_FILE.fullmatch(name):
        return "it is a key or credentials file"
    return None


def size_refusal(size: int) -> str | None:
    return f"it is larger than {MAX_SIZE // 2**20} MB" if size > MAX_SIZE else None
