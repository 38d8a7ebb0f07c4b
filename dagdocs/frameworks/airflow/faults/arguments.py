"""Arguments that Airflow takes, and that do not do what they say."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from dagdocs.evaluator.values import Text, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.signatures import base_signature
from dagdocs.frameworks.airflow.faults.suspect import Suspect
from dagdocs.model import Finding, Place
from dagdocs.phrases import Spelling
from dagdocs.sources import read_bytes, text_of

IGNORED, MISSING_COMMA = "ignored-setting", "missing-comma"

_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_ALSO_OF_OPERATORS = {"description", "tags"}  # a library's operator may take these
_ABOUT_MAIL = re.compile(r"mail|alert|notif", re.IGNORECASE)
_QUOTE_ABOVE_QUOTE = re.compile(r"""["'][ \t]*+(?:#.*+)?\n\s*+[frFR]{0,2}["']""")  # a quick test for the next
# One string literal, and another at the start of the next line.
_ADJACENT = re.compile(r"""(["'])([^"'\n]*+)\1[ \t]*+(?:#.*+)?\n\s*+[frFR]{0,2}(["'])(?=([^"'\n]+)\3)""")
_OPTION = re.compile(r"--[a-z][\w-]*\w|-[a-zA-Z]\b")
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+\w")


def check(suspect: Suspect) -> Iterator[Finding]:
    if not suspect.has_unseen_settings(suspect.dag):
        yield from _default_args(suspect)
        yield from _mail_without_address(suspect)
    yield from _missing_commas(suspect)


def _default_args(suspect: Suspect) -> Iterator[Finding]:
    """Only operators read them, and each ignores the keys that it has no parameter for."""
    dag, common = suspect.dag, base_signature(suspect.vm).parameters
    defaults = given if isinstance(given := dag.attrs.get("default_args"), dict) else {}
    keys = [key for key in defaults if type(key) is str and key not in common]
    if not keys or not dag.tasks:
        return
    taken = [traits.parameters for traits in {task.traits for task in dag.tasks.values()}]
    passed = [given for task in dag.tasks.values() if isinstance(given := task.attrs.get("op_kwargs"), dict)]
    for key in keys:
        if any(key in each for each in (*filter(None, taken), *passed)):
            continue
        if key in facts.DAG_PARAMETERS:
            if not (_is_as_set(suspect, key, defaults[key]) or (key in _ALSO_OF_OPERATORS and None in taken)):
                message = f"`{key}` in `default_args` has no effect, since it is a setting of the DAG and not of tasks."
                found = suspect.warning(IGNORED, None, message, f"Pass `{key}` to the DAG itself.")
                # Losing this one only matters for a name that a template lacks, which has a warning of its own.
                yield replace(found, topic=key, level="info" if key == "template_undefined" else found.level)
        elif None not in taken and (meant := _spelling(common).mistyped(key)) and meant not in defaults:
            message = f"`{key}` in `default_args` has no effect, since no task takes it."
            yield replace(suspect.warning(IGNORED, None, message, f"Did you mean `{meant}`?"), topic=key)


@lru_cache(maxsize=8)
def _spelling(names: frozenset[str]) -> Spelling:
    return Spelling(names)


def _is_as_set(suspect: Suspect, key: str, value: Value) -> bool:
    """Whether the DAG has the setting by other means."""
    if key == "catchup" and "catchup" not in suspect.dag.attrs:
        return not suspect.is_scheduled or not suspect.release or value is suspect.described.catchup
    if key in _SCHEDULES:
        return "schedule" in suspect.dag.attrs or (value is None and suspect.described.schedule.kind == "none")
    return key in suspect.dag.attrs or value is None or key == "dag_id"


def _mail_without_address(suspect: Suspect) -> Iterator[Finding]:
    if suspect.described.alerts is not False or any(map(_ABOUT_MAIL.search, suspect.vm.inputs.defaulted)):
        return
    for described in suspect.described.tasks:
        task = suspect.dag.tasks[described.id]
        if task.attrs.get("email_on_failure") is True and described.alerts is False and described.emails == ():
            message = "`email_on_failure` is on, but there is no `email`, so nobody hears of a failure."
            is_shared = "email_on_failure" in task.inherited
            found = suspect.warning(IGNORED, None if is_shared else task, message, "Add `email`.")
            yield replace(found, topic="email_on_failure")


def _missing_commas(suspect: Suspect) -> Iterator[Finding]:
    """Python joins two string literals that follow each other. It counts if the result is an item of a list."""
    dag, sources = suspect.dag, suspect.vm.files.sources
    for file in dict.fromkeys([suspect.vm.file, *(task.site.place.file for task in dag.tasks.values())]):
        for joint, line in _joints(read_bytes(sources, file)):
            lists = ((task, name, value) for task in dag.tasks.values() for name, value in task.attrs.items())
            if found := next((each for each in lists if _has_item_with(each[2], joint)), None):
                task, name, _ = found
                message = f"In task `{task.id}`, two items of `{name}` are joined into one."
                yield suspect.warning(MISSING_COMMA, task, message, "Put a comma between them.", Place(file, line))


def _has_item_with(value: Value, joint: str) -> bool:
    items = value if isinstance(value, list | tuple) else ()
    return any(joint in (item.text if type(item) is Text else item) for item in items if type(item) in (str, Text))


@lru_cache(maxsize=64)
def _joints(source: bytes) -> list[tuple[str, int]]:
    """The text around each place where an option or an address runs into its neighbour, and the line."""
    text, found = text_of(source), []
    for match in _ADJACENT.finditer(text) if _QUOTE_ABOVE_QUOTE.search(text) else ():
        first, second = match[2], match[4]
        is_option = _OPTION.match(second) or (_OPTION.fullmatch(first) and second[0] not in "= -_")
        if (is_option and first[-1:].strip()) or (_ADDRESS.fullmatch(first) and _ADDRESS.fullmatch(second)):
            # What an f-string fills in is not in the source.
            found.append((first.rpartition("}")[2] + second.partition("{")[0], text.count("\n", 0, match.start()) + 1))
    return found
