import json
from pathlib import Path

import jsonschema
import pytest

from dagdocs import manifest
from dagdocs.errors import UserError
from dagdocs.model import Unknown
from tests.builders import catalog, dag, task

STORED = Path(__file__).parent / "fixtures/manifest-1.json"  # as version 1 was first written: never make it anew
SCHEMA = Path(__file__).parents[1] / "docs/manifest.schema.json"


def test_the_published_schema_is_current():
    """To renew it: python -m tests.test_manifest"""
    assert json.loads(SCHEMA.read_text()) == manifest.schema()


def test_the_first_manifests_still_open_and_lose_nothing():
    stored = json.loads(STORED.read_text())
    jsonschema.validate(stored, manifest.schema())
    opened = manifest.load(STORED)
    assert opened.dags[0].tasks[0].retries == Unknown("the Variable retries is not declared")
    assert json.loads(manifest.dumps(opened)) == stored


def test_promised_keys_are_written_even_when_empty():
    written = json.loads(manifest.dumps(catalog(dag("a", "x>y"))))
    assert (written["version"], written["findings"]) == (1, [])
    assert written["dags"][0].keys() >= {"id", "file", "framework", "status", "cron", "tags", "tasks", "edges"}
    assert written["dags"][0]["tasks"][0].keys() >= {
        "id",
        "name",
        "operator",
        "group",
        "mapped",
        "trigger_rule",
        "retries",
        "owner",
    }
    assert written["dags"][0]["edges"] == [{"from": "x", "to": "y", "label": None}]


def test_private_fields_are_left_out():
    private = {"emails": ("team@example.com",), "digests": {"sql": "0123"}}
    text = manifest.dumps(catalog(dag("a", task("t", **private), digests={"x": "0123"})))
    assert manifest.loads(text) == catalog(dag("a", task("t")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_powershell_opens(encoding):
    assert manifest.loads(STORED.read_text().encode(encoding)) == manifest.load(STORED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a dagdocs manifest"),
        (b"\xff\x00\x01", "not a dagdocs manifest"),
        (b"[" * 100_000, "not a dagdocs manifest"),
        (b'{"nodes": {}}', "missing required field `version`"),
        (b'{"version": 1, "dags": [{"id": 3}], "findings": []}', r"dags\[0\].id"),
        (b'{"version": 2}', "from a newer dagdocs"),
    ],
    ids=range(6),
)
def test_what_is_no_manifest_is_named(content, message):
    with pytest.raises(UserError, match=message):
        manifest.loads(content)


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(manifest.schema(), indent=2) + "\n")
