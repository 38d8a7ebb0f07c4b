"""House rules. Each is off until its entry under `lint.policy` is set."""

import re
from collections.abc import Iterator

from dagdocs.errors import UserError
from dagdocs.frameworks import noun
from dagdocs.lint.definition import Problem, culprits, rule
from dagdocs.lint.repository import Repository
from dagdocs.lint.rules.alerts import addresses
from dagdocs.model import Dag, Task, has_holes
from dagdocs.phrases import first_few

_NO_OWNER = (None, "", "airflow", "Airflow")


def _example(arguments: str = "", id: str = "sales", task: str = "load") -> str:
    more = f", {arguments}" if arguments else ""
    return f'with DAG("{id}"{more}):\n    EmptyOperator(task_id="{task}")'


@rule(
    "required-alert-email",
    "error",
    partial=True,
    policy='alert_email: "@example.com"',
    bad=_example('default_args={"email": "data@example.org"}'),
    good=_example('default_args={"email": "data@example.com"}'),
)
def required_alert_email(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task does not mail its failures to the required address or domain.

    Alerts that go to a private or forgotten mailbox are lost. Set `alert_email` to an address, or to a domain.
    """
    required = (repository.settings.lint.policy.alert_email or "").strip().lower()
    if not required:
        return
    is_address = "@" in required[1:]

    def complies(task: Task) -> bool:
        found = [address.lower() for address in addresses(task.emails)]
        if not isinstance(task.emails, tuple) or any(map(has_holes, found)):
            return True
        listed = required in found if is_address else any(a.endswith("@" + required.lstrip("@")) for a in found)
        return listed and task.alerts is not False

    for name, task in culprits(dag, [task for task in _work(dag) if not complies(task)]):
        message = f"Failures of {name} are not mailed to the required {'address' if is_address else 'domain'}."
        yield Problem(message, task, "Put what `lint.policy.alert_email` names in `email`.")


@rule(
    "required-owner",
    "error",
    partial=True,
    policy="owner: true",
    bad=_example(),
    good=_example('default_args={"owner": "finance"}'),
)
def required_owner(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task has no owner.

    The owner is who gets asked when it breaks. Airflow's default, `airflow`, does not count.
    """
    if repository.settings.lint.policy.owner:
        for name, task in culprits(dag, [task for task in _work(dag) if task.owner in _NO_OWNER]):
            yield Problem(f"No owner is set for {name}.", task, "Set `owner` in `default_args`.")


@rule(
    "required-tags",
    "error",
    partial=True,
    policy="tags: [finance, marketing]",
    bad=_example('tags=["daily"]'),
    good=_example('tags=["daily", "finance"]'),
)
def required_tags(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A DAG has no tags, or none of the required ones.

    Tags are how people find DAGs among hundreds. Set `tags` to `true` for any tag, or to a list for one of those.
    """
    required = repository.settings.lint.policy.tags
    if not required or _is_unknown(dag, "tags"):
        return
    if required is True:
        if not dag.tags:
            yield Problem(f"The {noun(dag)} `{dag.id}` has no tags.")
    elif not any(tag in required or has_holes(tag) for tag in dag.tags):
        yield Problem(f"The {noun(dag)} `{dag.id}` has none of the tags {first_few(required)}.")


@rule(
    "required-docs",
    "error",
    partial=True,
    policy="docs: true",
    bad=_example(),
    good=_example('doc_md="Loads each day\'s orders into the warehouse."'),
)
def required_docs(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A DAG has neither documentation nor a description.

    The graph shows what runs, but not what for. `doc_md`, `description` and the docstring of a `@dag` function count.
    """
    if not repository.settings.lint.policy.docs or _is_unknown(dag, "doc_md") or _is_unknown(dag, "description"):
        return
    if not (dag.doc or "").strip() and not (dag.description or "").strip():
        yield Problem(f"The {noun(dag)} `{dag.id}` has no documentation.")


@rule(
    "required-retries",
    "error",
    partial=True,
    policy="min_retries: 2",
    bad=_example(),
    good=_example('default_args={"retries": 2}'),
)
def required_retries(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task has fewer retries than required.

    Without retries, a restarted worker or a dropped connection fails the run.
    """
    if least := repository.settings.lint.policy.min_retries:
        too_few = [task for task in _work(dag) if isinstance(task.retries, int | None) and (task.retries or 0) < least]
        for name, task in culprits(dag, too_few):
            yield Problem(f"Too few retries are set for {name}: the minimum is {least}.", task)


@rule(
    "dag-id-pattern",
    "error",
    partial=True,
    policy="dag_id: (finance|marketing)_[a-z_]+",
    bad=_example(),
    good=_example(id="finance_sales"),
)
def dag_id_pattern(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A DAG's id does not follow the naming convention.

    A DAG's history hangs on its id, so a name is hard to change later. The whole id must match the regular expression.
    """
    if (pattern := repository.settings.lint.policy.dag_id) and not _matches("dag_id", pattern, dag.id):
        yield Problem(f"The {noun(dag)} id `{dag.id}` does not match `{pattern}`.")


@rule(
    "task-id-pattern",
    "error",
    partial=True,
    policy='task_id: "[a-z][a-z0-9_]*"',
    bad=_example(task="LoadOrders"),
    good=_example(task="load_orders"),
)
def task_id_pattern(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task's id does not follow the naming convention.

    Sensors, branches and templates name tasks in strings, which are easier to get right when ids look alike. The whole
    id must match the regular expression, with or without the prefix that its groups add.
    """
    if pattern := repository.settings.lint.policy.task_id:
        for task in _work(dag):
            own_id = task.id.removeprefix(f"{task.group}.")
            if not any(_matches("task_id", pattern, id) for id in (own_id, task.id)):
                yield Problem(f"The task id `{own_id}` does not match `{pattern}`.", task)


def _is_unknown(dag: Dag, name: str) -> bool:
    """An argument that has a field of its own is listed among the others only if its value is unknown."""
    return any(argument.name == name for argument in dag.arguments)


def _work(dag: Dag) -> list[Task]:
    return [task for task in dag.tasks if task.kind not in ("placeholder", "parameter")]


def _matches(setting: str, pattern: str, id: str) -> bool:
    try:
        return re.fullmatch(pattern, id) is not None or has_holes(id)
    except re.error as error:
        raise UserError(f"lint.policy.{setting} is not a valid regular expression: {error}.") from error
