"""Plants a marker in every route by which a secret can arrive, and searches every output for it."""

import gzip
import json
import re
import subprocess

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from tests.builders import write

pytestmark = pytest.mark.slow

MARKER = re.compile(rb"mk7q[a-z_]*9z", re.IGNORECASE)
HEAD = """
import json, os, yaml
from pathlib import Path
from airflow.sdk import DAG, Asset, Param, Variable, task
from airflow.providers.standard.operators.bash import BashOperator
import vendor
"""

# Secrets that a name or a form gives away, and files that are never read. No setting may publish these.
RECOGNISABLE = {
    "dags/known.py": HEAD
    + """
from helper import LOGIN
PASSWORD = "Mk7qAssigned9z"  # was postgres://etl:Mk7qComment9z@db/dw
config = yaml.safe_load((Path(__file__).parent / "config.yml").read_text())
declared = [os.getenv("API_TOKEN"), Variable.get("db", deserialize_json=True)["secret"]]
flowing = [PASSWORD, LOGIN["api_key"], config["password"], *declared]
with DAG("known", doc_md=f"Use mysql://me:Mk7qDoc9z@db or {flowing}", description=str(flowing), tags=flowing,
         params={"token": Param("Mk7qParam9z")}, default_args={"password": "Mk7qDefault9z"}):
    for number, secret in enumerate(flowing):
        BashOperator(task_id=f"t{number}_{secret}", bash_command=f"run {secret}", queue=secret, pool=secret)
    BashOperator(task_id="env", bash_command="run.sh", env={"SECRET_KEY": "Mk7qEnv9z"}, doc_md="token=Mk7qTaskDoc9z",
                 outlets=[Asset("ftp://me:Mk7qUri9z@host/a?sig=Mk7qQuery9z")])
    os.path.exists(f"{Path(__file__).parent}/{PASSWORD}")
""",
    "dags/withheld.py": HEAD
    + """
here = Path(__file__).parent
for number, name in enumerate([".env", "local.json", "key.pem", "link.txt", "../../outside.txt"]):
    with DAG(f"withheld{number}", doc_md=(here / name).read_text(), tags=[os.getenv("REAL", "none")]):
        BashOperator(task_id="t", bash_command="x")
""",
    "dags/raising.py": HEAD + "TOKEN = 'Mk7qRaised9z'\nraise ValueError(f'cannot log in with {TOKEN}')",
    "dags/syntax.py": HEAD + "password = 'Mk7qSyntax9z' +",
    "dags/helper.py": "LOGIN = {'api_key': 'Mk7qHelper9z'}",
    "dags/config.yml": "password: Mk7qConfig9z",
    "dags/run.sh": "PGPASSWORD=Mk7qTemplate9z psql",
    "dags/README.md": "Log in with `password=Mk7qReadme9z`.",
    "dags/.env": "Mk7qDotenv9z",
    "dags/local.json": "Mk7qIgnored9z",
    "dags/key.pem": "Mk7qKey9z",
    "../outside.txt": "Mk7qOutside9z",
    "variables.json": json.dumps({"db": {"secret": "Mk7qVariable9z"}}),
    ".gitignore": "local.json",
}

