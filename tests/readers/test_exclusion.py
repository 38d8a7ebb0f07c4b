import json

import pytest
from click.testing import CliRunner

from dagdocs import readers
from dagdocs.cli import main
from dagdocs.readers.patterns import Pattern
from dagdocs.settings import load
from tests.builders import write
from tests.repositories import Repo

pytestmark = pytest.mark.slow

HEAD = "import os\nfrom airflow import DAG\nfrom house import TAG, House, edit, options\n"
FLOW = "from prefect import flow\nfrom house import TAG, edit, options\n@flow\ndef pay(): pass\n"
ORDERS = {"dags/orders.py": HEAD + "dag = DAG('orders', tags=['open'])"}
PAYROLL = HEAD + "dag = DAG('payroll', doc_md='Who earns what')"


def config(**block):
    return {"mkdocs.yml": json.dumps({"site_name": "x", "plugins": [{"dagdocs": block}]})}


def ids(root, files, **block):
    return [each.id for each in readers.read(load(block, write(root, ORDERS | files))).catalog.dags]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def content_of(folder):
    return b"".join(bytes(path) + path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "code",
    [
        HEAD + "dag = DAG('pay', tags=[TAG])",
        HEAD + "dag = DAG('pay', tags=edit('x'))",
        HEAD + "dag = DAG('pay', tags=['a', *TAG])",
        HEAD + "dag = DAG('pay', tags=[f'sec{TAG}'])",
        HEAD + "dag = DAG('pay', tags=['secret'] if TAG else [])",
        HEAD + "dag = DAG('pay', **options)",
        HEAD + "dag = DAG('pay')\ndag.tags.add('secret')",
        HEAD + "dag = DAG('pay', tags=['a'])\nif TAG: dag.tags.add('Secret')",
        HEAD + "dag = DAG('pay', tags=['a'])\ndag.tags |= {'secret'}",
        HEAD + "dag = DAG('pay', tags=['a'])\ndag.tags.update(TAG)",
        HEAD + "dag = DAG('pay', tags=None)\ndag.tags.append('secret')",
        HEAD + "dag = DAG('pay')\ndag.tags = [TAG]",
        HEAD + "tags = []\nedit(tags)\ndag = DAG('pay', tags=tags)",
        HEAD + "tags = ['a']\nedit(tags)\ndag = DAG('pay', tags=[*tags, 'b'])",
        HEAD + "dag = DAG('pay')\nedit(dag.tags)",
        HEAD + "dag = DAG('pay')\nedit(dag)",
        HEAD + "from house import HouseDAG\ndag = HouseDAG('pay')",
        HEAD + "dag = DAG('pay')\n1 / 0\ndag.tags.append('secret')",
        HEAD + "dag = DAG('pay', tags=['secret'] +)",
        FLOW + "pay.serve('daily', tags=[TAG])",
        FLOW + "pay.serve('daily', **options)",
        FLOW + "tags = []\nedit(tags)\npay.serve('daily', tags=tags)",
        FLOW + "1 / 0\npay.serve('daily', tags=['secret'])",
    ],
    ids=lambda code: code.removeprefix(HEAD).removeprefix(FLOW),
)
def test_what_may_have_the_tag_is_left_out(tmp_path, code):
    assert len(ids(tmp_path, {"dags/pay.py": code})) == 2
    assert ids(tmp_path, {}, exclude_tags="secret") == ["orders"]


@pytest.mark.parametrize(
    "code",
    [
        HEAD + "dag = DAG('pay', tags=[f'team_{TAG}'])",
        HEAD + "dag = DAG('pay', tags=['a'] if TAG else ['b'])",
        HEAD + "dag = DAG('pay', tags=['a'], schedule=TAG)\ndag.tags.add('b')",
        HEAD + "from house import Operator\ndag = DAG('pay')\nOperator(task_id='a', dag=dag)",
        HEAD + "tags = ['a']\nprint(tags)\ndag = DAG('pay', tags=tags)",
        FLOW + "pay.serve('daily', tags=['a'], cron=TAG)",
    ],
    ids=lambda code: code.removeprefix(HEAD).removeprefix(FLOW),
)
def test_what_cannot_have_the_tag_stays(tmp_path, code):
    assert ids(tmp_path, {"dags/pay.py": code}, exclude_tags="secret") == ["orders", "pay"]


