"""The examples of the rule reference and of the manual are true."""

import runpy
from collections import Counter
from pathlib import Path

import markdown
import pytest
import yaml

from dagdocs import pipeline, settings
from dagdocs.lint import RULES
from tests.builders import write

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"
every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
# The other files that a rule's examples speak of.
BESIDE = {
    "import-not-on-path": {"dags/plugins/commands.py": "LOAD = 'load'"},
    "unawaited-future": {"requirements.txt": "prefect>=3"},
}


@pytest.fixture(autouse=True)
def other_files(request, tmp_path):
    if "rule" in request.fixturenames:
        write(tmp_path, BESIDE.get(request.getfixturevalue("rule").id, {}))


def policy(rule):
    return {"policy": yaml.safe_load(rule.policy)} if rule.policy else {}


@every_rule
def test_the_bad_example_is_reported(rule, found):
    level = "info" if rule.id == "catchup-backlog" else rule.level  # on Airflow 3, catchup is always a choice
    assert {finding.level for finding in found(rule.id, rule.bad, policy(rule))} == {level}


@every_rule
def test_the_good_example_is_accepted(rule, findings):
    assert [f for f in findings(rule.good, policy(rule)) if f.rule == rule.id or f.level != "info"] == []


@pytest.mark.parametrize("rule", [rule for rule in RULES.values() if rule.policy], ids=lambda rule: rule.id)
def test_policy_is_off_until_it_is_set(rule, found):
    assert found(rule.id, rule.bad) == []


def test_the_reference_has_every_rule():
    hook = runpy.run_path(str(DOCS / "hooks/rules.py"))
    for rule in RULES.values():
        assert f"]({rule.id}.md)" in hook["index"]()
        assert all(part and part in hook["page"](rule) for part in (rule.summary, rule.why, rule.bad, rule.good))
        assert markdown.markdown(hook["page"](rule), extensions=["pymdownx.superfences"]).count("<pre") >= 2, rule.id


def test_the_example_platform_has_only_its_intended_findings():
    catalog = pipeline.scan(settings.load({"dags": "dags", "root": ".", "cache": False}, DOCS / "examples"))

    assert Counter((dag.framework, dag.status) for dag in catalog.dags) == {
        ("airflow", "complete"): 13,
        ("prefect3", "complete"): 2,
    }
    assert {(finding.dag, finding.rule) for finding in catalog.findings} == {
        ("finance_month_end", "sensor-without-timeout"),
        ("housekeeping", "isolated-task"),
        ("housekeeping", "no-failure-alert"),
        ("housekeeping", "skipped-join"),
    }
