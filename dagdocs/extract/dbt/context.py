"""What dbt's templates can name while a project is parsed, and what they reveal: refs, sources and configuration."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from textwrap import indent
from typing import Any, NamedTuple

from dagdocs.extract.dbt import sandbox
from dagdocs.extract.dbt.holes import Hole, Question, ask, hole, label_in, plain
from dagdocs.extract.dbt.nodes import listed
from dagdocs.extract.dbt.packages import MACROS_ONLY, Package, parse_yaml, section

HOOKS = ("pre_hook", "post_hook")
_ALIASES = {
    "pre-hook": "pre_hook",
    "post-hook": "post_hook",
    "project": "database",
    "catalog": "database",
    "dataset": "schema",
    "target_project": "target_database",
    "target_dataset": "target_schema",
}
_DBT_NAMESPACES = frozenset({"api", "dbt", "flags", "graph", "modules"})
_NO_DEFAULT: Any = object()


class Refused(Exception):
    """A template raised an error on purpose."""


class _Return(Exception):
    pass


class Reference(NamedTuple):
    kind: str  # "ref" or "source"
    name: str
    scope: str | None = None  # a ref's package, or the source that holds a table
    version: str | None = None


class Deployment(NamedTuple):
    """What is the same for every node."""

    root: Package
    packages: dict[str, Package]
    absent: frozenset[str]
    target: dict[str, Any]
    vars: Mapping[str, Any] | Hole
    env: Mapping[str, Any]


def merge(config: dict[str, Any], more: Mapping[str, Any]) -> None:
    for key, value in more.items():
        key = _ALIASES.get(key, key)
        if key == "tags" or key in HOOKS:
            config[key] = [*config.get(key, ()), *listed(value)]
        elif key == "meta" and isinstance(value, dict):
            config[key] = section(config, key) | value
        else:
            config[key] = value


class _Namespace:
    """An object that has every attribute."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find(name)


class _Config:
    def __init__(self) -> None:
        self.given: dict[str, Any] = {}

    def __call__(self, *mappings: dict[str, Any], **settings: Any) -> str:
        for mapping in (*mappings, settings):
            merge(self.given, mapping)
        return ""

    def get(self, *args: Any, **kwargs: Any) -> str:
        """Nothing is configured yet while dbt parses."""
        return ""

    require = meta_get = meta_require = set = get


def _return(value: Any) -> None:
    raise _Return(value)


def _refuse(*args: Any, **kwargs: Any) -> None:
    raise Refused


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None


