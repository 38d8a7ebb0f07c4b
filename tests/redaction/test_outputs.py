"""From a repository to all that is published of it."""

import json

import pytest
from click.testing import CliRunner

from dagdocs import manifest, pipeline
from dagdocs.cli import main
from dagdocs.settings import Settings
from tests.builders import write

pytestmark = pytest.mark.slow

S = "Zq8mK2vX91"
HEAD = """\
import json, os
from airflow import DAG
from airflow.operators.bash import BashOperator
from private.billing import accounts
"""


def scan(root, body, **settings):
    write(root, {"dags/a.py": HEAD + body})
    return pipeline.scan(Settings(root=root, dags=(root / "dags",), cache=False, workers=1, **settings))


def a_dag(task_id="'t'", arguments="bash_command='run', env={'NAME': VALUE}", doc=None):
    return f"with DAG('a', doc_md={doc}):\n    BashOperator(task_id={task_id}, {arguments})\n"


USES = [
    a_dag("f'load_{accounts()[VALUE]}'"),
    a_dag("f'load_{accounts()[VALUE.upper()]}'"),
    a_dag(doc="f'For {accounts()[VALUE]}.'"),
    a_dag(arguments="bash_command='run', params={'names': [VALUE]}, queue=f'q{accounts()[VALUE]}'"),
    "name = open(f'/opt/airflow/dags/profiles/{VALUE}.json').read()\n" + a_dag("name"),
    "name = open(f'/data/{VALUE}/name').read()\n" + a_dag("name"),
    "name = os.environ[f'NAME_{VALUE}']\n" + a_dag("name"),
]


@pytest.mark.parametrize("value", [S, "acme_holdings", "globex"])
@pytest.mark.parametrize("use", USES)
def test_a_hidden_value_is_in_no_message_or_hole(tmp_path, use, value):
    body = f"VALUE = {value!r}\n{use}"
    assert value.lower() not in manifest.dumps(scan(tmp_path, body)).lower()
    shown = scan(tmp_path, body, show_values=True)
    assert "***" not in manifest.dumps(shown)


def test_the_random_part_of_a_hidden_command_is_in_no_hole(tmp_path):
    body = a_dag(f"f\"load_{{accounts()['{S}']}}\"", f"bash_command='load --licence {S}'")
    assert scan(tmp_path, body).dags[0].tasks[0].id == "load_{accounts.***}"


def test_holes_that_differ_in_a_hidden_value_stay_apart(tmp_path):
    body = """\
with DAG('a'):
    one, two = [BashOperator(task_id=f'load_{accounts()[key]}', bash_command=key) for key in ('initech', 'globex')]
    one >> two
"""
    (edge,) = scan(tmp_path, body).dags[0].edges
    assert {edge.source, edge.target} == {"load_{accounts.***}~1", "load_{accounts.***}~2"}


@pytest.mark.parametrize(
    ("task_id", "value"),
    [
        ("f'load_{accounts().region}'", "region"),  # an attribute
        ("f\"load_{accounts()['region']}\"", "region"),  # a key that is written out
        ("f'{VALUE}_{accounts()[VALUE]}'", "orders"),  # in the id anyway
        ("f'load_{accounts()}'", "repository"),  # a word of the message
        ("os.environ['LOAD_NAME']", "LOAD_NAME"),
    ],
)
def test_words_that_meet_by_chance_are_kept(tmp_path, task_id, value):
    catalog = scan(tmp_path, f"VALUE = {value!r}\n{a_dag(task_id)}")
    assert catalog.dags[0].status == "partial"
    assert "***" not in manifest.dumps(catalog)


def test_an_id_with_a_hole_stays_in_messages_when_it_is_an_argument_too(tmp_path):
    body = "name = f'load_{accounts().first}_daily'\n" + a_dag("name", "bash_command=name")
    text = manifest.dumps(scan(tmp_path, body))
    assert "Task `load_{accounts.first}_daily`" in text
    assert "***" not in text


@pytest.mark.parametrize("argument", ["bash_command=name", "bash_command='x', env=[name]"])
def test_a_reason_stays_in_messages_when_an_argument_is_unknown_for_it_too(tmp_path, argument):
    body = "from airflow.models import Variable\nname = Variable.get('partner')\n"
    text = manifest.dumps(scan(tmp_path, body + a_dag("f'load_{name}'", argument)))
    assert "the Variable `partner` is not declared" in text
    assert "***" not in text


def built(root, *options):
    """All the text of the site. The second build is from the cache."""
    texts = []
    for _ in range(2):
        result = CliRunner().invoke(main, ["build", "dags", "-o", "site", *options])
        assert result.exit_code == 0, result.output
        texts += [path.read_text(errors="replace") for path in (root / "site").rglob("*") if path.is_file()]
    return "\n".join(texts)


def test_a_secret_from_anywhere_is_masked_in_readmes_listings_and_other_dags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    secrets = ["Declared91Xq", "InConfig82Yw", "Passed73Zv"]
    mention = f"Mentions {' and '.join(secrets)}."
    files = {
        "dags/config.json": json.dumps({"password": secrets[1]}),
        "dags/a.py": f"{HEAD}open('/opt/airflow/dags/config.json').read()\nVALUE = '{secrets[2]}'\n"
        + a_dag(arguments="bash_command=f'sqlcmd -P {VALUE}'"),
        "dags/team/b.py": f"from airflow import DAG\nb = DAG('b', doc_md='Docs. {mention}')\n# Source. {mention}",
        "dags/team/README.md": f"Readme. {mention}",
    }
    write(tmp_path, files)
    site = built(tmp_path, "--show-source", "--env", f"SLACK_TOKEN={secrets[0]}")
    assert [secret for secret in secrets if secret in site] == []
    for place in ("Docs", "Source", "Readme"):
        assert f"{place}. Mentions *** and *** and ***." in site
    cached = b"".join(path.read_bytes() for path in (tmp_path / ".dagdocs_cache").rglob("*") if path.is_file())
    assert secrets[0].encode() not in cached


def test_comments_are_in_no_file_of_the_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = """\
from airflow.utils.task_group import TaskGroup
with DAG('a', description=DOC, doc_md=DOC), TaskGroup('g', tooltip=DOC):
    BashOperator(task_id='t', bash_command='run', doc_md=DOC)
"""
    doc = "Loads. <!-- aside --> `<!-- sample -->`"
    write(
        tmp_path,
        {
            "dags/team/a.py": f"{HEAD}DOC = {doc!r}\n{body}",
            "dags/team/README.md": doc,
            "dags/b.py": HEAD + a_dag(arguments="bash_command='x'"),
        },
    )
    site = built(tmp_path)
    assert "-- aside" not in site
    assert "sample --" in site
