"""Renders the theme once for all DAG pages, which would otherwise be most of a build's time.

The result is the same to the byte, provided that only the title, address and content differ between those pages. That
holds for Material as it comes; a site with templates, hooks or other plugins of its own takes the ordinary way.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import jinja2
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from dagdocs.site.frames import CONTENT, TITLE, URL, filled
from dagdocs.templating import bytecode_cache

_TEMPLATE = "dagdocs-frame.html"
_KNOWN_PLUGINS = {"dagdocs", "material/search", "material/offline", "search"}


def is_stock(config: MkDocsConfig) -> bool:
    return config.theme.name == "material" and not config.theme.custom_dir and config.plugins.keys() <= _KNOWN_PLUGINS


@contextmanager
def slotted(page: Page) -> Iterator[None]:
    """Meanwhile the page renders as a frame."""
    own = page.meta["title"], page.canonical_url, page.content
    _fill(page, TITLE, page.canonical_url and page.canonical_url.removesuffix(page.url) + URL, CONTENT)
    yield
    _fill(page, *own)


def share_frame(pages: Iterable[Page], nav: Navigation, env: jinja2.Environment) -> None:
    """Have these pages, which lie in one folder, use one rendering of the theme, unless they are in the nav."""
    frame = ""

    @jinja2.pass_context
    def framed(context: jinja2.runtime.Context, page: Page) -> str:
        nonlocal frame
        if not frame:
            with slotted(page):
                frame = env.get_template("main.html").render(context.get_all())
        return filled(frame, page.meta["title"], page.url, page.content or "")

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
