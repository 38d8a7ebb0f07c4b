"""The site's pages as MkDocs files. Only its tabs join the nav, since every entry there slows every page."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.nav import Link, Navigation, Section
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import get_toc

from dagdocs.site import page as plain
from dagdocs.site import published
from dagdocs.site.assembly import LLMS, SCRIPT, STYLES, Site
from dagdocs.site.rendering import page_url

TRANSLATOR = "i18n"  # mkdocs-static-i18n, which builds the whole site once for each language

_ID = re.compile(r' id="([^"]+)"')
_WITHOUT_THEME = jinja2.Template("{{ page.redirect }}")


class GeneratedPage(Page):
    """A page that skips Markdown. Its content is a short text for search until `fill` gives it the body."""

    def __init__(self, source: plain.Page, title: str | None, file: File, config: MkDocsConfig) -> None:
        self.source = source
        self.redirect: str | None = None
        self._safe_title = html.escape(source.title)  # themes write titles unescaped
        super().__init__(title or self._safe_title, file, config)

    def render(self, config: MkDocsConfig, files: Files) -> None:
        self.content = self.search_text = self.source.search
        self.toc = get_toc([{"level": 1, "id": "top", "name": self._safe_title, "children": []}])
        self.meta.update(title=self._safe_title, hide=["toc"], search={"exclude": not self.source.is_searched})
        if self.redirect:
            self.meta["template"] = _WITHOUT_THEME

    def fill(self, body: str, *, alone: bool) -> None:
        """With `alone`, the nav holds nothing but the catalog, so its room goes to the page."""
        self.content = body
        if alone:
            self.meta["hide"] = ["navigation", "toc"]

    def send_to(self, url: str) -> None:
        """Make the page a redirect. It leaves the sitemap, or instant navigation would swap it in as a page."""
        self.redirect = published.redirect(self.file.dest_uri, url)
        self.canonical_url = self.abs_url = None

    def note_anchors(self) -> None:
        """For MkDocs to check the links that lead here."""
        self.present_anchor_ids = set(_ID.findall(self.content or ""))


def language_folder(config: MkDocsConfig) -> str:
    """Where the language that is being built goes, such as `fr/`. Each language gets a catalog of its own."""
    translator: Any = config.plugins.get(TRANSLATOR)
    if translator is None or translator.is_default_language_build:
        return ""
    return f"{translator.current_language}/"


def link_assets(site: Site, config: MkDocsConfig) -> None:
    if site.addresses.file(STYLES) not in config.extra_css:  # each language is built with the same config
        config.extra_css.insert(0, site.addresses.file(STYLES))
        config.extra_javascript.insert(0, site.addresses.file(SCRIPT))


def add_pages(site: Site, files: Files, config: MkDocsConfig) -> None:
    _withhold_run_exports(site, files)
    catalog, folder = _catalog_path(site), language_folder(config)
    titles = _join_nav(config.nav, site) if config.nav is not None else {catalog: site.title}
    taken = {file.dest_uri: file for file in files if file.inclusion.value > InclusionLevel.DRAFT.value}
    for page in site.pages if f"{folder}index.html" in taken else site.pages_and_home:
        path = f"{page.address}.md"
        inclusion = InclusionLevel.INCLUDED if path == catalog else InclusionLevel.NOT_IN_NAV
        file = File.generated(config, path, content="", inclusion=inclusion)
        file.dest_uri = folder + file.dest_uri
        if own := taken.get(file.dest_uri):
            site.warnings.append(
                f"{own.src_uri} has the address of the generated page {page.title!r}, which is left out. "
                "Move the file, or change the setting `prefix`."
            )
        else:
            generated = GeneratedPage(page, titles.get(path), file, config)
            if url := site.elsewhere.get(page.address):
                generated.send_to(url)
            files.append(file)
    if site.elsewhere:
        _drop_unused_assets(files, config)
    contents = site.files()
    if f"{folder}{LLMS}" not in taken:  # agents look for it at the top, unless the site has its own
        contents[LLMS] = site.llms_txt("").encode()
    for path, content in contents.items():
        if folder + path in taken:
            site.warnings.append(f"{path} hides the generated file of that name. Move it, or change `prefix`.")
        else:
            source = f"{path}.txt" if path.endswith(".md") else path  # or MkDocs would make a page of it
            file = File.generated(config, source, content=content, inclusion=InclusionLevel.INCLUDED)
            file.dest_uri = folder + path
            files.append(file)


def _withhold_run_exports(site: Site, files: Files) -> None:
    """An export holds host names and rendered arguments, and MkDocs would copy one that lies in `docs_dir`."""
    if site.run_exports:
        for file in files:
            if file.abs_src_path and Path(file.abs_src_path).resolve() in site.run_exports:
                file.inclusion = InclusionLevel.EXCLUDED


def is_unused_asset(path: str, is_english: bool) -> bool:
    """Source maps and the search's other languages are most of the theme's size."""
    return path.endswith((".js.map", ".css.map")) or (is_english and path.startswith("assets/javascripts/lunr/"))


def _drop_unused_assets(files: Files, config: MkDocsConfig) -> None:
    searches = (plugin for name, plugin in config.plugins.items() if name.rpartition("/")[2] == "search")
    is_english = all(search.config.get("lang") == ["en"] for search in searches)
    for file in list(files):
        if is_unused_asset(file.src_uri, is_english) and file.src_dir in config.theme.dirs:
            files.remove(file)


def name_section(site: Site, nav: Navigation, files: Files, config: MkDocsConfig) -> None:
    """An automatic nav wraps the catalog in a section named after its folder; alone in it, it takes its place."""
    file = files.get_file_from_path(_catalog_path(site))
    page = file.page if file and config.nav is None else None
    if page and isinstance(section := page.parent, Section) and len(section.children) == 1:
        siblings = section.parent.children if section.parent else nav.items
        siblings[siblings.index(section)] = page
        page.parent = section.parent


def list_tabs(site: Site, nav: Navigation, config: MkDocsConfig) -> None:
    """Put the site's tabs in a nav that holds only the catalog. On a phone, that is the menu."""
    nav.items.clear()
    for name, title in site.setup.sections:
        url = language_folder(config) + page_url(site.addresses.section(name), config.use_directory_urls)
        nav.items.append(Link(title, url or "."))


