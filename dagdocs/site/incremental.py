"""Writes a whole site, but makes only the files that the last build did not leave as they should be."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Protocol

from dagdocs.cache import Bundle
from dagdocs.site.assembly import LLMS, Site
from dagdocs.site.bodies import is_quick
from dagdocs.site.output import Stage
from dagdocs.site.page import Page, html_path
from dagdocs.workers import Progress


class Theme(Protocol):
    """Gives files, by their paths."""

    @property
    def assets(self) -> dict[str, bytes]: ...
    def page(self, source: Page, body: str) -> bytes: ...
    def not_found(self) -> bytes: ...
    def sitemaps(self) -> dict[str, bytes]: ...
    def search_files(self) -> dict[str, bytes]: ...


def write(site: Site, stage: Stage, theme: Callable[[], Theme], looks: object, progress: Progress | None) -> None:
    """`theme` is called only if one of its files must be made. `looks` is all that it was set up with."""
    cache, pages, bodies = site.cache, site.pages_and_home, site.bodies
    shared = cache.key(looks, site.setup)
    last = Bundle(cache, cache.key("written", shared), dict[str, int])
    checksums: dict[str, dict[str, int]] = {}  # of the files, by a key of what they were made from

    def provide(make: Callable[[], dict[str, bytes]], *inputs: object) -> None:
        key, warnings = cache.key(inputs), len(site.warnings)
        if key in last.known and stage.keeps(last.known[key]):
            checksums[key] = last.known[key]
        else:
            saved = {name: stage.save(name, content) for name, content in make().items()}
            if len(site.warnings) == warnings:  # a page that failed is tried again next time
                checksums[key] = saved

    def themed(page: Page) -> dict[str, bytes]:
        return {html_path(page.address, site.setup.directory_urls): theme().page(page, bodies.take(page))}

    # What needs no body comes first, while the workers render.
    for name, content in (site.files() | {LLMS: site.llms_txt("").encode()}).items():
        stage.save(name, content)
    day = os.environ.get("SOURCE_DATE_EPOCH") or datetime.now(UTC).date()
    provide(lambda: theme().assets, "assets")
    provide(lambda: theme().sitemaps(), "sitemaps", day, [page.address for page in pages])
    provide(lambda: theme().search_files(), "search", [(page.address, page.title, page.search) for page in pages])
    for done, page in enumerate(sorted(pages, key=is_quick), 1):
        provide(partial(themed, page), "page", bodies.keys[page.address])
        if progress:
            progress(done, len(pages))
    provide(lambda: {"404.html": theme().not_found()}, "not found")  # last, since a page may have that name
    last.replace(checksums)
