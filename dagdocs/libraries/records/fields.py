"""The record builder that dataclasses, attrs, named tuples and pydantic share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Annotation, Class, Instance, unwrap
from dagdocs.evaluator.containers import like, sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import call_host
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Native, Object, call
from dagdocs.evaluator.operators import compare
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, REST, Namespace, OneOf, Undecided, Unknown, Value, join
from dagdocs.libraries.kit import methods

Fields = dict[str, "Field"]
_ORDERINGS = {"__lt__": ast.Lt, "__le__": ast.LtE, "__gt__": ast.Gt, "__ge__": ast.GtE}


class Absent(Object):
    """Evaluated code's name for "no value", such as `dataclasses.MISSING`."""

    name = "MISSING"


ABSENT = Absent()


class Field(Object):
    def __init__(self, default: Value = MISSING, factory: Value = MISSING, **options: Value) -> None:
        super().__init__()
        self.default = MISSING if default is ABSENT else default
        self.factory = MISSING if factory is ABSENT or factory is None else factory
        self.options = options  # as the library names them
        self.annotation: Annotation | None = None
        self.parameter = ""  # its name in `__init__`
        self.stored = True

    def option(self, name: str, default: Value = True) -> Value:
        return default if self.options.get(name) is None else self.options[name]

    @property
    def required(self) -> bool:
        return self.default is MISSING and self.factory is MISSING

    def fresh(self, vm: Machine, instance: Value) -> Value:
        if self.factory is MISSING:
            return self.default
        return call(vm, self.factory, [instance] if self.options.get("takes_self") else [])

    def attribute(self, vm: Machine, name: str) -> Value:
        match name:
            case "name":
                return self.name
            case "default" | "default_factory":
                value = self.default if name == "default" else self.factory
                return ABSENT if value is MISSING else value
            case "type" | "annotation" if self.annotation:
                return vm.evaluate(*self.annotation)
            case "init" | "repr" | "compare":
                return self.option(name)
            case "metadata":
                return self.option(name, {})
        return self.options[name] if name in self.options else super().attribute(vm, name)


def hint_name(annotation: Annotation | None) -> str:
    """The outermost name of an annotation, such as `ClassVar`. It is not evaluated, since it may not be defined."""
    node = annotation and annotation.node
    if isinstance(node, ast.Constant):
        return str(node.value).partition("[")[0].rpartition(".")[2]
    node = node.value if isinstance(node, ast.Subscript) else node
    if annotation and isinstance(node, ast.Name):  # it may have been imported under another name
        return str(getattr(annotation.scope.peek(node.id), "name", node.id))
    return getattr(node, "attr", "")


def declared(cls: Class, name: str, given: Value) -> Field:
    """The field for what a class body gives a name: a field, a default, or MISSING."""
    field = Field(given)
    if isinstance(given, Field):
        field = type(given)(given.default, given.factory, **given.options)
    field.name = field.parameter = name
    field.annotation = cls.annotations.get(name)
    return field


def inherited(cls: Class, key: str) -> Fields:
    return {name: field for base in cls.mro[:0:-1] for name, field in base.members.get(key, {}).items()}


def fields_of(vm: Machine, record: Value, key: str) -> Fields:
    """The fields of a class or an instance, which the class keeps under `key`."""
    if isinstance(record, Unknown):
        raise Undecided(record)
    cls = record.cls if isinstance(record, Instance) else record
    if isinstance(cls, Class) and cls.unseen is not None and cls.lookup(key) is MISSING:
        raise Undecided(cls.unseen)
    if not isinstance(cls, Class) or cls.lookup(key) is MISSING:
        raise vm.error(TypeError, "the value is not a record of this kind")
    fields: Fields = cls.lookup(key)
    return fields


def signature(vm: Machine, cls: Class, fields: Iterable[Field]) -> Function:
    """A function with a parameter for each field, so that arguments are bound as in any other call."""
    fields = [field for field in fields if field.option("init")]
    positional = [ast.arg(field.parameter) for field in fields if not field.option("kw_only", False)]
    keyword_only = [ast.arg(field.parameter) for field in fields if field.option("kw_only", False)]
    arguments = ast.arguments([], positional, None, keyword_only, [None] * len(keyword_only), None, [])
    function = Function(vm, ast.Lambda(arguments, ast.Constant(None)), Module("", "", []).scope)
    function.name = f"{cls.name}.__init__"
    function.defaults = {field.parameter: ABSENT for field in fields if not field.required}
    return function