def _of_known(function: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda value, *args, **kwargs: hole(label) if (label := label_in(value)) else function(value)


# As they are while dbt parses, when it has no connection.
_CONSTANTS = {
    **sandbox.GLOBALS,
    "execute": False,
    "is_incremental": lambda: False,
    "run_query": _nothing,
    "load_result": _nothing,
    "load_relation": _nothing,
    "log": lambda *args, **kwargs: "",
    "print": lambda *args: "",
    "return": _return,
    "exceptions": _Namespace(lambda name: _nothing if name == "warn" else _refuse),
    "fromjson": _of_known(json.loads),
    "tojson": _of_known(json.dumps),
    "fromyaml": _of_known(lambda text: parse_yaml(f"value:\n{indent(text, ' ')}", "")["value"]),
    "set": _of_known(lambda items: list(dict.fromkeys(items))),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
}


class Context(Mapping[str, Any]):
    """One rendering of one node. A name that nothing here defines is one of dbt's own macros, which need no node."""

    def __init__(self, deployment: Deployment, package: Package, model: dict[str, Any]) -> None:
        self.deployment, self.package = deployment, package
        self.references: list[Reference] = []
        self.config = _Config()
        self.macros: dict[str, None] = {}  # the text of each that was called
        self.unseen: list[str] = []  # the absent packages whose macros were called
        self._builtins = {"ref": self.ref, "source": self.source, "config": self.config}
        self._own = self._builtins | {
            "var": self.var,
            "env_var": self.env_var,
            "builtins": self._builtins,
            "context": _Namespace(self.__getitem__),
            "adapter": _Namespace(lambda name: self._dispatch if name == "dispatch" else hole(f"adapter.{name}")),
            "target": _Namespace(lambda name: deployment.target.get(name, hole(f"target.{name}"))),
            "model": _Namespace(lambda name: model.get(name, hole(f"model.{name}"))),
            "this": _Namespace(lambda name: hole(f"this.{name}")),
            "project_name": deployment.root.name,
            "render": partial(sandbox.render, names=self),
        }

    def __getitem__(self, name: str) -> Any:
        if macro := self.macro(name):
            return macro
        if name in self._own:
            return self._own[name]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if package := self.deployment.packages.get(name):
            return _Namespace(lambda member: self.macro(member, package) or hole(f"{name}.{member}"))
        if self.deployment.absent and name not in MACROS_ONLY and name not in _DBT_NAMESPACES:
            return _Absent(name, self.unseen)
        return hole(name)

    def __contains__(self, name: object) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)

    def macro(self, name: str, *packages: Package) -> Callable[..., Any] | None:
        for package in packages or (self.package, self.deployment.root):
            if name in package.macros:
                return partial(self._call, package.macros[name])
        return None

    def _call(self, text: str, /, *args: Any, **kwargs: Any) -> Any:
        self.macros[text] = None
        try:
            return sandbox.macro(text, self)(*args, **kwargs)
        except _Return as returned:
            return returned.args[0]

    def _dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Any:
        if macro := self.dispatched(macro_name, self.deployment.packages.get(macro_namespace or "", self.package)):
            return macro
        return self[macro_namespace][macro_name] if macro_namespace in self.deployment.absent else hole(macro_name)

    def dispatched(self, macro_name: str, home: Package) -> Callable[..., Any] | None:
        """The version of a macro for the target's adapter."""
        adapter = self.deployment.target.get("type", hole("target.type"))
        for package in (self.deployment.root, home):
            prefixes = package.adapters_by_macro.get(macro_name, ())
            prefix = next((each for each in prefixes if each != "default" and adapter == each), "default")
            if macro := self.macro(f"{prefix}__{macro_name}", package):
                return macro
        return None

    def ref(self, *names: Any, v: Any = None, version: Any = None) -> Hole:
        *package, name = plain(names)
        version = v if version is None else version
        self.references.append(Reference("ref", name, package[0] if package else None, _text(version)))
        return hole("relation")

    def source(self, source_name: Any, table_name: Any) -> Hole:
        self.references.append(Reference("source", _text(table_name) or "", _text(source_name)))
        return hole("relation")

    def var(self, name: str, default: Any = None) -> Any:
        given, root = self.deployment.vars, section(self.deployment.root.settings, "vars")
        if isinstance(name, Hole):
            return name
        if isinstance(given, Hole):
            if ask(Question(f"var.{name}", "is given", has_default=True)):
                return hole(f"var.{name}")
            given = {}
        own = section(self.package.settings, "vars")
        for values in (given, section(root, self.package.name), root, section(own, self.package.name), own):
            if name in values:
                value = values[name]
                return sandbox.render(value, self) if type(value) is str and "{" in value else deepcopy(value)
        return default

    def env_var(self, name: str, default: Any = _NO_DEFAULT) -> Any:
        if name in self.deployment.env:
            return self.deployment.env[name]
        if default is _NO_DEFAULT or ask(Question(f"env.{name}", "is set", has_default=True)):
            return hole(f"env.{name}")
        return default


class _Absent(Hole):
    """A name that may be an absent package's. It is one if a member of it is taken."""

    _unseen: list[str]
    _name: str

    def __new__(cls, name: str, unseen: list[str]) -> _Absent:
        self = str.__new__(cls, hole(name))
        self._steps, self._name, self._unseen = "", name, unseen
        return self

    def derived(self, step: object) -> Hole:
        if isinstance(step, str):
            self._unseen.append(self._name)
        return super().derived(step)


def _text(value: Any) -> str | None:
    return None if value is None else plain(str(value))
