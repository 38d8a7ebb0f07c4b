"""Who owns a file, by the repository's CODEOWNERS, in the syntax of GitHub and of GitLab."""

import posixpath
import re
from functools import cache

from pathspec import GitIgnoreSpec

LOCATIONS = (
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitlab/CODEOWNERS",
)  # the first that exists counts

_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(?=\s|$)")  # GitLab's, which may be followed by default owners
_COMMENT = re.compile(r"(?:^|\s)#.*")
_WORD = re.compile(r"(?:\\.|\S)+")


class CodeOwners:
    def __init__(self, text: str) -> None:
        self._sections: list[list[tuple[str, tuple[str, ...]]]] = [[]]
        defaults: tuple[str, ...] = ()
        for line in text.splitlines():
            line = _COMMENT.sub("", line).strip()
            if section := _SECTION.match(line):
                defaults = _owners(line[section.end() :].split())
                self._sections.append([])
            elif line and not line.startswith("!"):
                pattern, *words = _WORD.findall(line)
                self._sections[-1].append((pattern, _owners(words) or defaults))

    def of(self, file: str) -> tuple[str, ...]:
        """In each section, the last rule that matches decides."""
        found: list[str] = []
        for rules in self._sections:
            found += next((owners for pattern, owners in reversed(rules) if _matches(pattern, file)), ())
        return tuple(dict.fromkeys(found))


def _owners(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if "@" in word)


def _matches(pattern: str, file: str) -> bool:
    spec = _compiled(pattern)
    if not spec.match_file(file):
        return False
    # Unlike in .gitignore, `dags/*` stops at the folders inside.
    return not (pattern.endswith("/*") and spec.match_file(posixpath.dirname(file)))


@cache
def _compiled(pattern: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines([])  # the forges skip such a line too
