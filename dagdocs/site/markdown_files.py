"""The site as Markdown files and assets, for generators that run no plugin."""

import html
import json
import re
from pathlib import Path
from urllib.parse import unquote

from dagdocs.site.assembly import SCRIPT, STYLES, Site
from dagdocs.site.output import is_users, staged
from dagdocs.site.page import Page
from dagdocs.site.rendering import Renderer, page_url
from dagdocs.workers import Progress

_TAG_OR_TEXT = re.compile(r"<[^<>]*>|[^<]+")
# What Markdown extensions and macro engines would act on, even inside raw HTML.
_INERT = str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;", "{": "&#123;", "`": "&#96;"})


def write(site: Site, folder: Path, index: str, progress: Progress | None = None) -> None:
    """Every page is the `index` file of a folder, so its links hold whether or not a generator adapts them."""
    has_home = any(is_users(folder, name) for name in ("index.md", "_index.md", "README.md"))
    pages = site.pages if has_home else site.pages_and_home
    with staged(folder) as stage:
        for done, page in enumerate(pages, 1):
            stage.save(f"{unquote(page_url(page.address, directory_urls=True))}{index}", _markdown(page, site).encode())
            if progress:
                progress(done, len(pages))
        for path, content in site.files().items():
            stage.save(path, content)


def _markdown(page: Page, site: Site) -> str:
    links = Renderer.of(site.setup, page_url(page.address, directory_urls=True))
    styles = f'<link rel="stylesheet" href="{links.file_url(STYLES)}">'
    script = f'<script defer src="{links.file_url(SCRIPT)}"></script>'
    body = _TAG_OR_TEXT.sub(lambda match: _inert(match[0]), site.bodies.take(page).decode().strip())
    title = json.dumps(html.escape(page.title).translate(_INERT), ensure_ascii=False)  # themes write titles unescaped
    search = "" if page.is_searched else "search:\n  exclude: true\n"
    return f"---\ntitle: {title}\nhide: [toc]\n{search}---\n\n<div>{styles}{script}\n{body}\n</div>\n"


def _inert(piece: str) -> str:
    return (piece.replace("\n", " ") if piece.startswith("<") else piece).translate(_INERT)
