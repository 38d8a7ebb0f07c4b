"""Airflow's values as JSON. Whatever JSON lacks becomes `{"type": ..., ...}`, with the fields of a record's value."""

import contextlib
import datetime
import enum
import functools
import inspect
import os
import re
import types
from typing import Any

_MAX_DEPTH = 40
_ASSET_CLASSES = {"Asset", "Dataset", "AssetAlias", "DatasetAlias", "AssetRef", "_DatasetAliasCondition"}


def classes_of(value: Any) -> list[str]:
    return [each.__name__ for each in type(value).__mro__[:-1]]


def plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if id(value) in parents or len(parents) > _MAX_DEPTH:
        return _opaque("...")
    parents += (id(value),)
    if isinstance(value, (list, tuple)):
        return [plain(item, parents) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((plain(item, parents) for item in value), key=repr)
    if isinstance(value, dict):
        return {"type": "dict", "items": [[plain(key, parents), plain(item, parents)] for key, item in value.items()]}
    return _standard(value, parents) or _of_airflow(value, parents)


def timezone_name(zone: Any) -> str | None:
    name = zone if isinstance(zone, str) else getattr(zone, "name", None) or getattr(zone, "key", None)
    return None if name is None else str(name)


def _standard(value: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(value, datetime.datetime):
        return {"type": "datetime", "text": value.isoformat()}
    if isinstance(value, (datetime.date, datetime.time)):
        return _opaque(value.isoformat())
    if isinstance(value, datetime.timedelta):
        return {"type": "timedelta", "seconds": value.total_seconds()}
    if isinstance(value, functools.partial):
        return plain(value.func, parents)
    if isinstance(value, (types.FunctionType, types.MethodType)):
        return _function(value)
    return None


def _of_airflow(value: Any, parents: tuple[int, ...]) -> Any:
    classes = {re.sub("^Serialized", "", name) for name in classes_of(value)}
    if "XComArg" in classes:
        sources = [value.operator] if hasattr(value, "operator") else [task for task, _ in value.iter_references()]
        return _opaque("output of " + ", ".join(task.task_id for task in sources))
    if classes & {"BaseOperator", "MappedOperator"}:
        return _opaque(value.task_id)
    if "ArgNotSet" in classes:
        return None
    if "DAG" in classes:
        return value.dag_id
    if "ParamsDict" in classes:
        return plain({name: value.get_param(name) for name in value}, parents)
    if "Param" in classes:
        return plain(value.value, parents) if getattr(value, "has_value", True) else None
    if "DagParam" in classes:
        return _opaque(f"params.{value._name}")
    if "MultiAssetDefinition" in classes:
        return {"type": "condition", "needs": "all", "items": plain(list(value.iter_outlets()), parents)}
    if classes & _ASSET_CLASSES:
        return _asset(value, classes)
    if classes & {"AssetAll", "AssetAny", "DatasetAll", "DatasetAny"}:
        needs = "any" if classes & {"AssetAny", "DatasetAny"} else "all"
        return {"type": "condition", "needs": needs, "items": plain(list(value.objects), parents)}
    if classes & {"Timetable", "BaseTimetable"}:
        return {"type": "timetable", "name": type(value).__name__, "arguments": plain(_timetable(value), parents)}
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if "relativedelta" in classes:
        return _opaque(repr(value))
    return _object(value, parents)


def _opaque(text: str) -> Any:
    return {"type": "opaque", "text": text}


def _object(value: Any, parents: tuple[int, ...]) -> Any:
    """By its public, plain attributes: a `repr` may hold an address, which changes from run to run."""
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return _opaque(getattr(value, "__name__", "function"))
    fields = sorted(getattr(value, "__dict__", {}).items())
    shown = [
        f"{name}={item!r}" for name, item in fields if not name.startswith("_") and type(item) in (str, int, float)
    ]
    return _opaque(f"{type(value).__name__}({', '.join(shown)})")


def _asset(value: Any, classes: set[str]) -> Any:
    uri = getattr(value, "uri", None)
    name = getattr(value, "name", None if "AssetRef" in classes else uri)
    alias = any("Alias" in each for each in classes)
    return {"type": "asset", "name": name, "uri": uri, "alias": alias, "watched": bool(getattr(value, "watchers", ()))}


def _timetable(value: Any) -> dict[str, Any]:
    def field(owner: Any, *names: str) -> Any:
        spellings = [prefix + name for name in names for prefix in ("", "_")]
        return next((getattr(owner, name) for name in spellings if hasattr(owner, name)), None)

    if not type(value).__module__.startswith("airflow."):  # a team's own may mean anything by these names
        return {}
    parts = field(value, "timetables") or [value]
    arguments = {
        "cron": [field(part, "expression") for part in parts if field(part, "expression")] or None,
        "timezone": timezone_name(field(parts[0], "timezone")),
        "delta": field(value, "delta"),
        "assets": field(value, "asset_condition", "dataset_condition"),
        "timetable": field(value, "timetable"),
    }
    if type(value).__name__.startswith(("Asset", "Dataset", "PartitionedAsset")):
        return {name: arguments[name] for name in ("assets", "timetable")}
    return {name: arguments[name] for name in ("cron", "timezone", "delta") if arguments[name] is not None}


def _function(value: Any) -> Any:
    """Where its source is, and the strings that its free names stand for. dagdocs reads the source itself."""
    function = inspect.unwrap(getattr(value, "__func__", value))
    code = getattr(function, "__code__", None)
    if code is None:
        return _object(function, ())
    return {
        "type": "function",
        "name": value.__name__,
        "doc": inspect.getdoc(value) if value.__doc__ else None,
        "file": code.co_filename,
        "line": code.co_firstlineno,
        "constants": _constants(function),
    }


def _constants(function: Any) -> dict[str, Any]:
    code = function.__code__
    free = {name: function.__globals__[name] for name in code.co_names if name in function.__globals__}
    for index, name in enumerate(code.co_freevars):
        with contextlib.suppress(ValueError):  # not yet assigned
            free[name] = function.__closure__[index].cell_contents
    for name, owner in list(free.items()):
        for attribute in code.co_names:
            free[f"{name}.{attribute}"] = inspect.getattr_static(owner, attribute, None)
    return {name: plain(value) for name, value in free.items() if _is_names(value)}


def _is_names(value: Any) -> bool:
    items = value if type(value) in (list, tuple) else [value]
    return all(issubclass(type(item), str) and len(item) <= 250 for item in items)
