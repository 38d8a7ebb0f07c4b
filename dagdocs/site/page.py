"""A page, as plain data that can travel to a worker and be hashed."""

from typing import ClassVar
from urllib.parse import unquote

from markupsafe import Markup

from dagdocs.model import Record
from dagdocs.site.rendering import Renderer, Setup, page_url


class View(Record, frozen=True):
    """All that one page's body is made from. The template sees it as `view`."""

    template: ClassVar[str]

    def render(self, html: Renderer) -> Markup:
        return html.render(self.template, view=self)


def html_path(address: str, directory_urls: bool) -> str:
    """The file that holds the page."""
    return unquote(page_url(address, directory_urls)) + "index.html" * directory_urls


class Page(Record, frozen=True):
    address: str
    title: str
    view: View
    search: str = ""  # short HTML that search indexes in place of the body; empty to stay out of search

    def body(self, setup: Setup) -> str:
        return str(self.view.render(Renderer.of(setup, page_url(self.address, setup.directory_urls))))
