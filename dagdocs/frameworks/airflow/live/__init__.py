"""The live reader: the real DagBag, in the Python that the `live` command starts. It runs the repository's code."""

import logging
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from dagdocs.frameworks.airflow.live import probe
from dagdocs.frameworks.airflow.live.channel import Frame, exchange
from dagdocs.frameworks.airflow.live.places import Places
from dagdocs.frameworks.airflow.live.request import pack, request_for
from dagdocs.frameworks.airflow.live.to_records import catalog_of
from dagdocs.model import Catalog, Dag, Task
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.archives import Archives

_SECONDS_TO_START_PYTHON = 30
# A loaded DAG no longer shows these, and any value that it holds looks like a literal.
_SEEN_IN_SOURCE = {"dag-never-called", "dbt-not-found", "hardcoded-secret", "moving-start-date", "parse-time-io"}
# Nor does loading show the faults of a run. It does show whether an import works.
_SEEN_IN_SOURCE.update(
    """broken-operator callable-mismatch failing-code ignored-setting invalid-template lost-dependency missing-comma
    never-scheduled template-not-found undefined-name unrendered-template xcom-not-upstream""".split()
)
_FROM_BODIES = ("runs", "reads", "writes", "gaps", "files", "observations")
_NAMES = ("connections", "variables", "pulls")

log = logging.getLogger("dagdocs")


def read(settings: Settings, sources: Sources) -> Catalog:
    """The Airflow DAGs and import errors, not yet redacted."""
    request = request_for(settings, sources)
    if not request["dags"]:
        return Catalog((), ())
    frames = _run(settings, request)
    found = _first("found", frames)
    reports = sorted((frame for frame in frames if frame["kind"] == "file"), key=lambda frame: frame["file"])
    sources = Archives(sources)
    places = Places(found["read"], found["places"], settings, sources)
    _note_printing([places.scanned(report["file"])[0] for report in reports if report.get("printed")], settings)
    return catalog_of(reports, _first("airflow", frames)["version"], places, sources, settings)


def airflow_version(settings: Settings) -> str:
    """Of the Airflow that the command starts. No DAG file is loaded."""
    frames = _run(settings, request_for(settings, WorkTree.of(settings)) | {"load": False})
    return str(_first("airflow", frames)["version"])


def merge(static: Catalog, live: Catalog, frameworks: Mapping[str, str]) -> Catalog:
    """The live reading, with what only the static one has: other frameworks' files, and findings about the source."""
    others = {file for file, framework in frameworks.items() if framework != "airflow"}
    loaded = set(live.files) - others
    twins = {(dag.file, dag.id): dag for dag in static.dags}
    dags = [_with_bodies(dag, twins.get((dag.file, dag.id))) for dag in live.dags if dag.file in loaded]
    dags += [dag for dag in static.dags if dag.file in others]
    findings = [each for each in live.findings if each.rule not in _SEEN_IN_SOURCE and each.file not in others]
    findings += [
        each
        for each in static.findings
        if each.file in others or (each.rule in _SEEN_IN_SOURCE and each.file in loaded)
    ]
    return Catalog(tuple(dags), tuple(findings), tuple(sorted(loaded | others)))


def _with_bodies(dag: Dag, static: Dag | None) -> Dag:
    """A loaded task has not run, so what its code does comes from the static reading of the same task."""
    if static is None:
        return dag
    followed = {task.id: task for task in static.tasks if task.files}

    def completed(task: Task) -> Task:
        twin = followed.get(task.id)
        if twin is None or (twin.operator, twin.function) != (task.operator, task.function):
            return task
        names = {field: tuple(sorted({*getattr(task, field), *getattr(twin, field)})) for field in _NAMES}
        # The loaded arguments say more about an operator's own link than the static ones.
        links = task.links or twin.links
        return replace(task, links=links, **names, **{field: getattr(twin, field) for field in _FROM_BODIES})

    tasks = tuple(map(completed, dag.tasks))
    return replace(dag, tasks=tasks, connections=static.connections, env=static.env, gaps=static.gaps)


def _run(settings: Settings, request: dict[str, Any]) -> list[Frame]:
    patience = dict.fromkeys(["started", "airflow", "found", "busy", "file"], float(request["patience"]))
    patience[""] = settings.timeout + _SECONDS_TO_START_PYTHON
    return exchange(settings.live, pack(probe, request), request["marker"], patience)


def _first(kind: str, frames: list[Frame]) -> Frame:
    return next(frame for frame in frames if frame["kind"] == kind)


def _note_printing(files: list[str], settings: Settings) -> None:
    if files:
        may_name = not (settings.exclude or settings.exclude_tags)
        who = ", ".join(files[:3]) + " and others" * (len(files) > 3) if may_name else "A DAG file"
        log.warning("%s printed while loading. The output is ignored, and not shown since it may be secret.", who)
