"""dbt's rules for `--select`, `--exclude` and `--selector`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version
from pathspec import GitIgnoreSpec

from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt.nodes import Node, Project, Unreadable, listed, reach
from dagdocs.model import Place

_CRITERION = re.compile(
    r"(?P<childrens_parents>@)?(?P<parents>(?P<parents_depth>\d*)\+)?(?:(?P<method>[\w.]+):)?(?P<value>.*?)"
    r"(?P<children>\+(?P<children_depth>\d*))?",
    re.DOTALL,
)
_WILDCARD = re.compile(r"[*?\[\]]")


def _fits_fqn(node: Node, value: str) -> bool:
    return node.kind != "source" and (_fits_parts(node, node.fqn, value) or _fits_parts(node, node.fqn[1:], value))


def _fits_parts(node: Node, fqn: tuple[str, ...], value: str) -> bool:
    wanted, parts = value.split("."), ".".join(fqn).split(".")
    if node.name == value or (node.version and "_".join(fqn[-2:]) == "_".join(wanted[-2:])):
        return True
    if len(parts) < len(wanted):
        return False
    for index, part in enumerate(wanted):
        if _WILDCARD.search(part):
            return fnmatchcase(".".join(parts[index:]), ".".join(wanted[index:])) or fnmatchcase(node.name, value)
        if part != parts[index]:
            return False
    return True


@cache
def _glob(pattern: str) -> GitIgnoreSpec:
    """It matches what the pattern does, and all below that."""
    return GitIgnoreSpec.from_lines([f"/{PurePosixPath(pattern)}" if pattern.strip("./") else "*"])


def _fits_path(node: Node, value: str) -> bool:
    if _glob(value).match_file(node.path):
        return True
    return bool(
        node.properties and value.endswith((".yml", ".yaml", "*")) and PurePosixPath(node.properties).match(value)
    )


def _fits_ending(parts: Sequence[str], wanted: list[str]) -> bool:
    return len(wanted) <= len(parts) and all(map(fnmatchcase, parts[-len(wanted) :], wanted))


def _fits_source(node: Node, value: str) -> bool:
    wanted = value.split(".") if "." in value else [value, "*"]
    return node.kind == "source" and _fits_ending((node.package, *node.fqn[-2:]), wanted)


def _fits_config(node: Node, keys: list[str], value: Any) -> bool:
    found: Any = node.config
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    if keys == ["severity"] and node.kind == "test":
        return str(found or "error").lower() == str(value).lower()
    return any(
        str(each).lower() == str(value).lower() if isinstance(each, bool) else each == value for each in listed(found)
    )


def _age(node: Node) -> str:
    if node.version is None or node.latest_version is None:
        return "none"
    if node.version == node.latest_version:
        return "latest"
    try:
        return "old" if Version(node.version) < Version(node.latest_version) else "prerelease"
    except InvalidVersion:
        return "old" if node.version < node.latest_version else "prerelease"


def _test_types(node: Node) -> tuple[str, ...]:
    return ("data", "generic", "schema") if node.test else ("data", "singular")


_METHODS: dict[str, Callable[[Node, str], bool]] = {
    "fqn": _fits_fqn,
    "path": _fits_path,
    "source": _fits_source,
    "file": lambda node, value: any(
        fnmatchcase(name, value) for name in (PurePosixPath(node.path).name, PurePosixPath(node.path).stem)
    ),
    "tag": lambda node, value: any(fnmatchcase(tag, value) for tag in node.tags),
    "package": lambda node, value: fnmatchcase(node.package, value),
    "resource_type": lambda node, value: node.kind == value,
    "exposure": lambda node, value: (
        node.kind == "exposure" and _fits_ending((node.package, node.name), value.split("."))
    ),
    "group": lambda node, value: bool(node.config.get("group")) and fnmatchcase(node.config["group"], value),
    "access": lambda node, value: node.kind == "model" and node.config.get("access", "protected") == value,
    "version": lambda node, value: node.kind == "model" and _age(node) == value,
    "test_name": lambda node, value: node.test is not None and fnmatchcase(node.test, value),
    "test_type": lambda node, value: node.kind == "test" and value in _test_types(node),
}
_DEPENDS_ON = {"tag": "tags", "group": "group", "access": "access"}  # the key of `config` that a method looks at
_OF_EARLIER_RUNS = ("result", "source_status", "state")


class Selection(NamedTuple):
    nodes: list[Node]  # of every kind, in the project's order
    doubts: list[Cause]  # why other nodes may be selected, or these have other parents
    unmatched: list[str]  # the criteria of `select` that certainly match no node


class _Found(NamedTuple):
    direct: set[str]
    possible: set[str]  # these, and the tests that have only some of their parents among them


def select(
    project: Project,
    place: Place,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    selector: str | None = None,
    indirect: str | None = None,
) -> Selection:
    """`place` is where the selection is written. Raises `Unreadable` for one that cannot be followed."""
    included, excluded = (" ".join(words).split() for words in (include, exclude))
    if selector is None and not included and not excluded:
        selector = next((name for name, entry in project.selectors.items() if entry.get("default") is True), None)
    search = _Search(project, place, indirect or project.indirect_selection)
    if selector is not None:
        keys = search.defined({"method": "selector", "value": selector}).direct
    else:
        keys = search.typed(included or ["fqn:*", "source:*"]).direct
        search.is_excluding = True
        keys -= search.typed(excluded).direct
    nodes = [node for key, node in project.nodes.items() if key in keys and node.config.get("enabled", True)]
    doubts = [*project.doubts, *search.doubts]
    doubts += [node.doubts[key] for node in nodes for key in ("enabled", "parents") if key in node.doubts]
    return Selection(nodes, list(dict.fromkeys(doubts)), [] if doubts else search.unmatched)


class _Search:
    def __init__(self, project: Project, place: Place, indirect: str) -> None:
        self.project, self.nodes, self.place, self.indirect = project, project.nodes, place, indirect
        self.doubts: list[Cause] = []
        self.unmatched: list[str] = []
        self.is_excluding = False
        self._open: list[str] = []  # the named selectors that are being followed

    def typed(self, words: list[str]) -> _Found:
        """As on the command line: a space unites, and a comma intersects."""
        parts = [
            self._combined(set.intersection, [*map(self.defined, word.split(","))], self.indirect) for word in words
        ]
        return self._combined(set.union, parts, self.indirect)

    def defined(self, definition: Any) -> _Found:
        """As in `selectors.yml`."""
        if isinstance(definition, str) and (written := _CRITERION.fullmatch(definition)):
            return self._criterion(written.groupdict())
        if not isinstance(definition, dict) or not definition:
            raise self._refusal("a dbt selector is not valid", "Mend it in `selectors.yml`.")
        if operator := next((key for key in ("union", "intersection") if key in definition), None):
            parts = listed(definition[operator])
            exclusions = [part for part in parts if isinstance(part, dict) and "exclude" in part]
            found = self._combined(getattr(set, operator), [self.defined(p) for p in parts if p not in exclusions])
            return self._without(found, [each for part in exclusions for each in listed(part["exclude"])])
        if len(definition) == 1:
            definition = dict(zip(("method", "value"), *definition.items(), strict=True))
        if definition.get("method") == "selector":
            return self._named(str(definition.get("value")))
        return self._without(self._criterion(definition), listed(definition.get("exclude")))

    def _named(self, name: str) -> _Found:
        if name not in self.project.selectors or name in self._open:
            raise self._refusal(f"the dbt project defines no selector `{name}`", "Add it to `selectors.yml`.")
        self._open.append(name)
        found = self.defined(self.project.selectors[name].get("definition"))
        self._open.pop()
        return found

    def _without(self, found: _Found, exclusions: list[Any]) -> _Found:
        was_excluding, self.is_excluding = self.is_excluding, True
        parts = [found, *map(self.defined, exclusions)]
        self.is_excluding = was_excluding
        return self._combined(set.difference, parts)

    def _combined(self, operation: Callable[..., set[str]], parts: list[_Found], indirect: str = "eager") -> _Found:
        if not parts:
            return _Found(set(), set())
        direct, possible = (operation(*sets) for sets in zip(*parts, strict=True))
        if indirect in ("cautious", "buildable"):
            direct |= self._with_parents_among(possible, direct, indirect)
        return _Found(direct, possible | direct)

    def _with_parents_among(self, tests: set[str], keys: set[str], indirect: str) -> set[str]:
        if indirect == "buildable":
            keys = reach(keys, self._parents) | {key for key, node in self.nodes.items() if node.kind == "source"}
        return {test for test in tests if keys.issuperset(self.nodes[test].parents)}

    def _criterion(self, criterion: dict[str, Any]) -> _Found:
        keys = roots = self._matching(criterion.get("method"), criterion.get("value"))
        if criterion.get("childrens_parents"):
            keys = reach(reach(roots, self._children), self._parents)
        if criterion.get("parents"):
            keys = keys | reach(roots, self._parents, _depth(criterion.get("parents_depth")))
        if criterion.get("children"):
            keys = keys | reach(roots, self._children, _depth(criterion.get("children_depth")))
        if criterion.get("children") or criterion.get("childrens_parents"):
            self.doubts += self._doubts_about("parents")
        indirect = criterion.get("indirect_selection", self.indirect)
        tests = {child for key in keys for child in self._children(key) if self.nodes[child].kind == "test"}
        if indirect == "empty":
            return _Found(set(keys), set(keys))
        return _Found(
            keys | (tests if indirect == "eager" else self._with_parents_among(tests, keys, indirect)), keys | tests
        )

    def _matching(self, method: str | None, value: Any) -> set[str]:
        text = str(value)
        written = f"{method}:{text}" if method else text
        method, *keys = str(method or _usual_method(text)).split(".")
        if "{" in text:
            raise self._refusal("a dbt selection is only partly known", "Write it out.")
        if method in _OF_EARLIER_RUNS:
            raise self._refusal(f"dbt's `{method}:` depends on an earlier run", None)
        if method == "config":
            found = {key for key, node in self.nodes.items() if _fits_config(node, keys, value)}
        elif method in _METHODS:
            pattern = str(self.project.name) if written == "package:this" else text
            found = {key for key, node in self.nodes.items() if _METHODS[method](node, pattern)}
        else:
            raise self._refusal(
                f"dagdocs does not model the selector method `{method}`", "Select by name, path or tag."
            )
        self.doubts += self._doubts_about(keys[0] if keys else _DEPENDS_ON.get(method, ""))
        is_local = method in ("path", "file") or (method in ("fqn", "source") and found and not _WILDCARD.search(text))
        if not self.is_excluding:
            self.doubts += [] if is_local else self.project.absent
            self.unmatched += [] if found or text == "*" else [written]
        return found

    def _doubts_about(self, key: str) -> list[Cause]:
        return [node.doubts[key] for node in self.nodes.values() if key in node.doubts]

    def _parents(self, key: str) -> list[str]:
        return [parent for parent in self.nodes[key].parents if parent in self.nodes]

    def _children(self, key: str) -> Sequence[str]:
        return self.project.children.get(key, ())

    def _refusal(self, reason: str, remedy: str | None) -> Unreadable:
        return Unreadable(Cause(reason, self.place, remedy))


def _usual_method(value: str) -> str:
    if "/" in value:
        return "path"
    return "file" if value.lower().endswith((".sql", ".py", ".csv")) else "fqn"


def _depth(given: Any) -> int:
    return int(given) if str(given).isdecimal() else -1
