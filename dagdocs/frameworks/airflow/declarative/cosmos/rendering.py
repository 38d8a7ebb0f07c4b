"""The tasks that Cosmos makes of a dbt project."""

from __future__ import annotations

from collections import defaultdict
from copy import deepcopy
from pathlib import PurePosixPath
from typing import Any

import msgspec

from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import REST, Value
from dagdocs.extract.dbt import Node
from dagdocs.extract.dbt.packages import section
from dagdocs.extract.records import Found
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import operator_class
from dagdocs.frameworks.airflow.authoring.placement import merged
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    adding_doubt,
    at,
    link,
    pinned_before,
    placeholder,
    step,
)
from dagdocs.frameworks.airflow.declarative.cosmos.configs import PACKAGE, Settings, data_of, member, setting
from dagdocs.frameworks.airflow.declarative.cosmos.profiles import asset_of
from dagdocs.frameworks.airflow.declarative.cosmos.project import Project
from dagdocs.frameworks.airflow.declarative.cosmos.selection import name_of
from dagdocs.frameworks.airflow.to_model import FOUND

_COMMANDS = {"model": "run", "seed": "seed", "snapshot": "snapshot", "source": "source"}
_EMITTING_MODES = ("airflow_async", "local", "virtualenv", "watcher")
_INEXACT_MODES = ("airflow_async", "watcher", "watcher_gcp_gke", "watcher_kubernetes")


def render(dag: Dag, group: Group | None, options: Config) -> None:
    """Add a dbt project's tasks. If that fails, one placeholder stands for the rest."""
    with step(dag.vm, dag.vm.place, lambda unknown: placeholder(dag, group, "{dbt}", unknown)):
        Renderer(dag, group, options).draw()


