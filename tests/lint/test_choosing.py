"""Selection, suppression comments, baselines and custom rules."""

import re
from pathlib import Path

import pytest

from dagdocs import lint, settings
from dagdocs.errors import UserError
from dagdocs.lint import baseline
from dagdocs.model import Finding, Place
from tests.builders import catalog, dag, task, write


def finding(rule="parse-time-io", file="dags/a.py", line=1, message="It reads.", **fields):
    return Finding(rule, "warning", file, line, None, message, **fields)


@pytest.fixture
def check(tmp_path):
    def run(*findings, dags=(), files=None, **block):
        write(tmp_path, {"dags/a.py": "", **(files or {})})
        loaded = settings.load({"dags": "dags", "root": ".", "lint": block}, tmp_path)
        return lint.check(catalog(*dags, findings=findings), loaded).findings

    return run


@pytest.mark.parametrize(
    ("block", "levels"),
    [
        ({}, ["warning", "error", "warning"]),
        ({"select": ["cycle"]}, ["error"]),
        ({"ignore": ["parse-time-io"], "levels": {"cycle": "info", "parse-time-io": "error"}}, ["info"]),
        ({"levels": {"cycle": "off"}}, ["warning", "warning"]),
        ({"per_path": {"dags/old/": {"parse-time-io": "off"}}}, ["warning", "error"]),
        ({"per_path": {"dags/old": {"*": "info"}}, "ignore": ["cycle"]}, ["warning", "info"]),
        ({"per_path": {"b.py": {"cycle": "warning"}}, "ignore": ["cycle", "parse-time-io"]}, ["warning"]),
        ({"per_path": {"*.py": {"*": "info"}, "dags/*.py": {"*": "error"}}}, ["error", "info", "info"]),
    ],
)
def test_selection(check, block, levels):
    found = check(finding(), finding("cycle", "dags/old/b.py"), finding(file="dags/old/b.py"), **block)
    assert [each.level for each in found] == levels


def test_a_misspelled_rule_is_refused(check):
    with pytest.raises(UserError, match=r"no lint rule `skiped-join`\. Did you mean `skipped-join`"):
        check(ignore=["skiped-join"])


def test_a_bad_pattern_is_refused(check):
    with pytest.raises(UserError, match="dag_id is not a valid regular expression"):
        check(dags=[dag("a")], policy={"dag_id": "("})


@pytest.mark.parametrize(
    ("source", "silenced"),
    [
        ("a()\nb()  # dagdocs: ignore[parse-time-io]\nc()\n", [2]),
        ("a()\nb()  # noqa: E501  #DagDocs: Ignore[cycle, Parse-Time-IO] a reason\nc()", [2]),
        ("a()  # dagdocs: ignore\nb()\nc()\n", [1]),
        ("# dagdocs: ignore[parse-time-io]\nb()\nc()\n", [1, 2]),
        ("a(\n  1,  # dagdocs: ignore\n)\n", [1, 2, 3]),
        ("with a():  # dagdocs: ignore\n\tb()\n\tc()\n", [1]),
        ("@dag  # dagdocs: ignore\ndef b():\n  c()\n", [1, 2]),
        ("a()\nb()\nc()  # dagdocs: ignore-file[parse-time-io]\n", [1, 2, 3]),
        ("a()\nb(  # dagdocs: ignore\n", [2]),
        ("\ufeffa()\r\nb('é')  # dagdocs: ignore\r\nc()\r\n", [2]),
        ("a()  # dagdocs: ignore[cycle]\nb('# dagdocs: ignore')\nc()  # dagdocs: ignored, sadly\n", []),
    ],
)
def test_comments(check, source, silenced):
    found = check(*(finding(line=line) for line in (1, 2, 3)), files={"dags/a.py": source.encode()})
    assert sorted({1, 2, 3} - {each.line for each in found}) == silenced


def test_a_comment_at_the_cause(check):
    files = {"dags/shared.py": "a()  # dagdocs: ignore\nb()\n"}
    found = check(finding(cause=Place("dags/shared.py", 1)), finding(cause=Place("dags/shared.py", 2)), files=files)
    assert [each.cause.line for each in found] == [2]


def test_a_baseline_survives_moved_lines_and_lets_new_findings_through(check, tmp_path):
    baseline.write([finding(line=3, message="See line 1."), finding(line=4)], tmp_path / "accepted.json")
    moved = finding(line=13, message="See line 11."), finding(line=14)
    new = finding(line=20), finding(line=21, message="It writes."), finding(file="dags/b.py")

    assert [each.line for each in check(*moved, *new, baseline="accepted.json")] == [20, 21, 1]


@pytest.mark.parametrize(
    ("message", "is_new"),
    [
        ("Each parse of the DAG's file calls 'Variable.get'.", False),
        ("`Variable.get` reads `bucket` on each parse.", False),
        ("The file does I/O.", False),
        ("`requests.get` runs each time the file is parsed.", True),
    ],
)
def test_a_version_1_baseline_accepts_a_fault_in_any_words(check, message, is_new):
    files = {"accepted.json": Path(__file__).with_name("baseline-1.json").read_text().encode("utf-8-sig")}
    assert len(check(finding(message=message), files=files, baseline="accepted.json")) == is_new


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "does not exist"), ("<<<<<<<", "not a lint baseline"), ('{"version": 3}', "Upgrade")]
)
def test_a_bad_baseline_is_refused(check, text, cause):
    with pytest.raises(UserError, match=cause):
        check(files=text and {"accepted.json": text}, baseline="accepted.json")


def test_a_baseline_overwrites_no_other_file(tmp_path):
    write(tmp_path, {"config.json": '{"a": 1}'})
    with pytest.raises(UserError, match="not a lint baseline"):
        baseline.write([], tmp_path / "config.json")
    assert (tmp_path / "config.json").read_text() == '{"a": 1}'


def test_the_custom_rule_of_the_guide(check):
    guide = (Path(__file__).parents[2] / "docs/guides/linting.md").read_text()
    files = {"rules.py": re.findall(r"```python\n(.*?)```", guide, re.DOTALL)[-1]}
    load = task("load", connections=("warehouse",), place=Place("dags/shared.py", 7), alerts=True)
    dags = dag("a", load), dag("b", load, status="partial")

    [found] = check(dags=dags, files=files, custom_rules=["rules.py"], levels={"warehouse-pool": "info"})
    assert (found.rule, found.level, found.dag, found.task) == ("warehouse-pool", "info", "a", "load")
    assert (found.file, found.cause) == ("dags/a.py", Place("dags/shared.py", 7))
    assert check(dags=dags, files=files) == ()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("", "defines no lint rule"),
        ("@rule\ndef mine(dag, repository): ...", "needs an id"),
        ("@rule('cycle')\ndef mine(dag, repository): ...", "already a rule `cycle`"),
        ("@rule('mine', 'fatal')\ndef mine(dag, repository): ...", "must be error, warning or info"),
        ("@rule('mine')\ndef mine(dag, repository): yield 'text'", "must yield dagdocs.lint.Problem"),
        ("@rule('mine')\ndef mine(dag, repository): dag.colour", r"`mine` failed on `a`.*rules\.py, line 3"),
    ],
)
def test_a_faulty_custom_rule_is_explained(check, code, cause):
    with pytest.raises(UserError, match=cause):
        check(dags=[dag("a")], files={"rules.py": f"from dagdocs.lint import rule\n{code}"}, custom_rules=["rules.py"])
