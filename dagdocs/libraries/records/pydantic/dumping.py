"""Turns models back into data."""

import datetime as dt
from pathlib import PurePosixPath

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.gate import ATOMS, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Computed, call
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.libraries.enums import ENUM
from dagdocs.libraries.kit import give_up
from dagdocs.libraries.records.fields import Field, flatten
from dagdocs.libraries.records.pydantic.coercion import IS_ROOT, KEY, Config, given_fields
from dagdocs.libraries.records.pydantic.validation import extra_fields, hooks


class ComputedField(Computed):
    """A property that is dumped like a field."""


def dump_value(vm: Machine, value: Value, options: Config) -> Value:
    inner = {name: option for name, option in options.items() if name not in ("exclude", "include")}

    def convert(item: Value) -> Value:
        if isinstance(item, Instance) and item.cls.lookup(KEY) is not MISSING:
            return dump(vm, item, **inner)
        return _as_json(vm, item) if options.get("mode") == "json" else item

    return flatten(vm, value, convert)


def _as_json(vm: Machine, value: Value) -> Value:
    if ENUM.made(vm, value):
        return value.attrs["_value_"]
    if type(value) in (PurePosixPath, dt.date):
        return str(value)
    known = type(value) in ATOMS or isinstance(value, Unknown)
    return value if known else vm.unknown("dagdocs does not model how pydantic writes a value as JSON")


def dump(vm: Machine, self: Instance, /, **options: Value) -> Value:
    cls = self.cls
    include, exclude = (plain(vm, options.get(name)) for name in ("include", "exclude"))
    if hooks(cls, "field_serializer", "model_serializer") or dict in (type(include), type(exclude)):
        give_up(vm, "this way of dumping a model")
    if cls.lookup(IS_ROOT) is True:
        return dump_value(vm, self.attrs.get("root", self.attrs.get("__root__")), options)
    computed = [n for base in reversed(cls.mro) for n, member in base.members.items() if type(member) is ComputedField]
    fields = cls.lookup(KEY) | {name: Field() for name in [*extra_fields(self), *computed]}
    data = {}
    for name, field in fields.items():
        value = get_attribute(vm, self, name)
        if not _is_left_out(vm, self, name, field, options):
            key = _alias(vm, self, field, name) if options.get("by_alias") else name
            data[key] = dump_value(vm, value, options)
            if options.get("exclude_none") and isinstance(value, Unknown) and not value.present:
                data[key] = vm.maybe(data[key], value.cause)
    return data


def _is_left_out(vm: Machine, self: Instance, name: str, field: Field, options: Config) -> bool:
    value, include = get_attribute(vm, self, name), options.get("include")
    if field.option("exclude", False) or name in (options.get("exclude") or ()):
        return True
    if options.get("exclude_unset") and name in self.cls.lookup(KEY) and name not in given_fields(vm, self):
        return True
    if options.get("exclude_defaults") and not field.required and value == field.fresh(vm, self):
        return True
    return (include is not None and name not in include) or bool(options.get("exclude_none") and value is None)


def _alias(vm: Machine, self: Instance, field: Field, name: str) -> Value:
    generator = self.cls.lookup("model_config").get("alias_generator")
    generated = name if generator is None else call(vm, generator, [name])
    return field.option("serialization_alias", field.option("alias", generated))
