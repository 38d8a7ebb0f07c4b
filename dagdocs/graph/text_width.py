"""The width of text, estimated without fonts so that a picture is the same on every machine."""

import unicodedata
from bisect import bisect
from functools import lru_cache


class _Ems(dict[str, float]):
    def __missing__(self, character: str) -> float:
        if unicodedata.combining(character):
            ems = 0.0
        elif unicodedata.east_asian_width(character) in "WF":
            ems = 1.05
        elif character.isupper():
            ems = 0.71
        else:
            ems = 0.56 if character.isascii() else 0.64
        self[character] = ems
        return ems


_EMS = _Ems(dict.fromkeys("ijl'|", 0.25) | dict.fromkeys(' !"(),-./:;I[]frt{}', 0.34) | dict.fromkeys("%@MWmw…", 0.9))


def width(text: str, size: float) -> int:
    return round(sum(map(_EMS.__getitem__, text)) * size)


@lru_cache(maxsize=4096)
def fit(text: str, size: float, room: int) -> tuple[str, int]:
    """The text on one line, and its width. What is too long loses its middle, as long names differ at their ends."""
    text = " ".join(text.split())
    whole = width(text, size)
    if whole <= room:
        return text, whole

    def shortened(keep: int) -> str:
        return f"{text[:keep]}…{text[len(text) - keep :]}"

    most = min(len(text) // 2, int(room / size * 2))
    short = shortened(bisect(range(1, most + 1), room, key=lambda keep: width(shortened(keep), size)))
    return short, width(short, size)
