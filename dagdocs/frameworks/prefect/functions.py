"""What a task's callable shows: the parameter that receives each argument, its name and its code."""

from collections.abc import Sequence

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Method, Object, StaticMethod
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import MISSING, Maybe, Unknown, Value
from dagdocs.libraries.functions import Partial, Wrapper


class LibraryFunction(Object):
    """A library's function, of which only the positional parameters are known."""

    def __init__(self, name: str, positional: Sequence[str]) -> None:
        super().__init__()
        self.name = name
        self.positional = list(positional)


def innermost(callee: Value) -> tuple[Value, int]:
    """What `inspect.signature` would describe, and how many of its parameters are already given."""
    given = 0
    for _ in range(100):  # `__wrapped__` can lead in a circle
        if isinstance(callee, Function | Wrapper) and "__wrapped__" in callee.attrs:
            callee = callee.attrs["__wrapped__"]
        elif isinstance(callee, Wrapper):
            callee, given = callee.func, given + (len(callee.attrs["args"]) if isinstance(callee, Partial) else 0)
        elif isinstance(callee, Method | UnseenWrapper | StaticMethod):
            callee, given = callee.function, given + isinstance(callee, Method)
        elif isinstance(callee, Class):
            callee, given = callee.lookup("__init__"), given + 1
        elif isinstance(callee, Instance):
            callee = callee.attrs.get("__wrapped__") or callee.special("__call__")
        else:
            break
    return callee, given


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
