"""Untrusted Markdown as safe HTML. It is CommonMark, as in Airflow's UI, and never meets the site's extensions."""

import html
import posixpath
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import nh3
from markupsafe import Markup, escape

from dagdocs.redaction import unindented
from dagdocs.site.forge import Forge

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TAGS = nh3.ALLOWED_TAGS - {"area", "article", "aside", "footer", "header", "map", "nav"}
_DROPPED = {"script", "style"}
_ATTRIBUTES = {"a": {"href", "title"}, "img": {"src", "alt"}, "ol": {"start"}, "td": {"colspan", "rowspan"}}
_CLEANER = nh3.Cleaner(_TAGS, _DROPPED, _ATTRIBUTES, url_schemes={"http", "https", "mailto"})

_PLAIN_SENTENCE = re.compile(r"[A-Za-z](?:[A-Za-z0-9 ,.;:'()?!%=-]|(?<=[A-Za-z0-9])_(?=[A-Za-z0-9]))*")
_TAG_START = re.compile(r"</?([A-Za-z][\w-]*)")
_HEADING = re.compile(r"<(/?)h([1-6])>")
_ALERT = re.compile(r"(?<=<blockquote>\n<p>)\[!(note|tip|important|warning|caution)\]", re.I)  # GitHub's and GitLab's
_LINK_OR_IMAGE = re.compile(r"<a( [^>]*)?>(.*?)</a>|<img([^>]*)>", re.S)
_IMAGE = re.compile(r"<img([^>]*)>")
_ABSOLUTE = re.compile(r"[a-z]+:|//", re.I)
_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?')\]]")
_NOT_PROSE = re.compile(r"#|```|~~~|[|<]|\[?!\[|[-=*_]{3}|:\w+[ :]")
_MARKS = re.compile(
    r"""
    ^[ \t]*(?:```|~~~).* | ^[-=*_|: \t]{3,}$ | ^[ \t]*\[[^][]+\]:.*     # a fence, a rule, the address of a reference
    | ^[ \t]*(?:(?:\#+|>|[-*+])[ \t]+)+                                 # what starts a heading, a quotation or an item
    | (?<=>[ ])\[![A-Za-z]+\]                                           # the kind of an alert
    | \[?!\[[^][]*\]\([^()]*\)(?:\]\([^()]*\))?                         # an image or a badge
    | \[([^][]*)\](?:\([^()]*\)|\[[^][]*\])                             # a link, whose text stays
    | </?(?:a|b|br|code|details|div|em|h\d|i|img|li|p|pre|span|strong|summary|ul)\b[^<>]*>
    | \*\* | ` | \|(?=[ \t]|$) | (?<!\w)\*(?=\w) | (?<=\w)\*(?!\w)
    """,
    re.M | re.X,
)


def to_html(
    text: str,
    forge: Forge | None = None,
    file: str = "",
    title: str = "",
    image_url: Callable[[str], str | None] = lambda _: None,
) -> Markup:
    """Relative links lead to the forge, from `file`. A first heading that repeats `title` is left out.

    `image_url` gives the address of a file of the repository, if it is an image that the site has.
    """
    if _PLAIN_SENTENCE.fullmatch(text):
        return Markup(f"<p>{escape(text)}</p>")

    def address(written: str) -> str | None:
        if _ABSOLUTE.match(written):
            return written
        path = _path(written, file)
        return forge.url(path) if forge and path else None

    def picture(attributes: str) -> str | None:
        path = _path(_attribute(attributes, "src"), file)
        url = image_url(path) if path else None
        return (
            url and f'<img src="{html.escape(url)}" alt="{html.escape(_attribute(attributes, "alt"))}" loading="lazy">'
        )

    body = re.sub(r"\A<h\d>([^<]*)</h\d>", lambda m: "" if html.unescape(m[1]) == title else m[0], _sanitised(text))
    return Markup(_LINK_OR_IMAGE.sub(lambda match: _link(match, address, picture), body).strip())


