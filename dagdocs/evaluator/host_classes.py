"""Lets a framework write a class as a host subclass of `Instance`, which evaluated code can use and subclass."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar, cast

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Computed, Native
from dagdocs.evaluator.values import Value

Member = TypeVar("Member", bound=Callable[..., Any])
I = TypeVar("I", bound=Instance)  # noqa: E741


def exposed(*names: str, computed: bool = False) -> Callable[[Member], Member]:
    """Evaluated code may call this method under `names` (by default its own) or, if `computed`, read its result."""

    def mark(method: Member) -> Member:
        method.exposed = (names or (method.__name__,), computed)  # type: ignore[attr-defined]
        return method

    return mark


@cache
def _members(host: type) -> dict[str, Value]:
    members: dict[str, Value] = {}
    for owner in reversed(host.__mro__):
        for host_name, method in vars(owner).items():
            names, computed = getattr(method, "exposed", ((), False))
            for name in names:
                native = Native(_dispatcher(host_name), name, binds=True, effects=not computed)
                members[name] = Computed(native) if computed else native
    return members


def _dispatcher(name: str) -> Callable[..., Value]:
    return lambda vm, self, /, *args, **kwargs: getattr(self, name)(*args, **kwargs)


def model_class(vm: Machine, host: type[Instance], name: str = "", bases: Sequence[Class] = (OBJECT,)) -> Class:
    """This machine's guest class for `host`. Members that the model lacks are unknown, not absent."""

    def make() -> Class:
        cls = Class(name or getattr(host, "guest_name", "") or host.__name__, bases, _members(cast(type, host)))
        cls.host_class = host
        cls.unseen = vm.unknown(f"dagdocs does not model all of `{cls.name}`")
        return cls

    return vm.once((host, name), make)


def new(vm: Machine, host: type[I]) -> I:
    """An instance that a model makes itself, with no guest `__init__`."""
    return host(vm, model_class(vm, host))
