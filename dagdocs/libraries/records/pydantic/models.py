"""`BaseModel` and its kin."""

from __future__ import annotations

import json

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.builtin_types import keywords
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import certain, entries_of, sure
from dagdocs.evaluator.gate import HostType, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import ClassMethod, Native, Object, Property, call
from dagdocs.evaluator.values import MISSING, Set, Value
from dagdocs.libraries.copies import deepcopy
from dagdocs.libraries.kit import Model, each_of, give_up, nothing, unknowable
from dagdocs.libraries.records.fields import Field, declared, describe, hint_name, inherited
from dagdocs.libraries.records.pydantic.coercion import IS_ROOT, KEY, PRIVATE, given_fields, hint_of
from dagdocs.libraries.records.pydantic.dumping import dump
from dagdocs.libraries.records.pydantic.validation import extra_fields, fill, names_for
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.environment import getenv

_UNSET = "\0unset"


def _define(vm: Machine, cls: Class, **options: Value) -> None:
    """Collect a subclass's fields and settings."""
    config = {key: value for base in cls.mro[::-1] for key, value in base.members.get("model_config", {}).items()}
    if isinstance(inner := cls.own("Config"), Class):
        config |= {key: value for base in inner.mro[-2::-1] for key, value in base.members.items()}
    fields, private = inherited(cls, KEY), inherited(cls, PRIVATE)
    hinted = [name for name, annotation in cls.annotations.items() if hint_name(annotation) != "ClassVar"]
    bare = [n for n, m in cls.members.items() if isinstance(m, Field) or not isinstance(m, Object)]
    mixed_in = [(base, name) for base in cls.mro[:0:-1] if KEY not in base.members for name in base.annotations]
    for base, name in mixed_in:
        fields.setdefault(name, declared(base, name, base.own(name)))
    for name in dict.fromkeys(hinted + [name for name in bare if name not in cls.annotations]):
        if name == "model_config" or (name.startswith("__") and name != "__root__"):
            continue
        field = declared(cls, name, cls.members.pop(name, MISSING))
        field.default = MISSING if field.default is ... else field.default
        field.annotation = field.annotation or (fields[name].annotation if name in fields else None)
        _apply_notes(vm, field)
        if name.startswith("_") and name != "__root__":
            private[name] = field
        else:
            fields[name] = field
    cls.members.update({"model_config": config | options, KEY: fields, "__fields__": fields, PRIVATE: private})
    if "__root__" in fields:
        cls.members[IS_ROOT] = True


def _apply_notes(vm: Machine, field: Field) -> None:
    """`Annotated[int, Field(...)]` says the same as a default of `Field(...)`."""
    hint = hint_of(vm, field) if hint_name(field.annotation) == "Annotated" else None
    if not isinstance(hint, HostType):
        return
    for note in hint.args[1:]:
        if isinstance(note, Field):
            field.options = note.options | field.options
            if field.required:
                field.default, field.factory = note.default, note.factory


def _initialise(vm: Machine, self: Instance, /, **data: Value) -> None:
    fill(vm, self, data["__root__"] if "__root__" in data else keywords(vm, data))


def _from_data(vm: Machine, cls: Class, obj: Value, **options: Value) -> Value:
    if isinstance(obj, Instance) and cls in obj.cls.mro:
        return obj
    if type(obj) is dict and not all(base.library or "__init__" not in base.members for base in cls.mro):
        return call(vm, cls, (), certain(vm, obj))
    fill(vm, instance := Instance(vm, cls), obj)
    return instance


def _from_json(vm: Machine, cls: Class, text: Value, **options: Value) -> Value:
    return _from_data(vm, cls, call(vm, pure(json.loads), [text]))


def _construct(vm: Machine, cls: Class, /, **values: Value) -> Instance:
    instance = Instance(vm, cls)
    defaults = {name: field.fresh(vm, instance) for name, field in cls.lookup(KEY).items() if not field.required}
    instance.attrs.update(defaults | values)
    given_fields(vm, instance).extend(values)
    return instance


def _copy(vm: Machine, self: Instance, *, update: Value = None, deep: bool = False) -> Value:
    twin = Instance(vm, self.cls)
    changes = {plain(vm, key): sure(value) for key, value in entries_of(vm, () if update is None else update)}
    twin.attrs.update(deepcopy(vm, dict(self.attrs)) if deep else self.attrs, **changes)
    given_fields(vm, twin).extend([*given_fields(vm, self), *changes])
    return twin


