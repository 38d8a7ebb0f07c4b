import pytest

from dagdocs.model import Argument, Edge
from tests.builders import dag, task
from tests.runs.exports import PRIVATE, load, run_graph, task_run, words


def call(id, name=None, **fields):
    name = name or id.rstrip("0123456789")
    return task(id, **{"name": name, "function": name, **fields})


def flow(*parts, id="d"):
    return dag(id, *parts, framework="prefect3", inferred=True)


OLD = dag("d", task("x"), task("Div-1", name="Div"), task("each-1", name="each", mapped=True), framework="prefect1")
TWO_LOADS = flow(*map(call, ["eu", "us", "load1", "load2"]), Edge("eu", "load1", "rows"), Edge("us", "load2", "rows"))


@pytest.mark.parametrize(
    "dump",
    [
        [{"slug": "x", "state": "Success"}, {"slug": "Div-1", "name": "Div", "state": "Skipped"}],
        [{"name": "x", "state": "Success"}, {"name": "Div", "state": "Skipped"}],
        {"x": "Success", "Div-1": "Skipped"},
        {"x": {"type": "Success", "message": PRIVATE}, "Div-1": {"type": "Skipped", "message": PRIVATE}},
    ],
)
def test_prefect_1_dumps(tmp_path, dump):
    found = load(tmp_path, dump, OLD, TWO_LOADS)
    assert words(found) == {"x": "Success", "Div-1": "Skipped"}
    assert PRIVATE not in repr(found)


def test_a_mapped_state_is_no_success_and_its_children_are_counted(tmp_path):
    [run] = load(tmp_path, {"each-1": {"type": "Mapped", "n_map_states": 2}}, OLD).by_dag["d"]
    assert (run.tasks["each-1"].outcome, "map_states" in run.notes[0]) == ("none", True)
    rows = [{"slug": "each-1", "state": state} for state in ("Mapped", "Success", "Failed")]
    assert words(load(tmp_path, rows, OLD)) == {"each-1": "1 Failed, 1 Success"}


def test_repeated_calls_are_told_apart_by_their_inputs(tmp_path):
    rows = [task_run("3", "load-0a1", "FAILED", rows="2"), task_run("4", "load-0a2", rows="1")]
    rows += [task_run("1", "eu-b71"), task_run("2", "us-589")]
    nodes = [(r["id"], r["name"], r["state_type"], [i["id"] for i in r["task_inputs"].get("rows", [])]) for r in rows]
    for export in rows, run_graph(*nodes), {"results": rows, "count": 4}:
        found = load(tmp_path, export, TWO_LOADS)
        assert words(found) == {"eu": "Completed", "us": "Completed", "load1": "Completed", "load2": "Failed"}
        assert (found.messages, PRIVATE in repr(found)) == ((), False)


def test_a_chain_of_calls_of_one_task_is_matched_in_order(tmp_path):
    chain = flow(*(call(f"step{n}") for n in range(30)), *(Edge(f"step{n}", f"step{n + 1}", "x") for n in range(29)))
    rows = [task_run(f"{n}", "step-0a1", "CRASHED" if n == 7 else "COMPLETED", x=[f"{n - 1}"]) for n in range(30)]
    states = words(load(tmp_path, rows[::-1], chain))
    assert states == {f"step{n}": "Crashed" if n == 7 else "Completed" for n in range(30)}


def test_calls_that_cannot_be_told_apart_are_coloured_only_if_they_agree(tmp_path):
    twins = flow(call("a"), call("load1"), call("load2"))
    rows = [task_run("1", "a-111"), task_run("2", "load-222"), task_run("3", "load-333")]
    assert words(load(tmp_path, rows, twins)) == dict.fromkeys(["a", "load1", "load2"], "Completed")
    for export in rows[:2], [*rows[:2], task_run("3", "load-333", "FAILED")]:
        found = load(tmp_path, export, twins)
        assert words(found) == {"a": "Completed"}
        assert "ambiguous for load1, load2" in found.messages[0]


