"""The steps from sources to a checked catalog, and from there to a site."""

import glob
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dagdocs import causes, lint, readers
from dagdocs.model import Catalog
from dagdocs.readers.static import Memory
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.archives import Archives
from dagdocs.workers import Progress

if TYPE_CHECKING:
    from dagdocs.site.assembly import Site
    from dagdocs.site.published import Published

_MOST_LISTED = 20


def read(
    settings: Settings,
    sources: Sources | None = None,
    progress: Progress | None = None,
    memory: Memory | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> readers.Reading:
    """The catalog with its final findings, and the paths that it was read from. `meanwhile` runs beside the workers."""
    sources = sources or WorkTree.of(settings)
    reading = readers.read(settings, sources, progress, memory=memory, meanwhile=meanwhile)
    # What an excluded DAG produces is not missing.
    external = (*settings.lint.external_assets, *map(glob.escape, reading.excluded.assets))
    checking = replace(settings, lint=replace(settings.lint, external_assets=external))
    return replace(reading, catalog=lint.check(reading.catalog, checking, Archives(sources)))


def scan(settings: Settings, sources: Sources | None = None, progress: Progress | None = None) -> Catalog:
    """The catalog with its final findings."""
    return read(settings, sources, progress).catalog


def refusal(settings: Settings, reading: readers.Reading) -> str | None:
    """Why `fail_on` forbids publishing the catalog, if it does."""
    level = settings.fail_on
    if level is None:
        return None
    findings = causes.merged((*reading.catalog.findings, *reading.excluded.errors), reading.catalog.dags)
    grave = [finding for finding in findings if lint.fails([finding], level)]
    if not grave:
        return None
    lines = [f"`fail_on` is {level}, so these findings fail the build:"]
    lines += [f"  {causes.line(each)}" for each in grave[:_MOST_LISTED]]
    if len(grave) > _MOST_LISTED:
        lines.append(f"  and {len(grave) - _MOST_LISTED} more, which `dagdocs lint` lists")
    return "\n".join(lines)


def site(
    settings: Settings,
    reading: readers.Reading,
    *,
    directory_urls: bool = True,
    exported: bool = False,
    published: "Published | None" = None,
) -> "Site":
    """The reading's pages, compared with `diff_base` if that is set. Close it when done."""
    from dagdocs.site.assembly import Site

    warnings = readers.check_exclusions(reading, settings)
    diff = None
    if settings.diff_base:
        from dagdocs.diff.base import against_base

        diff = against_base(reading, settings, read)
    made = Site(settings, reading, diff, directory_urls=directory_urls, exported=exported, published=published)
    made.warnings.extend(warnings)
    return made
