"""Imports that dagdocs' own search finds, and Airflow's `sys.path` does not."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.scopes import Module
from dagdocs.frameworks.project_files import texts_around
from dagdocs.model import Finding, Place
from dagdocs.sources import read_text

RULE = "import-not-on-path"

_CONFIGURATION = re.compile(r"(docker|container)file|\.(ya?ml|cfg|sh)$", re.IGNORECASE)


def check(vm: Machine, dag: str | None) -> Iterator[Finding]:
    """Only folders below the DAG folder count. A deployment often adds one that lies above or beside it."""
    folder, importer = vm.files.folder, vm.importer
    modules = [module for module in importer.modules.values() if type(module) is Module]
    for module in modules:
        path = module.folders[0] if module.folders else module.file
        root = posixpath.dirname(path)
        if "." in module.name or posixpath.basename(path).removesuffix(".py") != module.name:
            continue
        if (
            root.startswith(f"{folder}/")
            and not _may_be_on_path(vm, root)
            and not importer.search.is_required(module.name)
        ):
            package = root.removeprefix(f"{folder}/").replace("/", ".")
            for site in _imports_of(vm, module.name, [vm.file, *(each.file for each in modules if each.file)]):
                message = f"`{module.name}` lies in `{root}`, which Airflow does not put on the import path."
                remedy = f"Import `{package}.{module.name}`. If your deployment adds that folder, add it to `paths`."
                yield replace(finding(RULE, "warning", vm.file, site, message, dag), remedy=remedy)
                break


def _may_be_on_path(vm: Machine, root: str) -> bool:
    entries, folder = vm.importer.path, vm.files.folder
    # The scanned folder may be a whole project, with the deployment's DAG folder somewhere inside.
    if vm.doubts or ".zip/" in vm.file or "/dags/" in vm.file.removeprefix(folder):
        return True
    if any(type(entry) is not str or vm.files.find(entry) in (root, None) for entry in entries):
        return True
    setting = rf"(PYTHONPATH|plugins_folder|dags_folder).*\b{re.escape(posixpath.basename(root))}\b"
    texts = texts_around(folder, vm.files.sources, _CONFIGURATION)
    return any(re.search(setting, text, re.IGNORECASE) for text in texts)


def _imports_of(vm: Machine, name: str, files: list[str]) -> Iterator[CallSite]:
    """Those at the left margin, since an indented one may be a fallback."""
    for file in files:
        text = read_text(vm.files.sources, file)
        if match := re.search(rf"^(from|import) {re.escape(name)}\b", text, re.MULTILINE):
            line = text.count("\n", 0, match.start()) + 1
            yield CallSite(Place(file, line), line if file == vm.file else 1)
