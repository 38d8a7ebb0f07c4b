"""The files of a dbt project and of the packages that it depends on."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import yaml
from pathspec import GitIgnoreSpec

from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.values import Cause
from dagdocs.extract.dbt.nodes import Unreadable, listed
from dagdocs.libraries.formats.yaml import expanded_size
from dagdocs.model import Place
from dagdocs.sources import Sources, text_of

PROJECT_FILE = "dbt_project.yml"
# These have no models, and what they offer to models and tests calls neither `ref` nor `source`.
MACROS_ONLY = frozenset({"audit_helper", "codegen", "dbt_date", "dbt_expectations", "dbt_external_tables", "dbt_utils"})

_FOLDERS = {
    "model": "models",
    "seed": "seeds",
    "snapshot": "snapshots",
    "analysis": "analyses",
    "test": "tests",
    "macro": "macros",
}
_FORMER_KEYS = {"model": "source-paths", "seed": "data-paths"}
_COMMENT = r"\{#.*?#\}"


class Entry(dict[Any, Any]):
    """A mapping of a YAML file."""

    line = 1


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_entry(self, node: yaml.MappingNode) -> Entry:
        entry = Entry(self.construct_mapping(node, deep=True))
        entry.line = node.start_mark.line + 1
        return entry


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_entry)


def parse_yaml(text: str, file: str) -> Entry:
    loader = _Loader(text)
    try:
        root = loader.get_single_node()
        if root and "*" in text:
            expanded_size(root, {})
        document = root and loader.construct_document(root)
    except (yaml.YAMLError, ValueError, Limit) as error:
        mark = getattr(error, "problem_mark", None)
        place = Place(file, mark.line + 1 if mark else 1)
        raise Unreadable(
            Cause(f"`{file}` is not valid YAML", place, "Mend it: dbt refuses it too.", kind="mistake")
        ) from None
    finally:
        loader.dispose()
    return document if isinstance(document, Entry) else Entry()


def read_yaml(sources: Sources, file: str) -> Entry:
    """A file that is not there counts as empty."""
    return parse_yaml(text_of(sources.read(file) or b""), file)


def entries(holder: Any, key: str) -> list[Entry]:
    return [entry for entry in listed(holder.get(key)) if isinstance(entry, Entry)]


def section(holder: Any, key: str) -> dict[Any, Any]:
    found = holder.get(key)
    return found if isinstance(found, dict) else {}


def joined(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


class Block(NamedTuple):
    """A macro, generic test or snapshot."""

    keyword: str
    name: str
    rest: str  # from after its name to its closing tag
    line: int


def blocks(text: str, keywords: str) -> Iterator[Block]:
    opening = rf"\{{%[-+]?\s*({keywords})\s+(\w+)"
    closing = r"\{%[-+]?\s*end\1\s*[-+]?%\}"
    line, counted = 1, 0
    for found in re.finditer(rf"{_COMMENT}|{opening}((?:{_COMMENT}|.)*?){closing}", text, re.DOTALL):
        if found[1]:
            line, counted = line + text.count("\n", counted, found.start()), found.start()
            yield Block(found[1], found[2], found[3], line)


class File(NamedTuple):
    path: str  # within the package
    folders: tuple[str, ...]  # below the one that was searched
    stem: str


class Package:
    def __init__(self, sources: Sources, folder: str, doubts: list[Cause], obeys_ignore_file: bool = True) -> None:
        """Files that cannot be read are added to `doubts`."""
        self.sources, self.folder, self.doubts = sources, folder, doubts
        self.place = Place(self.file(PROJECT_FILE), 1)
        self.settings = read_yaml(sources, self.place.file)
        if not isinstance(self.settings.get("name"), str):
            raise Unreadable(Cause(f"`{self.place.file}` names no dbt project", self.place, "Give it a `name`."))
        self.name: str = self.settings["name"]
        self._ignored = GitIgnoreSpec.from_lines(self.text(".dbtignore").splitlines() if obeys_ignore_file else ())

    def file(self, path: str) -> str:
        """The repository's name for a path within the package."""
        return joined(self.folder, path)

    def text(self, path: str) -> str:
        return text_of(self.sources.read(self.file(path)) or b"")

    def yaml(self, path: str) -> Entry:
        try:
            return read_yaml(self.sources, self.file(path))
        except Unreadable as error:
            self.doubts.append(error.cause)
            return Entry()

    def files(self, kind: str, *endings: str) -> Iterator[File]:
        for top, paths in self._paths[kind].items():
            for path in (path for path in paths if path.endswith(endings)):
                *folders, name = path.split("/")
                yield File(joined(top, path), tuple(folders), posixpath.splitext(name)[0])

    @cached_property
    def _paths(self) -> dict[str, dict[str, list[str]]]:
        paths = {}
        for kind, usual in _FOLDERS.items():
            given = self.settings.get(f"{kind}-paths", self.settings.get(_FORMER_KEYS.get(kind), usual))
            if "{{" in str(given):
                reason = f"`{kind}-paths` is a template"
                self.doubts.append(Cause(reason, self.place, "Write the folders out."))
            paths[kind] = {joined(str(top)): list(self.walk(joined(str(top)))) for top in listed(given)}
        return paths

    def walk(self, top: str, below: str = "") -> Iterator[str]:
        for name in self.sources.names(self.file(joined(top, below))) or ():
            path = f"{below}/{name}" if below else name
            file = self.file(joined(top, path))
            if name[0] in ".#~" or self._ignored.match_file(joined(top, path)):
                continue
            kind = self.sources.kind(file)
            if kind == "folder":
                yield from self.walk(top, path)
            elif kind == "file":
                yield path
            elif name.endswith((".sql", ".py", ".csv", ".yml", ".yaml")) or "." not in name:
                reason = f"`{file}` is not read, because {self.sources.withheld(file) or 'it leads nowhere'}"
                self.doubts.append(Cause(reason, self.place, "Commit it, or set `read_ignored`.", kind="withheld"))

    @cached_property
    def macros(self) -> dict[str, str]:
        """The text of each, by name, as the definition of a macro called `macro`."""
        generic = (file for file in self.files("test", ".sql") if file.folders[:1] == ("generic",))
        return {
            f"test_{block.name}"
            if block.keyword == "test"
            else block.name: f"{{% macro macro{block.rest}{{% endmacro %}}"
            for file in (*self.files("macro", ".sql"), *generic)
            for block in blocks(self.text(file.path), "macro|test")
        }

    @cached_property
    def adapters_by_macro(self) -> dict[str, list[str]]:
        """For `postgres__load`, `postgres` is listed under `load`."""
        found: dict[str, list[str]] = {}
        for name in self.macros:
            for start in range(len(name)):
                if name.startswith("__", start):
                    found.setdefault(name[start + 2 :], []).append(name[:start])
        return found

    @cached_property
    def properties(self) -> dict[str, Entry]:
        """Its YAML files, by path."""
        return {file.path: self.yaml(file.path) for file in self.property_files}

    @property
    def property_files(self) -> list[File]:
        return list({file.path: file for kind in _FOLDERS for file in self.files(kind, ".yml", ".yaml")}.values())

    @property
    def installed_in(self) -> str:
        return self.file(str(self.settings.get("packages-install-path", "dbt_packages")))

    @property
    def how_to_install(self) -> str:
        return f"Run `dbt deps` before dagdocs, and add `{self.installed_in}` to `read_ignored`."

    def configs(self, kind: str, fqn: tuple[str, ...]) -> Iterator[dict[str, Any]]:
        """What `dbt_project.yml` sets for a node: for all, then for each folder down to it."""
        key = {"analysis": "analyses"}.get(kind, f"{kind}s")
        level = section(self.settings, f"data_{key}") or section(self.settings, key)
        for name in (*fqn, ""):
            settings = ((str(key), value) for key, value in level.items())
            yield {key.lstrip("+ "): value for key, value in settings if key[:1] == "+" or not isinstance(value, dict)}
            if not (level := section(level, name)):
                return


