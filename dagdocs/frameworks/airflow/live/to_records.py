"""From the JSON that the probe reports to records, and from those to the model."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from dagdocs.extract.records import DagRecord, TaskRecord
from dagdocs.extract.values import Attributes, Code
from dagdocs.frameworks.airflow.defaults import with_defaults
from dagdocs.frameworks.airflow.live.decoding import Decoder, Functions
from dagdocs.frameworks.airflow.live.places import Places
from dagdocs.frameworks.airflow.to_model import describe
from dagdocs.frameworks.airflow.to_model.params import PARAM
from dagdocs.model import Catalog, Dag, Edge, Finding, Group, TaskKind
from dagdocs.settings import Settings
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
_DAG_FILE_MODULE = re.compile(r"^unusual_prefix_[0-9a-f]+_")  # what Airflow puts before the name of a DAG file
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
# Python's own texts for these hold names from the code, and no values.
_QUOTES_NAMES = re.compile(r"(Import|ModuleNotFound|Name|Attribute|Syntax|Indentation|Tab)Error:|SystemExit(: \d+)?$")
_INVALID_ARGUMENTS = re.compile(r"\s*\*\*?(kw)?args: (?P<given>.*)", re.DOTALL)
_LONGEST_MESSAGE = 2000


def catalog_of(
    reports: list[dict[str, Any]], version: str, places: Places, sources: Sources, settings: Settings
) -> Catalog:
    """`reports` has one entry for each file that was loaded."""
    functions = Functions(sources)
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
        decoder = Decoder(places, functions, dict(report.get("definitions", ())))
        records = [replace(_record(dag, report, file, decoder, major), version=version) for dag in report["dags"]]
        found = [describe(record, major, sources, folder, settings) for record in records]
        dags += sorted(found, key=lambda dag: (dag.line, dag.id))
        findings += [
            _finding(error, report["file"], file, found, places, settings.show_values) for error in report["errors"]
        ]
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


def _record(dag: dict[str, Any], report: dict[str, Any], file: str, decoder: Decoder, major: int) -> DagRecord:
    arguments = decoder.decode(dag["arguments"])
    if params := decoder.decode(dag.get("params")):
        arguments["params"] = {name: Attributes(PARAM, fields) for name, fields in params.items()}
    record = DagRecord(
        id=dag["id"],
        file=file,
        line=decoder.places.line_in(report["file"], dag["stack"]) or 1,
        status="complete" if dag["loaded"] else "failed",
        arguments=arguments,
        tasks=[_task(task, decoder) for task in dag["tasks"]],
        edges=[Edge(*edge) for edge in dag["edges"]],
        groups=[Group(**group) for group in dag["groups"]],
        timezone=dag["timezone"],
        variables=tuple(report["variables"]),
    )
    # The other options show in the loaded objects. This one decides what the schedule, as written, means.
    return with_defaults(record, {"create_cron_data_intervals": str(dag["data_intervals"])}, major)


def _task(task: dict[str, Any], decoder: Decoder) -> TaskRecord:
    methods = [method for method in decoder.decode(task["methods"]) if isinstance(method, Code)]
    return TaskRecord(
        **{name: task[name] for name in ("id", "name", "operator", "group", "mapped")},
        operator_path=_DAG_FILE_MODULE.sub("", task["operator_path"]),
        classes=tuple(task["classes"]),
        file_endings={name: tuple(endings) for name, endings in task["file_endings"].items()},
        kind=_kind(task),
        arguments=decoder.decode(task["arguments"]),
        place=decoder.places.innermost(task["stack"]),
        code=tuple(replace(method, digest=decoder.digest(task["class"])) for method in methods),
    )


def _kind(task: dict[str, Any]) -> TaskKind:
    if task["is_setup"]:
        return "setup"
    return "teardown" if task["is_teardown"] else "task"


def _finding(
    error: dict[str, Any], remote: str, file: str, dags: list[Dag], places: Places, show_values: bool
) -> Finding:
    message = places.in_message(_EXCEPTION_MODULE.sub("", _ADDRESS.sub("", error["message"])))
    rule = next((rule for rule, pattern in _RULES.items() if pattern.match(message)), "import-error")
    if not show_values and rule == "import-error":
        message = _without_values(message, error.get("from_airflow", True))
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


def _without_values(message: str, from_airflow: bool) -> str:
    """Text that the repository's code or a library wrote may hold any value, so only the exception's type is kept."""
    if from_airflow or _QUOTES_NAMES.match(message):
        return _INVALID_ARGUMENTS.sub(lambda match: " " + ", ".join(re.findall(r"'(\w+)': ", match["given"])), message)
    return f"{message.partition(':')[0]} is raised."
