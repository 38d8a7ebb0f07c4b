"""Renders the theme once for all DAG pages, which would otherwise be most of a build's time.

The result is the same to the byte, provided that only the title, address and content differ between those pages. That
holds for Material as it comes; a site with templates, hooks or other plugins of its own takes the ordinary way.
"""

import re
from collections.abc import Callable, Iterable

import jinja2
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from dagdocs.templating import bytecode_cache

_TEMPLATE = "dagdocs-frame.html"
_KNOWN_PLUGINS = {"dagdocs", "material/search", "material/offline", "search"}
# The theme adds a heading to content that has none.
_TITLE, _URL, _CONTENT = _SLOTS = "@dagdocs-title@", "@dagdocs-url@", "<h1>@dagdocs-content@"


def is_stock(config: MkDocsConfig) -> bool:
    return config.theme.name == "material" and not config.theme.custom_dir and config.plugins.keys() <= _KNOWN_PLUGINS


class Frame:
    """One rendering of the theme, for pages that lie in one folder and are not in the nav."""

    def __init__(self) -> None:
        self._pieces: list[str] = []

    def around(self, page: Page, render: Callable[[], str]) -> str:
        """What `render` would give for the page. It is called for the first page only."""
        values = {_TITLE: page.meta["title"], _URL: page.canonical_url, _CONTENT: page.content}
        if not self._pieces:
            _fill(page, _TITLE, page.canonical_url and _URL, _CONTENT)
            self._pieces = re.split(f"({'|'.join(_SLOTS)})", render())
            _fill(page, *values.values())
        return "".join([values.get(piece, piece) for piece in self._pieces])


def share_frame(pages: Iterable[Page], nav: Navigation, env: jinja2.Environment) -> None:
    """Have these pages, which lie in one folder, use one rendering of the theme, unless they are in the nav."""
    frame = Frame()

    @jinja2.pass_context
    def framed(context: jinja2.runtime.Context, page: Page) -> str:
        return frame.around(page, lambda: env.get_template("main.html").render(context.get_all()))

    assert env.loader
    env.loader = jinja2.ChoiceLoader([env.loader, jinja2.DictLoader({_TEMPLATE: "{{ dagdocs_framed(page) }}"})])
    env.globals["dagdocs_framed"] = framed
    env.bytecode_cache = bytecode_cache("theme")
    listed = {page.url for page in nav.pages}
    for page in pages:
        if page.url not in listed:
            page.meta["template"] = _TEMPLATE


def _fill(page: Page, title: str, url: str | None, content: str | None) -> None:
    page.title = page.meta["title"] = title
    page.canonical_url, page.content = url, content
