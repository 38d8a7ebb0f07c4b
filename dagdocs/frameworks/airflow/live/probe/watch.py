"""Notes what Airflow forgets: where each DAG and task was made, what was passed, and which Variables were read."""

import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

from .secrets import Secrets


class Watch:
    def __init__(self) -> None:
        self.dags: list[Any] = []
        self.given: dict[int, dict[str, Any]] = {}  # by `id()` of a DAG
        self.stacks: dict[int, list[tuple[str, int]]] = {}  # by `id()` of a DAG or task
        self.templates: dict[int, dict[str, Any]] = {}  # by `id()` of a task: its lists, before files replace names
        self.variables: set[str] = set()
        self.secrets = Secrets()

    def install(self) -> None:
        sdk = _optional("airflow.sdk")
        dag_class = (sdk or importlib.import_module("airflow.models")).DAG
        _before(dag_class, "__init__", self._dag_begun)
        _after(dag_class, "__init__", self._dag_made)
        _before(dag_class, "add_task", self._task_added)
        _before(dag_class, "resolve_template_files", self._templates_resolved)
        for module in filter(None, (sdk, _optional("airflow.models"))):
            _after(module.Variable, "get", self._variable_read)
            for name in ("get", "get_connection_from_secrets"):
                if hasattr(getattr(module, "Connection", None), name):
                    _after(module.Connection, name, self._connection_read)

    def _dag_begun(self, dag: Any, *args: Any, **kwargs: Any) -> None:
        self.dags.append(dag)
        self.given[id(dag)] = kwargs
        self.stacks[id(dag)] = stack(sys._getframe(), dag)

    def _dag_made(self, _: None, dag: Any, *args: Any, **kwargs: Any) -> None:
        """Airflow takes the constructor's caller, which is now the probe, for the DAG's file."""
        if dag.fileloc.startswith("<") and self.stacks[id(dag)]:
            dag.fileloc = self.stacks[id(dag)][0][0]

    def _task_added(self, dag: Any, task: Any) -> None:
        self.stacks.setdefault(id(task), stack(sys._getframe(), task))

    def _templates_resolved(self, dag: Any) -> None:
        for task in dag.tasks:
            copies = {name: list(value) if type(value) is list else value for name, value in given_to(task).items()}
            self.templates.setdefault(id(task), copies)

    def _variable_read(self, value: Any, key: Any, *args: Any, **kwargs: Any) -> None:
        self.variables.add(str(key))
        self.secrets.note(key, value)

    def _connection_read(self, connection: Any, *args: Any, **kwargs: Any) -> None:
        self.secrets.note("password", connection.password)
        self.secrets.note("extra", connection.extra_dejson)


def given_to(task: Any) -> dict[str, Any]:
    """The keyword arguments that reached any constructor of the task, those from `default_args` among them."""
    if hasattr(task, "partial_kwargs"):
        return dict(task.partial_kwargs)
    if hasattr(task, "_BaseOperator__init_kwargs"):
        return dict(task._BaseOperator__init_kwargs)
    # Before 2.3 Airflow keeps no such record, so take the attributes that differ from their parameter's default.
    constructors = [vars(each)["__init__"] for each in type(task).__mro__[:-1] if "__init__" in vars(each)]
    parameters = [each for function in constructors for each in inspect.signature(function).parameters.values()]
    defaults = {each.name: each.default for each in reversed(parameters)}
    held = {name: value for name, value in vars(task).items() if name in defaults and value is not defaults[name]}
    return {name: value for name, value in held.items() if str(value) not in ("{}", str(defaults[name]))}


def stack(frame: Any, made: Any = None) -> list[tuple[str, int]]:
    """The callers outside installed libraries, innermost first, without the constructors of `made`."""
    places = []
    while frame:
        file = frame.f_code.co_filename
        if is_own(file) and not (frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is made):
            places.append((file, frame.f_lineno))
        frame = frame.f_back
    return places


def is_own(file: str) -> bool:
    return not file.startswith("<") and "/site-packages/" not in file and "/dist-packages/" not in file


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _before(owner: Any, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)

    def noted(*args: Any, **kwargs: Any) -> Any:
        with contextlib.suppress(Exception):  # a fault here must not pass for the DAG file's
            note(*args, **kwargs)
        return original(*args, **kwargs)

    _replace(owner, name, noted)


def _after(owner: Any, name: str, note: Callable[..., None]) -> None:
    """`note` gets the result first."""
    original = getattr(owner, name)

    def noted(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with contextlib.suppress(Exception):
            note(result, *args, **kwargs)
        return result

    _replace(owner, name, noted)


def _replace(owner: Any, name: str, function: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    functools.update_wrapper(function, original)
    is_bound = hasattr(original, "__self__")  # a class method
    setattr(owner, name, staticmethod(function) if is_bound else function)
