"""Page bodies: from the cache, or else from workers that run while the caller writes the site."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from dagdocs.cache import Cache
from dagdocs.site.page import Page
from dagdocs.site.rendering import Setup
from dagdocs.site.views.dag import DagView
from dagdocs.workers import Failure, Work

_DEADLINE = 120  # seconds for one page; layouts give up long before
_FEW = 50  # pages that one worker renders while the caller starts up


class Bodies:
    def __init__(
        self, pages: Sequence[Page], setup: Setup, cache: Cache, workers: int | None, warnings: list[str]
    ) -> None:
        self._setup, self._cache, self._warnings = setup, cache, warnings
        shared = cache.key(setup)
        self.keys = {page.address: cache.key(shared, page) if cache.folder else "" for page in pages}
        missing = [(page, self.keys[page.address]) for page in pages if self.keys[page.address] not in cache]
        missing.sort(key=lambda job: is_quick(job[0]))
        self._jobs = {page.address: number for number, (page, _) in enumerate(missing)}
        workers = 1 if len(missing) < _FEW else workers
        self._work = Work(partial(_deliver, setup, cache), missing, deadline=_DEADLINE, workers=workers)
        self._written = bool(missing)

    def take(self, page: Page) -> str:
        key, job = self.keys[page.address], self._jobs.pop(page.address, None)
        body = None if job is None else self._work.result(job)
        if body is None:
            body = self._cache.get(key, str)
        if body is None:  # damaged, or pruned by another build
            return _render(self._setup, self._cache, (page, key))
        if isinstance(body, Failure):
            cause = body.detail or body.kind
            self._warnings.append(f"The page of {page.title!r} could not be made ({cause}), and is left empty.")
            return str(Markup("<h1>{}</h1><p>This page could not be made ({}).</p>").format(page.title, cause))
        return body

    def close(self) -> None:
        self._work.close()
        if self._written:
            self._cache.prune()


def is_quick(page: Page) -> bool:
    """The other pages list the whole catalog. They go first, or one process would be left with them at the end."""
    return isinstance(page.view, DagView)


def _deliver(setup: Setup, cache: Cache, job: tuple[Page, str]) -> str | None:
    """None if the body is in the cache now. Sending it costs more, and holds up the worker while the caller is busy."""
    body = _render(setup, cache, job)
    return None if job[1] in cache else body


def _render(setup: Setup, cache: Cache, job: tuple[Page, str]) -> str:
    page, key = job
    body = page.body(setup)
    cache.put(key, body)
    return body
