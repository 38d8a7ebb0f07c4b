import pytest

from dagdocs import pipeline, settings


@pytest.fixture
def findings(write_dags):
    """The findings of snippets, through the real reader."""

    def scan(code=None, lint=None, **snippets):
        root = write_dags(**snippets, **({"main": code} if code else {}))
        block = {"dags": "dags", "root": ".", "cache": False, "workers": 1, "lint": lint or {}}
        return pipeline.scan(settings.load(block, root)).findings

    return scan


@pytest.fixture
def found(findings):
    """What one rule finds, in snippets that have no other error."""

    def scan(rule, code=None, lint=None, **snippets):
        every = findings(code, lint, **snippets)
        assert [f for f in every if f.level == "error" and f.rule != rule and "broken" not in f.file] == []
        return [finding for finding in every if finding.rule == rule]

    return scan
