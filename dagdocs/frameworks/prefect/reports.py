"""What keeps a flow's graph from being certain, and the catalog of one file."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from dagdocs.evaluator import findings
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.values import Cause, Unknown, Value
from dagdocs.frameworks.prefect.discovery import defines_flows
from dagdocs.model import Catalog, Dag, Finding
from dagdocs.settings import Settings

MAX_TASKS = 20_000  # in one flow
_NAMES_A_FLOW = re.compile(r"((?<![a-z])flow|Flow)s?(\(\))?$|^flow_")
_LAST_RESORT = "Build the graph without it, or ask for it to be modelled."
_MAX_DOUBTS = 20  # reported for one flow


def check_size(tasks: int) -> None:
    if tasks >= MAX_TASKS:
        raise Limit(f"a flow has more than {MAX_TASKS:,} tasks")


def is_unseen(value: Value) -> bool:
    """Whether a value comes from a package that is neither in the repository nor known to dagdocs."""
    return type(value) is Unknown and bool(value.dotted) and value.cause.kind == "unseen"


class Doubts(dict[Cause, tuple[CallSite, str]]):
    """For each cause, the first place at which it shaped the graph, and how."""

    def add(self, site: CallSite, cause: Cause, effect: str) -> None:
        self.setdefault(cause, (site, effect))

    def findings(self, file: str, dag: str) -> list[Finding]:
        first = {(cause.reason, effect): (site, cause, effect) for cause, (site, effect) in reversed(self.items())}
        return [findings.unresolved(file, *doubt, dag) for doubt in first.values()][::-1][:_MAX_DOUBTS]


def refusal(vm: Machine, rule: str, message: str) -> BaseException:
    """The `ValueError` that Prefect raises, reported under a rule of its own."""
    return vm.error(_RULE_ERRORS[rule], message)


_RULE_ERRORS = {
    rule: type("ValueError", (ValueError,), {"rule": rule}) for rule in ("duplicate-task-id", "invalid-schedule")
}


def catalog(evaluation: Evaluation, flows: Sequence[tuple[Dag, Iterable[Finding]]], settings: Settings) -> Catalog:
    """A file that only might have defined a flow, and shows no sign of one, has nothing to report."""
    vm = evaluation.vm
    hidden = list(_hidden_flows(evaluation))
    troubled = {site.place.file for site, _ in vm.doubts} | (
        {evaluation.error.site.place.file} if evaluation.error else set()
    )
    if not (flows or hidden or any(defines_flows(vm.files.sources.read(file) or b"") for file in {vm.file, *troubled})):
        return Catalog((), ())
    dags = [dag for dag, _ in flows]
    if evaluation.error or evaluation.limited:  # lines that were not reached may deploy a flow with tags
        dags = [replace(dag, has_unknown_tags=dag.framework == "prefect3") for dag in dags]
    if evaluation.error:
        dags = [replace(dag, status="failed") for dag in dags]
    elif vm.doubts:
        dags = [replace(dag, status="partial") if dag.status == "complete" else dag for dag in dags]
    found = findings.of_file(evaluation, [dag.id for dag in dags], settings.show_values)
    found += [finding for _, own in flows for finding in own] + hidden
    return Catalog(tuple(dags), tuple(findings.distinct(findings.with_remedy(found, _LAST_RESORT))))


def _hidden_flows(evaluation: Evaluation) -> Iterator[Finding]:
    """What an unseen package makes, under a name that suggests a flow."""
    file = evaluation.vm.file
    for name, value in evaluation.module.scope.names.items():
        made_here = is_unseen(value) and value.dotted.endswith("()") and value.cause.place.file == file
        if made_here and any(map(_NAMES_A_FLOW.search, (name, value.dotted))):
            site = CallSite(value.cause.place, value.cause.place.line)
            yield findings.unresolved(file, site, value.cause, f"`{name}` may be a flow that is not shown")
