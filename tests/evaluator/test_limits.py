"""Runaway code stops with a reason that it cannot catch, and code of a real size does not."""

import pytest

from dagdocs.evaluator import machine
from tests.evaluator.running import evaluate, value_of

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
NESTED = "a = [1]\nfor _ in range(60):\n    a = [a, a]\n"
RUNAWAYS = {
    "an endless loop": ("while True: pass", "steps"),
    "an endless comprehension": ("[n for n in itertools.count()]", "steps"),
    "an endless iterator": ("sum(itertools.repeat(1))", "steps"),
    "a long skip": ("list(itertools.islice(range(10**12), 10**11, None))", "steps"),
    "many combinations": ("list(itertools.permutations(range(50)))", "steps"),
    "a search through a range": ("1.5 in range(10**12)", "items"),
    "recursion": ("def f(): f()\nf()", "nest"),
    "recursion through attributes": ("class A:\n    def __getattr__(self, n): return self.b\nA().a", "nest"),
    "a repeated string": ("'a' * 10**10", "more than"),
    "a doubling string": ("s = 'a'\nwhile True: s += s", "characters"),
    "a doubling list": ("a = [1]\nwhile True: a = a + a", "more than"),
    "a long range": ("list(range(10**11))", "items"),
    "the sum of a long range": ("sum(range(10**11))", "items"),
    "a power": ("9 ** 9 ** 9", "bits"),
    "a shift": ("1 << 10**10", "bits"),
    "rounding": ("round(1, -10**9)", "bits"),
    "zero bytes": ("bytes(10**10)", "characters"),
    "padding": ("'a'.ljust(10**10)", "characters"),
    "a wide field": ("f'{1:9999999999}'", "characters"),
    "a wide field of the old kind": ("'%9999999999d' % 1", "characters"),
    "a width that is an argument": ("'%*d' % (10**10, 1)", "characters"),
    "replacing": ("('a' * 10**6).replace('a', 'b' * 10**6)", "characters"),
    "printing shared parts": (NESTED + "str(a)", "steps"),
    "dumping shared parts": (NESTED + "json.dumps(a)", "steps"),
    "a regular expression": ("re.match('(a+)+$', 'a' * 60 + 'b')", "seconds"),
    "a compiled regular expression": ("list(re.compile('(a+)+$').finditer('a' * 60 + 'b'))", "seconds"),
    "YAML aliases": (f"yaml.safe_load({ALIASES!r})", "items"),
    "YAML that holds itself": ("yaml.safe_load('&a [*a]')", "items"),
    "loops in a template": (
        "jinja2.Template('{% for a in range(99999) %}' * 3 + '{% endfor %}' * 3).render()",
        "seconds",
    ),
    "a power in a template": ("jinja2.Template('{{ 9 ** (9 ** 9) }}').render()", "bits"),
    "exec of itself": ("s = 'exec(s)'\nexec(s)", "nests"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
@pytest.mark.slow
def test_runaway_code_is_stopped(tmp_path, monkeypatch, name):
    source, reason = RUNAWAYS[name]
    monkeypatch.setattr(machine, "MAX_STEPS", 100_000)
    monkeypatch.setattr("dagdocs.evaluator.limits.MAX_CALL_SECONDS", 0.1)
    body = source.replace("\n", "\n    ")
    evaluation = evaluate(
        tmp_path, f"import itertools, jinja2, json, re, yaml\ntry:\n    {body}\nexcept BaseException:\n    pass"
    )
    assert (evaluation.limited, evaluation.error) == (True, None)
    assert reason in evaluation.vm.doubts[0][1].reason


def test_work_of_a_real_size_is_done(tmp_path):
    source = """
        import json
        def depth(n):
            return n and 1 + depth(n - 1)
        rows = json.loads(json.dumps([{"id": f"t{n}"} for n in range(20_000)]))
        result = depth(400), len({row["id"]: row for row in rows})
    """
    assert value_of(tmp_path, source) == (400, 20_000)
