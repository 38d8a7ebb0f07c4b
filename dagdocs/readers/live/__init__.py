"""The live reader: the real DagBag, in the Python that the `live` command starts. It runs the repository's code."""

import logging

from dagdocs.errors import UserError
from dagdocs.frameworks.airflow import probe
from dagdocs.frameworks.airflow.report import catalog_of
from dagdocs.frameworks.airflow.report.places import Places
from dagdocs.model import Catalog
from dagdocs.readers.live.channel import Failure, Frame, exchange
from dagdocs.readers.live.program import pack
from dagdocs.readers.live.request import request_for
from dagdocs.readers.redaction import mask
from dagdocs.settings import Settings
from dagdocs.sources import Sources
from dagdocs.sources.archives import Archives

_SECONDS_TO_START_PYTHON = 30
# A loaded DAG no longer shows these, and any value that it holds looks like a literal.
_SEEN_IN_SOURCE = {"dag-never-called", "hardcoded-secret", "moving-start-date", "parse-time-io"}

log = logging.getLogger("dagdocs")


def read(settings: Settings, sources: Sources) -> Catalog:
    """The Airflow DAGs and import errors, not yet redacted."""
    request = request_for(settings, sources)
    if not request["dags"]:
        return Catalog((), ())
    patience = dict.fromkeys(["started", "found", "busy", "file"], float(request["patience"]))
    patience[""] = settings.timeout + _SECONDS_TO_START_PYTHON
    try:
        frames = exchange(settings.live, pack(probe, request), request["marker"], patience)
        found = next(frame for frame in frames if frame["kind"] == "found")
        reports = sorted((frame for frame in frames if frame["kind"] == "file"), key=lambda frame: frame["file"])
        _check(reports, settings)
    except UserError as error:
        raise UserError(mask(str(error))) from None
    sources = Archives(sources)
    places = Places(found["read"], found["places"], settings, sources)
    return catalog_of(reports, found["version"], places, sources)


def merge(static: Catalog, live: Catalog) -> Catalog:
    """The live reading, with what only the static one has: other frameworks, and findings about the source."""
    others = tuple(dag for dag in static.dags if dag.framework != "airflow" and dag.file not in live.files)
    other_files = {dag.file for dag in others}
    kept = [
        finding
        for finding in static.findings
        if finding.file in other_files or (finding.rule in _SEEN_IN_SOURCE and finding.file in live.files)
    ]
    findings = (*(finding for finding in live.findings if finding.rule not in _SEEN_IN_SOURCE), *kept)
    return Catalog((*live.dags, *others), findings, tuple(sorted({*live.files, *other_files})))


def _check(reports: list[Frame], settings: Settings) -> None:
    for report in reports:
        if "fault" in report:
            fault = report["fault"].strip().splitlines()[-1]
            raise Failure(settings.live, f"the probe could not describe what Airflow made of {report['file']}: {fault}")
    if printing := sum(bool(report.get("printed")) for report in reports):
        files = "1 DAG file" if printing == 1 else f"{printing} DAG files"
        log.warning("%s printed while loading. The output is ignored, and not shown since it may be secret.", files)
