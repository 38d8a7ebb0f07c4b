"""The turns of phrase that messages, pages and comments share."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice

_MOST_COMPARED = 300  # beyond this, a hint for each of many findings would take quadratic time


def plural(number: int, word: str, many: str | None = None) -> str:
    if number == 1:
        return f"1 {word}"
    return f"{number:,} {many or word + 's'}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves `DAG` alone."""
    return text[:1].upper() + text[1:]


def listing(names: Sequence[str], most: int = 5, show: Callable[[str], str] = "`{}`".format) -> str:
    """The first names, and how many more there are."""
    rest = len(names) - most
    return ", ".join(map(show, names[:most])) + (f" and {rest:,} more" if rest > 0 else "")


def joined(parts: Sequence[str], word: str = "and") -> str:
    """As in "a, b and c"."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else parts[0]


def first_few(names: Iterable[str], most: int = 5) -> str:
    """As in "`a`, `b` and others". With no count, a finding's message stays the same when names are added."""
    quoted = [f"`{name}`" for name in islice(names, most + 1)]
    if len(quoted) > most:
        quoted[most] = "others"
    return joined(quoted)


def one_line(text: str) -> str:
    """With a space for each line break and control character. Joiners stay, as Persian words and emoji need them."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in text)


def spelled_out(text: str) -> str:
    """With control characters as escapes, so that a terminal shows them and does not obey them."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


class Spelling:
    """Finds the name that was probably meant. Of a dotted name, the last part is enough."""

    def __init__(self, names: Iterable[str], likeness: float = 0.75) -> None:
        self._names = sorted(set(names))
        self._likeness = likeness
        self._by_last_part = {name.rpartition(".")[2].lower(): name for name in reversed(self._names)}

    def hint(self, name: str) -> str | None:
        from difflib import get_close_matches

        meant = self._by_last_part.get(name.rpartition(".")[2].lower()) or self.mistyped(name)
        if meant is None and len(self._names) <= _MOST_COMPARED:
            meant = next(iter(get_close_matches(name, self._names, 1, self._likeness)), None)
        return f"Did you mean `{meant}`?" if meant and meant != name else None

    def mistyped(self, name: str) -> str | None:
        """The name that differs only by one slip of the keyboard, or by letter case and separators."""
        return next(filter(None, map(self._by_slip.get, _slips(name))), None)

    @cached_property
    def _by_slip(self) -> dict[str, str]:
        return {slip: name for name in reversed(self._names) for slip in _slips(name)}


def _slips(name: str) -> list[str]:
    """The bare name, and the same without each letter in turn. Short words stay whole: `us` is no slip for `uk`."""
    name = re.sub(r"[-. ]", "_", name.lower())
    places = (place for word in re.finditer(r"[^\W\d_]{4,}", name) for place in range(*word.span()))
    return [each.replace("_", "") for each in (name, *(name[:place] + name[place + 1 :] for place in places))]
