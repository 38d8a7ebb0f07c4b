"""Reads a dbt project from its own files, as `dbt parse` would."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt import sandbox
from dagdocs.extract.dbt.context import Context, Deployment, Reference
from dagdocs.extract.dbt.holes import Hole, explore, hole, label_in, marked, plain, shown
from dagdocs.extract.dbt.nodes import BUILT, Node, Project, Unreadable
from dagdocs.extract.dbt.packages import MACROS_ONLY, Package, dependencies, entries, read_yaml, section
from dagdocs.extract.dbt.parsing import Parser
from dagdocs.extract.dbt.resolving import Resolver
from dagdocs.sources import Sources

# Where a target lies, under each name that adapters have for it. The rest of a profile is credentials.
_TARGET_KEYS = (
    ("type",),
    ("database", "dbname", "project", "catalog"),
    ("schema", "dataset"),
    ("host",),
    ("port",),
    ("account",),
)


class Invocation(Struct, frozen=True):
    """What dbt is started with. Any value may be a hole."""

    profiles: str | None = None  # the repository's path to `profiles.yml`; by default it is the project's
    profile: str | None = None
    target: str | None = None
    output: Mapping[str, Any] | None = None  # the target's settings, if no file holds them
    vars: Mapping[str, Any] | Hole = {}
    env: Mapping[str, Any] = {}


def parse(sources: Sources, folder: str, invocation: Invocation) -> Project:
    doubts: list[Cause] = []
    root = Package(sources, folder, doubts)
    packages, absent = dependencies(root)
    absent = {name: cause for name, cause in absent.items() if name not in MACROS_ONLY}
    deployment = Deployment(root, packages, frozenset(absent), {}, invocation.vars, invocation.env)
    deployment.target.update(_target(deployment, invocation))
    resolver = Resolver(deployment)
    nodes = {node.id: node for package in packages.values() for node in Parser(package, resolver).nodes()}
    _link(nodes, resolver.references, root.name, list(absent.values()))
    selectors = entries(root.yaml("selectors.yml"), "selectors")
    return Project(
        root.name,
        nodes,
        {
            str(selector.get("name")): shown(_usual(dict(selector, description=""), deployment))
            for selector in selectors
        },
        str(section(root.settings, "flags").get("indirect_selection", "eager")),
        shown(plain(deployment.target)),
        doubts,
        list(absent.values()),
        list(resolver.guesses.values()),
    )


def read_target(sources: Sources, folder: str | None, invocation: Invocation) -> dict[str, Any]:
    """`Project.target`, without the cost of the nodes. It is empty if the project cannot be read."""
    if folder is None:
        return {}
    try:
        root = Package(sources, folder, [])
        deployment = Deployment(root, {}, frozenset(), {}, invocation.vars, invocation.env)
        return dict(shown(plain(_target(deployment, invocation))))
    except Unreadable:
        return {}


def _usual(value: Any, deployment: Deployment) -> Any:
    """A value from YAML, rendered with the defaults that it gives. It is a hole if anything else changes it."""

    def render() -> Any:
        try:
            return plain(sandbox.evaluate(value, Context(deployment, deployment.root, {})))
        except Exception:
            return plain(hole("template"))

    return next(explore(render))[1]


def _target(deployment: Deployment, invocation: Invocation) -> dict[str, Any]:
    root, name, output = deployment.root, invocation.target, invocation.output
    if output is None:
        profiles = read_yaml(root.sources, invocation.profiles or root.file("profiles.yml"))
        chosen = root.settings.get("profile") if invocation.profile is None else invocation.profile
        profile = section(profiles, str(_usual(chosen, deployment)))
        if name is None and profile:
            name = _usual(profile.get("target", "default"), deployment)
        outputs = section(profile, "outputs")
        candidates = [section(outputs, key) for key in outputs if name is None or label_in(name) or key == name]
    else:
        candidates = [dict(output)]
    candidates = [_with_defaults(each) for each in candidates]
    target = {"name": hole("target.name") if name is None else marked(name)}
    for spellings in _TARGET_KEYS:
        values = [next((each[spelling] for spelling in spellings if spelling in each), None) for each in candidates]
        values = [_usual(value, deployment) for value in values]
        if values and values[0] is not None and values.count(values[0]) == len(values):
            target |= dict.fromkeys(spellings, marked(values[0]))
    return target


def _with_defaults(output: dict[str, Any]) -> dict[str, Any]:
    """Only DuckDB's adapter lets a profile leave out where its tables are."""
    path = str(output.get("path", ""))
    if output.get("type") != "duckdb" or not path or set(path) & set("{:"):
        return output
    return {"database": PurePosixPath(path).stem, "schema": "main"} | output


def _link(nodes: dict[str, Node], references: dict[str, list[Reference]], root: str, absent: list[Cause]) -> None:
    """Turns references into parents. Like dbt, it drops a test of something that is not there."""
    named: dict[Reference, dict[str, str]] = defaultdict(dict)
    for node in nodes.values():
        if node.kind == "source":
            named[Reference("source", node.name, node.fqn[-2])][node.package] = node.id
        elif node.kind in BUILT:
            for version in {node.version, None if node.version == node.latest_version else node.version}:
                for scope in (None, node.package):
                    named[Reference("ref", node.name, scope, version)][node.package] = node.id
    for node in list(nodes.values()):
        parents = []
        for reference in sorted(references[node.id], key=lambda reference: reference.kind != "source"):
            if found := named.get(reference):
                parents.append(found.get(root) or found.get(node.package) or next(iter(found.values())))
            elif node.kind == "test" and not label_in(reference):
                nodes.pop(node.id, None)
            else:
                reason = f"`{node.place.file}` needs a dbt model or source that is disabled or not in the repository"
                cause = (
                    absent[0] if absent else Cause(reason, node.place, "Correct its name, or commit it.", kind="absent")
                )
                node.doubts.setdefault("parents", cause)
        node.parents = tuple(dict.fromkeys(parents))
