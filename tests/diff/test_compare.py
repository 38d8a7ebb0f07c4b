"""Cases that are easier to state as models than as repositories."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from dagdocs.diff import compare, formats, picture
from dagdocs.model import Argument, Edge, Finding, Link, Schedule, Unknown
from tests.builders import catalog, dag, task

DAILY = Schedule("cron", ("0 6 * * *",))


def only(before, after):
    (change,) = compare(catalog(before), catalog(after)).dags
    return change


def tasks(change):
    return {each.task.id: each.renamed_from or each.change for each in change.tasks}


def finding(rule="isolated-task", line=1, file="dags/a.py", dag="a", message="It is alone.", level="info", **fields):
    return Finding(rule, level, file, line, dag, message, **fields)


edge_lists = st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("wxyz")).map(">".join), unique=True)


@given(edge_lists, edge_lists)
@settings(derandomize=True, max_examples=60, deadline=None)
def test_applying_the_changes_to_the_old_graph_gives_the_new(old, new):
    before, after = dag("d", *old), dag("d", *new)
    diff = compare(catalog(before), catalog(after))
    assert bool(diff.dags) == (set(old) != set(new))
    for change in diff.dags:
        names = {each.renamed_from: each.task.id for each in change.tasks}
        edges = {(names.get(edge.source, edge.source), names.get(edge.target, edge.target)) for edge in before.edges}
        edges ^= {(each.edge.source, each.edge.target) for each in change.edges}
        assert edges == {(edge.source, edge.target) for edge in after.edges}
        drawn = picture.merged(change)
        assert {node.id for node in drawn.nodes if node.change != "removed"} == {each.id for each in after.tasks}
        assert sum(bool(edge.change) for edge in drawn.edges) == len(change.edges)


@given(edge_lists, edge_lists, st.sampled_from(["partial", "failed"]))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_an_incomplete_reading_removes_nothing(old, new, status):
    before = dag("d", *old, task("t", arguments=(Argument("sql"),), pool="small"))
    diff = compare(catalog(before), catalog(dag("d", *new, task("t"), status=status)))
    assert diff.dags[0].caveat
    assert "removed" not in formats.as_json(diff) + formats.as_text(diff)


def test_a_guess_of_the_base_is_not_removed_when_it_is_resolved():
    before = dag("d", "start>load_{table}", "start>old", task("maybe", condition="if x"), status="partial")
    change = only(before, dag("d", "start>load_a", "start>load_b"))
    assert tasks(change) == {"old": "removed", "load_a": "added", "load_b": "added"}
    assert [each.edge.target for each in change.edges if each.change == "removed"] == ["old"]


def test_a_dag_with_holes_is_not_removed_when_its_ids_become_known():
    before = dag("sync_{name}", status="partial", file="dags/sync.py")
    assert compare(catalog(before), catalog(dag("sync_a", file="dags/sync.py"))).kinds == {"sync_a": "added"}


def test_tasks_that_only_do_the_same_nothing_are_not_a_rename():
    change = only(dag("d", "first>a", "a>b"), dag("d", "a>b", "b>last"))
    assert tasks(change) == {"first": "removed", "last": "added"}


def test_moving_into_a_group_is_a_rename():
    change = only(dag("d", "a>b", "b>c"), dag("d", "a>g.b", "g.b>g.c"))
    assert tasks(change) == {"g.b": "b", "g.c": "c"}
    assert not change.edges


def test_an_edge_label_is_a_change():
    change = only(dag("d", Edge("a", "b", "ok")), dag("d", Edge("a", "b", "failed")))
    assert [(d.before, d.after) for edge in change.edges for d in edge.differences] == [("ok", "failed")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (task("t", retries=Unknown("line 3")), task("t", retries=Unknown("line 9"))),
        (task("t", condition="if env=='prod'"), task("t", condition='if (env == "prod")')),
        (task("t", doc="One\n  two"), task("t", doc="One two")),
        (task("t", function="a", digests={"<code>": "1"}), task("t", function="b", digests={"<code>": "1"})),
    ],
)
def test_other_words_for_the_same_are_no_change(before, after):
    assert not compare(catalog(dag("d", before)), catalog(dag("d", after))).dags


def test_namesakes_are_told_apart_by_file_and_keep_distinct_keys():
    one, two = dag("etl", "a>b", file="one.py"), dag("etl", "x>y", file="two.py", key="etl-2")
    diff = compare(catalog(one, two), catalog(replace(two, key="etl")))
    assert [(change.change, change.dag.file, change.dag.key) for change in diff.dags] == [
        ("removed", "one.py", "etl-old")
    ]


def test_findings_follow_their_code_and_are_counted():
    before = catalog(dag("a"), findings=[finding(line=3, message="See dags/a.py:3, line 4."), finding("cycle")])
    moved = finding(line=9, file="dags/b.py", message="See dags/b.py:9, line 10.")
    diff = compare(before, catalog(dag("a", file="dags/b.py"), findings=[moved, replace(moved, line=20)]))
    assert [each.line for each in diff.new_findings] == [20]
    assert [each.rule for each in diff.fixed_findings] == ["cycle"]


def test_the_same_fault_in_another_file_is_new():
    fault = finding("import-error", dag=None, level="error")
    base, head = (catalog(dag("a"), dag("b"), findings=[f]) for f in (fault, replace(fault, file="dags/b.py")))
    assert [each.file for each in compare(base, head).new_errors] == ["dags/b.py"]


def test_a_finding_is_not_fixed_by_breaking_its_dag():
    diff = compare(catalog(dag("a", "x>y"), findings=[finding()]), catalog(dag("a", status="partial")))
    assert diff.fixed_findings == ()


@pytest.mark.parametrize(
    ("offset", "schedule", "words"),
    [
        (0, Schedule("cron", ("0 6 * * 1",)), "not always"),
        (0, Schedule("none"), "no longer runs on a schedule"),
        (Unknown("a function"), Schedule("cron", ("0 7 * * *",)), "check that"),
        (0, Schedule("cron", ("0 * * * *",)), None),
    ],
)
def test_schedules_that_upset_a_sensor(offset, schedule, words):
    waiter = dag("report", task("wait", links=(Link("waits", "sales", offset=offset),)), schedule=DAILY)
    diff = compare(catalog(waiter, dag("sales", schedule=DAILY)), catalog(waiter, dag("sales", schedule=schedule)))
    assert [(risk.dag, words in risk.message) for risk in diff.risks] == ([("sales", True)] if words else [])


@pytest.mark.parametrize(
    ("edited", "affected"), [("first", ["master", "last"]), ("last", ["master"]), ("master", ["first", "last"])]
)
def test_a_dag_that_waits_holds_up_only_what_it_triggers_afterwards(edited, affected):
    triggers = [task(id, links=(Link("triggers", id, awaited=True),)) for id in ("first", "last")]
    dags = [dag("master", "first>last", *triggers), dag("first"), dag("last")]
    after = [replace(each, schedule=DAILY) if each.id == edited else each for each in dags]
    assert [each.dag.id for each in compare(catalog(*dags), catalog(*after)).downstream] == affected


def test_downstream_survives_cycles_and_ignores_descriptions():
    a, b = (dag(id, task("go", links=(Link("triggers", other),))) for id, other in ("ab", "ba"))
    assert not compare(catalog(a, b), catalog(replace(a, doc="New", tags=("x",)), b)).downstream
    affected = compare(catalog(a, b), catalog(replace(a, schedule=DAILY), b)).downstream
    assert [(each.dag.id, each.through) for each in affected] == [("b", ("a",)), ("a", ("b",))]


def test_a_long_chain_is_renamed_whole():
    def chain(prefix):
        named = [task(f"{prefix}{number}", digests={"sql": str(number)}) for number in range(5000)]
        return dag("d", *(f"{prefix}{number}>{prefix}{number + 1}" for number in range(4999)), *named)

    change = only(chain("old"), chain("new"))
    assert tasks(change) == {f"new{number}": f"old{number}" for number in range(5000)}
    assert not change.edges


EITHER = Schedule("conditional", text="the stage", alternatives=(DAILY, Schedule("none")))


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        (Schedule("cron", ("@daily",)), Schedule("cron", ("0 0 * * *",)), False),
        (EITHER, replace(EITHER, text="the region"), False),
        (Schedule("unknown", text="one reason"), Schedule("unknown", text="another"), False),
        (EITHER, replace(EITHER, alternatives=(DAILY, Schedule("once"))), True),
        (Schedule("timetable", text="Shifts [early]"), Schedule("timetable", text="Shifts [late]"), True),
    ],
)
def test_schedules_compare_by_what_they_mean(old, new, differs):
    assert bool(compare(catalog(dag("a", schedule=old)), catalog(dag("a", schedule=new))).dags) is differs
