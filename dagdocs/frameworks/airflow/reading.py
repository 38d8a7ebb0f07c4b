"""The static reader of one Airflow file."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs import model
from dagdocs.evaluator import findings, guesses
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.interpreter import Evaluation, evaluate_file
from dagdocs.evaluator.unseen_changes import UnseenChanges
from dagdocs.extract.records import DagRecord
from dagdocs.extract.verdicts import Doubts, Judged, catalog_of
from dagdocs.frameworks import Job, stand_in
from dagdocs.frameworks.airflow import checks, faults, policies
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.library import Airflow
from dagdocs.frameworks.airflow.authoring.state import State, state_of
from dagdocs.frameworks.airflow.authoring.unseen import UnseenCode
from dagdocs.frameworks.airflow.authoring.unused import assumed_of_unseen
from dagdocs.frameworks.airflow.declarative import Declarative
from dagdocs.frameworks.airflow.defaults import with_defaults
from dagdocs.frameworks.airflow.shapes import collected, shapes
from dagdocs.frameworks.airflow.to_model import describe
from dagdocs.frameworks.airflow.to_records import AirflowConverter
from dagdocs.frameworks.conventions import AIRFLOW
from dagdocs.frameworks.parse_time_io import IoWatcher
from dagdocs.frameworks.unknown_tags import UnseenEdits
from dagdocs.libraries import Stdlib
from dagdocs.settings import Settings
from dagdocs.sources import Sources

_LAST_RESORT = "Use the live reader for this repository."


def read(job: Job, sources: Sources, settings: Settings) -> model.Catalog:
    files = Files(sources, settings, job.folder, AIRFLOW, job.needed)
    libraries = [
        Stdlib(),
        IoWatcher(),
        UnseenEdits(),
        Airflow(job.version, job.options, job.pins),
        Declarative(),
        UnseenCode(),
        UnseenChanges(),
    ]
    evaluation = evaluate_file(job.file, files, settings, libraries)
    state = state_of(evaluation.vm)
    refusals = list(state.refusals.values())
    decided = guesses.decisions(evaluation, shapes)
    dags = collected(evaluation)
    if job.related and dags and not (evaluation.error or evaluation.limited):
        policies.apply(evaluation.vm, job.related[0], dags)
    convert = AirflowConverter()
    # Describing a DAG runs its tasks' code, so every graph of the file is recorded and checked first.
    checked = [_check(dag, evaluation, convert) for dag in dags]
    judged = [_judge(each, job, settings) for each in checked]
    missing = [*_missing(evaluation, state, bool(judged)), *faults.of_file(evaluation, [each.dag for each in checked])]
    catalog = catalog_of(evaluation, judged, missing, _LAST_RESORT, settings.show_values)
    catalog = checks.with_refusals(catalog, refusals, evaluation)
    if evaluation.limited and not (judged or evaluation.error):
        found = tuple(replace(finding, dag=job.file) for finding in catalog.findings)
        return replace(catalog, dags=(stand_in(job.file, job.framework, "partial"),), findings=found)
    return guesses.marked(catalog, job.file, decided, _LAST_RESORT)


def _missing(evaluation: Evaluation, state: State, has_dags: bool) -> Iterator[model.Finding]:
    file = evaluation.vm.file
    for site, cause in (state.likely_dag_calls or ([] if has_dags else state.possible_dag_calls))[:5]:
        yield findings.unresolved(file, site, cause, "The file may define DAGs that are not shown")
    for factory in state.factories if not (evaluation.error or evaluation.vm.doubts) else ():
        if not factory.called and factory.site.place.file == file and isinstance(factory.dag_id, str):
            message = f"The @dag function `{factory.name}` is never called, so it makes no DAG."
            yield findings.finding("dag-never-called", "warning", file, factory.site, message, factory.dag_id)


class _Checked(NamedTuple):
    dag: Dag
    record: DagRecord
    doubts: Doubts
    refusals: list[model.Finding]
    remarks: list[model.Finding]


def _check(dag: Dag, evaluation: Evaluation, convert: AirflowConverter) -> _Checked:
    vm = evaluation.vm
    record = convert.dag(dag, (*vm.assumptions, *assumed_of_unseen(dag), *_version_note(dag)))
    record.symbols = vm.inputs.symbols
    # Lines that were not reached may add tags.
    record.has_unknown_tags = bool(evaluation.error or evaluation.limited) or dag.has_unknown_tags()
    refusals = [*checks.cycle(dag), *checks.rule_after_setup(dag)]
    return _Checked(dag, record, checks.doubts(dag), refusals, [*checks.moving_start_date(dag), *checks.warnings(dag)])


def _judge(checked: _Checked, job: Job, settings: Settings) -> Judged:
    dag, record, doubts, refusals, remarks = checked
    if job.options:
        record = with_defaults(record, dict(job.options), dag.state.version.major)
    described = describe(record, dag.state.version.major, dag.vm.files.sources, job.folder, settings)
    if uncertain_guard([dag.guard]):
        described = replace(described, uncertain=True)
    remarks += faults.of_dag(dag, described)
    return Judged(described, doubts, [*refusals, *checks.invalid_schedule(dag, described.schedule)], remarks)


def _version_note(dag: Dag) -> list[str]:
    """The defaults for `schedule` and `catchup` differ between Airflow 2 and 3."""
    version = dag.state.version
    defaulted = "schedule" not in dag.attrs or (dag.attrs["schedule"] is not None and "catchup" not in dag.attrs)
    return [f"The version of Airflow is not declared, so the defaults of Airflow {version.major} apply."] * (
        defaulted and not version.given
    )
