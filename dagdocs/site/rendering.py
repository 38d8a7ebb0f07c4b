"""Templates, and the links that they make."""

import re
import traceback
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from dagdocs import causes, schedules
from dagdocs.errors import UserError
from dagdocs.frameworks import Nouns
from dagdocs.model import Argument, Finding, Record, Unknown, is_installed
from dagdocs.phrases import capital, plural
from dagdocs.site import prose
from dagdocs.site.addresses import Addresses, anchor
from dagdocs.site.forge import Forge
from dagdocs.site.highlight import highlight, highlight_value
from dagdocs.templating import Environment

_SHORT_NAME = 16  # characters, which fit the narrowest column
_BETWEEN_WORDS = re.compile(r"(?<=[._/])(?=[^\W_])|(?<=[a-z])(?=[A-Z])")


class Setup(Record, frozen=True):
    """What all of a site's pages have in common. A change to it renders every page again."""

    addresses: Addresses
    nouns: Nouns
    sections: tuple[tuple[str, str], ...] = ()  # the name and title of each tab
    indexes: tuple[tuple[str, str], ...] = ()  # the same for each index; they share the tab of the first
    directory_urls: bool = True
    forge: Forge | None = None
    overrides: tuple[tuple[str, str], ...] = ()  # the name and text of each of the user's templates
    images: dict[str, str] = {}  # by path in the repository: the name of a file of the site, or a `data:` address
    text_suffix: str = ".md"
    listed: dict[str, str] = {}  # by file, the address of a page that shows all of its source
    is_excerpt: bool = False  # a preview that leaves unchanged pages to the published site

    def text_path(self, key: str) -> str:
        """Where a DAG's Markdown lies, beside its page."""
        return self.addresses.dag(key) + "/index" * self.directory_urls + self.text_suffix


class Renderer:
    """Renders the pages that lie at one depth. Its links are relative, so a site works under any path or from a folder.

    The links are global names of its templates, so a template of macros is evaluated once for all of those pages.
    """

    def __init__(self, setup: Setup, depth: int) -> None:
        self.setup = setup
        self._root = "../" * depth
        self._dag_url = cache(lambda key: self._url(setup.addresses.dag(key)))
        self._section_url = cache(lambda name: self._url(setup.addresses.section(name)))

    @staticmethod
    def of(setup: Setup, page_url: str) -> "Renderer":
        depth = page_url.count("/")
        if depth not in _renderers or _renderers[depth].setup != setup:
            _renderers[depth] = Renderer(setup, depth)
        return _renderers[depth]

    def render(self, template: str, /, **context: Any) -> Markup:
        try:
            return Markup(self._environment.get_template(template).render(context))
        except Exception as error:
            if not self.setup.overrides:
                raise
            raise UserError(_template_problem(template, error)) from None

    def macros(self, template: str) -> Any:
        return self._environment.get_template(template).module

    @cached_property
    def _environment(self) -> jinja2.Environment:
        environment = _environment(self.setup.overrides)
        environment.globals.update(site=self.setup, nouns=self.setup.nouns, renderer=self)
        environment.globals.update(
            dag_url=self.dag_url, section_url=self.section_url, file_url=self.file_url, source_url=self.source_url
        )
        return environment

    def dag_url(self, key: str, task: str | None = None) -> str:
        return self._dag_url(key) + (fragment("task", task) if task else "")

    def section_url(self, name: str, entry: str | None = None) -> str:
        return self._section_url(name) + (fragment(name, entry) if entry else "")

    def file_url(self, name: str) -> str:
        return self._root + quote(self.setup.addresses.file(name))

    def source_url(self, file: str, line: int | None = None) -> str | None:
        """The line in the remote repository or, without one, on a page that shows the file."""
        if self.setup.forge and not is_installed(file):
            return self.setup.forge.url(file, line)
        address = self.setup.listed.get(file)
        return None if address is None else self._url(address) + (f"#line-{line}" if line else "#source")

    def text_url(self, key: str) -> str:
        return self._root + quote(self.setup.text_path(key))

    def prose(self, text: str, file: str, title: str = "") -> Markup:
        """Markdown from a file of the repository, with its links and images."""
        return prose.to_html(text, self.setup.forge, file, title, self._image_url)

    def _image_url(self, path: str) -> str | None:
        name = self.setup.images.get(path)
        return self.file_url(name) if name and not name.startswith("data:") else name

    def _url(self, address: str) -> str:
        return self._root + page_url(address, self.setup.directory_urls) or "./"


