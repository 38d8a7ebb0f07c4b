"""A page, as plain data that can travel to a worker and be hashed."""

from itertools import chain, repeat
from typing import ClassVar
from urllib.parse import unquote

from markupsafe import Markup

from dagdocs.model import Record
from dagdocs.site.rendering import Renderer, Setup, page_url
from dagdocs.site.search import Section, top


class View(Record, frozen=True):
    """All that one page's body is made from. The template sees it as `view`."""

    template: ClassVar[str]

    def render(self, html: Renderer) -> Markup:
        return html.render(self.template, view=self)

    def sections(self, title: str) -> list[Section]:
        return [top(title)]


def encoded(markup: str) -> bytes:
    return markup.encode(errors="xmlcharrefreplace")


def html_path(address: str, directory_urls: bool) -> str:
    """The file that holds the page."""
    return unquote(page_url(address, directory_urls)) + "index.html" * directory_urls


class Page(Record, frozen=True):
    address: str
    title: str
    view: View
    is_searched: bool = True

    @property
    def sections(self) -> list[Section]:
        return self.view.sections(self.title) if self.is_searched else []

    @property
    def search(self) -> str:
        """The short HTML that a search plugin is given in place of the body."""
        tags = chain(["h1"], repeat("h2"))
        pairs = zip(tags, self.sections, strict=False)
        return "".join(f'<{tag} id="{each.id}">{each.title}</{tag}>{each.text}' for tag, each in pairs)

    def body(self, setup: Setup) -> str:
        return str(self.view.render(Renderer.of(setup, page_url(self.address, setup.directory_urls))))
