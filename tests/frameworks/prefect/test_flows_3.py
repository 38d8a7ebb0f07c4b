"""The graphs that are inferred for Prefect 2 and 3."""

from textwrap import dedent, indent

import pytest

from dagdocs.frameworks.prefect import reports
from dagdocs.model import Asset, Link
from tests.frameworks.prefect.flows import drawn, expected, only, read

HEAD = """
import asyncio, os, prefect, time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from prefect import allow_failure, flow, task, unmapped
from prefect.utilities.annotations import quote
@task
def a(): pass
@task
def b(x=None, y=None): pass
@task
def c(x=None, *rest, **more): pass
"""
BOTH = "a -x-> b; c -x-> b"
CASES = {
    "calls and futures": ("b(a.submit().result(), y=a(return_state=True)); a.fn()", "a -x-> b; a-2 -y-> b"),
    "order alone makes no edge": ("a(); b(p)", "a; b"),
    "wait_for": ("r = a(); b(allow_failure(r), wait_for=[r])", "a -x-> b; a -> b"),
    "map": ("c(b.map(a(), unmapped(a())))", "a =x=> b; a-2 -y-> b; b -x-> c"),
    "starred parameters": ("c(1, a(), k=b())", "a -rest-> c; b -k-> c"),
    "options": ("b.with_options(name='n')(task(len, name='m')())", "m -x-> n"),
    "containers": ("d = {'k': a(), 'l': c()}; b(quote([d['k']]))", "a -x-> b; c"),
    "arithmetic": ("b(a() + c() * 2)", BOTH),
    "text": ("b(f'{a()} and {c().name}')", BOTH),
    "a library's call": ("import pandas; b(pandas.concat([a(), c()]).head())", BOTH),
    "a method's argument": ("b(a().merge(c()))", BOTH),
    "a running total": ("total = 0; total += a(); total += c(); b(total)", BOTH),
    "a generator": ("b(sum(f.result() for f in [a.submit(), c.submit()]))", BOTH),
    "a record": ("@dataclass\nclass R:\n    rows: list\nb(R(a()))", "a -x-> b"),
    "zip": ("for x, y in zip(a(), c()): b(x, y)", "a -x-> b; c -y-> b"),
    "a helper passes on only what it uses": ("b((lambda x, y: x)(a(), c()))", "a -x-> b; c"),
    "a condition makes no edge": ("b('x' if a() else 'y')", "a; b"),
    "both arms": ("b(a() if p else c())", BOTH),
    "a loop over constants": ("r = a()\nfor _ in range(2): r = b(r)", "a -x-> b; b -x-> b-2"),
    "a loop over a result": ("c([b(item) for item in a()])", "a -x-> b; b -x-> c"),
    "every handler": ("try: r = a()\nexcept KeyError: r = c()\nexcept OSError:\n    a(); raise\nb(r)", f"{BOTH}; a-2"),
    "a return inside try": ("def f():\n    try: return a()\n    except OSError: pass\nb(f())", "a -x-> b"),
    "polling": ("while True:\n    if b(): break\n    time.sleep(1)\na()", "a; b"),
    "retrying": ("for _ in range(3):\n    try:\n        r = a(); break\n    except OSError: pass\nb(r)", "a -x-> b"),
    "a search that may fail": ("for row in a():\n    if row: break\nelse: raise KeyError\nb(row)", "a -x-> b"),
    "a final raise": ("a(); raise ValueError", "a"),
    "async": ("x, y = await asyncio.gather(a(), asyncio.create_task(c())); await b(x, y)", "a -x-> b; c -y-> b"),
    "threads": ("with ThreadPoolExecutor() as pool: b(pool.submit(a).result())", "a -x-> b"),
    "a failure away from tasks": ("None.missing\na()", "a"),
}


def body(tmp_path, text, before=""):
    return read(tmp_path, f"{HEAD}{dedent(before)}\n@flow\nasync def my_flow(p, q=1):\n{indent(text, '    ')}")


