"""The live reader, from the command line."""

import ast
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from dagdocs.cli import main
from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.live import probe
from dagdocs.frameworks.airflow.live.channel import exchange
from tests.builders import write
from tests.frameworks.airflow.real import missing, python_with_airflow

pytestmark = pytest.mark.slow

SECRET = "Zq8vMarker41xK"


def dag_file(dag_id, *before, task_id="'a'"):
    start = "from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n"
    body = f"with DAG({dag_id!r}, schedule=None):\n    BashOperator(task_id={task_id}, bash_command='true')\n"
    return start + "".join(f"{line}\n" for line in before) + body


def run(command, root, live, *options):
    arguments = [command, str(root / "dags"), "--no-cache", "--live", live, *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def scan(root, live, *options):
    result = run("scan", root, live, "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def is_running(pid):
    try:
        os.kill(int(pid), 0)
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Away from any mkdocs.yml, and from the developer's own Airflow."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "repo"))


@pytest.fixture
def repo(tmp_path):
    return write(tmp_path / "repo", {"dags/sales.py": dag_file("sales")})


@pytest.mark.parametrize("major", [2, 3])
def test_unruly_files_harm_no_other_and_leave_nothing_behind(major, repo, tmp_path, monkeypatch, caplog):
    python, pid_file = python_with_airflow(major), tmp_path / "daemon"
    daemon = f"open({str(pid_file)!r}, 'w').write(str(subprocess.Popen(['sleep', '600'], start_new_session=True).pid))"
    files = {
        "prints": ["import os", f"print('{SECRET}', end='')", "os.write(1, b'\\xff{}\\n')"],
        "hangs": ["import time", "time.sleep(600)"],
        "exits": ["import sys", "sys.exit(3)"],
        "dies": ["import os", "os._exit(4)"],
        "killed": ["import os", "os.kill(os.getpid(), 9)"],
        "asks": ["input()"],
        "forks": ["import subprocess", daemon],
        "leaks": ["import os", "int(os.environ['DB_PASSWORD'])"],
        "quotes": [f"raise OSError('no route to postgres://app:{SECRET}@db/sales')"],
        "lacks": ["import shared.database"],
        "changes": ["from shared import NAMES", "NAMES.append('b')", "assert len(NAMES) == 1"],
        "changes_too": ["from shared import NAMES", "NAMES.append('b')", "assert len(NAMES) == 1"],
    }
    write(repo, {f"dags/{name}.py": dag_file(name, *lines) for name, lines in files.items()})
    write(repo, {"dags/shared/__init__.py": "NAMES = []", "dags/shared/database.py": "\n\nimport absent_driver"})
    write(repo, {"mkdocs.yml": "site_name: DAGs\nplugins:\n  - dagdocs:\n      show_values: true\n"})
    monkeypatch.setenv("DB_PASSWORD", f"{SECRET}-from-the-environment")
    before = sorted(repo.rglob("*"))

    manifest = scan(repo, python, "--timeout", "8", "-f", str(repo / "mkdocs.yml"))

    loaded = {dag["id"] for dag in manifest["dags"] if dag["status"] == "complete"}
    assert loaded == {"sales", "prints", "forks", "changes", "changes_too"}
    errors = {Path(each["file"]).stem: each for each in manifest["findings"] if each["rule"] == "import-error"}
    assert {name: (each["line"], each["message"]) for name, each in errors.items()} == {
        "hangs": (4, "The file did not finish loading within 8 s (the `timeout` setting), and was stopped."),
        "exits": (4, "The file makes Python exit while it is loaded (SystemExit: 3)."),
        "dies": (1, "The file made Python exit with status 4 while it was loaded."),
        "killed": (1, "Python crashed, or was killed by signal 9, while it loaded the file."),
        "asks": (3, "EOFError: EOF when reading a line"),
        "leaks": (4, "ValueError: invalid literal for int() with base 10: '***'"),
        "quotes": (3, "OSError: no route to postgres://app:***@db/sales"),
        "lacks": (3, "ModuleNotFoundError: No module named 'absent_driver'"),
    }
    assert errors["lacks"]["cause"] == {"file": "dags/shared/database.py", "line": 1}
    assert " dags/prints.py printed while loading" in caplog.text
    assert SECRET not in json.dumps(manifest) + caplog.text
    assert sorted(repo.rglob("*")) == before
    assert sys.platform != "linux" or not is_running(pid_file.read_text())


@pytest.mark.parametrize("major", [2, 3])
def test_the_deployments_secrets_stay_on_its_side(major, repo, monkeypatch):
    monkeypatch.setenv("API_TOKEN", f"{SECRET}1")
    monkeypatch.setenv("AIRFLOW_VAR_CRM", json.dumps({"host": "crm", "password": f"{SECRET}2"}))
    monkeypatch.setenv("AIRFLOW_CONN_DB", f"postgres://app:{SECRET}3@db/sales")
    source = """
        import os
        from airflow import DAG
        from airflow.hooks.base import BaseHook
        from airflow.models import Variable
        crm = Variable.get("crm", deserialize_json=True)
        words = [os.environ["API_TOKEN"], crm["host"], crm["password"], BaseHook.get_connection("db").password]
        dag = DAG("open", schedule=None, description=" ".join(words))
        assert dag.folder == os.path.dirname(__file__)
    """
    manifest = scan(write(repo, {"dags/open.py": source}), python_with_airflow(major))
    assert manifest["dags"][0]["description"] == "*** crm *** ***"
    assert manifest["dags"][0]["status"] == "complete"


def test_declared_values_reach_the_dags_and_source_rules_still_apply(repo):
    values = ["import os", "from airflow.sdk import Variable", "name = os.environ['STAGE'] + Variable.get('region')"]
    write(repo, {"dags/named.py": dag_file("named", *values, task_id="name")})
    write(repo, {"dags/literal.py": dag_file("literal", f"PASSWORD = '{SECRET}'")})
    manifest = scan(repo, python_with_airflow(3), "--env", "STAGE=test_", "--variable", "region=eu")
    named = next(dag for dag in manifest["dags"] if dag["id"] == "named")
    assert ([task["id"] for task in named["tasks"]], named["variables"]) == (["test_eu"], ["region"])
    secrets = [each["file"] for each in manifest["findings"] if each["rule"] == "hardcoded-secret"]
    assert secrets == ["dags/literal.py"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_dagdocs(ending, repo, tmp_path):
    python, pid_file = python_with_airflow(3), tmp_path / "pids"
    note = f"pathlib.Path({str(pid_file)!r}).write_text(f'{{os.getpid()}} {{os.getppid()}}')"
    write(repo, {"dags/hangs.py": dag_file("hangs", "import os, pathlib, time", note, "time.sleep(600)")})
    program = "import signal, dagdocs.cli; signal.signal(2, signal.default_int_handler); dagdocs.cli.main()"
    command = [sys.executable, "-c", program, "scan", repo / "dags", "--no-cache", "--timeout", "600", "--live", python]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: process.poll() is not None or (pid_file.exists() and pid_file.read_text()))
        finally:
            process.send_signal(ending)
    wait_for(lambda: not any(map(is_running, pid_file.read_text().split())))


def sandboxed(repo, python):
    """Like a container: no network, and the checkout visible only in part and at another path."""
    if not shutil.which("bwrap"):
        missing("install bubblewrap")
    system = [word for path in Path("/").iterdir() if path.name != "tmp" for word in ("--ro-bind-try", path, path)]
    environment = Path(python).parents[1]
    mounts = ["--tmpfs", "/tmp", "--ro-bind", environment, environment, "--tmpfs", repo]
    mounts += [word for name in ("dags", "plugins") for word in ("--ro-bind", repo / name, f"/box/air flow/{name}")]
    words = ["bwrap", *system, *mounts, "--dev", "/dev", "--proc", "/proc", "--unshare-net", "--unshare-pid", python]
    return shlex.join(map(str, words))


def test_paths_in_a_sandbox_map_back_to_the_checkout(repo):
    helper = "from airflow.operators.empty import EmptyOperator\n\ndef make():\n    EmptyOperator(task_id='b')\n"
    files = {
        "plugins/helper.py": helper + "\ndef fail():\n    open(__file__ + '.missing')\n",
        "dags/made.py": dag_file("made", "import helper") + "    helper.make()\n",
        "dags/team/broken.py": dag_file("broken", "import helper") + "helper.fail()\n",
    }
    manifest = scan(write(repo, files), sandboxed(repo, python_with_airflow(2)))
    assert [(dag["file"], dag["status"], [task["place"] for task in dag["tasks"]]) for dag in manifest["dags"]] == [
        ("dags/team/broken.py", "failed", [{"file": "dags/team/broken.py", "line": 5}]),
        ("dags/made.py", "complete", [{"file": "dags/made.py", "line": 5}, {"file": "plugins/helper.py", "line": 4}]),
        ("dags/sales.py", "complete", [{"file": "dags/sales.py", "line": 4}]),
    ]
    (error,) = (each for each in manifest["findings"] if each["level"] == "error")
    assert (error["line"], error["cause"]) == (6, {"file": "plugins/helper.py", "line": 7})
    assert error["message"] == "FileNotFoundError is raised."


def test_a_diff_sends_the_base_revision_into_the_sandbox(repo):
    located = ["import os, helper", "@__import__('airflow.sdk').sdk.task", "def here(path): return 1"]
    steady = dag_file("steady", *located) + "    here(os.path.dirname(__file__))\n"
    changing = dag_file("changing", "import helper", task_id="helper.NAME")
    write(repo, {"plugins/helper.py": "NAME = 'old'", "dags/steady.py": steady, "dags/changing.py": changing})
    git = ["git", "-C", repo, "-c", "user.name=data", "-c", "user.email=data@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run([*git, *step], check=True)
    write(repo, {"plugins/helper.py": "NAME = 'new'"})
    result = run("diff", repo, sandboxed(repo, python_with_airflow(3)), "--base", "HEAD", "--format", "json")
    assert result.exit_code == 0, result.output
    assert [(dag["id"], dag["change"]) for dag in json.loads(result.stdout)["dags"]] == [("changing", "changed")]


def test_verify_lists_what_the_static_reader_cannot_know(repo, monkeypatch):
    python = python_with_airflow(3)
    agreed = run("verify", repo, python)
    assert (agreed.exit_code, agreed.stdout) == (0, "The static and live readings agree on 1 DAG.\n")
    assert "Set `airflow_version`" in agreed.stderr  # nothing in the repository tells it, and `catchup` depends on it

    monkeypatch.setenv("TABLE", "orders")
    write(repo, {"dags/load.py": dag_file("load", "import os", task_id="os.getenv('TABLE', 'none')")})
    differing = run("verify", repo, python, "--airflow-version", "3")
    assert differing.exit_code == 1
    lines = differing.stdout.splitlines()
    assert "Declare `TABLE` under `env`" in lines.pop(3)
    assert lines == [
        "dags/load.py: load",
        "  task none: present (static), absent (live)",
        "  task orders: absent (static), present (live)",
        "",
        "2 differences in 1 file.",
    ]


def test_verify_needs_a_command(repo):
    result = CliRunner().invoke(main, ["verify", str(repo / "dags")])
    assert result.exit_code == 2
    assert "--live" in result.stderr


PYTHON = shlex.quote(sys.executable)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-command", "`no-such-command` was not found"),
        ("./repo/dags/sales.py", "cannot be run (Permission denied)"),
        (f"{PYTHON} -I -S", "Airflow is not installed in"),
        (f"{PYTHON} -c pass", "it ended without running the probe"),
        (
            "sh -c 'echo no such service >&2; exit 125'",
            "need `-i`, `docker compose exec` needs `-T`.\n  no such service",
        ),
    ],
)
def test_a_command_that_gives_no_airflow_is_an_error_and_never_a_static_reading(command, message, repo):
    result = run("scan", repo, command, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_stale_copy_of_the_dags_is_refused(repo, tmp_path):
    """The command changes the file after dagdocs has seen it, so the other side's is no longer the same."""
    result = run("scan", repo, shlex.join(["sh", "-c", f"echo '# older' >> repo/dags/sales.py; exec {PYTHON}"]))
    assert result.exit_code == 2
    assert "sales.py` on its side is missing or differs from the checkout's file" in result.stderr


def test_a_folder_that_cannot_be_found_needs_the_mounts_setting(repo, tmp_path):
    moving = shlex.join(["sh", "-c", f"mv repo/dags far_away; {PYTHON} -I -S; mv far_away repo/dags"])
    assert "it cannot see `dags`" in run("scan", repo, moving).stderr
    found = run("scan", repo, moving, "--mount", f"{tmp_path}/far_away={repo}/dags")
    assert "Airflow is not installed" in found.stderr


@pytest.mark.parametrize("name", probe.MODULES)
def test_the_probe_keeps_to_old_syntax(name):
    source = Path(probe.__file__).with_name(f"{name}.py").read_text()
    imports = [node for node in ast.walk(ast.parse(source, feature_version=(3, 7))) if isinstance(node, ast.ImportFrom)]
    assert {node.module.partition(".")[0] for node in imports if not node.level} <= sys.stdlib_module_names


def test_a_silent_command_is_stopped(tmp_path):
    deaf = ["sh", "-c", "trap '' TERM; echo $$ > pid; exec sleep 600"]
    with pytest.raises(UserError, match="no Python answered within 1 s"):
        exchange(deaf, b"", "marker", {"": 1})
    assert not is_running((tmp_path / "pid").read_text().strip())


def test_errors_quote_no_values_by_default(repo):
    files = {
        "raises": ["raise ValueError('no account for Initech')"],
        "passes": ["from airflow.models import BaseOperator", "BaseOperator(task_id='x', customer='Initech')"],
        "lacks": ["import absent_driver"],
    }
    write(repo, {f"dags/{name}.py": dag_file(name, *lines) for name, lines in files.items()})
    findings = scan(repo, python_with_airflow(2))["findings"]
    messages = {Path(each["file"]).stem: each["message"] for each in findings if each["rule"] == "import-error"}
    assert messages["raises"] == "ValueError is raised."
    assert messages["passes"].endswith("Invalid arguments were: customer")
    assert messages["lacks"] == "ModuleNotFoundError: No module named 'absent_driver'"


@pytest.mark.parametrize("major", [2, 3])
def test_params_keep_what_they_accept(major, tmp_path):
    source = """
        from airflow import DAG
        from airflow.models.param import Param

        params = {"day": Param(type="string", description="Which"), "mode": Param("a", enum=["a", "b"]), "most": 3}
        dag = DAG("backfill", schedule=None, params=params)
    """
    [dag] = scan(write(tmp_path, {"dags/backfill.py": source}), python_with_airflow(major))["dags"]
    assert dag["signature"] == [
        {"name": "day", "type": "string", "description": "Which", "required": True},
        {"name": "mode", "type": "string", "choices": ["a", "b"]},
        {"name": "most", "type": "integer"},
    ]
    assert dag["version"].startswith(f"{major}.")


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize("is_on", [True, False])
def test_the_deployment_decides_whether_a_schedule_has_data_intervals(major, is_on, tmp_path, monkeypatch):
    source = """
        from datetime import datetime, timedelta
        from airflow import DAG

        cron = DAG("cron", schedule="0 6 * * *", start_date=datetime(2026, 1, 1))
        delta = DAG("delta", schedule=timedelta(hours=2), start_date=datetime(2026, 1, 1))
    """
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS", str(is_on))
    dags = scan(write(tmp_path, {"dags/both.py": source}), python_with_airflow(major))["dags"]
    assert [dag["schedule"].get("data_interval", False) for dag in dags] == [is_on, is_on or major == 2]
