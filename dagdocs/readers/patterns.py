"""How the patterns of `exclude` and `exclude_tags` match files, and names that may have holes."""

import glob
import posixpath
import re
import unicodedata
from fnmatch import fnmatchcase

_HOLE = re.compile(r"\{+[^{}]*\}+|\*\*\*")  # a masked secret is unknown here too
_TOKEN = re.compile(r"\[!?.[^\]]*\]|.", re.DOTALL)  # of a pattern: a set, a wildcard or a character
_EXTENSIONS = (".py", ".zip", ".yml", ".yaml")


def fold(text: str) -> str:
    """The text without the differences that nobody means: case, the encoding of accents, outer spaces."""
    return unicodedata.normalize("NFC", text).casefold().strip()


def known_part(name: str) -> str:
    return _HOLE.sub("", name)


class Pattern:
    def __init__(self, written: str) -> None:
        self.written = written
        self.has_wildcard = glob.has_magic(written)
        self._text = fold(written).replace("\\", "/")
        self.is_path = "/" in self._text or self._text.endswith(_EXTENSIONS)
        self._path = posixpath.normpath(self._text).strip("/").replace("**/", "*")

    def matches(self, name: str) -> bool:
        return fold(name) == fold(self.written) or fnmatchcase(fold(name), self._text)

    def matches_file(self, file: str) -> bool:
        """A path names a file or a folder, from the root or from any folder on the way."""
        path = f"/{fold(file)}/"
        return self.is_path and (f"/{self._path}/" in path or fnmatchcase(path, f"*/{self._path}/*"))

    def may_match(self, name: str) -> bool:
        """Whether the name has holes, and some filling of them matches."""
        pieces = _HOLE.split(fold(name))
        if len(pieces) == 1:
            return False
        if not self.has_wildcard:
            return fnmatchcase(self._text, "*".join(map(glob.escape, pieces)))
        # A hole can supply the pattern's middle, so only the two ends can rule a match out.
        tokens = _TOKEN.findall(self._text)
        return _begins_alike(pieces[0], tokens) and _begins_alike(pieces[-1][::-1], tokens[::-1])


def _begins_alike(text: str, tokens: list[str]) -> bool:
    for character, token in zip(text, tokens, strict=False):
        if token == "*":
            return True
        if not fnmatchcase(character, token):
            return False
    return len(text) <= len(tokens)
