"""What stands in the catalog for a file that could not be read."""

from msgspec.structs import replace

from dagdocs import workers
from dagdocs.frameworks import Job, stand_in
from dagdocs.model import UNREAD_FILE, Catalog, Finding
from dagdocs.redaction import printable
from dagdocs.settings import Settings
from dagdocs.sources import Sources
from dagdocs.sources.protocol import IGNORED, OUTSIDE
from dagdocs.sources.submodules import how_to_check_out, missing_submodules

_REMEDIES = {
    IGNORED: "Commit it, or list it in the setting `read_ignored`.",
    OUTSIDE: "Set `root` to a folder that holds the link's target as well.",
}


def withheld(job: Job, reason: str) -> Catalog:
    message = f"This path may hold DAGs, but was not read: {reason}."
    return Catalog(
        (), (Finding("unresolved", "info", printable(job.file), 1, None, message, remedy=_REMEDIES.get(reason)),)
    )


def submodules(sources: Sources, settings: Settings) -> Catalog:
    """Those in the DAG folders that are not checked out."""
    message = "This path may hold DAGs, but was not read: it is a submodule."
    findings = (
        Finding("unresolved", "info", path, 1, None, message, remedy=how_to_check_out(path))
        for path in missing_submodules(sources)
        if any((settings.root / path).is_relative_to(folder) for folder in settings.dags)
    )
    return Catalog((), tuple(findings))


def unread(job: Job, failure: workers.Failure, settings: Settings) -> Catalog:
    report = "This is a fault of dagdocs, not of the file: please report it. The live reader may read the file."
    what, remedy = {
        "timeout": (
            f"took more than {settings.timeout:g} seconds of processor time",
            "Look for an endless loop or a runaway regular expression, or raise the setting `timeout`.",
        ),
        "memory": (
            f"needed more than {workers.MEMORY / 2**30:g} GB of memory",
            "Look for a huge string, list or range.",
        ),
        "crash": ("ended the process that read it", "Look for very deep nesting or recursion."),
        "error": (f"met an internal error ({failure.detail})", report),
    }[failure.kind]
    file = printable(job.file)
    doubt = Finding("unresolved", "info", file, 1, file, f"Reading this file {what}.", remedy=remedy)
    error = Finding(UNREAD_FILE, "error", file, 1, file, "The file could not be read, so it was not checked.")
    return Catalog((stand_in(file, job.framework, "partial"),), (doubt, error))


def with_stand_ins(catalog: Catalog, frameworks: dict[str, str]) -> Catalog:
    """Give a DAG, and so a page, to each file that has none and that its framework would refuse."""
    refused = {each.file for each in catalog.findings if each.is_load_failure}
    refused -= {dag.file for dag in catalog.dags}
    stand_ins = (stand_in(file, frameworks[file], "failed") for file in sorted(refused))
    findings = (replace(each, dag=each.file) if each.file in refused else each for each in catalog.findings)
    return replace(catalog, dags=(*catalog.dags, *stand_ins), findings=tuple(findings))
