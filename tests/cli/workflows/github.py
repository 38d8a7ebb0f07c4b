"""Runs a workflow as GitHub would: its shell steps for real, against a local bare remote and a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import yaml

from tests.repositories import Repo

REPOSITORY = "team/pipelines"
PAGES = "https://docs.example.com/pipelines/"


def evaluate(expression, context):
    def lookup(match):
        return match[0] if match[0].startswith("'") else repr(context.get(match[0], ""))

    python = re.sub(r"'[^']*'|[a-z]\w*(?:\.[\w-]+)+", lookup, expression.removeprefix("${{").removesuffix("}}"))
    return eval(python.replace("!cancelled()", "True").replace("&&", "and").strip())


def expand(value, context):
    def text(match):
        result = evaluate(match[0], context)
        return json.dumps(result) if isinstance(result, bool) else str(result)

    return re.sub(r"\$\{\{.*?\}\}", text, str(value))


def should_run(item, context, failed):
    condition = item.get("if", "True")
    return (not failed or "cancelled()" in condition) and evaluate(condition, context)


class GitHub:
    def __init__(self, folder):
        self.folder = folder
        self.remote = Repo(folder / REPOSITORY)
        self.remote.path.mkdir(parents=True)
        self.remote.git("init", "--bare", "--initial-branch=main")
        self.state = {"pages": {"html_url": PAGES}, "pulls": {}, "comments": [], "builds": 0}
        stand_ins = {
            "gh": f'exec "{sys.executable}" -IS "{Path(__file__).with_name("gh.py")}" "$@"',
            "pip": 'echo "pip $*"',
        }
        (folder / "bin").mkdir()
        for name, script in stand_ins.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    @property
    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    @state.setter
    def state(self, state):
        (self.folder / "state.json").write_text(json.dumps(state))

    def published(self, path):
        return self.remote.git("show", f"gh-pages:{path}")

    def listing(self, folder=""):
        return set(self.remote.git("ls-tree", "--name-only", f"gh-pages:{folder}").split())

    def set_pull(self, number, state):
        pull = {"state": state, "head": {"sha": self.remote.git("rev-parse", f"refs/pull/{number}/head")}}
        self.state |= {"pulls": self.state["pulls"] | {str(number): pull}}
        return pull

    def push(self):
        return Run(self, "dagdocs-publish.yml", {"github.ref": "refs/heads/main", "github.ref_name": "main"})

    def pull_request(self, number, action, source=REPOSITORY):
        pull = self.set_pull(number, "closed" if action == "closed" else "open")
        context = {
            "github.ref": f"refs/pull/{number}/merge",
            "github.base_ref": "main",
            "github.event.action": action,
            "github.event.pull_request.number": number,
            "github.event.pull_request.head.sha": pull["head"]["sha"],
            "github.event.pull_request.head.repo.full_name": source,
        }
        return Run(self, "dagdocs-preview.yml", context)


class Run:
    def __init__(self, github, name, context):
        self.github = github
        self.workflow = yaml.safe_load(github.remote.git("show", f"main:.github/workflows/{name}"))
        self.context = {"github.repository": REPOSITORY, "github.event.repository.default_branch": "main", **context}
        self.folder = Path(mkdtemp(dir=github.folder))
        self.results, self.log = {}, ""

    @property
    def summary(self):
        return (self.folder / "summary").read_text()

    def run(self, *names):
        for name in names or self.workflow["jobs"]:
            job = self.workflow["jobs"][name]
            if should_run(job, self.context, "needs" in job and self.results.get(job["needs"]) != "success"):
                self.results[name] = self._job(name, job)
        return self

    def _job(self, name, job):
        temp, workspace = Path(mkdtemp(dir=self.folder)), Path(mkdtemp(dir=self.folder))
        context = self.context | {"runner.temp": str(temp), "github.token": json.dumps(job["permissions"])}
        for variable, value in (self.workflow["env"] | job.get("env", {})).items():
            context[f"env.{variable}"] = expand(value, context)
        failed = False
        for step in job["steps"]:
            if should_run(step, context, failed):
                worked = (self._shell if "run" in step else self._action)(step, context, workspace)
                context[f"steps.{step.get('id')}.outcome"] = "success" if worked else "failure"
                failed |= not worked
        for output, value in job.get("outputs", {}).items():
            self.context[f"needs.{name}.outputs.{output}"] = expand(value, context)
        return "failure" if failed else "success"

    def _shell(self, step, context, workspace):
        files = {"env": Path(context["runner.temp"], "env"), f"steps.{step.get('id')}.outputs": self.folder / "output"}
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GH_")},
            **{name.removeprefix("env."): value for name, value in context.items() if name.startswith("env.")},
            **{name: expand(value, context) for name, value in step.get("env", {}).items()},
            **dict(zip(("GITHUB_ENV", "GITHUB_OUTPUT"), map(str, files.values()), strict=True)),
            "PATH": os.pathsep.join(
                [str(self.github.folder / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
            ),
            "GITHUB_SERVER_URL": self.github.folder.as_uri(),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": context["runner.temp"],
            "GITHUB_STATE_FILE": str(self.github.folder / "state.json"),
        }
        for file in files.values():
            file.write_text("")
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True)
        self.log += done.stdout + done.stderr
        for prefix, file in files.items():
            context.update(f"{prefix}.{line}".split("=", 1) for line in file.read_text().splitlines())
        return done.returncode == 0

    def _action(self, step, context, workspace):
        given = {name: expand(value, context) for name, value in step["with"].items()}
        artifact, path = self.folder / given.get("name", ""), Path(given.get("path", ""))
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                clone = self.github.remote.clone(workspace, "--no-checkout")
                clone.git("fetch", "origin", given.get("ref", context["github.ref"]))
                clone.git("checkout", "--detach", "FETCH_HEAD")
            case "actions/upload-artifact":
                artifact.mkdir()
                shutil.copytree(path, artifact, dirs_exist_ok=True) if path.is_dir() else shutil.copy(path, artifact)
            case "actions/download-artifact":
                shutil.copytree(artifact, path, dirs_exist_ok=True)
            case other:
                assert other == "actions/setup-python"
        return True
