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
from wsgiref.util import FileWrapper

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import get_plugin_logger
from mkdocs.utils import clean_directory, write_file

from dagdocs import pipeline
from dagdocs.model import Dag
from dagdocs.plugin.serving import ErrorPages
from dagdocs.plugin.theme import NOT_FOUND, SITEMAP, Theme
from dagdocs.plugin.watching import Watcher
from dagdocs.readers.static import Memory
from dagdocs.settings import Settings
from dagdocs.site import frames
from dagdocs.site.assembly import HOME, LLMS, Site
from dagdocs.site.page import Page, html_path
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
        self._server.error_handler = lambda status: self._theme.not_found() if status == 404 else None
        self._server.set_app(self._answer)
        self._errors = ErrorPages(self._server, lambda: self._edition.site.survey.catalog.findings)
        self._watcher = Watcher()
        self._lock = Lock()  # held while the site is read, or a file of it is made
        self._readings = 0
        self._memory: Memory = {}
        config.site_url = self._server.url
        Path(config.site_dir).mkdir()
        self._theme = Theme(config)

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
            site = pipeline.site(settings, pipeline.read(settings, progress=progress, memory=self._memory))
        self._edition = _Edition(site, self._theme, self._config.site_dir)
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

    def __init__(self, site: Site, theme: Theme, folder: str) -> None:
        self.site, self._theme, self._folder = site, theme, folder
        self._written: set[str] = set()
        theme.show(site)

    def write(self, path: str) -> None:
        """Write the file of that path, or the page of that folder, if the site has one."""
        name = path if path in self._makers else f"{path}/index.html".lstrip("/")
        if name in self._makers and name not in self._written:
            write_file(self._makers[name](), f"{self._folder}/{name}")
            self._written.add(name)
            self.warn()

    def warn(self) -> None:
        while self.site.warnings:
            log.warning(self.site.warnings.pop(0))

    @cached_property
    def _makers(self) -> dict[str, Callable[[], bytes]]:
        site, theme = self.site, self._theme
        pages: dict[str, Callable[[], Any]] = {HOME: lambda: site.home} | site.page_makers
        return {
            **{name: partial(bytes, content) for name, content in theme.assets.items()},
            **{html_path(address, True): partial(self._page, make) for address, make in pages.items()},
            **site.file_makers,
            **{path: partial(self._text, dag) for path, dag in site.texts.items()},
            LLMS: lambda: site.llms_txt("").encode(),
            NOT_FOUND: theme.not_found,
            SITEMAP: lambda: theme.sitemaps()[SITEMAP],
            frames.SEARCH_INDEX: self._search_index,
        }

    def _page(self, make: Callable[[], Page]) -> bytes:
        page = make()
        with closing(self.site.new_bodies()) as bodies:
            bodies.expect([page])
            return frames.page_file(self._theme.frame(page.address), page, bodies.take(page), directory_urls=True)

    def _text(self, dag: Dag) -> bytes:
        return self.site.text(dag).encode()

    def _search_index(self) -> bytes:
        entries = (frames.search_entries(page, directory_urls=True) for page in self.site.pages)
        return frames.search_file(self._theme.empty_search()[frames.SEARCH_INDEX], entries)
