"""`collections.abc`, the mappings that are built on it, and `types`."""

from __future__ import annotations

from collections import abc

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import (
    certain,
    entries_of,
    get_item,
    has_item,
    items_of,
    length,
    make_dict,
    set_item,
    sure,
)
from dagdocs.evaluator.gate import TYPES, HostType, is_raised, plain
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Method, Native, Property, call
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.kit import Model, decided, exports, itself, methods, send
from dagdocs.libraries.records.fields import describe


def _snapshot(vm: Machine, mapping: Value) -> dict[Value, Value]:
    return {key: get_item(vm, mapping, key) for key in certain(vm, items_of(vm, mapping))}


def _get(vm: Machine, self: Value, key: Value, default: Value = None) -> Value:
    certain(vm, key)
    try:
        with vm.trying():
            return get_item(vm, self, key)
    except Raised as error:
        if is_raised(error, KeyError):
            return default
        raise


def _update(vm: Machine, self: Value, /, *args: Value, **kwargs: Value) -> None:
    for key, value in make_mapping(vm, *args, **kwargs).items():
        set_item(vm, self, key, value)


def _setdefault(vm: Machine, self: Value, key: Value, default: Value = None) -> Value:
    set_item(vm, self, key, value := _get(vm, self, key, default))
    return value


def _pop(vm: Machine, self: Value, key: Value, default: Value = MISSING) -> Value:
    if default is not MISSING and not decided(vm, has_item(vm, self, key)):
        return default
    value = get_item(vm, self, key)
    set_item(vm, self, key)
    return value


def _view(name: str) -> Value:
    return lambda vm, self: send(vm, _snapshot(vm, self), name)


_MIXINS: dict[str, dict[str, Value]] = {
    "Mapping": {
        "get": _get,
        "__contains__": lambda vm, self, key: _get(vm, self, key, MISSING) is not MISSING,
        "__eq__": lambda vm, self, other: _snapshot(vm, self) == other,
        **{name: _view(name) for name in ("items", "keys", "values")},
    },
    "MutableMapping": {"pop": _pop, "setdefault": _setdefault, "update": _update},
    "Iterator": {"__iter__": itself},
    "Sequence": {
        name: lambda vm, self, *args, _name=name: send(vm, items_of(vm, self), _name, *args)
        for name in ("count", "index")
    },
    "MutableSequence": {"append": lambda vm, self, item: send(vm, self, "insert", length(vm, self), item)},
}


def _abstract(host: type) -> HostType:
    mixins = {name: member for base in host.__mro__ for name, member in _MIXINS.get(base.__name__, {}).items()}
    cls = HostType(host, [OBJECT], None, (), methods(mixins))
    cls.built_in = False
    return cls


_ABSTRACT = {name: _abstract(getattr(abc, name)) for name in abc.__all__ if name != "ByteString"}


def _through(attribute: str, names: str) -> dict[str, Value]:
    """Methods that hand their work to the value of an attribute."""

    def forward(name: str) -> Value:
        return lambda vm, self, /, *args, **kwargs: send(vm, find_attribute(vm, self, attribute), name, *args, **kwargs)

    return {name: forward(name) for name in names.split()}


def _sized(attribute: str) -> dict[str, Value]:
    return {
        "__iter__": lambda vm, self: find_attribute(vm, self, attribute),
        "__len__": lambda vm, self: length(vm, find_attribute(vm, self, attribute)),
        **_through(attribute, "__contains__ __getitem__ copy get items keys values"),
    }


def _start_user_dict(vm: Machine, self: Instance, source: Value = None, /, **kwargs: Value) -> None:
    self.attrs["data"] = {}
    send(vm, self, "update", () if source is None else source, **kwargs)


def _user_item(vm: Machine, self: Instance, key: Value) -> Value:
    missing = self.special("__missing__")
    if missing is not MISSING and not decided(vm, has_item(vm, self.attrs["data"], key)):
        return call(vm, missing, [key])
    return get_item(vm, self.attrs["data"], key)


_USER_DICT = Model(
    "UserDict",
    _ABSTRACT["MutableMapping"],
    __init__=_start_user_dict,
    __getitem__=_user_item,
    __delitem__=lambda vm, self, key: set_item(vm, self.attrs["data"], key),
    __repr__=lambda vm, self: repr(self.attrs["data"]),
    **{name: _sized("data")[name] for name in ("__contains__", "__iter__", "__len__")},
    **_through("data", "__setitem__ clear"),
)
_CHAIN_MAP: Model = Model(
    "ChainMap",
    _ABSTRACT["MutableMapping"],
    __init__=lambda vm, self, *maps: self.attrs.update(maps=list(maps) or [{}]),
    __setitem__=lambda vm, self, key, value: set_item(vm, self.attrs["maps"][0], key, value),
    __delitem__=lambda vm, self, key: set_item(vm, self.attrs["maps"][0], key),
    _merged=Property(
        Native(lambda vm, self: make_dict(vm, [e for m in self.attrs["maps"][::-1] for e in entries_of(vm, sure(m))]))
    ),
    new_child=lambda vm, self, m=None: _CHAIN_MAP.new(vm, maps=[{} if m is None else m, *self.attrs["maps"]]),
    **_sized("_merged"),
)
_PROXY = Model(
    "mappingproxy",
    _ABSTRACT["Mapping"],
    __init__=lambda vm, self, data: self.attrs.update(_data=data),
    **_sized("_data"),
)
NAMESPACE = Model(
    "namespace",
    whole=True,
    __init__=lambda vm, self, /, *args, **kwargs: _start_namespace(vm, self, make_mapping(vm, *args, **kwargs)),
    __eq__=lambda vm, self, other: isinstance(other, Instance) and self.attrs == other.attrs,
    __repr__=lambda vm, self: describe(vm, self, self.attrs),
)


def _start_namespace(vm: Machine, self: Instance, entries: dict[Value, Value]) -> None:
    self.attrs.update({key: sure(value) for key, value in entries.items() if type(key) is str})
    if unknown_keys := [key for key in entries if type(key) is not str]:
        self.cls = Class(self.name, [self.cls])
        self.cls.unseen = unknown_keys[0]


MEMBERS = {
    **exports("collections collections.abc", _ABSTRACT),
    **exports(
        "collections",
        ChainMap=_CHAIN_MAP,
        UserDict=_USER_DICT,
    ),
    **exports(
        "types",
        SimpleNamespace=NAMESPACE,
        MappingProxyType=_PROXY,
        NoneType=TYPES[type(None)],
        MethodType=lambda vm, function, instance: Method(function, instance),
        ModuleType=lambda vm, name, doc=None: Module(plain(vm, name), "", []),
    ),
}
