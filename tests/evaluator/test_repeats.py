"""Work that would only repeat itself is left out, and nothing else is."""

import pytest

from tests.evaluator.running import evaluate, shown, value_of

HEAD = """\
import logging, os, re
from datetime import timedelta
logger, seen, unit = logging.getLogger(), [], "hours"
def parse(text):
    for part in text.split(":"):
        if not (found := re.match(r"(\\d+)h", part)):
            logger.error(f"{part} is no time")
            return None
        if found[1] == "0":
            return unit
    return timedelta(hours=int(found[1]))
def note(text):
    seen.append(1)
def count(text):
    global unit
    unit += "!"
def wrap(text):
    return []
limit, flag = os.environ["LIMIT"], os.environ["FLAG"]
"""


def test_a_computation_with_the_same_undeclared_setting_is_made_once(tmp_path):
    def steps(calls):
        return evaluate(tmp_path, f"{HEAD}if flag:\n    for _ in range({calls}):\n        result = parse(limit)").steps

    assert steps(101) - steps(1) == 100


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("result = parse(limit), parse(limit)", "[<None|'hours'|…>, <None|'hours'|…>]"),
        ("first = parse(limit); unit = 'days'; result = first, parse(limit)", "[<None|'hours'|…>, <None|'days'|…>]"),
        ("note(limit); note(limit); result = len(seen)", "2"),
        ("count(limit); count(limit); result = unit", "'hours!!'"),
        ("wrap(limit).append(1); result = wrap(limit)", "[]"),
    ],
)
def test_a_repeated_call_gives_and_does_what_it_would(tmp_path, calls, expected):
    assert shown(value_of(tmp_path, f"{HEAD}if flag:\n    {calls}")) == expected


def test_a_paging_loop_costs_the_same_whatever_its_bound(tmp_path):
    def run(bound):
        loop = f"for _ in range({bound}):\n    result.append(1)\n    if os.environ['PAGE'] == 'last':\n        break"
        evaluation = evaluate(tmp_path, f"import os\nresult = []\n{loop}")
        return evaluation.steps, shown(evaluation.module.scope.names["result"])

    assert run(10) == run(1000)
    assert run(1000)[1] == "[1, 1?, 1?, 1?, 1*]"


def test_a_loop_that_uses_its_counter_takes_every_turn(tmp_path):
    loop = "for page in range(6):\n    result.append(page)\n    if os.environ['PAGE'] == 'last':\n        break"
    assert shown(value_of(tmp_path, f"import os\nresult = []\n{loop}")) == "[0, 1?, 2?, 3?, 4?, 5?]"
