"""The reasons why a task may read or write more than is listed."""

from dagdocs.model import Gap, GapKind, Place


class Gaps:
    """Each reason counts once, where it was first met."""

    def __init__(self, place: Place | None) -> None:
        """`place` is the task's."""
        self._place = place
        self._found: dict[tuple[GapKind, str], Gap] = {}

    def add(self, kind: GapKind, reason: str, place: Place | None = None) -> None:
        if (kind, reason) not in self._found:
            self._found[kind, reason] = Gap(kind, reason, place or self._place)

    def drop(self, *kinds: GapKind) -> None:
        self._found = {key: gap for key, gap in self._found.items() if gap.kind not in kinds}

    def listed(self) -> tuple[Gap, ...]:
        return tuple(self._found.values())
