"""A DAG under examination, with what several checks ask about it."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from dagdocs import model
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.signatures import TabledClass
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.unknown_tags import may_be_edited

_STARTS_BY_ITSELF = ("cron", "interval", "continuous", "assets", "timetable")


class Suspect:
    def __init__(self, dag: Dag, described: model.Dag, folder: str) -> None:
        self.dag = dag
        self.described = described
        self.folder = folder
        self.vm = dag.vm
        version = dag.state.version
        # As much of Airflow's version as is certain. Only Airflow 3 has `airflow.sdk`.
        self.release: context.Release = version.given or ((3,) if version.hint == 3 else ())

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
    return any("Branch" in name or "ShortCircuit" in name for name in class_names(task))


def class_names(task: Task) -> Iterator[str]:
    for cls in task.cls.mro:
        yield from cls.signature.classes if isinstance(cls, TabledClass) else [cls.name]


def keys_of(value: Value) -> set[str] | None:
    """Those of a dict that may be left out. None if there may be others."""
    value = unwrap(value)
    if value is None:
        return set()
    return set(value) if isinstance(value, dict) and all(type(key) is str for key in value) else None
