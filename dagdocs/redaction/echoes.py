"""Finds hidden values where dagdocs' own texts repeat them.

A value that is declared, or given to a task, may also be part of a missing file's path, or the key of a lookup that
became a hole: `load_{accounts.KEY}`. Any step may write such a text, so they are all searched here.

Words meet by chance, though. So a value is left alone if it is published anyway, as in a task's id or in docs, or if
the code uses the same word as a name.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from dagdocs.model import Publishing
from dagdocs.publishing import Texts
from dagdocs.redaction.judging import can_be_traced, random_parts

_WORD = re.compile(r"[^\W_]+")
_FIRST_TO_LAST_WORD = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)
_MOST_WORDS = 12  # of a longer value, only the random parts are recognised
_HOLE = re.compile(r"""\{[^{}\s'"]+\}""")
_OWN_WORDING = re.compile(rf"{_HOLE.pattern}|<(?=[^<>]{{0,300}}`)[^<>]{{1,300}}>")  # a hole, or why an item is unknown
_SYMBOL = re.compile(r"\{(?:var|env)\.\w+")
_REFERENCE = re.compile(r"\W*\{\{ *[a-z_.]+ *\}\}\W*")  # `{{ ts_nodash }}` names a value, and is none
_KEY_OR_CASE = re.compile(r"\[[^\[\]]+\]|\([^()]+\)")  # Prefect 1 names tasks `x['key']` and `case(value)`
_STRING = re.compile(r"""(['"])(?P<content>(?:\\.|(?!\1)[^\\\n])*+)\1(?P<is_key>:)?""")
_BEFORE_WORDS = re.compile(r"(?<![^\s(])")
_AFTER_WORDS = re.compile(r"('s)?[.,:;)]*(\s|\Z)")


def may_echo(shown: Texts) -> bool:
    """Whether there is any text to search. Most DAGs have none."""
    everything = "\n".join(chain(*shown.values()))
    names = "\n".join(shown[Publishing.NAME])
    # If a whole sentence is plain words, so is every part of it.
    quotes = any(is_quoted(sentence, 0, len(sentence)) for sentence in shown[Publishing.PROSE])
    return bool(quotes or _HOLE.search(everything) or _KEY_OR_CASE.search(names))


class Echoes:
    def __init__(self, raw: Texts, shown: Texts, declared: set[str], names_in_code: Callable[[], set[str]]) -> None:
        """The texts of a catalog before and after its values were hidden."""
        reasons = raw[Publishing.PROSE]  # why a hidden value is unknown is no value itself
        hidden = declared | set().union(*raw.values()).difference(reasons, *shown.values())
        self._random = {part.lower() for part in random_parts("\n".join(hidden))}
        self._values = self._random | set(_strings(hidden))
        self._first_words = {word[0] for word in map(_WORD.match, self._values) if word}
        self._names_in_code = cache(names_in_code)
        self._shown = shown
        self._published: set[str] | None = None

    def spans(self, content: str, kind: Publishing) -> list[tuple[int, int]]:
        """Where a text of this kind repeats a hidden value."""
        found = self._candidates(content, kind) if self._values else ()
        return [(start, end) for start, end in found if not self._is_chance(content[start:end].lower())]

    def _candidates(self, content: str, kind: Publishing) -> Iterator[tuple[int, int]]:
        if kind is Publishing.PROSE:
            yield from (span for span in _find(content, self._values, self._first_words) if is_quoted(content, *span))
        for hole in _HOLE.finditer(content):
            symbol = _SYMBOL.match(content, hole.start())  # the name of a Variable is no value, and joins need it
            yield from _find(
                content, self._values, self._first_words, symbol.end() if symbol else hole.start(), hole.end()
            )
        if kind is Publishing.NAME:
            for part in _KEY_OR_CASE.finditer(content):
                yield from _find(content, self._random, self._random, *part.span())

    def _is_chance(self, value: str) -> bool:
        if self._published is None:
            text = "\n".join(self._written_by_the_author())
            self._published = {text[start:end].lower() for start, end in _find(text, self._values, self._first_words)}
        return value in self._published or value in self._names_in_code()

    def _written_by_the_author(self) -> Iterator[str]:
        for kind in (Publishing.PLAIN, Publishing.MARKDOWN, Publishing.VALUE):
            yield from (_HOLE.sub("\n", content) for content in self._shown[kind])
        yield from (_KEY_OR_CASE.sub("\n", _HOLE.sub("\n", name)) for name in self._shown[Publishing.NAME])


def _strings(values: set[str]) -> Iterator[str]:
    """Each value, and each string inside one, in lower case and from its first word to its last."""
    inside = {content for value in values for _, content, is_key in _STRING.findall(value) if not is_key}
    # Messages rightly repeat dagdocs' own wording.
    for string in set(chain.from_iterable(map(_OWN_WORDING.split, values | inside))):
        trimmed = len(string) < 300 and not _REFERENCE.fullmatch(string) and _FIRST_TO_LAST_WORD.search(string)
        if trimmed and can_be_traced(trimmed[0]):
            yield trimmed[0].lower()


def _find(
    content: str, values: set[str], first_words: set[str], start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    """The runs of whole words that are one of the values. Looking runs up takes no longer for many values."""
    words = list(_WORD.finditer(content, start, len(content) if end is None else end))
    for index, first in enumerate(words):
        if first[0].lower() in first_words:
            for last in words[index : index + _MOST_WORDS]:
                if content[first.start() : last.end()].lower() in values:
                    yield first.start(), last.end()


def is_quoted(sentence: str, start: int, end: int) -> bool:
    """Whether these words are in quotes, part of a path or no plain words at all, and so not the sentence's own."""
    is_plain = sentence[start:end].replace(" ", "").isalpha() and not random_parts(sentence[start:end])
    return not (is_plain and _BEFORE_WORDS.match(sentence, start) and _AFTER_WORDS.match(sentence, end))
