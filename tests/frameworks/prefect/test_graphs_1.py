"""Prefect 1 graphs. With DAGDOCS_PREFECT1 set to a Python that has Prefect 1.4, the real thing confirms each one."""

import json
import os
import subprocess
from textwrap import dedent, indent

import pytest

from tests.frameworks.prefect.flows import drawn, expected, lines, only, read

HEAD = """
import copy, functools
from typing import Tuple
from prefect import *
from prefect import Flow, Parameter, Task, apply_map, case, flatten, mapped, resource_manager, tags, task, unmapped
from prefect.core import Edge
from prefect.tasks.control_flow import ifelse, merge, switch

@task
def a(): pass
@task
def b(x=None, y=None): pass
@task
def c(x=None, **more): pass

with Flow("f") as flow:
"""
CASES = {
    "calls copy, and arguments label edges": (
        "b(a(), y=a()); c(other=b(1))",
        "a-1 -x-> b-1; a-2 -y-> b-1; b-2 -other-> c-1",
    ),
    "uncalled tasks join once": ("b(a); c(a, upstream_tasks=[a, a])", "a-1 -x-> b-1; a-1 -x-> c-1; a-1 -> c-1"),
    "parameters appear once used": ('Parameter("no"); Parameter("p")(); b(Parameter("q"))', "p; q -x-> b-1"),
    "operators": (
        'p = Parameter("p"); 6 / (p + p); 5 >= p; p.not_(); p == 1',
        "p -x-> Add-1; p -y-> Add-1; Add-1 -y-> Div-1; p -x-> LessThanOrEqual-1; p -x-> Not-1",
    ),
    "containers": (
        'r = a(); b([1, r], {"k": r}); c([1, 2])',
        "a-1 -arg_2-> List-1; List-1 -x-> b-1; a-1 -arg_1-> List-2; List-2 -values-> Dict-1; Dict-1 -y-> b-1; c-1",
    ),
    "indexing and unpacking": (
        """
        @task
        def two() -> Tuple[int, int]: pass
        left, right = two()
        a()["k"]
        """,
        "two-1 -task_result-> two[0]-1; two-1 -task_result-> two[1]-1; a-1 -task_result-> a['k']-1",
    ),
    "names, tags and slugs": (
        """
        with tags("z", "y"):
            a(task_args={"name": "n"})
        task(lambda: 1)(); task(functools.partial(b.run, 1))(); task(b.run, slug="s")()
        """,
        "n-y-z-1; <lambda>-1; FunctionTask-1; s-copy",
    ),
    "ordering": (
        "a() | b() | c(); b().set_upstream([a()]); a().set_downstream(c(), key='x')",
        "a-1 -> b-1; b-1 -> c-1; a-2 -arg_1-> List-1; List-1 -> b-2; a-3 -x-> c-2",
    ),
    "mapping": (
        "b.map(a(), unmapped(a())); c.map([1, 2]); c(flatten([[1], [2], [3]]))",
        "a-1 =x=> b-1; a-2 -y-> b-1; [1, 2]-1 =x=> c-1; Constant[list]-1 -x-> c-2",
    ),
    "nested cases": (
        """
        p = Parameter("p")
        with case(p, 1):
            first = b(a())
            with case(first, "s"):
                second = c()
        merge(first, second)
        """,
        """p -value-> case(1)-1; case(1)-1 -> a-1; a-1 -x-> b-1; b-1 -value-> case(s)-1; case(s)-1 -> c-1
        b-1 -task_1-> Merge-1; c-1 -task_2-> Merge-1""",
    ),
    "switch and ifelse": (
        "switch(a(), {0: b()}); ifelse(a(), None, c())",
        """a-1 -value-> CompareValue: "0"-switch-1; CompareValue: "0"-switch-1 -> b-1; a-2 -x-> as_bool-1
        as_bool-1 -value-> CompareValue: "False"-switch-1; CompareValue: "False"-switch-1 -> c-1""",
    ),
    "apply_map": (
        "apply_map(lambda item, fixed: c(b(item), k=a()), Parameter('p'), unmapped(Parameter('q')))",
        "p =x=> b-1; q -> b-1; p => a-1; q -> a-1; b-1 =x=> c-1; a-1 =k=> c-1",
    ),
    "resource manager": (
        """
        @resource_manager
        class R:
            def __init__(self, size): pass
            def setup(self): pass
            def cleanup(self, it): pass
        with R(Parameter("p")) as r:
            b(r); a()
        """,
        """p -size-> R-1; R-1 -mgr-> R.setup-1; R-1 -mgr-> R.cleanup-1; R.setup-1 -resource-> R.cleanup-1
        R.setup-1 -x-> b-1; R.setup-1 -> a-1; b-1 -> R.cleanup-1; a-1 -> R.cleanup-1""",
    ),
    "subclasses and decorators keep their signature": (
        """
        from prefect.utilities.tasks import defaults_from_attrs
        def logged(f):
            @functools.wraps(f)
            def wrapper(*args, **kwargs): return f(*args, **kwargs)
            return wrapper
        class Load(Task):
            @defaults_from_attrs("name")
            def run(self, rows, name=None): pass
        @task
        @logged
        def clean(table): pass
        Load()(clean(a()))
        """,
        "a-1 -table-> clean-1; clean-1 -rows-> Load-1",
    ),
    "library": (
        """
        from prefect.tasks.core.operators import LessThan
        from prefect.tasks.prefect import StartFlowRun, create_flow_run, wait_for_flow_run
        from prefect.tasks.secrets import PrefectSecret
        from prefect.tasks.shell import ShellTask
        ShellTask()(PrefectSecret("KEY")); wait_for_flow_run(create_flow_run()); StartFlowRun("g")()
        b(LessThan().run(a(), 1))
        """,
        """KEY-1 -command-> ShellTask-1; create_flow_run-1 -flow_run_id-> wait_for_flow_run-1; Flow g-1
        a-1 -x-> LessThan-1; LessThan-1 -x-> b-1""",
    ),
    "imperative": (
        """
        flow.update(Flow("part", tasks=[c], edges=[Edge(a, b, key="y")]))
        flow.chain(b, c); flow.replace(c, Task("d"))
        for end in flow.terminal_tasks(): end.set_downstream(Task("e"))
        """,
        "a-1 -y-> b-1; b-1 -> d-1; d-1 -> e-1",
    ),
}
REAL = """
import json, sys
answers = []
for source in json.load(sys.stdin):
    exec(source, names := {})
    flow = names["flow"]
    edges = [(flow.slugs[e.upstream_task], flow.slugs[e.downstream_task], e.key, e.mapped) for e in flow.edges]
    answers.append((list(flow.slugs.values()), edges))
print(json.dumps(answers))
"""


def source(body):
    return HEAD + indent(dedent(body), "    ")


@pytest.mark.parametrize("name", CASES)
def test_graph(name, tmp_path):
    body, graph = CASES[name]
    catalog = read(tmp_path, source(body))
    assert (drawn(only(catalog)), only(catalog).status, catalog.findings) == (expected(graph), "complete", ())


@pytest.mark.skipif("DAGDOCS_PREFECT1" not in os.environ, reason="needs a Python with Prefect 1")
def test_real_prefect_builds_the_same(tmp_path):
    sources = json.dumps([source(body) for body, _ in CASES.values()])
    command = [os.environ["DAGDOCS_PREFECT1"], "-c", REAL]
    done = subprocess.run(command, input=sources, capture_output=True, text=True, check=True, env={"HOME": tmp_path})
    real = {name: lines(*answer) for name, answer in zip(CASES, json.loads(done.stdout), strict=True)}
    assert real == {name: expected(graph) for name, (_, graph) in CASES.items()}