class Renderer:
    def __init__(self, dag: Dag, group: Group | None, options: Config) -> None:
        self.vm, self.dag, self.group = dag.vm, dag, group
        self.project = Project(dag, options)
        self.config = options.get("render_config")
        self.mode = "local"
        with step(self.vm, self.vm.place, adding_doubt(dag, "The dbt tasks are drawn as in the local mode")):
            self.mode = setting(options.get("execution_config"), "execution_mode", "local")
        self.testing = setting(self.config, "test_behavior", "after_each")
        given = merged(self.vm, [options.get("operator_args")])
        self.arguments = {name if isinstance(name, str) else REST: value for name, value in given.items()}
        for name, given_as in (("env", "env_vars"), ("vars", "dbt_vars")):  # either may be another task's result
            if isinstance(self.project.config, Settings) and self.project.config.attrs.get(given_as) is not None:
                self.arguments.setdefault(name, self.project.config.attrs[given_as])
        self.detaches = setting(self.config, "should_detach_multiple_parents_tests")
        known_nodes, selected = self.project.load()
        self.tests: dict[str, list[Node]] = defaultdict(list)  # of each node that is drawn
        for test in (node for node in known_nodes.values() if node.kind == "test"):
            for parent in (parent for parent in test.parents if parent in selected):
                self.tests[parent].append(test)
        self.nodes = dict(selected) | {test.id: test for tests in self.tests.values() for test in tests}
        self.needed = {parent for node in self.nodes.values() for parent in node.parents}
        self.made: Config = {}
        self._folders: dict[str, Group] = {}

    def _before(self, *release: int) -> bool:
        return pinned_before(self.vm, PACKAGE, *release)

    def draw(self) -> None:
        self._note_unmodelled()
        for key, node in self.nodes.items():
            with at(self.vm, node.place):
                if (made := self._node(node, self._folder_of(node))) is not None:
                    self.made[key] = made
        if self.testing == "after_all" and self.nodes:
            self._test_all()
        for key, made in self.made.items():
            for parent in self.nodes[key].parents:
                link(self.dag, self.made.get(parent, []), made)

    def _note_unmodelled(self) -> None:
        unmodelled = {
            "Cosmos's `node_converters`": setting(self.config, "node_converters"),
            f"the tasks that Cosmos adds in its `{self.mode}` mode": self.mode in _INEXACT_MODES,
            "Cosmos before 1.9": self._before(1, 9),
        }
        for what in (what for what, applies in unmodelled.items() if applies):
            self.dag.add_doubt(self.vm.cause(f"dagdocs does not model {what}"), "The dbt tasks may differ")

    def _new_group(self, name: str, parent: Group | None) -> Group:
        arguments = {"group_id": name, "dag": self.dag, "parent_group": parent}
        group: Group = call(self.vm, model_class(self.vm, Group), (), arguments)
        return group

    def _folder_of(self, node: Node) -> Group | None:
        """Cosmos makes one group of each name, wherever else a folder of that name lies."""
        group = self.group
        if not setting(self.config, "group_nodes_by_folder"):
            return group
        for name in PurePosixPath(node.path).parts[:-1]:
            group = self._folders[name] = self._folders.get(name) or self._new_group(name, group)
        return group

    def _is_detached(self, test: Node) -> bool:
        return bool(self.detaches) and len(test.parents) > 1

    def _node(self, node: Node, parent: Group | None) -> Value:
        if node.kind == "test":
            if not (self._is_detached(node) and self.testing in ("after_each", "build")):
                return None
            return self._task(f"{node.resource_name.split('.')[0]}_test", "test", self.group, node)
        if not self._is_drawn(node):
            return None
        command = _COMMANDS[node.kind]
        builds = self.testing == "build" and command != "source"
        runs: str | None = "build" if builds else command
        if self._is_empty(node):
            runs = None
        tests = [t for t in self.tests[node.id] if self._before(1, 12) or not self._is_detached(t)]
        if self.testing != "after_each" or not tests:
            suffix = f"{node.kind}_build" if builds and (runs or command != "seed") else command
            return self._task(self._id(node, f"{name_of(node)}_{suffix}"), runs, parent, node)
        group = self._new_group(name_of(node), parent)
        own = {name: value for test in tests for name, value in _operator_arguments(test).items()}
        work = self._task(command, runs, group, node)
        link(self.dag, work, self._task("test", "test", group, node, {} if self._before(1, 15) else own))
        return group

    def _is_drawn(self, node: Node) -> bool:
        if node.kind == "seed":
            return bool(setting(self.config, "seed_rendering_behavior") != "none")
        if node.kind != "source":
            return node.kind in _COMMANDS
        if setting(self.config, "source_pruning") and node.id not in self.needed:
            return False
        wanted = setting(self.config, "source_rendering_behavior", "none")
        return wanted == "all" or (wanted != "none" and (node.has_freshness or bool(self.tests[node.id])))

    def _is_empty(self, node: Node) -> bool:
        """Whether it is drawn, but runs nothing."""
        if node.kind == "source":
            return not node.has_freshness and setting(self.config, "source_rendering_behavior") == "all"
        if node.kind == "seed":
            return bool(setting(self.config, "seed_rendering_behavior") == "render_only")
        is_ephemeral = node.config.get("materialized") == "ephemeral"
        return is_ephemeral and setting(self.config, "ephemeral_models_as_empty_operator", not self._before(1, 15))

    def _id(self, node: Node, usual: str) -> Value:
        if (normalise := setting(self.config, "normalize_task_id")) is None:
            return usual
        vm, guest = self.vm, Settings(self.vm, model_class(self.vm, Settings, "DbtNode"))
        guest.attrs.update(name=name_of(node), package_name=node.package, resource_name=node.resource_name)
        guest.attrs.update(unique_id=node.id, tags=list(node.tags), depends_on=list(node.parents))
        guest.attrs.update(config=deepcopy(node.config), fqn=list(node.fqn))
        guest.attrs["resource_type"] = call(vm, member(vm, "DbtResourceType"), [node.kind])
        return call(vm, normalise, [guest])

    def _task(
        self, name: Value, command: str | None, group: Group | None, node: Node | None, own: Config | None = None
    ) -> Value:
        """Make the task for a dbt command, or an `EmptyOperator` if there is none."""
        arguments: Config = {"task_id": name, "dag": self.dag, "task_group": group}
        inherits = setting(self.config, "enable_owner_inheritance", True)
        if node and inherits and _meta(node).get("owner") and (command or node.kind == "model"):
            arguments["owner"] = str(_meta(node)["owner"])
        if command is None:
            return call(self.vm, operator_class(self.vm, "airflow.EmptyOperator"), (), arguments)
        of_node = {"select": node.resource_name, **_operator_arguments(node)} if node else {}
        operator = f"cosmos.operators.Dbt{command.title()}{self.mode.title().replace('_', '')}Operator"
        arguments = self.arguments | of_node | (own or {}) | arguments
        built = node and self.project.whole.nodes.get(node.id)
        if built and built.relation and command != "test" and self._emits(built):
            declared = arguments.get("outlets", [])
            asset = asset_of(self.vm, built.relation, self.project.target)
            arguments["outlets"] = [*(declared if isinstance(declared, list | tuple) else [declared]), asset]
        task = call(self.vm, operator_class(self.vm, operator), (), arguments)
        if isinstance(task, Task):
            task.attrs[FOUND] = msgspec.to_builtins(self._work(command, node))
        return task

    def _work(self, command: str, node: Node | None) -> Found:
        if node is None:
            return self.project.work("dbt test", [each for each in self.nodes.values() if each.kind == "test"])
        if node.kind == "test":
            return self.project.work(f"dbt test --select {node.name}", [node])
        tests = [test for test in self.tests[node.id] if not self._is_detached(test)]
        nodes = {"test": tests, "build": [node, *tests]}.get(command, [node])
        verb = "source freshness" if command == "source" else command
        scope = "source:" if node.kind == "source" else ""
        return self.project.work(f"dbt {verb} --select {scope}{node.resource_name}", nodes)

    def _emits(self, node: Node) -> bool:
        """Whether its task updates an asset. Cosmos learns them from OpenLineage, which passes over seeds."""
        if self.mode not in _EMITTING_MODES or node.kind not in ("model", "snapshot"):
            return False
        wanted = _operator_arguments(node).get("emit_datasets", data_of(self.config, "emit_datasets"))
        return wanted is not False

    def _test_all(self) -> None:
        name = self.project.name
        parents = {parent for key in self.made for parent in self.nodes[key].parents}
        test = self._task(f"{name}_test", "test", self.group, None)
        if not self.project.is_custom:  # whose nodes Cosmos fails to recognise as the last ones
            link(self.dag, [made for key, made in self.made.items() if key not in parents], test)


def _meta(node: Node) -> dict[str, Any]:
    return section(node.config, "meta")


def _operator_arguments(node: Node) -> dict[str, Any]:
    """A copy, since the node is shared and evaluated code may change a task's arguments."""
    return deepcopy(section(section(_meta(node), "cosmos"), "operator_kwargs"))
