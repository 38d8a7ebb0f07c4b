"""Whatever a modelled member is given, evaluation goes on and hands out no object of the host's."""

from random import Random

import pytest

from dagdocs import libraries
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import Unknown
from tests.evaluator.running import evaluate

ARGUMENTS = (
    "None 2 'a' '{}' b'a' [] [1,2] {'a':1} ('a',) unknown unknown[0]+'a' doubtful either Thing Thing() len".split()
)
HEAD = """\
import os, {packages}
class Thing: ...
unknown, result = os.environ["A"], []
doubtful, either = [1] + [n for n in [2] if unknown], "a" if unknown else None
"""


@pytest.mark.parametrize("model", libraries._COVERAGE)
def test_odd_arguments_stop_nothing(tmp_path, model):
    random = Random(model)
    names = [name for name in libraries._members(model) if libraries._MODELS.get(name, model) == model]
    calls = [f"{name}({', '.join(random.choices(ARGUMENTS, k=count))})" for name in names for count in (0, 1, 2)]
    head = HEAD.format(packages=", ".join(sorted({name.partition(".")[0] for name in names})))
    body = "".join(f"try:\n    result.append({call})\nexcept BaseException:\n    pass\n" for call in calls)
    evaluation = evaluate(tmp_path, head + body + "done = True")
    names = evaluation.module.scope.names
    assert (evaluation.error, names["done"]) == (None, True)
    strangers = [v for v in names["result"] if type(v) not in TYPES and not isinstance(v, Object | Unknown)]
    assert [value for value in strangers if not hasattr(value, "__next__")] == []
