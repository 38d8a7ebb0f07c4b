"""The Databricks provider's task group, which adds the task that launches its workflow."""

from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import operator_class


class WorkflowGroup(Group):
    @exposed("__init__")
    def construct(self, /, *args: Value, **kwargs: Value) -> None:
        super().construct(**dict(zip(["databricks_conn_id"], args, strict=False)), **kwargs)

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        """Every task takes the launch's output in a templated field, and so depends on it."""
        tasks = list(self.tasks())
        operator = operator_class(self.vm, "airflow.providers.databricks._CreateDatabricksWorkflowOperator")
        arguments = {"task_id": "launch", "databricks_conn_id": self.attrs.get("databricks_conn_id")}
        launch = call(self.vm, operator, (), arguments | {"dag": self.dag, "task_group": self})
        launch.set_downstream(tasks)
        launch.set_upstream(self._fed_by)
        super().leave(*error)


def member(vm: Machine, name: str) -> Value:
    is_modelled = name == "DatabricksWorkflowTaskGroup"
    return model_class(vm, WorkflowGroup, name, [model_class(vm, Group)]) if is_modelled else MISSING
