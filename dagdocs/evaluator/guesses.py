"""Finds the guesses on which a file's graphs depend.

An evaluation follows guesses, such as the default of an undeclared Variable, and notes each with `vm.follows`. A trial
evaluates the file again without some of them: the Variable is unknown, the `try` may fail, the set has another order.
If every graph comes out the same, those guesses fed only arguments. If not, smaller trials tell which ones matter.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from typing import Literal, NamedTuple

from dagdocs.evaluator.findings import unresolved
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.limits import MAX_STEPS
from dagdocs.evaluator.machine import Guess
from dagdocs.model import Finding

MAX_TRIALS = 24  # for one file, which together may take as many steps as one evaluation

Aspect = Literal["others", "existence", "graph", "schedule"]
_EFFECTS: dict[Aspect, str] = {
    "others": "The file may define DAGs that are not shown",
    "existence": "The DAG may not exist, or may have another id",
    "graph": "The tasks or their dependencies may differ",
    "schedule": "The schedule may differ",
}


class Shape(NamedTuple):
    """What is compared of one graph."""

    id: str
    line: int  # of the scanned file
    uncertain: bool  # it may not exist
    partial: bool
    parts: Set[Hashable]  # its tasks and edges, each with whether it is certain
    schedule: object
    settings: Set[str | None]  # those that its doubts ask for


class Decision(NamedTuple):
    """A guess on which a graph depends."""

    key: Hashable
    guess: Guess
    dag: str | None
    aspect: Aspect

    def finding(self, file: str) -> Finding:
        return unresolved(file, self.guess.site, self.guess.cause, _EFFECTS[self.aspect], self.dag)


class _Difference(NamedTuple):
    shape: Shape | None  # None for a graph that only the trial has
    aspect: Aspect
    settings: Set[str | None]


def decisions(
    evaluation: Evaluation, shapes: Sequence[Shape], shapes_of: Callable[[Evaluation], Sequence[Shape]]
) -> list[Decision]:
    """`shapes` are those of `evaluation`, and `shapes_of` gives those of a trial."""
    guesses = dict(evaluation.vm.guesses)
    if not guesses or evaluation.error or evaluation.limited:
        return []
    found: list[Decision] = []

    def blame(key: Hashable, differences: Sequence[_Difference]) -> None:
        guess = guesses[key]
        for shape, aspect, _ in differences:
            if not (shape and shape.partial and guess.partial):  # else it has nothing to add
                found.append(Decision(key, guess, shape.id if shape else None, aspect))

    pending, trials, steps = [list(guesses)], 0, MAX_STEPS
    while pending:
        keys = pending.pop()
        trial = evaluation.without(set(keys))
        differences = list(_differences(shapes, shapes_of(trial)))
        trials, steps = trials + 1, steps - (MAX_STEPS - trial.vm.steps)
        if not differences:
            continue
        named = [key for key in keys if any(key in each.settings for each in differences)]
        if len(keys) == 1 or trials >= MAX_TRIALS or steps <= 0:
            for key in named or keys:
                blame(key, differences)
        elif named:
            for key in named:
                blame(key, [each for each in differences if key in each.settings])
            if others := [key for key in keys if key not in named]:
                pending.append(others)
        else:
            pending += [keys[len(keys) // 2 :], keys[: len(keys) // 2]]
    return list(dict.fromkeys(found))


def _differences(shapes: Sequence[Shape], tried: Sequence[Shape]) -> Iterator[_Difference]:
    ids = {shape.id for shape in shapes}
    new = {other.line: other for other in tried if other.id not in ids}
    namesakes: dict[str, list[Shape]] = {}
    for other in tried:
        namesakes.setdefault(other.id, []).append(other)
    for shape in shapes:
        if shape.id not in namesakes:
            renamed = new.get(shape.line)
            yield _Difference(shape, "existence", renamed.settings if renamed else set())
            continue
        aspects = [_aspect(shape, other) for other in namesakes[shape.id]]
        if None not in aspects and aspects[0]:
            yield _Difference(shape, aspects[0], namesakes[shape.id][0].settings)
    # A graph that is made where one was already shown as uncertain, or lost its id, is no news.
    explained = {shape.line for shape in shapes if shape.uncertain or shape.id not in namesakes}
    for line, other in new.items():
        if line not in explained:
            yield _Difference(None, "others", other.settings)


def _aspect(shape: Shape, other: Shape) -> Aspect | None:
    if other.uncertain and not shape.uncertain:
        return "existence"
    if other.parts != shape.parts or (other.partial and not shape.partial):
        return "graph"
    return "schedule" if other.schedule != shape.schedule else None
