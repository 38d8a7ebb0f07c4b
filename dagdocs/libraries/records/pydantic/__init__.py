"""pydantic 1 and 2. Where they differ, the reading under which the file loads is taken."""

from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.gate import TYPES, exception_type
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, Object, Property
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.hints import FORMS
from dagdocs.libraries.kit import Model, each_of, exports, send
from dagdocs.libraries.records import dataclasses
from dagdocs.libraries.records.fields import ABSENT, Field, fields_of
from dagdocs.libraries.records.pydantic.coercion import Step, ValidationError, coerce, hint_of
from dagdocs.libraries.records.pydantic.dumping import ComputedField, dump_value
from dagdocs.libraries.records.pydantic.models import BASE_MODEL, ROOT_MODEL, SETTINGS
from dagdocs.libraries.records.pydantic.validation import Hook


def _field(vm: Machine, default: Value = MISSING, *, default_factory: Value = MISSING, **options: Value) -> Field:
    return Field(MISSING if default is ... else default, default_factory, **options)


def _hook(kind: str) -> Value:
    def make(vm: Machine, /, *names: Value, **options: Value) -> Value:
        if names and isinstance(names[0], Object):  # used without brackets
            return Hook(kind, names[0], (), options)
        return Native(lambda vm, function: Hook(kind, function, names, options), kind)

    return make


def _computed(vm: Machine, getter: Value = None, /, **options: Value) -> Value:
    if getter is None:
        return Native(_computed, "computed_field")
    return ComputedField(getter.getter if isinstance(getter, Property) else getattr(getter, "func", getter))


def _dataclass(vm: Machine, cls: Value = None, /, **options: Value) -> Value:
    if cls is None:
        return Native(lambda vm, cls: _dataclass(vm, cls, **options), "dataclass")
    if isinstance(cls, Class) and any(isinstance(member, Hook) for member in cls.members.values()):
        return vm.unknown("dagdocs does not model the validators of a dataclass")
    for field in fields_of(vm, dataclasses.dataclass(vm, cls, **options), dataclasses.KEY).values():
        field.options["converter"] = Native(lambda vm, v, _f=field: coerce(vm, hint_of(vm, _f), v, {}), "coerce")
    return cls


def _validate(vm: Machine, self: Instance, value: Value, **options: Value) -> Value:
    return coerce(vm, self.attrs["_type"], value, {})


def _narrowed(host: type) -> Value:
    return lambda vm, /, *args, **limits: TYPES[host].with_args(args[0]) if args else TYPES[host]


_ADAPTER = Model(
    "TypeAdapter",
    __init__=lambda vm, self, type, **options: self.attrs.update(_type=type),
    validate_python=_validate,
    validate_json=lambda vm, self, text: _validate(vm, self, send(vm, vm.external("json"), "loads", text)),
    dump_python=lambda vm, self, value, **options: dump_value(vm, value, options),
)
_PLAIN_TYPES = {
    int: "NegativeInt NonNegativeInt NonPositiveInt PositiveInt StrictInt",
    float: "NegativeFloat NonNegativeFloat PositiveFloat StrictFloat",
    str: "EmailStr StrictStr",
    bool: "StrictBool",
}
_PARTS = ("", ".class_validators", ".fields", ".functional_validators", ".main", ".tools", ".types")
_MODULES = " ".join(f"pydantic{part} pydantic.v1{part}" for part in _PARTS) + " pydantic_core pydantic_settings"
_HOOKS = "field_serializer field_validator model_serializer model_validator root_validator validator"

MEMBERS = {
    **exports(
        _MODULES,
        {name: _hook(name) for name in _HOOKS.split()}
        | {name: TYPES[host] for host, names in _PLAIN_TYPES.items() for name in names.split()}
        | {f"con{host.__name__}": _narrowed(host) for host in (float, int, list, set)}
        | {f"{m.title()}Validator": lambda vm, func, _m=m: Step(_m, func) for m in ("after", "before", "plain")}
        | each_of("ConfigDict SettingsConfigDict StringConstraints", make_mapping)
        | each_of("Field PrivateAttr", _field),
        BaseModel=BASE_MODEL,
        BaseSettings=SETTINGS,
        RootModel=ROOT_MODEL,
        TypeAdapter=_ADAPTER,
        ValidationError=exception_type(ValidationError),
        PydanticUndefined=ABSENT,
        AliasChoices=lambda vm, *names: list(names),
        computed_field=_computed,
        constr=lambda vm, **limits: FORMS["Annotated"].with_args((TYPES[str], limits)),
        parse_obj_as=lambda vm, type_, obj: coerce(vm, type_, obj, {}),
    ),
    **exports("pydantic.Extra pydantic.v1.Extra", {name: name for name in ("allow", "forbid", "ignore")}),
    **exports("pydantic.dataclasses", dataclass=_dataclass),
}
