import json

import pytest
from msgspec import Struct
from msgspec.structs import asdict, fields

from dagdocs import manifest, model
from dagdocs.model import (
    Argument,
    Catalog,
    Name,
    Plain,
    Private,
    Prose,
    Publishing,
    Record,
    Task,
    Value,
)
from dagdocs.publishing import declarations, records_within
from dagdocs.redaction import Redactor
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import catalog, dag, task

IN_MODEL = {each for each in vars(model).values() if isinstance(each, type) and issubclass(each, Struct)}
RECORDS = sorted(IN_MODEL | records_within(Catalog), key=lambda record_type: record_type.__name__)
URL = "postgresql://etl:Zq81LmPw0x@db"


@pytest.mark.parametrize("record_type", RECORDS)
def test_every_field_declares_how_it_is_published(record_type):
    """Annotate a new field with one of the aliases in dagdocs/model.py."""
    assert [name for name, kind in declarations(record_type).items() if kind is Publishing.UNDECLARED] == []


@pytest.mark.parametrize("record_type", RECORDS)
def test_a_field_that_may_be_left_out_has_a_default(record_type):
    required = {declarations(record_type)[field.name] for field in fields(record_type) if field.required}
    assert not required & {Publishing.VALUE, Publishing.PRIVATE}


class Step(Record, frozen=True):
    title: Name[str]
    script: Value[str | None] = None


class WiderTask(Task, frozen=True, kw_only=True):
    forgotten: str | None = None
    command: Value[str | None] = None
    template: Prose[str | None] = None
    steps: Plain[tuple[Step, ...]] = ()
    options: Plain[tuple[Argument, ...]] = ()
    note: Private[str | None] = None


def published(root, **settings):
    wider = WiderTask(
        **asdict(task("t")),
        forgotten="rm -r /data",
        command=f"psql {URL}",
        template=URL,
        steps=(Step("first", "ls"),),
        options=(Argument("queue", "fast"),),
        note="for lint",
    )
    settings = Settings(root=root, dags=(root,), **settings)
    redacted = Redactor(WorkTree.of(settings), settings).redact(catalog(dag("d", wider)), {})
    assert (redacted.dags[0].tasks[0].forgotten, redacted.dags[0].tasks[0].note) == (None, "for lint")
    written = json.loads(manifest.dumps(redacted))["dags"][0]["tasks"][0]
    return {name: value for name, value in written.items() if name not in Task.__struct_fields__}


def test_new_fields_are_published_as_they_declare(tmp_path):
    assert published(tmp_path) == {
        "template": "postgresql://etl:***@db",
        "steps": [{"title": "first"}],
        "options": [{"name": "queue"}],
    }


def test_show_values_shows_values_but_no_private_or_undeclared_field(tmp_path):
    assert published(tmp_path, show_values=True) == {
        "command": "psql postgresql://etl:***@db",
        "template": "postgresql://etl:***@db",
        "steps": [{"title": "first", "script": "ls"}],
        "options": [{"name": "queue", "value": "fast"}],
    }
