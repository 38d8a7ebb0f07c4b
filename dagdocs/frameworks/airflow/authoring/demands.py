"""What releases of Airflow demand of a value, and the verdict on one that falls short.

A demand is broken only by a value that is known well enough to be sure.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.frameworks.airflow.authoring.refusals import refuse
from dagdocs.frameworks.airflow.authoring.state import state_of

Given = Mapping[str, Value]
Test = Callable[[Value, Given], object]  # of a known value and all the arguments: whether Airflow refuses it

WRITE_A_DATE = "Write it as `datetime(2025, 1, 31)`."
WRITE_A_DURATION = "Write it as `timedelta(minutes=30)`."
WRITE_A_FLAG = "Write `True` or `False`, without quotes."
WRITE_A_NUMBER = "Write a number without quotes, or convert it with `int()`."

_ENDLESS = 999


class Releases(NamedTuple):
    first: tuple[int, ...] = ()
    before: tuple[int, ...] = (_ENDLESS,)
    is_settled: bool = True  # False gives a warning: the file may still load


def since(*first: int, before: tuple[int, ...] = (_ENDLESS,)) -> Releases:
    return Releases(first, before)


ALWAYS = Releases()
BEFORE_3 = since(2, before=(3,))


class Demand(NamedTuple):
    arguments: str  # names, with spaces between
    releases: Releases
    is_broken: Test
    wording: str  # follows the argument's name
    remedy: str
    error: type[Exception] = ValueError


Demands = Mapping[str, list[Demand]]


def by_argument(*demands: Demand) -> Demands:
    """The first demand that a value breaks is the one reported, so those of more releases come first."""
    found = defaultdict(list)
    for demand in demands:
        for name in demand.arguments.split():
            found[name].append(demand)
    return dict(found)


def is_known(value: Value) -> bool:
    """Whether its type is plain to see. An instance of a class may stand for anything."""
    return not isinstance(value, Unknown | Object) or isinstance(value, Function | Class)


def known_items(values: Value) -> list[Value]:
    is_collection = isinstance(values, list | tuple | set | frozenset)
    return [item for item in map(unwrap, values) if is_known(item)] if is_collection else []


def is_not(*types: type) -> Test:
    """None passes, as it does in most of Airflow's checks."""
    return lambda value, given: value is not None and not isinstance(value, types)


def is_none(value: Value, given: Given) -> bool:
    return value is None


def is_outside(choices: Container[str]) -> Test:
    return lambda value, given: not isinstance(value, str) or value not in choices


def is_below(limit: float) -> Test:
    return lambda value, given: not isinstance(value, int | float) or value < limit


def is_no_duration(value: Value, given: Given) -> bool:
    return value is not None and not isinstance(value, timedelta) and bool(is_below(0)(value, given))


def check(vm: Machine, demands: Demands, given: Given, names: Iterable[str], where: str = "") -> bool:
    """Refuse those of the named arguments that break a demand, and say whether any did."""
    is_refused = False
    for name in names:
        if name in demands and is_known(value := unwrap(given[name])):
            for demand in demands[name]:
                if demand.is_broken(value, given) and refuse_in(
                    vm, demand.releases, demand.error, f"`{name}`{where} {demand.wording}", demand.remedy
                ):
                    is_refused = True
                    break
    return is_refused


class _Floor:
    """The oldest release that could get this far through the file. On any older one, it has failed already."""

    release: tuple[int, ...] = ()


def note_need(vm: Machine, *release: int) -> None:
    if vm.guard is None and not vm.catching:
        floor = vm.once(_Floor, _Floor)
        floor.release = max(floor.release, release)


def refuse_in(vm: Machine, releases: Releases, error: type[Exception], message: str, remedy: str) -> bool:
    """An error if every release that fits the pins refuses, and a warning if the likeliest does. Else False."""
    version = state_of(vm).version
    if version.given:
        oldest, newest = (*version.given, 0, 0), (*version.given, _ENDLESS - 1)
    else:
        oldest, newest = (1, 10) if version.may_be_1 else (2, 0), (_ENDLESS - 1,)
    likeliest = newest if version.given else version.release
    if not (releases.first <= likeliest and newest < releases.before) or (version.may_be_1 and releases.first):
        return False
    is_certain = max(oldest, vm.once(_Floor, _Floor).release) >= releases.first and not version.is_newer_than_known
    if releases.first and not is_certain:
        message = f"since Airflow {'.'.join(map(str, releases.first))}, {message}"
    refuse(vm, error, message, lambda: remedy, is_certain=is_certain and releases.is_settled)
    return True
