"""Opens zip files in any tree: the member `top.py` of `z.zip` is `z.zip/top.py`."""

import io
from typing import TYPE_CHECKING, Any

from dagdocs.sources.protocol import UNLISTED, Kind, Sources, read_bytes, refusal, size_refusal

if TYPE_CHECKING:
    from zipfile import ZipFile


class _Zip:
    """The tree in one zip file. One that is damaged is empty."""

    def __init__(self, content: bytes) -> None:
        import zipfile

        self.sizes: dict[str, int] = {}
        self.folders: dict[str, set[str]] = {}
        try:
            self.file: ZipFile = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return
        for member in self.file.infolist():
            parts = member.filename.split("/")
            if not member.is_dir() and not {"", ".", ".."} & set(parts):
                self.sizes[member.filename] = member.file_size
                for depth, name in enumerate(parts):
                    self.folders.setdefault("/".join(parts[:depth]), set()).add(name)

    def read(self, path: str) -> bytes | None:
        if self.kind(path) != "file":
            return None
        try:
            with self.file.open(path) as member:
                return member.read(self.sizes[path])
        except Exception:  # each compression method, and encryption, fails in its own way
            return None

    def kind(self, path: str) -> Kind | None:
        if path in self.sizes:
            return None if self.withheld(path) else "file"
        return "folder" if path in self.folders else None

    def names(self, path: str) -> tuple[str, ...] | None:
        return tuple(sorted(self.folders[path] - UNLISTED)) if path in self.folders else None

    def withheld(self, path: str) -> str | None:
        if path not in self.sizes:
            return None
        return refusal(path) or size_refusal(self.sizes[path])


class Archives:
    """A tree whose zip files are files, and can also be listed and entered."""

    def __init__(self, sources: Sources) -> None:
        self.name = sources.name
        self._sources = sources
        self._zips: dict[str, _Zip] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Archives, (self._sources,)

    def read(self, path: str) -> bytes | None:
        tree, path = self._locate(path)
        return tree.read(path)

    def kind(self, path: str) -> Kind | None:
        tree, path = self._locate(path)
        return tree.kind(path)

    def names(self, path: str) -> tuple[str, ...] | None:
        tree, inner = self._locate(f"{path}/")
        return tree.names(path if tree is self._sources else inner.rstrip("/"))

    def withheld(self, path: str) -> str | None:
        tree, path = self._locate(path)
        return tree.withheld(path)

    def _locate(self, path: str) -> tuple[Sources | _Zip, str]:
        stem, found, member = path.partition(".zip/")
        if not found or self._sources.kind(file := f"{stem}.zip") != "file":
            return self._sources, path
        if file not in self._zips:
            self._zips[file] = _Zip(read_bytes(self._sources, file))
        return self._zips[file], member
