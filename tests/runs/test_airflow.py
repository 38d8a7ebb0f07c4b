import json

import pytest
import yaml

from dagdocs import runs
from dagdocs.model import rough_duration
from tests.builders import dag, task
from tests.runs.exports import PRIVATE, cli_row, load, reply, rest_row, words

DAG = dag("d", "a>b", "b>c", task("b", mapped=True))
ROWS = [
    cli_row("a", "success", 0, 2),
    cli_row("b", "success", 3, 4, "0"),
    cli_row("b", "failed", 3, 9, "1"),
    cli_row("b", "success", 4, 5, "2"),
    cli_row("c", "upstream_failed"),
]
STATES = {"a": "success", "b": "1 failed, 2 success", "c": "upstream failed"}
LOG = '[2026-03-01T10:00:00.000+0000] {plugins.py:37} INFO - [1] ready\n{"event": "start"}\n\x1b[33mWarning\x1b[0m\n'
LOG += "[{'printed': 1}]\n[]\n- note: printed\n"


def table(separator):
    lines = [separator.join(cell.ljust(26) for cell in row) for row in [ROWS[0], *(row.values() for row in ROWS)]]
    return "\n".join([lines[0], *(["=" * 99] if "|" in separator else []), *lines[1:], "  ", "Done"])


FORMS = {
    "json": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=2),
    "yaml": yaml.safe_dump(ROWS),
    "table": table(" | "),
    "plain": table("  "),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_the_command_line_gives_the_same_states(tmp_path, form, encoding):
    text = f"{LOG}{FORMS[form]}\n[2026-03-01] done\n".replace("\n", "\r\n")
    found = load(tmp_path, text.encode(encoding), DAG)
    assert (words(found), found.messages) == (STATES, ())
    [run] = found.by_dag["d"]
    assert (run.title, run.tasks["b"].outcome, run.tasks["b"].duration) == ("2026-03-01 00:00 UTC", "failed", "6 s")


@pytest.mark.parametrize("state", [None, ""])
def test_a_queued_run_has_no_states_yet(tmp_path, state):
    found = load(tmp_path, [cli_row(id, state, date="") for id in "abc"], DAG, name="queued.json")
    assert words(found) == dict.fromkeys("abc", "no state")
    assert found.by_dag["d"][0].title == "queued"


def test_the_iterations_of_a_loop_are_all_counted(tmp_path):
    rows = [cli_row("b", index=index) | {"region_index": index} for index in "0101"]
    assert words(load(tmp_path, rows, DAG)) == {"b": "4 success"}


def test_a_reply_gives_only_allowed_fields(tmp_path):
    found = load(tmp_path, reply(rest_row("a"), rest_row("b", "deferred"), rest_row("c", PRIVATE)), DAG)
    assert words(found) == {"a": "success", "b": "deferred", "c": "unrecognised state"}
    assert found.by_dag["d"][0].tasks["a"].duration == "2.5 s"
    assert "The state of c is not one that dagdocs knows" in found.messages[0]
    assert PRIVATE not in repr(found)


def test_a_truncated_reply_leaves_mapped_tasks_uncoloured(tmp_path):
    found = load(tmp_path, reply(rest_row("a"), rest_row("b", index=0), total=4), DAG)
    assert words(found) == {"a": "success"}
    assert "truncated: it holds 2 of 4" in found.messages[0]
    assert "truncated" in found.by_dag["d"][0].notes[0]


@pytest.mark.parametrize("files", [["all", "all"], ["1", "2"]])
def test_the_pages_of_a_reply_are_joined(tmp_path, files):
    pages = [[rest_row("a"), rest_row("b", index=0)], [rest_row("b", "failed", 1), rest_row("c")]]
    for name, rows in zip(files, pages, strict=True):
        with (tmp_path / f"{name}.json").open("a") as file:
            json.dump(reply(*rows, total=4), file)
    found = runs.load([tmp_path], [DAG])
    assert (words(found), found.messages) == ({"a": "success", "b": "1 failed, 1 success", "c": "success"}, ())


