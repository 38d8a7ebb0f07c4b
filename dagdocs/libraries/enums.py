"""`enum`. A member is an instance; that of a mixed-in type such as `str` holds its value as the payload."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from functools import reduce

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance, special, unwrap
from dagdocs.evaluator.containers import certain, entries_of, get_entry, items_of
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import TYPES, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT, TYPE, make_class
from dagdocs.evaluator.objects import ClassMethod, Native, Object, Property, StaticMethod, bind, call
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, Namespace, Undecided, Unknown, Value, same
from dagdocs.libraries.functions import Partial, Wrapper
from dagdocs.libraries.kit import Model, PerFile, exports, itself, nothing, send, transparent

_MEMBERS = "_member_map_"


# A class body sees `auto()` before it has a value, so `A | B` is kept as its parts.
_AUTO: Model = Model("auto", __or__=lambda vm, self, other: _AUTO.new(vm, parts=(self, other)))


class _Marked(Object):
    """The result of `member` or `nonmember`."""

    def __init__(self, value: Value, is_member: bool) -> None:
        super().__init__()
        self.value = value
        self.is_member = is_member


def _is_member(vm: Machine, name: str, value: Value) -> bool:
    if isinstance(value, _Marked):
        return value.is_member
    if (name[0] == name[-1] == "_" and len(name) > 1) or (name[0] == "_" and "__" in name):
        return False
    if isinstance(value, Class):
        return sys.version_info < (3, 13)
    is_descriptor = isinstance(value, Function | Property | StaticMethod | Wrapper) and type(value) is not Partial
    return not is_descriptor and special(vm, value, "__get__") is MISSING


def _create_members(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> None:
    body = dict(cls.members)
    members = cls.members[_MEMBERS] = {}
    by_value = cls.members["_value2member_map_"] = {}
    values: list[Value] = []
    ignored = _names(vm, body.get("_ignore_", ()))
    for name, given in body.items():
        value = given.value if isinstance(given, _Marked) else given
        if name in ignored or not _is_member(vm, name, given):
            cls.members[name] = value
            continue
        values.append(value := _numbered(vm, cls, name, value, values))
        member = _new_member(vm, cls, name, value)
        value = member.attrs["_value_"]
        if type(value) in (str, int):
            member = by_value.setdefault(value, member)
        else:
            member = next((other for other in members.values() if _equal(other.attrs["_value_"], value)), member)
        cls.members[name] = members[name] = member
    if "name" in members or "value" in members:  # such a member would shadow the attribute of all others
        for member in members.values():
            member.attrs.update(name=member.attrs["_name_"], value=member.attrs["_value_"])


def _equal(a: Value, b: Value) -> bool:
    try:
        return same(a, b) or bool(a == b)
    except Undecided:
        return False


def _names(vm: Machine, names: Value) -> list[Value]:
    return names.replace(",", " ").split() if isinstance(names, str) else list(certain(vm, items_of(vm, names)))


def _numbered(vm: Machine, cls: Class, name: str, value: Value, earlier: list[Value]) -> Value:
    if type(value) is tuple:
        return tuple(_numbered(vm, cls, name, item, earlier) for item in value)
    if not _AUTO.made(vm, value):
        return value
    if "parts" in value.attrs:
        return operator.or_(*_numbered(vm, cls, name, value.attrs["parts"], earlier))
    if "value" not in value.attrs:
        value.attrs["value"] = send(vm, cls, "_generate_next_value_", name, 1, len(earlier), list(earlier))
    return value.attrs["value"]


def _new_member(vm: Machine, cls: Class, name: str, value: Value) -> Instance:
    args = list(value) if type(value) is tuple and TYPES[tuple] not in cls.mro else [value]
    member = call(vm, bind(vm, cls.lookup("__new__"), MISSING, cls), [cls, *args])
    if isinstance(member, Unknown):
        member, payload = Instance(vm, cls), member
        member.payload = payload
    member.attrs.setdefault("_value_", unwrap(member) if member.payload is not MISSING else value)
    member.attrs["_name_"] = name
    send(vm, member, "__init__", *args)
    return member  # type: ignore[no-any-return]


def _canonical(vm: Machine, cls: Class) -> list[Instance]:
    members = [member for name, member in cls.lookup(_MEMBERS).items() if member.attrs["_name_"] == name]
    is_flag = _FLAG.of(vm) in cls.mro
    return [member for member in members if not is_flag or plain(vm, _value(vm, member)).bit_count() == 1]


def _find(vm: Machine, cls: Class, value: Value) -> Value:
    if isinstance(value, Unknown):
        raise Undecided(value)
    if isinstance(value, Instance) and cls in value.cls.mro:
        return value
    if type(value) in (str, int) and value in cls.members["_value2member_map_"]:
        return cls.members["_value2member_map_"][value]
    return next((member for member in cls.lookup(_MEMBERS).values() if _value(vm, member) == value), None)


def _call(vm: Machine, cls: Class, value: Value, /, *rest: Value, **options: Value) -> Value:
    if not cls.lookup(_MEMBERS) and (rest or "names" in options):
        return _functional(vm, cls, value, *rest, **options)
    value = (value, *rest) if rest else value
    if (member := _find(vm, cls, value)) is None and (member := send(vm, cls, "_missing_", value)) is None:
        raise vm.error(ValueError, f"the value is not a valid {cls.name}")
    return member


def _functional(vm: Machine, base: Class, name: Value, names: Value, *, start: int = 1, **options: Value) -> Value:
    items = entries_of(vm, certain(vm, names)) if isinstance(names, dict) else _names(vm, names)
    values: list[Value] = []
    body = Namespace()
    for item in items:
        if isinstance(item, str):
            item = item, send(vm, base, "_generate_next_value_", item, start, len(values), list(values))
        body[plain(vm, item[0])] = item[1]
        values.append(item[1])
    return make_class(vm, plain(vm, name), [*filter(None, [options.get("type")]), base], body, {})


def _value(vm: Machine, self: Instance) -> Value:
    return self.attrs["_value_"]


def _label(vm: Machine, self: Instance) -> Value:
    return f"{self.cls.name}.{self.attrs['_name_']}"


def _value_text(vm: Machine, self: Instance, spec: Value = "") -> Value:
    return to_text(vm, _value(vm, self), None, spec)


def _next_number(vm: Machine, name: str, start: int, count: int, earlier: list[Value]) -> Value:
    return max((value for value in earlier if isinstance(value, int)), default=start - 1) + 1


def _combined(vm: Machine, cls: Class, value: Value) -> Value:
    """The flag for several bits."""
    parts = [flag for flag in _canonical(vm, cls) if _value(vm, flag) & plain(vm, value)]
    if reduce(operator.or_, (_value(vm, flag) for flag in parts), 0) != value:
        raise Undecided(vm.unknown("dagdocs does not model a flag with bits that have no name"))
    flag = _new_member(vm, cls, "|".join(part.attrs["_name_"] for part in parts), value)
    return cls.members["_value2member_map_"].setdefault(value, flag)


def _bitwise(operation: Callable[[int, int], int]) -> Value:
    def run(vm: Machine, self: Instance, other: Value) -> Value:
        return _call(vm, self.cls, operation(_value(vm, self), plain(vm, find_attribute(vm, other, "value", other))))

    return run


_META = Model(
    "EnumType",
    TYPE,
    whole=True,
    __init__=_create_members,
    __call__=_call,
    __iter__=lambda vm, cls: iter(_canonical(vm, cls)),
    __reversed__=lambda vm, cls: reversed(_canonical(vm, cls)),
    __len__=lambda vm, cls: len(_canonical(vm, cls)),
    __contains__=lambda vm, cls, value: _find(vm, cls, value) is not None,
    __getitem__=lambda vm, cls, name: get_entry(vm, cls.lookup(_MEMBERS), name),
    __members__=Property(Native(lambda vm, cls: dict(cls.lookup(_MEMBERS)))),
    _member_names_=Property(Native(lambda vm, cls: [member.attrs["_name_"] for member in _canonical(vm, cls)])),
)
ENUM = Model(
    "Enum",
    OBJECT,
    whole=True,
    meta=_META,
    name=Property(Native(lambda vm, self: self.attrs["_name_"])),
    value=Property(Native(_value)),
    _member_map_=(),
    _missing_=ClassMethod(Native(nothing)),
    _generate_next_value_=Native(_next_number),
    __str__=_label,
    __repr__=lambda vm, self: concatenate(vm, [f"<{_label(vm, self)}: ", to_text(vm, _value(vm, self), "r"), ">"]),
    __format__=lambda vm, self, spec: to_text(vm, self, "s", spec),
    __copy__=itself,
    __deepcopy__=itself,
)
_AS_VALUE = Model("ReprEnum", ENUM, whole=True, __str__=_value_text)
_FLAG = Model(
    "Flag",
    ENUM,
    whole=True,
    _generate_next_value_=Native(lambda vm, name, start, count, earlier: 1 << max(earlier, default=0).bit_length()),
    _missing_=ClassMethod(Native(_combined)),
    __or__=_bitwise(operator.or_),
    __and__=_bitwise(operator.and_),
    __xor__=_bitwise(operator.xor),
    __bool__=lambda vm, self: _value(vm, self) != 0,
    __contains__=lambda vm, self, other: _value(vm, other) & _value(vm, self) == _value(vm, other),
    __iter__=lambda vm, self: iter([flag for flag in _canonical(vm, self.cls) if _value(vm, flag) & _value(vm, self)]),
)


def _strings(spell: Callable[[str], str]) -> PerFile:
    generate = Native(lambda vm, name, *_: spell(name), "_generate_next_value_")
    return Model("StrEnum", TYPES[str], _AS_VALUE, whole=True, _generate_next_value_=generate)


MEMBERS = {
    **exports(
        "enum",
        Enum=ENUM,
        EnumMeta=_META,
        EnumType=_META,
        ReprEnum=_AS_VALUE,
        StrEnum=_strings(str.lower),
        IntEnum=Model("IntEnum", TYPES[int], _AS_VALUE, whole=True, __format__=_value_text),
        Flag=_FLAG,
        IntFlag=Model("IntFlag", TYPES[int], _AS_VALUE, _FLAG, whole=True, __format__=_value_text),
        auto=_AUTO,
        member=lambda vm, value: _Marked(value, is_member=True),
        nonmember=lambda vm, value: _Marked(value, is_member=False),
        property=lambda vm, getter: Property(getter),
        unique=itself,
        verify=transparent,
    ),
    **exports("strenum", StrEnum=_strings(str), LowercaseStrEnum=_strings(str.lower)),
}
