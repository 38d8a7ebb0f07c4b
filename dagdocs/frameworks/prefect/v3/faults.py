"""Mistakes in flows and deployments that Prefect only shows when it deploys or runs them."""

import ast
import re
from collections.abc import Iterator, Sequence

import yaml
from msgspec.structs import replace

from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import CallSite, Machine
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, REST, Value
from dagdocs.frameworks.prefect.discovery import entry_files
from dagdocs.frameworks.prefect.functions import source_of
from dagdocs.frameworks.prefect.v3.definitions import Flow
from dagdocs.frameworks.prefect.v3.deployments import Deployment, entries, split_entrypoint
from dagdocs.frameworks.prefect.v3.run import Run, state
from dagdocs.frameworks.prefect.values import label
from dagdocs.frameworks.project_files import texts_around
from dagdocs.model import Finding, Place
from dagdocs.phrases import Spelling
from dagdocs.sources import read_bytes

UNAWAITED, BROKEN = "unawaited-future", "broken-deployment"

_DEPLOY = "Use `flow.serve()`, `flow.deploy()` or `prefect deploy`."
_WORKERS = "Use a work pool and a worker."
# The modules and names of Prefect 2 that Prefect 3 lacks, with what replaces them.
_REMOVED = {
    "prefect.agent.PrefectAgent": _WORKERS,
    "prefect.client.schemas.objects.MinimalDeploymentSchedule": "Use `DeploymentScheduleCreate`.",
    "prefect.context.PrefectObjectRegistry": _WORKERS,
    "prefect.deployments.Deployment": _DEPLOY,
    "prefect.deployments.deployments.Deployment": _DEPLOY,
    "prefect.filesystems.Azure": "Use `AzureBlobStorageContainer`, from `prefect_azure`.",
    "prefect.filesystems.GCS": "Use `GcsBucket`, from `prefect_gcp`.",
    "prefect.filesystems.GitHub": "Use `GitHubRepository`, from `prefect_github`.",
    "prefect.filesystems.S3": "Use `S3Bucket`, from `prefect_aws`.",
    "prefect.orion": "Import from `prefect.client.schemas` or `prefect.server`.",
    "prefect.task_runners.BaseTaskRunner": "Use `TaskRunner`.",
    "prefect.task_runners.SequentialTaskRunner": "Use `ThreadPoolTaskRunner(max_workers=1)`, or call tasks directly.",
} | {
    f"prefect.infrastructure.{name}": _WORKERS
    for name in """DockerContainer Infrastructure KubernetesJob Process base.Infrastructure container docker kubernetes
                   process""".split()
}
_PIN_FILE = re.compile(r"^(requirements.*\.(txt|in)|pyproject\.toml|(uv|poetry)\.lock|Pipfile|Dockerfile)$")
_LOWEST_MAJOR = re.compile(
    r"""(?<![\w-])prefect(?:\[[^\]]*\])? *(?:[=~>]=+|"?\s*(?:version *)?= *["'][=~^>]*|:) *(\d)"""
)
_ONLY_IN_3 = re.compile(rb"^from prefect\.(assets|cache_policies|transactions) |\bThreadPoolTaskRunner\b", re.MULTILINE)


def is_pinned_to_3(vm: Machine) -> bool:
    texts = texts_around(vm.files.folder, vm.files.sources, _PIN_FILE)
    pins = (match for text in texts for match in _LOWEST_MAJOR.findall(text))
    return vm.once(is_pinned_to_3, lambda: int(next(pins, 0)) >= 3)


def check_import(vm: Machine, module: str, names: Sequence[str]) -> None:
    for path in (f"{module}.{name}" for name in names or [""]):
        removed = next((each for each in _REMOVED if f"{path}.".startswith(f"{each}.")), None)
        if removed and is_pinned_to_3(vm):
            vm.complain(ImportError, f"Prefect 3 removed `{removed}`. {_REMOVED[removed]}")


def _warning(vm: Machine, rule: str, site: CallSite, message: str, remedy: str, flow: str | None) -> Finding:
    return replace(finding(rule, "warning", vm.file, site, message, flow), remedy=remedy)


def of_flow(flow: Flow, run: Run, id: str) -> Iterator[Finding]:
    if function := source_of(flow.attrs["fn"]):
        yield from _unawaited(flow, function, run, id)
    if type(function := flow.attrs["fn"]) is Function and not (function.attrs or function.scope.is_class):
        for deployment in flow.deployments:
            site = CallSite(deployment.site.place, flow.site.line)
            for message, remedy in _unfit_parameters(function, deployment):
                yield _warning(flow.vm, BROKEN, site, message, remedy, id)