def test_mapped_runs_are_rolled_up_and_a_task_that_never_started_is_blocked(tmp_path):
    mapped = flow(call("each", mapped=True), call("sum"), Edge("each", "sum", "parts"))
    rows = [task_run("1", "each-111"), task_run("2", "each-222", "FAILED")]
    found = load(tmp_path, [*rows, task_run("3", "sum-333", "PENDING", state_name="NotReady", parts="12")], mapped)
    assert words(found) == {"each": "1 Failed, 1 Completed", "sum": "NotReady"}
    assert found.by_dag["d"][0].tasks["sum"].outcome == "blocked"


def test_only_the_last_attempt_of_a_retried_flow_counts(tmp_path):
    rows = [
        task_run(f"{n}", "a-111", state, extra={"flow_run_run_count": n})
        for n, state in [(1, "FAILED"), (2, "COMPLETED")]
    ]
    assert words(load(tmp_path, rows, flow(call("a")))) == {"a": "Completed"}


def test_renamed_tasks_and_subflows(tmp_path):
    counting = call("c", "Count rows", function="count", arguments=(Argument("task_run_name", "count-{label}"),))
    renamed = flow(counting, call("s", "wash-up", function="wash_up", kind="subdag"))
    rows = [task_run("1", "count-staff", function="count"), task_run("2", "wash-up-0", "FAILED", function="wash_up")]
    graph = run_graph(("1", "count-staff", "COMPLETED", []), ("2", "wash-up / rich-hippo", "FAILED", []))
    for export in rows, graph:
        assert words(load(tmp_path, export, renamed)) == {"c": "Completed", "s": "Failed"}


def test_names_that_the_user_made_up_at_run_time_are_not_published(tmp_path):
    graph = run_graph(("1", "a-111", "COMPLETED", []), ("2", f"mail {PRIVATE}", "COMPLETED", []))
    for export in graph, [task_run("1", "a-111", state_name=PRIVATE), task_run("2", PRIVATE, function="mail")]:
        found = load(tmp_path, export, flow(call("a")), told=True)
        assert (words(found), len(found.messages)) == ({"a": "Completed"}, 1)
        assert PRIVATE not in repr(found.by_dag)


def test_the_flow_is_the_one_that_fits_or_that_the_folder_names(tmp_path):
    rows = [task_run("1", "a-111"), task_run("2", "b-222")]
    exact, twin = flow(call("a"), call("b")), flow(call("a"), call("b"), id="the-twin")
    assert list(load(tmp_path, rows, exact, flow(*map(call, "abc"), id="larger")).by_dag) == ["d"]
    assert "ambiguous: it could be a run of d (" in load(tmp_path, rows, exact, twin).messages[0]
    assert list(load(tmp_path, rows, exact, twin, name="the_twin/run.json").by_dag) == ["the-twin"]


def test_a_flow_that_has_only_some_of_the_tasks_is_not_assumed(tmp_path):
    found = load(tmp_path, [task_run("1", "a-111"), task_run("2", "other-222")], flow(call("a")))
    assert not found.by_dag
    assert "The closest, d, lacks other." in found.messages[0]


def test_a_full_page_may_be_truncated(tmp_path):
    rows = [task_run("a", "a-111"), *(task_run(f"{n}", "each-222") for n in range(199))]
    found = load(tmp_path, rows, flow(call("a"), call("each", mapped=True)))
    assert (words(found), "truncated" in found.messages[0]) == ({"a": "Completed"}, True)


def test_a_run_that_never_started_has_no_place_on_the_timeline(tmp_path):
    graph = run_graph(("1", "a-111", "PENDING", []))
    graph["nodes"][0][1]["start_time"] = "2026-03-01T10:00:00Z"
    assert load(tmp_path, graph, flow(call("a"))).by_dag["d"][0].tasks["a"].start is None
