"""Keeps the text of installed packages out of a catalog. It is not the repository's to publish."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from dagdocs.model import Catalog, Publishing, is_installed, rewrite
from dagdocs.sources import Sources, read_bytes, text_of

_RUN = 4  # so many words in a row show where a text comes from


def without_installed_text(catalog: Catalog, sources: Sources, opened: Iterable[str]) -> Catalog:
    """Drop each value, and each paragraph of docs, that has words which only an installed file has in that order.

    Going by the text covers every way in which it may arrive: a docstring, a literal, a template or a README.
    """
    if not any(map(is_installed, opened)):
        return catalog
    foreign = [_words_of_file(read_bytes(sources, file)) for file in opened if is_installed(file)]
    own = [_words_of_file(read_bytes(sources, file)) for file in opened if not is_installed(file)]

    @cache
    def is_foreign(text: str, least: int) -> bool:
        words = _words(text)
        if len(words) < least:
            return False
        runs = _runs(words, min(len(words), _RUN))
        return any(any(run in each for each in foreign) and not any(run in each for each in own) for run in runs)

    def docs(text: str) -> str | None:
        return "\n\n".join(part for part in text.split("\n\n") if not is_foreign(part, 1)).strip("\n") or None

    def value(content: Any) -> Any:
        return None if isinstance(content, str) and is_foreign(content, _RUN) else content

    return rewrite(catalog, {Publishing.MARKDOWN: docs, Publishing.VALUE: value})


def _runs(words: list[str], size: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[skip:] for skip in range(size)), strict=False))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"\\[nt]", " ", text))


@lru_cache(1024)
def _words_of_file(content: bytes) -> set[tuple[str, ...]]:
    """Every run of words up to the telling length."""
    words = _words(text_of(content))
    return {run for size in range(1, _RUN + 1) for run in _runs(words, size)}
