"""The width of text, estimated without fonts so that a picture is the same on every machine."""

import unicodedata
from functools import lru_cache

_EMS = {
    **dict.fromkeys("ijl'|", 0.25),
    **dict.fromkeys(' !"(),-./:;I[]frt{}', 0.34),
    **dict.fromkeys("%@MWmw…", 0.9),
}


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    if character.isupper():
        return 0.71
    return 0.56 if character.isascii() else 0.64


def width(text: str, size: float) -> int:
    return round(sum(map(_ems, text)) * size)


@lru_cache(maxsize=4096)
def fit(text: str, size: float, room: int) -> tuple[str, int]:
    """The text on one line, and its width. What is too long loses its middle, as long names differ at their ends."""
    text = " ".join(text.split())
    whole = width(text, size)
    if whole <= room:
        return text, whole
    keep = min(len(text) // 2, int(room / size * 2))
    while True:
        short = f"{text[:keep]}…{text[len(text) - keep :]}"
        if keep == 0 or width(short, size) <= room:
            return short, width(short, size)
        keep -= 1
