"""Renders one node in every way that its unknowns allow, and keeps what the ways agree on."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import jinja2
from msgspec.structs import replace

from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt import sandbox
from dagdocs.extract.dbt.context import HOOKS, Context, Deployment, Reference, Refused, merge
from dagdocs.extract.dbt.holes import Question, explore, hole, label_in, plain, shown
from dagdocs.extract.dbt.nodes import BUILT, Node, Relation, reach
from dagdocs.extract.dbt.packages import Package, section
from dagdocs.model import Place
from dagdocs.sources import digest

Facts = dict[str, Any]  # a node's configuration, with its "parents" and the parts of its relation
Body = Callable[[Context], object]

_WORD = re.compile(r"\b(?!(?:ref|source)\b(?!\s*\())\w+")  # any, but `ref` and `source` only where they are called
_PARTS = ("relation.database", "relation.schema", "relation.name")
_DISABLED: Facts = {"enabled": False}
_SHAPING = ("enabled", "parents", "tags")
_MATERIALIZED = {"model": "view", "seed": "seed", "snapshot": "snapshot", "test": "test", "analysis": "view"}


def cause_of(label: str, place: Place) -> Cause:
    kind, _, name = label.partition(".")
    if kind in ("env", "variables"):
        reason = f"the {'environment variable' if kind == 'env' else 'Variable'} `{name}` is not declared"
        remedy = f"Declare `{name}` under `{kind}` in the settings."
        return Cause(reason, place, remedy, label, kind="env" if kind == "env" else "variables")
    if kind == "given":
        return Cause("a value that is handed to dbt is not known", place, "Write it out in the code.", kind="runtime")
    if kind == "target":
        return Cause(
            f"dbt's `{label}` is not known", place, "Name the target, and commit `profiles.yml`.", kind="runtime"
        )
    if kind == "var":
        return Cause(f"the dbt variable `{name}` is not known", place, "Give its value in the code.", kind="runtime")
    return Cause(f"dagdocs does not know what dbt's `{label}` gives", place)


class Resolver:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.references: dict[str, list[Reference]] = {}  # of each node
        self.guesses: dict[str, Cause] = {}

    def resolve(self, node: Node, package: Package, configs: Iterable[Any], body: Body | None = None) -> Node | None:
        """Completes a node from the `configs` of its YAML and from its body. None if it is disabled."""
        ways, doubts = self._ways(node, lambda context: self._facts(context, node, list(configs), body), package)
        usual = ways[0][1]
        facts = dict(usual)
        for affirmed, other in ways[1:]:
            guessed = [question for question in affirmed if question.has_default]
            if usual == _DISABLED and other != _DISABLED and not guessed:  # the first way in which the node exists
                doubts.setdefault("enabled", cause_of(affirmed[0].label, node.place))
                usual, facts = other, dict(other)
            keys = ["enabled"] if _DISABLED in (usual, other) else usual.keys() | other.keys()
            for key in (key for key in keys if usual.get(key) != other.get(key)):
                if not guessed:
                    doubts.setdefault(key, cause_of(affirmed[0].label, node.place))
                    facts[key] = _either(key, facts.get(key), other.get(key))
                elif key in _SHAPING and key not in doubts:
                    self.guesses.setdefault(guessed[0].label, cause_of(guessed[0].label, node.place))
        for key, value in facts.items():
            if label := label_in(value):
                doubts.setdefault(key, cause_of(label, node.place))
        if facts == _DISABLED:
            return None
        self.references[node.id] = facts.pop("parents", [])
        parts = [shown(facts.pop(part, None)) for part in _PARTS]
        macros = facts.pop("macros", [])
        return replace(
            node,
            config=shown(facts),
            tags=tuple(dict.fromkeys(map(str, shown([*node.tags, *facts.get("tags", ())])))),
            relation=Relation(*parts) if parts[-1] and facts.get("materialized") != "ephemeral" else None,
            checksum=digest(ascii((node.checksum, sorted(facts.items(), key=str), parts, macros)).encode()),
            doubts={key.partition(".")[0]: cause for key, cause in doubts.items() if key != "macros"},
        )

    def _ways(
        self, node: Node, render: Callable[[Context], Facts], package: Package
    ) -> tuple[list[tuple[tuple[Question, ...], Facts]], dict[str, Cause]]:
        """A way that ends in an error counts only if all do: a deployment that took it would not parse."""
        model = {"name": node.name, "unique_id": node.id, "fqn": list(node.fqn), "package_name": node.package}
        model |= {"resource_type": node.kind, "original_file_path": node.path}
        doubts: dict[str, Cause] = {}
        seen: list[Reference] = []

        def attempt() -> Facts | None:
            context = Context(self.deployment, package, model)
            try:
                return render(context)
            except Refused:
                return None
            except Exception as error:
                doubts.setdefault("parents", _failure(error, node.place))
                return None
            finally:
                seen.extend(context.references)
                for name in context.unseen[:1]:
                    reason = f"a macro of the dbt package `{name}` is not in the repository"
                    doubts.setdefault(
                        "parents", Cause(reason, node.place, self.deployment.root.how_to_install, kind="absent")
                    )

        ways = []
        try:
            for affirmed, facts in explore(attempt):
                ways += [] if facts is None else [(affirmed, facts)]
        except Limit as limit:
            reason = f"dagdocs stopped rendering `{node.place.file}`, because {limit}"
            doubts.setdefault("parents", Cause(reason, node.place, kind="limit"))
        if not ways:
            doubts.setdefault("parents", _failure(Refused(), node.place))
            doubts |= dict.fromkeys(("tags", "relation", "materialized"), doubts["parents"])
            unknown = [plain(hole("database")), plain(hole("schema")), node.name] if node.kind in BUILT else []
            ways = [((), {"parents": list(dict.fromkeys(seen)), **dict(zip(_PARTS, unknown, strict=False))})]
        return ways, doubts

    def _facts(self, context: Context, node: Node, configs: list[Any], body: Body | None) -> Facts:
        if body:
            body(context)
        root, package = self.deployment.root, context.package
        config = {"materialized": _MATERIALIZED[node.kind]} if node.kind in _MATERIALIZED else {}
        for level in (*package.configs(node.kind, node.fqn), *configs):
            merge(config, _rendered(level, context))
        merge(config, context.config.given)
        for level in root.configs(node.kind, node.fqn) if package is not root else ():
            merge(config, _rendered(level, context))
        if config.get("enabled", True) in (False, "False", "false"):
            return _DISABLED
        for hook in (hook for key in HOOKS for hook in config.get(key, ())):
            if self._may_refer(str(hook)):
                sandbox.evaluate(hook, context)
        facts: Facts = plain(config)
        facts["enabled"] = True
        facts |= zip(_PARTS, plain(self._relation(context, node, config)), strict=False)
        facts["parents"] = list(dict.fromkeys(context.references))
        facts["macros"] = list(context.macros)
        return facts

    def _may_refer(self, hook: str) -> bool:
        """Whether a hook may add a parent. Many cannot, and branch on so many unknowns that they are best skipped."""
        names = reach(_WORD.findall(hook), lambda name: self._mentions.get(name, ()))
        return not names.isdisjoint({"ref", "source", *self.deployment.absent})

    @cached_property
    def _mentions(self) -> dict[str, set[str]]:
        """The words in each macro and variable, by each name that may lead to it."""
        mentions = defaultdict(set)
        given = self.deployment.vars
        variables = [given if isinstance(given, dict) else {}]
        for package in self.deployment.packages.values():
            own = section(package.settings, "vars")
            variables += [own, *(section(own, name) for name in self.deployment.packages)]
            for name, text in package.macros.items():
                for alias in (name, name.partition("__")[2]):
                    mentions[alias].update(_WORD.findall(text))
        for name, value in (item for values in variables for item in values.items()):
            mentions[name].update(_WORD.findall(str(value)))
        return mentions

    def _relation(self, context: Context, node: Node, config: dict[str, Any]) -> list[Any]:
        target = context["target"]
        if node.kind == "source":
            return [config.get("database", target["database"]), config.get("schema"), config.get("identifier")]
        if node.kind not in BUILT:
            return []
        database, schema, alias = (config.get(key) for key in ("database", "schema", "alias"))
        own_name = node.name if node.version is None else f"{node.name}_v{node.version.replace('.', '_')}"
        usual = {
            "database": target["database"] if database is None else database,
            "schema": target["schema"] if schema is None else f"{target['schema']}_{str(schema).strip()}",
            "alias": own_name if alias is None else alias,
        }
        described: dict[str, Any] = {
            "name": node.name,
            "fqn": list(node.fqn),
            "resource_type": node.kind,
            "config": config,
        }
        described |= {"package_name": node.package, "version": node.version, "tags": config.get("tags", [])}
        described |= {"path": node.path.partition("/")[2], "original_file_path": node.path, "unique_id": node.id}
        for part in usual:
            name = f"generate_{part}_name"
            if macro := context.macro(name) or context.dispatched(name, self.deployment.root):
                try:
                    usual[part] = macro(config.get(part), described)
                except Exception:  # a name is not worth the node's edges
                    usual[part] = hole(part)
            if node.kind == "snapshot":
                usual[part] = config.get(f"target_{part}", usual[part])
        return [None if part is None else str(part).strip() for part in usual.values()]


def _rendered(level: dict[str, Any], context: Context) -> dict[str, Any]:
    """Hooks are rendered later, when the node runs."""
    return {
        key: value if str(key).replace("-", "_") in HOOKS else sandbox.evaluate(value, context)
        for key, value in level.items()
    }


def _either(key: str, first: Any, second: Any) -> Any:
    """What stands for two values of a fact: a node has all that it may have."""
    if key in ("parents", "tags", "macros"):
        return list(dict.fromkeys([*(first or ()), *(second or ())]))
    if key in _PARTS:
        return plain(hole(key.partition(".")[2]))
    return True if key == "enabled" else first


def _failure(error: Exception, place: Place) -> Cause:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return Cause(f"`{place.file}`, or a macro that it calls, is not valid Jinja", place, "Mend it.", kind="mistake")
    return Cause(f"dagdocs cannot render `{place.file}`", place)