def bind_fields(vm: Machine, cls: Class, function: Function, args: Args, kwargs: Keywords) -> Namespace:
    """Arguments by parameter. A base that cannot be seen may have fields of its own."""
    if cls.unseen is None or not any(map(_may_have_fields, cls.mro)):
        return function.bind_arguments(vm, args, kwargs)
    rest = {REST: vm.maybe(cls.unseen.derive(), cls.unseen.cause)} if args else {}
    given = {name: value for name, value in kwargs.items() if name in function.parameters or name == REST}
    return Namespace(kwargs | function.bind_arguments(vm, [], rest | given))


def _may_have_fields(base: Class) -> bool:
    is_unseen = base.library and base.unseen is not None and bool(base.unseen.dotted)
    return is_unseen and "Mixin" not in base.name


def value_for(vm: Machine, field: Field, given: Value, instance: Value) -> Value:
    """What was given for a field or, on the paths where nothing was, its default."""
    if type(given) is OneOf:
        return join([value_for(vm, field, option, instance) for option in given.options], given.cause)
    return field.fresh(vm, instance) if given is ABSENT else given


def initialiser(vm: Machine, cls: Class, fields: Fields, finish: Callable[[Instance, list[Value]], None]) -> Native:
    """An `__init__` that sets each field, and then gives `finish` the arguments that are not stored."""
    function = signature(vm, cls, fields.values())

    def initialise(vm: Machine, self: Instance, /, *args: Value, **kwargs: Value) -> None:
        given, passed = bind_fields(vm, cls, function, args, kwargs), []
        for name, field in fields.items():
            value = value_for(vm, field, given.pop(field.parameter, ABSENT), self)
            if not field.stored:
                passed.append(value)
            elif value is not MISSING:
                converter = field.option("converter", None)
                self.assign_plainly(name, value if converter is None else call(vm, converter, [value]))
        self.attrs.update(given)
        finish(self, passed)

    return Native(initialise, "__init__", binds=True, effects=True)


def describe(vm: Machine, self: Instance, names: Iterable[str]) -> Value:
    parts = [part for name in names for part in (", ", f"{name}=", to_text(vm, get_attribute(vm, self, name), "r"))]
    return concatenate(vm, [f"{self.name}(", *parts[1:], ")"])


def add_methods(cls: Class, fields: Fields, *, shown: bool, equal: bool, ordered: bool, hashed: bool) -> None:
    """Give a record the special methods that its body does not define."""
    kept = {name: field for name, field in fields.items() if field.stored}

    def key(vm: Machine, self: Instance) -> tuple[Value, ...]:
        return tuple(get_attribute(vm, self, n) for n, f in kept.items() if f.option("compare") and f.option("eq"))

    def comparison(kind: type[ast.cmpop]) -> Value:
        def run(vm: Machine, self: Instance, other: Value) -> Value:
            if not isinstance(other, Instance) or other.cls is not self.cls:
                return NotImplemented
            return compare(vm, kind, key(vm, self), key(vm, other))

        return run

    added: dict[str, Any] = {name: comparison(kind) for name, kind in _ORDERINGS.items() if ordered}
    added["__match_args__"] = tuple(n for n, f in kept.items() if f.option("init") and not f.option("kw_only", False))
    if shown:
        added["__repr__"] = lambda vm, self: describe(vm, self, [n for n, f in kept.items() if f.option("repr")])
    if equal:
        added["__eq__"] = comparison(ast.Eq)
    if hashed:
        added["__hash__"] = lambda vm, self: call_host(vm, hash, [key(vm, self)])
    for name, member in methods(added).items():
        cls.members.setdefault(name, member)


def replaced(vm: Machine, record: Instance, fields: Fields, changes: Keywords) -> Value:
    kept = (field for field in fields.values() if field.stored and field.option("init"))
    return call(vm, record.cls, (), {f.parameter: get_attribute(vm, record, f.name) for f in kept} | changes)


def flatten(vm: Machine, value: Value, convert: Callable[[Value], Value]) -> Value:
    """A copy of nested containers, with `convert` applied to all else in them."""
    vm.charge(1)
    if type(value) is OneOf:
        return join([flatten(vm, option, convert) for option in value.options], value.cause)
    if isinstance(unwrap(value), dict):
        return {key: like(vm, item, flatten(vm, sure(item), convert)) for key, item in unwrap(value).items()}
    if type(value) in (list, tuple):
        return type(value)(like(vm, item, flatten(vm, sure(item), convert)) for item in value)
    return convert(value)
