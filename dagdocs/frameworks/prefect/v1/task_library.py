"""The tasks under `prefect.tasks`. `task_library.txt` lists them; the few that name themselves have a class here."""

import ast
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from dagdocs.evaluator.attributes import type_name
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Object
from dagdocs.evaluator.operators import binary, compare
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, REST, Text, Unknown, Value
from dagdocs.frameworks.prefect.functions import LibraryFunction, by_parameter
from dagdocs.frameworks.prefect.v1.tasks import ARITHMETIC, OPTIONS, FunctionTask, Task, make, task_class

_SHORT = 8  # characters of a value that may name its `Constant`


class LibraryTask(Task):
    """Keeps its own arguments as attributes, and hands the others to `Task`."""

    @exposed("__init__")
    def configure(self, /, *args: Value, **kwargs: Value) -> None:
        self.settings = {f"argument {n}": value for n, value in enumerate(args, 1)}
        self.settings |= {name: value for name, value in kwargs.items() if name not in OPTIONS and name != REST}
        self.attrs.update(self.settings)
        super().configure(**kwargs)


class Secret(LibraryTask):
    @exposed("__init__")
    def configure(self, /, name: Value = None, *args: Value, **kwargs: Value) -> None:
        super().configure(*args, name=name, **kwargs)


class StartFlowRun(LibraryTask):
    @exposed("__init__")
    def configure(self, /, flow_name: Value = None, *args: Value, **kwargs: Value) -> None:
        if flow_name is not None:
            kwargs.setdefault("name", concatenate(self.vm, ["Flow ", to_text(self.vm, flow_name)]))
        super().configure(*args, flow_name=flow_name, **kwargs)


class CompareValue(LibraryTask):
    @exposed("__init__")
    def configure(self, /, value: Value, **kwargs: Value) -> None:
        kwargs.setdefault("name", concatenate(self.vm, ['CompareValue: "', to_text(self.vm, value), '"']))
        super().configure(**kwargs)


class Collection(LibraryTask):
    @exposed()
    def bind(self, /, *args: Value, **options: Value) -> Task:
        return super().bind(**{f"arg_{n}": value for n, value in enumerate(args, 1)}, **options)


class Constant(Task):
    @exposed("__init__")
    def configure(self, /, value: Value, name: Value = None, **kwargs: Value) -> None:
        super().configure(name=self._name(value) if name is None else name, **kwargs)
        self.attrs["value"] = value
        self.settings = {"value": value}

    def _name(self, value: Value) -> Value:
        long = isinstance(value, list | tuple | dict | set) and len(value) > 2
        if not long and (isinstance(value, Instance) or not isinstance(value, Object)):
            text = to_text(self.vm, value, "r")
            if isinstance(text, str) and len(text) <= _SHORT:
                return text
            if isinstance(text, Unknown) and not isinstance(value, Instance | Text):
                return text
        kind = "str" if type(value) is Text else "PosixPath" if isinstance(value, PurePath) else type_name(value)
        return f"Constant[{kind}]"


class _Operation(LibraryFunction):
    """The `run` of an operator's task, which a flow may call directly."""

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        x, y = by_parameter(self, args, kwargs)[0].values()
        if self.name in _COMPARISONS:
            return compare(vm, _COMPARISONS[self.name], x, y)
        return binary(vm, _ARITHMETIC[self.name], x, y)


_ARITHMETIC = {kind: operator for operator, kind in ARITHMETIC.items() if operator != "and"}
_COMPARISONS: dict[str, type[ast.cmpop]] = {"Equal": ast.Eq, "NotEqual": ast.NotEq, "LessThan": ast.Lt}
_COMPARISONS |= {"LessThanOrEqual": ast.LtE, "GreaterThan": ast.Gt, "GreaterThanOrEqual": ast.GtE}
_HOSTS: dict[str, type[Task]] = {
    **dict.fromkeys(["PrefectSecret", "EnvVarSecret", "VaultSecret"], Secret),
    **dict.fromkeys(["List", "Tuple", "Set"], Collection),
    **{host.__name__: host for host in (StartFlowRun, CompareValue, Constant, FunctionTask)},
}
_RENAMED = {"FlowRunTask": "StartFlowRun", "RenameFlowRunTask": "RenameFlowRun", "CancelFlowRunTask": "CancelFlowRun"}


@cache
def _signatures() -> dict[str, list[str]]:
    rows = (
        line.split() for line in files(__package__).joinpath("task_library.txt").read_text("utf-8").splitlines()[1:]
    )
    return {name: parameters for name, *parameters in rows}


def member(vm: Machine, package: str, name: str) -> Value:
    """A class or a ready-made task of a package under `prefect.tasks`."""
    name = _RENAMED.get(name, name)
    parameters = _signatures().get(f"{package}.{name}")
    if name in ("Constant", "FunctionTask"):
        return task_class(vm, _HOSTS[name])
    if parameters is None:
        return MISSING
    if name.islower():
        return vm.once(
            (package, name), lambda: make(vm, task_class(vm, FunctionTask), LibraryFunction(name, parameters))
        )
    run = (
        _Operation(name, parameters)
        if name in _ARITHMETIC | _COMPARISONS
        else LibraryFunction(f"{name}.run", parameters)
    )
    return task_class(vm, _HOSTS.get(name, LibraryTask), name, run)
