import ast
import sys
import warnings
from random import Random
from textwrap import dedent

import pytest

from dagdocs.evaluator.syntax import parse
from tests.evaluator.running import evaluate

GOOD = """\
import os

with DAG(
    "sales",
    tags=["a", "b"],
    default_args={"owner": "data"},
) as dag:  # nightly
    first = Bash(task_id="first", command="ls")
    second = Bash(
        task_id="second",
        command="pwd",
    )
    for name in ("x", "y"):
        first >> Bash(task_id=name)
    first >> second
last = 1
"""
MISTAKES = {
    "no colon after with": (") as dag:", ") as dag"),
    "no colon after for": ('"y"):', '"y")'),
    "no comma at the end of a line": ('"sales",', '"sales"'),
    "no comma after a keyword": ('task_id="second",', 'task_id="second"'),
    "no comma within a line": ('"first", command', '"first" command'),
    "an open call": ('command="ls")', 'command="ls"'),
    "an open call of several lines": ('"pwd",\n    )', '"pwd",\n'),
    "an open header": (") as dag:", " as dag:"),
    "an open list": ('"b"],', '"b",'),
    "an open dict": ('"data"},', '"data",'),
    "a bracket too many": ('command="ls")', 'command="ls"))'),
    "no closing quote": ('"second",', '"second,'),
    "no closing quote, with others after it": ('"first", command', '"first, command'),
    "too much indentation": ("    second = Bash(", "      second = Bash("),
    "too little indentation": ("    second = Bash(", "  second = Bash("),
    "a block that is not indented": ("        first >> Bash", "    first >> Bash"),
    "a tab": ("    second = Bash(", "\tsecond = Bash("),
    "a null byte": ("import os", "import os\0"),
}


def outline(tree):
    return [(node.lineno, ast.dump(node)) for node in ast.walk(tree) if isinstance(node, ast.stmt)]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_slip_is_reported_and_the_file_is_read_as_it_was_meant(name):
    parsed = parse(GOOD.replace(*MISTAKES[name]).encode())
    assert parsed.error is not None
    assert parsed.newer is None
    assert outline(parsed.tree) == outline(ast.parse(GOOD))


@pytest.mark.parametrize(
    "broken",
    [
        "x = = 1",
        "print 'a'",
        "<<<<<<< HEAD",
        "return 1",
        "break",
        "f(a=1, a=2)",
        "def f(a, a):\n    pass",
        "def f():\n    g(a=1, a=2)",
        "x = f(\n    1 +* 2 $,\n)",
        "if x ?? y:\n    pass",
        "x = “a”",
        "x = " + "(" * 300 + ")" * 300,
        "x = f'{a'",
        "nonlocal q",
    ],
)
def test_the_statements_around_a_broken_one_are_read(tmp_path, broken):
    evaluation = evaluate(tmp_path, f"before = 1\n{broken}\nafter = 2\n")
    assert issubclass(evaluation.error.value, SyntaxError)
    assert 2 <= evaluation.error.site.line <= 3
    assert [evaluation.module.scope.names[name] for name in ("before", "after")] == [1, 2]


def test_several_mistakes_are_all_passed():
    source = GOOD.replace('"sales",', '"sales"').replace('"y"):', '"y")')
    assert outline(parse(source.encode()).tree) == outline(ast.parse(GOOD))


def test_a_file_of_nothing_but_mistakes_keeps_its_beginning():
    parsed = parse(b"a = 1\n" + b"$ ? (\n" * 5000)
    assert ast.unparse(parsed.tree.body[0]) == "a = 1"


@pytest.mark.parametrize("source", [b"a = '\xe9'\nb = 1\n", b"# coding: nonsense\nb = 1\n", b"# coding: hex\nb = 1\n"])
def test_bytes_that_do_not_decode_are_an_error(source):
    parsed = parse(source)
    assert parsed.error is not None
    assert ast.unparse(parsed.tree.body[-1]) == "b = 1"


@pytest.mark.parametrize(
    "source",
    ["\ufeffa = 'é'\r\n".encode(), "# coding: latin-1\na = 'é'\n".encode("latin-1"), "a = 'é'\rif a:\r\tpass".encode()],
)
def test_a_file_is_read_however_it_was_saved(source):
    parsed = parse(source)
    assert (parsed.error, parsed.tree.body[0].value.value) == (None, "é")


NEWER = {
    "nested quotes": (
        (3, 12),
        '''d = {"k": 1}\nresult = f"a{d["k"]:>{d["k"] + 1}}{f"{"x"!r}"}{d["k"]=}"''',
        """a 1'x'd["k"]=1""",
    ),
    "a field over several lines": ((3, 12), 'result = (rf"\\d{\n1 +  # one\n1\n}" "!")', "\\d2!"),
    "a backslash in a field": ((3, 12), """result = f"{'\\n'.join('ab')}" """, "a\nb"),
    "type parameters": ((3, 12), "class A[T](list[T]): ...\ndef f[\nT, *U](x: T): return x\nresult = f(A([1]))[0]", 1),
    "a type alias": ((3, 12), "type A[T] = list[\nLater]\nB = A | None\nresult = 1", 1),
    "except without brackets": ((3, 14), "try:\n    {}[1]\nexcept OSError, KeyError:\n    result = 1", 1),
    "a template string": ((3, 14), "a = t'''{1}\n'''\nresult = 1", 1),
}


@pytest.mark.parametrize("name", NEWER)
def test_newer_syntax_is_read_and_is_no_error(tmp_path, name):
    version, source, expected = NEWER[name]
    source += "\nlast = 1\n"
    evaluation, parsed = evaluate(tmp_path, source), parse(dedent(source).encode())
    assert (evaluation.error, evaluation.vm.doubts) == (None, [])
    assert evaluation.module.scope.names["result"] == expected
    assert parsed.tree.body[-1].lineno == source.count("\n")
    remedies = [cause.remedy for _, cause in evaluation.vm.load_risks if "newer" in cause.reason]
    assert len(remedies) == (sys.version_info < version)


def test_a_mistake_beside_newer_syntax_is_the_one_reported():
    assert parse(b'a = f"{"x"}"\nreturn 1\n').error.lineno == 2


def test_a_chain_of_a_thousand_terms_is_read(tmp_path):
    evaluation = evaluate(tmp_path, "result = 1" + " >> 0" * 1000)
    assert (evaluation.error, evaluation.vm.doubts, evaluation.module.scope.names["result"]) == (None, [], 1)


def test_any_damage_gives_a_tree_and_cpythons_verdict():
    random = Random(0)
    for _ in range(100):
        text = list(GOOD)
        for _ in range(random.randint(1, 4)):
            text[random.randrange(len(text))] = random.choice(["", *"()[]{}:,'\"\\\n\t\f #=é"])
        source = "".join(text).encode()
        parsed = parse(source)
        assert isinstance(parsed.tree, ast.Module)
        assert ((parsed.error or parsed.newer) is None) == compiles(source)


def compiles(source):
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(compile(source, "", "exec"))
    except SyntaxError:
        return False