@pytest.mark.parametrize(
    ("version", "method", "status"),
    [("3", "add", "complete"), ("3", "append", "failed"), ("2", "add", "failed"), ("2", "append", "complete")],
)
def test_tags_are_a_list_until_airflow_3(tmp_path, version, method, status):
    write(tmp_path, {"dags/a.py": HEAD + f"dag = DAG('a', schedule=None, tags=['a'])\ndag.tags.{method}('b')"})
    assert readers.read(load({"airflow_version": version}, tmp_path)).catalog.dags[0].status == status


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("payroll_*", "{prefix}payroll_eu", True),
        ("payroll_*", "pay{kind}", True),
        ("payroll_*", "load_{table}", False),
        ("*_private", "load_{table}", True),
        ("*_private", "{table}_load", False),
        ("[lp]oad_?", "load_{table}", True),
        ("load_?", "load_all{table}", False),
        ("payroll", "{a}_load_{b}", False),
        ("Load_HR", "load_{table}", True),
        ("load_hr", "load_***", True),
    ],
)
def test_a_name_with_holes(pattern, name, expected):
    assert Pattern(pattern).may_match(name) == expected


@pytest.mark.parametrize(
    "pattern",
    ["PAYROLL", "Pay*", "dags\\Légal\\", ".\\dags\\légal", "./dags//légal/", "le\u0301gal/", "A.PY", "légal/a.py/"],
)
def test_ways_to_write_a_pattern(tmp_path, pattern):
    assert ids(tmp_path, {"dags/légal/a.py": PAYROLL}, exclude=pattern) == ["orders"]


@pytest.mark.parametrize("command", ["build", "export -o site", "scan", "scan --json", "lint", "build dags/orders.py"])
@pytest.mark.parametrize("pattern", ["salaries", "dags/hr/", "salaries.py"])
def test_a_rename_stops_the_command(tmp_path, run, command, pattern):
    write(tmp_path, ORDERS | config(exclude=pattern) | {"dags/a.py": PAYROLL, "dags/b.py": HEAD + "dag = DAG(TAG)"})
    result = run(*command.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"nothing matches `{pattern}`" in result.stderr
    assert not (tmp_path / "site").exists()


def test_a_wildcard_or_a_tag_that_matches_nothing_warns(tmp_path, run):
    write(tmp_path, ORDERS | config(exclude="pay*", exclude_tags="secret"))
    result = run("scan")
    assert result.exit_code == 0
    assert "`pay*`" in result.stderr
    assert "`secret`" in result.stderr


@pytest.mark.parametrize("command", ["lint", "scan", "scan --json"])
def test_a_pattern_may_be_meant_for_the_part_that_is_not_read(tmp_path, run, command):
    write(tmp_path, ORDERS | config(exclude=["payroll", "hr/", "pay*"]) | {"dags/hr/a.py": PAYROLL})
    result = run(*command.split(), "dags/orders.py")
    assert result.exit_code == 0
    assert "exclude" not in result.stderr


def test_the_builder_is_told_and_the_site_is_not(tmp_path, run):
    write(tmp_path, ORDERS | config(exclude_tags="secret") | {"dags/payroll.py": HEAD + "d = DAG('payroll', tags=TAG)"})
    assert "`payroll` is left out" in run("export", "-o", "site").stderr
    assert b"payroll" not in content_of(tmp_path / "site")


def test_a_broken_file_that_is_left_out_still_fails_the_checks(tmp_path, run):
    write(tmp_path, ORDERS | config(exclude_tags="secret") | {"dags/a.py": HEAD + "1 / 0"})
    assert run("lint").exit_code == run("export", "-o", "site", "--fail-on=error").exit_code == 1
    assert run("lint", "--exclude=a.py").exit_code == 0


def test_the_cache_loses_earlier_readings_and_pages(tmp_path, run):
    write(tmp_path, ORDERS | {"dags/a.py": PAYROLL})
    run("export", "dags", "-o", "site")
    assert b"earns" in content_of(tmp_path / ".dagdocs_cache")
    write(tmp_path, {"dags/a.py": PAYROLL + "\ndag.tags = ['secret']"})
    run("export", "dags", "-o", "site", "--exclude-tag=secret")
    kept = content_of(tmp_path / ".dagdocs_cache")
    assert (b"earns" in kept, b"payroll" in kept, b"orders" in kept) == (False, False, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (config(exclude="payroll"), config() | {"dags/a.py": None}),
        (config(exclude="payroll"), config()),
        (config(), config(exclude="payroll")),
        (config(), config(exclude="wages") | {"dags/a.py": HEAD + "dag = DAG('wages')"}),
        (config(), config(exclude="hr/") | {"dags/a.py": None, "dags/hr/a.py": PAYROLL}),
        (config(), config(exclude="wages") | {"dags/b.py": HEAD + "dag = DAG('wages')"}),
        (config(), config(exclude_tags="secret") | {"dags/a.py": HEAD + "1 / 0"}),
    ],
    ids=["deleted", "released", "newly excluded", "renamed", "moved", "added", "broken"],
)
def test_a_diff_shows_no_dag_that_either_side_excludes(tmp_path, before, after):
    repo = Repo.init(tmp_path / "repo")
    repo.commit(ORDERS | before | {"dags/a.py": PAYROLL})
    repo.write(after)
    shown = json.dumps(repo.diff())
    assert "payroll" not in shown
    assert "wages" not in shown


