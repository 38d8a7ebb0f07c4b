"""Keeps the development server useful while something is broken.

Left alone, MkDocs answers no request after a failed build, and its page for a missing address never reloads.
"""

import logging
from collections.abc import Callable, Sequence
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING

from markupsafe import Markup
from mkdocs.exceptions import MkDocsException
from mkdocs.utils import clean_directory

from dagdocs.errors import UserError
from dagdocs.model import Finding
from dagdocs.redaction import mask

if TYPE_CHECKING:
    from mkdocs.livereload import LiveReloadServer

log = logging.getLogger("mkdocs")

_MOST_PROBLEMS = 50
# The server answers /livereload/N/0 with the number of its build, as soon as that is greater than N.
_RELOAD = """<script>
(async () => {
  const build = async (after) => (await fetch(`/livereload/${after}/0`)).text();
  const shown = await build(0);
  while ((await build(shown)) === shown);
  location.reload();
})().catch(() => {});
</script>"""
_PAGE = Markup("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }}
body {{ max-width: 50em; margin: 3em auto; padding: 0 1em; }}
pre {{ padding: 1em; border-left: 3px solid #d33; background: #d331; white-space: pre-wrap; overflow-wrap: anywhere; }}
</style>
<h1>{title}</h1><p>{intro}</p>{problems}
<p>This page reloads when you save a change. <a href="{home}">Go to the home page.</a></p>
""")


class ErrorPages:
    """Takes over a server's error pages, which tell of the last `attempt`. `findings` gives the latest reading's."""

    def __init__(self, server: "LiveReloadServer", findings: Callable[[], Sequence[Finding]]) -> None:
        self._server, self._findings = server, findings
        self._usual_page = server.error_handler
        self._failure: list[str] = []
        server.error_handler = self._page

    @property
    def has_failed(self) -> bool:
        return bool(self._failure)

    def attempt(self, build: Callable[[], None]) -> None:
        messages = BufferingHandler(capacity=10_000)
        messages.setLevel(logging.WARNING)
        log.addHandler(messages)
        try:
            build()
            self._failure = []
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, MkDocsException | UserError))
            self._failure = [mask(record.getMessage()) for record in messages.buffer]
            clean_directory(self._server.root)  # so that every address shows the failure, and not an outdated page
        finally:
            log.removeHandler(messages)

    def _page(self, status: int) -> bytes | None:
        broken = [each for each in self._findings() if each.is_load_failure]
        if self._failure:
            page = self._listing("The site could not be built", "The build stopped with:", self._failure)
        elif broken and status == 404:
            problems = [f"{each.file}:{each.line}: {each.message}" for each in broken]
            page = self._listing("There is no such page now", "It may come from a file that fails to load:", problems)
        else:
            page = self._usual_page(status) or b"There is no such page."
        return page + _RELOAD.encode()

    def _listing(self, title: str, intro: str, problems: list[str]) -> bytes:
        listed = Markup().join(Markup("<pre>{}</pre>").format(each) for each in problems[:_MOST_PROBLEMS])
        page = _PAGE.format(title=title, intro=intro, problems=listed, home=self._server.mount_path)
        return page.encode(errors="replace")
