"""Material's part of a site that holds only the catalog, made one file at a time.

`dagdocs build` and `serve` use it in place of MkDocs' own build, which always makes every page.
"""

import gzip
import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mkdocs.commands.build import get_context
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.utils import get_build_timestamp

from dagdocs.plugin.frames import slotted
from dagdocs.plugin.pages import GeneratedPage, is_unused_asset, link_assets, list_tabs
from dagdocs.site.assembly import Site
from dagdocs.site.frames import CONTENT, SEARCH_INDEX
from dagdocs.site.page import Page, View, encoded
from dagdocs.templating import bytecode_cache

NOT_FOUND = "404.html"
SITEMAP = "sitemap.xml"


class Theme:
    """The config's `site_dir` is only a place for the search plugin to write to."""

    def __init__(self, config: MkDocsConfig) -> None:
        self._config = config.plugins.on_config(config)
        self._env = config.theme.get_env()
        self._env.bytecode_cache = bytecode_cache("theme")

    def show(self, site: Site) -> None:
        """Make the files of this site from now on."""
        self._site, self._nav = site, Navigation([], [])
        list_tabs(site, self._nav, self._config)
        self._config.extra_css, self._config.extra_javascript = [], []
        link_assets(site, self._config)

    @cached_property
    def assets(self) -> dict[str, bytes]:
        """MkDocs would look for them among the theme's 14,000 icons."""
        docs, theme = Path(self._config.docs_dir), Path(self._config.theme.dirs[0])
        files = {file.name: file for file in docs.iterdir()}
        files |= {file.relative_to(theme).as_posix(): file for file in theme.glob("assets/**/*") if file.is_file()}
        return {name: file.read_bytes() for name, file in files.items() if not is_unused_asset(name, is_english=True)}

    def frame(self, address: str) -> str:
        page = self._generated(address)
        page.fill(CONTENT, alone=True)
        with slotted(page):
            return self._render("main.html", page=page)

    def not_found(self) -> bytes:
        return encoded(self._render(NOT_FOUND, base_url=urlsplit(self._config.site_url or "/").path))

    def sitemaps(self) -> dict[str, bytes]:
        """Without the site's address they list no page."""
        addresses = [page.address for page in self._site.pages_and_home]
        pages = list(map(self._generated, addresses if self._config.site_url else addresses[:1]))
        sitemap, packed = encoded(self._render(SITEMAP, [page.file for page in pages])), io.BytesIO()
        with gzip.GzipFile(SITEMAP, "wb", fileobj=packed, mtime=get_build_timestamp(pages=pages)) as file:
            file.write(sitemap)
        return {SITEMAP: sitemap, f"{SITEMAP}.gz": packed.getvalue()}

    def empty_search(self) -> dict[str, bytes]:
        """The index with no entries, and offline its copy as a script."""
        self._config.plugins.on_post_build(config=self._config)
        folder = Path(self._config.site_dir, SEARCH_INDEX).parent
        return {f"{folder.name}/{each.name}": each.read_bytes() for each in folder.iterdir()}

    def _generated(self, address: str) -> GeneratedPage:
        file = File(f"{address}.md", None, self._config.site_dir, self._config.use_directory_urls)
        page = GeneratedPage(Page(address, "", View()), None, file, self._config)
        page.render(self._config, Files([]))
        return page

    def _render(self, template: str, files: Sequence[File] = (), **about: Any) -> str:
        return self._env.get_template(template).render(get_context(self._nav, files, self._config, **about))
