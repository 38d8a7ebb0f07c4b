"""A DAG under examination, with what several checks ask about it."""

from functools import cached_property

from msgspec.structs import replace

from dagdocs import model
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.table.stored import CORE
from dagdocs.frameworks.unknown_tags import may_be_edited

_CALLING_METHODS = {"determine_kwargs", "execute", "execute_callable", "poke", "pre_execute"}
_STARTS_BY_ITSELF = ("cron", "interval", "continuous", "assets", "timetable")


class Suspect:
    def __init__(self, dag: Dag, described: model.Dag) -> None:
        self.dag = dag
        self.described = described
        self.vm = dag.vm
        self.release = dag.state.version.given  # as much of Airflow's version as is certain

    def warning(
        self, rule: str, task: Task | None, message: str, remedy: str, place: model.Place | None = None
    ) -> model.Finding:
        """`place` is the line to mend, if it is not the one that makes the task or the DAG."""
        site = (task or self.dag).site
        found = finding(rule, "warning", self.vm.file, CallSite(place or site.place, site.line), message, self.dag.id)
        return replace(found, task=task.id if task else None, remedy=remedy)

    def lack(self, name: str, *, always_runs: bool) -> context.Lack | None:
        return context.lack(name, self.release, on_assets=always_runs and self.described.schedule.kind == "assets")

    @cached_property
    def is_scheduled(self) -> bool:
        is_guessed = "schedule" not in self.dag.attrs and not self.release
        return self.described.schedule.kind in _STARTS_BY_ITSELF and not is_guessed

    def has_unseen_settings(self, holder: Dag | Task) -> bool:
        """Whether it may have arguments that were not seen."""
        is_private = holder.is_assumed if isinstance(holder, Task) else holder.has_unseen_base
        return bool(self.vm.doubts or is_private or holder.has_unknown_arguments or may_be_edited(self.vm, holder))

    def calls_plainly(self, task: Task, *, or_apart: bool = False) -> bool:
        """Whether Airflow's own code calls its function with the context. `or_apart` allows another interpreter."""
        if self.dag.state.version.may_be_1 or self.has_unseen_settings(task) or "pre_execute" in task.attrs:
            return False
        signature = task.traits.signature
        if signature is None or not signature.packages <= {CORE, "standard"}:  # a provider's may add arguments
            return False
        names = task.traits.classes
        is_overridden = any(base.members.keys() & _CALLING_METHODS for base in task.cls.mro if not base.library)
        is_apart = "_BasePythonVirtualenvOperator" in names or "PythonVirtualenvOperator" in names
        return (
            ("PythonOperator" in names or "PythonSensor" in names) and not is_overridden and (or_apart or not is_apart)
        )

    def may_be_skipped(self, task: Task) -> bool:
        """Whether a branch or a short circuit comes before it, which may let only some kinds of run through."""
        return task.id in self._after_a_choice

    @cached_property
    def _after_a_choice(self) -> set[str]:
        choosers = [task for task in self.dag.tasks.values() if _chooses(task)]
        found: set[str] = set()
        for task in choosers:
            if task.id not in found:
                found.update(after.id for after in task.get_flat_relatives())
        return found


def _chooses(task: Task) -> bool:
    return any("Branch" in name or "ShortCircuit" in name for name in task.traits.classes)


def keys_of(value: Value) -> set[str] | None:
    """Those of a dict that may be left out. None if there may be others."""
    value = unwrap(value)
    if value is None:
        return set()
    return set(value) if isinstance(value, dict) and all(type(key) is str for key in value) else None
