"""Puts text from a repository into GitHub's Markdown, where it must stay text."""

import re
from html import escape

from dagdocs.diff.wording import clip
from dagdocs.phrases import one_line

MARKER = "<!-- dagdocs -->"  # how the workflow finds its comment again

_LONGEST_NAME = 200
_LONGEST_SENTENCE = 1000
_ZERO_WIDTH = "\N{ZERO WIDTH SPACE}"
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {
    "\\": "&bsol;",
    "`": "&grave;",
    "*": "&ast;",
    "[": "&lsqb;",
    "]": "&rsqb;",
    "|": "&vert;",
    "_": "&lowbar;",
    "~": "&#x7e;",
    "$": "<span>$</span>",  # GitHub's way to say that it is no formula
}
# GitHub finds mentions, references, addresses and emoji after it has undone every escape, so these are cut in two.
_LIVE = re.compile(r"[@#]|:(?=//|[\w+-]+:)|www(?=\.)|gh(?=-\d)", re.IGNORECASE)
# A code span is inert for GitHub, but a table may split it, and bots look for their names in the raw text.
_NOT_FOR_A_SPAN = re.compile(
    r"[`|<]|\]\(|\\$|(?<!\w)@(?!(?:once|continuous|hourly|daily|weekly|monthly|quarterly|yearly|task)(?![\w/-]))"
)


def code(text: str) -> str:
    """A name or a value."""
    text = clip(one_line(text).strip(), _LONGEST_NAME) or " "
    return html_code(text) if _NOT_FOR_A_SPAN.search(text) else f"`{text}`"


def html_code(text: str) -> str:
    """A name or a value, also where Markdown is off, as in a `summary`."""
    return f"<code>{_plain(clip(one_line(text), _LONGEST_NAME))}</code>"


def prose(text: str) -> str:
    """A sentence, in which names may stand between backticks. Its first word must be our own."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", clip(one_line(text), _LONGEST_SENTENCE))
    return "".join(code(part) if index % 2 else _plain(part) for index, part in enumerate(parts))


def _plain(text: str) -> str:
    text = _LIVE.sub(rf"\g<0>{_ZERO_WIDTH}", text)
    return _MARKUP.sub(lambda match: _ENTITIES[match[0]], escape(text, quote=False))