def test_tasks_that_came_or_went_are_named(tmp_path):
    found = load(tmp_path, [cli_row("a"), cli_row("gone")], DAG)
    assert found.messages == (f"{tmp_path / 'run.json'}: The run has tasks that d no longer has: gone.",)
    assert found.by_dag["d"][0].notes[1] == "The export has no state for b, c."


def test_a_folder_gives_each_dag_its_runs_newest_first(tmp_path):
    for name, second in [("a.json", 5), ("B.JSON", 30), (".hidden.json", 50), ("README.md", 50)]:
        (tmp_path / name).write_text(json.dumps([cli_row("a", start=second, date=""), cli_row("x", dag="e")]))
    found = runs.load([tmp_path], [DAG, dag("e", task("x"))])
    assert [run.title for run in found.by_dag["d"]] == ["2026-03-01 10:00:30 UTC", "2026-03-01 10:00:05 UTC"]
    assert {run.title for run in found.by_dag["e"]} == {f"2026-03-01 00:00 UTC ({n})" for n in ("a.json", "B.JSON")}


def test_dags_with_one_id_are_told_apart_only_by_their_tasks(tmp_path):
    assert list(load(tmp_path, ROWS, DAG, dag("d", "x>y", key="d-2")).by_dag) == ["d"]
    found = load(tmp_path, ROWS, DAG, dag("d", "a>b", "b>c", key="d-2", file="other.py"))
    assert not found.by_dag
    assert "ambiguous: it could be a run of d (dags/d.py:1), d (other.py:1)" in found.messages[0]


def test_the_critical_path_follows_the_longest_waits(tmp_path):
    diamond = dag("d", "s>fast", "s>slow", "fast>e", "slow>e", "s>side")
    times = {"s": (0, 1), "fast": (1, 2), "slow": (1, 20), "side": (1, 5), "e": (21, 22)}
    rows = [cli_row(id, "success", *span) for id, span in times.items()]
    assert load(tmp_path, rows, diamond).by_dag["d"][0].critical_path == ("s", "slow", "e")
    rows[-1] = cli_row("e", "running", 21)
    assert load(tmp_path, rows, diamond).by_dag["d"][0].critical_path == ()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n", "unknown format"),
        ({"some": "thing"}, "unknown format"),
        (json.dumps(ROWS, indent=2)[:-40].encode(), "truncated or damaged at line"),
        (b'{"a":' * 100_000, "nested too deeply"),
        ([], "lists no tasks"),
        ([{"dag_id": "d", "run_id": "r", "state": "success"}], "describes runs"),
        ({"dag_runs": []}, "describes runs"),
        ({"detail": "Not authenticated"}, "error reply"),
        ([cli_row("a"), {"task_id": "b"}], "missing required field `dag_id`"),
        ([cli_row("a") | {"end_date": "03/01/2026"}], "ISO 8601"),
        ([cli_row("a", dag="other")], "a run of the DAG other"),
        ([cli_row("x")], "None of its tasks is in d: x."),
        (b"dag_id | task_id | state\nd      | long_ta | success\n       | sk      |\n", "wrapped"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_gets_its_cause(tmp_path, content, cause):
    found = load(tmp_path, content, DAG)
    assert not found.by_dag
    assert [cause in message and "run.json" in message for message in found.messages] == [True]


def test_a_missing_file_and_an_empty_folder_are_reported(tmp_path):
    messages = runs.load([tmp_path / "none.json", tmp_path], [DAG]).messages
    assert "has no exports" in messages[0]
    assert "No such file" in messages[1]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.04, "40 ms"), (0.9999, "1 s"), (12.4, "12 s"), (59.9, "1 min"), (200, "3 min 20 s"), (7260, "2 h 1 min")],
)
def test_durations(seconds, text):
    assert rough_duration(seconds) == text
