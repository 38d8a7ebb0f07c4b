"""attrs, by both its names. Validators only refuse values, so they are not run."""

from collections.abc import Callable

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import certain
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.kit import Model, decided, each_of, exports, give_up, itself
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

KEY = "__attrs_fields__"


class _Factory(Field):
    pass


class _Attribute(Field):
    """Until its class is made, `default` and `validator` are decorators."""

    def attribute(self, vm: Machine, name: str) -> Value:
        if self.parameter or name not in ("default", "validator"):
            return super().attribute(vm, name)
        return Native(self._set_factory if name == "default" else itself, name)

    def _set_factory(self, vm: Machine, method: Value) -> Value:
        self.factory, self.options["takes_self"] = method, True
        return method


def _field(vm: Machine, default: Value = MISSING, *, factory: Value = MISSING, **options: Value) -> Field:
    if isinstance(default, _Factory):
        return _Attribute(MISSING, default.factory, **options | default.options)
    if isinstance(converters := options.get("converter"), list | tuple):
        options["converter"] = _pipe(vm, *converters)
    return _Attribute(default, factory, **options)


def _pipe(vm: Machine, *converters: Value) -> Native:
    def convert(vm: Machine, value: Value) -> Value:
        for converter in converters:
            value = call(vm, converter, [value])
        return value

    return Native(convert, "pipe")


def _optional(vm: Machine, converter: Value) -> Native:
    return Native(lambda vm, value: None if certain(vm, value) is None else call(vm, converter, [value]), "optional")


def _collect(vm: Machine, cls: Class, annotated: bool | None, kw_only: bool) -> Fields:
    explicit = [name for name, member in cls.members.items() if isinstance(member, _Attribute)]
    hinted = [name for name, annotation in cls.annotations.items() if hint_name(annotation) != "ClassVar"]
    annotated = {*explicit} <= {*hinted} if annotated is None else annotated
    names = hinted if annotated else explicit
    fields = {name: field for name, field in inherited(cls, KEY).items() if name not in names}
    for name in names:
        given = cls.members.pop(name, MISSING)
        field = fields[name] = declared(cls, name, given)
        field.parameter = field.options["alias"] = field.option("alias", name.lstrip("_"))
        field.options["kw_only"] = kw_only or field.option("kw_only", False)
    return fields


def _decorator(**defaults: Value) -> Callable[..., Value]:
    def decorate(vm: Machine, cls: Value = None, /, **given: Value) -> Value:
        if cls is None:
            return Native(lambda vm, cls: decorate(vm, cls, **given), "define")
        if given.keys() & {"field_transformer", "these"}:
            give_up(vm, "fields of attrs that the class body does not show")
        return _equip(vm, certain(vm, cls), defaults | given)

    return decorate


def _equip(vm: Machine, cls: Class, options: dict[str, Value]) -> Class:
    def hook(self: Instance, name: str) -> None:
        if (method := self.special(name)) is not MISSING:
            call(vm, method)

    fields = cls.members[KEY] = _collect(vm, cls, options["auto_attribs"], options.get("kw_only", False))
    fill = initialiser(vm, cls, fields, lambda self, _: hook(self, "__attrs_post_init__"))

    def initialise(vm: Machine, self: Instance, /, *args: Value, **kwargs: Value) -> None:
        hook(self, "__attrs_pre_init__")
        fill.invoke(vm, [self, *args], kwargs)

    keeps_own = not options.get("init", not (options["auto_detect"] and "__init__" in cls.members))
    cls.members["__attrs_init__" if keeps_own else "__init__"] = Native(
        initialise, "__init__", binds=True, effects=True
    )
    cls.members["__attrs_attrs__"] = tuple(fields.values())
    equal = options.get("eq", True)
    hashed = options.get("hash") or options.get("unsafe_hash") or (equal and options.get("frozen", False))
    add_methods(cls, fields, shown=options.get("repr", True), equal=equal, ordered=options["order"], hashed=hashed)
    return cls


def _has(vm: Machine, cls: Value) -> bool:
    return isinstance(certain(vm, cls), Class) and cls.lookup(KEY) is not MISSING


def _as_dict(vm: Machine, inst: Value, *, recurse: Value = True, filter: Value = None) -> dict[str, Value]:
    def convert(value: Value) -> Value:
        is_record = isinstance(value, Instance) and _has(vm, value.cls)
        return _as_dict(vm, value, filter=filter) if is_record else value

    values = {field: get_attribute(vm, inst, name) for name, field in fields_of(vm, inst, KEY).items()}
    kept = {f.name: value for f, value in values.items() if not filter or decided(vm, call(vm, filter, [f, value]))}
    return flatten(vm, kept, convert) if recurse else kept


def _fields(vm: Machine, cls: Value) -> Instance:
    fields = fields_of(vm, cls, KEY)
    listed = _FIELDS.new(vm, **fields)
    listed.payload = tuple(fields.values())
    return listed


_FIELDS = Model("Attributes", TYPES[tuple], whole=True)
_MODERN = {"auto_attribs": None, "auto_detect": True, "order": False}
_CLASSIC = {"auto_attribs": False, "auto_detect": False, "order": True}

MEMBERS = {
    **exports(
        "attr attrs",
        each_of("define mutable", _decorator(**_MODERN))
        | each_of("attributes attrs s", _decorator(**_CLASSIC))
        | each_of("attr attrib field ib", _field),
        frozen=_decorator(**_MODERN, frozen=True),
        dataclass=_decorator(**_CLASSIC | {"auto_attribs": True}),
        Factory=lambda vm, factory, takes_self=False: _Factory(MISSING, factory, takes_self=takes_self),
        NOTHING=ABSENT,
        asdict=_as_dict,
        evolve=lambda vm, inst, /, **changes: replaced(vm, inst, fields_of(vm, inst, KEY), changes),
        fields=_fields,
        fields_dict=lambda vm, cls: dict(fields_of(vm, cls, KEY)),
        has=_has,
    ),
    **exports("attr.converters attrs.converters", optional=_optional, pipe=_pipe),
}
