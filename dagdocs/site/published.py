"""The published site, to which a preview that lies beside it leaves the pages that did not change."""

import os
from html import escape
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from dagdocs.errors import UserError
from dagdocs.model import Record
from dagdocs.site.rendering import page_url

# The script keeps the query and the anchor, which a refresh drops. Without scripts, the refresh does.
_REDIRECT = (
    '<!doctype html><meta charset="utf-8"><title>Unchanged</title><a href="{url}">Unchanged: see the published page</a>'
    "<script>location.replace(document.links[0].href+location.search+location.hash)</script>"
    '<noscript><meta http-equiv="refresh" content="0;url={url}"></noscript>'
)


class Published(Record, frozen=True):
    url: str  # absolute, or from the preview's root; it ends in a slash
    files: frozenset[str]

    @classmethod
    def from_environment(cls) -> Self | None:
        url, listing = os.environ.get("DAGDOCS_PUBLISHED_URL"), os.environ.get("DAGDOCS_PUBLISHED_FILES")
        if not (url or listing):
            return None
        if not (url and listing):
            raise UserError("Set both DAGDOCS_PUBLISHED_URL and DAGDOCS_PUBLISHED_FILES, or neither.")
        try:
            files = Path(listing).read_text("utf-8-sig").splitlines()
        except (OSError, UnicodeDecodeError) as error:
            raise UserError(f"Cannot read the list that DAGDOCS_PUBLISHED_FILES names: {error}") from None
        return cls(url.rstrip("/") + "/", frozenset(files))

    def page_url(self, address: str) -> str | None:
        """Where the page is, if the site has it. The site need not share the preview's style of URLs."""
        for file, directory_urls in ((f"{address}/index.html", True), (f"{address}.html", False)):
            if file in self.files:
                return self.url + page_url(address, directory_urls)
        return None


def redirect(path: str, url: str) -> str:
    """The file at `path` that sends its reader on. Every link to it then works, whoever wrote that link."""
    is_relative = not (urlsplit(url).scheme or url.startswith("/"))
    return _REDIRECT.format(url=escape("../" * path.count("/") + url if is_relative else url))
