"""Notes what Airflow forgets: where each DAG and task was made, what was passed, and which Variables were read."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any


class Watch:
    def __init__(self) -> None:
        self.dags: list[Any] = []
        self.given: dict[int, dict[str, Any]] = {}  # by `id()` of a DAG
        self.stacks: dict[int, list[tuple[str, int]]] = {}  # by `id()` of a DAG or task
        self.templates: dict[int, dict[str, Any]] = {}  # by `id()` of a task: its lists, before files replace names
        self.variables: set[str] = set()
        self.printed = False

    def install(self) -> None:
        sdk = _optional("airflow.sdk")
        dag_class = (sdk or importlib.import_module("airflow.models")).DAG
        _before(dag_class, "__init__", self._dag_made)
        _before(dag_class, "add_task", self._task_added)
        _before(dag_class, "resolve_template_files", self._templates_resolved)
        for module in filter(None, (sdk, _optional("airflow.models"))):
            _before(module.Variable, "get", self._variable_read)

    def _dag_made(self, dag: Any, *args: Any, **kwargs: Any) -> None:
        self.dags.append(dag)
        self.given[id(dag)] = kwargs
        self.stacks[id(dag)] = stack(sys._getframe(), dag)

    def _task_added(self, dag: Any, task: Any) -> None:
        self.stacks.setdefault(id(task), stack(sys._getframe(), task))

    def _templates_resolved(self, dag: Any) -> None:
        for task in dag.tasks:
            copies = {name: list(value) if type(value) is list else value for name, value in given_to(task).items()}
            self.templates.setdefault(id(task), copies)

    def _variable_read(self, *args: Any, **kwargs: Any) -> None:
        self.variables.update(key for key in (*args[:1], kwargs.get("key")) if isinstance(key, str))


def given_to(task: Any) -> dict[str, Any]:
    """The keyword arguments that reached any constructor of the task, those from `default_args` among them."""
    if hasattr(task, "partial_kwargs"):
        return dict(task.partial_kwargs)
    return dict(getattr(task, "_BaseOperator__init_kwargs", {}))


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

    @functools.wraps(original)
    def noted(*args: Any, **kwargs: Any) -> Any:
        note(*args, **kwargs)
        return original(*args, **kwargs)

    is_bound = hasattr(original, "__self__")  # a class method
    setattr(owner, name, staticmethod(noted) if is_bound else noted)
