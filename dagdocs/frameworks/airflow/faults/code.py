"""Judges what the pass over a task's code has observed."""

import re
from collections.abc import Iterator

from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.faults import calls, params, templates
from dagdocs.frameworks.airflow.faults.suspect import Suspect
from dagdocs.model import Finding, Observation
from dagdocs.sources import read_text

RULE = "failing-code"

_OTHER_KEYWORDS = {("sdk-variable-keyword", "default_var"): "default", ("variable-keyword", "default"): "default_var"}
_OLD_DATES = re.compile(r"\w*(_date|_ds)\w*")


def check(suspect: Suspect) -> Iterator[Finding]:
    for described in suspect.described.tasks:
        for seen in described.observations:
            task = suspect.dag.tasks[described.id]
            if fault := _fault(suspect, task, seen, described.observations):
                rule, what, remedy = fault
                yield suspect.warning(rule, task, f"Task `{task.id}` {what}.", remedy, seen.place)


def _fault(
    suspect: Suspect, task: Task, seen: Observation, others: tuple[Observation, ...]
) -> tuple[str, str, str] | None:
    """Its rule, what the task does, and the remedy."""
    is_on_3 = suspect.release >= (3,)
    match seen.kind:
        case "signature" if suspect.calls_plainly(task):
            return calls.RULE, f"fails when it starts: {seen.text}", calls.remedy_for_arguments(task)
        case "context-key" | "optional-context-key" if lack := _lacking_key(suspect, task, seen, others):
            return templates.UNDEFINED, f"reads `{seen.text}`, {lack.reason}", lack.remedy
        case "context-item" if suspect.calls_plainly(task, or_apart=True) and not seen.in_try:
            lack = params.lack(suspect, task, tuple(seen.text.split(".")))
            return lack and (templates.UNDEFINED, f"reads {lack.reason}", lack.remedy)
        case "import" if not seen.in_try:
            return RULE, f"fails at an import: {seen.text}", "Correct the import."
        case "database" if is_on_3:
            remedy = "Use the context, `airflow.sdk` or Airflow's REST API."
            return RULE, f"uses Airflow's database through `{seen.text}`, which Airflow 3 forbids", remedy
        case "pull-without-task" if is_on_3 and all(other.kind != "push" for other in others):
            return templates.NOT_UPSTREAM, *templates.PULL_WITHOUT_TASK
        case _ if (meant := _OTHER_KEYWORDS.get((seen.kind, seen.text))) and not seen.in_try:
            module = "airflow.sdk" if meant == "default" else "airflow.models"
            return RULE, f"gives `{seen.text}` to `Variable.get` of `{module}`, which refuses it", f"Write `{meant}`."
    return None


def _lacking_key(
    suspect: Suspect, task: Task, seen: Observation, others: tuple[Observation, ...]
) -> context.Lack | None:
    name = seen.text
    if "python_callable" in task.attrs and not suspect.calls_plainly(task, or_apart=True):
        return None
    if seen.kind == "optional-context-key" or seen.in_try:
        # It gets None and goes on. That is meant if the code also asks for the date by its new name.
        has_other_date = any(other.text in context.DATED for other in others)
        return None if has_other_date or not _OLD_DATES.fullmatch(name) else suspect.lack(name, always_runs=False)
    if name in context.NAMES:
        lack = suspect.lack(name, always_runs=not suspect.may_be_skipped(task))
    elif name not in context.OCCASIONAL and suspect.calls_plainly(task):
        lack = context.Lack("which is neither in the context nor in `op_kwargs`", "Pass it in `op_kwargs`.")
    else:
        return None
    tested = rf"""["']{re.escape(name)}["'] (not )?in """
    return None if not lack or re.search(tested, read_text(suspect.vm.files.sources, seen.place.file)) else lack
