"""Writes a whole site, but makes only the files that the last build did not leave as they should be."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from dagdocs.cache import Bundle
from dagdocs.site import frames
from dagdocs.site.assembly import LLMS, Site
from dagdocs.site.frames import Theme
from dagdocs.site.output import Stage
from dagdocs.site.page import Page, html_path
from dagdocs.site.views.dag import DagView
from dagdocs.workers import Progress


def write(site: Site, stage: Stage, theme: Callable[[], Theme], looks: object, progress: Progress | None) -> None:
    """`theme` is called only if the cache lacks something of it. `looks` is all that it was set up with."""
    cache, bodies, pages = site.cache, site.bodies, site.pages_and_home
    directory_urls = site.setup.directory_urls
    shared = cache.key(looks, site.setup)
    written = Bundle(cache, cache.key("written", shared), dict[str, int])  # checksums, by a key of the files' inputs
    framing = Bundle(cache, cache.key("frames", shared), str)
    searching = Bundle(cache, cache.key("search", shared), dict[str, bytes])
    entries = Bundle(cache, cache.key("entries", shared), str)

    def provide(make: Callable[[], dict[str, bytes]], key: str) -> None:
        warnings = len(site.warnings)
        if key in written.known and stage.keeps(written.known[key]):
            written.used[key] = written.known[key]
        else:
            saved = {name: stage.save(name, content) for name, content in make().items()}
            if len(site.warnings) == warnings:  # a page that failed is tried again next time
                written.used[key] = saved

    def frame_of(page: Page) -> str:
        """The DAGs' pages lie in one folder, and so share a frame."""
        address = site.addresses.dag("any") if isinstance(page.view, DagView) else page.address
        return framing.get(address, lambda: theme().frame(address))

    def files_of(page: Page, frame: str) -> dict[str, bytes]:
        files = {}
        if isinstance(page.view, DagView):
            files[site.setup.text_path(page.view.dag.key)] = site.text(page.view.dag).encode()
        content = frames.page_file(frame, page, bodies.take(page), directory_urls)
        return files | {html_path(page.address, directory_urls): content}

    with written, framing, searching, entries:
        # What needs no body comes first, while the workers render.
        for name, make in site.file_makers.items():
            stage.save(name, make())
        stage.save(LLMS, site.llms_txt("").encode())
        day = os.environ.get("SOURCE_DATE_EPOCH") or datetime.now(UTC).date()
        provide(lambda: theme().assets, "assets")
        provide(lambda: theme().sitemaps(), cache.key("sitemaps", day, [page.address for page in pages]))
        found = [
            entries.get(bodies.keys[page.address], partial(frames.search_entries, page, directory_urls))
            for page in pages
        ]
        for name, empty in searching.get("empty", lambda: theme().empty_search()).items():
            stage.save(name, frames.search_file(empty, found))
        for done, (page, frame) in enumerate([(page, frame_of(page)) for page in pages], 1):
            provide(partial(files_of, page, frame), f"page {bodies.keys[page.address]}")
            if progress:
                progress(done, len(pages))
        provide(lambda: {"404.html": theme().not_found()}, "not found")  # last, since a page may have that name
