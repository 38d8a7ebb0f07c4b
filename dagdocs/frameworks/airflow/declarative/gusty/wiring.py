"""The dependencies of a gusty DAG. A group's ends are those that it has when it is linked, so the order matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import operator_class
from dagdocs.frameworks.airflow.authoring.signatures import base_signature
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    adding_doubt,
    known,
    link,
    mapping,
    only,
    sequence,
    step,
)
from dagdocs.frameworks.airflow.declarative.gusty.folders import Builder, Level, Made
from dagdocs.model import Place

_SENSOR_DEFAULTS = {"poke_interval": 10, "timeout": 3600, "retries": 60}
_SENSOR_OPTIONS = frozenset(
    "check_existence execution_date_fn execution_delta mode poke_interval soft_fail timeout".split()
)


class Wiring:
    def __init__(self, builder: Builder, top: Level) -> None:
        self.vm, self.dag, self.options, self.top = builder.vm, builder.dag, builder.options, top
        self.tasks = {name: made.node for level in top.walk() for name, made in level.tasks.items()}
        self.sensors: dict[str, Value] = {}
        # What Airflow notes on a group itself, by the group's identity.
        self._fed_by: dict[int, list[str]] = defaultdict(list)
        self._after_groups: set[int] = set()
        self._feeding: set[int] = set()

    def connect(self) -> None:
        for place, run in self._steps():
            with step(self.vm, place, adding_doubt(self.dag, "Some dependencies may be missing")):
                run()

    def _steps(self) -> Iterator[tuple[Place, Callable[[], None]]]:
        levels = list(self.top.walk())
        for parent in levels:
            for child in parent.children.values():
                yield child.place, partial(self._after_siblings, parent, child)
        for level in levels:
            yield from ((made.place, partial(self._after_named, level, made)) for made in level.tasks.values())
        for level in levels:
            yield from ((m.place, partial(self._after_sensors, m.node, m.spec)) for m in level.tasks.values())
        yield from ((level.place, partial(self._after_sensors, level.group, level.metadata)) for level in levels[1:])
        yield self.top.place, self._leaves
        yield self.top.place, self._roots

    def _link(self, upstream: Value, downstream: Value) -> None:
        link(self.dag, upstream, downstream)
        if isinstance(upstream, Group):
            self._feeding.add(id(upstream))
            if isinstance(downstream, Group):
                self._after_groups.add(id(downstream))
        else:
            self._fed_by[id(downstream)].append(upstream.id)

    def _upstream(self, node: Value) -> list[str]:
        return [task.id for task in node.neighbours(True)] if isinstance(node, Task) else self._fed_by[id(node)]

    def _has_downstream(self, node: Value) -> bool:
        return bool(node.neighbours(False)) if isinstance(node, Task) else id(node) in self._feeding

    def _names(self, config: Config, key: str) -> list[Value]:
        return [known(name) for name in sequence(self.vm, config.get(key), f"`{key}`")]

    def _after_siblings(self, parent: Level, level: Level) -> None:
        """Link a group to the siblings that it depends on. gusty skips a name that it does not find."""
        for name in self._names(level.metadata, "dependencies"):
            if name in parent.children and name != level.name:
                self._link(parent.children[name].group, level.group)
            elif name in parent.tasks:
                self._link(parent.tasks[name].node, level.group)

    def _after_named(self, level: Level, made: Made) -> None:
        names = self._names(made.spec, "dependencies")
        names += [level.qualified(name) for name in names]
        if "dependencies" in made.node.attrs or made.node.cls.lookup("dependencies") is not MISSING:
            names += self._names({"dependencies": get_attribute(self.vm, made.node, "dependencies")}, "dependencies")
        elif made.node.has_unseen_base and not made.node.cls.unseen.dotted.startswith("airflow."):
            self.vm.assume(f"`{made.node.cls.name}`, whose source is unseen, names no `dependencies` of its own.")
        for name in dict.fromkeys(names):
            if name in level.children or name in self.tasks:
                self._link(level.children[name].group if name in level.children else self.tasks[name], made.node)

    def _after_sensors(self, node: Value, config: Config) -> None:
        for sensor in self._sensors(config).values():
            self._link(sensor, node)

    def _sensors(self, config: Config) -> Config:
        """`external_dependencies` lists pairs of a DAG and a task, or maps DAGs to their `tasks` and other settings."""
        vm, wanted = self.vm, known(config.get("external_dependencies"))
        if isinstance(wanted, dict):
            awaited = [(dag, task, own) for dag, own in wanted.items() for task in self._names(own, "tasks")]
        else:
            pairs = (mapping(vm, p, "an external dependency") for p in sequence(vm, wanted, "`external_dependencies`"))
            awaited = [(dag, task, {}) for pair in pairs for dag, task in pair.items()]
        return dict(self._sensor(known(dag), known(task), own) for dag, task, own in awaited)

    def _sensor(self, dag: str, task: str, own: Config) -> tuple[str, Value]:
        vm, name = self.vm, f"wait_for_DAG_{dag}" if task == "all" else f"wait_for_{dag}_{task}"
        if name not in self.sensors:
            cls = self.options.get("wait_for_class") or operator_class(vm, "airflow.ExternalTaskSensor")
            arguments: Config = {"task_id": name, "dag": self.dag}
            if cls.name not in ("EmptyOperator", "DummyOperator"):
                arguments |= self._sensor_settings(own)
                arguments |= {"external_dag_id": dag, "external_task_id": None if task == "all" else task}
            self.sensors[name] = call(vm, cls, (), arguments)
        return name, self.sensors[name]

    def _sensor_settings(self, own: Config) -> Config:
        given, in_file = self.options.get("wait_for_defaults"), self.top.metadata.get("wait_for_defaults")
        options = _SENSOR_OPTIONS | base_signature(self.vm).parameters
        settings = _SENSOR_DEFAULTS | only(mapping(self.vm, given, "`wait_for_defaults`"), options)
        if in_file is not given:
            settings |= mapping(self.vm, in_file, "`wait_for_defaults`")
        if "execution_delta" in own:
            settings.pop("execution_date_fn", None)
        return settings | {name: value for name, value in own.items() if name != "tasks"}

    def _top_nodes(self) -> Config:
        tasks = {name: made.node for name, made in self.top.tasks.items()}
        return tasks | {name: level.group for name, level in self.top.children.items()}

    def _unlinked(self, names: list[str], role: str) -> Config:
        chosen = {name: made.node for name, made in self.top.tasks.items() if name in names}
        for name, node in chosen.items():
            if self._upstream(node) or self._has_downstream(node):
                self.vm.complain(AssertionError, f"the {role} task `{name}` cannot have dependencies of its own")
        return chosen

    def _leaves(self) -> None:
        names = [*self._names(self.top.metadata, "leaf_tasks"), *(self.options.get("leaf_tasks_from_dict") or ())]
        leaves, roots = self._unlinked(names, "leaf"), self._names(self.top.metadata, "root_tasks")
        for name, node in self._top_nodes().items():
            if name not in leaves and name not in roots and not self._has_downstream(node):
                for leaf in leaves.values():
                    self._link(node, leaf)

    def _roots(self) -> None:
        """Root tasks, then the DAG's own sensors, then `latest_only` each go before all that has nothing before it."""
        metadata = self.top.metadata
        nodes = {name: node for name, node in self._top_nodes().items() if id(node) not in self._after_groups}
        nodes |= self.sensors
        roots = self._unlinked(self._names(metadata, "root_tasks"), "root")
        for name, node in nodes.items():
            if name not in roots and all(before.startswith("wait_for_") for before in self._upstream(node)):
                for root in roots.values():
                    self._link(root, node)
        sensors = self._sensors(metadata)
        self._put_first(sensors, nodes)
        if known(metadata.get("latest_only", True)):
            cls = operator_class(self.vm, "airflow.LatestOnlyOperator")
            self._put_first({"": call(self.vm, cls, (), {"task_id": "latest_only", "dag": self.dag})}, nodes | sensors)

    def _put_first(self, first: Config, nodes: Config) -> None:
        for node in nodes.values():
            if self._upstream(node):
                continue
            for before in first.values():
                if before is not node:
                    self._link(before, node)
