"""What becomes of a value that stands where a task is expected."""

from dagdocs.evaluator.classes import Instance, unwrap
from dagdocs.evaluator.containers import like
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.prefect.v1.tasks import Task, builtin
from dagdocs.frameworks.prefect.values import parts

_MARKS = {"mapped": {"mapped": True}, "unmapped": {"mapped": False}, "flatten": {"flattened": True}}


class Annotation(Instance):
    """`mapped`, `unmapped` or `flatten`, by the name of its class."""

    marks: dict[str, bool]

    @exposed("__init__")
    def configure(self, value: Value) -> None:
        inner = value if isinstance(value, Annotation) else None
        self.marks = _MARKS.get(self.cls.name, {}) | (inner.marks if inner else {})
        self.attrs["value"] = inner.attrs["value"] if inner else value


def bare(value: Value) -> Value:
    return value.attrs["value"] if isinstance(value, Annotation) else value


def is_constant(value: Value) -> bool:
    return not any(isinstance(part, Task | Annotation) for part in parts(value))


def as_task(vm: Machine, x: Value, flow: Value = None) -> Value:
    """A task as it is, a constant as a `Constant`, and a container of tasks as the task that builds it."""
    x = bare(x)
    if isinstance(x, Task):
        return x
    if is_constant(x):
        return builtin(vm, "core.Constant", x)
    data = unwrap(x)
    if isinstance(data, dict):
        keys = [like(vm, value, key) for key, value in data.items()]
        return builtin(vm, "core.Dict").bind(keys=keys, values=list(data.values()), flow=flow)
    for kind, name in ((list, "List"), (tuple, "Tuple"), (set, "Set")):
        if isinstance(data, kind):
            return builtin(vm, f"core.{name}").bind(*data, flow=flow)
    return x
