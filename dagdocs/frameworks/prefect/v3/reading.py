"""Reads the flows of one file."""

from collections.abc import Iterator
from functools import partial

import yaml
from msgspec.structs import replace

from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Cause, Unknown, options
from dagdocs.frameworks import Job
from dagdocs.frameworks.prefect import importing, reports
from dagdocs.frameworks.prefect.functions import source_of
from dagdocs.frameworks.prefect.idioms import Prefect3Idioms
from dagdocs.frameworks.prefect.v3 import elsewhere, faults
from dagdocs.frameworks.prefect.v3.definitions import Flow
from dagdocs.frameworks.prefect.v3.deployments import Deployment, from_project_file
from dagdocs.frameworks.prefect.v3.machine import FlowMachine
from dagdocs.frameworks.prefect.v3.names import Prefect3
from dagdocs.frameworks.prefect.v3.run import state
from dagdocs.frameworks.prefect.v3.to_records import record_of
from dagdocs.frameworks.prefect.values import PrefectConverter, label
from dagdocs.model import Catalog, Place
from dagdocs.settings import Settings
from dagdocs.sources import Sources


def read(job: Job, sources: Sources, settings: Settings) -> Catalog:
    evaluation = importing.evaluate(job, sources, settings, Prefect3(), FlowMachine)
    flows_of = partial(_flows, job)
    flows = flows_of(evaluation)
    # Code that raises may do so because a value is unset, which it is not in a deployment.
    if (
        state(evaluation.vm).has_raised
        and (unset := evaluation.vm.inputs.with_empty_default())
        and not evaluation.error
    ):
        evaluation = evaluation.without(set(unset))
        flows = flows_of(evaluation)
    unlisted = list(elsewhere.unlisted(evaluation.vm, job.scanned))
    catalog = reports.catalog(evaluation, flows, flows_of, Prefect3Idioms(), job, settings, unlisted)
    if evaluation.error or evaluation.vm.doubts:
        return catalog
    projects = (file for file in job.related if not file.endswith(".py"))
    missed = [found for file in projects for found in faults.entry_points(evaluation.vm, evaluation.module, file)]
    return replace(catalog, findings=(*catalog.findings, *missed))


def _flows(job: Job, evaluation: Evaluation) -> list[reports.Recorded]:
    vm, convert = evaluation.vm, PrefectConverter()
    importing.run_scripts(vm, evaluation.module, job)
    for file in job.related:
        if not file.endswith(".py"):
            _read_project_file(vm, evaluation.module, file)
    flows = [record_of(flow, convert) for flow in _distinct(vm)]
    if evaluation.error or evaluation.limited:  # lines that were not reached may deploy a flow with tags
        for each in flows:
            each.record.has_unknown_tags = True
    return flows


def _distinct(vm: Machine) -> Iterator[Flow]:
    """The file's flows, among them those that the bodies of others define. One made anew for each call counts once."""
    seen = set()
    for flow in state(vm).flows:
        function = source_of(flow.attrs["fn"])
        key = function.node if function else flow.site.line, label(flow.attrs["name"])
        if key not in seen and not _is_replaced(flow):
            seen.add(key)
            yield flow


def _is_replaced(flow: Flow) -> bool:
    """Whether a later definition took its function's name and its own, and nothing holds on to it."""
    function = source_of(flow.attrs["fn"])
    if function is None or function.scope.outer or flow.deployments:
        return False
    later = function.scope.peek(function.name)
    is_held = any(isinstance(each, Flow) and each.origin is flow for each in function.scope.names.values())
    return isinstance(later, Flow) and not is_held and label(later.attrs["name"]) == label(flow.attrs["name"])


def _read_project_file(vm: Machine, module: Module, file: str) -> None:
    try:
        entries = list(from_project_file(file, vm.files.sources.read(file) or b"", vm.file))
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = Place(file, mark.line + 1 if mark else 1)
        cause = Cause(
            f"`{file}` is not valid YAML", place, "Mend it: `prefect deploy` cannot read it either.", kind="mistake"
        )
        unknown = {"schedule": Unknown(cause), "tags": Unknown(cause)}
        for flow in state(vm).flows:
            flow.deployments.append(Deployment(CallSite(place, flow.site.line), unknown))
        return
    for name, line, entry in entries:
        for flow in _named(vm, module, name):
            flow.deployments.append(Deployment(CallSite(Place(file, line), flow.site.line), entry))


def _named(vm: Machine, module: Module, name: str) -> list[Flow]:
    """The flows that an entry point's name, such as `load` or `Job.load`, may mean."""
    held = [each.origin for each in options(module.scope.peek(name)) if isinstance(each, Flow)]
    last = name.rpartition(".")[2]
    return [flow for flow in state(vm).flows if (flow in held if held else label(flow.attrs["__name__"]) == last)]
