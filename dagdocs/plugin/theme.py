"""Material's part of a site that holds only the catalog, made one file at a time.

`dagdocs build` and `serve` use it in place of MkDocs' own build, which always makes every page.
"""

import gzip
import io
import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mkdocs.commands.build import get_context
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel, get_files, set_exclusions
from mkdocs.structure.nav import Navigation
from mkdocs.utils import get_build_timestamp

from dagdocs.cache import Bundle
from dagdocs.plugin.frames import Frame
from dagdocs.plugin.pages import GeneratedPage, link_assets, list_tabs
from dagdocs.site.assembly import Site
from dagdocs.site.page import Page
from dagdocs.site.views.dag import DagView
from dagdocs.templating import bytecode_cache

NOT_FOUND = "404.html"
SITEMAP = "sitemap.xml"
SEARCH_INDEX = "search/search_index.json"


class Theme:
    """The config's `site_dir` is only a place for the search plugin to write to."""

    def __init__(self, config: MkDocsConfig) -> None:
        self._config = config.plugins.on_config(config)
        self._env = config.theme.get_env()
        self._env.bytecode_cache = bytecode_cache("theme")

    def show(self, site: Site) -> None:
        """Make the files of this site from now on."""
        self._site, self._nav = site, Navigation([], [])
        self._frame = Frame()
        list_tabs(site, self._nav, self._config)
        self._config.extra_css, self._config.extra_javascript = [], []
        link_assets(site, self._config)

    @cached_property
    def assets(self) -> dict[str, bytes]:
        files = get_files(self._config)
        files.add_files_from_theme(self._env, self._config)
        set_exclusions(files, self._config)
        return {file.dest_uri: file.content_bytes for file in files if file.inclusion is not InclusionLevel.EXCLUDED}

    def page(self, source: Page, body: str) -> bytes:
        page = self._generated(source)
        page.fill(body, alone=True)
        render = partial(self._render, "main.html", page=page)
        return _encoded(self._frame.around(page, render) if isinstance(source.view, DagView) else render())

    def not_found(self) -> bytes:
        return _encoded(self._render(NOT_FOUND, base_url=urlsplit(self._config.site_url or "/").path))

    def sitemaps(self) -> dict[str, bytes]:
        pages = [self._generated(page) for page in self._site.pages_and_home]
        sitemap, packed = _encoded(self._render(SITEMAP, [page.file for page in pages])), io.BytesIO()
        with gzip.GzipFile(SITEMAP, "wb", fileobj=packed, mtime=get_build_timestamp(pages=pages)) as file:
            file.write(sitemap)
        return {SITEMAP: sitemap, f"{SITEMAP}.gz": packed.getvalue()}

    def search_files(self) -> dict[str, bytes]:
        """The search plugin indexes only the pages whose entries are not in the cache."""
        config, cache = self._config, self._site.cache
        pages = {cache.key(page.address, page.title, page.search): page for page in self._site.pages_and_home}
        bundle = Bundle(cache, cache.key("search", config.use_directory_urls), list[dict[str, str]])
        missing = {key: self._generated(page) for key, page in pages.items() if key not in bundle.known}
        index = self._index(list(missing.values()))
        by_url = defaultdict(list)
        for entry in index["docs"]:
            by_url[entry["location"].partition("#")[0]].append(entry)
        entries = {key: by_url[missing[key].url] if key in missing else bundle.known[key] for key in pages}
        bundle.replace(entries)
        index["docs"] = [entry for each in entries.values() for entry in each]
        file = Path(config.site_dir, SEARCH_INDEX)
        file.write_text(json.dumps(index, separators=(",", ":")))
        offline: Any = config.plugins.get("material/offline")
        if offline:  # it adds a copy as a script
            offline.on_post_build(config=config)
        return {f"search/{each.name}": each.read_bytes() for each in file.parent.iterdir()}

    def _index(self, pages: Sequence[GeneratedPage]) -> Any:
        config = self._config
        search: Any = config.plugins["material/search"]
        search.on_config(config)
        for page in pages:
            search.on_page_context({}, page=page, config=config, nav=self._nav)
        search.on_post_build(config=config)
        return json.loads(Path(config.site_dir, SEARCH_INDEX).read_bytes())

    def _generated(self, source: Page) -> GeneratedPage:
        file = File(f"{source.address}.md", None, self._config.site_dir, self._config.use_directory_urls)
        page = GeneratedPage(source, None, file, self._config)
        page.render(self._config, Files([]))
        return page

    def _render(self, template: str, files: Sequence[File] = (), **about: Any) -> str:
        return self._env.get_template(template).render(get_context(self._nav, files, self._config, **about))


def _encoded(text: str) -> bytes:
    return text.encode(errors="xmlcharrefreplace")
