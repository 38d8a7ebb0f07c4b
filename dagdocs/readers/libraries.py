"""Reads a file with the installed packages that turn out to shape its graphs, and says how to supply the others."""

import shlex

from msgspec.structs import replace

from dagdocs.frameworks import FRAMEWORKS, Job
from dagdocs.model import INSTALLED, UNREAD_FILE, Catalog, Finding, is_installed
from dagdocs.settings import Settings
from dagdocs.sources import Sources
from dagdocs.sources.submodules import how_to_check_out, missing_submodules

_MAX_READINGS = 4  # one package may lead to another


def read(job: Job, sources: Sources, settings: Settings) -> Catalog:
    reader = FRAMEWORKS[job.framework].reader()
    catalog = reader.read(job, sources, settings)
    for _ in range(_MAX_READINGS - 1):
        needed = {package for package in _unseen(catalog) if _is_among_packages(package, sources)}
        if needed <= job.needed:
            break
        job = replace(job, needed=job.needed | needed)
        fuller = reader.read(job, sources, settings)
        if any(finding.rule == UNREAD_FILE for finding in fuller.findings):
            break
        catalog = fuller
    remedies = {package: _remedy(package, catalog, job, sources) for package in _unseen(catalog)}
    findings = (replace(each, remedy=remedies.get(_package(each), each.remedy)) for each in catalog.findings)
    return replace(catalog, findings=tuple(findings))


def _package(finding: Finding) -> str:
    section, _, name = (finding.setting or "").partition(".")
    return name if section == "stubs" else ""


def _unseen(catalog: Catalog) -> set[str]:
    return set(filter(None, map(_package, catalog.findings)))


def _is_among_packages(package: str, sources: Sources) -> bool:
    return any(sources.kind(f"{INSTALLED}/{package}{ending}") for ending in ("", ".py"))


def _remedy(package: str, catalog: Catalog, job: Job, sources: Sources) -> str:
    from dagdocs.readers.requirements import requirement_for  # its parsers are slow to import

    if _is_among_packages(package, sources):
        return f"Install the release of `{package}` that is deployed, or add a stand-in for it to `stubs`."
    submodules = missing_submodules(sources)
    for submodule in submodules:
        if package.lower() in submodule.lower().replace("-", "_").split("/"):
            return how_to_check_out(submodule)
    files = (each.origin.file for each in catalog.findings if _package(each) == package)
    users = {file.split("/")[1].removesuffix(".py") for file in files if is_installed(file)}
    if requirement := requirement_for(package, job.folder, sources, users):
        command = f"pip install --no-deps --target .packages {shlex.quote(requirement)}"
        return f"Run `{command}`, and add `.packages` to the setting `packages`."
    # The name of an import is never offered to pip: on a public index it may be anyone's.
    remedy = (
        f"Add the environment that has `{package}` to `packages`, the folder that holds it to `paths`, "
        "or a stand-in for it to `stubs`."
    )
    return " ".join([remedy, *map(how_to_check_out, submodules[:3])])
