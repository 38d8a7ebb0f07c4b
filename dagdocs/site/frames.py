"""What the theme puts around our content. It is rendered once, with slots, and then serves many pages and builds."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Protocol

import msgspec

from dagdocs.site.page import Page, encoded
from dagdocs.site.rendering import page_url

# The theme adds a heading to content that has none.
TITLE, URL, CONTENT = _SLOTS = "@dagdocs-title@", "@dagdocs-url@", "<h1>@dagdocs-content@"
SEARCH_INDEX = "search/search_index.json"
_NO_ENTRIES = b'"docs":[]'


class Theme(Protocol):
    """Gives files, by their paths."""

    @property
    def assets(self) -> dict[str, bytes]: ...
    def frame(self, address: str) -> str: ...
    def not_found(self) -> bytes: ...
    def sitemaps(self) -> dict[str, bytes]: ...
    def empty_search(self) -> dict[str, bytes]: ...


def filled(frame: str, title: str, url: str, content: str) -> str:
    values = {TITLE: title, URL: url, CONTENT: content}
    return "".join([values.get(piece, piece) for piece in _pieces(frame)])


def page_file(frame: str, page: Page, body: bytes, directory_urls: bool) -> bytes:
    around = filled(frame, html.escape(page.title), page_url(page.address, directory_urls), CONTENT)
    return encoded(around).replace(CONTENT.encode(), body)


def search_entries(page: Page, directory_urls: bool) -> str:
    """The page's part of the search index: what the theme would make of `page.search`."""
    url = page_url(page.address, directory_urls)
    entries = [
        {"location": f"{url}#{each.id}" if number else url, "title": each.title, "text": each.text}
        for number, each in enumerate(page.sections)
    ]
    return msgspec.json.encode(entries)[1:-1].decode()


def search_file(empty: bytes, entries: Iterable[str]) -> bytes:
    return empty.replace(_NO_ENTRIES, b'"docs":[%b]' % ",".join(filter(None, entries)).encode())


@lru_cache(4)
def _pieces(frame: str) -> list[str]:
    return re.split(f"({'|'.join(_SLOTS)})", frame)