def test_a_manifest_that_is_the_base_is_filtered_too(tmp_path, run):
    write(tmp_path, ORDERS | {"dags/a.py": PAYROLL})
    (tmp_path / "old.json").write_text(run("scan", "dags", "--json").stdout)
    (tmp_path / "dags/a.py").unlink()
    assert "payroll" in run("diff", "dags", "--base=old.json").stdout
    assert "payroll" not in run("diff", "dags", "--base=old.json", "--exclude=pay*").stdout


SHARED_FILE = """
import os
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
public = DAG('public')
with DAG('payroll') as hidden:
    os.environ.get('BONUS_POOL')
    for name in Variable.get('bonus_groups', 'a').split(','):
        BashOperator(task_id='bonus_' + name, bash_command='x')
"""


@pytest.mark.parametrize(
    "ending", ["", "    BashOperator(task_id='bonus_a', bash_command='x')", "    import bonus_kit.x"]
)
def test_a_dag_in_the_same_file_tells_nothing_of_the_excluded_one(tmp_path, ending):
    root = write(tmp_path, {"dags/both.py": SHARED_FILE + ending})
    whole = readers.read(load({}, root)).catalog
    catalog = readers.read(load({"exclude": ["payroll"]}, root)).catalog
    assert "bonus" not in repr(catalog).lower()
    assert "part of the file is excluded" in catalog.dags[0].assumptions[0]
    assert {each.rule for each in catalog.findings} == {each.rule for each in whole.findings if each.dag != "payroll"}


def test_a_link_to_an_unknown_dag_does_not_name_an_excluded_task(tmp_path):
    head = "from airflow import DAG\nfrom airflow.sensors.external_task import ExternalTaskSensor as Wait\n"
    wait = "    Wait(task_id='{}', external_dag_id='{{{{ params.dag }}}}', external_task_id='{}')\n"
    files = {
        "dags/payroll.py": head + "with DAG('payroll'):\n" + wait.format("bonus", "x"),
        "dags/orders.py": head + "with DAG('orders'):\n" + wait.format("a", "bonus") + wait.format("b", "stock"),
    }
    (orders,) = readers.read(load({"exclude": ["payroll"]}, write(tmp_path, files))).catalog.dags
    assert [link.tasks for task in orders.tasks for link in task.links] == [("stock",)]


def test_a_pattern_matches_a_flow_by_the_name_of_its_function(tmp_path):
    files = {"dags/pay.py": FLOW.replace("pay()", "payroll_export()")}
    assert ids(tmp_path, files, exclude=["payroll_*"]) == ["orders"]


def test_a_caller_shows_nothing_of_an_excluded_flow(tmp_path, run):
    private = "from prefect import flow\n@flow\ndef layoffs(layoffs_date):\n    'Plans the layoffs.'"
    caller = "from prefect import flow, task\nfrom hr.a import *\n@task\ndef t(): ...\n@flow\ndef b(): layoffs(t())"
    write(tmp_path, {"dags/hr/a.py": private, "dags/b.py": caller, **config(exclude=["dags/hr/"])})
    assert run("build").exit_code == 0
    content = content_of(tmp_path / "site")
    assert b"(an excluded flow)" in content
    assert b"the flow that it runs is left out" in content
    assert b"layoffs" not in content


def test_the_diff_does_not_name_a_file_of_an_excluded_neighbour(repo):
    cut = "from airflow.operators.bash import BashOperator\nBashOperator(task_id='a', bash_command='cut.sh', dag=dag)"
    files = {"dags/a.py": f"{PAYROLL}\n{cut}\nother = DAG('orders')", "dags/cut.sh": "echo 1"}
    repo.commit(files | config(exclude=["payroll"]))
    repo.edit("dags/cut.sh", "1", "2")
    assert [each["file"] for each in repo.diff()["unexplained"]] == ["an excluded file"]
