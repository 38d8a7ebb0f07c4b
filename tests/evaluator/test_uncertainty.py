from textwrap import dedent

import pytest

from dagdocs.evaluator import branches
from dagdocs.evaluator.guesses import Shape, decisions
from tests.evaluator.running import evaluate, shown, value_of

HEAD = """\
import copy, dataclasses, functools, itertools, os, string, yaml
flag, table, tables = os.environ["FLAG"], os.environ["TABLE"], os.environ["TABLES"].split()
"""
CASES = {
    "both arms": ("result = 1\nif flag:\n    result = 2", "<2|1>"),
    "a default for a list with unknown items": ("result = tuple(x for x in tables if x) or None", "<[…*]|None>"),
    "arms that agree": ("result = 1 if flag else 1", "1"),
    "an arm that raises": ("if flag:\n    raise ValueError\nelse:\n    result = 1", "1"),
    "the same condition again": ("result = (1 if flag else 2) if flag else 3", "<1|3>"),
    "operations on each option": ("result = ('a' if flag else 'b').upper() + '!'", "<'A!'|'B!'>"),
    "a guarded return": ("def f():\n    if flag:\n        return 1\n    return 2\nresult = f()", "<1|2>"),
    "after a guarded return": (
        "result = []\ndef f():\n    if flag:\n        return\n    result.append(1)\nf()\nresult.append(2)",
        "[1?, 2]",
    ),
    "an error after a guarded return": (
        "def f():\n    if flag:\n        return 1\n    raise ValueError\nresult = f()",
        "1",
    ),
    "an error after a guarded break": (
        "for result in [1]:\n    if flag:\n        break\nelse:\n    raise ValueError",
        "1",
    ),
    "an error after a guarded continue": (
        "for result in [1]:\n    if flag:\n        continue\n    raise ValueError",
        "1",
    ),
    "a break from an inner loop's else": (
        "result = []\nfor n in (1, 2):\n    for _ in (): pass\n    else:\n        if flag: break\n    result.append(n)",
        "[1?, 2?]",
    ),
    "after a guarded raise that is caught": (
        "result = []\ntry:\n    assert flag\n    result.append(1)\nexcept AssertionError:\n    pass",
        "[1?]",
    ),
    "after a guarded raise that is passed on": (
        "result = []\ntry:\n    assert flag\n    result.append(1)\nexcept AssertionError:\n    raise",
        "[1]",
    ),
    "an attribute that hides the class's": (
        "class A:\n    n = 1\na = A()\nif flag:\n    a.n = 2\nresult = a.n",
        "<2|1>",
    ),
    "a counter in a filtered unknown loop": ("result = 0\nfor _ in [t for t in tables if flag]:\n    result += 1", "…"),
    "finally after a guarded exit": (
        "result = []\nfor n in [1]:\n    try:\n        if flag: break\n    finally:\n"
        "        result += [n]\n    result += [2]",
        "[1, 2?]",
    ),
    "a guarded break": ("result = []\nfor n in (1, 2):\n    result.append(n)\n    if flag:\n        break", "[1, 2?]"),
    "a guarded continue": (
        "result = []\nfor n in (1, 2):\n    if n == 1 and flag:\n        continue\n    result.append(n)",
        "[1?, 2]",
    ),
    "deleting what may be an unknown key": ("result = {table: 1}\ndel result['a']", "{…: 1?}"),
    "a guarded entry": ("result = {'a': 1}\nif flag:\n    result.update(a=2, b=3)", "{'a': <2|1>, 'b': 3?}"),
    "a guarded entry with a default": ("d = {}\nif flag:\n    d['a'] = 1\nresult = d.get('a', 0)", "<1|0>"),
    "the length of a doubtful list": ("result = len([n for n in (1, 2) if flag])", "…"),
    "an unknown loop": ("result = ['start'] + [f'load_{name}' for name in tables]", "['start', 'load_{name}'*]"),
    "a counter in an unknown loop": ("result = 0\nfor _ in tables:\n    result += 1", "…"),
    "holes": (
        "result = ['a_' + table, '%s_b' % table, '{}_c'.format(table), '_'.join(['d', table])]",
        "['a_{table}', '{table}_b', '{table}_c', 'd_{table}']",
    ),
    "holes in libraries": (
        "result = os.path.join('a', table), string.Template('b_$t').substitute(t=table)",
        "['a/{table}', 'b_{table}']",
    ),
    "a guarded yield": ("def f():\n    yield 1\n    if flag:\n        yield 2\nresult = list(f())", "[1, 2?]"),
    "a chain": ("result = list(itertools.chain([1], tables))", "[1, …*]"),
    "a product": ("result = list(itertools.product([1], tables))", "[[1, …]*]"),
    "a copy": ("result = copy.deepcopy([[n for n in [1] if flag], table])", "[[1?], …]"),
    "a reduction": ("result = functools.reduce(max, [n for n in [5] if flag], 1)", "<1|5>"),
    "a record's other fields": (
        "@dataclasses.dataclass\nclass Job:\n    name: str\n    size: int = 1\nresult = dataclasses.asdict(Job(table))",
        "{'name': …, 'size': 1}",
    ),
    "a model's other fields": (
        "from pydantic import BaseModel\nclass Job(BaseModel):\n    name: str\n    size: int\n"
        "result = Job(name=table, size='1').dict()",
        "{'name': …, 'size': 1}",
    ),
    "a template that does not use the unknown": (
        "from jinja2 import Template\n"
        "result = [Template(t).render(a=1, b=table) for t in ('{{ a }}', '{{ b is none }}')]",
        "['1', …]",
    ),
    "a YAML tag": ("result = yaml.safe_load('a: !secret x\\nb: 1')", "{'a': …, 'b': 1}"),
    "a guarded write to the environment": (
        "if flag:\n    os.environ['A'] = 'x'\nresult = os.getenv('A', 'y')",
        "<'x'|'y'>",
    ),
    "a variable that may be unset": ("result = 'A' in os.environ, os.getenv('A') is None", "[…, …]"),
    "a handler for an unset variable": (
        "try:\n    os.environ['A']\n    result = 1\nexcept KeyError:\n    result = 2",
        "<1|2>",
    ),
    "a default": ("result = os.getenv('A', 'dev'), os.environ.get('B') or 'dev'", "['dev', 'dev']"),
    "a default that only stands for unset": ("result = os.getenv('A', '')\nif not result:\n    raise ValueError", "…"),
    "chance": ("import random, uuid\nresult = random.random(), str(uuid.uuid4().hex) == ''", "[…, …]"),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_known_is_kept_and_the_rest_is_marked(tmp_path, name):
    source, expected = CASES[name]
    assert shown(value_of(tmp_path, HEAD + source)) == expected


def test_an_unknown_names_its_line_and_the_setting_that_resolves_it(tmp_path):
    source = "import os\n\nname = os.environ['NAME']\nresult = name.upper()"
    cause = value_of(tmp_path, source).cause
    assert (cause.place.line, cause.setting) == (3, "env.NAME")
    assert value_of(tmp_path, source, env={"NAME": "a"}) == "A"


def test_a_default_is_noted_as_an_assumption(tmp_path):
    (assumption,) = evaluate(tmp_path, "import os\nos.getenv('STAGE', 'dev')").vm.assumptions
    assert "`STAGE`" in assumption


@pytest.mark.parametrize(
    "source", ["exec(table)", "import importlib\nimportlib.import_module(table)", "os.chdir(table)"]
)
def test_code_that_cannot_be_followed_leaves_a_gap(tmp_path, source):
    evaluation = evaluate(tmp_path, HEAD + source)
    assert (evaluation.error, len(evaluation.vm.doubts)) == (None, 1)


MODEL_FAULTS = ["from pydantic import BaseModel\nclass A(BaseModel):\n    n: int\nA(n='x')", "open('absent.json')"]


@pytest.mark.parametrize("source", MODEL_FAULTS)
def test_a_failure_that_a_deployment_might_not_have_is_reported_but_is_no_error(tmp_path, source):
    evaluation = evaluate(tmp_path, source)
    assert evaluation.error is None
    assert evaluation.vm.doubts + evaluation.vm.load_risks


def test_the_worked_example_gives_what_it_says(tmp_path):
    example = dedent(branches.__doc__.split("\n\n")[2])
    assert shown(value_of(tmp_path, f"import os\n{example}\nresult = tables()")) == "['orders', 'refunds'?]"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("result = os.environ['STAGE']", "env"),
        ("from company import thing as result", "unseen"),
        ("from boto3 import client as result", "unmodelled"),
        ("result = open('/mnt/conf/a.txt').read()", "outside"),
        ("result = open('dags/gone.txt').read()", "absent"),
        ("result = open('dags/.env').read()", "withheld"),
        ("import datetime\nresult = datetime.datetime.now()", "clock"),
        ("import random\nresult = random.random()", "runtime"),
    ],
)
def test_a_cause_has_a_kind(tmp_path, source, kind):
    assert value_of(tmp_path, f"import os\n{source}", {"dags/.env": "A=1"}).cause.kind == kind


@pytest.mark.parametrize(
    ("partial", "other_partial", "blamed", "evaluations"),
    [(False, True, 4, 8), (True, False, 0, 2), (True, True, 0, 1)],
)
def test_unlikely_guesses_cost_few_trials_in_a_partial_graph(tmp_path, partial, other_partial, blamed, evaluations):
    evaluation = evaluate(tmp_path, "result = []\n" + "result += [name for name in {'a', 'b'}]\n" * 4)
    compared = []

    def shapes_of(each):
        compared.append(each)
        parts = set(enumerate(each.module.scope.names["result"]))
        graphs = [("a", partial, parts), ("other", other_partial, set())]
        return [Shape(id, 1, False, is_partial, own, None, False, frozenset(), None) for id, is_partial, own in graphs]

    found = decisions(evaluation, shapes_of)
    assert (len(found), len(compared)) == (blamed, evaluations)
