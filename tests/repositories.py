"""Real git repositories for tests."""

import json
import subprocess
from textwrap import dedent, indent

from click.testing import CliRunner

from dagdocs.cli import main
from tests.builders import write


class Repo:
    def __init__(self, path):
        self.path = path

    @classmethod
    def init(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--initial-branch=main")
        return repo

    def git(self, *arguments):
        identity = ["-c", "user.name=Data", "-c", "user.email=data@example.com", "-c", "protocol.file.allow=always"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """A file whose content is None is deleted."""
        for name in [name for name, content in files.items() if content is None]:
            (self.path / name).unlink()
        write(self.path, {name: content for name, content in files.items() if content is not None})

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def run(self, *options, base="main", folder="dags"):
        arguments = ["diff", str(self.path / folder), f"--base={base}", *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def diff(self, *options, **named):
        result = self.run("--format=json", *options, **named)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)


def dag_file(
    id, body="BashOperator(task_id='run', bash_command='true')", settings="schedule='0 6 * * *'", owner="data"
):
    return f"""
from datetime import datetime, timedelta
from airflow import DAG, Dataset
from airflow.decorators import task
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.task_group import TaskGroup

defaults = {{"owner": {owner!r}}}
with DAG({id!r}, start_date=datetime(2024, 1, 1), catchup=False, default_args=defaults, {settings}):
{indent(dedent(body).strip(), "    ")}
"""
