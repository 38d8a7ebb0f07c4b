"""A page, as plain data that can travel to a worker and be hashed, and the words by which search finds it."""

import re
from collections.abc import Iterable
from typing import ClassVar

from markupsafe import Markup

from dagdocs.model import Record
from dagdocs.site.rendering import Renderer, Setup, page_url


class View(Record, frozen=True):
    """All that one page's body is made from. The template sees it as `view`."""

    template: ClassVar[str]

    def render(self, html: Renderer) -> Markup:
        return html.render(self.template, view=self)


class Page(Record, frozen=True):
    address: str
    title: str
    view: View
    search: str = ""  # short HTML that search indexes in place of the body; empty to stay out of search

    def body(self, setup: Setup) -> str:
        return str(self.view.render(Renderer(setup, page_url(self.address, setup.directory_urls))))


def searchable(title: str, *paragraphs: str) -> str:
    text = Markup().join(Markup("<p>{}</p>").format(each) for each in paragraphs if each)
    return str(Markup('<h1 id="top">{}</h1>{}').format(title, text))


def search_terms(names: Iterable[str]) -> str:
    """Names and their words, each once. The theme's search splits neither `load_orders` nor `loadOrders`."""
    whole = list(names)
    words = dict.fromkeys(re.findall(r"[^\W_]{2,}", " ".join(whole)))
    humps = re.findall(r"[A-Z][^\WA-Z]+", " ".join(words))
    return " ".join(dict.fromkeys([*whole, *words, *humps]))
