"""Reads the flows of one file."""

from functools import partial

from msgspec.structs import replace

from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Cause
from dagdocs.frameworks import Job
from dagdocs.frameworks.prefect import importing, reports
from dagdocs.frameworks.prefect.idioms import Prefect1Idioms
from dagdocs.frameworks.prefect.v1.context import context
from dagdocs.frameworks.prefect.v1.flows import Flow
from dagdocs.frameworks.prefect.v1.names import Prefect1
from dagdocs.frameworks.prefect.v1.to_records import record_of, timing
from dagdocs.frameworks.prefect.values import PrefectConverter, parts
from dagdocs.model import Catalog
from dagdocs.settings import Settings
from dagdocs.sources import Sources

_REMEDY = "Assign it to a variable of its own at the top level of the file."


def read(job: Job, sources: Sources, settings: Settings) -> Catalog:
    evaluation = importing.evaluate(job, sources, settings, Prefect1())
    flows_of = partial(_flows, job)
    return reports.catalog(evaluation, flows_of(evaluation), flows_of, Prefect1Idioms(), job, settings)


def _flows(job: Job, evaluation: Evaluation) -> list[reports.Recorded]:
    vm, convert = evaluation.vm, PrefectConverter()
    recorded: dict[Flow, reports.Recorded] = {}
    if not evaluation.limited:
        recorded = {flow: record_of(flow, convert) for flow in _imported(vm, evaluation.module)}
        importing.run_scripts(vm, evaluation.module, job)
    if not recorded:
        for flow in context(vm).flows:
            if not evaluation.limited:
                _doubt_existence(flow, "it is made only when the file is run as a script")
            recorded[flow] = record_of(flow, convert)
    return [each._replace(record=replace(each.record, **timing(flow))) for flow, each in recorded.items()]


def _imported(vm: Machine, module: Module) -> list[Flow]:
    """Prefect finds a flow in a top-level variable. One that was only a part or a template of others is left out."""
    held = {id(part) for part in parts(list(module.scope.names.values()))}
    flows = [flow for flow in context(vm).flows if id(flow) in held or flow.started or not flow.absorbed]
    for flow in flows:
        if id(flow) not in held and not flow.started:
            _doubt_existence(flow, "no variable holds it once the file is imported")
    context(vm).flows = []
    return flows


def _doubt_existence(flow: Flow, reason: str) -> None:
    flow.graph.doubts.add(flow.site, Cause(reason, flow.site.place, _REMEDY), "Prefect may not find the flow")
