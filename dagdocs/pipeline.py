"""The steps from sources to a checked catalog, in order."""

from collections.abc import Callable

from msgspec.structs import replace

from dagdocs import lint, readers
from dagdocs.model import Catalog
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree

Progress = Callable[[int, int], None]  # done, total


def read(settings: Settings, sources: Sources | None = None, progress: Progress | None = None) -> readers.Reading:
    """The catalog with its final findings, and the paths that it was read from."""
    sources = sources or WorkTree(settings.root)
    reading = readers.read(settings, sources, progress)
    return replace(reading, catalog=lint.check(reading.catalog, settings, sources))


def scan(settings: Settings, sources: Sources | None = None, progress: Progress | None = None) -> Catalog:
    """The catalog with its final findings."""
    return read(settings, sources, progress).catalog
