"""The tasks that Cosmos makes of a dbt project."""

from __future__ import annotations

from collections import defaultdict

from msgspec.structs import replace

from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import REST, Unknown, Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import operator_class
from dagdocs.frameworks.airflow.authoring.placement import merged
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    adding_doubt,
    at,
    link,
    pinned_before,
    placeholder,
    step,
)
from dagdocs.frameworks.airflow.declarative.cosmos.configs import PACKAGE, Settings, member, setting
from dagdocs.frameworks.airflow.declarative.cosmos.manifest import COMMIT, Node
from dagdocs.frameworks.airflow.declarative.cosmos.project import Project

_COMMANDS = {"model": "run", "seed": "seed", "snapshot": "snapshot", "source": "source"}
_INEXACT_MODES = ("airflow_async", "watcher", "watcher_gcp_gke", "watcher_kubernetes")


def render(dag: Dag, group: Group | None, options: Config) -> None:
    """Add a dbt project's tasks. If that fails, one placeholder stands for the rest."""

    def draw_placeholder(unknown: Unknown) -> None:
        if unknown.cause.kind == "outside":
            unknown.cause = replace(unknown.cause, remedy=f"{COMMIT} {unknown.cause.remedy}")
        placeholder(dag, group, "{dbt}", unknown)

    with step(dag.vm, dag.vm.place, draw_placeholder):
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
        self.detaches = setting(self.config, "should_detach_multiple_parents_tests")
        self.nodes = self.project.selected()
        self.tests: dict[str, list[Node]] = defaultdict(list)  # of each node that is drawn
        for test in (node for node in self.project.nodes.values() if node.resource_type == "test"):
            for parent in (parent for parent in test.parents if parent in self.nodes):
                self.tests[parent].append(test)
        self.nodes = self.nodes | {test.unique_id: test for tests in self.tests.values() for test in tests}
        self.needed = {parent for node in self.nodes.values() for parent in node.parents}
        self.made: Config = {}
        self._folders: dict[str, Group] = {}

    def _before(self, *release: int) -> bool:
        return pinned_before(self.vm, PACKAGE, *release)

    def draw(self) -> None:
        self._note_unmodelled()
        for key, node in self.nodes.items():
            with at(self.vm, self.project.place_of(node)):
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
        for name in node.own_path.parts[:-1]:
            group = self._folders[name] = self._folders.get(name) or self._new_group(name, group)
        return group

    def _is_detached(self, test: Node) -> bool:
        return bool(self.detaches) and len(test.parents) > 1

    def _node(self, node: Node, parent: Group | None) -> Value:
        if node.resource_type == "test":
            if not (self._is_detached(node) and self.testing in ("after_each", "build")):
                return None
            return self._task(f"{node.resource_name.split('.')[0]}_test", "test", self.group, node)
        if not self._is_drawn(node):
            return None
        command = _COMMANDS[node.resource_type]
        builds = self.testing == "build" and command != "source"
        runs: str | None = "build" if builds else command
        if self._is_empty(node):
            runs = None
        tests = [t for t in self.tests[node.unique_id] if self._before(1, 12) or not self._is_detached(t)]
        if self.testing != "after_each" or not tests:
            suffix = f"{node.resource_type}_build" if builds and (runs or command != "seed") else command
            return self._task(self._id(node, f"{node.name}_{suffix}"), runs, parent, node)
        group = self._new_group(node.name, parent)
        own = {name: value for test in tests for name, value in test.operator_arguments.items()}
        work = self._task(command, runs, group, node)
        link(self.dag, work, self._task("test", "test", group, node, {} if self._before(1, 15) else own))
        return group

    def _is_drawn(self, node: Node) -> bool:
        if node.resource_type == "seed":
            return bool(setting(self.config, "seed_rendering_behavior") != "none")
        if node.resource_type != "source":
            return node.resource_type in _COMMANDS
        if setting(self.config, "source_pruning") and node.unique_id not in self.needed:
            return False
        wanted = setting(self.config, "source_rendering_behavior", "none")
        return wanted == "all" or (wanted != "none" and (node.has_freshness or bool(self.tests[node.unique_id])))

    def _is_empty(self, node: Node) -> bool:
        """Whether it is drawn, but runs nothing."""
        if node.resource_type == "source":
            return not node.has_freshness and setting(self.config, "source_rendering_behavior") == "all"
        if node.resource_type == "seed":
            return bool(setting(self.config, "seed_rendering_behavior") == "render_only")
        is_ephemeral = node.config.get("materialized") == "ephemeral"
        return is_ephemeral and setting(self.config, "ephemeral_models_as_empty_operator", not self._before(1, 15))

    def _id(self, node: Node, usual: str) -> Value:
        if (normalise := setting(self.config, "normalize_task_id")) is None:
            return usual
        vm, guest = self.vm, Settings(self.vm, model_class(self.vm, Settings, "DbtNode"))
        guest.attrs.update({name: getattr(node, name) for name in "name package_name resource_name unique_id".split()})
        guest.attrs.update(tags=list(node.tags or ()), config=dict(node.config), depends_on=list(node.parents))
        guest.attrs["resource_type"] = call(vm, member(vm, "DbtResourceType"), [node.resource_type])
        return call(vm, normalise, [guest])

    def _task(
        self, name: Value, command: str | None, group: Group | None, node: Node | None, own: Config | None = None
    ) -> Value:
        """Make the task for a dbt command, or an `EmptyOperator` if there is none."""
        arguments: Config = {"task_id": name, "dag": self.dag, "task_group": group}
        inherits = setting(self.config, "enable_owner_inheritance", True)
        if node and inherits and node.meta.get("owner") and (command or node.resource_type == "model"):
            arguments["owner"] = str(node.meta["owner"])
        if command is None:
            return call(self.vm, operator_class(self.vm, "airflow.EmptyOperator"), (), arguments)
        of_node = {"select": node.resource_name, **node.operator_arguments} if node else {}
        operator = f"cosmos.operators.Dbt{command.title()}{self.mode.title().replace('_', '')}Operator"
        return call(self.vm, operator_class(self.vm, operator), (), self.arguments | of_node | (own or {}) | arguments)

    def _test_all(self) -> None:
        name = self.project.name
        parents = {parent for key in self.made for parent in self.nodes[key].parents}
        test = self._task(f"{name}_test", "test", self.group, None)
        link(self.dag, [made for key, made in self.made.items() if key not in parents], test)
