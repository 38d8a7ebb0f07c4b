"""Finds the guesses on which a file's graphs depend.

An evaluation follows guesses, such as the default of an undeclared Variable, and notes each with `vm.follows`. A trial
evaluates the file again without some of them: the Variable is unknown, the `try` may fail, the set has another order.
If every graph comes out the same, those guesses fed only arguments. If not, smaller trials tell which ones matter.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dagdocs.evaluator.findings import distinct, unresolved, with_remedy
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import Guess
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Unknown
from dagdocs.model import UNRESOLVED, Catalog, Dag, Finding, Status

# For one file. Past these, every guess that has not been cleared is reported.
MAX_TRIALS = 24
MAX_EXTRA_STEPS = 1_000_000  # beyond those of one evaluation

Aspect = Literal["others", "existence", "graph", "schedule", "refusal"]
_EFFECTS: dict[Aspect, str] = {
    "others": "The file may define DAGs that are not shown",
    "existence": "The DAG may not exist, or may have another id",
    "graph": "The tasks or their dependencies may differ",
    "schedule": "The schedule may differ",
    "refusal": "The file may not load",
}


class Shape(NamedTuple):
    """What is compared of one graph."""

    id: str
    line: int  # of the scanned file
    uncertain: bool  # it may not exist
    partial: bool
    parts: Set[Hashable]  # its tasks and edges, each with whether it is certain
    schedule: object
    refused: bool  # the framework would refuse the graph
    settings: frozenset[str | None]  # those that its doubts ask for
    schedule_setting: str | None  # the one that would make its schedule known
    unknown_arguments: Set[str] = frozenset()  # of its tasks, by name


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
    settings: frozenset[str | None]

    @property
    def is_within_partial(self) -> bool:
        """Then an unlikely guess adds nothing to what is said of the graph."""
        return self.shape is not None and self.shape.partial and self.aspect != "refusal"


def decisions(evaluation: Evaluation, shapes_of: Callable[[Evaluation], Sequence[Shape]]) -> list[Decision]:
    guesses = dict(evaluation.vm.guesses)
    if not guesses or evaluation.error or evaluation.limited:
        return []
    shapes = shapes_of(evaluation)
    found: list[Decision] = []

    def blame(key: Hashable, differences: Sequence[_Difference]) -> None:
        guess = guesses[key]
        for each in differences:
            if not (guess.partial and each.is_within_partial):
                found.append(Decision(key, guess, each.shape.id if each.shape else None, each.aspect))

    if shapes and all(shape.partial and not shape.refused for shape in shapes):
        # An unlikely guess can only make a graph partial, and a trial of nested loops is slow.
        guesses = {key: guess for key, guess in guesses.items() if not guess.partial}
    pending, trials, steps = [list(guesses)] if guesses else [], 0, evaluation.steps + MAX_EXTRA_STEPS
    while pending:
        keys = pending.pop()
        trial = evaluation.without(set(keys), max(steps, 0))
        tried = shapes_of(trial)
        if not trials:
            evaluation.vm.guessed_names = _unknown_names(trial, tried) - _unknown_names(evaluation, shapes)
        differences = list(_differences(shapes, tried))
        trials, steps = trials + 1, steps - trial.steps
        if not differences:
            continue
        # A default that is not followed is an unknown, whose doubts name it. That saves further trials.
        named = [key for key in keys if any(key in each.settings for each in differences)]
        likely = [key for key in keys if not guesses[key].partial]
        if len(keys) == 1 or trials >= MAX_TRIALS or steps <= 0:
            for key in named or keys:
                blame(key, differences)
        elif likely != keys and all(each.is_within_partial for each in differences):
            pending += [likely] if likely else []
        elif all(each.settings.intersection(named) for each in differences):
            for key in named:
                blame(key, [each for each in differences if key in each.settings])
            if others := [key for key in keys if key not in named]:
                pending.append(others)
        elif 0 < len(named) < len(keys):
            pending += [[key for key in keys if key not in named], named]
        else:
            pending += [keys[len(keys) // 2 :], keys[: len(keys) // 2]]
    return list(dict.fromkeys(found))


def _unknown_names(evaluation: Evaluation, shapes: Sequence[Shape]) -> frozenset[str]:
    """Those of the globals and the tasks' arguments whose values are not known."""
    modules = (each for each in (evaluation.module, *evaluation.vm.importer.modules.values()) if type(each) is Module)
    found = (name for module in modules for name, value in module.scope.names.items() if isinstance(value, Unknown))
    return frozenset(found).union(*(shape.unknown_arguments for shape in shapes))


