"""dag-factory's YAML, and the defaults that apply to each DAG in it."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property, reduce
from pathlib import PurePosixPath

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.assets import Condition
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    at,
    imported,
    known,
    mapping,
    pinned,
    pinned_before,
    sequence,
    start_of,
    without,
)
from dagdocs.frameworks.airflow.declarative.documents import Document, place_of, placed, read_text
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.environment import getenv

PACKAGE = "dag-factory"
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)
_NOT_DAGS = frozenset({"default", "task_groups"})


class _Yaml(Document):
    """With environment variables expanded, `__type__` objects made and expressions joined."""

    is_plain = False

    def __init__(self, vm: Machine) -> None:
        super().__init__(vm, {"!join": self._join, "!and": self._all, "!or": self._any})
        self._texts: dict[str, Value] = {}  # so that an id with a hole is the same wherever it stands

    def load(self, text: str) -> Value:
        return super().load(_VARIABLE.sub(self._declared, text))

    def _declared(self, match: re.Match[str]) -> str:
        value = getenv(self.vm, match[1] or match[2])
        return value if isinstance(value, str) else match[0]

    def string(self, text: str) -> Value:
        """An undeclared name in capitals is a hole. Any other is taken to be a shell's own, which stays."""
        if "$" in text and text not in self._texts:
            pieces, end = [], 0
            for match in _VARIABLE.finditer(text):
                if (name := match[1] or match[2]).isupper():
                    pieces += [text[end : match.start()], to_text(self.vm, getenv(self.vm, name))]
                    end = match.end()
            self._texts[text] = concatenate(self.vm, [*pieces, text[end:]])
        return self._texts.get(text, text)

    def mapping(self, config: Config) -> Value:
        placed(self.vm, config, self.vm.place)
        if "__type__" in config:
            if known(config["__type__"]) == "builtins.list" and "items" in config:
                return config["items"]
            arguments = without(config, frozenset({"__type__", "__args__"}))
            return call(self.vm, imported(self.vm, config["__type__"]), config.get("__args__") or (), arguments)
        combiners = {"__and__": self._all, "__or__": self._any, "__join__": self._join}
        return next((combine(config[key]) for key, combine in combiners.items() if key in config), config)

    def _join(self, items: list[Value]) -> Value:
        return concatenate(self.vm, [to_text(self.vm, item) for item in items])

    def _all(self, items: list[Value]) -> Value:
        return self._condition("all", " & ", items)

    def _any(self, items: list[Value]) -> Value:
        return self._condition("any", " | ", items)

    def _condition(self, needs: str, sign: str, items: list[Value]) -> Value:
        if any(isinstance(item, Condition) for item in items):
            return Condition.of(self.vm, needs, items)
        pieces = [piece for item in items for piece in (f"){sign}(", item)]
        return self._join(["((", *pieces[1:], "))"])  # as in `((a) & (b))`


def read(vm: Machine, path: str) -> Config:
    text = read_text(vm, path)
    with at(vm, start_of(vm, path)):
        return mapping(vm, _Yaml(vm).load(text), f"`{vm.place.file}`")


def merged(vm: Machine, config: Config, defaults: Config) -> Config:
    """Mappings are merged at every depth."""
    result = config | {name: value for name, value in defaults.items() if name not in config}
    for name, value in config.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            result[name] = merged(vm, value, defaults[name])
    return placed(vm, result, place_of(vm, config))


class Source:
    """A file or dict of DAGs."""

    def __init__(self, vm: Machine, path: Value, config: Value, options: Config) -> None:
        self.vm, self._path, self._given = vm, path, config
        self._defaults = options.get("defaults_config_dict", options.get("default_args_config_dict"))
        self._defaults_folder = options.get("defaults_config_path", options.get("default_args_config_path"))
        self.is_old = pinned_before(vm, PACKAGE, 1) or "default_args_config_path" in options

    @cached_property
    def config(self) -> Value:
        if self._path is None:
            return known(self._given)
        if not posixpath.isabs(path := disk.path_text(self.vm, self._path)):
            raise self.vm.error(ValueError, "dag-factory needs an absolute `config_filepath`")
        return read(self.vm, path)

    def dags(self) -> Config:
        return without(mapping(self.vm, self.config, "dag-factory's configuration"), _NOT_DAGS)

    def settings(self, config: Value) -> Config:
        """A DAG's settings. Its own win over those of `defaults.yml` files, and those over the `default` block."""
        vm = self.vm
        block = mapping(vm, self.config.get("default"), "`default`")
        block["default_args"] = _default_args(vm, self._shared) | _default_args(vm, block)
        shared = {} if self.is_old else without(self._shared, frozenset({"default_args"}))
        return merged(vm, shared | mapping(vm, config, "a DAG's configuration"), block)

    @cached_property
    def _shared(self) -> Config:
        vm = self.vm
        if given := mapping(vm, self._defaults, "the defaults"):
            return given
        names = ("defaults.yml",) if self.is_old else ("defaults.yml", "defaults.yaml")
        folders = (folder for folder in self._folders() if disk.look_up(vm, folder) == "folder")
        found = ([f"{folder}/{name}" for name in names if name in disk.names(vm, folder)] for folder in folders)
        return reduce(self._below, (read(vm, paths[0]) for paths in found if paths), {})

    def _below(self, outer: Config, inner: Config) -> Config:
        vm = self.vm
        tags = [tag for config in (outer, inner) for tag in sequence(vm, config.get("tags"), "`tags`")]
        both = {"default_args": _default_args(vm, outer) | _default_args(vm, inner)}
        return outer | inner | both | ({"tags": list(dict.fromkeys(tags))} if tags else {})

    def _folders(self) -> list[str]:
        """The folders that may hold defaults, the outermost first."""
        vm, files = self.vm, self.vm.files
        if pinned_before(vm, PACKAGE, 0, 22):
            return []
        top = files.folder
        if self._defaults_folder is not None:
            top = files.locate(vm, disk.path_text(vm, self._defaults_folder))
        if self.is_old or self._path is None:
            return [files.absolute(top)]
        parents = list(PurePosixPath(files.absolute(files.locate(vm, disk.path_text(vm, self._path)))).parents)
        outermost = PurePosixPath(files.absolute(top))
        inner = parents[: parents.index(outermost)] if outermost in parents else parents[:1]
        return [str(folder) for folder in (outermost, *reversed(inner))]

    def infer_release(self) -> None:
        """Without a pin, `schedule_interval` shows a release before 1.0, which is the first to refuse it."""
        blocks = (block for block in self.config.values() if isinstance(block, dict))
        if pinned(self.vm, PACKAGE) is None and any("schedule_interval" in block for block in blocks):
            self.is_old = True
            self.vm.assume("dag-factory is not pinned, and `schedule_interval` is taken to mean a release before 1.0.")


def _default_args(vm: Machine, config: Config) -> Config:
    return mapping(vm, config.get("default_args"), "`default_args`")