def dependencies(root: Package) -> tuple[dict[str, Package], dict[str, Cause]]:
    """The packages whose files are in the repository, the project among them, and the others. Both by name."""
    sources, found, absent = root.sources, {root.name: root}, {}
    waiting = [joined(root.installed_in, name) for name in sources.names(root.installed_in) or ()]
    waiting.append(root.folder)
    for folder in waiting:
        if sources.kind(joined(folder, PROJECT_FILE)) != "file":
            continue
        package = root if folder == root.folder else Package(sources, folder, root.doubts)
        found.setdefault(package.name, package)
        for file in ("packages.yml", "dependencies.yml"):
            for entry in entries(package.yaml(file), "packages"):
                local = joined(folder, str(entry["local"])) if "local" in entry else None
                if local is not None and sources.kind(joined(local, PROJECT_FILE)):
                    waiting += [] if local in waiting else [local]
                else:
                    absent[_package_name(entry)] = Place(package.file(file), entry.line)
    return found, {
        name: Cause(f"the dbt package `{name}` is not in the repository", place, root.how_to_install, kind="absent")
        for name, place in absent.items()
        if not {name, name.removeprefix("dbt_"), f"dbt_{name}"} & found.keys()
    }


def _package_name(entry: Entry) -> str:
    """The last part of its address, which alone is sure to hold no token."""
    address = next(
        (str(entry[key]) for key in ("name", "subdirectory", "package", "git", "private", "local") if key in entry), ""
    )
    name = re.split(r"[?#]", address)[0].rstrip("/").rpartition("/")[2].removesuffix(".git").replace("-", "_")
    if name.removeprefix("dbt_") in MACROS_ONLY:
        return name.removeprefix("dbt_")
    return name if name.isidentifier() else "unnamed"
