"""Fills a model's fields from data, running the validators of the evaluated code."""

from __future__ import annotations

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import entries_of, get_item, items_of, look_up, make_dict, sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import is_raised
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native, Object, StaticMethod, call
from dagdocs.evaluator.values import MISSING, Maybe, Unknown, Value, join
from dagdocs.libraries.copies import deepcopy
from dagdocs.libraries.kit import Model, give_up
from dagdocs.libraries.records.fields import Field
from dagdocs.libraries.records.pydantic.coercion import (
    IS_ROOT,
    KEY,
    PRIVATE,
    Config,
    ValidationError,
    accepts_none,
    coerce,
    constrained,
    given_fields,
    hint_of,
    invalid,
)

_INFO = Model("ValidationInfo")


class Hook(Object):
    """A method under one of pydantic's decorators."""

    def __init__(self, kind: str, function: Value, names: tuple[Value, ...], options: Config) -> None:
        super().__init__()
        self.kind = kind
        self.function = function.function if isinstance(function, StaticMethod) else function
        self.names = names
        self.options = options
        self.mode = options.get("mode", "before" if options.get("pre") else "after")

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return Native(lambda vm, /, *args, **kwargs: call(vm, self.function, [owner, *args], kwargs), self.kind)

    def run(self, vm: Machine, cls: Class, value: Value, data: Value = None, name: str | None = None) -> Value:
        """Call it with the arguments that its signature asks for."""
        if not isinstance(self.function, Function):
            give_up(vm, "this validator")
        parameters = self.function.positional
        args = [cls, value] if parameters[0] in ("cls", "klass", "_") else [value]
        kwargs = {}
        if self.kind == "validator":
            wanted = [*self.function.parameters[len(args) :], *(["values"] if self.function.node.args.kwarg else [])]
            kwargs = {p: data if p == "values" else _INFO.new(vm, name=name) for p in wanted}
        elif len(parameters) > len(args):
            args.append(_INFO.new(vm, data=data, field_name=name, context=None))
        try:
            return call(vm, self.function, args, kwargs)
        except Raised as error:
            if is_raised(error, ValueError) or is_raised(error, AssertionError):
                raise Raised(error.site, ValidationError, "", error.uncertainty) from None
            raise


def hooks(cls: Class, *kinds: str) -> list[Hook]:
    members = {name: member for base in reversed(cls.mro) for name, member in base.members.items()}
    return [member for member in members.values() if isinstance(member, Hook) and member.kind in kinds]


def extra_fields(model: Instance) -> list[str]:
    cls = model.cls
    return [
        name for name in model.attrs if name[:1] != "_" and name not in cls.lookup(KEY) and cls.lookup(name) is MISSING
    ]


def names_for(vm: Machine, field: Field, config: Config) -> list[Value]:
    """The keys under which data may hold a field."""
    alias = field.option("validation_alias", field.option("alias", None))
    if alias is None and (generator := config.get("alias_generator")) is not None:
        alias = call(vm, generator, [field.name])
    if alias is None:
        return [field.name]
    aliases = alias if type(alias) is list else [alias]
    by_name = any(map(config.get, ("populate_by_name", "validate_by_name", "allow_population_by_field_name")))
    return [*aliases, field.name] if by_name else aliases


def fill(vm: Machine, self: Instance, data: Value) -> None:
    cls, config = self.cls, self.cls.lookup("model_config")
    whole = hooks(cls, "model_validator", "root_validator")
    for hook in reversed(whole):
        if hook.mode != "after":
            data = hook.run(vm, cls, data) if hook.mode == "before" else give_up(vm, "a wrapping validator")
    values: Value = _values(vm, self, _as_mapping(vm, cls, data), config)
    for hook in whole:
        if hook.kind == "root_validator" and hook.mode == "after":
            values = hook.run(vm, cls, values)
    for name in cls.lookup(KEY):
        vm.store(self.attrs, name, get_item(vm, values, name))
    for name, field in cls.lookup(PRIVATE).items():
        if not field.required:
            vm.store(self.attrs, name, field.fresh(vm, self))
    if (finish := self.special("model_post_init")) is not MISSING:
        call(vm, finish, [None])
    for hook in whole:
        if hook.kind == "model_validator" and hook.mode == "after":
            hook.run(vm, cls, self)


def _as_mapping(vm: Machine, cls: Class, data: Value) -> dict[Value, Value]:
    if cls.lookup(IS_ROOT) is True:
        return dict.fromkeys(cls.lookup(KEY), data)
    if isinstance(data, Instance) and not isinstance(data.payload, dict):
        found = {name: find_attribute(vm, data, name) for name in cls.lookup(KEY)}
        return {name: value for name, value in found.items() if value is not MISSING}
    if not isinstance(data, dict | Instance | Unknown):
        raise invalid(vm)
    return make_dict(vm, entries_of(vm, data))


def _values(vm: Machine, self: Instance, data: dict[Value, Value], config: Config) -> dict[str, Value]:
    cls, values, used = self.cls, dict[str, Value](), set[str]()
    given = given_fields(vm, self)
    checks = hooks(cls, "field_validator", "validator")
    for name, field in cls.lookup(KEY).items():
        keys = names_for(vm, field, config)
        used.update(key for key in keys if type(key) is str)
        found = next((value for key in keys if (value := look_up(vm, data, key)) is not MISSING), MISSING)
        own = [hook for hook in checks if name in hook.names or "*" in hook.names]
        if found is MISSING:
            values[name] = _default(vm, self, field, own, values)
            continue
        given.append(name)
        values[name] = _checked(vm, cls, field, own, sure(found), values)
        if type(found) is Maybe and not field.required:
            values[name] = join([values[name], _default(vm, self, field, own, values)], found.cause)
    extra = {key: value for key, value in data.items() if type(key) is str and key not in used}
    if cls.unseen is not None or config.get("extra") == "allow":
        self.attrs.update({key: sure(value) for key, value in extra.items()})
    elif config.get("extra") == "forbid" and any(type(value) is not Maybe for value in extra.values()):
        raise invalid(vm)
    return values


def _default(vm: Machine, self: Instance, field: Field, checks: list[Hook], values: dict[str, Value]) -> Value:
    if field.required and not accepts_none(hint_of(vm, field)):
        raise invalid(vm)
    value = None if field.required else field.fresh(vm, self)
    value = deepcopy(vm, value) if type(value) in (list, dict) else value
    config = self.cls.lookup("model_config")
    always = field.option("validate_default", config.get("validate_default") or config.get("validate_all"))
    if always or any(hook.options.get("always") for hook in checks):
        return _checked(vm, self.cls, field, checks, value, values)
    return value


def _checked(
    vm: Machine, cls: Class, field: Field, checks: list[Hook], value: Value, values: dict[str, Value]
) -> Value:
    def run(hook: Hook, value: Value) -> Value:
        if hook.options.get("each_item") and type(value) is list:
            return [hook.run(vm, cls, item, values, field.name) for item in items_of(vm, value)]
        return hook.run(vm, cls, value, values, field.name)

    if any(hook.mode in ("wrap", "plain") for hook in checks):
        return vm.unknown("dagdocs does not model a validator that replaces pydantic's own")
    before = [hook for hook in checks if hook.mode == "before"]
    for hook in before if before and before[0].kind == "validator" else reversed(before):
        value = run(hook, value)
    if value is not None or field.default is not None:
        value = constrained(vm, coerce(vm, hint_of(vm, field), value, cls.lookup("model_config")), field.options)
    for hook in checks:
        value = run(hook, value) if hook.mode == "after" else value
    return value