def image_paths(text: str, file: str) -> list[str]:
    """The files of the repository that a text shows as images."""
    if "![" not in text and "<img" not in text.lower():
        return []
    written = (_attribute(attributes, "src") for attributes in _IMAGE.findall(_sanitised(text)))
    return [path for each in written if (path := _path(each, file))]


def summary(text: str, most: int = 200) -> str:
    """The first paragraph of prose as plain text, or else the first heading."""
    lines = [line.strip() for line in text[:4000].splitlines()]
    paragraphs = re.split(r"\n{2,}", "\n".join("" if line.startswith("#") else line for line in lines).strip())
    first = next((each for each in paragraphs if each and not _NOT_PROSE.match(each)), None)
    return plain(first or next((line for line in lines if line.startswith("#")), ""), most)


def plain(text: str, most: int) -> str:
    """The start of a text, on one line and without the marks of Markdown."""
    words = " ".join(_MARKS.sub(lambda match: match[1] or "", text[: 4 * most]).split())
    return words if len(words) <= most else words[:most].rsplit(" ", 1)[0] + "…"


@lru_cache(256)
def _sanitised(text: str) -> str:
    cleaned = _CLEANER.clean(_parser().render(unindented(text)))
    cleaned = _ALERT.sub(lambda match: f"<strong>{match[1].capitalize()}:</strong>", cleaned)
    top = min((int(level) for _, level in _HEADING.findall(cleaned)), default=1)
    return _HEADING.sub(lambda match: f"<{match[1]}h{min(6, int(match[2]) - top + 3)}>", cleaned)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.add_render_rule("html_inline", _raw_html)
    parser.add_render_rule("html_block", _raw_html)
    parser.add_render_rule("text", _text)
    return parser


def _raw_html(_: Any, tokens: Any, index: int, *__: Any) -> str:
    """What only looks like a tag, such as `<table_name>`, stays visible."""
    known = _TAGS | _DROPPED
    return _TAG_START.sub(lambda m: m[0] if m[1].lower() in known else html.escape(m[0]), tokens[index].content)


def _text(_: Any, tokens: Any, index: int, *__: Any) -> str:
    """Bare addresses become links."""
    text = html.escape(tokens[index].content, quote=False)
    in_link = index and tokens[index - 1].type in ("link_open", "html_inline")
    return text if in_link else _URL.sub(r'<a href="\g<0>">\g<0></a>', text)


def _path(written: str, file: str) -> str | None:
    """The file of the repository that an address in `file` names."""
    path = unquote(re.split("[#?]", written)[0])
    target = posixpath.normpath(posixpath.join(posixpath.dirname(file), path)).lstrip("/")
    return target if path and not _ABSOLUTE.match(written) and not target.startswith("..") else None


def _link(match: re.Match[str], address: Callable[[str], str | None], picture: Callable[[str], str | None]) -> str:
    """A link with its address resolved. An image that the site lacks becomes a link, so no other host is called."""
    if match[3] is None:
        target = _attribute(match[1] or "", "href")
        text = _IMAGE.sub(lambda image: picture(image[1]) or _badge(image[1]), match[2])
    elif shown := picture(match[3]):
        return shown
    else:
        target, text = _attribute(match[3], "src"), _caption(match[3])
    url = address(target)
    return f'<a href="{html.escape(url)}" rel="noopener noreferrer">{text}</a>' if url else text


def _badge(attributes: str) -> str:
    """What stands for the image inside a link."""
    return f'<span class="dd-tag">{html.escape(_attribute(attributes, "alt") or "image")}</span>'


def _caption(attributes: str) -> str:
    alt = _attribute(attributes, "alt")
    return html.escape(f"[image: {alt}]" if alt else "[image]")


def _attribute(attributes: str, name: str) -> str:
    """Sanitised HTML writes every attribute in double quotes, and escapes quotes and angle brackets in it."""
    return html.unescape(dict(re.findall(r' (\w+)="([^"]*)"', attributes)).get(name, ""))
