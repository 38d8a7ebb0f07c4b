import ast
from textwrap import dedent

import pytest

from dagdocs.extract.code import fingerprint, summarise

CONSTANTS = {"SLOW": "slow", "BOTH": ["a", "b"], "ids.FAST": "fast"}


def parse(source):
    node = ast.parse(dedent(source)).body[0]
    return node.value if isinstance(node, ast.Expr) else node


def summary(body):
    return summarise(parse(f"def f(x, ti):\n    {body}"), lambda node: CONSTANTS.get(ast.unparse(node)))


def test_a_digest_ignores_all_but_behaviour():
    plain = parse("def f(x):\n    return g(x, 'a', 16)")
    dressed = parse('\n\n@task\ndef other(\n  x,\n):\n  """Doc."""\n  # why\n  return (g(x,\n u"a", 0x10))')
    assert fingerprint(plain).digest == fingerprint(dressed).digest


def test_different_functions_have_different_digests():
    bodies = ["a - b", "b - a", "a + b", "'a'", "a", "1", "1.0", "True", "'1'", "g(a, [b])", "g([a], b)", "g(a=b)"]
    bodies += ["g(b=b)", "a.b", "a.c", "(a - b) - c", "a - (b - c)", "{a: b}", "{**b}", "f'{a!r}'", "f'{a}'"]
    assert len({fingerprint(parse(f"lambda: {body}")).digest for body in bodies}) == len(bodies)


def test_free_names():
    seen = fingerprint(
        parse("""
        def f(table=table, *rest):
            import json
            rows = [row for row in helpers.load(table, LIMIT)]
            return json.dumps(rows), rest
        """)
    )
    assert (seen.names, seen.members) == (("LIMIT", "helpers"), (("helpers", "load"),))


@pytest.mark.parametrize(
    ("body", "returns", "one"),
    [
        ("return 'a' if x else SLOW", ("a", "slow"), True),
        ("if x: return ids.FAST\n    return None", ("fast",), True),
        ("return f'{SLOW}_a' + '_b'", ("slow_a_b",), True),
        ("t = 'a'\n    if x: t = 'b'\n    return t", ("a", "b"), True),
        ("return ['a']", ("a",), True),
        ("return BOTH", ("a", "b"), False),
        ("t = ['a']\n    t.append(x)\n    return t", ("a",), False),
        ("return [*x]", (), False),
        ("return f'load_{x}'", (), False),
        ("SLOW = x\n    return SLOW", (), False),
        ("t = t + t\n    return t", (), False),
        ("def inner():\n        return 'no'\n    return 'a'", ("a",), True),
    ],
)
def test_returns(body, returns, one):
    code = summary(body)
    assert (code.returns, code.returns_one) == (returns, one)
