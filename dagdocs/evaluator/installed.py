"""Decides which installed packages are worth reading, from the text of the first few files that an import would run."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from dagdocs.evaluator.conventions import STANDARD, Conventions
from dagdocs.model import INSTALLED
from dagdocs.sources import Sources

MAX_FILES = 40  # looked at for one import
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([.\w]+)[ \t]+import\b[ \t]*(\([^()]*|.*)|import[ \t]+([.\w]+))", re.M)


def speaks_of_graphs(modules: list[str], sources: Sources, conventions: Conventions) -> bool:
    """Whether one of these installed modules, or one that they import, uses a word of the framework."""
    pending, seen, looked_at = list(modules), set(), 0
    for module in pending:
        parts = module.split(".")
        if any(parts[0] in known for known in (STANDARD, conventions.common, conventions.integrations)):
            continue
        for end in range(len(parts), 0, -1):
            path = posixpath.join(INSTALLED, *parts[:end])
            if path in seen:
                break
            seen.add(path)
            for file, package in ((f"{path}/__init__.py", parts[:end]), (f"{path}.py", parts[: end - 1])):
                if source := sources.read(file):
                    speaks, imported = _survey(source, tuple(package), conventions.vocabulary)
                    looked_at += 1
                    if speaks or looked_at == MAX_FILES:
                        return speaks
                    pending += imported
    return False


@lru_cache(1024)
def _survey(source: bytes, package: tuple[str, ...], words: tuple[str, ...]) -> tuple[bool, list[str]]:
    text = source.decode("utf-8-sig", "replace")
    lowered = text.lower()
    return any(word in lowered for word in words), list(_imported(text, package))


def _imported(text: str, package: tuple[str, ...]) -> Iterator[str]:
    for origin, members, module in _IMPORT.findall(text):
        name = origin.lstrip(".")
        if level := len(origin) - len(name):
            name = ".".join(filter(None, [*package[: len(package) - level + 1], name]))
        if module or name:
            yield module or name
            yield from (f"{name}.{member}" for member in re.findall(r"\b[a-z_]\w*", members))