def nest_tabs(site: Site, nav: Navigation, files: Files) -> None:
    """Turn the catalog's entry among other pages into a section of the tabs, unless the nav names some itself."""
    generated = {file.src_uri: file.page for file in files if isinstance(file.page, GeneratedPage)}
    paths = {f"{site.addresses.section(name)}.md": title for name, title in site.setup.sections}
    tabs = {title: generated[path] for path, title in paths.items() if path in generated}
    listed = {page.file.src_uri for page in nav.pages}
    catalog = generated.get(_catalog_path(site))
    if catalog is None or listed & paths.keys() != {catalog.file.src_uri}:
        return
    siblings = catalog.parent.children if catalog.parent else nav.items
    if catalog not in siblings:  # another plugin has moved it
        return
    section = Section(str(catalog.title), list(tabs.values()))
    section.parent = catalog.parent
    siblings[siblings.index(catalog)] = section
    for title, page in tabs.items():
        page.title, page.parent = title, section
    for page in generated.values():  # so that the menu opens at the section
        if page.file.src_uri not in listed and page.source is not site.home:
            page.parent = section


def dag_pages(site: Site, files: Files) -> list[Page]:
    found = (files.get_file_from_path(f"{site.addresses.dag(dag.key)}.md") for dag in site.survey.dags)
    return [file.page for file in found if file and isinstance(file.page, GeneratedPage) and not file.page.redirect]


def _catalog_path(site: Site) -> str:
    return f"{site.addresses.section('catalog')}.md"


def _join_nav(nav: list[Any], site: Site) -> dict[str, str | None]:
    """Make sure that a written nav leads to the catalog, and give its titles by path."""
    catalog = _catalog_path(site)
    titles: dict[str, str | None] = {}
    for holder, slot in _entries(nav):
        if site.addresses.prefix and holder[slot].strip("/") == site.addresses.prefix:
            holder[slot] = catalog
        titles.setdefault(holder[slot], slot if isinstance(slot, str) else None)
    if catalog not in titles:
        nav.append(catalog)
    return titles | {catalog: titles.get(catalog) or site.title}


def _entries(nav: list[Any] | dict[str, Any]) -> Iterator[tuple[Any, int | str]]:
    """Each path in a nav, as the list or mapping that holds it and its index or title there."""
    for slot, item in enumerate(nav) if isinstance(nav, list) else nav.items():
        if isinstance(item, str):
            yield nav, slot
        elif isinstance(item, list | dict):
            yield from _entries(item)