def _differences(shapes: Sequence[Shape], tried: Sequence[Shape]) -> Iterator[_Difference]:
    ids = {shape.id for shape in shapes}
    new = {other.line: other for other in tried if other.id not in ids}
    namesakes: dict[str, list[Shape]] = {}
    for other in tried:
        namesakes.setdefault(other.id, []).append(other)
    for shape in shapes:
        if shape.id not in namesakes:
            renamed = new.get(shape.line)
            yield _Difference(shape, "existence", renamed.settings if renamed else frozenset())
            continue
        other = min(namesakes[shape.id], key=lambda other: len(_aspects(shape, other)))
        for aspect in _aspects(shape, other):
            settings = frozenset([other.schedule_setting]) if aspect == "schedule" else other.settings
            yield _Difference(shape, aspect, settings)
    # A graph that is made where one was already shown as uncertain, or lost its id, is no news.
    explained = {shape.line for shape in shapes if shape.uncertain or shape.id not in namesakes}
    for line, other in new.items():
        if line not in explained:
            yield _Difference(None, "others", other.settings)


def _aspects(shape: Shape, other: Shape) -> list[Aspect]:
    may_vanish = other.uncertain and not shape.uncertain
    differs: dict[Aspect, bool] = {
        "existence": may_vanish,
        "graph": other.parts != shape.parts or (other.partial and not shape.partial and not may_vanish),
        "schedule": other.schedule != shape.schedule,
        "refusal": shape.refused and not other.refused,
    }
    return [aspect for aspect, found in differs.items() if found]


def marked(catalog: Catalog, file: str, found: Sequence[Decision], last_resort: str) -> Catalog:
    """The catalog of one file, with a finding for each decision, and with no error that rests on one."""
    if not found:
        return catalog
    by_dag: dict[str | None, list[Decision]] = {}
    for decision in found:
        by_dag.setdefault(decision.dag, []).append(decision)
    findings = [_softened(each, by_dag.get(each.dag, [])) for each in catalog.findings]
    findings += [decision.finding(file) for decision in found if decision.aspect != "refusal"]
    refused = {each.dag for each in findings if each.is_load_failure}
    doubted = {each.dag for each in catalog.findings if each.is_doubt}
    dags = [_marked_dag(dag, by_dag.get(dag.id, []), dag.id in refused, dag.id in doubted) for dag in catalog.dags]
    return replace(catalog, dags=tuple(dags), findings=tuple(distinct(with_remedy(findings, last_resort))))


def _softened(finding: Finding, found: Sequence[Decision]) -> Finding:
    """A refusal that rests on a guess is only a doubt."""
    aspect = "schedule" if finding.rule == "invalid-schedule" else "refusal"
    cause = next((each.guess.cause for each in found if each.aspect in (aspect, "existence")), None)
    if cause is None or not finding.is_load_failure:
        return finding
    message = f"{_EFFECTS['refusal']}: {cause.reason}. {finding.message}"
    return replace(finding, rule=UNRESOLVED, level="info", message=message, remedy=cause.remedy, setting=cause.setting)


def _marked_dag(dag: Dag, found: Sequence[Decision], is_refused: bool, is_doubted: bool) -> Dag:
    if not found or is_refused:
        return dag
    was_partial = dag.status == "partial" or (dag.status == "failed" and is_doubted)
    status: Status = "partial" if was_partial or any(each.guess.partial for each in found) else "complete"
    return replace(dag, status=status, uncertain=dag.uncertain or any(each.aspect == "existence" for each in found))
