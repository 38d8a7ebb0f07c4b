"""Keeps the text of installed packages out of a catalog. It is not the repository's to publish."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from dagdocs.model import Catalog, Publishing, is_installed
from dagdocs.publishing import Rewriter, each
from dagdocs.sources import Sources, read_bytes, text_of

_RUN = 4  # so many words in a row show where a text comes from
Run = tuple[str, ...]


def without_installed_text(catalog: Catalog, sources: Sources, opened: Iterable[str]) -> Catalog:
    """Drop each value, and each paragraph of docs, that has words which only an installed file has in that order.

    Going by the text covers every way in which it may arrive: a docstring, a literal, a template or a README.
    """
    contents = {file: read_bytes(sources, file) for file in opened}
    foreign = [_words_of_file(content) for file, content in contents.items() if is_installed(file)]
    own = [_words_of_file(content) for file, content in contents.items() if not is_installed(file)]
    whole_files = {text_of(content).strip() for file, content in contents.items() if is_installed(file)} - {""}

    @cache
    def borrowed(text: str) -> list[Run]:
        words = _words(text)
        return [run for run in _runs(words, min(len(words), _RUN)) if any(run in each for each in foreign)]

    @cache
    def is_foreign(text: str) -> bool:
        return any(all(run not in each for each in own) for run in borrowed(text))

    def docs(text: str) -> str | None:
        paragraphs = text.split("\n\n")
        if not any(map(is_foreign, paragraphs)):
            return text
        # The rest of a library's docs may be in words that the repository uses too, such as `:return:`.
        return "\n\n".join(each for each in paragraphs if not borrowed(each)).strip() or None

    @cache
    def value(content: Any) -> Any:
        if not isinstance(content, str):
            return content
        is_text = len(_words(content)) >= _RUN  # a word or two is a setting, such as the name of a queue
        return None if content.strip() in whole_files or (is_text and is_foreign(content)) else content

    return Rewriter({Publishing.MARKDOWN: each(docs), Publishing.VALUE: each(value)})(catalog)


def _runs(words: list[str], size: int) -> set[Run]:
    return set(zip(*(words[skip:] for skip in range(size)), strict=False))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"\\[nt]", " ", text))


@lru_cache(1024)
def _words_of_file(content: bytes) -> set[Run]:
    """Every run of words up to the telling length."""
    words = _words(text_of(content))
    return {run for size in range(1, _RUN + 1) for run in _runs(words, size)}
