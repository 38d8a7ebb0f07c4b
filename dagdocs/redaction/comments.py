"""Takes the comments out of Markdown. A page does not show them, so no other output may."""

import inspect
import re
from functools import lru_cache
from textwrap import dedent

# Markdown has no comments of its own, so people also write a link definition that nothing uses: `[//]: # (text)`.
_OPENING = re.compile(r"(?<!\\)(?P<html><!--)|^[ \t]*\[[^\[\]\n]{1,40}\]:[ \t]*(#|<>)(?=\s|\Z)", re.MULTILINE)
_MARK = re.compile("\ue000([0-9]+)\ue001")


def unindented(text: str) -> str:
    """The text as it is rendered. A docstring's first line is not indented like the rest."""
    return dedent(text) if text[:1].isspace() else inspect.cleandoc(text)


@lru_cache(256)
def without_comments(text: str) -> str:
    """What stands in a code block or span is no comment, and stays."""
    openings = list(_OPENING.finditer(text))
    if not openings:
        return text
    in_code, in_html = _whereabouts(text)
    last_closing = text.rfind("-->")
    kept, done = [], 0
    for opening in openings:
        if opening.start() < done or opening.start() in in_code:
            continue
        if not opening["html"]:
            end = _end_of_line(text, opening.end())
        elif last_closing >= opening.start() + 2:  # `<!-->` is a whole comment
            end = text.index("-->", opening.start() + 2) + len("-->")
        elif opening.start() in in_html:
            end = len(text)  # never closed, so a browser hides all the rest
        else:
            continue  # a sentence that mentions `<!--`
        kept.append(text[done : opening.start()])
        done = end
    rest = "".join(kept) + text[done:]
    return rest if rest.strip() else ""


def _whereabouts(text: str) -> tuple[set[int], set[int]]:
    """The offsets of the openings that stand in code, and of those in blocks of HTML.

    The parser gives no offsets, so each opening is marked with its own, and the marks are looked for in the tokens.
    """
    from markdown_it import MarkdownIt

    marked = _OPENING.sub(lambda opening: f"{opening[0]}\ue000{opening.start()}\ue001", text.replace("\ue000", "?"))
    blocks = MarkdownIt("commonmark").enable("table").parse(unindented(marked))
    tokens = [token for block in blocks for token in block.children or [block]]

    def offsets(*types: str) -> set[int]:
        return {int(offset) for token in tokens if token.type in types for offset in _MARK.findall(token.content)}

    return offsets("fence", "code_block", "code_inline"), offsets("html_block")


def _end_of_line(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
