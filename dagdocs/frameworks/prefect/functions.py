"""What a task's callable shows: the parameter that receives each argument, its name and its code."""

from collections.abc import Sequence

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Object, StaticMethod
from dagdocs.evaluator.values import MISSING, Maybe, Unknown, Value
from dagdocs.libraries.functions import innermost


class LibraryFunction(Object):
    """A library's function, of which only the positional parameters are known."""

    def __init__(self, name: str, positional: Sequence[str]) -> None:
        super().__init__()
        self.name = name
        self.positional = list(positional)


def source_of(callee: Value) -> Function | None:
    function = innermost(callee)[0]
    return function if isinstance(function, Function) else None


def name_of(vm: Machine, callee: Value, default: str) -> Value:
    """A callable's `__name__`. One that is imported from an unseen library is taken to have kept its own."""
    if isinstance(callee, Unknown) and callee.dotted and "(" not in callee.dotted:
        return callee.dotted.rpartition(".")[2]
    if isinstance(callee, StaticMethod):
        return name_of(vm, callee.function, default)
    if isinstance(callee, Instance):
        return callee.attrs.get("__name__", default)
    name = find_attribute(vm, callee, "__name__")
    return default if name is MISSING else name


def by_parameter(callee: Value, args: Args, kwargs: Keywords) -> tuple[Keywords, list[Value]]:
    """A call's arguments by name, and the positional ones whose parameter is not known."""
    function, given = innermost(callee)
    names = function.positional[given:] if isinstance(function, Function | LibraryFunction) else []
    size = min(len(names), next((i for i, arg in enumerate(args) if type(arg) is Maybe), len(args)))
    named, rest = dict(zip(names, args[:size], strict=False)), list(args[size:])
    if rest and size == len(names) and isinstance(function, Function) and function.node.args.vararg:
        named[function.node.args.vararg.arg], rest = rest, []
    return named | kwargs, rest
