"""Page bodies: from the cache, or else from workers that run while the caller writes the site."""

from collections.abc import Iterable
from functools import partial

from markupsafe import Markup

from dagdocs.cache import Cache
from dagdocs.site.page import Page, encoded
from dagdocs.site.rendering import Setup
from dagdocs.site.views.dag import DagView
from dagdocs.workers import Failure, Work

_DEADLINE = 120  # seconds for one page; layouts give up long before
_LITTLE = 2500  # tasks, whose pages one worker renders while the caller sets up the theme
_PAGE = 15  # tasks that cost as much as the rest of a page

_Job = tuple[Page, str]  # with its key


class Bodies:
    def __init__(self, setup: Setup, cache: Cache, workers: int | None, warnings: list[str]) -> None:
        self._setup, self._cache, self._workers, self._warnings = setup, cache, workers, warnings
        self._shared = cache.key(setup)
        self.keys: dict[str, str] = {}  # by address
        self._waiting: list[_Job] = []
        self._works: list[Work[_Job, bytes | None]] = []
        self._started: dict[str, tuple[Work[_Job, bytes | None], int]] = {}  # by address

    def expect(self, pages: Iterable[Page], *, is_last: bool = True) -> None:
        """Start on those that the cache lacks. If they are little work, they wait for the last to share a worker."""
        for page in pages:
            key = self._cache.key(self._shared, page) if self._cache.folder else page.address
            self.keys[page.address] = key
            if key not in self._cache:
                self._waiting.append((page, key))
        is_much = sum(_weight(page) for page, _ in self._waiting) > _LITTLE
        if self._waiting and (is_much or is_last):
            jobs, self._waiting = self._waiting, []
            deliver = partial(_deliver, self._setup, self._cache)
            self._works.append(Work(deliver, jobs, deadline=_DEADLINE, workers=self._workers if is_much else 1))
            self._started |= {page.address: (self._works[-1], number) for number, (page, _) in enumerate(jobs)}

    def take(self, page: Page) -> bytes:
        key, body = self.keys[page.address], None
        if page.address in self._started:
            work, number = self._started.pop(page.address)
            body = work.result(number)
        if body is None:
            body = self._cache.read(key)
        if body is None:  # damaged, or pruned by another build
            return _render(self._setup, self._cache, (page, key))
        if isinstance(body, Failure):
            cause = body.detail or body.kind
            self._warnings.append(f"The page of {page.title!r} could not be made ({cause}), and is left empty.")
            return encoded(Markup("<h1>{}</h1><p>This page could not be made ({}).</p>").format(page.title, cause))
        return body

    def close(self) -> None:
        for work in self._works:
            work.close()
        if self._works:
            self._cache.prune()


def _weight(page: Page) -> int:
    return _PAGE + len(page.view.dag.tasks) if isinstance(page.view, DagView) else _PAGE


def _deliver(setup: Setup, cache: Cache, job: _Job) -> bytes | None:
    """None if the body is in the cache now. Sending it costs more, and holds up the worker while the caller is busy."""
    body = _render(setup, cache, job)
    return None if job[1] in cache else body


def _render(setup: Setup, cache: Cache, job: _Job) -> bytes:
    page, key = job
    body = encoded(page.body(setup))
    cache.write(key, body)
    return body
