"""What Airflow keeps in globals while it imports one file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.values import Cause
from dagdocs.frameworks.airflow.authoring.facts import LATEST, AirflowException
from dagdocs.frameworks.airflow.table import Installation, installation

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.decorators import DagFactory
    from dagdocs.frameworks.airflow.authoring.group import Group
    from dagdocs.frameworks.airflow.authoring.setups import Block
    from dagdocs.frameworks.airflow.authoring.task import Task


class Version:
    """The target release. One that is only partly given is the latest that fits."""

    def __init__(self, text: str | None) -> None:
        given = tuple(int(part) for part in (text or "").split(".") if part.isdigit())[:3]
        self.given = given
        self.is_newer_than_known = given[:2] > max(LATEST.values())[:2]  # it may have parameters that are not listed
        self.hint = 2  # the major version that the file's own imports suggest
        self.has_old_imports = self.has_new_imports = False  # paths from 1.10, and paths that 1.10 lacks

    @property
    def release(self) -> tuple[int, ...]:
        return _latest_that_fits(self.given, self.major)

    @property
    def major(self) -> int:
        return self.given[0] if self.given else self.hint

    @property
    def may_be_1(self) -> bool:
        return self.major == 1 if self.given else self.has_old_imports and not self.has_new_imports

    def surely_from(self, *release: int) -> bool:
        """Whether the earliest release that fits is at least this one."""
        return bool(self.given) and (*self.given, 0, 0) >= release

    def surely_before(self, *release: int) -> bool:
        return bool(self.given) and self.release < release


@cache
def _latest_that_fits(given: tuple[int, ...], major: int) -> tuple[int, ...]:
    latest = LATEST.get(major, (major, 0, 0))
    return latest if given == latest[: len(given)] else (*given, 0, 0)[:3]


class Refusal(NamedTuple):
    site: CallSite
    kind: type[Exception]
    message: str
    remedy: Callable[[], str | None]  # finding it may mean reading the whole table
    is_certain: bool  # on every release that fits the pins
    when_run: bool = False  # the file loads, and the task fails


class State:
    def __init__(self, version: Version, options: Mapping[str, str], pins: tuple[tuple[str, str], ...] = ()) -> None:
        self.pins = pins  # of providers
        self.refusals: dict[tuple[object, str], Refusal] = {}
        self.refused_defaults: set[tuple[int | None, str]] = set()  # keys of `default_args`, by the DAG's serial
        self.unchecked: set[str] = set()  # the providers and releases in use that the table lacks
        self.imported: set[str] = set()  # the paths of Airflow's names that `import` statements asked for
        self.version = version
        self.options = options  # those that the deployment sets
        self.dags: list[Dag] = []  # every one made, found or not
        self.made_outside: list[Task] = []  # the tasks that began in no DAG
        self.open_dags: list[Dag] = []
        self.open_groups: list[Group] = []
        self.open_blocks: list[Block] = []
        self.factories: list[DagFactory] = []
        self.likely_dag_calls: list[tuple[CallSite, Cause]] = []  # unknown calls that probably make DAGs
        self.possible_dag_calls: list[tuple[CallSite, Cause]] = []  # those that may, if the file shows none
        self.last_unseen: tuple[CallSite, Cause] | None = None  # the latest unknown call, which may have opened a DAG
        self._counts: dict[str, int] = {}

    @property
    def dag(self) -> Dag | None:
        return self.open_dags[-1] if self.open_dags else None

    @property
    def table(self) -> Installation:
        return installation(self.version.given, self.version.major, self.pins)

    def add_refusal(self, refusal: Refusal) -> None:
        self.refusals.setdefault((refusal.site.place, refusal.message), refusal)

    def lacks_dag(self, vm: Machine, message: str) -> None:
        """An error, unless code that cannot be seen may have provided the DAG."""
        if vm.doubts or self.likely_dag_calls:
            return
        if self.last_unseen:
            self.likely_dag_calls.append(self.last_unseen)
        else:
            vm.complain(AirflowException, message)

    def count(self, things: str, limit: int) -> None:
        self._counts[things] = self._counts.get(things, 0) + 1
        if self._counts[things] > limit:
            raise Limit(f"it makes more than {limit:,} {things}")


def state_of(vm: Machine) -> State:
    return vm.once(State, _default_state)


def _default_state() -> State:
    return State(Version(None), {})


class AirflowObject(Instance):
    """An instance of one of Airflow's classes."""

    guest_name = ""
    has_unknown_arguments = False  # it was given `**` of something unknown

    def __init__(self, vm: Machine, cls: Class) -> None:
        super().__init__(vm, cls)
        self.state = state_of(vm)

    @property
    def has_unseen_base(self) -> bool:
        """Whether its class derives from one whose source is not in the repository."""
        return self.cls.unseen is not None and bool(self.cls.unseen.dotted)

    @property
    def is_as_released(self) -> bool:
        """Whether its class is Airflow's own, of a release whose members are known."""
        return self.cls.library and not (self.has_unseen_base or self.state.version.is_newer_than_known)

    def never_constructed(self) -> None:
        self.vm.add_doubt(self.vm.cause(f"`{self.name}` is not seen to run the `__init__` of `{self.guest_name}`"))
