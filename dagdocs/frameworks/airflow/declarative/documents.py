"""YAML in which tags make objects, and every mapping remembers where it was written."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping
from functools import lru_cache

import yaml
from msgspec import Struct
from yaml.constructor import SafeConstructor

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.declarative.building import Config, at, imported
from dagdocs.libraries.formats.yaml import expanded_size
from dagdocs.libraries.system import disk
from dagdocs.model import Place

_STANDARD = "tag:yaml.org,2002:"
_TEXT = f"{_STANDARD}str"
_PYTHON_NAME = f"{_STANDARD}python/name:"
_COLLECTIONS = {f"{_STANDARD}{kind}" for kind in ("map", "seq", "python/dict", "python/list", "python/tuple")}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

Tags = Mapping[str, Callable[[Value], Value]]  # each is given its node's content, with a scalar as text


def read_text(vm: Machine, path: str) -> str:
    return disk.read(vm, path).decode("utf-8-sig").replace("\r\n", "\n")


def _places(vm: Machine) -> dict[int, tuple[Config, Place]]:
    """By identity. Holding each mapping keeps its identity from being used again."""
    return vm.once(_places, dict)


def place_of(vm: Machine, config: Value) -> Place:
    """Where a mapping was written, or else the current place."""
    return _places(vm).get(id(config), (None, vm.place))[1]


def placed(vm: Machine, config: Config, place: Place) -> Config:
    _places(vm)[id(config)] = config, place
    return config


class _Composed(Struct):
    root: Value
    size: int
    pickled: bytes = b""  # its value, if that follows from the text alone


@lru_cache(4096)
def _composed(text: str) -> _Composed:
    """Each trial reads the text again, and so does each file that imports its reader."""
    root = yaml.compose(text, _LOADER)
    return _Composed(root, expanded_size(root, {}) if root else 0)


class Document:
    """YAML that starts at the machine's current place. Aliases are written out."""

    is_plain = True  # no tag or hook has had a say

    def __init__(self, vm: Machine, tags: Tags) -> None:
        self.vm = vm
        self.tags = tags
        self.start = vm.place
        self._constructor = SafeConstructor()

    def load(self, text: str) -> Value:
        try:
            composed = _composed(text)
            self.vm.charge(composed.size)
            if self.is_plain and composed.pickled:
                return pickle.loads(composed.pickled)
            with at(self.vm, self.start):
                value = composed.root and self._value(composed.root, composed.root)
            if self.is_plain:
                composed.pickled = pickle.dumps(value)
            return value
        except yaml.MarkedYAMLError as error:
            mark: Value = error.problem_mark
            with at(self.vm, Place(self.start.file, self.start.line + mark.line)):
                raise self.vm.error(ValueError, f"`{self.start.file}` is not valid YAML") from None

    def string(self, text: str) -> Value:
        return text

    def mapping(self, config: Config) -> Value:
        return config

    def _value(self, node: yaml.Node, heading: yaml.Node) -> Value:
        if node.tag == _TEXT:
            return self.string(node.value)
        if isinstance(node, yaml.ScalarNode) and node.tag in SafeConstructor.yaml_constructors:
            return self._constructor.construct_object(node)
        frame = self.vm.frame
        outer, frame.line = frame.line, self.start.line + heading.start_mark.line
        value = self._tagged(node.tag, self._content(node))
        frame.line = outer
        return value

    def _tagged(self, tag: str, content: Value) -> Value:
        if tag in _COLLECTIONS:
            return self.mapping(content) if isinstance(content, dict) else content
        self.is_plain = False
        if tag.startswith(_PYTHON_NAME):
            return imported(self.vm, tag.removeprefix(_PYTHON_NAME))
        if tag in self.tags:
            return self.tags[tag](content)
        return self.vm.unknown(f"dagdocs does not model the YAML tag `{tag[:40]}`")

    def _content(self, node: yaml.Node) -> Value:
        if isinstance(node, yaml.MappingNode):
            self._constructor.flatten_mapping(node)
            return {self._value(key, key): self._value(value, key) for key, value in node.value}
        return [self._value(item, item) for item in node.value] if isinstance(node, yaml.SequenceNode) else node.value
