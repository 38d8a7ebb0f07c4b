"""What someone must know to run a DAG by hand: the command, its parameters, its needs, and who hears of a failure."""

import json
import shlex
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from dagdocs.frameworks import failure_handlers
from dagdocs.model import Argument, Dag, Parameter, Unknown, has_holes
from dagdocs.phrases import listing, plural


class Command(NamedTuple):
    lines: list[str]  # for a POSIX shell
    note: str = ""  # sentences, with code between backticks


class Need(NamedTuple):
    title: str
    index_name: str | None  # the index that has these names
    names: list[str]


class Launch:
    limits = "This is what its source shows. An operator's default connection, or a library, may need more."

    def __init__(self, dag: Dag, *, is_part: bool) -> None:
        """A SubDAG `is_part` of the DAG that calls it."""
        self._dag, self._is_part = dag, is_part

    @cached_property
    def parameters(self) -> list[tuple[Parameter, Argument]]:
        """Each parameter with its default."""
        described = {each.name: each for each in self._dag.signature}
        return [(described.get(each.name) or Parameter(each.name), each) for each in self._dag.parameters]

    @property
    def hides_defaults(self) -> bool:
        return any(default.value is None and not parameter.required for parameter, default in self.parameters)

    @cached_property
    def command(self) -> Command:
        dag = self._dag
        if self._is_part:
            return Command([], "It runs as part of the DAG that calls it.")
        if has_holes(dag.id) or not dag.id.isprintable():
            return Command([], "Its id is not fully known, so look it up where it is deployed.")
        return _COMMANDS[dag.framework](dag, [parameter for parameter, _ in self.parameters])

    @cached_property
    def needs(self) -> list[Need]:
        dag, tasks = self._dag, self._dag.steps
        variables = {*dag.variables, *(name for task in tasks for name in task.variables)}
        connections = {*dag.connections, *(name for task in tasks for name in task.connections)}
        needs = [
            Need("Connections", "connections", sorted(connections)),
            Need("Variables", "variables", sorted(variables)),
            Need("Environment", None, list(dag.env)),
            Need("Pools", "pools", sorted({task.pool for task in tasks if isinstance(task.pool, str)})),
        ]
        return [need for need in needs if need.names]

    @cached_property
    def on_failure(self) -> list[str]:
        """Sentences, with code between backticks."""
        dag, sentences = self._dag, []
        if dag.alerts is True or dag.notifiers:
            sentences.append(f"A failed run {_means(dag.notifiers)}.")
        alike: dict[tuple[str, ...], list[str]] = {}
        for task in dag.tasks:
            if task.alerts is True or task.notifiers:
                alike.setdefault(task.notifiers, []).append(task.id)
        for notifiers, ids in alike.items():
            tasks = "any task" if len(ids) == len(dag.tasks) else "any of " * (len(ids) > 1) + listing(ids, 3)
            sentences.append(f"A failure of {tasks} {_means(notifiers)}.")
        if handlers := failure_handlers(dag):
            sentences.append(
                f"{listing(handlers, 3)} {'run' if handlers[1:] else 'runs'} only after a task has failed."
            )
        unnamed = [task.alerts for task in dag.tasks if not task.notifiers] + [dag.alerts] * (not dag.notifiers)
        unknown = [alerts.unknown for alerts in unnamed if isinstance(alerts, Unknown)]
        if unknown:
            sentences.append(
                f"Whether {'other failures are' if sentences else 'it is'} reported is unknown: {unknown[0]}."
            )
        elif not sentences:
            sentences.append("No email, callback or notifier was found in its code.")
        elif dag.alerts is False and not handlers and (silent := sum(task.alerts is False for task in dag.tasks)):
            sentences.append(f"None was found for {plural(silent, 'other task')}.")
        return sentences


def _means(notifiers: tuple[str, ...]) -> str:
    steps = ["sends an email" if name == "email" else f"calls `{name}`" for name in notifiers]
    return " and ".join(steps) or "calls a callback or hook"


def _airflow(dag: Dag, parameters: list[Parameter]) -> Command:
    major = (dag.version or "").partition(".")[0]
    words = ["airflow", "trigger_dag"] if major == "1" else ["airflow", "dags", "trigger"]
    notes = ["The run waits while the DAG is paused."]
    if required := [each for each in parameters if each.required]:
        words += ["--conf", _conf(required)]
    elif parameters:
        notes.append(f"To set a parameter, add `--conf {shlex.quote(_conf(parameters[:1]))}`.")
    if major not in ("1", "2"):
        notes.append("In Airflow 3 it has no logical date, and so no `ds`, unless you add `--logical-date`.")
    return Command([shlex.join([*words, *_operand(dag.id)])], " ".join(notes))


def _conf(parameters: list[Parameter]) -> str:
    """JSON, once the reader has filled in its blanks."""
    pairs = []
    for each in parameters:
        blank = json.dumps(_blank(each)) if "string" in (each.type or "") else _blank(each)
        pairs.append(f"{json.dumps(each.name, ensure_ascii=False)}: {blank}")
    return f"{{{', '.join(pairs)}}}"


def _prefect1(dag: Dag, parameters: list[Parameter]) -> Command:
    words = ["prefect", "run", "--path", dag.file, "--name", dag.id, *_prefect_options(parameters)]
    return Command(
        [shlex.join(words)], "This runs it on your machine. A registered flow takes `--project`, not `--path`."
    )


def _prefect3(dag: Dag, parameters: list[Parameter]) -> Command:
    def run(deployment: str) -> str:
        options = _prefect_options(parameters)
        return shlex.join(["prefect", "deployment", "run", *options, *_operand(f"{dag.id}/{deployment}")])

    if dag.deployments:
        if known := [name for name in dag.deployments if not has_holes(name)]:
            return Command(list(map(run, known)), "Each line runs one of its deployments." if len(known) > 1 else "")
        return Command([run("<deployment>")], "`prefect deployment ls` gives the deployment's name.")
    if dag.function is None:
        return Command([], "No deployment was found, and it is not a function at the top of its file.")
    serve = shlex.join(["prefect", "flow", "serve", "--name", "manual", *_operand(f"{dag.file}:{dag.function}")])
    return Command([serve, run("manual")], "No deployment was found. The first line makes one, and must keep running.")


def _prefect_options(parameters: list[Parameter]) -> list[str]:
    return [word for each in parameters if each.required for word in ("--param", f"{each.name}={_blank(each)}")]


def _blank(parameter: Parameter) -> str:
    """What the reader replaces by a value."""
    return f"<{parameter.type or 'value'}>"


def _operand(name: str) -> list[str]:
    """A name that begins with a hyphen would be taken for an option."""
    return ["--", name] if name.startswith("-") else [name]


_COMMANDS: dict[str, Callable[[Dag, list[Parameter]], Command]] = {
    "airflow": _airflow,
    "prefect1": _prefect1,
    "prefect3": _prefect3,
}
