"""The DAG, groups and tasks of a gusty folder."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.dag_demands import dag_keywords
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import DefaultsApplied
from dagdocs.frameworks.airflow.authoring.signatures import base_signature, traits_of
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    at,
    imported,
    known,
    mapping,
    member_of_file,
    only,
    pinned_before,
    placeholder,
    sequence,
    start_of,
    step,
    without,
)
from dagdocs.frameworks.airflow.declarative.gusty.specs import Specs
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.environment import getenv
from dagdocs.model import Place

_METADATA = "METADATA.yml"
_GROUP_PARAMETERS = frozenset("default_args group_display_name group_id prefix_group_id tooltip".split())
_GUSTY_KEYS = frozenset(
    """
    dependencies external_dependencies extra_callables file_path multi_task_spec operator python_callable_partials
    """.split()
)
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Made(NamedTuple):
    node: Value
    spec: Config
    place: Place


@dataclass
class Level:
    """A folder."""

    path: str
    place: Place
    metadata: Config
    group: Group | None = None
    tasks: dict[str, Made] = field(default_factory=dict)
    children: dict[str, Level] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def walk(self) -> Iterator[Level]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def qualified(self, name: str) -> str:
        """The id that gusty gives a task of this folder."""
        if self.group and self.metadata.get("suffix_group_id"):
            return f"{name}_{self.name}"
        return f"{self.name}_{name}" if self.group and self.group.prefixes else name


class Builder:
    dag: Dag

    def __init__(self, vm: Machine, options: Config) -> None:
        self.vm = vm
        self.options = options
        self.specs = Specs(vm, options)

    def build(self, folder: str) -> Level:
        vm, version = self.vm, state_of(self.vm).version
        top = self._level(folder, self.options)
        if top.name.startswith(("_", ".")):
            raise vm.error(IndexError, f"gusty makes no DAG of `{top.name}`, whose name starts with `{top.name[0]}`")
        metadata = top.metadata
        if "default_args" in self.options:
            given = mapping(vm, self.options["default_args"], "`default_args`")
            metadata["default_args"] = given | mapping(vm, metadata["default_args"], "`default_args`")
        if extra := sequence(vm, self.options.get("extra_tags"), "`extra_tags`"):
            metadata["tags"] = list(dict.fromkeys(sequence(vm, metadata.get("tags"), "`tags`") + extra))
        with at(vm, top.place):
            self.dag = call(vm, model_class(vm, Dag), [top.name], only(metadata, dag_keywords(vm) - {"dag_id"}))
        self._fill(top, deep=not (version.surely_before(2) or metadata.get("ignore_subfolders")))
        for name, spec in mapping(vm, self.options.get("leaf_tasks_from_dict"), "`leaf_tasks_from_dict`").items():
            if (task_id := name.lower().strip()) not in top.tasks:
                self._add_task(top, spec | {"task_id": task_id})
        return top

    def _level(self, folder: str, defaults: Config) -> Level:
        vm = self.vm
        if _METADATA not in disk.names(vm, folder):
            return Level(folder, vm.place, dict(defaults))
        with at(vm, start_of(vm, f"{folder}/{_METADATA}")):
            own = self.specs.settings(f"{folder}/{_METADATA}")
            if "dependencies" in own:
                defaults = without(defaults, frozenset({"external_dependencies"}))
            return Level(folder, vm.place, defaults | self.specs.rendered(own))

    def _fill(self, level: Level, deep: bool = True) -> None:
        vm = self.vm
        for name in disk.names(vm, level.path):
            path = f"{level.path}/{name}"
            if name.startswith(("_", ".")) or name == _METADATA:
                continue
            if disk.can_enter(vm, path):
                if deep and ".gustyignore" not in disk.names(vm, path):
                    with step(vm, vm.place, partial(self._add_placeholder, level, name, {})):
                        self._add_group(level, path)
            elif name.endswith(tuple(self.specs.parsers)):
                task_id = level.qualified(posixpath.splitext(name)[0].lower().strip())
                with step(vm, start_of(vm, path), partial(self._add_placeholder, level, task_id, {})):
                    for spec in self.specs.tasks(path):
                        self._add_task(level, spec)

    def _add_placeholder(self, level: Level, name: str, spec: Config, unknown: Unknown) -> None:
        level.tasks[name] = Made(placeholder(self.dag, level.group, name, unknown), spec, self.vm.place)

    def _add_group(self, parent: Level, path: str) -> None:
        vm = self.vm
        defaults = mapping(vm, self.options.get("task_group_defaults"), "`task_group_defaults`")
        level = self._level(path, without(defaults, _GUSTY_KEYS))
        arguments = {"group_id": level.name, "prefix_group_id": False, "dag": self.dag, "parent_group": parent.group}
        with at(vm, level.place):
            level.group = call(vm, model_class(vm, Group), (), arguments | only(level.metadata, _GROUP_PARAMETERS))
        parent.children[level.name] = level
        self._fill(level)

    def _add_task(self, level: Level, spec: Config) -> None:
        vm, name = self.vm, level.qualified(spec["task_id"])
        with step(vm, vm.place, partial(self._add_placeholder, level, name, spec)):
            operator = _operator(vm, known(spec["operator"]))
            arguments = _arguments(vm, operator, spec) | {"task_id": name, "dag": self.dag}
            node = call(vm, operator, (), arguments | ({"task_group": level.group} if level.group else {}))
            level.tasks[name] = Made(known(node), spec, vm.place)


def _operator(vm: Machine, name: Value) -> Value:
    """`local.MyOperator` is in `operators/my_operator.py`, in gusty's home."""
    if not (isinstance(name, str) and name.startswith("local.")):
        return imported(vm, name)
    name = name.rpartition(".")[2]
    home = known(getenv(vm, "GUSTY_HOME" if "GUSTY_HOME" in vm.inputs.declared["env"] else "AIRFLOW_HOME"))
    if (folder := f"{home}/operators") not in vm.importer.path:
        vm.importer.path.append(folder)
    return known(member_of_file(vm, f"{folder}/{_WORD_START.sub('_', name).lower()}.py", name))


def _own_parameters(cls: Class) -> list[str] | None:
    """The parameters of a class's `__init__`, if that is in the repository."""
    init = cls.lookup("__init__")
    return getattr(init.function if isinstance(init, DefaultsApplied) else init, "parameters", None)


def _arguments(vm: Machine, operator: Value, spec: Config) -> Config:
    """gusty passes on the keys that the operator's class, its first base or `BaseOperator` names."""
    if isinstance(operator, Function):  # `functools.wraps` gives it the `__init__` of the class that it wraps
        operator = operator.attrs.get("__wrapped__")
    if not isinstance(operator, Class):
        return without(spec, _GUSTY_KEYS)
    names = set(base_signature(vm).parameters)
    for cls in [operator] if pinned_before(vm, "gusty", 0, 13) else [operator, *operator.bases[:1]]:
        if (declared := cls.lookup("_gusty_parameters")) is not MISSING:
            names.update(known(declared))
        elif (parameters := _own_parameters(cls)) is not None:
            fields = cls.lookup("template_fields")
            names.update(parameters, fields if isinstance(fields, list | tuple) else ())
        elif signature := traits_of(vm, cls).signature:
            names.update(signature.parameters)
        elif cls.unseen is not None and cls.unseen.dotted:
            names.update(spec.keys() - _GUSTY_KEYS)
    return only(spec, frozenset(names))
