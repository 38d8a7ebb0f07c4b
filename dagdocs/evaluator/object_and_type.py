"""`object` and `type`, and the making of classes."""

from __future__ import annotations

from collections.abc import Sequence

from dagdocs.evaluator.attributes import type_of
from dagdocs.evaluator.classes import CELL, Cell, Class, Instance, Intercepted, special
from dagdocs.evaluator.gate import allow, exception_type, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import ClassMethod, Keywords, Native, StaticMethod, bind, call
from dagdocs.evaluator.values import MISSING, REST, Namespace, Unknown, Value, options


def _nothing(vm: Machine, /, *args: Value, **kwargs: Value) -> None:
    pass


def _new_instance(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Instance:
    return cls.host_class(vm, cls)


def _own_attribute(vm: Machine, self: Instance, name: Value) -> Value:
    if (value := Instance.attribute(self, vm, plain(vm, name))) is MISSING:
        raise vm.error(AttributeError, f"'{self.name}' object has no attribute '{name}'")
    return value


def _make_type(vm: Machine, first: Value, *rest: Value, **kwargs: Value) -> Value:
    return make_class(vm, plain(vm, first), rest[0], Namespace(rest[1]), kwargs) if rest else type_of(vm, first)


def _new_class(
    vm: Machine, meta: Class, name: str, bases: Sequence[Class], members: Value, /, **kwargs: Value
) -> Class:
    cls = Class(name, bases or [OBJECT], members)
    cls.library = False
    if "__getattribute__" in members and cls.host_class is Instance:
        cls.host_class = Intercepted
    cls.meta = None if meta is TYPE else meta
    if isinstance(cell := cls.members.pop(CELL, None), Cell):
        cell.cls, cls.annotations = cls, cell.annotations
    for hook, wrapper in (("__new__", StaticMethod), ("__init_subclass__", ClassMethod)):
        if hook in cls.members and not isinstance(cls.members[hook], StaticMethod):
            cls.members[hook] = wrapper(cls.members[hook])
    for member_name, member in list(cls.members.items()):
        if (method := special(vm, member, "__set_name__")) is not MISSING:
            call(vm, method, [cls, member_name])
    for base in cls.bases:
        if not base.library:
            base.subclasses.append(cls)
    call(vm, bind(vm, cls.lookup("__init_subclass__", 1), MISSING, cls), (), kwargs)
    return cls


OBJECT = allow(
    object,
    make=None,
    __new__=Native(_new_instance),
    __init__=_nothing,
    __init_subclass__=ClassMethod(Native(_nothing)),
    __getattribute__=_own_attribute,
    __hash__=lambda vm, self: self.serial,
    __setattr__=lambda vm, self, name, value: self.assign_plainly(plain(vm, name), value),
    __subclasses__=ClassMethod(Native(lambda vm, cls: list(cls.subclasses), "__subclasses__")),
)
TYPE = allow(
    type,
    make=_make_type,
    __new__=Native(_new_class),
    __call__=lambda vm, cls, /, *args, **kwargs: cls.instantiate(vm, args, kwargs),
    mro=lambda vm, cls: list(cls.mro),
)


def make_class(vm: Machine, name: str, bases: Sequence[Value], members: Namespace, kwargs: Keywords) -> Value:
    classes = [_as_base(vm, options(base)[0], name, members) for base in bases]
    meta = kwargs.pop("metaclass", None)
    if not isinstance(meta, Class) or meta is TYPE:
        meta = next((base.meta for base in classes if base.meta), TYPE)
    args = [name, tuple(classes), members]
    cls = call(vm, bind(vm, meta.lookup("__new__"), MISSING, meta), [meta, *args], dict(kwargs))
    call(vm, meta.lookup("__init__"), [cls, *args], kwargs)
    return cls


def _as_base(vm: Machine, base: Value, name: str, members: Namespace) -> Class:
    if isinstance(base, Class):
        return base
    if not isinstance(base, Unknown):
        base = vm.unknown(f"dagdocs does not model a base of `{name}`")
    offers = (library.base_class(vm, base, name, members) for library in vm.libraries)
    cls: Class = next((offer for offer in offers if offer is not MISSING), None) or unseen_class(vm, base)
    return cls


def unseen_class(vm: Machine, base: Unknown) -> Class:
    """Stands for a base whose source is not there. It keeps keyword arguments as attributes, as most classes do."""

    def initialise(vm: Machine, self: Instance, /, *args: Value, **kwargs: Value) -> None:
        call(vm, base, args, dict(kwargs))
        for name, value in kwargs.items():
            if name != REST and name not in self.attrs:
                vm.store(self.attrs, name, value)

    def make() -> Class:
        cls = Class(_short_name(base), [OBJECT], {"__init__": Native(initialise, "__init__", binds=True)})
        cls.unseen = base
        return cls

    return unseen_error(vm, base) if _short_name(base).endswith(("Error", "Exception")) else vm.once(base, make)


def unseen_error(vm: Machine, unknown: Unknown) -> Class:
    name = _short_name(unknown)
    return vm.once(("error", name), lambda: Class(name, [exception_type(Exception)]))


def _short_name(unknown: Unknown) -> str:
    return (unknown.dotted or unknown.label).rpartition(".")[2].removesuffix("()")