def _unawaited(flow: Flow, function: Function, run: Run, id: str) -> Iterator[Finding]:
    """Prefect 2 waits for every future when a flow ends."""
    vm, file = flow.vm, function.scope.module.file
    lines = {}  # the task that each line calls last
    for call in run.calls:
        if call.site.place.file == file:
            lines[call.site.place.line] = label(call.definition.attrs["name"])
    for node in _dropped_futures(function.node) if lines else ():
        if node.lineno in lines and (is_pinned_to_3(vm) or _ONLY_IN_3.search(read_bytes(vm.files.sources, file))):
            site = CallSite(Place(file, node.lineno), node.lineno if file == vm.file else flow.site.line)
            message = (
                f"The flow neither waits for `{lines[node.lineno]}` nor returns its future, so it may be cut short."
            )
            yield _warning(vm, UNAWAITED, site, message, "Call `.result()` or `.wait()` on it, or return it.", id)


def _dropped_futures(function: ast.AST) -> Iterator[ast.Call]:
    """Those that a statement throws away, or only stores under a name that nothing reads."""
    nodes = list(ast.walk(function))
    kept = [(node, stored[0], stored[1]) for node in nodes if (stored := _stored(node))]
    receivers = {id(name) for _, name, _ in kept}
    read = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in receivers}
    read.update(name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names)
    fresh = {name.id for node, name, _ in kept if name and isinstance(node, ast.Assign | ast.AnnAssign)}
    for _, name, value in kept:
        if name is None or (name.id in fresh and name.id not in read):
            yield from _futures_in(value)


def _stored(node: ast.AST) -> tuple[ast.Name | None, ast.expr] | None:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as name, "append" | "extend"), [value])):
            return name, value
        case ast.Assign([ast.Name() as name], value) | ast.AnnAssign(ast.Name() as name, _, ast.expr() as value):
            return name, value
        case ast.Expr(value):
            return None, value
    return None


def _futures_in(value: ast.expr) -> Iterator[ast.Call]:
    match value:
        case ast.Call(ast.Attribute(attr="submit" | "map")):
            if {"deferred", "return_state"}.isdisjoint(keyword.arg for keyword in value.keywords):
                yield value
        case ast.ListComp(item):
            yield from _futures_in(item)
        case ast.List(items) | ast.Tuple(items):
            for item in items:
                yield from _futures_in(item)


def _unfit_parameters(function: Function, deployment: Deployment) -> Iterator[tuple[str, str]]:
    options = deployment.options
    given = {} if options.get("parameters") is None else options["parameters"]
    if REST in options or not isinstance(given, dict) or not all(type(name) is str for name in given):
        return
    for name in () if function.node.args.kwarg else sorted(given.keys() - set(function.parameters)):
        remedy = Spelling(function.parameters).hint(name) or "Remove it, or add it to the flow."
        yield f"A deployment passes `{name}`, which the flow does not take.", remedy
    schedules: Value = options.get("schedules")
    each = [options.get("schedule"), *(schedules if isinstance(schedules, list | tuple) else ())]
    have_their_own = any(isinstance(schedule, dict) and "parameters" in schedule for schedule in each)
    if deployment.schedule().kind in ("cron", "interval", "timetable") and not have_their_own:
        for name in function.parameters:
            if name not in given and name not in function.defaults:
                message = f"A scheduled deployment gives no `{name}`, which the flow requires."
                yield message, "Add it to the deployment's `parameters`, or give it a default."


def entry_points(vm: Machine, module: Module, file: str) -> Iterator[Finding]:
    """Those of a project file that are meant for the scanned file, and miss."""
    sources, flows = vm.files.sources, state(vm).flows
    names = {name for name, value in module.scope.names.items() if isinstance(value, Flow)}
    text = read_bytes(sources, file)
    try:
        entrypoints = [entry.get("entrypoint") for _, entry in entries(text)]
    except (yaml.YAMLError, ValueError):  # reported with the schedules
        return
    for entrypoint in entrypoints:
        if not isinstance(entrypoint, str) or "{{" in entrypoint:
            continue
        path, name = split_entrypoint(entrypoint)
        meant, first = entry_files(file, path), name.partition(".")[0]
        if vm.file in meant and module.scope.peek(first) is MISSING and module.possible(vm, first) is MISSING:
            message = f"A deployment's entry point names `{name}`, which the file does not define."
            remedy = Spelling(names).hint(name) or "Name the flow's function."
        elif name in names and ":" in entrypoint and not any(map(sources.kind, meant)):
            message, remedy = (
                f"The entry point of `{name}` names a file that is not there.",
                f"Point it at `{vm.file}`.",
            )
        else:
            continue
        line = text.count(b"\n", 0, max(text.find(entrypoint.encode()), 0)) + 1
        site = CallSite(Place(file, line), flows[0].site.line if flows else 1)
        yield _warning(vm, BROKEN, site, message, remedy, None)
