"""The server of `dagdocs serve`. After a save it only reads the repository, and makes each file when it is asked for.

So the time from a save to the reloaded page does not include the other pages. No file outlives the next save.
"""

import gc
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from functools import cached_property, partial
from pathlib import Path
from threading import Lock, Timer
from typing import Any
from urllib.parse import unquote
from wsgiref.util import FileWrapper

from jinja2 import Environment
from mkdocs.commands.build import get_context
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.utils import clean_directory, write_file

from dagdocs import pipeline
from dagdocs.plugin.pages import GeneratedPage, link_assets, list_tabs
from dagdocs.plugin.serving import ErrorPages
from dagdocs.plugin.watching import Watcher
from dagdocs.settings import Settings
from dagdocs.site import page as plain
from dagdocs.site.assembly import HOME, LLMS, Site
from dagdocs.site.rendering import page_url
from dagdocs.templating import bytecode_cache
from dagdocs.workers import Progress

log = get_plugin_logger("dagdocs")

_PAUSE = 0.02  # seconds between MkDocs' looks at the watcher's signal, and from a signal to the rebuild


class Server:
    def __init__(
        self,
        config: MkDocsConfig,
        settings: Callable[[], Settings],
        config_files: Sequence[Path],
        progress_bar: Callable[[str], AbstractContextManager[Progress | None]],
    ) -> None:
        self._config, self._settings, self._config_files = config, settings, config_files
        self._progress_bar = progress_bar
        host, port = config.dev_addr
        self._server = LiveReloadServer(self._rebuild, host, port, config.site_dir, polling_interval=_PAUSE)
        self._server.build_delay = _PAUSE
        self._server.error_handler = lambda status: self._edition.not_found() if status == 404 else None
        self._server.set_app(self._answer)
        self._errors = ErrorPages(self._server, lambda: self._edition.site.survey.catalog.findings)
        self._watcher = Watcher()
        self._lock = Lock()  # held while the site is read, or a file of it is made
        self._readings = 0
        config.site_url = self._server.url
        Path(config.site_dir).mkdir()
        self._env = config.theme.get_env()
        self._env.bytecode_cache = bytecode_cache("theme")
        self._assets = Files([])
        self._assets.add_files_from_theme(self._env, config)

    def run(self, open_in_browser: bool) -> None:
        try:
            self._read()
            self._server.watch(self._watcher.start())
            with suppress(KeyboardInterrupt):
                self._server.serve(open_in_browser=open_in_browser)  # type: ignore[no-untyped-call]
        finally:
            self._server.shutdown()
            self._watcher.stop()

    def _rebuild(self) -> None:
        with self._lock:
            self._readings += 1
            clean_directory(self._config.site_dir)
            self._errors.attempt(self._read)
        Timer(1, gc.collect).start()  # frees the last edition once the page is out, and not during the next rebuild

    def _read(self) -> None:
        started, settings = time.time(), self._settings()
        with self._progress_bar("Reading") as progress:
            site = pipeline.site(settings, pipeline.read(settings, progress=progress))
        self._edition = _Edition(site, self._config, self._env, self._assets)
        self._watcher.follow([*site.watched(), *self._config_files], started)
        log.info(site.outline)
        self._edition.warn()

    def _answer(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        """Make the file, and have MkDocs serve it. If a rebuild has removed it in between, do both again."""
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="ignore").strip("/")
        while True:
            with self._lock:
                readings = self._readings
                if not self._errors.has_failed:
                    self._errors.attempt(partial(self._edition.write, path))
            heads: list[Any] = []
            body: Iterable[bytes] = self._server.serve_request(environ, lambda *head, to=heads: to.append(head))
            if readings == self._readings:
                start_response(*heads[-1])
                return body
            if isinstance(body, FileWrapper):
                body.close()


class _Edition:
    """The site as one reading found it, with the files that `dagdocs build` would make of it."""

    def __init__(self, site: Site, config: MkDocsConfig, env: Environment, assets: Files) -> None:
        self.site, self._config, self._env, self._assets = site, config, env, assets
        self._nav = Navigation([], [])
        list_tabs(site, self._nav, config)
        config.extra_css, config.extra_javascript = [], []
        link_assets(site, config)
        self._written: set[str] = set()

    def write(self, path: str) -> None:
        """Write the file of that path, or the page of that folder, if the site has one."""
        name = path if path in self._makers else f"{path}/index.html".lstrip("/")
        if name in self._makers and name not in self._written:
            write_file(self._makers[name](), f"{self._config.site_dir}/{name}")
            self._written.add(name)
            self.warn()

    def warn(self) -> None:
        while self.site.warnings:
            log.warning(self.site.warnings.pop(0))

    def not_found(self) -> bytes:
        return self._render("404.html", base_url="/")

    @cached_property
    def _makers(self) -> dict[str, Callable[[], bytes]]:
        site = self.site
        pages: dict[str, Callable[[], Any]] = {HOME: lambda: site.home} | site.page_makers
        return {
            **{file.dest_uri: partial(_content, file) for file in self._assets},
            **{f"{unquote(page_url(at, True))}index.html": partial(self._page, make) for at, make in pages.items()},
            **site.file_makers,
            LLMS: lambda: site.llms_txt("").encode(),
            "404.html": self.not_found,
            "sitemap.xml": lambda: self._render("sitemap.xml", files=[page.file for page in self._all_pages]),
            "search/search_index.json": self._search_index,
        }

    def _page(self, make: Callable[[], plain.Page]) -> bytes:
        page = self._generated(make())
        with closing(self.site.bodies_of([page.source])) as bodies:
            page.fill(bodies.take(page.source), alone=True)
        return self._render("main.html", page=page)

    def _search_index(self) -> bytes:
        """The search plugin is the only one, and writes the file itself."""
        config, plugins = self._config, self._config.plugins
        plugins.on_config(config)
        context = get_context(self._nav, [], config)
        for page in self._all_pages:
            plugins.on_page_context(context, page=page, config=config, nav=self._nav)
        plugins.on_post_build(config=config)
        return Path(config.site_dir, "search/search_index.json").read_bytes()

    @cached_property
    def _all_pages(self) -> list[GeneratedPage]:
        return [self._generated(page) for page in (*self.site.pages, self.site.home) if page]

    def _generated(self, source: plain.Page) -> GeneratedPage:
        file = File(f"{source.address}.md", None, self._config.site_dir, use_directory_urls=True)
        page = GeneratedPage(source, None, file, self._config)
        page.render(self._config, Files([]))
        return page

    def _render(self, template: str, files: Sequence[File] = (), **about: Any) -> bytes:
        context = get_context(self._nav, files, self._config, **about)
        return self._env.get_template(template).render(context).encode(errors="xmlcharrefreplace")


def _content(file: File) -> bytes:
    return file.content_bytes
