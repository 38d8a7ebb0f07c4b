"""The static reader of one Airflow file."""

from collections.abc import Iterator

from msgspec.structs import replace

from dagdocs import model
from dagdocs.evaluator import findings
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.interpreter import Evaluation, evaluate_file
from dagdocs.evaluator.values import options
from dagdocs.extract.verdicts import Judged, catalog_of
from dagdocs.frameworks import Job, stand_in
from dagdocs.frameworks.airflow import checks
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.library import Airflow
from dagdocs.frameworks.airflow.authoring.state import State, state_of
from dagdocs.frameworks.airflow.authoring.unseen import UnseenCode
from dagdocs.frameworks.airflow.declarative import Declarative
from dagdocs.frameworks.airflow.idioms import IDIOMS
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
    files = Files(sources, settings, job.folder, AIRFLOW)
    libraries = [Stdlib(), IoWatcher(), UnseenEdits(), Airflow(job.version, job.options), Declarative(), UnseenCode()]
    evaluation = evaluate_file(job.file, files, settings, libraries)
    state = state_of(evaluation.vm)
    convert = AirflowConverter(IDIOMS)
    judged = [_judge(dag, evaluation, convert, job, settings) for dag in _found(evaluation, state)]
    missing = _missing(evaluation, state, bool(judged))
    catalog = catalog_of(evaluation, judged, missing, _LAST_RESORT, settings.show_values)
    if evaluation.limited and not (judged or evaluation.error):
        found = tuple(replace(finding, dag=job.file) for finding in catalog.findings)
        return replace(catalog, dags=(stand_in(job.file, job.framework, "partial"),), findings=found)
    return catalog


def _found(evaluation: Evaluation, state: State) -> list[Dag]:
    """The DAGs that Airflow collects. Of a file that was not read to its end, all that it made."""
    if evaluation.error or evaluation.limited or evaluation.vm.doubts:
        return state.dags
    held = [option for value in evaluation.module.scope.names.values() for option in options(value)]
    found = {id(value): value for value in held if isinstance(value, Dag)}
    if not state.version.surely_before(2, 4):
        found |= {id(dag): dag for dag in state.dags if dag.registered}
    pending = list(found.values())
    for dag in pending:
        children = (task.attrs.get("subdag") for task in dag.tasks.values())
        pending += [found.setdefault(id(c), c) for c in children if isinstance(c, Dag) and id(c) not in found]
    return [dag for dag in state.dags if id(dag) in found or dag.guard]


def _missing(evaluation: Evaluation, state: State, has_dags: bool) -> Iterator[model.Finding]:
    file = evaluation.vm.file
    for site, cause in (state.likely_dag_calls or ([] if has_dags else state.possible_dag_calls))[:5]:
        yield findings.unresolved(file, site, cause, "The file may define DAGs that are not shown")
    for factory in state.factories if not (evaluation.error or evaluation.vm.doubts) else ():
        if not factory.called and factory.site.place.file == file and isinstance(factory.dag_id, str):
            message = f"The @dag function `{factory.name}` is never called, so it makes no DAG."
            yield findings.finding("dag-never-called", "warning", file, factory.site, message, factory.dag_id)


def _judge(dag: Dag, evaluation: Evaluation, convert: AirflowConverter, job: Job, settings: Settings) -> Judged:
    vm = evaluation.vm
    record = convert.dag(dag, (*vm.assumptions, *_version_note(dag)))
    # Lines that were not reached may add tags.
    record.has_unknown_tags = bool(evaluation.error or evaluation.limited) or dag.has_unknown_tags()
    described = describe(record, dag.state.version.major, vm.files.sources, job.folder, settings)
    refusals = [*checks.cycle(dag), *checks.rule_after_setup(dag), *checks.invalid_schedule(dag, described.schedule)]
    return Judged(described, checks.doubts(dag), refusals, [*checks.moving_start_date(dag), *checks.warnings(dag)])


def _version_note(dag: Dag) -> list[str]:
    """The defaults for `schedule` and `catchup` differ between Airflow 2 and 3."""
    version = dag.state.version
    defaulted = "schedule" not in dag.attrs or (dag.attrs["schedule"] is not None and "catchup" not in dag.attrs)
    return [f"The version of Airflow is not declared, so the defaults of Airflow {version.major} apply."] * (
        defaulted and not version.given
    )
