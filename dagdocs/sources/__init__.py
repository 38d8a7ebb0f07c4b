"""The only door to the repository's files. Paths are normalised POSIX paths relative to the root, which is ''."""

from dagdocs.sources.protocol import (
    CACHE_FOLDER,
    OUTSIDE,
    UNLISTED,
    Kind,
    Sources,
    digest,
    read_bytes,
    read_text,
    refusal,
    size_refusal,
    text_of,
)
from dagdocs.sources.work_tree import WorkTree

__all__ = [
    "CACHE_FOLDER",
    "OUTSIDE",
    "UNLISTED",
    "Kind",
    "Sources",
    "WorkTree",
    "digest",
    "read_bytes",
    "read_text",
    "refusal",
    "size_refusal",
    "text_of",
]
