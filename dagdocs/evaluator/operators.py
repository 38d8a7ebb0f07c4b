"""Arithmetic, comparison and truth."""

from __future__ import annotations

import ast
import operator
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath

from dagdocs.evaluator.attributes import get_attribute, type_name
from dagdocs.evaluator.branches import each
from dagdocs.evaluator.classes import Class, Instance, special, unwrap
from dagdocs.evaluator.containers import certain, entries_of, first_maybe, has_item, items_of, make_dict, refill, update
from dagdocs.evaluator.gate import TYPES, call_host
from dagdocs.evaluator.limits import MAX_BITS, MAX_ITEMS, MAX_TEXT, check_size
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object, call
from dagdocs.evaluator.strings import concatenate, percent_format, to_text
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Undecided, Unknown, Value

SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "lshift": "<<", "rshift": ">>", "or": "|", "xor": "^", "and": "&",
}  # fmt: skip
NAMES: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.BitOr: "or", ast.BitXor: "xor", ast.BitAnd: "and",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert",
}  # fmt: skip
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


class TypeUnion(tuple[Value, ...]):
    """What `int | None` gives. As a tuple it serves `isinstance`."""

    @classmethod
    def of(cls, *sides: Value) -> TypeUnion:
        choices = (choice for side in sides for choice in (side if type(side) is cls else [side]))
        return cls(TYPES[type(None)] if choice is None else choice for choice in choices)


def truth(vm: Machine, value: Value) -> bool | Unknown:
    if value is True or value is False:
        return value
    if isinstance(value, Unknown):
        return _truth_of_unknown(vm, value)
    if (uncertain := first_maybe(vm, value)) is not None:
        items = value.values() if isinstance(value, dict) else value
        return any(type(item) is not Maybe for item in items) or uncertain.derive()
    try:
        return value.truth() if isinstance(value, Instance) else bool(value)
    except Undecided as signal:
        return signal.unknown.derive()


def _truth_of_unknown(vm: Machine, value: Unknown) -> bool | Unknown:
    if value.truthy is not None:
        return value.truthy
    guard = vm.guard
    while guard:
        if guard.choice.subject is value:  # an enclosing test has decided it
            return guard.index == 0
        guard = guard.outer
    if type(value) is OneOf:
        answers = [truth(vm, option) for option in value.options]
        if type(answers[0]) is bool and all(answer is answers[0] for answer in answers):
            return answers[0]
    return value


def negate(vm: Machine, value: Value) -> Value:
    answer = truth(vm, value)
    return answer.derive() if isinstance(answer, Unknown) else not answer


def _distribute(vm: Machine, left: Value, right: Value, apply: Callable[[Value, Value], Value]) -> Value:
    if type(left) is OneOf:
        return each(vm, left, lambda option: apply(option, option if right is left else right))
    return each(vm, right, lambda option: apply(left, option))


def _overloaded(vm: Machine, left: Value, right: Value, name: str, reflected: str) -> Value:
    for receiver, other, method_name in ((left, right, name), (right, left, reflected)):
        method = special(vm, receiver, f"__{method_name}__")
        if method is not MISSING and (result := call(vm, method, [other])) is not NotImplemented:
            return result
    return MISSING


def binary(vm: Machine, name: str, left: Value, right: Value) -> Value:
    if type(left) is OneOf or type(right) is OneOf:
        return _distribute(vm, left, right, lambda a, b: binary(vm, name, a, b))
    if isinstance(left, Object) or isinstance(right, Object):
        if (result := _overloaded(vm, left, right, name, f"r{name}")) is not MISSING:
            return result
        if name == "or" and (isinstance(left, Class) or isinstance(right, Class)):
            return TypeUnion.of(left, right)
        left = unwrap(left)
        if name != "mod" or isinstance(unwrap(right), tuple):  # `%s` needs the object, for its own `__str__`
            right = unwrap(right)
    if name == "or" and TypeUnion in (type(left), type(right)):
        return TypeUnion.of(left, right)
    if name == "mod" and type(left) is str:
        return percent_format(vm, left, right)
    if isinstance(left, (Unknown, Object)) or isinstance(right, (Unknown, Object)):
        return _partly_known(vm, name, left, right)
    if name == "or" and isinstance(left, dict) and isinstance(right, dict) and not isinstance(left, Counter):
        return make_dict(vm, [*left.items(), *right.items()])
    if name not in ("add", "or", "lshift", "rshift"):
        certain(vm, left)
        certain(vm, right)
    _check_growth(name, left, right)
    if name.endswith("shift") and not (isinstance(left, int) and isinstance(right, int)):
        raise _unsupported(vm, name, left, right)
    return call_host(vm, getattr(operator, f"__{name}__"), [left, right])


def _unsupported(vm: Machine, name: str, left: Value, right: Value) -> BaseException:
    kinds = f"'{type_name(left)}' and '{type_name(right)}'"
    return vm.error(TypeError, f"unsupported operand type(s) for {SYMBOLS[name]}: {kinds}")