def _as_json(separators: tuple[str, str]) -> Value:
    def run(vm: Machine, self: Instance, /, *, indent: Value = None, **options: Value) -> str:
        data = plain(vm, dump(vm, self, mode="json", **options))
        compact = separators[0] == ","
        return json.dumps(data, indent=indent, separators=None if indent else separators, ensure_ascii=not compact)

    return run


def _pairs(vm: Machine, self: Instance) -> list[tuple[str, Value]]:
    return [(name, get_attribute(vm, self, name)) for name in [*self.cls.lookup(KEY), *extra_fields(self)]]


def _on_class(names: str, function: Value, effects: bool = False) -> dict[str, Value]:
    return {name: ClassMethod(Native(function, name, effects=effects)) for name in names.split()}


BASE_MODEL = Model(
    "BaseModel",
    whole=True,
    __init__=Native(_initialise, "__init__", binds=True, effects=True),
    __iter__=_pairs,
    __eq__=lambda vm, self, other: getattr(other, "cls", None) is self.cls and _pairs(vm, self) == _pairs(vm, other),
    __repr__=lambda vm, self: describe(vm, self, self.cls.lookup(KEY)),
    __str__=lambda vm, self: " ".join(f"{name}={value!r}" for name, value in _pairs(vm, self)),
    model_post_init=nothing,
    model_dump_json=_as_json((",", ":")),
    json=_as_json((", ", ": ")),
    model_extra=Property(Native(lambda vm, self: {name: self.attrs[name] for name in extra_fields(self)})),
    **each_of("model_fields_set __fields_set__", Property(Native(lambda vm, self: Set(given_fields(vm, self))))),
    **each_of("dict model_dump", dump),
    **each_of("__copy__ copy model_copy", _copy),
    __deepcopy__=lambda vm, self, memo=None: _copy(vm, self, deep=True),
    **_on_class("parse_file", lambda vm, cls, path, **options: _from_json(vm, cls, disk.read(vm, path))),
    **_on_class("__init_subclass__", _define, effects=True),
    **_on_class("_from_data from_orm model_validate parse_obj validate", _from_data),
    **_on_class("model_validate_json parse_raw", _from_json),
    **_on_class("construct model_construct", _construct),
    **_on_class("model_rebuild update_forward_refs __pydantic_init_subclass__", nothing),
    **_on_class(
        "model_json_schema model_validate_strings schema schema_json",
        unknowable("dagdocs does not model all of `BaseModel`", kind="unmodelled"),
    ),
)


def _initialise_root(vm: Machine, self: Instance, root: Value = MISSING, **data: Value) -> None:
    fill(vm, self, data if root is MISSING else root)


def _root_of_type(vm: Machine, cls: Class, hint: Value) -> Class:
    field = Field()
    field.name, field.options["type"] = "root", hint
    members = {KEY: {"root": field}, "model_config": {}, PRIVATE: {}}
    return Class(cls.name, [cls], members)


ROOT_MODEL = Model(
    "RootModel",
    BASE_MODEL,
    whole=True,
    __pydantic_root_model__=True,
    __init__=Native(_initialise_root, "__init__", binds=True, effects=True),
    __class_getitem__=ClassMethod(Native(_root_of_type)),
)


def _from_environment(vm: Machine, field: Field, config: dict[str, Value]) -> Value:
    """A field's value from the declared environment, or MISSING to take its default."""
    aliases = [name for name in names_for(vm, field, config) if name != field.name]
    usual = aliases[0] if aliases else plain(vm, config.get("env_prefix", "")) + field.name
    name = plain(vm, field.option("env", usual))
    if not config.get("case_sensitive"):
        name = next((key for key in vm.inputs.declared["env"] if key.lower() == name.lower()), name.upper())
    value = getenv(vm, name, MISSING if field.required else _UNSET)
    if type(value) is not str:
        return value
    if value == _UNSET:
        return MISSING
    is_nested = value.lstrip().startswith(("[", "{")) and getattr(hint_of(vm, field), "host", None) is not str
    return call(vm, pure(json.loads), [value]) if is_nested else value


def _initialise_settings(vm: Machine, self: Instance, /, **data: Value) -> None:
    config = self.cls.lookup("model_config")
    if self.cls.lookup("settings_customise_sources") is not MISSING or "customise_sources" in config:
        give_up(vm, "settings with sources of their own")
    data = {key: value for key, value in data.items() if not key.startswith("_")}
    for field in self.cls.lookup(KEY).values():
        key = names_for(vm, field, config)[0]
        if key not in data and (value := _from_environment(vm, field, config)) is not MISSING:
            data[key] = value
    _initialise(vm, self, **data)


SETTINGS = Model(
    "BaseSettings", BASE_MODEL, whole=True, __init__=Native(_initialise_settings, "__init__", binds=True, effects=True)
)
