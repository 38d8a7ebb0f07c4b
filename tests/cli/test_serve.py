import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest

from dagdocs.plugin.watching import Watcher
from tests.builders import write
from tests.site.sites import dag_file, dagdocs

pytestmark = pytest.mark.slow

SERVE = ("-c", "from dagdocs.cli import main; main()", "serve", "dags")
READER = """
    from pathlib import Path
    from airflow.sdk import DAG

    file = Path(__file__).parents[1] / "config" / "name.txt"
    dag = DAG("sales", description=file.read_text() if file.exists() else "no config yet")
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def serving(root, *command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def get(path):
        try:
            with build_opener(ProxyHandler({})).open(f"http://{address}/{path}", timeout=60) as reply:
                return reply.read().decode()
        except URLError:
            assert server.poll() is None
            return ""

    get.url = f"http://{address}/"
    with (root / "serve.log").open("w") as log:
        server = subprocess.Popen([sys.executable, *command, "-a", address], cwd=root, stderr=log)
        try:
            yield get
        finally:
            server.terminate()
            server.wait()


@pytest.mark.parametrize("command", [("-m", "mkdocs", "serve"), SERVE])
def test_serve_follows_all_that_dags_read_and_nothing_else(tmp_path, command):
    config = "site_name: Test\ntheme: {name: material}\nplugins: [dagdocs: {dags: dags}]"
    write(tmp_path, {"dags/sales.py": READER, "docs/.keep": "", "mkdocs.yml": config})
    with serving(tmp_path, *command) as get:
        eventually(lambda: "no config yet" in get("dags/sales/"))
        for text in ("first text", "second text"):
            write(tmp_path, {"config/name.txt": text})
            eventually(lambda text=text: text in get("dags/sales/"))
        write(tmp_path, {"dags/team/new.py": dag_file("new")})
        eventually(lambda: "load_orders" in get("dags/new/"))
        write(tmp_path, {"mkdocs.yml": config.replace("dags: dags", "dags: dags, prefix: moved")})
        eventually(lambda: "load_orders" in get("moved/new/"))
        time.sleep(1.5)
        builds = (tmp_path / "serve.log").read_text().count("0 errors")
        time.sleep(1.5)
        assert (tmp_path / "serve.log").read_text().count("0 errors") == builds


def test_each_served_file_is_that_of_a_cold_build_whatever_was_saved(tmp_path):
    def configured(block):
        return {"mkdocs.yml": f"site_name: Test\nplugins: [dagdocs: {{dags: dags, {block}}}]"}

    def check():
        nonlocal earlier
        options = ["-f", root / "mkdocs.yml", "-o", site, "--no-cache", "--site-url", get.url]
        assert dagdocs("build", root / "dags", *options).exit_code == 0
        files = {file.relative_to(site).as_posix(): file for file in site.rglob("[!.]*.*") if file.is_file()}
        del files["sitemap.xml.gz"]
        eventually(lambda: get("dags/manifest.json" if "dags/index.html" in files else "manifest.json") == manifest())
        for name, file in files.items():
            if file.suffix != ".png":
                served = re.sub(r"<script>\nvar livereload.*?</script>", "", get(quote(name)), flags=re.S)
                assert served == file.read_text("utf-8"), name
        assert [name for name in earlier - files.keys() if get(quote(name))] == []
        earlier = set(files)

    def manifest():
        return next(site.rglob("manifest.json")).read_text("utf-8")

    root, site, earlier = tmp_path / "project", tmp_path / "site", set()
    follower = dag_file("réport", body="TriggerDagRunOperator(task_id='go', trigger_dag_id='sales')").replace(
        "empty import EmptyOperator", "trigger_dagrun import TriggerDagRunOperator"
    )
    write(root, {"dags/a.py": dag_file("sales"), "dags/b.py": follower, "dags/c.py": dag_file("pay"), **configured("")})
    saves = [
        {"dags/a.py": dag_file("orders", "tags=['renamed']"), "dags/README.md": "About these"},
        configured("exclude: [pay]"),
        {"dags/a.py": "from airflow import DAG\nDAG(", **configured("prefix: ''")},
    ]
    with serving(root, *SERVE) as get:
        check()
        for files in saves:
            write(root, files)
            check()


def test_a_template_that_fails_is_shown_until_it_is_mended(tmp_path):
    config = "site_name: Test\nplugins: [dagdocs: {dags: dags, templates: own}]"
    write(tmp_path, {"dags/a.py": dag_file("a"), "own/dag.html": "{{ nothing }}", "mkdocs.yml": config})
    with serving(tmp_path, *SERVE) as get:
        eventually(lambda: not get("dags/a/") and "templates/dag.html, line 1" in (tmp_path / "serve.log").read_text())
        write(tmp_path, {"own/dag.html": "Mended"})
        eventually(lambda: "Mended" in get("dags/a/"))


def test_a_file_saved_during_the_first_reading_is_not_missed(tmp_path):
    watcher, started = Watcher(), time.time() - 1
    watcher.follow([write(tmp_path, {"a.py": ""}) / "a.py"], started)
    signals = Path(watcher.start())
    eventually(lambda: any(signals.iterdir()))
    watcher.stop()
    assert not signals.exists()


def test_a_port_in_use_is_named(tmp_path):
    write(tmp_path, {"dags/a.py": dag_file("a")})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = dagdocs("serve", tmp_path / "dags", "-a", f"127.0.0.1:{taken.getsockname()[1]}")
    assert result.exit_code == 2
    assert "Name another with --dev-addr" in result.stderr
