"""Airflow's values as JSON. Whatever JSON lacks becomes `{"type": ..., ...}`, with the fields of a record's value."""

import datetime
import enum
import functools
import inspect
import os
import re
import sys
import types
from typing import Any

from .watch import is_own

_MAX_DEPTH = 40
_ASSET_CLASSES = {"Asset", "Dataset", "AssetAlias", "DatasetAlias", "AssetRef", "_DatasetAliasCondition"}
_DECLARES_FIELDS = ("attribute_map", "__dataclass_fields__", "__attrs_attrs__", "__fields__")

referred: dict[int, Any] = {}  # what `refer` has named; `definitions` describes each


def refer(value: Any) -> int:
    referred[id(value)] = value
    return id(value)


def is_own_source(file: str) -> bool:
    return is_own(file) and not file.startswith(os.path.dirname(os.__file__) + os.sep)  # the standard library


def is_own_class(value: Any) -> bool:
    """A DAG file's module may be gone from `sys.modules`, and then the class counts as the repository's."""
    if not inspect.isclass(value):
        return False
    module = sys.modules.get(value.__module__)
    file = getattr(module, "__file__", None)
    return module is None or (file is not None and is_own_source(file))


def classes_of(value: Any) -> list[str]:
    return [each.__name__ for each in type(value).__mro__[:-1]]


def plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if id(value) in parents or len(parents) > _MAX_DEPTH:
        return _opaque("…")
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
    if isinstance(value, (functools.partial, types.FunctionType, types.MethodType)):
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
    """By its attributes: a `repr` may hold an address, which changes from run to run."""
    if is_own_class(value):
        return {"type": "class", "name": value.__name__, "definition": refer(value)}
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return _opaque(getattr(value, "__name__", "function"))
    return {"type": "object", "name": type(value).__name__, "attributes": plain(_attributes(value), parents)}


def _attributes(value: Any) -> dict[str, Any]:
    """Of a library's object only the public ones, and unless it is a record of data, only the simplest."""
    cls, held = type(value), dict(getattr(value, "__dict__", {}))
    if is_own_class(cls):
        return held
    is_record = any(hasattr(cls, name) for name in _DECLARES_FIELDS)
    found = {}
    for name, item in held.items():
        if name.startswith("_") and is_record and isinstance(getattr(cls, name[1:], None), property):
            name = name[1:]
        is_data = is_record and item is not None and name != "local_vars_configuration"  # Kubernetes' client settings
        if not name.startswith("_") and (is_data or type(item) in (str, int, float)):
            found[name] = item
    return found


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
        "interval": field(parts[0], "interval"),
        "assets": field(value, "asset_condition", "dataset_condition"),
        "timetable": field(value, "timetable"),
    }
    if type(value).__name__.startswith(("Asset", "Dataset", "PartitionedAsset")):
        return {name: arguments[name] for name in ("assets", "timetable")}
    return {name: arguments[name] for name in ("cron", "timezone", "delta", "interval") if arguments[name] is not None}


def function_of(value: Any) -> Any:
    """The function inside a method, a partial, a property or a decorator's wrapper. None if there is none."""
    inner: Any
    for _ in range(20):  # `__wrapped__` can lead in a circle
        if isinstance(value, functools.partial):
            inner = value.func
        elif isinstance(value, property):
            inner = value.fget
        elif isinstance(value, (types.MethodType, staticmethod, classmethod)):
            inner = value.__func__
        else:
            inner = inspect.getattr_static(value, "__wrapped__", None)
        if inner is None:
            break
        value = inner
    return value if isinstance(value, types.FunctionType) else None


def _function(value: Any) -> Any:
    function = function_of(value)
    if function is None:
        return _opaque(getattr(value, "__name__", "function"))
    return {
        "type": "function",
        "name": function.__name__,
        "doc": inspect.getdoc(function) if function.__doc__ else None,
        "source": refer(function),
        "definition": refer(value),
    }
