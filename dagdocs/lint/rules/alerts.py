"""Whether anyone hears of a failure."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dagdocs.frameworks import failure_handlers, noun
from dagdocs.lint.definition import Problem, culprits, examples, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag, Task, Unknown, has_holes

_ABOUT_ALERTS = re.compile(r"mail|alert|notif", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;]")
_WITH_DISPLAY_NAME = re.compile(r"[^<>]*<([^<>]*)>")
_MAILBOX = re.compile(r"[\w!#$%&'*+/=?^`|~-]+(\.[\w!#$%&'*+/=?^`|~-]+)*")
_DOMAIN = re.compile(r"((?!-)[\w-]+(?<!-)\.)+(?!\d+$)[\w-]{2,}|localhost")


@rule(
    "invalid-email",
    "error",
    partial=True,
    **examples("""
      with DAG(
    -     "sales", default_args={"email": "data@example.com on-call@example.com"}
    +     "sales",
    +     default_args={"email": ["data@example.com", "on-call@example.com"]},
      ):
          EmptyOperator(task_id="load")
    """),
)
def invalid_email(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """An alert address is not a valid email address.

    Airflow does not check it until a task fails, and then the alert is lost. `email` may be a list, or a string with
    commas or semicolons between the addresses, in `default_args` or on a task.

    Findings are published with the site, so they give the address's position and fault, not the address.
    """
    faulty: dict[tuple[str, str], list[Task]] = {}
    for task in [task for task in dag.tasks if task.emails]:
        found = addresses(task.emails)
        for position, address in enumerate(found, 1):
            if not has_holes(address) and (fault := _fault(address)):
                subject = f"Alert address {position}" if len(found) > 1 else "The alert address"
                faulty.setdefault((subject, fault), []).append(task)
    for (subject, fault), tasks in faulty.items():
        for name, task_at_fault in culprits(dag, tasks):
            yield Problem(f"{subject} of {name} {fault}.", task_at_fault)


@rule(
    "no-failure-alert",
    "info",
    **examples("""
    - with DAG("sales"):
    + with DAG("sales", default_args={"email": "data@example.com"}):
          BashOperator(task_id="load", bash_command="load")
    """),
)
def no_failure_alert(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """Nothing tells anyone when the DAG fails.

    Neither the DAG nor any of its tasks has an `email`, or a function or notifier as `on_failure_callback`, and no task
    has a trigger rule that waits for a failure. A Prefect flow needs an `on_failure` hook or a state handler. If a
    cluster policy, an automation or outside monitoring does this for all of them, ignore the rule.
    """
    if not dag.tasks or dag.alerts is not False or any(task.alerts is not False for task in dag.tasks):
        return
    may_be_configured = dag.assumptions and any(map(_ABOUT_ALERTS.search, dag.variables))
    if not (may_be_configured or failure_handlers(dag) or repository.is_called(dag)):
        yield Problem(f"Nothing in the {noun(dag)} `{dag.id}` reports a failure: it has no alert or failure callback.")


@lru_cache
def addresses(emails: tuple[str, ...] | Unknown) -> list[str]:
    """A task's alert addresses, split as Airflow splits them, without display names."""
    written = emails if isinstance(emails, tuple) else ()
    parts = [part.strip() for text in written for part in ([text] if has_holes(text) else _SEPARATOR.split(text))]
    return [_without_display_name(part) for part in parts if part]


def _without_display_name(address: str) -> str:
    named = _WITH_DISPLAY_NAME.fullmatch(address)
    return named[1] if named else address


@lru_cache
def _fault(address: str) -> str | None:
    mailbox, at, domain = address.rpartition("@")
    if not at:
        return "has no @"
    if "@" in mailbox:
        return "has more than one @; separate addresses with commas"
    if not _MAILBOX.fullmatch(mailbox):
        return "has no valid name before the @"
    return None if _DOMAIN.fullmatch(domain) else "has no valid domain after the @"
