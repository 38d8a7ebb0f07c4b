"""What a team wrote beside its DAGs: READMEs, their images, and CODEOWNERS. Nothing about excluded DAGs gets out."""

import base64
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from dagdocs.model import Dag, Record
from dagdocs.readers import Reading
from dagdocs.readers.patterns import Pattern
from dagdocs.redaction import Masker
from dagdocs.settings import Settings
from dagdocs.site import prose
from dagdocs.site.code_owners import LOCATIONS, CodeOwners
from dagdocs.sources import WorkTree, digest, text_of
from dagdocs.sources.archives import Archives
from dagdocs.sources.packages import with_packages

_README_NAMES = ("readme.md", "readme.markdown", "readme")
_MOST_SHARERS = 10
_LARGEST_README = 500_000  # bytes, as on GitHub
_LARGEST_IMAGE = 10_000_000
_LARGEST_SVG = 500_000
# An image is known by its first bytes, so that no other file is published for having an image's name.
_SIGNATURES = {"png": rb"\x89PNG\r\n", "jpg": rb"\xff\xd8\xff", "gif": rb"GIF8[79]a", "webp": rb"(?s)RIFF....WEBP"}
# A table of contents, with its heading. Its links would lead nowhere, and it would fill the part that is shown first.
_CONTENTS = re.compile(
    r"^(?:#+ (?:table of )?contents.*\n+)?(?:[ \t]*(?:[-*+]|\d+\.) +\[[^\n]*\]\(#[^)\n]*\) *\n){3,}", re.I | re.M
)


class Readme(Record, frozen=True):
    file: str
    text: str  # masked Markdown, untrusted


class TeamDocs:
    def __init__(self, settings: Settings, reading: Reading) -> None:
        self.sources = WorkTree.of(settings)
        self.masker = Masker(Archives(with_packages(self.sources, settings.packages)), settings, reading.secrets)
        self.asked = set(LOCATIONS)  # the files and folders whose changes matter
        self.left_out: list[str] = []  # the READMEs that concern excluded DAGs
        self.image_files: dict[str, bytes] = {}  # by their name in the site
        self._settings, self._excluded, self._dags = settings, reading.excluded, reading.catalog.dags
        self._readmes: dict[str, Readme | None] = {}

    def owners(self, file: str) -> tuple[str, ...]:
        return self._code_owners.of(file)

    def readme(self, folder: str) -> Readme | None:
        if folder not in self._readmes:
            self._readmes[folder] = self._read(folder) if self._settings.show_readmes else None
        return self._readmes[folder]

    def introductions(self) -> list[Readme]:
        """The READMEs of the DAG folders and of those above them, the nearest to the DAGs first."""
        folders: set[str] = set()
        for path in self._settings.dags:
            inside = path if path.is_dir() else path.parent
            above = (each for each in (inside, *inside.parents) if each.is_relative_to(self._settings.root))
            folders.update(map(self._settings.relative, above))
        ordered = sorted(folders, key=lambda folder: (-len(folder.split("/")), not folder, folder))
        return [readme for readme in map(self.readme, ordered) if readme]

    def beside(self, dag: Dag) -> tuple[Readme | None, bool]:
        """The README that describes the DAG, and whether few enough DAGs share it for each to show its text."""
        readme = self._nearest[dag.key]
        if readme and self._sharers[readme.file] > _MOST_SHARERS:
            return Readme(readme.file, ""), False
        return readme, readme is not None

    def images(self) -> dict[str, str]:
        """Where to find the images that the DAGs' docs and the READMEs asked for so far show, by their path."""
        if not self._settings.show_readmes:
            return {}
        docs = {(readme.file, readme.text) for readme in self._readmes.values() if readme}
        docs.update((dag.file, doc) for dag in self._dags for doc in _docs(dag))
        paths = sorted({path for file, text in docs for path in prose.image_paths(text, file)})
        self.asked.update(paths)
        return {path: address for path in paths if (address := self._publish(path))}

    @cached_property
    def _nearest(self) -> dict[str, Readme | None]:
        """By key: the README of the one folder that holds the DAG's tasks, or else of its file's folder."""
        nearest = {}
        for dag in self._dags:
            home, inner = posixpath.dirname(dag.file), task_folders(dag)
            own = self.readme(posixpath.join(home, *inner)) if len(inner) == 1 else None
            nearest[dag.key] = own or self.readme(home)
        return nearest

    @cached_property
    def _sharers(self) -> Counter[str]:
        return Counter(readme.file for readme in self._nearest.values() if readme)

    def _read(self, folder: str) -> Readme | None:
        self.asked.add(folder)
        names = {name.lower(): name for name in self.sources.names(folder) or ()}
        file = next((posixpath.join(folder, names[name]) for name in _README_NAMES if name in names), None)
        if file is None:
            return None
        self.asked.add(file)
        content = self.sources.read(file)
        if not content or not content.strip():
            return None
        if self.is_excluded(file, text_of(content)):
            self.left_out.append(file)
            return None
        if len(content) > _LARGEST_README:
            return Readme(file, f"This file is larger than {_LARGEST_README // 1000} kB, and is not shown.")
        return Readme(file, _CONTENTS.sub("", self.masker.readme(content)))

    def _publish(self, path: str) -> str | None:
        content = self.sources.read(path)
        if not content or len(content) > _LARGEST_IMAGE or self.is_excluded(path, ""):
            return None
        if path.lower().endswith(".svg"):
            return self._inline_svg(path, content)
        kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, content)), None)
        if kind is None:
            return None
        name = f"-/images/{digest(content)}.{kind}"
        self.image_files[name] = content
        return name

    def _inline_svg(self, path: str, content: bytes) -> str | None:
        """As a file of the site, an SVG could be opened by itself, and would then run its scripts."""
        if len(content) > _LARGEST_SVG or b"<svg" not in content or self.is_excluded(path, text_of(content)):
            return None
        return f"data:image/svg+xml;base64,{base64.b64encode(self.masker.readme(content).encode()).decode()}"

    def is_excluded(self, file: str, text: str) -> bool:
        """Whether the file is excluded itself, lies beside an excluded DAG, or names one."""
        if any(Pattern(written).matches_file(file) for written in self._settings.exclude):
            return True
        if posixpath.dirname(file) in map(posixpath.dirname, self._excluded.homes):
            return True
        return self._excluded.is_named_in(f"{file} {text}")

    @cached_property
    def _code_owners(self) -> CodeOwners:
        content = next(filter(None, map(self.sources.read, LOCATIONS)), None)
        return CodeOwners(self.masker.readme(content) if content else "")


def task_folders(dag: Dag) -> set[str]:
    """The folders directly below the DAG's own in which its tasks are defined, as when one file loads many folders."""
    home = f"{posixpath.dirname(dag.file)}/"
    files = {task.place.file for task in dag.tasks if task.place}
    below = (file.removeprefix(home) for file in files if file.startswith(home))
    return {file.partition("/")[0] for file in below if "/" in file}


def _docs(dag: Dag) -> Iterator[str]:
    yield from filter(None, [dag.doc, *(group.doc for group in dag.groups), *(task.doc for task in dag.tasks)])
