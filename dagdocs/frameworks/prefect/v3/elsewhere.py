"""The flows that the scanned file deploys, and that no file of the scanned folders defines."""

from collections.abc import Iterator, Sequence

from dagdocs.evaluator import findings
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Cause, Unknown, Value
from dagdocs.frameworks.prefect.discovery import entry_files, is_within
from dagdocs.frameworks.prefect.importing import in_own_file
from dagdocs.frameworks.prefect.reports import is_unseen
from dagdocs.frameworks.prefect.v3.deployments import METHODS, split_entrypoint
from dagdocs.frameworks.prefect.v3.run import state
from dagdocs.model import Finding

_NOT_SHOWN = "A flow that this file deploys is not shown"


def note_call(vm: Machine, callee: Unknown) -> None:
    """As in `nightly.serve()`. The `serve` of a module, or of an instance, is taken to be another library's."""
    owner, _, method = (callee.dotted or "").replace(".with_options()", "").rpartition(".")
    if method in METHODS and is_unseen(callee) and "." in owner and "(" not in owner and in_own_file(vm):
        state(vm).deployed.append((vm.site, callee.cause))


def note_entrypoint(vm: Machine, entrypoint: Value) -> None:
    paths = entry_files(vm.frame.file, split_entrypoint(entrypoint)[0]) if isinstance(entrypoint, str) else []
    if in_own_file(vm):
        absent = vm.cause(
            "its entry point is not found in the repository", "Scan the repository that has it.", kind="absent"
        )
        state(vm).deployed.append((vm.site, next(filter(vm.files.sources.kind, paths), absent)))


def unlisted(vm: Machine, scanned: Sequence[str]) -> Iterator[Finding]:
    for site, home in state(vm).deployed:
        if isinstance(home, Cause):
            yield findings.unresolved(vm.file, site, home, _NOT_SHOWN)
        elif not is_within(home, scanned):
            cause = Cause(f"it is defined in `{home}`, which is not scanned", site.place, "Add its folder to `dags`.")
            yield findings.unresolved(vm.file, site, cause, _NOT_SHOWN)
