"""The MkDocs plugin. It only hands the site's pages to MkDocs, at the moments that cost least."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment
from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils.templates import TemplateContext

from dagdocs import pipeline
from dagdocs.errors import UserError
from dagdocs.plugin.frames import is_stock, share_frame
from dagdocs.plugin.pages import (
    TRANSLATOR,
    GeneratedPage,
    add_pages,
    dag_pages,
    language_folder,
    link_assets,
    list_tabs,
    name_section,
    nest_tabs,
)
from dagdocs.plugin.serving import ErrorPages
from dagdocs.plugin.watching import Watcher
from dagdocs.readers.static import Memory
from dagdocs.settings import load
from dagdocs.site.assembly import Site
from dagdocs.site.embeds import Embeds
from dagdocs.site.output import adopt, remove_abandoned_stages
from dagdocs.site.published import Published

if TYPE_CHECKING:
    from mkdocs.livereload import LiveReloadServer

log = get_plugin_logger("dagdocs")


class DagdocsPlugin(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    site: Site

    def __init__(self) -> None:
        self._watcher: Watcher | None = None
        self._dirty = False
        self._building = ExitStack()
        self._memory: Memory = {}

    def load_config(self, options: dict[str, Any], config_file_path: str | None = None) -> tuple[list[Any], list[Any]]:
        """dagdocs checks its settings itself, so that the plugin and the command line agree."""
        self._block = options
        return super().load_config({}, config_file_path)

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self._watcher = Watcher() if command == "serve" else None
        self._dirty = dirty

    def on_config(self, config: MkDocsConfig) -> None:
        """Reading starts this early so that workers render pages while MkDocs collects the theme's files."""
        with self._reported():
            self._start(config)
        link_assets(self.site, config)

    def _add_pages(self, files: Files, /, *, config: MkDocsConfig) -> None:
        if TRANSLATOR not in config.plugins:
            add_pages(self.site, files, config)

    @event_priority(-101)
    def _add_pages_after_translator(self, files: Files, /, *, config: MkDocsConfig) -> None:
        """It cannot handle generated files, and runs at priority -100."""
        if TRANSLATOR in config.plugins:
            add_pages(self.site, files, config)

    on_files = CombinedEvent(_add_pages, _add_pages_after_translator)

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        name_section(self.site, nav, files, config)
        self._nav, self._is_alone = nav, len(nav.items) == 1
        if self._is_alone and isinstance(nav.items[0], GeneratedPage):
            list_tabs(self.site, nav, config)
        else:
            nest_tabs(self.site, nav, files)

    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        pages = (file.page for file in files if file.page)
        self._linked = {target.src_uri for page in pages for target in page.links_to_anchors or ()}
        if is_stock(config):
            share_frame(dag_pages(self.site, files), self._nav, env)

    @event_priority(50)
    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        if isinstance(page, GeneratedPage):
            return html
        with self._reported():
            return self._embeds.resolve(html, page.url.removeprefix(language_folder(config)), page.file.src_uri)

    @event_priority(-100)
    def on_page_context(
        self, context: TemplateContext, /, *, page: Page, config: MkDocsConfig, nav: Navigation
    ) -> None:
        """Search has indexed the page's short text by now, so it never parses the body."""
        site = self.site
        with self._reported():
            if isinstance(page, GeneratedPage):
                if page.redirect:
                    return
                page.fill(self._bodies.take(page.source).decode(), alone=self._is_alone)
                if page.file.src_uri in self._linked:
                    page.note_anchors()
            elif page.file.dest_uri == f"{language_folder(config)}index.html" and site.is_preview and site.home:
                page.content = f"{self._bodies.take(site.home).decode()}<hr>{page.content}"

    @event_priority(50)
    def _resolve_excerpts(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        """A blog renders its excerpts apart from any page's content."""
        if isinstance(page, GeneratedPage):
            return output
        with self._reported():
            return self._embeds.resolve(output, page.url.removeprefix(language_folder(config)), page.file.src_uri)

    @event_priority(-100)
    def _drop_body(self, output: str, /, *, page: Page, config: MkDocsConfig) -> None:
        """Thousands of bodies would otherwise stay in memory."""
        if isinstance(page, GeneratedPage):
            page.content = page.search_text

    on_post_page = CombinedEvent(_resolve_excerpts, _drop_body)

    def _finish(self, *, config: MkDocsConfig) -> None:
        self._building.close()
        for warning in self.site.warnings:
            log.warning(warning)

    @event_priority(-200)
    def _list_files(self, *, config: MkDocsConfig) -> None:
        """Runs last, when other plugins have written theirs. After a dirty build, some files may be the user's."""
        if not (self._watcher or self._dirty):
            adopt(Path(config.site_dir))

    on_post_build = CombinedEvent(_finish, _list_files)

    def on_build_error(self, *, error: Exception) -> None:
        self._building.close()

    @event_priority(-100)  # other plugins may compare the server's builder with the one they were given
    def on_serve(self, server: "LiveReloadServer", /, *, config: MkDocsConfig, builder: Callable[..., Any]) -> None:
        if self._watcher:
            server.watch(self._watcher.start())
            errors = ErrorPages(server, lambda: self.site.survey.catalog.findings)
            server.builder = partial(errors.attempt, server.builder)

    def on_shutdown(self) -> None:
        self._building.close()
        if self._watcher:
            self._watcher.stop()

    def _start(self, config: MkDocsConfig) -> None:
        published = Published.from_environment()
        defaults = {"repo_url": config.repo_url, "diff_base": os.environ.get("DAGDOCS_DIFF_BASE")}
        given = {name: value for name, value in self._block.items() if value or name not in defaults}
        settings = load(defaults | given, Path(config.config_file_path or "mkdocs.yml").parent)
        remove_abandoned_stages(Path(config.site_dir))  # MkDocs does not clean hidden folders
        started = time.time()
        reading = pipeline.read(settings, memory=self._memory if self._watcher else None)
        if not self._watcher and (refusal := pipeline.refusal(settings, reading)):
            raise PluginError(f"dagdocs: {refusal}")
        self.site = pipeline.site(settings, reading, directory_urls=config.use_directory_urls, published=published)
        self._building.callback(self.site.close)
        self._bodies, self._embeds = self.site.bodies, Embeds(self.site)
        if self._watcher:
            self._watcher.follow(self.site.watched(), started)
        log.info(self.site.outline)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """MkDocs shows a `PluginError` without a traceback."""
        try:
            yield
        except UserError as error:
            raise PluginError(f"dagdocs: {error}") from error