@pytest.mark.parametrize("name", CASES)
def test_graph(name, tmp_path):
    catalog = body(tmp_path, CASES[name][0])
    dag = only(catalog)
    assert (drawn(dag), dag.status, catalog.findings) == (expected(CASES[name][1]), "complete", ())
    assert (dag.id, dag.inferred, [each.name for each in dag.parameters]) == ("my-flow", True, ["p", "q"])


def test_conditions_hold_no_literals(tmp_path):
    dag = only(body(tmp_path, "if not p: raise ValueError\nfor row in a():\n    if row == 'private': b()\nc()"))
    assert [task.condition for task in dag.tasks] == [None, "for each row, if row == …", None]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("p(1)", "`p` may be a task"),
        ("import lib; lib.load.submit(rows=a())", "taken to be a task"),
        ("from prefect_aws.s3 import s3_upload; s3_upload()", "taken to be a task"),
        ("import lib; lib.each(b)", "may call it"),
        ("b(undefined)", "was not evaluated"),
        ("raise ValueError\na()", "may never run"),
        ("for _ in range(10**6): a()", "more than 50 tasks"),
    ],
)
def test_an_uncertain_flow_says_why_and_is_no_import_error(tmp_path, monkeypatch, text, says):
    monkeypatch.setattr(reports, "MAX_TASKS", 50)
    catalog = body(tmp_path, text)
    rules = {"unresolved", "failing-code"} if "undefined" in text else {"unresolved"}
    assert (only(catalog).status, {finding.rule for finding in catalog.findings}) == ("partial", rules)
    assert says in catalog.findings[0].message


def test_subflows_are_links(tmp_path):
    before = "from prefect.deployments import run_deployment\n@flow\ndef inner(rows): b(rows)"
    inner, outer = body(tmp_path, "inner.with_options(name='n')(a()); run_deployment('other/daily')", before).dags
    assert (drawn(inner), drawn(outer)) == (["b"], ["a -rows-> n", "other"])
    assert [(task.kind, task.links) for task in outer.tasks[1:]] == [
        ("subdag", (Link("calls", "inner"),)),
        ("subdag", (Link("triggers", "other"),)),
    ]


def test_tasks_that_a_task_calls_are_grouped_with_it(tmp_path):
    dag = only(body(tmp_path, "c(outer())", "@task\ndef outer(): return b(a())"))
    assert drawn(dag) == ["a -x-> b", "outer -x-> c"]
    assert [task.id for task in dag.tasks if task.group == dag.groups[0].id] == ["outer", "a", "b"]


def test_methods(tmp_path):
    text = """
        class Job:
            def __init__(self, table): self.table = table
            @task
            def load(self, rows): pass
            @task
            @staticmethod
            def tidy(what): pass
            @flow
            def run(self, day): self.tidy(self.load(a()))
    """
    dag = only(read(tmp_path, HEAD + dedent(text)))
    assert (drawn(dag), dag.status, [each.name for each in dag.parameters]) == (
        ["a -rows-> load", "load -what-> tidy"],
        "complete",
        ["day"],
    )


def test_assets_and_fields(tmp_path):
    before = """
        from prefect.assets import Asset, materialize
        @materialize(Asset(key="s3://b/out"), asset_deps=["s3://b/in"], retries=2, task_run_name="save-{x}")
        def save(x): pass
    """
    (task,) = only(body(tmp_path, "with prefect.tags('slow'): save('private')", before)).tasks
    assert (task.inlets, task.outlets, task.retries) == ((Asset(uri="s3://b/in"),), (Asset(uri="s3://b/out"),), 2)
    assert {each.name: each.value for each in task.arguments} == {
        "task_run_name": "save-{x}",
        "tags": "slow",
        "x": None,
    }


def test_only_the_import_is_parse_time(tmp_path):
    catalog = body(tmp_path, "requests.get('u')", "import requests\nrequests.post('u')")
    assert [finding.message for finding in catalog.findings] == ["`requests.post` runs each time the file is parsed."]
