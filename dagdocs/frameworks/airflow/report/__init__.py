"""From what the probe reports to the model."""

import re
from collections.abc import Iterable
from typing import Any

from dagdocs.frameworks.airflow.describe import describe
from dagdocs.frameworks.airflow.records import DagRecord, TaskRecord
from dagdocs.frameworks.airflow.report.places import Places
from dagdocs.frameworks.airflow.report.values import Decoder
from dagdocs.frameworks.values import Code
from dagdocs.model import Catalog, Dag, Edge, Finding, Group
from dagdocs.sources import Sources

_RULES = {
    "cycle": re.compile(r"AirflowDagCycleException"),
    "duplicate-task-id": re.compile(r"DuplicateTaskIdFound"),
    "invalid-schedule": re.compile(r"AirflowTimetableInvalid|Croniter\w+Error"),
    "invalid-trigger-rule": re.compile(
        r"(AirflowException|ValueError): .*(trigger_rule must be|valid TriggerRule|followed with trigger rule)"
    ),
}
_EXCEPTION_MODULE = re.compile(r"^(?:[\w<>]+\.)+(?=\w+(:|$))")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_LONGEST_MESSAGE = 2000


def catalog_of(reports: list[dict[str, Any]], version: str, places: Places, sources: Sources) -> Catalog:
    """`reports` has one entry for each file that was loaded."""
    decoder = Decoder(places, sources)
    major = int(version.partition(".")[0])
    dags: list[Dag] = []
    findings: list[Finding] = []
    files = []
    for report in (part for whole in reports for part in _by_member(whole)):
        file, folder = places.scanned(report["file"])
        if why := sources.withheld(file):
            findings.append(Finding("unresolved", "info", file, 1, None, f"The file is left out: {why}."))
            continue
        files.append(file)
        if "fault" in report:
            message = f"Airflow loaded the file, but the probe could not describe its DAGs ({report['fault']})."
            findings.append(Finding("unresolved", "info", file, 1, None, message))
            continue
        found = [describe(_record(dag, report, file, major, decoder), sources, folder) for dag in report["dags"]]
        dags += sorted(found, key=lambda dag: (dag.line, dag.id))
        findings += [_finding(error, report["file"], file, found, places) for error in report["errors"]]
    return Catalog(tuple(dags), tuple(findings), tuple(files))


def _by_member(report: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """Airflow 2 loads all the members of a zip file at once, and each is a file of its own here."""
    whole = report["file"]
    parts: dict[str, dict[str, Any]] = {}
    for kind in ("dags", "errors"):
        for item in report.get(kind, ()):
            file = item["file"] if item.get("file", "").startswith(f"{whole}/") else whole
            parts.setdefault(file, {**report, "file": file, "dags": [], "errors": []})[kind].append(item)
    return parts.values() or [report]


def _record(dag: dict[str, Any], report: dict[str, Any], file: str, major: int, decoder: Decoder) -> DagRecord:
    return DagRecord(
        id=dag["id"],
        file=file,
        line=decoder.places.line_in(report["file"], dag["stack"]) or 1,
        status="complete" if dag["loaded"] else "failed",
        major=major,
        arguments=decoder.decode(dag["arguments"]),
        tasks=[_task(task, decoder) for task in dag["tasks"]],
        edges=[Edge(*edge) for edge in dag["edges"]],
        groups=[Group(**group) for group in dag["groups"]],
        timezone=dag["timezone"],
        variables=tuple(report["variables"]),
    )


def _task(task: dict[str, Any], decoder: Decoder) -> TaskRecord:
    return TaskRecord(
        **{name: task[name] for name in ("id", "name", "operator", "group", "mapped", "is_setup", "is_teardown")},
        classes=tuple(task["classes"]),
        arguments=decoder.decode(task["arguments"]),
        place=decoder.places.innermost(task["stack"]),
        methods=tuple(method for method in decoder.decode(task["methods"]) if isinstance(method, Code)),
    )


def _finding(error: dict[str, Any], remote: str, file: str, dags: list[Dag], places: Places) -> Finding:
    message = places.in_message(_EXCEPTION_MODULE.sub("", _ADDRESS.sub("", error["message"])))
    rule = next((rule for rule, pattern in _RULES.items() if pattern.match(message)), "import-error")
    if message.startswith("SystemExit"):
        message = f"The file makes Python exit while it is loaded ({message})."
    if len(message) > _LONGEST_MESSAGE:  # at a space: half a secret could not be recognised and masked
        message = message[:_LONGEST_MESSAGE].rpartition(" ")[0] + " …"
    stack = error.get("stack", ())
    line = places.line_in(remote, stack)
    failed = [dag for dag in dags if dag.status == "failed"]
    named = [dag for dag in failed if re.search(rf"(?i:dag):? {re.escape(dag.id)}\.(\s|$)", message)]
    dag = named[0] if named else failed[0] if len(failed) == 1 else None
    cause = places.innermost(stack)
    return Finding(
        rule=rule,
        level="error",
        file=file,
        line=line or (dag.line if dag else 1),
        dag=dag.id if dag else None,
        message=message,
        cause=cause if cause and cause.file != file else None,
    )
