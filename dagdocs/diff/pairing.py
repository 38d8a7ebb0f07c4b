"""Finds which old thing became which new one, by ever looser signatures and without comparing all pairs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher
from typing import Generic, TypeVar

T = TypeVar("T")


class Pairing(Generic[T]):
    """`old` and `new` hold what has no partner yet."""

    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        self.old = list(old)
        self.new = list(new)
        self.pairs: list[tuple[T, T]] = []

    def match(self, signature: Callable[[T], Hashable]) -> None:
        """Pair things with the same signature, in order."""
        self._take([pair for old, new in self._alike(signature, signature) for pair in zip(old, new, strict=False)])

    def guess(
        self,
        signature: Callable[[T], Hashable],
        new_signature: Callable[[T], Hashable] | None = None,
        *,
        check: Callable[[T, T], bool] = lambda old, new: True,
    ) -> None:
        """Pair things that are alone on their side with the same signature."""
        alike = self._alike(signature, new_signature or signature)
        self._take([(old[0], new[0]) for old, new in alike if len(old) == len(new) == 1 and check(old[0], new[0])])

    def _alike(
        self, old_signature: Callable[[T], Hashable], new_signature: Callable[[T], Hashable]
    ) -> list[tuple[list[T], list[T]]]:
        if not (self.old and self.new):
            return []
        sides: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
        for thing in self.old:
            sides[old_signature(thing)][0].append(thing)
        for thing in self.new:
            sides[new_signature(thing)][1].append(thing)
        return list(sides.values())

    def _take(self, pairs: list[tuple[T, T]]) -> None:
        self.pairs += pairs
        old, new = {id(pair[0]) for pair in pairs}, {id(pair[1]) for pair in pairs}
        self.old = [thing for thing in self.old if id(thing) not in old]
        self.new = [thing for thing in self.new if id(thing) not in new]


def similar(old: str, new: str) -> bool:
    """Whether one name looks like an edit of the other."""
    return SequenceMatcher(None, old, new).ratio() >= 0.6
