"""Generated programs. Set DAGDOCS_PROGRAMS to try more of them than the suite does."""

import os
from random import Random
from unittest import mock

import pytest

from tests.evaluator.programs import WORLDS, allows, program
from tests.evaluator.running import cpython, evaluate

SEEDS = range(int(os.environ.get("DAGDOCS_PROGRAMS", "150")))
FAILS = object()


def actual(source, world):
    with mock.patch.dict(os.environ, world):
        try:
            return cpython(source)
        except Exception:
            return FAILS


def wrong_when_known(root, source, world):
    evaluation = evaluate(root, source, env=world)
    result = FAILS if evaluation.error else evaluation.module.scope.names["result"]
    return result != actual(source, world) or (result is not FAILS and bool(evaluation.vm.doubts))


def wrong_when_unknown(root, source):
    """A world in which the file fails says nothing, unless the evaluator is sure that it fails in all."""
    source = source.replace("Caught = Exception", "Caught = Stop")  # operations on unknowns are taken to succeed
    evaluation = evaluate(root, source)
    results = [result for world in WORLDS if (result := actual(source, world)) is not FAILS]
    if evaluation.error:
        return bool(results)
    claim = evaluation.module.scope.names.get("result")
    return not evaluation.vm.doubts and not all(allows(claim, result) for result in results)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_with_known_inputs_the_result_is_cpythons(tmp_path):
    for seed in SEEDS:
        source = program(Random(seed))
        assert not wrong_when_known(tmp_path, source, WORLDS[seed % len(WORLDS)]), source


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_with_unknown_inputs_what_is_claimed_holds_for_all_their_values(tmp_path):
    for seed in SEEDS:
        source = program(Random(seed))
        assert not wrong_when_unknown(tmp_path, source), source
