"""Comments that silence findings: `# dagdocs: ignore[rule]` and `# dagdocs: ignore-file[rule]`."""

import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from dagdocs.model import Finding, Place
from dagdocs.sources import Sources

_COMMENT = re.compile(r"#\s*dagdocs:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]]*)\]|\s*$|\s+(?=#|--))", re.I)
_EVERY_RULE = "*"
_WHOLE_FILE = 0
_LAYOUT = (tokenize.ENCODING, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Suppressions:
    """A comment covers the statement that it is in or, on a line of its own, the next one."""

    def __init__(self, sources: Sources) -> None:
        self._by_line = cache(lambda file: _rules_by_line(sources.read(file) or b""))

    def cover(self, finding: Finding) -> bool:
        places = filter(None, (Place(finding.file, finding.line), finding.cause))
        return any(
            not self._by_line(place.file).get(line, set()).isdisjoint((finding.rule, _EVERY_RULE))
            for place in places
            for line in (place.line, _WHOLE_FILE)
        )


def _rules_by_line(source: bytes) -> dict[int, set[str]]:
    rules: dict[int, set[str]] = defaultdict(set)
    if b"dagdocs:" in source.lower():
        for lines, comments in _statements(source):
            for match in filter(None, map(_COMMENT.search, comments)):
                named = [_EVERY_RULE] if match["rules"] is None else re.findall(r"[^\s,]+", match["rules"])
                for line in [_WHOLE_FILE] if match["file"] else lines:
                    rules[line].update(named, map(str.lower, named))
    return rules


def _statements(source: bytes) -> Iterator[tuple[range, list[str]]]:
    """Each logical line, with the comments in and before it. Decorators count as one with their definition."""
    start, first_word = 1, ""
    comments: list[str] = []
    lines = source.splitlines()
    with suppress(tokenize.TokenError, SyntaxError, UnicodeError):  # what follows an error counts as one statement
        for token in tokenize.tokenize((line + b"\n" for line in lines).__next__):
            if token.type == tokenize.COMMENT:
                comments.append(token.string)
            elif token.type == tokenize.NEWLINE:
                if first_word != "@":
                    yield range(start, token.end[0] + 1), comments
                    start, comments = token.end[0] + 1, []
                first_word = ""
            elif token.type not in _LAYOUT:
                first_word = first_word or token.string
    yield range(start, len(lines) + 1), comments
