"""Limits, refusals, and the catalog of one file of flows."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dagdocs.evaluator import findings, guesses
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.extract.data import Surroundings
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import DagRecord
from dagdocs.extract.templates import Loader
from dagdocs.extract.to_model import build_dag
from dagdocs.extract.verdicts import Doubts, Judged, catalog_of
from dagdocs.frameworks import Job
from dagdocs.frameworks.prefect.discovery import defines_flows
from dagdocs.model import Catalog, Finding
from dagdocs.settings import Settings

MAX_TASKS = 20_000  # in one flow
_NAMES_A_FLOW = re.compile(r"((?<![a-z])flow|Flow)s?(\(\))?$|^flow_")
_LAST_RESORT = "Build the graph without it, or ask for it to be modelled."


def check_size(tasks: int) -> None:
    if tasks >= MAX_TASKS:
        raise Limit(f"a flow has more than {MAX_TASKS:,} tasks")


def is_unseen(value: Value) -> bool:
    """Whether a value comes from a package that is neither in the repository nor known to dagdocs."""
    return type(value) is Unknown and bool(value.dotted) and value.cause.kind == "unseen"


def assume_no_tasks(vm: Machine, dotted: str) -> None:
    vm.assume(f"The functions of `{dotted.partition('.')[0]}` are taken not to be tasks.")


class Recorded(NamedTuple):
    """A flow's record, and what goes with it into `Judged`."""

    record: DagRecord
    doubts: Doubts
    refusals: Sequence[Finding] = ()
    remarks: Sequence[Finding] = ()


def refusal(vm: Machine, rule: str, message: str) -> BaseException:
    """The `ValueError` that Prefect raises, reported under a rule of its own."""
    return vm.error(_RULE_ERRORS[rule], message)


_RULE_ERRORS = {
    rule: type("ValueError", (ValueError,), {"rule": rule}) for rule in ("duplicate-task-id", "invalid-schedule")
}


def catalog(
    evaluation: Evaluation,
    flows: Sequence[Recorded],
    flows_of: Callable[[Evaluation], Sequence[Recorded]],
    idioms: Idioms,
    job: Job,
    settings: Settings,
    unlisted: Sequence[Finding] = (),
) -> Catalog:
    """`flows_of` gave `flows`, and gives those of each trial. `unlisted` tells of further flows.

    A file that only might have defined a flow, and shows no sign of one, has nothing to report.
    """
    vm = evaluation.vm
    hidden = [*_hidden_flows(evaluation), *unlisted]
    troubled = {site.place.file for site, _ in vm.doubts} | (
        {evaluation.error.site.place.file} if evaluation.error else set()
    )
    if not (flows or hidden or any(defines_flows(vm.files.sources.read(file) or b"") for file in {vm.file, *troubled})):
        return Catalog((), ())
    loader = Loader(vm.files.sources, job.folder, vm.file, searchpath=[""])  # flows usually run from the root
    surroundings = Surroundings(loader, settings, vm.inputs.symbols)
    decided = guesses.decisions(
        evaluation, lambda tried: [_shape(each) for each in (flows if tried is evaluation else flows_of(tried))]
    )
    judged = [
        Judged(build_dag(each.record, idioms, surroundings), each.doubts, each.refusals, each.remarks) for each in flows
    ]
    found = catalog_of(evaluation, judged, hidden, _LAST_RESORT, settings.show_values)
    return guesses.marked(found, job.file, decided, _LAST_RESORT)


def _shape(flow: Recorded) -> guesses.Shape:
    record = flow.record
    tasks = {(task.id, task.condition is None) for task in record.tasks}
    return guesses.Shape(
        id=record.id,
        line=record.line,
        uncertain=False,  # the doubt about its existence makes it partial
        partial=bool(flow.doubts),
        parts=tasks | {(edge.source, edge.target, edge.uncertain) for edge in record.edges},
        schedule=record.schedule,
        refused=bool(flow.refusals),
        settings=frozenset(cause.setting for cause in flow.doubts),
        schedule_setting=None,
    )


def _hidden_flows(evaluation: Evaluation) -> Iterator[Finding]:
    """What an unseen package makes, under a name that suggests a flow."""
    file = evaluation.vm.file
    for name, value in evaluation.module.scope.names.items():
        made_here = is_unseen(value) and value.dotted.endswith("()") and value.cause.place.file == file
        if made_here and any(map(_NAMES_A_FLOW.search, (name, value.dotted))):
            site = CallSite(value.cause.place, value.cause.place.line)
            yield findings.unresolved(file, site, value.cause, f"`{name}` may be a flow that is not shown")