_renderers: dict[int, Renderer] = {}  # the latest for each depth


@lru_cache(4096)
def page_url(address: str, directory_urls: bool) -> str:
    """The URL that MkDocs gives to `address`.md, from the site's root."""
    if not directory_urls:
        return f"{quote(address)}.html"
    return quote(address.removesuffix("index") if f"/{address}".endswith("/index") else f"{address}/")


@lru_cache(65536)
def fragment(kind: str, name: str) -> str:
    return f"#{quote(anchor(kind, name))}"


def read_overrides(folder: Path | None) -> tuple[tuple[str, str], ...]:
    if folder is None:
        return ()
    files = sorted(folder.rglob("*.html"))
    if not files:
        raise UserError(f"`templates` names {folder}, which holds no .html file.")
    try:
        return tuple((file.relative_to(folder).as_posix(), file.read_text("utf-8-sig")) for file in files)
    except UnicodeDecodeError as error:
        raise UserError(f"A template in {folder} is not UTF-8: {error}") from None


def _environment(overrides: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    own = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    users = dict(overrides)
    loaders = [
        jinja2.FunctionLoader(lambda name: (users[name], f"templates/{name}", None) if name in users else None),
        jinja2.PrefixLoader({"dagdocs": own}),
        own,
    ]
    environment = Environment("site", jinja2.ChoiceLoader(loaders))
    environment.filters.update(
        plural=plural,
        capital=capital,
        markdown=prose.to_html,
        highlight=highlight,
        highlight_value=highlight_value,
        known=_known,
        duration=schedules.duration,
        ticks=ticks,
        codes=_codes,
        by_advice=_by_advice,
        by_visibility=_by_visibility,
        breakable=breakable,
    )
    environment.tests["unknown"] = lambda value: isinstance(value, Unknown)
    environment.globals.update(anchor=anchor, fragment=fragment, causes=causes)
    return environment


def _known(value: object) -> object:
    if isinstance(value, Unknown):
        return Markup('<abbr class="dd-unknown" title="{}">unknown</abbr>').format(value.unknown)
    return "" if value is None else value


@lru_cache(4096)
def ticks(text: str) -> Markup:
    """Plain text in which `backticks` mark code, as in messages."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _by_advice(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Those that say what is wrong or unknown, and those that only suggest something."""
    return [each for each in findings if not each.is_advice], [each for each in findings if each.is_advice]


def _by_visibility(arguments: Sequence[Argument]) -> tuple[list[Argument], list[str]]:
    """Those that have something to show, and the names of the others."""
    shown = [each for each in arguments if each.value is not None or each.template]
    return shown, [each.name for each in arguments if each.value is None and not each.template]


def _codes(names: Iterable[str]) -> Markup:
    return Markup(", ".join([f"<code>{escape(name)}</code>" for name in names]))


@lru_cache(4096)
def breakable(name: str) -> Markup:
    """A name that may wrap between its words, if it is long."""
    escaped = escape(name)
    return Markup(_BETWEEN_WORDS.sub("<wbr>", str(escaped))) if len(name) > _SHORT_NAME else escaped


def _template_problem(template: str, error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("templates/")]
    place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else template
    if isinstance(error, RecursionError):
        return f'The template {place} extends itself. Write {{% extends "dagdocs/{template}" %}}.'
    return f"The template {place} failed: {type(error).__name__}: {error}"
