"""Named tuples: subclasses of `tuple` with a property for each item."""

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.gate import TYPES, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import make_class
from dagdocs.evaluator.objects import ClassMethod, Native, Property, call
from dagdocs.evaluator.values import MISSING, Namespace, Value
from dagdocs.libraries.kit import exports, give_up, marker, methods
from dagdocs.libraries.records.fields import bind_fields, declared, describe, signature, value_for


def _equip(vm: Machine, cls: Class, defaults: dict[str, Value]) -> Class:
    """`defaults` has every field, with MISSING for those that are required."""
    fields = {name: declared(cls, name, default) for name, default in defaults.items()}
    function = signature(vm, cls, fields.values())

    def new(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Instance:
        given = bind_fields(vm, cls, function, args, kwargs)
        instance = Instance(vm, cls)
        instance.payload = tuple(value_for(vm, field, given[name], instance) for name, field in fields.items())
        return instance

    def as_dict(vm: Machine, self: Instance) -> dict[str, Value]:
        return dict(zip(fields, self.payload, strict=True))

    def replace(vm: Machine, self: Instance, /, **changes: Value) -> Instance:
        return new(vm, self.cls, **as_dict(vm, self) | changes)

    def item(index: int) -> Property:
        return Property(Native(lambda vm, self: self.payload[index], "item"))

    added = {
        "__new__": Native(new, "__new__"),
        "__repr__": lambda vm, self: describe(vm, self, fields),
        "__match_args__": tuple(fields),
        "__replace__": replace,
        "_replace": replace,
        "_asdict": as_dict,
        "_fields": tuple(fields),
        "_field_defaults": {name: default for name, default in defaults.items() if default is not MISSING},
        "_make": ClassMethod(Native(lambda vm, cls, items: call(vm, cls, items_of(vm, items)), "_make")),
    }
    cls.members.update({**methods(added), **cls.members, **{name: item(i) for i, name in enumerate(fields)}})
    return cls


def _namedtuple(vm: Machine, typename: Value, field_names: Value, *, defaults: Value = None, **options: Value) -> Value:
    if options.get("rename"):
        give_up(vm, "the renaming of a named tuple's fields")
    names = plain(vm, field_names)
    names = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    given = [] if defaults is None else items_of(vm, defaults)
    cls = make_class(vm, plain(vm, typename), [TYPES[tuple]], Namespace(), {})
    return _equip(vm, cls, dict(zip(names, [MISSING] * (len(names) - len(given)) + given, strict=True)))


def _subclassed(vm: Machine, cls: Class) -> None:
    if NAMED_TUPLE in cls.bases:
        _equip(vm, cls, {name: cls.own(name) for name in cls.annotations})


NAMED_TUPLE = marker(
    "NamedTuple",
    TYPES[tuple],
    make=Native(lambda vm, name, fields: _namedtuple(vm, name, [pair[0] for pair in fields]), "NamedTuple"),
    __init_subclass__=ClassMethod(Native(_subclassed, effects=True)),
)

MEMBERS = exports("collections", namedtuple=_namedtuple) | exports("typing typing_extensions", NamedTuple=NAMED_TUPLE)