# Secrets under innocent names. Only the allow-list, and messages that quote no literal, keep these in.
UNRECOGNISABLE = {
    "dags/plain.py": HEAD
    + """
data = json.loads((Path(__file__).parent / "data.json").read_text())
with DAG("plain", params={"a": "Mk7qPlainParam9z"}, default_args={"env": {"A": "Mk7qPlainDefault9z"}}):
    @task
    def work(value="Mk7qSignature9z"):
        return "Mk7qBody9z"
    work("Mk7qCall9z")
    BashOperator(task_id="a", bash_command="run Mk7qCommand9z " + data["a"], env={"A": os.getenv("A", "Mk7qAssumed9z")})
    BashOperator(task_id="b", bash_command="plain.sh", cwd=Variable.get("b", "Mk7qAssumedVariable9z"))
    BashOperator(task_id="c", bash_command=os.getenv("PLAIN"), retries=vendor.count("Mk7qUnknown9z"))
    if vendor.flag == "Mk7qCondition9z":
        BashOperator(task_id="d", bash_command="x")
    for name in vendor.names("Mk7qLoop9z"):
        BashOperator(task_id=f"e_{name}_{vendor.name('Mk7qHole9z')}", bash_command="x")
with DAG("scheduled", schedule=vendor.schedule("Mk7qSchedule9z")):
    vendor.fetch("https://example.com/Mk7qUrl9z")
""",
    "dags/key_error.py": HEAD + "{}['Mk7qKeyError9z']",
    "dags/value_error.py": HEAD + "int('Mk7qValueError9z')",
    "dags/namesake.py": HEAD + "with DAG('namesake', params={'queue': 'Mk7qNamesake9z'}): pass",
    "dags/flow.py": """
from prefect import flow, task
@task
def load(version): pass
@flow
def prices(version="Mk7qFlowDefault9z"): load("Mk7qConstant9z")
""",
    "dags/old_flow.py": """
from prefect import Flow, task
@task
def load(tags): pass
with Flow("stock") as flow: load("Mk7qOldConstant9z")
""",
    "dags/quotes.py": HEAD + r"""int("a'b\"Mk7qQuotes9z")""",
    "dags/bare.py": HEAD + "import pendulum\npendulum.parse('Mk7qBare9z')",
    "dags/userinfo.py": HEAD + "with DAG('userinfo', schedule=[Asset('ftp://Mk7qUser9z@host/a')]): pass",
    "dags/unterminated.py": HEAD + "x = 'Mk7qUnterminated9z",
    "dags/bad_yaml.py": HEAD + "yaml.safe_load('a: [Mk7qYaml9z')",
    "dags/hidden.py": HEAD + "with DAG('Mk7qExcluded9z'): BashOperator(task_id='t', bash_command='x')",
    "dags/data.json": '{"a": "Mk7qData9z"}',
    "dags/plain.sh": "run Mk7qPlainTemplate9z",
}

COMMANDS = [
    "scan",
    "scan --json",
    "lint --format sarif",
    "graph dags known -o ../out/known.svg",
    "diff --base HEAD --format markdown",
    "diff --base HEAD --format json",
    "build --base HEAD -o ../out/site",
    "export -o ../out/export",
]


def outputs(root, files, settings):
    """Everything that the commands print and write, when each marker was another one in the base revision."""
    block = {"env": {"API_TOKEN": "Mk7qDeclared9z", "PLAIN": "Mk7qPlainDeclared9z"}, "variables_file": "variables.json"}
    write(root, {"mkdocs.yml": json.dumps({"site_name": "x", "plugins": [{"dagdocs": block | settings}]})})
    (write(root, {name: text.replace("9z", "Old9z") for name, text in files.items()}) / "dags/link.txt").symlink_to(
        ".env"
    )
    for command in ("init", "add .", "-c user.name=team -c user.email=team@example.com commit -m base"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
    write(root, files)
    (root.parent / "out").mkdir()
    for command in COMMANDS:
        done = CliRunner().invoke(main, command.split(), env={"REAL": "Mk7qReal9z"}, catch_exceptions=False)
        assert done.exit_code == command.startswith("lint"), done.output
        yield command, done.output_bytes
    for path in (*(root.parent / "out").rglob("*"), *(root / ".dagdocs_cache").rglob("*")):
        if path.is_file():
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            yield str(path.relative_to(root.parent)), str(path).encode() + content


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        (RECOGNISABLE | UNRECOGNISABLE, {"exclude": "dags/hidden.py"}),
        (RECOGNISABLE, {"show_source": True, "show_values": True}),
    ],
    ids=["by default", "with source and values"],
)
def test_no_marker_reaches_any_output(tmp_path, monkeypatch, capfd, caplog, files, settings):
    monkeypatch.chdir(write(tmp_path, {"repository/README.md": ""}) / "repository")
    caplog.set_level("DEBUG")
    found = dict(outputs(tmp_path / "repository", files, settings))
    found["logs"] = "".join([*capfd.readouterr(), caplog.text]).encode()
    leaks = {marker: name for name, content in found.items() for marker in MARKER.findall(content)}
    assert leaks == {}
    assert all(b"t4_***" in found[name] for name in ("scan --json", "out/known.svg", "out/site/dags/known/index.html"))
    assert any(".dagdocs_cache/readings" in name for name in found)
    assert (b"PGPASSWORD" in found["out/site/dags/known/index.html"]) == ("show_values" in settings)
