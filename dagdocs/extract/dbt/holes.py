"""Values that only a deployment knows, in real Jinja: a template is rendered once for each way that they could fall."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from dagdocs.evaluator.limits import MAX_TEXT, Limit, check_size, timed

T = TypeVar("T")

MAX_WAYS = 64
# Characters for private use, so that a hole is still recognised after Jinja has joined it to other text.
_OPEN, _CLOSE = "\ue000", "\ue001"
_HOLE = re.compile(f"{_OPEN}(.*?){_CLOSE}")


class Question(NamedTuple):
    label: str  # of the unknown that it is about, such as `target.name`
    detail: str
    has_default: bool = False  # "no" is the likely answer: the code gives a default for that case


class _Way:
    """One rendering. A question gets the answer "no" unless it is among those to be affirmed."""

    def __init__(self, affirmed: tuple[Question, ...], denied: frozenset[Question]) -> None:
        self.affirmed, self.denied = affirmed, denied
        self.asked: dict[Question, None] = {}


_way: ContextVar[_Way] = ContextVar("way")


def ask(question: Question) -> bool:
    way = _way.get()
    way.asked[question] = None
    return question in way.affirmed


def explore(render: Callable[[], T]) -> Iterator[tuple[tuple[Question, ...], T]]:
    """Each result, with the questions that were affirmed for it: the fewest first. May raise `Limit`."""
    waiting = deque([_Way((), frozenset())])
    for _ in range(MAX_WAYS):
        way = waiting.popleft()
        token = _way.set(way)
        try:
            result = timed(render)()
        finally:
            _way.reset(token)
        yield way.affirmed, result
        new = [question for question in way.asked if question not in way.affirmed and question not in way.denied]
        waiting += [_Way((*way.affirmed, each), way.denied.union(new[:index])) for index, each in enumerate(new)]
        if not waiting:
            return
    raise Limit(f"unknown values let it be rendered in more than {MAX_WAYS} ways")


class Hole(str):
    """An unknown value, or a text with one in it. Whatever is made from it is a hole too."""

    _steps: str  # how it was made, so that the same question gets the same answer

    def __new__(cls, text: str, steps: str = "") -> Hole:
        hole = super().__new__(cls, text)
        hole._steps = steps
        return hole

    def derived(self, step: object) -> Hole:
        return Hole(str.__str__(self), f"{self._steps} {step!r}")

    def asked(self, detail: object) -> bool:
        return ask(Question(label_in(self) or "", f"{str.__str__(self)}{self._steps} {detail!r}"))

    def __bool__(self) -> bool:
        return self.asked("true")

    def __eq__(self, other: object) -> bool:
        return self is other or self.asked(("==", other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: object) -> bool:
        return self.asked(("<", other))

    def __gt__(self, other: object) -> bool:
        return self.asked((">", other))

    def __ge__(self, other: object) -> bool:
        return not self < other

    def __le__(self, other: object) -> bool:
        return not self > other

    def __contains__(self, other: object) -> bool:
        return self.asked(("in", other))

    def __getitem__(self, key: object) -> Hole:
        return self.derived(key)

    def __iter__(self) -> Iterator[Any]:
        """No item, or one that stands for all."""
        if self:
            yield (self[0], self[1]) if "'items'" in self._steps else self[0]

    def __len__(self) -> int:
        return 1 if self else 0

    def __call__(self, *args: object, **kwargs: object) -> Hole:
        return self.derived(args)

    def __neg__(self) -> Hole:
        return self.derived("-")

    __hash__ = str.__hash__


def hole(label: str) -> Hole:
    return Hole(f"{_OPEN}{label}{_CLOSE}")


def with_holes(text: str) -> Any:
    """A text in which `{name}` is unknown, as the rest of dagdocs writes it."""
    return marked(re.sub(r"\{([^{}]*)\}", rf"{_OPEN}\1{_CLOSE}", text))


def marked(value: Any) -> Any:
    """Every value that a template makes passes through here."""
    if type(value) in (str, list):
        check_size(len(value), MAX_TEXT, "characters or items")
    return Hole(value) if type(value) is str and _OPEN in value else value


def label_in(value: Any) -> str | None:
    """The label of the first hole anywhere in a value."""
    if isinstance(value, str):
        found = _HOLE.search(value)
        return found[1] if found else None
    if isinstance(value, dict):
        value = list(value.values())
    return next(filter(None, map(label_in, value)), None) if isinstance(value, list | tuple) else None


def plain(value: Any) -> Any:
    """Data that asks no questions, with its holes still recognisable."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else plain(str(value))


def shown(value: Any) -> Any:
    """Plain data with each hole as `{label}`."""
    if isinstance(value, dict):
        return {key: shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shown(item) for item in value]
    return _HOLE.sub(r"{\1}", value) if isinstance(value, str) else value