def _partly_known(vm: Machine, name: str, left: Value, right: Value) -> Value:
    unknown = left if isinstance(left, Unknown) else right
    if not isinstance(unknown, Unknown):
        sides = ((left, f"__{name}__"), (right, f"__r{name}__"))
        unseen = (side.cls.unseen for side, method in sides if isinstance(side, Instance) and not side.lacks(method))
        if (unknown := next(unseen, None)) is None:
            raise _unsupported(vm, name, left, right)
    if name == "truediv" and unknown is left and "Path()" in (unknown.dotted or ""):  # as with `ObjectStoragePath`
        return call(vm, get_attribute(vm, left, "joinpath"), [right])
    kinds = {type(left), type(right)}
    if name == "add" and kinds & {str, Text}:
        return concatenate(vm, [to_text(vm, left), to_text(vm, right)])
    if name == "add" and kinds & {list, tuple}:
        return (list if list in kinds else tuple)([*items_of(vm, left), *items_of(vm, right)])
    if name == "or" and dict in kinds:
        return make_dict(vm, [*entries_of(vm, left), *entries_of(vm, right)])
    if name == "truediv" and (PurePosixPath in kinds or type(left) is Text):
        return Unknown(unknown.cause, unknown.label, present=True)
    for library in vm.libraries:
        if (result := library.combine(vm, name, left, right, unknown)) is not MISSING:
            return result
    vm.may_fail(unknown.cause)
    return unknown.derive()


def _check_growth(name: str, left: Value, right: Value) -> None:
    """Size a result before it is made."""
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length()
        sizes = {"pow": (bits - 1) * right, "lshift": right if bits else 0, "mul": bits + right.bit_length()}
        check_size(sizes.get(name, 0), MAX_BITS, "bits")
    elif name == "mul":
        for sequence, times in ((left, right), (right, left)):
            if isinstance(sequence, str | bytes | list | tuple) and isinstance(times, int):
                limit = MAX_ITEMS if isinstance(sequence, list | tuple) else MAX_TEXT
                check_size(len(sequence) * times, limit, "items")


def in_place(vm: Machine, name: str, left: Value, right: Value) -> Value:
    if type(left) is OneOf:
        return each(vm, left, lambda option: in_place(vm, name, option, right))
    if (method := special(vm, left, f"__i{name}__")) is not MISSING:
        return call(vm, method, [right])
    data = unwrap(left)
    if isinstance(data, list) and name == "add":
        items = items_of(vm, right)
        check_size(len(data) + len(items), MAX_ITEMS, "items")
        vm.touch(data)
        data.extend(items)
    elif isinstance(data, dict) and name == "or":
        vm.touch(data)
        update(vm, data, entries_of(vm, right))
    elif isinstance(data, list | set) and isinstance(result := binary(vm, name, data, right), type(data)):
        vm.touch(data)
        refill(data, result)
    else:
        return binary(vm, name, left, right)
    return left


def unary(vm: Machine, name: str, value: Value) -> Value:
    if type(value) is OneOf:
        return each(vm, value, lambda option: unary(vm, name, option))
    if (method := special(vm, value, f"__{name}__")) is not MISSING:
        return call(vm, method)
    return call_host(vm, getattr(operator, name), [unwrap(value)])


def compare(vm: Machine, kind: type[ast.cmpop], left: Value, right: Value) -> Value:
    if kind is ast.In or kind is ast.NotIn:
        found = has_item(vm, right, left)
        return negate(vm, found) if kind is ast.NotIn else found
    if type(left) is OneOf or type(right) is OneOf:
        return _distribute(vm, left, right, lambda a, b: compare(vm, kind, a, b))
    if kind is ast.Is or kind is ast.IsNot:
        identical = _identical(vm, left, right)
        return identical if kind is ast.Is else not identical
    return _compare_values(vm, NAMES[kind], left, right)


def _identical(vm: Machine, left: Value, right: Value) -> bool:
    for unknown, other in ((left, right), (right, left)):
        if isinstance(unknown, Unknown) and unknown is not other:
            certainly_not = type(unknown) is Text or (other is None and (unknown.present or truth(vm, unknown) is True))
            if not certainly_not:
                raise Undecided(unknown)
    return left is right


def _compare_values(vm: Machine, name: str, left: Value, right: Value) -> Value:
    if isinstance(left, Object) or isinstance(right, Object):
        if (result := _overloaded(vm, left, right, name, _MIRRORED[name])) is not MISSING:
            return result
        if name == "ne" and (result := _overloaded(vm, left, right, "eq", "eq")) is not MISSING:
            return negate(vm, result)
        left, right = unwrap(left), unwrap(right)
    for unknown, other in ((left, right), (right, left)):
        if isinstance(unknown, Unknown) and name in ("eq", "ne") and _differs(unknown, other):
            return name == "ne"
    return call_host(vm, getattr(operator, name), [certain(vm, left), certain(vm, right)])


def _differs(unknown: Unknown, other: Value) -> bool:
    if other is None:
        return unknown.present or bool(unknown.truthy)
    return type(other) is str and not other and bool(unknown.truthy)
