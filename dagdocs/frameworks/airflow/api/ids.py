"""The ids of DAGs, groups and tasks."""

import re

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.frameworks.airflow.api.facts import AirflowException

NUMBERED = re.compile(r"(.*)__(\d+)")


def checked_id(vm: Machine, value: Value, pattern: re.Pattern[str], noun: str) -> str:
    """An id as text, with holes for what is unknown."""
    value = unwrap(value)
    if isinstance(value, Unknown):
        return value.shown[:250]
    if not isinstance(value, str):
        vm.complain(TypeError, f"a {noun} needs an id that is a string")
        return "{id}"
    if not pattern.fullmatch(value):
        dots = "dots, " if "." in pattern.pattern else ""
        vm.complain(
            AirflowException,
            f"a {noun}'s id may hold only letters, digits, {dots}dashes and underscores, and has a limited length",
        )
    return value[:250] or "{id}"


def stem(name: str) -> str:
    """An id without its `__1` suffix."""
    match = NUMBERED.fullmatch(name)
    return match[1] if match else name
