"""Reading and writing attributes, and asking for types."""

from collections import abc

from dagdocs.evaluator.branches import each
from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.gate import TYPES, HostType, host_attribute, is_raised
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import MISSING, OneOf, Text, Undecided, Unknown, Value, options


def get_attribute(vm: Machine, value: Value, name: str) -> Value:
    if type(value) is OneOf:
        return each(vm, value, lambda option: get_attribute(vm, option, name))
    found = _look_up(vm, value, name)
    if found is MISSING:
        raise vm.error(AttributeError, f"{_describe(value)} has no attribute '{name}'")
    return found


def find_attribute(vm: Machine, value: Value, name: str, default: Value = MISSING) -> Value:
    """`getattr` with a default."""
    if type(value) is OneOf:
        return each(vm, value, lambda option: find_attribute(vm, option, name, default))
    try:
        with vm.trying():
            found = _look_up(vm, value, name)
    except Raised as error:
        if not is_raised(error, AttributeError):
            raise
        return default
    return default if found is MISSING else found


def _look_up(vm: Machine, value: Value, name: str) -> Value:
    if name == "__class__":
        return type_of(vm, value)
    if isinstance(value, Object):
        return value.attribute(vm, name)
    if not isinstance(value, Unknown):
        return host_attribute(vm, value, name)
    if type(value) is Text and (member := TYPES[str].own(name)) is not MISSING:
        return member.bound_to(vm, value, TYPES[str])
    if value.cause.kind == "unseen":
        vm.may_fail(value.cause, AttributeError)
    if value.dotted and "(" not in value.dotted:
        member = vm.external(f"{value.dotted}.{name}")
        if name == "__name__" and isinstance(member, Unknown):  # right, unless the library renames it
            return Text(value.dotted.rpartition(".")[2], member)
        return member
    found = Unknown(value.cause, f"{value.label}.{name}"[-60:], value.dotted and f"{value.dotted}.{name}"[:200])
    found.call = value.call
    return found


def _describe(value: Value) -> str:
    if isinstance(value, Instance) or not isinstance(value, Object):
        return f"'{type_name(value)}' object"
    return f"'{value.name}'"


def type_name(value: Value) -> str:
    if isinstance(value, Object):
        return value.name if isinstance(value, Instance) else type(value).__name__.lower()
    return TYPES[type(value)].name if type(value) in TYPES else type(value).__name__


def set_attribute(vm: Machine, target: Value, name: str, value: Value) -> None:
    if isinstance(target, Object):
        target.assign(vm, name, value)
    elif type(target) is OneOf:
        each(vm, target, lambda option: set_attribute(vm, option, name, value))
    elif target is None or type(target) in (int, str, list, tuple, dict):
        raise vm.error(AttributeError, f"{_describe(target)} has no attribute '{name}'")


def type_of(vm: Machine, value: Value) -> Value:
    if isinstance(value, Instance):
        return value.cls
    if isinstance(value, Class):
        return value.meta or TYPES[type]
    if isinstance(value, Unknown):
        return TYPES[str] if type(value) is Text else value.derive()
    return TYPES.get(type(value)) or vm.unknown(f"dagdocs does not model the type `{type_name(value)}`")


def is_instance(vm: Machine, value: Value, wanted: Value) -> Value:
    if type(value) is OneOf:
        return each(vm, value, lambda option: is_instance(vm, option, wanted))
    if isinstance(wanted, tuple):
        return _any([is_instance(vm, value, option) for option in wanted])
    if wanted is TYPES[object]:
        return True
    if isinstance(value, Unknown) and type(value) is not Text:
        return value.derive()
    if not isinstance(value, Object):
        if isinstance(wanted, HostType):
            return isinstance("" if type(value) is Text else value, wanted.host)
        return wanted.derive() if isinstance(wanted, Unknown) and _may_describe_data(wanted) else False
    if isinstance(wanted, HostType) and unwrap(value) is not value and isinstance(unwrap(value), wanted.host):
        return True
    if isinstance(value, Instance) and isinstance(wanted, Class) and value.is_surely_no(wanted):
        return False
    if isinstance(value, (Instance, Class)):
        return is_subclass(vm, type_of(vm, value), wanted)
    if isinstance(wanted, HostType) and wanted.host is abc.Callable:  # type: ignore[comparison-overlap]
        return type(value).invoke is not Object.invoke
    return wanted.derive() if isinstance(wanted, Unknown) else wanted is TYPES.get(type(value))


def _may_describe_data(cls: Unknown) -> bool:
    """Plain data is no instance of a third party's class, but may be one of an abstract class."""
    return not cls.dotted or cls.dotted.startswith(("typing", "collections", "numbers", "types", "six"))


def is_subclass(vm: Machine, cls: Value, wanted: Value) -> Value:
    if isinstance(wanted, tuple):
        return _any([is_subclass(vm, cls, option) for option in wanted])
    if isinstance(cls, Unknown):
        raise Undecided(cls)
    if isinstance(wanted, Unknown):
        if any(base.unseen is wanted for base in cls.mro):
            return True
        return wanted.derive() if cls.unseen is not None or _may_describe_data(wanted) else False
    if wanted in cls.mro:
        return True
    if isinstance(wanted, HostType):
        return _meets(cls, wanted.host)
    related = cls.unseen is not None and wanted.library and wanted.host_class is cls.host_class
    return cls.unseen.derive() if related else False  # the bases between the two cannot be seen


def _meets(cls: Class, host: type) -> bool:
    """Whether a class has what an abstract host class, such as `Iterable`, asks for."""
    if any(isinstance(base, HostType) and issubclass(base.host, host) for base in cls.mro if base.bases):
        return True
    needed = getattr(host, "__abstractmethods__", ()) if "__subclasshook__" in vars(host) else ()
    return bool(needed) and all(cls.lookup(name) is not MISSING for name in needed)


def _any(answers: list[Value]) -> Value:
    if any(answer is True for answer in answers):
        return True
    return next((answer for answer in answers if any(option is not False for option in options(answer))), False)
