"""`dataclasses`."""

from collections.abc import Callable
from functools import partial

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.gate import exception_type
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import MISSING, Set, Undecided, Unknown, Value
from dagdocs.libraries.copies import deepcopy
from dagdocs.libraries.kit import exports, marker
from dagdocs.libraries.records.fields import (
    ABSENT,
    Field,
    Fields,
    add_methods,
    declared,
    fields_of,
    flatten,
    hint_name,
    inherited,
    initialiser,
    replaced,
)

KEY = "__dataclass_fields__"


def collect(cls: Class, kw_only: bool) -> Fields:
    fields = inherited(cls, KEY)
    for name, annotation in cls.annotations.items():
        hint = hint_name(annotation)
        kw_only = kw_only or hint == "KW_ONLY"
        if hint in ("KW_ONLY", "ClassVar"):
            continue
        field = fields[name] = declared(cls, name, cls.lookup(name))
        field.stored = hint != "InitVar"
        field.options["kw_only"] = field.option("kw_only", kw_only)
        if field.default is MISSING:
            cls.members.pop(name, None)
        elif name in cls.members:
            cls.members[name] = field.default
    return fields


def dataclass(vm: Machine, cls: Value = None, /, **options: Value) -> Value:
    if cls is None:
        return Native(lambda vm, cls: dataclass(vm, cls, **options), "dataclass")
    if isinstance(cls, Unknown):
        raise Undecided(cls)

    def finish(self: Instance, passed: list[Value]) -> None:
        if (hook := self.special("__post_init__")) is not MISSING:
            call(vm, hook, passed)

    fields = cls.members[KEY] = collect(cls, options.get("kw_only", False))
    if options.get("init", True):
        cls.members.setdefault("__init__", initialiser(vm, cls, fields, finish))
    cls.members["__replace__"] = Native(_replace, "__replace__", binds=True, effects=True)
    equal = options.get("eq", True)
    hashed = options.get("unsafe_hash") or (equal and options.get("frozen", False))
    add_methods(
        cls, fields, shown=options.get("repr", True), equal=equal, ordered=options.get("order", False), hashed=hashed
    )
    return cls


def _checked_dataclass(vm: Machine, cls: Value = None, /, **options: Value) -> Value:
    """With the rules that pydantic's version of it loosens."""
    if cls is None:
        return Native(lambda vm, cls: _checked_dataclass(vm, cls, **options), "dataclass")
    has_default = False
    for name, field in dataclass(vm, cls, **options).members[KEY].items():
        if field.stored and type(field.default) in (list, dict, Set):
            vm.complain(ValueError, f"the field '{name}' has a mutable default, and needs a `default_factory`")
        if options.get("init", True) is True and field.option("init") is True and field.options["kw_only"] is False:
            if field.required and has_default:
                vm.complain(TypeError, f"the field '{name}' has no default, but follows one that has")
            has_default |= not (field.required or isinstance(field.default, Unknown))  # that may be a `field()`
    if options.get("frozen") is True:
        cls.members["__setattr__"] = Native(partial(_set_frozen, cls), "__setattr__", binds=True)
    return cls


def _set_frozen(cls: Class, vm: Machine, self: Instance, name: Value, value: Value) -> None:
    """A plain subclass may have further attributes."""
    if self.cls is cls or name in cls.members[KEY]:
        vm.complain(AttributeError, f"'{self.name}' is frozen, so '{name}' cannot be set")
    self.assign_plainly(name, value)


def _replace(vm: Machine, obj: Value, /, **changes: Value) -> Value:
    return replaced(vm, obj, fields_of(vm, obj, KEY), changes)


def _fields(vm: Machine, record: Value) -> tuple[Field, ...]:
    return tuple(field for field in fields_of(vm, record, KEY).values() if field.stored)


def _is_dataclass(vm: Machine, obj: Value) -> bool:
    if isinstance(obj, Unknown):
        raise Undecided(obj)
    cls = obj.cls if isinstance(obj, Instance) else obj
    return isinstance(cls, Class) and cls.lookup(KEY) is not MISSING


def _flattened(vm: Machine, record: Value, build: Callable[[list[tuple[str, Value]]], Value]) -> Value:
    def convert(value: Value) -> Value:
        is_record = isinstance(value, Instance) and _is_dataclass(vm, value)
        return _flattened(vm, value, build) if is_record else deepcopy(vm, value)

    return build([(f.name, flatten(vm, get_attribute(vm, record, f.name), convert)) for f in _fields(vm, record)])


def _as_dict(vm: Machine, obj: Value, *, dict_factory: Value = None) -> Value:
    return _flattened(vm, obj, lambda pairs: call(vm, dict_factory, [pairs]) if dict_factory else dict(pairs))


MEMBERS = exports(
    "dataclasses",
    dataclass=_checked_dataclass,
    field=lambda vm, *, default=MISSING, default_factory=MISSING, **options: Field(default, default_factory, **options),
    fields=_fields,
    is_dataclass=_is_dataclass,
    asdict=_as_dict,
    astuple=lambda vm, obj: _flattened(vm, obj, lambda pairs: tuple(value for _, value in pairs)),
    replace=_replace,
    MISSING=ABSENT,
    InitVar=marker("InitVar"),
    KW_ONLY=marker("KW_ONLY"),
    FrozenInstanceError=exception_type(AttributeError),
)
