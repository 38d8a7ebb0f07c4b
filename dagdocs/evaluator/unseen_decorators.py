"""Decorators whose source is not in the repository."""

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.gate import is_raised
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, Method, Object, call
from dagdocs.evaluator.values import MISSING, Unknown, Value

# Libraries whose decorators add retries, caching or checks, and leave a function's work as it is.
TRANSPARENT = {
    "backoff",
    "beartype",
    "cachetools",
    "deprecated",
    "pydantic",
    "retry",
    "retrying",
    "tenacity",
    "typeguard",
}


class Decorated(list[Value]):
    """The arguments of an unknown decorator, which wraps a function and does not call it yet."""


def decorate(vm: Machine, decorator: Value, value: Value) -> Value:
    result = call(vm, decorator, Decorated([value]) if isinstance(decorator, Unknown) else [value])
    if type(decorator) is not Unknown or not isinstance(result, Unknown) or not isinstance(value, Object):
        return result
    if (decorator.dotted or "").partition(".")[0] in TRANSPARENT:
        return value
    if isinstance(value, Class):
        value.unseen = decorator  # it may have gained members
        return value
    return UnseenWrapper(value, decorator)


class UnseenWrapper(Object):
    """A function under an unknown decorator, which is taken to call it. Libraries are told of each call."""

    def __init__(self, function: Object, decorator: Unknown) -> None:
        super().__init__()
        self.function = function
        self.decorator = decorator
        self.name = function.name

    def attribute(self, vm: Machine, name: str) -> Value:
        value = self.function.attribute(vm, name)
        return self.decorator.derive() if value is MISSING else value

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        self.function.assign(vm, name, value)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self if instance is MISSING else Method(self, instance)

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        for library in vm.libraries:
            library.wrapped_call(vm, self.decorator)
        try:
            with vm.trying():
                return call(vm, self.function, args, kwargs)
        except Raised as error:
            if is_raised(error, TypeError):  # the decorator may supply arguments
                return self.decorator.derive()
            error.uncertainty = error.uncertainty or self.decorator.cause
            raise
