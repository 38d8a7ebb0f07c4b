"""Doubts, cycles and the final status of the DAGs that one file's evaluation made."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs.evaluator import findings
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import CallSite
from dagdocs.evaluator.values import Cause
from dagdocs.extract.bodies.undefined import undefined_names
from dagdocs.model import Catalog, Dag, Finding, Status

_LONGEST_CYCLE_SHOWN = 11


class Doubts(dict[Cause, tuple[CallSite, str]]):
    """For each unknown that shaped a graph, the first place at which it did, and how."""

    def add(self, site: CallSite, cause: Cause, effect: str) -> None:
        self.setdefault(cause, (site, effect))

    def findings(self, file: str, dag: str) -> list[Finding]:
        """One for each reason at each place."""
        first: dict[object, Finding] = {}
        for cause, (site, effect) in self.items():
            first.setdefault((cause.reason, cause.place), findings.unresolved(file, site, cause, effect, dag))
        return list(first.values())


class Judged(NamedTuple):
    """A DAG, and what its framework found."""

    dag: Dag
    doubts: Doubts
    refusals: Sequence[Finding] = ()  # why the framework would refuse it
    remarks: Sequence[Finding] = ()  # findings that leave its status alone


def find_cycle(upstream: Mapping[str, Iterable[str]]) -> list[str]:
    """The ids along a cycle, with the first again at the end. Empty if there is none."""
    try:
        TopologicalSorter(upstream).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def cycle_finding(cycle: list[str], file: str, site: CallSite, dag: str) -> Finding:
    if len(cycle) > _LONGEST_CYCLE_SHOWN:
        cycle = [*cycle[:5], "…", *cycle[-5:]]
    shown = " → ".join(f"`{id}`" for id in cycle)
    return findings.finding("cycle", "error", file, site, f"The tasks form a cycle: {shown}.", dag)


def catalog_of(
    evaluation: Evaluation, judged: Sequence[Judged], missing: Iterable[Finding], last_resort: str, show_values: bool
) -> Catalog:
    """`missing` tells of DAGs that may exist besides. `last_resort` is the remedy for a doubt that has none."""
    file = evaluation.vm.file
    found = [*findings.of_file(evaluation, [each.dag.id for each in judged], show_values), *missing]
    for each in judged:
        found += each.refusals
        if not evaluation.error:  # a file that fails has no graph to doubt
            found += each.doubts.findings(file, each.dag.id)
        found += each.remarks
        found += undefined_names(each.dag, evaluation.vm.files.sources)
    dags = tuple(replace(each.dag, status=_status(each, evaluation)) for each in judged)
    return Catalog(dags, tuple(findings.distinct(findings.with_remedy(found, last_resort))), (file,))


def _status(judged: Judged, evaluation: Evaluation) -> Status:
    if evaluation.error or judged.refusals:
        return "failed"
    return "partial" if judged.doubts or evaluation.vm.doubts else "complete"
