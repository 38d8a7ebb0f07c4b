"""`Edge`, and what evaluated code can ask of a flow's graph."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

from dagdocs.evaluator.attributes import is_instance
from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import make_set
from dagdocs.evaluator.host_classes import exposed, new
from dagdocs.evaluator.values import Set, Value
from dagdocs.frameworks.prefect.v1.graph import Graph
from dagdocs.frameworks.prefect.v1.tasks import Parameter, Task

EDGE_FIELDS = ("upstream_task", "downstream_task", "key", "mapped", "flattened")


class Edge(Instance):
    @exposed("__init__")
    def configure(self, /, *args: Value, **kwargs: Value) -> None:
        self.attrs.update(dict.fromkeys(EDGE_FIELDS) | dict(zip(EDGE_FIELDS, args, strict=False)) | kwargs)


class Queries(Instance):
    graph: Graph

    def _chosen(self, tasks: Iterable[Task]) -> list[Value]:
        """As evaluated code sees them: one that may not exist is doubtful."""
        guards = {task: uncertain_guard(self.graph.tasks[task].guards) for task in tasks}
        return [self.vm.maybe(task, guard.choice.cause) if guard else task for task, guard in guards.items()]

    @exposed(computed=True)
    def tasks(self) -> Set:
        return make_set(self.vm, self._chosen(self.graph.tasks))

    @exposed(computed=True)
    def edges(self) -> Set:
        edges = [new(self.vm, Edge) for _ in self.graph.wires]
        for edge, wire in zip(edges, self.graph.wires, strict=True):
            edge.configure(*wire)
        return Set(edges)

    @exposed()
    def parameters(self) -> Set:
        return Set(task for task in self.graph.tasks if isinstance(task, Parameter))

    @exposed()
    def root_tasks(self) -> Set:
        return Set(self._chosen(task for task in self.graph.tasks if not self.graph.inputs[task]))

    @exposed("terminal_tasks", "reference_tasks")
    def terminal_tasks(self) -> Set:
        return Set(self._chosen(task for task in self.graph.tasks if not self.graph.outputs[task]))

    @exposed()
    def upstream_tasks(self, task: Task) -> Set:
        return Set(self.graph.upstream(task))

    @exposed()
    def downstream_tasks(self, task: Task) -> Set:
        return Set(self.graph.downstream(task))

    @exposed("sorted_tasks", "__iter__")
    def sorted_tasks(self) -> list[Value]:
        inputs = {task: [wire.source for wire in self.graph.inputs[task]] for task in self.graph.tasks}
        return self._chosen(TopologicalSorter(inputs).static_order())

    @exposed()
    def get_tasks(self, name: Value = None, slug: Value = None, tags: Value = None, task_type: Value = None) -> Value:
        def matches(task: Task) -> bool:
            return (
                (name is None or name == task.title)
                and (slug is None or slug == task.attrs.get("slug"))
                and (tags is None or task.attrs["tags"].issuperset(tags))
                and (task_type is None or bool(is_instance(self.vm, task, task_type)))
            )

        return self._chosen(filter(matches, self.graph.tasks))
